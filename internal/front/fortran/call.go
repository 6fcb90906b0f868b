package fortran

import (
	"cmp"
	"slices"
	"strings"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// Bounds on the statements that calls add to one statement of the user's procedure.
const (
	mostInlinedInLoop = 2000
	mostInlined       = 300
)

// argument is an actual argument.
type argument struct {
	value
	keyword string
}

func (l *lowerer) arguments(args []syntax.Arg, outlive bool) (actuals []argument) {
	l.nested(func() {
		for _, arg := range args {
			_, isOperation := arg.Value.(*syntax.Operation)
			l.freezes = outlive && !isOperation
			actuals = append(actuals, argument{l.expr(arg.Value), arg.Keyword})
		}
	})
	return actuals
}

func (l *lowerer) unknownCall(name, why, help string) {
	panic(l.obstacle("call", help, "'%s' %s", name, why))
}

// function lowers a name with arguments, in an expression.
func (l *lowerer) function(name string, args []syntax.Arg) value {
	sym := l.known(name)
	if formula := l.formula(sym); formula != nil {
		return l.expand(formula, sym, l.arguments(args, false))
	}
	standard, generic := intrinsicNamed(name)
	isOwn := sym.procedure != nil || sym.entity != nil && sym.entity.Has(syntax.External) || sym.scope.isDummy(sym.name)
	if !sym.generic && sym.def == nil && !isOwn && standard.lower != nil {
		return l.intrinsicCall(standard, generic, l.arguments(args, false))
	}
	if !sym.generic && sym.def == nil {
		callee := l.definition(sym)
		return l.invoke(callee, l.arguments(args, true))
	}
	actuals := l.arguments(args, true)
	switch specific := l.resolve(name, actuals); {
	case specific != nil:
		return l.invoke(l.definition(specific), actuals)
	case sym.def != nil:
		return l.structure(typ{category: syntax.Derived, def: l.derived(name)}, actuals)
	}
	l.need(standard.lower != nil, "this use of '%s'", name)
	return l.intrinsicCall(standard, generic, actuals)
}

func (l *lowerer) subroutine(s *syntax.Call) {
	name, ok := s.Callee.(syntax.Name)
	if !ok {
		l.unknownCall(s.Callee.Text(), "is bound to a type, so another procedure may take its place", "call the procedure by its own name")
	}
	sym := l.known(string(name))
	if !sym.generic {
		callee := l.definition(sym)
		l.invoke(callee, l.arguments(s.Args, true))
		return
	}
	actuals := l.arguments(s.Args, true)
	specific := l.resolve(string(name), actuals)
	l.need(specific != nil, "this use of '%s'", name)
	l.invoke(l.definition(specific), actuals)
}

// overloaded lowers an operator that the program defines.
func (l *lowerer) overloaded(name string, operands []value) value {
	actuals := positional(operands)
	specific := l.resolve(name, actuals)
	l.need(specific != nil, "this %s", name)
	return l.invoke(l.definition(specific), actuals)
}

func positional(values []value) (actuals []argument) {
	for _, v := range values {
		actuals = append(actuals, argument{value: v})
	}
	return actuals
}

// resolve returns the specific procedure that fits the arguments, or nil.
func (l *lowerer) resolve(name string, actuals []argument) *symbol {
	specifics, complete := l.specifics(l.scope, name)
	for _, byElement := range []bool{false, true} {
		for _, sym := range specifics {
			l.need(sym.procedure != nil, "the generic '%s'", name)
			if u := sym.procedure; u.Has(syntax.Elemental) == byElement && l.fits(l.newScope(u, sym.scope, sym.scope.source), actuals) {
				l.need(complete || !byElement, "the generic '%s', which a module without source extends", name)
				return sym
			}
		}
	}
	l.need(complete, "the generic '%s', which a module without source extends", name)
	return nil
}

// match returns the actual for each dummy argument, and reports whether there is a place for each.
func match(u *syntax.Unit, actuals []argument) (map[string]value, bool) {
	given := map[string]value{}
	for n, actual := range actuals {
		if actual.keyword != "" {
			n = slices.Index(u.Params, actual.keyword)
		}
		if n < 0 || n >= len(u.Params) {
			return nil, false
		}
		given[u.Params[n]] = actual.value
	}
	return given, !slices.ContainsFunc(u.Params, func(name string) bool {
		_, ok := given[name]
		return !ok && !u.Entities[name].Has(syntax.Optional)
	})
}

func (l *lowerer) fits(callee *scope, actuals []argument) bool {
	given, ok := match(callee.unit, actuals)
	for _, name := range callee.unit.Params {
		if actual, there := given[name]; ok && there && actual.procedure == nil {
			e := callee.Entities[name]
			ok = accepts(l.typeOf(e, callee), e, actual.t) && (len(e.Dims) == len(actual.shape) || callee.unit.Has(syntax.Elemental))
		}
	}
	return ok
}

func accepts(t typ, dummy *syntax.Entity, actual typ) bool {
	for actual != t && actual.def != nil && actual.def.parent != nil && dummy.Type != nil && dummy.Type.Class {
		actual.def = actual.def.parent
	}
	return actual == t
}

// callee is a procedure whose statements are known.
type callee struct {
	*syntax.Unit
	host   *scope
	source *Source
}

// definition returns the procedure that a symbol stands for.
func (l *lowerer) definition(sym *symbol) callee {
	name := sym.name
	switch {
	case sym.value != nil && sym.value.procedure != nil:
		return l.definition(sym.value.procedure)
	case sym.scope.isDummy(name) || sym.entity != nil && sym.entity.Has(syntax.Pointer):
		l.unknownCall(name, "is a dummy procedure or a pointer, which may do anything", "")
	case sym.procedure != nil && !sym.declared:
		return callee{sym.procedure, sym.scope, sym.scope.source}
	case sym.procedure != nil && containsAny(sym.procedure.First.Text, []string{"bind(", "modulesubroutine", "modulefunction"}):
		l.unknownCall(name, "is defined elsewhere, and may read or write anything", "")
	case sym.procedure == nil && (sym.entity == nil || !sym.entity.Has(syntax.External)) && slices.Contains(otherIntrinsics, name):
		if strings.Contains(name, "rand") {
			l.unknownCall(name, "advances one hidden generator", "derive each iteration's numbers from its index, or draw them into an array first")
		}
		l.unsupported("the intrinsic '%s'", name)
	}
	source := l.file.Source
	if source.unit(name, false) == nil {
		source = l.file.library.procedure(name)
	}
	if source == nil {
		l.unknownCall(name, "is defined elsewhere, and may read or write anything", "name its source on the same command line, or its directory with --sources")
	}
	return callee{source.unit(name, false), nil, source}
}

// invoke calls a procedure, on each element if it is elemental.
func (l *lowerer) invoke(c callee, actuals []argument) value {
	var values []value
	for _, actual := range actuals {
		values = append(values, actual.value)
	}
	if !c.Has(syntax.Elemental) || !slices.ContainsFunc(values, func(v value) bool { return v.shape != nil }) {
		return l.inline(c, actuals)
	}
	once := func(elements []value) value {
		own := slices.Clone(actuals)
		for n := range own {
			own[n].value = elements[n]
			own[n].present = actuals[n].present
		}
		return l.inline(c, own)
	}
	if c.Kind == syntax.Function {
		return l.elemental(values, once)
	}
	all := l.elemental(values, once)
	l.elementwise(l.counts(all), func(at []ir.Expr) { all.element(at) })
	return value{}
}

// inline emits a procedure's statements, and returns its result.
func (l *lowerer) inline(c callee, actuals []argument) (result value) {
	given, fits := match(c.Unit, actuals)
	switch {
	case slices.Contains(l.stack, c.Unit):
		l.unknownCall(c.Name, "calls itself", "")
	case c.HasEntry || c.Unread != nil:
		l.unknownCall(c.Name, "has an entry statement, or a declaration that heddle cannot read", "")
	case !fits:
		l.unknownCall(c.Name, "is called in a way that does not match its definition", "")
	case hasOwnDirectives(c.Lines, c.source):
		l.unknownCall(c.Name, "has OpenMP or OpenACC code of its own", "")
	}
	s := l.newScope(c.Unit, c.host, c.source)
	s.inlined = true
	l.noteInlined(c)
	body := l.collect(func() {
		for _, name := range c.Params { // in order, since copies are made here
			if actual, there := given[name]; there && actual.procedure == nil && (!actual.variable || c.Entities[name].Has(syntax.Value)) {
				given[name] = l.passedByValue(actual)
			}
		}
		l.calls, l.stack = append(slices.Clip(l.calls), l.origin(c.Name)), append(slices.Clip(l.stack), c.Unit)
		l.scope, l.line, l.freezes = s, c.First, false
		l.associate(s, given)
		if c.Kind == syntax.Function {
			result = l.valueOf(s.own(c.Result), c.Result)
			result.variable, result.address = false, nil
			if result.shape != nil {
				result = array(result.t, result.shape, result.element)
				result.returned = true
			}
		}
		l.emit(l.body(s)...)
	})
	for _, stmt := range body[len(body)-1].(*ir.Block).Body {
		if opaque, ok := stmt.(*ir.Opaque); ok && !opaque.Ends { // no region can hold it, so the rest is of no use
			panic(opaque.Obstacle)
		}
	}
	if c.Kind == syntax.Function && disturbs(body) {
		if l.mayDisturb == nil || !*l.mayDisturb {
			l.unknownCall(c.Name, "changes values that the same statement may use before or after the call", "")
		}
		*l.mayDisturb = false
	}
	l.emit(body...)
	for opaque := range ir.Each[*ir.Opaque](body) {
		l.mayUseAnyNamed(opaque)
	}
	return result
}

func (l *lowerer) noteInlined(c callee) {
	if l.funcs[c.Unit] == nil {
		l.funcs[c.Unit] = &ir.Func{Name: c.Name, Pos: c.First.Pos, EndLine: c.Last.EndLine}
		if c.source != l.file.Source && c.source != intrinsicModules() {
			l.funcs[c.Unit].Source = c.source.Fingerprint
		}
	}
	for _, site := range l.open {
		if !slices.Contains(site.Inlined, l.funcs[c.Unit]) {
			site.Inlined = append(site.Inlined, l.funcs[c.Unit])
		}
	}
}

// disturbs reports whether statements change more than the variables that they declare.
func disturbs(body []ir.Stmt) bool {
	own := ir.VarSet{}
	for d := range ir.Each[*ir.Declare](body) {
		own[d.Var] = true
	}
	for a := range ir.Each[*ir.Assign](body) {
		to := a.To
		if load, ok := to.(*ir.Load); ok {
			to = ir.PathOf(load.Addr).Root
		}
		if address, ok := to.(*ir.Addr); ok {
			to = address.Of
		}
		if v, _ := to.(*ir.Var); !own[v] {
			return true
		}
	}
	return false
}

// formula returns the definition of a statement function, or nil.
func (l *lowerer) formula(sym *symbol) *syntax.Assign {
	if sym.entity == nil || sym.entity.Dims != nil || sym.value != nil || !sym.scope.isUnit() {
		return nil
	}
	for _, s := range sym.scope.body {
		a, ok := s.(*syntax.Assign)
		if !ok {
			break
		}
		if head, ok := a.To.(*syntax.Apply); ok && head.X == syntax.Name(sym.name) && !l.takesSubscripts(sym, head.Args) {
			return a
		}
	}
	return nil
}

func (l *lowerer) expand(formula *syntax.Assign, sym *symbol, actuals []argument) (result value) {
	params := formula.To.(*syntax.Apply).Args
	l.need(len(params) == len(actuals), "this use of '%s'", sym.name)
	l.nested(func() {
		inlined := l.scope.inlined
		l.scope = sym.scope
		l.scope = l.construct(&syntax.Spec{}, nil)
		l.scope.inlined = inlined
		for n, param := range params {
			l.scope.bind(param.Value.Text(), l.passedByValue(actuals[n].value))
		}
		result = l.snapshot(l.converted(l.expr(formula.Value), l.typeOf(sym.entity, sym.scope)))
	})
	return result
}

// structure lowers a structure constructor.
func (l *lowerer) structure(t typ, actuals []argument) value {
	v := l.scratch(t.def.Name, t, nil)
	l.initialize(v)
	for n, actual := range actuals {
		l.need(n < len(t.def.components), "this structure constructor")
		l.store(l.partOf(v, cmp.Or(actual.keyword, t.def.components[n].Name)), actual.value)
	}
	v.variable = false
	return v
}
