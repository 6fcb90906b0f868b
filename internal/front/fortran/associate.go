package fortran

import (
	"cmp"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// passedByValue returns a new variable with the value of an argument. A constant stops being one, as it does for the compiler.
func (l *lowerer) passedByValue(v value) value {
	if v.expr == nil && v.part == nil && v.element == nil {
		return v
	}
	l.need(v.present == nil, "an optional argument that is passed on by value")
	if v.expr != nil {
		return value{t: v.t, expr: l.copied(v.expr), variable: true}
	}
	return l.materialized(v)
}

// materialized returns a new variable with the value of an array or a structure.
func (l *lowerer) materialized(v value) value {
	var shape []axis
	for _, count := range l.counts(v) {
		shape = append(shape, axis{one, l.hold(count)})
	}
	own := l.scratch("temporary", v.t, shape)
	l.loops(l.counts(own), func(at []ir.Expr) { l.storeScalar(l.at(own, at), l.at(v, at)) })
	return own
}

// snapshot returns the present value of a scalar, which later assignments do not change.
func (l *lowerer) snapshot(v value) value {
	switch {
	case v.t.category == syntax.Complex:
		return pair(v.t, l.hold(l.number(l.partOf(v, "re"))), l.hold(l.number(l.partOf(v, "im"))))
	case v.part != nil:
		return l.materialized(v)
	}
	return scalar(v.t, l.hold(l.number(v)))
}

// associate makes the dummy arguments of an inlined procedure stand for the actual ones.
func (l *lowerer) associate(s *scope, given map[string]value) {
	for _, name := range s.unit.Params {
		sym, actual := s.own(name), given[name]
		l.need(sym != nil && sym.entity != nil, "an alternate return")
		_, there := given[name]
		switch e := sym.entity; {
		case actual.procedure != nil:
		case !there || ir.Is(actual.present, 0):
			actual = value{present: ir.False}
			_ = l.try(func() { actual.t = l.typeOf(e, s) }) // an absent argument needs no type
		default:
			l.need(accepts(l.typeOf(e, s), e, actual.t), "the argument '%s', whose type differs from that of its dummy", name)
			l.need(!e.Has(syntax.Volatile) && (!e.Has(syntax.IntentOut) || !e.Has(syntax.Allocatable)), "the argument '%s'", name)
			if held := e.Has(syntax.Allocatable | syntax.Pointer); !held && e.Has(syntax.Optional) && actual.held != nil {
				actual.present = ir.All(cmp.Or(actual.present, ir.True), actual.held)
			} else if !e.Has(syntax.Optional) {
				actual.present = nil
			}
			actual.resizes = actual.resizes && e.Has(syntax.Allocatable)
			if e.Dims != nil && !e.Has(syntax.Allocatable|syntax.Pointer) {
				sym.make = func() value { return l.reshape(e, actual) }
				continue
			}
			l.need(len(e.Dims) == len(actual.shape), "the argument '%s', whose rank differs from that of its dummy", name)
		}
		sym.value = &actual
	}
	for _, name := range s.unit.Params {
		if sym := s.own(name); sym.entity.Has(syntax.IntentOut) && !sym.entity.Has(syntax.Pointer) && given[name].t.def != nil {
			v := l.valueOf(sym, name)
			s.prologue = append(s.prologue, l.collect(func() { l.initialize(v) })...)
		}
	}
}

// reshape returns an actual argument as its dummy array sees it.
func (l *lowerer) reshape(e *syntax.Entity, actual value) value {
	shape, v := l.heldShape(e), actual
	switch assumed := e.Dims[0].To == nil; {
	case actual.t.category == syntax.Character:
		return unusable(actual.t, len(shape))
	case assumed:
		l.need(len(shape) == len(actual.shape), "the argument '%s', whose rank differs from that of its dummy", e.Name)
		for d := range shape {
			shape[d].count = actual.shape[d].count
		}
	case len(shape) == len(actual.shape) && l.assumeAlike(shape, actual.shape[:len(shape)-1], "the argument '"+e.Name+"' has the shape of its dummy"):
		// The dummy may be longer than a section, if it is declared so and does not use its end.
	case actual.address != nil:
		v = l.dense(actual.t, actual.address, shape, nil)
		for _, site := range l.open {
			site.InBounds = false
		}
	default:
		l.need(len(actual.shape) == 1, "the argument '%s', whose shape differs from that of its dummy", e.Name)
		v = l.inSequence(actual, shape)
	}
	v.shape, v.variable, v.present, v.held = shape, true, actual.present, nil
	return v
}

// assumeAlike assumes that a shape starts with the extents of another, unless it plainly does not.
func (l *lowerer) assumeAlike(shape, other []axis, why string) bool {
	alike := ir.True
	for d, a := range other {
		if ir.Is(ir.Tidy(ir.Minus(a.count, shape[d].count)), 0) {
			continue
		}
		same := ir.Apply(ir.Eq, a.count, shape[d].count)
		if ir.Is(same, 0) {
			return false
		}
		alike = ir.All(alike, same)
	}
	if !ir.Is(alike, 1) {
		l.emit(&ir.Assume{Cond: alike, Why: why})
	}
	return true
}

// block lowers a block or an associate construct.
func (l *lowerer) block(s *syntax.Block) {
	inner := l.construct(&s.Spec, s.Body)
	for _, association := range s.Associations {
		var v value
		if failure := l.try(func() { v = l.selector(association, inner) }); failure != nil {
			l.opaque(failure)
			inner.symbols[association.Keyword] = &symbol{name: association.Keyword, scope: inner, entity: &syntax.Entity{}, failure: failure, value: &v}
		} else if inner.symbols[association.Keyword] == nil {
			inner.bind(association.Keyword, v)
		}
		for _, name := range syntax.Names(association.Value.Text()) {
			own := inner.symbols[association.Keyword].value
			own.selector = append(own.selector, l.reachedBy(l.find(l.scope, name))...)
		}
	}
	body := l.collect(func() { l.scope = inner; l.leavable(s.Name, s.Body) })
	for name, e := range s.Entities { // one that is never lowered may still be finalized
		if e.Type != nil && e.Type.Category == syntax.Derived && inner.own(name).value == nil {
			l.opaque(l.obstacle("unsupported", "", "heddle cannot follow the block's variable '%s'", name))
		}
	}
	l.emit(append(inner.prologue, body...)...)
}

// selector returns what an associate name stands for in a scope.
func (l *lowerer) selector(association syntax.Arg, in *scope) value {
	var v value
	steady := true
	l.collect(func() { // so that sites within can name all that they need, nothing is held that cannot change
		for _, name := range syntax.Names(association.Value.Text())[min(1, len(syntax.Names(association.Value.Text()))):] {
			steady = steady && l.try(func() { l.need(l.settled(l.number(l.expr(syntax.Name(name))), in), "") }) == nil
		}
	})
	l.freezes = !steady
	if v = l.expr(association.Value); v.variable {
		v.resizes = false
		return v
	}
	if v.expr == nil || in.inlined {
		return l.passedByValue(v)
	}
	name := association.Keyword
	sym := &symbol{name: name, scope: in, entity: &syntax.Entity{Name: name}}
	own := l.namedScalar(object{root: sym, path: self}, v.t)
	l.set(own.expr, v.expr)
	sym.value, in.symbols[name] = &own, sym
	return own
}
