package nestgen

import (
	"errors"
	"flag"
	"strconv"
	"sync"
	"time"

	"pgregory.net/rapid"
)

// rapid takes its settings from process-wide flags.
var rapidFlags sync.Mutex

// Shrink returns the shortest variant of New(seed) that it finds, in about the
// given time, for which fails holds.
func Shrink(seed int, limit time.Duration, fails func(Nest) bool) (best Nest, err error) {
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

	best = New(seed)
	// Many draws give the same text, and each new text costs a compilation.
	failed := map[string]bool{best.String(): true}
	deadline := time.Now().Add(limit)
	rapid.Check(silent{}, func(t *rapid.T) {
		nest := generator(seed).Draw(t, "nest")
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
