package plan

import (
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// maxExpandedBytes bounds the table that stands in for an accumulating local.
const maxExpandedBytes = 128 << 20

// Short sums that are only searched do better in masked lanes, which need no table.
const leastSearchedDepth = 48

// separateProducts splits a nest so that the products in it stand alone.
func (p *planner) separateProducts(s *model.Scope, loop *ir.For) []ir.Stmt {
	if pieces := p.productPieces(s, p.inPlace(s, loop)); pieces != nil {
		return p.each(s, pieces)
	}
	if p.alone || depth(loop) < 3 || !p.mayReorder(loop) {
		return nil
	}
	expanded, fits := p.expand(s, loop)
	pieces := p.productPieces(s, expanded)
	if pieces == nil {
		return nil
	}
	return ir.When(fits, p.each(s, pieces), p.withoutBlocks(s, loop)...)
}

func (p *planner) productPieces(s *model.Scope, loop *ir.For) []ir.Stmt {
	if loop == nil || depth(loop) < 3 || !p.mayReorder(loop) {
		return nil
	}
	pieces, kinds := p.pieces(s, loop, func(piece *ir.For) int {
		if p.productOf(s, piece) != nil {
			return 0
		}
		return 1
	})
	if !slices.Contains(kinds, 0) {
		return nil
	}
	return pieces
}

func (p *planner) holdsProduct(s *model.Scope, loop *ir.For) bool {
	return p.productOf(s, loop) != nil || p.productPieces(s, p.inPlace(s, loop)) != nil
}

// replacingLocal returns a loop with a place for one of its locals.
func replacingLocal(loop *ir.For, v *ir.Var, place ir.Expr) *ir.For {
	loop = with(loop, loop.Lo, loop.Hi, ir.Filter(ir.ReplaceAll(loop.Body, ir.Bindings{v: place}.Lookup),
		func(a *ir.Assign) bool { return !ir.Same(a.To, a.Value) })...)
	loop.Locals = slices.DeleteFunc(slices.Clone(loop.Locals), func(x *ir.Var) bool { return x == v })
	return loop
}

// inPlace makes each local that accumulates in an inner loop, and is then stored, accumulate where it is stored.
func (p *planner) inPlace(s *model.Scope, loop *ir.For) *ir.For {
	if depth(loop) < 2 {
		return loop
	}
	inside := p.Enter(s, loop)
	loop = with(loop, loop.Lo, loop.Hi, slices.Clone(loop.Body)...)
	for i, stmt := range loop.Body {
		if inner, ok := stmt.(*ir.For); ok {
			loop.Body[i] = p.inPlace(inside, inner)
		}
	}
	for _, v := range loop.Locals {
		if place := p.finalPlace(inside, loop.Body, v); place != nil {
			loop = replacingLocal(loop, v, place)
		}
	}
	return loop
}

// finalPlace returns where a local ends up, if that place is free from the local's first assignment on.
func (p *planner) finalPlace(s *model.Scope, body []ir.Stmt, v *ir.Var) ir.Expr {
	uses := func(s ir.Stmt) bool { return ir.Mentioned([]ir.Stmt{s})[v] }
	first, last := slices.IndexFunc(body, uses), len(body)-1
	for last > first && !uses(body[last]) {
		last--
	}
	if first < 0 || !hasLoop(body[first:last]...) {
		return nil
	}
	start, _ := body[first].(*ir.Assign)
	if start == nil || start.To != ir.Expr(v) {
		return nil
	}
	// The value may pass through other locals on its way.
	for ; last < len(body); last++ {
		store, _ := body[last].(*ir.Assign)
		if store == nil {
			return nil
		}
		place, ok := store.To.(*ir.Load)
		if !ok {
			continue
		}
		accesses := p.Accesses(s, body[first+1:last+1])
		n := len(accesses) - 1
		root, _ := ir.PathOf(place.Addr).Root.(*ir.Var)
		if place.T != v.T || p.Guard.Aliased[root] || ir.WritesOf(body).Changes(place.Addr, nil) ||
			p.Conflicts(accesses[n:], accesses[:n], func(_, _ *model.Access) string { return model.Alike(s.Loops()) }) {
			return nil
		}
		return place
	}
	return nil
}

// expand gives a local that a product would accumulate in one element for each iteration around it.
// It also returns the condition that this table pays, and returns nil if there is no such local.
func (p *planner) expand(s *model.Scope, nest *ir.For) (expanded *ir.For, fits ir.Expr) {
	var walk func(outer *model.Scope, loop *ir.For) *ir.For
	walk = func(outer *model.Scope, loop *ir.For) *ir.For {
		inside := p.Enter(outer, loop)
		around := inside.Loops()[len(s.Loops()):]
		for i, stmt := range loop.Body {
			inner, ok := stmt.(*ir.For)
			if !ok {
				continue
			}
			if v := accumulatedBy(around, inner); v != nil {
				if lows, lengths := p.Box(inside, around); lows != nil {
					var place ir.Expr
					place, fits = p.table(v, around, lows, lengths)
					if steps := trips(inner); depth(inner) == 1 && p.Fixed(steps) && ir.Has[*ir.If](loop.Body) {
						fits = ir.All(fits, atMost(ir.Long(leastSearchedDepth), steps))
					}
					return replacingLocal(loop, v, place)
				}
			} else if inner = walk(inside, inner); inner != nil {
				return with(loop, loop.Lo, loop.Hi, slices.Replace(slices.Clone(loop.Body), i, i+1, ir.Stmt(inner))...)
			}
		}
		return nil
	}
	expanded = walk(s, nest)
	return expanded, fits
}

// accumulatedBy returns the local of the innermost loop around that the nest updates as a product would.
func accumulatedBy(around []*ir.For, nest *ir.For) *ir.Var {
	depth := perfectNest(nest)
	update := singleUpdate(depth[len(depth)-1])
	if update == nil {
		return nil
	}
	v, _ := update.To.(*ir.Var)
	if !slices.Contains(around[len(around)-1].Locals, v) {
		return nil
	}
	index := zero
	for _, loop := range around {
		index = ir.Plus(times(index, ir.NewVar("length", ir.I64)), loop.Counter)
	}
	place := ir.Element(ir.NewVar("table", ir.Ptr), v.T, index)
	if matchProduct(slices.Concat(around, depth), &ir.Assign{To: place, Value: ir.Bindings{v: place}.In(update.Value)}) == nil {
		return nil
	}
	return v
}

func (p *planner) table(v *ir.Var, loops []*ir.For, lows, lengths []ir.Expr) (place, fits ir.Expr) {
	bytes := ir.Fold(ir.Times, ir.Long(v.T.Size), lengths...)
	fits = atMost(bytes, ir.Long(maxExpandedBytes))
	address := ir.Expr(p.buffer(v.Name, ir.Choose(fits, bytes, zero), false))
	for d, loop := range loops {
		address = &ir.Offset{Base: address, Index: ir.Minus(loop.Counter, lows[d]), Stride: times(ir.Long(v.T.Size), lengths[d+1:]...)}
	}
	return &ir.Load{Addr: address, T: v.T}, fits
}
