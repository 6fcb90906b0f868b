package pin

import (
	"slices"
	"strings"

	"heddle/internal/front/c/lex"
)

// macro is a definition.
type macro struct {
	time         int
	origin       origin
	functionLike bool
	parameters   []string
	body         []lex.Token
}

// changedMacro returns the name that the directive defines, undefines, saves or restores.
func (d directive) changedMacro() string {
	switch {
	case d.name == "define" || d.name == "undef":
		return d.word(0)
	case d.name == "pragma" && (d.word(0) == "push_macro" || d.word(0) == "pop_macro"):
		return unquote(d.word(2))
	}
	return ""
}

// definition returns the macro that a name stands for at a time, or nil.
func (p *program) definition(name string, time int) *macro {
	restored := 0
	for _, at := range slices.Backward(p.history[name]) {
		switch e := p.entries[at]; {
		case at >= time || !e.live():
		case e.directive.word(0) == "pop_macro":
			restored++
		case e.directive.word(0) == "push_macro":
			restored = max(restored-1, 0)
		case restored > 0:
		case e.directive.name == "undef":
			return nil
		default:
			return parseMacro(e, at)
		}
	}
	return nil
}

// userMacro is definition, for the macros of the user's files and command line only.
func (p *program) userMacro(name string, time int) *macro {
	if m := p.definition(name, time); m != nil && m.origin != system {
		return m
	}
	return nil
}

func parseMacro(e entry, time int) *macro {
	words := e.directive.words
	m := &macro{time: time, origin: e.origin, body: words[1:]}
	if m.functionLike = textAt(words, 1) == "(" && words[1].Start == words[0].End; m.functionLike {
		end := closing(words, 1)
		m.body = words[end+1:]
		if list := spell(words[2:end]); list != "" {
			for parameter := range strings.SplitSeq(list, ",") {
				m.parameters = append(m.parameters, strings.Trim(parameter, " ."))
			}
		}
	}
	return m
}

// closing returns the index of the bracket that closes the one at open, or the last index.
func closing(tokens []lex.Token, open int) int {
	depth := 0
	for i := open; i < len(tokens); i++ {
		if depth += nesting(tokens[i]); depth == 0 {
			return i
		}
	}
	return len(tokens) - 1
}

func nesting(t lex.Token) int {
	switch t.Text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// mention is a word in a macro's body that is not a parameter.
type mention struct {
	name   string
	called bool // a parenthesis follows
}

func mentions(tokens []lex.Token, parameters []string) []mention {
	var found []mention
	for i, t := range tokens {
		if t.Kind == lex.Word && !slices.Contains(parameters, t.Text) {
			found = append(found, mention{t.Text, textAt(tokens, i+1) == "("})
		}
	}
	return found
}

// expansion is all that goes into the expansion of some tokens.
type expansion struct {
	mentions []mention
	pastes   bool // it may make names that no macro spells out
}

func (p *program) expansionOf(tokens []lex.Token, time int) expansion {
	x := expansion{mentions: mentions(tokens, nil)}
	seen := map[string]bool{}
	for i := 0; i < len(x.mentions); i++ {
		name := x.mentions[i].name
		if m := p.userMacro(name, time); m != nil && !seen[name] {
			seen[name] = true
			x.mentions = append(x.mentions, mentions(m.body, m.parameters)...)
			x.pastes = x.pastes || strings.Contains(spell(m.body), "##")
		}
	}
	return x
}

func (x expansion) has(names ...string) bool {
	return slices.ContainsFunc(x.mentions, func(m mention) bool { return slices.Contains(names, m.name) })
}

// steady reports whether no directive between two times changes a name in the
// expansion, or would if it were not skipped. Those of origins from ignored on do not count.
func (p *program) steady(x expansion, a, b int, ignored origin) bool {
	return !slices.ContainsFunc(x.mentions, func(m mention) bool {
		return slices.ContainsFunc(p.history[m.name], func(time int) bool {
			return min(a, b) <= time && time < max(a, b) && p.entries[time].origin < ignored
		})
	})
}

// isSystemMacro reports whether the compiler or its headers may define the name, in some build.
func (p *program) isSystemMacro(name string) bool {
	// glibc makes these macros only under -O or _FORTIFY_SOURCE.
	optional := []string{"tolower", "toupper", "printf", "fprintf", "sprintf", "snprintf"}
	return slices.Contains(optional, name) ||
		slices.ContainsFunc(p.history[name], func(time int) bool { return p.entries[time].origin == system })
}
