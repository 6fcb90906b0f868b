package ir

import (
	"cmp"
	"math"
)

// The constructors in this file fold integer constants. They never touch
// floating-point arithmetic.

// True and False are conditions.
var (
	True  Expr = &Const{T: I32, Int: 1}
	False Expr = &Const{T: I32}
)

// Long returns an I64 constant.
func Long[N int | int64 | uint8](v N) Expr { return &Const{T: I64, Int: int64(v)} }

// Number returns the small integer v in any arithmetic type.
func Number(t Type, v int64) Expr { return To(t, &Const{T: I32, Int: v}) }

// IntValue returns the value of an integer constant.
func IntValue(e Expr) (int64, bool) {
	c, ok := e.(*Const)
	if !ok || !c.T.IsInteger() {
		return 0, false
	}
	return c.Int, true
}

// Is reports whether e is the integer constant v.
func Is(e Expr, v int64) bool {
	c, ok := IntValue(e)
	return ok && c == v
}

// To converts x to type t.
func To(t Type, x Expr) Expr { return convert(t, x, false) }

// Exactly converts an integer that is known to fit in t.
func Exactly(t Type, x Expr) Expr { return convert(t, x, true) }

func convert(t Type, x Expr, exact bool) Expr {
	from := x.Type()
	if from == t {
		return x
	}
	if t.IsInteger() && from.IsInteger() && t.Lanes == 0 {
		if v, ok := IntValue(x); ok {
			return &Const{T: t, Int: t.Wrap(v)}
		}
		exact = exact || t.Holds(from)
		if inner, ok := x.(*Convert); ok && inner.Exact {
			return convert(t, inner.X, exact)
		}
		return &Convert{X: x, T: t, Exact: exact}
	}
	return &Convert{X: x, T: t}
}

// Apply returns x op y, in the type of x. Unsigned arithmetic wraps.
func Apply(op Op, x, y Expr) Expr {
	t := x.Type()
	switch {
	case op.Compares() || op == AndAlso || op == OrElse:
		t = t.Mask()
	case y.Type().Kind == Complex:
		t = y.Type()
	}
	return fold(&Binary{Op: op, X: x, Y: y, T: t, Wraps: t.Unsigned})
}

func fold(e *Binary) Expr {
	x, xKnown := IntValue(e.X)
	y, yKnown := IntValue(e.Y)
	if xKnown && yKnown {
		if v, ok := evaluate(e.Op, x, y, e.X.Type()); ok {
			return &Const{T: e.T, Int: e.T.Wrap(v)}
		}
	}
	switch op := e.Op; {
	case xKnown && (op == AndAlso && x == 0 || op == OrElse && x != 0):
		return NonZero(e.X)
	case xKnown && (op == AndAlso || op == OrElse):
		return NonZero(e.Y)
	case yKnown && (op == AndAlso && y != 0 || op == OrElse && y == 0):
		return NonZero(e.X)
	case yKnown && y == 0 && (op == Add || op == Sub),
		yKnown && y == 1 && (op == Mul || op == Div || op == FloorDiv || op == Times):
		return e.X
	case xKnown && (x == 0 && op == Add || x == 1 && (op == Mul || op == Times)):
		return e.Y
	case (op == Min || op == Max) && Same(e.X, e.Y):
		return e.X
	case (op == Le || op == Eq) && e.X.Type() == I64 && Same(e.X, e.Y) && !Risky(e.X):
		return True
	}
	return e
}

func evaluate(op Op, x, y int64, t Type) (int64, bool) {
	order := cmp.Compare(x, y)
	if t.Unsigned {
		order = cmp.Compare(uint64(x), uint64(y))
	}
	if op.Compares() {
		holds := [...]bool{order < 0, order <= 0, order > 0, order >= 0, order == 0, order != 0}
		if holds[op-Lt] {
			return 1, true
		}
		return 0, true
	}
	ordinary := t != U64 || x >= 0 && y >= 0
	switch {
	case op == Add:
		return x + y, true
	case op == Sub:
		return x - y, true
	case op == Mul, op == Times && math.Abs(float64(x)*float64(y)) < 1<<55:
		return x * y, true
	case op == And:
		return x & y, true
	case op == Or:
		return x | y, true
	case op == Xor:
		return x ^ y, true
	case op == Min && ordinary:
		return min(x, y), true
	case op == Max && ordinary:
		return max(x, y), true
	case op == Div && y != 0 && ordinary:
		return x / y, true
	case op == Rem && y != 0 && ordinary:
		return x % y, true
	case op == FloorDiv && y > 0:
		return (x - (x%y+y)%y) / y, true
	case op == Shl && 0 <= y && y < 8*int64(t.Size):
		return x << y, true
	case op == Shr && 0 <= y && y < 8*int64(t.Size) && ordinary:
		return x >> y, true
	}
	return 0, false
}

// NonZero returns the condition that x is not zero, as 0 or 1.
func NonZero(x Expr) Expr {
	switch x := x.(type) {
	case *Binary:
		if x.Op.Compares() || x.Op == AndAlso || x.Op == OrElse {
			return x
		}
	case *Unary:
		if x.Op == Not {
			return x
		}
	}
	if x.Type() == Ptr {
		return Apply(Ne, x, &Const{T: Ptr})
	}
	return Apply(Ne, x, Number(x.Type(), 0))
}

// Prefix returns op x.
func Prefix(op Op, x Expr) Expr {
	if v, ok := IntValue(x); ok {
		switch op {
		case Not:
			return Apply(Eq, x, Number(x.Type(), 0))
		case Neg:
			v = -v
		default:
			v = ^v
		}
		return &Const{T: x.Type(), Int: x.Type().Wrap(v)}
	}
	if test, ok := x.(*Binary); ok && op == Not && test.Op.Compares() && !test.X.Type().IsFloating() {
		return Apply(test.Op.Negated(), test.X, test.Y)
	}
	if inner, ok := x.(*Unary); ok && op == Not && inner.Op == Not && x.Type().Lanes == 0 {
		return NonZero(inner.X)
	}
	return &Unary{op, x}
}

// Choose returns cond ? then : otherwise.
func Choose(cond, then, otherwise Expr) Expr {
	if v, ok := IntValue(cond); ok {
		if v != 0 {
			return then
		}
		return otherwise
	}
	return &Cond{cond, then, otherwise}
}

// Fold combines one or more values with an operator, from the left.
func Fold(op Op, first Expr, rest ...Expr) Expr {
	for _, x := range rest {
		first = Apply(op, first, x)
	}
	return first
}

// Plus returns the sum of I64 values.
func Plus(first Expr, rest ...Expr) Expr { return Fold(Add, first, rest...) }

// Minus returns x - y.
func Minus(x, y Expr) Expr { return Apply(Sub, x, y) }

// All returns the conjunction of conditions.
func All(conds ...Expr) Expr { return Fold(AndAlso, True, conds...) }

// CeilDiv returns x / y rounded up, for a positive y.
func CeilDiv(x, y Expr) Expr { return Apply(FloorDiv, Plus(x, Minus(y, Long(1))), y) }

// RoundUp returns the least multiple of a positive y that is not below x.
func RoundUp(x, y Expr) Expr { return Apply(Mul, CeilDiv(x, y), y) }

// Advance returns the address base + index × stride bytes.
func Advance(base, index, stride Expr) Expr {
	if inner, ok := base.(*Offset); ok && Same(inner.Stride, stride) {
		return Advance(inner.Base, Plus(inner.Index, index), stride)
	}
	return &Offset{base, index, stride}
}

// At returns the place of type t at an address.
func At(address Expr, t Type, origin *Origin) Expr {
	direct := address
	if o, ok := address.(*Offset); ok && Is(o.Index, 0) {
		direct = o.Base
	}
	if a, ok := direct.(*Addr); ok && a.Of.T == t {
		return a.Of
	}
	return &Load{address, t, origin}
}

// Element returns element index of the array of t that base points to.
// For a vector type, index counts lanes.
func Element(base Expr, t Type, index Expr) *Load {
	return &Load{Addr: Advance(base, index, Long(t.Size)), T: t}
}

// Within returns the condition that the I64 value x is one of the integer type t.
func Within(x Expr, t Type) Expr {
	least, greatest := t.Limits()
	switch t {
	case I64:
		return True
	case U64:
		return Apply(Ge, x, Long(0))
	}
	return All(Apply(Ge, x, Long(least)), Apply(Le, x, Long(greatest)))
}

// IsAddressValue reports whether e turns a pointer into an integer.
func IsAddressValue(e Expr) bool {
	c, ok := e.(*Convert)
	return ok && c.X.Type() == Ptr
}

// Zero returns 0 or a null pointer.
func Zero(t Type) Expr {
	if t == Ptr {
		return &Const{T: t}
	}
	return Number(t, 0)
}

// Unmatched starts the name of an intrinsic that can be analysed, but that no kernel would compute bit for bit.
// The rest of the name says what it is.
const Unmatched = "unmatched: "

// Intrinsics on vectors, which only plans make.
const (
	PackLanes    = "vector.pack"    // a vector of its arguments
	PickLane     = "vector.pick"    // one lane of a vector
	ShuffleLanes = "vector.shuffle" // the lanes of two vectors that the other arguments number
	AnyLane      = "vector.any"     // whether a mask has a lane set
)
