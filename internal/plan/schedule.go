package plan

import (
	"heddle/internal/ir"
	"heddle/internal/model"
)

// schedule is how one worker runs a range of a loop's iterations.
type schedule struct {
	run   func(lo, hi ir.Expr) []ir.Stmt
	grain int // a range is best a multiple of this
	// fewest is how short a range may be, where there is less than a grain in all.
	fewest int
	// wide is set if ranges should be as long as can be, and their bounds change no result.
	wide bool
}

// vectorGrain keeps chunks of a flat loop on cache lines of their own.
const vectorGrain = 64

// schedule plans the inside of a loop. What runs is actual, which is the loop with any bookkeeping.
func (p *planner) schedule(s *model.Scope, loop, actual *ir.For) schedule {
	if p.alone {
		if flat := inRegisters(actual); flat != nil && p.verdict(s, flat).Free() {
			p.restructured(s, loop, "unrolled", "the short loops inside it are unrolled, so that its small arrays stay in registers")
			loop, actual = flat, flat
		}
	}
	if order, ok := p.peeled(s, loop, actual); ok {
		return order
	}
	order := p.scheduleWhole(s, loop, actual)
	if turned, ok := p.turnedLanes(s, loop, order); ok {
		return turned
	}
	return order
}

func (p *planner) scheduleWhole(s *model.Scope, loop, actual *ir.For) schedule {
	if p.alone {
		rest := func() schedule {
			if p.verdict(s, loop).InMemory { // if its scratch is large, all of it is left over
				return p.scheduleUnmasked(s, loop, actual)
			}
			return asWritten(actual)
		}
		if gangs, ok := p.inGangs(s, loop, rest); ok {
			return gangs
		}
		if strips, ok := p.foldedInStrips(s, actual); ok {
			return strips
		}
	}
	return p.scheduleUnmasked(s, loop, actual)
}

func (p *planner) scheduleUnmasked(s *model.Scope, loop, actual *ir.For) schedule {
	v := p.verdict(s, loop)
	if !hasLoop(loop.Body...) {
		p.Vectors = p.Vectors || !v.InMemory && v.Obstacle == nil && (!p.alone || p.ranks != nil)
		return schedule{grain: vectorGrain, run: func(lo, hi ir.Expr) []ir.Stmt {
			var c code
			flat := with(actual, lo, hi, c.choicesOutOf(actual)...)
			flat.Vector = !v.InMemory && !v.Blocked && !ir.Has[*ir.Declare](loop.Body) && !ir.Has[*ir.Assume](loop.Body)
			return append(c.list, flat)
		}}
	}
	if shifted := withWindowsShifted(loop); p.alone && p.prefersLanes(s, shifted) {
		return p.lanes(s, shifted)
	}
	return asWritten(with(actual, actual.Lo, actual.Hi, p.list(p.Enter(s, actual), actual.Body)...))
}

// choicesOutOf returns a loop's body without the choices that all iterations make alike, such as the clamp of
// an outer counter. Compilers do not vectorize a loop with several of them.
func (c *code) choicesOutOf(loop *ir.For) []ir.Stmt {
	changes, made := ir.WritesOf([]ir.Stmt{loop}).Vars, map[string]ir.Expr{}
	return ir.ReplaceAll(loop.Body, func(e ir.Expr) ir.Expr {
		if _, choice := e.(*ir.Cond); !choice || ir.Risky(e) || changes.UsedIn(e) || !e.Type().IsInteger() {
			return nil
		}
		if made[ir.Key(e)] == nil {
			made[ir.Key(e)] = c.variable("chosen", e)
		}
		return made[ir.Key(e)]
	})
}

func asWritten(loop *ir.For) schedule {
	return schedule{grain: 1, run: func(lo, hi ir.Expr) []ir.Stmt { return []ir.Stmt{with(loop, lo, hi, loop.Body...)} }}
}
