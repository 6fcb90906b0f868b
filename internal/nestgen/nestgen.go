// Package nestgen generates loop nests for differential testing: C nests itself,
// and those of any other Language.
//
// A nest is one function, with a driver that calls it at several sizes and
// with several overlaps of its pointers. Each call prints a line of digests.
// A C nest has no undefined behaviour, and prints the same under any compiler
// for a little-endian LP64 target that does not fuse multiply-adds:
//
//   - every counter stays within a few of the range from 0 to the largest size,
//     and every array has room for that (loop.go, array.go);
//   - every integer expression carries a bound on its magnitude, and is widened
//     or made unsigned where it could overflow (expr.go);
//   - no expression has a side effect that another part of it could see.
//
// Every choice is a draw from rapid, in which 0 is the plainest option, so a
// nest that shows a fault can be shrunk.
package nestgen

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// Language says how to draw nests and make programs of them.
type Language struct {
	Extension string // of its files
	Header    string // the start of every file
	// Harness is what every program is linked with. It is apart so that the only
	// loops that the compiler under test sees are those of the nests.
	Harness string
	Draw    func(d *Draws, seed int) Draft
	Frame   func(definitions, calls string) string // adds the main program
	// Gap, if not nil, returns what must stand for a dropped part, given its first line and the one above.
	Gap func(above, first string) string
}

// Draft is the text of a nest. Each of its lines ends in a newline.
type Draft struct {
	Shape string   // the family of loops that it belongs to
	Text  []string // its definitions
	Calls []string // its statements in the main program
	Parts []Part   // of Text, outer ones first
}

// Part is a range of lines without which a nest is still well defined.
type Part struct{ Start, End int }

// Nest is a generated function and the calls that exercise it.
type Nest struct {
	Draft
	Seed     int
	language *Language
}

// New returns the nest of a seed, which must be positive.
func (l *Language) New(seed int) Nest { return l.generator(seed).Example(seed) }

func (l *Language) generator(seed int) *rapid.Generator[Nest] {
	return rapid.Custom(func(t *rapid.T) Nest { return Nest{l.Draw(&Draws{t}, seed), seed, l} })
}

// Batch returns the nests of count seeds in a row.
func (l *Language) Batch(first, count int) []Nest {
	nests := make([]Nest, count)
	for i := range nests {
		nests[i] = l.New(first + i)
	}
	return nests
}

// Program returns a file that runs the nests, whose seeds must differ.
func (l *Language) Program(nests ...Nest) string {
	var text, calls strings.Builder
	for _, n := range nests {
		text.WriteString("\n" + strings.Join(n.Text, ""))
		calls.WriteString(strings.Join(n.Calls, ""))
	}
	return l.Header + l.Frame(text.String(), calls.String())
}

// HarnessFile returns the harness as a file of its own.
func (l *Language) HarnessFile() string { return l.Header + "\n" + l.Harness }

// Function is the name of the function that holds the loops.
func (n Nest) Function() string { return fmt.Sprintf("nest_%d", n.Seed) }

// Standalone returns a whole program that runs the nest.
func (n Nest) Standalone() string { return n.language.Program(n) + "\n" + n.language.Harness }

// String returns the nest and its calls, without the header and the harness.
func (n Nest) String() string { return strings.TrimPrefix(n.language.Program(n), n.language.Header) }
