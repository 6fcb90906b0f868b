package model

import (
	"fmt"
	"slices"
	"strings"

	"heddle/internal/ir"
	"heddle/internal/isl"
)

// Value returns an affine expression as a question names it on one side, or "".
func (m *Model) Value(s *Scope, e ir.Expr, side Side) string {
	c := clause{m: m, scope: s}
	if text := c.value(e); len(c.constraints) == 0 && !c.inexact {
		return "(" + side.rename(text) + ")"
	}
	return ""
}

// Position is like Value for any expression. It also returns what is known of the names in it.
func (m *Model) Position(s *Scope, e ir.Expr, side Side) (value, known string) {
	c := clause{m: m, scope: s}
	value = "(" + side.rename(c.value(e)) + ")"
	return value, side.rename(strings.Join(append(c.constraints, "true"), " and "))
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
	var relation strings.Builder
	relation.WriteString("true")
	for _, loop := range loops {
		fmt.Fprintf(&relation, " and %s = %s", First.Of(loop), Second.Of(loop))
	}
	return relation.String()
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
	var formula strings.Builder
	formula.WriteString(Alike(a.lifetime))
	for i := range a.subs {
		formula.WriteString(" and " + sameElement(a.subs[i], b.subs[i]))
	}
	return formula.String()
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
	var iterations strings.Builder
	iterations.WriteString(Second.rename(b.Scope.formula()))
	for i, s := range b.subs {
		dims = append(dims, fmt.Sprint("x", i))
		iterations.WriteString(Second.rename(fmt.Sprintf(" and %s and x%d = %s", strings.Join(append([]string{"true"}, s.constraints...), " and "), i, s.text)))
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
	return m.unless(m.solver.Uncovered(set(iterations.String(), dims...), covers, set(m.usual(b.Scope))))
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
	if !a.Scope.ExactBelow(inside) {
		return false
	}
	made := set(First.rename(a.Scope.formulaBelow(inside)), dims...)
	return ir.Is(m.unless(m.solver.Uncovered(set(First.rename(long.formula()), dims...), []string{made}, "{ [] : false }")), 1)
}
