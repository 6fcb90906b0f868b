package c

import (
	"fmt"
	"strings"

	"modernc.org/cc/v4"

	"heddle/internal/ir"
)

// scalarType returns the IR type of a C type. Arrays are not decayed.
func scalarType(t cc.Type) (ir.Type, bool) {
	if t.VectorSize() > 0 || hasAttribute(t, "mode") || hasAttribute(t, "ext_vector_type") {
		return ir.Type{}, false
	}
	switch t.Kind() {
	case cc.Bool:
		return ir.Truth, true
	case cc.Enum:
		return scalarType(t.(*cc.EnumType).UnderlyingType())
	case cc.Char, cc.SChar, cc.UChar, cc.Short, cc.UShort, cc.Int, cc.UInt, cc.Long, cc.ULong, cc.LongLong, cc.ULongLong:
		return ir.Type{Kind: ir.Int, Size: uint8(t.Size()), Unsigned: !cc.IsSignedInteger(t)}, true
	case cc.Float, cc.Double, cc.LongDouble:
		return ir.Type{Kind: ir.Float, Size: uint8(t.Size())}, true
	case cc.ComplexFloat, cc.ComplexDouble, cc.ComplexLongDouble:
		return ir.Type{Kind: ir.Complex, Size: uint8(t.Size())}, true
	case cc.Ptr:
		return ir.Ptr, true
	}
	return ir.Type{}, false
}

func hasAttribute(t cc.Type, name string) bool {
	a := t.Attributes()
	return a != nil && (a.IsAttrSet(name) || a.IsAttrSet("__"+name+"__"))
}

func isVolatile(t cc.Type) bool {
	if d := t.Typedef(); d != nil && (d.IsVolatile() || d.IsAtomic()) {
		return true
	}
	return t.Attributes() != nil && t.Attributes().IsVolatile()
}

// element returns what a pointer points to or an array holds, or nil.
func element(t cc.Type) cc.Type {
	switch t := t.(type) {
	case *cc.PointerType:
		return t.Elem()
	case *cc.ArrayType:
		return t.Elem()
	}
	return nil
}

// promoted applies the integer promotions (C11 6.3.1.1).
func promoted(x ir.Expr) ir.Expr {
	if t := x.Type(); t.IsInteger() && t.Size < 4 {
		return ir.To(ir.I32, x)
	}
	return x
}

// balanced applies the usual arithmetic conversions (C11 6.3.1.8), which leave a real operand real.
func balanced(x, y ir.Expr) (ir.Expr, ir.Expr) {
	x, y = promoted(x), promoted(y)
	a, b := x.Type(), y.Type()
	if !a.IsFloating() && !b.IsFloating() {
		if b.Size > a.Size || b.Size == a.Size && b.Unsigned {
			a = b
		}
		return ir.To(a, x), ir.To(a, y)
	}
	precision := max(realSize(a), realSize(b))
	widen := func(e ir.Expr) ir.Expr {
		if e.Type().Kind == ir.Complex {
			return ir.To(ir.Type{Kind: ir.Complex, Size: 2 * precision}, e)
		}
		return ir.To(ir.Type{Kind: ir.Float, Size: precision}, e)
	}
	return widen(x), widen(y)
}

func realSize(t ir.Type) uint8 {
	switch t.Kind {
	case ir.Float:
		return t.Size
	case ir.Complex:
		return t.Size / 2
	}
	return 0
}

// sizeOf returns the bytes in a type, which for a variable-length array is an expression.
func (l *lowerer) sizeOf(t cc.Type) ir.Expr {
	array, ok := t.(*cc.ArrayType)
	switch {
	case !ok:
		return ir.Long(max(t.Size(), 1))
	case array.IsVLA():
		return ir.Apply(ir.Mul, l.length(array), l.sizeOf(array.Elem()))
	}
	return ir.Apply(ir.Mul, ir.Long(array.Len()), l.sizeOf(array.Elem()))
}

// fixedSize returns the bytes in a type, or 0 if they are not known here.
func fixedSize(t cc.Type) int64 {
	if array, ok := t.(*cc.ArrayType); ok {
		if array.IsVLA() || array.IsIncomplete() {
			return 0
		}
		return max(array.Len(), 0) * fixedSize(array.Elem())
	}
	return max(t.Size(), 0)
}

// length returns the variable that holds a variable-length array's length.
func (l *lowerer) length(array *cc.ArrayType) *ir.Var {
	node := array.SizeExpression()
	if l.lengths[node] == nil {
		l.lengths[node] = ir.NewVar(l.lengthName(node), ir.I64)
	}
	return l.lengths[node]
}

// lengthName spells a length as the user did, so that it can stand within a formula.
func (l *lowerer) lengthName(size cc.ExpressionNode) string {
	switch size.(type) {
	case nil:
		return "*"
	case *cc.PrimaryExpression, *cc.PostfixExpression:
		return l.quote(size).Text
	}
	return "(" + l.quote(size).Text + ")"
}

// fixLengths evaluates the lengths that a declaration or cast writes down between two offsets.
func (l *lowerer) fixLengths(t cc.Type, from int) {
	for ; t != nil; t = element(t) {
		if array, ok := t.(*cc.ArrayType); ok && array.IsVLA() && array.SizeExpression() != nil &&
			array.SizeExpression().Position().Offset >= from {
			l.emit(&ir.Declare{Var: l.length(array)}, ir.Set(l.length(array), ir.To(ir.I64, l.value(array.SizeExpression()))))
		}
	}
}

// nameLengths spells the lengths in the type of a variable by sizeof, since the
// expressions that gave them may have changed since.
func (l *lowerer) nameLengths(names map[*ir.Var]string, spelling string, t cc.Type) {
	for ; t != nil; t, spelling = element(t), spelling+"[0]" {
		if array, ok := t.(*cc.ArrayType); ok && array.IsVLA() {
			names[l.length(array)] = fmt.Sprintf("(sizeof %[1]s[0] ? sizeof %[1]s / sizeof %[1]s[0] : 0)", spelling)
		}
	}
}

// fieldOf fails for a member that shares its bytes with another.
func (l *lowerer) fieldOf(f *cc.Field, owner cc.Type) (ir.Field, bool) {
	s, ok := owner.(*cc.StructType)
	if !ok || f == nil || f.IsBitfield() {
		return ir.Field{}, false
	}
	if d := f.Declarator(); d == nil || d.IsVolatile() || d.IsAtomic() || f.Offset()%int64(max(f.Type().Align(), 1)) != 0 {
		return ir.Field{}, false
	}
	direct := false
	var name strings.Builder
	for i := range s.NumFields() {
		member := s.FieldByIndex(i)
		fmt.Fprintf(&name, "%s@%d ", member.Name(), member.Offset())
		direct = direct || member.Name() == f.Name() && member.Offset() == f.Offset()
	}
	// Structs with the same members at the same places are one type, in any file.
	if l.owners[name.String()] == "" {
		l.owners[name.String()] = fmt.Sprintf("%x", hash(name.String()))
	}
	return ir.Field{Owner: l.owners[name.String()], Name: f.Name(), Offset: f.Offset(), IsArray: f.Type().Kind() == cc.Array}, direct
}

// maxLeaves bounds the aggregates that are copied or initialised one scalar at a time.
const maxLeaves = 128

// leaf is one scalar within an aggregate.
type leaf struct {
	offset int64
	t      ir.Type
	at     func(base ir.Expr) ir.Expr // its address, given the aggregate's
}

func (l *lowerer) leaves(t cc.Type) ([]leaf, bool) {
	var all []leaf
	add := func(t cc.Type, offset int64, step func(ir.Expr) ir.Expr) bool {
		inner, ok := l.leaves(t)
		for _, x := range inner {
			all = append(all, leaf{offset + x.offset, x.t, func(base ir.Expr) ir.Expr { return x.at(step(base)) }})
		}
		return ok && len(all) <= maxLeaves
	}
	switch t := t.(type) {
	case *cc.StructType:
		for i := range t.NumFields() {
			f := t.FieldByIndex(i)
			field, ok := l.fieldOf(f, t)
			if !ok || !add(f.Type(), f.Offset(), func(base ir.Expr) ir.Expr { return &ir.Member{Base: base, Field: field} }) {
				return nil, false
			}
		}
	case *cc.ArrayType:
		size := t.Elem().Size()
		for i := range t.Len() {
			if !add(t.Elem(), i*size, func(base ir.Expr) ir.Expr { return ir.Advance(base, ir.Long(i), ir.Long(size)) }) {
				return nil, false
			}
		}
	default:
		scalar, ok := scalarType(t)
		return []leaf{{0, scalar, func(base ir.Expr) ir.Expr { return base }}}, ok && !isVolatile(t)
	}
	return all, len(all) > 0
}
