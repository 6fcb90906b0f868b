package fortran

import (
	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// Each operation here gives the bits that gfortran's does.

var operators = map[string]ir.Op{
	"+": ir.Add, "-": ir.Sub, "*": ir.Mul, "/": ir.Div, "<": ir.Lt, "<=": ir.Le, ">": ir.Gt, ">=": ir.Ge, "==": ir.Eq, "/=": ir.Ne,
	".eqv.": ir.Eq, ".neqv.": ir.Ne, ".and.": ir.AndAlso, ".or.": ir.OrElse,
}

func (t typ) isNumeric() bool { return syntax.Integer <= t.category && t.category <= syntax.Complex }

// commonType returns the type in which two numbers are combined.
func commonType(a, b typ) typ {
	switch {
	case a.category == syntax.Integer && b.category != a.category:
		return b
	case b.category == syntax.Integer && b.category != a.category:
		return a
	}
	return typ{category: max(a.category, b.category), kind: max(a.kind, b.kind)}
}

func (l *lowerer) operation(e *syntax.Operation) value {
	args := []value{l.expr(e.Operands[0])}
	if e.Op == "()" {
		if v := args[0]; v.shape != nil {
			return array(v.t, v.shape, v.element)
		}
		return value{t: args[0].t, expr: args[0].expr, part: args[0].part}
	}
	if op := operators[e.Op]; (op == ir.AndAlso || op == ir.OrElse) && args[0].expr != nil && args[0].t.category == syntax.Logical {
		return l.shortCircuit(op, args[0], e.Operands[1])
	}
	for _, operand := range e.Operands[1:] {
		args = append(args, l.expr(operand))
	}
	_, known := operators[e.Op]
	last := args[len(args)-1]
	if logical := e.Op[0] == '.'; !known && e.Op != "**" && e.Op != ".not." ||
		logical && (args[0].t.category != syntax.Logical || last.t.category != syntax.Logical) || !logical && (!args[0].t.isNumeric() || !last.t.isNumeric()) {
		l.need(args[0].t.category != syntax.Character, "character data")
		return l.overloaded("operator("+e.Op+")", args)
	}
	return l.elemental(args, func(args []value) value {
		if len(args) == 1 {
			return l.unary(e.Op, args[0])
		}
		return l.binary(e.Op, args[0], args[1])
	})
}

// shortCircuit evaluates the second operand only if it matters. The standard does not promise that, but programs count on it.
func (l *lowerer) shortCircuit(op ir.Op, x value, second syntax.Expr) value {
	var y value
	before := l.collect(func() { l.mayDisturb = nil; y = l.expr(second) })
	l.need(y.t.category == syntax.Logical, "this operator")
	if before == nil || y.shape != nil {
		l.emit(before...)
		return l.elemental([]value{x, y}, func(args []value) value { return l.logical(ir.Apply(op, l.truth(args[0]), l.truth(args[1]))) })
	}
	result := l.copied(l.truth(x))
	matters := ir.NonZero(result)
	if op == ir.OrElse {
		matters = ir.Prefix(ir.Not, matters)
	}
	l.emit(ir.When(matters, append(before, l.collect(func() { l.set(result, l.truth(y)) })...))...)
	return l.logical(result)
}

func (l *lowerer) unary(op string, x value) value {
	switch {
	case op == ".not.":
		return l.logical(ir.Prefix(ir.Not, l.truth(x)))
	case op == "+":
		return value{t: x.t, expr: x.expr, part: x.part}
	case x.t.category == syntax.Complex:
		re, im := l.parts(x)
		return pair(x.t, ir.Prefix(ir.Neg, re), ir.Prefix(ir.Neg, im))
	case x.t.category == syntax.Integer && x.t.kind < 4:
		return scalar(x.t, apply(ir.Sub, ir.Zero(l.machine(x.t)), x.expr))
	}
	return scalar(x.t, ir.Prefix(ir.Neg, l.number(x)))
}

func (l *lowerer) binary(name string, x, y value) value {
	op, t := operators[name], commonType(x.t, y.t)
	switch {
	case name == "**":
		return l.power(x, y)
	case t.category == syntax.Logical:
		return l.logical(ir.Apply(op, l.truth(x), l.truth(y)))
	case t.category == syntax.Complex:
		return l.complexBinary(op, l.converted(x, t), l.converted(y, t))
	}
	result := apply(op, l.number(l.converted(x, t)), l.number(l.converted(y, t)))
	if op.Compares() {
		return l.logical(result)
	}
	return scalar(t, result)
}

// converted returns a value as assignment would store it in a type.
func (l *lowerer) converted(v value, t typ) value {
	if v.t == t {
		return v
	}
	l.need(v.t.isNumeric() && t.isNumeric() || v.t.category == syntax.Logical && t.category == syntax.Logical, "this conversion")
	return l.elemental([]value{v}, func(args []value) value {
		re, im := args[0], scalar(t.real(), nil)
		if v.t.category == syntax.Complex {
			re, im = l.partOf(args[0], "re"), l.partOf(args[0], "im")
		} else if t.category == syntax.Complex {
			im.expr = realConstant(l.machine(t.real()), 0)
		}
		if t.category == syntax.Complex {
			return pair(t, convert(l.machine(t.real()), l.number(re)), convert(l.machine(t.real()), l.number(im)))
		}
		return scalar(t, convert(l.machine(t), l.number(re)))
	})
}

// parts returns those of a complex number, in a form that is cheap to repeat.
func (l *lowerer) parts(z value) (re, im ir.Expr) {
	return l.share(l.number(l.partOf(z, "re"))), l.share(l.number(l.partOf(z, "im")))
}

// complexBinary follows -fcx-fortran-rules: Smith's division, and no second look at a product that is NaN.
func (l *lowerer) complexBinary(op ir.Op, x, y value) value {
	a, b := l.parts(x)
	c, d := l.parts(y)
	mul := func(x, y ir.Expr) ir.Expr { return apply(ir.Mul, x, y) }
	l.need(op != ir.Mul && op != ir.Div || !ir.IsConstant(a) || !ir.IsConstant(b) || !ir.IsConstant(c) || !ir.IsConstant(d) || isZero(d) || isZero(b) && op == ir.Mul,
		"a product of complex constants, which the compiler rounds only once")
	switch op {
	case ir.Eq:
		return l.logical(ir.All(ir.Apply(op, a, c), ir.Apply(op, b, d)))
	case ir.Ne:
		return l.logical(ir.Apply(ir.OrElse, ir.Apply(op, a, c), ir.Apply(op, b, d)))
	case ir.Add, ir.Sub:
		return pair(x.t, apply(op, a, c), apply(op, b, d))
	case ir.Mul:
		return pair(x.t, apply(ir.Sub, mul(a, c), mul(b, d)), apply(ir.Add, mul(a, d), mul(b, c)))
	}
	swaps := l.share(ir.Apply(ir.Lt, library("fabs", c), library("fabs", d)))
	if isZero(d) {
		swaps = ir.False
	}
	pick := func(then, otherwise ir.Expr) ir.Expr { return l.share(ir.Choose(swaps, then, otherwise)) }
	small, large := pick(c, d), pick(d, c)
	ratio := l.share(apply(ir.Div, small, large))
	divisor := l.share(apply(ir.Add, mul(small, ratio), large))
	scaled, other := pick(a, b), pick(b, a)
	product := l.share(mul(other, ratio))
	im := ir.Choose(swaps, apply(ir.Sub, product, scaled), apply(ir.Sub, scaled, product))
	return pair(x.t, apply(ir.Div, apply(ir.Add, mul(scaled, ratio), other), divisor), apply(ir.Div, im, divisor))
}

func isZero(e ir.Expr) bool {
	x, ok := realValue(e)
	return ok && x == 0
}

// library returns the call of a function of C's mathematical library, in the precision of its first argument.
func library(name string, args ...ir.Expr) ir.Expr {
	if args[0].Type() == ir.F32 {
		name += "f"
	}
	return &ir.Intrinsic{Name: name, Args: args, T: args[0].Type()}
}

// unmatched returns a value that depends on the arguments alone, but that no kernel can compute.
func (l *lowerer) unmatched(what string, t typ, args ...value) value {
	call := &ir.Intrinsic{Name: ir.Unmatched + what}
	for _, arg := range args {
		if arg.t.category == syntax.Complex {
			re, im := l.parts(arg)
			call.Args = append(call.Args, re, im)
		} else {
			call.Args = append(call.Args, l.number(arg))
		}
	}
	if t.category == syntax.Complex {
		call.T = l.machine(t.real())
		return pair(t, call, call)
	}
	call.T = l.machine(t)
	return scalar(t, call)
}

func (l *lowerer) power(x, y value) value {
	t := commonType(x.t, y.t)
	x = l.converted(x, t)
	n, constant := ir.IntValue(y.expr)
	switch base, known := ir.IntValue(x.expr); {
	case y.t.category != syntax.Integer && t.category == syntax.Real, t.category == syntax.Real && constant && ir.IsConstant(l.number(x)) && n != 2:
		return scalar(t, library("pow", l.number(x), l.number(l.converted(y, t))))
	case constant && t.category == syntax.Integer && 0 <= n && n < 64:
		return l.powerBySquares(x, n)
	case constant && t.category == syntax.Real && -1 <= n && n <= 2, constant && t.category == syntax.Complex && n == 2:
		return l.reciprocalIf(n < 0, l.powerBySquares(x, max(n, -n)))
	case constant && t.category == syntax.Real && !l.scope.source.Dialect.ExpandsPowers && max(n, -n) < 1<<20:
		return l.reciprocalIf(n < 0, l.powerBySquares(x, max(n, -n)))
	case constant && t.category == syntax.Real && max(n, -n) < int64(len(powerSteps)):
		return l.reciprocalIf(n < 0, l.powerByChain(max(n, -n), map[int64]value{1: l.snapshot(x)}))
	case known && base == -1:
		machine := l.machine(t)
		odd := ir.NonZero(apply(ir.And, l.number(y), ir.Number(y.expr.Type(), 1)))
		return scalar(t, ir.Choose(odd, ir.Number(machine, -1), ir.Number(machine, 1)))
	case known && base == 2 && t.kind >= 4:
		machine, by := l.machine(t), l.share(l.number(l.converted(y, t)))
		return scalar(t, ir.Choose(ir.Apply(ir.Lt, by, ir.Zero(machine)), ir.Zero(machine), ir.Apply(ir.Shl, ir.Number(machine, 1), by)))
	}
	return l.unmatched("a power whose exponent is a variable integer, or of a complex number", t, x, y)
}

func (l *lowerer) reciprocalIf(wanted bool, x value) value {
	if !wanted {
		return x
	}
	return l.binary("/", scalar(typ{category: syntax.Integer, kind: 4}, ir.True), x)
}

// powerBySquares multiplies in the order of libgcc's __powidf2.
func (l *lowerer) powerBySquares(x value, n int64) value {
	if n == 0 {
		return l.converted(scalar(typ{category: syntax.Integer, kind: 4}, ir.True), x.t)
	}
	var product *value
	for ; ; x = l.binary("*", x, x) {
		if x.expr != nil {
			x = scalar(x.t, l.share(x.expr))
		}
		if factor := x; n%2 == 1 {
			if product != nil {
				factor = l.binary("*", *product, x)
			}
			product = &factor
		}
		if n /= 2; n == 0 {
			return *product
		}
	}
}

// powerSteps gives, for each exponent, the larger of the two that gcc adds to reach it.
var powerSteps = [...]int64{0, 1, 1, 2, 2, 3, 3, 4, 4, 6, 5, 6, 6, 10, 7, 9, 8, 16, 9, 16, 10, 12, 11, 13, 12, 17, 13, 18, 14, 24, 15, 26, 16}

func (l *lowerer) powerByChain(n int64, powers map[int64]value) value {
	if _, known := powers[n]; !known {
		powers[n] = l.snapshot(l.binary("*", l.powerByChain(n-powerSteps[n], powers), l.powerByChain(powerSteps[n], powers)))
	}
	return powers[n]
}

// choice returns cond ? x : y for scalars of one type.
func (l *lowerer) choice(cond ir.Expr, x, y value) value {
	if x.part != nil {
		return value{t: x.t, part: func(name string) value {
			a := x.part(name)
			l.need(a.shape == nil, "a choice between values that hold arrays")
			return l.choice(cond, a, l.partOf(y, name))
		}}
	}
	return scalar(x.t, ir.Choose(cond, l.number(x), l.number(y)))
}
