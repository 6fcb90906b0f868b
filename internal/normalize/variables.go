package normalize

import (
	"maps"
	"slices"

	"heddle/internal/ir"
)

// prune removes assignments that nothing reads. With nil results, every outer variable is one.
func prune(body []ir.Stmt, results ir.VarSet) []ir.Stmt {
	if results == nil {
		results = ir.WritesOf(body).Vars
		declared := declaredIn(body)
		maps.DeleteFunc(results, func(v *ir.Var, _ bool) bool { return declared[v] })
	}
	// A pointer may still read a variable whose address is in use.
	addressed := ir.VarSet{}
	for e := range ir.Exprs(body) {
		if address, ok := e.(*ir.Addr); ok && address.Of.T != ir.Memory {
			addressed[address.Of] = true
		}
	}
	if len(addressed) > 0 {
		if lean, changed := dropUnread(body, results); changed {
			return prune(lean, results)
		}
		return body
	}
	return ir.Prune(body, results)
}

// dropUnread removes the assignments to variables that are neither read nor addressed anywhere.
func dropUnread(body []ir.Stmt, results ir.VarSet) (lean []ir.Stmt, changed bool) {
	read := maps.Clone(results)
	for s := range ir.Stmts(body) {
		exprs, _ := ir.Parts(s)
		if a, ok := s.(*ir.Assign); ok && !ir.Contains[*ir.Load](a.To) {
			exprs = exprs[1:]
		}
		for _, e := range exprs {
			read.AddUses(e)
		}
	}
	lean = ir.Filter(body, func(s *ir.Assign) bool {
		dead := ir.Dead(s, read)
		changed = changed || dead
		return !dead
	})
	return lean, changed
}

// localize gives each counted loop its own copy of the scalars that live within one iteration.
// That leaves no need to declare a scalar.
func localize(body []ir.Stmt, results ir.VarSet) []ir.Stmt {
	live := map[*ir.For]ir.VarSet{}
	liveness := ir.Liveness{Visit: func(s ir.Stmt, after ir.VarSet) {
		if loop, ok := s.(*ir.For); ok {
			live[loop] = maps.Clone(after)
		}
	}}
	liveness.Before(body, results)
	var walk func(list []ir.Stmt) []ir.Stmt
	walk = func(list []ir.Stmt) (out []ir.Stmt) {
		for _, s := range list {
			if d, ok := s.(*ir.Declare); ok && d.Var.T != ir.Memory {
				continue
			}
			inner := ir.MapLists(s, walk)
			if loop, ok := s.(*ir.For); ok {
				inner = withLocals(inner.(*ir.For), ir.ReadFirst(loop.Body), live[loop])
			}
			if !ir.Idle(inner) {
				out = append(out, inner)
			}
		}
		return out
	}
	return walk(body)
}

func withLocals(loop *ir.For, carried, live ir.VarSet) *ir.For {
	copies := map[*ir.Var]*ir.Var{}
	for _, v := range ir.AssignedBeyond(loop.Body).Sorted() {
		if !carried[v] && !live[v] {
			copies[v] = ir.NewVar(v.Name, v.T)
			loop.Locals = append(slices.Clip(loop.Locals), copies[v])
		}
	}
	loop.Body = ir.Rename(loop.Body, func(v *ir.Var) *ir.Var {
		if local := copies[v]; local != nil {
			return local
		}
		return v
	})
	return loop
}
