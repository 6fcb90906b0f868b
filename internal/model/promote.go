package model

import (
	"slices"

	"heddle/internal/ir"
)

// maxPromoted bounds the elements of one array that become scalars.
const maxPromoted = 16

// promote keeps in scalars the elements of each written array whose subscripts are all constant,
// such as *sum or s->count. They can then be private, or reductions, like any scalar.
func (m *Model) promote() {
	var before, after []ir.Stmt
	scalars := map[string]ir.Expr{}
	for _, o := range m.objects {
		for _, array := range o.Arrays {
			places, sure := m.promotable(array)
			for i, place := range places {
				v := ir.NewVar(ir.Describe(place), array.T)
				before = slices.Concat(before, []ir.Stmt{ir.Set(v, ir.Zero(v.T))}, ir.When(sure[i], []ir.Stmt{ir.Set(v, place)}))
				after = append(after, ir.When(sure[i], []ir.Stmt{ir.Set(place, v)})...)
				scalars[elementKey(place)], m.writes.Vars[v] = v, true
			}
		}
	}
	if before != nil {
		m.Body = slices.Concat(before, ir.ReplaceAll(m.Body, func(e ir.Expr) ir.Expr {
			if place, ok := e.(*ir.Load); ok {
				return scalars[elementKey(place)]
			}
			return nil
		}), after)
	}
}

func elementKey(place *ir.Load) string {
	return arrayKey(place) + ir.Key(ir.PathOf(place.Addr).Bytes(nil).Expr())
}

// promotable returns each element with the condition under which the region touches it at all.
func (m *Model) promotable(array *Array) (places []*ir.Load, sure []ir.Expr) {
	v, isObject := array.Object.owner()
	if !array.written || array.Object.Root == nil || isObject && m.isLocal(v) || array.T == ir.Ptr {
		return nil, nil
	}
	for _, a := range array.accesses {
		place := a.Place.(*ir.Load)
		if _, constant := ir.PathOf(place.Addr).Bytes(nil).Constant(); !constant {
			return nil, nil
		}
		if slices.ContainsFunc(places, func(p *ir.Load) bool { return elementKey(p) == elementKey(place) }) {
			continue
		}
		// One sure access must stand around all the others.
		same := slices.DeleteFunc(slices.Clone(array.accesses), func(b *Access) bool { return elementKey(b.Place.(*ir.Load)) != elementKey(place) })
		at := slices.IndexFunc(same, func(outer *Access) bool {
			return outer.Scope.exact() && !slices.ContainsFunc(same, func(b *Access) bool { return !b.Scope.within(outer.Scope) })
		})
		if at < 0 || len(places) == maxPromoted || m.possible(same[at].Scope.formula()) == nil {
			return nil, nil
		}
		if slices.ContainsFunc(same, func(b *Access) bool { return b.Write }) {
			places, sure = append(places, place), append(sure, m.possible(same[at].Scope.formula()))
		}
	}
	return places, sure
}
