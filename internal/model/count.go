package model

import (
	"maps"
	"slices"
	"strings"

	"heddle/internal/ir"
)

// Counts is the work in one run of a region, as doubles that can be computed once its guard holds.
type Counts struct {
	Setup []ir.Stmt
	// Operations are those on floating-point numbers. One that inner loops do not change counts once for them all.
	Operations ir.Expr
	// Bytes is the least traffic with memory: each element is read once unless it is set first, and written once.
	Bytes ir.Expr
	// Estimated is set if a count is not exact, as where it depends on data and the cheaper way was assumed.
	Estimated bool
	// Single is set if some operations are on floats, of which a vector holds twice as many.
	Single bool
}

// tallier walks a region, and adds up how often each part of it runs.
type tallier struct {
	*Model
	Counts
	loops  []*ir.For
	writes map[*ir.For]*ir.Writes
	// typical holds a value of each counter that is at neither end of its range.
	typical ir.Bindings
	sure    bool // the serial nest gets here whenever no loop around is empty
	trips   map[string]ir.Expr
}

// tally is how often something happens, by kind: nil for operations, and the reads or writes of each array.
type tally map[traffic]ir.Expr

type traffic struct {
	array *Array
	write bool
}

func (t tally) add(kind traffic, times ir.Expr) {
	if t[kind] != nil {
		times = ir.Apply(ir.Add, t[kind], times)
	}
	t[kind] = times
}

func double(n int64) ir.Expr { return ir.Number(ir.F64, n) }

func lesser(x, y ir.Expr) ir.Expr { return ir.Choose(ir.Apply(ir.Lt, x, y), x, y) }
func larger(x, y ir.Expr) ir.Expr { return ir.Choose(ir.Apply(ir.Lt, x, y), y, x) }

// Count returns the region's counts. It may add ranges to the guard.
func (m *Model) Count() *Counts {
	t := &tallier{Model: m, writes: map[*ir.For]*ir.Writes{}, typical: ir.Bindings{}, sure: true, trips: map[string]ir.Expr{}}
	all := t.list(m.Body)
	t.Operations, t.Bytes = all.of(traffic{}), double(0)
	for _, o := range m.objects {
		if v, isObject := o.owner(); isObject && m.isLocal(v) {
			continue
		}
		for _, array := range o.Arrays {
			elements := t.volume(array)
			t.Estimated = t.Estimated || !slices.ContainsFunc(array.accesses, func(a *Access) bool { return !revisitsTriangle(a) })
			for _, write := range []bool{false, true} {
				if times := all[traffic{array, write}]; times != nil && elements != nil && (write || !array.accesses[0].Write) {
					t.Bytes = t.let(ir.Apply(ir.Add, t.Bytes, ir.Apply(ir.Mul, double(int64(array.T.Size)), lesser(elements, t.let(times)))))
				}
			}
		}
	}
	return &t.Counts
}

func (t tally) of(kind traffic) ir.Expr {
	if t[kind] == nil {
		return double(0)
	}
	return t[kind]
}

func (t *tallier) let(e ir.Expr) ir.Expr {
	if len(ir.Operands(e)) == 0 {
		return e
	}
	v := ir.NewVar("count", e.Type())
	t.Setup = append(t.Setup, ir.Set(v, e))
	return v
}

// volume returns the elements in the box that holds all that the region touches of an array, or nil.
func (t *tallier) volume(array *Array) ir.Expr {
	volume := double(1)
	for d := range array.tableDims() + len(array.dims) {
		if r := t.extent(array, d, false); r != nil {
			volume = ir.Apply(ir.Mul, volume, ir.To(ir.F64, (&Range{r.Lo, ir.Plus(r.Hi, ir.Long(1))}).Bytes()))
			continue
		}
		// A sparse row is walked once in each pass, while a gather may touch few elements.
		t.Estimated = true
		if a := array.accesses[0]; a.Exact() && len(a.subs) == 1 {
			return t.times(slices.DeleteFunc(a.Scope.Loops(), func(loop *ir.For) bool { return !decides(loop, a.Scope.Loops(), a.Place) }))
		}
		return nil
	}
	return t.let(volume)
}

// revisitsTriangle reports whether an access fills only part of its box, and that more than once. Both bounds on its bytes are then too high.
func revisitsTriangle(a *Access) bool {
	loops := a.Scope.Loops()
	used := slices.DeleteFunc(slices.Clone(loops), func(loop *ir.For) bool { return !ir.Uses(a.Place, loop.Counter) })
	return len(used) < len(loops) && slices.ContainsFunc(used, func(inner *ir.For) bool {
		return slices.ContainsFunc(used, func(outer *ir.For) bool { return decides(outer, loops, ir.Plus(inner.Lo, inner.Hi)) })
	})
}

// decides reports whether e has a loop's counter, or that of a loop whose bounds have it.
func decides(loop *ir.For, loops []*ir.For, e ir.Expr) bool {
	return ir.Uses(e, loop.Counter) || slices.ContainsFunc(loops, func(inner *ir.For) bool {
		return ir.Uses(ir.Plus(inner.Lo, inner.Hi), loop.Counter) && decides(inner, loops, e)
	})
}

func (t *tallier) list(list []ir.Stmt) tally {
	sum := tally{}
	for _, s := range list {
		exprs, lists := ir.Parts(s)
		if a, ok := s.(*ir.Assign); ok {
			exprs = append(ir.Operands(a.To), a.Value)
			t.access(sum, a.To, true)
		}
		for _, e := range exprs {
			t.expr(sum, e)
		}
		var inner tally
		switch s := s.(type) {
		case *ir.For:
			inner = t.loop(s)
		case *ir.If:
			inner = t.choice(s.Cond, func() tally { return t.list(s.Then) }, func() tally { return t.list(s.Else) })
		case *ir.While, *ir.Block:
			inner, t.Estimated = t.perhaps(func() tally { return t.list(lists[0]) }), true
		}
		t.merge(sum, inner)
	}
	return sum
}

func (t *tallier) merge(sum, more tally) {
	for _, kind := range t.kinds(more) {
		sum.add(kind, more[kind])
		sum[kind] = t.let(sum[kind])
	}
}

// kinds returns those in some tallies, in a fixed order.
func (t *tallier) kinds(tallies ...tally) []traffic {
	kinds := []traffic{{}}
	for _, o := range t.objects {
		for _, array := range o.Arrays {
			kinds = append(kinds, traffic{array, false}, traffic{array, true})
		}
	}
	return slices.DeleteFunc(kinds, func(kind traffic) bool {
		return !slices.ContainsFunc(tallies, func(some tally) bool { return some[kind] != nil })
	})
}

func (t *tallier) loop(loop *ir.For) tally {
	outer, typical := t.loops, maps.Clone(t.typical)
	defer func() { t.loops, t.typical = outer, typical }()
	// The shares differ, so that counters over one range are not equal.
	share := ir.Apply(ir.Div, ir.Apply(ir.Mul, ir.Minus(loop.Hi, loop.Lo), ir.Long(7+2*(len(outer)%2)-len(outer)/2%4)), ir.Long(16))
	if middle := t.typical.In(ir.Plus(loop.Lo, share)); t.Fixed(middle) {
		t.typical[loop.Counter] = middle
	}
	t.loops, t.writes[loop] = append(slices.Clip(outer), loop), ir.WritesOf([]ir.Stmt{loop})
	return t.list(loop.Body)
}

func (t *tallier) perhaps(part func() tally) tally {
	defer func(was bool) { t.sure = was }(t.sure)
	t.sure = false
	return part()
}

// choice counts the way that a typical iteration takes, or else the lesser of each count.
func (t *tallier) choice(cond ir.Expr, first, second func() tally) tally {
	then, otherwise, chosen := t.perhaps(first), t.perhaps(second), tally{}
	usual := t.typical.In(cond)
	for _, kind := range t.kinds(then, otherwise) {
		a, b := t.let(then.of(kind)), t.let(otherwise.of(kind))
		if chosen[kind] = lesser(a, b); t.Fixed(usual) {
			chosen[kind] = ir.Choose(usual, a, b)
		}
		t.Estimated = t.Estimated || !t.Fixed(cond) && !ir.Same(then.of(kind), otherwise.of(kind))
	}
	return chosen
}

func (t *tallier) access(sum tally, e ir.Expr, write bool) {
	if place, ok := e.(*ir.Load); ok && t.arrays[arrayKey(place)] != nil {
		sum.add(traffic{t.arrays[arrayKey(place)], write}, t.times(t.loops))
	}
}

func (t *tallier) expr(sum tally, e ir.Expr) {
	operands := ir.Operands(e)
	if choice, ok := e.(*ir.Cond); ok {
		arm := func(e ir.Expr) func() tally {
			return func() tally {
				own := tally{}
				t.expr(own, e)
				return own
			}
		}
		t.merge(sum, t.choice(choice.If, arm(choice.Then), arm(choice.Else)))
		operands = operands[:1]
	}
	for _, x := range operands {
		t.expr(sum, x)
	}
	t.access(sum, e, false)
	if n := operations(e); n > 0 {
		t.Single = t.Single || e.Type().Size <= 4 || e.Type().Kind == ir.Complex && e.Type().Size == 8
		sum.add(traffic{}, ir.Apply(ir.Mul, double(n), t.times(t.varying(e))))
	}
}

// operations returns the arithmetic in the top of an expression. A division or a call counts as one.
func operations(e ir.Expr) int64 {
	b, _ := e.(*ir.Binary)
	call, _ := e.(*ir.Intrinsic)
	switch {
	case !e.Type().IsFloating() || (b == nil || b.Op > ir.Div) && (call == nil || strings.HasPrefix(call.Name, "fabs")):
		return 0
	case e.Type().Kind != ir.Complex || b == nil:
		return 1
	case b.Op == ir.Add || b.Op == ir.Sub:
		return 2
	}
	return 6
}

// varying returns the loops in whose iterations e must be computed again: the outermost that changes it, those around that, and any that it names.
func (t *tallier) varying(e ir.Expr) (loops []*ir.For) {
	stays := true
	for _, loop := range t.loops {
		own := maps.Clone(t.writes[loop].Vars)
		for inner := range ir.Each[*ir.For]([]ir.Stmt{loop}) {
			delete(own, inner.Counter)
		}
		changes := decides(loop, t.loops, e) || (&ir.Writes{Vars: own, Stores: t.writes[loop].Stores}).Changes(e, nil)
		if changes || stays {
			loops = append(loops, loop)
		}
		stays = stays && !changes
	}
	if stays {
		return nil
	}
	return loops
}
