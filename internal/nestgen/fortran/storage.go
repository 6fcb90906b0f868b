package fortran

import (
	"fmt"
	"slices"
	"strings"
)

const (
	smallestSpan = 4        // a constant subscript may reach this, whatever the sizes
	padding      = 7        // the least room beyond d in each dimension
	overlapping  = "shared" // the storage of all arrays that may overlap
)

// array has the extents e1, e2 and e3, or larger ones if it is fixed.
type array struct {
	name    string
	member  string // follows the subscripts, in an array of a derived type
	of      kind
	lower   []int
	storage string // the same for arrays that may overlap
	fixed   bool
	sums    bool // it accumulates, so its values are not bounded like others
}

// view is a pointer in the driver, which each call aims anew.
type view struct {
	*array
	backing string
}

// dimensions joins a text for each dimension, given its lower bound and extent.
func (a *array) dimensions(text func(lower int, extent string) string) string {
	var each []string
	for k, lower := range a.lower {
		each = append(each, text(lower, fmt.Sprint("e", k+1)))
	}
	return "(" + strings.Join(each, ", ") + ")"
}

func deferred(int, string) string        { return ":" }
func assumed(lower int, _ string) string { return fmt.Sprint(lower, ":") }

func explicit(lower int, extent string) string {
	if lower == 1 {
		return extent
	}
	return fmt.Sprintf("%d:%s", lower, term{extent, lower - 1})
}

func (g *gen) newArray(n need) *array {
	a := &array{name: g.name(n.of.stem), of: n.of, sums: n.sums}
	a.storage = a.name
	for range n.rank {
		a.lower = append(a.lower, choose(g, 1, 1, 1, 0, -2, 3))
	}
	ways := []func(*array){g.explicitShape, g.explicitShape, g.explicitShape, g.assumedShape, g.assumedShape, g.allocatable, g.inModule, g.automatic, g.component, g.records}
	if !n.whole {
		ways = append(ways, g.static)
	}
	if !n.alone && !n.sums && !slices.Contains(g.barred, overlapping) {
		ways = append(ways, g.pointer)
		if n.of == g.pointed {
			ways = ways[len(ways)-1:]
		}
	}
	choose(g, ways...)(a)
	g.arrays = append(g.arrays, a)
	return a
}

// track fills an array in one list of statements and keeps it in another.
func track(before, after *[]string, of kind, name string) {
	add(before, "call fill_%s(%s, size(%[2]s))", of.code, name)
	add(after, "call keep_%s(%s, size(%[2]s))", of.code, name)
}

// allocate has the driver allocate, fill and keep an array.
func (g *gen) allocate(a *array, name string, bounds func(int, string) string) {
	add(&g.setup, "allocate(%s%s)", name, a.dimensions(bounds))
	track(&g.setup, &g.teardown, a.of, name+a.member)
	add(&g.teardown, "deallocate(%s)", name)
}

func (g *gen) dummy(name, attributes, dimensions string) {
	add(&g.locals, "%s :: %s%s", attributes, name, dimensions)
	g.params = append(g.params, param{name, name})
}

// passed declares a dummy array whose argument is allocated by the driver.
func (g *gen) passed(a *array, of, attributes string, bounds func(int, string) string) {
	g.dummy(a.name, of+attributes, a.dimensions(bounds))
	add(&g.owned, "%s, allocatable :: %s%s", of, a.name, a.dimensions(deferred))
	g.allocate(a, a.name, explicit)
}

func (g *gen) explicitShape(a *array) {
	g.passed(a, a.of.name, choose(g, "", ", intent(inout)"), explicit)
}

func (g *gen) allocatable(a *array) { g.passed(a, a.of.name, ", allocatable", deferred) }

func (g *gen) assumedShape(a *array) {
	g.dummy(a.name, a.of.name+choose(g, "", ", intent(inout)", "", ", contiguous"), a.dimensions(assumed))
	g.viewed(a, &g.owned)
}

func (g *gen) pointer(a *array) {
	a.storage = overlapping
	home := &g.owned
	g.oneOf(
		func() { g.dummy(a.name, a.of.name+", pointer", a.dimensions(deferred)) },
		func() { home = &g.module },
		func() { g.dummy(a.name, a.of.name+", target", a.dimensions(assumed)) })
	g.viewed(a, home)
}

// viewed declares a pointer with the array's name, and a target that has room for any stride after the first call.
func (g *gen) viewed(a *array, home *[]string) {
	v := view{a, "under_" + a.name}
	add(home, "%s, pointer :: %s%s", a.of.name, v.name, a.dimensions(deferred))
	add(&g.owned, "%s, allocatable, target :: %s%s", a.of.name, v.backing, a.dimensions(deferred))
	g.allocate(a, v.backing, func(_ int, extent string) string { return fmt.Sprintf("merge(%s, 2*%[1]s, variant == 0)", extent) })
	g.views = append(g.views, v)
}

// aim associates the views for one call.
func (g *gen) aim(variant int) {
	for _, v := range g.views {
		targets, triplets := []view{v}, []string{"1:@"}
		if variant > 0 {
			triplets = append(triplets, "1:@", "2:@+1", "3:@+2", "1:2*@:2", "@:1:-1")
			if v.storage == overlapping && !g.OneIn(3) {
				targets = slices.DeleteFunc(slices.Clone(g.views), func(w view) bool {
					return w.storage != overlapping || w.of != v.of || len(w.lower) != len(v.lower)
				})[:1]
			}
		}
		section := v.dimensions(func(_ int, extent string) string { return strings.ReplaceAll(choose(g, triplets...), "@", extent) })
		add(&g.setup, "if (variant == %d) %s%s => %s%s", variant, v.name, v.dimensions(assumed), targets[0].backing, section)
	}
}

func (g *gen) inModule(a *array) {
	add(&g.module, "%s, allocatable :: %s%s", a.of.name, a.name, a.dimensions(deferred))
	g.allocate(a, a.name, explicit)
}

func (g *gen) automatic(a *array) {
	if g.OneIn(3) {
		add(&g.locals, "%s, allocatable :: %s%s", a.of.name, a.name, a.dimensions(deferred))
		add(&g.prologue, "allocate(%s%s)", a.name, a.dimensions(explicit))
	} else {
		add(&g.locals, "%s, dimension%s :: %s", a.of.name, a.dimensions(explicit), a.name)
	}
	track(&g.prologue, &g.epilogue, a.of, a.name)
}

func (g *gen) component(a *array) {
	holder, of := g.name("state"), g.name("state_type")
	add(&g.module, "type %s\n  integer :: tag\n  %s, %s :: %s%s\nend type", of, a.of.name, choose(g, "allocatable", "pointer"), a.name, a.dimensions(deferred))
	g.dummy(holder, "type("+of+")", "")
	add(&g.owned, "type(%s) :: %s", of, holder)
	a.name = holder + "%" + a.name
	g.allocate(a, a.name, explicit)
}

// records makes the array one member of an array of a derived type. The other member must not change.
func (g *gen) records(a *array) {
	of, other := g.name("cell_type"), choose(g, double, integer, single)
	members := []string{a.of.name + " :: x", other.name + " :: other"}
	if g.OneIn(2) {
		slices.Reverse(members)
	}
	add(&g.module, "type %s\n  %s\nend type", of, strings.Join(members, "\n  "))
	a.member = "%x"
	var fill []string
	track(&fill, &g.teardown, other, a.name+"%other")
	g.passed(a, "type("+of+")", "", choose(g, explicit, assumed))
	g.setup = append(g.setup, fill...)
}

// static declares an array with constant bounds: in the module, saved, in common, or equivalent to another.
func (g *gen) static(a *array) {
	a.fixed = true
	bounds := a.dimensions(func(lower int, _ string) string { return fmt.Sprint(lower, ":", lower+limits[g.rank]+padding+3) })
	declare := func(home *[]string, attributes string) {
		add(home, "%s%s :: %s%s", a.of.name, attributes, a.name, bounds)
	}
	g.oneOf(
		func() { declare(&g.module, "") },
		func() { declare(&g.locals, ", save") },
		func() {
			declare(&g.locals, "")
			add(&g.locals, "common /%s_%d/ %[1]s", a.name, g.seed)
		},
		func() {
			declare(&g.locals, ", save")
			twin := *a
			twin.name = "same_" + a.name
			add(&g.locals, "%s, save :: %s%s\nequivalence (%s, %[2]s)", a.of.name, twin.name, bounds, a.name)
			g.arrays = append(g.arrays, &twin)
		})
	track(&g.prologue, &g.epilogue, a.of, a.name)
}

// indices returns an array of subscripts from 1 to d, for any counter. They repeat in some calls.
func (g *gen) indices() string {
	const name = "order"
	if !slices.Contains(g.params, param{name, name}) {
		g.dummy(name, "integer, intent(in)", "(0:d + 1)")
		add(&g.owned, "integer, allocatable :: %s(:)", name)
		add(&g.setup, "allocate(%s(0:d + 1))\ncall fill_indices(%[1]s, d, mod(variant, 2) == 1)", name)
	}
	return name
}
