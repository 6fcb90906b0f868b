package model

import (
	"fmt"
	"slices"
	"strings"

	"heddle/internal/ir"
	"heddle/internal/isl"
)

// Access is one read or write, in all the iterations that make it.
type Access struct {
	Scope  *Scope
	Place  ir.Expr // an *ir.Load, or an *ir.Var that the region assigns
	Write  bool
	Origin *ir.Origin
	// Stmt is the assignment that it is part of, or nil in a condition or a bound.
	Stmt *ir.Assign
	// Order rises with the order of evaluation within one iteration.
	Order int
	Array *Array

	subs     []subscript
	lifetime []*ir.For
}

type subscript struct {
	ir.Poly
	text        string
	constraints []string
	inexact     bool
}

// Scalar returns the variable that the access names, or nil.
func (a *Access) Scalar() *ir.Var {
	v, _ := a.Place.(*ir.Var)
	return v
}

// Exact reports whether the subscripts are wholly known.
func (a *Access) Exact() bool {
	return !slices.ContainsFunc(a.subs, func(s subscript) bool { return s.inexact })
}

// Subscripts returns the subscripts, outermost first.
func (a *Access) Subscripts() (subs []ir.Poly) {
	for _, s := range a.subs {
		subs = append(subs, s.Poly)
	}
	return subs
}

// Outlives reports whether the storage is the same in all iterations of a loop around the access.
func (a *Access) Outlives(loop *ir.For) bool {
	return !slices.ContainsFunc(a.lifetime, func(l *ir.For) bool { return l.Counter == loop.Counter })
}

type collector struct {
	assigned ir.VarSet
	found    []*Access
}

func (c *collector) value(s *Scope, e ir.Expr) ir.Expr {
	if load, ok := e.(*ir.Load); ok {
		c.found = append(c.found, &Access{Scope: s, Place: e, Origin: load.Origin, Order: len(c.found)})
	} else if v, ok := e.(*ir.Var); ok && c.assigned[v] {
		c.found = append(c.found, &Access{Scope: s, Place: e, Order: len(c.found)})
	}
	return e
}

func (c *collector) assign(s *Scope, a, original *ir.Assign) {
	reads := 0
	for _, e := range append(ir.Operands(a.To), a.Value) {
		for part := range ir.Nodes(e) {
			v, _ := part.(*ir.Var)
			if _, load := part.(*ir.Load); load || c.assigned[v] {
				reads++
			}
		}
	}
	c.found = append(c.found, &Access{Scope: s, Place: a.To, Write: true, Order: len(c.found)})
	for _, access := range c.found[len(c.found)-reads-1:] {
		if access.Stmt = original; access.Origin == nil {
			access.Origin = a.Origin
		}
	}
}

func (*collector) assume(s *Scope, _ *ir.Assume) *Scope { return s }

func (m *Model) collect(s *Scope, list []ir.Stmt) []*Access {
	c := collector{assigned: ir.VarSet{}}
	for a := range ir.Each[*ir.Assign](list) {
		if v, ok := a.To.(*ir.Var); ok {
			c.assigned[v] = true
		}
	}
	m.walk(s, list, &c)
	return c.found
}

// Accesses returns the accesses of statements that stand in the scope, to memory and
// to the scalars that they assign.
func (m *Model) Accesses(s *Scope, list []ir.Stmt) []*Access {
	found := m.collect(s, list)
	for _, a := range found {
		m.resolve(a)
	}
	return found
}

func (m *Model) resolve(a *Access) {
	if v := a.Scalar(); v != nil {
		if m.arrays[ir.Key(v)] == nil {
			m.arrays[ir.Key(v)] = &Array{Name: v.Name, T: v.T, written: true}
		}
		a.Array, a.lifetime = m.arrays[ir.Key(v)], a.Scope.lifetime(v)
		return
	}
	load := a.Place.(*ir.Load)
	if m.arrays[arrayKey(load)] == nil { // a plan's own buffer
		path := ir.PathOf(load.Addr)
		array := &Array{T: load.T, Object: &Object{Root: path.Root}, path: path, accesses: []*Access{a}, ranges: map[int]*Range{}}
		array.dims, array.accesses, m.arrays[arrayKey(load)] = m.dimensions(array, false), nil, array
	}
	a.Array, a.subs = m.arrays[arrayKey(load)], nil
	if root, ok := a.Array.Object.Root.(*ir.Addr); ok {
		a.lifetime = a.Scope.lifetime(root.Of)
	}
	for _, p := range m.subscripts(a.Scope, load) {
		c := clause{m: m, scope: a.Scope}
		text := c.poly(p)
		a.subs = append(a.subs, subscript{p, text, c.constraints, c.inexact})
	}
}

// Value returns an affine expression as a question names it on one side, or "".
func (m *Model) Value(s *Scope, e ir.Expr, side Side) string {
	c := clause{m: m, scope: s}
	if text := c.value(e); len(c.constraints) == 0 && !c.inexact {
		return "(" + side.rename(text) + ")"
	}
	return ""
}

// Side is one of the two accesses in a question.
type Side string

// The sides.
const (
	First  Side = "a"
	Second Side = "b"
)

// Of returns the name of a loop's counter in the side's iteration.
func (side Side) Of(loop *ir.For) string { return side.rename(counterName(loop.Counter)) }

func (side Side) rename(formula string) string { return strings.ReplaceAll(formula, "@", string(side)) }

// Alike returns the relation that both iterations have the same counters in the loops.
func Alike(loops []*ir.For) string {
	relation := "true"
	for _, loop := range loops {
		relation += fmt.Sprintf(" and %s = %s", First.Of(loop), Second.Of(loop))
	}
	return relation
}

// Earlier returns the relation that a's iteration runs before b's, within one run of the
// statements in the scope.
func Earlier(a, b *Access, within *Scope) string {
	loops := a.Scope.Common(b.Scope).Loops()
	ways := []string{"false"}
	for depth := len(within.Loops()); depth < len(loops); depth++ {
		ways = append(ways, fmt.Sprintf("(%s and %s < %s)", Alike(loops[:depth]), First.Of(loops[depth]), Second.Of(loops[depth])))
	}
	if a.Order < b.Order {
		ways = append(ways, "("+Alike(loops)+")")
	}
	return "(" + strings.Join(ways, " or ") + ")"
}

func sameElement(x, y subscript) string {
	return strings.Join([]string{
		First.rename(strings.Join(append([]string{"true"}, x.constraints...), " and ")),
		Second.rename(strings.Join(append([]string{"true"}, y.constraints...), " and ")),
		First.rename(x.text) + " = " + Second.rename(y.text),
	}, " and ")
}

func samePlace(a, b *Access) string {
	formula := Alike(a.lifetime)
	for i := range a.subs {
		formula += " and " + sameElement(a.subs[i], b.subs[i])
	}
	return formula
}

// Meet reports whether two accesses may touch one place, in iterations that are related as given.
func (m *Model) Meet(a, b *Access, relation string) bool {
	if !a.Near(b) {
		return false
	}
	// Questions about one subscript are weaker, but they recur, and answers are remembered.
	for i := range a.subs {
		if len(a.subs) > 1 && m.impossible(sameElement(a.subs[i], b.subs[i])+" and "+relation) {
			return false
		}
	}
	return !m.impossible(meeting(a, b, relation))
}

func meeting(a, b *Access, relation string) string {
	return strings.Join([]string{samePlace(a, b), relation, First.rename(a.Scope.formula()), Second.rename(b.Scope.formula())}, " and ")
}

// Distinct drops accesses that say the same as an earlier one, order of evaluation aside.
func Distinct(accesses []*Access) (distinct []*Access) {
	type identity struct {
		scope *Scope
		place string
		write bool
	}
	seen := map[identity]bool{}
	for _, a := range accesses {
		if id := (identity{a.Scope, ir.Key(a.Place), a.Write}); !seen[id] {
			seen[id] = true
			distinct = append(distinct, a)
		}
	}
	return distinct
}

// Preceded returns the condition that every place that b touches is surely touched by one of the
// accesses, in an iteration that stands to b's as the function says. It is nil if that is unlikely.
func (m *Model) Preceded(b *Access, accesses []*Access, relation func(a *Access) (formula string, from *Scope)) ir.Expr {
	var dims []string
	for _, loop := range b.Scope.Loops() {
		dims = append(dims, Second.Of(loop))
	}
	iterations := Second.rename(b.Scope.formula())
	for i, s := range b.subs {
		dims = append(dims, fmt.Sprint("x", i))
		iterations += Second.rename(fmt.Sprintf(" and %s and x%d = %s", strings.Join(append([]string{"true"}, s.constraints...), " and "), i, s.text))
	}
	var covers []string
	for _, a := range accesses {
		if !a.Near(b) || !a.Exact() {
			continue
		}
		formula, from := relation(a)
		if !a.Scope.ExactBelow(from) {
			continue
		}
		formula += " and " + First.rename(a.Scope.formulaBelow(from))
		for i, s := range a.subs {
			formula += First.rename(fmt.Sprintf(" and %s and x%d = %s", strings.Join(append([]string{"true"}, s.constraints...), " and "), i, s.text))
		}
		if cover := set(formula, dims...); !slices.Contains(covers, cover) {
			covers = append(covers, cover)
		}
	}
	return m.unless(m.solver.Uncovered(set(iterations, dims...), covers, set(m.usual(b.Scope))))
}

// Apart returns the condition that two accesses do not meet. It is nil if that is unlikely.
func (m *Model) Apart(a, b *Access, relation string) ir.Expr {
	if !m.Meet(a, b, relation) {
		return ir.True
	}
	if !a.Exact() || !b.Exact() {
		return nil
	}
	both := First.rename(m.usual(a.Scope)) + " and " + Second.rename(m.usual(b.Scope))
	return m.unless(m.solver.Uncovered(set(meeting(a, b, relation)), nil, set(both)))
}

// maxCondition bounds the size of a derived condition.
const maxCondition = 200

func (m *Model) unless(failure *isl.Expr) ir.Expr {
	if failure == nil || ir.Size(failure.IR(m.parameter)) > maxCondition {
		return nil
	}
	return ir.Prefix(ir.Not, ir.NonZero(failure.IR(m.parameter)))
}

// longLoop is the length from which a loop counts as being in ordinary use.
const longLoop = 24

// usual returns the iterations of a scope that are reached where its loops are not short.
func (m *Model) usual(s *Scope) string {
	c := clause{m: m, scope: s}
	for _, loop := range s.Loops() {
		if _, fixed := ir.PolyOf(ir.Minus(loop.Hi, loop.Lo), nil).Constant(); !fixed {
			c.add(fmt.Sprintf("%s + %d <= %s", c.value(loop.Lo), longLoop, c.value(loop.Hi)))
		}
	}
	return strings.Join(append(c.constraints, s.formula()), " and ")
}

// Near reports whether two accesses are to one array, with no constant subscripts that differ.
// Only those are worth a question.
func (a *Access) Near(b *Access) bool {
	if a.Array != b.Array {
		return false
	}
	for i := range a.subs {
		x, xFixed := a.subs[i].Constant()
		if y, yFixed := b.subs[i].Constant(); xFixed && yFixed && x != y {
			return false
		}
	}
	return true
}

// Last returns the relation that the side's iteration is the loop's last.
func (m *Model) Last(outer *Scope, loop *ir.For, side Side) string {
	c := clause{m: m, scope: outer}
	c.add(fmt.Sprintf("%s = %s - 1", counterName(loop.Counter), c.value(loop.Hi)))
	if c.inexact {
		return "false"
	}
	return side.rename(strings.Join(c.constraints, " and "))
}

// Always reports whether a condition is proved to hold throughout a scope.
func (m *Model) Always(s *Scope, cond ir.Expr) bool {
	c := clause{m: m, scope: s}
	text, ok := c.condition(cond)
	return ok && m.impossible(strings.Join(append(c.constraints, s.formula(), "(not "+text+")"), " and "))
}

// Surely reports whether every iteration of the loop around the scope makes the access,
// where that loop has at least so many iterations.
func (m *Model) Surely(inside *Scope, a *Access, trips int) bool {
	var dims []string
	for _, loop := range inside.Loops() {
		dims = append(dims, First.Of(loop))
	}
	long := m.Under(inside, ir.Apply(ir.Le, ir.Plus(inside.Loop.Lo, ir.Long(trips)), inside.Loop.Hi))
	return a.Scope.ExactBelow(inside) && ir.Is(m.unlessEver(set(First.rename(long.formula()), dims...),
		set(First.rename(a.Scope.formulaBelow(inside)), dims...)), 1)
}

func (m *Model) unlessEver(points, cover string) ir.Expr {
	if cond := m.unless(m.solver.Uncovered(points, []string{cover}, "{ [] : false }")); cond != nil {
		return cond
	}
	return ir.False
}
