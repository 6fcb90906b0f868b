package plan

import (
	"slices"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

const (
	// maxLocalBytes bounds an array that a device's thread keeps to itself.
	maxLocalBytes = 512
	// Threads with loops are often few, and small groups spread them over the whole device.
	loopingGroupShare = 4
	resultBytes       = 8
)

// threading is a kernel in which each thread runs some iterations of a nest by itself.
type threading struct {
	*drafting
	folds []depend.Fold
	// before holds the values from which each thread's folds start, unless they set their own.
	before  ir.Bindings
	offsets map[*ir.Var]int // within a thread's results
	// A thread's Scratch is interleaved with that of the others: it is copy number slot of so many.
	copies, slot *ir.Var
	scratchBytes ir.Expr
}

// launchThreads returns the code that runs a nest as a kernel, or nil.
func (p *planner) launchThreads(s *model.Scope, nest []ir.Stmt, axes []*ir.For, v *depend.Verdict) []ir.Stmt {
	t := &threading{
		drafting: p.draft(s, nest...), folds: v.Folds, before: ir.Bindings{}, offsets: map[*ir.Var]int{}, scratchBytes: zero,
		copies: ir.NewVar("threads", ir.I64), slot: ir.NewVar("slot", ir.I64),
	}
	for _, loop := range axes {
		t.addAxis(loop)
	}
	for _, tally := range v.Tallies {
		t.atomic[tally.Object.Arrays[0]] = tally.Op
	}
	body, ok := t.withOwnScratch(nest, v.Scratch)
	if !ok {
		return nil
	}
	body, failed := t.withoutStops(body)
	if len(t.folds) > 0 {
		t.stepsForFolds()
	}
	if t.GroupSize = p.size(groupThreads); len(axes) == 0 || hasLoop(axes[len(axes)-1].Body...) {
		t.GroupSize = max(t.GroupSize/loopingGroupShare, 1)
	}
	onDevice := build(func(c *code) {
		c.set(t.copies, t.unitsInPart())
		c.set(t.slot, ir.Plus(times(t.Group, ir.Long(t.GroupSize)), t.Thread))
		c.set(t.Scratch, ir.Advance(t.Own, t.copies, ir.Long(t.ResultBytes)))
		c.when(below(t.slot, t.copies), func(c *code) { t.thread(c, t.slot, body) })
	})
	onHost := build(func(c *code) {
		c.set(t.copies, one)
		c.set(t.slot, zero)
		c.set(t.Scratch, t.HostScratch)
		c.each("thread", zero, t.unitsInPart(), func(c *code, thread ir.Expr) { t.thread(c, thread, body) })
	})
	launch := t.finish(body, ir.Prune(onDevice, nil), ir.Prune(onHost, nil), t.scratchBytes)
	if launch == nil {
		return nil
	}
	t.whole = body
	merge := t.merge(launch)
	return slices.Concat(t.host.list, []ir.Stmt{launch}, merge, failed)
}

// withOwnScratch gives each thread its own scratch and large local arrays. The last one fills the original too, if that can be seen.
func (t *threading) withOwnScratch(body []ir.Stmt, scratch []*model.Object) (out []ir.Stmt, ok bool) {
	starts, seen, ok := map[string]ir.Expr{}, map[string]bool{}, true
	add := func(root ir.Expr, span *model.Range) {
		lo := t.host.let("lo", ir.Apply(ir.And, span.Lo, ir.Long(-resultBytes)))
		starts[ir.Key(root)] = ir.Advance(t.Scratch, times(ir.Minus(t.scratchBytes, lo), t.copies), one)
		t.scratchBytes = t.host.let("bytes", ir.Plus(t.scratchBytes, ir.RoundUp(greatest(ir.Minus(span.Hi, lo), zero), ir.Long(resultBytes))))
	}
	last := ir.True
	for _, a := range t.axes {
		last = ir.All(last, ir.Apply(ir.Eq, a.loop.Counter, ir.Minus(a.loop.Hi, one)))
	}
	if len(scratch) > 0 && ir.Risky(t.axes[0].loop.Hi) { // it may read what the kernel writes
		last = ir.Replace(last, ir.Replacing(t.axes[0].loop.Hi, t.axes[0].all.hi))
	}
	for _, o := range scratch {
		add(o.Root, t.Span(o, false))
		seen[ir.Key(o.Root)] = !t.DeadOutside(o, t.axes[0].loop)
	}
	body = ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		if d, declares := s.(*ir.Declare); declares && d.Bytes != nil {
			if bytes, fixed := ir.IntValue(d.Bytes); !fixed || bytes > maxLocalBytes {
				ok = ok && t.Fixed(d.Bytes)
				add(&ir.Addr{Of: d.Var}, &model.Range{Lo: zero, Hi: d.Bytes})
				return nil
			}
		}
		return []ir.Stmt{s}
	})
	var own func(e ir.Expr) ir.Expr
	inside := func(e ir.Expr) ir.Expr {
		return ir.MapOperands(e, func(x ir.Expr) ir.Expr { return ir.Replace(x, own) })
	}
	own = func(e ir.Expr) ir.Expr {
		if place, ok := e.(*ir.Load); ok && starts[ir.Key(ir.PathOf(place.Addr).Root)] != nil {
			return interleaved(starts[ir.Key(ir.PathOf(place.Addr).Root)], inside(e).(*ir.Load), t.copies, t.slot)
		}
		return nil
	}
	return ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		private := ir.MapExprs(s, func(e ir.Expr) ir.Expr { return ir.Replace(e, own) })
		if a, assigns := s.(*ir.Assign); assigns {
			if place, stores := a.To.(*ir.Load); stores && seen[ir.Key(ir.PathOf(place.Addr).Root)] {
				var c code
				value := c.variable("value", private.(*ir.Assign).Value)
				c.add(ir.When(last, []ir.Stmt{ir.Set(inside(place), value)})...)
				return append(c.list, ir.Set(private.(*ir.Assign).To, value))
			}
		}
		return []ir.Stmt{private}
	}), ok
}

// withoutStops makes a thread whose assumption fails report that and end. It also returns the host's test of the reports.
func (t *threading) withoutStops(body []ir.Stmt) (out, test []ir.Stmt) {
	if !ir.Has[*ir.Assume](body) {
		return body, nil
	}
	failed, done := t.host.variable("failed", ir.False), &ir.Label{Name: "failed"}
	t.folds = append(slices.Clip(t.folds), depend.Fold{Vars: []*ir.Var{failed}, Merge: func(part ir.Bindings) []ir.Stmt {
		return []ir.Stmt{ir.Set(failed, ir.Apply(ir.Or, failed, part[failed]))}
	}})
	return []ir.Stmt{&ir.Block{Label: done, Body: ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		if a, ok := s.(*ir.Assume); ok {
			return ir.When(ir.Prefix(ir.Not, a.Cond), []ir.Stmt{ir.Set(failed, ir.True), &ir.Exit{Label: done}})
		}
		return []ir.Stmt{s}
	})}}, []ir.Stmt{&ir.Assume{Cond: ir.Prefix(ir.Not, failed)}}
}

// stepsForFolds gives each thread consecutive iterations, so many that the host has few parts to merge.
func (t *threading) stepsForFolds() {
	parts := ir.Long(t.size(foldParts))
	for n := range t.axes {
		a := &t.axes[n]
		length := greatest(ir.Minus(a.all.hi, a.all.lo), one)
		a.step = t.host.let("step", ir.CeilDiv(length, parts))
		parts = greatest(over(parts, length), one)
	}
	for _, fold := range t.folds {
		for _, x := range fold.Vars {
			t.offsets[x], t.ResultBytes = t.ResultBytes, t.ResultBytes+max(resultBytes, int(x.T.Size))
			if !ir.WritesOf(fold.Start).Vars[x] {
				t.before[x] = t.host.variable(x.Name, x)
			}
		}
	}
}

// results returns the place of each folded variable among one thread's results.
func (t *threading) results(start, thread ir.Expr) ir.Bindings {
	places := ir.Bindings{}
	for x, offset := range t.offsets {
		places[x] = &ir.Load{Addr: ir.Advance(start, ir.Plus(times(thread, ir.Long(t.ResultBytes)), ir.Long(offset)), one), T: x.T}
	}
	return places
}

// thread adds what one thread runs. Neighbouring threads differ in the axis along which most accesses are contiguous.
func (t *threading) thread(c *code, number ir.Expr, body []ir.Stmt) {
	var order []int
	for n := range t.axes {
		order = append(order, n)
	}
	if len(t.folds) == 0 {
		slices.SortStableFunc(order, func(a, b int) int {
			return jumps(t.axes[b].loop.Counter, t.whole...) - jumps(t.axes[a].loop.Counter, t.whole...)
		})
	}
	firsts := t.firsts(c, number, order)
	var end []ir.Stmt
	for _, fold := range t.folds {
		for _, x := range fold.Vars {
			if t.before[x] != nil {
				c.set(x, t.before[x])
			}
			end = append(end, ir.Set(t.results(t.Own, number)[x], x))
		}
		c.add(fold.Start...)
	}
	body = ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok || t.axisOf(loop) < 0 {
			return []ir.Stmt{s}
		}
		a, first := t.axes[t.axisOf(loop)], firsts[t.axisOf(loop)]
		mine := t.ownRange(a)
		if !ir.Is(a.step, 1) {
			mine = mine.within(span{first, ir.Plus(first, a.step)})
			return []ir.Stmt{with(loop, mine.lo, mine.hi, loop.Body...)}
		}
		var c code
		c.set(loop.Counter, first)
		for _, local := range loop.Locals { // each is set before it is used, though conditions may hide that
			c.set(local, ir.Zero(local.T))
		}
		c.add(loop.Body...)
		if mine == a.part {
			return c.list
		}
		return ir.When(span{loop.Lo, loop.Hi}.has(first), c.list)
	})
	c.add(slices.Concat(body, end)...)
}

// merge returns the host's code that takes in the threads' results, in order.
func (t *threading) merge(launch *Launch) []ir.Stmt {
	if len(t.folds) == 0 {
		return nil
	}
	launch.Results = t.host.variable("results", ir.Zero(ir.Ptr))
	count := one
	for _, a := range t.axes {
		count = times(count, greatest(units(a.all, a.step), zero))
	}
	return build(func(c *code) {
		c.each("thread", zero, count, func(c *code, thread ir.Expr) {
			for _, fold := range t.folds {
				c.add(fold.Merge(t.results(launch.Results, thread))...)
			}
		})
	})
}
