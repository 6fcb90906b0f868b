package model

import (
	"slices"
	"strings"

	"heddle/internal/ir"
)

// An inspector is a slice of the region that the guard runs ahead of it, to learn
// about subscripts that depend on data. It reads only what the region reads and leaves alone.

// inspector returns code for the scope until that runs the statements in at least the iterations
// that reach s, and in exactly those if they could fault in others. It returns nil if it cannot.
func (m *Model) inspector(s, until *Scope, body []ir.Stmt) []ir.Stmt {
	for ; s != until; s = s.Parent {
		switch loop := s.Loop; {
		case loop != nil && m.stable(loop.Lo) && m.stable(loop.Hi):
			if ir.Mentioned(body)[loop.Counter] {
				k := ir.NewVar(loop.Counter.Name, ir.I64)
				body = []ir.Stmt{ir.Count(k, loop.Lo, loop.Hi, ir.ReplaceAll(body, ir.Bindings{loop.Counter: k}.Lookup)...)}
			} else {
				body = []ir.Stmt{&ir.If{Cond: ir.Apply(ir.Lt, loop.Lo, loop.Hi), Then: body}}
			}
		case s.cond != nil && m.stable(s.cond):
			body = []ir.Stmt{&ir.If{Cond: s.cond, Then: body}}
		case loop != nil && ir.Mentioned(body)[loop.Counter] || anyRisky(body):
			return nil
		}
	}
	return body
}

func anyRisky(body []ir.Stmt) bool {
	for e := range ir.Exprs(body) {
		if ir.Risky(e) {
			return true
		}
	}
	return false
}

// widening returns code for the scope until that makes r hold the values of e in s, or nil.
func (m *Model) widening(s, until *Scope, e ir.Expr, r *Range) []ir.Stmt {
	if !m.stable(e) {
		return nil
	}
	ends := []ir.Expr{e}
	// What is linear in the innermost counter is least and greatest at its ends.
	if loop := s.Loop; loop != nil && s != until {
		if slope, rest := ir.PolyOf(e, nil).Split(loop.Counter); len(slope) > 0 && !ir.Uses(ir.Plus(slope.Expr(), rest.Expr()), loop.Counter) {
			ends = []ir.Expr{ir.Bindings{loop.Counter: loop.Lo}.In(e), ir.Bindings{loop.Counter: ir.Minus(loop.Hi, ir.Long(1))}.In(e)}
		}
	}
	if slices.ContainsFunc(ends, func(e ir.Expr) bool { return !m.stable(e) }) {
		return nil
	}
	return m.inspector(s, until, []ir.Stmt{ir.Set(r.Lo, ir.Fold(ir.Min, r.Lo, ends...)), ir.Set(r.Hi, ir.Fold(ir.Max, r.Hi, ends...))})
}

func newRange() (r *Range, start []ir.Stmt) {
	r = &Range{ir.NewVar("lo", ir.I64), ir.NewVar("hi", ir.I64)}
	return r, []ir.Stmt{ir.Set(r.Lo, ir.Long(farSubscript)), ir.Set(r.Hi, ir.Long(-farSubscript))}
}

// inspectRange returns the values of e in a scope, or nil. They may include some from iterations
// that do not run, unless exactly is set.
func (m *Model) inspectRange(s *Scope, e ir.Expr, exactly bool) *Range {
	var key strings.Builder
	key.WriteString("inspect " + ir.Key(e) + s.formula())
	for inner := s; inner != nil; inner = inner.Parent {
		if exactly && inner.uncertain && inner.Loop == nil && (inner.cond == nil || !m.stable(inner.cond)) {
			return nil
		}
		if inner.cond != nil {
			key.WriteString(ir.Key(inner.cond))
		}
		if inner.Loop != nil {
			key.WriteString(ir.Key(inner.Loop.Lo) + ir.Key(inner.Loop.Hi))
		}
	}
	if r := m.ranges[key.String()]; r != nil {
		return r
	}
	r, start := newRange()
	var inspection []ir.Stmt
	if !exactly {
		inspection = m.sweep(s, e, r)
	}
	if inspection == nil {
		if inspection = m.widening(s, m.Top, e, r); inspection == nil {
			return nil
		}
	}
	m.Guard.Checks = slices.Concat(m.Guard.Checks, start, inspection)
	m.inputs[r.Lo.(*ir.Var)], m.inputs[r.Hi.(*ir.Var)], m.ranges[key.String()] = true, true, r
	return r
}

// sweep finds the range of index[k] in one vector loop from the least k to the greatest, or returns nil.
func (m *Model) sweep(s *Scope, e ir.Expr, r *Range) []ir.Stmt {
	if widened, ok := e.(*ir.Convert); ok && widened.Exact {
		e = widened.X
	}
	index, _ := e.(*ir.Load)
	if index == nil || s.Loop == nil || !m.stable(e) || index.T.Size < 4 || index.T == ir.U64 {
		return nil
	}
	address, _ := index.Addr.(*ir.Offset)
	if address == nil || !m.Fixed(address.Base) || !ir.Is(address.Stride, int64(index.T.Size)) || address.Index != ir.Expr(s.Loop.Counter) {
		return nil
	}
	positions := m.inspectRange(s, address.Index, true)
	if positions == nil {
		return nil
	}
	k, lo, hi := ir.NewVar("k", ir.I64), ir.NewVar("least", index.T), ir.NewVar("greatest", index.T)
	x, first := ir.Element(address.Base, index.T, k), ir.Element(address.Base, index.T, positions.Lo)
	loop := ir.Count(k, positions.Lo, ir.Plus(positions.Hi, ir.Long(1)),
		ir.Set(lo, ir.Choose(ir.Apply(ir.Lt, x, lo), x, lo)), ir.Set(hi, ir.Choose(ir.Apply(ir.Gt, x, hi), x, hi)))
	loop.Vector = true
	return ir.When(ir.Apply(ir.Le, positions.Lo, positions.Hi),
		[]ir.Stmt{ir.Set(lo, first), ir.Set(hi, first), loop, ir.Set(r.Lo, ir.To(ir.I64, lo)), ir.Set(r.Hi, ir.To(ir.I64, hi))})
}

// Need is a check that the guard must make if a plan relies on it.
type Need struct {
	Why string
	key string
	add func()
}

// Provided returns the need that a condition on the region's fixed values holds.
func (m *Model) Provided(cond ir.Expr, why string) Need {
	return Need{why, ir.Key(cond), func() { m.require(&m.Guard.Checks, cond, why) }}
}

// Expect adds to the guard a condition that only extreme sizes fail.
func (m *Model) Expect(cond ir.Expr, why string) {
	if key := ir.Key(cond); !m.required[key] {
		m.required[key] = true
		m.require(&m.Guard.Checks, cond, why)
	}
}

// Require adds a need to the guard.
func (m *Model) Require(need Need) {
	if !m.required[need.key] {
		m.required[need.key], m.Guard.Doubtful = true, true
		need.add()
		m.note(need.Why)
	}
}

// Inspected returns the need that no two iterations of the loop around the scope touch one element
// through the accesses, which are to one array. It fails if no inspector can show that.
func (m *Model) Inspected(inside *Scope, accesses []*Access) (Need, bool) {
	array, counter := accesses[0].Array, inside.Loop.Counter
	need := Need{Why: "no two iterations touch one element of '" + array.Name + "'", key: ir.Key(counter) + array.Name}
	for dim := range accesses[0].subs {
		sub := accesses[0].subs[dim]
		single := !slices.ContainsFunc(accesses, func(a *Access) bool { return !a.subs[dim].Equal(sub.Poly) }) &&
			!slices.ContainsFunc(accesses[0].Scope.Loops()[len(inside.Loops()):], func(l *ir.For) bool { return ir.Uses(sub.Expr(), l.Counter) })
		if single && sub.inexact && ir.Uses(sub.Expr(), counter) && m.marks(inside, accesses, dim, nil, nil) != nil {
			need.add = func() { m.requireMarks(inside, accesses, dim) }
			return need, true
		}
		if single {
			continue
		}
		if check := m.rising(inside, accesses, dim); check != nil {
			need.add = func() { m.Guard.Checks = append(m.Guard.Checks, check...) }
			return need, true
		}
	}
	return need, false
}

// rising checks that each iteration's subscripts lie above those before it, as in the rows of a sparse matrix.
func (m *Model) rising(inside *Scope, accesses []*Access, dim int) []ir.Stmt {
	r, body := newRange()
	for _, a := range accesses {
		// Only bounds that come from data, or are no affine function, are worth looking at.
		if a.Scope.ExactBelow(inside) && !a.subs[dim].inexact || !slices.ContainsFunc(a.Scope.Loops()[len(inside.Loops()):],
			func(l *ir.For) bool { return len(a.subs[dim].Poly) > 0 && ir.Uses(a.subs[dim].Expr(), l.Counter) }) {
			return nil
		}
		if slices.ContainsFunc(a.subs[dim].Poly, func(t ir.Term) bool {
			return slices.ContainsFunc(t.Factors, func(f ir.Expr) bool { return ir.Risky(f) && a.Scope.Loop != nil && ir.Uses(f, a.Scope.Loop.Counter) })
		}) {
			return nil
		}
		widen := m.widening(a.Scope, inside, a.subs[dim].Expr(), r)
		if widen == nil {
			return nil
		}
		body = append(body, widen...)
	}
	top := ir.NewVar("top", ir.I64)
	body = append(body, ir.When(ir.Apply(ir.Le, r.Lo, r.Hi), []ir.Stmt{&ir.Assume{Cond: ir.Apply(ir.Lt, top, r.Lo)}, ir.Set(top, r.Hi)})...)
	return m.aroundLoop(inside, []ir.Stmt{ir.Set(top, ir.Long(-farSubscript))}, body)
}

// aroundLoop runs start before each run of the loop around the scope, and body in each iteration.
func (m *Model) aroundLoop(inside *Scope, start, body []ir.Stmt) []ir.Stmt {
	if !ir.Mentioned(body)[inside.Loop.Counter] {
		return nil
	}
	if body = m.inspector(inside, inside.Parent, body); body == nil {
		return nil
	}
	return m.inspector(inside.Parent, m.Top, slices.Concat(start, body))
}

// marks checks that no subscript comes up in two iterations, by writing down which iteration it came up in.
// With a nil table it only shows whether that can be done.
func (m *Model) marks(inside *Scope, accesses []*Access, dim int, table *ir.Var, extent *Range) []ir.Stmt {
	sub := accesses[0].subs[dim].Expr()
	if table == nil {
		table, extent = ir.NewVar("marks", ir.Ptr), &Range{ir.Long(0), ir.Long(0)}
	}
	mark := ir.Element(table, ir.I64, ir.Minus(sub, extent.Lo))
	var body []ir.Stmt
	for _, a := range accesses {
		// An iteration that does not run could have a subscript outside the extent.
		inspection := m.inspector(a.Scope, inside, []ir.Stmt{
			&ir.Assume{Cond: ir.All(ir.Apply(ir.Le, extent.Lo, sub), ir.Apply(ir.Le, sub, extent.Hi), ir.Apply(ir.Ge, mark, inside.Loop.Counter))},
			ir.Set(mark, inside.Loop.Counter),
		})
		if inspection == nil || !m.stable(sub) {
			return nil
		}
		body = append(body, inspection...)
	}
	k := ir.NewVar("k", ir.I64)
	clearing := ir.Count(k, ir.Long(0), ir.Plus(extent.Bytes(), ir.Long(1)), ir.Set(ir.Element(table, ir.I64, k), ir.Long(farOffset)))
	return m.aroundLoop(inside, []ir.Stmt{clearing}, body)
}

func (m *Model) requireMarks(inside *Scope, accesses []*Access, dim int) {
	extent := m.extent(accesses[0].Array, dim, true)
	if extent == nil {
		m.require(&m.Guard.Checks, ir.False, "")
		return
	}
	// A table much larger than the loop would cost more to clear than the loop takes.
	const mostMarks = 1 << 27
	m.require(&m.Guard.Checks, ir.Apply(ir.Lt, extent.Bytes(), ir.Long(mostMarks)), "")
	table := ir.NewVar("marks", ir.Ptr)
	m.Guard.Buffers = append(m.Guard.Buffers, Buffer{Var: table, Bytes: ir.Apply(ir.Times, ir.Plus(extent.Bytes(), ir.Long(1)), ir.Long(8))})
	m.Guard.Late = append(m.Guard.Late, m.marks(inside, accesses, dim, table, extent)...)
}
