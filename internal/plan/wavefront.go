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
	leastWaveRows = 64 // fewer make one band of tiles, which threads cannot share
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
	if !p.IgnoreCost && !p.alone && p.Always(s, atMost(ir.Minus(outer.Hi, outer.Lo), ir.Long(leastWaveRows))) {
		return -1
	}
	if v.Likely() || len(v.Tallies)+len(v.Carried) > 0 || len(v.Folds) > 0 && !p.Fixed(trips(outer)) ||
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
// cuts tiles, and shares the tiles of each antidiagonal. Within a tile rows advance in step, each a
// little behind the last: many in the lanes of vectors, or else a few, so that their chains overlap.
func (p *planner) wavefront(s *model.Scope, outer *ir.For) []ir.Stmt {
	skew := p.skewOf(s, outer)
	if skew < 0 {
		return nil
	}
	v, inner := p.verdict(s, outer), perfectNest(outer)[1]
	w := wave{outer: outer, inner: perfectNest(v.Loop)[1], lag: ir.Long(skew + 1), rows: 1, own: ir.Bindings{}}
	// Where only sums link the cells of a row, as with forces between pairs, vectors can run along it.
	w.along = byOneWorker(p, func() schedule {
		strips, _ := p.foldedInStrips(p.Enter(s, outer), w.inner)
		return strips
	})
	if w.along.run == nil {
		w.along = asWritten(w.inner)
		if s.Typical(work(w.inner.Body...), unknownTrips) <= maxWorkInStep {
			w.rows = p.size(rowsInStep)
		}
		if n, fixed := ir.IntValue(least(trips(outer), trips(inner))); !fixed || n >= 2*leastTurnedLanes {
			w.turning = p.turningOf(p.Enter(s, outer), outer.Counter, w.inner, skew+1)
		}
	}
	switch {
	case !p.alone:
		p.threaded(s, outer)
		p.restructured(s, outer, "wavefront", "it is cut into tiles, and threads share the tiles of each diagonal")
	case w.rows == 1 && w.turning == nil || shortAndFixed(trips(inner)):
		return nil
	default:
		p.restructured(s, outer, "wavefront", "its rows advance together, each a little behind the last")
	}
	height, width, before := p.size(waveRows), p.size(waveColumns), 0
	if t := w.turning; t != nil {
		p.note(outer, "transposed", "%d rows run in the lanes of vectors, on blocks that are transposed in registers", t.lanes)
		height, width = (height+t.lanes-1)/t.lanes*t.lanes, (width+t.steps-1)/t.steps*t.steps
		before, _, _ = t.margin()
	}
	start, merge := p.foldByRow(outer, v.Folds, w.own)
	return build(func(c *code) {
		rows := c.span(span{outer.Lo, outer.Hi})
		top, bottom := w.row(rows.lo), w.row(ir.Minus(rows.hi, one))
		steps := c.span(top.hull(bottom))
		c.add(start...)
		// The rows that cannot be in a block get a band of their own.
		first := ir.Minus(rows.lo, ir.Long((height-before%height)%height))
		band := func(c *code, n ir.Expr) span {
			return c.span(rows.strip(ir.Plus(first, times(n, ir.Long(height))), ir.Long(height)).within(rows))
		}
		bands := ir.CeilDiv(ir.Minus(rows.hi, first), ir.Long(height))
		if p.alone {
			c.each("band", zero, bands, func(c *code, n ir.Expr) { w.tile(c, band(c, n), steps) })
		} else {
			columns := ir.CeilDiv(ir.Minus(steps.hi, steps.lo), ir.Long(width))
			p.waves(c, s, tiles{
				nest: outer, rows: bands, columns: columns, speed: plainSpeed, run: w.tile, plain: w.plainTile,
				spans: func(c *code, down, across ir.Expr) (span, span) {
					from := c.let("from", ir.Plus(steps.lo, times(across, ir.Long(width))))
					return band(c, down), span{from, ir.Plus(from, ir.Long(width))}
				},
			})
		}
		c.add(merge...)
	})
}

// sinkRowValues computes in each cell of a table what its rows compute ahead of their cells, if that makes a wavefront.
func (p *planner) sinkRowValues(s *model.Scope, outer *ir.For) []ir.Stmt {
	if len(outer.Locals) == 0 || depth(outer) != 2 || p.verdict(s, outer).Likely() {
		return nil
	}
	sunk, values, changes := with(outer, outer.Lo, outer.Hi), ir.Bindings{}, ir.WritesOf(outer.Body)
	for n, stmt := range outer.Body {
		if cells, ok := stmt.(*ir.For); ok { // as locals, the values are still sure to be computed
			var c code
			own := ir.Bindings{}
			for _, v := range ir.Mentioned(cells.Body).Sorted() {
				if values[v] != nil && !ir.IsConstant(values[v]) {
					own[v] = c.variable(v.Name, values[v])
				}
			}
			cells = with(cells, cells.Lo, cells.Hi, append(c.list, ir.ReplaceAll(cells.Body, own.Lookup)...)...)
			cells.Locals = slices.Concat(cells.Locals, ir.AssignedBeyond(c.list).Sorted())
			stmt = cells
		}
		stmt = ir.ReplaceAll([]ir.Stmt{stmt}, values.Lookup)[0]
		if a, ok := stmt.(*ir.Assign); ok {
			if v, _ := a.To.(*ir.Var); slices.Contains(outer.Locals, v) && !ir.WritesOf(outer.Body[n+1:]).Vars[v] &&
				!changes.Changes(a.Value, nil) && ir.ErrnoOf(a.Value) == 0 {
				values[v] = a.Value
				continue
			}
		}
		sunk.Body = append(sunk.Body, stmt)
	}
	sunk.Locals = nil
	if slices.ContainsFunc(outer.Locals, func(v *ir.Var) bool { return ir.Mentioned(sunk.Body)[v] }) ||
		!slices.ContainsFunc(sunk.Body, func(row ir.Stmt) bool { return p.skewOf(s, with(sunk, sunk.Lo, sunk.Hi, row)) >= 0 }) {
		return nil
	}
	return p.loop(s, sunk)
}

// foldByRow gives each row its own copy of the folded scalars, in own. A row's cells still run
// in order, so merging the rows in order afterwards settles ties as the serial loop does.
func (p *planner) foldByRow(outer *ir.For, folds []depend.Fold, own ir.Bindings) (start, merge []ir.Stmt) {
	if folds == nil {
		return nil, nil
	}
	for _, fold := range folds {
		for _, x := range fold.Vars {
			copies := p.buffer(x.Name+"_rows", ir.Apply(ir.Times, trips(outer), ir.Long(x.T.Size)), p.alone)
			own[x] = ir.Element(copies, x.T, ir.Minus(outer.Counter, outer.Lo))
		}
		if x := fold.Vars[0]; !ir.WritesOf(fold.Start).Vars[x] {
			start = append(start, ir.Set(own[x], x))
		}
		start, merge = append(start, ir.ReplaceAll(fold.Start, own.Lookup)...), append(merge, fold.Merge(own)...)
	}
	return []ir.Stmt{ir.Count(outer.Counter, outer.Lo, outer.Hi, start...)}, []ir.Stmt{ir.Count(outer.Counter, outer.Lo, outer.Hi, merge...)}
}

// wave is a nest in skewed coordinates: column j of row i is step j + lag × i.
type wave struct {
	outer, inner *ir.For
	lag          ir.Expr
	rows         int // that advance in step outside vectors
	turning      *turning
	along        schedule    // of one row
	own          ir.Bindings // a row's copies of scalars
}

func (w wave) row(i ir.Expr) span {
	at := func(bound ir.Expr) ir.Expr {
		return ir.Plus(ir.Bindings{w.outer.Counter: i}.In(bound), times(w.lag, i))
	}
	return span{at(w.inner.Lo), at(w.inner.Hi)}
}

func (w wave) ownIn(i ir.Expr) ir.Bindings { return substituted(w.own, w.outer.Counter, i) }

func (w wave) cell(i, step ir.Expr) []ir.Stmt {
	at := w.ownIn(i)
	at[w.outer.Counter], at[w.inner.Counter] = i, ir.Minus(step, times(w.lag, i))
	return ir.ReplaceAll(w.inner.Body, at.Lookup)
}

// common returns the steps that all of some rows have.
func (w wave) common(rows span) span { return w.row(rows.lo).within(w.row(ir.Minus(rows.hi, one))) }

// inGroups cuts the rows into groups. Each runs together for as many multiples of grain as its
// range allows, and apart before and after that.
func inGroups(c *code, rows, steps span, size, grain int, rangeOf func(group span) span, together, apart func(c *code, rows, steps span)) {
	c.steps("i", rows.lo, rows.hi, ir.Long(size), func(c *code, i ir.Expr) {
		whole, group := span{i, ir.Plus(i, ir.Long(size))}, c.span(rows.strip(i, ir.Long(size)))
		from := c.let("from", clamp(rangeOf(whole).lo, steps.lo, steps.hi))
		length := times(over(ir.Minus(clamp(rangeOf(whole).hi, from, steps.hi), from), ir.Long(grain)), ir.Long(grain))
		shared := span{from, c.let("to", ir.Plus(from, ir.Choose(rows.holds(whole), length, zero)))}
		c.around(steps, shared, func(c *code, part span) { apart(c, group, part) }, func(c *code) { together(c, whole, shared) })
	})
}

func (w wave) tile(c *code, rows, steps span) {
	t := w.turning
	if t == nil {
		w.inStep(c, rows, steps)
		return
	}
	before, after, beside := t.margin()
	inGroups(c, rows, steps, t.lanes, t.steps, func(group span) span {
		group = span{ir.Minus(group.lo, ir.Long(before)), ir.Plus(group.hi, ir.Long(after))}
		common := w.common(group)
		return span{ir.Plus(common.lo, ir.Long(beside)), ir.Choose(span{w.outer.Lo, w.outer.Hi}.holds(group), ir.Minus(common.hi, ir.Long(beside)), everything.lo)}
	}, func(c *code, group, steps span) {
		c.steps("block", steps.lo, steps.hi, ir.Long(t.steps), func(c *code, first ir.Expr) {
			t.block(c, group.lo, first, func(lane ir.Expr) ir.Bindings { return w.ownIn(ir.Plus(group.lo, lane)) })
		})
	}, w.inStep)
}

func (w wave) inStep(c *code, rows, steps span) {
	c.when(steps.inhabited(), func(c *code) {
		if w.rows == 1 {
			w.byRow(c, rows, steps)
			return
		}
		inGroups(c, rows, steps, w.rows, 1, w.common, func(c *code, group, steps span) {
			c.each("step", steps.lo, steps.hi, func(c *code, step ir.Expr) {
				for r := range w.rows {
					c.add(w.cell(ir.Plus(group.lo, ir.Long(r)), step)...)
				}
			}).Locals = w.inner.Locals
		}, w.byRow)
	})
}

func (w wave) byRow(c *code, rows, steps span) {
	i := w.outer.Counter
	own, lag := w.row(i).within(steps), times(w.lag, i)
	c.add(ir.Count(i, rows.lo, rows.hi, ir.ReplaceAll(w.along.run(ir.Minus(own.lo, lag), ir.Minus(own.hi, lag)), w.own.Lookup)...))
}

func (w wave) plainTile(rows, steps span) ir.Stmt {
	lag := times(w.lag, w.outer.Counter)
	cells := narrowed([]ir.Stmt{w.inner}, w.inner.Counter, span{ir.Minus(steps.lo, lag), ir.Minus(steps.hi, lag)})
	return ir.Count(w.outer.Counter, rows.lo, rows.hi, ir.ReplaceAll(cells, w.own.Lookup)...)
}
