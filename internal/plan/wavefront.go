package plan

import (
	"fmt"
	"slices"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

const (
	maxSkew       = 2
	maxWorkInStep = 150
)

// skewOf returns how far each row of a perfect nest must lag for no dependence to point backwards.
// It returns -1 if there is no such skew, or if one of the two outer loops is independent anyway.
func (p *planner) skewOf(s *model.Scope, outer *ir.For) int {
	nest := perfectNest(outer)
	if len(nest) < 2 || !p.mayReorder(outer) || len(outer.Locals) > 0 {
		return -1
	}
	v, inner := p.verdict(s, outer), nest[1]
	if v.Likely() || len(v.Tallies)+len(v.Carried) > 0 || slices.ContainsFunc(v.Folds, func(f depend.Fold) bool { return !f.AnyOrder }) ||
		p.verdict(p.Enter(s, outer), inner).Likely() || !linearBounds(inner, outer.Counter) || len(nest) > 2 && !shortAndFixed(trips(nest[2])) {
		return -1
	}
	accesses := slices.DeleteFunc(model.Distinct(p.Accesses(s, []ir.Stmt{outer})), func(a *model.Access) bool { return a.Scalar() != nil })
	if slices.ContainsFunc(accesses, func(a *model.Access) bool { return len(a.Scope.Loops()) < len(s.Loops())+2 }) {
		return -1
	}
	for skew := range maxSkew + 1 {
		if !p.Conflicts(accesses, accesses, func(a, b *model.Access) string {
			return depend.Across(s, outer)(a, b) + fmt.Sprintf(" and %s + %d*%s > %s + %[2]d*%[5]s",
				model.First.Of(inner), skew, model.First.Of(outer), model.Second.Of(inner), model.Second.Of(outer))
		}) {
			return skew
		}
	}
	return -1
}

// wavefront runs a nest whose two outer loops both carry dependences. It skews the inner loop,
// cuts tiles, and shares the tiles of each antidiagonal. Within a tile a few rows advance in step,
// each a little behind the last, so that their chains overlap.
func (p *planner) wavefront(s *model.Scope, outer *ir.For) []ir.Stmt {
	if p.alone {
		return nil
	}
	skew := p.skewOf(s, outer)
	if skew < 0 {
		return nil
	}
	p.threaded(s, outer)
	p.restructured(s, outer, "wavefront", "it is cut into tiles, and threads share the tiles of each diagonal")
	v := p.verdict(s, outer)
	w := wave{outer: outer, inner: perfectNest(v.Loop)[1], lag: ir.Long(skew + 1), rows: 1}
	if s.Typical(work(w.inner.Body...), unknownTrips) <= maxWorkInStep {
		w.rows = p.size(rowsInStep)
	}
	height, width := ir.Long(p.size(waveRows)), ir.Long(p.size(waveColumns))
	return build(func(c *code) {
		rows := c.span(span{outer.Lo, outer.Hi})
		top, bottom := w.row(rows.lo), w.row(ir.Minus(rows.hi, one))
		left, right := c.let("left", least(top.lo, bottom.lo)), greatest(top.hi, bottom.hi)
		p.waves(c, ir.CeilDiv(ir.Minus(rows.hi, rows.lo), height), ir.CeilDiv(ir.Minus(right, left), width), v.Folds, func(c *code, down, across ir.Expr) {
			from := c.let("from", ir.Plus(left, times(across, width)))
			w.tile(c, c.span(rows.strip(ir.Plus(rows.lo, times(down, height)), height)), span{from, ir.Plus(from, width)})
		})
	})
}

// wave is a nest in skewed coordinates: column j of row i is step j + lag × i.
type wave struct {
	outer, inner *ir.For
	lag          ir.Expr
	rows         int // that advance in step
}

func (w wave) row(i ir.Expr) span {
	at := func(bound ir.Expr) ir.Expr {
		return ir.Plus(ir.Bindings{w.outer.Counter: i}.In(bound), times(w.lag, i))
	}
	return span{at(w.inner.Lo), at(w.inner.Hi)}
}

func (w wave) cell(i, step ir.Expr) []ir.Stmt {
	return ir.ReplaceAll(w.inner.Body, ir.Bindings{w.outer.Counter: i, w.inner.Counter: ir.Minus(step, times(w.lag, i))}.Lookup)
}

func (w wave) tile(c *code, rows, steps span) {
	alone := func(c *code, group span, part span) {
		c.each("i", group.lo, group.hi, func(c *code, i ir.Expr) {
			own := w.row(i).within(part)
			c.each("step", own.lo, own.hi, func(c *code, step ir.Expr) { c.add(w.cell(i, step)...) }).Locals = w.inner.Locals
		})
	}
	if w.rows == 1 {
		alone(c, rows, steps)
		return
	}
	c.steps("i", rows.lo, rows.hi, ir.Long(w.rows), func(c *code, i ir.Expr) {
		group := c.span(rows.strip(i, ir.Long(w.rows)))
		common := w.row(i).within(w.row(ir.Plus(i, ir.Long(w.rows-1))))
		from := c.let("from", clamp(common.lo, steps.lo, steps.hi))
		to := c.let("to", ir.Choose(atMost(ir.Plus(i, ir.Long(w.rows)), rows.hi), clamp(common.hi, from, steps.hi), from))
		c.each("part", zero, ir.Long(2), func(c *code, part ir.Expr) {
			first := ir.Apply(ir.Eq, part, zero)
			alone(c, group, c.span(span{ir.Choose(first, steps.lo, to), ir.Choose(first, from, steps.hi)}))
			c.each("step", from, ir.Choose(first, to, from), func(c *code, step ir.Expr) {
				for r := range w.rows {
					c.add(w.cell(ir.Plus(i, ir.Long(r)), step)...)
				}
			}).Locals = w.inner.Locals
		})
	})
}

// waves runs each tile of a grid after those above it and to its left.
func (p *planner) waves(c *code, rows, columns ir.Expr, folds []depend.Fold, tile func(c *code, row, column ir.Expr)) {
	rows, columns = c.let("rows", rows), c.let("columns", columns)
	c.when(ir.All(below(zero, rows), below(zero, columns)), func(c *code) {
		c.each("wave", zero, ir.Plus(rows, columns, ir.Long(-1)), func(c *code, wave ir.Expr) {
			diagonal := c.span(span{greatest(zero, ir.Minus(ir.Plus(wave, one), columns)), least(ir.Plus(wave, one), rows)})
			h := p.newSharing()
			for _, fold := range folds {
				h.fold(fold)
			}
			c.set(h.count, least(ir.Minus(diagonal.hi, diagonal.lo), ir.Long(maxChunks)))
			h.finish(c, ir.False, build(func(c *code) {
				c.steps("row", ir.Plus(diagonal.lo, h.chunk), diagonal.hi, h.count, func(c *code, row ir.Expr) {
					tile(c, row, c.let("column", ir.Minus(wave, row)))
				})
			}))
		})
	})
}
