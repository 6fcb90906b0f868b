package fortran

import (
	"fmt"
	"math"
	"strings"
)

// kind is a type of the language.
type kind struct {
	name    string
	code    string  // in the names of the harness
	stem    string  // of its arrays' names
	suffix  string  // of its constants
	convert string  // a format that converts to it
	bound   float64 // on the magnitude of what is stored
}

var (
	double  = kind{"real(8)", "r8", "a", "d0", "real(%s, 8)", 2}
	single  = kind{"real", "r4", "f", "", "real(%s)", 2}
	integer = kind{"integer", "i4", "ia", "", "int(%s)", 1000}
	long    = kind{"integer(8)", "i8", "la", "_8", "int(%s, 8)", 1000}
	cmplx   = kind{"complex(8)", "c8", "z", "d0", "cmplx(%s, kind=8)", 2}
	logical = kind{"logical", "l4", "mask", "", "%s", 1}
)

// unbounded is more than any sum reaches.
const unbounded = 2e9

func (k kind) isInteger() bool { return k == integer || k == long }

// stored is a variable of the kind.
func (k kind) stored(text string) expr { return expr{text, k, k.bound, primary} }

// level is how loosely an expression binds.
type level int

const (
	primary level = iota
	power
	product
	sum
)

type expr struct {
	text  string
	of    kind
	bound float64 // on its magnitude
	level level
}

// within returns the text, in parentheses if it binds more loosely than l.
func (e expr) within(l level) string {
	if e.level > l {
		return "(" + e.text + ")"
	}
	return e.text
}

func call(of kind, bound float64, name string, args ...expr) expr {
	var texts []string
	for _, a := range args {
		texts = append(texts, a.text)
	}
	return expr{name + "(" + strings.Join(texts, ", ") + ")", of, bound, primary}
}

func plus(a expr, op string, b expr) expr {
	return expr{a.text + " " + op + " " + b.within(product), a.of, a.bound + b.bound, sum}
}

func times(a, b expr) expr {
	return expr{a.within(product) + "*" + b.within(power), a.of, a.bound * b.bound, product}
}

// over divides by a value of magnitude at least 1.
func over(a, b expr) expr {
	return expr{a.within(product) + "/" + b.within(power), a.of, a.bound, product}
}

func raised(a expr, exponent string, most float64) expr {
	return expr{a.within(primary) + "**" + exponent, a.of, math.Pow(max(a.bound, 1), most), power}
}

func converted(of kind, e expr) expr {
	return expr{fmt.Sprintf(of.convert, e.text), of, e.bound + 1, primary}
}

// literal is a constant. For an integer kind, value must be whole.
func literal(of kind, value float64) expr {
	text := fmt.Sprintf("%.0f", value)
	if !of.isInteger() {
		text = strings.TrimRight(fmt.Sprintf("%.12f", value), "0")
	}
	if value < 0 {
		return expr{text + of.suffix, of, -value, sum}
	}
	return expr{text + of.suffix, of, value, primary}
}

// awayFromZero is at least 1.
func awayFromZero(e expr) expr { return plus(literal(e.of, 1), "+", call(e.of, e.bound, "abs", e)) }

func (g *gen) drawKind() kind {
	if g.pointed != (kind{}) && !g.OneIn(6) {
		return g.pointed
	}
	of := choose(g, double, double, double, double, double, single, single, integer, integer, long, cmplx, logical)
	if of == cmplx && g.NoComplex {
		return double
	}
	return of
}

func (g *gen) drawReal() kind { return choose(g, double, double, single) }

func (g *gen) drawOrdered() kind { return choose(g, double, double, single, integer, long) }

// constant is never zero.
func (g *gen) constant(of kind) expr {
	switch {
	case of == logical:
		return of.stored(choose(g, ".false.", ".true."))
	case of == cmplx:
		return of.stored(choose(g, "(0.3d0, 0.7d0)", "(0d0, -1d0)"))
	case of.isInteger():
		return literal(of, choose(g, 1., 2, 3, 7, -5, 64))
	}
	return literal(of, choose(g, 0.5, 0.3, 1, 1.7, -0.9, 0.1))
}

// fit makes the magnitude of e at most bound, and keeps most of its bits.
func (g *gen) fit(e expr, bound float64) expr {
	switch {
	case e.bound <= bound || e.of == logical:
		return e
	case e.of.isInteger():
		return call(e.of, bound, choose(g, "mod", "modulo"), e, literal(e.of, bound-3))
	case e.of == cmplx || e.bound <= 64*bound && !g.OneIn(6):
		return times(literal(e.of, math.Exp2(-math.Ceil(math.Log2(e.bound/bound)))), e)
	case g.OneIn(3):
		return call(e.of, bound, "max", literal(e.of, -bound), call(e.of, 0, "min", e, literal(e.of, bound)))
	}
	return call(e.of, bound, choose(g, "mod", "modulo"), e, literal(e.of, bound*0.85))
}

// value is an expression that may be stored.
func (g *gen) value(of kind) expr { return g.fit(g.expr(of, g.Between(1, 3)), of.bound) }

// varying is like expr, but has the shape of the axes, and is never constant.
func (g *gen) varying(of kind, depth int) expr {
	switch {
	case of == logical:
		return g.condition()
	case depth == 0 || g.OneIn(2):
		return g.operand(of)
	case g.OneIn(2):
		return times(g.operand(of), g.expr(of, depth-1))
	}
	return plus(g.operand(of), choose(g, "+", "-"), g.expr(of, depth-1))
}

// expr is small enough that the product of two cannot overflow.
func (g *gen) expr(of kind, depth int) expr {
	if of == logical {
		return g.condition()
	}
	if depth == 0 {
		return g.leaf(of)
	}
	// Operations take at least one operand that is not constant: the compiler folds in other ways than it computes.
	a := g.expr(of, depth-1)
	if !strings.Contains(a.text, "(") || a.text[0] == '(' {
		a = plus(g.operand(of), "-", a)
	}
	other := func() expr { return g.expr(of, g.Pick(depth)) }
	var e expr
	switch choice := g.Pick(12); {
	case choice < 3:
		e = plus(a, choose(g, "+", "-"), g.mixed(of, g.Pick(depth)))
	case choice < 5:
		e = times(a, g.mixed(of, g.Pick(depth)))
	case choice == 5:
		b := other()
		e = call(of, max(a.bound, b.bound), "merge", a, b, g.comparison())
	case choice == 6:
		e = expr{"-" + a.within(product), of, a.bound, sum}
	case of == cmplx:
		e = g.complexOperation(a, other)
	case of.isInteger():
		e = g.integerOperation(a, other)
	default:
		e = g.realOperation(a, other)
	}
	return g.fit(e, 30*of.bound)
}

// mixed is an operand that the compiler converts to the kind.
func (g *gen) mixed(of kind, depth int) expr {
	if g.OneIn(4) {
		switch of {
		case cmplx:
			return g.expr(double, depth)
		case double:
			return g.expr(single, depth)
		case single:
			return g.fit(g.expr(integer, depth), 10)
		case long:
			return g.expr(integer, depth)
		}
	}
	return g.expr(of, depth)
}

func (g *gen) complexOperation(a expr, other func() expr) expr {
	switch g.Pick(4) {
	case 0:
		return times(a, other())
	case 1:
		return call(cmplx, a.bound, "conjg", a)
	case 2:
		return raised(g.fit(a, 2), "2", 2)
	}
	return over(a, call(cmplx, 0, "cmplx", g.operand(double), awayFromZero(g.operand(double)), literal(integer, 8)))
}

func (g *gen) integerOperation(a expr, other func() expr) expr {
	of := a.of
	divisor := func() expr { return choose(g, g.constant(of), awayFromZero(g.leaf(of))) }
	switch g.Pick(8) {
	case 0:
		return over(a, divisor())
	case 1:
		b := divisor()
		return call(of, b.bound, choose(g, "mod", "modulo"), a, b)
	case 2:
		b := other()
		return call(of, a.bound+b.bound, choose(g, "max", "min", "dim", "sign"), a, b)
	case 3:
		b := other()
		return call(of, 2*(a.bound+b.bound), choose(g, "iand", "ior", "ieor"), a, b)
	case 4:
		return call(of, 4*a.bound, "ishft", call(of, 0, "abs", a), literal(integer, choose(g, 1., 2, -1, -3)))
	case 5:
		return raised(g.fit(a, 100), choose(g, "2", "3"), 3)
	}
	x := times(g.varying(g.drawReal(), 1), literal(integer, 10))
	return plus(a, "+", converted(of, call(integer, x.bound+1, choose(g, "nint", "int", "floor", "ceiling"), x)))
}

func (g *gen) realOperation(a expr, other func() expr) expr {
	of := a.of
	switch choice := g.Pick(14); {
	case choice < 2:
		return over(a, awayFromZero(other()))
	case choice == 2:
		return call(of, a.bound+1, "sqrt", call(of, 0, "abs", a))
	case choice == 3:
		return call(of, a.bound+2, choose(g, "max", "min"), a, g.constant(of))
	case choice == 4:
		// Which of two zeros is the greater is unspecified, so a constant is added.
		b := other()
		return plus(call(of, max(a.bound, b.bound), choose(g, "max", "min"), a, b), "+", g.constant(of))
	case choice == 5:
		b := other()
		return call(of, a.bound+b.bound, choose(g, "sign", "dim"), a, b)
	case choice == 6:
		return call(of, 2, choose(g, "mod", "modulo"), a, g.constant(of))
	case choice == 7:
		return call(of, a.bound+1, choose(g, "abs", "aint", "anint"), a)
	case choice == 8:
		return raised(g.fit(a, 2), choose(g, "2", "3", "4", "step"), 4)
	case choice == 9:
		return raised(awayFromZero(a), choose(g, "(-1)", "(-2)", "(-step)"), 0)
	case choice < 12 || g.Exact:
		return g.function(a, other())
	case choice == 12:
		return raised(awayFromZero(g.fit(a, 1)), choose(g, "5", "7", "1.7"+of.suffix, "0.5"+of.suffix, "2."+of.suffix), 7)
	}
	if g.OneIn(4) {
		return call(of, a.bound, "log", awayFromZero(a))
	}
	return call(of, 8, choose(g, "exp", "sin", "cos", "tanh", "atan"), g.fit(a, 2))
}

func (g *gen) leaf(of kind) expr {
	switch choice := g.Pick(16); {
	case choice == 7 || choice == 8:
		return g.constant(of)
	case choice == 9 && of == double:
		return of.stored("alpha")
	case choice == 10 && len(g.counters) > 0:
		return g.fit(converted(of, expr{choose(g, g.counters...).name, integer, float64(limits[g.rank] + 1), primary}), 30*of.bound)
	case choice == 11 && of == double && !g.NoComplex:
		if g.OneIn(3) && !g.Exact {
			return call(of, 2, "abs", g.operand(cmplx))
		}
		return call(of, 2, choose(g, "real", "aimag"), g.operand(cmplx))
	case choice == 11:
		return g.fit(converted(of, g.operand(choose(g, double, single))), 30*of.bound)
	case choice == 12 && g.room() > 0 && g.OneIn(2):
		return g.fit(g.reduction(of), of.bound)
	case choice > 12 || choice == 6:
		for i := range g.values {
			if v := g.values[len(g.values)-1-i]; v.of == of && !g.OneIn(3) {
				return v
			}
		}
	}
	return g.operand(of)
}

func (g *gen) comparison() expr {
	of := g.drawOrdered()
	if g.OneIn(6) {
		return g.operand(logical)
	}
	relation := choose(g, ">", "<", ">=", "<=", "/=", "==", ".gt.", ".le.")
	return expr{g.operand(of).text + " " + relation + " " + g.leaf(of).text, logical, 1, product}
}

// condition has the shape of the axes.
func (g *gen) condition() expr {
	c := g.comparison()
	switch choice := g.Pick(8); {
	case choice == 5:
		c.text = ".not. " + c.text
	case choice == 6:
		c.text += choose(g, " .and. ", " .or. ", " .neqv. ", " .eqv. ") + g.comparison().text
	case choice == 7 && g.room() > 0 && len(g.axes) == 0:
		return g.reduction(logical)
	}
	return c
}

// reduction is an intrinsic that reduces a section to a scalar.
func (g *gen) reduction(of kind) (e expr) {
	rank := g.Between(1, min(g.room(), g.rank))
	g.along(rank, func() { e = g.reduce(of, "") })
	return e
}

// reduce applies an intrinsic along the axes, or along the one that dim names.
func (g *gen) reduce(of kind, dim string) expr {
	reducer := func(name string, bound float64, args ...expr) expr {
		e := call(of, bound, name, args...)
		e.text = strings.TrimSuffix(e.text, ")") + dim
		if name != "dot_product" && args[0].of != logical && g.OneIn(3) {
			e.text += ", mask=" + g.comparison().text
		}
		e.text += ")"
		return e
	}
	vector := len(g.axes) == 1
	switch choice := g.Pick(8); {
	case of == logical:
		return reducer(choose(g, "any", "all"), 1, g.comparison())
	case of == cmplx:
		return converted(of, g.fit(g.reduce(double, dim), 1))
	case choice == 3 && vector:
		return reducer("dot_product", unbounded, g.operand(of), g.fit(g.varying(of, 1), 10))
	case choice == 4:
		// An empty section gives the largest number of the kind.
		name := choose(g, "max", "min")
		limit := literal(of, map[string]float64{"max": -of.bound, "min": of.bound}[name])
		return call(of, of.bound, name, limit, reducer(name+"val", 0, g.fit(g.varying(of, 1), of.bound)))
	case choice == 5 && of == integer:
		return reducer("count", unbounded, g.comparison())
	case choice == 5 && of == double:
		return reducer("product", unbounded, plus(literal(of, 1), "+", times(literal(of, 0.0001), g.operand(of))))
	case choice == 6 && of == integer && (vector || dim != ""):
		if dim == "" {
			dim = ", dim=1"
		}
		return reducer(choose(g, "maxloc", "minloc"), unbounded, g.operand(g.drawOrdered()))
	}
	return reducer("sum", unbounded, g.fit(g.varying(of, 1), 10*of.bound))
}
