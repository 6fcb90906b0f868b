package c

import (
	"slices"
	"strings"

	"heddle/internal/front/c/lex"
	"heddle/internal/ir"
)

// claim returns what the user's own directives say of a loop, or nil.
func (t *text) claim(function *piece, keyword, end int) *ir.Claim {
	spell := func(pragmas []pragma) (directives []string) {
		for _, p := range pragmas {
			directives = append(directives, strings.Join(p.words, " "))
		}
		return directives
	}
	if len(t.pragmasBefore(keyword)) == 0 {
		return nil
	}
	around := slices.DeleteFunc(slices.Clone(t.pragmasWithin(function.body, keyword-1)), func(p pragma) bool { return t.statementEnd(p.next) < keyword })
	c := ir.ClaimOf(spell(t.pragmasBefore(keyword)), spell(around), spell(t.pragmasWithin(keyword, end)))
	if c == nil {
		return nil
	}
	for _, loop := range t.loopsWithin(keyword-1, end)[:min(c.Loops, len(t.loopsWithin(keyword-1, end)))] {
		for at := loop; at < end && t.tokens[at].Text != ";"; at++ { // its counter
			if t.tokens[at+1].Text == "=" {
				c.Own = append(c.Own, t.tokens[at].Text)
			}
		}
	}
	for _, p := range around { // what a parallel region declares is private
		for at := p.next + 1; at < keyword && slices.Contains(p.words, "parallel"); at++ {
			if before := t.tokens[at-1]; t.tokens[at].Kind == lex.Word && (before.Kind == lex.Word || before.Text == "*" || before.Text == ",") {
				c.Own = append(c.Own, t.tokens[at].Text)
			}
		}
	}
	for _, p := range t.pragmas {
		if p.is("omp", "threadprivate") {
			c.Own = append(c.Own, p.words[2:]...)
		}
	}
	return c
}
