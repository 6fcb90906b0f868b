package fortran

import (
	"cmp"
	"math"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

func (l *lowerer) integer(n ir.Expr) value {
	t := l.usual(syntax.Integer)
	return scalar(t, ir.Exactly(l.machine(t), n))
}

func largest(t ir.Type) ir.Expr {
	if t.IsInteger() {
		_, greatest := t.Limits()
		return &ir.Const{T: t, Int: greatest}
	}
	return realConstant(t, map[ir.Type]float64{ir.F32: math.MaxFloat32, ir.F64: math.MaxFloat64}[t])
}

func (l *lowerer) inquiry(name string, args []value) value {
	x := args[0]
	switch name {
	case "kind":
		return l.integer(ir.Long(x.t.kind))
	case "present":
		return l.logical(cmp.Or(x.present, ir.True))
	case "allocated", "associated":
		l.need(x.held != nil, "this use of '%s'", name)
		return l.logical(x.held)
	case "bit_size":
		return scalar(x.t, ir.Number(l.machine(x.t), int64(8*x.t.kind)))
	case "huge":
		return scalar(x.t, largest(l.machine(x.t)))
	}
	l.need(x.t.category == syntax.Real, "this use of '%s'", name)
	machine := l.machine(x.t)
	model := map[ir.Type]struct{ digits, precision, leastExponent int }{ir.F32: {24, 6, -126}, ir.F64: {53, 15, -1022}}[machine]
	switch name {
	case "tiny":
		return scalar(x.t, realConstant(machine, math.Ldexp(1, model.leastExponent)))
	case "epsilon":
		return scalar(x.t, realConstant(machine, math.Ldexp(1, 1-model.digits)))
	case "digits":
		return l.integer(ir.Long(model.digits))
	}
	return l.integer(ir.Long(model.precision))
}

func (l *lowerer) selectedKind(name string, args []value) value {
	wanted := func(n int) int { return l.ofKind(typ{}, args[n]).kind }
	digits, exponent := wanted(0), wanted(1)
	kinds := []struct{ kind, digits, exponent int }{{4, 6, 37}, {8, 15, 307}}
	if name == "selected_int_kind" {
		digits, exponent = 0, digits+exponent
		kinds = []struct{ kind, digits, exponent int }{{1, 0, 2}, {2, 0, 4}, {4, 0, 9}, {8, 0, 18}}
	}
	for _, k := range kinds {
		if digits <= k.digits && exponent <= k.exponent {
			return l.integer(ir.Long(k.kind))
		}
	}
	return l.integer(ir.Long(16)) // or 10; kernels have neither
}

// dimension returns the index of the dimension that an argument names.
func (l *lowerer) dimension(dim value, rank int) int {
	d, ok := ir.IntValue(dim.expr)
	l.need(ok && 1 <= d && d <= int64(rank), "a dimension that is not a constant")
	return int(d) - 1
}

// extent returns a count that is not negative.
func (l *lowerer) extent(a axis) ir.Expr {
	l.need(a.count != nil, "an array of unknown size")
	if v, ok := a.count.(*ir.Var); ok && l.file.handles[v] != nil && v.T == ir.I64 && l.file.handles[v].Text != l.file.handles[v].path {
		return v // the compiler's own answer
	}
	return ir.Apply(ir.Max, a.count, zero)
}

func (l *lowerer) bound(name string, args []value) value {
	t, shape := l.ofKind(l.usual(syntax.Integer), args[2]), args[0].shape
	l.need(shape != nil, "this use of '%s'", name)
	of := func(a axis) value {
		result := a.lower
		switch {
		case name == "size":
			result = l.extent(a)
		case name == "ubound" && ir.Is(a.lower, 1):
			result = l.extent(a)
		case name == "ubound":
			result = ir.Choose(ir.Apply(ir.Gt, l.extent(a), zero), ir.Tidy(ir.Plus(a.lower, a.count, ir.Long(-1))), zero)
		case a.count != nil && !ir.Is(a.lower, 1):
			result = ir.Choose(ir.Apply(ir.Gt, a.count, zero), a.lower, one)
		}
		return scalar(t, ir.Exactly(l.machine(t), result))
	}
	switch {
	case args[1].given():
		return of(shape[l.dimension(args[1], len(shape))])
	case name == "size":
		total := one
		for _, a := range shape {
			total = ir.Apply(ir.Mul, total, l.extent(a))
		}
		return of(axis{count: total})
	}
	var items []value
	for _, a := range shape {
		items = append(items, of(a))
	}
	return l.listed(items)
}
