package model

import (
	"slices"
	"strings"

	"heddle/internal/ir"
)

// Range is the least and greatest of some values, as the guard computes them.
// If there are none, Lo is far above Hi.
type Range struct{ Lo, Hi ir.Expr }

const (
	farSubscript = 1 << 50
	farOffset    = 1 << 59
)

func (r *Range) union(other *Range) *Range {
	if r == nil {
		return other
	}
	return &Range{ir.Apply(ir.Min, r.Lo, other.Lo), ir.Apply(ir.Max, r.Hi, other.Hi)}
}

func (r *Range) plus(other *Range) *Range {
	return &Range{ir.Plus(r.Lo, other.Lo), ir.Plus(r.Hi, other.Hi)}
}

func (r *Range) times(factor ir.Expr) *Range {
	lo, hi := ir.Apply(ir.Times, r.Lo, factor), ir.Apply(ir.Times, r.Hi, factor)
	if n, constant := ir.IntValue(factor); constant && n >= 0 {
		return &Range{lo, hi}
	}
	return &Range{ir.Apply(ir.Min, lo, hi), ir.Apply(ir.Max, lo, hi)}
}

func (r *Range) orNone(some ir.Expr, far int64) *Range {
	return &Range{ir.Choose(some, r.Lo, ir.Long(far)), ir.Choose(some, r.Hi, ir.Long(-far))}
}

func (m *Model) bindRange(r *Range) *Range {
	return &Range{m.bind(&m.Guard.Checks, "lo", r.Lo), m.bind(&m.Guard.Checks, "hi", r.Hi)}
}

// valuesIn returns the formula for the iterations between two scopes, and that for the values x of p in them.
func (m *Model) valuesIn(s, outer *Scope, p ir.Poly) (reached, values string) {
	c := clause{m: m, scope: s}
	x := "x = " + c.poly(p)
	reached = strings.Join(append(c.constraints, s.formulaBelow(outer)), " and ")
	return reached, reached + " and " + x
}

// solveRange returns the range for what valuesIn gave, or nil if isl finds no bounds. possible is like Model.possible.
func (m *Model) solveRange(reached, values string, possible func(formula string) ir.Expr) *Range {
	if m.impossible(reached) {
		return &Range{ir.Long(farSubscript), ir.Long(-farSubscript)}
	}
	lo, hi, ok := m.solver.Bounds(set(values, "x"))
	if !ok {
		return nil
	}
	if some := possible(reached); some != nil {
		return (&Range{lo.IR(m.parameter), hi.IR(m.parameter)}).orNone(some, farSubscript)
	}
	return nil
}

// affineRange returns the values of p in a scope, or nil if isl finds no bounds.
func (m *Model) affineRange(s *Scope, p ir.Poly) *Range {
	reached, values := m.valuesIn(s, nil, p)
	r, known := m.ranges[values]
	if !known {
		if r = m.solveRange(reached, values, m.possible); r != nil {
			r = m.bindRange(r)
		}
		m.ranges[values] = r
	}
	return r
}

// polyRange bounds a polynomial whose counters have fixed coefficients, where the scope is reached.
func (m *Model) polyRange(s *Scope, p ir.Poly) *Range {
	var factors, parts []ir.Poly
	for _, t := range p {
		varying := slices.DeleteFunc(slices.Clone(t.Factors), m.Fixed)
		fixed, _ := t.Without(varying...)
		factor := ir.NewTerm(1, fixed...)
		if !slices.ContainsFunc(factors, factor.Equal) {
			factors, parts = append(factors, factor), append(parts, nil)
		}
		at := slices.IndexFunc(factors, factor.Equal)
		parts[at] = parts[at].Add(ir.NewTerm(t.Coef, varying...))
	}
	sum := &Range{ir.Long(0), ir.Long(0)}
	for i, part := range parts {
		r := m.affineRange(s, part)
		if r == nil {
			return nil
		}
		sum = sum.plus(r.times(factors[i].Saturating()))
	}
	return sum
}

// A group is subscripts that differ by a constant, and so share a range.
type group struct {
	scope           *Scope
	sub             ir.Poly
	least, greatest int64
	sure            bool
}

func (g *group) shifted(r *Range) *Range {
	return r.plus(&Range{ir.Long(g.least), ir.Long(g.greatest)})
}

func groupsOf(accesses []*Access, dim int, isSure func(*Access) bool) (groups []*group) {
	for _, a := range accesses {
		sub, shift, sure := a.subs[dim].Poly, int64(0), isSure(a)
		if n := len(sub) - 1; n >= 0 && len(sub[n].Factors) == 0 {
			sub, shift = sub[:n], sub[n].Coef
		}
		at := slices.IndexFunc(groups, func(g *group) bool { return g.scope == a.Scope && g.sure == sure && g.sub.Equal(sub) })
		if at < 0 {
			at, groups = len(groups), append(groups, &group{a.Scope, sub, shift, shift, sure})
		}
		groups[at].least, groups[at].greatest = min(groups[at].least, shift), max(groups[at].greatest, shift)
	}
	return groups
}

// extent returns the values of one subscript of an array over the whole region, or nil.
// Where isl finds no bounds it may inspect: run a slice of the region ahead of it.
func (m *Model) extent(array *Array, dim int, inspect bool) *Range {
	if r := array.ranges[dim]; r != nil {
		return r
	}
	var all *Range
	for _, g := range groupsOf(array.accesses, dim, func(a *Access) bool { return dim >= array.tableDims() || m.rowIsSure(a) }) {
		r := m.affineRange(g.scope, g.sub)
		if !g.sure {
			r = nil
		}
		if r == nil && inspect {
			r = m.inspectRange(g.scope, g.sub.Expr(), !g.sure)
		}
		if r == nil {
			return nil
		}
		all = all.union(g.shifted(r))
	}
	array.ranges[dim] = m.bindRange(all)
	return array.ranges[dim]
}

// rowIsSure reports whether the region reads the row pointer of an access in every iteration
// that the model counts. The guard reads those pointers too.
func (m *Model) rowIsSure(a *Access) bool {
	row := ir.PathOf(a.Place.(*ir.Load).Addr).Root
	return slices.ContainsFunc(a.Array.Object.table.accesses, func(b *Access) bool {
		return b.Exact() && b.Scope.exact() && a.Scope.within(b.Scope) && ir.Same(b.Place, row)
	})
}

// Span returns the bytes of an object that the region touches, as offsets [Lo, Hi) from its
// root or from each of its rows. It returns nil if they cannot be found.
func (m *Model) Span(o *Object, inspect bool) *Range {
	if o.span != nil {
		return o.span
	}
	if len(o.Arrays) == 0 { // a plan's own buffer
		return nil
	}
	if inspect && m.Span(o, false) != nil {
		return o.span
	}
	var all *Range
	for _, array := range o.Arrays {
		fields := array.path.FieldBytes()
		bytes, touched := &Range{ir.Long(fields), ir.Long(fields + int64(array.T.Size))}, ir.True
		for d, dim := range array.dims {
			r := m.extent(array, array.tableDims()+d, inspect)
			if r == nil {
				return wholeSpan(o)
			}
			bytes = bytes.plus(r.times(dim.stride.Saturating()))
			if d == 0 {
				touched = ir.Apply(ir.Le, r.Lo, r.Hi)
			}
		}
		all = all.union(bytes.orNone(touched, farOffset))
	}
	o.span = m.bindRange(all)
	return o.span
}

// wholeSpan returns all of a variable's bytes, or nil.
func wholeSpan(o *Object) *Range {
	if v, isObject := o.owner(); isObject && v.Bytes > 0 {
		o.span = &Range{ir.Long(0), ir.Long(v.Bytes)}
	}
	return o.span
}

// Bytes returns the size of a span.
func (r *Range) Bytes() ir.Expr { return ir.Apply(ir.Max, ir.Minus(r.Hi, r.Lo), ir.Long(0)) }

// Box returns, for each of the loops around a scope, its least counter and how many values lie
// from there to its greatest. It returns nil if it cannot.
func (m *Model) Box(s *Scope, loops []*ir.For) (lows, lengths []ir.Expr) {
	for _, loop := range loops {
		r := m.affineRange(s, ir.NewTerm(1, loop.Counter))
		if r == nil {
			return nil, nil
		}
		lows, lengths = append(lows, r.Lo), append(lengths, m.bind(&m.Guard.Checks, "length", (&Range{r.Lo, ir.Plus(r.Hi, ir.Long(1))}).Bytes()))
	}
	return lows, lengths
}
