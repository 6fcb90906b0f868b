package fortran

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/outline"
)

// walker finds what the statements of one procedure do with variables. Where it is unsure, it says that they may do anything.
type walker struct {
	*Outliner
	procedure *outline.Procedure
	top       *scope

	// The statement at hand.
	step  *outline.Step
	scope *scope
}

var (
	// These libraries reach only what they are given, and some of their calls return while they still use it.
	closedLibrary = regexp.MustCompile(`^(?:mpi|nf|nf90|nfmpi|nf90mpi|omp)_`)
	lending       = regexp.MustCompile(`^mpi_(?:i|win_|file_i|r?(?:put|get|accumulate)|buffer_|.*_(?:init|begin)$|.*(?:address|swap|_op)$)|^nf\w*_(?:i|b)(?:put|get)`)
	// These look only at the shape or type of their first argument.
	inquiries = strings.Fields("size lbound ubound shape allocated present kind epsilon huge tiny")
	// These are the intrinsic subroutines and functions that may change their arguments.
	changing = strings.Fields(`random_number random_seed cpu_time system_clock date_and_time mvbits move_alloc get_command get_command_argument
		get_environment_variable execute_command_line second etime dtime getarg`)
)

// hostOnly records why a device cannot run the procedure.
func (w *walker) hostOnly(why string) {
	if w.procedure.HostOnly == "" {
		w.procedure.HostOnly = why
	}
}

// entry returns a step for what happens as a procedure starts and ends.
func (w *walker) entry(s *scope) *outline.Step {
	w.step, w.scope = &outline.Step{Uses: map[outline.Key]outline.Use{}}, s
	w.declarations(s)
	return w.step
}

func (w *walker) declarations(s *scope) {
	for _, name := range slices.Sorted(maps.Keys(s.Entities)) {
		sym := s.own(name)
		if sym == nil || !sym.isVariable() {
			continue
		}
		for _, dim := range sym.entity.Dims {
			w.read(dim)
		}
		if t := sym.entity.Type; t != nil {
			w.read(t.Length)
		}
		t, _ := w.lowerer.storageOf(sym)
		fresh := sym.entity.Has(syntax.IntentOut)
		if fresh && (sym.entity.Has(syntax.Allocatable) || w.lowerer.startsDefined(t)) || sym.isDummy() && sym.entity.Has(syntax.Value) && t.def != nil {
			w.use(sym, sym.key(), outline.Unknown)
		}
		if (fresh || sym.isLocal()) && w.lowerer.anyPart(t, func(d *derived) bool { return d.Active }) {
			w.unknownCall(nil)
		}
	}
}

// head adds the effects of a statement. It reports whether it has left out those of the statements within it.
func (w *walker) head(step *outline.Step, in *scope, s syntax.Stmt) (divides bool) {
	w.step, w.scope = step, in
	switch s := s.(type) {
	case *syntax.Assign:
		w.assignment(s)
	case *syntax.Call:
		if name, ok := s.Callee.(syntax.Name); ok {
			w.call(string(name), s.Args)
		} else {
			w.unknownCall(append(syntax.Values(s.Args), syntax.Name(rootName(s.Callee))))
		}
	case *syntax.If:
		for _, arm := range s.Arms {
			w.read(arm.Tests...)
		}
		divides = !s.Masks
	case *syntax.Select:
		w.read(s.Value)
		divides = true
	case *syntax.Do:
		for _, index := range s.Indices {
			w.read(&index.Triplet)
			if sym := w.lowerer.find(in, index.Name); sym.isVariable() && !s.Forall && !s.Concurrent {
				w.use(sym, sym.key(), outline.OnHost)
			}
		}
		w.read(s.While)
		divides = !s.Forall && !s.Concurrent
	case *syntax.Block:
		for _, selector := range syntax.Values(s.Associations) {
			w.touch(selector, outline.Unknown)
		}
		if len(s.Body) == 0 || w.scopes[s.Body[0]] == nil {
			w.anything(s)
			return false
		}
		w.scope = w.scopes[s.Body[0]]
		w.declarations(w.scope)
		return true
	case *syntax.Other:
		w.other(s)
		return false
	}
	if !divides {
		for _, inner := range slices.Concat(syntax.Bodies(s)...) {
			w.head(step, in, inner)
		}
	}
	return divides
}

func (w *walker) assignment(s *syntax.Assign) {
	use, l := outline.OnHost, w.lowerer
	before := len(w.step.Calls)
	w.read(s.Value)
	to := w.designate(s.To)
	if calls := w.step.Calls[before:]; len(calls) > 0 && to.sym != nil && (to.ranked || to.vague || to.t.def != nil) {
		if last := &calls[len(calls)-1]; last.Callee == "" || w.isCall(s.Value) {
			last.Args = append(last.Args, outline.Arg{Key: to.key, Strided: to.strided || to.vague, Cut: cutOf(s.To)})
		}
	}
	if to.t.def != nil || to.vague || w.designate(s.Value).t.def != nil {
		w.operator("assignment(=)", s.To, s.Value)
	}
	spreads := func() { l.need(l.expr(s.Value).shape == nil && len(l.expr(s.To).shape) > 0, "") }
	if to.vague || l.hasSeparateParts(to.t) || to.whole && to.entity.Has(syntax.Allocatable) && l.inScope(w.scope, spreads) != nil {
		use = outline.Unknown
	}
	w.touch(s.To, use)
}

// isCall reports whether an expression is, as a whole, the call of one of the program's functions.
func (w *walker) isCall(e syntax.Expr) bool {
	_, applies := e.(*syntax.Apply)
	return applies && w.designate(e).sym == nil && !w.isBuiltIn(w.lowerer.find(w.scope, rootName(e)))
}

// operator allows for a meaning that the program gives to an operator or to assignment.
func (w *walker) operator(name string, operands ...syntax.Expr) {
	specifics, _ := w.lowerer.specifics(w.scope, name)
	if len(specifics) > 0 || slices.ContainsFunc(operands, func(e syntax.Expr) bool {
		t := w.designate(e).t
		return t.def != nil && (name != "assignment(=)" || w.lowerer.anyPart(t, func(d *derived) bool { return d.Active }))
	}) {
		w.blindCalls(specifics)
		w.unknownCall(operands)
	}
}

func (w *walker) other(s *syntax.Other) {
	if s.Keyword == "format" {
		return
	}
	w.hostOnly("has a statement that a device cannot run")
	control, items := "", s.Rest
	switch s.Keyword {
	case "write":
		control = s.Rest[:groupEnd(s.Rest)]
	case "print", "stop", "errorstop":
	case "read", "open", "close", "inquire", "rewind", "backspace", "endfile", "flush":
		control = s.Rest
	default:
		w.anything(s)
		return
	}
	if strings.Contains(control, "asynchronous=") || w.mayCall(s) {
		w.anything(s)
		return
	}
	for text, use := range map[string]outline.Use{control: outline.OnHost, items[len(control):]: outline.HostReads} {
		for _, name := range syntax.Names(text) {
			w.touch(syntax.Name(name), use)
		}
	}
}

// groupEnd returns the end of the parentheses that a text starts with. A parenthesis in a string makes that the end of the text.
func groupEnd(text string) int {
	depth, quote := 0, rune(0)
	for at, c := range text {
		switch {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return len(text)
}

var boundCall = regexp.MustCompile(`%[\w$]+\(|\.[a-z]+\.`)

// mayCall reports whether a statement that is known only by its names may call one of the program's procedures.
func (w *walker) mayCall(s syntax.Stmt) bool {
	text := s.Head().Text
	return slices.ContainsFunc(syntax.Mentions(s), func(name string) bool {
		sym := w.lowerer.find(w.scope, name)
		if w.isBuiltIn(sym) {
			return false
		}
		if !sym.isVariable() {
			return sym.entity == nil || !sym.entity.Has(syntax.Parameter)
		}
		t, _ := w.lowerer.storageOf(sym)
		if t.def != nil {
			return boundCall.MatchString(text) && w.lowerer.anyPart(t, func(d *derived) bool { return d.Binds })
		}
		applied := regexp.MustCompile(`(?:^print|[^\w$%])` + regexp.QuoteMeta(name) + `\(`)
		return sym.entity.Dims == nil && t.category != syntax.Character && sym.value == nil && applied.MatchString(text)
	})
}

// anything lets a statement, with those within it, do anything with what it names.
func (w *walker) anything(outer syntax.Stmt) {
	for s := range syntax.Walk([]syntax.Stmt{outer}) {
		use := outline.Unknown
		if strings.Contains(s.Head().Text, "asynchronous=") {
			use |= outline.Lends
		}
		for _, name := range syntax.Mentions(s) {
			w.touch(syntax.Name(name), use)
		}
		if other, ok := s.(*syntax.Other); s != outer || !ok || other.Keyword == "" || other.Keyword == "call" || w.mayCall(s) {
			w.unknownCall(nil)
		}
	}
}

// use records a use of a variable, or of the part of it that has a key.
func (w *walker) use(sym *symbol, key outline.Key, use outline.Use) {
	if sym.scope.unit != w.top.unit || !sym.isLocal() && !sym.isDummy() && sym.name != w.top.unit.Result {
		w.hostOnly("uses '" + sym.name + "', and that is neither its argument nor its local variable")
	}
	if t, _ := w.lowerer.storageOf(sym); sym.isDummy() || sym.entity.Dims != nil || t.def != nil || sym.scope.unclear() {
		w.step.Uses[key] |= use
	}
}

// designated is the variable that an expression is, or is part of. Its sym is nil for any other expression.
type designated struct {
	sym *symbol
	// key is that of the largest part that is named without subscripts, and whole is set if that is all.
	key   outline.Key
	whole bool
	// entity and t describe its last name. With vague set they are not known.
	entity     *syntax.Entity
	t          typ
	vague      bool
	strided    bool
	ranked     bool
	subscripts []syntax.Expr
}

func (w *walker) designate(e syntax.Expr) (d designated) {
	l := w.lowerer
	switch e := e.(type) {
	case syntax.Name:
		if sym := l.find(w.scope, string(e)); sym.isVariable() && !sym.scope.foreign {
			t, _ := l.storageOf(sym)
			alias := sym.value != nil && sym.value.selector != nil
			d = designated{sym: sym, key: sym.key(), whole: true, entity: sym.entity, t: t, vague: alias || t.category == 0 || sym.scope.unclear(), ranked: sym.entity.Dims != nil}
		}
	case *syntax.Component:
		if d = w.designate(e.X); d.sym == nil || d.vague || d.t.def == nil {
			d.whole = false
			return d
		}
		d.strided, d.whole = d.strided || d.ranked, d.whole && !d.ranked
		d.vague = l.inScope(w.scope, func() {
			c := l.component(d.t.def, e.Name)
			d.entity, d.t, d.ranked = c.Entity, l.typeOf(c.Entity, c.scope), d.ranked || c.Dims != nil
			if d.whole {
				d.key = d.key.Component(e.Name, c.isSeparate())
			}
		}) != nil
	case *syntax.Apply:
		d = w.designate(e.X)
		if _, named := e.X.(syntax.Name); d.sym == nil || named && !l.takesSubscripts(d.sym, e.Args) {
			return designated{}
		}
		d.whole, d.subscripts = false, append(d.subscripts, syntax.Values(e.Args)...)
		partial, gaps, ranged := false, false, false
		for _, arg := range e.Args {
			r, isRange := arg.Value.(*syntax.Triplet)
			gaps = gaps || isRange && (partial || r.Step != nil)
			partial, ranged = partial || !isRange || r.From != nil || r.To != nil, ranged || isRange
		}
		d.ranked, d.strided = d.strided || ranged, d.strided || gaps
	}
	if d.sym != nil && d.entity.Has(syntax.Pointer) && !d.entity.Has(syntax.Contiguous) && d.whole && d.ranked {
		d.strided = true
	}
	return d
}

func (w *walker) read(exprs ...syntax.Expr) {
	for _, e := range exprs {
		w.touch(e, outline.HostReads)
	}
}

// touch records a use of an expression, if it is a variable, and the reads of all that is within it.
func (w *walker) touch(e syntax.Expr, use outline.Use) {
	if d := w.designate(e); d.sym != nil {
		w.read(d.subscripts...)
		if _, named := e.(syntax.Name); d.vague && !named && strings.Contains(e.Text(), "%") { // it may be a bound function
			w.unknownCall(d.subscripts)
			use = outline.Unknown
		}
		w.use(d.sym, d.key, use)
		w.through(d.sym)
		return
	}
	switch e := e.(type) {
	case syntax.Name:
		if sym := w.lowerer.find(w.scope, string(e)); sym.isTable() && sym.scope.unit != w.top.unit {
			w.hostOnly("uses the array constant '" + sym.name + "' from outside it")
		} else if sym.scope.foreign && !w.isBuiltIn(sym) {
			w.step.Uses[outline.AnyShared] |= use
		} else if sym.procedure != nil || sym.entity != nil && sym.entity.Has(syntax.External) {
			w.blindCalls([]*symbol{sym})
		}
	case *syntax.Apply:
		if name, ok := e.X.(syntax.Name); ok {
			w.call(string(name), e.Args)
		} else {
			w.touch(e.X, use)
			w.read(syntax.Values(e.Args)...)
		}
	case *syntax.Component:
		w.touch(e.X, use)
	case *syntax.Operation:
		w.read(e.Operands...)
		if _, usual := operators[e.Op]; e.Op[0] == '.' && !usual && e.Op != ".not." {
			w.unknownCall(e.Operands)
		} else if e.Op != "()" {
			w.operator("operator("+e.Op+")", e.Operands...)
		}
	case *syntax.Triplet:
		w.read(e.From, e.To, e.Step)
	case *syntax.Constructor:
		if w.read(e.Items...); e.Loop != nil {
			w.read(&e.Loop.Triplet)
		}
	case *syntax.Unknown:
		for _, name := range syntax.Names(e.Text()) {
			w.touch(syntax.Name(name), outline.Unknown)
		}
	}
}

// through records the uses of what an associate name or a statement function stands for.
func (w *walker) through(sym *symbol) {
	for _, other := range w.lowerer.reachedBy(sym)[1:] {
		if other.isVariable() && !other.scope.foreign {
			w.use(other, other.key(), outline.Unknown)
		}
	}
}

// isBuiltIn reports whether a name is that of a procedure which reaches nothing but its arguments.
func (w *walker) isBuiltIn(sym *symbol) bool {
	if sym.isDummy() || sym.entity != nil && (sym.entity.Dims != nil || sym.entity.Has(syntax.Pointer)) {
		return false
	}
	if closedLibrary.MatchString(sym.name) && (sym.procedure == nil || sym.declared) && !sym.generic {
		return w.Source.unit(sym.name, false) == nil && w.library.procedure(sym.name) == nil
	}
	if sym.scope.source == intrinsicModules() {
		return true
	}
	standard, _ := intrinsicNamed(sym.name)
	return sym.procedure == nil && !sym.generic && sym.def == nil && (sym.entity == nil || !sym.entity.Has(syntax.External)) && w.lowerer.formula(sym) == nil &&
		(standard.lower != nil || slices.Contains(otherIntrinsics, sym.name) || slices.Contains(changing, sym.name))
}

// calleeKey returns the key of a procedure, or "" if it is not known which one a symbol stands for.
func calleeKey(sym *symbol) string {
	switch {
	case sym.isDummy() || sym.scope.unclear() || sym.entity != nil && sym.entity.Has(syntax.Pointer):
		return ""
	case sym.procedure == nil:
		return sym.name
	case !sym.declared:
		return sym.scope.key() + "/" + sym.name
	case containsAny(sym.procedure.First.Text, []string{"bind(", "modulesubroutine", "modulefunction"}):
		return ""
	}
	return sym.name
}

func (w *walker) blindCalls(callees []*symbol) {
	for _, sym := range callees {
		w.step.Calls = append(w.step.Calls, outline.Call{Callee: calleeKey(sym), Blind: true})
	}
}

func (w *walker) unknownCall(args []syntax.Expr) {
	w.step.Calls = append(w.step.Calls, outline.Call{})
	for _, arg := range args {
		w.touch(arg, outline.Unknown)
	}
}

// call adds the effects of a name with arguments.
func (w *walker) call(name string, args []syntax.Arg) {
	l, values := w.lowerer, syntax.Values(args)
	sym := l.find(w.scope, name)
	switch formula := l.formula(sym); {
	case formula != nil:
		w.read(values...)
		defer func(outer *scope) { w.scope = outer }(w.scope)
		w.scope = sym.scope
		w.read(formula.Value)
	case w.isBuiltIn(sym):
		w.builtIn(sym.name, args)
	case sym.generic:
		var specific *symbol
		if l.inScope(w.scope, func() { specific = l.resolve(name, w.shapesOf(args)) }) == nil && specific != nil {
			w.bind(specific, args)
			return
		}
		specifics, _ := l.specifics(w.scope, name)
		w.blindCalls(specifics)
		w.unknownCall(values)
	case sym.def != nil || sym.entity != nil && sym.entity.Has(syntax.Parameter):
		w.read(append(values, syntax.Name(name))...)
	default:
		w.bind(sym, args)
	}
}

// shapesOf returns arguments with their types and ranks.
func (w *walker) shapesOf(args []syntax.Arg) (actuals []argument) {
	for _, arg := range args {
		actuals = append(actuals, argument{w.lowerer.expr(arg.Value), arg.Keyword})
	}
	return actuals
}

func (w *walker) builtIn(name string, args []syntax.Arg) {
	use := outline.HostReads
	switch {
	case lending.MatchString(name):
		use = outline.Unknown | outline.Lends
	case name == "move_alloc", name == "loc":
		use = outline.Unknown
	case closedLibrary.MatchString(name) || slices.Contains(changing, name):
		use = outline.OnHost
	}
	if use != outline.HostReads {
		w.hostOnly("calls '" + name + "'")
	}
	for n, arg := range args {
		if d := w.designate(arg.Value); n == 0 && d.whole && !d.vague && slices.Contains(inquiries, name) && arg.Keyword == "" {
			w.use(d.sym, d.key, 0)
		} else {
			w.touch(arg.Value, use)
		}
	}
}

// bind adds a call of one procedure.
func (w *walker) bind(callee *symbol, args []syntax.Arg) {
	call := outline.Call{Callee: calleeKey(callee)}
	for n, arg := range args {
		if arg.Keyword != "" {
			if n = -1; callee.procedure != nil {
				n = slices.Index(callee.procedure.Params, arg.Keyword)
			}
		}
		d := w.designate(arg.Value)
		passed := outline.Arg{Param: n + 1, Key: d.key, Whole: d.whole && !d.strided, Strided: d.strided || d.vague, Cut: cutOf(arg.Value)}
		switch {
		case d.sym == nil: // these give a view of an array, or a pointer, in place of a copy
			w.read(arg.Value)
			_, isCall := arg.Value.(*syntax.Apply)
			passed.Strided = isCall && (rootName(arg.Value) == "transpose" || w.returnsPointer(rootName(arg.Value)))
		case d.vague:
			w.touch(arg.Value, outline.Unknown)
		default:
			w.read(d.subscripts...)
			w.use(d.sym, d.key, 0)
			// gfortran packs such an array even if it has no gaps.
			if u := callee.procedure; u != nil && n >= 0 && n < len(u.Params) && d.sym.hasAssumedShape() && !d.entity.Has(syntax.Contiguous) {
				dummy := u.Entities[u.Params[n]]
				passed.Whole = passed.Whole && (dummy == nil || !dummy.Has(syntax.Contiguous))
			}
		}
		call.Args, call.Blind = append(call.Args, passed), call.Blind || n < 0
	}
	w.step.Calls = append(w.step.Calls, call)
}

func cutOf(e syntax.Expr) string {
	section, ok := e.(*syntax.Apply)
	if !ok {
		return e.Text()
	}
	var ranges []string
	for _, arg := range section.Args {
		if _, isRange := arg.Value.(*syntax.Triplet); isRange {
			ranges = append(ranges, arg.Value.Text())
		}
	}
	if ranges == nil { // an element may stand for all that follow it
		return e.Text()
	}
	return strings.Join(ranges, ",")
}

func (w *walker) returnsPointer(function string) bool {
	sym := w.lowerer.find(w.scope, function)
	return sym.procedure != nil && sym.procedure.Kind == syntax.Function && sym.procedure.Entities[sym.procedure.Result].Has(syntax.Pointer)
}
