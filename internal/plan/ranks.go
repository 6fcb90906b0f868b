package plan

import (
	"fmt"
	"slices"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

// A plan for ranks is the plan for threads with one more level. Each strategy deals its outermost parallel work
// among the ranks as a step, and says in plain loops what a part of that touches. Serial code that touches
// memory becomes a step too, for one rank. The runtime moves what each step needs.

// RankCount is the intrinsic that gives the number of ranks.
var RankCount ir.Expr = &ir.Intrinsic{Name: "heddle.ranks_count", T: ir.I64}

// rankPlan is the part of a planner's state that only ranks need.
type rankPlan struct {
	count    *ir.Var
	accesses []*model.Access // of the whole region
	// within is set while planning the code of one rank.
	within bool
}

// dealing reports whether the planner is outside any step of a plan for ranks.
func (p *planner) dealing() bool { return p.ranks != nil && !p.ranks.within && !p.alone }

// byOneRank returns what f plans for the threads of one rank.
func byOneRank[T any](p *planner, f func() T) T {
	defer func(was bool) { p.ranks.within = was }(p.ranks.within)
	p.ranks.within = true
	return f()
}

// MakeForRanks is Make for MPI ranks.
func MakeForRanks(m *model.Model, options Options, machines []Machine) []*Plan {
	body, fixed := m.Movable()
	if fixed != nil {
		return []*Plan{{Loses: onRankZero("ranks-cannot", "the addresses in '%s' would differ on other ranks", fixed.Name)}}
	}
	verdicts := map[*ir.For]*depend.Verdict{}
	return forEach(machines, func(machine Machine) *Plan {
		p := newPlanner(m, options, machine, verdicts)
		p.ranks = &rankPlan{count: ir.NewVar("ranks", ir.I64), accesses: m.Accesses(m.Top, body)}
		return p.forRanks(body)
	})
}

func onRankZero(code, format string, args ...any) *ir.Obstacle {
	return &ir.Obstacle{Code: code, Message: "it stays on rank 0, since " + fmt.Sprintf(format, args...)}
}

func (p *planner) forRanks(plain []ir.Stmt) *Plan {
	body := p.list(p.Top, plain)
	if !sharesWork(body) {
		return nil
	}
	body = p.hostParts(p.Top, body, p.serialSteps)
	arrays := touchedArrays(body)
	setup, summon := p.summon(plain, arrays, body)
	if p.Loses != nil {
		return p.Plan
	}
	p.weighRanks(body, summon)
	body = ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		switch s := s.(type) {
		case settled:
			return s
		case *burden:
			return nil
		case *ir.For:
			if ir.Idle(s) {
				return nil
			}
		}
		return []ir.Stmt{s}
	})
	var start code
	start.set(p.ranks.count, RankCount)
	for _, v := range ir.AssignedBeyond(body).Sorted() { // a step may be given one that has no value yet
		start.set(v, ir.Zero(v.T))
	}
	body, placed := p.placeAggregates(p.lastingAggregates(&start, body, arrays), false)
	if !placed {
		return nil
	}
	p.Plan.Body = slices.Concat(ir.Prune(start.list, ir.ReadFirst(append(slices.Clip(body), summon))), setup, []ir.Stmt{summon}, body, []ir.Stmt{&Close{}}) //nolint:staticcheck // the model has a Body too
	p.Joins, p.Brief, p.Slight = true, ir.False, ir.False
	return p.Plan
}

// sharesWork reports whether several ranks work at once anywhere in the statements.
func sharesWork(list []ir.Stmt) bool {
	for step := range ir.Each[*Spread](list) {
		if step.Deal < AtHome && !step.InOrder {
			return true
		}
	}
	return false
}

func touchedArrays(body []ir.Stmt) (arrays []*model.Array) {
	var add func(a *model.Array)
	add = func(a *model.Array) {
		if a != nil && !slices.Contains(arrays, a) {
			add(a.Table())
			arrays = append(arrays, a)
		}
	}
	for touch := range ir.Each[*Touch](body) {
		for _, use := range touch.Uses {
			add(use.Array)
		}
	}
	return arrays
}

// summon describes the arrays. It may set Loses.
func (p *planner) summon(plain []ir.Stmt, arrays []*model.Array, body []ir.Stmt) (setup []ir.Stmt, summon *Summon) {
	setup, uses, unknown := p.WholeUses(plain, arrays)
	summon = &Summon{}
	for _, array := range arrays {
		whole := model.Use{Array: array}
		if at := slices.IndexFunc(uses, func(u model.Use) bool { return u.Array == array }); at >= 0 {
			whole = uses[at]
		}
		whole.Exact = true
		for touch := range ir.Each[*Touch](body) {
			for _, use := range touch.Uses {
				if use.Array == array {
					if whole.Exact = whole.Exact && use.Exact; array.IsBuffer() && !use.Touched.Bounded() {
						unknown = array
					}
				}
			}
		}
		root, steps := array.Layout()
		if len(steps) > maxArrayDims {
			p.Loses = onRankZero("ranks-cannot", "'%s' has more than %d dimensions", array.Name, maxArrayDims)
		}
		summon.Arrays = append(summon.Arrays, RemoteArray{whole, root, steps, p.Temporary(array)})
	}
	if unknown != nil {
		root, _ := unknown.Layout()
		p.Loses = onRankZero("ranks-extent", "heddle cannot find which part of '%s' other ranks would need", ir.Describe(root))
		p.Loses.Help = extentHelp
	}
	return setup, summon
}

// serialSteps has all ranks run the statements that only set scalars, and one rank each of the others.
func (p *planner) serialSteps(s *model.Scope, run []ir.Stmt) (out []ir.Stmt) {
	// Neighbours with the same home make one step. Those that all ranks run have none.
	home := func(stmt ir.Stmt) ir.Expr {
		if list := []ir.Stmt{stmt}; !hasLoop(stmt) && len(storesOf(list)) == 0 {
			return everything.lo
		}
		return p.homeRow(s, stmt)
	}
	for len(run) > 0 {
		row, n := home(run[0]), 1
		for n < len(run) && ir.Same(home(run[n]), row) && !ir.WritesOf(run[:n]).Vars.UsedIn(row) {
			n++
		}
		if row == everything.lo {
			out = slices.Concat(out, p.bringEverywhere(s, run[:n], nil), run[:n])
		} else {
			step := newSpread(AtHome, span{row, ir.Plus(row, one)}, zero)
			step.Measure, step.MayStop = p.touch(step, s, run[:n], nil), ir.Has[*ir.Assume](run[:n])
			step.Body = byOneRank(p, func() []ir.Stmt { return p.list(s, run[:n]) })
			out = append(out, carrying(step, ir.AssignedBeyond(run[:n])), &burden{scope: s, nest: run[:n], steps: one})
		}
		run = run[n:]
	}
	return out
}

// homeRow returns the row of a grid at which a statement starts to work: where it stores, if it does.
func (p *planner) homeRow(s *model.Scope, stmt ir.Stmt) ir.Expr {
	list := []ir.Stmt{stmt}
	_, accesses := p.Outside(s, list)
	if len(accesses) == 0 {
		return zero
	}
	a := accesses[max(slices.IndexFunc(accesses, func(a *model.Access) bool { return a.Write }), 0)]
	row := p.onGrid(a, p.ranks.accesses)[0].Expr()
	for inner := a.Scope; inner.Loop != nil || inner.Parent != nil; inner = inner.Parent {
		if inner.Loop != nil && !slices.ContainsFunc(s.Loops(), func(l *ir.For) bool { return l.Counter == inner.Loop.Counter }) && ir.WritesOf(list).Vars[inner.Loop.Counter] {
			row = ir.Bindings{inner.Loop.Counter: inner.Loop.Lo}.In(row)
		}
	}
	if ir.Risky(row) || ir.WritesOf(list).Vars.UsedIn(row) {
		return zero
	}
	return row
}

// keepEdge leaves a loop along one row of a grid to the rank that has the row, if deeper nests beside it deal the rows.
func (p *planner) keepEdge(s *model.Scope, loop *ir.For) []ir.Stmt {
	beside := p.Model.Body
	if around := s.Loops(); len(around) > 0 {
		beside = around[len(around)-1].Body
	}
	if depth(loop) >= depth(beside...) {
		return nil
	}
	changes, onGrid := ir.WritesOf([]ir.Stmt{loop}).Vars, false
	for _, a := range p.Accesses(s, []ir.Stmt{loop}) {
		if subs := a.Subscripts(); len(subs) > 1 && a.Outlives(loop) && len(p.onGrid(a, p.ranks.accesses)) > 1 {
			if changes.UsedIn(p.onGrid(a, p.ranks.accesses)[0].Expr()) {
				return nil
			}
			onGrid = true
		}
	}
	if !onGrid {
		return nil
	}
	if p.mayReorder(loop) {
		if edges, _ := p.pieces(s, withoutConstants(loop), func(*ir.For) int { return 0 }); edges != nil {
			return edges
		}
	}
	return []ir.Stmt{loop}
}

// inTurnOnRanks runs a loop's iterations one after the other. If nothing in it is shared, it is left for serialSteps, or relayed.
func (p *planner) inTurnOnRanks(s *model.Scope, loop *ir.For) []ir.Stmt {
	if body := p.list(p.Enter(s, loop), loop.Body); sharesWork(body) {
		return []ir.Stmt{with(loop, loop.Lo, loop.Hi, body...)}
	}
	if v := p.verdict(s, loop); v.InMemory || v.Blocked || shortAndFixed(trips(loop)) {
		return []ir.Stmt{loop}
	}
	p.note(loop, "relay", "the ranks take their turns at it, each on its own data, and pass the scalars on")
	return p.relay(s, loop)
}

// relay runs a loop whose iterations are joined only by scalars, without moving its data.
func (p *planner) relay(s *model.Scope, loop *ir.For) []ir.Stmt {
	var c code
	step := newSpread(InBlocks, c.span(span{loop.Lo, loop.Hi}), zero)
	step.InOrder, step.Undivided, step.MayStop = true, true, ir.Has[*ir.Assume](loop.Body)
	c.add(p.measureLoop(step, s, loop, nil)...)
	step.Body = byOneRank(p, func() []ir.Stmt { return p.schedule(s, loop, loop).run(step.Ends[2], step.Ends[3]) })
	return append(c.list, carrying(step, ir.AssignedBeyond([]ir.Stmt{loop})),
		&burden{scope: s, nest: []ir.Stmt{loop}, axis: loop.Counter, steps: p.ranks.count})
}

// dealt records that a step shares the work of a nest.
func (p *planner) dealt(s *model.Scope, nest *ir.For, axis *ir.Var, deal Deal, speed int) *burden {
	how := map[Deal]string{InBlocks: "in blocks", InRounds: "cyclically", InTurns: "cyclically, and its tiles run as a pipeline"}[deal]
	p.note(nest, "ranks", "the values of '%s' are dealt to the ranks %s", axis.Name, how)
	return &burden{scope: s, nest: []ir.Stmt{nest}, axis: axis, speed: speed, steps: one}
}

// Outdo keeps a plan for ranks to jobs in which it can beat the plan for threads.
func (p *Plan) Outdo(threads *Plan) {
	const leastRanksOverChain = 4 // ranks read a matrix twice where a chain reads it once
	for _, notes := range threads.Notes {
		if p.Loses == nil && slices.ContainsFunc(notes, func(n Note) bool { return n.Code == "chain" }) {
			p.Worth = ir.All(p.Worth, atMost(ir.Long(leastRanksOverChain), RankCount))
			return
		}
	}
}
