package plan

import (
	"heddle/internal/ir"
	"heddle/internal/model"
)

// tiles is a nest that is cut into a grid of them.
type tiles struct {
	nest          *ir.For
	rows, columns ir.Expr // how many there are
	speed         int     // as a burden has it
	// spans returns the ranges of a tile, which run and plain then take.
	spans func(c *code, row, column ir.Expr) (rows, columns span)
	run   func(c *code, rows, columns span)
	plain func(rows, columns span) ir.Stmt
}

// stepsPerWave is what a wave costs, with its wait for the slowest rank, in steps of other kinds.
const stepsPerWave = 8

// waves runs each tile after those above it and to its left. Ranks take the rows in turn, and wait only for the tiles that they read.
func (p *planner) waves(c *code, s *model.Scope, t tiles) {
	rows, columns := c.let("rows", t.rows), c.let("columns", t.columns)
	var weight *burden
	c.when(ir.All(below(zero, rows), below(zero, columns)), func(c *code) {
		waves := ir.Count(ir.NewVar("wave", ir.I64), zero, ir.Plus(rows, columns, ir.Long(-1)))
		spans := func(c *code, row ir.Expr) (span, span) {
			return t.spans(c, row, c.let("column", ir.Minus(waves.Counter, row)))
		}
		run := func(c *code, some span) {
			p.chunks(c, ir.Minus(some.hi, some.lo), false, func(c *code, n ir.Expr) {
				down, across := spans(c, c.let("row", ir.Plus(some.lo, n)))
				t.run(c, down, across)
			})
		}
		waves.Body = build(func(c *code) {
			diagonal := c.span(span{greatest(zero, ir.Minus(ir.Plus(waves.Counter, one), columns)), least(ir.Plus(waves.Counter, one), rows)})
			if !p.dealing() {
				run(c, diagonal)
				return
			}
			step := newSpread(InTurns, diagonal, ir.Apply(ir.Times, over(work(t.nest), times(times(rows, columns), ir.Long(t.speed))), lengthOf(diagonal)))
			step.AllLo, step.AllHi, step.Grain = zero, rows, p.Workers
			step.Body = build(func(c *code) { run(c, step.piece()) })
			step.Measure = build(func(c *code) {
				c.each("row", step.Ends[2], step.Ends[3], func(c *code, row ir.Expr) { c.add(p.touch(step, s, []ir.Stmt{t.plain(spans(c, row))}, nil)...) })
			})
			c.add(step)
			weight = p.dealt(s, t.nest, t.nest.Counter, InTurns, t.speed)
		})
		c.add(waves)
	})
	if weight != nil {
		weight.band = p.size(waveRows)
		weight.steps = over(greatest(p.typicalTrips(s, t.nest), one), ir.Long(weight.band/(2*stepsPerWave)+1))
		c.add(weight)
	}
}
