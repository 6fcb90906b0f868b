package fortran

import (
	"slices"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// value is a Fortran expression or variable. An array is a function from subscripts to scalars, so sections,
// array expressions and arguments need no storage. A value that has only its type can be passed on, but not used.
type value struct {
	t typ
	// expr is a number, or 0 or 1 for a truth value. For a variable it can be assigned to.
	expr ir.Expr
	// part returns a component, or the "re" or "im" of a complex number.
	part func(name string) value

	shape []axis
	// element takes subscripts that count from zero. It may emit statements.
	element func(at []ir.Expr) value
	// address is where a scalar lies in an array, or where an array that has no gaps starts.
	address ir.Expr

	variable bool
	// returned is set for the array that a function returns.
	returned bool
	// resizes is set for a whole allocatable variable, which an assignment may allocate.
	resizes bool
	// present and held answer present(), and allocated() or associated(). A nil present is true.
	present, held ir.Expr
	procedure     *symbol
	// selector has the variables that an associate name depends on.
	selector []*symbol
}

// axis is a dimension. Both are I64. The count may be negative, and is nil for an assumed size.
type axis struct{ lower, count ir.Expr }

var zero, one = ir.Long(0), ir.Long(1)

func scalar(t typ, e ir.Expr) value { return value{t: t, expr: e} }

func pair(t typ, re, im ir.Expr) value {
	return value{t: t, part: func(name string) value {
		return scalar(t.real(), map[string]ir.Expr{"re": re, "im": im}[name])
	}}
}

// array returns an array expression, whose lower bounds are 1.
func array(t typ, shape []axis, element func([]ir.Expr) value) value {
	shape = slices.Clone(shape)
	for d := range shape {
		shape[d].lower = one
	}
	return value{t: t, shape: shape, element: element}
}

// number returns the value of a scalar that is a number or a truth value.
func (l *lowerer) number(v value) ir.Expr {
	l.machine(v.t)
	l.need(v.expr != nil, "this use of an array or an absent argument")
	return v.expr
}

// long returns a scalar as a subscript.
func (l *lowerer) long(v value) ir.Expr { return ir.To(ir.I64, l.number(v)) }

func (l *lowerer) truth(v value) ir.Expr { return ir.NonZero(l.number(v)) }

func (l *lowerer) logical(cond ir.Expr) value {
	t := l.usual(syntax.Logical)
	return scalar(t, ir.Exactly(l.machine(t), cond))
}

func (l *lowerer) partOf(v value, name string) value {
	l.need(v.part != nil, "the component '%s' of this value", name)
	return v.part(name)
}

// at returns an array's element. A scalar stands for every element.
func (l *lowerer) at(v value, at []ir.Expr) value {
	if v.shape == nil {
		return v
	}
	if v.element == nil {
		l.machine(v.t)
		l.unsupported("this use of an array")
	}
	return v.element(at)
}

// counts returns the extents of an array.
func (l *lowerer) counts(v value) (counts []ir.Expr) {
	for _, a := range v.shape {
		l.need(a.count != nil, "an array of unknown size")
		counts = append(counts, a.count)
	}
	return counts
}

// mapped returns v with f applied to each number in it.
func (v value) mapped(f func(ir.Expr) ir.Expr) value {
	if v.expr != nil {
		v.expr = f(v.expr)
	}
	if part := v.part; part != nil {
		v.part = func(name string) value { return part(name).mapped(f) }
	}
	if element := v.element; element != nil {
		v.element = func(at []ir.Expr) value { return element(at).mapped(f) }
	}
	return v
}

// quoted returns a variable whose accesses come from a place in the text.
func (v value) quoted(origin *ir.Origin) value {
	return v.mapped(func(e ir.Expr) ir.Expr {
		if load, ok := e.(*ir.Load); ok {
			return &ir.Load{Addr: load.Addr, T: load.T, Origin: origin}
		}
		return e
	})
}

// sample returns some scalar of a type, from which to learn the type of an operation.
func (l *lowerer) sample(t typ) value {
	if t.category == syntax.Character {
		return value{t: t}
	}
	return l.lying(t, ir.NewVar("sample", ir.Ptr))
}

// elemental applies f to scalars, or to the elements of arrays.
func (l *lowerer) elemental(args []value, f func(args []value) value) value {
	shaped := slices.IndexFunc(args, func(v value) bool { return v.shape != nil })
	if shaped < 0 {
		return f(args)
	}
	args, samples := slices.Clone(args), slices.Clone(args)
	for n, arg := range args {
		if arg.shape != nil {
			samples[n] = l.sample(arg.t)
		} else if arg.expr != nil && (ir.Contains[*ir.Load](arg.expr) || ir.Contains[*ir.Intrinsic](arg.expr)) {
			args[n].expr = l.hold(arg.expr) // it is computed once, before any element is stored
		}
	}
	var t typ
	budget, scope := l.budget, l.scope
	l.collect(func() { l.mayDisturb = nil; t = f(samples).t })
	l.budget = budget
	return array(t, args[shaped].shape, func(at []ir.Expr) (v value) {
		l.nested(func() {
			elements := make([]value, len(args))
			for n, arg := range args {
				elements[n] = l.at(arg, at)
			}
			l.scope, l.mayDisturb = scope, nil
			v = f(elements)
		})
		return v
	})
}

// loops emits a nest over all subscripts, with the first dimension innermost.
func (l *lowerer) loops(counts []ir.Expr, body func(at []ir.Expr)) {
	at := make([]ir.Expr, len(counts))
	for d := range at {
		at[len(at)-1-d] = ir.NewVar("k", ir.I64)
	}
	nest := l.collect(func() { body(at) })
	for d, count := range counts {
		nest = []ir.Stmt{ir.Count(at[d].(*ir.Var), zero, count, nest...)}
	}
	l.emit(nest...)
}
