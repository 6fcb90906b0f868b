package fortran

import (
	"slices"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
	"heddle/internal/outline"
)

// isVariable reports whether a symbol may stand for memory that the program can change.
func (s *symbol) isVariable() bool {
	return s.entity != nil && s.procedure == nil && !s.entity.Has(syntax.Parameter|syntax.External|syntax.Intrinsic)
}

// isTable reports whether a symbol is a constant that may need memory.
func (s *symbol) isTable() bool {
	return s.entity != nil && s.entity.Has(syntax.Parameter) && s.entity.Dims != nil
}

func (s *symbol) isDummy() bool { return s.scope.isDummy(s.name) }

func (s *symbol) inCommon() bool {
	_, ok := s.scope.commonOf(s.name)
	return ok
}

// isLocal reports whether a variable is made anew each time that its procedure starts.
func (s *symbol) isLocal() bool {
	in := s.scope
	return s.isVariable() && !in.isModule() && !s.isDummy() && s.name != in.unit.Result && !s.inCommon() &&
		!s.entity.Has(syntax.Saved) && s.entity.Init == nil && !in.AllSaved && !in.source.Dialect.Saves
}

// storageOf returns the type of a variable, and its bytes if they are constant. The type is zero if it is not known.
func (l *lowerer) storageOf(sym *symbol) (t typ, bytes int64) {
	_ = l.inScope(sym.scope, func() { // a failure leaves the rest zero
		t = l.typeOf(sym.entity, sym.scope)
		bytes, _ = ir.IntValue(l.totalBytes(t, l.constantShape(sym.entity, sym.scope)))
	})
	return t, bytes
}

// anyPart reports whether a test holds for a derived type, or for one within it. A type that cannot be read counts too.
func (l *lowerer) anyPart(t typ, test func(*derived) bool) (found bool) {
	return t.def != nil && (l.inScope(t.def.scope, func() {
		found = test(t.def) || l.anyPart(typ{def: t.def.parent}, test) || slices.ContainsFunc(t.def.components, func(c component) bool {
			return !c.Has(syntax.Allocatable|syntax.Pointer|syntax.External) && l.anyPart(l.typeOf(c.Entity, c.scope), test)
		})
	}) != nil || found)
}

// startsDefined reports whether a new variable of a type has a value, or may run code when it ends.
func (l *lowerer) startsDefined(t typ) bool {
	return l.hasSeparateParts(t) || l.anyPart(t, func(d *derived) bool {
		return slices.ContainsFunc(d.Components, func(e *syntax.Entity) bool { return e.Init != nil })
	})
}

// hasSeparateParts reports whether there is more to a value of a type than its own bytes.
func (l *lowerer) hasSeparateParts(t typ) bool {
	return l.anyPart(t, func(d *derived) bool { return d.Active || slices.ContainsFunc(d.components, component.isSeparate) })
}

func (c component) isSeparate() bool {
	return c.Has(syntax.Allocatable | syntax.Pointer | syntax.External)
}

// unmappable says why no data clause can name a variable, if none can.
func (l *lowerer) unmappable(sym *symbol) string {
	e := sym.entity
	t, _ := l.storageOf(sym)
	switch {
	case t.category == 0 || t.category == syntax.Character || e.Type != nil && e.Type.Class:
		return "has a type whose size is not fixed"
	case e.Has(syntax.Pointer):
		return "is a pointer, whose target may have gaps or other names"
	case e.Has(syntax.Equivalenced):
		return "is in an equivalence"
	case e.Has(syntax.Optional):
		return "is optional"
	case e.Has(syntax.PerThread | syntax.Volatile):
		return "is threadprivate or volatile"
	case e.Dims == nil && e.Has(syntax.Allocatable):
		return "is an allocatable scalar"
	case sym.hasUnknownSize():
		return "is declared without its size"
	case e.Dims != nil && l.hasSeparateParts(t):
		return "is an array of structures with allocatable or pointer components"
	}
	return ""
}

// hasUnknownSize is true of a dummy a(*), and of a(1), which old programs write for that.
func (s *symbol) hasUnknownSize() bool {
	dims := s.entity.Dims
	return s.isDummy() && dims != nil && dims[len(dims)-1].To != nil && slices.Contains([]string{"*", "..", "1"}, dims[len(dims)-1].To.Text())
}

// hasAssumedShape is true of a function's result too, which gfortran writes straight to the section that it is assigned to.
func (s *symbol) hasAssumedShape() bool {
	e := s.entity
	return e.Dims != nil && (e.Dims[0].To == nil || s.name == s.scope.unit.Result) && !e.Has(syntax.Allocatable|syntax.Pointer)
}

// describe adds a variable that a clause can name to a procedure's, with its allocatable components.
func (o *Outliner) describe(all map[outline.Key]outline.Variable, top *scope, sym *symbol, name string) {
	l, e := o.lowerer, sym.entity
	t, _ := l.storageOf(sym)
	jumps := o.jumpsIn(top.unit)
	v := outline.Variable{
		Name: name, InCommon: sym.inCommon(), Parent: l.hasSeparateParts(t), AssumedShape: sym.hasAssumedShape() && !e.Has(syntax.Contiguous),
		Holdable: (e.Dims != nil || t.def != nil) && sym.scope.isUnit() && !e.Has(syntax.Target|syntax.InNamelist|syntax.Bound) && !sym.inCommon() && !hidden(top.unit, name),
		// A goto can make a loop that the outline does not show.
		Local:  sym.scope == top && sym.isLocal() && !l.startsDefined(t) && len(jumps.to) == 0 && !jumps.anywhere,
		Shared: !sym.isLocal() && !sym.isDummy() || sym.scope != top || top.survey().shared[sym.name],
	}
	all[sym.key()] = v
	if !v.Parent {
		return
	}
	for _, c := range t.def.components {
		if l.isMappable(c, top) {
			all[sym.key().Component(c.Name, true)] = outline.Variable{Name: name + "%" + c.Name, Holdable: v.Holdable, Shared: v.Shared}
		}
	}
}

// isMappable reports whether a component has memory of its own that a clause in a scope can name.
func (l *lowerer) isMappable(c component, in *scope) bool {
	return c.Has(syntax.Allocatable) && c.Dims != nil && (!c.Has(syntax.Private) || in.isIn(c.scope.unit.Name)) && !c.Type.Class &&
		l.inScope(c.scope, func() { l.need(l.isPlain(l.typeOf(c.Entity, c.scope)), "") }) == nil
}

// hidden reports whether a construct in a procedure may give a name another meaning.
func hidden(u *syntax.Unit, name string) bool {
	for s := range syntax.Walk(u.Body) {
		if b, ok := s.(*syntax.Block); ok && (b.Entities[name] != nil || b.Uses != nil || b.Unread != nil ||
			slices.ContainsFunc(b.Associations, func(a syntax.Arg) bool { return a.Keyword == name })) {
			return true
		}
	}
	return false
}

// holdable returns the arrays and structures that a procedure can name. It may hold them for its callees' sake alone.
func (o *Outliner) holdable(top *scope) map[outline.Key]outline.Variable {
	l, all := o.lowerer, map[outline.Key]outline.Variable{}
	if top.unclear() {
		return all
	}
	var names []string
	seen := map[*scope]bool{}
	var gather func(s *scope)
	gather = func(s *scope) {
		if s == nil || seen[s] {
			return
		}
		seen[s] = true
		for name, e := range s.Entities {
			if e.Dims != nil || e.Type != nil && e.Type.Category == syntax.Derived {
				names = append(names, name)
			}
		}
		for _, use := range s.Uses {
			for local := range use.Names {
				names = append(names, local)
			}
			if !use.Only {
				gather(l.module(use.Module))
			}
		}
		gather(s.host)
	}
	gather(top)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		sym := l.find(top, name)
		if !sym.isVariable() || sym.scope.unclear() || l.isAmbiguous(top, name) {
			continue
		}
		if t, _ := l.storageOf(sym); (sym.entity.Dims != nil || t.def != nil) && l.unmappable(sym) == "" {
			o.describe(all, top, sym, name)
		}
	}
	return all
}

// isAmbiguous reports whether two modules give a name different meanings, which is allowed until it is used.
func (l *lowerer) isAmbiguous(from *scope, name string) (ambiguous bool) {
	meant := l.find(from, name)
	for s := from; s != nil && s.own(name) == nil; s = s.host {
		l.used(s, name, func(m *scope, original string) {
			other := l.visible(m, original)
			ambiguous = ambiguous || other != nil && !other.scope.foreign && (other != meant || l.isAmbiguous(m, original))
		})
	}
	return ambiguous
}
