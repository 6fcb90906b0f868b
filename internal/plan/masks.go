package plan

import (
	"maps"
	"slices"

	"heddle/internal/ir"
)

// A gang runs the body of a loop for several iterations at once, one in each lane of a few
// vectors. A condition that differs between lanes becomes a mask.
//
// A lane that is masked off does not touch memory that its iteration would not. It computes
// with zeros and divides by one, so it raises no exception either.
type gang struct {
	counter  *ir.Var
	lanes    int
	maskType ir.Type
	varying  ir.VarSet
	strands  []strand
	merge    merging
	once     ir.VarSet // flags under which a branch runs only the first time
	// own returns the first lane's copy of a place that each lane has to itself, or nil.
	own func(place *ir.Load, lane int) ir.Expr

	loaded []loaded // since the last store, on every way here

	negative   *ir.Var // lanes that took the square root of a negative number
	weight     int64   // of the statement at hand: inner loops count for more
	perLane    int64   // the weighted work that is not done in vectors
	takesRoots bool
	refused    bool
}

// A strand is one vector of lanes. Several keep the processor busy through long chains.
type strand struct {
	first   ir.Expr // the counter in its first lane
	vectors map[*ir.Var]*ir.Var
}

// loaded is a place whose value a strand has, in the lanes of a control.
type loaded struct {
	place  ir.Expr
	strand int
	under  *control
	vector ir.Expr
}

// control is the lanes that run a statement.
type control struct {
	parent *control
	label  *ir.Label
	masks  []*ir.Var // for each strand; nil if all lanes run
	// tame holds, for each strand, values of variables that are harmless in the other lanes.
	tame []ir.Bindings
}

func (g *gang) varies(e ir.Expr) bool {
	return g.varying.UsedIn(e) || ir.Any(e, func(x ir.Expr) bool {
		place, ok := x.(*ir.Load)
		return ok && g.own(place, 0) != nil
	})
}

// findVarying marks the variables that can differ between lanes.
func (g *gang) findVarying(list []ir.Stmt, masked bool) {
	for _, s := range list {
		exprs, lists := ir.Parts(s)
		differs := slices.ContainsFunc(exprs, g.varies)
		if a, ok := s.(*ir.Assign); ok {
			if v, ok := a.To.(*ir.Var); ok && (masked || differs) {
				g.varying[v] = true
			}
		}
		_, jumps := s.(*ir.Block)
		g.findVarying(slices.Concat(lists...), masked || differs || jumps)
	}
}

// flatten turns choices whose arms cannot both be evaluated into statements, and gives each While one form.
func flatten(list []ir.Stmt) []ir.Stmt {
	return build(func(c *code) {
		for _, s := range list {
			if loop, ok := s.(*ir.While); ok {
				done := &ir.Label{Name: "while"}
				body := append(ir.When(ir.Prefix(ir.Not, loop.Cond), []ir.Stmt{&ir.Exit{Label: done}}), loop.Body...)
				c.add(&ir.Block{Label: done, Body: []ir.Stmt{&ir.While{Cond: ir.True, Body: flatten(body)}}})
				continue
			}
			c.add(nestedTests(s).Map(c.eagerly, flatten))
		}
	})
}

// nestedTests writes `if (x && y)` as one test within another, where y may not always be evaluated.
func nestedTests(s ir.Stmt) ir.Stmt {
	branch, ok := s.(*ir.If)
	if ok && len(branch.Then) == 0 {
		branch = &ir.If{Cond: ir.Prefix(ir.Not, branch.Cond), Then: branch.Else}
	}
	if !ok || len(branch.Else) > 0 {
		return s
	}
	tests := ir.Conjuncts(branch.Cond)
	rest := ir.All(tests[1:]...)
	if harmlessAfter(rest, tests[0]) {
		return s
	}
	return &ir.If{Cond: tests[0], Then: ir.When(rest, branch.Then)}
}

func (c *code) eagerly(e ir.Expr) ir.Expr {
	choice, _ := e.(*ir.Cond)
	if test, ok := e.(*ir.Binary); ok && test.Op == ir.AndAlso {
		choice = &ir.Cond{If: test.X, Then: test.Y, Else: ir.False}
	} else if ok && test.Op == ir.OrElse {
		choice = &ir.Cond{If: test.X, Then: ir.True, Else: test.Y}
	}
	if choice == nil || harmlessAfter(choice.Then, choice.If) && harmlessAfter(choice.Else, choice.If) {
		return ir.MapOperands(e, c.eagerly)
	}
	chosen := ir.NewVar("chosen", e.Type())
	c.add(flatten([]ir.Stmt{&ir.If{Cond: choice.If, Then: []ir.Stmt{ir.Set(chosen, choice.Then)}, Else: []ir.Stmt{ir.Set(chosen, choice.Else)}}})...)
	return chosen
}

func (g *gang) splat(t ir.Type, n int64) ir.Expr {
	return ir.To(t.Vector(g.lanes), ir.Number(t.Vector(0), n))
}

func pick(vector ir.Expr, lane int) ir.Expr {
	return &ir.Intrinsic{Name: ir.PickLane, Args: []ir.Expr{vector, ir.Long(lane)}, T: vector.Type().Vector(0)}
}

func (g *gang) pack(t ir.Type, lane func(l int) ir.Expr) ir.Expr {
	packed := &ir.Intrinsic{Name: ir.PackLanes, T: t.Vector(g.lanes)}
	for l := range g.lanes {
		packed.Args = append(packed.Args, lane(l))
	}
	return packed
}

func anyLane(masks ...*ir.Var) ir.Expr {
	union := ir.Expr(masks[0])
	for _, mask := range masks[1:] {
		union = ir.Apply(ir.Or, union, mask)
	}
	return &ir.Intrinsic{Name: ir.AnyLane, Args: []ir.Expr{union}, T: ir.I32}
}

// blend returns x in the lanes that run, and otherwise y.
func (k *control) blend(u int, x, y ir.Expr) ir.Expr {
	if k.masks == nil {
		return x
	}
	return &ir.Cond{If: ir.To(x.Type().Mask(), k.masks[u]), Then: x, Else: y}
}

func (k *control) runs(u, lane int) ir.Expr {
	if k.masks == nil {
		return ir.True
	}
	return pick(k.masks[u], lane)
}

func (k *control) within(outer *control) bool {
	return k == outer || k != nil && k.parent.within(outer)
}

func (k *control) forget() {
	for _, tame := range k.tame {
		clear(tame)
	}
}

// under returns the control of the lanes that run now and are in the masks, which may be nil.
func (g *gang) under(c *code, k *control, mask func(u int) ir.Expr) *control {
	inner := &control{parent: k}
	for u := range g.strands {
		m := g.splat(g.maskType, -1)
		if mask != nil {
			m = ir.To(g.maskType, mask(u))
		}
		if k.masks != nil {
			m = ir.Apply(ir.And, m, k.masks[u])
		}
		inner.masks, inner.tame = append(inner.masks, c.variable("mask", m)), append(inner.tame, ir.Bindings{})
	}
	return inner
}

// inLane returns e as one lane computes it.
func (g *gang) inLane(e ir.Expr, u, lane int) ir.Expr {
	return ir.Replace(e, func(x ir.Expr) ir.Expr {
		switch x := x.(type) {
		case *ir.Var:
			if x == g.counter {
				return ir.Plus(g.strands[u].first, ir.Long(lane))
			} else if g.varying[x] {
				return pick(g.strands[u].vectors[x], lane)
			}
		case *ir.Load:
			if own := g.own(x, u*g.lanes+lane); own != nil {
				return g.inLane(own, u, lane)
			}
		}
		return nil
	})
}

// inVector returns a place as a whole vector, if its lanes lie side by side and may all be touched.
func (g *gang) inVector(k *control, place *ir.Load, u int) ir.Expr {
	others := maps.Clone(g.varying)
	delete(others, g.counter)
	own := g.own(place, 0) != nil
	if others.UsedIn(place.Addr) || own && g.varies(place.Addr) || !own && (k.masks != nil || !contiguous(place, g.counter) ||
		slices.ContainsFunc(ir.Operands(place), func(e ir.Expr) bool { return g.varies(ir.Bindings{g.counter: zero}.In(e)) })) {
		return nil
	}
	return &ir.Load{Addr: g.inLane(place, u, 0).(*ir.Load).Addr, T: place.T.Vector(g.lanes)}
}

func (g *gang) widener(c *code, k *control, u int) (w widener) {
	tamed := func(x ir.Expr) ir.Expr {
		if x.Type().Kind != ir.Float {
			return x
		}
		return k.blend(u, x, g.splat(x.Type(), 0))
	}
	eachLane := func(e ir.Expr) ir.Expr {
		if u == 0 {
			g.perLane += g.weight * (exprWork(e) + 1)
			if k.masks != nil { // a branch for each lane
				g.perLane += 2 * g.weight
			}
		}
		return c.variable("lanes", g.pack(e.Type(), func(l int) ir.Expr { return ir.Choose(k.runs(u, l), g.inLane(e, u, l), ir.Zero(e.Type())) }))
	}
	return widener{g.lanes, func(e ir.Expr) ir.Expr {
		w := g.widener(c, k, u)
		t := e.Type().Vector(g.lanes)
		if g.refused = g.refused || !fitsLane(e.Type()); g.refused {
			return ir.NewVar("refused", t)
		}
		if ir.IsConstant(e) {
			return ir.To(t, e)
		}
		if !g.varies(e) {
			return tamed(ir.To(t, e))
		}
		switch e := e.(type) {
		case *ir.Var:
			if k.masks == nil {
				return g.strands[u].vectors[e]
			}
			if k.tame[u][e] != nil {
				return k.tame[u][e]
			}
			return tamed(g.strands[u].vectors[e])
		case *ir.Load:
			if at := slices.IndexFunc(g.loaded, func(l loaded) bool { return l.strand == u && k.within(l.under) && ir.Same(l.place, e) }); at >= 0 {
				return tamed(g.loaded[at].vector)
			}
			vector := g.inVector(k, e, u)
			if vector == nil {
				vector = eachLane(e)
			} else {
				vector = c.variable("loaded", tamed(vector))
			}
			g.loaded = append(g.loaded, loaded{e, u, k, vector})
			return vector
		case *ir.Binary:
			if e.Op >= ir.Min || e.X.Type() == ir.Ptr || e.T.IsInteger() && (e.Op == ir.Div || e.Op == ir.Rem) && !ir.IsConstant(e.Y) {
				return eachLane(e)
			}
			if e.Op == ir.Div && !ir.IsConstant(e.Y) {
				return &ir.Binary{Op: ir.Div, X: w.value(e.X), Y: k.blend(u, w.value(e.Y), g.splat(t, 1)), T: t}
			}
		case *ir.Intrinsic:
			if isRoot(e) && int(t.Size)*g.lanes >= 16 {
				return g.squareRoot(c, e, c.variable("square", k.blend(u, w.value(e.Args[0]), g.splat(t, 0))))
			}
			if !isMagnitude(e) {
				return eachLane(e)
			}
		}
		return nil
	}}
}

func (g *gang) squareRoot(c *code, call *ir.Intrinsic, x ir.Expr) ir.Expr {
	root := c.variable("root", &ir.Intrinsic{Name: call.Name, Args: []ir.Expr{x}, T: x.Type()})
	if call.Errno != 0 {
		g.takesRoots = true
		failed := ir.Apply(ir.And, ir.Apply(ir.Ne, root, root), ir.Apply(ir.Eq, x, x))
		c.set(g.negative, ir.Apply(ir.Or, g.negative, ir.To(g.maskType, failed)))
	}
	return root
}

func (g *gang) list(c *code, k *control, list []ir.Stmt) {
	for i, s := range list {
		g.stmt(c, k, s)
		if _, assigns := s.(*ir.Assign); !assigns {
			k.forget()
		}
		if leavesBlock(s) && i+1 < len(list) {
			g.ifAny(c, k, list[i+1:])
			return
		}
	}
}

// leavesBlock reports whether a statement has an exit to a block outside it.
func leavesBlock(s ir.Stmt) bool { return ir.Escape([]ir.Stmt{s}) != nil }

// cheapBranch is the work below which a branch runs even if no lane takes it.
const cheapBranch = 8

// ifAny skips statements that no lane runs. What all lanes share may be evaluated only if one does.
func (g *gang) ifAny(c *code, k *control, list []ir.Stmt) {
	some := ir.True
	if work, fixed := ir.IntValue(work(list...)); !fixed || work > cheapBranch || ir.Has[*ir.For](list) ||
		slices.ContainsFunc(slices.Collect(ir.Exprs(list)), func(e ir.Expr) bool { return ir.Risky(e) && !g.varies(e) && !ir.IsConstant(e) }) {
		some = anyLane(k.masks...)
	}
	c.when(some, func(c *code) { g.list(c, k, list) })
}

func (g *gang) stmt(c *code, k *control, s ir.Stmt) {
	nested := func(l []ir.Stmt) []ir.Stmt {
		k.forget()
		g.loaded = nil
		defer func() { g.loaded = nil }()
		return build(func(c *code) { g.list(c, k, l) })
	}
	switch s := s.(type) {
	case *ir.Assign:
		g.assign(c, k, s)
		g.loaded = slices.DeleteFunc(g.loaded, func(l loaded) bool { return ir.Contains[*ir.Load](s.To) || ir.Uses(l.place, s.To) })
	case *ir.Declare:
	case *ir.If:
		if !g.varies(s.Cond) {
			c.add(ir.MapLists(s, nested))
			return
		}
		if flag, _ := s.Cond.(*ir.Var); g.once[flag] {
			defer func(weight int64) { g.weight = weight }(g.weight)
			g.weight = 1
		}
		then := g.under(c, k, func(u int) ir.Expr { return g.widener(c, k, u).mask(s.Cond) })
		otherwise := g.under(c, k, func(u int) ir.Expr { return ir.Prefix(ir.Complement, then.masks[u]) })
		g.ifAny(c, then, s.Then)
		g.ifAny(c, otherwise, s.Else)
	case *ir.For:
		n, fixed := ir.IntValue(trips(s))
		if !fixed || n > unknownTrips {
			n = unknownTrips
		}
		if boundsUse(s, g.counter) && linearBounds(s, g.counter) {
			g.ragged(c, k, s)
			return
		}
		g.refused = g.refused || g.varies(s.Lo) || g.varies(s.Hi) || leavesBlock(s)
		g.weight *= max(n, 1)
		loop := ir.Count(s.Counter, s.Lo, s.Hi, nested(s.Body)...)
		loop.Locals = slices.DeleteFunc(slices.Clone(s.Locals), func(v *ir.Var) bool { return g.varying[v] })
		c.add(loop)
		g.weight /= max(n, 1)
	case *ir.While:
		g.weight *= unknownTrips
		c.add(&ir.While{Cond: anyLane(k.masks...), Body: nested(s.Body)})
		g.weight /= unknownTrips
	case *ir.Block:
		inner := g.under(c, k, nil)
		inner.label = s.Label
		g.list(c, inner, s.Body)
	case *ir.Exit:
		for u := range g.strands {
			staying := c.variable("staying", ir.Prefix(ir.Complement, k.masks[u]))
			for outer := k; ; outer = outer.parent {
				if c.set(outer.masks[u], ir.Apply(ir.And, outer.masks[u], staying)); outer.label == s.Label {
					break
				}
			}
		}
	}
}

// ragged runs a loop whose range differs between lanes. What all of them have needs no mask, and is most of it.
func (g *gang) ragged(c *code, k *control, loop *ir.For) {
	own := span{loop.Lo, loop.Hi}
	at := func(counter ir.Expr) span {
		return span{ir.Bindings{g.counter: counter}.In(own.lo), ir.Bindings{g.counter: counter}.In(own.hi)}
	}
	first, last := at(g.strands[0].first), at(ir.Plus(g.strands[0].first, ir.Long(len(g.strands)*g.lanes-1)))
	if g.refused = g.refused || g.varies(ir.Plus(first.lo, first.hi)); g.refused {
		return
	}
	hull := c.span(first.hull(last))
	c.when(hull.inhabited(), func(c *code) {
		common := span{lo: c.let("common", least(first.within(last).lo, hull.hi))}
		common.hi = c.let("common_end", greatest(first.within(last).hi, common.lo))
		c.around(hull, common, func(c *code, end span) {
			defer func(counted int64) { g.perLane = counted }(g.perLane)
			g.stmt(c, k, with(loop, end.lo, end.hi, ir.When(own.has(loop.Counter), loop.Body)...))
		}, func(c *code) { g.stmt(c, k, with(loop, common.lo, common.hi, loop.Body...)) })
	})
}

func (g *gang) assign(c *code, k *control, s *ir.Assign) {
	v, _ := s.To.(*ir.Var)
	if v != nil && !g.varying[v] {
		c.add(s)
		return
	}
	for u, strand := range g.strands {
		value := c.variable("value", g.widener(c, k, u).value(s.Value))
		if v != nil {
			if c.set(strand.vectors[v], k.blend(u, value, strand.vectors[v])); k.masks != nil {
				k.tame[u][v] = value
			}
		} else if vector := g.inVector(k, s.To.(*ir.Load), u); vector != nil {
			c.set(vector, k.blend(u, value, vector))
		} else {
			for l := range g.lanes {
				c.when(k.runs(u, l), func(c *code) { c.set(g.inLane(s.To, u, l), pick(value, l)) })
			}
			if u == 0 {
				g.perLane += 2 * g.weight
			}
		}
	}
}

// run returns the code for the iterations from first on.
func (g *gang) run(first ir.Expr, strands int, body []ir.Stmt) []ir.Stmt {
	return build(func(c *code) {
		g.strands, g.loaded, g.weight, g.perLane = nil, nil, 1, 0
		g.negative = c.variable("negative", g.splat(g.maskType, 0))
		for _, v := range ir.AssignedBeyond(body).Sorted() {
			if !g.varying[v] { // each is set before it is used, though masks may hide that
				c.set(v, ir.Zero(v.T))
			}
		}
		for u := range strands {
			s := strand{ir.Plus(first, ir.Long(u*g.lanes)), map[*ir.Var]*ir.Var{}}
			for _, v := range g.varying.Sorted() {
				if g.refused = g.refused || !fitsLane(v.T); g.refused {
					return
				}
				s.vectors[v] = c.variable(v.Name, g.splat(v.T, 0))
			}
			c.set(s.vectors[g.counter], ir.Plus(ir.To(ir.I64.Vector(g.lanes), s.first), g.pack(ir.I64, ir.Long[int])))
			g.strands = append(g.strands, s)
		}
		g.list(c, &control{}, body)
		for lane := range strands * g.lanes {
			for _, s := range g.merge.list {
				c.add(ir.MapExprs(s, func(e ir.Expr) ir.Expr { return g.inLane(e, lane/g.lanes, lane%g.lanes) }))
			}
		}
		g.perLane += 2 * int64(len(g.merge.list))
		if !g.takesRoots { // the program may not link the library
			return
		}
		c.when(anyLane(g.negative), func(c *code) {
			c.variable("failed", &ir.Intrinsic{Name: "sqrt", Args: []ir.Expr{ir.Number(ir.F64, -1)}, T: ir.F64, Errno: ir.DomainError})
		})
	})
}
