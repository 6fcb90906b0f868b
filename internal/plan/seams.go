package plan

import (
	"slices"

	"heddle/internal/ir"
)

// On ranks a block of a stencil's steps runs in two phases too. First each rank takes its rows as one shrinking slab,
// in time tiles. The wedge between two ranks is then filled in stage by stage, each rank taking its own half.
// So only each stage's own halo moves, as it would without time tiles.

func (t *timeTiles) onRanks(c *code) {
	for _, stage := range t.stages {
		weight := &burden{scope: t.inside, nest: []ir.Stmt{stage.stmt}, steps: one}
		if loop := stage.loops[0]; loop != nil {
			weight = t.dealt(t.inside, loop, loop.Counter, InBlocks, stencilSpeed)
		}
		c.add(with(t.time, t.time.Lo, t.time.Hi, weight))
	}
	c.add(settled(build(func(c *code) {
		t.eachBlock(c, func(c *code) {
			clock := ir.Count(t.time.Counter, t.block.lo, t.block.hi, t.clock...)
			c.add(t.bringEverywhere(t.inside.Parent, []ir.Stmt{clock}, nil)...)
			t.readings = t.planner.readings(c, t.stencil, t.block, t.size(stepsInRun))
			c.add(t.slabStep())
			c.add(ir.Count(t.time.Counter, t.block.lo, t.block.hi, build(func(c *code) {
				c.each("stage", zero, ir.Long(len(t.stages)), t.seamStep)
			})...))
		})
	})))
}

// newStep returns a step over the grid's rows, and 1 for each end of a part that has a neighbour.
func (t *timeTiles) newStep(work ir.Expr) (step *Spread, seams [2]ir.Expr) {
	step = newSpread(InBlocks, t.grid[0], work)
	step.Grain, step.FixedParts = times(t.steps, ir.Long(2*t.lag)), true
	if t.ring != nil {
		return step, [2]ir.Expr{one, one}
	}
	return step, [2]ir.Expr{ir.To(ir.I64, below(t.grid[0].lo, step.Ends[0])), ir.To(ir.I64, below(step.Ends[1], t.grid[0].hi))}
}

// measureStage adds what a stage touches in some rows, as far as they lie in the step's piece.
func (t *timeTiles) measureStage(c *code, step *Spread, k int, rows span) {
	stage := t.stages[k]
	rows = c.span(rows.within(step.piece()).within(stage.extent(0)))
	plain := stage.stmt
	if loop := stage.loops[0]; loop != nil {
		plain = with(loop, rows.lo, rows.hi, loop.Body...)
	}
	c.when(rows.inhabited(), func(c *code) {
		c.add(slices.Concat(t.readings[k], t.touch(step, t.inside, []ir.Stmt{plain}, nil))...)
	})
}

// stepWork estimates one step of time.
func (t *timeTiles) stepWork() ir.Expr { return midpoint(t.time).In(work(t.time.Body...)) }

func (t *timeTiles) slabStep() *Spread {
	step, seams := t.newStep(ir.Apply(ir.Times, over(t.stepWork(), ir.Long(stencilSpeed)), lengthOf(t.block)))
	part := step.part()
	step.Undivided = true
	step.Body = build(func(c *code) {
		t.runSlabs(c, part, t.slabsIn(c, part), seams, zero, func(c *code, box [2]span, sweep func([2]span) []ir.Stmt) { c.add(sweep(box)...) })
	})
	step.Measure = []ir.Stmt{ir.Count(t.time.Counter, t.block.lo, t.block.hi, build(func(c *code) {
		for k, stage := range t.stages {
			behind := c.let("behind", t.behind(ir.Long(stage.delay)))
			t.measureStage(c, step, k, span{ir.Plus(part.lo, times(seams[0], behind)), ir.Minus(part.hi, times(seams[1], behind))})
		}
	})...)}
	return step
}

// seamStep runs one stage on the rows that the slabs left out.
func (t *timeTiles) seamStep(c *code, stage ir.Expr) {
	step, seams := t.newStep(zero)
	part, delay := step.part(), zero
	for k, own := range t.stages {
		delay = ir.Choose(ir.Apply(ir.Eq, stage, ir.Long(k)), ir.Long(own.delay), delay)
	}
	behind := c.let("behind", t.behind(delay))
	// inSeam runs the code of the stage at hand, for some of the rows at one end.
	inSeam := func(c *code, end ir.Expr, some span, run func(c *code, k int, rows span)) {
		isLast := ir.NonZero(end)
		first := c.let("first", ir.Choose(isLast, ir.Minus(part.hi, behind), part.lo))
		rows := c.span(span{ir.Plus(first, some.lo), ir.Plus(first, some.hi)}.within(step.piece()))
		c.when(ir.All(ir.NonZero(ir.Choose(isLast, seams[1], seams[0])), rows.inhabited()), func(c *code) {
			for k := range t.stages {
				c.when(ir.Apply(ir.Eq, stage, ir.Long(k)), func(c *code) { run(c, k, rows) })
			}
		})
	}
	step.Measure = build(func(c *code) {
		c.each("end", zero, ir.Long(2), func(c *code, end ir.Expr) {
			inSeam(c, end, span{zero, behind}, func(c *code, k int, rows span) { t.measureStage(c, step, k, rows) })
		})
	})
	step.Body = build(func(c *code) {
		rowWork := over(t.stepWork(), times(lengthOf(t.grid[0]), ir.Long(len(t.stages))))
		each := c.let("each", clamp(t.chunksFor(c, ir.Apply(ir.Times, rowWork, behind)), one, behind))
		t.chunks(c, times(each, ir.Long(2)), false, func(c *code, n ir.Expr) {
			cut := func(n ir.Expr) ir.Expr { return over(times(behind, n), each) }
			own := c.let("own", modulo(n, each))
			inSeam(c, over(n, each), span{cut(own), cut(ir.Plus(own, one))}, func(c *code, k int, rows span) {
				c.add(slices.Concat(t.readings[k], t.sweeps[k]([2]span{rows, everything}))...)
			})
		})
	})
	c.add(ir.When(below(zero, behind), []ir.Stmt{step})...)
}
