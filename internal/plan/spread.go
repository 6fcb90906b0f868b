package plan

import (
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// Deal is a way to give iterations to ranks.
type Deal int

// The ways.
const (
	InBlocks   Deal = iota // one part for each rank
	InRounds               // several for each, there and back
	InTurns                // a grain for each, round and round
	AtHome                 // one part, for the rank that has the row Lo
	Everywhere             // it only brings all ranks some data
)

// The statements of a plan for ranks. All ranks run all else in such a plan, which reads only memory that a step has
// brought Everywhere, and writes none of the program's. It ends with Close.
type (
	// Summon starts the run. Afterwards the roots of its arrays point to the rank's own memory.
	Summon struct {
		Arrays []RemoteArray // tables of rows come before their rows
		Forecast
	}
	// Spread is a step. Each rank runs Body for its parts of the iterations from Lo to Hi, on threads.
	Spread struct {
		Deal   Deal
		Lo, Hi ir.Expr
		// AllLo and AllHi hold the iterations of all its runs.
		AllLo, AllHi ir.Expr
		Grain        ir.Expr
		// Work is this run's part of the forecast's, or 0 if the ranks do not share it.
		Work ir.Expr
		// Ends are those of a part, and then those of the piece of it that is at hand.
		Ends [4]*ir.Var
		// Measure says with Touch statements what Body does.
		Body, Measure []ir.Stmt
		// Carried is the address of scalars that all ranks have afterwards, as the last part left them.
		Carried      ir.Expr
		CarriedBytes int
		// runtime/c/ranks/ranks.h explains these.
		OnGrain, FixedParts, InOrder, Undivided, MayStop, Wraps, Inspects bool
	}
	// Touch reports uses.
	Touch struct{ Uses []model.Use }
)

// Map implements ir.Stmt.
func (s *Summon) Map(f exprMap, _ func([]ir.Stmt) []ir.Stmt) ir.Stmt {
	return &Summon{mapArrays(s.Arrays, f), Forecast{f(s.Work), f(s.Steps), f(s.Dealt), f(s.Copied)}}
}

// Map implements ir.Stmt.
func (s *Spread) Map(f exprMap, list func([]ir.Stmt) []ir.Stmt) ir.Stmt {
	c := *s
	c.Lo, c.Hi, c.AllLo, c.AllHi, c.Grain, c.Work, c.Carried = f(s.Lo), f(s.Hi), f(s.AllLo), f(s.AllHi), f(s.Grain), f(s.Work), f(s.Carried)
	c.Body, c.Measure = list(s.Body), list(s.Measure)
	return &c
}

// Map implements ir.Stmt.
func (s *Touch) Map(f exprMap, _ func([]ir.Stmt) []ir.Stmt) ir.Stmt {
	return &Touch{mapUses(s.Uses, f)}
}

func (s *Spread) part() span  { return span{s.Ends[0], s.Ends[1]} }
func (s *Spread) piece() span { return span{s.Ends[2], s.Ends[3]} }

func newSpread(deal Deal, own span, work ir.Expr) *Spread {
	step := &Spread{Deal: deal, Lo: own.lo, Hi: own.hi, AllLo: own.lo, AllHi: own.hi, Grain: one, Work: work, Carried: ir.Zero(ir.Ptr)}
	for n, name := range []string{"part_from", "part_to", "from", "to"} {
		step.Ends[n] = ir.NewVar(name, ir.I64)
	}
	return step
}

// spreadOver returns a step for a loop of a nest, whose bounds have the given values. The scope is the nest's,
// and the speed is as a burden has it.
func (p *planner) spreadOver(s *model.Scope, nest, axis *ir.For, own span, speed int) *Spread {
	step := newSpread(InBlocks, own, over(work(nest), ir.Long(speed)))
	slanted := func(loop *ir.For, counter *ir.Var) bool {
		return !ir.Risky(trips(loop)) && ir.Uses(trips(loop), counter) && !isStrip(loop)
	}
	for inner := range ir.Each[*ir.For](axis.Body) {
		if slanted(inner, axis.Counter) {
			step.Deal = InRounds
		}
	}
	if slices.ContainsFunc(s.Loops(), func(outer *ir.For) bool { return slanted(axis, outer.Counter) }) {
		if lows, lengths := p.Box(p.Enter(s, axis), []*ir.For{axis}); lows != nil {
			step.Deal, step.AllLo, step.AllHi = InRounds, lows[0], ir.Plus(lows[0], greatest(lengths[0], one))
		}
	}
	return step
}

// isStrip reports whether a loop has a fixed length, but where it meets an end.
func isStrip(loop *ir.For) bool {
	for _, lo := range ir.Terms(ir.Max, loop.Lo) {
		for _, hi := range ir.Terms(ir.Min, loop.Hi) {
			if _, fixed := ir.PolyOf(ir.Minus(hi, lo), nil).Constant(); fixed && !ir.IsConstant(lo) {
				return true
			}
		}
	}
	return false
}

// narrowed returns the statements with the loops over a counter cut down to a span.
func narrowed(list []ir.Stmt, counter *ir.Var, to span) []ir.Stmt {
	return ir.Rewrite(list, func(s ir.Stmt) []ir.Stmt {
		if loop, ok := s.(*ir.For); ok && loop.Counter == counter {
			own := span{loop.Lo, loop.Hi}.within(to)
			s = with(loop, own.lo, own.hi, loop.Body...)
		}
		return []ir.Stmt{s}
	})
}

// touch returns the part of a step's measure that stands for plain statements. If keep is set, it picks among their accesses.
// Their places must be ones that the model has seen in whole loops, since it guesses from those where a row ends.
func (p *planner) touch(step *Spread, s *model.Scope, plain []ir.Stmt, keep func(*model.Access) bool) []ir.Stmt {
	s, accesses := p.Outside(s, plain)
	if accesses = slices.DeleteFunc(accesses, func(a *model.Access) bool { return keep != nil && !keep(a) }); len(accesses) == 0 {
		return nil
	}
	setup, uses := p.UsesByPlace(s, accesses, step.Inspects)
	for _, a := range accesses {
		step.Wraps = step.Wraps || step.Deal == InBlocks && slices.ContainsFunc(a.Subscripts(), wraps)
	}
	return append(setup, &Touch{uses})
}

func wraps(subscript ir.Poly) bool {
	return !ir.Contains[*ir.Load](subscript.Expr()) && ir.Any(subscript.Expr(), func(e ir.Expr) bool {
		b, _ := e.(*ir.Binary)
		_, chooses := e.(*ir.Cond)
		return chooses || b != nil && (b.Op == ir.Rem || b.Op == ir.And)
	})
}

// measureLoop adds to a step's measure what its piece of a loop touches. It returns what must run before the step.
func (p *planner) measureLoop(step *Spread, s *model.Scope, loop *ir.For, keep func(*model.Access) bool) []ir.Stmt {
	step.Inspects = true
	measure := p.touch(step, s, []ir.Stmt{with(loop, step.Ends[2], step.Ends[3], loop.Body...)}, keep)
	step.Measure = append(step.Measure, measure...)
	// All ranks measure all parts, so all need the starts of a sparse matrix's rows.
	inspected := map[*model.Array]bool{}
	for e := range ir.Exprs(measure) {
		if place, ok := e.(*ir.Load); ok {
			inspected[p.ArrayOf(place)] = true
		}
	}
	step.Inspects = len(inspected) > 0
	return p.bringEverywhere(s, []ir.Stmt{with(loop, step.Lo, step.Hi, loop.Body...)}, func(a *model.Access) bool { return inspected[a.Array] })
}

// bringEverywhere returns the step that lets all ranks make the loads of plain statements, or nil if there are none. keep is as for touch.
func (p *planner) bringEverywhere(s *model.Scope, plain []ir.Stmt, keep func(*model.Access) bool) []ir.Stmt {
	step := newSpread(Everywhere, span{zero, one}, zero)
	if step.Measure = p.touch(step, s, plain, keep); step.Measure == nil {
		return nil
	}
	return []ir.Stmt{step, &burden{steps: one}}
}

// onAllRanks returns plain statements that store nothing, after the step that they need.
func (p *planner) onAllRanks(s *model.Scope, plain ...ir.Stmt) []ir.Stmt {
	return append(p.bringEverywhere(s, plain, nil), settled(plain))
}

// settled is statements that all ranks run, and whose data has been seen to.
type settled []ir.Stmt

// Map implements ir.Stmt.
func (s settled) Map(_ exprMap, list func([]ir.Stmt) []ir.Stmt) ir.Stmt { return settled(list(s)) }

// carriedSlot holds any scalar.
const carriedSlot = 32

// carrying returns a step whose parts each take the scalars as the last left them, and after which all ranks have them.
func carrying(step *Spread, scalars ir.VarSet) ir.Stmt {
	if len(scalars) == 0 {
		return step
	}
	var c, loads, stores code
	step.CarriedBytes = carriedSlot * len(scalars)
	step.Carried = c.array("carried", step.CarriedBytes)
	for n, v := range scalars.Sorted() {
		slot := &ir.Load{Addr: ir.Advance(step.Carried, ir.Long(n), ir.Long(carriedSlot)), T: v.T}
		loads.set(v, slot)
		stores.set(slot, v)
	}
	step.Body = slices.Concat(loads.list, step.Body, stores.list)
	return settled(slices.Concat(c.list, stores.list, []ir.Stmt{step}, loads.list))
}
