package normalize

import (
	"slices"

	"heddle/internal/ir"
)

// unrollUncounted unrolls each loop around others that rotates its grids until a test ends it, as an iterative solver does.
func unrollUncounted(body []ir.Stmt) []ir.Stmt {
	moving := ir.WritesOf(body).Vars
	return ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		if loop, ok := s.(*ir.While); ok {
			if unrolled := byPeriods(loop, moving); unrolled != nil {
				return unrolled
			}
		}
		if unrolled := heldByPeriods(s, moving); unrolled != nil {
			return unrolled
		}
		return []ir.Stmt{s}
	})
}

func escapes(s ir.Stmt) bool { return ir.Escape([]ir.Stmt{s}) != nil }

// byPeriods returns a loop that takes a whole period in each iteration, with its test after each step; or nil.
func byPeriods(loop *ir.While, moving ir.VarSet) []ir.Stmt {
	if !smallTimeStep(loop.Body) {
		return nil
	}
	it := startIteration(loop.Body, moving)
	it.list(loop.Body)
	r := it.rotation()
	if r == nil || !r.picksGrids(loop.Body) {
		return nil
	}
	firsts, save, period := r.keep()
	done := &ir.Exit{Label: &ir.Label{Name: "done"}, Origin: &ir.Origin{Pos: loop.Site.Pos}}
	for range r.period {
		period = slices.Concat(period, copyOf(loop.Body), ir.When(ir.Prefix(ir.Not, loop.Cond), []ir.Stmt{done}))
	}
	whole := &ir.While{Cond: firsts.In(loop.Cond), Site: loop.Site, Period: r.period, Body: period}
	if !exitsTo(done.Label, whole) {
		return append(save, whole)
	}
	return append(save, &ir.Block{Label: done.Label, Body: []ir.Stmt{whole}})
}

func (r *rotation) picksGrids(body []ir.Stmt) bool {
	for e := range ir.Exprs(body) {
		if place, ok := e.(*ir.Load); ok && slices.ContainsFunc(r.pointers, func(v *ir.Var) bool { return ir.Uses(place, v) }) {
			return true
		}
	}
	return false
}

// heldByPeriods is byPeriods for pointers in memory. The statement is the loop, or the block that its exits leave.
func heldByPeriods(s ir.Stmt, moving ir.VarSet) []ir.Stmt {
	loop, _ := s.(*ir.While)
	block, _ := s.(*ir.Block)
	if block != nil && len(block.Body) == 1 {
		loop, _ = block.Body[0].(*ir.While)
	}
	if loop == nil || escapes(s) {
		return nil
	}
	// The pointers are loaded and stored even if the loop ends before it swaps them, so they must surely exist.
	if exit := slices.IndexFunc(loop.Body, escapes); exit >= 0 {
		for _, store := range ir.WritesOf(loop.Body[exit:]).Stores {
			if _, named := ir.PathOf(store.Addr).Root.(*ir.Addr); store.T == ir.Ptr && (!named || len(ir.PathOf(store.Addr).Offsets) > 0) {
				return nil
			}
		}
	}
	form, load, store := holdSwapped(loopForm{cond: loop.Cond, after: loop.Body}, moving)
	if load == nil {
		return nil
	}
	unrolled := byPeriods(&ir.While{Cond: loop.Cond, Site: loop.Site, Body: form.after}, moving)
	if unrolled == nil {
		return nil
	}
	if block != nil {
		unrolled = []ir.Stmt{&ir.Block{Label: block.Label, Body: unrolled}}
	}
	return ir.When(loop.Cond, slices.Concat(load, unrolled, store))
}
