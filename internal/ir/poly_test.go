package ir

import (
	"testing"

	"pgregory.net/rapid"
)

var unknowns = []*Var{NewVar("x", I64), NewVar("y", I64), NewVar("z", I64)}

// integerExpr draws an I64 expression that passes through narrower and unsigned types.
func integerExpr(t *rapid.T, depth int) Expr {
	if depth == 0 {
		return rapid.SampledFrom([]Expr{unknowns[0], unknowns[1], unknowns[2], Long(-3), Long(1), Long(250)}).Draw(t, "leaf")
	}
	through := rapid.SampledFrom([]Type{I64, U64, U8, {Kind: Int, Size: 4, Unsigned: true}}).Draw(t, "type")
	op := rapid.SampledFrom([]Op{Add, Sub, Mul}).Draw(t, "op")
	return To(I64, Apply(op, To(through, integerExpr(t, depth-1)), To(through, integerExpr(t, depth-1))))
}

func valueAt(t *rapid.T, e Expr, at Bindings) int64 {
	value, ok := IntValue(at.In(e))
	if !ok {
		t.Fatalf("%s is not a constant", Describe(at.In(e)))
	}
	return value
}

func TestPolynomialsKeepValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := Bindings{}
		for _, v := range unknowns {
			at[v] = Long(rapid.IntRange(-300, 300).Draw(t, v.Name))
		}
		e, divisor := integerExpr(t, 2), PolyOf(integerExpr(t, 1), nil)
		p := PolyOf(e, nil)
		if got, want := valueAt(t, p.Expr(), at), valueAt(t, e, at); got != want {
			t.Fatalf("%s is %d, but its polynomial is %d", Describe(e), want, got)
		}
		if len(divisor) > 0 {
			if q, r := p.Divide(divisor); !q.Mul(divisor).Add(r).Equal(p) {
				t.Fatalf("dividing %s by %s loses terms", Describe(p.Expr()), Describe(divisor.Expr()))
			}
		}
	})
}
