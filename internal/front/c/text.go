package c

import (
	"sort"
	"strconv"
	"strings"

	"heddle/internal/front/c/lex"
	"heddle/internal/source"
)

// text is the real compiler's preprocessed output.
type text struct {
	bytes   []byte
	tokens  []token // without directives
	pragmas []pragma
	main    string // the file that was preprocessed
}

type token struct {
	lex.Token
	pos    source.Pos
	system bool // it stands in a system header
}

type pragma struct {
	words []string
	pos   source.Pos
	span  source.Span
	next  int // the index of the token after it
}

func (p pragma) is(words ...string) bool {
	return strings.HasPrefix(strings.Join(p.words, " ")+" ", strings.Join(words, " ")+" ")
}

// scan follows the line markers, so that each token knows its place in the user's files.
func scan(preprocessed []byte) *text {
	t := &text{bytes: preprocessed}
	file, shift := "", 0
	// gcc also flags the expansion of a system macro, so a file's first marker decides.
	system := map[string]bool{}
	for _, tok := range lex.Scan(preprocessed) {
		pos := source.Pos{File: file, Line: tok.Line + shift}
		if tok.Kind != lex.Directive {
			t.tokens = append(t.tokens, token{tok, pos, system[file]})
			continue
		}
		var words []string
		for _, w := range lex.Scan([]byte(tok.Text[1:])) {
			words = append(words, w.Text)
		}
		if len(words) < 2 {
			continue
		}
		if words[0] == "pragma" {
			t.pragmas = append(t.pragmas, pragma{words[1:], pos, tok.Span, len(t.tokens)})
		} else if line, err := strconv.Atoi(words[0]); err == nil {
			file, shift = unquote(words[1]), line-tok.Line-1
			if _, seen := system[file]; !seen {
				system[file] = strings.Contains(strings.Join(words[2:], ""), "3")
			}
			if t.main == "" {
				t.main = file
			}
		}
	}
	return t
}

// unquote reads the file name of a line marker, in which bytes stand for themselves.
func unquote(quoted string) string {
	var name []byte
	for rest := quoted[1:max(len(quoted)-1, 1)]; rest != ""; {
		c, tail := rest[0], rest[1:]
		if c == '\\' {
			if r, _, after, err := strconv.UnquoteChar(rest, '"'); err == nil {
				c, tail = byte(r), after
			}
		}
		name, rest = append(name, c), tail
	}
	return string(name)
}

// index returns the first token that ends after the offset.
func (t *text) index(offset int) int {
	return min(sort.Search(len(t.tokens), func(i int) bool { return t.tokens[i].End > offset }), len(t.tokens)-1)
}

// pragmasBefore returns the pragmas that stand directly before a token.
func (t *text) pragmasBefore(index int) []pragma { return t.pragmasWithin(index-1, index) }

// pragmasWithin returns the pragmas between two tokens.
func (t *text) pragmasWithin(first, last int) []pragma {
	after := func(index int) int {
		return sort.Search(len(t.pragmas), func(i int) bool { return t.pragmas[i].next > index })
	}
	return t.pragmas[after(first):after(last)]
}

// closing returns the bracket that matches the one at index, or the last token.
func (t *text) closing(index int) int {
	depth := 0
	for ; index < len(t.tokens)-1; index++ {
		switch t.tokens[index].Text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth <= 0 {
			break
		}
	}
	return min(index, len(t.tokens)-1)
}

// skipTo returns the first token from index on, outside brackets, that is the given one.
func (t *text) skipTo(index int, want string) int {
	for index < len(t.tokens)-1 && t.tokens[index].Text != want {
		index = t.closing(index) + 1
	}
	return min(index, len(t.tokens)-1)
}

// statementEnd returns the last token of the statement that starts at index.
func (t *text) statementEnd(index int) int {
	if index >= len(t.tokens)-1 {
		return len(t.tokens) - 1
	}
	switch tok := t.tokens[index]; {
	case tok.Text == "{":
		return t.closing(index)
	case tok.Text == "for" || tok.Text == "while" || tok.Text == "switch":
		return t.statementEnd(t.closing(index+1) + 1)
	case tok.Text == "do":
		return t.skipTo(t.statementEnd(index+1)+1, ";")
	case tok.Text == "if":
		end := t.statementEnd(t.closing(index+1) + 1)
		if end+1 < len(t.tokens) && t.tokens[end+1].Text == "else" {
			return t.statementEnd(end + 2)
		}
		return end
	case tok.Text == "case" || tok.Kind == lex.Word && t.tokens[index+1].Text == ":":
		return t.statementEnd(t.skipTo(index, ":") + 1)
	}
	return t.skipTo(index, ";")
}

// loopsWithin returns the keyword of each loop between two tokens. `do … while (0)` is no loop.
func (t *text) loopsWithin(first, last int) []int {
	var loops []int
	tails := map[int]bool{}
	for i := first; i <= last; i++ {
		if !t.tokens[i].IsLoopKeyword() || tails[i] {
			continue
		}
		if t.tokens[i].Text == "do" {
			tail := t.statementEnd(i+1) + 1
			tails[tail] = true
			if tail+3 <= last && t.tokens[tail+2].Text == "0" && t.tokens[tail+3].Text == ")" {
				continue
			}
		}
		loops = append(loops, i)
	}
	return loops
}
