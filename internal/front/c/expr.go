package c

import (
	"strings"

	"modernc.org/cc/v4"

	"heddle/internal/ir"
)

var binaryOps = func() map[string]ir.Op {
	ops := map[string]ir.Op{}
	for op := ir.Add; op <= ir.OrElse; op++ {
		ops[op.String()] = op
	}
	return ops
}()

// full returns the value of a full expression (C11 6.8).
func (l *lowerer) full(e cc.ExpressionNode) (value ir.Expr) {
	l.sequenced(func() { value = l.value(e) })
	return value
}

// discard evaluates a full expression, if there is one, for its effects.
func (l *lowerer) discard(e cc.ExpressionNode) {
	if !present(e) {
		return
	}
	if list, ok := bare(e).(*cc.ExpressionList); ok {
		for ; list != nil; list = list.ExpressionList {
			l.discard(list.AssignmentExpression)
		}
		return
	}
	l.sequenced(func() { l.effects(e) })
}

func (l *lowerer) effects(e cc.ExpressionNode) {
	if value := l.evaluate(e, false); value != nil && ir.ErrnoOf(value) != 0 {
		l.hold(value)
	}
}

// value emits the side effects of an expression, and returns its value.
// The value of an array or struct is its address.
func (l *lowerer) value(e cc.ExpressionNode) ir.Expr {
	if value := l.evaluate(e, true); value != nil {
		return value
	}
	return ir.False
}

// evaluate may return nil for a void expression, or if the value is not wanted.
func (l *lowerer) evaluate(e cc.ExpressionNode, wanted bool) ir.Expr {
	switch n := bare(e).(type) {
	case *cc.ExpressionList:
		for ; n.ExpressionList != nil; n = n.ExpressionList {
			l.effects(n.AssignmentExpression)
		}
		return l.evaluate(n.AssignmentExpression, wanted)
	case *cc.PrimaryExpression:
		return l.primary(n, wanted)
	case *cc.PostfixExpression:
		switch n.Case {
		case cc.PostfixExpressionInc, cc.PostfixExpressionDec:
			return l.step(n.PostfixExpression, n.Token.SrcStr(), wanted, true)
		case cc.PostfixExpressionCall:
			return l.call(n)
		}
		return l.read(n)
	case *cc.UnaryExpression:
		return l.unary(n, wanted)
	case *cc.CastExpression:
		return l.cast(n)
	case *cc.AssignmentExpression:
		return l.assignment(n, wanted)
	case *cc.ConditionalExpression:
		return l.conditional(n)
	case *cc.LogicalOrExpression:
		return l.logical(ir.OrElse, n.LogicalOrExpression, n.LogicalAndExpression)
	case *cc.LogicalAndExpression:
		return l.logical(ir.AndAlso, n.LogicalAndExpression, n.InclusiveOrExpression)
	case *cc.InclusiveOrExpression:
		return l.binary(n, n.Token, n.InclusiveOrExpression, n.ExclusiveOrExpression)
	case *cc.ExclusiveOrExpression:
		return l.binary(n, n.Token, n.ExclusiveOrExpression, n.AndExpression)
	case *cc.AndExpression:
		return l.binary(n, n.Token, n.AndExpression, n.EqualityExpression)
	case *cc.EqualityExpression:
		return l.binary(n, n.Token, n.EqualityExpression, n.RelationalExpression)
	case *cc.RelationalExpression:
		return l.binary(n, n.Token, n.RelationalExpression, n.ShiftExpression)
	case *cc.ShiftExpression:
		return l.binary(n, n.Token, n.ShiftExpression, n.AdditiveExpression)
	case *cc.AdditiveExpression:
		return l.binary(n, n.Token, n.AdditiveExpression, n.MultiplicativeExpression)
	case *cc.MultiplicativeExpression:
		return l.binary(n, n.Token, n.MultiplicativeExpression, n.CastExpression)
	}
	return l.unknown(e)
}

func (l *lowerer) unknown(e cc.ExpressionNode) ir.Expr {
	return l.opaque(e, "unsupported", "heddle cannot follow '%s'", l.quote(e).Text)
}

// read returns the value of an lvalue.
func (l *lowerer) read(e cc.ExpressionNode) ir.Expr {
	if kind := objectType(e).Kind(); kind == cc.Array || kind == cc.Struct {
		return l.address(e)
	}
	place := l.place(e)
	if v, ok := place.(*ir.Var); ok && l.constants[v] != nil {
		return l.constants[v]
	}
	l.order.touch(place)
	return place
}

func (l *lowerer) primary(n *cc.PrimaryExpression, wanted bool) ir.Expr {
	switch n.Case {
	case cc.PrimaryExpressionIdent:
		if _, enumerator := n.ResolvedTo().(*cc.Enumerator); !enumerator {
			return l.read(n)
		}
		if value, ok := ir.IntValue(l.folded(n)); ok && value == ir.I32.Wrap(value) {
			return ir.Number(ir.I32, value)
		}
	case cc.PrimaryExpressionInt, cc.PrimaryExpressionChar:
		return l.folded(n)
	case cc.PrimaryExpressionFloat:
		if t, ok := scalarType(n.Type()); ok && t.IsFloating() {
			return &ir.Const{T: t, Literal: n.Token.SrcStr()}
		}
	case cc.PrimaryExpressionGeneric:
		if chosen := n.GenericSelection.Associated(); chosen != nil {
			return l.evaluate(chosen.AssignmentExpression, wanted)
		}
	case cc.PrimaryExpressionStmt:
		for items := n.CompoundStatement.BlockItemList; items != nil; items = items.BlockItemList {
			if s := items.BlockItem.Statement; items.BlockItemList == nil && s != nil && s.Case == cc.StatementExpr &&
				present(s.ExpressionStatement.ExpressionList) {
				return l.evaluate(s.ExpressionStatement.ExpressionList, wanted)
			}
			l.blockItem(items.BlockItem)
		}
		return nil
	}
	return l.unknown(n)
}

// folded returns the parser's value for an integer constant.
func (l *lowerer) folded(e cc.ExpressionNode) ir.Expr {
	if t, ok := scalarType(e.Type()); ok && t.IsInteger() {
		switch v := e.Value().(type) {
		case cc.Int64Value:
			return &ir.Const{T: t, Int: t.Wrap(int64(v))}
		case cc.UInt64Value:
			return &ir.Const{T: t, Int: t.Wrap(int64(v))}
		}
	}
	return l.unknown(e)
}

func (l *lowerer) unary(n *cc.UnaryExpression, wanted bool) ir.Expr {
	switch n.Case {
	case cc.UnaryExpressionInc, cc.UnaryExpressionDec:
		return l.step(n.UnaryExpression, n.Token.SrcStr(), wanted, false)
	case cc.UnaryExpressionAddrof:
		return l.address(n.CastExpression)
	case cc.UnaryExpressionDeref:
		return l.read(n)
	case cc.UnaryExpressionNot:
		return ir.Prefix(ir.Not, ir.NonZero(l.value(n.CastExpression)))
	case cc.UnaryExpressionSizeofExpr:
		if t := objectType(n.UnaryExpression); t.Kind() == cc.Array {
			if d := declaratorOf(n.UnaryExpression); d != nil {
				l.use(d)
			}
			return ir.Exactly(ir.U64, l.sizeOf(t))
		}
		return l.folded(n)
	case cc.UnaryExpressionSizeofType:
		if _, fixed := ir.IntValue(l.sizeOf(n.TypeName.Type())); fixed {
			return l.folded(n)
		}
	case cc.UnaryExpressionPlus, cc.UnaryExpressionMinus, cc.UnaryExpressionCpl:
		switch x := promoted(l.value(n.CastExpression)); {
		case x.Type() == ir.Ptr:
		case n.Case == cc.UnaryExpressionPlus:
			return x
		case n.Case == cc.UnaryExpressionCpl:
			return ir.Prefix(ir.Complement, x)
		case x.Type().IsInteger():
			return l.arithmetic(ir.Sub, ir.Number(x.Type(), 0), x)
		default:
			return ir.Prefix(ir.Neg, x)
		}
	}
	return l.unknown(n)
}

func (l *lowerer) cast(n *cc.CastExpression) ir.Expr {
	to := n.TypeName.Type()
	if to.Kind() == cc.Void {
		l.effects(n.CastExpression)
		return nil
	}
	t, ok := scalarType(to)
	if _, known := scalarType(n.CastExpression.Type().Decay()); !ok || !known {
		return l.unknown(n)
	}
	l.fixLengths(to, n.Position().Offset)
	return ir.To(t, l.value(n.CastExpression))
}

func (l *lowerer) binary(whole cc.ExpressionNode, operator cc.Token, left, right cc.ExpressionNode) ir.Expr {
	op := binaryOps[operator.SrcStr()]
	if op == ir.Add {
		if pointer, index := pointerFirst(left, right); element(pointer.Type()) != nil {
			left, right = pointer, index
		}
	}
	return l.combine(whole, op, l.value(left), l.value(right), left.Type())
}

// combine applies a binary operator, where the left operand has the given C type.
func (l *lowerer) combine(whole cc.ExpressionNode, op ir.Op, x, y ir.Expr, left cc.Type) ir.Expr {
	xPoints, yPoints := x.Type() == ir.Ptr, y.Type() == ir.Ptr
	switch {
	case !xPoints && !yPoints:
		return l.arithmetic(op, x, y)
	case op.Compares():
		return ir.Apply(op, ir.To(ir.Ptr, x), ir.To(ir.Ptr, y))
	case element(left) == nil || !xPoints:
		return l.unknown(whole)
	case yPoints:
		return ir.Apply(ir.Div, ir.Minus(ir.To(ir.I64, x), ir.To(ir.I64, y)), l.sizeOf(element(left)))
	case op == ir.Sub:
		y = ir.Minus(ir.Long(0), ir.To(ir.I64, y))
	}
	return l.advance(x, y, left)
}

func (l *lowerer) arithmetic(op ir.Op, x, y ir.Expr) ir.Expr {
	if op == ir.Shl || op == ir.Shr {
		x, y = promoted(x), promoted(y)
	} else {
		x, y = balanced(x, y)
	}
	result := ir.Apply(op, x, y)
	if b, ok := result.(*ir.Binary); ok && l.target.WrapsSigned && b.T.IsInteger() && result != x && result != y {
		b.Wraps = true
	}
	return result
}

func (l *lowerer) logical(op ir.Op, left, right cc.ExpressionNode) ir.Expr {
	x := ir.NonZero(l.value(left))
	var y ir.Expr
	effects := l.collect(func() { y = ir.NonZero(l.value(right)) })
	if len(effects) == 0 {
		return ir.Apply(op, x, y)
	}
	if op == ir.OrElse {
		return l.either(x, nil, ir.True, effects, y)
	}
	return l.either(x, effects, y, nil, ir.False)
}

// either returns one of two values, each after its own effects.
func (l *lowerer) either(cond ir.Expr, first []ir.Stmt, x ir.Expr, second []ir.Stmt, y ir.Expr) ir.Expr {
	if len(first)+len(second) == 0 {
		return ir.Choose(cond, x, y)
	}
	v := l.local("t", x.Type())
	l.emit(&ir.If{Cond: cond, Then: append(first, ir.Set(v, x)), Else: append(second, ir.Set(v, y))})
	return v
}

func (l *lowerer) conditional(n *cc.ConditionalExpression) ir.Expr {
	if !present(n.ExpressionList) {
		return l.unknown(n)
	}
	if n.Type().Kind() == cc.Struct {
		return l.address(n)
	}
	cond := ir.NonZero(l.value(n.LogicalOrExpression))
	var x, y ir.Expr
	first := l.collect(func() { x = l.value(n.ExpressionList) })
	second := l.collect(func() { y = l.value(n.ConditionalExpression) })
	if x.Type() == ir.Ptr || y.Type() == ir.Ptr {
		x, y = ir.To(ir.Ptr, x), ir.To(ir.Ptr, y)
	} else if x, y = balanced(x, y); x.Type().Kind == ir.Complex {
		y = ir.To(x.Type(), y)
	} else {
		x = ir.To(y.Type(), x)
	}
	return l.either(cond, first, x, second, y)
}

func (l *lowerer) assignment(n *cc.AssignmentExpression, wanted bool) ir.Expr {
	if n.Type().Kind() == cc.Struct {
		return l.address(n)
	}
	to, value := l.place(n.UnaryExpression), l.value(n.AssignmentExpression)
	if operator := strings.TrimSuffix(n.Token.SrcStr(), "="); operator != "" {
		l.order.touch(to)
		value = l.combine(n, binaryOps[operator], to, value, n.UnaryExpression.Type())
		l.noteSource(to, n)
	} else {
		l.noteSource(to, n.AssignmentExpression)
	}
	return l.store(n.UnaryExpression, to, value, wanted)
}

func (l *lowerer) store(target cc.ExpressionNode, to, value ir.Expr, wanted bool) ir.Expr {
	if value = ir.To(to.Type(), value); wanted {
		value = l.hold(value)
		l.order.touch(to)
	}
	l.emit(&ir.Assign{To: to, Value: value, Origin: l.quote(target)})
	if !wanted {
		return nil
	}
	return value
}

// step lowers ++ and --.
func (l *lowerer) step(target cc.ExpressionNode, operator string, wanted, postfix bool) ir.Expr {
	to := l.place(target)
	l.order.touch(to)
	l.noteSource(to, target)
	old := to
	if wanted && postfix {
		old = l.hold(to)
	}
	stepped := l.store(target, to, l.combine(target, binaryOps[operator[:1]], old, ir.True, target.Type()), wanted && !postfix)
	if wanted && postfix {
		return old
	}
	return stepped
}
