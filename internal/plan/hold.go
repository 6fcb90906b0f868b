package plan

import (
	"slices"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

// holdAccumulators keeps in a local each element that an innermost loop updates throughout.
func (p *planner) holdAccumulators(s *model.Scope, list []ir.Stmt, owner *ir.For) (out []ir.Stmt) {
	for _, stmt := range list {
		loop, ok := stmt.(*ir.For)
		switch {
		case !ok:
			out = append(out, stmt)
		case hasLoop(loop.Body...):
			out = append(out, with(loop, loop.Lo, loop.Hi, p.holdAccumulators(p.Enter(s, loop), loop.Body, owner)...))
		default:
			load, body, store := p.heldIn(s, loop)
			owner.Locals = slices.Concat(owner.Locals, ir.AssignedBeyond(load).Sorted())
			out = append(out, ir.When(below(loop.Lo, loop.Hi), slices.Concat(load, []ir.Stmt{with(loop, loop.Lo, loop.Hi, body...)}, store))...)
		}
	}
	return out
}

// heldIn returns a loop's body with variables for its accumulators, and the statements that load and store those.
func (p *planner) heldIn(s *model.Scope, loop *ir.For) (load, body, store []ir.Stmt) {
	body = loop.Body
	for _, place := range p.accumulators(s, loop) {
		held := ir.NewVar("held", place.Type())
		load, store = append(load, ir.Set(held, place)), append(store, ir.Set(place, held))
		body = ir.ReplaceAll(body, ir.Replacing(place, held))
	}
	return load, body, store
}

// accumulators returns the places that every iteration of the loop assigns, and that it reaches by no other name.
func (p *planner) accumulators(s *model.Scope, loop *ir.For) (places []ir.Expr) {
	accesses := p.Accesses(s, []ir.Stmt{loop})
	changes := ir.WritesOf([]ir.Stmt{loop})
	for _, a := range accesses {
		place, ok := a.Place.(*ir.Load)
		if !ok || !a.Write || !slices.Contains(loop.Body, ir.Stmt(a.Stmt)) || changes.Changes(place.Addr, nil) ||
			slices.ContainsFunc(places, func(e ir.Expr) bool { return ir.Same(e, place) }) {
			continue
		}
		if !p.Conflicts([]*model.Access{a}, accesses, otherName(s)) {
			places = append(places, place)
		}
	}
	return places
}

// otherName relates accesses that are spelled differently, within one run of the statements in the scope.
func otherName(s *model.Scope) depend.Relation {
	return func(a, b *model.Access) string {
		if ir.Same(a.Place, b.Place) {
			return ""
		}
		return model.Alike(s.Loops())
	}
}

// holdElements returns the loop's body with a local for each element that an iteration is sure to
// touch, and goes back to in an inner loop.
func (p *planner) holdElements(s *model.Scope, loop *ir.For) []ir.Stmt {
	inside := p.Enter(s, loop)
	accesses := p.Accesses(inside, loop.Body)
	changes := ir.WritesOf(loop.Body)
	var before, after code
	held := map[string]ir.Expr{}
	for _, a := range accesses {
		place, ok := a.Place.(*ir.Load)
		if !ok || held[ir.Key(place)] != nil || a.Scope == inside || !ir.Uses(place, loop.Counter) || changes.Changes(place.Addr, nil) ||
			ir.Risky(place.Addr) && !ir.Risky(ir.PathOf(place.Addr).Root) || !a.Outlives(loop) ||
			slices.Contains(p.verdicts[loop].Scratch, a.Array.Object) {
			continue
		}
		same := slices.DeleteFunc(slices.Clone(accesses), func(b *model.Access) bool { return !ir.Same(b.Place, place) })
		written := slices.ContainsFunc(same, func(b *model.Access) bool { return b.Write })
		if slices.ContainsFunc(same, func(b *model.Access) bool { return b.Write == written && p.Surely(inside, b, 2) }) &&
			!p.Conflicts(same, accesses, otherName(inside)) {
			if held[ir.Key(place)] = before.variable("held", place); written {
				after.set(place, held[ir.Key(place)])
			}
		}
	}
	return slices.Concat(before.list, ir.ReplaceAll(loop.Body, func(e ir.Expr) ir.Expr {
		if _, ok := e.(*ir.Load); ok {
			return held[ir.Key(e)]
		}
		return nil
	}), after.list)
}

// holdRows gives an iteration a copy of each row that an inner loop reads again and again. Unlike the
// rows, the copies of a gang lie side by side. Each is filled just before its first use, under one of the flags.
func (p *planner) holdRows(s *model.Scope, loop *ir.For, body []ir.Stmt) (held []ir.Stmt, flags ir.VarSet) {
	var start code
	changes, outer := ir.WritesOf(loop.Body), len(s.Loops())+1
	accesses := p.Accesses(p.Enter(s, loop), loop.Body)
	hold := func(inner *ir.For) []ir.Stmt {
		var c, fill code
		for _, a := range model.Distinct(accesses) {
			place, ok := a.Place.(*ir.Load)
			if !ok || a.Scope.Loop == nil || a.Scope.Loop.Counter != inner.Counter || !ir.Uses(place, inner.Counter) || !ir.Uses(place, loop.Counter) ||
				contiguous(place, loop.Counter) || changes.Changes(ir.Bindings{inner.Counter: zero}.In(place), nil) || !a.Outlives(loop) ||
				len(a.Scope.Loops()) == outer+1 && !withinWhile(body, inner) || !fitsLane(place.T) {
				continue
			}
			row := ir.NewVar("row", ir.Memory)
			start.add(&ir.Declare{Var: row, Bytes: ir.Apply(ir.Times, trips(inner), ir.Long(place.T.Size))})
			copied := ir.Element(&ir.Addr{Of: row}, place.T, ir.Minus(inner.Counter, inner.Lo))
			fill.set(copied, place)
			inner = with(inner, inner.Lo, inner.Hi, ir.ReplaceAll(inner.Body, ir.Replacing(place, copied))...)
		}
		if fill.list != nil {
			empty := start.variable("empty", ir.True)
			c.add(ir.When(empty, []ir.Stmt{ir.Count(inner.Counter, inner.Lo, inner.Hi, fill.list...), ir.Set(empty, ir.False)})...)
		}
		return append(c.list, inner)
	}
	body = ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		if inner, ok := s.(*ir.For); ok && p.Fixed(ir.Plus(inner.Lo, inner.Hi)) && !hasLoop(inner.Body...) {
			return hold(inner)
		}
		return []ir.Stmt{s}
	})
	return append(start.list, body...), ir.AssignedBeyond(start.list)
}

func withinWhile(list []ir.Stmt, loop *ir.For) bool {
	for while := range ir.Each[*ir.While](list) {
		if ir.WritesOf(while.Body).Vars[loop.Counter] {
			return true
		}
	}
	return false
}
