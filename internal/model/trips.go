package model

import (
	"maps"
	"slices"

	"heddle/internal/ir"
)

// times returns how often the innermost of some nested loops runs its body.
func (t *tallier) times(loops []*ir.For) ir.Expr {
	key := ""
	for _, loop := range loops {
		key += ir.Key(loop.Counter) + ir.Key(loop.Lo) + ir.Key(loop.Hi)
	}
	if t.trips[key] == nil {
		t.trips[key] = t.let(t.sum(loops, ir.Bindings{}, ir.True))
	}
	return t.trips[key]
}

// sum is times, with doubles for the counters of outer loops. Reached says that none of those is empty.
func (t *tallier) sum(loops []*ir.For, at ir.Bindings, reached ir.Expr) ir.Expr {
	if len(loops) == 0 {
		return double(1)
	}
	loop, rest := loops[0], loops[1:]
	lo, hi := t.real(loop.Lo, at), t.real(loop.Hi, at)
	if lo == nil || hi == nil {
		t.Estimated = true
		return t.sum(rest, at, ir.False)
	}
	lo = t.let(lo)
	n := t.let(larger(t.let(ir.Apply(ir.Sub, hi, lo)), double(0)))
	if reached = ir.All(reached, ir.Apply(ir.Gt, n, double(0))); len(at) == 0 && len(rest) > 0 {
		if entries := t.sparseEntries(loop, rest[0], reached); entries != nil {
			return ir.Apply(ir.Mul, entries, t.sum(rest[1:], at, ir.False))
		}
	}
	if !slices.ContainsFunc(rest, func(inner *ir.For) bool { return ir.Uses(ir.Plus(inner.Lo, inner.Hi), loop.Counter) }) {
		return ir.Apply(ir.Mul, n, t.sum(rest, at, reached))
	}
	lo, n = t.whereEntered(loop, rest[0], at, lo, n)
	inside := func(offset ir.Expr) ir.Expr {
		here := maps.Clone(at)
		here[loop.Counter] = t.let(ir.Apply(ir.Add, lo, offset))
		return t.let(t.sum(rest, here, reached))
	}
	last := t.let(ir.Apply(ir.Sub, n, double(1)))
	middle := inside(ir.Apply(ir.Div, last, double(2)))
	const mostSampled = 3
	if len(at) >= mostSampled {
		t.Estimated = true
		return ir.Apply(ir.Mul, n, middle)
	}
	// Simpson's rule for a sum, which is exact for cubics: each end has the weight (n+1) / (6(n-1)).
	ends := t.let(ir.Apply(ir.Div, ir.Apply(ir.Add, n, double(1)), ir.Apply(ir.Mul, double(6), larger(last, double(1)))))
	excess := ir.Apply(ir.Sub, ir.Apply(ir.Add, inside(double(0)), inside(last)), ir.Apply(ir.Mul, double(2), middle))
	return ir.Apply(ir.Mul, n, ir.Apply(ir.Add, middle, ir.Apply(ir.Mul, ends, excess)))
}

// whereEntered cuts the n iterations from lo down to those in which the inner loop's length is not negative.
// Over those the count is a polynomial, if that length is linear.
func (t *tallier) whereEntered(loop, inner *ir.For, at ir.Bindings, lo, n ir.Expr) (newLo, newN ir.Expr) {
	length := ir.Minus(inner.Hi, inner.Lo)
	slope, rest := ir.PolyOf(length, nil).Split(loop.Counter)
	step, constant := slope.Constant()
	here := maps.Clone(at)
	here[loop.Counter] = lo
	first, linear := t.real(length, here), constant && !ir.Uses(rest.Expr(), loop.Counter)
	if t.Estimated = t.Estimated || !linear || step*step > 1; !linear || step == 0 || first == nil {
		return lo, n
	}
	root := t.let(ir.Apply(ir.Div, first, double(-step))) // the offset at which the length is 0
	if step < 0 {
		return lo, t.let(larger(t.let(lesser(n, t.let(ir.Apply(ir.Add, root, double(1))))), double(0)))
	}
	skipped := t.let(lesser(t.let(larger(root, double(0))), n))
	return t.let(ir.Apply(ir.Add, lo, skipped)), t.let(ir.Apply(ir.Sub, n, skipped))
}

// sparseEntries returns the iterations of an inner loop over all rows, if each row starts where the last one ended; or nil.
func (t *tallier) sparseEntries(rows, entries *ir.For, reached ir.Expr) ir.Expr {
	at := func(bound, row ir.Expr) ir.Expr { return ir.Bindings{rows.Counter: row}.In(bound) }
	byBytes := func(e ir.Expr) ir.Expr {
		return ir.Replace(e, func(x ir.Expr) ir.Expr {
			if place, ok := x.(*ir.Load); ok {
				path := ir.PathOf(place.Addr)
				return &ir.Load{Addr: ir.Advance(path.Root, path.Bytes(nil).Add(ir.NewTerm(path.FieldBytes())).Expr(), ir.Long(1)), T: place.T}
			}
			return nil
		})
	}
	all := ir.Minus(at(entries.Hi, ir.Minus(rows.Hi, ir.Long(1))), at(entries.Lo, rows.Lo))
	if !t.sure || !ir.Risky(entries.Lo) || !t.invariant(all) ||
		!ir.Same(ir.Tidy(byBytes(at(entries.Lo, ir.Plus(rows.Counter, ir.Long(1))))), ir.Tidy(byBytes(entries.Hi))) {
		return nil
	}
	return t.let(ir.Choose(reached, ir.To(ir.F64, all), double(0)))
}

// real returns a bound as a double, where counters need not be whole; or nil if it is not known before the region.
func (t *tallier) real(e ir.Expr, at ir.Bindings) ir.Expr {
	if t.Fixed(e) {
		return ir.To(ir.F64, e)
	}
	var operands []ir.Expr
	for _, x := range ir.Operands(e) {
		if operands = append(operands, t.real(x, at)); operands[len(operands)-1] == nil {
			return nil
		}
	}
	switch e := e.(type) {
	case *ir.Var:
		return at[e]
	case *ir.Convert:
		return operands[0]
	case *ir.Unary:
		if e.Op == ir.Neg {
			return ir.Prefix(ir.Neg, operands[0])
		}
	case *ir.Binary:
		switch _, constant := ir.IntValue(e.Y); {
		case e.Op == ir.Add, e.Op == ir.Sub, e.Op == ir.Mul:
			return ir.Apply(e.Op, operands[0], operands[1])
		case e.Op == ir.Min:
			return lesser(t.let(operands[0]), t.let(operands[1]))
		case e.Op == ir.Max:
			return larger(t.let(operands[0]), t.let(operands[1]))
		case constant && (e.Op == ir.Div || e.Op == ir.FloorDiv):
			return ir.Apply(ir.Div, operands[0], operands[1])
		}
	}
	return nil
}
