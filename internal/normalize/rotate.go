package normalize

import (
	"cmp"
	"slices"

	"heddle/internal/ir"
)

const (
	maxPeriod  = 3
	maxRotated = 150 // statements in a body that is copied for each step of the period
)

// A rotation is pointers or indices that change places in each iteration, as the grids of a time loop do.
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
			if it.start[v] != nil && from != v && it.known[v] == ir.Expr(symbol) {
				source[v] = from
			}
		}
		if last := it.known[v]; v.T.Kind == ir.Int && it.start[v] != nil && last != nil {
			if _, toggles := ir.PolyOf(last, nil).Add(ir.PolyOf(it.start[v], nil)).Constant(); toggles {
				r.pointers, r.period = append(r.pointers, v), 2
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

// phase matches (t + c) % n or (t + c) & 1 for a small n, where t counts up from a known start and no sum is negative.
func phase(e ir.Expr, t *ir.Var, first ir.Expr) (period, shift int64) {
	b, ok := e.(*ir.Binary)
	if !ok || !b.T.IsInteger() {
		return 0, 0
	}
	if period, _ = ir.IntValue(b.Y); b.Op == ir.And && period == 1 {
		period = 2
	} else if b.Op != ir.Rem || period < 2 || period > maxPeriod {
		return 0, 0
	}
	shift, counts := ir.PolyOf(b.X, nil).Sub(ir.NewTerm(1, t)).Constant()
	start, known := ir.IntValue(first)
	if !counts || !known || start+shift < 0 {
		return 0, 0
	}
	return period, start + shift
}

// unrollPhases unrolls each loop around others whose counter picks a time level, as in u[t % 2].
func unrollPhases(body []ir.Stmt) []ir.Stmt {
	return ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok || !smallTimeStep(loop.Body) {
			return []ir.Stmt{s}
		}
		for a := range ir.Each[*ir.Assign](loop.Body) {
			for e := range ir.Nodes(a.To) {
				if period, _ := phase(e, loop.Counter, loop.Lo); period > 0 && !walks(a.To, e, loop.Counter) {
					return (&rotation{period: int(period)}).unroll(loop)
				}
			}
		}
		return []ir.Stmt{s}
	})
}

// smallTimeStep reports whether a loop's body holds other loops, and is small enough to copy.
func smallTimeStep(body []ir.Stmt) bool {
	return ir.Has[*ir.For](body) && len(slices.Collect(ir.Stmts(body))) <= maxRotated
}

// walks reports whether a place uses a counter outside one part.
func walks(place, part ir.Expr, counter *ir.Var) bool {
	return ir.Uses(ir.Replace(place, ir.Replacing(part, ir.Zero(part.Type()))), counter)
}

// holdSwapped keeps in variables the pointers in memory that each iteration stores, such as the
// grids in a struct. It returns the loop in those terms, and the statements that go before and after it.
func holdSwapped(form loopForm, moving ir.VarSet) (held loopForm, before, after []ir.Stmt) {
	writes, scalars := ir.WritesOf(form.after), map[string]ir.Expr{}
	for _, s := range form.after {
		a, _ := s.(*ir.Assign)
		if a == nil || a.To.Type() != ir.Ptr || !ir.Contains[*ir.Load](a.To) || scalars[ir.Key(a.To)] != nil {
			continue
		}
		place, store := a.To.(*ir.Load), &ir.Writes{Stores: []*ir.Load{a.To.(*ir.Load)}}
		if root := ir.PathOf(place.Addr).Root; writes.Changes(place.Addr, moving) || moving.UsedIn(root) || ir.Risky(root) {
			return form, nil, nil
		}
		mayBe := func(e ir.Expr) bool {
			other, ok := e.(*ir.Load)
			return ok && other.T == ir.Ptr && store.Changes(other, moving)
		}
		if ir.Any(form.cond, mayBe) { // the test would see the pointer as it was before the loop
			return form, nil, nil
		}
		for e := range ir.Exprs(form.after) {
			if mayBe(e) && !ir.Same(e, place) {
				return form, nil, nil
			}
		}
		v := ir.NewVar(ir.Describe(place), ir.Ptr)
		scalars[ir.Key(place)], moving[v] = v, true
		before, after = append(before, &ir.Declare{Var: v}, ir.Set(v, place)), append(after, ir.Set(place, v))
	}
	if len(form.before) > 0 {
		return form, nil, nil
	}
	form.after = ir.ReplaceAll(form.after, func(e ir.Expr) ir.Expr {
		if e.Type() == ir.Ptr {
			return scalars[ir.Key(e)]
		}
		return nil
	})
	return form, before, after
}

// keep returns the statements that note where the pointers start, and those that put them back there.
func (r *rotation) keep() (firsts ir.Bindings, save, restore []ir.Stmt) {
	firsts = ir.Bindings{}
	for _, v := range r.pointers {
		first := ir.NewVar(v.Name, v.T)
		firsts[v], save, restore = first, append(save, &ir.Declare{Var: first}, ir.Set(first, v)), append(restore, ir.Set(v, first))
	}
	return firsts, save, restore
}

// copyOf returns a loop's body with counters and locals of its own.
func copyOf(body []ir.Stmt) []ir.Stmt {
	copies := map[*ir.Var]*ir.Var{}
	for inner := range ir.Each[*ir.For](body) {
		copies[inner.Counter] = ir.NewVar(inner.Counter.Name, ir.I64)
	}
	for _, v := range declaredIn(body).Sorted() {
		copies[v] = ir.NewVar(v.Name, v.T)
		copies[v].Exposed = v.Exposed
	}
	return ir.Rename(body, func(v *ir.Var) *ir.Var { return cmp.Or(copies[v], v) })
}

// unroll returns a loop over whole periods, in which each pointer has a known value, and then the steps left over.
func (r *rotation) unroll(loop *ir.For) []ir.Stmt {
	_, save, restore := r.keep()
	step := func(turns ir.Expr, n int) []ir.Stmt {
		at := ir.Plus(loop.Lo, ir.Apply(ir.Mul, turns, ir.Long(r.period)), ir.Long(n))
		return ir.ReplaceAll(copyOf(loop.Body), func(e ir.Expr) ir.Expr {
			if period, first := phase(e, loop.Counter, loop.Lo); period == int64(r.period) {
				return ir.Number(e.Type(), (first+int64(n))%period)
			}
			return ir.Bindings{loop.Counter: at}.Lookup(e)
		})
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
