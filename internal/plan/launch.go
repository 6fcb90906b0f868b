package plan

import (
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// The statements of a plan for devices. All else in such a plan runs on the host.
type (
	// Open starts the run.
	Open struct {
		Arrays []RemoteArray
		// These estimate the launches' work on one processor, their time on a device, and their number.
		OnHost, OnDevice, Launches ir.Expr
	}
	// Launch runs a kernel over all of its axes.
	Launch struct {
		*Kernel
		// Values are those of the kernel's Params.
		Values []ir.Expr
		// Lo, Hi and Step belong to the axes.
		Lo, Hi, Step       []ir.Expr
		ScratchBytes, Work ir.Expr
		// Results is set to the address of the threads' results, if they have any.
		Results *ir.Var
	}
	// Fetch brings the host's memory up to date within the uses.
	Fetch struct{ Uses []model.Use }
	// Update follows host code that writes memory. It brings the devices up to date within the uses.
	Update struct{ Uses []model.Use }
	// Close ends the run, with the host's memory up to date.
	Close struct{}

	// Barrier makes the threads of a group wait for each other.
	Barrier struct{}
	// Atomic combines a value into a place that other threads update too.
	Atomic struct {
		Op           ir.Op
		Place, Value ir.Expr
	}
)

// RemoteArray is an array that devices or ranks use, with all that they do to it.
type RemoteArray struct {
	model.Use
	Root      ir.Expr
	Steps     []model.Step
	Temporary bool
}

// Kernel is what a device runs. The runtime may cut its axes into parts, to fit a device or to use several.
type Kernel struct {
	FromLine int // of the loop that it comes from, or 0
	// Params are what it takes from the host. Body reads only the first DeviceParams.
	Params       []*ir.Var
	DeviceParams int
	// From and To are the ends of each axis in the part at hand.
	From, To []*ir.Var
	Arrays   []KernelArray
	// Own points to the threads' results, and then to their scratch. Body sets Scratch to that.
	Own, Scratch *ir.Var
	// Body is run by each Thread of each Group.
	Body          []ir.Stmt
	Group, Thread *ir.Var
	GroupSize     int
	// Cooperative is set if a whole group runs each step of the axes.
	Cooperative bool
	// Ordered is set if the parts of the last axis update the same elements, and so must run in order.
	Ordered bool
	// Shared holds the aggregates that the threads of a group have in common.
	Shared      ir.VarSet
	ResultBytes int

	// Measure computes the bounds in Uses, which are those of a part, in the order of Arrays.
	// If Careful is not set, it leaves out those that take a loop to find.
	Measure []ir.Stmt
	Careful *ir.Var
	Uses    []model.Use
	// OnHost runs a part on the host's own memory, with its results at Own and one thread's scratch at HostScratch.
	OnHost      []ir.Stmt
	HostScratch *ir.Var

	whole []ir.Stmt // what the launch does, as plain loops
	axes  ir.VarSet // the counters of those that threads share
}

// KernelArray is how a kernel reaches an array: at Pointer[Offset + Σ subscript × pitch]. The last pitch is 1, and is left out.
type KernelArray struct {
	*model.Array
	Pointer, Offset *ir.Var
	Pitches         []*ir.Var
	Written         bool
}

type exprMap = func(ir.Expr) ir.Expr

func mapExprs(list []ir.Expr, f exprMap) (out []ir.Expr) {
	for _, e := range list {
		out = append(out, f(e))
	}
	return out
}

func mapUses(uses []model.Use, f exprMap) (out []model.Use) {
	for _, u := range uses {
		out = append(out, u.Map(f))
	}
	return out
}

func mapArrays(arrays []RemoteArray, f exprMap) (out []RemoteArray) {
	for _, a := range arrays {
		a.Use, a.Root, a.Steps = a.Map(f), f(a.Root), slices.Clone(a.Steps)
		for d := range a.Steps {
			a.Steps[d].Stride = f(a.Steps[d].Stride)
		}
		out = append(out, a)
	}
	return out
}

// Map implements ir.Stmt.
func (s *Open) Map(f exprMap, _ func([]ir.Stmt) []ir.Stmt) ir.Stmt {
	return &Open{mapArrays(s.Arrays, f), f(s.OnHost), f(s.OnDevice), f(s.Launches)}
}

// Map implements ir.Stmt.
func (s *Launch) Map(f exprMap, _ func([]ir.Stmt) []ir.Stmt) ir.Stmt {
	return &Launch{s.Kernel, mapExprs(s.Values, f), mapExprs(s.Lo, f), mapExprs(s.Hi, f), mapExprs(s.Step, f), f(s.ScratchBytes), f(s.Work), s.Results}
}

// Map implements ir.Stmt.
func (s *Fetch) Map(f exprMap, _ func([]ir.Stmt) []ir.Stmt) ir.Stmt {
	return &Fetch{mapUses(s.Uses, f)}
}

// Map implements ir.Stmt.
func (s *Update) Map(f exprMap, _ func([]ir.Stmt) []ir.Stmt) ir.Stmt {
	return &Update{mapUses(s.Uses, f)}
}

// Map implements ir.Stmt.
func (s *Close) Map(exprMap, func([]ir.Stmt) []ir.Stmt) ir.Stmt { return s }

// Map implements ir.Stmt.
func (s *Barrier) Map(exprMap, func([]ir.Stmt) []ir.Stmt) ir.Stmt { return s }

// Map implements ir.Stmt.
func (s *Atomic) Map(f exprMap, _ func([]ir.Stmt) []ir.Stmt) ir.Stmt {
	return &Atomic{s.Op, f(s.Place), f(s.Value)}
}
