package plan

import (
	"fmt"
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// A factorization that finishes one cell after the other has little work at once. But term k of every cell's
// sum can be taken in together, as soon as the cells that end with k terms are finished. So each statement gets a
// step: the counter of the sum that it is in, or else the end of the sum before it. A step is a few wide launches.

const maxStepStatements = 8

// stepped is an assignment with its step.
type stepped struct {
	stmt     *ir.Assign
	step     ir.Expr
	sum      *ir.For // that it is in, or nil
	accesses []*model.Access
}

// findSteps appends the assignments in a loop's body. It fails unless the innermost loops are sums that count from 0.
func findSteps(around []*ir.For, list []ir.Stmt, found *[]stepped) bool {
	step := ir.Long(-1)
	for _, s := range list {
		switch s := s.(type) {
		case *ir.Assign:
			*found = append(*found, stepped{stmt: s, step: step})
		case *ir.For:
			if len(s.Locals) > 0 || slices.ContainsFunc(around, func(outer *ir.For) bool { return !linearBounds(s, outer.Counter) }) || ir.Risky(ir.Plus(s.Lo, s.Hi)) {
				return false
			} else if hasLoop(s.Body...) {
				if !findSteps(append(slices.Clip(around), s), s.Body, found) {
					return false
				}
				continue
			}
			update, ok := s.Body[0].(*ir.Assign)
			if !ok || len(s.Body) > 1 || !onlyAccumulates(s) || !ir.Is(s.Lo, 0) {
				return false
			}
			*found, step = append(*found, stepped{stmt: update, step: s.Counter, sum: s}), s.Hi
		default:
			return false
		}
	}
	return true
}

func (p *planner) launchSteps(s *model.Scope, loop *ir.For) []ir.Stmt {
	if depth(loop) != 3 || !p.mayReorder(loop) || p.verdict(s, loop).Likely() {
		return nil
	}
	loop = p.inPlace(s, loop)
	var all []stepped
	if len(ir.AssignedBeyond([]ir.Stmt{loop})) > 0 || !findSteps(nil, []ir.Stmt{loop}, &all) || len(all) > maxStepStatements {
		return nil
	}
	accesses, end := p.Accesses(s, []ir.Stmt{loop}), zero
	for n, x := range all {
		all[n].accesses = slices.DeleteFunc(slices.Clone(accesses), func(a *model.Access) bool { return a.Stmt != x.stmt })
		last := ir.Plus(x.step, one)
		for _, around := range slices.Backward(all[n].accesses[0].Scope.Loops()[len(s.Loops()):]) {
			last = atExtreme(last, around, 1)
		}
		end = joined(ir.Max, end, last)
	}
	order := p.inStepOrder(s, all)
	if order == nil {
		return nil
	}
	steps := ir.Count(ir.NewVar("step", ir.I64), ir.Long(-1), end)
	for _, x := range order {
		steps.Body = append(steps.Body, x.inStep(loop, steps.Counter)...)
	}
	notes := p.Notes
	p.Notes = map[*ir.Site][]Note{}
	steps.Body, p.Notes = p.list(p.Enter(s, steps), steps.Body), notes
	p.threaded(s, loop)
	p.note(loop, "steps", "the device takes one term into the sums of all its cells at a time")
	return []ir.Stmt{steps}
}

// inStepOrder returns the statements in an order that keeps the dependences within a step.
// It returns nil if there is none, or if a dependence goes to an earlier step or joins two runs of a statement in one.
func (p *planner) inStepOrder(s *model.Scope, all []stepped) (order []stepped) {
	leads := func(x, y stepped, op string) bool {
		return p.Conflicts(x.accesses, y.accesses, func(a, b *model.Access) string {
			first, second := p.Value(a.Scope, x.step, model.First), p.Value(b.Scope, y.step, model.Second)
			relation := model.Alike(s.Loops()) + " and " + model.Earlier(a, b, s)
			if x.stmt == y.stmt {
				relation += " and not (" + model.Alike(a.Scope.Loops()) + ")"
			}
			if first == "" || second == "" {
				return relation
			}
			return fmt.Sprintf("%s and %s %s %s", relation, first, op, second)
		})
	}
	for _, x := range all {
		if leads(x, x, "=") || !p.Always(x.accesses[0].Scope, atMost(ir.Long(-1), x.step)) ||
			slices.ContainsFunc(all, func(y stepped) bool { return leads(x, y, ">") }) {
			return nil
		}
	}
	for all = slices.Clone(all); len(all) > 0; {
		at := slices.IndexFunc(all, func(y stepped) bool {
			return !slices.ContainsFunc(all, func(x stepped) bool { return leads(x, y, "=") })
		})
		if at < 0 {
			return nil
		}
		order = append(order, all[at])
		all = slices.Delete(all, at, at+1)
	}
	return order
}

// inStep returns the nest with only this statement, and only its runs in one step.
func (x stepped) inStep(nest *ir.For, step *ir.Var) []ir.Stmt {
	due := []ir.Expr{ir.Minus(x.step, step), ir.Minus(step, x.step)} // none may be negative
	if x.sum != nil {
		due = []ir.Expr{step, ir.Minus(x.sum.Hi, ir.Plus(step, one))}
	}
	list := ir.Rewrite(ir.Filter([]ir.Stmt{nest}, func(a *ir.Assign) bool { return a == x.stmt }), func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok {
			return []ir.Stmt{s}
		} else if x.sum != nil && loop.Counter == x.sum.Counter {
			return []ir.Stmt{with(loop, step, ir.Plus(step, one), loop.Body...)}
		}
		loop = with(loop, loop.Lo, loop.Hi, loop.Body...)
		loop.Site = nil // the user's advice was about another order
		due = slices.DeleteFunc(due, func(e ir.Expr) bool {
			lows, highs, _, _ := eliminate([]ir.Poly{ir.PolyOf(e, nil)}, loop.Counter)
			for _, lo := range lows {
				loop.Lo = greatest(loop.Lo, lo.Expr())
			}
			for _, hi := range highs {
				loop.Hi = least(loop.Hi, ir.Plus(hi.Expr(), one))
			}
			return len(lows)+len(highs) > 0
		})
		return []ir.Stmt{loop}
	})
	for _, e := range due {
		list = ir.When(atMost(zero, e), list)
	}
	return list
}
