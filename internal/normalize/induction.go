package normalize

import (
	"slices"

	"heddle/internal/ir"
)

// An induction is a variable that each iteration advances by the same step, or by one that grows evenly.
type induction struct {
	v      *ir.Var
	first  *ir.Var // its value before the loop
	step   ir.Poly
	growth ir.Poly // of the step, with each iteration
	stride ir.Expr // for a pointer, the bytes in one unit of step
	wraps  bool    // it may pass the end of its type
}

// after returns the value after k iterations.
func (in *induction) after(k ir.Poly) ir.Expr {
	if in.v.T == ir.Ptr {
		return ir.Advance(in.first, in.distance(k).Expr(), in.stride)
	}
	if in.wraps {
		wide := func(e ir.Expr) ir.Expr { return ir.To(ir.U64, e) }
		return ir.To(in.v.T, ir.Apply(ir.Add, wide(in.first), ir.Apply(ir.Mul, wide(in.step.Expr()), wide(k.Expr()))))
	}
	return ir.Exactly(in.v.T, in.unwrapped(k).Expr())
}

func (in *induction) unwrapped(k ir.Poly) ir.Poly {
	return ir.PolyOf(in.first, nil).Add(in.distance(k))
}

func (in *induction) distance(k ir.Poly) ir.Poly {
	pairs := ir.Apply(ir.FloorDiv, k.Mul(k.Sub(ir.NewTerm(1))).Expr(), ir.Long(2))
	return in.step.Mul(k).Add(in.growth.Mul(ir.PolyOf(pairs, nil)))
}

// An iteration is one symbolic run of a loop's body.
type iteration struct {
	values
	writes  *ir.Writes
	assumed []ir.Expr           // at the start of each iteration
	start   map[*ir.Var]*ir.Var // for each variable that it assigns, a symbol for the value at its start
}

func startIteration(body []ir.Stmt, moving ir.VarSet) *iteration {
	it := &iteration{values: values{ir.Bindings{}, moving}, writes: ir.WritesOf(body), start: map[*ir.Var]*ir.Var{}}
	declared := declaredIn(body)
	for _, v := range it.writes.Vars.Sorted() {
		if tracked(v.T) && !declared[v] {
			symbol := ir.NewVar(v.Name, v.T)
			it.start[v], it.known[v] = symbol, symbol
			it.writes.Vars[symbol], moving[symbol] = true, true
		}
	}
	return it
}

func (it *iteration) invariant(e ir.Expr) bool { return !it.writes.Changes(e, it.moving) }

// inductions is called once the whole body has run.
func (it *iteration) inductions() (found []*induction) {
	var growing []*induction
	for _, v := range it.writes.Vars.Sorted() {
		symbol, last := it.start[v], it.known[v]
		if symbol == nil || last == nil || v.T.Kind == ir.Bool {
			continue
		}
		in := &induction{v: v, first: ir.NewVar(v.Name, v.T), stride: ir.Long(1)}
		if offset, ok := last.(*ir.Offset); ok && offset.Base == ir.Expr(symbol) {
			in.step, in.stride = ir.PolyOf(offset.Index, nil), offset.Stride
		} else if v.T != ir.Ptr {
			in.step = ir.PolyOf(last, func(_ ir.Poly, t ir.Type) bool { return t.Size == v.T.Size }).Sub(ir.PolyOf(symbol, nil))
			in.wraps = v.T.Unsigned || ir.Any(last, mayWrap)
		} else {
			continue
		}
		if it.invariant(in.step.Expr()) && it.invariant(in.stride) {
			found = append(found, in)
		} else if !in.wraps && it.invariant(in.stride) {
			growing = append(growing, in)
		}
	}
	return slices.Concat(found, slices.DeleteFunc(growing, func(in *induction) bool { return !it.growsEvenly(in, found) }))
}

// growsEvenly matches a running offset whose step follows other counters, as in a packed triangle.
// The step may hold the length of an inner loop, which is then assumed not to be negative.
func (it *iteration) growsEvenly(in *induction, counters []*induction) bool {
	var lengths []ir.Expr
	step := ir.Replace(in.step.Expr(), func(e ir.Expr) ir.Expr {
		if end, ok := e.(*ir.Binary); ok && end.Op == ir.Max && !it.invariant(e) {
			lengths = append(lengths, ir.Apply(ir.Le, end.X, end.Y))
			return end.Y
		}
		return nil
	})
	k := ir.NewVar("k", ir.I64)
	after, now := ir.Bindings{}, ir.Bindings{}
	for _, counter := range counters {
		after[it.start[counter.v]], now[it.start[counter.v]] = counter.after(ir.NewTerm(1, k)), counter.v
	}
	in.growth, in.step = ir.PolyOf(after.In(step), nil).Split(k)
	if whole := ir.Plus(in.growth.Expr(), in.step.Expr()); ir.Uses(whole, k) || ir.Risky(whole) || !it.invariant(whole) ||
		slices.ContainsFunc(lengths, func(e ir.Expr) bool { return ir.Risky(e) || !it.invariant(after.In(e)) }) {
		return false
	}
	for _, length := range lengths {
		it.assumed = append(it.assumed, now.In(length))
	}
	return true
}

func mayWrap(e ir.Expr) bool {
	switch e := e.(type) {
	case *ir.Binary:
		return e.Wraps
	case *ir.Convert:
		return !e.Exact
	}
	return false
}
