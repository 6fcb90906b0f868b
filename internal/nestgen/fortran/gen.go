package fortran

import (
	"fmt"
	"slices"
	"strings"

	"heddle/internal/nestgen"
)

// gen is a nest under construction.
type gen struct {
	*nestgen.Draws
	Dialect
	seed    int
	serial  int  // numbers the names and labels
	rank    int  // the highest of any array
	pointed kind // the kind of most values, whose arrays are then pointers; or none
	shout   bool // the body is in upper case

	module     []string // declarations
	procedures []string // of the module
	params     []param
	locals     []string // declarations
	formulas   []string // statement functions
	prologue   []string
	body       []string
	epilogue   []string
	internals  []string // procedures inside the nest
	owned      []string // the driver's declarations
	setup      []string // before the driver's call
	teardown   []string // after it
	parts      []nestgen.Part
	indent     int

	arrays []*array
	views  []view
	scope
}

// scope is what a statement may use. Constructs restore it when they end.
type scope struct {
	counters  []counter // of the enclosing loops, outermost first
	axes      []axis    // of the array expression being written
	values    []expr    // scalars that may be read
	barred    []string  // storage that may not be touched
	noVectors bool      // no subscript may be an array
	roles     roles     // nil if reads and writes may mix freely
}

// roles says whether each array that a nest has used so far is written there.
type roles map[*array]bool

// param is a dummy argument's name and the driver's expression for it.
type param struct{ name, argument string }

// limits has the largest size of a call, for each highest rank.
var limits = [...]int{1: 300, 2: 60, 3: 17}

func newGen(d Dialect, draws *nestgen.Draws, seed int) *gen {
	return &gen{Draws: draws, Dialect: d, seed: seed, rank: 2, shout: draws.OneIn(8)}
}

func choose[T any](g *gen, options ...T) T { return nestgen.Choose(g, options...) }

// oneOf calls one of the functions.
func (g *gen) oneOf(options ...func()) { choose(g, options...)() }

// room is how many more loops or axes may nest here, so that a call stays short.
func (g *gen) room() int { return g.rank + 1 - len(g.counters) - len(g.axes) }

func (g *gen) line(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if g.shout {
		text = strings.ToUpper(text)
	}
	g.body = append(g.body, strings.Repeat("  ", g.indent+2)+text)
}

// scoped restores the scope after f.
func (g *gen) scoped(f func()) {
	outer := g.scope
	f()
	g.scope = outer
}

func (g *gen) indented(body func()) {
	g.indent++
	g.scoped(body)
	g.indent--
}

func (g *gen) construct(head string, body func(), end string) {
	g.line("%s", head)
	g.indented(body)
	g.line("%s", end)
}

// optional writes statements that the shrinker may drop.
func (g *gen) optional(write func()) {
	start := len(g.body)
	write()
	nestgen.AddOnce(&g.parts, nestgen.Part{Start: start, End: len(g.body)})
}

func (g *gen) name(stem string) string {
	g.serial++
	return fmt.Sprint(stem, g.serial)
}

func (g *gen) label() string { return g.name("") + "0" }

func add(list *[]string, format string, args ...any) {
	*list = append(*list, fmt.Sprintf(format, args...))
}

// variable declares a scalar in the nest or its module, with a value before the loops.
func (g *gen) variable(of kind, stem string) expr {
	name := g.name(stem)
	add(choose(g, &g.locals, &g.locals, &g.locals, &g.locals, &g.module), "%s :: %s", of.name, name)
	add(&g.prologue, "%s = %s", name, g.constant(of).text)
	return of.stored(name)
}

// keep makes a scalar part of the digest, after the loops.
func (g *gen) keep(of kind, text string) { add(&g.epilogue, "call keep_%s([%s], 1)", of.code, text) }

// define adds a module procedure, once.
func (g *gen) define(format string, args ...any) {
	nestgen.AddOnce(&g.procedures, fmt.Sprintf(format, args...))
}

// The extents e1, e2 and e3 differ, so that a fault that confuses dimensions shows.
const sizeNames = "n, m, p, d, e1, e2, e3, step"

func (g *gen) aboveBody() []string {
	names := []string{sizeNames, "alpha"}
	for _, p := range g.params {
		names = append(names, p.name)
	}
	return slices.Concat(
		[]string{fmt.Sprintf("module data_%d", g.seed), "  implicit none"}, indent(1, g.module),
		[]string{"contains"}, indent(1, g.procedures),
		[]string{fmt.Sprintf("  subroutine nest_%d(%s)", g.seed, strings.Join(names, ", "))},
		indent(2, []string{"integer, intent(in) :: " + sizeNames, "real(8), intent(in) :: alpha"}, g.locals, g.formulas, g.prologue))
}

func (g *gen) belowBody() []string {
	lines := indent(2, g.epilogue)
	if len(g.internals) > 0 {
		lines = slices.Concat(lines, []string{"  contains"}, indent(2, g.internals))
	}
	return append(lines, "  end subroutine", "end module")
}

func (g *gen) driver() []string {
	arguments := []string{sizeNames, "0.7310585786300049d0"}
	for _, p := range g.params {
		arguments = append(arguments, p.argument)
	}
	return slices.Concat([]string{fmt.Sprintf("subroutine drive_%d(n, m, p, step, variant)", g.seed)}, indent(1,
		[]string{fmt.Sprintf("use data_%d", g.seed), "implicit none", "integer :: " + sizeNames + ", variant"}, g.owned,
		[]string{
			fmt.Sprintf("d = max(n, m, p, %d); e1 = d + %d; e2 = e1 + 1; e3 = e1 + 3", smallestSpan, padding),
			fmt.Sprintf("call begin_call(%d, n, m, p, variant)", g.seed),
		}, g.setup,
		[]string{fmt.Sprintf("call nest_%d(%s)", g.seed, strings.Join(arguments, ", "))}, g.teardown, []string{"call end_call()"},
	), []string{"end subroutine"})
}

// drawCalls returns the statements of the main program. The first call is large
// and its arrays are dense and apart, so that guards pass; the others seek the edges.
func (g *gen) drawCalls() (calls []string) {
	limit := limits[g.rank]
	g.Repeat(3, 5, func() {
		variant := len(calls)
		size := func() int {
			switch {
			case variant == 0:
				return g.Between(limit/3, limit)
			case g.OneIn(4):
				return g.Between(-1, 3)
			}
			return g.Between(2, max(limit/3, 9))
		}
		add(&calls, "  call drive_%d(%d, %d, %d, %d, %d)\n", g.seed, size(), size(), size(), g.Between(1, 3), variant)
		g.aim(variant)
	})
	return calls
}

func indent(depth int, groups ...[]string) (lines []string) {
	for _, text := range slices.Concat(groups...) {
		for line := range strings.SplitSeq(text, "\n") {
			lines = append(lines, strings.Repeat("  ", depth)+line)
		}
	}
	return lines
}
