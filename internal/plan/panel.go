package plan

import (
	"slices"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

// A panel is a run of iterations of a dependent loop, as in a factorization or a triangular solve.
// Most of its accumulation needs nothing that the panel computes, and can run ahead of it; or
// nothing in the panel needs it, and it can run afterwards. That part runs for the whole
// panel at once, mostly as a product.
type panel struct {
	*planner
	top    *model.Scope // of the loop over panels
	loop   *ir.For      // over one panel
	width  int
	moved  []*ir.Assign
	bounds ir.Expr // the condition that its tables are small enough
}

// inPanels cuts a loop into panels, and moves the bulk of its work out of them.
func (p *planner) inPanels(s *model.Scope, loop *ir.For) []ir.Stmt {
	if p.alone || depth(loop) < 2 || depth(loop) > 3 || !p.Fixed(ir.Plus(loop.Lo, loop.Hi)) || !p.mayReorder(loop) ||
		p.verdict(s, loop).Likely() {
		return nil
	}
	width := p.size(panelWidth)
	if n, fixed := ir.IntValue(trips(loop)); fixed && n <= int64(width) {
		return nil
	}
	panels := ir.Count(ir.NewVar("panel", ir.I64), zero, ir.CeilDiv(ir.Minus(loop.Hi, loop.Lo), ir.Long(width)))
	first := ir.Plus(loop.Lo, times(panels.Counter, ir.Long(width)))
	for _, ahead := range []bool{true, false} {
		b := &panel{planner: p, top: p.Enter(s, panels), width: width, bounds: ir.True}
		b.loop = with(loop, first, least(ir.Plus(first, ir.Long(width)), loop.Hi), loop.Body...)
		split := b.splitBehind
		if ahead {
			split = b.splitAhead
		}
		bulk, rest := b.separated(with(b.loop, b.loop.Lo, b.loop.Hi, split(p.Enter(b.top, b.loop), loop.Body)...), ahead)
		if bulk == nil {
			continue
		}
		p.Expect(b.bounds, "")
		order := []ir.Stmt{bulk, rest}
		if !ahead {
			slices.Reverse(order)
		}
		p.restructured(s, loop, "panels", "it runs %d iterations at a time, and most of their work runs together %s them",
			width, map[bool]string{true: "before", false: "after"}[ahead])
		panels.Body = p.each(b.top, order)
		return []ir.Stmt{panels}
	}
	return nil
}

// separated returns the moved statements and the rest as a nest each, or nils if that would break a dependence.
func (b *panel) separated(nest *ir.For, ahead bool) (bulk, rest *ir.For) {
	if b.moved == nil {
		return nil, nil
	}
	isMoved := func(a *ir.Assign) bool { return slices.Contains(b.moved, a) }
	var moved, kept []*model.Access
	for _, a := range b.Accesses(b.top, []ir.Stmt{nest}) {
		switch {
		case isMoved(a.Stmt):
			moved = append(moved, a)
		case a.Stmt == nil && a.Scalar() == nil && len(a.Scope.Loops()) > len(b.top.Loops())+1 && !ahead:
			return nil, nil // the bound of a loop may move too
		default:
			kept = append(kept, a)
		}
	}
	first, second := moved, kept
	if !ahead {
		first, second = kept, moved
	}
	bulk = ir.Filter([]ir.Stmt{nest}, isMoved)[0].(*ir.For)
	bulk.Site, bulk.Locals = nil, nil
	own := ir.WritesOf(bulk.Body).Vars
	if len(ir.AssignedBeyond(bulk.Body)) > 0 || slices.ContainsFunc(ir.WritesOf(nest.Body).Vars.Sorted(), func(v *ir.Var) bool {
		return ir.Mentioned(bulk.Body)[v] && !own[v] // the bulk shares no scalar with the rest
	}) || b.Conflicts(second, first, depend.InOrder(b.top)) {
		return nil, nil
	}
	return bulk, ir.Filter([]ir.Stmt{nest}, func(a *ir.Assign) bool { return !isMoved(a) })[0].(*ir.For)
}

func (b *panel) move(to, value ir.Expr) ir.Stmt {
	b.moved = append(b.moved, &ir.Assign{To: to, Value: value})
	return b.moved[len(b.moved)-1]
}

// follows reports whether a bound is the panel's counter plus a constant.
func (b *panel) follows(bound ir.Expr) bool {
	_, constant := ir.PolyOf(ir.Minus(bound, b.loop.Counter), nil).Constant()
	return constant
}

// in returns a bound as it is so many iterations after the panel's first.
func (b *panel) in(bound ir.Expr, iteration int) ir.Expr {
	return ir.Tidy(ir.Bindings{b.loop.Counter: ir.Plus(b.loop.Lo, ir.Long(iteration))}.In(bound))
}

// slot returns a place for each iteration of the panel's loops around the scope, or nil.
func (b *panel) slot(s *model.Scope, t ir.Type) ir.Expr {
	loops := s.Loops()[len(b.top.Loops()):]
	lows, lengths := b.Box(s, loops[1:])
	if len(lows) < len(loops)-1 {
		return nil
	}
	place, fits := b.table(ir.NewVar("panel", t), loops, append([]ir.Expr{b.loop.Lo}, lows...), append([]ir.Expr{ir.Long(b.width)}, lengths...))
	b.bounds = ir.All(b.bounds, fits)
	return place
}

// splitAhead moves the terms that come before the panel, of each sum that ends at the panel's counter.
func (b *panel) splitAhead(s *model.Scope, list []ir.Stmt) (out []ir.Stmt) {
	for i, stmt := range list {
		loop, ok := stmt.(*ir.For)
		switch {
		case !ok || ir.Risky(loop.Lo) || ir.Risky(loop.Hi) || ir.WritesOf(b.loop.Body).Vars.UsedIn(ir.Plus(loop.Lo, loop.Hi)):
			out = append(out, stmt)
		case hasLoop(loop.Body...):
			out = append(out, with(loop, loop.Lo, loop.Hi, b.splitAhead(b.Enter(s, loop), loop.Body)...))
		default:
			out = append(out, b.sumAhead(s, list[:i], loop)...)
		}
	}
	return out
}

func (b *panel) sumAhead(s *model.Scope, before []ir.Stmt, loop *ir.For) []ir.Stmt {
	update := singleUpdate(loop)
	if update == nil || !b.Fixed(loop.Lo) || !b.follows(loop.Hi) || ir.Uses(update.To, loop.Counter) || !ir.Uses(update.Value, update.To) {
		return []ir.Stmt{loop}
	}
	start := update.To
	if len(before) > 0 {
		if last, ok := before[len(before)-1].(*ir.Assign); ok && ir.Same(last.To, start) {
			start = last.Value
		}
	}
	sum, split := b.slot(s, update.To.Type()), b.in(loop.Hi, 0)
	if sum == nil {
		return []ir.Stmt{loop}
	}
	early := with(loop, loop.Lo, split, b.move(sum, ir.Replace(update.Value, ir.Replacing(update.To, sum))))
	early.Locals = nil
	late := with(loop, greatest(loop.Lo, split), loop.Hi, loop.Body...)
	if start != update.To {
		return []ir.Stmt{b.move(sum, start), early, ir.Set(update.To, sum), late}
	}
	// Only a term may touch the place.
	some := below(loop.Lo, split)
	return slices.Concat(ir.When(some, []ir.Stmt{b.move(sum, start)}), []ir.Stmt{early}, ir.When(some, []ir.Stmt{ir.Set(update.To, sum)}), []ir.Stmt{late})
}

// splitBehind moves the updates that lie beyond the panel, in each pair of loops that start at the panel's counter.
func (b *panel) splitBehind(s *model.Scope, list []ir.Stmt) (out []ir.Stmt) {
	for _, stmt := range list {
		rows, ok := stmt.(*ir.For)
		if !ok || depth(rows) != 2 || !b.follows(rows.Lo) || !b.Fixed(rows.Hi) {
			out = append(out, stmt)
			continue
		}
		split := b.in(rows.Lo, b.width)
		beyond := with(rows, split, rows.Hi)
		moved := len(b.moved)
		for _, inner := range rows.Body {
			beyond.Body = append(beyond.Body, b.updateBehind(b.Enter(s, beyond), inner)...)
		}
		// With no product to take out, whole iterations move, and can then each go through the panel while in the cache.
		if len(b.moved) == moved && !ir.Has[*ir.If](rows.Body) && !ir.Has[*ir.While](rows.Body) && !ir.Has[*ir.Declare](rows.Body) {
			beyond.Body = ir.Rewrite(rows.Body, func(s ir.Stmt) []ir.Stmt {
				if a, ok := s.(*ir.Assign); ok {
					s = b.move(a.To, a.Value)
				}
				return []ir.Stmt{s}
			})
		}
		out = append(out, with(rows, rows.Lo, least(rows.Hi, split), rows.Body...), beyond)
	}
	return out
}

func (b *panel) updateBehind(s *model.Scope, stmt ir.Stmt) []ir.Stmt {
	columns, ok := stmt.(*ir.For)
	if !ok || !b.follows(columns.Lo) || !linearBounds(columns, s.Loop.Counter) || ir.Uses(columns.Hi, b.loop.Counter) {
		return []ir.Stmt{stmt}
	}
	update := singleUpdate(columns)
	if update == nil || !ir.Contains[*ir.Load](update.To) || ir.Uses(update.To, b.loop.Counter) || !ir.Uses(update.Value, update.To) {
		return []ir.Stmt{stmt}
	}
	// The update runs later, so the scalars that it reads are saved for it.
	var c code
	saved, read := ir.Bindings{}, ir.VarSet{}
	read.AddUses(update.Value)
	for _, v := range read.Sorted() {
		if slices.Contains(s.Loop.Locals, v) || ir.AssignedBeyond(b.loop.Body)[v] {
			if saved[v] = b.slot(s, v.T); saved[v] == nil {
				return []ir.Stmt{stmt}
			}
			c.set(saved[v], v)
		}
	}
	split := b.in(columns.Lo, b.width)
	late := with(columns, split, columns.Hi, b.move(update.To, saved.In(update.Value)))
	late.Locals = nil
	return append(c.list, with(columns, columns.Lo, least(columns.Hi, split), columns.Body...), late)
}
