// Package outline describes a Fortran file as plain data: which statements can be kernels, with which
// clauses, and what every other statement does with arrays. It is all that placing directives needs to know
// of a whole program, and it can pass between processes.
package outline

import "strings"

// File is the outline of one source file. Its lines count from 1.
type File struct {
	Name string
	Text []byte
	// Fixed is set for fixed form. Width is the last column that the compiler reads, or 0.
	Fixed bool
	Width int
	// Renumber is set if the preprocessor must go on seeing the old line numbers.
	Renumber bool
	// Pins are preprocessor lines that stop a build with other macros than heddle saw.
	Pins []string
	// Unpinned names a macro whose value no such line can check, if there is one.
	Unpinned string
	// Directed is the line of a directive of the user's that may move data or start threads, or 0.
	Directed   int
	Procedures []*Procedure
}

// MainKey is the Key of the main program.
const MainKey = "(program)"

// Procedure is a procedure or the main program.
type Procedure struct {
	// Key is the same in every file, and "" if not all of it could be read. Name is what the user calls it.
	Key, Name string
	// Params starts with its result, for which the compiler may use the caller's own array.
	Params []Key
	// Hidden is set if no other file can call it.
	Hidden bool
	// Declarations is the line before which a declaration can be added, or 0.
	Declarations int
	// HostOnly says why a kernel on a device cannot call it, if none can.
	HostOnly string
	// Variables are those that its clauses can name.
	Variables map[Key]Variable
	// Large are its fixed local arrays that the back end's flag would move to the stack.
	Large []Large
	Steps []*Step
}

// Large is a large local array.
type Large struct {
	Name string
	Line int
	// Savable is set if `save` would change nothing but its place.
	Savable bool
}

// Key names a variable, or a part of one, alike in every file. A variable is "scope:name". A component follows
// after "%" if it lies within its parent, and after ">" if it has memory of its own.
type Key string

// AnyShared stands for every variable that is Shared.
const AnyShared Key = "*"

// Component returns the key of a component.
func (k Key) Component(name string, separate bool) Key {
	if separate {
		return k + ">" + Key(name)
	}
	return k + "%" + Key(name)
}

// Root returns the key of the whole variable.
func (k Key) Root() Key {
	if at := strings.IndexAny(string(k), "%>"); at >= 0 {
		return k[:at]
	}
	return k
}

// Within reports whether k lies in the other's own bytes.
func (k Key) Within(other Key) bool {
	return k.Under(other) && !strings.Contains(string(k[len(other):]), ">")
}

// Under reports whether k is the other, or a part of it at any depth.
func (k Key) Under(other Key) bool {
	rest, ok := strings.CutPrefix(string(k), string(other))
	return ok && (rest == "" || rest[0] == '%' || rest[0] == '>')
}

// Variable is what a clause can name.
type Variable struct {
	Name string
	// Holdable is set if a data region may hold it: no name outside the outline reaches it.
	Holdable bool
	// Local is set if it has no value when the procedure starts, and none is wanted when it ends.
	Local bool
	// Shared is set if a procedure that heddle has not read may reach it.
	Shared bool
	// Parent is set for a structure with components that have memory of their own.
	Parent bool
	// AssumedShape is set if it has gaps wherever the actual argument has.
	AssumedShape bool
	InCommon     bool
}

// Use is a set of things that are done with a variable.
type Use uint8

// The uses.
const (
	HostReads Use = 1 << iota
	HostWrites
	// Moves is for allocation, pointer assignment, and whatever else no data region may span.
	Moves
	// Lends is for a call that goes on using the variable after it returns.
	Lends
	// Only kernels that are chosen have these two.
	DeviceReads
	DeviceWrites

	// Unknown is what any code might do.
	Unknown = HostReads | HostWrites | Moves

	OnHost   = HostReads | HostWrites
	OnDevice = DeviceReads | DeviceWrites
)

// Has reports whether any of some uses is in the set.
func (u Use) Has(some Use) bool { return u&some != 0 }

// Step is a statement or construct.
type Step struct {
	First, Last int
	// Open is set if directives may stand before and after it.
	Open bool
	// Jumps is set if control may leave it other than at its end, or reach a label on it or in it from outside.
	Jumps bool
	// Uses and Calls leave out those of its Bodies. They come before those, and between their runs too if it Retests.
	Uses  map[Key]Use
	Calls []Call
	// Bodies are the arms of a branch, or with Repeats the body of a loop.
	Bodies           [][]*Step
	Repeats, Retests bool
	// Kernel is set if it can run in parallel. The rest describes it on the host.
	Kernel *Kernel
}

// Call is a call of a subroutine or function.
type Call struct {
	// Callee is the key of a procedure, or "" if that is not known.
	Callee string
	Args   []Arg
	// Blind is set if it is only known that the procedure may be called, and not with what.
	Blind bool
}

// Arg is a variable that a call passes.
type Arg struct {
	Key   Key
	Param int
	// Whole is set if the callee surely gets the variable itself, and not a part or a packed copy.
	Whole bool
	// Strided is set if its elements may have gaps between them.
	Strided bool
	// Cut is its text, less the single subscripts of a section. Two parts of a variable with one Cut are equal or apart.
	Cut string
}

// Kernel is a loop or array statement that can run in parallel, with the names for its clauses.
type Kernel struct {
	// Statement is set for an array statement, `where` or `forall`.
	Statement bool
	// Loops are the lines of the loops that are shared out, outermost first.
	Loops []int
	// A name may be in both First and Last, which are firstprivate and lastprivate.
	Private, First, Last, Conditional []string
	Reductions                        []Reduction
	// Recount is the loop's counter and bounds, if the counter is read later. An empty loop then gives it its last
	// value, since lastprivate leaves none after no iterations.
	Recount string
	// Worth is the condition under which threads gain, or "" if they always do.
	Worth string
	// Slight is set if it is too small to be worth a device, unless its data is there already.
	Slight bool
	// Data is what a device needs copies of, and Values the scalars that it only reads.
	Data   []Datum
	Values []Key
	// Constant names an array constant that it reads, if there is one.
	Constant string
}

// Reduction is one variable of a reduction clause.
type Reduction struct{ Op, Name string }

// Datum is one of its procedure's Variables that a kernel uses.
type Datum struct {
	Key     Key
	Written bool
	// SlicedBy is the line of the outermost loop around the kernel whose counter picks the part that it uses, or 0.
	SlicedBy int
}
