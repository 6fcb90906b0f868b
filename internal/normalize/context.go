package normalize

import "heddle/internal/ir"

// Constants returns the locals of a function that are assigned once, with an integer constant or
// the address of a global. Wherever such a variable may be read, it has that value.
func Constants(fn *ir.Func) ir.Bindings {
	known, assigned := ir.Bindings{}, map[*ir.Var]int{}
	for _, param := range fn.Params {
		assigned[param]++
	}
	for s := range ir.Stmts(fn.Body) {
		switch s := s.(type) {
		case *ir.Opaque:
			for _, v := range s.Reads {
				assigned[v] += 2
			}
		case *ir.Assign:
			if v, ok := s.To.(*ir.Var); ok {
				assigned[v]++
				known[v] = s.Value
			}
		}
	}
	for nest := range ir.Each[*ir.Nest](fn.Body) {
		for v := range ir.WritesOf(nest.Body).Vars {
			delete(known, v)
		}
	}
	for v, value := range known {
		address, _ := value.(*ir.Addr)
		if _, constant := ir.IntValue(value); assigned[v] > 1 || v.Static || v.Exposed || !constant && (address == nil || !address.Of.FileScope) {
			delete(known, v)
		}
	}
	return known
}

// DeadAfter returns the local aggregates of a function that a nest uses and nothing reads
// afterwards: they are not live, and no pointer to them is ever kept.
func DeadAfter(fn *ir.Func, nest *ir.Nest, live ir.VarSet) ir.VarSet {
	dead, inside := ir.VarSet{}, declaredIn(nest.Body)
	declared := declaredIn(fn.Body)
	for v := range ir.Mentioned(nest.Body) {
		if v.T == ir.Memory && declared[v] && !inside[v] && !live[v] {
			dead[v] = true
		}
	}
	var escape func(e ir.Expr)
	escape = func(e ir.Expr) {
		if address, ok := e.(*ir.Addr); ok {
			delete(dead, address.Of)
		}
		operands := ir.Operands(e)
		if load, ok := e.(*ir.Load); ok {
			path := ir.PathOf(load.Addr)
			if _, direct := path.Root.(*ir.Addr); direct {
				operands = nil
				for _, o := range path.Offsets {
					operands = append(operands, o.Index)
				}
			}
		}
		for _, x := range operands {
			escape(x)
		}
	}
	for s := range ir.Stmts(fn.Body) {
		if opaque, ok := s.(*ir.Opaque); ok {
			for _, v := range opaque.Reads {
				delete(dead, v)
			}
		}
		exprs, _ := ir.Parts(s)
		for _, e := range exprs {
			escape(e)
		}
	}
	return dead
}
