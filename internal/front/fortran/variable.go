package fortran

import (
	"fmt"
	"slices"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// known returns what a name stands for in the scope at hand, if its declaration was read.
func (l *lowerer) known(name string) *symbol {
	sym := l.find(l.scope, name)
	if s := sym.scope; s.foreign {
		panic(l.obstacle("module", "build that module with 'heddle fc', or name the directory of its source with --sources",
			"'%s' may come from the module '%s', whose source heddle has not seen", name, s.unit.Name))
	} else if s.Unread != nil {
		panic(l.obstacle("unreadable", "", "'%s' may be declared at %s, which heddle could not read", name, s.Unread.Pos))
	}
	return sym
}

// valueOf returns the variable or constant that a symbol stands for, under the given name.
func (l *lowerer) valueOf(sym *symbol, name string) value {
	if sym.failure != nil {
		panic(l.obstacle(sym.failure.Code, sym.failure.Help, "%s", sym.failure.Message))
	}
	if sym.value == nil {
		sym.failure = l.obstacle("unsupported", "", "the declaration of '%s' depends on itself", name)
		var v value
		if sym.failure = l.try(func() {
			prologue := l.within(sym.scope, func() { v = l.declare(sym) })
			sym.scope.prologue = append(sym.scope.prologue, prologue...)
		}); sym.failure != nil {
			panic(sym.failure)
		}
		sym.value = &v
	}
	// gfortran makes such a variable the block's own, if it first meets it there.
	l.need(sym.entity.Type != nil || sym.scope.Entities[name] != nil || !sym.scope.isUnit() || !l.firstMetInBlock(name),
		"'%s', which is implicitly typed within a block", name)
	if storage := sym.storage(); !l.scope.inlined && !slices.Contains(storage.aliases, name) {
		storage.aliases = append(storage.aliases, name)
	} else if l.scope.inlined && (!sym.scope.inlined || sym.same != nil) && !sym.entity.Has(syntax.Parameter) {
		for _, site := range l.open {
			l.file.PlaceOf(site).indirect[storage] = true
		}
	}
	return *sym.value
}

// firstMetInBlock reports whether the procedure at hand first uses a name within a block or associate construct.
func (l *lowerer) firstMetInBlock(name string) bool {
	if l.scope.isUnit() {
		return false
	}
	var last *syntax.Line
	for s := range syntax.Walk(l.scope.unit.Body) {
		if slices.Contains(syntax.Mentions(s), name) {
			return last != nil && s.Head().Index < last.Index
		}
		if block, ok := s.(*syntax.Block); ok && (last == nil || last.Index < block.Last.Index) {
			last = block.Last
		}
	}
	return false
}

// declare makes the value of a symbol, within its own scope.
func (l *lowerer) declare(sym *symbol) value {
	if sym.make != nil {
		return sym.make()
	}
	s, e := sym.scope, sym.entity
	l.need(!e.Has(syntax.Volatile), "'%s', which may change at any time", e.Name)
	t := l.typeOf(e, s)
	block, inCommon := s.commonOf(e.Name)
	isDummy, isResult := s.isDummy(e.Name), s.isUnit() && e.Name == s.unit.Result
	saved := !isDummy && !isResult && (e.Has(syntax.Saved) || e.Init != nil || (s.AllSaved || s.source.Dialect.Saves) && !l.isAutomatic(e))
	o := object{root: sym, path: self, static: s.isModule() || saved || inCommon, dummy: isDummy, aliased: e.Has(syntax.Equivalenced)}
	switch {
	case e.Has(syntax.Parameter):
		return l.parameter(o, t)
	case inCommon:
		o.aliased = slices.ContainsFunc(s.Commons[block], func(name string) bool { return s.Entities[name].Has(syntax.Equivalenced) })
		return l.shared(l.placeInCommon(block, e.Name), o, t)
	case o.static && !s.isModule():
		l.need(!s.inlined || !o.aliased, "the equivalence of '%s'", e.Name)
		return l.shared(fmt.Sprintf("%p", s.Spec)+e.Name, o, t)
	case s.inlined:
		return l.local(e, t)
	}
	o.fixed = isDummy && e.Has(syntax.IntentIn)
	o.static = o.static || isResult || isDummy && !e.Has(syntax.IntentIn|syntax.Value) || e.Has(syntax.InNamelist) || s.survey().shared[e.Name]
	return l.named(o, e, t, s)
}

func (l *lowerer) isAutomatic(e *syntax.Entity) bool {
	return !e.Has(syntax.Allocatable|syntax.Pointer) && l.try(func() { l.constantShape(e, l.scope) }) != nil
}

// shared returns a variable that other procedures, or other calls of this one, have too.
func (l *lowerer) shared(key string, o object, t typ) value {
	if l.statics[key] == nil {
		v := l.named(o, o.root.entity, t, l.scope)
		l.statics[key], o.root.value = o.root, &v
	}
	o.root.same = l.statics[key]
	return *o.root.same.value
}

// placeInCommon returns a key for a member of a common block. All that one region sees must lay the block out alike.
func (l *lowerer) placeInCommon(block, name string) (key string) {
	s, layout := l.scope, block
	for _, member := range s.Commons[block] {
		e := s.Entities[member]
		layout += fmt.Sprint("/", l.typeOf(e, s), e.Attributes&(syntax.Equivalenced|syntax.Target|syntax.Pointer))
		for _, a := range l.constantShape(e, s) {
			layout += " " + ir.Key(a.lower) + ir.Key(a.count)
		}
		if member == name {
			key = layout
		}
	}
	if l.commons[block] == "" {
		l.commons[block] = layout
	}
	l.need(l.commons[block] == layout, "the common block /%s/, which procedures lay out differently", block)
	return key + " of " + layout
}

// local returns a variable of an inlined procedure.
func (l *lowerer) local(e *syntax.Entity, t typ) value {
	l.need(!e.Has(syntax.Equivalenced|syntax.Pointer|syntax.Allocatable), "the callee's '%s', which is allocatable, a pointer or in an equivalence", e.Name)
	v := l.scratch(e.Name, t, l.heldShape(e))
	l.initialize(v)
	return v
}

// declaredShape evaluates the bounds of an array. What they leave open is nil, but for a lower bound of 1.
func (l *lowerer) declaredShape(e *syntax.Entity) (shape []axis) {
	for _, dim := range e.Dims {
		shape = append(shape, l.declaredAxis(dim))
	}
	return shape
}

func (l *lowerer) declaredAxis(dim *syntax.Triplet) axis {
	a := axis{lower: one}
	if dim.From != nil {
		a.lower = ir.Tidy(l.long(l.expr(dim.From)))
	}
	l.need(dim.To == nil || dim.To.Text() != "..", "an array of any rank")
	if dim.To != nil && dim.To.Text() != "*" {
		a.count = ir.Tidy(ir.Plus(ir.Minus(l.long(l.expr(dim.To)), a.lower), one))
	}
	return a
}

// heldShape is declaredShape with the values that the bounds have now.
func (l *lowerer) heldShape(e *syntax.Entity) []axis {
	shape := l.declaredShape(e)
	for d, a := range shape {
		if shape[d].lower = l.hold(a.lower); a.count != nil {
			shape[d].count = l.hold(a.count)
		}
	}
	return shape
}

// mostChosen bounds the elements of a constant array that are picked by comparisons, and not read from memory.
const mostChosen = 16

func (l *lowerer) parameter(o object, t typ) value {
	e := o.root.entity
	if t.category == syntax.Character {
		return unusable(t, len(e.Dims))
	}
	var constant value
	failure := l.try(func() {
		l.need(len(l.collect(func() { constant = l.converted(l.expr(e.Init), t) })) == 0, "the constant '%s'", e.Name)
	})
	if e.Dims == nil && failure != nil {
		panic(failure)
	}
	if e.Dims == nil {
		return constant
	}
	o.static, o.constant = true, true
	inMemory := l.named(o, e, t, l.scope)
	v := value{t: t, shape: inMemory.shape}
	if last := len(v.shape) - 1; v.shape[last].count == nil && len(constant.shape) == len(v.shape) {
		v.shape[last].count = constant.shape[last].count
	}
	v.element = func(at []ir.Expr) (element value) {
		if failure != nil || l.try(func() { element = l.at(constant, at) }) != nil {
			return l.at(inMemory, at)
		}
		return element
	}
	return v
}
