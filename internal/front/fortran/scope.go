package fortran

import (
	"cmp"
	"maps"
	"slices"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// scope is one instance of a module, procedure or construct. Each inlined call has its own.
type scope struct {
	*syntax.Spec
	unit   *syntax.Unit // that it is, or is a construct in
	body   []syntax.Stmt
	host   *scope
	source *Source
	// inlined is set if no text at a site can name its variables.
	inlined  bool
	prologue []ir.Stmt
	symbols  map[string]*symbol

	// foreign is set for a module without source. It has the given names, or any if they are nil.
	foreign bool
	names   []string
	// imports remembers what the use statements give.
	imports map[string]*symbol
	// mentioned, shared and defined are the names that its statements use, that those of the
	// procedures in it use, and that its statements may give a value.
	mentioned, shared, defined map[string]bool
}

// symbol is what a name stands for.
type symbol struct {
	name   string
	scope  *scope
	entity *syntax.Entity
	// procedure is its definition, or if declared is set only its interface.
	procedure *syntax.Unit
	declared  bool
	generic   bool
	def       *syntax.TypeDef

	value   *value
	make    func() value // for a dummy array, whose bounds may depend on later arguments
	failure *ir.Obstacle
	// same is the symbol that stands for its storage, where procedures or calls share that.
	same    *symbol
	aliases []string  // by which sites have known it
	vars    []*ir.Var // that stand for it or its parts
}

func (s *symbol) storage() *symbol { return cmp.Or(s.same, s) }

func (s *scope) isUnit() bool   { return s.Spec == &s.unit.Spec }
func (s *scope) isModule() bool { return s.isUnit() && s.unit.Kind == syntax.Module }

func (l *lowerer) newScope(u *syntax.Unit, host *scope, source *Source) *scope {
	s := &scope{Spec: &u.Spec, unit: u, body: u.Body, host: host, source: source, symbols: map[string]*symbol{}, imports: map[string]*symbol{}}
	if u.Parent != "" { // a submodule may see what its ancestors declare
		s.host = &scope{Spec: &syntax.Spec{}, unit: u, foreign: true, symbols: map[string]*symbol{}}
	}
	return s
}

// construct returns the scope of a construct in the scope at hand.
func (l *lowerer) construct(spec *syntax.Spec, body []syntax.Stmt) *scope {
	s := l.newScope(l.scope.unit, l.scope, l.scope.source)
	s.Spec, s.body, s.host, s.inlined = spec, body, l.scope, l.scope.inlined
	return s
}

func (s *scope) bind(name string, v value) {
	s.symbols[name] = &symbol{name: name, scope: s, entity: &syntax.Entity{Name: name}, value: &v}
}

func (l *lowerer) module(name string) *scope {
	if l.modules[name] == nil {
		source, names := l.file.Source, []string(nil)
		if source.unit(name, true) == nil {
			source, names = l.file.library.module(name)
		}
		if source != nil {
			l.modules[name] = l.newScope(source.unit(name, true), nil, source)
		} else {
			l.modules[name] = l.newScope(&syntax.Unit{Kind: syntax.Module, Name: name}, nil, nil)
			l.modules[name].foreign, l.modules[name].names = true, names
		}
	}
	return l.modules[name]
}

func (s *scope) commonOf(name string) (block string, ok bool) {
	for block, members := range s.Commons {
		if slices.Contains(members, name) {
			return block, true
		}
	}
	return "", false
}

func (s *scope) isDummy(name string) bool { return s.isUnit() && slices.Contains(s.unit.Params, name) }

// own returns the symbol that the scope itself declares, or nil.
func (s *scope) own(name string) *symbol {
	if sym := s.symbols[name]; sym != nil {
		return sym
	}
	sym := &symbol{name: name, scope: s, def: s.Types[name], generic: s.Generics[name] != nil, procedure: s.Interfaces[name], declared: true}
	if at := slices.IndexFunc(s.unit.Contains, func(u *syntax.Unit) bool { return u.Name == name }); at >= 0 && s.isUnit() {
		sym.procedure, sym.declared = s.unit.Contains[at], false
	}
	// These attributes can be given to a name from elsewhere.
	const borrowed = syntax.Public | syntax.Private | syntax.InNamelist | syntax.PerThread | syntax.Saved
	_, inCommon := s.commonOf(name)
	if e := s.Entities[name]; e != nil &&
		(e.Type != nil || e.Dims != nil || e.Attributes&^borrowed != 0 || inCommon || s.isDummy(name) || name == s.unit.Result) {
		sym.entity = e
	}
	if sym.entity == nil && sym.def == nil && sym.procedure == nil && !sym.generic && (!s.foreign || s.names != nil && !slices.Contains(s.names, name)) {
		return nil
	}
	s.symbols[name] = sym
	return sym
}

func (s *scope) exports(name string) bool {
	if e := s.Entities[name]; e != nil && e.Has(syntax.Public|syntax.Private) {
		return e.Has(syntax.Public)
	}
	return !s.AllPrivate
}

// used calls visit with each module that may give the scope a name, and the module's own word for it.
func (l *lowerer) used(s *scope, name string, visit func(*scope, string)) {
	for _, use := range s.Uses {
		original, listed := use.Names[name]
		renamed := func(other syntax.Use) bool {
			return other.Module == use.Module && slices.Contains(slices.Collect(maps.Values(other.Names)), name)
		}
		if !listed && (use.Only || slices.ContainsFunc(s.Uses, renamed)) {
			continue
		}
		if m, original := l.module(use.Module), cmp.Or(original, name); m.exports(original) {
			visit(m, original)
		}
	}
}

// visible returns what a scope declares or uses under a name, or nil.
func (l *lowerer) visible(s *scope, name string) *symbol {
	if sym := s.own(name); sym != nil || s.foreign {
		return sym
	}
	if _, sought := s.imports[name]; !sought {
		s.imports[name] = nil // modules that use each other must not loop
		l.used(s, name, func(m *scope, original string) {
			sym := l.visible(m, original)
			if sym == nil && m.Entities[original] != nil || sym == nil && m.Unread != nil {
				sym = m.implicit(original)
			}
			if known := s.imports[name]; known == nil || sym != nil && known.scope.foreign { // a name that two give must not be used
				s.imports[name] = sym
			}
		})
	}
	return s.imports[name]
}

func (s *scope) implicit(name string) *symbol {
	s.symbols[name] = &symbol{name: name, scope: s, entity: cmp.Or(s.Entities[name], &syntax.Entity{Name: name})}
	return s.symbols[name]
}

// find returns what a name stands for in a scope. One that nothing declares is the innermost procedure's.
func (l *lowerer) find(from *scope, name string) *symbol {
	var owner *scope
	for s := from; s != nil; s = s.host {
		if sym := l.visible(s, name); sym != nil {
			return sym
		}
		if s.Unread != nil {
			return s.implicit(name)
		}
		if s.isUnit() && (owner == nil || s.Entities[name] != nil || s.survey().mentioned[name]) {
			owner = s
		}
	}
	return owner.implicit(name)
}

// specifics returns the procedures that a generic name or an operator may stand for, innermost first.
// It reports whether they are all known.
func (l *lowerer) specifics(from *scope, name string) (list []*symbol, complete bool) {
	complete = true
	seen := map[*scope]bool{}
	var gather func(s *scope, name string)
	gather = func(s *scope, name string) {
		if seen[s] {
			return
		}
		seen[s], complete = true, complete && (!s.foreign || s.own(name) == nil)
		for _, specific := range s.Generics[name] {
			list = append(list, l.find(s, specific))
		}
		l.used(s, name, gather)
	}
	for s := from; s != nil; s = s.host {
		gather(s, name)
	}
	return list, complete
}

// survey finds the names that the scope's statements use.
func (s *scope) survey() *scope {
	if s.mentioned != nil {
		return s
	}
	s.mentioned, s.shared, s.defined = map[string]bool{}, map[string]bool{}, map[string]bool{}
	for stmt := range syntax.Walk(s.body) {
		for _, name := range syntax.Mentions(stmt) {
			s.mentioned[name] = true
		}
		for _, name := range mayDefine(stmt) {
			s.defined[name] = true
		}
	}
	for _, inner := range s.unit.Contains {
		for _, line := range inner.Lines {
			for _, word := range syntax.Words(line.Text) { // this has the names in its declarations
				s.shared[word] = s.shared[word] || inner.Entities[word] == nil
			}
		}
		for stmt := range syntax.Walk(inner.Body) {
			for _, name := range syntax.Mentions(stmt) {
				e := inner.Entities[name]
				s.shared[name] = s.shared[name] || e == nil || e.Type == nil
			}
		}
		for name, e := range inner.Entities {
			s.shared[name] = s.shared[name] || e.Has(syntax.InNamelist)
		}
	}
	return s
}

// mayDefine returns the names whose values a statement may change, unless it does so through a function.
func mayDefine(s syntax.Stmt) (names []string) {
	var targets []syntax.Expr
	switch s := s.(type) {
	case *syntax.Assign:
		targets = []syntax.Expr{s.To}
	case *syntax.Call:
		targets = append(syntax.Values(s.Args), s.Callee)
	case *syntax.Block:
		targets = syntax.Values(s.Associations)
	case *syntax.Do:
		for _, index := range s.Indices {
			names = append(names, index.Name)
		}
	case *syntax.Other:
		return syntax.Mentions(s)
	}
	for _, target := range targets {
		names = append(names, rootName(target))
	}
	return names
}

// rootName returns the name that a designator starts with, or "".
func rootName(e syntax.Expr) string {
	switch e := e.(type) {
	case syntax.Name:
		return string(e)
	case *syntax.Apply:
		return rootName(e.X)
	case *syntax.Component:
		return rootName(e.X)
	}
	return ""
}
