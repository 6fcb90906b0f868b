// Package nestgen generates C loop nests for differential testing.
//
// A nest is one function, with a driver that calls it at several sizes and
// with several overlaps of its pointers. Each call prints a line of digests.
// A nest has no undefined behaviour, and prints the same under any compiler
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
	_ "embed" // for the harness
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

var (
	//go:embed harness/harness.h
	harnessHeader string
	//go:embed harness/harness.c
	harnessBody string
)

// Nest is a generated function and the calls that exercise it.
type Nest struct {
	Seed  int
	Shape string   // the family of loops that it belongs to
	text  []string // the lines of its definitions
	calls []string // its statements in main
	parts []part   // of text
}

// part is a range of lines without which a nest is still well defined.
type part struct{ start, end int }

// New returns the nest of a seed, which must be positive.
func New(seed int) Nest { return generator(seed).Example(seed) }

// Function is the name of the C function that holds the loops.
func (n Nest) Function() string { return fmt.Sprintf("nest_%d", n.Seed) }

// Harness returns the C file that every Program is linked with. It is apart so
// that the only loops that the compiler under test sees are those of the nests.
func Harness() string { return harnessHeader + "\n" + harnessBody }

// Program returns a C file that runs the nests, whose seeds must differ.
func Program(nests ...Nest) string {
	var text, calls strings.Builder
	for _, n := range nests {
		text.WriteString("\n" + strings.Join(n.text, ""))
		calls.WriteString(strings.Join(n.calls, ""))
	}
	return fmt.Sprintf("%s%s\nint main(void)\n{\n%s    return 0;\n}\n", harnessHeader, &text, &calls)
}

// Standalone returns a whole program that runs the nest.
func (n Nest) Standalone() string { return Program(n) + "\n" + harnessBody }

// String returns the nest and its calls, without the harness.
func (n Nest) String() string { return strings.TrimPrefix(Program(n), harnessHeader) }

// WithHeader turns what String returned back into a Program.
func WithHeader(text string) string { return harnessHeader + text }

type shape struct {
	name   string
	weight int
	write  func(*gen)
}

var shapes = []shape{
	{"general", 14, (*gen).general},
	{"product", 4, (*gen).product},
	{"stencil", 5, (*gen).stencil},
	{"factorization", 3, (*gen).factorization},
	{"table", 3, (*gen).table},
	{"convolution", 1, (*gen).convolution},
	{"columns", 2, (*gen).columns},
	{"rows", 2, (*gen).rowSums},
	{"escape", 1, (*gen).escape},
	{"chain", 2, (*gen).chain},
	{"filters", 1, (*gen).filters},
	{"window", 1, (*gen).window},
	{"pairs", 1, (*gen).pairs},
}

func generator(seed int) *rapid.Generator[Nest] {
	var weighted []shape
	for _, s := range shapes {
		for range s.weight {
			weighted = append(weighted, s)
		}
	}
	return rapid.Custom(func(t *rapid.T) Nest {
		g := newGen(t, seed)
		s := choose(g, weighted...)
		s.write(g)
		calls := g.drawCalls()
		text := g.definitions()
		above := strings.Count(text[:strings.Index(text, strings.Join(g.body, "\n    "))], "\n")
		nest := Nest{Seed: seed, Shape: s.name, text: strings.SplitAfter(text, "\n"), calls: calls}
		for _, p := range slices.Backward(g.parts) {
			nest.parts = append(nest.parts, part{above + p.start, above + p.end})
		}
		return nest
	})
}
