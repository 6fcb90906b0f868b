package toolchain

import (
	"os"
	"path/filepath"
	"strings"
)

// maxResponseFiles stops a response file that names itself. It is gcc's limit.
const maxResponseFiles = 2000

// SplitWords splits text as gcc splits a response file: at white space, except
// inside either kind of quotes or after a backslash.
func SplitWords(text string) []string {
	var words []string
	var word []byte
	var quote byte
	inWord := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			word = append(word, text[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && strings.IndexByte(" \t\n\v\f\r", c) >= 0:
			if inWord {
				words = append(words, string(word))
			}
			word, inWord = word[:0], false
			continue
		default:
			word = append(word, c)
		}
		inWord = true
	}
	if inWord {
		words = append(words, string(word))
	}
	return words
}

// JoinWords is the inverse of SplitWords.
func JoinWords(words []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	var text strings.Builder
	for _, w := range words {
		text.WriteString(`"` + escape.Replace(w) + "\"\n")
	}
	return text.String()
}

// expandResponseFiles replaces each @file by its words, and counts the files
// in read. One that cannot be read, or not twice, stays for the compiler.
func expandResponseFiles(dir string, words []string, read *int) []string {
	var all []string
	for _, w := range words {
		if name, ok := strings.CutPrefix(w, "@"); ok && *read < maxResponseFiles && isPlainFile(inDir(dir, name)) {
			if text, err := os.ReadFile(inDir(dir, name)); err == nil {
				*read++
				all = append(all, expandResponseFiles(dir, SplitWords(string(text)), read)...)
				continue
			}
		}
		all = append(all, w)
	}
	return all
}

// isPlainFile reports whether every process that opens the path reads the same bytes.
func isPlainFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && !perProcess.match(path)
}

var perProcess = patterns{"/dev/stdin", "/dev/fd/*", "/proc/self/fd/*"}

// inDir does not clean the path, since ".." after a symbolic link is not lexical.
func inDir(dir, path string) string {
	if dir == "" || filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}
