package plan

import (
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// Forecast is what a region is expected to cost on ranks, from its fixed values.
type Forecast struct {
	// Work is what the ranks share, in simple operations.
	Work, Steps ir.Expr
	// These are the bytes that move beside the first and last copy of each array.
	// Dealt ones are divided among the ranks, and each rank gets all that are Copied.
	Dealt, Copied ir.Expr
}

// A burden stands beside a step until the plan is weighed, and says in plain loops what the step does.
type burden struct {
	scope *model.Scope
	nest  []ir.Stmt
	axis  *ir.Var // the counter that is dealt, or nil
	// speed is how much faster the nest runs than its operations suggest, or 0 if one rank works at a time.
	speed int
	steps ir.Expr
	// band is about the rows that a rank takes at a time, if the nest is a pipeline.
	band int
	// private are the objects of which each part has its own copy.
	private []*model.Object
}

// Map implements ir.Stmt.
func (b *burden) Map(exprMap, func([]ir.Stmt) []ir.Stmt) ir.Stmt { return b }

const (
	// Rank 0 can time a slice of a plain loop before it sends anything, but not of the others, so their speeds are the highest likely.
	plainSpeed, stencilSpeed, productSpeed = 2, 8, 64
	leastRankWork                          = 5_000_000 // most of a millisecond, which it takes to wake the ranks
)

// untilDone names the trip count of a loop that a test ends.
const untilDone = "iterations"

// placing is a neighbourhood of accesses in one step.
type placing struct {
	*burden
	accesses []*model.Access
	repeats  ir.Poly
	dim      int // the subscript that follows the axis, or -1
}

func (x placing) array() *model.Array { return x.accesses[0].Array }

func (x placing) writes() bool {
	return slices.ContainsFunc(x.accesses, func(a *model.Access) bool { return a.Write })
}

// traffic estimates a region's messages, as polynomials in its sizes.
type traffic struct {
	*planner
	work, steps ir.Expr
	placings    []placing
	unknown     map[string]*ir.Var // sizes that only the run can tell, by their names
	lengths     ir.Bindings        // the values of some of those
}

func (t *traffic) size(name string) ir.Poly {
	if t.unknown[name] == nil {
		t.unknown[name] = ir.NewVar(name, ir.I64)
	}
	return ir.NewTerm(1, t.unknown[name])
}

// length returns the iterations of a loop, where those around it are at the given places.
func (t *traffic) length(s *model.Scope, loop *ir.For, at func(outer *ir.For, e ir.Expr) ir.Expr) ir.Poly {
	length := ir.Minus(ir.Terms(ir.Min, loop.Hi)[0], ir.Terms(ir.Max, loop.Lo)[0])
	for _, outer := range slices.Backward(s.Loops()) {
		length = at(outer, ir.Tidy(length))
	}
	if length = ir.Tidy(length); !t.Fixed(length) || ir.WritesOf(t.Guard.Checks).Vars.UsedIn(length) {
		return t.size("trips(" + loop.Counter.Name + ")")
	}
	return ir.PolyOf(length, nil)
}

func divided(p ir.Poly, by int) ir.Poly {
	return ir.PolyOf(ir.Apply(ir.FloorDiv, p.Expr(), ir.Long(by)), nil)
}

func halfway(outer *ir.For, e ir.Expr) ir.Expr { return midpoint(outer).In(e) }

func longest(outer *ir.For, e ir.Expr) ir.Expr {
	return atExtreme(e, with(outer, ir.Terms(ir.Max, outer.Lo)[0], ir.Terms(ir.Min, outer.Hi)[0]), 1)
}

func (t *traffic) gather(s *model.Scope, list []ir.Stmt, repeats ir.Poly) {
	for _, stmt := range list {
		switch stmt := stmt.(type) {
		case *burden:
			t.add(stmt, repeats)
		case *ir.For:
			if ir.Has[*burden](stmt.Body) {
				t.gather(t.Enter(s, stmt), stmt.Body, repeats.Mul(t.length(s, stmt, halfway)))
			}
		case *ir.While:
			t.gather(s, stmt.Body, repeats.Mul(divided(t.size(untilDone), max(stmt.Period, 1))))
		default:
			_, lists := ir.Parts(stmt)
			t.gather(s, slices.Concat(lists...), repeats)
		}
	}
}

func (t *traffic) add(b *burden, repeats ir.Poly) {
	t.steps = ir.Plus(t.steps, ir.Apply(ir.Times, t.guess(repeats), b.steps))
	if b.nest == nil {
		return
	}
	_, accesses := t.Outside(b.scope, b.nest)
	shared := b.speed > 0
	for _, group := range model.Neighbourhoods(accesses) {
		a := group[0]
		if slices.Contains(b.private, a.Array.Object) {
			continue
		}
		follows := ir.VarSet{b.axis: true}
		for _, loop := range a.Scope.Loops() { // as the entries of a sparse row do
			follows[loop.Counter] = follows[loop.Counter] || follows.UsedIn(loop.Lo) && follows.UsedIn(loop.Hi)
		}
		x := placing{b, group, repeats, slices.IndexFunc(a.Subscripts(), func(sub ir.Poly) bool {
			return follows.UsedIn(sub.Expr()) && !ir.Contains[*ir.Load](sub.Expr())
		})}
		shared = shared && (x.dim >= 0 || !x.writes()) // a scatter stays on one rank
		t.placings = append(t.placings, x)
	}
	if shared {
		t.work = ir.Plus(t.work, ir.Apply(ir.Times, t.guess(repeats), over(t.regionWork(b.scope, b.nest), ir.Long(b.speed))))
	}
}

// guess returns a polynomial's value, with usual ones for the sizes that are unknown.
func (t *traffic) guess(p ir.Poly) ir.Expr {
	usual := ir.Bindings{}
	for name, v := range t.unknown {
		if usual[v] = t.lengths[v]; usual[v] == nil {
			usual[v] = ir.Long(map[bool]int{true: convergingTrips, false: unknownTrips}[name == untilDone])
		}
	}
	return greatest(usual.In(p.Saturating()), zero)
}

// bytes returns what a neighbourhood touches as the loops from a depth on run, leaving out one subscript.
func (t *traffic) bytes(x placing, depth, without int, at func(*ir.For, ir.Expr) ir.Expr) ir.Poly {
	a := x.accesses[0]
	bytes := ir.NewTerm(int64(a.Array.T.Size))
	for d, sub := range a.Subscripts() {
		var spanning *model.Scope
		for s := a.Scope; s != nil && len(s.Loops()) > depth; s = s.Parent {
			if s.Loop != nil && ir.Uses(sub.Expr(), s.Loop.Counter) && (spanning == nil || !shortAndFixed(trips(s.Loop))) {
				spanning = s
			}
		}
		switch {
		case d == without || spanning == nil:
		case ir.Contains[*ir.Load](sub.Expr()) || ir.Risky(spanning.Loop.Lo):
			bytes = bytes.Mul(t.size("length(" + a.Array.Name + ")"))
		default:
			bytes = bytes.Mul(t.length(spanning.Parent, spanning.Loop, at))
			slope, _ := sub.Split(spanning.Loop.Counter)
			if step, constant := slope.Constant(); constant && step != 0 { // a box has no gaps
				bytes = bytes.Scale(max(step, -step))
			}
		}
	}
	return bytes
}

// reach returns how many values of its dealt subscript a neighbourhood touches, beyond those that its writer has on the same rank.
func reach(x, writer placing) int64 {
	offset := func(a *model.Access, x placing) (constant int64) {
		if sub := a.Subscripts()[x.dim]; wraps(sub) {
			return 1
		} else if len(sub) > 0 && len(sub[len(sub)-1].Factors) == 0 {
			constant = sub[len(sub)-1].Coef
		}
		return constant
	}
	home := offset(writer.accesses[slices.IndexFunc(writer.accesses, func(a *model.Access) bool { return a.Write })], writer)
	lo, hi := home, home
	for _, a := range x.accesses {
		lo, hi = min(lo, offset(a, x)), max(hi, offset(a, x))
	}
	return hi - lo
}

// ofArray returns the bytes of one array: its first and last copies, and then what Forecast has.
func (t *traffic) ofArray(own []placing) (once, dealt, copied ir.Poly) {
	const typicalSize = 1000
	typical := func(p ir.Poly) int64 { return t.Top.Typical(p.Saturating(), typicalSize) }
	largest := func(x, y ir.Poly) ir.Poly { return map[bool]ir.Poly{true: x, false: y}[typical(x) >= typical(y)] }
	var writer *placing
	var whole, shared ir.Poly
	for n, x := range own {
		if x.dim >= 0 {
			whole = largest(whole, t.bytes(x, 0, -1, longest))
			if x.writes() && (writer == nil || typical(t.bytes(x, 0, -1, longest)) > typical(t.bytes(*writer, 0, -1, longest))) {
				writer = &own[n]
			}
		} else if x.axis != nil {
			shared = largest(shared, t.bytes(x, 0, -1, longest))
		}
	}
	if writer == nil && shared != nil {
		return nil, nil, shared
	}
	if array := own[0].array(); writer == nil {
		return whole, nil, nil
	} else if once = whole.Scale(2); t.Temporary(array) {
		once = nil
	}
	for _, x := range own {
		depth := len(x.scope.Loops())
		repeats := largest(writer.repeats, x.repeats)
		if !x.writes() && repeats.Equal(x.repeats) && !x.varies(depth) {
			repeats = writer.repeats
		} else {
			repeats = x.repeats
		}
		switch {
		case x.axis == nil: // one rank fetches it, and may have to give it back
			if len(x.accesses[0].Scope.Loops()) > depth && x.leavesRow(depth) {
				dealt = dealt.Add(t.bytes(x, depth, -1, halfway).Mul(repeats))
				copied = copied.Add(t.bytes(x, depth, -1, halfway).Mul(repeats))
			}
		case x.dim < 0:
			copied = copied.Add(t.bytes(x, depth, -1, halfway).Mul(repeats))
		case x.dim != writer.dim:
			dealt = dealt.Add(t.bytes(x, depth, -1, halfway).Mul(repeats).Scale(2))
		case x.band != writer.band: // a pipeline's bands are not the blocks of other steps
			dealt = dealt.Add(t.bytes(x, depth, -1, halfway).Mul(repeats))
		case x.band > 0:
			seams := divided(t.length(x.scope, x.nest[0].(*ir.For), halfway), x.band)
			dealt = dealt.Add(t.bytes(x, depth, x.dim, halfway).Mul(repeats).Mul(seams).Scale(reach(x, *writer)))
		default:
			copied = copied.Add(t.bytes(x, depth, x.dim, halfway).Mul(repeats).Scale(reach(x, *writer)))
		}
	}
	return once, dealt, copied
}

// varies reports whether a neighbourhood moves with the loops around its step.
func (x placing) varies(depth int) bool {
	a := x.accesses[0]
	return slices.ContainsFunc(a.Scope.Loops()[:depth], func(l *ir.For) bool { return ir.Uses(a.Place, l.Counter) })
}

// leavesRow reports whether a neighbourhood's first subscript moves within its step.
func (x placing) leavesRow(depth int) bool {
	a := x.accesses[0]
	return slices.ContainsFunc(a.Scope.Loops()[depth:], func(l *ir.For) bool { return ir.Uses(a.Subscripts()[0].Expr(), l.Counter) })
}

// weighRanks makes the forecast, and settles whether the plan can gain.
func (p *planner) weighRanks(body []ir.Stmt, summon *Summon) {
	t := &traffic{planner: p, work: zero, steps: zero, unknown: map[string]*ir.Var{}, lengths: ir.Bindings{}}
	t.gather(p.Top, body, ir.NewTerm(1))
	var once, dealt, copied ir.Poly
	for _, a := range summon.Arrays {
		own := slices.DeleteFunc(slices.Clone(t.placings), func(x placing) bool { return x.array() != a.Array })
		if len(own) > 0 && !slices.ContainsFunc(summon.Arrays, func(rows RemoteArray) bool { return rows.Array.Table() == a.Array }) {
			o, d, c := t.ofArray(own)
			once, dealt, copied = once.Add(o), dealt.Add(d), copied.Add(c)
			if len(a.Touched) == 1 && t.unknown["length("+a.Array.Name+")"] != nil {
				t.lengths[t.unknown["length("+a.Array.Name+")"]] = a.Touched[0].Bytes()
			}
		}
	}
	summon.Forecast = Forecast{t.work, t.steps, t.guess(dealt), t.guess(copied)}
	p.Traffic = formula(p.Guard.Setup, once.Add(dealt), copied)
	p.Work = p.regionWork(p.Top, p.Model.Body)
	// A value that is too large to compute comes as 0.
	loses := func(size int64) bool {
		work := p.Top.Typical(t.work, size)
		return work <= p.Top.Typical(t.guess(once.Add(dealt).Add(copied)), size) && (work > 0 || p.Top.Typical(p.Work, size) > 0)
	}
	switch p.Worth = reaches(t.work, leastRankWork); {
	case p.IgnoreCost:
		p.Worth = ir.True
	case ir.Is(p.Worth, 0):
		p.Loses = onRankZero("ranks-cost", "it has too little work to share between ranks")
	case loses(100) && loses(1000) && loses(30000):
		p.Loses = onRankZero("ranks-cost", "sending its data would take longer than its work: on P ranks, about %s bytes", p.Traffic)
	}
}
