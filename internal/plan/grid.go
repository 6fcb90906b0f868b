package plan

import (
	"slices"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

// launchLoop runs an independent loop as a kernel, with a thread for each iteration of it and of the independent loops inside.
func (p *planner) launchLoop(s *model.Scope, loop *ir.For, v *depend.Verdict) []ir.Stmt {
	if slices.ContainsFunc(v.Tallies, func(t depend.Tally) bool { return t.Object.Arrays[0].T.Kind != ir.Int || t.Object.Arrays[0].T.Size < 4 }) {
		p.device.lacks = "way to add to an array of bytes, shorts or floating-point numbers in a fixed order"
		return nil
	}
	if v.Free() && p.mayReorder(loop) {
		if parts := p.widerParts(s, loop); parts != nil {
			return p.each(s, parts)
		}
	}
	nest, axes, needs := p.collapse(s, v.Loop, v)
	launch := p.launchThreads(s, []ir.Stmt{nest}, axes, v)
	if launch == nil {
		return nil
	}
	for _, need := range needs {
		p.Require(need)
	}
	p.threaded(s, loop)
	p.note(loop, "kernel", "it runs on the device, with a thread for each iteration%s", map[bool]string{true: ", of the independent loops inside it too"}[len(axes) > 1])
	return launch
}

// widerParts splits an independent nest, if a part of it then has more independent loops. Otherwise it returns nil.
func (p *planner) widerParts(s *model.Scope, loop *ir.For) []ir.Stmt {
	widens := func(nest *ir.For) bool {
		v := p.verdict(s, nest)
		_, axes, _ := p.collapse(s, nest, v)
		return len(axes) > 1
	}
	if !hasLoop(loop.Body...) || widens(loop) {
		return nil
	}
	if nest := perfectNest(loop); len(nest) > 1 {
		if pivot, before, after := p.pivotOf(p.Enter(s, loop), nest[1]); pivot != nil && pivot != loop.Counter {
			at := with(nest[1], greatest(nest[1].Lo, pivot), least(nest[1].Hi, ir.Plus(pivot, one)), nest[1].Body...)
			return []ir.Stmt{with(loop, loop.Lo, loop.Hi, before), with(loop, loop.Lo, loop.Hi, at), with(loop, loop.Lo, loop.Hi, after)}
		}
	}
	pieces, kinds := p.pieces(s, loop, func(piece *ir.For) int {
		if widens(piece) {
			return 0
		}
		return 1
	})
	if !slices.Contains(kinds, 0) {
		return nil
	}
	return pieces
}

// soleInner returns the one loop in a body, if all else there only prepares for it, so that each of its iterations can do that again.
func soleInner(outer *ir.For) (inner *ir.For, conds []ir.Expr) {
	var before []ir.Stmt
	list := outer.Body
	for len(list) > 0 && inner == nil {
		before = append(before, list[:len(list)-1]...)
		switch last := list[len(list)-1].(type) {
		case *ir.For:
			inner = last
		case *ir.If:
			if len(last.Else) > 0 {
				return nil, nil
			}
			list, conds, before = last.Then, append(conds, last.Cond), append(before, &ir.If{Cond: last.Cond})
		default:
			return nil, nil
		}
	}
	if inner == nil {
		return nil, nil
	}
	changes := ir.WritesOf(inner.Body)
	for s := range ir.Stmts(before) {
		exprs, _ := ir.Parts(s)
		a, assigns := s.(*ir.Assign)
		if _, branches := s.(*ir.If); !assigns && !branches || slices.ContainsFunc(exprs, func(e ir.Expr) bool { return changes.Changes(e, nil) }) {
			return nil, nil
		} else if assigns && !slices.ContainsFunc(outer.Locals, func(v *ir.Var) bool { return a.To == ir.Expr(v) }) {
			return nil, nil
		}
	}
	return inner, conds
}

// collapse returns the loops of a nest that can all be axes, outermost first, and the nest with them in place.
func (p *planner) collapse(s *model.Scope, loop *ir.For, v *depend.Verdict) (nest *ir.For, axes []*ir.For, needs []model.Need) {
	nest, axes, needs = loop, []*ir.For{loop}, v.Needs
	changes, most := ir.WritesOf([]ir.Stmt{loop}).Vars, maxAxes
	if len(v.Folds) > 0 {
		most = 2
	}
	for outer := loop; len(axes) < most && !ir.Has[*ir.Assume](loop.Body); {
		delete(changes, outer.Counter)
		inner, conds := soleInner(outer)
		if inner == nil {
			break
		}
		s = p.Enter(s, outer)
		for _, cond := range conds {
			s = p.Under(s, cond)
		}
		written := inner
		if !p.verdict(s, inner).Likely() && len(v.Tallies) == 0 {
			if inner = p.swapped(s, inner); inner == nil {
				break
			}
		}
		own := p.verdict(s, inner)
		if own.Blocked || own.Doubtful || changes.UsedIn(ir.Plus(inner.Lo, inner.Hi)) || inner.Site != nil && inner.Site.Advice.Serial ||
			slices.ContainsFunc(axes, func(a *ir.For) bool { return !linearBounds(inner, a.Counter) }) ||
			slices.ContainsFunc(outer.Locals, func(x *ir.Var) bool { return ir.AssignedBeyond([]ir.Stmt{inner})[x] }) ||
			!slices.Equal(own.Scratch, v.Scratch) || len(own.Tallies) != len(v.Tallies) ||
			slices.ContainsFunc(own.Tallies, func(t depend.Tally) bool {
				return !slices.ContainsFunc(v.Tallies, func(u depend.Tally) bool { return u.Object == t.Object })
			}) {
			break
		}
		nest = ir.Rewrite([]ir.Stmt{nest}, func(stmt ir.Stmt) []ir.Stmt {
			if same, ok := stmt.(*ir.For); ok && same.Counter == written.Counter {
				stmt = inner
			}
			return []ir.Stmt{stmt}
		})[0].(*ir.For)
		outer, axes, needs = inner, append(axes, inner), slices.Concat(needs, own.Needs)
	}
	return nest, axes, needs
}
