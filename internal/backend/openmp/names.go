package openmp

import (
	"fmt"
	"regexp"
	"strings"
)

// prefix starts every generated name at file scope or in the user's functions.
const prefix = "heddle_"

var notInName = regexp.MustCompile(`\W+`)

// prefixed matches a string, so as to skip it, or a name with the prefix.
var prefixed = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|\b` + prefix + `\w*`)

// renamer returns a function that gives generated names a prefix that the user's text lacks.
func renamer(user []byte) func(generated string) string {
	free := prefix
	for n := 1; strings.Contains(string(user), free); n++ {
		free = fmt.Sprintf("heddle%d_", n)
	}
	return func(generated string) string {
		return strings.ReplaceAll(prefixed.ReplaceAllStringFunc(generated, func(word string) string {
			if rest, ok := strings.CutPrefix(word, prefix); ok {
				return free + rest
			}
			return word
		}), usersPrefix, prefix)
	}
}

// usersPrefix stands for the prefix in a name of the user's, until generated text is renamed.
const usersPrefix = "heddle0_"

func users(name string) string { return strings.ReplaceAll(name, prefix, usersPrefix) }
