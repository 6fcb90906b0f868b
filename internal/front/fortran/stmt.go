package fortran

import (
	"maps"
	"slices"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// exit is a construct that exit or cycle can name. Only a loop has repeat.
type exit struct {
	name          string
	leave, repeat *ir.Label
}

// list lowers statements. A goto to a later one leaves a block that ends there.
func (l *lowerer) list(list []syntax.Stmt) {
	l.nested(func() {
		l.labels = maps.Clone(l.labels)
		for _, s := range list {
			if label := s.Head().Label; label != 0 {
				l.labels[label] = &ir.Label{Name: "goto"}
			}
		}
		var before *ir.Site
		for _, s := range list {
			h := s.Head()
			if target := l.labels[h.Label]; target != nil {
				if delete(l.labels, h.Label); jumpsTo(target, l.out) {
					l.out = []ir.Stmt{&ir.Block{Label: target, Body: l.out}}
				}
			}
			site := l.statement(s)
			if before != nil && h.Label == 0 && h.Directives == nil {
				before.Next = site
			}
			before = site
		}
	})
}

func jumpsTo(label *ir.Label, list []ir.Stmt) bool {
	for exit := range ir.Each[*ir.Exit](list) {
		if exit.Label == label {
			return true
		}
	}
	return false
}

// statement lowers one, and returns its site if it has one.
func (l *lowerer) statement(s syntax.Stmt) *ir.Site {
	if l.scope.inlined {
		if l.budget--; l.budget < 0 {
			l.unknownCall(l.calls[0].Text, "brings in more code than heddle follows in one place", "")
		}
	} else if l.budget = mostInlined; slices.ContainsFunc(l.open, func(site *ir.Site) bool { return site.Kind == ir.LoopSite }) {
		l.budget = mostInlinedInLoop
	}
	site := l.newSite(s)
	body := l.collect(func() {
		may := true
		if l.line, l.mayDisturb = s.Head().Line, &may; !l.scope.inlined {
			l.stmt = s
		}
		if l.file.PlaceOf(site) != nil && l.file.PlaceOf(site).Stmt == s {
			l.open = append(slices.Clip(l.open), site)
		}
		if failure := l.try(func() { l.action(s, site) }); failure != nil {
			if l.scope.inlined && l.budget < 0 {
				panic(failure)
			}
			l.opaque(failure).Jumps = mayJump(s)
		}
	})
	return l.finishSite(s, site, body)
}

func mayJump(s syntax.Stmt) bool {
	for inner := range syntax.Walk([]syntax.Stmt{s}) {
		other, _ := inner.(*syntax.Other)
		if _, jumps := inner.(*syntax.Jump); jumps || other != nil && other.Jumps {
			return true
		}
	}
	return false
}

func (l *lowerer) action(s syntax.Stmt, site *ir.Site) {
	switch s := s.(type) {
	case *syntax.Assign:
		if head, ok := s.To.(*syntax.Apply); !ok || head.X != syntax.Name(rootName(head)) || l.formula(l.find(l.scope, rootName(head))) != s {
			l.assignment(s, site)
		}
	case *syntax.Call:
		l.subroutine(s)
	case *syntax.If:
		if s.Masks {
			l.where(s)
		} else {
			l.leavableBy(s.Name, func() { l.arms(s.Arms, func(arm syntax.Arm) ir.Expr { return l.truth(l.expr(arm.Tests[0])) }) })
		}
	case *syntax.Select:
		l.selection(s)
	case *syntax.Do:
		l.loop(s, site)
	case *syntax.Block:
		l.block(s)
	case *syntax.Jump:
		l.jump(s)
	case *syntax.Other:
		l.other(s)
	}
}

// leavableBy emits what f does, in a block that exit can leave if the construct has a name.
func (l *lowerer) leavableBy(name string, f func()) {
	if name == "" {
		f()
		return
	}
	leave := &ir.Label{Name: "exit"}
	body := l.collect(func() {
		l.exits = append(slices.Clip(l.exits), exit{name: name, leave: leave})
		f()
	})
	l.emit(&ir.Block{Label: leave, Body: body})
}

func (l *lowerer) leavable(name string, body []syntax.Stmt) {
	l.leavableBy(name, func() { l.list(body) })
}

// orUnknown returns what f does. If that fails, the statements within the construct still get their turn.
func (l *lowerer) orUnknown(t ir.Type, f func() ir.Expr) (e ir.Expr) {
	if failure := l.try(func() { e = f() }); failure != nil {
		l.opaque(failure)
		return ir.NewVar("unknown", t)
	}
	return e
}

func (l *lowerer) arms(arms []syntax.Arm, test func(syntax.Arm) ir.Expr) {
	if len(arms) == 0 {
		return
	}
	arm := arms[0]
	if l.line = arm.Line; arm.Tests == nil {
		l.list(arm.Body)
		return
	}
	cond := l.orUnknown(ir.I32, func() ir.Expr { return test(arm) })
	// In a callee, an arm that cannot run may use an absent argument.
	if decided, known := ir.IntValue(cond); known && l.scope.inlined {
		if decided == 0 {
			l.arms(arms[1:], test)
		} else {
			l.list(arm.Body)
		}
		return
	}
	then := l.collect(func() { l.list(arm.Body) })
	l.emit(&ir.If{Cond: cond, Then: then, Else: l.collect(func() { l.arms(arms[1:], test) })})
}

func (l *lowerer) selection(s *syntax.Select) {
	var chosen value
	failure := l.try(func() { chosen = l.snapshot(l.expr(s.Value)) })
	arms := slices.Clone(s.Arms)
	slices.SortStableFunc(arms, func(a, b syntax.Arm) int { return min(len(b.Tests), 1) - min(len(a.Tests), 1) }) // the default comes last
	if failure != nil {
		l.opaque(failure)
	}
	is := func(op ir.Op, e syntax.Expr) ir.Expr {
		if e == nil {
			return ir.True
		}
		return ir.Apply(op, l.long(chosen), l.long(l.expr(e)))
	}
	l.leavableBy(s.Name, func() {
		l.arms(arms, func(arm syntax.Arm) ir.Expr {
			cond := ir.False
			for _, test := range arm.Tests {
				if span, ok := test.(*syntax.Triplet); ok {
					cond = ir.Apply(ir.OrElse, cond, ir.All(is(ir.Ge, span.From), is(ir.Le, span.To)))
				} else {
					cond = ir.Apply(ir.OrElse, cond, is(ir.Eq, test))
				}
			}
			return cond
		})
	})
}

func (l *lowerer) loop(s *syntax.Do, site *ir.Site) {
	if s.Forall {
		l.forall(s)
		return
	}
	leave, repeat := &ir.Label{Name: "exit"}, &ir.Label{Name: "cycle"}
	pass := func() ir.Stmt {
		return &ir.Block{Label: repeat, Body: l.collect(func() {
			l.exits = append(slices.Clip(l.exits), exit{s.Name, leave, repeat})
			l.list(s.Body)
		})}
	}
	if s.Concurrent {
		l.need(s.Locals == nil, "the locality of 'do concurrent'")
		counts, enter := l.indexed(s)
		l.loops(counts, func(at []ir.Expr) {
			mask := enter(at)
			l.emit(ir.When(mask, []ir.Stmt{pass()})...)
		})
		return
	}
	loop := &ir.While{Cond: ir.True, Site: site}
	var step []ir.Stmt
	if s.Indices != nil {
		loop.Cond = l.orUnknown(ir.I32, func() (cond ir.Expr) {
			cond, step = l.startCounter(s.Indices[0])
			return cond
		})
	} else if s.While != nil {
		if loop.Body = l.collect(func() { loop.Cond = l.orUnknown(ir.I32, func() ir.Expr { return l.truth(l.expr(s.While)) }) }); loop.Body != nil {
			stop := &ir.If{Cond: ir.Prefix(ir.Not, loop.Cond), Then: []ir.Stmt{&ir.Exit{Label: leave, Origin: l.origin("")}}}
			loop.Cond, loop.Body = ir.True, append(loop.Body, stop)
		}
	}
	loop.Body = append(append(loop.Body, pass()), step...)
	l.emit(&ir.Block{Label: leave, Body: []ir.Stmt{loop}})
}

// startCounter gives a loop's variable its first value, and returns the loop's test and step.
func (l *lowerer) startCounter(index syntax.Index) (cond ir.Expr, advance []ir.Stmt) {
	v := l.expr(syntax.Name(index.Name))
	l.need(v.t.category == syntax.Integer, "a loop whose variable is not an integer")
	counter, step := l.number(v), ir.Number(l.machine(v.t), 1)
	bound := func(e syntax.Expr) ir.Expr { return l.hold(l.number(l.converted(l.expr(e), v.t))) }
	from, to := bound(index.From), bound(index.To)
	if index.Step != nil {
		step = bound(index.Step)
	}
	l.set(counter, from)
	advance = l.collect(func() { l.set(counter, apply(ir.Add, counter, step)) })
	if n, constant := ir.IntValue(step); constant {
		return apply(map[bool]ir.Op{true: ir.Le, false: ir.Ge}[n > 0], counter, to), advance
	}
	count, done := l.hold(trips(ir.To(ir.I64, from), ir.To(ir.I64, to), ir.To(ir.I64, step))), l.copied(zero)
	return ir.Apply(ir.Lt, done, count), append(advance, l.collect(func() { l.set(done, ir.Plus(done, one)) })...)
}

func (l *lowerer) jump(s *syntax.Jump) {
	var target *ir.Label
	switch s.Keyword {
	case "return":
		target = l.onReturn
	case "goto":
		target = l.labels[s.Target]
	default:
		for _, e := range l.exits {
			if s.Construct == "" && e.repeat != nil || s.Construct != "" && e.name == s.Construct {
				target = map[string]*ir.Label{"exit": e.leave, "cycle": e.repeat}[s.Keyword]
			}
		}
	}
	if target == nil {
		panic(l.obstacle("jump", "write it as a do loop", "a goto may repeat part of the loop"))
	}
	l.emit(&ir.Exit{Label: target, Origin: l.origin(s.Keyword)})
}

// other lowers a statement that is known by its keyword alone.
func (l *lowerer) other(s *syntax.Other) {
	var obstacle *ir.Obstacle
	streams := slices.Contains([]string{"print", "write", "read", "open", "close", "inquire", "rewind", "backspace", "endfile", "flush"}, s.Keyword)
	stops := s.Keyword == "stop" || s.Keyword == "errorstop"
	switch {
	case s.Keyword == "format":
		return
	case streams:
		obstacle = l.obstacle("call", "keep the values in an array, and do the input or output in a loop of its own", "'%s' reads or writes a file", s.Keyword)
	case stops:
		obstacle = l.obstacle("call", "record the failure in a flag, and test that after the loop", "'stop' ends the program")
	case s.Keyword == "allocate", s.Keyword == "deallocate":
		obstacle = l.obstacle("call", "allocate once, before the loop", "'%s' changes the heap", s.Keyword)
	case s.Keyword == "=>":
		obstacle = l.obstacle("pointer", "index one fixed array instead", "a pointer is given another target")
	case s.Keyword == "":
		obstacle = l.obstacle("unreadable", "", "heddle cannot read this statement")
	default:
		obstacle = l.obstacle("unsupported", "", "heddle cannot follow '%s'", s.Keyword)
	}
	opaque := l.opaque(obstacle)
	opaque.Jumps, opaque.Ends, opaque.Library = s.Jumps, stops, (streams || stops) && !l.callsAny(s)
	for _, arm := range s.Arms { // its associate name may hide any other
		inner := l.construct(&syntax.Spec{Unread: s.Line}, arm.Body)
		body := l.collect(func() { l.scope = inner; l.leavable(s.Name, arm.Body) })
		l.emit(&ir.If{Cond: ir.NewVar("unknown", ir.I32), Then: body})
	}
}

// callsAny reports whether a statement may call one of the program's functions.
func (l *lowerer) callsAny(s syntax.Stmt) bool {
	return slices.ContainsFunc(syntax.Mentions(s), func(name string) bool {
		sym := l.find(l.scope, name)
		return sym.procedure != nil || sym.generic || sym.scope.foreign || sym.entity != nil && sym.entity.Has(syntax.External)
	})
}
