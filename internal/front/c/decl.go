package c

import (
	"regexp"

	"modernc.org/cc/v4"

	"heddle/internal/ir"
)

// fileDeclaration records the constants among variables at file scope.
func (l *lowerer) fileDeclaration(d *cc.Declaration) {
	for list := d.InitDeclaratorList; list != nil; list = list.InitDeclaratorList {
		if item := list.InitDeclarator; item.Initializer != nil && !item.Declarator.IsTypename() {
			v := l.variable(item.Declarator)
			l.collect(func() { l.noteConstant(item.Declarator, v, item.Initializer) })
			l.stale[v] = true
			if e := item.Initializer.AssignmentExpression; present(e) && isZero(e) {
				delete(l.stale, v)
			}
		}
	}
}

// noteConstant records the value of a const scalar whose initializer uses no variable.
// The real compiler folds such values into calls like pow, so kernels must see them too.
func (l *lowerer) noteConstant(d *cc.Declarator, v *ir.Var, init *cc.Initializer) bool {
	if !d.IsConst() || d.IsVolatile() || v.T == ir.Memory || v.T == ir.Ptr || init == nil || !present(init.AssignmentExpression) ||
		hasAttribute(d.Type(), "weak") {
		return false
	}
	var value ir.Expr
	effects := l.collect(func() { value = ir.To(v.T, l.full(init.AssignmentExpression)) })
	if len(effects) > 0 || !ir.IsConstant(value) || ir.Size(value) > maxConstantNodes {
		return false
	}
	l.constants[v] = value
	return true
}

const maxConstantNodes = 32

func (l *lowerer) declaration(d *cc.Declaration) {
	if d.Case == cc.DeclarationAuto {
		l.declarator(d, d.Declarator, d.Initializer)
	}
	for list := d.InitDeclaratorList; list != nil; list = list.InitDeclaratorList {
		l.declarator(d, list.InitDeclarator.Declarator, list.InitDeclarator.Initializer)
	}
}

func (l *lowerer) declarator(whole *cc.Declaration, d *cc.Declarator, init *cc.Initializer) {
	if d.IsSynthetic() || d.Name() == "__func__" {
		return
	}
	t := declaredType(d)
	l.sequenced(func() { l.fixLengths(t, whole.Position().Offset) })
	if d.IsTypename() || d.IsExtern() || t.Kind() == cc.Function {
		return
	}
	v := l.variable(d)
	// In C23 a declaration with no type takes it from its initializer; the parser takes int.
	if l.text.tokens[l.indexOf(whole)].Text == "auto" || hasAttribute(d.Type(), "cleanup") {
		v.T, v.Exposed = ir.Memory, true
		l.opaque(whole, "unsupported", "heddle cannot follow the declaration of '%s'", d.Name())
		return
	}
	if v.Static && l.noteConstant(d, v, init) {
		return
	}
	// A small constant table is as good as one that is filled afresh.
	if _, small := l.leaves(t); v.Static && small && d.IsConst() && v.T == ir.Memory && init != nil {
		v.Static = false
	}
	if v.Static {
		if init != nil {
			l.collect(func() { l.opaque(init, "", "") }) // for the addresses that it takes
			l.stale[v] = true
		}
		return
	}
	declare := &ir.Declare{Var: v}
	if v.T == ir.Memory {
		declare.Bytes = l.sizeOf(t)
	}
	l.emit(declare)
	switch {
	case init == nil:
	case v.T == ir.Memory:
		l.sequenced(func() { l.initialize(v, t, init) })
	case !present(init.AssignmentExpression) || d.IsVolatile():
		l.opaque(init, "unsupported", "heddle cannot follow the initializer of '%s'", d.Name())
		l.stale[v] = true
	default:
		value := ir.To(v.T, l.full(init.AssignmentExpression))
		l.noteSource(v, init.AssignmentExpression)
		l.emit(&ir.Assign{To: v, Value: value, Origin: &ir.Origin{Pos: l.originOf(d).Pos, Text: d.Name()}})
		if ir.IsConstant(value) && ir.Size(value) <= maxConstantNodes && v.T != ir.Ptr && !d.AddressTaken() && (d.IsConst() || d.WriteCount() <= 1 && l.neverAssigned(d)) {
			l.constants[v] = value
		}
	}
}

// neverAssigned reports whether a local is only read in the rest of its function. It goes by
// the text, so a namesake makes it cautious.
func (l *lowerer) neverAssigned(d *cc.Declarator) bool {
	tokens := l.text.tokens
	for i := l.indexOf(d) + 2; i+3 < len(tokens) && (tokens[i].pos.File != l.fn.Pos.File || tokens[i].pos.Line <= l.fn.EndLine); i++ {
		if tokens[i].Text != d.Name() {
			continue
		}
		before, after := i-1, i+1
		for tokens[before].Text == "(" && tokens[after].Text == ")" && after+3 < len(tokens) {
			before, after = before-1, after+1
		}
		if assigning.MatchString(tokens[before-1].Text + tokens[before].Text + "@" + tokens[after].Text + tokens[after+1].Text + tokens[after+2].Text) {
			return false
		}
	}
	return true
}

// initialize fills an aggregate: zeros where the initializer is silent.
func (l *lowerer) initialize(v *ir.Var, t cc.Type, init *cc.Initializer) {
	base := &ir.Addr{Of: v}
	if present(init.AssignmentExpression) {
		l.copyAggregate(base, init.AssignmentExpression)
		return
	}
	l.fill(base, t, init.InitializerList, init)
}

func (l *lowerer) fill(base ir.Expr, t cc.Type, list *cc.InitializerList, whole cc.Node) {
	given := map[int64]cc.ExpressionNode{}
	plain := scalarInitializers(list, given)
	leaves, small := l.leaves(t)
	if array, ok := t.(*cc.ArrayType); plain && !small && ok && (len(given) == 0 || len(given) == 1 && given[0] != nil && isZero(given[0])) {
		if scalar, ok := scalarType(array.Elem()); ok && scalar != ir.Ptr {
			k := l.local("k", ir.I64)
			l.emit(ir.Count(k, ir.Long(0), ir.Long(array.Len()), ir.Set(ir.Element(base, scalar, k), ir.Number(scalar, 0))))
			return
		}
	}
	if !plain || !small {
		l.opaque(whole, "unsupported", "the initializer is too large or intricate to follow")
		return
	}
	origin := l.originOf(whole)
	for _, x := range leaves {
		value := ir.Number(x.t, 0)
		if e := given[x.offset]; e != nil {
			value = ir.To(x.t, l.value(e))
		}
		l.emit(&ir.Assign{To: ir.At(x.at(base), x.t, origin), Value: value, Origin: origin})
	}
}

// scalarInitializers gathers initializers by offset, and reports whether each is one scalar.
func scalarInitializers(list *cc.InitializerList, given map[int64]cc.ExpressionNode) bool {
	for ; list != nil; list = list.InitializerList {
		init := list.Initializer
		if init == nil {
			continue
		}
		if !present(init.AssignmentExpression) {
			if list.Designation != nil || !scalarInitializers(init.InitializerList, given) {
				return false
			}
			continue
		}
		if _, scalar := scalarType(init.Type().Undecay()); !scalar || init.Len() > 1 {
			return false
		}
		given[init.Offset()] = init.AssignmentExpression
	}
	return true
}

// copyAggregate stores the value of a struct expression at an address.
func (l *lowerer) copyAggregate(to ir.Expr, from cc.ExpressionNode) {
	leaves, ok := l.leaves(from.Type())
	if !ok || from.Type().Kind() != cc.Struct {
		l.opaque(from, "unsupported", "'%s' is too large or intricate to copy", l.quote(from).Text)
		return
	}
	source, origin := l.address(from), l.quote(from)
	// Every load comes first, since an address may depend on what is stored.
	var stores []ir.Stmt
	to = l.hold(to)
	for _, x := range leaves {
		place := ir.At(x.at(source), x.t, origin)
		l.order.touch(place)
		stores = append(stores, &ir.Assign{To: ir.At(x.at(to), x.t, origin), Value: l.hold(place), Origin: origin})
	}
	l.emit(stores...)
}

// scratch declares an aggregate that the user did not name.
func (l *lowerer) scratch(t cc.Type) *ir.Var {
	v := ir.NewVar("value", ir.Memory)
	l.emit(&ir.Declare{Var: v, Bytes: l.sizeOf(t)})
	return v
}

// assigning matches the tokens around a name, written as @, where they change it.
var assigning = regexp.MustCompile(`(\+\+|--)@|@(\+\+|--|=[^=]|[-+*/%&|^]=|<<=|>>=)`)
