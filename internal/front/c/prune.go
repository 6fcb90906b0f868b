package c

import (
	"bytes"
	"slices"

	"heddle/internal/front/c/lex"
)

// A piece is one declaration or function definition at file scope, as a range of tokens.
type piece struct {
	first, last int
	body        int    // the opening brace of a function's body, or 0
	name        string // of a function
	system      bool
	// dropped pieces are hidden from the parser, and so are the bodies of headless ones.
	dropped, headless bool
	failure           string // why the parser could not read it
}

// split cuts the text at file scope, without parsing it.
func (t *text) split() []*piece {
	var pieces []*piece
	p := &piece{}
	previous, initialised, lastName := "", false, ""
	for i := 0; i < len(t.tokens); i++ {
		tok := t.tokens[i]
		switch {
		case isAttribute(tok.Text):
			i = t.closing(i + 1)
			continue
		case tok.Text == "=":
			initialised = true
		case tok.Text == "(" && p.name == "" && i > 0 && t.tokens[i-1].Kind == lex.Word:
			p.name, lastName = t.tokens[i-1].Text, t.tokens[i-1].Text
		case tok.Text == "{" && !initialised && (previous == ")" || previous == "]" || previous == ""):
			if p.body = i; previous == "" { // after old-style parameter declarations
				p.name = lastName
			}
		}
		i = t.closing(i)
		if previous = t.tokens[i].Text; tok.Text == ";" || p.body > 0 {
			p.last, p.system = i, t.tokens[p.first].system && t.tokens[i].system
			pieces = append(pieces, p)
			p, previous, initialised = &piece{first: i + 1}, "", false
		}
	}
	return pieces
}

func isAttribute(word string) bool {
	return word == "__attribute__" || word == "__attribute" || word == "__asm__" || word == "__asm"
}

// prune drops the parts of system headers that the user's code does not use. That makes
// parsing quick, and spares the parser the compiler's own extensions. A name belongs to
// the first piece that mentions it, and a tag to the piece that defines it too.
func (t *text) prune(pieces []*piece) {
	owners := map[string][]*piece{}
	var pending []*piece
	for _, p := range pieces {
		if !p.system {
			pending = append(pending, p)
			continue
		}
		p.dropped, p.headless = true, p.body > 0
		for i := p.first; i <= p.lastRead(); i++ {
			if tok := t.tokens[i]; tok.Kind == lex.Word && (owners[tok.Text] == nil || t.definesTag(i)) {
				owners[tok.Text] = append(owners[tok.Text], p)
			}
		}
	}
	for len(pending) > 0 {
		p := pending[0]
		pending = pending[1:]
		for _, tok := range t.tokens[p.first : p.lastRead()+1] {
			for _, owner := range owners[tok.Text] {
				if owner.dropped {
					owner.dropped = false
					pending = append(pending, owner)
				}
			}
		}
	}
}

func (t *text) definesTag(index int) bool {
	return index > 0 && index+1 < len(t.tokens) && t.tokens[index+1].Text == "{" &&
		slices.Contains([]string{"struct", "union", "enum"}, t.tokens[index-1].Text)
}

func (p *piece) lastRead() int {
	if p.headless {
		return p.body - 1
	}
	return p.last
}

// visible returns what the parser is to read. Every token keeps its offset, and the only
// directives left are those that change the layout of structs.
func (t *text) visible(pieces []*piece) []byte {
	out := bytes.Repeat([]byte{' '}, len(t.bytes)+1)
	for i, c := range t.bytes {
		if c == '\n' {
			out[i] = c
		}
	}
	for _, p := range pieces {
		if p.dropped {
			continue
		}
		for _, tok := range t.tokens[p.first : p.lastRead()+1] {
			copy(out[tok.Start:], tok.Text)
		}
		if p.headless {
			copy(out[t.tokens[p.body].Start:], "{")
			copy(out[t.tokens[p.last].Start:], "}")
		}
	}
	for _, p := range t.pragmas {
		if p.is("pack") {
			copy(out[p.span.Start:], t.bytes[p.span.Start:p.span.End])
		}
	}
	return append(out, '\n')
}
