package plan

import (
	"slices"

	"heddle/internal/ir"
)

const (
	maxStraightTrips      = 32
	maxStraightStatements = 400
)

// inRegisters unrolls the short loops over a body's small local arrays, and makes scalars of their elements.
// The loop is then flat, so it can run in vectors. It returns nil if a loop or an array would be left.
func inRegisters(loop *ir.For) *ir.For {
	arrays := ir.VarSet{}
	for d := range ir.Each[*ir.Declare](loop.Body) {
		arrays[d.Var] = true
	}
	if len(arrays) == 0 || ir.Has[*ir.While](loop.Body) || ir.Has[*ir.Block](loop.Body) {
		return nil
	}
	flat, room := with(loop, loop.Lo, loop.Hi), maxStraightStatements
	flat.Locals = slices.Clone(loop.Locals)
	var unroll func(list []ir.Stmt) []ir.Stmt
	unroll = func(list []ir.Stmt) (out []ir.Stmt) {
		for _, s := range list {
			switch inner, isLoop := s.(*ir.For); {
			case room < 0:
			case !isLoop:
				if _, declares := s.(*ir.Declare); !declares {
					out, room = append(out, ir.MapLists(s, unroll)), room-1
				}
			case ir.Is(trips(inner), 0):
			default:
				copies := unrolled(inner, maxStraightTrips)
				if room--; copies == nil {
					room = -1
				}
				flat.Locals = append(flat.Locals, inner.Locals...)
				out = append(out, unroll(copies)...)
			}
		}
		return out
	}
	body, scalars := asScalars(tidied(withCountsKnown(unroll(loop.Body))), arrays)
	flat.Body, flat.Locals = body, append(flat.Locals, scalars...)
	locals := ir.VarSet{}
	for _, v := range flat.Locals {
		locals[v] = true
	}
	flat.Locals = locals.Sorted()
	if room < 0 || slices.ContainsFunc(arrays.Sorted(), func(v *ir.Var) bool { return ir.Mentioned(flat.Body)[v] }) {
		return nil
	}
	return flat
}

// withCountsKnown puts in the integers that earlier statements of the list set to constants, as in w[m++].
func withCountsKnown(list []ir.Stmt) (out []ir.Stmt) {
	known := ir.Bindings{}
	for _, s := range list {
		if set, ok := s.(*ir.Assign); ok {
			if v, scalar := set.To.(*ir.Var); scalar {
				value := known.In(set.Value)
				delete(known, v)
				if _, fixed := ir.IntValue(value); fixed {
					known[v] = value
				}
				out = append(out, &ir.Assign{To: v, Value: value, Origin: set.Origin})
				continue
			}
		}
		for v := range ir.WritesOf([]ir.Stmt{s}).Vars {
			delete(known, v)
		}
		out = append(out, ir.ReplaceAll([]ir.Stmt{s}, known.Lookup)...)
	}
	return out
}

// asScalars replaces the elements of the arrays that stand at fixed places. Elements that could overlap others stay.
func asScalars(list []ir.Stmt, arrays ir.VarSet) (out []ir.Stmt, scalars []*ir.Var) {
	type element struct {
		array *ir.Var
		at    int64
	}
	elements, types := map[element]*ir.Var{}, map[*ir.Var]ir.Type{}
	out = ir.ReplaceAll(list, func(e ir.Expr) ir.Expr {
		place, ok := e.(*ir.Load)
		if !ok {
			return nil
		}
		path := ir.PathOf(place.Addr)
		root, _ := path.Root.(*ir.Addr)
		bytes, fixed := path.Bytes(nil).Constant()
		if root == nil || !arrays[root.Of] || !fixed || !place.T.IsInteger() && !place.T.IsFloating() {
			return nil
		}
		key := element{root.Of, bytes + path.FieldBytes()}
		if t, seen := types[root.Of]; seen && t != place.T || key.at%int64(place.T.Size) != 0 {
			return nil
		}
		if types[root.Of] = place.T; elements[key] == nil {
			elements[key] = ir.NewVar(root.Of.Name, place.T)
			scalars = append(scalars, elements[key])
		}
		return elements[key]
	})
	return out, scalars
}
