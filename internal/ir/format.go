package ir

import (
	"strconv"
	"strings"
)

// Key returns a string that is equal for equal expressions.
func Key(e Expr) string {
	var b strings.Builder
	writeKey(&b, e)
	return b.String()
}

func writeKey(b *strings.Builder, e Expr) {
	if v, ok := e.(*Var); ok {
		// The fixed width makes keys sort in order of creation.
		b.WriteString(strconv.FormatInt(1<<40+v.ID, 32))
		return
	}
	t := e.Type()
	b.WriteString(head(e))
	b.Write([]byte{':', 'a' + byte(t.Kind), 'a' + t.Size, 'a' + t.Lanes})
	if t.Unsigned {
		b.WriteByte('u')
	}
	b.WriteByte('(')
	for _, x := range Operands(e) {
		writeKey(b, x)
		b.WriteByte(',')
	}
	b.WriteByte(')')
}

// head is what sets a node apart from others with the same type and operands.
func head(e Expr) string {
	switch e := e.(type) {
	case *Const:
		return "#" + strconv.FormatInt(e.Int, 10) + e.Literal
	case *Addr:
		return "&" + Key(e.Of)
	case *Offset:
		return "[]"
	case *Member:
		return e.Field.Owner + "." + e.Field.Name
	case *Load:
		return "@"
	case *Unary:
		return e.Op.String()
	case *Binary:
		return e.Op.String()
	case *Cond:
		return "?"
	case *Intrinsic:
		return e.Name
	}
	return ""
}

// Same reports whether two expressions are equal.
func Same(a, b Expr) bool {
	if a == b {
		return true
	}
	_, aIsVar := a.(*Var)
	_, bIsVar := b.(*Var)
	if aIsVar || bIsVar || a.Type() != b.Type() || head(a) != head(b) {
		return false
	}
	x, y := Operands(a), Operands(b)
	if len(x) != len(y) {
		return false
	}
	for i := range x {
		if !Same(x[i], y[i]) {
			return false
		}
	}
	return true
}

// Describe returns an expression as a message shows it, without conversions.
func Describe(e Expr) string {
	var parts []string
	for _, x := range Operands(e) {
		text := Describe(x)
		if inner, ok := x.(*Binary); ok && inner.Op < Min {
			text = "(" + text + ")"
		}
		parts = append(parts, text)
	}
	switch e := e.(type) {
	case *Var:
		return e.Name
	case *Const:
		if e.Literal != "" {
			return e.Literal
		}
		return strconv.FormatInt(e.Int, 10)
	case *Addr:
		return e.Of.Name
	case *Member:
		return parts[0] + "." + e.Field.Name
	case *Load:
		if e.Origin != nil {
			return e.Origin.Text
		}
	case *Unary:
		return e.Op.String() + parts[0]
	case *Binary:
		if e.Op < Min {
			return parts[0] + " " + e.Op.String() + " " + parts[1]
		}
		return e.Op.String() + "(" + strings.Join(parts, ", ") + ")"
	case *Cond:
		return parts[0] + " ? " + parts[1] + " : " + parts[2]
	case *Intrinsic:
		return e.Name + "(" + strings.Join(parts, ", ") + ")"
	}
	return parts[0]
}
