package fortran

import (
	"fmt"
	"slices"
	"strings"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// object is a variable, or a component of one, that text can name.
type object struct {
	root     *symbol
	path     string // starts with self
	requires []string

	static   bool // it may be read after the procedure returns, or by another
	dummy    bool
	aliased  bool // a pointer may reach it
	fixed    bool // it keeps the value that it had on entry
	constant bool
}

// input returns a variable for the value of some text about an object.
func (l *lowerer) input(o object, text string, t ir.Type) *ir.Var {
	v := ir.NewVar(strings.NewReplacer(self, o.root.name, Intrinsic, "", ",kind=8", "").Replace(text), t)
	v.Static, v.PerThread = o.static, o.root.entity.Has(syntax.PerThread)
	l.file.handles[v] = &handle{root: o.root, path: o.path, Text: text, Requires: o.requires}
	o.root.vars, l.fixed[v] = append(o.root.vars, v), o.fixed
	return v
}

// question returns an input that says whether an inquiry holds. The object then requires that it does.
func (l *lowerer) question(o *object, inquiry string) ir.Expr {
	text := Intrinsic + inquiry + "(" + o.path + ")"
	v := l.input(*o, text, ir.I32)
	l.file.handles[v].Logical, o.requires = true, append(slices.Clip(o.requires), text)
	return ir.NonZero(v)
}

// start returns an input for where an object's element lies.
func (l *lowerer) start(o object, element string, t ir.Type) *ir.Var {
	v := l.input(o, element, t)
	v.Name, v.Restrict = strings.ReplaceAll(o.path, self, o.root.name), !o.aliased
	return v
}

// named returns the value of an object, which a scope declares.
func (l *lowerer) named(o object, e *syntax.Entity, t typ, in *scope) value {
	var present, held ir.Expr
	if e.Has(syntax.Optional) {
		present = l.question(&o, "present")
	}
	if e.Has(syntax.Allocatable) {
		held = l.question(&o, "allocated")
	} else if e.Has(syntax.Pointer) {
		held, o.fixed, o.static = l.question(&o, "associated"), false, true
	}
	o.aliased = o.aliased || e.Has(syntax.Target|syntax.Pointer)
	v := unusable(t, len(e.Dims))
	_ = l.try(func() { // if this fails, it can still be passed on
		if e.Dims == nil {
			v = l.namedScalar(o, t)
		} else {
			v = l.namedArray(o, e, t, in)
		}
	})
	v.variable, v.present, v.held = true, present, held
	v.resizes = e.Has(syntax.Allocatable)
	if !o.static && !o.dummy && o.path == self && !in.isUnit() && t.def != nil {
		l.need(l.isPlain(t) && len(l.collect(func() { l.initialize(v) })) == 0, "the block's variable '%s'", e.Name)
	}
	return v
}

func (l *lowerer) namedScalar(o object, t typ) value {
	machine, isNumber := t.machine()
	if t.def == nil && o.aliased {
		l.sizeOf(t)
		return l.lying(t, l.start(o, o.path, ir.Ptr))
	}
	if isNumber {
		v := l.input(o, o.path, machine)
		l.file.handles[v].Logical = t.category == syntax.Logical
		l.born(o, &ir.Declare{Var: v})
		return scalar(t, v)
	}
	l.need(t.category == syntax.Complex || t.def != nil, "this type")
	parts := map[string]value{}
	return value{t: t, part: func(name string) value {
		if _, made := parts[name]; !made {
			inner, c := o, component{Entity: &syntax.Entity{}, scope: o.root.scope}
			inner.path += "%" + name
			own := t.real()
			if t.def != nil {
				c = l.component(t.def, name)
				own = l.typeOf(c.Entity, c.scope)
			}
			if c.Has(syntax.Private) {
				inner.requires = append(slices.Clip(inner.requires), privateTo+c.scope.unit.Name)
			}
			home := o.root.scope
			prologue := l.within(home, func() { parts[name] = l.named(inner, c.Entity, own, c.scope) })
			home.prologue = append(home.prologue, prologue...)
		}
		return parts[name]
	}}
}

// born starts the life of a local variable.
func (l *lowerer) born(o object, declare *ir.Declare) {
	// A component may have a default value, which the IR does not see.
	if declare.Var.Static = o.static || !o.dummy && o.path != self && o.root.scope.isUnit() && o.root.value != nil && o.root.value.t.def != nil; !declare.Var.Static && !o.dummy {
		l.emit(declare)
	}
}

func (l *lowerer) namedArray(o object, e *syntax.Entity, t typ, in *scope) value {
	l.need(e.Type == nil || !e.Type.Class, "a polymorphic array")
	size, held := l.bytes(t), e.Has(syntax.Allocatable|syntax.Pointer)
	assumed := !held && e.Dims[0].To == nil
	whole := !held && !o.dummy && o.path == self && !e.Has(syntax.Equivalenced) && (!o.aliased || e.Has(syntax.Target))
	about := o
	about.fixed = !held || o.fixed
	shape, origin, subscripts := make([]axis, len(e.Dims)), make([]ir.Expr, len(e.Dims)), make([]string, len(e.Dims))
	for d, dim := range e.Dims {
		inquiry := func(name string) string { return fmt.Sprintf("%s%s(%s,%d,kind=8)", Intrinsic, name, o.path, d+1) }
		a := axis{}
		if !held && l.try(func() { l.need(len(l.within(in, func() { a = l.declaredAxis(dim) })) == 0, "") }) != nil {
			a = axis{}
		}
		if a.lower == nil || !l.settled(a.lower, in) {
			lower := l.input(about, inquiry("lbound"), ir.I64)
			if a.lower = lower; e.Has(syntax.Allocatable) && (!o.dummy || o.path != self) {
				lower.Expected = in.source.allocatedFrom(namedAxis{e.Name, d})
			}
		}
		if (dim.To == nil || dim.To.Text() != "*") && (a.count == nil || !l.settled(a.count, in)) {
			a.count = l.input(about, inquiry("size"), ir.I64)
		}
		// Counting from the element 0, which need not exist, keeps an unknown lower bound out of the subscripts.
		switch lower, constant := ir.IntValue(a.lower); {
		case constant:
			origin[d], subscripts[d] = a.lower, fmt.Sprint(lower)
		case whole:
			origin[d], subscripts[d] = a.lower, inquiry("lbound")
		default:
			origin[d], subscripts[d] = zero, "0"
		}
		shape[d] = a
	}
	leaf := l.firstLeaf(t)
	element := func(next int) string {
		at := slices.Clone(subscripts)
		if next >= 0 {
			at[next] += "+1"
		}
		return o.path + "(" + strings.Join(at, ",") + ")" + leaf
	}
	if whole {
		memory := l.start(o, element(-1), ir.Memory)
		if o.constant { // an element of a constant is only a value
			l.file.handles[memory].Text = o.path
		}
		bytes := zero
		if shape[len(shape)-1].count != nil {
			bytes = l.totalBytes(t, shape)
		}
		memory.Bytes, _ = ir.IntValue(bytes)
		memory.Exposed = true
		l.born(o, &ir.Declare{Var: memory, Bytes: bytes})
		return l.dense(t, &ir.Addr{Of: memory}, shape, origin)
	}
	base := l.start(o, element(-1), ir.Ptr)
	base.Fresh = e.Has(syntax.Allocatable) && !o.dummy && !strings.Contains(strings.Join(o.requires, ""), "associated")
	if !assumed && !e.Has(syntax.Pointer) || e.Has(syntax.Contiguous) {
		return l.dense(t, base, shape, origin)
	}
	bytes, _ := ir.IntValue(size)
	h, strides := l.file.handles[base], []ir.Expr{size}
	h.Next, h.Bytes = element(0), bytes
	for d := 1; d < len(shape); d++ {
		stride := l.input(about, element(-1), ir.I64)
		stride.Name = fmt.Sprintf("%s's stride %d", base.Name, d+1)
		l.file.handles[stride].Next, l.file.handles[stride].Bytes = element(d), bytes
		strides = append(strides, ir.Tidy(ir.Apply(ir.Mul, size, stride)))
	}
	return l.strided(t, base, shape, origin, strides)
}

// firstLeaf returns a component that starts where its type does, if a value of the type could not be passed to C.
func (l *lowerer) firstLeaf(t typ) string {
	for d := t.def; d != nil; d = d.parent {
		if d.Binds {
			l.need(len(t.def.components) > 0, "an empty type")
			c := t.def.components[0]
			l.need(c.Dims == nil && c.Attributes&^syntax.Public == 0, "an array of the type '%s'", d.Name)
			return "%" + c.Name + l.firstLeaf(l.typeOf(c.Entity, c.scope))
		}
	}
	return ""
}

// settled reports whether an expression has, throughout a scope, the value that it had at its start.
func (l *lowerer) settled(e ir.Expr, in *scope) bool {
	return !ir.Any(e, func(x ir.Expr) bool {
		v, ok := x.(*ir.Var)
		if !ok || l.fixed[v] {
			return !ok && ir.Contains[*ir.Load](x)
		}
		h := l.file.handles[v]
		if in.survey(); h == nil || h.Text != self {
			return h != nil || v.Static || in.isUnit() // another construct's counter, say
		}
		// A function may change its argument, but not one that is used as these are.
		home := h.root.scope
		return in.defined[h.root.name] || v.Static && (!home.isDummy(h.root.name) || home.survey().shared[h.root.name]) || home.unit != in.unit
	})
}
