package plan

import (
	"slices"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

// chunksPerRank is for each of its threads, where the number of a loop's chunks changes no result.
const chunksPerRank, maxRankChunks = 8, 1 << 14

// regroups reports whether a loop's result depends on its chunks.
func (p *planner) regroups(loop *ir.For, v *depend.Verdict) bool {
	return len(v.Tallies) > 0 || p.Reassociate || loop.Site != nil && loop.Site.Advice.Reassociate
}

// onRanks deals a shared loop. Chunks that have results are those that threads alone would cut, and any others are cut from each piece.
func (h *sharing) onRanks(c *code, s *model.Scope, loop *ir.For, v *depend.Verdict, order schedule) {
	step := h.spreadOver(s, loop, loop, h.bounds, plainSpeed)
	step.Grain, step.MayStop = h.grain(order.grain), ir.Has[*ir.Assume](loop.Body)
	piece := step.piece()
	for _, tally := range v.Tallies {
		h.private = append(h.private, tally.Object)
	}
	h.private = append(h.private, v.Scratch...)
	c.add(h.measureLoop(step, s, loop, func(a *model.Access) bool { return !slices.Contains(h.private, a.Array.Object) })...)
	// The first or last chunk works on the original of what the others have copies of.
	originals := func(end ir.Expr, keep func(*model.Access) bool) []ir.Stmt {
		return ir.When(end, h.touch(newSpread(AtHome, piece, zero), s, []ir.Stmt{with(loop, h.bounds.lo, h.bounds.hi, loop.Body...)}, keep))
	}
	tallied := func(a *model.Access) bool { return slices.Contains(h.private[:len(v.Tallies)], a.Array.Object) }
	step.Measure = slices.Concat(step.Measure, originals(ir.Apply(ir.Eq, piece.lo, h.bounds.lo), tallied),
		originals(ir.Apply(ir.Eq, piece.hi, h.bounds.hi), func(a *model.Access) bool { return slices.Contains(v.Scratch, a.Array.Object) }))
	weight := h.dealt(s, loop, loop.Counter, step.Deal, plainSpeed)
	weight.private = h.private
	if len(v.Folds)+len(v.Tallies) == 0 {
		step.Body = build(func(c *code) {
			size := h.chunkSize(c, loop, piece, order)
			h.run(c, loop, order, piece, size, span{zero, ir.CeilDiv(ir.Minus(piece.hi, piece.lo), size)})
		})
		c.add(step, weight)
		return
	}
	size := h.chunkSize(c, loop, h.bounds, order)
	count := c.let("chunks", ir.CeilDiv(ir.Minus(h.bounds.hi, h.bounds.lo), size))
	chunksOf := func(c *code) span {
		return c.span(span{over(ir.Minus(piece.lo, h.bounds.lo), size), ir.CeilDiv(ir.Minus(piece.hi, h.bounds.lo), size)})
	}
	step.Grain, step.OnGrain = size, true
	step.Body = build(func(c *code) { h.run(c, loop, order, h.bounds, size, chunksOf(c)) })
	step.Measure = append(step.Measure, build(func(c *code) { c.add(h.touch(step, s, h.results(c, chunksOf(c)), nil)...) })...)
	c.add(step, weight)
	if h.merge.list != nil {
		c.add(h.onAllRanks(s, ir.Count(h.chunk, zero, count, h.merge.list...))...)
	}
	if len(v.Tallies) > 0 {
		merge := newSpread(AtHome, span{h.bounds.lo, ir.Plus(h.bounds.lo, one)}, zero)
		merge.Body = []ir.Stmt{ir.Count(h.chunk, zero, count, h.sums.list...)}
		merge.Measure = build(func(c *code) {
			reads := ir.Rewrite(h.results(c, span{zero, count}), func(s ir.Stmt) []ir.Stmt {
				if a, ok := s.(*ir.Assign); ok {
					s = ir.Set(a.To, a.To)
				}
				return []ir.Stmt{s}
			})
			c.add(h.touch(merge, s, reads, nil)...)
			c.add(originals(ir.True, tallied)...)
		})
		c.add(merge)
	}
}

// results returns plain loops that fill what some chunks leave to be merged.
func (h *sharing) results(c *code, chunks span) (plain []ir.Stmt) {
	for _, r := range h.outputs {
		k := ir.NewVar("k", ir.I64)
		own := c.span(span{times(greatest(ir.Minus(chunks.lo, r.skipped), zero), r.elements), times(ir.Minus(chunks.hi, r.skipped), r.elements)})
		plain = append(plain, ir.Count(k, own.lo, own.hi, ir.Set(ir.Element(r.buffer, r.t, k), ir.Zero(r.t))))
	}
	return plain
}
