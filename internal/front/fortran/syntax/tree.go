package syntax

// Expr is an expression. Its text has no blanks.
type Expr interface{ Text() string }

type spelled string

func (s spelled) Text() string { return string(s) }

// Category is a class of types.
type Category uint8

// The classes of types.
const (
	Integer Category = iota + 1
	Real
	Complex
	Logical
	Character
	Derived
)

type (
	// Name is a name alone.
	Name string
	// Literal is a constant. Digits leaves out its kind.
	Literal struct {
		spelled
		Category Category
		Digits   string
		Kind     Expr
	}
	// Apply is X with subscripts or arguments.
	Apply struct {
		spelled
		X    Expr
		Args []Arg
	}
	// Component is X%Name.
	Component struct {
		spelled
		X    Expr
		Name string
	}
	// Operation has one operand or two. Op is in its modern spelling, and "()" for parentheses.
	Operation struct {
		spelled
		Op       string
		Operands []Expr
	}
	// Triplet is a range of subscripts or bounds. Any part may be nil.
	Triplet struct {
		spelled
		From, To, Step Expr
	}
	// Pair is a complex constant.
	Pair struct {
		spelled
		Re, Im Expr
	}
	// Constructor is an array of items. With a Loop, it is an implied do within another.
	Constructor struct {
		spelled
		Type  *Type
		Items []Expr
		Loop  *Index
	}
	// Unknown is any other expression, such as `*` or one with a coarray's image.
	Unknown struct{ spelled }
)

// Text implements Expr.
func (n Name) Text() string { return string(n) }

// Arg is an argument or a subscript.
type Arg struct {
	Keyword string
	Value   Expr
}

// Index is a variable and the values that it takes.
type Index struct {
	Name string
	Triplet
}

// Type is a type as it is written.
type Type struct {
	Category Category
	Kind     Expr // nil for the default
	Double   bool
	Length   Expr   // of characters
	Name     string // of a derived type
	Class    bool
}

// Stmt is an executable statement or construct.
type Stmt interface{ Head() *Header }

// Header is what all statements have.
type Header struct {
	*Line
	Last *Line // the same, but for a construct
	Name string
	// Directives stand just before it.
	Directives []*Line
	// SharesEnd is set for a loop whose last statement ends the loop around it too.
	SharesEnd bool
}

// Head implements Stmt.
func (h *Header) Head() *Header { return h }

// Arm is one branch. It has no Tests if it takes all that the others leave.
type Arm struct {
	*Line
	Tests []Expr
	Body  []Stmt
}

type (
	// Assign stores a value.
	Assign struct {
		Header
		To, Value Expr
	}
	// Call calls a subroutine.
	Call struct {
		Header
		Callee Expr
		Args   []Arg
	}
	// If is an if statement or construct, or with Masks a where.
	If struct {
		Header
		Arms  []Arm
		Masks bool
	}
	// Select is select case.
	Select struct {
		Header
		Value Expr
		Arms  []Arm
	}
	// Do is any loop. While is the mask of one that is Concurrent or a Forall.
	Do struct {
		Header
		Indices            []Index
		While              Expr
		Concurrent, Forall bool
		Locals             []string
		Body               []Stmt
	}
	// Block is a block or an associate construct.
	Block struct {
		Header
		Spec
		Associations []Arg
		Body         []Stmt
	}
	// Jump is exit, cycle, return or goto.
	Jump struct {
		Header
		Keyword, Construct string
		Target             int
	}
	// Continue does nothing.
	Continue struct{ Header }
	// Other is a statement that is known by its keyword at most.
	Other struct {
		Header
		Keyword string // "" if it was not understood
		Rest    string
		Jumps   bool
		// Arms are those of a select type, or the like.
		Arms []Arm
	}
)

// Attributes is a set of what declarations say of a name.
type Attributes uint32

// The attributes.
const (
	Parameter Attributes = 1 << iota
	Allocatable
	Pointer
	Target
	Optional
	Value
	Saved
	IntentIn
	IntentOut
	Contiguous
	External
	Intrinsic
	Public
	Private
	Volatile // or otherwise changed from outside
	Equivalenced
	InNamelist
	PerThread
	Pure
	Elemental
	Bound // to C
	Protected
)

// Has reports whether any of some attributes is in the set.
func (a Attributes) Has(some Attributes) bool { return a&some != 0 }

// Entity is all that a scope's declarations say of one name.
type Entity struct {
	Name string
	Type *Type // nil if it is implicit
	// Dims holds a Triplet of bounds for each dimension. To is Unknown for an assumed size.
	Dims []*Triplet
	Init Expr
	Attributes
}

// Use is a use statement.
type Use struct {
	Module string
	Only   bool
	Names  map[string]string // the module's, by the local ones
}

// TypeDef defines a derived type.
type TypeDef struct {
	Name, Extends string
	Components    []*Entity
	// Active is set if code may run when one is assigned or ends its life, or if it has parameters.
	Active bool
	// Binds is set if it has type-bound procedures.
	Binds bool
}

// Spec is the declarations of a scope.
type Spec struct {
	Uses     []Use
	Entities map[string]*Entity
	Types    map[string]*TypeDef
	// Generics lists the specific procedures of each generic name, `operator(+)` and `assignment(=)` too.
	Generics map[string][]string
	// Interfaces describes procedures that are defined elsewhere.
	Interfaces map[string]*Unit
	Commons    map[string][]string
	// Implicit has the types that first letters give. A nil one stands for implicit none.
	Implicit             map[byte]*Type
	AllPrivate, AllSaved bool
	// Unread is a declaration that was not understood, so that none of the names can be trusted.
	Unread *Line
	// Directives are those among the declarations.
	Directives []*Line
}

// UnitKind is a kind of program unit or procedure.
type UnitKind uint8

// The kinds.
const (
	Program UnitKind = iota
	Module
	Subroutine
	Function
	BlockData
)

// Unit is a program unit or a procedure.
type Unit struct {
	Kind        UnitKind
	Name        string
	First, Last *Line
	Attributes
	Params []string
	Result string
	// Parent is the module of a submodule.
	Parent string
	Spec
	Body     []Stmt
	Contains []*Unit
	// Lines are all its statements, up to those that it contains.
	Lines    []*Line
	HasEntry bool
}

// Problem is a place that could not be read.
type Problem struct {
	*Line
	Cause string
}

// File is a source file.
type File struct {
	Units    []*Unit
	Problems []Problem
}
