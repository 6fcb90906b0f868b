package fortran

import (
	"slices"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// operandsOf lowers the two sides of an assignment, unless the program defines it: then it also returns that procedure.
func (l *lowerer) operandsOf(s *syntax.Assign) (to, from value, defined *symbol) {
	from = l.expr(s.Value)
	if to = l.expr(s.To); to.t.def != nil || from.t.def != nil {
		defined = l.resolve("assignment(=)", positional([]value{to, from}))
	}
	l.need(to.variable, "this assignment")
	return to, from, defined
}

func (l *lowerer) assignment(s *syntax.Assign, site *ir.Site) {
	to, from, defined := l.operandsOf(s)
	if from.returned { // the compiler has the function store straight into the variable, so its own loops do better
		site.Kind = ir.CallSite
	}
	if defined != nil {
		from.variable = false
		l.invoke(l.definition(defined), positional([]value{to, from}))
		return
	}
	if to.resizes && from.shape != nil {
		l.need(l.assumeAlike(to.shape, from.shape, "'"+s.To.Text()+"' already has the shape of what it is given"), "an assignment that allocates")
	}
	l.store(to, from)
}

// store emits an assignment. All of the value is computed before any of it is stored.
func (l *lowerer) store(to, from value) {
	if to.shape == nil {
		if from.part != nil && (to.t.category == syntax.Complex || !from.variable) {
			from = l.snapshot(from)
		}
		l.storeScalar(to, from)
		return
	}
	if from.shape == nil {
		from = l.snapshot(from)
	}
	counts := l.counts(to)
	if l.try(func() { l.elementwise(counts, func(at []ir.Expr) { l.store(l.at(to, at), l.at(from, at)) }) }) == nil {
		return
	}
	from = l.materialized(array(from.t, to.shape, func(at []ir.Expr) value { return l.at(from, at) }))
	l.elementwise(counts, func(at []ir.Expr) { l.store(l.at(to, at), l.at(from, at)) })
}

func (l *lowerer) storeScalar(to, from value) {
	switch from = l.converted(from, to.t); {
	case to.t.category == syntax.Complex:
		for _, name := range []string{"re", "im"} {
			l.storeScalar(l.partOf(to, name), l.partOf(from, name))
		}
	case to.t.def != nil:
		l.need(l.isPlain(to.t), "an assignment of the type '%s', which has more than numbers", to.t.def.Name)
		for _, c := range to.t.def.components {
			a, b := l.partOf(to, c.Name), l.partOf(from, c.Name)
			l.loops(l.counts(a), func(at []ir.Expr) { l.storeScalar(l.at(a, at), l.at(b, at)) })
		}
	default:
		l.set(l.number(to), l.number(from))
	}
}

// elementwise is loops for statements that work on all elements at once. It fails if one element's could disturb another's.
func (l *lowerer) elementwise(counts []ir.Expr, body func(at []ir.Expr)) {
	counters := ir.VarSet{}
	nest := l.collect(func() {
		l.loops(counts, func(at []ir.Expr) {
			for _, counter := range at {
				counters[counter.(*ir.Var)] = true
			}
			body(at)
		})
	})
	l.need(!clashes(nest, counters), "this array statement, which reads elements that it also stores")
	l.emit(nest...)
}

// clashes reports whether one iteration may store where another reads or stores. Guards see to different roots.
func clashes(nest []ir.Stmt, counters ir.VarSet) bool {
	own, copies := ir.VarSet{}, ir.Bindings{}
	for d := range ir.Each[*ir.Declare](nest) {
		own[d.Var] = true
	}
	for loop := range ir.Each[*ir.For](nest) {
		own[loop.Counter] = true
	}
	times := map[ir.Expr]int{}
	for a := range ir.Each[*ir.Assign](nest) {
		times[a.To]++
	}
	for a := range ir.Each[*ir.Assign](nest) {
		if v, ok := a.To.(*ir.Var); ok && own[v] && times[v] == 1 && v.T.IsInteger() {
			copies[v] = copies.In(a.Value)
		}
	}
	for a := range ir.Each[*ir.Assign](nest) {
		store, ok := a.To.(*ir.Load)
		if !ok {
			continue
		}
		if root, ok := ir.PathOf(store.Addr).Root.(*ir.Addr); ok && own[root.Of] {
			continue
		}
		writes := ir.Writes{Stores: []*ir.Load{store}}
		for e := range ir.Exprs(nest) {
			if other, ok := e.(*ir.Load); ok && other != store && other.T == store.T && writes.Changes(&ir.Load{Addr: bare(other.Addr), T: other.T}, nil) &&
				!onlySameElement(copies.In(store.Addr), copies.In(other.Addr), counters, own) {
				return true
			}
		}
	}
	return false
}

// bare returns an address without its subscripts.
func bare(address ir.Expr) ir.Expr {
	path := ir.PathOf(address)
	for _, field := range path.Fields {
		path.Root = &ir.Member{Base: path.Root, Field: field}
	}
	return path.Root
}

// onlySameElement reports whether two addresses under one root are equal only in one iteration.
func onlySameElement(a, b ir.Expr, counters, own ir.VarSet) bool {
	p, q := ir.PathOf(a), ir.PathOf(b)
	if len(p.Offsets) != len(q.Offsets) || !ir.Same(p.Root, q.Root) {
		return false
	}
	pinned := ir.VarSet{} // counters on which the two iterations must agree
	for n, x := range p.Offsets {
		y := q.Offsets[n]
		if !ir.Same(x.Stride, y.Stride) {
			return false
		}
		index := ir.PolyOf(x.Index, nil)
		distance, constant := index.Sub(ir.PolyOf(y.Index, nil)).Constant()
		varying := slices.DeleteFunc(own.Sorted(), func(v *ir.Var) bool { return !ir.Uses(x.Index, v) })
		switch {
		case !constant || ir.Contains[*ir.Load](x.Index) && len(varying) > 0:
		case len(varying) == 0 && distance != 0:
			return true
		case len(varying) == 1 && distance == 0:
			if slope, rest := index.Split(varying[0]); !ir.Uses(ir.Plus(slope.Expr(), rest.Expr()), varying[0]) {
				pinned[varying[0]] = true
			}
		}
	}
	return !slices.ContainsFunc(counters.Sorted(), func(v *ir.Var) bool { return !pinned[v] })
}

// masked is the assignments of a where or forall, with what chooses their elements.
type masked func(at []ir.Expr, assign func(to, from value))

// storeMasked emits them. If they clash, one assignment can still go through temporaries.
func (l *lowerer) storeMasked(counts []ir.Expr, each masked) {
	failure := l.try(func() { l.elementwise(counts, func(at []ir.Expr) { each(at, l.store) }) })
	if failure == nil {
		return
	}
	var targets []value
	var shape []axis
	l.collect(func() {
		l.loops(counts, func(at []ir.Expr) { each(at, func(to, _ value) { targets = append(targets, to) }) })
	})
	if len(targets) != 1 || targets[0].expr == nil || ir.Contains[*ir.Load](targets[0].expr.(*ir.Load).Addr) {
		panic(failure)
	}
	for _, count := range counts {
		shape = append(shape, axis{one, count})
	}
	values, chosen := l.scratch("temporary", targets[0].t, shape), l.scratch("mask", l.usual(syntax.Logical), shape)
	var place, first []ir.Expr
	l.loops(counts, func(at []ir.Expr) {
		l.store(l.at(chosen, at), l.logical(ir.False))
		each(at, func(to, from value) {
			l.store(l.at(values, at), from)
			l.store(l.at(chosen, at), l.logical(ir.True))
			place, first = []ir.Expr{to.expr}, at
		})
	})
	declared := ir.WritesOf(l.out[len(l.out)-1:]).Vars
	l.loops(counts, func(at []ir.Expr) {
		again := ir.Bindings{}
		for d, counter := range first {
			again[counter.(*ir.Var)] = at[d]
		}
		to := again.In(place[0])
		if declared.UsedIn(to) {
			panic(failure)
		}
		l.emit(ir.When(l.truth(l.at(chosen, at)), l.collect(func() { l.set(to, l.at(values, at).expr) }))...)
	})
}

// where lowers a where statement or construct.
func (l *lowerer) where(s *syntax.If) {
	var counts []ir.Expr
	var prepare func(s syntax.Stmt) masked
	sequence := func(list []syntax.Stmt) masked {
		var parts []masked
		for _, s := range list {
			parts = append(parts, prepare(s))
		}
		return func(at []ir.Expr, assign func(to, from value)) {
			for _, part := range parts {
				part(at, assign)
			}
		}
	}
	prepare = func(s syntax.Stmt) masked {
		switch s := s.(type) {
		case *syntax.Assign:
			to, from, defined := l.operandsOf(s)
			l.need(defined == nil, "a defined assignment under a mask")
			return func(at []ir.Expr, assign func(to, from value)) { assign(l.at(to, at), l.at(from, at)) }
		case *syntax.If:
			if len(s.Arms) == 0 {
				break
			}
			arm := s.Arms[0]
			if arm.Tests == nil {
				return sequence(arm.Body)
			}
			mask := l.expr(arm.Tests[0])
			if counts == nil {
				counts = l.counts(mask)
			}
			then, otherwise := sequence(arm.Body), prepare(&syntax.If{Arms: s.Arms[1:]})
			return func(at []ir.Expr, assign func(to, from value)) {
				cond := l.truth(l.at(mask, at))
				l.emit(ir.When(cond, l.collect(func() { then(at, assign) }), l.collect(func() { otherwise(at, assign) })...)...)
			}
		}
		return func([]ir.Expr, func(to, from value)) {}
	}
	var each masked
	before := l.collect(func() { l.mayDisturb = nil; each = prepare(s) })
	nest := l.collect(func() { l.storeMasked(counts, each) })
	if len(s.Arms) > 1 || len(s.Arms[0].Body) > 1 { // a later statement must see what an earlier one stores
		for e := range ir.Exprs(before) {
			l.need(!(&ir.Writes{Stores: ir.WritesOf(nest).Stores}).Changes(e, nil), "this where construct")
		}
	}
	l.emit(append(before, nest...)...)
}

// indexed evaluates the head of a forall or do concurrent. Enter binds the counters, and returns the mask.
func (l *lowerer) indexed(s *syntax.Do) (counts []ir.Expr, enter func(at []ir.Expr) ir.Expr) {
	var froms, steps []ir.Expr
	for _, index := range s.Indices {
		from, count, step := l.control(index.Triplet)
		froms, counts, steps = append(froms, from), append(counts, count), append(steps, step)
	}
	return counts, func(at []ir.Expr) ir.Expr {
		inner := l.construct(&syntax.Spec{}, s.Body)
		for d, index := range s.Indices {
			t := l.counterType(index.Name)
			counter := ir.Exactly(l.machine(t), ir.Plus(froms[d], ir.Apply(ir.Mul, at[d], steps[d])))
			if s.Forall || inner.inlined {
				inner.bind(index.Name, scalar(t, counter))
				continue
			}
			sym := &symbol{name: index.Name, scope: inner, entity: &syntax.Entity{Name: index.Name}}
			own := l.namedScalar(object{root: sym, path: self}, t)
			l.set(own.expr, counter)
			sym.value, inner.symbols[index.Name] = &own, sym
		}
		if l.scope, l.pure, l.mayDisturb = inner, true, nil; s.While == nil {
			return ir.True
		}
		return l.truth(l.expr(s.While))
	}
}

func (l *lowerer) forall(s *syntax.Do) {
	counts, enter := l.indexed(s)
	l.storeMasked(counts, func(at []ir.Expr, assign func(to, from value)) {
		l.nested(func() {
			mask := enter(at)
			l.emit(ir.When(mask, l.collect(func() {
				for _, inner := range s.Body {
					switch inner := inner.(type) {
					case *syntax.Assign:
						to, from, defined := l.operandsOf(inner)
						l.need(defined == nil, "a defined assignment in a forall")
						assign(to, from)
					case *syntax.Continue:
					default:
						l.unsupported("a construct within a forall")
					}
				}
			}))...)
		})
	})
}
