package fortran

import (
	"fmt"
	"slices"
	"strings"
)

// term is a name, which may be empty, plus a constant.
type term struct {
	name   string
	offset int
}

func (t term) plus(offset int) term { return term{t.name, t.offset + offset} }

func (t term) String() string {
	switch {
	case t.name == "":
		return fmt.Sprint(t.offset)
	case t.offset == 0:
		return t.name
	}
	return fmt.Sprintf("%s%+d", t.name, t.offset)
}

// span holds the values from low to d+high.
type span struct{ low, high int }

// shift returns the offset nearest to wanted that keeps the span inside a dimension.
func (s span) shift(lower, wanted int) int {
	return min(max(wanted, lower-s.low), lower+padding-1-s.high)
}

// axis is one dimension of an array expression: a triplet, or if whole, all of the array's dimension in that place.
type axis struct {
	first, last term
	step        string
	span
	whole bool
}

// need describes an array.
type need struct {
	of    kind
	rank  int
	write bool
	whole bool // its extents are e1, e2 and e3
	alone bool // it overlaps no other
	sums  bool
}

// find returns an array that the scope allows, often one that is in use already.
func (g *gen) find(n need) *array {
	fit := slices.DeleteFunc(slices.Clone(g.arrays), func(a *array) bool {
		written, used := g.roles[a]
		return a.of != n.of || len(a.lower) != n.rank || slices.Contains(g.barred, a.storage) || used && (written || n.write) ||
			n.whole && a.fixed || n.alone && (a.storage == overlapping || a.fixed) || a.sums != n.sums && (n.write || n.alone || len(g.axes) > 0)
	})
	var a *array
	if len(fit) == 0 || g.OneIn(1+3*len(fit)) {
		a = g.newArray(n)
	} else {
		a = choose(g, fit...)
	}
	if g.roles != nil {
		g.roles[a] = n.write
	}
	return a
}

// reserve finds an array that nothing else in the scope will touch.
func (g *gen) reserve(of kind, rank int, write bool) *array {
	a := g.find(need{of: of, rank: rank, write: write, whole: true, alone: true})
	g.barred = append(g.barred, a.storage)
	return a
}

func (a *array) with(subscripts ...string) string {
	return a.name + "(" + strings.Join(subscripts, ",") + ")" + a.member
}

// index is a counter as the subscript of a dimension, moved by up to offset.
func (a *array) index(dimension int, c counter, offset int) string {
	return term{c.name, c.shift(a.lower[dimension], offset)}.String()
}

// at is the element at some counters.
func (a *array) at(counters ...counter) string {
	var subscripts []string
	for k, c := range counters {
		subscripts = append(subscripts, a.index(k, c, 0))
	}
	return a.with(subscripts...)
}

// wholeAxes reports whether the axes are whole dimensions, and so can only be the first of an array.
func (g *gen) wholeAxes() bool { return len(g.axes) > 0 && g.axes[0].whole }

// operand returns a section along the axes, or without axes an element.
func (g *gen) operand(of kind) expr {
	rank := max(min(len(g.axes)+len(g.counters), g.rank), 1)
	if g.OneIn(3) {
		rank = g.Between(max(len(g.axes), 1), g.rank)
	}
	a := g.find(need{of: of, rank: rank, whole: g.wholeAxes()})
	e := of.stored(g.reference(a, g.OneIn(2), true))
	if a.sums {
		e.bound = unbounded
	}
	return g.fit(e, of.bound)
}

// target returns a section or an element to assign to.
func (g *gen) target(of kind, sums bool) string {
	rank := max(min(len(g.axes)+len(g.counters), g.rank), 1)
	if rank > max(len(g.axes), 1) && (sums || g.roles == nil) && g.OneIn(2) {
		rank--
	}
	return g.reference(g.find(need{of: of, rank: rank, write: true, whole: g.wholeAxes(), sums: sums}), g.OneIn(6), false)
}

// reference subscripts an array by the axes, and then by the outermost counters with the outermost last.
// If it strays, subscripts are shifted, reversed or replaced.
func (g *gen) reference(a *array, strays, read bool) string {
	rank := len(a.lower)
	if g.wholeAxes() && len(g.axes) == rank && !g.OneIn(3) {
		return a.name + a.member
	}
	firstAxis := 0
	if !g.wholeAxes() && g.OneIn(4) {
		firstAxis = rank - len(g.axes)
	}
	counters := slices.Clone(g.counters[:min(len(g.counters), rank-len(g.axes))])
	if read && g.OneIn(3) {
		counters = slices.Clone(g.counters[len(g.counters)-len(counters):])
	}
	if !g.OneIn(6) {
		slices.Reverse(counters)
	}
	subscripts := make([]string, rank)
	for k := range subscripts {
		switch {
		case k >= firstAxis && k < firstAxis+len(g.axes):
			subscripts[k] = g.triplet(a.lower[k], g.axes[k-firstAxis], strays, read)
		case len(counters) == 0:
			subscripts[k] = a.index(k, g.fixedPlace(), 0)
		case strays:
			subscripts[k], counters = a.index(k, g.stray(counters[0]), g.Between(-2, 2)), counters[1:]
		default:
			subscripts[k], counters = a.index(k, counters[0], 0), counters[1:]
		}
	}
	return a.with(subscripts...)
}

func (g *gen) fixedPlace() counter {
	return counter{name: choose(g, "1", "2", "d", "step", "max(n,1)"), span: span{1, 0}}
}

// stray returns a subscript that depends on a counter in a less plain way, or is the counter.
func (g *gen) stray(c counter) counter {
	switch g.Pick(12) {
	case 7:
		return counter{name: "d-" + c.name, span: span{-c.high, -c.low}}
	case 8:
		return counter{name: c.name + "/2", span: span{0, 0}}
	case 9:
		return counter{name: g.indices() + "(" + c.name + ")", span: span{1, 0}}
	case 10:
		return counter{name: fmt.Sprintf(choose(g, "max(int(%s)-1,1)", "min(int(%s)+1,d)", "modulo(int(%s)-2,d)+1"), c.name), span: span{1, 0}}
	case 11:
		return choose(g, g.fixedPlace(), choose(g, g.counters...))
	}
	return c
}

func (g *gen) triplet(lower int, x axis, strays, read bool) string {
	if x.whole {
		return ":"
	}
	offset := 0
	if strays {
		offset = g.Between(-2, 2)
	}
	offset = x.shift(lower, offset)
	first, last := x.first.plus(offset), x.last.plus(offset)
	switch {
	case strays && read && g.OneIn(8) && !g.noVectors:
		indices := fmt.Sprintf("%s(%s:%s%s)", g.indices(), x.first, x.last, x.step)
		return term{indices, span{1, 0}.shift(lower, 0)}.String()
	case strays && g.OneIn(4):
		return fmt.Sprintf("%s:%s:%s", last, first, map[string]string{"": "-1", ":2": "-2", ":step": "-step", ":-1": "1"}[x.step])
	case first == term{"", lower} && x.step == "" && g.OneIn(2):
		return fmt.Sprint(":", last)
	}
	return fmt.Sprintf("%s:%s%s", first, last, x.step)
}

// along calls f with count new axes in place of the present ones.
func (g *gen) along(count int, f func()) {
	g.scoped(func() {
		whole := g.OneIn(3)
		g.axes = nil
		for range count {
			x := g.drawRange()
			x.whole = whole
			g.axes = append(g.axes, x)
		}
		f()
	})
}

// drawRange returns the values of a loop or a section.
func (g *gen) drawRange() axis {
	x := axis{first: term{"", choose(g, 1, 1, 1, 2, 0)}, last: term{choose(g, "n", "m", "p"), choose(g, 0, 0, 0, -1, 1)}}
	x.span = span{x.first.offset, x.last.offset}
	switch choice := g.Pick(14); {
	case choice == 8:
		x.last, x.high = term{"", g.Between(2, smallestSpan)}, 0
	case choice == 9:
		x.step = ":2"
	case choice == 10:
		x.step = ":step"
	case choice == 11:
		x.first, x.last, x.step = x.last, x.first, ":-1"
	case choice == 12 && len(g.counters) > 0:
		outer := choose(g, g.counters...)
		x.last, x.high = term{outer.name, 0}, outer.high
	case choice == 13 && len(g.counters) > 0:
		outer := choose(g, g.counters...)
		x.first, x.low = term{outer.name, 1}, outer.low+1
	}
	return x
}
