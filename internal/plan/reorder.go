package plan

import (
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// swapped returns a perfect nest with its two outer loops exchanged, if the inner one is
// then independent. Otherwise it returns nil.
func (p *planner) swapped(s *model.Scope, outer *ir.For) *ir.For {
	nest := perfectNest(outer)
	if len(nest) < 2 || !p.mayReorder(outer) {
		return nil
	}
	inner := nest[1]
	if boundsUse(inner, outer.Counter) || ir.Risky(inner.Lo) || ir.Risky(inner.Hi) || len(outer.Locals) > 0 ||
		len(ir.AssignedBeyond([]ir.Stmt{outer})) > 0 {
		return nil
	}
	moved := with(outer, outer.Lo, outer.Hi, inner.Body...)
	moved.Locals = inner.Locals
	swapped := with(inner, inner.Lo, inner.Hi, moved)
	swapped.Locals, swapped.Site = nil, nil // the user's advice was about another order
	moved.Site = nil
	if !p.verdict(s, swapped).Free() {
		return nil
	}
	return swapped
}

// interchange brings an independent loop out of a dependent one, so that threads meet only once.
func (p *planner) interchange(s *model.Scope, loop *ir.For) []ir.Stmt {
	if p.verdict(s, loop).Free() {
		return nil
	}
	swapped := p.swapped(s, loop)
	if swapped == nil || p.alone && !hasLoop(perfectNest(loop)[1].Body...) {
		return nil
	}
	out := p.loop(s, swapped)
	p.note(loop, "interchange", "the loop inside it is moved out, since it is independent across this one too")
	if p.Restructured = true; !p.alone {
		p.threaded(s, loop)
	}
	return out
}

// pieces returns the nest once for each run of groups that kind puts together.
// Groups of kind 0 are never joined.
func (p *planner) pieces(s *model.Scope, nest *ir.For, kind func(piece *ir.For) int) (pieces []ir.Stmt, kinds []int) {
	only := func(group []*ir.Assign) *ir.For {
		return ir.Filter([]ir.Stmt{nest}, func(a *ir.Assign) bool { return slices.Contains(group, a) })[0].(*ir.For)
	}
	var joined []*ir.Assign
	for _, group := range p.Groups(s, nest) {
		k := kind(only(group))
		if n := len(kinds) - 1; n >= 0 && k != 0 && kinds[n] == k && kind(only(slices.Concat(joined, group))) == k {
			joined = slices.Concat(joined, group)
			pieces[n] = only(joined)
		} else {
			joined, pieces, kinds = group, append(pieces, only(group)), append(kinds, k)
		}
	}
	return pieces, kinds
}

func (p *planner) each(s *model.Scope, loops []ir.Stmt) (out []ir.Stmt) {
	for _, stmt := range loops {
		if loop, ok := stmt.(*ir.For); ok {
			out = append(out, p.loop(s, loop)...)
		} else {
			out = append(out, stmt.(planned)...)
		}
	}
	return out
}

// distribute splits a dependent loop, if much of its work is then in independent ones.
func (p *planner) distribute(s *model.Scope, loop *ir.For) []ir.Stmt {
	const dependent, independent, swappable, skewable = 1, 2, 3, 4
	if p.alone && depth(loop) != 2 || !p.mayReorder(loop) || p.verdict(s, loop).Likely() {
		return nil
	}
	pieces, kinds := p.pieces(s, loop, func(piece *ir.For) int {
		switch v := p.verdict(s, piece); {
		case v.Likely():
			return independent
		case p.swapped(s, piece) != nil:
			return swappable
		case p.skewOf(s, piece) >= 0:
			return skewable
		}
		return dependent
	})
	typical := func(s0 ir.Stmt) int64 { return s.Typical(work(s0), 1000) }
	stays := int64(0)
	for i, piece := range pieces {
		if kinds[i] == dependent {
			stays += typical(piece)
		}
	}
	// A second pass over a flat loop costs more than threads gain, unless the serial part is small.
	if len(pieces) < 2 || stays*4 > typical(loop) || p.alone && !slices.Contains(kinds, skewable) {
		return nil
	}
	p.note(loop, "distribution", "it is split into %d loops, which are planned apart", len(pieces))
	p.Restructured = true
	return p.each(s, p.chains(s, pieces))
}

// pivotOf returns an outer counter such that the loop is independent on either side of it, and those two parts.
func (p *planner) pivotOf(s *model.Scope, loop *ir.For) (pivot *ir.Var, before, after *ir.For) {
	if v := p.verdict(s, loop); !v.Blocked && !v.Doubtful || len(v.Carried)+len(v.Folds) > 0 || ir.Risky(loop.Lo) || ir.Risky(loop.Hi) || !p.mayReorder(loop) {
		return nil, nil, nil
	}
	for _, outer := range s.Loops() {
		pivot = outer.Counter
		before, after = with(loop, loop.Lo, least(loop.Hi, pivot), loop.Body...), with(loop, greatest(loop.Lo, ir.Plus(pivot, one)), loop.Hi, loop.Body...)
		if ir.Mentioned(loop.Body)[pivot] && !boundsUse(loop, pivot) && p.verdict(s, before).Free() && p.verdict(s, after).Free() {
			return pivot, before, after
		}
	}
	return nil, nil, nil
}

// splitAtPivot cuts a loop round the one iteration that all its dependences start or end in.
func (p *planner) splitAtPivot(s *model.Scope, loop *ir.For) []ir.Stmt {
	pivot, before, after := p.pivotOf(s, loop)
	if pivot == nil {
		return nil
	}
	p.note(loop, "split", "it is cut where it meets the counter '%s', which leaves two independent parts", pivot.Name)
	p.Restructured = true
	at := with(loop, greatest(loop.Lo, pivot), least(loop.Hi, ir.Plus(pivot, one)), loop.Body...)
	middle := []ir.Stmt{at}
	if p.device != nil {
		middle = p.inTurn(s, at)
	}
	return slices.Concat(p.loop(s, before), middle, p.loop(s, after))
}

// fuse joins neighbouring independent loops over one range, where the result is independent too.
// Threads then meet once, and what the first loop writes is still in the cache for the second.
func (p *planner) fuse(s *model.Scope, list []ir.Stmt) (out []ir.Stmt) {
	for _, stmt := range list {
		if n := len(out) - 1; n >= 0 && !p.alone && p.allows(useFusion) {
			if fused := p.fused(s, out[n], stmt); fused != nil {
				p.join(s, out[n], stmt)
				out[n] = fused
				p.fusedInto[fused.Site] = append(p.fusedInto[fused.Site], stmt.(*ir.For).Site)
				p.note(stmt.(*ir.For), "fusion", "it is joined with the loop before it")
				continue
			}
		}
		out = append(out, stmt)
	}
	return out
}

// join records that nests run together.
func (p *planner) join(s *model.Scope, nests ...ir.Stmt) {
	users := map[*model.Array]ir.Stmt{}
	for _, nest := range nests {
		for _, a := range p.Accesses(s, []ir.Stmt{nest}) {
			p.Joins = p.Joins || len(s.Loops()) == 0 && a.Scalar() == nil && users[a.Array] != nil && users[a.Array] != nest
			users[a.Array] = nest
		}
	}
}

func (p *planner) fused(s *model.Scope, first, second ir.Stmt) *ir.For {
	a, _ := first.(*ir.For)
	b, _ := second.(*ir.For)
	if a == nil || b == nil || !ir.Same(a.Lo, b.Lo) || !ir.Same(a.Hi, b.Hi) || ir.Risky(a.Lo) || ir.Risky(a.Hi) ||
		depth(a) != depth(b) || !p.mayReorder(a, b) || !p.verdict(s, a).Free() || !p.verdict(s, b).Free() ||
		p.holdsProduct(s, a) || p.holdsProduct(s, b) || p.prefersLanes(s, a) != p.prefersLanes(s, b) || p.device != nil && depth(a) > 1 {
		return nil
	}
	fused := with(a, a.Lo, a.Hi, slices.Concat(a.Body, ir.ReplaceAll(b.Body, ir.Bindings{b.Counter: a.Counter}.Lookup))...)
	fused.Locals, fused.Site = slices.Concat(a.Locals, b.Locals), nil
	if !p.verdict(s, fused).Free() {
		return nil
	}
	fused.Site = a.Site
	return fused
}

// linearBounds reports whether a loop's bounds move by at most one when the counter does, and can be evaluated anywhere.
func linearBounds(loop *ir.For, counter *ir.Var) bool {
	return !slices.ContainsFunc([]ir.Expr{loop.Lo, loop.Hi}, func(bound ir.Expr) bool {
		rate, linear := slopeIn(bound, counter)
		return ir.Risky(bound) || !linear || max(rate, -rate) > 1
	})
}

// slopeIn returns how far a value moves when a counter rises by one. It fails if that is no constant.
func slopeIn(e ir.Expr, counter *ir.Var) (rate int64, linear bool) {
	slope, rest := ir.PolyOf(e, nil).Split(counter)
	rate, fixed := slope.Constant()
	return rate, fixed && !ir.Uses(rest.Expr(), counter)
}
