package fortran

import (
	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// typ is a Fortran type. Types compare with ==.
type typ struct {
	category syntax.Category
	kind     int
	def      *derived
}

// derived is a derived type.
type derived struct {
	*syntax.TypeDef
	scope      *scope
	parent     *derived
	components []component // its parent's come first

	// The rest is set by layOut.
	fields      map[string]ir.Field
	size, align int64
}

type component struct {
	*syntax.Entity
	scope *scope
}

// machine returns the IR's type for a number or a truth value that is not complex.
func (t typ) machine() (ir.Type, bool) {
	switch t.category {
	case syntax.Integer, syntax.Logical:
		return ir.Type{Kind: ir.Int, Size: uint8(t.kind)}, t.kind == 1 || t.kind == 2 || t.kind == 4 || t.kind == 8
	case syntax.Real:
		return ir.Type{Kind: ir.Float, Size: uint8(t.kind)}, t.kind == 4 || t.kind == 8
	}
	return ir.Type{}, false
}

// real returns the type of a complex number's parts.
func (t typ) real() typ { return typ{category: syntax.Real, kind: t.kind} }

func (l *lowerer) machine(t typ) ir.Type {
	machine, ok := t.machine()
	l.need(t.category != syntax.Character, "character data")
	l.need(ok || t.kind == 0, "numbers of kind %d", t.kind)
	l.need(ok, "this use of a derived type")
	return machine
}

// usual returns the default kind of a category.
func (l *lowerer) usual(category syntax.Category) typ {
	if d := l.scope.source.Dialect; category == syntax.Real || category == syntax.Complex {
		return typ{category: category, kind: d.Real}
	}
	return typ{category: category, kind: l.scope.source.Dialect.Integer}
}

// within runs f as if it stood among the declarations of a scope, and returns what it emits.
func (l *lowerer) within(s *scope, f func()) []ir.Stmt {
	return l.collect(func() {
		l.scope, l.freezes, l.mayDisturb = s, false, nil
		f()
	})
}

func (l *lowerer) constant(e syntax.Expr) int {
	n, ok := ir.IntValue(l.number(l.expr(e)))
	l.need(ok, "the constant '%s'", e.Text())
	return int(n)
}

// written returns the type that is written in the scope at hand.
func (l *lowerer) written(spec *syntax.Type) typ {
	t := l.usual(spec.Category)
	switch {
	case spec.Category == syntax.Character:
		t.kind = 1
	case spec.Category == syntax.Derived:
		return typ{category: syntax.Derived, def: l.derived(spec.Name)}
	case spec.Double:
		t.kind = l.scope.source.Dialect.Double
	case spec.Kind != nil:
		t.kind = l.constant(spec.Kind)
	}
	return t
}

// typeOf returns the type of a name that the scope declares, perhaps implicitly.
func (l *lowerer) typeOf(e *syntax.Entity, in *scope) (t typ) {
	spec, decided := e.Type, e.Type != nil
	for s := in; s != nil && !decided; s = s.host {
		if spec, decided = s.Implicit[e.Name[0]]; decided {
			in = s
		}
	}
	switch {
	case decided:
		l.need(spec != nil, "'%s', whose declaration it has not found", e.Name)
		l.need(e.Type != nil || spec.Category != syntax.Derived, "the implicit derived type of '%s'", e.Name)
	case 'i' <= e.Name[0] && e.Name[0] <= 'n':
		spec = &syntax.Type{Category: syntax.Integer}
	default:
		spec = &syntax.Type{Category: syntax.Real}
	}
	l.within(in, func() { t = l.written(spec) })
	return t
}

func (l *lowerer) derived(name string) *derived {
	l.need(name != "" && name != "*", "a value of any type")
	sym := l.known(name)
	l.need(sym.def != nil, "the type '%s'", name)
	if l.types[sym.def] == nil {
		d := &derived{TypeDef: sym.def, scope: sym.scope}
		if d.Extends != "" {
			l.within(sym.scope, func() { d.parent = l.derived(d.Extends) })
			d.components = append(d.components, d.parent.components...)
		}
		for _, e := range d.Components {
			d.components = append(d.components, component{e, sym.scope})
		}
		l.types[sym.def] = d
	}
	return l.types[sym.def]
}

func (l *lowerer) component(d *derived, name string) component {
	for _, c := range d.components {
		if c.Name == name {
			l.need(!c.Has(syntax.External|syntax.Volatile), "the component '%s'", name)
			return c
		}
	}
	panic(l.obstacle("call", "", "heddle does not follow '%s', which is bound to the type '%s'", name, d.Name))
}

// isPlain reports whether a type is only numbers, so that nothing else happens when one is assigned, made or dropped.
func (l *lowerer) isPlain(t typ) bool {
	for d := t.def; d != nil; d = d.parent {
		if d.Active {
			return false
		}
		for _, e := range d.Components {
			if e.Has(syntax.Allocatable|syntax.Pointer|syntax.External) || !l.isPlain(l.typeOf(e, d.scope)) {
				return false
			}
		}
	}
	return t.category != syntax.Character
}

// gfortran's descriptor of an array: its address, an offset in elements, and three words for each dimension.
const (
	descriptorOffset = 8
	descriptorDims   = 40
	descriptorDim    = 24
)

// sizeOf returns the bytes that an element takes, and their alignment.
func (l *lowerer) sizeOf(t typ) (size, align int64) {
	switch t.category {
	case syntax.Derived:
		l.layOut(t.def)
		return t.def.size, t.def.align
	case syntax.Complex:
		return 2 * int64(l.machine(t.real()).Size), int64(t.kind)
	}
	return int64(l.machine(t).Size), int64(t.kind)
}

// layOut places a type's components as C does those of a struct. A parent type is the first.
func (l *lowerer) layOut(d *derived) {
	if d.fields != nil {
		return
	}
	fields, end, align := map[string]ir.Field{}, int64(0), int64(1)
	if d.parent != nil {
		end, align = l.sizeOf(typ{category: syntax.Derived, def: d.parent})
		for name, field := range d.parent.fields {
			field.Owner = d.Name
			fields[name] = field
		}
	}
	for _, e := range d.Components {
		size, own := l.componentSize(e, d)
		end, align = (end+own-1)/own*own, max(align, own)
		fields[e.Name] = ir.Field{Owner: d.Name, Name: e.Name, Offset: end, IsArray: e.Dims != nil}
		end += size
	}
	d.fields, d.size, d.align = fields, (end+align-1)/align*align, align
}

func (l *lowerer) componentSize(e *syntax.Entity, d *derived) (size, align int64) {
	l.need(!e.Has(syntax.Volatile) && (e.Type == nil || !e.Type.Class), "an array of the type '%s'", d.Name)
	switch held := e.Has(syntax.Allocatable | syntax.Pointer); {
	case e.Has(syntax.External):
		return 8, 8
	case e.Type.Category == syntax.Character:
		l.need(!held && e.Type.Kind == nil, "an array of the type '%s'", d.Name)
		if size, align = 1, 1; e.Type.Length != nil {
			l.within(d.scope, func() { size = int64(max(l.constant(e.Type.Length), 0)) })
		}
	case held && e.Dims != nil:
		return descriptorDims + descriptorDim*int64(len(e.Dims)), 8
	case held:
		return 8, 8
	default:
		size, align = l.sizeOf(l.typeOf(e, d.scope))
	}
	for _, a := range l.constantShape(e, d.scope) {
		count, _ := ir.IntValue(a.count)
		size *= max(count, 0)
	}
	return size, align
}

func (l *lowerer) constantShape(e *syntax.Entity, in *scope) (shape []axis) {
	l.within(in, func() { shape = l.declaredShape(e) })
	for _, a := range shape {
		_, known := ir.IntValue(a.count)
		l.need(known, "the bounds of '%s'", e.Name)
	}
	return shape
}
