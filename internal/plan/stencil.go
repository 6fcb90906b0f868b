package plan

import (
	"fmt"
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// A stencil is a time loop whose statements, the stages, each sweep one grid, and whose
// dependences reach only a few points further with each stage. A pipeline is a stencil of one step.
type stencil struct {
	time   *ir.For
	inside *model.Scope
	stages []stage
	// clock holds the statements about scalars that follow time alone, such as t += dt.
	clock []ir.Stmt
	// lag is how much further each step is behind than the last.
	lag  int
	dims int // that are cut: 1 or 2
	// ring is set if the two ends of the first dimension are neighbours.
	ring  *span
	bytes int64 // at each point of the grid, over all arrays
}

type stage struct {
	stmt ir.Stmt
	// For each dimension, the loop that sweeps it; or else the one point that the stage works at.
	loops  [2]*ir.For
	points [2]ir.Expr
	scope  *model.Scope // of the loop that sweeps the last dimension that is cut
	delay  int          // how far it is behind the first stage
	ticks  int          // the statements of the clock that come before it
}

const (
	maxReach  = 8
	maxStages = 24
	maxPhases = 4 // iterations of a loop around stages, such as the colours of a checkerboard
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

func (st stage) scopeOf(inside *model.Scope, loop *ir.For) *model.Scope {
	if st.stmt == ir.Stmt(loop) {
		return inside
	}
	return st.scope
}

// stencilOf matches a time loop, or returns nil.
func (p *planner) stencilOf(s *model.Scope, time *ir.For) *stencil {
	if len(time.Body) > maxStages || ir.Has[*ir.Declare](time.Body) {
		return nil
	}
	inside := p.Enter(s, time)
	body := p.inStages(inside, time.Body)
	for dims := min(depth(body...), 2); dims > 0; dims-- {
		st := &stencil{time: time, inside: inside, dims: dims}
		if accesses := p.findStages(st, body); accesses != nil && p.findDelays(st, accesses) {
			return st
		}
	}
	return nil
}

// inStages unrolls the short loops around sweeps, and splits a loop that stores at several edges.
func (p *planner) inStages(s *model.Scope, list []ir.Stmt) (out []ir.Stmt) {
	for _, stmt := range list {
		loop, ok := stmt.(*ir.For)
		if !ok {
			out = append(out, stmt)
			continue
		}
		if phases := unrolled(loop, maxPhases); phases != nil && hasLoop(loop.Body...) && len(loop.Locals) == 0 {
			out = append(out, p.inStages(s, phases)...)
			continue
		}
		var edges []ir.Stmt
		if depth(loop) < depth(list...) {
			edges, _ = p.pieces(s, withoutConstants(loop), func(*ir.For) int { return 0 })
		}
		if edges == nil {
			edges = []ir.Stmt{loop}
		}
		out = append(out, edges...)
	}
	return out
}

// withoutConstants replaces the locals that a nest sets once, to a constant, as a = b = 0 does.
func withoutConstants(nest *ir.For) *ir.For {
	constants := ir.Bindings{}
	for a := range ir.Each[*ir.Assign](nest.Body) {
		if v, ok := a.To.(*ir.Var); ok {
			if _, again := constants[v]; again || !ir.IsConstant(a.Value) || ir.ErrnoOf(a.Value) != 0 || ir.AssignedBeyond([]ir.Stmt{nest})[v] {
				constants[v] = nil
			} else {
				constants[v] = a.Value
			}
		}
	}
	body := ir.Filter(nest.Body, func(a *ir.Assign) bool { return constants.Lookup(a.To) == nil })
	return with(nest, nest.Lo, nest.Hi, ir.ReplaceAll(body, constants.Lookup)...)
}

// findStages places each statement on the grid, and returns the accesses of each. It may return nil.
func (p *planner) findStages(st *stencil, body []ir.Stmt) (accesses [][]*model.Access) {
	grids := &ir.Writes{Stores: storesOf(body)}
	var stmts []ir.Stmt
	var ticks []int
	for _, stmt := range body {
		if a, ok := stmt.(*ir.Assign); ok && !ir.Contains[*ir.Load](a.To) && !grids.Changes(a.Value, nil) {
			st.clock = append(st.clock, a)
			continue
		}
		stmts, ticks = append(stmts, stmt), append(ticks, len(st.clock))
		accesses = append(accesses, slices.DeleteFunc(model.Distinct(p.Accesses(st.inside, []ir.Stmt{stmt})), func(a *model.Access) bool { return a.Scalar() != nil }))
	}
	if len(stmts) > maxStages || len(ir.AssignedBeyond(stmts)) > 0 {
		return nil
	}
	arrays := map[*model.Array]bool{}
	for n, own := range accesses {
		at := slices.IndexFunc(own, func(a *model.Access) bool { return a.Write })
		if at < 0 {
			return nil
		}
		stage, ok := p.stageOf(st.inside, stmts[n], p.onGrid(own[at], slices.Concat(accesses...)), st.dims)
		if !ok && !hasLoop(stmts[n]) { // a probe stands where it reads
			stage, ok = p.stageOf(st.inside, stmts[n], p.onGrid(own[0], slices.Concat(accesses...)), st.dims)
		}
		if !ok || slices.ContainsFunc(stage.loops[:], func(l *ir.For) bool { return l != nil && !p.verdict(stage.scopeOf(st.inside, l), l).Free() }) {
			return nil
		}
		for _, a := range own {
			if !arrays[a.Array] && stage.loops[0] != nil && ir.Uses(a.Place, stage.loops[0].Counter) {
				fields := len(a.Subscripts()) - len(p.onGrid(a, slices.Concat(accesses...)))
				arrays[a.Array], st.bytes = true, st.bytes+int64(a.Array.T.Size)<<fields
			}
		}
		stage.ticks = ticks[n]
		st.stages = append(st.stages, stage)
	}
	if st.bytes == 0 {
		return nil
	}
	return accesses
}

// onGrid returns the subscripts of an access, without the first few if those only ever choose a field or a time level.
func (p *planner) onGrid(a *model.Access, all []*model.Access) []ir.Poly {
	subs, fields := a.Subscripts(), 0
	for fields < len(subs)-1 && !slices.ContainsFunc(all, func(b *model.Access) bool {
		return b.Array == a.Array && !p.Fixed(b.Subscripts()[fields].Expr())
	}) {
		fields++
	}
	return subs[fields:]
}

// stageOf places a statement on the grid by the subscripts of its first store.
func (p *planner) stageOf(s *model.Scope, stmt ir.Stmt, subs []ir.Poly, dims int) (st stage, ok bool) {
	st = stage{stmt: stmt, scope: s}
	var nest []*ir.For
	if loop, isLoop := stmt.(*ir.For); isLoop {
		nest = perfectNest(loop)
	}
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

// findDelays keeps each stage as little behind the others as its dependences allow, on a line or else on a ring.
func (p *planner) findDelays(st *stencil, accesses [][]*model.Access) bool {
	typical := func(e ir.Expr) int64 { return p.Top.Typical(e, 1000) }
	ends := st.stages[0].extent(0)
	for _, stage := range st.stages {
		if own := stage.extent(0); typical(own.lo) < typical(ends.lo) {
			ends.lo = own.lo
		}
		if own := stage.extent(0); typical(own.hi) > typical(ends.hi) {
			ends.hi = own.hi
		}
	}
	return slices.ContainsFunc([]*span{nil, &ends}, func(ring *span) bool {
		st.ring, st.lag = ring, 1
		for k := range st.stages {
			delay := &st.stages[k].delay
			if *delay = 0; k > 0 {
				*delay = st.stages[k-1].delay
			}
			reaches := make([]int, k+1)
			for j := range reaches {
				for reaches[j] = -1; p.outreaches(st, j, k, accesses, reaches[j]); reaches[j]++ {
					if reaches[j] == maxReach {
						return false
					}
				}
				if j < k {
					*delay = max(*delay, st.stages[j].delay+reaches[j])
				}
			}
			for j, reach := range reaches {
				st.lag = max(st.lag, *delay, *delay-st.stages[j].delay+reach)
			}
		}
		return true
	})
}

// outreaches reports whether two stages conflict, in any steps, at points further apart than the reach.
func (p *planner) outreaches(st *stencil, j, k int, accesses [][]*model.Access, reach int) bool {
	return p.Conflicts(accesses[j], accesses[k], func(a, b *model.Access) string {
		far := "false"
		for d := range st.dims {
			x, xKnown := p.Position(a.Scope, st.stages[j].at(d), model.First)
			y, yKnown := p.Position(b.Scope, st.stages[k].at(d), model.Second)
			for _, distance := range []string{x + " - " + y, y + " - " + x} {
				far += fmt.Sprintf(" or %s and %s and %s > %d", xKnown, yKnown, distance, reach)
				if d == 0 && st.ring != nil {
					round, known := p.Position(p.Top, ir.Minus(st.ring.hi, st.ring.lo), model.First)
					far += fmt.Sprintf(" and %s and %s + %d < %s", known, distance, reach, round)
				}
			}
		}
		if reach < 0 {
			far = "true"
		}
		if j == k { // within one step its points are independent
			far = fmt.Sprintf("(%s) and %s != %s", far, model.First.Of(st.time), model.Second.Of(st.time))
		}
		return fmt.Sprintf("%s and (%s)", model.Alike(st.inside.Parent.Loops()), far)
	})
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
			typical := midpoint(stage.loops[0]).In(trips(loop))
			if !shortAndFixed(typical) && !ir.WritesOf([]ir.Stmt{st.time}).Changes(typical, nil) && !ir.Risky(typical) {
				count = ir.Apply(ir.Times, count, typical)
			}
		}
		most = joined(ir.Max, most, count)
	}
	return most
}
