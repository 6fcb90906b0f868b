package c

import (
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"heddle/internal/ir"
)

// present reports whether an optional expression is there.
func present(e cc.ExpressionNode) bool {
	list, isList := e.(*cc.ExpressionList)
	return e != nil && (!isList || list != nil)
}

// bare strips parentheses and the grammar's one-child wrappers.
func bare(e cc.ExpressionNode) cc.ExpressionNode {
	for {
		switch n := e.(type) {
		case *cc.ExpressionList:
			if n.ExpressionList != nil {
				return e
			}
			e = n.AssignmentExpression
		case *cc.ConstantExpression:
			e = n.ConditionalExpression
		case *cc.PrimaryExpression:
			if n.Case != cc.PrimaryExpressionExpr {
				return e
			}
			e = n.ExpressionList
		default:
			return e
		}
	}
}

// uncast strips casts too.
func uncast(e cc.ExpressionNode) cc.ExpressionNode {
	for {
		cast, ok := bare(e).(*cc.CastExpression)
		if !ok {
			return bare(e)
		}
		e = cast.CastExpression
	}
}

func isZero(e cc.ExpressionNode) bool {
	p, ok := uncast(e).(*cc.PrimaryExpression)
	return ok && (p.Token.SrcStr() == "0" || p.Token.SrcStr() == "0.0")
}

// declaratorOf returns what an identifier names, or nil.
func declaratorOf(e cc.ExpressionNode) *cc.Declarator {
	if p, ok := bare(e).(*cc.PrimaryExpression); ok && p.Case == cc.PrimaryExpressionIdent {
		d, _ := p.ResolvedTo().(*cc.Declarator)
		return d
	}
	return nil
}

// objectType returns the type of the object that an lvalue names, before it decays.
func objectType(e cc.ExpressionNode) cc.Type {
	if d := declaratorOf(e); d != nil {
		return declaredType(d)
	}
	switch n := bare(e).(type) {
	case *cc.PostfixExpression:
		switch n.Case {
		case cc.PostfixExpressionIndex:
			pointer, _ := pointerFirst(n.PostfixExpression, n.ExpressionList)
			if t := element(pointer.Type()); t != nil {
				return t
			}
		case cc.PostfixExpressionSelect, cc.PostfixExpressionPSelect:
			if n.Field() != nil {
				return n.Field().Type()
			}
		case cc.PostfixExpressionComplit:
			return n.TypeName.Type()
		}
	case *cc.UnaryExpression:
		if n.Case == cc.UnaryExpressionDeref && element(n.CastExpression.Type()) != nil {
			return element(n.CastExpression.Type())
		}
	}
	return e.Type()
}

func pointerFirst(a, b cc.ExpressionNode) (pointer, integer cc.ExpressionNode) {
	if element(a.Type()) == nil {
		return b, a
	}
	return a, b
}

// use returns the variable that an identifier names, and tells the open loops how it is spelled.
func (l *lowerer) use(d *cc.Declarator) *ir.Var {
	v := l.variable(d)
	for _, site := range l.open {
		if _, known := site.Names[v]; !known && d.Position().Offset < site.Keyword {
			site.Names[v] = d.Name()
			l.nameLengths(site.Names, d.Name(), declaredType(d))
		}
	}
	return v
}

// place returns the scalar that an lvalue names.
func (l *lowerer) place(e cc.ExpressionNode) ir.Expr {
	object := objectType(e)
	t, ok := scalarType(object)
	d := declaratorOf(e)
	switch {
	case isVolatile(object) || l.reachesVolatile(e):
		return l.opaque(e, "volatile", "'%s' is volatile or atomic, so its accesses must keep their order", l.quote(e).Text)
	case d != nil && l.isAlias(d):
		return l.opaque(e, "unsupported", "'%s' is another name for some variable", d.Name())
	case !ok || d != nil && l.variable(d).T != t:
		return l.opaque(e, "unsupported", "heddle does not know the type of '%s'", l.quote(e).Text)
	case d != nil:
		return l.use(d)
	}
	return ir.At(l.address(e), t, l.quote(e))
}

// isAlias reports whether a variable's declaration gives it the symbol of another.
func (l *lowerer) isAlias(d *cc.Declarator) bool {
	if alias, known := l.aliases[d]; known || !l.variable(d).Static {
		return alias
	}
	l.aliases[d] = slices.ContainsFunc(append(slices.Clip(l.tree.Scope.Nodes[d.Name()]), d), func(n cc.Node) bool {
		if n.Position().Filename != parsedName {
			return false
		}
		at := l.indexOf(n)
		for at > 0 && !strings.Contains(";{}", l.text.tokens[at-1].Text) {
			at--
		}
		return slices.ContainsFunc(l.text.tokens[at:l.text.skipTo(at, ";")], func(tok token) bool {
			return slices.Contains([]string{"alias", "weakref", "asm"}, strings.Trim(tok.Text, "_")) && tok.Text != d.Name()
		})
	})
	return l.aliases[d]
}

// reachesVolatile reports whether an lvalue starts from a variable declared volatile or atomic.
func (l *lowerer) reachesVolatile(e cc.ExpressionNode) bool {
	if d := declaratorOf(e); d != nil {
		return d.IsVolatile() || d.IsAtomic()
	}
	switch n := bare(e).(type) {
	case *cc.PostfixExpression:
		return present(n.PostfixExpression) && (isVolatile(objectType(n.PostfixExpression)) || l.reachesVolatile(n.PostfixExpression))
	case *cc.UnaryExpression:
		return present(n.CastExpression) && l.reachesVolatile(n.CastExpression)
	case *cc.AdditiveExpression:
		return l.reachesVolatile(n.AdditiveExpression)
	case *cc.CastExpression:
		for i := l.indexOf(n); i < l.text.closing(l.indexOf(n)); i++ {
			if word := l.text.tokens[i].Text; word == "volatile" || word == "__volatile__" || word == "_Atomic" {
				return true
			}
		}
	}
	return false
}

// address returns where an lvalue, or a value of struct type, lies.
func (l *lowerer) address(e cc.ExpressionNode) ir.Expr {
	if d := declaratorOf(e); d != nil && d.Type().Kind() != cc.Function && !d.IsSynthetic() && !d.IsRegister() && d.Name() != "__func__" &&
		!l.isAlias(d) {
		v := l.use(d)
		v.Exposed, l.stale[v] = true, true
		return &ir.Addr{Of: v}
	}
	switch n := bare(e).(type) {
	case *cc.UnaryExpression:
		if n.Case == cc.UnaryExpressionDeref {
			return l.value(n.CastExpression)
		}
	case *cc.AssignmentExpression:
		if n.Case == cc.AssignmentExpressionAssign {
			to := l.hold(l.address(n.UnaryExpression))
			l.copyAggregate(to, n.AssignmentExpression)
			return to
		}
	case *cc.ConditionalExpression:
		result := &ir.Addr{Of: l.scratch(n.Type())}
		cond := ir.NonZero(l.value(n.LogicalOrExpression))
		l.emit(&ir.If{
			Cond: cond,
			Then: l.collect(func() { l.copyAggregate(result, n.ExpressionList) }),
			Else: l.collect(func() { l.copyAggregate(result, n.ConditionalExpression) }),
		})
		return result
	case *cc.PostfixExpression:
		if address := l.postfixAddress(n); address != nil {
			return address
		}
	}
	l.opaque(e, "unsupported", "heddle cannot follow the address of '%s'", l.quote(e).Text)
	return ir.NewVar("unknown", ir.Ptr)
}

func (l *lowerer) postfixAddress(n *cc.PostfixExpression) ir.Expr {
	switch n.Case {
	case cc.PostfixExpressionIndex:
		if pointer, index := pointerFirst(n.PostfixExpression, n.ExpressionList); element(pointer.Type()) != nil {
			return l.advance(l.value(pointer), l.value(index), pointer.Type())
		}
	case cc.PostfixExpressionSelect:
		if field, ok := l.fieldOf(n.Field(), n.PostfixExpression.Type()); ok {
			return &ir.Member{Base: l.address(n.PostfixExpression), Field: field}
		}
	case cc.PostfixExpressionPSelect:
		if field, ok := l.fieldOf(n.Field(), element(n.PostfixExpression.Type())); ok {
			return &ir.Member{Base: l.value(n.PostfixExpression), Field: field}
		}
	case cc.PostfixExpressionCall:
		return l.call(n)
	case cc.PostfixExpressionComplit:
		base := &ir.Addr{Of: l.scratch(n.TypeName.Type())}
		l.fill(base, n.TypeName.Type(), n.InitializerList, n)
		return base
	}
	return nil
}

func (l *lowerer) advance(pointer, by ir.Expr, t cc.Type) ir.Expr {
	return ir.Advance(pointer, ir.To(ir.I64, by), l.sizeOf(element(t)))
}

// hold returns the present value of x, safe from later assignments.
func (l *lowerer) hold(x ir.Expr) ir.Expr {
	if _, fixed := x.(*ir.Addr); fixed || ir.IsConstant(x) {
		return x
	}
	v := l.local("t", x.Type())
	l.emit(ir.Set(v, x))
	return v
}
