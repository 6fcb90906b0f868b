package plan

import (
	"maps"
	"slices"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

const (
	maxGangStatements = 150
	// Of the scalar work, at most this percentage may be left to single lanes.
	maxPerLane, maxPerLaneInChains = 35, 70
	maxScratchBytes                = 64 << 10
)

// wantsGang reports whether a loop has something that keeps compilers from vectorizing it well,
// and how much of its work may then be left to single lanes.
func (p *planner) wantsGang(s *model.Scope, loop *ir.For) (allowed int64) {
	roots := false
	for e := range ir.Exprs(loop.Body) {
		call, _ := e.(*ir.Intrinsic)
		roots = roots || call != nil && call.Errno != 0 && isRoot(call)
	}
	if !hasLoop(loop.Body...) {
		if roots {
			return maxPerLane
		}
		return 0
	}
	in := p.innerLoops(s, loop)
	switch {
	case in.betterLanes:
		return 0
	case ir.Has[*ir.While](loop.Body):
		return maxPerLane
	case !in.chained:
		return 0
	case in.outerJumps > 0 && (p.verdict(s, loop).InMemory || ir.Has[*ir.Declare](loop.Body)),
		depth(loop) == 2 && !ir.Has[*ir.If](loop.Body) && !inStep(loop, loop.Body):
		return maxPerLaneInChains
	case in.outerJumps > 0 || roots || ir.Has[*ir.If](loop.Body) || !p.verdict(s, loop).Free() || ir.Has[*ir.Declare](loop.Body):
		return maxPerLane
	}
	return 0
}

// inGangs runs an independent loop across the lanes of vectors, with masks. It fails if that would not pay.
func (p *planner) inGangs(s *model.Scope, loop *ir.For, leftOver func() schedule) (schedule, bool) {
	v := p.verdict(s, loop)
	n, fixed := ir.IntValue(trips(loop))
	if !v.Likely() || !p.allows(useLanes) || slices.ContainsFunc(v.Folds, func(f depend.Fold) bool { return len(f.Vars) > 1 }) || v.InMemory && p.shared != loop || !p.mayReorder(loop) ||
		fixed && n < 16 || len(slices.Collect(ir.Stmts(loop.Body))) > maxGangStatements {
		return schedule{}, false
	}
	if straight := withoutShortLoops(withWindowsShifted(loop)); hasLoop(straight.Body...) && len(slices.Collect(ir.Stmts(straight.Body))) <= maxGangStatements {
		if loop = straight; !p.verdict(s, loop).Likely() {
			return schedule{}, false
		}
	}
	allowed := p.wantsGang(s, loop)
	if allowed == 0 {
		return schedule{}, false
	}
	body, once := p.holdRows(s, loop, p.holdElements(s, loop))
	body, merge := foldByLane(body, v.Folds)
	body = flatten(body)
	bytes := 4
	for a := range ir.Each[*ir.Assign](body) {
		bytes = max(bytes, widestValue(a.Value), int(a.To.Type().Size))
	}
	g := &gang{counter: loop.Counter, lanes: p.Machine.VectorBytes / min(bytes, 8), varying: ir.VarSet{loop.Counter: true}, merge: merge, once: once}
	maps.Copy(g.varying, merge.parts)
	g.maskType = ir.Type{Kind: ir.Int, Size: uint8(min(bytes, 8))}.Vector(g.lanes)
	strands := 1
	if hasLoop(loop.Body...) && (allowed == maxPerLane || g.lanes < 8) {
		strands = p.size(maskedVectors)
	}
	width := strands * g.lanes
	fits, ok := p.laneCopies(g, p.verdicts[loop].Scratch, body, width)
	if !ok {
		return schedule{}, false
	}
	for known := 0; known < len(g.varying); g.findVarying(body, false) {
		known = len(g.varying)
	}
	g.run(zero, 1, body)
	if typical := estimate(body, ir.Bindings{}, shortAndFixed); g.refused || 100*g.perLane > allowed*s.Typical(typical, 1) {
		return schedule{}, false
	}
	p.restructured(s, loop, "lanes", "%d of its iterations run side by side in vectors, under masks", width)
	scalar := leftOver()
	return schedule{grain: max(width, scalar.grain), run: func(lo, hi ir.Expr) []ir.Stmt {
		return build(func(c *code) {
			end := hi
			if v.InMemory { // the last iteration fills the scratch that can be seen afterwards
				end = least(hi, ir.Minus(loop.Hi, one))
			}
			rest := c.let("rest", ir.Choose(fits, ir.Plus(lo, times(over(greatest(ir.Minus(end, lo), zero), ir.Long(width)), ir.Long(width))), lo))
			c.steps(loop.Counter.Name, lo, rest, ir.Long(width), func(c *code, first ir.Expr) { c.add(g.run(first, strands, body)...) })
			c.add(scalar.run(rest, hi)...)
		})
	}}, true
}

// withoutShortLoops unrolls the short inner loops, so that small arrays have constant subscripts and a chain around them shows.
func withoutShortLoops(loop *ir.For) *ir.For {
	locals := slices.Clip(loop.Locals)
	changed := false
	body := ir.Rewrite(loop.Body, func(s ir.Stmt) []ir.Stmt {
		inner, _ := s.(*ir.For)
		if inner == nil || hasLoop(inner.Body...) || ir.Has[*ir.Declare](inner.Body) || ir.Has[*ir.Block](inner.Body) {
			return []ir.Stmt{s}
		}
		copies := unrolled(inner, shortTrips)
		if copies == nil {
			return []ir.Stmt{s}
		}
		locals, changed = append(locals, inner.Locals...), true
		return copies
	})
	if !changed {
		return loop
	}
	loop = with(loop, loop.Lo, loop.Hi, tidied(body)...)
	loop.Locals = locals
	return loop
}

// withWindowsShifted counts from the outer counter in each inner loop whose range slides with it, so that all lanes have one range.
func withWindowsShifted(loop *ir.For) *ir.For {
	changed := false
	body := ir.Rewrite(loop.Body, func(s ir.Stmt) []ir.Stmt {
		inner, _ := s.(*ir.For)
		if inner == nil || !linearBounds(inner, loop.Counter) || !boundsUse(inner, loop.Counter) || ir.Uses(trips(inner), loop.Counter) {
			return []ir.Stmt{s}
		}
		start := ir.Bindings{loop.Counter: zero}
		shifted := ir.Bindings{inner.Counter: ir.Tidy(ir.Plus(inner.Counter, ir.Minus(inner.Lo, start.In(inner.Lo))))}
		changed = true
		body := ir.ReplaceAll(ir.ReplaceAll(inner.Body, shifted.Lookup), func(e ir.Expr) ir.Expr {
			if b, ok := e.(*ir.Binary); ok && b.T == ir.I32 && !b.Wraps && ir.Uses(e, loop.Counter) && !ir.Uses(ir.Tidy(e), loop.Counter) && !ir.Risky(e) {
				return ir.To(b.T, ir.Tidy(e)) // a distance within the window
			}
			return nil
		})
		return []ir.Stmt{with(inner, start.In(inner.Lo), start.In(inner.Hi), body...)}
	})
	if !changed {
		return loop
	}
	return with(loop, loop.Lo, loop.Hi, tidied(body)...)
}

// merging is what each lane does in turn when its gang is done.
type merging struct {
	parts ir.VarSet
	list  []ir.Stmt
}

// foldByLane makes each iteration a part of the reductions.
func foldByLane(body []ir.Stmt, folds []depend.Fold) ([]ir.Stmt, merging) {
	merge := merging{parts: ir.VarSet{}}
	for _, fold := range folds {
		x := fold.Vars[0]
		part := ir.NewVar(x.Name, x.T)
		own := ir.Bindings{x: part}
		body = append([]ir.Stmt{ir.Set(part, x)}, ir.ReplaceAll(slices.Concat(fold.Start, body), own.Lookup)...)
		merge.parts[part], merge.list = true, append(merge.list, fold.Merge(own)...)
	}
	return body, merge
}

func shortAndFixed(count ir.Expr) bool {
	n, fixed := ir.IntValue(count)
	return fixed && n <= unknownTrips
}

// widestValue returns the size of the largest number that e computes, addresses and counters aside.
func widestValue(e ir.Expr) int {
	bytes := 0
	if e.Type().Kind == ir.Float {
		bytes = int(e.Type().Size)
	}
	if _, load := e.(*ir.Load); load {
		return int(e.Type().Size)
	}
	for _, x := range ir.Operands(e) {
		bytes = max(bytes, widestValue(x))
	}
	return bytes
}

// laneCopies gives each lane its own scratch and local arrays, interleaved so that
// the lanes' elements lie side by side. It returns the condition that they are small enough.
func (p *planner) laneCopies(g *gang, scratch []*model.Object, body []ir.Stmt, width int) (fits ir.Expr, ok bool) {
	fits = ir.True
	starts := map[string]ir.Expr{}
	add := func(root ir.Expr, span *model.Range) {
		small := atMost(span.Bytes(), ir.Long(maxScratchBytes))
		buffer := p.buffer("lanes", ir.Choose(small, times(span.Bytes(), ir.Long(width)), zero), true)
		fits, starts[ir.Key(root)] = ir.All(fits, small), &ir.Offset{Base: buffer, Index: span.Lo, Stride: ir.Long(-width)}
	}
	for _, o := range scratch {
		add(o.Root, p.Span(o, false))
	}
	for d := range ir.Each[*ir.Declare](body) {
		if !p.Fixed(d.Bytes) {
			return nil, false
		}
		add(&ir.Addr{Of: d.Var}, &model.Range{Lo: zero, Hi: d.Bytes})
	}
	g.own = func(place *ir.Load, lane int) ir.Expr {
		start := starts[ir.Key(ir.PathOf(place.Addr).Root)]
		if start == nil {
			return nil
		}
		return interleaved(start, place, ir.Long(width), ir.Long(lane))
	}
	return fits, true
}

// interleaved returns one copy of a place, among so many whose elements lie side by side. The copies of its root lie at start.
func interleaved(start ir.Expr, place *ir.Load, copies, number ir.Expr) *ir.Load {
	path := ir.PathOf(place.Addr)
	bytes := path.Bytes(nil).Add(ir.NewTerm(path.FieldBytes())).Mul(ir.PolyOf(copies, nil)).Add(ir.PolyOf(number, nil).Scale(int64(place.T.Size)))
	return &ir.Load{Addr: &ir.Offset{Base: start, Index: bytes.Expr(), Stride: one}, T: place.T}
}
