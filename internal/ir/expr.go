package ir

import (
	"sync/atomic"

	"heddle/internal/source"
)

// Expr is a value computed without side effects, errno aside.
type Expr interface{ Type() Type }

// Var is a variable, and as an Expr its value. Variables compare by identity.
type Var struct {
	Name string
	T    Type
	ID   int64 // rises in order of creation, to order sets of variables

	Static    bool // it outlives the call that uses it
	FileScope bool // code at the end of its file can name it
	Exposed   bool // a pointer may point to it
	Restrict  bool // while it is in scope, nothing else reaches what it points to
	Fresh     bool // it only ever holds blocks that were allocated for it alone

	PerThread bool   // each thread has its own
	Enum      bool   // its type is an enumeration
	Symbol    string // by which other files reach a static aggregate, if they can
	External  bool   // other files know it by its name
	Bytes     int64  // the size of an aggregate, where that is fixed and known

	// PartOf marks a scalar that stands for the bytes at Offset in an aggregate.
	PartOf *Var
	Offset int64

	// EntryOf marks a constant that holds another variable's value on entry to a region.
	EntryOf *Var
	// Expected, if set, is the constant that an input very likely holds.
	Expected Expr
}

var lastID atomic.Int64

// NewVar returns a new local variable.
func NewVar(name string, t Type) *Var { return &Var{Name: name, T: t, ID: lastID.Add(1)} }

// Origin is where an access stands in the user's program.
type Origin struct {
	source.Pos
	Text  string
	Calls []source.Pos // the calls through which it is reached, outermost first
}

// Field is a member of a struct. Different fields of one Owner never overlap.
type Field struct {
	Owner, Name string
	Offset      int64
	IsArray     bool
}

type (
	// Const is an integer, a null pointer, or a floating literal as it was spelled.
	Const struct {
		T       Type
		Int     int64
		Literal string
	}
	// Addr is the address of a variable.
	Addr struct{ Of *Var }
	// Offset is the address Base + Index × Stride bytes. Both factors are I64.
	Offset struct{ Base, Index, Stride Expr }
	// Member is the address of a field of the struct at Base.
	Member struct {
		Base  Expr
		Field Field
	}
	// Load is the value at an address, or as the target of an Assign that place.
	Load struct {
		Addr   Expr
		T      Type
		Origin *Origin
	}
	// Unary applies Neg, Complement or Not.
	Unary struct {
		Op Op
		X  Expr
	}
	// Binary applies an operator. Its operands have one type, but for shifts,
	// logical operators, and a real operand beside a complex one.
	Binary struct {
		Op   Op
		X, Y Expr
		T    Type
		// Wraps is set where integer overflow is defined to wrap round.
		Wraps bool
	}
	// Convert changes a value's type. To a vector type, it copies a scalar to every lane.
	Convert struct {
		X Expr
		T Type
		// Exact is set where an integer is known to keep its value.
		Exact bool
	}
	// Cond evaluates only the arm that If selects.
	Cond struct{ If, Then, Else Expr }
	// Intrinsic calls a library function whose result depends on its arguments alone.
	Intrinsic struct {
		Name  string
		Args  []Expr
		T     Type
		Errno Errno
	}
)

// Errno is a set of the values that a call may store in errno.
type Errno uint8

// The values of errno that the mathematical library stores.
const (
	DomainError Errno = 1 << iota
	RangeError
)

// Op is an operator.
type Op uint8

// The operators. Those from Min on are made only by passes, for integers.
const (
	Add Op = iota
	Sub
	Mul
	Div
	Rem
	Shl
	Shr
	And
	Or
	Xor
	Lt
	Le
	Gt
	Ge
	Eq
	Ne
	AndAlso
	OrElse
	Neg
	Complement
	Not
	Min
	Max
	FloorDiv // by a positive divisor
	Times    // a product that saturates at ±2^56, so that guards cannot overflow
)

var opNames = [...]string{
	"+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||",
	"-", "~", "!", "min", "max", "floor_div", "times",
}

func (op Op) String() string { return opNames[op] }

// Compares reports whether the operator is a comparison.
func (op Op) Compares() bool { return Lt <= op && op <= Ne }

// Mirrored returns the comparison that holds with the operands exchanged.
func (op Op) Mirrored() Op {
	switch op {
	case Lt, Le:
		return op + 2
	case Gt, Ge:
		return op - 2
	}
	return op
}

// Negated returns the comparison that holds where this one does not, NaN aside.
func (op Op) Negated() Op { return [...]Op{Ge, Gt, Le, Lt, Ne, Eq}[op-Lt] }

// Type implements Expr.
func (e *Var) Type() Type { return e.T }

// Type implements Expr.
func (e *Const) Type() Type { return e.T }

// Type implements Expr.
func (*Addr) Type() Type { return Ptr }

// Type implements Expr.
func (*Offset) Type() Type { return Ptr }

// Type implements Expr.
func (*Member) Type() Type { return Ptr }

// Type implements Expr.
func (e *Load) Type() Type { return e.T }

// Type implements Expr.
func (e *Unary) Type() Type {
	if e.Op == Not {
		return e.X.Type().Mask()
	}
	return e.X.Type()
}

// Type implements Expr.
func (e *Binary) Type() Type { return e.T }

// Type implements Expr.
func (e *Convert) Type() Type { return e.T }

// Type implements Expr.
func (e *Cond) Type() Type { return e.Then.Type() }

// Type implements Expr.
func (e *Intrinsic) Type() Type { return e.T }
