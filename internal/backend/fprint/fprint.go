// Package fprint prints the little Fortran that heddle adds to a user's file.
package fprint

import (
	"fmt"
	"strings"

	"heddle/internal/ir"
)

// Statement returns the lines of a statement, which suit either form's usual width. Its strings are short, and in apostrophes.
func Statement(label int, text string, fixed bool) string {
	const room = 64
	lines := "      "
	if label != 0 {
		lines = fmt.Sprintf("%-6d", label)
	}
	for len(text) > room {
		cut := room
		if strings.Count(text[:cut], "'")%2 == 1 { // fixed form would pad the string with blanks
			cut = strings.LastIndex(text[:cut], "'")
		}
		lines, text = lines+text[:cut]+map[bool]string{false: "&"}[fixed]+"\n     &", text[cut:]
	}
	return lines + text + "\n"
}

// A Printer prints estimates of work: integer arithmetic in 64 bits, and tests of it.
type Printer struct {
	// Name returns the text of a variable, or "" if it has none.
	Name func(*ir.Var) string
	// Intrinsic stands before the name of each intrinsic function.
	Intrinsic string
}

var logicalOperators = map[ir.Op]string{ir.AndAlso: ".and.", ir.OrElse: ".or.", ir.Ne: "/="}

// Test returns a logical expression, or "" if there is none for e.
func (p Printer) Test(e ir.Expr) string {
	switch e := e.(type) {
	case *ir.Unary:
		if e.Op == ir.Not {
			return join("(.not.%s)", p.Test(e.X))
		}
	case *ir.Binary:
		op := e.Op.String()
		if logicalOperators[e.Op] != "" {
			op = logicalOperators[e.Op]
		}
		if e.Op == ir.AndAlso || e.Op == ir.OrElse {
			return join("(%s"+op+"%s)", p.Test(e.X), p.Test(e.Y))
		} else if e.Op.Compares() {
			return join("(%s"+op+"%s)", p.number(e.X), p.number(e.Y))
		}
	}
	return join("(%s/=0)", p.number(e))
}

func (p Printer) number(e ir.Expr) string {
	if t := e.Type(); !t.IsInteger() || t.Unsigned {
		return ""
	}
	switch e := e.(type) {
	case *ir.Var:
		return join(p.Intrinsic+"int(%s,8)", p.Name(e))
	case *ir.Const:
		return fmt.Sprintf("(%d_8)", e.Int)
	case *ir.Convert:
		return p.number(e.X)
	case *ir.Unary:
		if e.Op == ir.Neg {
			return join("(-%s)", p.number(e.X))
		}
	case *ir.Cond:
		return join(p.Intrinsic+"merge(%s,%s,%s)", p.number(e.Then), p.number(e.Else), p.Test(e.If))
	case *ir.Binary:
		x, y := p.number(e.X), p.number(e.Y)
		switch n, constant := ir.IntValue(e.Y); {
		case e.Op == ir.Add, e.Op == ir.Sub, e.Op == ir.Mul:
			return join("(%s"+e.Op.String()+"%s)", x, y)
		case e.Op == ir.Times: // the work that could overflow is large enough either way
			return join("("+p.Intrinsic+"min(%s,2000000000_8)*"+p.Intrinsic+"min(%s,2000000000_8))", x, y)
		case e.Op == ir.Min, e.Op == ir.Max:
			return join(p.Intrinsic+e.Op.String()+"(%s,%s)", x, y)
		case constant && n > 0 && (e.Op == ir.Div || e.Op == ir.FloorDiv):
			return join("(%s/%s)", x, y)
		case constant && e.Op == ir.Shr:
			return join("(%s/%s)", x, p.number(ir.Long(int64(1)<<n)))
		}
	}
	return ""
}

// join fills in a format, unless a part is missing.
func join(format string, parts ...string) string {
	var text strings.Builder
	for n, piece := range strings.Split(format, "%s") {
		if text.WriteString(piece); n < len(parts) {
			if parts[n] == "" {
				return ""
			}
			text.WriteString(parts[n])
		}
	}
	return text.String()
}
