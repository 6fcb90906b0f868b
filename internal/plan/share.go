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
	chunk       *ir.Var
	count       ir.Expr
	limit       ir.Expr // on the number of chunks
	start, end  code    // of each chunk
	merge       code    // for each chunk in order, afterwards
	replacement map[string]ir.Expr
}

// share cuts a loop into chunks. Their bounds do not depend on the number of threads,
// so neither does the grouping of a reduction.
func (p *planner) share(s *model.Scope, loop *ir.For, v *depend.Verdict) []ir.Stmt {
	if p.device != nil {
		return p.launchLoop(s, loop, v)
	}
	h := p.newSharing()
	for _, need := range v.Needs {
		p.Require(need)
	}
	bounds := span{ir.NewVar("lo", ir.I64), ir.NewVar("hi", ir.I64)}
	total := work(with(loop, bounds.lo, bounds.hi, loop.Body...))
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
		h.tally(tally, total)
	}
	p.threaded(s, loop)
	p.note(loop, "threads", "its iterations are shared between threads")
	if copies != nil {
		p.note(loop, "private", "each thread has its own copy of %s", strings.Join(copies, ", "))
	}
	p.shared = loop
	order := byOneWorker(p, func() schedule { return p.schedule(s, loop, v.Loop) })
	if order.wide && !p.IgnoreCost {
		h.limit = least(h.limit, p.Workers)
	}
	return build(func(c *code) {
		lo, hi := bounds.lo, bounds.hi
		c.set(lo, loop.Lo)
		c.set(hi, loop.Hi)
		c.when(below(lo, hi), func(c *code) {
			n := ir.Minus(hi, lo)
			grain := p.grain(order.grain)
			if !order.wide { // too few for lanes may still be enough for threads
				grain = ir.Choose(below(n, grain), p.grain(max(order.fewest, 1)), grain)
			}
			size := c.let("size", ir.RoundUp(ir.CeilDiv(n, least(p.chunksFor(c, total), h.limit)), grain))
			c.set(h.count, ir.CeilDiv(n, size))
			first := h.start.let("first", ir.Plus(lo, times(h.chunk, size)))
			iterations := order.run(first, h.start.let("end", least(ir.Plus(first, size), hi)))
			h.finish(c, below(total, ir.Long(leastLongWork)), ir.ReplaceAll(iterations, h.replaceRoot))
		})
	})
}

func (p *planner) newSharing() *sharing {
	return &sharing{
		planner: p, chunk: ir.NewVar("chunk", ir.I64), count: ir.NewVar("chunks", ir.I64), limit: ir.Long(maxChunks),
		replacement: map[string]ir.Expr{},
	}
}

// finish runs the chunks, and then merges their results.
func (h *sharing) finish(c *code, short ir.Expr, body []ir.Stmt) {
	c.add(&Share{Chunk: h.chunk, Count: h.count, Short: short, Body: slices.Concat(h.start.list, body, h.end.list)})
	if h.merge.list != nil {
		c.add(ir.Count(h.chunk, zero, h.count, h.merge.list...))
	}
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
		part[v] = ir.Element(h.buffer(v.Name+"_parts", ir.Long(maxChunks*int(v.T.Size)), false), v.T, h.chunk)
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
	h.replacement[ir.Key(o.Root)] = h.start.let(o.Name, ir.Choose(below(ir.Plus(h.chunk, one), h.count), own, o.Root))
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
	own := ir.Advance(h.buffer(o.Name, ir.Apply(ir.Times, bytes, ir.Minus(most, one)), false), times(ir.Minus(h.chunk, one), bytes), one)
	copied := below(zero, h.chunk)
	h.start.when(copied, func(c *code) {
		c.each("k", zero, elements, func(c *code, k ir.Expr) { c.set(ir.Element(own, t, k), ir.Number(t, 0)) })
	})
	h.replacement[ir.Key(o.Root)] = h.start.let(o.Name, ir.Choose(copied, ir.Advance(own, ir.Minus(zero, span.Lo), one), o.Root))
	h.merge.when(copied, func(c *code) {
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
