package normalize

import "heddle/internal/ir"

// SplitAggregates replaces each local struct or array whose parts are all named outright by scalars.
func SplitAggregates(body []ir.Stmt) []ir.Stmt {
	declared, whole := declaredIn(body), ir.VarSet{}
	parts := map[*ir.Var][]*ir.Var{}
	scalarFor := func(e ir.Expr) ir.Expr {
		load, ok := e.(*ir.Load)
		if !ok {
			return nil
		}
		path := ir.PathOf(load.Addr)
		root, direct := path.Root.(*ir.Addr)
		offset, fixed := path.Bytes(nil).Constant()
		if !direct || !fixed || root.Of.T != ir.Memory || !declared[root.Of] || whole[root.Of] {
			return nil
		}
		offset += path.FieldBytes()
		for _, part := range parts[root.Of] {
			if part.Offset == offset && part.T == load.T {
				return part
			}
			if part.Offset < offset+int64(load.T.Size) && offset < part.Offset+int64(part.T.Size) {
				return nil
			}
		}
		part := ir.NewVar(ir.Describe(load.Addr), load.T)
		part.PartOf, part.Offset = root.Of, offset
		parts[root.Of] = append(parts[root.Of], part)
		return part
	}
	rest := ir.ReplaceAll(body, scalarFor)
	for e := range ir.Exprs(rest) {
		if address, ok := e.(*ir.Addr); ok {
			whole[address.Of] = true
		}
	}
	for s := range ir.Stmts(rest) {
		switch s := s.(type) {
		case *ir.Call:
			whole[s.Result] = true
		case *ir.Opaque:
			for _, v := range s.Reads {
				whole[v] = true
			}
		}
	}
	return ir.Rewrite(ir.ReplaceAll(body, scalarFor), func(s ir.Stmt) []ir.Stmt {
		d, ok := s.(*ir.Declare)
		if !ok || d.Var.T != ir.Memory || whole[d.Var] {
			return []ir.Stmt{s}
		}
		var scalars []ir.Stmt
		for _, part := range parts[d.Var] {
			scalars = append(scalars, &ir.Declare{Var: part})
		}
		return scalars
	})
}
