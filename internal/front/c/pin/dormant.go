package pin

import (
	"cmp"
	"slices"

	"heddle/internal/source"
	"heddle/internal/toolchain"
)

// Dormant returns the lines of the user's files that -fopenmp would wake:
// OpenMP pragmas, and the tests of _OPENMP that the preprocessor reaches. What
// such a test skips is not listed. There are none if the unit has OpenMP on already.
func Dormant(unit toolchain.Unit) ([]source.Pos, error) {
	const openMP = "_OPENMP"
	p, err := load(unit)
	if err != nil {
		return nil, err
	}
	if history := p.history[openMP]; len(history) > 0 && p.entries[history[0]].origin == system {
		return nil, nil
	}
	lines := p.output.pragmas
	for time, e := range p.entries {
		if e.opens != nil && e.opens.reached() && p.expansionOf(e.directive.words, time).has(openMP) {
			lines = append(lines, e.pos)
		}
	}
	slices.SortFunc(lines, func(a, b source.Pos) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return slices.Compact(lines), nil
}

// reached reports whether the preprocessor evaluates the branch's test.
func (b *branch) reached() bool {
	earlier := b.conditional.branches[:slices.Index(b.conditional.branches, b)]
	return b.conditional.parent.live() && !slices.ContainsFunc(earlier, (*branch).live)
}
