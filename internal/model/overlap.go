package model

import (
	"slices"
	"strings"

	"heddle/internal/ir"
)

// maxPairs bounds the overlap tests that are written out. Beyond it the runtime sorts the spans.
const maxPairs = 16

// Disjoint is the intrinsic that tests an array of spans: first byte, end, and whether written.
const Disjoint = "heddle.disjoint"

const spanBytes = 24

// guardOverlap checks that nothing written overlaps another object, or a scalar that a pointer could reach.
func (m *Model) guardOverlap(mentioned ir.VarSet) *ir.Obstacle {
	objects := slices.Clone(m.objects)
	scalars := ir.VarSet{}
	for v := range mentioned {
		if v.EntryOf != nil {
			v = v.EntryOf
		}
		if v.Exposed && v.T != ir.Memory && !m.isLocal(v) {
			scalars[v] = true
		}
	}
	for _, v := range scalars.Sorted() {
		objects = append(objects, &Object{
			Name: v.Name, Root: &ir.Addr{Of: v}, span: &Range{ir.Long(0), ir.Long(v.T.Size)},
			Arrays: []*Array{{T: v.T, written: m.writes.Vars[v]}},
		})
	}
	var pairs [][2]*Object
	var tested []*Object
	for i, a := range objects {
		for _, b := range objects[:i+1] {
			if !a.written() && !b.written() || a == b && a.table == nil || m.apart(a, b) {
				continue
			}
			if !m.measurable(a, false) || !m.measurable(b, false) {
				if m.promisedApart(a, b) {
					continue
				}
				if o := m.unmeasurable(a, b); o != nil {
					return o
				}
			}
			pairs = append(pairs, [2]*Object{b, a})
			for _, o := range pairs[len(pairs)-1] {
				if !slices.Contains(tested, o) {
					tested = append(tested, o)
				}
			}
		}
	}
	if pairs == nil {
		return nil
	}
	var names []string
	for _, o := range tested {
		if slices.ContainsFunc(pairs, func(p [2]*Object) bool { return slices.Contains(p[:], o) && !m.unaliased(p[0], p[1]) }) {
			names = append(names, o.quoted())
		}
	}
	why := ""
	if names != nil {
		why = strings.Join(names, ", ") + " do not overlap"
	}
	if len(pairs) > maxPairs || slices.ContainsFunc(tested, func(o *Object) bool { return o.table != nil }) {
		m.sortSpans(tested, why)
		return nil
	}
	for _, pair := range pairs {
		a, b := pair[0].addresses(pair[0].Root), pair[1].addresses(pair[1].Root)
		safe := ir.Fold(ir.OrElse, ir.Apply(ir.Le, a.Hi, b.Lo), ir.Apply(ir.Le, b.Hi, a.Lo), m.inPlace(pair[0], pair[1]), m.inPlace(pair[1], pair[0]))
		m.require(&m.Guard.Checks, safe, why)
	}
	return nil
}

// inPlace returns a condition under which a written object may be the very one that is read.
// That is safe where each element is stored once, and read only to compute what is stored there.
func (m *Model) inPlace(written, read *Object) ir.Expr {
	to, _ := written.Root.(*ir.Var)
	from, _ := read.Root.(*ir.Var)
	if to == nil || from == nil || ir.Has[*ir.Assume](m.Body) || read.written() || len(written.Arrays) != 1 || len(read.Arrays) != 1 {
		return ir.False
	}
	w, r := written.Arrays[0], read.Arrays[0]
	if w.T != r.T || len(w.dims) != len(r.dims) || len(w.path.Fields)+len(r.path.Fields) > 0 {
		return ir.False
	}
	var stores, loads []*Access
	others := false
	for _, a := range slices.Concat(m.early, m.Accesses(m.Top, m.Body)) {
		switch {
		case a.Array == r:
			loads = append(loads, a)
		case a.Write && a.Array == w:
			stores = append(stores, a)
		case a.Write && a.Scalar() == nil:
			others = true
		}
	}
	if len(stores) != 1 {
		return ir.False
	}
	store, loops := stores[0], stores[0].Scope.Loops()
	if !store.Exact() || m.Meet(store, store, "not ("+Alike(loops)+")") || slices.ContainsFunc(loads, func(a *Access) bool {
		// Through a local it can reach another store, which a plan may move.
		return a.Stmt != store.Stmt && (others || a.Order > store.Order || !slices.Equal(a.Scope.Loops(), loops)) ||
			!slices.EqualFunc(a.Subscripts(), store.Subscripts(), ir.Poly.Equal)
	}) {
		return ir.False
	}
	same := ir.Apply(ir.Eq, to, from)
	for d := range w.dims {
		same = ir.All(same, ir.Apply(ir.Eq, w.dims[d].stride.Saturating(), r.dims[d].stride.Saturating()))
	}
	if m.Guard.Aliased == nil {
		m.Guard.Aliased = ir.VarSet{}
	}
	m.Guard.Aliased[to], m.Guard.Aliased[from] = true, true
	return same
}

func (o *Object) quoted() string {
	if o.table != nil {
		return o.Name
	}
	return "'" + o.Name + "'"
}

func (o *Object) addresses(root ir.Expr) *Range {
	return o.span.plus(&Range{ir.To(ir.I64, root), ir.To(ir.I64, root)})
}

// isLocal reports whether a variable's life starts within the region.
func (m *Model) isLocal(v *ir.Var) bool {
	for s := range ir.Stmts(m.Body) {
		d, _ := s.(*ir.Declare)
		if loop, ok := s.(*ir.For); ok && slices.Contains(loop.Locals, v) || d != nil && d.Var == v {
			return true
		}
	}
	return false
}

// owner returns the variable that holds an object's root, or that is the object.
func (o *Object) owner() (v *ir.Var, isObject bool) {
	switch root := o.Root.(type) {
	case *ir.Addr:
		return root.Of, true
	case *ir.Var:
		if root.EntryOf != nil {
			return root.EntryOf, false
		}
		return root, false
	}
	return &ir.Var{}, false
}

// apart reports whether two objects are different variables or allocations.
func (m *Model) apart(a, b *Object) bool {
	x, xIsObject := a.owner()
	y, yIsObject := b.owner()
	return xIsObject && (m.isLocal(x) || m.facts.Dead[x]) || yIsObject && (m.isLocal(y) || m.facts.Dead[y]) ||
		(xIsObject || x.Fresh) && (yIsObject || y.Fresh) && (x != y || xIsObject != yIsObject)
}

// promisedApart reports whether the language forbids an overlap. Programs do break these
// rules, so they count only where a test would need an inspector.
func (m *Model) promisedApart(a, b *Object) bool {
	x, xIsObject := a.owner()
	y, yIsObject := b.owner()
	if m.unaliased(a, b) || x != y && (x.Restrict || xIsObject) && (y.Restrict || yIsObject) {
		return true
	}
	return m.facts.StrictAliasing && !slices.ContainsFunc(a.Arrays, func(p *Array) bool {
		return slices.ContainsFunc(b.Arrays, func(q *Array) bool { return mayAlias(p.T, q.T) })
	})
}

// unaliased reports whether Facts.Unaliased covers two objects. Rows are like the table that owns them.
func (m *Model) unaliased(a, b *Object) bool {
	return m.facts.Unaliased && slices.ContainsFunc([]*Object{a, b}, func(o *Object) bool {
		for o.table != nil {
			o = o.table.Object
		}
		v, _ := o.owner()
		return v.Restrict
	})
}

func mayAlias(a, b ir.Type) bool {
	return a.Size == 1 || b.Size == 1 || a.Kind == b.Kind && a.Size == b.Size ||
		a.IsFloating() && b.IsFloating() && a.Kind != b.Kind
}

func (m *Model) measurable(o *Object, inspect bool) bool {
	if m.Span(o, inspect) == nil {
		return false
	}
	return o.table == nil || m.rows(o, inspect) != nil
}

func (m *Model) unmeasurable(a, b *Object) *ir.Obstacle {
	for _, o := range []*Object{a, b} {
		if !m.measurable(o, true) {
			return obstacleAt(o.Arrays[0].accesses[0], "overlap", "declare the pointers restrict, if they never overlap",
				"%s and %s may overlap, and heddle cannot find which part of %s the loop touches", b.quoted(), a.quoted(), o.quoted())
		}
	}
	return nil
}

// rows returns the subscripts of the table entries through which the region reaches an object.
func (m *Model) rows(o *Object, inspect bool) []*Range {
	rows := make([]*Range, o.Arrays[0].tableDims())
	for _, array := range o.Arrays {
		for d := range rows {
			r := m.extent(array, d, inspect)
			if r == nil {
				return nil
			}
			rows[d] = rows[d].union(r)
		}
	}
	return rows
}

// element returns the place of an array's element.
func (a *Array) element(subs []ir.Expr) ir.Expr {
	address := a.Object.Root
	if table := a.Object.table; table != nil {
		address, subs = table.element(subs[:a.tableDims()]), subs[a.tableDims():]
	}
	bytes := ir.Long(a.path.FieldBytes())
	for d, dim := range a.dims {
		bytes = ir.Plus(bytes, ir.Apply(ir.Mul, subs[d], dim.stride.Expr()))
	}
	return &ir.Load{Addr: ir.Advance(address, bytes, ir.Long(1)), T: a.T}
}

// sortSpans lists the span of every object and row, for the runtime to test.
func (m *Model) sortSpans(objects []*Object, why string) {
	g := &m.Guard
	spans, bytes := ir.NewVar("spans", ir.Ptr), ir.Long(0)
	count := ir.NewVar("count", ir.I64)
	g.Late = append(g.Late, ir.Set(count, ir.Long(0)))
	for _, o := range objects {
		root, entries := o.Root, ir.Long(spanBytes)
		var rows []*Range
		var subs []ir.Expr
		if o.table != nil {
			rows = m.rows(o, true)
			for range rows {
				subs = append(subs, ir.NewVar("row", ir.I64))
			}
			root = o.table.element(subs)
		}
		r, written := o.addresses(root), ir.Long(0)
		if o.written() {
			written = ir.Long(1)
		}
		var add []ir.Stmt
		for i, value := range []ir.Expr{r.Lo, ir.Apply(ir.Max, r.Lo, r.Hi), written} {
			add = append(add, ir.Set(ir.Element(spans, ir.I64, ir.Plus(ir.Apply(ir.Mul, count, ir.Long(3)), ir.Long(i))), value))
		}
		add = append(add, ir.Set(count, ir.Plus(count, ir.Long(1))))
		for d, r := range slices.Backward(rows) {
			add = []ir.Stmt{ir.Count(subs[d].(*ir.Var), r.Lo, ir.Plus(r.Hi, ir.Long(1)), add...)}
			entries = ir.Apply(ir.Times, entries, r.plus(&Range{ir.Long(0), ir.Long(1)}).Bytes())
		}
		g.Late, bytes = append(g.Late, add...), ir.Plus(bytes, entries)
	}
	g.Buffers = append(g.Buffers, Buffer{Var: spans, Bytes: bytes})
	m.require(&g.Late, &ir.Intrinsic{Name: Disjoint, Args: []ir.Expr{spans, count}, T: ir.I32}, why)
}

// DeadOutside reports whether nothing but the loop reads what it leaves in the object.
func (m *Model) DeadOutside(o *Object, loop *ir.For) bool {
	v, isObject := o.owner()
	return isObject && (m.facts.Dead[v] || m.isLocal(v)) && !slices.ContainsFunc(o.Arrays, func(array *Array) bool {
		return slices.ContainsFunc(array.accesses, func(a *Access) bool {
			return !slices.ContainsFunc(a.Scope.Loops(), func(l *ir.For) bool { return l.Counter == loop.Counter })
		})
	}) && m.whole(loop)
}

// whole reports whether a loop still has all the statements that it has in Body.
func (m *Model) whole(loop *ir.For) bool {
	for original := range ir.Each[*ir.For](m.Body) {
		if original.Counter == loop.Counter {
			return len(slices.Collect(ir.Each[*ir.Assign](original.Body))) <= len(slices.Collect(ir.Each[*ir.Assign](loop.Body)))
		}
	}
	return false
}
