package c

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"heddle/internal/ir"
	"heddle/internal/toolchain"
)

// lowerer turns the parser's tree into IR.
type lowerer struct {
	text   *text
	tree   *cc.AST
	target toolchain.Target
	sites  map[int]*ir.Site

	globals   map[string]*ir.Var
	locals    map[*cc.Declarator]*ir.Var
	aliases   map[*cc.Declarator]bool
	constants map[*ir.Var]ir.Expr
	lengths   map[cc.ExpressionNode]*ir.Var
	owners    map[string]string
	defined   map[string]bool // the functions that the user's files define
	stale     ir.VarSet       // pointers that were given something other than a new block

	// The state of the function at hand.
	fn                          *ir.Func
	out                         []ir.Stmt
	open                        []*ir.Site
	onReturn, onBreak, onRepeat *ir.Label
	order                       *evaluation
}

func hash(text string) []byte {
	sum := sha256.Sum256([]byte(text))
	return sum[:6]
}

func lowerFile(t *text, tree *cc.AST, pieces []*piece, sites map[int]*ir.Site, target toolchain.Target) ([]*ir.Func, map[string]*ir.Var) {
	l := &lowerer{
		text: t, tree: tree, target: target, sites: sites, order: &evaluation{}, aliases: map[*cc.Declarator]bool{},
		globals: map[string]*ir.Var{}, locals: map[*cc.Declarator]*ir.Var{}, constants: map[*ir.Var]ir.Expr{},
		lengths: map[cc.ExpressionNode]*ir.Var{}, owners: map[string]string{}, defined: map[string]bool{}, stale: ir.VarSet{},
	}
	for _, p := range pieces {
		l.defined[p.name] = l.defined[p.name] || p.body > 0 && !p.system
	}
	var funcs []*ir.Func
	for unit := tree.TranslationUnit; unit != nil; unit = unit.TranslationUnit {
		switch d := unit.ExternalDeclaration; {
		case d == nil || d.Position().Filename != parsedName:
		case d.Declaration != nil:
			l.fileDeclaration(d.Declaration)
		case d.FunctionDefinition != nil:
			if p := pieceAt(pieces, l.indexOf(d.FunctionDefinition.CompoundStatement)); !p.headless {
				funcs = append(funcs, l.function(d.FunctionDefinition, p))
			}
		}
	}
	l.settleGlobals(pieces)
	for v := range l.stale {
		v.Fresh = false
	}
	return funcs, l.globals
}

// settleGlobals finds the file's own scalars that no pointer can reach.
func (l *lowerer) settleGlobals(pieces []*piece) {
	for _, p := range pieces {
		for i := p.first; i <= p.last && !p.system; i++ {
			v := l.globals[l.text.tokens[i].Text]
			before := i - 1
			for v != nil && before > 0 && l.text.tokens[before].Text == "(" {
				before--
			}
			if v != nil && (p.failure != "" || p.body == 0 && before >= 0 && l.text.tokens[before].Text == "&") {
				v.Exposed, l.stale[v] = true, true
			}
		}
	}
	for _, v := range l.globals {
		l.stale[v] = l.stale[v] || v.Exposed
		if !l.stale[v] {
			delete(l.stale, v)
		}
	}
}

func (l *lowerer) function(def *cc.FunctionDefinition, p *piece) *ir.Func {
	d := def.Declarator
	signature := d.Type().(*cc.FunctionType)
	l.fn = &ir.Func{Name: d.Name(), Pos: l.originOf(def).Pos, EndLine: l.text.tokens[p.last].pos.Line}
	l.fn.Internal = d.IsInline() || l.isStatic(d)
	l.onReturn = &ir.Label{Name: "return"}
	switch {
	case signature.IsVariadic():
		l.fn.Sealed = "takes a variable number of arguments"
	case l.isWeak(d.Name()):
		l.fn.Sealed = "is weak, so another definition may replace it"
	case l.target.Defines("_OPENMP") && slices.ContainsFunc(l.text.pragmasWithin(p.body, p.last), func(p pragma) bool { return p.is("omp") }):
		l.fn.Sealed = "has OpenMP code of its own"
	}
	if result := signature.Result(); result.Kind() != cc.Void {
		l.fn.Result = l.temporary("result", result)
	}
	body := l.collect(func() {
		for _, param := range signature.Parameters() {
			if param.Declarator != nil && param.Type().Kind() != cc.Void {
				l.parameter(param.Declarator, def.Position().Offset)
			}
		}
		l.compound(def.CompoundStatement)
	})
	l.fn.Body = []ir.Stmt{&ir.Block{Label: l.onReturn, Body: body}}
	return l.fn
}

// isStatic reports whether a name at file scope has internal linkage.
func (l *lowerer) isStatic(d *cc.Declarator) bool {
	return d.IsStatic() || slices.ContainsFunc(l.tree.Scope.Nodes[d.Name()], func(n cc.Node) bool {
		other, ok := n.(*cc.Declarator)
		return ok && other.IsStatic()
	})
}

func (l *lowerer) isWeak(name string) bool {
	return slices.ContainsFunc(l.text.pragmas, func(p pragma) bool { return p.is("weak", name) }) ||
		slices.ContainsFunc(l.tree.Scope.Nodes[name], func(n cc.Node) bool {
			d, ok := n.(*cc.Declarator)
			return ok && (hasAttribute(d.Type(), "weak") || d.Type().Attributes() != nil && d.Type().Attributes().Weak())
		})
}

func (l *lowerer) parameter(d *cc.Declarator, from int) {
	v := l.variable(d)
	l.fn.Params = append(l.fn.Params, v)
	l.stale[v] = true
	l.fixLengths(declaredType(d), from)
}

// declaredType returns a variable's type, with an array parameter adjusted to a pointer.
func declaredType(d *cc.Declarator) cc.Type {
	if d.IsParam() {
		return d.Type().Decay()
	}
	return d.Type().Undecay()
}

// variable returns the IR variable for a declarator. All declarations of one global share it.
func (l *lowerer) variable(d *cc.Declarator) *ir.Var {
	global := !d.IsParam() && (d.IsExtern() || slices.Contains(l.tree.Scope.Nodes[d.Name()], cc.Node(d)))
	if v := l.globals[d.Name()]; global && v != nil {
		return v
	}
	if v := l.locals[d]; v != nil {
		return v
	}
	v := l.temporary(d.Name(), declaredType(d))
	v.Static = global || d.IsStatic()
	v.Exposed = v.T == ir.Memory || global && !d.IsStatic() || hasAttribute(d.Type(), "cleanup") || hasAttribute(d.Type(), "alias")
	v.PerThread, v.Enum = d.IsThreadLocal(), d.Type().Kind() == cc.Enum
	v.Fresh = v.T == ir.Ptr && !v.Exposed
	v.Restrict = v.T == ir.Ptr && d.IsParam() && l.isRestrict(d)
	if t := declaredType(d); t.Kind() == cc.Array {
		v.Bytes = fixedSize(t)
	}
	if global {
		v.External = !l.isStatic(d) && !d.IsThreadLocal()
		v.FileScope = len(l.tree.Scope.Nodes[d.Name()]) > 0
		l.globals[d.Name()] = v
	} else {
		l.locals[d] = v
	}
	return v
}

func (l *lowerer) isRestrict(d *cc.Declarator) bool {
	at := l.text.index(d.NameTok().Position().Offset)
	spelled := func(i int) bool { return strings.Trim(l.text.tokens[i].Text, "_") == "restrict" }
	return spelled(at-1) || l.text.tokens[at+1].Text == "[" && spelled(at+2)
}

// temporary returns a new variable for values of a C type.
func (l *lowerer) temporary(name string, t cc.Type) *ir.Var {
	if scalar, ok := scalarType(t); ok {
		return ir.NewVar(name, scalar)
	}
	return ir.NewVar(name, ir.Memory)
}

// local declares a scalar of heddle's own. Undeclared, it would seem to outlive its nest wherever a goto follows.
func (l *lowerer) local(name string, t ir.Type) *ir.Var {
	v := ir.NewVar(name, t)
	l.emit(&ir.Declare{Var: v})
	return v
}

func (l *lowerer) emit(s ...ir.Stmt) { l.out = append(l.out, s...) }

// collect returns the statements that f emits.
func (l *lowerer) collect(f func()) []ir.Stmt {
	outer := l.out
	l.out = nil
	f()
	inner := l.out
	l.out = outer
	return inner
}

func (l *lowerer) indexOf(n cc.Node) int { return l.text.index(n.Position().Offset) }

func (l *lowerer) originOf(n cc.Node) *ir.Origin {
	return &ir.Origin{Pos: l.text.tokens[l.indexOf(n)].pos}
}

// quote is originOf with the text of an expression.
func (l *lowerer) quote(n cc.Node) *ir.Origin {
	origin := l.originOf(n)
	origin.Text = strings.Join(strings.Fields(cc.NodeSource(n)), " ")
	return origin
}

// opaque stands for a construct that the IR cannot express, and returns an unknown value.
func (l *lowerer) opaque(n cc.Node, code, format string, args ...any) ir.Expr {
	s := &ir.Opaque{Obstacle: &ir.Obstacle{Code: code, Message: fmt.Sprintf(format, args...), Places: []ir.Origin{*l.originOf(n)}}}
	eachNode(reflect.ValueOf(n), func(n cc.Node) {
		switch n := n.(type) {
		case *cc.JumpStatement, *cc.Asm:
			s.Jumps = true
		case *cc.PrimaryExpression:
			if d, ok := n.ResolvedTo().(*cc.Declarator); ok && d.Type().Kind() != cc.Function {
				v := l.variable(d)
				s.Reads = append(s.Reads, v)
				v.Exposed = v.Exposed || d.AddressTaken()
				l.stale[v] = true
			}
		}
	})
	l.emit(s)
	if e, ok := n.(cc.ExpressionNode); ok {
		if t, ok := scalarType(e.Type()); ok {
			return ir.NewVar("unknown", t)
		}
	}
	return ir.NewVar("unknown", ir.Ptr)
}

// eachNode visits a tree through its exported fields.
func eachNode(v reflect.Value, visit func(cc.Node)) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return
	}
	if n, ok := v.Interface().(cc.Node); ok {
		visit(n)
		for _, field := range v.Elem().Fields() {
			if field.CanInterface() {
				eachNode(field, visit)
			}
		}
	}
}
