package fortran

import (
	"slices"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// lying returns the scalar variable at an address.
func (l *lowerer) lying(t typ, address ir.Expr) value {
	v := value{t: t, address: address, variable: true}
	switch machine, ok := t.machine(); {
	case ok:
		v.expr = &ir.Load{Addr: address, T: machine}
	case t.category == syntax.Complex:
		v.part = func(name string) value {
			field := ir.Field{Owner: "complex", Name: name, Offset: map[string]int64{"im": int64(t.kind)}[name]}
			return l.lying(t.real(), &ir.Member{Base: address, Field: field})
		}
	case t.def != nil:
		v.part = func(name string) value {
			c := l.component(t.def, name)
			l.layOut(t.def)
			return l.member(c, &ir.Member{Base: address, Field: t.def.fields[name]})
		}
	}
	return v
}

// member returns the component that lies at an address.
func (l *lowerer) member(c component, address ir.Expr) value {
	t := l.typeOf(c.Entity, c.scope)
	word := func(offset int64, name string, t ir.Type) ir.Expr {
		return &ir.Load{Addr: &ir.Member{Base: address, Field: ir.Field{Owner: "descriptor", Name: name, Offset: offset}}, T: t, Origin: l.origin(c.Name)}
	}
	switch {
	case t.category == syntax.Character:
		return unusable(t, len(c.Dims))
	case !c.Has(syntax.Allocatable|syntax.Pointer) && c.Dims == nil:
		return l.lying(t, address)
	case !c.Has(syntax.Allocatable | syntax.Pointer):
		return l.dense(t, address, l.constantShape(c.Entity, c.scope), nil)
	}
	l.need(c.Has(syntax.Allocatable) && c.Dims != nil, "the pointer '%s' in an array's element", c.Name)
	base, size := word(0, "data", ir.Ptr), l.bytes(t)
	v := value{t: t, variable: true, resizes: true, held: ir.NonZero(base)}
	var strides []ir.Expr
	for d := range c.Dims {
		at, number := descriptorDims+descriptorDim*int64(d), string(rune('1'+d))
		lower := word(at+8, "lower"+number, ir.I64)
		v.shape = append(v.shape, axis{lower, ir.Plus(ir.Minus(word(at+16, "upper"+number, ir.I64), lower), one)})
		strides = append(strides, word(at, "stride"+number, ir.I64))
	}
	v.element = func(at []ir.Expr) value {
		index := at[0]
		for d := 1; d < len(at); d++ {
			index = ir.Plus(index, ir.Apply(ir.Mul, at[d], strides[d]))
		}
		return l.lying(t, ir.Advance(base, ir.Tidy(index), size))
	}
	return v
}

// unusable returns a value that has only its type and rank.
func unusable(t typ, rank int) value {
	v := value{t: t}
	for range rank {
		v.shape = append(v.shape, axis{lower: one})
	}
	return v
}

func (l *lowerer) bytes(t typ) ir.Expr {
	size, _ := l.sizeOf(t)
	return ir.Long(size)
}

// dense returns an array without gaps. The element with the subscripts in origin lies at base; nil stands for the first.
func (l *lowerer) dense(t typ, base ir.Expr, shape []axis, origin []ir.Expr) value {
	strides := []ir.Expr{l.bytes(t)}
	for _, a := range shape[:len(shape)-1] {
		strides = append(strides, ir.Tidy(ir.Apply(ir.Mul, strides[len(strides)-1], a.count)))
	}
	v := l.strided(t, base, shape, origin, strides)
	v.address = v.element(slices.Repeat([]ir.Expr{zero}, len(shape))).address
	return v
}

// strided is dense with the given strides, in bytes.
func (l *lowerer) strided(t typ, base ir.Expr, shape []axis, origin, strides []ir.Expr) value {
	return value{t: t, shape: shape, variable: true, element: func(at []ir.Expr) value {
		address := base
		for d, index := range slices.Backward(at) {
			if origin != nil {
				index = ir.Plus(index, ir.Minus(shape[d].lower, origin[d]))
			}
			address = ir.Advance(address, ir.Tidy(index), strides[d])
		}
		return l.lying(t, address)
	}}
}

func (l *lowerer) totalBytes(t typ, shape []axis) ir.Expr {
	bytes := l.bytes(t)
	for _, a := range shape {
		bytes = ir.Apply(ir.Mul, bytes, ir.Apply(ir.Max, a.count, zero))
	}
	return bytes
}

// scratch returns a new variable of any plain type and shape, whose life starts here.
func (l *lowerer) scratch(name string, t typ, shape []axis) value {
	switch machine, ok := t.machine(); {
	case t.category == syntax.Character:
		return unusable(t, len(shape))
	case shape == nil && ok:
		return value{t: t, expr: l.temporary(name, machine), variable: true}
	case shape == nil && t.category == syntax.Complex:
		v := pair(t, l.temporary(name+"%re", l.machine(t.real())), l.temporary(name+"%im", l.machine(t.real())))
		v.variable = true
		return v
	}
	l.need(l.isPlain(t), "the local variable '%s', whose type has more than numbers", name)
	memory, bytes := ir.NewVar(name, ir.Memory), l.totalBytes(t, shape)
	memory.Bytes, _ = ir.IntValue(bytes)
	if l.emit(&ir.Declare{Var: memory, Bytes: bytes}); shape == nil {
		return l.lying(t, &ir.Addr{Of: memory})
	}
	return l.dense(t, &ir.Addr{Of: memory}, shape, nil)
}

// initialize gives the components of a new variable their default values.
func (l *lowerer) initialize(v value) {
	if v.t.def == nil {
		return
	}
	l.need(l.isPlain(v.t), "a new value of the type '%s'", v.t.def.Name)
	l.emit(slices.DeleteFunc(l.collect(func() {
		l.loops(l.counts(v), func(at []ir.Expr) {
			for _, c := range v.t.def.components {
				if part := l.partOf(l.at(v, at), c.Name); c.Init == nil {
					l.initialize(part)
				} else {
					l.emit(l.within(c.scope, func() { l.store(part, l.expr(c.Init)) })...)
				}
			}
		})
	}), ir.Idle)...)
}
