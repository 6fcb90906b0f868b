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
		if !ok || p.alone || p.device != nil || depth(loop) < 2 || !p.mayReorder(loop) || !p.verdict(s, loop).Free() || !p.Fixed(trips(loop)) || shortAndFixed(trips(loop)) {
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

func (p *planner) runStencil(c *code, st *stencil, sweeps []func(box [2]span) []ir.Stmt) {
	grid := [2]span{{zero, one}, {zero, one}}
	for d := range st.dims {
		grid[d] = span{c.variable("lo", ir.Long(far)), c.variable("hi", ir.Long(-far))}
		for _, stage := range st.stages {
			c.widen(grid[d], stage.extent(d))
		}
	}
	size := func(d int) ir.Expr { return greatest(ir.Minus(grid[d].hi, grid[d].lo), one) }
	lag := ir.Long(st.lag)
	// A band is the part of the second dimension that is swept at once, and a strip that of the first.
	band, rowBytes := ir.Long(far/4), times(st.points(1), ir.Long(st.bytes))
	if st.dims == 2 {
		line := c.let("line", times(st.points(2), ir.Long(st.bytes)))
		// Long runs of memory stream best, so a band is as wide as leaves room for the steps.
		inFlight := ir.Plus(times(least(trips(st.time), ir.Long(p.size(stepsInRun))), lag), ir.Long(2))
		bandBytes := c.let("band_bytes", greatest(ir.Long(p.size(bandKiB)<<10), over(ir.Long(p.size(cachedKiB)<<10), inFlight)))
		band = c.let("band", ir.Choose(atMost(rowBytes, bandBytes), band, greatest(over(bandBytes, line), ir.Long(8))))
		rowBytes = times(least(band, size(1)), line)
	}
	rowBytes = c.let("row", rowBytes)
	strip := c.let("strip", greatest(over(ir.Long(p.size(stripKiB)<<10), rowBytes), one))
	// The number of slabs does not depend on the workers, since it moves the ends of vector loops.
	steps := c.let("steps", greatest(over(least(ir.Apply(ir.Times, trips(st.time), lag), over(ir.Long(p.size(cachedKiB)<<10), rowBytes), ir.Long(p.size(stepsInRun)*st.lag), over(size(0), ir.Long(8))), lag), one))
	wanted := p.chunksFor(c, ir.Apply(ir.Times, midpoint(st.time).In(work(st.time.Body...)), over(steps, ir.Long(2))))
	slabs := c.let("slabs", clamp(over(size(0), times(steps, lag, ir.Long(4))), one, least(wanted, ir.Long(maxSlabs))))
	slabs = c.let("slabs", greatest(ir.Apply(ir.And, slabs, ir.Long(-2)), one))
	seams := zero
	if st.ring != nil {
		seams = one
	}
	edge := func(n ir.Expr) ir.Expr { return ir.Plus(grid[0].lo, over(times(size(0), n), slabs)) }

	c.steps("block", st.time.Lo, st.time.Hi, steps, func(c *code, first ir.Expr) {
		end := c.let("end", least(ir.Plus(first, steps), st.time.Hi))
		total := times(ir.Minus(end, first), lag)
		readings := p.readings(c, st, span{first, end}, p.size(stepsInRun))
		c.each("wedges", zero, ir.Long(2), func(c *code, wedges ir.Expr) {
			p.chunks(c, ir.Minus(slabs, times(wedges, ir.Minus(one, seams))), false, func(c *code, n ir.Expr) {
				// A slab's ends move inwards, except at the ends of a grid that is no ring. A wedge's move outwards.
				isWedge, next := ir.NonZero(wedges), ir.Plus(n, one)
				base := c.span(span{edge(ir.Plus(n, wedges)), edge(next)})
				loRate := c.let("lo_rate", ir.Choose(isWedge, ir.Long(-1), least(ir.Plus(n, seams), one)))
				hiRate := c.let("hi_rate", ir.Choose(isWedge, one, ir.Minus(zero, least(ir.Plus(ir.Minus(slabs, next), seams), one))))
				c.steps("j", grid[1].lo, ir.Plus(grid[1].hi, total), band, func(c *code, j ir.Expr) {
					c.steps("i", base.lo, ir.Plus(base.hi, times(total, ir.Plus(hiRate, one))), strip, func(c *code, i ir.Expr) {
						c.add(ir.Count(st.time.Counter, first, end, build(func(c *code) {
							for k, sweep := range sweeps {
								behind := c.let("behind", ir.Plus(times(ir.Minus(st.time.Counter, first), lag), ir.Long(st.stages[k].delay)))
								shape := span{ir.Plus(base.lo, times(loRate, behind)), ir.Plus(base.hi, times(hiRate, behind))}
								window := func(at, length ir.Expr) span {
									return span{ir.Minus(at, behind), ir.Plus(ir.Minus(at, behind), length)}
								}
								box := [2]span{c.span(window(i, strip).within(shape)), window(j, band)}
								c.when(box[0].inhabited(), func(c *code) {
									c.add(readings[k]...)
									st.roundRing(c, box, sweep)
								})
							}
						})...))
					})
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
