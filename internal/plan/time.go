package plan

import (
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// A block of a stencil's time steps runs in two phases. First each thread takes a slab of the grid, which
// shrinks with every stage; then the wedges between slabs are filled in. Within either, all
// stages advance through the grid together, each a little behind the last, so the points that
// they share are still in the cache.

const maxSlabs = 64

func (p *planner) tileTime(s *model.Scope, time *ir.For) []ir.Stmt {
	if p.alone || depth(time) < 2 || !p.mayReorder(time) || p.verdict(s, time).Likely() || shortAndFixed(trips(time)) && !p.IgnoreCost && s.Typical(trips(time), 0) < 3 {
		return nil
	}
	st := p.stencilOf(s, time)
	if st == nil {
		return nil
	}
	p.note(time, "time-tiles", "several of its steps are taken on each part of the grid, while that is in the cache")
	return p.tiled(st)
}

// planned is statements that need no more planning.
type planned []ir.Stmt

// Map implements ir.Stmt.
func (s planned) Map(_ func(ir.Expr) ir.Expr, list func([]ir.Stmt) []ir.Stmt) ir.Stmt {
	return planned(list(s))
}

// pipelines runs each sequence of plain sweeps as a stencil of one step, so that it crosses memory once.
func (p *planner) pipelines(s *model.Scope, list []ir.Stmt) (out []ir.Stmt) {
	isSweep := func(stmt ir.Stmt) bool {
		loop, ok := stmt.(*ir.For)
		if !ok || p.alone || p.device != nil || !p.allows(usePipeline) || depth(loop) < 2 || !p.mayReorder(loop) || !p.verdict(s, loop).Free() || !p.Fixed(trips(loop)) || shortAndFixed(trips(loop)) {
			return false
		}
		in := p.innerLoops(s, loop)
		return !in.chained && !in.betterLanes && in.work <= maxJammedWork && !p.prefersLanes(s, loop) && !p.holdsProduct(s, loop)
	}
	for len(list) > 0 {
		n := 1
		for n < min(len(list), maxStages) && isSweep(list[n-1]) && isSweep(list[n]) && p.mayReorder(list[:n+1]...) {
			n++
		}
		run := list[:n]
		if n > 2 || n == 2 && p.fused(s, run[0], run[1]) == nil {
			if st := p.stencilOf(s, ir.Count(ir.NewVar("once", ir.I64), zero, one, run...)); st != nil {
				for _, stmt := range run {
					p.note(stmt.(*ir.For), "pipeline", "it is one of %d loops that pass through the grid together", n)
				}
				p.join(s, run...)
				run = []ir.Stmt{planned(p.tiled(st))}
			}
		}
		out, list = append(out, run...), list[n:]
	}
	return out
}

func (p *planner) tiled(st *stencil) []ir.Stmt {
	for _, stage := range st.stages {
		if loop, ok := stage.stmt.(*ir.For); ok {
			p.threaded(st.inside, loop)
		}
	}
	p.gainsFrom(p.regionWork(st.inside, st.time.Body), leastSharedWork/2)
	p.Restructured, p.Vectors = true, true
	if st.ring != nil {
		round := atMost(ir.Long(4*st.lag), ir.Minus(st.ring.hi, st.ring.lo))
		for _, stage := range st.stages {
			round = also(round, st.ring.holds(stage.extent(0)))
		}
		p.Expect(round, "the periodic grid is not tiny")
	}
	sweeps := make([]func(box [2]span) []ir.Stmt, len(st.stages))
	for n, stage := range st.stages {
		sweeps[n] = byOneWorker(p, func() func([2]span) []ir.Stmt { return p.sweep(st.inside, stage, st.dims) })
	}
	return build(func(c *code) { p.runStencil(c, st, sweeps) })
}

// readings runs a stencil's clock through a block of steps. It returns, for each stage, the
// statements that give the scalars their values in one step.
func (p *planner) readings(c *code, st *stencil, block span, mostSteps int) (readings [][]ir.Stmt) {
	readings = make([][]ir.Stmt, len(st.stages))
	if st.clock == nil {
		return readings
	}
	steps, done := ir.Count(st.time.Counter, block.lo, block.hi), 0
	for n, stage := range st.stages {
		steps.Body, done = append(steps.Body, st.clock[done:stage.ticks]...), stage.ticks
		for _, v := range ir.AssignedBeyond(st.clock).Sorted() {
			if ir.Mentioned([]ir.Stmt{stage.stmt})[v] {
				reading := ir.Element(p.buffer(v.Name, ir.Long(mostSteps*int(v.T.Size)), false), v.T, ir.Minus(st.time.Counter, block.lo))
				steps.Body, readings[n] = append(steps.Body, ir.Set(reading, v)), append(readings[n], ir.Set(v, reading))
			}
		}
	}
	steps.Body = slices.Concat(steps.Body, st.clock[done:])
	c.add(steps)
	return readings
}

// sweep returns a function that runs the part of a stage that lies in a box.
func (p *planner) sweep(inside *model.Scope, st stage, dims int) func(box [2]span) []ir.Stmt {
	last := st.loops[0]
	if st.loops[1] != nil {
		last = st.loops[1]
	}
	var order schedule
	if last != nil {
		order = p.schedule(st.scopeOf(inside, last), last, last)
	}
	return func(box [2]span) []ir.Stmt {
		list := []ir.Stmt{st.stmt}
		for d := dims - 1; d >= 0; d-- {
			switch part, loop := st.extent(d).within(box[d]), st.loops[d]; loop {
			case nil:
			case last:
				list = order.run(part.lo, part.hi)
			default:
				list = []ir.Stmt{with(loop, part.lo, part.hi, list...)}
			}
		}
		for d := range dims {
			if st.loops[d] == nil {
				list = ir.When(box[d].holds(st.extent(d)), list)
			}
		}
		return list
	}
}

// timeTiles is a stencil with the sizes that it runs with.
type timeTiles struct {
	*planner
	*stencil
	sweeps             []func(box [2]span) []ir.Stmt
	grid               [2]span
	strip, band, steps ir.Expr

	// These belong to the block of steps at hand.
	block    span
	readings [][]ir.Stmt
}

func (p *planner) runStencil(c *code, st *stencil, sweeps []func(box [2]span) []ir.Stmt) {
	t := &timeTiles{planner: p, stencil: st, sweeps: sweeps, grid: [2]span{{zero, one}, {zero, one}}}
	for d := range st.dims {
		t.grid[d] = span{c.variable("lo", ir.Long(far)), c.variable("hi", ir.Long(-far))}
		for _, stage := range st.stages {
			c.widen(t.grid[d], stage.extent(d))
		}
	}
	t.chooseSizes(c)
	if p.dealing() {
		t.onRanks(c)
		return
	}
	seams := zero
	if st.ring != nil {
		seams = one
	}
	slabs := t.slabsIn(c, t.grid[0])
	t.eachBlock(c, func(c *code) {
		t.readings = p.readings(c, st, t.block, p.size(stepsInRun))
		t.runSlabs(c, t.grid[0], slabs, [2]ir.Expr{seams, seams}, seams, st.roundRing)
	})
}

func lengthOf(s span) ir.Expr { return greatest(ir.Minus(s.hi, s.lo), one) }

func (t *timeTiles) chooseSizes(c *code) {
	lag, rows := ir.Long(t.lag), lengthOf(t.grid[0])
	if t.dealing() {
		rows = over(rows, t.ranks.count)
	}
	// A band is the part of the second dimension that is swept at once, and a strip that of the first.
	band, rowBytes := ir.Long(far/4), times(t.points(1), ir.Long(t.bytes))
	if t.dims == 2 {
		line := c.let("line", times(t.points(2), ir.Long(t.bytes)))
		// Long runs of memory stream best, so a band is as wide as leaves room for the steps.
		inFlight := ir.Plus(times(least(trips(t.time), ir.Long(t.size(stepsInRun))), lag), ir.Long(2))
		bandBytes := c.let("band_bytes", greatest(ir.Long(t.size(bandKiB)<<10), over(ir.Long(t.size(cachedKiB)<<10), inFlight)))
		band = c.let("band", ir.Choose(atMost(rowBytes, bandBytes), band, greatest(over(bandBytes, line), ir.Long(8))))
		rowBytes = times(least(band, lengthOf(t.grid[1])), line)
	}
	rowBytes = c.let("row", rowBytes)
	t.band, t.strip = band, c.let("strip", greatest(over(ir.Long(t.size(stripKiB)<<10), rowBytes), one))
	t.steps = c.let("steps", greatest(over(least(ir.Apply(ir.Times, trips(t.time), lag), over(ir.Long(t.size(cachedKiB)<<10), rowBytes), ir.Long(t.size(stepsInRun)*t.lag), over(rows, ir.Long(8))), lag), one))
}

// slabsIn returns how many slabs some rows make. That does not depend on the workers, since it moves the ends of vector loops.
func (t *timeTiles) slabsIn(c *code, rows span) ir.Expr {
	work := ir.Apply(ir.Times, midpoint(t.time).In(work(t.time.Body...)), over(t.steps, ir.Long(2)))
	if t.dealing() {
		work = over(work, t.ranks.count)
	}
	slabs := c.let("slabs", clamp(over(lengthOf(rows), times(t.steps, ir.Long(t.lag), ir.Long(4))), one, least(t.chunksFor(c, work), ir.Long(maxSlabs))))
	return c.let("slabs", greatest(ir.Apply(ir.And, slabs, ir.Long(-2)), one))
}

func (t *timeTiles) eachBlock(c *code, body func(c *code)) {
	c.steps("block", t.time.Lo, t.time.Hi, t.steps, func(c *code, first ir.Expr) {
		t.block = span{first, c.let("end", least(ir.Plus(first, t.steps), t.time.Hi))}
		body(c)
	})
}

// behind returns how far a stage with the delay is behind the block's first, in the step at hand.
func (t *timeTiles) behind(delay ir.Expr) ir.Expr {
	return ir.Plus(times(ir.Minus(t.time.Counter, t.block.lo), ir.Long(t.lag)), delay)
}

// runSlabs runs the block of steps on some rows. Seams is 1 for each end of those that has a neighbour, and joined is 1 if
// the wedge between the two ends is filled in too.
func (t *timeTiles) runSlabs(c *code, rows span, slabs ir.Expr, seams [2]ir.Expr, joined ir.Expr, sweepBox func(*code, [2]span, func([2]span) []ir.Stmt)) {
	edge := func(n ir.Expr) ir.Expr { return ir.Plus(rows.lo, over(times(lengthOf(rows), n), slabs)) }
	total := times(ir.Minus(t.block.hi, t.block.lo), ir.Long(t.lag))
	c.each("wedges", zero, ir.Long(2), func(c *code, wedges ir.Expr) {
		t.chunks(c, ir.Minus(slabs, times(wedges, ir.Minus(one, joined))), false, func(c *code, n ir.Expr) {
			// A slab's ends move inwards, except where it has no neighbour. A wedge's move outwards.
			isWedge, next := ir.NonZero(wedges), ir.Plus(n, one)
			base := c.span(span{edge(ir.Plus(n, wedges)), edge(next)})
			loRate := c.let("lo_rate", ir.Choose(isWedge, ir.Long(-1), least(ir.Plus(n, seams[0]), one)))
			hiRate := c.let("hi_rate", ir.Choose(isWedge, one, ir.Minus(zero, least(ir.Plus(ir.Minus(slabs, next), seams[1]), one))))
			c.steps("j", t.grid[1].lo, ir.Plus(t.grid[1].hi, total), t.band, func(c *code, j ir.Expr) {
				c.steps("i", base.lo, ir.Plus(base.hi, times(total, ir.Plus(hiRate, one))), t.strip, func(c *code, i ir.Expr) {
					c.add(ir.Count(t.time.Counter, t.block.lo, t.block.hi, build(func(c *code) {
						for k, sweep := range t.sweeps {
							behind := c.let("behind", t.behind(ir.Long(t.stages[k].delay)))
							shape := span{ir.Plus(base.lo, times(loRate, behind)), ir.Plus(base.hi, times(hiRate, behind))}
							window := func(at, length ir.Expr) span {
								return span{ir.Minus(at, behind), ir.Plus(ir.Minus(at, behind), length)}
							}
							box := [2]span{c.span(window(i, t.strip).within(shape)), window(j, t.band)}
							c.when(box[0].inhabited(), func(c *code) {
								c.add(t.readings[k]...)
								sweepBox(c, box, sweep)
							})
						}
					})...))
				})
			})
		})
	})
}

// roundRing sweeps a box. What lies past the end of a ring is its start.
func (st *stencil) roundRing(c *code, box [2]span, sweep func(box [2]span) []ir.Stmt) {
	if st.ring == nil {
		c.add(sweep(box)...)
		return
	}
	c.steps("turn", zero, ir.Minus(box[0].hi, st.ring.lo), ir.Minus(st.ring.hi, st.ring.lo), func(c *code, turn ir.Expr) {
		c.add(sweep([2]span{c.span(span{ir.Minus(box[0].lo, turn), ir.Minus(box[0].hi, turn)}), box[1]})...)
	})
}
