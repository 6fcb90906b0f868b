package fortran

import (
	"math"
	"strconv"
	"strings"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

func (l *lowerer) literal(e *syntax.Literal) value {
	t := l.usual(e.Category)
	switch {
	case e.Category == syntax.Character:
		return value{t: typ{category: syntax.Character, kind: 1}}
	case e.Kind != nil:
		t.kind = l.constant(e.Kind)
	case e.Category == syntax.Real && strings.Contains(e.Digits, "d"):
		t.kind = l.scope.source.Dialect.Double
	case e.Category == syntax.Real && strings.Contains(e.Digits, "q"):
		t.kind = 16
	}
	machine, ok := t.machine()
	switch {
	case !ok:
		return value{t: t}
	case e.Category == syntax.Logical:
		return scalar(t, ir.Number(machine, map[string]int64{".true.": 1}[e.Digits]))
	case e.Category == syntax.Integer:
		n, err := strconv.ParseInt(e.Digits, 10, 64)
		l.need(err == nil && machine.Wrap(n) == n, "the constant %s", e.Digits)
		return scalar(t, &ir.Const{T: machine, Int: n})
	}
	x, err := strconv.ParseFloat(strings.Replace(e.Digits, "d", "e", 1), 8*t.kind)
	l.need(err == nil, "the constant %s", e.Digits)
	return scalar(t, realConstant(machine, x))
}

// realConstant returns a finite number, rounded to a type.
func realConstant(t ir.Type, x float64) ir.Expr {
	if math.Signbit(x) {
		return ir.Prefix(ir.Neg, realConstant(t, -x))
	}
	if t == ir.F32 {
		x = float64(float32(x))
	}
	text := strconv.FormatFloat(x, 'g', -1, 8*int(t.Size))
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return &ir.Const{T: t, Literal: text + map[ir.Type]string{ir.F32: "f"}[t]}
}

// realValue undoes realConstant.
func realValue(e ir.Expr) (float64, bool) {
	switch e := e.(type) {
	case *ir.Unary:
		x, ok := realValue(e.X)
		return -x, ok && e.Op == ir.Neg
	case *ir.Const:
		x, err := strconv.ParseFloat(strings.TrimSuffix(e.Literal, "f"), 8*int(e.T.Size))
		return x, err == nil
	}
	return 0, false
}

// folded returns e, or its value if that is x and an ordinary number of e's type.
func folded(e ir.Expr, x float64) ir.Expr {
	if size := math.Abs(x); x == 0 || 0x1p-126 <= size && size <= math.MaxFloat32 || e.Type() == ir.F64 && 0x1p-1022 <= size && size <= math.MaxFloat64 {
		return realConstant(e.Type(), x)
	}
	return e
}

// apply is ir.Apply, with real constants folded. Doubles hold each result of two floats exactly enough to round it once more.
func apply(op ir.Op, x, y ir.Expr) ir.Expr {
	if t := x.Type(); t.IsInteger() && t.Size < 4 { // as in C, so that vectors agree
		wide := ir.Apply(op, ir.To(ir.I32, x), ir.To(ir.I32, y))
		if op.Compares() {
			return wide
		}
		return ir.To(t, wide)
	}
	e := ir.Apply(op, x, y)
	a, aKnown := realValue(x)
	b, bKnown := realValue(y)
	if aKnown && bKnown && op <= ir.Div {
		return folded(e, [...]float64{a + b, a - b, a * b, a / b}[op])
	}
	return e
}

// convert is ir.To, with constants folded.
func convert(t ir.Type, x ir.Expr) ir.Expr {
	e := ir.To(t, x)
	if n, ok := ir.IntValue(x); ok && t.Kind == ir.Float && max(n, -n) < 1<<53 {
		return folded(e, float64(n))
	}
	switch a, ok := realValue(x); {
	case ok && t.Kind == ir.Float:
		return folded(e, a)
	case ok && math.Abs(a) < 1<<31:
		return ir.To(t, ir.Long(int64(a)))
	}
	return e
}
