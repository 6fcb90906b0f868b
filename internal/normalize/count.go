package normalize

import (
	"fmt"
	"slices"

	"heddle/internal/ir"
)

// counter turns loops whose trip count is known on entry into ir.For.
type counter struct {
	moving ir.VarSet
	kept   map[*ir.Site]bool
	why    map[*ir.Site]*ir.Obstacle
}

// loopForm is a loop that runs before, goes on if cond holds, and then runs after.
type loopForm struct {
	site          *ir.Site
	before, after []ir.Stmt
	cond          ir.Expr
}

func (c *counter) list(list []ir.Stmt) []ir.Stmt {
	return ir.Rewrite(list, func(s ir.Stmt) []ir.Stmt {
		var form loopForm
		switch s := s.(type) {
		case *ir.While:
			form = loopForm{site: s.Site, cond: s.Cond, after: s.Body}
		case *ir.Block:
			form = withInnerTest(s)
		}
		if form.site == nil {
			return []ir.Stmt{s}
		}
		form, load, store := holdSwapped(form, c.moving)
		counted, obstacle := c.count(form)
		if c.why[form.site] = obstacle; obstacle != nil {
			return []ir.Stmt{s}
		}
		if load != nil {
			return ir.When(form.cond, slices.Concat(load, counted, store))
		}
		return counted
	})
}

// withInnerTest matches an endless loop that one test leaves, as do-while and `while (n--)` are.
func withInnerTest(block *ir.Block) loopForm {
	if len(block.Body) != 1 {
		return loopForm{}
	}
	loop, ok := block.Body[0].(*ir.While)
	if !ok || !ir.Is(loop.Cond, 1) {
		return loopForm{}
	}
	for i, s := range loop.Body {
		if test, ok := s.(*ir.If); ok && len(test.Then) == 1 && len(test.Else) == 0 {
			if exit, ok := test.Then[0].(*ir.Exit); ok && exit.Label == block.Label {
				return loopForm{loop.Site, loop.Body[:i], loop.Body[i+1:], ir.Prefix(ir.Not, test.Cond)}
			}
		}
	}
	return loopForm{}
}

func uncounted(format string, args ...any) *ir.Obstacle {
	return &ir.Obstacle{Code: "uncounted", Message: "the number of iterations is not known on entry: " + fmt.Sprintf(format, args...)}
}

func (c *counter) count(form loopForm) ([]ir.Stmt, *ir.Obstacle) {
	body := slices.Concat(form.before, form.after)
	if exit := ir.Escape(body); exit != nil {
		return nil, earlyExit(exit)
	}
	if c.kept[form.site] {
		return nil, uncounted("the counter may wrap round or miss its bound")
	}
	testsLast := len(form.after) == 0
	if !testsLast && (ir.Has[*ir.For](form.before) || ir.Has[*ir.While](form.before)) {
		return nil, uncounted("its test stands in the middle")
	}
	it := startIteration(body, c.moving)
	it.list(form.before)
	cond := it.value(form.cond)
	it.list(form.after)
	t := trips{it: it, site: form.site, k: ir.NewVar("k", ir.I64), inductions: it.inductions()}
	if !t.solve(cond) {
		if declaredIn(body).UsedIn(form.cond) { // it is spelled with temporaries
			return nil, uncounted("its test is not a counter against a fixed bound")
		}
		return nil, uncounted("'%s' is not a counter against a fixed bound", ir.Describe(form.cond))
	}
	if ring := it.rotation(); ring != nil && len(form.before) == 0 && len(slices.Collect(ir.Stmts(body))) <= maxRotated {
		t.ring = ring
	}
	riskyStep := slices.ContainsFunc(t.inductions, func(in *induction) bool { return ir.Risky(in.step.Expr()) })
	switch {
	case testsLast:
		return t.loop(body, 1), nil
	case !riskyStep:
		return slices.Concat(t.loop(body, 0), form.before), nil
	case len(form.before) == 0: // only an iteration may evaluate the step
		return ir.When(form.cond, t.loop(body, 0)), nil
	}
	return nil, uncounted("its step is read from memory")
}

// trips works out how often a loop runs.
type trips struct {
	it         *iteration
	site       *ir.Site
	inductions []*induction
	ring       *rotation
	k          *ir.Var // the number of iterations so far

	counts  []ir.Poly // the least of these is the trip count, if it is not negative
	origin  ir.Poly   // the counter's first value
	name    string
	assumed []ir.Expr
	ranges  []typedPoly // what must stay in range from the first test to the last
}

type typedPoly struct {
	ir.Poly
	t ir.Type
}

func (t *trips) solve(cond ir.Expr) bool {
	test, ok := cond.(*ir.Binary)
	if ok && test.Op == ir.AndAlso {
		return !ir.Risky(test.Y) && t.solve(test.X) && t.solve(test.Y)
	}
	if !ok || !test.Op.Compares() || test.Op == ir.Eq || !tracked(test.X.Type()) {
		return false
	}
	slope, gap := t.side(test.X).Sub(t.side(test.Y)).Split(t.k)
	rate, fixed := slope.Constant()
	// Bring the test to the form slope × k + gap < 0.
	if test.Op == ir.Gt || test.Op == ir.Ge || test.Op == ir.Ne && rate < 0 {
		slope, gap, rate = slope.Scale(-1), gap.Scale(-1), -rate
	}
	if test.Op == ir.Le || test.Op == ir.Ge {
		gap = gap.Sub(ir.NewTerm(1))
	}
	distance := gap.Scale(-1)
	if fixed && rate <= 0 || !t.fixed(slope) || !t.fixed(gap) {
		return false
	}
	divisor := slope.Expr()
	if !fixed {
		t.assumed = append(t.assumed, ir.Apply(ir.Gt, divisor, ir.Long(0)))
		divisor = ir.Apply(ir.Max, divisor, ir.Long(1))
	}
	count, rest := ir.Poly(nil), distance
	if fixed && !ir.Any(distance.Expr(), ir.IsAddressValue) {
		count, rest = distance.Divide(slope)
	}
	if len(rest) > 0 {
		count = count.Add(ir.PolyOf(ir.CeilDiv(rest.Expr(), divisor), nil))
	}
	if test.Op == ir.Ne {
		t.assumed = append(t.assumed, ir.Apply(ir.Ge, distance.Expr(), ir.Long(0)))
		if len(rest) > 0 {
			t.assumed = append(t.assumed, ir.Apply(ir.Eq, ir.Apply(ir.Rem, rest.Expr(), divisor), ir.Long(0)))
		}
	}
	t.counts = append(t.counts, count)
	return true
}

func (t *trips) fixed(p ir.Poly) bool { return !ir.Uses(p.Expr(), t.k) && t.it.invariant(p.Expr()) }

// side returns one side of the test as a polynomial in k. Pointers count in bytes.
func (t *trips) side(e ir.Expr) ir.Poly {
	k := ir.NewTerm(1, t.k)
	for _, in := range t.inductions {
		symbol := t.it.start[in.v]
		if !ir.Uses(e, symbol) {
			continue
		}
		if in.wraps {
			in.wraps, t.ranges = false, append(t.ranges, typedPoly{in.unwrapped(k), in.v.T})
		}
		if step, _ := in.step.Constant(); t.name == "" && in.v.T != ir.Ptr && (step == 1 || step == -1) {
			t.origin, t.name = ir.PolyOf(in.first, nil).Scale(step), in.v.Name
		}
		e = ir.Bindings{symbol: in.after(k)}.In(e)
	}
	fits := func(p ir.Poly, within ir.Type) bool {
		slope, _ := p.Split(t.k)
		if len(slope) == 0 && within.Size < 8 {
			return false // it stays as the program computes it
		}
		t.ranges = append(t.ranges, typedPoly{p, within})
		return true
	}
	if e.Type() == ir.Ptr {
		path := ir.PathOf(e)
		return path.Bytes(fits).Add(ir.NewTerm(path.FieldBytes())).Add(ir.NewTerm(1, ir.To(ir.I64, path.Root)))
	}
	p := ir.PolyOf(e, fits)
	if e.Type() == ir.U64 {
		fits(p, ir.U64)
	}
	return p
}

// loop returns the counted loop, with extra iterations after the last test that passes.
func (t *trips) loop(body []ir.Stmt, extra int64) (out []ir.Stmt) {
	lo, hi := t.origin.Expr(), t.origin.Add(t.counts[0]).Expr()
	for _, count := range t.counts[1:] {
		hi = ir.Apply(ir.Min, hi, t.origin.Add(count).Expr())
	}
	end := ir.Plus(ir.Apply(ir.Max, lo, hi), ir.Long(extra))
	if extra > 0 {
		hi = end
	}
	done := ir.PolyOf(end, nil).Sub(t.origin)
	loop := &ir.For{Counter: ir.NewVar(t.name, ir.I64), Lo: lo, Hi: hi, Site: t.site}
	var last []ir.Stmt
	for _, in := range t.inductions {
		out = append(out, &ir.Declare{Var: in.first}, ir.Set(in.first, in.v))
		loop.Body = append(loop.Body, ir.Set(in.v, in.after(ir.NewTerm(1, loop.Counter).Sub(t.origin))))
		last = append(last, ir.Set(in.v, in.after(done)))
	}
	for _, cond := range t.it.assumed {
		loop.Body = append(loop.Body, &ir.Assume{Cond: cond, Why: "no inner loop has a negative length", Counts: t.site})
	}
	for _, r := range t.ranges {
		slope, start := r.Split(t.k)
		t.assumed = append(t.assumed, ir.Within(start.Expr(), r.t), ir.Within(start.Add(slope.Mul(done)).Expr(), r.t))
	}
	for _, cond := range t.assumed {
		out = append(out, &ir.Assume{Cond: cond, Why: "the counter reaches its bound without wrapping round", Counts: t.site})
	}
	loop.Body = append(loop.Body, body...)
	if t.ring != nil {
		return slices.Concat(out, t.ring.unroll(loop), last)
	}
	return slices.Concat(out, []ir.Stmt{loop}, last)
}
