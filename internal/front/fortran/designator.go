package fortran

import (
	"slices"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// expr lowers an expression. The statements that it needs are emitted.
func (l *lowerer) expr(e syntax.Expr) value {
	switch e := e.(type) {
	case *syntax.Literal:
		return l.literal(e)
	case *syntax.Operation:
		return l.operation(e)
	case *syntax.Constructor:
		return l.constructor(e)
	case *syntax.Pair:
		re, im := l.expr(e.Re), l.expr(e.Im)
		t := l.usual(syntax.Complex)
		if common := commonType(re.t, im.t); common.category == syntax.Real {
			t.kind = common.kind
		}
		return pair(t, l.converted(re, t.real()).expr, l.converted(im, t.real()).expr)
	case syntax.Name, *syntax.Apply, *syntax.Component:
		v := l.designator(e)
		if v.variable {
			return v.quoted(l.origin(e.Text()))
		}
		return v
	}
	panic(l.obstacle("unsupported", "", "heddle cannot follow '%s'", e.Text()))
}

func (l *lowerer) designator(e syntax.Expr) value {
	switch e := e.(type) {
	case syntax.Name:
		sym := l.known(string(e))
		if sym.value == nil && (sym.entity == nil || sym.procedure != nil || sym.entity.Has(syntax.External|syntax.Intrinsic)) {
			return value{procedure: sym}
		}
		return l.valueOf(sym, string(e))
	case *syntax.Component:
		whole := l.designator(e.X)
		if whole.shape == nil {
			return l.partOf(whole, e.Name)
		}
		v := array(l.partOf(l.sample(whole.t), e.Name).t, whole.shape, func(at []ir.Expr) value { return l.partOf(l.at(whole, at), e.Name) })
		v.variable = whole.variable
		return v
	case *syntax.Apply:
		if name, ok := e.X.(syntax.Name); ok && !l.takesSubscripts(l.known(string(name)), e.Args) {
			return l.function(string(name), e.Args)
		}
		if part, ok := e.X.(*syntax.Component); ok {
			return l.subscriptedPart(part, e.Args)
		}
		return l.subscripted(l.designator(e.X), e.Args)
	}
	return l.expr(e)
}

func (l *lowerer) takesSubscripts(sym *symbol, args []syntax.Arg) bool {
	if sym.value != nil && sym.value.shape != nil {
		return true
	}
	return sym.entity != nil && sym.entity.Dims != nil || slices.ContainsFunc(args, func(arg syntax.Arg) bool {
		_, isRange := arg.Value.(*syntax.Triplet)
		return isRange
	})
}

// subscriptedPart lowers x%name(…), where x may be an array.
func (l *lowerer) subscriptedPart(e *syntax.Component, args []syntax.Arg) value {
	whole := l.designator(e.X)
	if whole.shape == nil {
		return l.subscripted(l.partOf(whole, e.Name), args)
	}
	subscripts := l.subscripts(args)
	v := array(l.partOf(l.sample(whole.t), e.Name).t, whole.shape, func(at []ir.Expr) value {
		return l.section(l.partOf(l.at(whole, at), e.Name), subscripts)
	})
	v.variable = whole.variable
	return v
}

// subscript is one that has been evaluated: a scalar, a vector, or a range whose ends may be left out.
type subscript struct {
	index, from, to, step ir.Expr
	vector                *value
}

func (l *lowerer) subscripts(args []syntax.Arg) (list []subscript) {
	inSection := slices.ContainsFunc(args, func(arg syntax.Arg) bool {
		_, isRange := arg.Value.(*syntax.Triplet)
		return isRange
	})
	keep := func(v value) ir.Expr {
		if index := l.long(v); !l.freezes && (!inSection || !ir.Contains[*ir.Load](index)) {
			return index
		}
		return l.hold(l.long(v))
	}
	evaluate := func(e syntax.Expr) (v value) {
		l.nested(func() { l.freezes = false; v = l.expr(e) })
		return v
	}
	for _, arg := range args {
		s := subscript{step: one}
		if triplet, ok := arg.Value.(*syntax.Triplet); ok {
			for n, e := range []syntax.Expr{triplet.From, triplet.To, triplet.Step} {
				if e != nil {
					*[]*ir.Expr{&s.from, &s.to, &s.step}[n] = keep(evaluate(e))
				}
			}
		} else if v := evaluate(arg.Value); v.shape == nil {
			s.index = keep(v)
		} else {
			if l.freezes {
				v = l.materialized(v)
			}
			s.vector = &v
		}
		list = append(list, s)
	}
	return list
}

func (l *lowerer) subscripted(v value, args []syntax.Arg) value {
	if v.t.category == syntax.Character && v.shape == nil { // a substring
		return v
	}
	return l.section(v, l.subscripts(args))
}

// trips returns how many values a range has, or less than 0 if none.
func trips(from, to, step ir.Expr) ir.Expr {
	switch n, constant := ir.IntValue(step); {
	case constant && n < 0:
		return trips(to, from, ir.Long(-n))
	case constant && n > 0:
		return ir.Tidy(ir.Plus(ir.Apply(ir.FloorDiv, ir.Tidy(ir.Minus(to, from)), step), one))
	}
	return ir.Apply(ir.Div, ir.Plus(ir.Minus(to, from), step), step)
}

// section returns an element or a section.
func (l *lowerer) section(v value, subscripts []subscript) value {
	l.need(len(subscripts) == len(v.shape), "these subscripts")
	subscripts = slices.Clone(subscripts)
	var shape []axis
	dense, partial, variable := v.address != nil, false, v.variable
	for d, s := range subscripts {
		a := v.shape[d]
		switch {
		case s.index != nil:
			partial = true
		case s.vector != nil:
			shape, dense, variable = append(shape, s.vector.shape[0]), false, variable && !l.freezes
		default:
			dense = dense && !partial && ir.Is(s.step, 1)
			if s.from == nil {
				subscripts[d].from = a.lower
			}
			if s.to == nil {
				l.need(a.count != nil, "an array of unknown size")
				s.to = ir.Plus(a.lower, a.count, ir.Long(-1))
			}
			count := trips(subscripts[d].from, s.to, s.step)
			shape, partial = append(shape, axis{count: count}), partial || a.count == nil || !ir.Same(count, ir.Tidy(a.count))
		}
	}
	element := func(at []ir.Expr) value {
		own := make([]ir.Expr, len(subscripts))
		for d, s := range subscripts {
			switch {
			case s.index != nil:
				own[d] = s.index
			case s.vector != nil:
				own[d], at = l.long(l.at(*s.vector, at[:1])), at[1:]
			default:
				own[d], at = ir.Plus(s.from, ir.Apply(ir.Mul, at[0], s.step)), at[1:]
			}
			own[d] = ir.Tidy(ir.Minus(own[d], v.shape[d].lower))
		}
		if v.t.category == syntax.Character {
			return value{t: v.t}
		}
		return l.at(v, own)
	}
	if shape == nil {
		part := element(nil)
		if v.address == nil { // what follows it in memory need not follow it in the array
			part.address = nil
		}
		return part
	}
	part := array(v.t, shape, element)
	if part.variable = variable; dense {
		part.address = element(slices.Repeat([]ir.Expr{zero}, len(shape))).address
	}
	return part
}

// constructor lowers an array constructor.
func (l *lowerer) constructor(e *syntax.Constructor) value {
	l.need(len(e.Items) > 0, "an empty array constructor")
	typed := func(v value) value {
		if e.Type == nil {
			return v
		}
		return l.converted(v, l.written(e.Type))
	}
	if loop, ok := e.Items[0].(*syntax.Constructor); ok && loop.Loop != nil && len(e.Items) == 1 && len(loop.Items) == 1 {
		return typed(l.impliedLoop(loop.Loop, loop.Items[0]))
	}
	var items []value
	for _, item := range e.Items {
		loop, _ := item.(*syntax.Constructor)
		l.need(loop == nil || loop.Loop == nil, "the array constructor '%s'", e.Text())
		v := typed(l.expr(item))
		if v.shape == nil {
			items = append(items, l.snapshot(v))
			continue
		}
		count, known := ir.IntValue(l.counts(v)[0])
		l.need(known && len(v.shape) == 1 && count <= mostChosen, "the array constructor '%s'", e.Text())
		for n := range count {
			items = append(items, l.snapshot(l.at(v, []ir.Expr{ir.Long(n)})))
		}
	}
	return l.listed(items)
}

// impliedLoop returns the values that a scalar expression takes.
func (l *lowerer) impliedLoop(index *syntax.Index, item syntax.Expr) value {
	from, count, step := l.control(index.Triplet)
	t, outer := l.counterType(index.Name), l.scope
	element := func(at []ir.Expr) (v value) {
		l.nested(func() {
			l.scope = outer
			l.scope, l.mayDisturb = l.construct(&syntax.Spec{}, nil), nil
			l.scope.bind(index.Name, scalar(t, ir.Exactly(l.machine(t), ir.Plus(from, ir.Apply(ir.Mul, at[0], step)))))
			v = l.expr(item)
		})
		l.need(v.shape == nil, "arrays within an implied loop")
		return v
	}
	var first value
	l.collect(func() { first = element([]ir.Expr{ir.NewVar("k", ir.I64)}) })
	return array(first.t, []axis{{count: count}}, element)
}

// control evaluates the range of a counter.
func (l *lowerer) control(r syntax.Triplet) (from, count, step ir.Expr) {
	if step = one; r.Step != nil {
		step = l.hold(l.long(l.expr(r.Step)))
	}
	from = l.hold(l.long(l.expr(r.From)))
	return from, trips(from, l.hold(l.long(l.expr(r.To))), step), step
}

// counterType returns the type of a counter that belongs to its construct alone.
func (l *lowerer) counterType(name string) typ {
	t := typ{category: syntax.Integer, kind: 8} // if it is declared in the construct itself, this holds any value
	_ = l.try(func() {
		if sym := l.known(name); sym.value != nil {
			t = sym.value.t
		} else if sym.entity != nil {
			t = l.typeOf(sym.entity, sym.scope)
		}
	})
	l.need(t.category == syntax.Integer, "the counter '%s'", name)
	return t
}
