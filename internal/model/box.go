package model

import (
	"regexp"
	"slices"

	"heddle/internal/ir"
)

// Box is a range for each subscript of an array. It is empty if any of them is.
type Box []*Range

// Use is what some statements do with one array.
type Use struct {
	Array *Array
	// Touched and Written hold all that may be touched, and written; all of Filled surely is. The last two may be nil.
	Touched, Written, Filled Box
	// Reads is set if an element may be read before it is written.
	Reads bool
	// Exact is set if all of Written is surely written.
	Exact bool
	// Sure is set if the ends of the first range of Touched are surely used, in one block of memory.
	Sure bool
}

// Map returns the use with each bound replaced.
func (u Use) Map(f func(ir.Expr) ir.Expr) Use {
	for _, box := range []*Box{&u.Touched, &u.Written, &u.Filled} {
		*box = slices.Clone(*box)
		for d, r := range *box {
			(*box)[d] = &Range{f(r.Lo), f(r.Hi)}
		}
	}
	return u
}

// Step is one dimension of the way to an element: add the subscript times Stride, and Offset.
// In a table of rows, a pointer is then loaded.
type Step struct {
	Stride ir.Expr
	Offset int64
	Table  bool
}

// Layout returns the way to an array's elements.
func (a *Array) Layout() (root ir.Expr, steps []Step) {
	if root = a.Object.Root; a.Object.table != nil {
		root, steps = a.Object.table.Layout()
		steps[len(steps)-1].Table = true
	}
	for _, dim := range a.dims {
		steps = append(steps, Step{Stride: dim.stride.Expr()})
	}
	steps[len(steps)-1].Offset = a.path.FieldBytes()
	return root, steps
}

// Temporary reports whether nothing looks at an array after the region.
func (m *Model) Temporary(a *Array) bool {
	v, isObject := a.Object.owner()
	return a.IsBuffer() || isObject && (m.facts.Dead[v] || m.isLocal(v))
}

// ArrayOf returns the array of a place that Accesses has seen, in any iteration.
func (m *Model) ArrayOf(place *ir.Load) *Array { return m.arrays[arrayKey(place)] }

// Locate returns the array and the subscripts of a place that Accesses has seen.
func (m *Model) Locate(place *ir.Load) (*Array, []ir.Poly) {
	return m.ArrayOf(place), m.subscripts(m.Top, place)
}

// Given returns a scope in which footprints may depend on some further variables, as they do on counters.
func Given(outer *Scope, vars ...*ir.Var) *Scope {
	for _, v := range vars {
		outer = &Scope{Parent: outer, Loop: ir.Count(v, ir.Long(0), ir.Long(1)), branches: outer.branches}
	}
	return outer
}

// unbounded stands for a range that isl cannot find.
var unbounded = &Range{ir.Long(-farSubscript), ir.Long(farSubscript)}

// boxer finds boxes as functions of the counters around a scope.
type boxer struct {
	*Model
	outer *Scope
	// careful, if set, is the condition under which loops whose bounds are data are inspected.
	careful ir.Expr
	setup   []ir.Stmt
	known   map[string]*Range
}

// Uses returns what statements in the scope do with each of the arrays, and the statements that
// compute the bounds. A range that cannot be found is made very large. One that follows the rows of a sparse matrix is
// found only where careful holds, which may be nil.
func (m *Model) Uses(s *Scope, list []ir.Stmt, arrays []*Array, careful ir.Expr) (setup []ir.Stmt, uses []Use) {
	b := &boxer{Model: m, outer: s, careful: careful, known: map[string]*Range{}}
	all := m.Accesses(s, list)
	for _, array := range arrays {
		own := slices.DeleteFunc(slices.Clone(all), func(a *Access) bool { return a.Array != array })
		if len(own) > 0 {
			uses = append(uses, b.use(own))
		}
	}
	return b.setup, uses
}

// WholeUses is Uses for a whole region. Where isl finds no range it inspects, and it names any array for which that fails too.
func (m *Model) WholeUses(list []ir.Stmt, arrays []*Array) (setup []ir.Stmt, uses []Use, unknown *Array) {
	setup, uses = m.Uses(m.Top, list, arrays, nil)
	for n, use := range uses {
		for d, r := range use.Touched {
			if r == unbounded {
				uses[n].Sure = false
				if use.Touched[d] = m.anyExtent(use.Array, d); use.Touched[d] == nil {
					return nil, nil, use.Array
				}
			}
		}
	}
	return setup, uses, nil
}

// anyExtent returns a range that holds one subscript of an array, or nil.
func (m *Model) anyExtent(array *Array, dim int) *Range {
	if v, isObject := array.Object.owner(); isObject && dim == 0 && !array.dims[0].flat && len(array.path.Fields) == 0 {
		bytes := ir.Long(v.Bytes)
		for d := range ir.Each[*ir.Declare](m.Body) {
			if d.Var == v && d.Bytes != nil && m.Fixed(d.Bytes) {
				bytes = d.Bytes
			}
		}
		if !ir.Is(bytes, 0) {
			return &Range{ir.Long(0), ir.Minus(ir.Apply(ir.Div, bytes, ir.Apply(ir.Max, array.dims[0].stride.Expr(), ir.Long(1))), ir.Long(1))}
		}
	}
	if len(array.accesses) == 0 {
		return nil
	}
	return m.extent(array, dim, true)
}

func (b *boxer) use(accesses []*Access) Use {
	writes := slices.DeleteFunc(slices.Clone(accesses), func(a *Access) bool { return !a.Write })
	u := Use{Array: accesses[0].Array, Touched: b.box(accesses), Written: b.box(writes), Reads: true}
	u.Sure = u.Array.Object.table == nil && !slices.ContainsFunc(accesses, func(a *Access) bool { return !a.Exact() || !a.Scope.ExactBelow(b.outer) })
	u.Exact = !slices.ContainsFunc(writes, func(a *Access) bool {
		return !b.fills(a) || !a.Scope.within(writes[0].Scope) || !slices.EqualFunc(a.Subscripts(), writes[0].Subscripts(), ir.Poly.Equal)
	})
	var fullest *Access
	for _, a := range writes {
		if b.fills(a) && (fullest == nil || len(a.Scope.Loops()) > len(fullest.Scope.Loops())) {
			fullest = a
		}
	}
	if fullest == nil {
		return u
	}
	if u.Filled = b.box([]*Access{fullest}); !u.Filled.Bounded() {
		u.Filled, u.Exact = nil, false
	}
	u.Reads = b.outer == b.Top || slices.ContainsFunc(Distinct(accesses), func(read *Access) bool {
		return !read.Write && !ir.Is(b.Preceded(read, writes, func(a *Access) (string, *Scope) {
			return Alike(b.outer.Loops()) + " and " + Earlier(a, read, b.outer), b.outer
		}), 1)
	})
	return u
}

// fills reports whether a store surely reaches every element of its box: each subscript follows
// a loop of its own or none, and the ranges of those loops depend on no others.
func (b *boxer) fills(a *Access) bool {
	if !a.Exact() || !a.Scope.ExactBelow(b.outer) {
		return false
	}
	inner, spanning := ir.VarSet{}, ir.VarSet{}
	for _, loop := range a.Scope.Loops()[len(b.outer.Loops()):] {
		inner[loop.Counter] = true
	}
	for _, sub := range a.subs {
		rest := sub.Poly
		for _, counter := range inner.Sorted() {
			slope, others := sub.Split(counter)
			if rate, _ := slope.Constant(); rate*rate == 1 && !spanning[counter] {
				spanning[counter], rest = true, others
				break
			}
		}
		if inner.UsedIn(rest.Expr()) {
			return false
		}
	}
	for s := a.Scope; s != b.outer; s = s.Parent {
		if s.cond != nil && spanning.UsedIn(s.cond) || s.Loop != nil &&
			(spanning.UsedIn(ir.Plus(s.Loop.Lo, s.Loop.Hi)) || spanning[s.Loop.Counter] && inner.UsedIn(ir.Plus(s.Loop.Lo, s.Loop.Hi))) {
			return false
		}
	}
	return true
}

func (b *boxer) box(accesses []*Access) (box Box) {
	if len(accesses) == 0 {
		return nil
	}
	for d := range accesses[0].subs {
		var all *Range
		for _, g := range groupsOf(accesses, d, func(*Access) bool { return true }) {
			r := b.values(g.scope, g.sub)
			if r == nil {
				all = unbounded
				break
			}
			all = all.union(g.shifted(r))
		}
		box = append(box, all)
	}
	return box
}

var anyCounter = regexp.MustCompile(`@c\d+`)

// asParameters makes parameters of the outer counters in a formula.
func (b *boxer) asParameters(formula string) string {
	loops := b.outer.Loops()
	return anyCounter.ReplaceAllStringFunc(formula, func(name string) string {
		at := slices.IndexFunc(loops, func(l *ir.For) bool { return counterName(l.Counter) == name })
		if at < 0 {
			return name
		}
		name = "p" + name[1:]
		b.params[name] = ir.To(ir.I64, loops[at].Counter)
		return name
	})
}

// values returns the range of p in a scope, or nil.
func (b *boxer) values(s *Scope, p ir.Poly) *Range {
	reached, formula := b.valuesIn(s, b.outer, p)
	r, known := b.known[formula]
	if !known {
		r = b.solveRange(b.asParameters(reached), b.asParameters(formula), func(formula string) ir.Expr {
			if e := b.solver.Inhabited(set(formula)); e != nil {
				return ir.NonZero(e.IR(b.parameter))
			}
			return nil
		})
		if r != nil && !ir.IsConstant(ir.Plus(r.Lo, r.Hi)) {
			lo, hi := ir.NewVar("least", ir.I64), ir.NewVar("greatest", ir.I64)
			b.setup, r = append(b.setup, ir.Set(lo, r.Lo), ir.Set(hi, r.Hi)), &Range{lo, hi}
		}
		b.known[formula] = r
	}
	if r == nil && b.careful != nil && !ir.Risky(p.Expr()) {
		return b.inspected(s, p.Expr())
	}
	return r
}

func (b *boxer) inspected(s *Scope, e ir.Expr) *Range {
	r, start := newRange()
	inspection := b.widening(s, b.outer, e, r)
	if inspection == nil {
		return nil
	}
	b.setup = append(b.setup, ir.When(b.careful, append(start, inspection...), ir.Set(r.Lo, unbounded.Lo), ir.Set(r.Hi, unbounded.Hi))...)
	return r
}
