package fortran

import (
	"fmt"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// lowerer turns the parser's tree into IR.
type lowerer struct {
	file    *File
	modules map[string]*scope
	statics map[string]*symbol
	types   map[*syntax.TypeDef]*derived
	funcs   map[*syntax.Unit]*ir.Func // for those that are inlined
	// fixed holds the inputs that keep the value which they had on entry to their procedure.
	fixed ir.VarSet

	// The state of the procedure at hand.
	top     *scope
	commons map[string]string // the layout of each block
	unknown []unknownUse
	budget  int // of statements that calls may add to the statement at hand
	frame
}

// frame is the state that a construct or a call changes, and that a failure must restore.
type frame struct {
	scope *scope
	out   []ir.Stmt
	line  *syntax.Line
	// stmt is the statement of the user's procedure that is being lowered, through any calls.
	stmt  syntax.Stmt
	open  []*ir.Site
	calls []*ir.Origin
	stack []*syntax.Unit
	// around are the directives whose constructs are open.
	around   []string
	exits    []exit
	labels   map[int]*ir.Label
	onReturn *ir.Label
	pure     bool
	// freezes is set if subscripts must keep their present values, since the designator will outlive the statement.
	freezes bool
	// mayDisturb is set if a function that changes variables may still be called in this statement.
	mayDisturb *bool
}

// unknownUse is an opaque statement, with the variables that it names.
type unknownUse struct {
	stmt    *ir.Opaque
	symbols []*symbol
}

func newLowerer(f *File) *lowerer {
	return &lowerer{
		file: f, modules: map[string]*scope{}, statics: map[string]*symbol{}, types: map[*syntax.TypeDef]*derived{},
		funcs: map[*syntax.Unit]*ir.Func{}, fixed: ir.VarSet{},
	}
}

// unit lowers a program unit or procedure, and those that it contains.
func (l *lowerer) unit(s *scope) {
	u := s.unit
	l.file.units = append(l.file.units, s)
	if len(u.Body) > 0 {
		l.top, l.commons, l.unknown = s, map[string]string{}, nil
		l.frame = frame{scope: s, line: u.First, stack: []*syntax.Unit{u}, pure: u.Has(syntax.Pure)}
		fn := &ir.Func{Name: u.Name, Pos: u.First.Pos, EndLine: u.Last.EndLine, Body: l.body(s)}
		for _, name := range u.Params {
			fn.Params = append(fn.Params, s.own(name).vars...)
		}
		for _, use := range l.unknown { // only now are all the parts of each variable known
			for _, sym := range use.symbols {
				use.stmt.Reads = append(use.stmt.Reads, sym.storage().vars...)
			}
		}
		l.file.Funcs = append(l.file.Funcs, fn)
	}
	for _, inner := range u.Contains {
		l.unit(l.newScope(inner, s, s.source))
	}
}

// body returns the statements of the procedure at hand, after its declarations.
func (l *lowerer) body(s *scope) []ir.Stmt {
	l.onReturn, l.exits, l.labels = &ir.Label{Name: "return"}, nil, map[int]*ir.Label{}
	block := &ir.Block{Label: l.onReturn, Body: l.collect(func() { l.list(s.body) })}
	return append(s.prologue, block)
}

func (l *lowerer) emit(s ...ir.Stmt) { l.out = append(l.out, s...) }

// collect returns the statements that f emits, and undoes its changes to the frame.
func (l *lowerer) collect(f func()) []ir.Stmt {
	outer := l.frame
	l.out = nil
	f()
	inner := l.out
	l.frame = outer
	return inner
}

// nested runs f, and undoes its changes to the frame but for what it emits.
func (l *lowerer) nested(f func()) { l.emit(l.collect(f)...) }

// try runs f. If that fails, it emits nothing and returns the reason.
func (l *lowerer) try(f func()) (obstacle *ir.Obstacle) {
	defer func(outer frame) {
		if r := recover(); r != nil {
			var ok bool
			if obstacle, ok = r.(*ir.Obstacle); !ok {
				panic(r)
			}
			l.frame = outer
		}
	}(l.frame)
	l.nested(f)
	return nil
}

// origin returns the place at hand.
func (l *lowerer) origin(text string) *ir.Origin {
	o := &ir.Origin{Pos: l.line.Pos, Text: text}
	for _, call := range l.calls {
		o.Calls = append(o.Calls, call.Pos)
	}
	return o
}

func (l *lowerer) obstacle(code, help, format string, args ...any) *ir.Obstacle {
	return &ir.Obstacle{Code: code, Message: fmt.Sprintf(format, args...), Help: help, Places: []ir.Origin{*l.origin("")}}
}

// unsupported gives up on the statement at hand.
func (l *lowerer) unsupported(format string, args ...any) {
	panic(l.obstacle("unsupported", "", "heddle cannot follow "+format, args...))
}

// need is unsupported, unless a condition holds.
func (l *lowerer) need(ok bool, format string, args ...any) {
	if !ok {
		l.unsupported(format, args...)
	}
}

// opaque stands for the statement at hand.
func (l *lowerer) opaque(obstacle *ir.Obstacle) *ir.Opaque {
	s := &ir.Opaque{Obstacle: obstacle}
	l.emit(s)
	l.mayUseAnyNamed(s)
	return s
}

// mayUseAnyNamed lets an opaque statement use each variable that the statement at hand names.
func (l *lowerer) mayUseAnyNamed(s *ir.Opaque) {
	if l.scope.inlined {
		return
	}
	use, seen := unknownUse{stmt: s}, map[string]bool{}
	for stmt := range syntax.Walk([]syntax.Stmt{l.stmt}) {
		for _, name := range syntax.Mentions(stmt) {
			if !seen[name] {
				seen[name], use.symbols = true, append(use.symbols, l.reachedBy(l.find(l.scope, name))...)
			}
		}
	}
	l.unknown = append(l.unknown, use)
}

// reachedBy returns the variables that a statement may use by naming a symbol.
func (l *lowerer) reachedBy(sym *symbol) []*symbol {
	reached := []*symbol{sym}
	var names []string
	if formula := l.formula(sym); formula != nil {
		names = syntax.Names(formula.Value.Text())
	}
	for _, name := range names {
		if name != sym.name {
			reached = append(reached, l.reachedBy(l.find(sym.scope, name))...)
		}
	}
	if sym.value != nil && sym.value.selector != nil {
		reached = append(reached, sym.value.selector...)
	}
	return reached
}

// temporary returns a new variable, whose life starts here.
func (l *lowerer) temporary(name string, t ir.Type) *ir.Var {
	v := ir.NewVar(name, t)
	l.emit(&ir.Declare{Var: v})
	return v
}

// set emits an assignment that the statement at hand implies.
func (l *lowerer) set(to, value ir.Expr) {
	origin := l.origin(ir.Describe(to))
	if load, ok := to.(*ir.Load); ok && load.Origin != nil {
		origin = load.Origin
	}
	l.emit(&ir.Assign{To: to, Value: value, Origin: origin})
}

// copied returns a variable that has the present value of e.
func (l *lowerer) copied(e ir.Expr) *ir.Var {
	name := "value"
	if ir.Size(e) <= 8 {
		name = ir.Describe(e)
	}
	v := l.temporary(name, e.Type())
	l.set(v, e)
	return v
}

// hold returns the present value of e, which later assignments do not change.
func (l *lowerer) hold(e ir.Expr) ir.Expr {
	if ir.IsConstant(e) {
		return e
	}
	return l.copied(e)
}

// share returns the value of e in a form that is cheap to repeat.
func (l *lowerer) share(e ir.Expr) ir.Expr {
	_, isLoad := e.(*ir.Load)
	if isLoad || ir.Size(e) <= 2 || e.Type().IsInteger() && ir.Size(e) <= 12 {
		return e
	}
	return l.hold(e)
}
