package normalize

import (
	"slices"

	"heddle/internal/ir"
)

const (
	maxPeriod  = 3
	maxRotated = 150 // statements in a body that is copied for each step of the period
)

// A rotation is pointers that change places in each iteration, as the grids of a time loop do.
type rotation struct {
	pointers []*ir.Var
	period   int // iterations until all are back
}

// rotation is called once the whole body has run. It returns nil if no pointers change places.
func (it *iteration) rotation() *rotation {
	source := map[*ir.Var]*ir.Var{}
	var r rotation
	for _, v := range it.writes.Vars.Sorted() {
		for from, symbol := range it.start {
			if v.T == ir.Ptr && it.start[v] != nil && from != v && it.known[v] == ir.Expr(symbol) {
				source[v] = from
			}
		}
	}
	for _, v := range it.writes.Vars.Sorted() {
		length := 1
		for at := source[v]; at != nil && length <= maxPeriod; at, length = source[at], length+1 {
			if at == v {
				if r.period != 0 && r.period != length {
					return nil
				}
				r.pointers, r.period = append(r.pointers, v), length
				break
			}
		}
	}
	if r.pointers == nil {
		return nil
	}
	return &r
}

// unroll returns a loop over whole periods, in which each pointer has a known value, and then the steps left over.
func (r *rotation) unroll(loop *ir.For) []ir.Stmt {
	var save, restore []ir.Stmt
	for _, v := range r.pointers {
		first := ir.NewVar(v.Name, v.T)
		save, restore = append(save, &ir.Declare{Var: first}, ir.Set(first, v)), append(restore, ir.Set(v, first))
	}
	step := func(turns ir.Expr, n int) []ir.Stmt {
		copies := map[*ir.Var]*ir.Var{}
		for inner := range ir.Each[*ir.For](loop.Body) {
			copies[inner.Counter] = ir.NewVar(inner.Counter.Name, ir.I64)
		}
		for _, v := range declaredIn(loop.Body).Sorted() {
			copies[v] = ir.NewVar(v.Name, v.T)
			copies[v].Exposed = v.Exposed
		}
		at := ir.Plus(loop.Lo, ir.Apply(ir.Mul, turns, ir.Long(r.period)), ir.Long(n))
		return ir.ReplaceAll(ir.Rename(loop.Body, func(v *ir.Var) *ir.Var {
			if copies[v] != nil {
				return copies[v]
			}
			return v
		}), ir.Bindings{loop.Counter: at}.Lookup)
	}
	count := ir.Apply(ir.Max, ir.Minus(loop.Hi, loop.Lo), ir.Long(0))
	turns := ir.Apply(ir.FloorDiv, count, ir.Long(r.period))
	whole := &ir.For{Counter: ir.NewVar(loop.Counter.Name, ir.I64), Lo: ir.Long(0), Hi: turns, Site: loop.Site, Body: slices.Clone(restore)}
	var rest []ir.Stmt
	for n := range r.period {
		whole.Body = append(whole.Body, step(whole.Counter, n)...)
		if left := r.period - 2 - n; left >= 0 {
			done := ir.Plus(ir.Apply(ir.Mul, turns, ir.Long(r.period)), ir.Long(left))
			rest = ir.When(ir.Apply(ir.Lt, done, count), append(step(turns, left), rest...))
		}
	}
	return slices.Concat(save, []ir.Stmt{whole}, restore, rest)
}
