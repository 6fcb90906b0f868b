package c

import (
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"heddle/internal/effects"
	"heddle/internal/ir"
)

// evaluation tracks one full expression. C leaves the order of its calls and reads open, and
// only the real compiler knows its choice, so each call is told what else is going on.
type evaluation struct {
	touched []ir.Expr
	calls   []pendingCall
}

type pendingCall struct {
	call *ir.Call
	// Its own arguments are touched[firstTouch:endTouch], and hold calls[firstCall:] up to itself.
	firstTouch, endTouch, firstCall int
}

func (e *evaluation) touch(place ir.Expr) { e.touched = append(e.touched, place) }

// sequenced runs f, which lowers one full expression.
func (l *lowerer) sequenced(f func()) {
	outer := l.order
	e := &evaluation{}
	l.order = e
	f()
	l.order = outer
	for i, c := range e.calls {
		c.call.Beside = slices.Concat(e.touched[:c.firstTouch], e.touched[c.endTouch:])
		c.call.Rivals = c.firstCall
		for _, later := range e.calls[i+1:] {
			if later.firstCall > i {
				c.call.Rivals++
			}
		}
	}
}

// noteSource records what a pointer variable is given.
func (l *lowerer) noteSource(to ir.Expr, from cc.ExpressionNode) {
	v, ok := to.(*ir.Var)
	if !ok || isZero(from) {
		return
	}
	if call, ok := uncast(from).(*cc.PostfixExpression); ok && call.Case == cc.PostfixExpressionCall {
		if d := declaratorOf(call.PostfixExpression); d != nil && l.inLibrary(d) && effects.Allocates(d.Name()) {
			return
		}
	}
	l.stale[v] = true
}

// inLibrary reports whether a function is the standard one of that name.
func (l *lowerer) inLibrary(d *cc.Declarator) bool {
	return strings.HasPrefix(d.Name(), "__builtin_") || !l.defined[d.Name()] &&
		slices.ContainsFunc(l.tree.Scope.Nodes[d.Name()], func(n cc.Node) bool {
			return n.Position().Filename == parsedName && l.text.tokens[l.indexOf(n)].system
		})
}

func (l *lowerer) call(n *cc.PostfixExpression) ir.Expr {
	d := declaratorOf(n.PostfixExpression)
	if d == nil || d.Type().Kind() != cc.Function || d.IsParam() {
		return l.opaque(n, "call", "a call through the pointer '%s' may do anything", l.quote(n.PostfixExpression).Text)
	}
	var args []cc.ExpressionNode
	for list := n.ArgumentExpressionList; list != nil; list = list.ArgumentExpressionList {
		args = append(args, list.AssignmentExpression)
	}
	if l.inLibrary(d) {
		return l.libraryCall(n, strings.TrimPrefix(d.Name(), "__builtin_"), d.Type().(*cc.FunctionType), args)
	}
	origin := l.originOf(n)
	origin.Text = d.Name()
	call := &ir.Call{Name: d.Name(), Origin: origin}
	pending := pendingCall{call: call, firstTouch: len(l.order.touched), firstCall: len(l.order.calls)}
	for _, arg := range args {
		if arg.Type().Kind() == cc.Struct {
			copied := &ir.Addr{Of: l.scratch(arg.Type())}
			l.copyAggregate(copied, arg)
			call.Args = append(call.Args, copied)
		} else {
			call.Args = append(call.Args, l.value(arg))
		}
	}
	pending.endTouch = len(l.order.touched)
	l.order.calls = append(l.order.calls, pending)
	var value ir.Expr
	switch _, scalar := scalarType(n.Type()); {
	case scalar:
		call.Result = l.temporary(d.Name(), n.Type())
		l.emit(&ir.Declare{Var: call.Result})
		value = call.Result
	case n.Type().Kind() != cc.Void:
		call.Result = l.scratch(n.Type())
		value = &ir.Addr{Of: call.Result}
	}
	l.emit(call)
	return value
}

func (l *lowerer) libraryCall(n *cc.PostfixExpression, name string, signature *cc.FunctionType, args []cc.ExpressionNode) ir.Expr {
	errno, pure := effects.Pure(name)
	result, known := scalarType(n.Type())
	params := slices.DeleteFunc(slices.Clone(signature.Parameters()), func(p *cc.Parameter) bool { return p.Type().Kind() == cc.Void })
	switch {
	case name == "expect" && len(args) == 2:
		return ir.To(ir.I64, l.value(args[0]))
	case (name == "nan" || name == "nanf") && len(args) == 1 && l.quote(args[0]).Text == `""`:
		return &ir.Const{T: map[string]ir.Type{"nan": ir.F64, "nanf": ir.F32}[name], Literal: "__builtin_" + name + `("")`}
	case (name == "sincos" || name == "sincosf") && len(args) == 3:
		t := map[string]ir.Type{"sincos": ir.F64, "sincosf": ir.F32}[name]
		x, to := l.hold(ir.To(t, l.value(args[0]))), []ir.Expr{l.hold(l.value(args[1])), l.hold(l.value(args[2]))}
		for i, part := range []string{"sin", "cos"} {
			origin := l.quote(args[i+1])
			value := &ir.Intrinsic{Name: part + name[6:], Args: []ir.Expr{x}, T: t, Errno: ir.DomainError}
			l.emit(&ir.Assign{To: ir.At(to[i], t, origin), Value: value, Origin: origin})
		}
		return nil
	case (name == "memset" || name == "memcpy") && len(args) == 3:
		if to := l.blockCall(n, name, args); to != nil {
			return to
		}
	case pure && known && (effects.Classifies(name) || len(params) == len(args)):
		if l.target.Defines("__NO_MATH_ERRNO__") {
			errno = 0
		}
		call := &ir.Intrinsic{Name: name, T: result, Errno: errno}
		for i, arg := range args {
			value := l.value(arg)
			if effects.Classifies(name) {
				call.T = ir.I32
			} else if t, ok := scalarType(params[i].Type()); ok {
				value = ir.To(t, value)
			}
			call.Args = append(call.Args, value)
		}
		return call
	}
	why, help := effects.Ordered(name)
	if why == "" {
		why = "may read or write anything"
	}
	value := l.opaque(n, "call", "'%s' %s", name, why)
	s := l.out[len(l.out)-1].(*ir.Opaque)
	s.Obstacle.Help, s.Library, s.Ends = help, help != "", effects.Ends(name)
	// Of the library's functions, only these come back a second time.
	s.Jumps = s.Jumps || strings.Contains(name, "setjmp") || strings.Contains(name, "context")
	return value
}

// blockCall writes memset to zero and memcpy as loops over whole elements. It returns nil if it cannot.
func (l *lowerer) blockCall(n *cc.PostfixExpression, name string, args []cc.ExpressionNode) ir.Expr {
	t, ok := innermostScalar(uncast(args[0]).Type())
	from, _ := innermostScalar(uncast(args[1]).Type())
	if !ok || l.reachesVolatile(args[0]) || name == "memset" && !isZero(args[1]) || name == "memcpy" && from != t {
		return nil
	}
	origin := l.quote(args[0])
	to, k := l.hold(l.value(args[0])), l.local("k", ir.I64)
	value := ir.Number(t, 0)
	if name == "memcpy" {
		value = ir.At(ir.Element(l.hold(l.value(args[1])), t, k).Addr, t, l.quote(args[1]))
	}
	bytes := ir.PolyOf(ir.To(ir.I64, ir.To(ir.U64, l.value(args[2]))), nil)
	count := slices.Clone(bytes)
	for i := range count {
		count[i].Coef /= int64(t.Size)
	}
	if !count.Scale(int64(t.Size)).Equal(bytes) {
		return l.opaque(n, "call", "'%s' may cover part of an element", name)
	}
	store := &ir.Assign{To: ir.At(ir.Element(to, t, k).Addr, t, origin), Value: value, Origin: origin}
	length := count.Expr()
	if ir.Risky(length) {
		length = l.hold(length)
	}
	l.emit(ir.Count(k, ir.Long(0), length, store))
	return to
}

// innermostScalar returns the type of number that a pointer or array of arrays leads to.
func innermostScalar(pointer cc.Type) (ir.Type, bool) {
	t := element(pointer)
	for t != nil && t.Kind() == cc.Array {
		t = element(t)
	}
	if t == nil {
		return ir.Type{}, false
	}
	scalar, ok := scalarType(t)
	return scalar, ok && scalar != ir.Ptr && (scalar.Kind != ir.Float || scalar.Size <= 8)
}
