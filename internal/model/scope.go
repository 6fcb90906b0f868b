package model

import (
	"slices"
	"strings"

	"heddle/internal/ir"
)

// Scope is a place in the region, as the loops and conditions around it.
type Scope struct {
	Parent *Scope
	Loop   *ir.For // set in the body of a loop
	cond   ir.Expr // set under a condition; with neither, control comes here in some unknown way

	constraints []string
	uncertain   bool // the constraints let through iterations that do not run
	branches    int  // the disjunctions in the constraints, outer scopes included
	declared    ir.VarSet
	touched     map[string]bool // addresses that are surely used here
}

// maxBranches bounds the work of isl, which multiplies disjunctions out.
const maxBranches = 6

// Loops returns the loops around the scope, outermost first.
func (s *Scope) Loops() (loops []*ir.For) {
	for ; s != nil; s = s.Parent {
		if s.Loop != nil {
			loops = append(loops, s.Loop)
		}
	}
	slices.Reverse(loops)
	return loops
}

// ExactBelow reports whether the constraints between outer and s say exactly which iterations run.
func (s *Scope) ExactBelow(outer *Scope) bool {
	return s == outer || !s.uncertain && s.Parent.ExactBelow(outer)
}

func (s *Scope) exact() bool { return s.ExactBelow(nil) }

func (s *Scope) within(outer *Scope) bool { return s == outer || s != nil && s.Parent.within(outer) }

// Common returns the innermost scope around both.
func (s *Scope) Common(other *Scope) *Scope {
	for !other.within(s) {
		s = s.Parent
	}
	return s
}

func (s *Scope) formulaBelow(outer *Scope) string {
	parts := []string{"true"}
	for ; s != outer; s = s.Parent {
		parts = append(parts, s.constraints...)
	}
	return strings.Join(parts, " and ")
}

func (s *Scope) formula() string { return s.formulaBelow(nil) }

// Declare records that the life of a variable starts in the scope.
func (s *Scope) Declare(v *ir.Var) {
	if s.declared == nil {
		s.declared = ir.VarSet{}
	}
	s.declared[v] = true
}

// lifetime returns the loops that each have their own v in every iteration.
func (s *Scope) lifetime(v *ir.Var) []*ir.For {
	for ; s != nil; s = s.Parent {
		if s.declared[v] || s.Loop != nil && slices.Contains(s.Loop.Locals, v) {
			return s.Loops()
		}
	}
	return nil
}

// Enter returns the scope of a loop's body.
func (m *Model) Enter(outer *Scope, loop *ir.For) *Scope {
	s := &Scope{Parent: outer, Loop: loop, branches: outer.branches}
	c := clause{m: m, scope: s}
	counter := counterName(loop.Counter)
	for _, lo := range ir.Terms(ir.Max, loop.Lo) {
		c.add(c.value(lo) + " <= " + counter)
	}
	for _, hi := range ir.Terms(ir.Min, loop.Hi) {
		c.add(counter + " < " + c.value(hi))
	}
	s.constraints, s.uncertain, s.branches = c.constraints, c.inexact, s.branches+c.branches
	return s
}

// Under returns the scope in which a condition holds.
func (m *Model) Under(outer *Scope, cond ir.Expr) *Scope {
	s := &Scope{Parent: outer, cond: cond, branches: outer.branches}
	for _, part := range ir.Conjuncts(cond) {
		c := clause{m: m, scope: s}
		text, ok := c.condition(part)
		if !ok || s.branches+c.branches > maxBranches || c.inexact && c.branches > 0 {
			s.uncertain = true
			continue
		}
		s.constraints = slices.Concat(s.constraints, c.constraints, []string{text})
		s.uncertain, s.branches = s.uncertain || c.inexact, s.branches+c.branches
	}
	return s
}

// Sometimes returns a scope that control reaches an unknown number of times.
func Sometimes(outer *Scope) *Scope {
	return &Scope{Parent: outer, uncertain: true, branches: outer.branches}
}

// A visitor sees the parts of statements in order of evaluation, each with its scope.
type visitor interface {
	// value sees each expression after its operands, and may replace it.
	value(s *Scope, e ir.Expr) ir.Expr
	// assign sees an assignment after its operands, and the original too.
	assign(s *Scope, rewritten, original *ir.Assign)
	// assume returns the scope of what follows, and whether the statement stays.
	assume(s *Scope, a *ir.Assume) (*Scope, bool)
}

func (m *Model) walk(s *Scope, list []ir.Stmt, v visitor) (out []ir.Stmt) {
	expr := func(e ir.Expr) ir.Expr { return m.walkExpr(s, e, v) }
	for _, stmt := range list {
		switch stmt := stmt.(type) {
		case *ir.Assign:
			a := &ir.Assign{To: ir.MapOperands(stmt.To, expr), Value: expr(stmt.Value), Origin: stmt.Origin}
			v.assign(s, a, stmt)
			out = append(out, a)
		case *ir.Assume:
			assume, stays := ir.MapExprs(stmt, expr).(*ir.Assume), false
			if s, stays = v.assume(s, assume); stays {
				out = append(out, assume)
			}
		case *ir.Declare:
			s.Declare(stmt.Var)
			out = append(out, ir.MapExprs(stmt, expr))
		case *ir.For:
			loop := ir.MapExprs(stmt, expr).(*ir.For)
			loop.Body = m.walk(m.Enter(s, loop), loop.Body, v)
			out = append(out, loop)
		case *ir.If:
			cond := expr(stmt.Cond)
			then, otherwise := m.Under(s, cond), m.Under(s, ir.Prefix(ir.Not, cond))
			out = append(out, &ir.If{Cond: cond, Then: m.walk(then, stmt.Then, v), Else: m.walk(otherwise, stmt.Else, v)})
		default:
			inner := Sometimes(s)
			out = append(out, stmt.Map(func(e ir.Expr) ir.Expr { return m.walkExpr(inner, e, v) },
				func(l []ir.Stmt) []ir.Stmt { return m.walk(inner, l, v) }))
		}
	}
	return out
}

func (m *Model) walkExpr(s *Scope, e ir.Expr, v visitor) ir.Expr {
	var first ir.Expr
	position := 0
	return v.value(s, ir.MapOperands(e, func(x ir.Expr) ir.Expr {
		if position++; position == 1 {
			first = m.walkExpr(s, x, v)
			return first
		}
		inner := s
		if test, ok := e.(*ir.Binary); ir.Risky(x) {
			switch _, choice := e.(*ir.Cond); {
			case choice && position == 2, ok && test.Op == ir.AndAlso:
				inner = m.Under(s, first)
			case choice, ok && test.Op == ir.OrElse:
				inner = m.Under(s, ir.Prefix(ir.Not, first))
			}
		}
		return m.walkExpr(inner, x, v)
	}))
}
