package plan

import (
	"slices"
	"strings"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

// fewTrips is the length below which a loop leaves the threads to the loops inside it.
const fewTrips = 8

func (p *planner) shareIndependent(s *model.Scope, loop *ir.For) []ir.Stmt {
	if p.alone {
		return nil
	}
	v := p.verdict(s, loop)
	if !v.Likely() {
		return nil
	}
	if n, fixed := ir.IntValue(trips(loop)); fixed && n < fewTrips && !p.IgnoreCost && p.holdsLongLoop(s, loop) {
		p.note(loop, "few-iterations", "it has too few iterations to share, so the loops inside it are shared instead")
		return nil
	}
	return p.share(s, loop, v)
}

func (p *planner) holdsLongLoop(s *model.Scope, loop *ir.For) bool {
	inside := p.Enter(s, loop)
	return slices.ContainsFunc(loop.Body, func(stmt ir.Stmt) bool {
		inner, ok := stmt.(*ir.For)
		if !ok {
			return false
		}
		n, fixed := ir.IntValue(trips(inner))
		return (!fixed || n >= fewTrips) && p.verdict(inside, inner).Likely() || p.holdsLongLoop(inside, inner)
	})
}

// shareChecked shares a loop that needs costly copies, or a check that may well fail.
func (p *planner) shareChecked(s *model.Scope, loop *ir.For) []ir.Stmt {
	if p.alone {
		return nil
	}
	v := p.verdict(s, loop)
	if v.Obstacle != nil || v.Likely() ||
		slices.ContainsFunc(v.Tallies, func(t depend.Tally) bool { return p.Span(t.Object, true) == nil }) {
		return nil
	}
	return p.share(s, loop, v)
}

// sharing is a loop on its way into chunks.
type sharing struct {
	*planner
	bounds      span // of the loop
	chunk       *ir.Var
	isLast      *ir.Var // whether the chunk is
	limit       ir.Expr // on the number of chunks
	most        int     // bounds that
	start, end  code    // of each chunk
	merge, sums code    // for each chunk in order, afterwards: of scalars, and of arrays
	replacement map[string]ir.Expr
	outputs     []output
	private     []*model.Object
}

// output is a buffer with so many elements for each chunk, but for the first few.
type output struct {
	buffer            *ir.Var
	t                 ir.Type
	elements, skipped ir.Expr
}

// share cuts a loop into chunks. Their bounds do not depend on the number of threads,
// so neither does the grouping of a reduction.
func (p *planner) share(s *model.Scope, loop *ir.For, v *depend.Verdict) []ir.Stmt {
	if p.device != nil {
		return p.launchLoop(s, loop, v)
	}
	h := &sharing{
		planner: p, bounds: span{ir.NewVar("lo", ir.I64), ir.NewVar("hi", ir.I64)}, chunk: ir.NewVar("chunk", ir.I64), isLast: ir.NewVar("last", ir.I32),
		limit: ir.Long(maxChunks), most: maxChunks, replacement: map[string]ir.Expr{},
	}
	if p.dealing() && len(v.Folds) > 0 && !p.regroups(loop, v) {
		h.most = maxRankChunks
		h.limit = least(times(p.ranks.count, p.Workers, ir.Long(chunksPerRank)), ir.Long(h.most))
	}
	for _, need := range v.Needs {
		p.Require(need)
	}
	var copies []string
	for _, fold := range v.Folds {
		copies = append(copies, fold.What)
		h.fold(fold)
	}
	for _, o := range v.Scratch {
		copies = append(copies, "the scratch array '"+o.Name+"'")
		h.scratch(o, loop)
	}
	for _, tally := range v.Tallies {
		copies = append(copies, "the sums in '"+tally.Object.Name+"'")
		h.tally(tally, work(with(loop, h.bounds.lo, h.bounds.hi, loop.Body...)))
	}
	p.threaded(s, loop)
	p.note(loop, "threads", "its iterations are shared between threads")
	if copies != nil {
		p.note(loop, "private", "each thread has its own copy of %s", strings.Join(copies, ", "))
	}
	p.shared = loop
	order := byOneWorker(p, func() schedule { return p.schedule(s, loop, v.Loop) })
	if order.wide && !p.IgnoreCost {
		workers := ir.Expr(p.Workers)
		if p.dealing() && len(v.Folds)+len(v.Tallies) > 0 {
			workers = times(workers, p.ranks.count)
		}
		h.limit = least(h.limit, workers)
	}
	return build(func(c *code) {
		c.set(h.bounds.lo, loop.Lo)
		c.set(h.bounds.hi, loop.Hi)
		c.when(h.bounds.inhabited(), func(c *code) {
			if p.dealing() {
				h.onRanks(c, s, loop, v, order)
				return
			}
			size := h.chunkSize(c, loop, h.bounds, order)
			count := c.let("chunks", ir.CeilDiv(ir.Minus(h.bounds.hi, h.bounds.lo), size))
			h.run(c, loop, order, h.bounds, size, span{zero, count})
			if merge := slices.Concat(h.merge.list, h.sums.list); merge != nil {
				c.add(ir.Count(h.chunk, zero, count, merge...))
			}
		})
	})
}

// chunkSize returns the iterations in each chunk of some of a loop's.
func (h *sharing) chunkSize(c *code, loop *ir.For, all span, order schedule) ir.Expr {
	n, grain := ir.Minus(all.hi, all.lo), h.grain(order.grain)
	if fewest := h.grain(max(order.fewest, 1)); !order.wide && !ir.Same(fewest, grain) { // too few for lanes may still be enough for threads
		grain = ir.Choose(below(n, grain), fewest, grain)
	}
	chunks := h.limit
	if h.most == maxChunks { // otherwise each rank needs some, however little work there is
		chunks = least(h.chunksFor(c, work(with(loop, all.lo, all.hi, loop.Body...))), chunks)
	}
	return c.let("size", ir.RoundUp(ir.CeilDiv(n, c.let("parts", chunks)), grain))
}

// run shares some of the chunks into which the iterations are cut.
func (h *sharing) run(c *code, loop *ir.For, order schedule, all span, size ir.Expr, chunks span) {
	share := &Share{Chunk: ir.NewVar("n", ir.I64), Count: ir.Minus(chunks.hi, chunks.lo), Uneven: h.size(chunksInTurn) > 0,
		Short: below(work(with(loop, all.lo, all.hi, loop.Body...)), ir.Long(leastLongWork))}
	share.Body = build(func(c *code) {
		c.set(h.chunk, ir.Plus(chunks.lo, share.Chunk))
		own := c.span(all.strip(c.let("first", ir.Plus(all.lo, times(h.chunk, size))), size))
		if ir.Mentioned(h.start.list)[h.isLast] {
			c.set(h.isLast, ir.Apply(ir.Eq, own.hi, h.bounds.hi))
		}
		c.add(slices.Concat(h.start.list, ir.ReplaceAll(order.run(own.lo, own.hi), h.replaceRoot), h.end.list)...)
	})
	c.add(share)
}

func (p *planner) grain(iterations int) ir.Expr {
	if p.IgnoreCost {
		return one
	}
	return ir.Long(iterations)
}

// chunksFor returns how many chunks so much work is worth.
func (p *planner) chunksFor(c *code, work ir.Expr) ir.Expr {
	work = c.let("work", work)
	chunks := least(over(work, ir.Long(p.size(chunkWork))), ir.Long(maxChunks))
	if p.IgnoreCost {
		return greatest(chunks, ir.Long(4))
	}
	return ir.Choose(below(work, ir.Long(leastSharedWork)), one, chunks)
}

func (h *sharing) replaceRoot(e ir.Expr) ir.Expr {
	switch e.(type) {
	case *ir.Var, *ir.Addr:
		return h.replacement[ir.Key(e)]
	}
	return nil
}

func (h *sharing) fold(fold depend.Fold) {
	h.start.add(fold.Start...)
	part := ir.Bindings{}
	for _, v := range fold.Vars {
		parts := h.buffer(v.Name+"_parts", ir.Long(h.most*int(v.T.Size)), false)
		part[v], h.outputs = ir.Element(parts, v.T, h.chunk), append(h.outputs, output{parts, v.T, one, zero})
		h.end.set(part[v], v)
	}
	h.merge.add(fold.Merge(part)...)
}

// alignedStart returns where a copy of a span starts, so that it is aligned as the original is.
func alignedStart(span *model.Range) ir.Expr { return ir.Apply(ir.And, span.Lo, ir.Long(-64)) }

// maxRegisterBytes bounds a copy on the stack, which the compiler may keep in registers.
const maxRegisterBytes = 1024

// scratch gives each worker a copy. The last chunk works on the original, and so leaves the last values in it.
func (h *sharing) scratch(o *model.Object, loop *ir.For) {
	span := h.Span(o, false)
	if root, ok := o.Root.(*ir.Addr); ok && 0 < root.Of.Bytes && root.Of.Bytes <= maxRegisterBytes && h.DeadOutside(o, loop) {
		h.replacement[ir.Key(root)] = h.start.array(o.Name, int(root.Of.Bytes))
		return
	}
	copied := h.buffer(o.Name, ir.Plus(span.Bytes(), ir.Long(64)), true)
	own := ir.Advance(copied, ir.Minus(zero, alignedStart(span)), one)
	h.replacement[ir.Key(o.Root)] = h.start.let(o.Name, ir.Choose(h.isLast, o.Root, own))
}

// maxTallyCopies bounds the memory, and the time to clear and merge it.
const maxTallyCopies = 16

func (h *sharing) tally(tally depend.Tally, work ir.Expr) {
	o := tally.Object
	span, t := h.Span(o, true), o.Arrays[0].T
	bytes := ir.RoundUp(span.Bytes(), ir.Long(128))
	elements := over(span.Bytes(), ir.Long(t.Size))
	most := clamp(over(ir.Long(64<<20), greatest(bytes, one)), ir.Long(2), ir.Long(maxTallyCopies))
	h.limit = least(h.limit, most)
	if !h.IgnoreCost {
		h.limit = least(h.limit, greatest(over(work, times(greatest(elements, one), ir.Long(32))), one))
	}
	// The first chunk adds to the original.
	copies := h.buffer(o.Name, ir.Apply(ir.Times, bytes, ir.Minus(most, one)), false)
	own := ir.Advance(copies, times(ir.Minus(h.chunk, one), bytes), one)
	h.outputs = append(h.outputs, output{copies, t, over(bytes, ir.Long(t.Size)), one})
	copied := below(zero, h.chunk)
	h.start.when(copied, func(c *code) {
		c.each("k", zero, elements, func(c *code, k ir.Expr) { c.set(ir.Element(own, t, k), ir.Number(t, 0)) })
	})
	h.replacement[ir.Key(o.Root)] = h.start.let(o.Name, ir.Choose(copied, ir.Advance(own, ir.Minus(zero, span.Lo), one), o.Root))
	h.sums.when(copied, func(c *code) {
		c.each("k", zero, elements, func(c *code, k ir.Expr) {
			// The span may hold elements that the loop does not touch, and that do not exist.
			total, part := ir.Element(ir.Advance(o.Root, span.Lo, one), t, k), ir.Element(own, t, k)
			c.when(ir.NonZero(part), func(c *code) { c.set(total, tally.Merge(total, part)) })
		})
	})
}

// chunks adds a Share, or a plain loop within one.
func (p *planner) chunks(c *code, count ir.Expr, uneven bool, body func(c *code, chunk ir.Expr)) {
	if p.alone {
		c.each("chunk", zero, count, body)
		return
	}
	chunk := ir.NewVar("chunk", ir.I64)
	c.add(&Share{Chunk: chunk, Count: count, Uneven: uneven, Short: ir.False, Body: build(func(c *code) { body(c, chunk) })})
}
