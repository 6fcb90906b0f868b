package plan

import (
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// The terms must take so many times as long as combining them, to gain from threads or from vectors.
const leastWorkPerFold, leastWorkPerVectorFold = 4, 2

// foldsOnRanks is how many times as many terms are computed at once on ranks, since each block takes a relay.
const foldsOnRanks = 32

// foldInOrder runs a loop whose only dependences go through scalars that nothing else in it reads,
// such as a floating-point sum. Threads compute the terms, and one thread combines them in order.
func (p *planner) foldInOrder(s *model.Scope, loop *ir.For) []ir.Stmt {
	v := p.verdict(s, loop)
	if p.alone || ir.Has[*ir.Assume](loop.Body) || v.Blocked || len(v.Carried) == 0 || v.Doubtful || len(v.Tallies) > 0 || ir.Risky(loop.Lo) || ir.Risky(loop.Hi) {
		return nil
	}
	block, length := ir.NewVar("block", ir.I64), p.size(foldedTerms)
	if p.dealing() {
		length *= foldsOnRanks
	}
	first := ir.Plus(loop.Lo, times(block, ir.Long(length)))
	f := folder{planner: p, carried: v.Carried, place: func(t ir.Type) ir.Expr {
		return ir.Element(p.buffer("terms", ir.Long(length*int(t.Size)), false), t, ir.Minus(loop.Counter, first))
	}}
	body := f.terms(loop.Body)
	if body == nil || !f.gains(s, body, leastWorkPerFold) {
		return nil
	}
	end := least(ir.Plus(first, ir.Long(length)), loop.Hi)
	terms := with(loop, first, end, body...)
	blocks := ir.Count(block, zero, ir.CeilDiv(ir.Minus(loop.Hi, loop.Lo), ir.Long(length)))
	shared := p.shareIndependent(p.Enter(s, blocks), terms)
	if shared == nil {
		return nil
	}
	p.threaded(s, loop)
	p.note(loop, "ordered-fold", "its terms are computed in parallel, and one thread combines them in the original order")
	p.Restructured = true
	combine := []ir.Stmt{ir.Count(loop.Counter, first, end, f.serial...)}
	if p.dealing() {
		combine = p.relay(p.Enter(s, blocks), combine[0].(*ir.For))
	}
	blocks.Body = append(shared, combine...)
	return []ir.Stmt{blocks}
}

// foldedInStrips does the same within one worker: vectors compute the terms of a strip, and then it combines them.
func (p *planner) foldedInStrips(s *model.Scope, loop *ir.For) (schedule, bool) {
	if v := p.verdict(s, loop); hasLoop(loop.Body...) || v.Free() || shortAndFixed(trips(loop)) || !p.mayReorder(loop) || jumps(loop.Counter, loop.Body...) > 0 {
		return schedule{}, false
	}
	for e := range ir.Exprs(loop.Body) {
		if call, ok := e.(*ir.Intrinsic); ok && isCall(call) && !isRoot(call) {
			return schedule{}, false
		}
	}
	load, body, store := p.heldIn(s, loop)
	// Each array of terms is reached through a pointer that moves with the strip, so that the counter is its subscript.
	var arrays []*ir.Load
	f := folder{planner: p, carried: ir.AssignedBeyond([]ir.Stmt{with(loop, loop.Lo, loop.Hi, body...)}), place: func(t ir.Type) ir.Expr {
		arrays = append(arrays, ir.Element(p.NewBuffer("terms"), t, loop.Counter))
		return arrays[len(arrays)-1]
	}}
	if !slices.ContainsFunc(f.carried.Sorted(), func(v *ir.Var) bool { return v.T.Kind == ir.Float }) {
		return schedule{}, false // compilers regroup integers themselves
	}
	terms := with(loop, loop.Lo, loop.Hi, f.terms(body)...)
	if terms.Body == nil || f.screen() == nil && !f.gains(s, terms.Body, leastWorkPerVectorFold) || !p.verdict(s, terms).Free() {
		return schedule{}, false
	}
	p.note(loop, "ordered-fold", "vectors compute its terms, which are then combined in the original order")
	p.Restructured = true
	order, length := p.schedule(s, terms, terms), p.size(stripTerms)
	return schedule{grain: order.grain, run: func(lo, hi ir.Expr) []ir.Stmt {
		return build(func(c *code) {
			whole := c.span(span{lo, hi})
			c.when(whole.inhabited(), func(c *code) {
				c.add(load...)
				c.steps("strip", whole.lo, whole.hi, ir.Long(length), func(c *code, first ir.Expr) {
					for _, a := range arrays {
						c.set(ir.PathOf(a.Addr).Root, ir.Element(c.array("terms", length*int(a.T.Size)), a.T, ir.Minus(zero, first)).Addr)
					}
					strip := c.span(whole.strip(first, ir.Long(length)))
					c.add(order.run(strip.lo, strip.hi)...)
					due := ir.True
					if test := f.screen(); test != nil { // in vectors, and it seldom holds
						some := c.variable("due", ir.False)
						c.add(ir.Count(loop.Counter, strip.lo, strip.hi, ir.Set(some, ir.Apply(ir.Or, some, test))))
						due = some
					}
					c.add(ir.When(due, []ir.Stmt{ir.Count(loop.Counter, strip.lo, strip.hi, f.serial...)})...)
				})
				c.add(store...)
			})
		})
	}}, true
}

// folder parts the updates of carried scalars from the terms that they take in.
type folder struct {
	*planner
	carried ir.VarSet
	// place returns a new place for each iteration's term.
	place           func(t ir.Type) ir.Expr
	serial, cleared []ir.Stmt
	failed          bool
}

// terms returns the body that stores the terms, or nil if the updates cannot be parted from it.
func (f *folder) terms(body []ir.Stmt) []ir.Stmt {
	body = f.list(body, false)
	if f.failed || slices.ContainsFunc(f.carried.Sorted(), func(x *ir.Var) bool { return ir.Mentioned(body)[x] }) {
		return nil
	}
	return slices.Concat(f.cleared, body)
}

// gains reports whether the terms take so many times as long as the updates.
func (f *folder) gains(s *model.Scope, terms []ir.Stmt, leastRatio int64) bool {
	return s.Typical(work(terms...), 100) >= leastRatio*(s.Typical(work(f.serial...), 100)+2)
}

// screen returns a test, if the updates are those of extremes: a strip in which it holds for no term changes nothing.
func (f *folder) screen() ir.Expr {
	test := ir.False
	for _, s := range f.serial {
		branch, _ := s.(*ir.If)
		if branch == nil || len(branch.Else) > 0 || !f.carried.UsedIn(branch.Cond) {
			return nil
		}
		// Arithmetic on a value that is out of date could raise what the program does not.
		if b, _ := ir.NonZero(branch.Cond).(*ir.Binary); b == nil || !b.Op.Compares() || slices.ContainsFunc(ir.Operands(b), func(e ir.Expr) bool {
			return f.carried.UsedIn(e) && len(ir.Operands(e)) > 0
		}) {
			return nil
		}
		test = joined(ir.Or, test, ir.NonZero(branch.Cond))
	}
	return test
}

func (f *folder) updates(s ir.Stmt) bool {
	a, ok := s.(*ir.Assign)
	if !ok {
		return false
	}
	v, _ := a.To.(*ir.Var)
	return f.carried[v]
}

func (f *folder) list(list []ir.Stmt, conditional bool) (out []ir.Stmt) {
	for _, s := range list {
		var evaluated ir.Expr
		switch branch, _ := s.(*ir.If); {
		case f.updates(s):
			evaluated = s.(*ir.Assign).Value
		case branch == nil:
			out = append(out, s)
			continue
		case f.carried.UsedIn(branch.Cond) && !slices.ContainsFunc(slices.Concat(branch.Then, branch.Else), func(s ir.Stmt) bool { return !f.updates(s) }):
			evaluated = branch.Cond
		default:
			out = append(out, ir.MapLists(branch, func(l []ir.Stmt) []ir.Stmt { return f.list(l, true) }))
			continue
		}
		terms := map[string]ir.Expr{}
		update := ir.ReplaceAll([]ir.Stmt{s}, func(e ir.Expr) ir.Expr {
			if f.carried.UsedIn(e) {
				_, indirect := e.(*ir.Load)
				call, _ := e.(*ir.Intrinsic)
				f.failed = f.failed || indirect || call != nil && isCall(call)
				return nil
			}
			if ir.IsConstant(e) || f.Fixed(e) {
				return e
			}
			if terms[ir.Key(e)] == nil {
				f.failed = f.failed || ir.Risky(e) && !surelyEvaluates(evaluated, e)
				terms[ir.Key(e)] = f.place(e.Type())
				out = append(out, ir.Set(terms[ir.Key(e)], e))
			}
			return terms[ir.Key(e)]
		})
		if conditional {
			reached := f.place(ir.U8)
			f.cleared, out = append(f.cleared, ir.Set(reached, ir.Number(ir.U8, 0))), append(out, ir.Set(reached, ir.Number(ir.U8, 1)))
			update = ir.When(ir.NonZero(reached), update)
		}
		f.serial = append(f.serial, update...)
	}
	return out
}
