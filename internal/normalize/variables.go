package normalize

import (
	"maps"
	"slices"

	"heddle/internal/ir"
)

// splitAggregates replaces each local struct or array whose parts are all named outright by scalars.
// One that is declared outside counts as local if it is dead: its parts are then loaded at the start.
func splitAggregates(body []ir.Stmt, dead ir.VarSet) []ir.Stmt {
	type part struct {
		offset int64
		v      *ir.Var
		place  ir.Expr
	}
	declared, whole := declaredIn(body), ir.VarSet{}
	parts := map[*ir.Var][]part{}
	scalarFor := func(e ir.Expr) ir.Expr {
		load, ok := e.(*ir.Load)
		if !ok {
			return nil
		}
		path := ir.PathOf(load.Addr)
		root, direct := path.Root.(*ir.Addr)
		offset, fixed := path.Bytes(nil).Constant()
		if !direct || !fixed || root.Of.T != ir.Memory || !declared[root.Of] && !dead[root.Of] || whole[root.Of] {
			return nil
		}
		offset += path.FieldBytes()
		for _, p := range parts[root.Of] {
			if p.offset == offset && p.v.T == load.T {
				return p.v
			}
			if p.offset < offset+int64(load.T.Size) && offset < p.offset+int64(p.v.T.Size) {
				return nil
			}
		}
		v := ir.NewVar(root.Of.Name, load.T)
		parts[root.Of] = append(parts[root.Of], part{offset, v, load})
		return v
	}
	body = prune(body, nil)
	for e := range ir.Exprs(ir.ReplaceAll(body, scalarFor)) {
		if address, ok := e.(*ir.Addr); ok {
			whole[address.Of] = true
		}
	}
	var start []ir.Stmt
	for _, v := range dead.Sorted() {
		if whole[v] = whole[v] || !slices.ContainsFunc(ir.WritesOf(body).Stores, func(store *ir.Load) bool {
			return ir.Uses(ir.PathOf(store.Addr).Root, &ir.Addr{Of: v})
		}); !whole[v] {
			for _, p := range parts[v] {
				start = append(start, &ir.Declare{Var: p.v}, ir.Set(p.v, p.place))
			}
		}
	}
	return append(start, ir.Rewrite(ir.ReplaceAll(body, scalarFor), func(s ir.Stmt) []ir.Stmt {
		d, ok := s.(*ir.Declare)
		if !ok || d.Var.T != ir.Memory || whole[d.Var] {
			return []ir.Stmt{s}
		}
		var scalars []ir.Stmt
		for _, p := range parts[d.Var] {
			scalars = append(scalars, &ir.Declare{Var: p.v})
		}
		return scalars
	})...)
}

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
		if lean := dropUnread(body, results); len(lean.dropped) > 0 {
			return prune(lean.body, results)
		}
		return body
	}
	return ir.Prune(body, results)
}

type pruned struct {
	body    []ir.Stmt
	dropped ir.VarSet
}

// dropUnread removes the assignments to variables that are neither read nor addressed anywhere.
func dropUnread(body []ir.Stmt, results ir.VarSet) pruned {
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
	p := pruned{dropped: ir.VarSet{}}
	p.body = ir.Filter(body, func(s *ir.Assign) bool {
		if ir.Dead(s, read) {
			p.dropped[s.To.(*ir.Var)] = true
		}
		return !ir.Dead(s, read)
	})
	return p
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
