package plan

import (
	"fmt"
	"slices"

	"heddle/internal/depend"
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
	for _, loop := range loops {
		out = append(out, p.loop(s, loop.(*ir.For))...)
	}
	return out
}

// distribute splits a dependent loop, if much of its work is then in independent ones.
func (p *planner) distribute(s *model.Scope, loop *ir.For) []ir.Stmt {
	const dependent, independent, swappable = 1, 2, 3
	if p.alone || !p.mayReorder(loop) || p.verdict(s, loop).Likely() {
		return nil
	}
	pieces, kinds := p.pieces(s, loop, func(piece *ir.For) int {
		switch v := p.verdict(s, piece); {
		case v.Likely():
			return independent
		case p.swapped(s, piece) != nil:
			return swappable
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
	if len(pieces) < 2 || stays*4 > typical(loop) {
		return nil
	}
	p.note(loop, "distribution", "it is split into %d loops, which are planned apart", len(pieces))
	p.Restructured = true
	return p.each(s, pieces)
}

// fuse joins neighbouring independent loops over one range, where the result is independent too.
// Threads then meet once, and what the first loop writes is still in the cache for the second.
func (p *planner) fuse(s *model.Scope, list []ir.Stmt) (out []ir.Stmt) {
	for _, stmt := range list {
		if n := len(out) - 1; n >= 0 && !p.alone {
			if fused := p.fused(s, out[n], stmt); fused != nil {
				out[n] = fused
				continue
			}
		}
		out = append(out, stmt)
	}
	return out
}

func (p *planner) fused(s *model.Scope, first, second ir.Stmt) *ir.For {
	a, _ := first.(*ir.For)
	b, _ := second.(*ir.For)
	if a == nil || b == nil || !ir.Same(a.Lo, b.Lo) || !ir.Same(a.Hi, b.Hi) || ir.Risky(a.Lo) || ir.Risky(a.Hi) ||
		depth(a) != depth(b) || !p.mayReorder(a) || !p.mayReorder(b) || !p.verdict(s, a).Free() || !p.verdict(s, b).Free() ||
		p.holdsProduct(s, a) || p.holdsProduct(s, b) || p.prefersLanes(s, a) != p.prefersLanes(s, b) {
		return nil
	}
	fused := with(a, a.Lo, a.Hi, slices.Concat(a.Body, ir.ReplaceAll(b.Body, ir.Bindings{b.Counter: a.Counter}.Lookup))...)
	fused.Locals, fused.Site = slices.Concat(a.Locals, b.Locals), nil
	if !p.verdict(s, fused).Free() {
		return nil
	}
	fused.Site = a.Site
	p.fusedInto[a.Site] = append(p.fusedInto[a.Site], b.Site)
	p.note(b, "fusion", "it is joined with the loop before it")
	return fused
}

const (
	maxSkew          = 2
	waveRows         = 32
	waveColumns      = 256
	smallWaveColumns = 8
)

// wavefront runs a nest whose two outer loops both carry dependences. It skews the inner loop
// until none points backwards, cuts tiles, and shares the tiles of each antidiagonal.
func (p *planner) wavefront(s *model.Scope, outer *ir.For) []ir.Stmt {
	nest := perfectNest(outer)
	if p.alone || len(nest) < 2 || !p.mayReorder(outer) || len(ir.AssignedBeyond([]ir.Stmt{outer})) > 0 {
		return nil
	}
	inner, inside := nest[1], p.Enter(s, outer)
	if p.verdict(s, outer).Likely() || p.verdict(inside, inner).Likely() || len(p.verdict(s, outer).Tallies) > 0 ||
		!linearBounds(inner, outer.Counter) || len(outer.Locals) > 0 || len(nest) > 2 && !boundsUse(nest[2], inner.Counter) {
		return nil
	}
	accesses := model.Distinct(p.Accesses(s, []ir.Stmt{outer}))
	skew := 0
	for ; p.Conflicts(accesses, accesses, backwards(s, outer, inner, skew)); skew++ {
		if skew == maxSkew {
			return nil
		}
	}
	p.threaded(s, outer)
	p.note(outer, "wavefront", "it is cut into tiles, and threads share the tiles of each diagonal")
	p.Restructured = true
	rows, columns := ir.Long(waveRows), ir.Long(waveColumns)
	if p.IgnoreCost {
		rows, columns = ir.Long(smallWaveColumns), ir.Long(smallWaveColumns)
	}
	row := byOneWorker(p, func() schedule { return p.schedule(inside, inner, inner) })
	skewed := func(bound, i ir.Expr) ir.Expr {
		return ir.Plus(ir.Bindings{outer.Counter: i}.In(bound), times(ir.Long(skew), i))
	}
	return build(func(c *code) {
		lo, hi := c.let("lo", outer.Lo), c.let("hi", outer.Hi)
		last := ir.Minus(hi, one)
		left := c.let("left", least(skewed(inner.Lo, lo), skewed(inner.Lo, last)))
		right := greatest(skewed(inner.Hi, lo), skewed(inner.Hi, last))
		waves(c, ir.CeilDiv(ir.Minus(hi, lo), rows), ir.CeilDiv(ir.Minus(right, left), columns), func(c *code, down, across ir.Expr) {
			top, from := c.let("top", ir.Plus(lo, times(down, rows))), c.let("from", ir.Plus(left, times(across, columns)))
			start := ir.Minus(from, times(ir.Long(skew), outer.Counter))
			c.add(with(outer, top, least(ir.Plus(top, rows), hi), row.run(greatest(inner.Lo, start), least(inner.Hi, ir.Plus(start, columns)))...))
		})
	})
}

// waves runs each tile of a grid after those above it and to its left.
func waves(c *code, rows, columns ir.Expr, tile func(c *code, row, column ir.Expr)) {
	rows, columns = c.let("rows", rows), c.let("columns", columns)
	c.when(ir.All(below(zero, rows), below(zero, columns)), func(c *code) {
		c.each("wave", zero, ir.Plus(rows, columns, ir.Long(-1)), func(c *code, wave ir.Expr) {
			first := c.let("first", greatest(zero, ir.Minus(ir.Plus(wave, one), columns)))
			chunk := ir.NewVar("tile", ir.I64)
			c.add(&Share{Chunk: chunk, Short: ir.False, Count: ir.Minus(least(ir.Plus(wave, one), rows), first), Body: build(func(c *code) {
				row := c.let("row", ir.Plus(first, chunk))
				tile(c, row, c.let("column", ir.Minus(wave, row)))
			})})
		})
	})
}

// backwards relates an iteration to those of later rows that lie to its left after skewing.
func backwards(s *model.Scope, outer, inner *ir.For, skew int) depend.Relation {
	return func(a, b *model.Access) string {
		return depend.Across(s, outer)(a, b) + fmt.Sprintf(" and %s + %d*%s > %s + %[2]d*%[5]s",
			model.First.Of(inner), skew, model.First.Of(outer), model.Second.Of(inner), model.Second.Of(outer))
	}
}

// linearBounds reports whether a loop's bounds move by at most one when the counter does, and can be evaluated anywhere.
func linearBounds(loop *ir.For, counter *ir.Var) bool {
	return !slices.ContainsFunc([]ir.Expr{loop.Lo, loop.Hi}, func(bound ir.Expr) bool {
		slope, rest := ir.PolyOf(bound, nil).Split(counter)
		rate, fixed := slope.Constant()
		return ir.Risky(bound) || !fixed || max(rate, -rate) > 1 || ir.Uses(rest.Expr(), counter)
	})
}
