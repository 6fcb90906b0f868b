package pin

import (
	"fmt"
	"slices"
	"strings"

	"heddle/internal/front/c/lex"
)

// addBranch pins the choice of every conditional around a branch that the preprocessor reaches.
func (n *needs) addBranch(b *branch) error {
	for ; b != nil && !n.pinned[b.conditional]; b = b.conditional.parent {
		c := b.conditional
		n.pinned[c] = true
		if !c.parent.live() || n.isIncludeGuard(c) {
			continue
		}
		test := c.changed()
		x := n.expansionOf(lex.Scan([]byte(test)), c.time)
		if len(x.mentions) == 0 {
			continue // #if 0
		}
		at, ok := n.firstSteady([]int{len(n.entries), n.mainBefore(c.time), n.mainAfter(c.time)}, x, c.time, system+1)
		if !ok {
			return fmt.Errorf("%s: cannot check that this conditional keeps its outcome, since its header also changes the macros that it tests",
				n.entries[c.time].pos)
		}
		addOnce(&n.site(at).tests, test)
	}
	return nil
}

// changed returns a condition that holds if the conditional would choose otherwise.
func (c *conditional) changed() string {
	var terms []string
	for _, b := range c.branches {
		if b.head.name != "else" {
			terms = append(terms, b.test(!b.taken))
		}
		if b.taken {
			break
		}
	}
	if len(terms) > 1 {
		return "(" + strings.Join(terms, ") || (") + ")"
	}
	return terms[0]
}

// test returns a condition that holds if the branch's own test has the outcome.
func (b *branch) test(outcome bool) string {
	test := spell(b.head.words)
	if strings.HasSuffix(b.head.name, "def") {
		test = "defined " + b.head.word(0)
		outcome = outcome != strings.HasSuffix(b.head.name, "ndef")
	} else if !outcome {
		test = "(" + test + ")"
	}
	if outcome {
		return test
	}
	return "!" + test
}

// isFallback reports whether the branch is a lone test that the name is not defined.
func (p *program) isFallback(b *branch, name string) bool {
	if b == nil || len(b.conditional.branches) > 1 {
		return false
	}
	test := strings.NewReplacer(" ", "", "(", "", ")", "").Replace(b.test(true))
	return test == "!defined"+name
}

// isIncludeGuard reports whether the conditional is a header's guard. A build
// that defines its macro loses the declarations, and so fails by itself.
func (p *program) isIncludeGuard(c *conditional) bool {
	head, next := p.entries[c.time], p.entries[c.time+1].directive
	if p.inMain(c.time) || next.name != "define" || len(next.words) > 2 || !p.isFallback(c.branches[0], next.word(0)) {
		return false
	}
	// It holds more than the #define, and all of the header's code.
	return p.entries[c.time+2].directive.name != "endif" && !slices.ContainsFunc(p.entries, func(e entry) bool {
		return e.file == head.file && e.Kind != lex.Directive && e.branch == head.branch
	})
}
