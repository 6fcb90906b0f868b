package plan

import (
	"slices"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

const (
	streamedGrain = 32
	shortTrips    = 8 // compilers unroll such a loop
	maxJammedWork = 100
)

// innerLoops describes the innermost loops of a nest.
type innerLoops struct {
	chained     bool // one of them waits for its own last iteration
	jumps       int  // accesses that leave the cache line in each of their iterations
	outerJumps  int  // and those that would, if the outer loop were innermost
	work        int64
	betterLanes bool // a loop in between suits vectors better
}

func (p *planner) survey(s *model.Scope, list []ir.Stmt, outer *ir.For, found *innerLoops) {
	for _, stmt := range list {
		loop, ok := stmt.(*ir.For)
		switch _, lists := ir.Parts(stmt); {
		case !ok:
			p.survey(model.Sometimes(s), slices.Concat(lists...), outer, found)
		case hasLoop(loop.Body...):
			found.betterLanes = found.betterLanes || p.prefersLanes(s, withWindowsShifted(loop)) || p.holdsProduct(s, loop) || p.skewOf(s, loop) >= 0
			p.survey(p.Enter(s, loop), loop.Body, outer, found)
		default:
			v := p.verdict(s, loop)
			n, fixed := ir.IntValue(trips(loop))
			short := fixed && n <= shortTrips
			if !short && (v.Obstacle != nil || v.Doubtful || slices.ContainsFunc(v.Folds, staysScalar)) {
				pivot, _, _ := p.pivotOf(s, loop)
				found.chained = found.chained || pivot == nil
			}
			if !short {
				found.jumps += jumps(loop.Counter, loop.Body...)
			}
			found.outerJumps += jumps(outer.Counter, loop.Body...)
			found.work = max(found.work, s.Typical(work(loop.Body...), 1))
		}
	}
}

// staysScalar reports whether compilers leave a fold to one lane: it rounds, or keeps a position.
func staysScalar(fold depend.Fold) bool { return fold.Vars[0].T.IsFloating() || len(fold.Vars) > 3 }

func (p *planner) innerLoops(s *model.Scope, loop *ir.For) (found innerLoops) {
	p.survey(p.Enter(s, loop), loop.Body, loop, &found)
	return found
}

// prefersLanes reports whether several iterations of an outer loop should run side by side.
func (p *planner) prefersLanes(s *model.Scope, loop *ir.For) bool {
	if n, fixed := ir.IntValue(trips(loop)); fixed && n < 4 || !p.allows(useLanes) || !hasLoop(loop.Body...) || !inStep(loop, loop.Body) ||
		!p.mayReorder(loop) || !p.verdict(s, loop).Free() {
		return false
	}
	in := p.innerLoops(s, loop)
	if in.outerJumps == 0 {
		return in.chained || in.jumps > 0
	}
	return !in.betterLanes && (in.chained && in.work <= maxJammedWork || in.jumps >= in.outerJumps)
}

// inStep reports whether all iterations of the outer loop take the same way through the inner loops.
func inStep(outer *ir.For, list []ir.Stmt) bool {
	varying := ir.VarSet{outer.Counter: true}
	for a := range ir.Each[*ir.Assign](outer.Body) {
		if v, ok := a.To.(*ir.Var); ok {
			varying[v] = true
		}
	}
	for s := range ir.Stmts(list) {
		exprs, _ := ir.Parts(s)
		switch s.(type) {
		case *ir.While, *ir.Block, *ir.Declare:
			return false
		case *ir.For, *ir.If:
			if hasLoop(s) && slices.ContainsFunc(exprs, func(e ir.Expr) bool { return varying.UsedIn(e) || ir.Risky(e) }) {
				return false
			}
		}
	}
	return true
}

// lanes moves strips of an independent outer loop innermost. That vectorizes it where its
// accesses are contiguous, and otherwise overlaps the chains of several iterations.
func (p *planner) lanes(s *model.Scope, loop *ir.For) schedule {
	in := p.innerLoops(s, loop)
	inside := p.Enter(s, loop)
	if in.outerJumps == 0 && depth(loop) == 2 && in.jumps > 0 {
		p.restructured(s, loop, "lanes", "it runs innermost, in strips, so that it walks memory in order")
		length := streamedLanes
		if len(slices.Collect(ir.Each[*ir.For](loop.Body))) > 1 {
			length = revisitedLanes
		}
		strip, rows := p.size(length), p.size(streamedRows)
		return schedule{grain: min(strip, streamedGrain), fewest: streamedGrain / 2, wide: length == streamedLanes, run: func(lo, hi ir.Expr) []ir.Stmt {
			return build(func(c *code) {
				c.steps(loop.Counter.Name, lo, hi, ir.Long(strip), func(c *code, first ir.Expr) {
					c.add(jam(sinking{loop: loop, width: strip}.run(first, c.let("lanes", least(ir.Minus(hi, first), ir.Long(strip)))), rows)...)
				})
			})
		}}
	}
	width, fewest, jammed := 0, 1, in.outerJumps > 0
	if jammed {
		width = p.size(jammedRows)
	} else {
		width = max(p.size(laneVectors)*p.Machine.VectorBytes/widestStore(loop.Body), 1)
		fewest = width / 2
	}
	p.restructured(s, loop, "lanes", "%d of its iterations run side by side through the inner loops", width)
	held := with(loop, loop.Lo, loop.Hi)
	held.Body = p.holdAccumulators(inside, loop.Body, held)
	sunk := sinking{loop: held, width: width, jammed: jammed}
	return schedule{grain: width, fewest: fewest, run: func(lo, hi ir.Expr) []ir.Stmt {
		return build(func(c *code) {
			rest := c.wholeGroups(span{lo, hi}, width)
			c.steps(loop.Counter.Name, lo, rest, ir.Long(width), func(c *code, first ir.Expr) {
				c.add(sunk.run(first, ir.Long(width))...)
			})
			if jammed {
				c.add(with(held, rest, hi, held.Body...))
			} else {
				c.when(below(rest, hi), func(c *code) { c.add(sunk.run(rest, c.let("lanes", ir.Minus(hi, rest)))...) })
			}
		})
	}}
}

// jam makes each pass over the lanes do several iterations of the loop around it.
// What a lane accumulates is then loaded and stored less often.
func jam(list []ir.Stmt, count int) []ir.Stmt {
	return ir.Rewrite(list, func(s ir.Stmt) []ir.Stmt {
		loop, _ := s.(*ir.For)
		if loop == nil || len(perfectNest(loop)) != 2 || shortAndFixed(trips(loop)) {
			return []ir.Stmt{s}
		}
		lanes := perfectNest(loop)[1]
		if slices.ContainsFunc(storesOf(lanes.Body), func(place *ir.Load) bool { return ir.Uses(place, loop.Counter) }) {
			return []ir.Stmt{s}
		}
		return build(func(c *code) {
			rest := c.wholeGroups(span{loop.Lo, loop.Hi}, count)
			c.steps(loop.Counter.Name, loop.Lo, rest, ir.Long(count), func(c *code, first ir.Expr) {
				jammed := with(lanes, lanes.Lo, lanes.Hi)
				for n := range count {
					jammed.Body = append(jammed.Body, ir.ReplaceAll(lanes.Body, ir.Bindings{loop.Counter: ir.Plus(first, ir.Long(n))}.Lookup)...)
				}
				jammed.Body = c.choicesOutOf(jammed)
				fetchingAhead(c, jammed, loop.Counter, first, count, lanes.Body)
			})
			c.add(with(loop, rest, loop.Hi, loop.Body...))
		})
	})
}

// fetchingAhead adds a pass of the lanes over some rows, during which it asks for later rows. The
// processor does not follow streams that are short, or that lie in one page.
func fetchingAhead(c *code, pass *ir.For, row *ir.Var, first ir.Expr, rows int, body []ir.Stmt) {
	var streams []*ir.Load
	for e := range ir.Exprs(body) {
		if place, ok := e.(*ir.Load); ok && !ir.Risky(place.Addr) && !ir.WritesOf(body).Vars.UsedIn(place) && ir.Uses(place, row) && contiguous(place, pass.Counter) {
			streams = append(streams, place)
		}
	}
	if streams == nil {
		c.add(pass)
		return
	}
	group := lineBytes / int(streams[0].T.Size)
	rest := c.wholeGroups(span{pass.Lo, pass.Hi}, group)
	c.steps("line", pass.Lo, rest, ir.Long(group), func(c *code, line ir.Expr) {
		for n := range rows {
			c.add(&ir.Prefetch{Addr: ir.Bindings{row: ir.Plus(first, ir.Long(2*rows+n)), pass.Counter: line}.In(streams[0].Addr)})
		}
		c.add(with(pass, zero, ir.Long(group), ir.ReplaceAll(pass.Body, ir.Bindings{pass.Counter: ir.Plus(line, pass.Counter)}.Lookup)...))
	})
	c.add(with(pass, rest, pass.Hi, pass.Body...))
}

func widestStore(list []ir.Stmt) int {
	widest := 4
	for a := range ir.Each[*ir.Assign](list) {
		widest = max(widest, int(a.To.Type().Size))
	}
	return widest
}

// turnedLanes runs rows in the lanes of vectors, where their inner loops run along them and do enough
// to repay transposing them. The rows left over run by the other schedule.
func (p *planner) turnedLanes(s *model.Scope, loop *ir.For, rest schedule) (schedule, bool) {
	if n, fixed := ir.IntValue(trips(loop)); !p.alone || depth(loop) != 2 || fixed && n < leastTurnedLanes ||
		!p.prefersLanes(s, loop) || !p.innerLoops(s, loop).chained {
		return schedule{}, false
	}
	for e := range ir.Exprs(loop.Body) {
		if call, ok := e.(*ir.Intrinsic); ok && !isMagnitude(call) {
			return schedule{}, false
		}
	}
	held := with(loop, loop.Lo, loop.Hi)
	held.Body = p.holdAccumulators(p.Enter(s, loop), loop.Body, held)
	inside, turnings, width := p.Enter(s, held), map[*ir.For]*turning{}, 0
	var gain int64
	for inner := range ir.Each[*ir.For](held.Body) {
		if jumps(loop.Counter, inner.Body...) == 0 {
			continue
		}
		t := p.turningOf(inside, loop.Counter, inner, 0)
		if t == nil || shortAndFixed(trips(inner)) || !t.suitsRows(ir.AssignedBeyond(held.Body)) {
			return schedule{}, false
		}
		turnings[inner], width, gain = t, max(width, t.lanes), gain+s.Typical(work(inner.Body...), 1)-t.cost()
	}
	if gain <= 0 {
		return schedule{}, false
	}
	for _, t := range turnings {
		t.lanes = width
	}
	p.restructured(s, loop, "transposed", "%d rows run in the lanes of vectors, on blocks that are transposed in registers", width)
	return schedule{grain: width, run: func(lo, hi ir.Expr) []ir.Stmt {
		return build(func(c *code) {
			end := c.wholeGroups(span{lo, hi}, width)
			c.steps(loop.Counter.Name, lo, end, ir.Long(width), func(c *code, first ir.Expr) {
				c.add(sinking{loop: held, width: width, turnings: turnings}.run(first, ir.Long(width))...)
			})
			c.add(rest.run(end, hi)...)
		})
	}}, true
}

// sinking is an outer loop on its way to the inside.
type sinking struct {
	loop     *ir.For
	width    int
	jammed   bool                 // the lanes are unrolled, not vectorized
	turnings map[*ir.For]*turning // for the inner loops that run on panes
}

// own returns the variables that each lane assigns. The counters of inner loops are common to all.
func (k sinking) own() ir.VarSet {
	assigned := ir.WritesOf(k.loop.Body).Vars
	for inner := range ir.Each[*ir.For](k.loop.Body) {
		delete(assigned, inner.Counter)
	}
	return assigned
}

// run returns count iterations of the loop from first on, with the loop over them innermost.
// A local that must last from one such loop to the next gets a copy for each lane.
func (k sinking) run(first, count ir.Expr) []ir.Stmt {
	var c code
	loop, width := k.loop, k.width
	lane := ir.NewVar("lane", ir.I64)
	bindings := ir.Bindings{loop.Counter: ir.Plus(first, lane)}
	var walk func(list []ir.Stmt, run func([]ir.Stmt) ir.Stmt) []ir.Stmt
	walk = func(list []ir.Stmt, run func([]ir.Stmt) ir.Stmt) (out []ir.Stmt) {
		for len(list) > 0 {
			n := slices.IndexFunc(list, func(s ir.Stmt) bool { return hasLoop(s) })
			switch {
			case n == 0:
				nested := ir.MapLists(list[0], func(l []ir.Stmt) []ir.Stmt { return walk(l, run) })
				if inner, ok := nested.(*ir.For); ok {
					inner.Locals = nil
					if original := list[0].(*ir.For); k.jammed && !hasLoop(original.Body...) {
						inner.Body = append(k.fetchNextRows(first, original), inner.Body...)
					}
					if t := k.turnings[list[0].(*ir.For)]; t != nil {
						out = append(out, t.wholeBlocks(first, inner, func(l ir.Expr) ir.Bindings { return substituted(bindings, lane, l) })...)
					}
				}
				out, list = append(out, nested), list[1:]
			case n < 0:
				n = len(list)
				fallthrough
			default:
				out, list = append(out, run(list[:n])), list[n:]
			}
		}
		return out
	}
	assigned := k.own()
	walk(loop.Body, func(run []ir.Stmt) ir.Stmt {
		for _, v := range ir.ReadFirst(run).Sorted() {
			if assigned[v] && bindings[v] == nil {
				bindings[v] = ir.Element(c.array(v.Name, width*int(v.T.Size)), v.T, lane)
			}
		}
		return run[0]
	})
	c.add(walk(loop.Body, func(run []ir.Stmt) ir.Stmt {
		lanes := ir.Count(lane, zero, count, ir.ReplaceAll(run, bindings.Lookup)...)
		if lanes.Vector = !k.jammed; k.jammed {
			lanes.Unroll = width
		}
		lanes.Locals = ir.AssignedBeyond(lanes.Body).Sorted()
		return lanes
	})...)
	return c.list
}

// fetchNextRows asks for the rows of the next lanes, one in each iteration of an inner loop along them.
// The processor does not follow so many short streams by itself.
func (k sinking) fetchNextRows(first ir.Expr, inner *ir.For) (hints []ir.Stmt) {
	if shortAndFixed(trips(inner)) {
		return nil
	}
	row := ir.Plus(first, ir.Long(k.width), ir.Apply(ir.And, inner.Counter, ir.Long(k.width-1)))
	own, seen := k.own(), map[string]bool{}
	for a := range ir.Each[*ir.Assign](inner.Body) {
		for e := range ir.Nodes(a.Value) {
			place, ok := e.(*ir.Load)
			if !ok || ir.Risky(place.Addr) || own.UsedIn(place) || !ir.Uses(place, k.loop.Counter) || !contiguous(place, inner.Counter) ||
				jumps(k.loop.Counter, ir.Set(place, place)) == 0 {
				continue
			}
			if root := ir.Key(ir.PathOf(place.Addr).Root); !seen[root] {
				seen[root], hints = true, append(hints, &ir.Prefetch{Addr: ir.Bindings{k.loop.Counter: row}.In(place.Addr)})
			}
		}
	}
	return hints
}
