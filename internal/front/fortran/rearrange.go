package fortran

import (
	"slices"

	"heddle/internal/ir"
)

// listed returns the array of some scalars.
func (l *lowerer) listed(items []value) value {
	l.need(len(items) > 0, "an empty array constructor")
	return array(items[0].t, []axis{{count: ir.Long(len(items))}}, func(at []ir.Expr) value {
		if n, ok := ir.IntValue(at[0]); ok && 0 <= n && n < int64(len(items)) {
			return items[n]
		}
		l.need(len(items) <= mostChosen, "an array constructor of %d values", len(items))
		chosen := items[len(items)-1]
		for n, item := range slices.Backward(items[:len(items)-1]) {
			chosen = l.choice(ir.Apply(ir.Eq, at[0], ir.Long(n)), item, chosen)
		}
		return chosen
	})
}

// rearranged lowers transpose and spread.
func (l *lowerer) rearranged(name string, args []value) value {
	x := args[0]
	if name == "transpose" {
		l.need(len(x.shape) == 2, "this transpose")
		return array(x.t, []axis{x.shape[1], x.shape[0]}, func(at []ir.Expr) value { return l.at(x, []ir.Expr{at[1], at[0]}) })
	}
	if x.shape == nil {
		x = l.snapshot(x)
	}
	d := l.dimension(args[1], len(x.shape)+1)
	shape := slices.Insert(slices.Clone(x.shape), d, axis{count: l.hold(l.long(args[2]))})
	return array(x.t, shape, func(at []ir.Expr) value { return l.at(x, slices.Delete(slices.Clone(at), d, d+1)) })
}

// reshaped lowers the reshape of a vector.
func (l *lowerer) reshaped(_ string, args []value) value {
	x := args[0]
	l.need(len(x.shape) == 1 && len(args[1].shape) == 1, "this reshape")
	rank, known := ir.IntValue(args[1].shape[0].count)
	l.need(known, "this reshape")
	var shape []axis
	for d := range rank {
		shape = append(shape, axis{lower: one, count: l.hold(l.long(l.at(args[1], []ir.Expr{ir.Long(d)})))})
	}
	return l.inSequence(x, shape)
}

// inSequence returns the elements of a vector in another shape.
func (l *lowerer) inSequence(x value, shape []axis) value {
	return value{t: x.t, shape: shape, element: func(at []ir.Expr) value {
		index := at[len(at)-1]
		for d := len(at) - 2; d >= 0; d-- {
			index = ir.Plus(at[d], ir.Apply(ir.Mul, index, shape[d].count))
		}
		return l.at(x, []ir.Expr{ir.Tidy(index)})
	}}
}

// shifted lowers cshift and eoshift, by one amount for the whole array.
func (l *lowerer) shifted(name string, args []value) value {
	x, d := args[0], 0
	l.need(x.shape != nil, "this use of '%s'", name)
	if dim := args[len(args)-1]; dim.given() {
		d = l.dimension(dim, len(x.shape))
	}
	count, by := l.counts(x)[d], l.hold(l.long(args[1]))
	n, constant := ir.IntValue(by)
	if name == "cshift" && (!constant || max(n, -n) > 1) {
		by = l.hold(ir.Apply(ir.Rem, by, ir.Apply(ir.Max, count, one)))
	}
	var boundary value
	switch {
	case name == "cshift":
	case args[2].given():
		l.need(args[2].shape == nil, "an array of boundary values")
		boundary = l.snapshot(args[2])
	default:
		boundary = l.converted(l.integer(zero), x.t)
	}
	return array(x.t, x.shape, func(at []ir.Expr) value {
		at = slices.Clone(at)
		index := ir.Tidy(ir.Plus(at[d], by))
		below, above := ir.Apply(ir.Lt, index, zero), ir.Apply(ir.Ge, index, count)
		if constant && n >= 0 {
			below = ir.False
		} else if constant {
			above = ir.False
		}
		if at[d] = ir.Choose(below, ir.Plus(index, count), ir.Choose(above, ir.Minus(index, count), index)); name == "cshift" {
			return l.at(x, at)
		}
		at[d] = index
		element := l.scratch(name, x.t, nil)
		l.emit(ir.When(ir.Apply(ir.OrElse, below, above),
			l.collect(func() { l.store(element, boundary) }), l.collect(func() { l.store(element, l.at(x, at)) })...)...)
		return element
	})
}
