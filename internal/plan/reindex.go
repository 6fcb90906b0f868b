package plan

import (
	"fmt"
	"slices"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

// refill fills a table in another order, by rows or by columns, if a strategy for tables then applies.
// Interval dynamic programs are often written by diagonals, and factorizations by rows.
func (p *planner) refill(s *model.Scope, outer *ir.For) []ir.Stmt {
	nest := perfectNest(outer)
	if p.alone || depth(outer) != 3 || len(nest) < 2 || !p.mayReorder(outer) || p.verdict(s, outer).Likely() ||
		len(outer.Locals)+len(ir.AssignedBeyond([]ir.Stmt{outer})) > 0 || !p.Fixed(ir.Plus(outer.Lo, outer.Hi)) || !linearBounds(nest[1], outer.Counter) {
		return nil
	}
	a, b := ir.NewTerm(1, outer.Counter), ir.NewTerm(1, nest[1].Counter)
	column := a.Add(b)
	for _, store := range p.Accesses(s, []ir.Stmt{outer}) {
		for _, sub := range store.Subscripts() {
			if _, shifted := sub.Sub(column).Constant(); shifted && store.Write {
				column = sub
			}
		}
	}
	for _, order := range []struct {
		x, y ir.Poly
		try  strategy
	}{{b.Scale(-1), column, (*planner).factorize}, {b, a, (*planner).inPanels}} {
		if reordered := p.reindexed(s, outer, nest[1], order.x, order.y); reordered != nil {
			if out := order.try(p, s, reordered); out != nil {
				p.note(outer, "interchange", "its table is filled in another order")
				p.Notes[outer.Site] = append(p.Notes[outer.Site], p.Notes[reordered.Site]...)
				p.threaded(s, outer)
				return out
			}
		}
	}
	return nil
}

// reindexed returns a nest that runs the same iterations in the order of x and then y, or nil if that
// would break a dependence. x is the inner counter or its negative, and y the outer counter plus terms in that.
func (p *planner) reindexed(s *model.Scope, outer, inner *ir.For, x, y ir.Poly) *ir.For {
	accesses := slices.DeleteFunc(p.Accesses(s, []ir.Stmt{outer}), func(a *model.Access) bool { return a.Scalar() != nil })
	if p.Conflicts(accesses, accesses, func(a, b *model.Access) string {
		return depend.Across(s, outer)(a, b) + fmt.Sprintf(" and (%s > %s or %[1]s = %[2]s and %s > %s)",
			p.Value(a.Scope, x.Expr(), model.First), p.Value(b.Scope, x.Expr(), model.Second),
			p.Value(a.Scope, y.Expr(), model.First), p.Value(b.Scope, y.Expr(), model.Second))
	}) {
		return nil
	}
	row, column := ir.NewVar(inner.Counter.Name, ir.I64), ir.NewVar(outer.Counter.Name, ir.I64)
	sign, _ := x.Split(inner.Counter)
	old := ir.Bindings{inner.Counter: sign.Mul(ir.NewTerm(1, row)).Expr()}
	old[outer.Counter] = ir.Minus(column, old.In(y.Sub(ir.NewTerm(1, outer.Counter)).Expr()))
	var inside []ir.Poly
	for _, loop := range []*ir.For{outer, inner} {
		inside = append(inside, ir.PolyOf(old.In(ir.Minus(loop.Counter, loop.Lo)), nil), ir.PolyOf(old.In(ir.Minus(loop.Hi, ir.Plus(loop.Counter, one))), nil))
	}
	lows, highs, inside, ok := eliminate(inside, column)
	rowLows, rowHighs, always, rowsOK := eliminate(inside, row)
	if !ok || !rowsOK {
		return nil
	}
	rows := p.bounded(s, row, rowLows, rowHighs, always)
	if rows == nil {
		return nil
	}
	columns := p.bounded(p.Enter(s, rows), column, lows, highs, nil)
	if columns == nil {
		return nil
	}
	columns.Body, columns.Locals = tidied(ir.ReplaceAll(inner.Body, old.Lookup)), inner.Locals
	rows.Body, rows.Site = []ir.Stmt{columns}, &ir.Site{}
	return rows
}

// eliminate solves constraints p >= 0 for a variable. It returns the variable's least and greatest
// values, and the constraints under which it has any. It fails unless the variable's coefficients are 1 or -1.
func eliminate(constraints []ir.Poly, v *ir.Var) (lows, highs, rest []ir.Poly, ok bool) {
	for _, p := range constraints {
		slope, others := p.Split(v)
		switch rate, fixed := slope.Constant(); {
		case fixed && rate == 0:
			rest = append(rest, p)
		case fixed && rate == 1:
			lows = append(lows, others.Scale(-1))
		case fixed && rate == -1:
			highs = append(highs, others)
		default:
			return nil, nil, nil, false
		}
	}
	for _, lo := range lows {
		for _, hi := range highs {
			rest = append(rest, hi.Sub(lo))
		}
	}
	return lows, highs, rest, true
}

// bounded returns a loop whose bounds are one of the lows and one of the highs, and within which all
// the others hold, and the further constraints too. It returns nil if there is none.
func (p *planner) bounded(s *model.Scope, counter *ir.Var, lows, highs, further []ir.Poly) *ir.For {
	all := ir.True
	for _, lo := range lows {
		all = ir.All(all, atMost(lo.Expr(), counter))
	}
	for _, hi := range highs {
		all = ir.All(all, atMost(counter, hi.Expr()))
	}
	for _, constraint := range further {
		all = ir.All(all, atMost(zero, constraint.Expr()))
	}
	for _, lo := range lows {
		for _, hi := range highs {
			if loop := ir.Count(counter, lo.Expr(), hi.Add(ir.NewTerm(1)).Expr()); p.Always(p.Enter(s, loop), all) {
				return loop
			}
		}
	}
	return nil
}
