package normalize

import (
	"slices"

	"heddle/internal/ir"
)

// assumeExpected gives an input its expected value where it shifts some accesses of a written array and not others,
// as the lower bound does between a(:) and a(i). Only then are the distances between those accesses known.
func assumeExpected(body []ir.Stmt) []ir.Stmt {
	addresses := map[ir.Expr][]ir.Expr{} // by root
	inputs := ir.VarSet{}
	for e := range ir.Exprs(body) {
		switch e := e.(type) {
		case *ir.Var:
			if e.Expected != nil {
				inputs[e] = true
			}
		case *ir.Load:
			root := ir.PathOf(e.Addr).Root
			addresses[root] = append(addresses[root], e.Addr)
		}
	}
	if len(inputs) == 0 {
		return body
	}
	values, stores := ir.Bindings{}, ir.WritesOf(body).Stores
	var assumptions []ir.Stmt
	for _, v := range inputs.Sorted() {
		shifts := func(address ir.Expr) bool { return ir.Uses(address, v) }
		if slices.ContainsFunc(stores, func(store *ir.Load) bool {
			all := addresses[ir.PathOf(store.Addr).Root]
			return slices.ContainsFunc(all, func(address ir.Expr) bool { return shifts(address) != shifts(store.Addr) })
		}) {
			cond := ir.Apply(ir.Eq, v, v.Expected)
			values[v], assumptions = v.Expected, append(assumptions, &ir.Assume{Cond: cond, Why: ir.Describe(cond)})
		}
	}
	return slices.Concat(assumptions, ir.ReplaceAll(body, values.Lookup))
}
