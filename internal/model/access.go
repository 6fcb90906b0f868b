package model

import (
	"slices"

	"heddle/internal/ir"
)

// Access is one read or write, in all the iterations that make it.
type Access struct {
	Scope  *Scope
	Place  ir.Expr // an *ir.Load, or an *ir.Var that the region assigns
	Write  bool
	Origin *ir.Origin
	// Stmt is the assignment that it is part of, or nil in a condition or a bound.
	Stmt *ir.Assign
	// Order rises with the order of evaluation within one iteration.
	Order int
	Array *Array

	subs     []subscript
	lifetime []*ir.For
}

type subscript struct {
	ir.Poly
	text        string
	constraints []string
	inexact     bool
}

// Scalar returns the variable that the access names, or nil.
func (a *Access) Scalar() *ir.Var {
	v, _ := a.Place.(*ir.Var)
	return v
}

// Exact reports whether the subscripts are wholly known.
func (a *Access) Exact() bool {
	return !slices.ContainsFunc(a.subs, func(s subscript) bool { return s.inexact })
}

// Subscripts returns the subscripts, outermost first.
func (a *Access) Subscripts() (subs []ir.Poly) {
	for _, s := range a.subs {
		subs = append(subs, s.Poly)
	}
	return subs
}

// Outlives reports whether the storage is the same in all iterations of a loop around the access.
func (a *Access) Outlives(loop *ir.For) bool {
	return !slices.ContainsFunc(a.lifetime, func(l *ir.For) bool { return l.Counter == loop.Counter })
}

type collector struct {
	assigned ir.VarSet
	found    []*Access
}

func (c *collector) value(s *Scope, e ir.Expr) ir.Expr {
	if load, ok := e.(*ir.Load); ok {
		c.found = append(c.found, &Access{Scope: s, Place: e, Origin: load.Origin, Order: len(c.found)})
	} else if v, ok := e.(*ir.Var); ok && c.assigned[v] {
		c.found = append(c.found, &Access{Scope: s, Place: e, Order: len(c.found)})
	}
	return e
}

func (c *collector) assign(s *Scope, a, original *ir.Assign) {
	reads := 0
	for _, e := range append(ir.Operands(a.To), a.Value) {
		for part := range ir.Nodes(e) {
			v, _ := part.(*ir.Var)
			if _, load := part.(*ir.Load); load || c.assigned[v] {
				reads++
			}
		}
	}
	c.found = append(c.found, &Access{Scope: s, Place: a.To, Write: true, Order: len(c.found)})
	for _, access := range c.found[len(c.found)-reads-1:] {
		if access.Stmt = original; access.Origin == nil {
			access.Origin = a.Origin
		}
	}
}

func (*collector) assume(s *Scope, _ *ir.Assume) (*Scope, bool) { return Sometimes(s), true }

func (m *Model) collect(s *Scope, list []ir.Stmt) []*Access {
	c := collector{assigned: ir.VarSet{}}
	for a := range ir.Each[*ir.Assign](list) {
		if v, ok := a.To.(*ir.Var); ok {
			c.assigned[v] = true
		}
	}
	m.walk(s, list, &c)
	return c.found
}

// Accesses returns the accesses of statements that stand in the scope, to memory and
// to the scalars that they assign.
func (m *Model) Accesses(s *Scope, list []ir.Stmt) []*Access {
	found := m.collect(s, list)
	for _, a := range found {
		m.resolve(a)
	}
	return found
}

func (m *Model) resolve(a *Access) {
	if v := a.Scalar(); v != nil {
		if m.arrays[ir.Key(v)] == nil {
			m.arrays[ir.Key(v)] = &Array{Name: v.Name, T: v.T, written: true}
		}
		a.Array, a.lifetime = m.arrays[ir.Key(v)], a.Scope.lifetime(v)
		return
	}
	load := a.Place.(*ir.Load)
	if m.arrays[arrayKey(load)] == nil { // a plan's own buffer
		path := ir.PathOf(load.Addr)
		array := &Array{T: load.T, Object: &Object{Root: path.Root}, path: path, accesses: []*Access{a}, ranges: map[int]*Range{}, splits: map[string][]ir.Poly{}}
		array.dims, array.accesses, m.arrays[arrayKey(load)] = m.dimensions(array, false), nil, array
	}
	a.Array, a.subs = m.arrays[arrayKey(load)], nil
	if root, ok := a.Array.Object.Root.(*ir.Addr); ok {
		a.lifetime = a.Scope.lifetime(root.Of)
	}
	for _, p := range m.subscripts(a.Scope, load) {
		c := clause{m: m, scope: a.Scope}
		text := c.poly(p)
		a.subs = append(a.subs, subscript{p, text, c.constraints, c.inexact})
	}
}
