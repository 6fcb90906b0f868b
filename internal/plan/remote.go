package plan

import (
	"fmt"
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// What plans for devices and for ranks have in common.

const extentHelp = "give the array a fixed size, or compute its subscripts in a loop of their own"

// isRemote reports whether a statement has been planned for a device or for ranks.
func isRemote(s ir.Stmt) bool {
	switch s.(type) {
	case *Launch, *Spread, settled, *burden:
		return true
	}
	return false
}

// hostParts replaces each run of statements that hold no launch or step, and that control leaves only at their end.
// The test of a statement that does hold one comes as an empty If, before it and wherever it is made again.
func (p *planner) hostParts(s *model.Scope, list []ir.Stmt, replace func(s *model.Scope, run []ir.Stmt) []ir.Stmt) (out []ir.Stmt) {
	steers := func(stmt ir.Stmt) bool {
		return slices.ContainsFunc(slices.Collect(ir.Stmts([]ir.Stmt{stmt})), isRemote) || leavesBlock(stmt)
	}
	for len(list) > 0 {
		if n := slices.IndexFunc(append(slices.Clip(list), &Launch{Kernel: &Kernel{}}), steers); n > 0 {
			out, list = append(out, replace(s, list[:n])...), list[n:]
			continue
		}
		stmt := list[0]
		if list = list[1:]; isRemote(stmt) {
			out = append(out, stmt)
			continue
		}
		exprs, _ := ir.Parts(stmt)
		tests := func(s *model.Scope) (before []ir.Stmt) {
			for _, e := range exprs {
				if ir.Contains[*ir.Load](e) {
					before = append(before, slices.DeleteFunc(replace(s, []ir.Stmt{&ir.If{Cond: e}}), ir.Idle)...)
				}
			}
			return before
		}
		switch out = append(out, tests(s)...); stmt := stmt.(type) {
		case *ir.For:
			out = append(out, with(stmt, stmt.Lo, stmt.Hi, p.hostParts(p.Enter(s, stmt), stmt.Body, replace)...))
		case *ir.If:
			out = append(out, &ir.If{
				Cond: stmt.Cond, Then: p.hostParts(p.Under(s, stmt.Cond), stmt.Then, replace), Else: p.hostParts(p.Under(s, ir.Prefix(ir.Not, stmt.Cond)), stmt.Else, replace),
			})
		case *ir.While:
			out = append(out, &ir.While{Cond: stmt.Cond, Site: stmt.Site, Period: stmt.Period, Body: append(p.hostParts(model.Sometimes(s), stmt.Body, replace), tests(s)...)})
		default:
			out = append(out, ir.MapLists(stmt, func(l []ir.Stmt) []ir.Stmt { return p.hostParts(model.Sometimes(s), l, replace) }))
		}
	}
	return out
}

// lastingAggregates gives the local arrays that kernels or steps share one address for the whole region.
func (p *planner) lastingAggregates(start *code, body []ir.Stmt, arrays []*model.Array) []ir.Stmt {
	return ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		d, declares := s.(*ir.Declare)
		if !declares || d.Bytes == nil || !slices.ContainsFunc(arrays, func(a *model.Array) bool {
			root, _ := a.Layout()
			return ir.Same(root, &ir.Addr{Of: d.Var})
		}) {
			return []ir.Stmt{s}
		}
		if !p.Fixed(d.Bytes) {
			p.Loses = &ir.Obstacle{Code: "device-extent", Message: fmt.Sprintf("it stays on the host, since the size of '%s' changes", d.Var.Name)}
			if p.ranks != nil {
				p.Loses = onRankZero("ranks-extent", "the size of '%s' changes", d.Var.Name)
			}
		}
		start.set(d.Var, p.buffer(d.Var.Name, greatest(ir.PolyOf(d.Bytes, nil).Saturating(), zero), false))
		return nil
	})
}
