package nestgen

import "fmt"

// scalar is an arithmetic type of C.
type scalar struct {
	name     string
	tag      string // in the harness
	rank     int    // the higher of two operands' ranks gives the type of the result
	bits     int    // no value's magnitude is above 1 << bits
	unsigned bool
}

var (
	signedChar    = scalar{"signed char", "I8", 0, 7, false}
	unsignedChar  = scalar{"unsigned char", "U8", 0, 8, true}
	short         = scalar{"short", "I16", 0, 15, false}
	unsignedShort = scalar{"unsigned short", "U16", 0, 16, true}
	integer       = scalar{"int", "I32", 1, 31, false}
	unsigned      = scalar{"unsigned", "U32", 2, 32, true}
	long          = scalar{"long", "I64", 3, 63, false}
	unsignedLong  = scalar{"size_t", "U64", 4, 64, true}
	float         = scalar{"float", "F32", 5, 0, false}
	double        = scalar{"double", "F64", 6, 0, false}

	scalars = []scalar{double, float, integer, unsigned, long, unsignedLong, short, unsignedShort, signedChar, unsignedChar}
)

func (s scalar) isReal() bool { return s.rank >= float.rank }

func (s scalar) wraps() bool { return s.unsigned && s.rank > integer.rank }

// literal spells a real constant in a real type.
func (s scalar) literal(digits string) string { return digits + s.suffix() }

// suffix ends the constants and the libm functions of a real type.
func (s scalar) suffix() string {
	if s == float {
		return "f"
	}
	return ""
}

// value is an expression that can be an operand as it is.
type value struct {
	text string
	of   scalar
	bits int // as in scalar, but often tighter
}

func (s scalar) value(text string) value { return value{text, s, s.bits} }

func (v value) cast(to scalar) value {
	cast := to.value("(" + to.name + ")" + v.text)
	if !to.unsigned {
		cast.bits = min(v.bits, to.bits)
	}
	return cast
}

func common(a, b value) scalar {
	of := integer
	for _, operand := range []scalar{a.of, b.of} {
		if operand.rank > of.rank {
			of = operand
		}
	}
	return of
}

// combine applies one of + - * & | ^ and reports whether that cannot overflow.
func combine(a value, op string, b value) (value, bool) {
	result := common(a, b).value(fmt.Sprintf("(%s %s %s)", a.text, op, b.text))
	if result.of.isReal() || result.of.unsigned {
		return result, true
	}
	bits := max(a.bits, b.bits) + 1
	if op == "*" {
		bits = a.bits + b.bits
	}
	result.bits = min(bits, result.bits)
	return result, bits < result.of.bits || op == "&" || op == "|" || op == "^"
}

// arithmetic is combine, with a cast where one is needed.
func (g *gen) arithmetic(a value, op string, b value) value {
	if result, safe := combine(a, op, b); safe {
		return result
	}
	if result, safe := combine(a.cast(Choose(g, unsigned, long)), op, b); safe {
		return result
	}
	result, _ := combine(a.cast(unsignedLong), op, b)
	return result
}

// expression returns a value that can be converted to the type.
func (g *gen) expression(of scalar, depth int) value {
	switch {
	case depth == 0 || g.Pick(4) == 0:
		return g.operand(of)
	case g.OneIn(8):
		test, a, b := g.condition(), g.expression(of, depth-1), g.expression(of, depth-1)
		return selection(fmt.Sprintf("(%s ? %s : %s)", test, a.text, b.text), a, b)
	case g.OneIn(12):
		a, b := g.expression(of, depth-1), g.expression(of, depth-1)
		larger := g.define("LARGER", "#define @(a, b) ((a) > (b) ? (a) : (b))")
		return selection(fmt.Sprintf("%s(%s, %s)", larger, a.text, b.text), a, b)
	case of.isReal():
		return g.realOperation(of, g.expression(of, depth-1), depth-1)
	}
	return g.integerOperation(of, g.expression(of, depth-1), depth-1)
}

func selection(text string, a, b value) value {
	result := common(a, b).value(text)
	if !result.of.unsigned {
		result.bits = max(a.bits, b.bits)
	}
	return result
}

func (g *gen) realOperation(of scalar, a value, depth int) value {
	if !a.of.isReal() {
		a = a.cast(of)
	}
	f := of.suffix()
	switch g.Pick(10) {
	case 6:
		return common(a, of.value("")).value(fmt.Sprintf("(%s / (2 + fabs%s(%s)))", a.text, f, g.expression(of, depth).cast(of).text))
	case 7:
		// A compiler folds a constant argument with other rounding than libm's.
		call := Choose(g, "sqrt%s(fabs(%s))", "sin%s(%s)", "cos%s(%s)", "exp%s(-fabs(%s))", "log%s(1 + fabs(%s))",
			"floor%s(8 * %s)", "pow%s(fabs(%s), 0.75)", "tanh%s(%s)")
		return of.value(fmt.Sprintf(call, f, g.alpha(of)+" * "+a.text))
	case 8:
		helper := g.define("limit_"+of.name, fmt.Sprintf(
			"static %s @(%[1]s x)\n{\n    if (x < -0.5)\n        return -0.5;\n    if (x > 0.75)\n        return 1 / x;\n    return x * x;\n}", of.name))
		return of.value(helper + "(" + a.text + ")")
	case 9:
		helper := g.define("blend", "static inline double @(double x, double y) { return 0.25 * x + 0.75 * y; }")
		return double.value(fmt.Sprintf("%s(%s, %s)", helper, a.text, g.expression(of, depth).text))
	}
	return g.arithmetic(a, Choose(g, "+", "*", "-"), g.expression(of, depth))
}

func (g *gen) integerOperation(of scalar, a value, depth int) value {
	promoted := common(a, a)
	switch g.Pick(10) {
	case 6:
		return value{fmt.Sprintf("(%s %s %d)", a.text, Choose(g, ">>", "/", "%"), g.Between(2, 7)), promoted, a.bits}
	case 7:
		return unsigned.value(fmt.Sprintf("(%s << %d)", a.cast(unsigned).text, g.Between(1, 31)))
	case 8:
		divisor := g.operand(of).cast(unsignedChar).text
		return value{fmt.Sprintf("(%s ? %s / %[1]s : 0)", divisor, a.text), promoted, a.bits}
	case 9:
		helper := g.define("hash", "static unsigned @(unsigned x)\n{\n    if (x % 5 == 0)\n        return x;\n    x *= 2654435761u;\n    return x ^ x >> 15;\n}")
		return unsigned.value(helper + "(" + a.text + ")")
	}
	return g.arithmetic(a, Choose(g, "+", "*", "-", "^", "+", "|", "&"), g.expression(of, depth))
}

// operand returns a leaf that can be converted to the type.
func (g *gen) operand(of scalar) value {
	var v value
	switch kind := g.Pick(10); {
	case kind >= 7 && len(g.scope.values) > 0:
		v = Choose(g, g.scope.values...)
	case kind == 6 && len(g.counters) > 0:
		c := Choose(g, g.counters...)
		v = value{c.name, c.of, 8}
	case kind == 5 && of.isReal():
		v = of.value(Choose(g, of.literal("0.5"), of.literal("0.3"), g.alpha(of)))
	case kind == 5:
		v = value{fmt.Sprint(g.Between(1, 99)), integer, 7}
	default:
		v = g.load(of)
	}
	if v.of.isReal() && !of.isReal() {
		// fmax turns a NaN into its other argument.
		return value{fmt.Sprintf("(int)fmin(fmax(100 * %s, -999), 999)", v.text), integer, 10}
	}
	return v
}

// condition returns a test that is true for a fair share of the iterations.
func (g *gen) condition() string {
	if len(g.counters) > 0 && g.OneIn(3) {
		a, b := Choose(g, g.counters...).bound().signed(), Choose(g, g.counters...).bound().signed()
		return Choose(g, fmt.Sprintf("%s %% 3 != 1", a), fmt.Sprintf("%s > 2", a), fmt.Sprintf("%s + %s < %s", a, b, g.arg("m")),
			fmt.Sprintf("%s != %s", a, g.counters[0].bound().signed().plus(1)))
	}
	v := g.load(g.scope.favourite)
	test := fmt.Sprintf("%s %s", v.text, Choose(g, "& 1", "% 3 == 0", "> 2"))
	if v.of.isReal() {
		test = fmt.Sprintf("%s %s", v.text, Choose(g, "> 0", "< 0.25", ">= -0.5", "!= 0"))
	}
	if g.OneIn(6) {
		return fmt.Sprintf("(%s) %s (%s)", test, Choose(g, "&&", "||"), g.condition())
	}
	return test
}
