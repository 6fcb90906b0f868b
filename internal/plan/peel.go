package plan

import (
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// An interior is the part of a loop's range in which its tests for a boundary all have one outcome,
// and its remainders such as (i+1) % n do not wrap. There they can be left out, so that the loop vectorizes.
//
// The usual outcome of each test is a guess. A wrong one only makes the interior short.
type interior struct {
	scope   *model.Scope
	loop    *ir.For
	changes ir.VarSet
	inner   []*ir.For // the loops around the test at hand
	limits
}

// limits are the conditions on an interior.
type limits struct {
	span
	sane  ir.Expr // the bounds can be computed without overflow
	holds ir.Expr
}

const (
	leastPeeledTrips = 16
	maxBoundTerm     = 1 << 40
)

// peeled schedules the interior of a loop apart from its ends. It fails if there is nothing to leave out.
func (p *planner) peeled(s *model.Scope, loop, actual *ir.For) (schedule, bool) {
	if n, fixed := ir.IntValue(trips(loop)); fixed && n < leastPeeledTrips || !p.allows(useBoundary) || p.verdict(s, loop).InMemory || !p.verdict(s, loop).Likely() ||
		hasLoop(loop.Body...) && !slices.ContainsFunc(storesOf(loop.Body), func(place *ir.Load) bool { return contiguous(place, loop.Counter) }) {
		return schedule{}, false
	}
	in := &interior{scope: s, loop: loop, changes: ir.WritesOf([]ir.Stmt{actual}).Vars, limits: limits{everything, ir.True, ir.True}}
	simple, simpleActual := with(loop, loop.Lo, loop.Hi, tidied(in.list(withWindowsShifted(loop).Body))...), with(actual, loop.Lo, loop.Hi, tidied(in.list(withWindowsShifted(actual).Body))...)
	if in.span == everything {
		return schedule{}, false
	}
	p.restructured(s, loop, "boundary", "its ends run apart, so that the rest needs no test for them")
	middle, ends := p.scheduleWhole(s, simple, simpleActual), asWritten(actual)
	if hasLoop(loop.Body...) { // if the inner loops turn out long, the ends are all there is
		ends = p.scheduleWhole(s, loop, actual)
	}
	return schedule{grain: middle.grain, run: func(lo, hi ir.Expr) []ir.Stmt {
		return build(func(c *code) {
			whole := c.span(span{lo, greatest(lo, hi)})
			inside := span{c.variable("inside", whole.hi), c.variable("inside_end", whole.hi)}
			c.when(ir.All(in.sane, in.holds), func(c *code) {
				c.set(inside.lo, clamp(in.lo, whole.lo, whole.hi))
				c.set(inside.hi, clamp(in.hi, inside.lo, whole.hi))
			})
			c.around(whole, inside,
				func(c *code, end span) { c.add(ends.run(end.lo, end.hi)...) },
				func(c *code) { c.add(middle.run(inside.lo, inside.hi)...) })
		})
	}}, true
}

func (in *interior) list(list []ir.Stmt) (out []ir.Stmt) {
	for _, s := range list {
		s = ir.MapExprs(s, in.value)
		switch s := s.(type) {
		case *ir.If:
			if _, decided := ir.IntValue(s.Cond); decided {
				out = append(out, in.list(ir.When(s.Cond, s.Then, s.Else...))...)
				continue
			}
		case *ir.For:
			in.inner = append(in.inner, s)
			out = append(out, ir.MapLists(s, in.list))
			in.inner = in.inner[:len(in.inner)-1]
			continue
		}
		out = append(out, ir.MapLists(s, in.list))
	}
	return out
}

func (in *interior) value(e ir.Expr) ir.Expr {
	e = ir.MapOperands(e, in.value)
	b, ok := e.(*ir.Binary)
	if !ok || !b.X.Type().IsInteger() || !ir.Uses(b, in.loop.Counter) {
		return e
	}
	before := in.limits
	if simpler := in.decide(b); simpler != nil {
		return simpler
	}
	in.limits = before
	return e
}

// decide returns the usual value of an operation, and narrows the interior to where it has that. It may return nil.
func (in *interior) decide(e *ir.Binary) ir.Expr {
	if !e.Op.Compares() && e.Op != ir.Rem && e.Op != ir.Min && e.Op != ir.Max {
		return nil
	}
	exact := true
	side := func(x ir.Expr) ir.Poly {
		p := ir.PolyOf(x, func(p ir.Poly, t ir.Type) bool {
			least, greatest := t.Limits()
			exact = exact && in.require(p.Sub(ir.NewTerm(least))) && in.require(ir.NewTerm(greatest).Sub(p))
			return true
		})
		exact = exact && (x.Type() != ir.U64 || in.require(p))
		return p
	}
	x, y := side(e.X), side(e.Y)
	if !exact {
		return nil
	}
	if e.Op == ir.Rem {
		if _, constant := y.Constant(); constant && in.usual(y) < leastPeeledTrips || in.usual(y) <= 0 || in.usual(x) < 0 {
			return nil
		}
		rest := x.Sub(y.Scale(in.usual(x) / in.usual(y)))
		if !in.require(rest) || !in.require(y.Sub(rest).Sub(ir.NewTerm(1))) {
			return nil
		}
		return ir.Exactly(e.T, rest.Expr())
	}
	// Make sure that x - y has its usual sign. Zero may be allowed, where it gives the same outcome.
	sign, gap := int64(1), x.Sub(y)
	falls := in.usual(gap) < 0
	if !e.Op.Compares() { // in the bound of an inner loop, the side that does not move suits vectors
		falls = (e.Op == ir.Min) != ir.Uses(e.X, in.loop.Counter)
	}
	if falls {
		sign = -1
	}
	at := func(difference int64) ir.Expr { return ir.Apply(e.Op, ir.Long(difference), zero) }
	outcome, gap := at(sign), gap.Scale(sign)
	if e.Op.Compares() && !ir.Same(outcome, at(0)) {
		gap = gap.Sub(ir.NewTerm(1))
	}
	switch {
	case !ir.Uses(gap.Expr(), in.loop.Counter) || !in.require(gap):
		return nil
	case e.Op.Compares():
		return outcome
	case ir.Is(outcome, 0):
		return e.Y
	}
	return e.X
}

// usual guesses a value in the middle of the loop. What bounds an inner loop is taken to be small.
func (in *interior) usual(p ir.Poly) int64 {
	small := ir.VarSet{}
	for inner := range ir.Each[*ir.For](in.loop.Body) {
		small[inner.Counter] = true
		small.AddUses(ir.Plus(inner.Lo, inner.Hi))
	}
	return in.scope.Typical(ir.Replace(midpoint(in.loop).In(p.Expr()), func(e ir.Expr) ir.Expr {
		if v, ok := e.(*ir.Var); ok && small[v] && !boundsUse(in.loop, v) && v.T.IsInteger() {
			return ir.Number(v.T, 1)
		}
		return nil
	}), 1000)
}

// require narrows the interior to where p is not negative, in any iteration of the inner loops.
func (in *interior) require(p ir.Poly) bool {
	for _, inner := range slices.Backward(in.inner) {
		slope, rest := p.Split(inner.Counter)
		rate, fixed := slope.Constant()
		// A test such as j != i, over as long a range as the loop's own, leaves no interior.
		if !fixed || rate != 0 && ir.Same(inner.Hi, in.loop.Hi) {
			return false
		}
		worst := inner.Lo
		if rate < 0 {
			worst = ir.Minus(inner.Hi, one)
		}
		p = rest.Add(ir.PolyOf(worst, nil).Scale(rate))
	}
	slope, rest := p.Split(in.loop.Counter)
	for _, t := range rest {
		if len(t.Factors) > 1 || max(t.Coef, -t.Coef) > maxBoundTerm>>(20*len(t.Factors)) || t.Coef == -t.Coef {
			return false
		}
		for _, factor := range t.Factors {
			if ir.Risky(factor) || in.changes.UsedIn(factor) ||
				slices.ContainsFunc(in.scope.Loops(), func(outer *ir.For) bool { return ir.Uses(factor, outer.Counter) }) {
				return false
			}
			if narrow, ok := factor.(*ir.Convert); !ok || narrow.X.Type().Size == 8 {
				in.sane = also(in.sane, span{ir.Long(-maxBoundTerm), ir.Long(maxBoundTerm)}.has(factor))
			}
		}
	}
	switch rate, fixed := slope.Constant(); {
	case fixed && rate == 0:
		in.holds = also(in.holds, atMost(zero, rest.Expr()))
	case fixed && rate == 1:
		in.lo = joined(ir.Max, in.lo, rest.Scale(-1).Expr())
	case fixed && rate == -1:
		in.hi = joined(ir.Min, in.hi, rest.Add(ir.NewTerm(1)).Expr())
	default:
		return false
	}
	return true
}
