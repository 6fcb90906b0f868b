package pin

import (
	"slices"
	"strconv"
	"strings"

	"heddle/internal/front/c/lex"
	"heddle/internal/source"
)

// output is what the compiler prints under -E -dD.
type output struct {
	root    *inclusion
	tokens  []token      // of the user's files, with macros expanded
	pragmas []source.Pos // of OpenMP, in the user's files
}

type token struct {
	lex.Token
	pos source.Pos
}

// origin says who wrote a macro.
type origin int

const (
	userFile origin = iota
	commandLine
	system // the compiler or its headers
)

// inclusion is one reading of a file, or one directive that has no user's file to be read from.
type inclusion struct {
	file      string
	directive string
	origin    origin
	line      int // of the #include in a user's file; 0 for what comes before the source
	parts     []*inclusion
}

func originOf(file string) origin {
	switch file {
	case "<built-in>":
		return system
	case "<command-line>", "<command line>":
		return commandLine
	}
	return userFile
}

func readOutput(text []byte) output {
	out := output{root: &inclusion{}}
	open := []*inclusion{out.root}
	file, shift := "", 0
	for _, t := range lex.Scan(text) {
		current := open[len(open)-1]
		pos := source.Pos{File: file, Line: t.Line + shift}
		from := max(current.origin, originOf(file))
		if t.Kind != lex.Directive {
			if from == userFile {
				out.tokens = append(out.tokens, token{t, pos})
			}
			continue
		}
		d := parseDirective(t.Text)
		switch line, name, isMarker := d.lineMarker(); {
		case isMarker:
			file, shift = name, line-t.Line-1
			if current.file == "" {
				current.file = name
			}
			switch flags := d.words[1:]; {
			case hasFlag(flags, "1"):
				entered := &inclusion{file: name, origin: originOf(name)}
				if hasFlag(flags, "3") {
					entered.origin = system
				}
				current.parts, open = append(current.parts, entered), append(open, entered)
			case hasFlag(flags, "2") && len(open) > 1:
				if open = open[:len(open)-1]; originOf(name) == userFile {
					current.line = max(line-1, 0)
				}
			}
		case from == userFile && d.name == "pragma" && d.word(0) == "omp":
			out.pragmas = append(out.pragmas, pos)
		case from != userFile && (d.name == "define" || d.name == "undef"):
			if originOf(file) == commandLine {
				from = commandLine
			}
			current.parts = append(current.parts, &inclusion{directive: t.Text, origin: from})
		}
	}
	return out
}

func hasFlag(flags []lex.Token, flag string) bool {
	return slices.ContainsFunc(flags, func(t lex.Token) bool { return t.Text == flag })
}

// directive is a parsed line that starts with '#'.
type directive struct {
	name  string
	words []lex.Token
}

func parseDirective(text string) directive {
	words := lex.Scan([]byte(text[1:]))
	if len(words) == 0 {
		return directive{}
	}
	return directive{words[0].Text, words[1:]}
}

func (d directive) word(i int) string { return textAt(d.words, i) }

func textAt(tokens []lex.Token, i int) string {
	if i < 0 || i >= len(tokens) {
		return ""
	}
	return tokens[i].Text
}

// lineMarker reads `# 12 "file"` and `#line 12 "file"`. Only the second may lack the file.
func (d directive) lineMarker() (line int, file string, ok bool) {
	number, quoted := d.name, d.word(0)
	if d.name == "line" {
		number, quoted = d.word(0), d.word(1)
	}
	line, err := strconv.Atoi(number)
	return line, unquote(quoted), err == nil
}

// unquote reads a C string as bytes, which strconv.Unquote would decode.
func unquote(quoted string) string {
	var text []byte
	for rest := strings.TrimSuffix(strings.TrimPrefix(quoted, `"`), `"`); rest != ""; {
		value, _, tail, err := strconv.UnquoteChar(rest, '"')
		if rest[0] != '\\' || err != nil {
			value, tail = rune(rest[0]), rest[1:]
		}
		text, rest = append(text, byte(value&0xff)), tail
	}
	return string(text)
}

// spell joins tokens on one line, without comments.
func spell(tokens []lex.Token) string {
	var text strings.Builder
	for i, t := range tokens {
		if i > 0 && t.Start != tokens[i-1].End {
			text.WriteByte(' ')
		}
		text.WriteString(t.Text)
	}
	return text.String()
}
