package plan

import (
	"slices"

	"heddle/internal/effects"
	"heddle/internal/ir"
	"heddle/internal/model"
)

// Work is counted in simple operations, each a small fraction of a nanosecond.
const (
	leastSharedWork        = 100_000 // a few microseconds, against one to start a team
	leastLongWork          = 40_000_000
	leastColdWork          = 20_000_000 // about half a millisecond in vectors, against a tenth for cold pages
	leastRestructuredWork  = 30_000
	leastNestWork          = 3_000 // in each run of a restructured nest
	leastWorkPerInspection = 6
	maxChunks              = 128

	divisionWork = 8
	callWork     = 40
	unknownTrips = 16
)

func exprWork(e ir.Expr) (work int64) {
	switch e := e.(type) {
	case *ir.Load: // the address is mostly free
		work = 1
		for part := range ir.Nodes(e.Addr) {
			if _, indirect := part.(*ir.Load); indirect {
				work++
			}
		}
		return work
	case *ir.Var, *ir.Const, *ir.Addr, *ir.Convert:
	case *ir.Intrinsic:
		if work = 2; isRoot(e) {
			work = divisionWork
		} else if isCall(e) {
			work = callWork
		}
	case *ir.Binary:
		if work = 1; e.Op == ir.Div || e.Op == ir.Rem {
			work = divisionWork
		}
	default:
		work = 1
	}
	for _, x := range ir.Operands(e) {
		work += exprWork(x)
	}
	return work
}

// isCall reports whether an intrinsic is one of the library's long computations.
func isCall(e *ir.Intrinsic) bool {
	errno, _ := effects.Pure(e.Name)
	return errno != 0
}

func midpoint(loop *ir.For) ir.Bindings {
	return ir.Bindings{loop.Counter: ir.Apply(ir.Shr, ir.Tidy(ir.Plus(loop.Lo, loop.Hi)), one)}
}

// estimate returns the work of the statements. It uses only values that known accepts,
// and takes each loop's middle iteration for typical.
func estimate(list []ir.Stmt, middle ir.Bindings, known func(ir.Expr) bool) ir.Expr {
	plain, loops := int64(0), zero
	for _, s := range list {
		exprs, lists := ir.Parts(s)
		for _, e := range exprs {
			plain += exprWork(e)
		}
		count := one
		switch s := s.(type) {
		case *ir.While:
			count = ir.Long(unknownTrips)
		case *ir.For:
			typical := with(s, middle.In(s.Lo), middle.In(s.Hi))
			if count = trips(typical); !known(count) {
				count = ir.Long(unknownTrips)
			}
			middle[s.Counter] = midpoint(typical)[s.Counter]
		}
		if loop, ok := s.(*ir.For); ok && loop.Vector { // only inspectors are marked as yet
			loops = ir.Plus(loops, over(count, ir.Long(4)))
		} else if len(lists) > 0 {
			loops = ir.Plus(loops, ir.Apply(ir.Times, count, estimate(slices.Concat(lists...), middle, known)))
		}
	}
	return ir.Plus(loops, ir.Long(plain))
}

// work estimates the statements from what is known just before them.
func work(list ...ir.Stmt) ir.Expr {
	changed := ir.WritesOf(list).Vars
	return estimate(list, ir.Bindings{}, func(e ir.Expr) bool { return !ir.Risky(e) && !changed.UsedIn(e) })
}

// SharedWork returns an estimate of the statements from what is known just before them, and the least from which threads gain.
func SharedWork(list []ir.Stmt) (estimate ir.Expr, least float64) {
	return work(list...), leastSharedWork
}

// regionWork estimates one typical run of statements in the scope from what is known before the region.
func (p *planner) regionWork(s *model.Scope, list []ir.Stmt) ir.Expr {
	middle := ir.Bindings{}
	for _, loop := range s.Loops() {
		middle[loop.Counter] = midpoint(with(loop, middle.In(loop.Lo), middle.In(loop.Hi)))[loop.Counter]
	}
	late := ir.WritesOf(p.Guard.Checks).Vars
	return estimate(list, middle, func(e ir.Expr) bool { return p.Fixed(e) && !late.UsedIn(e) })
}

// typicalTrips estimates the iterations of a loop in the scope from what is known before the region.
func (p *planner) typicalTrips(s *model.Scope, loop *ir.For) ir.Expr {
	return p.regionWork(s, []ir.Stmt{with(loop, loop.Lo, loop.Hi, ir.Set(loop.Counter, ir.Prefix(ir.Neg, loop.Counter)))})
}

// weigh settles whether the plan gains, with the cost of the loops in the guard.
func (p *planner) weigh() {
	inspectors := slices.DeleteFunc(slices.Concat(p.Guard.Checks, p.Guard.Late), func(s ir.Stmt) bool { return !hasLoop(s) })
	p.Work = p.regionWork(p.Top, p.Model.Body)
	p.Brief = below(p.Work, ir.Long(leastLongWork))
	if p.Slight = ir.False; p.Restructured && !p.IgnoreCost && !p.waitsInChains() {
		p.Slight = below(p.Work, ir.Long(leastColdWork))
	}
	cheap := ir.True
	if len(inspectors) > 0 {
		cheap = atMost(ir.Apply(ir.Times, p.regionWork(p.Top, inspectors), ir.Long(leastWorkPerInspection)), p.Work)
	}
	switch {
	case p.IgnoreCost:
		p.Worth = ir.True
	case ir.Is(p.Worth, 0):
		p.Loses = &ir.Obstacle{Code: "too-small", Message: "it does too little work to gain from threads"}
	case p.Top.Typical(cheap, 1000) == 0 && p.Top.Typical(cheap, 30) == 0 && p.Top.Typical(p.fromStart(cheap), 1000) == 0:
		p.Loses = &ir.Obstacle{
			Code: "costly-check", Message: "checking its subscripts at run time would cost more than threads gain",
			Help: "if no two iterations touch one element, add '#pragma heddle independent'; in C, restrict pointers may do",
		}
	default:
		p.Worth = ir.All(p.Worth, cheap)
	}
}

// waitsInChains reports whether the user's own loops are far slower than their work suggests.
func (p *planner) waitsInChains() bool {
	var found innerLoops
	p.survey(p.Top, p.Model.Body, ir.Count(ir.NewVar("once", ir.I64), zero, one), &found)
	return found.chained
}

// fromStart returns an estimate for when the region's loops start at zero, as those of an elimination do at first.
func (p *planner) fromStart(e ir.Expr) ir.Expr {
	starts := ir.VarSet{}
	for loop := range ir.Each[*ir.For](p.Model.Body) {
		starts.AddUses(loop.Lo)
	}
	zeros := ir.Bindings{}
	for v := range starts {
		zeros[v] = ir.Zero(v.T)
	}
	return zeros.In(e)
}

// reaches returns the condition that an estimate is at least so much. Tiny loops pay for
// this test on every call, so it is solved for the trip count where that is all it depends on.
func reaches(work ir.Expr, least int64) ir.Expr {
	if b, ok := work.(*ir.Binary); ok {
		switch n, fixed := ir.IntValue(b.Y); {
		case fixed && b.Op == ir.Add:
			return reaches(b.X, least-n)
		case fixed && b.Op == ir.Times && n > 0 && least > 0:
			return reaches(b.X, (least+n-1)/n)
		case fixed && b.Op == ir.Max && n < least:
			return reaches(b.X, least)
		}
	}
	return ir.Apply(ir.Ge, work, ir.Long(least))
}

// mostlyInTurn reports whether much of a region stays with one thread. The user's compiler does
// that part as well as a kernel would, so the loops inside are better off as regions of their own.
func (p *planner) mostlyInTurn(body []ir.Stmt) bool {
	const typicalSize = 50
	inTurn := ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		if _, shared := s.(*Share); shared {
			return nil
		}
		if loop, ok := s.(*ir.For); ok && loop.Site == nil { // the plan's own bookkeeping
			return nil
		}
		return []ir.Stmt{s}
	})
	inTurn = ir.Filter(inTurn, func(a *ir.Assign) bool { return a.Origin != nil })
	serial, total := p.regionWork(p.Top, inTurn), p.regionWork(p.Top, p.Model.Body)
	return !p.Parallel[p.outermost()] && 4*p.Top.Typical(serial, typicalSize) > p.Top.Typical(total, typicalSize)
}

func (p *planner) outermost() *ir.Site {
	for loop := range ir.Each[*ir.For](p.Model.Body) {
		return loop.Site
	}
	return nil
}
