// Package depend finds what the iterations of a loop need from each other.
//
// Two accesses conflict if they may touch one place and one of them writes. A loop is
// independent if no conflict joins two of its iterations, once each iteration has its own copy
// of the values that it sets before use, and reductions are set aside.
package depend

import (
	"fmt"
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// Analysis asks questions about one region.
type Analysis struct {
	*model.Model
	// Reassociate allows floating-point reductions to be regrouped.
	Reassociate bool
}

// Verdict says whether a loop's iterations can run in any order, and on what terms.
type Verdict struct {
	// Obstacle is nil if they can.
	Obstacle *ir.Obstacle
	// Conflicted is the object that the Obstacle is about, if it is about one.
	Conflicted *model.Object
	// InMemory is set if a conflict in memory joins two iterations, even one that copies remove.
	InMemory bool
	// Carried holds the scalars that pass from one iteration to the next and are no reduction.
	Carried ir.VarSet
	// Blocked is set if something other than those scalars stands in the way.
	Blocked bool

	// Needs are what the guard must check, beyond what it does for the whole region.
	Needs []model.Need
	// Doubtful is set if a conflict is removed only by such a check.
	Doubtful bool

	// Loop is the loop with the bookkeeping that Folds need.
	Loop  *ir.For
	Folds []Fold
	// Scratch is filled before use in every iteration, and the last iteration fills all of it.
	Scratch []*model.Object
	Tallies []Tally
}

// Free reports whether the iterations can be reordered as they are, with no copies.
func (v *Verdict) Free() bool { return v.Obstacle == nil && !v.InMemory && len(v.Folds) == 0 }

// Likely reports whether the loop is independent on terms that are cheap and seldom fail.
func (v *Verdict) Likely() bool { return v.Obstacle == nil && !v.Doubtful && len(v.Tallies) == 0 }

// Relation says which iterations of two accesses a question is about. "" means none.
type Relation func(a, b *model.Access) string

// Conflict returns the first conflicting pair in the relation, or nils.
func (d Analysis) Conflict(first, second []*model.Access, related Relation) (a, b *model.Access) {
	for _, a := range first {
		for _, b := range second {
			if !a.Write && !b.Write || !a.Near(b) {
				continue
			}
			if relation := related(a, b); relation != "" && d.Meet(a, b, relation) {
				return a, b
			}
		}
	}
	return nil, nil
}

// Conflicts reports whether there is a conflicting pair in the relation.
func (d Analysis) Conflicts(first, second []*model.Access, related Relation) bool {
	a, _ := d.Conflict(first, second, related)
	return a != nil
}

// Across relates the iterations that differ in a loop's counter, within one run of the statements in the scope.
func Across(within *model.Scope, loop *ir.For) Relation {
	relation := fmt.Sprintf("%s and %s < %s", model.Alike(within.Loops()), model.First.Of(loop), model.Second.Of(loop))
	return func(_, _ *model.Access) string { return relation }
}

// InOrder relates each iteration to those that run after it, within one run of the statements in the scope.
func InOrder(within *model.Scope) Relation {
	return func(a, b *model.Access) string {
		return model.Alike(within.Loops()) + " and " + model.Earlier(a, b, within)
	}
}

// Loop judges a loop that stands in the scope.
func (d Analysis) Loop(outer *model.Scope, loop *ir.For) *Verdict {
	v := &Verdict{Loop: loop, Carried: ir.VarSet{}}
	var advice ir.Advice
	if loop.Site != nil {
		advice = loop.Site.Advice
	}
	d.Reassociate = d.Reassociate || advice.Reassociate
	inside := d.Enter(outer, loop)
	accesses := d.Accesses(inside, loop.Body)
	d.memory(v, inside, accesses, advice.Independent)
	v.Blocked = v.Obstacle != nil
	d.scalars(v, accesses)
	if advice.Serial {
		v.Obstacle, v.Blocked = &ir.Obstacle{Code: "pragma-serial", Message: "'#pragma heddle serial' asks for it to stay serial"}, true
	}
	return v
}

func (d Analysis) memory(v *Verdict, inside *model.Scope, accesses []*model.Access, promised bool) {
	var objects []*model.Object
	byObject := map[*model.Object][]*model.Access{}
	for _, a := range accesses {
		if o := a.Array.Object; o != nil && a.Outlives(inside.Loop) {
			if byObject[o] == nil {
				objects = append(objects, o)
			}
			byObject[o] = append(byObject[o], a)
		}
	}
	for _, o := range objects {
		distinct := model.Distinct(byObject[o])
		a, b := d.Conflict(distinct, distinct, Across(inside.Parent, inside.Loop))
		if a == nil {
			continue
		}
		tally, sums := d.tally(o, byObject[o])
		var cond ir.Expr
		if !sums {
			cond = d.isScratch(o, inside, byObject[o])
		}
		if promised && cond == nil && (!sums || !a.Exact()) {
			continue
		}
		v.InMemory = true
		if sums {
			v.Tallies = append(v.Tallies, tally)
		} else if cond != nil {
			if v.Scratch = append(v.Scratch, o); !ir.Is(cond, 1) {
				v.Needs = append(v.Needs, d.Provided(cond, fmt.Sprintf("each iteration fills the part of '%s' that it uses", o.Name)))
			}
		} else if need, ok := d.check(inside, distinct); ok {
			v.Needs, v.Doubtful = append(v.Needs, need), true
		} else {
			v.Obstacle, v.Conflicted = d.explain(a, b, o, byObject[o]), o
			return
		}
	}
}

// conjunction gathers conditions. It becomes nil once one is.
type conjunction struct{ cond ir.Expr }

func (c *conjunction) add(cond ir.Expr) bool {
	if cond == nil {
		c.cond = nil
	} else if !ir.Uses(c.cond, cond) {
		c.cond = ir.All(c.cond, cond)
	}
	return c.cond != nil
}

// isScratch returns the condition that each iteration reads only what it has written itself,
// and that the last one writes all that can be seen afterwards. It is nil if that is unlikely.
func (d Analysis) isScratch(o *model.Object, inside *model.Scope, accesses []*model.Access) ir.Expr {
	writes := slices.DeleteFunc(slices.Clone(accesses), func(a *model.Access) bool { return !a.Write })
	last := model.Alike(inside.Parent.Loops()) + " and " + d.Last(inside.Parent, inside.Loop, model.First)
	seen := !d.DeadOutside(o, inside.Loop)
	all := conjunction{ir.True}
	for _, b := range model.Distinct(accesses) {
		if b.Write && !seen {
			continue
		}
		if o.Root == nil || !all.add(d.Preceded(b, writes, func(a *model.Access) (string, *model.Scope) {
			if b.Write {
				return last, inside
			}
			common := a.Scope.Common(b.Scope)
			if !common.ExactBelow(inside) { // only the same iteration is sure to have come this way
				return model.Alike(common.Loops()) + " and " + model.Earlier(a, b, common), common
			}
			return model.Alike(inside.Loops()) + " and " + model.Earlier(a, b, inside), inside
		})) {
			return nil
		}
	}
	if d.Span(o, false) == nil {
		return nil
	}
	return all.cond
}

// check returns a run-time check that rules out the conflicts among accesses to one object.
func (d Analysis) check(inside *model.Scope, accesses []*model.Access) (model.Need, bool) {
	across := Across(inside.Parent, inside.Loop)
	all := conjunction{ir.True}
	a, _ := d.Conflict(accesses, accesses, func(a, b *model.Access) string {
		if all.add(d.Apart(a, b, across(a, b))) {
			return ""
		}
		return across(a, b)
	})
	if a == nil {
		return d.Provided(all.cond, fmt.Sprintf("no two iterations touch one element of '%s'", accesses[0].Array.Name)), all.cond != nil
	}
	if slices.ContainsFunc(accesses, func(b *model.Access) bool { return b.Array != a.Array }) {
		return model.Need{}, false
	}
	return d.Inspected(inside, accesses)
}

// explain puts a conflict into words. The access a comes in the earlier iteration.
func (d Analysis) explain(a, b *model.Access, o *model.Object, accesses []*model.Access) *ir.Obstacle {
	verb := map[bool]string{true: "writes", false: "reads"}
	may := ""
	obstacle := &ir.Obstacle{Code: "dependence", Help: "write the results to a separate array, if the old values are meant"}
	switch {
	case d.Exhausted():
		obstacle.Code, obstacle.Help, may = "budget", "split the loop into simpler ones", "may be "
	case !a.Exact() || !b.Exact():
		obstacle.Code, may = "unknown-subscript", "may be "
		obstacle.Help = "if no two iterations touch one element, put '#pragma heddle independent' before the loop"
	case a.Write && b.Write:
		obstacle.Help = "give each iteration its own elements to write"
	}
	d.Reassociate = true
	if _, sums := d.tally(o, accesses); sums {
		obstacle.Code, obstacle.Help, obstacle.Places = "reduction", reassociateHelp, places(a, b)
		obstacle.Message = fmt.Sprintf("several iterations add to one element of '%s', a floating-point sum whose rounding depends on its order", o.Name)
		return obstacle
	}
	if may == "" {
		may = "is "
	}
	obstacle.Message = fmt.Sprintf("what one iteration %s as '%s' %swhat a later one %s as '%s'", verb[a.Write], text(a), may, verb[b.Write], text(b))
	obstacle.Places = places(a, b)
	return obstacle
}

const reassociateHelp = "--reassociate, or '#pragma heddle reassociate', lets heddle regroup it, which may change the last bits"

func text(a *model.Access) string {
	if a.Scalar() != nil || a.Origin == nil || a.Origin.Text == "" {
		return a.Array.Name
	}
	return a.Origin.Text
}

func places(accesses ...*model.Access) (origins []ir.Origin) {
	for _, a := range accesses {
		if a != nil && a.Origin != nil {
			note := fmt.Sprintf("'%s' is %s here", text(a), map[bool]string{true: "written", false: "read"}[a.Write])
			origins = append(origins, ir.Origin{Pos: a.Origin.Pos, Text: note, Calls: a.Origin.Calls})
		}
	}
	return origins
}
