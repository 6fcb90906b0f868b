package c

import (
	"slices"

	"modernc.org/cc/v4"

	"heddle/internal/ir"
)

func (l *lowerer) compound(c *cc.CompoundStatement) {
	var before *ir.Site
	for items := c.BlockItemList; items != nil; items = items.BlockItemList {
		s := items.BlockItem.Statement
		var site *ir.Site
		if s != nil && (s.Case == cc.StatementIteration || s.Case == cc.StatementExpr) {
			site = l.sites[s.Position().Offset]
		}
		if before != nil {
			before.Next = site
		}
		if before = site; site == nil || site.Kind == ir.LoopSite {
			l.blockItem(items.BlockItem)
			continue
		}
		outer := l.open
		l.open = append(slices.Clone(outer), site)
		l.emit(&ir.Nest{Site: site, Body: l.branch(s)})
		l.open = outer
	}
}

func (l *lowerer) blockItem(item *cc.BlockItem) {
	switch item.Case {
	case cc.BlockItemDecl:
		l.declaration(item.Declaration)
	case cc.BlockItemStmt:
		l.statement(item.Statement)
	case cc.BlockItemFuncDef:
		l.opaque(item, "unsupported", "a nested function may use any variable")
		for _, v := range l.out[len(l.out)-1].(*ir.Opaque).Reads {
			v.Exposed = true
		}
	}
}

func (l *lowerer) statement(s *cc.Statement) {
	if s == nil {
		return
	}
	switch s.Case {
	case cc.StatementCompound:
		l.compound(s.CompoundStatement)
	case cc.StatementExpr:
		l.discard(s.ExpressionStatement.ExpressionList)
	case cc.StatementSelection:
		l.selection(s.SelectionStatement)
	case cc.StatementIteration:
		l.iteration(s.IterationStatement)
	case cc.StatementJump:
		l.jump(s.JumpStatement)
	case cc.StatementLabeled:
		l.entry(s)
		l.statement(s.LabeledStatement.Statement)
	default:
		l.opaque(s, "unsupported", "inline assembly may do anything")
	}
}

// entry marks a place where control may come in from elsewhere.
func (l *lowerer) entry(n cc.Node) {
	obstacle := &ir.Obstacle{Code: "jump", Message: "a goto or switch can jump into the loop", Places: []ir.Origin{*l.originOf(n)}}
	for _, site := range l.open {
		site.Barred = obstacle
	}
	l.emit(&ir.Opaque{Obstacle: obstacle})
	l.fn.Sealed = "has labels"
}

func (l *lowerer) branch(s *cc.Statement) []ir.Stmt { return l.collect(func() { l.statement(s) }) }

func (l *lowerer) selection(s *cc.SelectionStatement) {
	test := l.full(s.ExpressionList)
	if s.Case == cc.SelectionStatementSwitch {
		l.choice(s, promoted(test))
		return
	}
	l.emit(&ir.If{Cond: ir.NonZero(test), Then: l.branch(s.Statement), Else: l.branch(s.Statement2)})
}

// arm is the code from one group of case labels to the next.
type arm struct {
	when      ir.Expr
	isDefault bool
	body      []ir.Stmt
}

// maxArms bounds the switches that become chains of ifs.
const maxArms = 32

// choice lowers a switch. An arm that falls through gets a copy of the arms after it.
func (l *lowerer) choice(s *cc.SelectionStatement, test ir.Expr) {
	label, outer := &ir.Label{Name: "switch"}, l.onBreak
	l.onBreak = label
	defer func() { l.onBreak = outer }()
	chosen := l.local("chosen", test.Type())
	l.emit(ir.Set(chosen, test))
	arms, plain := l.arms(s.Statement, chosen)
	if !plain {
		obstacle := &ir.Obstacle{Code: "unsupported", Message: "the switch is too large or tangled to follow", Places: []ir.Origin{*l.originOf(s)}}
		body := []ir.Stmt{&ir.Opaque{Obstacle: obstacle, Jumps: true}}
		for _, a := range arms {
			body = append(body, a.body...)
		}
		l.emit(&ir.Block{Label: label, Body: body})
		return
	}
	var chain []ir.Stmt
	for i, arm := range slices.Backward(arms) {
		if i+1 < len(arms) && !endsInExit(arm.body) {
			arm.body = slices.Concat(arm.body, arms[i+1].body)
		}
		if arm.isDefault {
			chain = arm.body
		}
	}
	for _, a := range slices.Backward(arms[1:]) {
		if !a.isDefault {
			chain = []ir.Stmt{&ir.If{Cond: a.when, Then: a.body, Else: chain}}
		}
	}
	l.emit(&ir.Block{Label: label, Body: chain})
}

func endsInExit(body []ir.Stmt) bool {
	if len(body) == 0 {
		return false
	}
	_, exits := body[len(body)-1].(*ir.Exit)
	return exits
}

// arms returns the unreachable code before the first label, and then each arm.
func (l *lowerer) arms(s *cc.Statement, chosen *ir.Var) (arms []*arm, plain bool) {
	arms = []*arm{{}}
	if s.Case != cc.StatementCompound {
		arms[0].body = l.branch(s)
		return arms, false
	}
	for items := s.CompoundStatement.BlockItemList; items != nil; items = items.BlockItemList {
		item := *items.BlockItem
		for item.Statement != nil && item.Statement.Case == cc.StatementLabeled && item.Statement.LabeledStatement.Case != cc.LabeledStatementLabel {
			label := item.Statement.LabeledStatement
			if len(arms) == 1 || len(arms[len(arms)-1].body) > 0 {
				arms = append(arms, &arm{when: ir.False})
			}
			a := arms[len(arms)-1]
			is := func(op ir.Op, n cc.ExpressionNode) ir.Expr { return ir.Apply(op, chosen, ir.To(chosen.T, l.value(n))) }
			switch label.Case {
			case cc.LabeledStatementDefault:
				a.isDefault = true
			case cc.LabeledStatementRange:
				a.when = ir.Apply(ir.OrElse, a.when, ir.All(is(ir.Ge, label.ConstantExpression), is(ir.Le, label.ConstantExpression2)))
			default:
				a.when = ir.Apply(ir.OrElse, a.when, is(ir.Eq, label.ConstantExpression))
			}
			item.Statement = label.Statement
		}
		a := arms[len(arms)-1]
		a.body = append(a.body, l.collect(func() { l.blockItem(&item) })...)
	}
	plain = len(arms) <= maxArms && len(arms[0].body) == 0
	for _, a := range arms {
		for o := range ir.Each[*ir.Opaque](a.body) {
			plain = plain && (o.Obstacle.Code != "jump" || o.Jumps)
		}
	}
	return arms, plain
}

func (l *lowerer) iteration(s *cc.IterationStatement) {
	site := l.sites[s.Token.Position().Offset]
	leave, repeat := &ir.Label{Name: "break"}, &ir.Label{Name: "continue"}
	outerBreak, outerRepeat, outerOpen := l.onBreak, l.onRepeat, l.open
	defer func() { l.onBreak, l.onRepeat, l.open = outerBreak, outerRepeat, outerOpen }()
	pass := func() []ir.Stmt {
		l.onBreak, l.onRepeat = leave, repeat
		defer func() { l.onBreak, l.onRepeat = outerBreak, outerRepeat }()
		return []ir.Stmt{&ir.Block{Label: repeat, Body: l.branch(s.Statement)}}
	}
	if site == nil { // do … while (0)
		l.emit(&ir.Block{Label: leave, Body: pass()})
		return
	}
	site.Function = l.fn.Name
	l.open = append(slices.Clone(l.open), site)
	test, step := s.ExpressionList, cc.ExpressionNode(nil)
	start := l.collect(func() {
		switch s.Case {
		case cc.IterationStatementFor:
			l.discard(s.ExpressionList)
			test, step = s.ExpressionList2, s.ExpressionList3
		case cc.IterationStatementForDecl:
			l.declaration(s.Declaration)
			step = s.ExpressionList2
		}
	})
	cond := ir.True
	before := l.collect(func() {
		if present(test) {
			cond = ir.NonZero(l.full(test))
		}
	})
	stop := append(before, &ir.If{Cond: ir.Prefix(ir.Not, cond), Then: []ir.Stmt{&ir.Exit{Label: leave, Origin: l.originOf(s)}}})
	loop := &ir.While{Cond: cond, Site: site, Body: append(pass(), l.collect(func() { l.discard(step) })...)}
	switch {
	case s.Case == cc.IterationStatementDo:
		loop.Cond, loop.Body = ir.True, append(loop.Body, stop...)
	case len(before) > 0:
		loop.Cond, loop.Body = ir.True, append(stop, loop.Body...)
	}
	l.emit(&ir.Nest{Site: site, Body: append(start, &ir.Block{Label: leave, Body: []ir.Stmt{loop}})})
}

func (l *lowerer) jump(s *cc.JumpStatement) {
	exit := &ir.Exit{Origin: l.originOf(s)}
	exit.Origin.Text = s.Token.SrcStr()
	switch s.Case {
	case cc.JumpStatementBreak:
		exit.Label = l.onBreak
	case cc.JumpStatementContinue:
		exit.Label = l.onRepeat
	case cc.JumpStatementReturn:
		exit.Label = l.onReturn
		switch result := l.fn.Result; {
		case result == nil || !present(s.ExpressionList):
			l.discard(s.ExpressionList)
		case result.T == ir.Memory:
			l.sequenced(func() { l.copyAggregate(&ir.Addr{Of: result}, s.ExpressionList) })
		default:
			l.emit(&ir.Assign{To: result, Value: ir.To(result.T, l.full(s.ExpressionList)), Origin: exit.Origin})
		}
	default:
		l.opaque(s, "jump", "a goto may leave or repeat part of the loop")
		return
	}
	l.emit(exit)
}
