package fortran

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
	"heddle/internal/outline"
)

func refuse(code, help, format string, args ...any) *ir.Obstacle {
	return &ir.Obstacle{Code: code, Message: fmt.Sprintf(format, args...), Help: help}
}

// rearranging matches what keeps an array statement from working on each element by itself.
var rearranging = regexp.MustCompile(`\(/|\[|\b(?:sum|product|m(?:ax|in)(?:val|loc)|any|all|count|dot_product|transpose|spread|reshape|cshift|eoshift)\(`)

// Takes says why no directive can stand at a site, if none can.
func (o *Outliner) Takes(site *ir.Site) *ir.Obstacle {
	place := o.PlaceOf(site)
	loop, _ := place.Stmt.(*syntax.Do)
	branch, _ := place.Stmt.(*syntax.If)
	switch {
	case place.Pure:
		return refuse("pure", "", "directives are not allowed in a pure procedure or in 'do concurrent'")
	case loop != nil && loop.Concurrent:
		return refuse("concurrent", "write it as do loops", "gfortran takes no directive on 'do concurrent'")
	case loop != nil && loop.Indices == nil:
		return refuse("uncounted", "write it with a counter", "a directive needs a do loop with a counter")
	case !o.isOpen(place.Stmt) || branch != nil && !branch.Masks || o.IsLoop(site) && o.margins.hidesLoop(loop.Line):
		return refuse("no-line", "give it lines of its own in this file",
			"no line can go before and after it: it shares a line or its end with another statement, or comes from a macro or an included file")
	case o.jumpsIn(place.scope.unit).cross(place.Stmt):
		return refuse("jump", "", "a jump may enter or leave it")
	case !o.IsLoop(site) && (o.callsAny(site) || o.anyLine(site, rearranging.MatchString)):
		return refuse("array-statement", "write it as do loops", "the compiler shares out only array statements that work on each element by itself")
	}
	return nil
}

// callsAny reports whether a site calls one of the program's procedures or statement functions.
func (o *Outliner) callsAny(site *ir.Site) bool {
	_, symbols := o.mentioned(site)
	return len(site.Inlined) > 0 || slices.ContainsFunc(symbols, func(sym *symbol) bool { return o.lowerer.formula(sym) != nil })
}

func (o *Outliner) anyLine(site *ir.Site, test func(string) bool) bool {
	return slices.ContainsFunc(o.Lines[site.Span.Start:site.Span.End], func(line *syntax.Line) bool { return test(line.Text) })
}

// Merges reports whether a site uses the intrinsic merge, which the IR does not tell from max and min.
func (o *Outliner) Merges(site *ir.Site) bool {
	return o.anyLine(site, func(text string) bool { return strings.Contains(text, "merge(") })
}

// IsLoop reports whether a site is a do loop, and not an array statement.
func (o *Outliner) IsLoop(site *ir.Site) bool {
	loop, ok := o.PlaceOf(site).Stmt.(*syntax.Do)
	return ok && !loop.Forall
}

// Encloses reports whether a loop holds nothing but another, which has a counter.
func (o *Outliner) Encloses(outer, inner *ir.Site) bool {
	body := o.PlaceOf(outer).Stmt.(*syntax.Do).Body
	loop, ok := body[0].(*syntax.Do)
	return ok && body[0] == o.PlaceOf(inner).Stmt && loop.Indices != nil && !loop.Concurrent && !loop.Forall && loop.Label == 0 &&
		(len(body) == 1 || len(body) == 2 && isEmpty(body[1]) && o.jumpsIn(o.PlaceOf(outer).scope.unit).to[body[1].Head().Label] == 0)
}

func isEmpty(s syntax.Stmt) bool {
	_, empty := s.(*syntax.Continue)
	return empty
}

// Control returns the counter and bounds of a loop, or "" if they hold a string, which could not be broken over lines.
func (o *Outliner) Control(site *ir.Site) string {
	index := o.PlaceOf(site).Stmt.(*syntax.Do).Indices[0]
	text := index.Name + " = " + index.From.Text() + ", " + index.To.Text()
	if index.Step != nil {
		text += ", " + index.Step.Text()
	}
	if strings.ContainsAny(text, `'"`) {
		return ""
	}
	return text
}

// mentioned returns the symbols that a site's text names, by those names.
func (o *Outliner) mentioned(site *ir.Site) (names []string, symbols []*symbol) {
	place := o.PlaceOf(site)
	for s := range syntax.Walk([]syntax.Stmt{place.Stmt}) {
		for _, name := range syntax.Mentions(s) {
			in := o.scopes[s]
			if in == nil {
				in = place.scope
			}
			// What a construct within the site declares is no concern of its directive.
			if sym := o.lowerer.find(in, name); sym == o.lowerer.find(place.scope, name) && !slices.Contains(names, name) {
				names, symbols = append(names, name), append(symbols, sym)
			}
		}
	}
	return names, symbols
}

// Whole is a variable as a clause sees it. Wholes compare with ==.
type Whole struct {
	Name string
	// Rank is that of an array. A Structure has components.
	Rank                        int
	Logical, Complex, Structure bool
	// Bytes is 0 if its size is not constant. With OnHeap set, its private copies take no stack.
	Bytes  int64
	OnHeap bool
	// Shared says why threads cannot have copies of their own, if they cannot.
	Shared string

	root *symbol
}

// WholeOf returns the variable that v is, or is part of. It reports false for a variable of heddle's own or of a callee.
func (o *Outliner) WholeOf(site *ir.Site, v *ir.Var) (Whole, bool) {
	if v.PartOf != nil {
		v = v.PartOf
	}
	h, l := o.handles[v], o.lowerer
	if h == nil {
		return Whole{Name: v.Name}, false
	}
	root := h.root
	e := root.entity
	t, bytes := l.storageOf(root)
	w := Whole{
		Name: root.name, root: root, Rank: len(e.Dims), Bytes: bytes, OnHeap: e.Has(syntax.Allocatable),
		Logical: t.category == syntax.Logical, Complex: t.category == syntax.Complex, Structure: t.def != nil,
	}
	ways := 0
	names, symbols := o.mentioned(site)
	for n, sym := range symbols {
		if sym.storage() == root {
			w.Name, e, ways = names[n], sym.entity, ways+1
		}
		if slices.ContainsFunc(l.reachedBy(sym)[1:], func(other *symbol) bool { return other.storage() == root }) {
			ways += 2
		}
	}
	switch {
	case o.PlaceOf(site).indirect[root]:
		w.Shared = "a procedure that it calls would not see a private copy"
	case ways != 1 || !root.scope.isUnit() && root.scope.Entities[root.name] == nil:
		w.Shared = "it has another name, in an associate construct or a statement function"
	case e.Has(syntax.Pointer | syntax.Equivalenced | syntax.InNamelist | syntax.Optional), e.Type != nil && e.Type.Class:
		w.Shared = "it is a pointer, optional, polymorphic, or in an equivalence or a namelist"
	case root.hasUnknownSize() || root.hasAssumedShape():
		w.Shared = "it is declared without its size"
	case l.hasSeparateParts(t):
		w.Shared = "it has allocatable or pointer components"
	}
	return w, true
}

// AssignsOnly reports whether a site changes a variable only where it names it as the target of an assignment or as a counter.
func (o *Outliner) AssignsOnly(site *ir.Site, w Whole) bool {
	for s := range syntax.Walk([]syntax.Stmt{o.PlaceOf(site).Stmt}) {
		if block, ok := s.(*syntax.Block); ok && slices.Contains(mayDefine(block), w.Name) {
			return false
		}
	}
	return true
}

// Hides reports whether the program may have a meaning of its own for the name of an intrinsic.
func (o *Outliner) Hides(site *ir.Site, name string) bool {
	if !unicode.IsLetter(rune(name[0])) {
		return false
	}
	sym := o.lowerer.find(o.PlaceOf(site).scope, name)
	declared := sym.scope.Entities[name]
	return declared != nil && !declared.Has(syntax.Intrinsic) || sym.entity == nil || sym.value != nil
}

// Spell returns an integer as text at a site can have it, or "".
func (o *Outliner) Spell(site *ir.Site, v *ir.Var) string {
	r, ok := o.Reach(site, v, "")
	if !ok || r.Use != "" || r.Next != "" || slices.ContainsFunc(r.Requires, func(text string) bool { return !strings.Contains(text, "allocated") }) {
		return ""
	}
	if inquiry, ok := strings.CutPrefix(r.Text, Intrinsic); ok {
		name, _, _ := strings.Cut(inquiry, "(")
		if o.Hides(site, name) {
			return ""
		}
		return strings.Replace(inquiry, ",kind=8", "", 1)
	}
	return r.Text
}

// Map gives a kernel its data, from what the nest does with each variable. It has copies of its own of some.
func (o *Outliner) Map(site *ir.Site, k *outline.Kernel, used map[*ir.Var]outline.Datum, own []Whole) *ir.Obstacle {
	l, at := o.lowerer, o.PlaceOf(site).scope
	top := at.procedureScope()
	all := map[outline.Key]outline.Variable{}
	names, symbols := o.mentioned(site)
	for n, sym := range symbols {
		name := names[n]
		cannot := func(why string) *ir.Obstacle {
			return refuse("device-data", "", "no data clause can copy '%s', which %s", name, why)
		}
		if len(l.reachedBy(sym)) > 1 && l.formula(sym) == nil || !sym.scope.isUnit() && sym.scope.Entities[name] == nil {
			return cannot("is an associate name")
		}
		for _, other := range l.reachedBy(sym)[1:] {
			if other.isVariable() && other.value != nil && (other.entity.Dims != nil || other.isDummy() || other.value.t.def != nil) && !slices.Contains(symbols, other) {
				return refuse("device-data", "", "only the statement function '%s' names '%s'", name, other.name)
			}
		}
		if at := slices.IndexFunc(l.reachedBy(sym), (*symbol).isTable); at >= 0 {
			k.Constant = l.reachedBy(sym)[at].name
		}
		if sym.isVariable() && sym.scope == top && top.survey().shared[sym.name] {
			return refuse("device-data", "pass it to them as an argument",
				"'%s' is shared with contained procedures, and gfortran would map all such variables as one", name)
		}
		if !sym.isVariable() || sym.value == nil || slices.ContainsFunc(own, func(w Whole) bool { return w.root == sym.storage() }) {
			continue
		}
		if why := l.unmappable(sym); why != "" {
			return cannot(why)
		}
		if sym.scope.isUnit() && l.find(top, name) != sym {
			return cannot("has that name only within a block")
		}
		o.describe(all, top, sym, name)
		data := []outline.Datum{{Key: sym.key()}}
		for _, v := range slices.SortedFunc(maps.Keys(used), func(a, b *ir.Var) int { return cmp.Compare(a.ID, b.ID) }) {
			h := o.handles[v]
			if v.PartOf != nil {
				h = o.handles[v.PartOf]
			}
			if h == nil || h.root != sym.storage() {
				continue
			}
			key, ok := o.memoryOf(sym, h.path)
			if _, nameable := all[key]; !ok || !nameable {
				return refuse("device-data", "", "no data clause can copy '%s'", strings.ReplaceAll(h.path, self, name))
			}
			at := slices.IndexFunc(data, func(d outline.Datum) bool { return d.Key == key })
			if at < 0 {
				at, data = len(data), append(data, outline.Datum{Key: key})
			}
			data[at].Written, data[at].SlicedBy = data[at].Written || used[v].Written, cmp.Or(data[at].SlicedBy, used[v].SlicedBy)
		}
		if sym.entity.Dims == nil && sym.value.t.def == nil && !data[0].Written {
			k.Values = append(k.Values, sym.key())
		} else {
			k.Data = append(k.Data, data...)
		}
	}
	if o.named[top.unit] == nil {
		o.named[top.unit] = all
	}
	maps.Copy(o.named[top.unit], all)
	return nil
}

// memoryOf returns the key of the memory in which a part of a variable lies: its own, or that of one of its components.
func (o *Outliner) memoryOf(sym *symbol, path string) (key outline.Key, ok bool) {
	l, t := o.lowerer, sym.value.t
	key = sym.key()
	failure := l.inScope(sym.scope, func() {
		for depth, name := range strings.Split(path, "%")[1:] {
			if t.def == nil { // a part of a complex number
				return
			}
			c := l.component(t.def, name)
			if t = l.typeOf(c.Entity, c.scope); c.isSeparate() {
				l.need(depth == 0, "")
				key = key.Component(name, true)
			}
		}
	})
	return key, failure == nil
}
