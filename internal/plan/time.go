package plan

import (
	"fmt"
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// A stencil is a time loop whose statements, the stages, each sweep one grid, and whose
// dependences reach only a few points further with each stage.
//
// A block of time steps runs in two phases. First each thread takes a slab of the grid, which
// shrinks with every stage; then the wedges between slabs are filled in. Within either, all
// stages advance through the grid together, each a little behind the last, so the points that
// they share are still in the cache.
type stencil struct {
	time   *ir.For
	stages []stage
	reach  int
	dims   int   // that are cut: 1 or 2
	bytes  int64 // at each point of the grid, over all arrays
}

type stage struct {
	stmt ir.Stmt
	// For each dimension, the loop that sweeps it; or else the one point that the stage works at.
	loops  [2]*ir.For
	points [2]ir.Expr
	scope  *model.Scope // of the loop that sweeps the last dimension that is cut
}

const (
	maxReach  = 4
	maxStages = 12
	maxSlabs  = 64
)

func (st stage) at(dim int) ir.Expr {
	if st.loops[dim] != nil {
		return st.loops[dim].Counter
	}
	return st.points[dim]
}

func (st stage) extent(dim int) span {
	if loop := st.loops[dim]; loop != nil {
		return span{loop.Lo, loop.Hi}
	}
	return span{st.points[dim], ir.Plus(st.points[dim], one)}
}

// stageOf places a statement on the grid by the subscripts of its first store.
func (p *planner) stageOf(s *model.Scope, stmt ir.Stmt, store *model.Access, dims int) (st stage, ok bool) {
	st = stage{stmt: stmt, scope: s}
	var nest []*ir.For
	if loop, isLoop := stmt.(*ir.For); isLoop {
		nest = perfectNest(loop)
	}
	subs := store.Subscripts()
	for d := range dims {
		switch {
		case d < len(subs) && p.Fixed(subs[d].Expr()):
			st.points[d] = subs[d].Expr()
		case d < len(subs) && len(nest) > 0 && p.Fixed(ir.Plus(nest[0].Lo, nest[0].Hi)) &&
			p.Fixed(subs[d].Sub(ir.NewTerm(1, nest[0].Counter)).Expr()):
			if st.loops[d], nest = nest[0], nest[1:]; d+1 < dims && len(nest) > 0 {
				st.scope = p.Enter(s, st.loops[d])
			}
		default:
			return st, false
		}
	}
	return st, true
}

// stencilOf matches a time loop whose grid can be cut in so many dimensions, or returns nil.
func (p *planner) stencilOf(s *model.Scope, time *ir.For, dims int) *stencil {
	if len(time.Body) > maxStages || len(time.Locals)+len(ir.AssignedBeyond(time.Body)) > 0 || ir.Has[*ir.Declare](time.Body) {
		return nil
	}
	st := &stencil{time: time, dims: dims}
	inside := p.Enter(s, time)
	numbers, arrays := map[*model.Access]int{}, map[*model.Array]bool{}
	var accesses []*model.Access
	for n, stmt := range time.Body {
		own := slices.DeleteFunc(model.Distinct(p.Accesses(inside, []ir.Stmt{stmt})), func(a *model.Access) bool { return a.Scalar() != nil })
		store := slices.IndexFunc(own, func(a *model.Access) bool { return a.Write })
		if store < 0 {
			return nil
		}
		stage, ok := p.stageOf(inside, stmt, own[store], dims)
		if !ok || slices.ContainsFunc(stage.loops[:], func(l *ir.For) bool { return l != nil && !p.verdict(stage.scopeOf(inside, l), l).Free() }) {
			return nil
		}
		for _, a := range own {
			if numbers[a] = n; !arrays[a.Array] && stage.loops[0] != nil && ir.Uses(a.Place, stage.loops[0].Counter) {
				arrays[a.Array], st.bytes = true, st.bytes+int64(a.Array.T.Size)
			}
		}
		st.stages, accesses = append(st.stages, stage), append(accesses, own...)
	}
	if st.bytes == 0 {
		return nil
	}
	for st.reach = 1; st.reach <= maxReach; st.reach *= 2 {
		if !p.Conflicts(accesses, accesses, func(a, b *model.Access) string {
			elapsed := fmt.Sprintf("(%d*%s - %[1]d*%[3]s + %d)", len(st.stages), model.Second.Of(time), model.First.Of(time), numbers[b]-numbers[a])
			far := "false"
			for d := range dims {
				x, y := p.Value(a.Scope, st.stages[numbers[a]].at(d), model.First), p.Value(b.Scope, st.stages[numbers[b]].at(d), model.Second)
				if x == "" || y == "" {
					return "true"
				}
				far += fmt.Sprintf(" or %s - %s > %d*%s or %[2]s - %[1]s > %[3]d*%[4]s", x, y, st.reach, elapsed)
			}
			return fmt.Sprintf("%s and %s > 0 and (%s)", model.Alike(s.Loops()), elapsed, far)
		}) {
			return st
		}
	}
	return nil
}

func (st stage) scopeOf(inside *model.Scope, loop *ir.For) *model.Scope {
	if st.stmt == ir.Stmt(loop) {
		return inside
	}
	return st.scope
}

// points returns how many points lie under one index of the first so many dimensions.
func (st *stencil) points(dims int) ir.Expr {
	most := one
	for _, stage := range st.stages {
		if stage.loops[0] == nil {
			continue
		}
		count := one
		for _, loop := range perfectNest(stage.loops[0])[min(dims, len(perfectNest(stage.loops[0]))):] {
			if !shortAndFixed(trips(loop)) && !ir.WritesOf([]ir.Stmt{st.time}).Changes(trips(loop), nil) && !ir.Risky(trips(loop)) {
				count = ir.Apply(ir.Times, count, trips(loop))
			}
		}
		most = greatest(most, count)
	}
	return most
}

func (p *planner) tileTime(s *model.Scope, time *ir.For) []ir.Stmt {
	if p.alone || depth(time) < 2 || !p.mayReorder(time) || p.verdict(s, time).Likely() || shortAndFixed(trips(time)) && !p.IgnoreCost && s.Typical(trips(time), 0) < 3 {
		return nil
	}
	var st *stencil
	for dims := min(depth(time)-1, 2); dims > 0 && st == nil; dims-- {
		st = p.stencilOf(s, time, dims)
	}
	if st == nil {
		return nil
	}
	inside := p.Enter(s, time)
	for _, stage := range st.stages {
		if loop, ok := stage.stmt.(*ir.For); ok {
			p.threaded(inside, loop)
		}
	}
	p.gainsFrom(p.regionWork(inside, time.Body), leastSharedWork/2)
	p.note(time, "time-tiles", "several of its steps are taken on each part of the grid, while that is in the cache")
	p.Restructured, p.Vectors = true, true
	sweeps := make([]func(box [2]span) []ir.Stmt, len(st.stages))
	for n, stage := range st.stages {
		sweeps[n] = byOneWorker(p, func() func([2]span) []ir.Stmt { return p.sweep(inside, stage, st.dims) })
	}
	return build(func(c *code) { p.runStencil(c, st, sweeps) })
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
	stages, reach := ir.Long(len(st.stages)), ir.Long(st.reach)
	lag := times(stages, reach) // in one time step
	// A band is the part of the second dimension that is swept at once, and a strip that of the first.
	band, rowBytes := ir.Long(far/4), times(st.points(1), ir.Long(st.bytes))
	if st.dims == 2 {
		lineBytes := c.let("line", times(st.points(2), ir.Long(st.bytes)))
		band = c.let("band", ir.Choose(atMost(rowBytes, ir.Long(p.size(bandKiB)<<10)), band, greatest(over(ir.Long(p.size(bandKiB)<<10), lineBytes), ir.Long(8))))
		rowBytes = times(least(band, size(1)), lineBytes)
	}
	rowBytes = c.let("row", rowBytes)
	strip := c.let("strip", greatest(over(ir.Long(p.size(stripKiB)<<10), rowBytes), one))
	// The number of slabs does not depend on the workers, since it moves the ends of vector loops.
	steps := c.let("steps", greatest(over(least(over(ir.Long(p.size(cachedKiB)<<10), rowBytes), ir.Long(p.size(stagesInRun)*st.reach), over(size(0), ir.Long(8))), lag), one))
	wanted := p.chunksFor(c, ir.Apply(ir.Times, work(st.time.Body...), over(steps, ir.Long(2))))
	slabs := c.let("slabs", clamp(over(size(0), times(steps, lag, ir.Long(4))), one, least(wanted, ir.Long(maxSlabs))))
	slabs = c.let("slabs", greatest(ir.Apply(ir.And, slabs, ir.Long(-2)), one))
	edge := func(n ir.Expr) ir.Expr { return ir.Plus(grid[0].lo, over(times(size(0), n), slabs)) }

	c.steps("block", st.time.Lo, st.time.Hi, steps, func(c *code, first ir.Expr) {
		end := c.let("end", least(ir.Plus(first, steps), st.time.Hi))
		total := times(ir.Minus(end, first), lag)
		c.each("wedges", zero, ir.Long(2), func(c *code, wedges ir.Expr) {
			p.chunks(c, ir.Minus(slabs, wedges), false, func(c *code, n ir.Expr) {
				// A slab's ends move inwards, except at the ends of the grid. A wedge's move outwards.
				isWedge, next := ir.NonZero(wedges), ir.Plus(n, one)
				base := c.span(span{edge(ir.Plus(n, wedges)), edge(next)})
				loRate := c.let("lo_rate", ir.Choose(isWedge, ir.Long(-1), least(n, one)))
				hiRate := c.let("hi_rate", ir.Choose(isWedge, one, ir.Minus(zero, least(ir.Minus(slabs, next), one))))
				c.steps("j", grid[1].lo, ir.Plus(grid[1].hi, total), band, func(c *code, j ir.Expr) {
					c.steps("i", base.lo, ir.Plus(base.hi, times(total, ir.Plus(hiRate, one))), strip, func(c *code, i ir.Expr) {
						c.add(ir.Count(st.time.Counter, first, end, build(func(c *code) {
							for k, sweep := range sweeps {
								behind := c.let("behind", ir.Plus(times(ir.Minus(st.time.Counter, first), lag), ir.Long(k*st.reach)))
								shape := span{ir.Plus(base.lo, times(loRate, behind)), ir.Plus(base.hi, times(hiRate, behind))}
								window := func(at, length ir.Expr) span {
									return span{ir.Minus(at, behind), ir.Plus(ir.Minus(at, behind), length)}
								}
								box := [2]span{c.span(window(i, strip).within(shape)), window(j, band)}
								c.add(ir.When(box[0].inhabited(), sweep(box))...)
							}
						})...))
					})
				})
			})
		})
	})
}
