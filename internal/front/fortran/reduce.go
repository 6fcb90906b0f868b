package fortran

import (
	"slices"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// reduction lowers sum and its like. Elements are taken in their order in the array, as gfortran does.
func (l *lowerer) reduction(name string, args []value) value {
	x, dim, mask := args[0], args[1], value{}
	if len(args) > 2 {
		mask = args[2]
	}
	if dim.t.category == syntax.Logical {
		dim, mask = value{}, dim
	}
	l.need(x.shape != nil, "this use of '%s'", name)
	counts, t := l.counts(x), x.t
	if name == "count" || name == "maxloc" || name == "minloc" {
		t = l.usual(syntax.Integer)
	}
	over := func(counts []ir.Expr, all func(at []ir.Expr) []ir.Expr) []value {
		r := l.startReduction(name, x.t, len(counts))
		l.loops(counts, func(at []ir.Expr) {
			takes := ir.True
			if mask.given() {
				takes = l.truth(l.at(mask, all(at)))
			}
			l.emit(ir.When(takes, l.collect(func() { r.take(l.at(x, all(at)), at) }))...)
		})
		return r.results()
	}
	if !dim.given() || len(counts) == 1 {
		results := over(counts, func(at []ir.Expr) []ir.Expr { return at })
		if dim.given() || name != "maxloc" && name != "minloc" {
			return results[0]
		}
		return l.listed(results)
	}
	d := l.dimension(dim, len(counts))
	return array(t, slices.Delete(slices.Clone(x.shape), d, d+1), func(outer []ir.Expr) value {
		return over(counts[d:d+1], func(at []ir.Expr) []ir.Expr { return slices.Insert(slices.Clone(outer), d, at[0]) })[0]
	})
}

// reducer is a reduction whose variables have their first values.
type reducer struct {
	take    func(element value, at []ir.Expr)
	results func() []value
}

func (l *lowerer) startReduction(name string, t typ, rank int) reducer {
	if name == "maxval" || name == "minval" || name == "maxloc" || name == "minloc" {
		return l.startExtreme(name, t, rank)
	}
	if name == "count" {
		t = l.usual(syntax.Integer)
	}
	total, start := l.scratch(name, t, nil), ir.False
	if name == "product" || name == "all" {
		start = ir.True
	}
	if t.category == syntax.Logical {
		l.store(total, l.logical(start))
	} else {
		l.store(total, l.integer(start))
	}
	return reducer{
		results: func() []value { return []value{{t: t, expr: total.expr, part: total.part}} },
		take: func(x value, _ []ir.Expr) {
			switch name {
			case "count":
				l.store(total, l.binary("+", total, l.integer(l.truth(x))))
			case "any", "all":
				l.store(total, l.binary(map[string]string{"any": ".or.", "all": ".and."}[name], x, total))
			default:
				l.store(total, l.binary(map[string]string{"sum": "+", "product": "*"}[name], total, x))
			}
		},
	}
}

// startExtreme passes over NaNs, unless there is nothing else.
func (l *lowerer) startExtreme(name string, t typ, rank int) reducer {
	machine, op := l.machine(t), ir.Lt
	empty, start := largest(machine), largest(machine)
	if machine.IsFloating() {
		start = &ir.Intrinsic{Name: map[ir.Type]string{ir.F32: "inff", ir.F64: "inf"}[machine], T: machine}
	}
	if name[:3] == "max" {
		if op, empty, start = ir.Gt, ir.Prefix(ir.Neg, empty), ir.Prefix(ir.Neg, start); machine.IsInteger() {
			start = apply(ir.Sub, start, ir.Number(machine, 1))
		}
	}
	const anyElement, anyNumber = 1, 2
	best, seen := l.temporary(name, machine), l.temporary(name+"'s NaNs", ir.I32)
	l.set(seen, ir.False)
	l.set(best, start)
	var places []value
	for range map[bool]int{true: rank}[name[3:] == "loc"] {
		places = append(places, l.integer(l.copied(l.integer(zero).expr)))
	}
	return reducer{
		take: func(element value, at []ir.Expr) {
			x := l.share(l.number(element))
			kind := ir.Choose(apply(ir.Eq, x, x), ir.Number(ir.I32, anyElement|anyNumber), ir.Number(ir.I32, anyElement))
			if takes := apply(op, x, best); places == nil {
				l.set(best, ir.Choose(takes, x, best))
			} else {
				l.emit(&ir.If{Cond: ir.Apply(ir.OrElse, takes, ir.Apply(ir.Gt, kind, seen)), Then: l.collect(func() {
					l.set(best, ir.Choose(takes, x, best))
					for d, place := range places {
						l.store(place, l.integer(ir.Plus(at[d], one)))
					}
				})})
			}
			if places != nil || machine.IsFloating() {
				l.set(seen, ir.Apply(ir.Or, seen, kind))
			}
		},
		results: func() []value {
			if places != nil {
				return places
			}
			if !machine.IsFloating() {
				return []value{scalar(t, best)}
			}
			nan := &ir.Const{T: machine, Literal: map[ir.Type]string{ir.F32: `__builtin_nanf("")`, ir.F64: `__builtin_nan("")`}[machine]}
			is := func(n int64) ir.Expr { return ir.Apply(ir.Eq, seen, ir.Number(ir.I32, n)) }
			return []value{scalar(t, ir.Choose(is(0), empty, ir.Choose(is(anyElement), nan, best)))}
		},
	}
}

func (l *lowerer) dotProduct(_ string, args []value) value {
	l.need(args[0].t.isNumeric(), "a product of logical vectors")
	return l.reduction("sum", []value{l.elemental(args, func(args []value) value {
		if args[0].t.category == syntax.Complex {
			return l.binary("*", l.magnitude("conjg", args), args[1])
		}
		return l.binary("*", args[0], args[1])
	}), {}})
}
