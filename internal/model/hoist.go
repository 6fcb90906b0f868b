package model

import (
	"fmt"
	"slices"
	"strings"

	"heddle/internal/ir"
)

// hoister moves fixed values and assumptions from the region into its guard.
// The guard evaluates a value only if the region is sure to.
type hoister struct {
	*Model
	repeatable bool
	// tables holds the arrays of pointers that the region walks. A fixed row of one stays a row of it,
	// since as a pointer of its own it would overlap the rest.
	tables map[string]bool
	err    error
}

func (h *hoister) value(s *Scope, e ir.Expr) ir.Expr {
	switch e := e.(type) {
	case *ir.Offset:
		return &ir.Offset{Base: e.Base, Index: ir.PolyOf(e.Index, h.assumeFits(s)).Expr(), Stride: e.Stride}
	case *ir.Var, *ir.Const:
		return e
	case *ir.Addr:
		if e.Of.T != ir.Memory && h.writes.Vars[e.Of] {
			h.err = &ir.Obstacle{Code: "pointer", Message: fmt.Sprintf("a pointer to '%s' is used in a way that heddle cannot follow", e.Of.Name)}
		}
		return e
	}
	if !ir.Risky(e) || !h.invariant(e) || ir.ErrnoOf(e) != 0 {
		return e
	}
	if row, ok := h.unhoisted.In(e).(*ir.Load); ok && h.tables[arrayKey(row)] {
		return e
	}
	where := h.safeScope(s, e)
	if where == nil || !e.Type().IsInteger() && e.Type() != ir.Ptr {
		return e
	}
	reached := h.possible(where.formula())
	if reached == nil {
		return e
	}
	key := ir.Key(e)
	v := h.hoisted[key]
	if v == nil {
		v = ir.NewVar(ir.Describe(e), e.Type())
		h.hoisted[key], h.inputs[v], h.unhoisted[v] = v, true, h.unhoisted.In(e)
		h.Guard.Setup = append(h.Guard.Setup, ir.Set(v, &ir.Const{T: v.T}))
	}
	if where.touching("="+key) == nil {
		where.touch("=" + key)
		h.Guard.Setup = append(h.Guard.Setup, ir.When(reached, []ir.Stmt{ir.Set(v, e)})...)
		h.recordLoads(where, e)
	}
	return v
}

func (m *Model) walkedTables(body []ir.Stmt) map[string]bool {
	tables := map[string]bool{}
	for e := range ir.Exprs(body) {
		if row, ok := e.(*ir.Load); ok && row.T == ir.Ptr && !m.invariant(row) {
			tables[arrayKey(row)] = true
		}
	}
	return tables
}

// recordLoads keeps the accesses of an expression that leaves the body for the guard.
func (h *hoister) recordLoads(s *Scope, e ir.Expr) {
	for part := range ir.Nodes(e) {
		if load, ok := part.(*ir.Load); ok {
			h.early = append(h.early, &Access{Scope: s, Place: load, Origin: load.Origin})
		}
	}
}

// safeScope returns an exact scope such that e can be evaluated if control reaches it, or nil.
func (h *hoister) safeScope(s *Scope, e ir.Expr) *Scope {
	load, ok := e.(*ir.Load)
	if !ok || ir.Risky(load.Addr) {
		if s.exact() {
			return s
		}
		return nil
	}
	// Where one member of a struct can be read, so can the others.
	base := load.Addr
	for member, ok := base.(*ir.Member); ok; member, ok = base.(*ir.Member) {
		base = member.Base
	}
	if _, direct := base.(*ir.Addr); direct {
		return h.Top
	}
	if sure := s.touching(ir.Key(base)); sure != nil || !s.exact() {
		return sure
	}
	s.touch(ir.Key(base))
	return s
}

func (s *Scope) touch(key string) {
	if s.touched == nil {
		s.touched = map[string]bool{}
	}
	s.touched[key] = true
}

func (s *Scope) touching(key string) *Scope {
	for s != nil && !s.touched[key] {
		s = s.Parent
	}
	return s
}

// assumeFits takes 32-bit arithmetic in a subscript not to wrap, where the guard can check that.
func (h *hoister) assumeFits(s *Scope) ir.Fits {
	return func(p ir.Poly, t ir.Type) bool {
		if (&clause{m: h.Model, scope: s}).proves(p, t) {
			return true
		}
		if t.Size != 4 || !s.exact() {
			return false
		}
		r, reached := h.polyRange(s, p), h.possible(s.formula())
		if r == nil || reached == nil {
			return false
		}
		fits := ir.Apply(ir.OrElse, ir.Prefix(ir.Not, reached), ir.All(ir.Within(r.Lo, t), ir.Within(r.Hi, t)))
		if ir.Is(fits, 0) {
			return false
		}
		h.require(&h.Guard.Checks, fits, "subscripts do not wrap round")
		return true
	}
}

func (*hoister) assign(*Scope, *ir.Assign, *ir.Assign) {}

func (h *hoister) assume(s *Scope, a *ir.Assume) (*Scope, bool) {
	h.Guard.Doubtful = h.Guard.Doubtful || a.Counts == nil && h.invariant(a.Cond)
	c := clause{m: h.Model, scope: s}
	text, affine := c.condition(a.Cond)
	if affine && !c.inexact {
		fails := strings.Join(append(c.constraints, s.formula(), "(not "+text+")"), " and ")
		if h.impossible(h.withLimits(fails)) {
			return s, false
		}
		if failure := h.possible(fails); failure != nil && !ir.Is(failure, 1) {
			h.require(&h.Guard.Setup, ir.Prefix(ir.Not, failure), a.Why)
			return s, false
		}
	}
	// A region that can start again may find out as it runs, and then leave the rest to the user's loop.
	if a.Stops && h.repeatable && !h.invariant(a.Cond) {
		h.note(a.Why)
		return Sometimes(s), true
	}
	if inspection := h.inspector(s, h.Top, []ir.Stmt{a}); inspection != nil && h.stable(a.Cond) {
		h.note(a.Why)
		h.recordLoads(s, a.Cond)
		if !ir.Has[*ir.For](inspection) {
			h.Guard.Setup = append(h.Guard.Setup, inspection...)
			return s, false
		}
		h.Guard.Checks = append(h.Guard.Checks, inspection...)
		if a.Counts != nil {
			return s, false
		}
		return Sometimes(s), false
	}
	if h.err == nil && a.Counts != nil {
		h.err = &Recount{a.Counts}
	} else if h.err == nil {
		h.err = &ir.Obstacle{
			Code: "call", Message: fmt.Sprintf("the loop may stop the program unless %s, which depends on what it computes", a.Why),
			Help: "record the failure in a flag, and test that after the loop",
		}
	}
	return s, false
}

// withoutEpilogue drops the last stores of pointers, as far as nothing reads them back. Whatever the
// region reads there is the same throughout, so a struct's grids can change places at its end.
func withoutEpilogue(list []ir.Stmt, later []ir.Expr) []ir.Stmt {
	for ; len(list) > 0; list = list[:len(list)-1] {
		switch last := list[len(list)-1].(type) {
		case *ir.If:
			if len(last.Else) > 0 {
				return list
			}
			return append(slices.Clone(list[:len(list)-1]), &ir.If{Cond: last.Cond, Then: withoutEpilogue(last.Then, later)})
		case *ir.Assign:
			if place, ok := last.To.(*ir.Load); ok && (place.T != ir.Ptr ||
				slices.ContainsFunc(later, func(e ir.Expr) bool { return (&ir.Writes{Stores: []*ir.Load{place}}).Changes(e, nil) })) {
				return list
			}
			later = append(append(later, last.Value), ir.Operands(last.To)...)
		default:
			return list
		}
	}
	return list
}

// repeatable reports whether the statements read no memory that they store, so that they can run twice.
func repeatable(body []ir.Stmt, writes *ir.Writes) bool {
	stores := &ir.Writes{Stores: writes.Stores}
	for s := range ir.Stmts(body) {
		exprs, _ := ir.Parts(s)
		if a, ok := s.(*ir.Assign); ok {
			exprs = append(ir.Operands(a.To), a.Value)
		}
		if slices.ContainsFunc(exprs, func(e ir.Expr) bool { return stores.Changes(e, nil) }) {
			return false
		}
	}
	return true
}
