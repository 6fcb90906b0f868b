package fortran

import (
	"math"
	"slices"
	"strings"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// An intrinsic takes its arguments in the order of its keywords. One that is absent has no type.
type intrinsic struct {
	keywords string
	lower    func(l *lowerer, name string, args []value) value
}

func (v value) given() bool { return v.t.category != 0 }

// specificNames are those of old, with the generic names that do the same.
var specificNames = map[string]string{
	"iabs": "abs", "cabs": "abs", "cdabs": "abs", "zabs": "abs", "alog": "log", "alog10": "log10", "amod": "mod", "isign": "sign", "idim": "dim",
	"amax1": "max", "dmax1": "max", "max0": "max", "amin1": "min", "dmin1": "min", "min0": "min", "ifix": "int", "idint": "int", "idnint": "nint",
	"dint": "aint", "dnint": "anint", "float": "real", "sngl": "real", "dfloat": "dble", "dreal": "dble", "dimag": "aimag", "imag": "aimag",
	"and": "iand", "or": "ior", "xor": "ieor", "lshift": "shiftl", "rshift": "shifta",
}

// inLibrary names C's function for each that gfortran leaves to it.
var inLibrary = map[string]string{"gamma": "tgamma", "bessel_j0": "j0", "bessel_j1": "j1", "bessel_y0": "y0", "bessel_y1": "y1", "aint": "trunc", "anint": "round"}

// intrinsicNamed returns an intrinsic function and its generic name. It has no lower if there is none.
func intrinsicNamed(name string) (intrinsic, string) {
	if generic := specificNames[name]; generic != "" {
		name = generic
	} else if rest, ok := strings.CutPrefix(name, "d"); ok &&
		slices.Contains(strings.Fields("abs sqrt exp log log10 sin cos tan asin acos atan atan2 sinh cosh tanh erf erfc gamma mod sign dim conjg"), rest) {
		name = rest
	}
	each := func(keywords string, f func(*lowerer, string, []value) value) intrinsic {
		return intrinsic{keywords, func(l *lowerer, name string, args []value) value {
			return l.elemental(args, func(args []value) value { return f(l, name, args) })
		}}
	}
	switch name {
	case "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "asin", "acos", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
		"erf", "erfc", "gamma", "log_gamma", "erfc_scaled", "bessel_j0", "bessel_j1", "bessel_y0", "bessel_y1", "isnan", "spacing", "fraction":
		return each("x", (*lowerer).mathematical), name
	case "atan", "atan2":
		return each("y x", (*lowerer).mathematical), name
	case "hypot":
		return each("x y", (*lowerer).mathematical), name
	case "int", "real", "dble", "nint", "floor", "ceiling", "aint", "anint", "logical":
		return each("a kind", (*lowerer).conversion), name
	case "cmplx", "dcmplx":
		return each("x y kind", (*lowerer).complexNumber), name
	case "abs", "aimag", "conjg":
		return each("a", (*lowerer).magnitude), name
	case "mod", "modulo":
		return each("a p", (*lowerer).remainder), name
	case "sign", "dim":
		return each("a b", (*lowerer).signed), name
	case "max", "min":
		return each("", (*lowerer).extremeOf), name
	case "merge":
		return each("tsource fsource mask", func(l *lowerer, _ string, args []value) value { return l.choice(l.truth(args[2]), args[0], args[1]) }), name
	case "iand", "ior", "ieor", "not", "ishft", "shiftl", "shiftr", "shifta", "btest", "ibset", "ibclr", "ibits", "popcnt":
		return each("i j len", (*lowerer).bitwise), name
	case "kind", "huge", "tiny", "epsilon", "digits", "precision", "bit_size", "present", "allocated", "associated":
		return intrinsic{"x", (*lowerer).inquiry}, name
	case "selected_real_kind", "selected_int_kind":
		return intrinsic{"p r", (*lowerer).selectedKind}, name
	case "size", "lbound", "ubound":
		return intrinsic{"array dim kind", (*lowerer).bound}, name
	case "sum", "product", "maxval", "minval", "maxloc", "minloc":
		return intrinsic{"array dim mask", (*lowerer).reduction}, name
	case "any", "all", "count":
		return intrinsic{"mask dim", (*lowerer).reduction}, name
	case "dot_product":
		return intrinsic{"vector_a vector_b", (*lowerer).dotProduct}, name
	case "transpose", "spread":
		return intrinsic{"source dim ncopies", (*lowerer).rearranged}, name
	case "reshape":
		return intrinsic{"source shape", (*lowerer).reshaped}, name
	case "cshift":
		return intrinsic{"array shift dim", (*lowerer).shifted}, name
	case "eoshift":
		return intrinsic{"array shift boundary dim", (*lowerer).shifted}, name
	}
	return intrinsic{}, name
}

// otherIntrinsics are those that heddle does not follow, and that no procedure in another file replaces.
var otherIntrinsics = strings.Fields(`matmul norm2 pack unpack transfer findloc shape random_number random_seed rand irand ran srand cpu_time
	system_clock date_and_time move_alloc mvbits len len_trim trim index scan verify char achar ichar iachar adjustl adjustr repeat
	amax0 amin0 max1 min1 csqrt cexp clog csin ccos dprod exponent scale nearest rrspacing set_exponent ishftc leadz trailz poppar
	range radix minexponent maxexponent null sizeof loc second etime dtime time flush exit abort system getarg iargc sleep gamma lgamma`)

func (l *lowerer) intrinsicCall(in intrinsic, name string, actuals []argument) value {
	keywords := strings.Fields(in.keywords)
	args := make([]value, max(len(keywords), len(actuals)))
	for n, actual := range actuals {
		if actual.keyword != "" && in.keywords != "" {
			n = slices.Index(keywords, actual.keyword)
		}
		l.need(n >= 0 && (n < len(keywords) || in.keywords == ""), "these arguments of '%s'", name)
		l.need(actual.present == nil || name == "present" || n == 0 || n < len(keywords) && !strings.Contains("dim mask kind boundary y", keywords[n]),
			"an optional argument that is passed on to '%s'", name)
		args[n] = actual.value
	}
	return in.lower(l, name, args)
}

func (l *lowerer) mathematical(name string, args []value) value {
	x := args[0]
	if len(args) == 2 && args[1].given() {
		return scalar(x.t, library(strings.Replace(name, "atan", "atan2", map[bool]int{true: 1}[name == "atan"]), l.number(x), l.number(args[1])))
	}
	switch constant, known := realValue(x.expr); {
	case x.t.category == syntax.Complex:
		return l.unmatched("'"+name+"' of a complex number", x.t, x)
	case name == "isnan":
		return l.logical(&ir.Intrinsic{Name: name, Args: []ir.Expr{l.number(x)}, T: ir.I32})
	case name == "log_gamma", name == "erfc_scaled", name == "spacing", name == "fraction":
		return l.unmatched("'"+name+"'", x.t, x)
	case name == "sqrt" && known && constant >= 0:
		return scalar(x.t, realConstant(x.expr.Type(), math.Sqrt(constant)))
	case inLibrary[name] != "":
		name = inLibrary[name]
	}
	return scalar(x.t, library(name, l.number(x)))
}

// ofKind returns a type with the kind that an argument gives, if it is there.
func (l *lowerer) ofKind(t typ, kind value) typ {
	if kind.given() {
		n, ok := ir.IntValue(kind.expr)
		l.need(ok, "this kind")
		t.kind = int(n)
	}
	return t
}

func (l *lowerer) conversion(name string, args []value) value {
	x, t := args[0], l.usual(syntax.Integer)
	switch name {
	case "logical":
		t.category = syntax.Logical
	case "dble":
		t = typ{category: syntax.Real, kind: l.scope.source.Dialect.Double}
	case "real":
		if t = l.usual(syntax.Real); x.t.category == syntax.Complex {
			t = x.t.real()
		}
	case "aint", "anint":
		x, t = l.mathematical(name, args[:1]), x.t
	case "nint", "floor", "ceiling":
		rounding := map[string]string{"nint": "round", "floor": "floor", "ceiling": "ceil"}[name]
		if constant, known := realValue(x.expr); known {
			x = scalar(x.t, realConstant(x.expr.Type(), map[string]func(float64) float64{"round": math.Round, "floor": math.Floor, "ceil": math.Ceil}[rounding](constant)))
		} else {
			x = scalar(x.t, library(rounding, l.number(x)))
		}
	}
	x = l.converted(x, l.ofKind(t, args[1]))
	return scalar(x.t, x.expr)
}

func (l *lowerer) complexNumber(name string, args []value) value {
	t := l.ofKind(l.usual(syntax.Complex), args[2])
	if name == "dcmplx" {
		t.kind = l.scope.source.Dialect.Double
	}
	if !args[1].given() {
		return value{t: t, part: l.converted(args[0], t).part}
	}
	return pair(t, l.number(l.converted(args[0], t.real())), l.number(l.converted(args[1], t.real())))
}

func (l *lowerer) magnitude(name string, args []value) value {
	x := args[0]
	if x.t.category == syntax.Complex {
		switch re, im := l.parts(x); name {
		case "aimag":
			return scalar(x.t.real(), im)
		case "conjg":
			return pair(x.t, re, ir.Prefix(ir.Neg, im))
		default:
			return scalar(x.t.real(), library("hypot", re, im))
		}
	}
	n := l.number(x)
	if constant, known := realValue(n); known {
		return scalar(x.t, realConstant(n.Type(), math.Abs(constant)))
	}
	if constant, known := ir.IntValue(n); known {
		return scalar(x.t, ir.To(n.Type(), ir.Long(max(constant, -constant))))
	}
	switch n.Type() {
	case ir.F32, ir.F64:
		return scalar(x.t, library("fabs", n))
	case ir.I64:
		return scalar(x.t, library("labs", n))
	}
	return scalar(x.t, ir.To(n.Type(), library("abs", ir.To(ir.I32, n))))
}

// operands returns two numbers in their common type, in a form that is cheap to repeat.
func (l *lowerer) operands(x, y value) (t typ, a, b ir.Expr) {
	t = commonType(x.t, y.t)
	return t, l.share(l.number(l.converted(x, t))), l.share(l.number(l.converted(y, t)))
}

func (l *lowerer) remainder(name string, args []value) value {
	t, a, p := l.operands(args[0], args[1])
	nought := convert(a.Type(), zero)
	rest, exact := apply(ir.Rem, a, p), nought
	if t.category == syntax.Real {
		rest, exact = library("fmod", a, p), library("copysign", nought, p)
	}
	if name == "mod" {
		return scalar(t, rest)
	}
	if rest = l.share(rest); ir.Is(apply(ir.Gt, p, nought), 1) {
		return scalar(t, ir.Choose(apply(ir.Lt, rest, nought), apply(ir.Add, rest, p), rest))
	}
	differ := ir.Apply(ir.Ne, apply(ir.Lt, a, nought), apply(ir.Lt, p, nought))
	return scalar(t, ir.Choose(apply(ir.Ne, rest, nought), ir.Choose(differ, apply(ir.Add, rest, p), rest), exact))
}

func (l *lowerer) signed(name string, args []value) value {
	t, a, b := l.operands(args[0], args[1])
	nought := convert(a.Type(), zero)
	switch {
	case name == "dim":
		excess := l.share(apply(ir.Sub, a, b))
		return scalar(t, ir.Choose(apply(ir.Le, excess, nought), nought, excess))
	case t.category == syntax.Real:
		return scalar(t, library("copysign", a, b))
	}
	size := l.share(l.magnitude("abs", []value{scalar(t, a)}).expr)
	return scalar(t, ir.Choose(apply(ir.Ge, b, nought), size, apply(ir.Sub, nought, size)))
}

// extremeOf lowers max and min. Of two zeros, or with a NaN, gfortran's choice varies; it mostly takes a constant, as this does.
func (l *lowerer) extremeOf(name string, args []value) value {
	op, result := map[string]ir.Op{"max": ir.Gt, "min": ir.Lt}[name], args[0]
	for _, arg := range args[1:] {
		t, kept, taken := l.operands(result, arg)
		if ir.IsConstant(taken) {
			kept, taken = taken, kept
		}
		takes := apply(op, taken, kept)
		x, xKnown := realValue(taken)
		if y, yKnown := realValue(kept); xKnown && yKnown {
			takes = map[bool]ir.Expr{true: ir.True, false: ir.False}[op == ir.Gt && x > y || op == ir.Lt && x < y]
		}
		result = scalar(t, ir.Choose(takes, taken, kept))
	}
	return result
}

func (l *lowerer) bitwise(name string, args []value) value {
	t, machine := args[0].t, l.machine(args[0].t)
	l.need(t.category == syntax.Integer && t.kind >= 4, "'%s' of this kind", name)
	bits := machine
	bits.Unsigned = true
	x, unit := l.share(l.number(args[0])), ir.Number(bits, 1)
	switch name {
	case "not":
		return scalar(t, ir.Prefix(ir.Complement, x))
	case "popcnt":
		count := &ir.Intrinsic{Name: "popcountl", Args: []ir.Expr{ir.To(ir.U64, ir.To(bits, x))}, T: ir.I32}
		return l.converted(scalar(typ{category: syntax.Integer, kind: 4}, count), l.usual(syntax.Integer))
	case "iand", "ior", "ieor":
		t, a, b := l.operands(scalar(t, x), args[1])
		return scalar(t, ir.Apply(map[string]ir.Op{"iand": ir.And, "ior": ir.Or, "ieor": ir.Xor}[name], a, b))
	}
	by := l.share(ir.To(machine, l.number(args[1])))
	// Unlike C's, these shifts may be by the whole width.
	shift := func(op ir.Op, x, by ir.Expr) ir.Expr {
		return ir.Choose(ir.Apply(ir.Lt, by, ir.Number(machine, int64(8*t.kind))), ir.Apply(op, ir.To(bits, x), ir.To(bits, by)), ir.Zero(bits))
	}
	bit := ir.To(machine, ir.Apply(ir.Shl, unit, ir.To(bits, by)))
	var result ir.Expr
	switch name {
	case "btest":
		return l.logical(ir.NonZero(ir.Apply(ir.And, x, bit)))
	case "ibset":
		result = ir.Apply(ir.Or, x, bit)
	case "ibclr":
		result = ir.Apply(ir.And, x, ir.Prefix(ir.Complement, bit))
	case "ibits":
		result = ir.Apply(ir.And, shift(ir.Shr, x, by), ir.Minus(shift(ir.Shl, unit, ir.To(machine, l.number(args[2]))), unit))
	case "shiftl":
		result = shift(ir.Shl, x, by)
	case "shiftr":
		result = shift(ir.Shr, x, by)
	case "shifta":
		last := ir.Number(machine, int64(8*t.kind-1))
		result = ir.Apply(ir.Shr, x, ir.Choose(ir.Apply(ir.Lt, by, last), by, last))
	default:
		result = ir.Choose(ir.Apply(ir.Ge, by, ir.Zero(machine)), shift(ir.Shl, x, by), shift(ir.Shr, x, ir.Prefix(ir.Neg, by)))
	}
	return scalar(t, ir.To(machine, result))
}
