// Package model describes a region as sets of integer points: which iterations run, and
// which array elements each touches.
//
// What cannot be described exactly is over-approximated: an unknown subscript may be
// anything, and an unknown condition may hold or not. What cannot be proved is assumed, and
// each assumption goes into the region's [Guard]:
//
//   - memory under different root pointers does not overlap, if one of them is written;
//   - a flat subscript such as i*n+j is a pair of subscripts;
//   - narrow unsigned arithmetic in a subscript does not wrap round;
//   - each ir.Assume in the region holds.
package model

import (
	"slices"

	"heddle/internal/ir"
	"heddle/internal/isl"
)

// Model is one region. Its methods also answer for rearranged copies of its statements.
type Model struct {
	// Body is the region with variables for fixed values in memory. An assumption that is left
	// in it is tested as it runs; if that fails, the user's loop runs from the start.
	Body  []ir.Stmt
	Guard Guard
	// Top is the scope of Body.
	Top *Scope

	solver *isl.Solver
	facts  Facts
	writes *ir.Writes // without loop counters
	inputs ir.VarSet  // variables that keep one value throughout

	params     map[string]ir.Expr // by name
	names      map[string]string  // of parameters and auxiliary values, by key
	unique     int
	conditions map[string]ir.Expr
	ranges     map[string]*Range
	hoisted    map[string]*ir.Var
	unhoisted  ir.Bindings
	early      []*Access // the loads that the guard makes for the body
	arrays     map[string]*Array
	answers    map[string]bool
	required   map[string]bool
	objects    []*Object
}

// Guard is the code that decides whether the region may run. An ir.Assume in it that
// fails sends control to the user's loop. It changes nothing that the program can see.
type Guard struct {
	// Setup finds the region's fixed values. It is cheap.
	Setup []ir.Stmt
	// Checks follow the test of the region's size.
	Checks []ir.Stmt
	// Late checks come last, since they need memory.
	Late    []ir.Stmt
	Buffers []Buffer
	// Aliased holds the pointers that the guard lets be equal.
	Aliased ir.VarSet
	// Assumptions says in words what is checked.
	Assumptions []string
	// Doubtful is set if ordinary use may well fail the guard.
	Doubtful bool
}

// Buffer is memory that lasts for one run of the region. Bytes uses only what the guard knows.
type Buffer struct {
	Var       *ir.Var
	Bytes     ir.Expr
	PerWorker bool
}

// Facts are what is known from outside a region.
type Facts struct {
	// StrictAliasing is set if objects of different types do not overlap.
	StrictAliasing bool
	// Unaliased is set if the language promises that nothing else reaches what a Restrict variable does, and InBounds
	// if each subscript stays within its dimension. Programs break such rules, so the guard still tests them where that
	// is cheap. But they do not count among its assumptions.
	Unaliased, InBounds bool
	// Watched is set if code may run, and look at memory, when the program stops.
	Watched bool
	// Dead holds the aggregates that no pointer from outside reaches, and that nothing reads afterwards.
	Dead ir.VarSet
	// AsWritten is set if the user's own statements will run, so that no loop can change its shape, and no element move to a scalar.
	AsWritten bool
}

// Recount is the failure of Build where a loop was counted on a condition that no guard can test.
type Recount struct{ Site *ir.Site }

func (*Recount) Error() string { return "a loop cannot be counted" }

// Build models a region in normal form. Its error is an *ir.Obstacle or a *Recount.
func Build(body []ir.Stmt, solver *isl.Solver, facts Facts) (*Model, error) {
	m := &Model{
		Top: &Scope{}, solver: solver, facts: facts, writes: ir.WritesOf(body), inputs: ir.VarSet{},
		params: map[string]ir.Expr{}, names: map[string]string{}, conditions: map[string]ir.Expr{}, ranges: map[string]*Range{},
		hoisted: map[string]*ir.Var{}, unhoisted: ir.Bindings{}, arrays: map[string]*Array{}, required: map[string]bool{}, answers: map[string]bool{},
	}
	m.writes.Stores = ir.WritesOf(withoutEpilogue(body, nil)).Stores
	mentioned := ir.Mentioned(body)
	for v := range mentioned {
		m.inputs[v] = !m.writes.Vars[v]
	}
	for loop := range ir.Each[*ir.For](body) {
		delete(m.writes.Vars, loop.Counter)
	}
	h := hoister{Model: m, tables: m.walkedTables(body), repeatable: !facts.Watched && repeatable(body, m.writes)}
	m.Body = m.walk(m.Top, body, &h)
	if h.err != nil {
		return nil, h.err
	}
	if !facts.AsWritten {
		m.reshape()
	}
	if obstacle := m.findArrays(); obstacle != nil {
		return nil, obstacle
	}
	if obstacle := m.guardOverlap(mentioned); obstacle != nil {
		return nil, obstacle
	}
	if !facts.AsWritten {
		m.promote()
	}
	return m, nil
}

// Fixed reports whether e has one value throughout the region, and can be evaluated anywhere.
func (m *Model) Fixed(e ir.Expr) bool { return !ir.Risky(e) && m.invariant(e) }

func (m *Model) invariant(e ir.Expr) bool {
	return !m.changes(e) && !ir.Any(e, func(x ir.Expr) bool {
		v, ok := x.(*ir.Var)
		return ok && !m.inputs[v]
	})
}

// stable reports whether e depends only on loop counters and on what the region leaves alone.
func (m *Model) stable(e ir.Expr) bool { return !m.changes(e) && ir.ErrnoOf(e) == 0 }

// changes looks through hoisted pointers, since the region's stores are known by their original roots.
func (m *Model) changes(e ir.Expr) bool { return m.writes.Changes(m.unhoisted.In(e), nil) }

// NewBuffer returns a pointer to memory of a plan's own, which overlaps nothing.
// The plan sees to it that its subscripts stay within its rows.
func (m *Model) NewBuffer(name string) *ir.Var {
	v := ir.NewVar(name, ir.Ptr)
	m.inputs[v] = true
	return v
}

// Let returns a fixed value for e, which may use only such values and must not fault.
func (m *Model) Let(name string, e ir.Expr) ir.Expr { return m.bind(&m.Guard.Setup, name, e) }

// Exhausted reports whether some answer was cautious for lack of budget.
func (m *Model) Exhausted() bool { return m.solver.Exhausted }

// require adds a test to part of the guard.
func (m *Model) require(part *[]ir.Stmt, cond ir.Expr, why string) {
	if ir.Is(cond, 1) {
		return
	}
	*part = append(*part, &ir.Assume{Cond: cond, Why: why})
	m.note(why)
}

func (m *Model) note(assumption string) {
	if assumption != "" && !slices.Contains(m.Guard.Assumptions, assumption) {
		m.Guard.Assumptions = append(m.Guard.Assumptions, assumption)
	}
}

// bind computes e once, in part of the guard.
func (m *Model) bind(part *[]ir.Stmt, name string, e ir.Expr) ir.Expr {
	if len(ir.Operands(e)) == 0 {
		return e
	}
	v := ir.NewVar(name, e.Type())
	*part = append(*part, ir.Set(v, e))
	m.inputs[v] = true
	return v
}
