package fortran

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"heddle/internal/outline"
)

var (
	entered      = regexp.MustCompile(`(?m)^# \d+ ("[^<].*") 1`)
	macroWord    = regexp.MustCompile(`\b[A-Za-z_]\w*`)
	onlyAsked    = regexp.MustCompile(`(?:^#\s*ifn?def\s|\bdefined\b)[\s(]*(\w+)`)
	macroTest    = regexp.MustCompile(`^#\s*(?:if|elif)\b`)
	remark       = regexp.MustCompile(`^\s*!|^[^#'"]*?(!.*)`)
	integerValue = regexp.MustCompile(`^\(?-?\d{1,18}\)?$`)
	stringValue  = regexp.MustCompile(`^(?:'.*'|".*")$`)
)

// pin adds the tests that stop a build whose command line gives the file's macros other meanings. Edits to
// the file's own definitions are like any other edit.
func (o *Outliner) pin(file *outline.File) error {
	given, err := o.unit.Macros()
	if err != nil {
		return err
	}
	text := string(file.Text)
	for _, m := range entered.FindAllSubmatch(o.Text, -1) {
		name, _ := strconv.Unquote(string(m[1]))
		header, _ := o.unit.Read(name) // the preprocessor has just read it
		text += "\n" + string(header)
	}
	file.Renumber = strings.Contains(text, "__LINE__")
	// Of each macro, either its value matters or only whether it has one.
	valued := map[string]bool{}
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text)) {
		if m := remark.FindStringSubmatchIndex(line); m != nil {
			line = line[:max(m[2], 0)]
		}
		for _, m := range onlyAsked.FindAllStringSubmatch(line, -1) {
			if line[0] == '#' && !valued[m[1]] {
				valued[m[1]] = false
			}
		}
		tests := macroTest.FindString(line)
		for _, word := range macroWord.FindAllString(onlyAsked.ReplaceAllString(line[len(tests):], ""), -1) {
			if _, defined := given[word]; defined || tests != "" {
				valued[word] = true
			}
		}
	}
	delete(valued, "_OPENMP")
	delete(valued, "_OPENACC")
	var tests, words []string
	for pending := slices.Sorted(maps.Keys(valued)); len(pending) > 0; pending = pending[1:] {
		name := pending[0]
		value, defined := given[name]
		_, chained := given[value]
		switch {
		case !defined:
			tests = append(tests, "defined "+name)
		case !valued[name] || stringValue.MatchString(value): // no verdict depends on characters
			tests = append(tests, "!defined "+name)
		case value == "":
			tests = append(tests, "!defined "+name, fmt.Sprintf("(0 - %s - 1) != 1", name))
		case integerValue.MatchString(value):
			tests = append(tests, "!defined "+name, name+" != "+value)
		case macroWord.FindString(value) != value:
			file.Unpinned = name
		case !chained: // a word has a value in a test only while it is a macro itself
			tests, words = append(tests, name+" != "+value), append(words, value)
		default:
			if tests = append(tests, "!defined "+name, name+" != "+value); !valued[value] {
				valued[value], pending = true, append(pending, value)
			}
		}
	}
	file.Pins = pinLines(tests, slices.Compact(slices.Sorted(slices.Values(words))))
	return nil
}

func pinLines(tests, words []string) (lines []string) {
	if len(tests) == 0 {
		return nil
	}
	const unusual = 7001
	for n, word := range words {
		lines = append(lines, fmt.Sprintf("#define %s %d", word, unusual+n))
	}
	lines = append(lines, strings.Split("#if "+strings.Join(tests, " \\\n || "), "\n")...)
	lines = append(lines, "#error heddle wrote these directives for other -D flags", "#endif")
	for _, word := range words {
		lines = append(lines, "#undef "+word)
	}
	return lines
}
