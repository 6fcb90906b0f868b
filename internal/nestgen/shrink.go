package nestgen

import (
	"errors"
	"flag"
	"slices"
	"strconv"
	"sync"
	"time"

	"pgregory.net/rapid"
)

// rapid takes its settings from process-wide flags.
var rapidFlags sync.Mutex

// Shrink returns a short variant of New(seed) for which fails holds. It searches
// simpler draws for the given time, then drops what calls and statements it can.
func (l *Language) Shrink(seed int, limit time.Duration, fails func(Nest) bool) (Nest, error) {
	best, err := l.simplify(seed, limit, fails)
	if err != nil {
		return Nest{}, err
	}
	for i := len(best.Calls) - 1; i >= 0 && len(best.Calls) > 1; i-- {
		fewer := best
		if fewer.Calls = slices.Delete(slices.Clone(best.Calls), i, i+1); fails(fewer) {
			best = fewer
		}
	}
	for _, p := range best.Parts {
		if shorter := best.without(p); len(shorter.String()) < len(best.String()) && fails(shorter) {
			best = shorter
		}
	}
	return best, nil
}

// without empties the lines of a part, so that the other parts stay where they are.
func (n Nest) without(p Part) Nest {
	first := n.Text[p.Start]
	n.Text = slices.Clone(n.Text)
	clear(n.Text[p.Start:p.End])
	if gap := n.language.Gap; gap != nil && first != "" {
		n.Text[p.Start] = gap(n.Text[p.Start-1], first)
	}
	return n
}

func (l *Language) simplify(seed int, limit time.Duration, fails func(Nest) bool) (best Nest, err error) {
	rapidFlags.Lock()
	defer rapidFlags.Unlock()
	for name, value := range map[string]string{
		"rapid.seed":       strconv.Itoa(seed),
		"rapid.checks":     "5", // -short divides it by five
		"rapid.nofailfile": "true",
		"rapid.shrinktime": limit.String(),
	} {
		before := flag.Lookup(name).Value.String()
		defer func() { err = errors.Join(err, flag.Set(name, before)) }()
		if err := flag.Set(name, value); err != nil {
			return Nest{}, err
		}
	}

	best = l.New(seed)
	// Many draws give the same text, and each new text costs a compilation.
	failed := map[string]bool{best.String(): true}
	deadline := time.Now().Add(limit)
	rapid.Check(silent{}, func(t *rapid.T) {
		nest := l.generator(seed).Draw(t, "nest")
		text := nest.String()
		if _, known := failed[text]; !known && len(text) <= len(best.String()) && time.Now().Before(deadline) {
			if failed[text] = fails(nest); failed[text] {
				best = nest
			}
		}
		if failed[text] {
			t.Fatal("fails")
		}
	})
	return best, nil
}

// silent takes the place of a test, to which rapid would report every draw.
type silent struct{ rapid.TB }

func (silent) Helper()               {}
func (silent) Name() string          { return "nestgen" }
func (silent) Logf(string, ...any)   {}
func (silent) Log(...any)            {}
func (silent) Errorf(string, ...any) {}
func (silent) Failed() bool          { return false }
