package nestgen

import (
	"fmt"
	"slices"
	"strings"
)

const (
	smallestSpan = 4 // a loop with constant bounds may reach this, whatever the sizes
	padding      = 8 // room in each dimension for the offsets of subscripts
)

// drawCalls returns the statements of main. The first call is large and has
// no overlap, so that guards pass; the others seek the edges.
func (g *gen) drawCalls() []string {
	var calls []string
	count := 0
	g.Repeat(3, 6, func() {
		count++
		size := func() int {
			switch {
			case count == 1:
				return g.Between(g.limit/3, g.limit)
			case g.OneIn(4):
				return g.Between(g.least, g.least+5)
			}
			return g.Between(max(g.least, 2), max(g.limit/3, 9))
		}
		n, m, p := size(), max(size(), 0), size()
		span := max(n, m, p, smallestSpan)
		ld, alias, repeats := span+padding, 0, 0
		if count > 1 {
			ld = Choose(g, ld, max(m, 1), max(m-1, 1), span, span/2)
			alias, repeats = g.overlap(count), g.Pick(3)/2
		}
		calls = append(calls, fmt.Sprintf("    run(%d, %s, (struct call){.n = %d, .m = %d, .p = %d, .dim = %d, .ld = %d, .step = %d, .alias = %d, .repeats = %d});\n",
			g.seed, g.global("drive"), n, m, p, span+padding, ld, g.Between(1, 3), alias, repeats))
	})
	return calls
}

// overlap may make one pointer point into another array in the given call. It
// returns the value of the call's alias member.
func (g *gen) overlap(call int) int {
	var pairs [][2]buffer
	for _, moved := range g.buffers {
		for _, target := range g.buffers {
			if moved.movable && moved != target && moved.of == target.of && moved.room <= target.room {
				pairs = append(pairs, [2]buffer{moved, target})
			}
		}
	}
	if g.noAlias || len(pairs) == 0 || g.Pick(3) == 0 {
		return 0
	}
	pair := Choose(g, pairs...)
	shift := Choose(g, "", " + 1", " + 2", " + c->m", " + c->dim", " + c->dim + 1", " + abs(c->n - 1)", " + abs(c->n)")
	g.setup = append(g.setup, fmt.Sprintf("if (c->alias == %d) %s = %s%s;", call, pair[0].name, pair[1].name, shift))
	return call
}

// definitions returns the nest's function, with all it needs, and its driver.
func (g *gen) definitions() string {
	if len(g.members) > 0 {
		declarations, values := split(g.members)
		state := g.define("state", "struct @ { "+strings.Join(declarations, "; ")+"; };")
		g.params = append(g.params, param{"struct " + state + " *s", fmt.Sprintf("&(struct %s){%s}", state, strings.Join(values, ", "))})
	}
	declarations, arguments := split(g.params)
	if len(declarations) == 0 {
		declarations = []string{"void"}
	}
	call := fmt.Sprintf("%s(%s);", g.global("nest"), strings.Join(arguments, ", "))
	return strings.Join(append(g.globals,
		function(fmt.Sprintf("__attribute__((noinline)) void %s(%s)", g.global("nest"), strings.Join(declarations, ", ")),
			g.prologue, g.body, g.epilogue),
		function(fmt.Sprintf("static void %s(const struct call *c)", g.global("drive")), g.setup, g.binding, []string{call}),
	), "\n")
}

func split(params []param) (declarations, arguments []string) {
	for _, p := range params {
		declarations, arguments = append(declarations, p.declaration), append(arguments, p.argument)
	}
	return declarations, arguments
}

func function(head string, parts ...[]string) string {
	return head + "\n{\n    " + strings.Join(slices.Concat(parts...), "\n    ") + "\n}\n"
}
