package ir

import (
	"strconv"
	"strings"
)

// LiteralValue returns the value of a number as it is written, or 0 for any other expression.
func LiteralValue(e Expr) float64 {
	switch e := e.(type) {
	case *Convert:
		if e.T.IsFloating() {
			return LiteralValue(e.X)
		}
	case *Unary:
		if e.Op == Neg && !e.X.Type().Unsigned {
			return -LiteralValue(e.X)
		}
	case *Const:
		value, _ := strconv.ParseFloat(strings.TrimRight(e.Literal, "fF"), 64)
		return value + float64(e.Int)
	}
	return 0
}
