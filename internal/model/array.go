package model

import (
	"cmp"
	"fmt"
	"slices"

	"heddle/internal/ir"
)

// Object is the memory under one root pointer, or under all the pointers in one table of rows.
type Object struct {
	Name   string
	Root   ir.Expr // a fixed pointer; nil for rows
	Arrays []*Array

	table *Array
	span  *Range
}

// Array is the elements of one type in an object, such as one field of each of its structs.
// Different lists of subscripts name different elements.
type Array struct {
	Name   string
	T      ir.Type
	Object *Object // nil for a scalar

	path     ir.Path
	dims     []dimension // those within a row; the table's come before them
	written  bool
	accesses []*Access
	ranges   map[int]*Range
	// splits holds the subscripts of each address, so that they stay the same when a plan changes the loops around it.
	splits map[string][]ir.Poly
}

type dimension struct {
	stride ir.Poly // in bytes
	flat   bool    // the program computes it within a subscript
}

func (o *Object) written() bool {
	return slices.ContainsFunc(o.Arrays, func(a *Array) bool { return a.written })
}

func rootKey(root ir.Expr) string {
	if row, ok := root.(*ir.Load); ok {
		return arrayKey(row) + "→"
	}
	return ir.Key(root)
}

func arrayKey(place *ir.Load) string {
	path := ir.PathOf(place.Addr)
	return fmt.Sprint(rootKey(path.Root), path.Fields, place.T)
}

func obstacleAt(a *Access, code, help, format string, args ...any) *ir.Obstacle {
	o := &ir.Obstacle{Code: code, Message: fmt.Sprintf(format, args...), Help: help}
	if a.Origin != nil {
		o.Places = []ir.Origin{*a.Origin}
	}
	return o
}

// findArrays sorts the region's accesses into arrays, and gives each array its dimensions.
func (m *Model) findArrays() *ir.Obstacle {
	objects := map[string]*Object{}
	var arrays []*Array // tables come before their rows
	for _, a := range slices.Concat(m.early, m.collect(m.Top, m.Body)) {
		load, ok := a.Place.(*ir.Load)
		if !ok {
			continue
		}
		path := ir.PathOf(load.Addr)
		object := objects[rootKey(path.Root)]
		if object == nil {
			object = &Object{Name: ir.Describe(path.Root)}
			if row, ok := path.Root.(*ir.Load); ok && m.arrays[arrayKey(row)] != nil {
				object.table = m.arrays[arrayKey(row)]
				object.Name = "the rows of " + object.table.Name
			} else if object.Root = path.Root; !m.Fixed(path.Root) {
				return obstacleAt(a, "pointer", "index one fixed array instead", "the pointer '%s' changes in a way that heddle cannot follow", object.Name)
			}
			objects[rootKey(path.Root)], m.objects = object, append(m.objects, object)
		}
		array := m.arrays[arrayKey(load)]
		if array == nil {
			array = &Array{Name: object.Name, T: load.T, Object: object, path: path, ranges: map[int]*Range{}}
			m.arrays[arrayKey(load)], object.Arrays, arrays = array, append(object.Arrays, array), append(arrays, array)
		}
		array.accesses, array.written = append(array.accesses, a), array.written || a.Write
	}
	for _, array := range arrays {
		if obstacle := m.shape(array); obstacle != nil {
			return obstacle
		}
	}
	return nil
}

func (m *Model) shape(array *Array) *ir.Obstacle {
	first := array.accesses[0]
	if table := array.Object.table; table != nil && table.written {
		return obstacleAt(first, "pointer", "fill the table of rows in a loop of its own", "the loop changes the pointers in '%s'", table.Name)
	}
	for _, other := range array.Object.Arrays {
		if other != array && array.written && !array.path.Apart(other.path) {
			return obstacleAt(first, "pointer", "", "'%s' is used as more than one type", array.Name)
		}
	}
	array.accesses = Distinct(array.accesses)
	for _, constantStrides := range []bool{true, false} {
		array.dims, array.ranges, array.splits = m.dimensions(array, constantStrides), map[int]*Range{}, map[string][]ir.Poly{}
		for _, a := range array.accesses {
			if _, ok := m.split(a.Scope, array, ir.PathOf(a.Place.(*ir.Load).Addr)); !ok {
				return obstacleAt(a, "pointer", "", "the accesses to '%s' may not be to whole elements", array.Name)
			}
			m.resolve(a)
		}
		if !array.written {
			return nil
		}
		if m.facts.InBounds && !slices.ContainsFunc(array.dims, func(d dimension) bool { return d.flat }) {
			if apart := m.rowsApart(array, false); apart != nil && !ir.Is(apart, 0) {
				m.require(&m.Guard.Checks, apart, "")
			}
			return nil
		}
		if apart := m.rowsApart(array, true); apart != nil && !ir.Is(apart, 0) {
			m.require(&m.Guard.Checks, apart, fmt.Sprintf("the subscripts of '%s' stay within its rows", array.Name))
			return nil
		}
	}
	return obstacleAt(first, "subscript", "", "heddle cannot tell that the subscripts of '%s' stay within its rows", array.Name)
}

// rowsApart returns the condition that different subscripts give different addresses, or nil.
func (m *Model) rowsApart(array *Array, inspect bool) ir.Expr {
	apart, reach := ir.True, ir.Long(array.T.Size)
	for d := len(array.dims) - 1; d > 0; d-- {
		r := m.extent(array, array.tableDims()+d, inspect)
		if r == nil {
			return nil
		}
		width := ir.Apply(ir.Max, ir.Minus(r.Hi, r.Lo), ir.Long(0))
		reach = ir.Plus(reach, ir.Apply(ir.Times, width, magnitude(array.dims[d].stride)))
		apart = ir.All(apart, ir.Apply(ir.Le, reach, magnitude(array.dims[d-1].stride)))
	}
	return apart
}

func magnitude(p ir.Poly) ir.Expr { return ir.Apply(ir.Max, p.Saturating(), p.Scale(-1).Saturating()) }

func (a *Array) tableDims() int {
	if table := a.Object.table; table != nil {
		return table.tableDims() + len(table.dims)
	}
	return 0
}

// byVarying groups the terms of p by their varying factors, and gives each group's fixed coefficient.
func (m *Model) byVarying(p ir.Poly) (coefficients []ir.Poly) {
	var keys []string
	for _, t := range p {
		varying := slices.DeleteFunc(slices.Clone(t.Factors), m.Fixed)
		if len(varying) == 0 {
			continue
		}
		key := ir.Key(ir.NewTerm(1, varying...).Expr())
		if !slices.Contains(keys, key) {
			keys, coefficients = append(keys, key), append(coefficients, nil)
		}
		fixed, _ := t.Without(varying...)
		at := slices.Index(keys, key)
		coefficients[at] = coefficients[at].Add(ir.NewTerm(t.Coef, fixed...))
	}
	return coefficients
}

// leastFlatStride is the smallest constant factor that is read as the length of a row.
const leastFlatStride = 32

// dimensions guesses the strides of an array, largest first. A wrong guess only fails the guard.
func (m *Model) dimensions(array *Array, constantStrides bool) []dimension {
	size := int64(array.T.Size)
	dims := []dimension{{stride: ir.NewTerm(size)}}
	propose := func(stride ir.Poly, flat bool) {
		bytes, constant := stride.Constant()
		if constant && (!constantStrides || bytes <= size) || !m.Fixed(stride.Expr()) {
			return
		}
		if !slices.ContainsFunc(dims, func(d dimension) bool {
			if other, ok := d.stride.Constant(); ok || constant {
				return ok && constant && (bytes == other || max(bytes, other)%min(bytes, other) != 0)
			}
			return ir.NewTerm(1, d.stride[0].Factors...).Equal(ir.NewTerm(1, stride[0].Factors...))
		}) {
			dims = append(dims, dimension{stride, flat})
		}
	}
	var offsets []*ir.Offset
	for _, a := range array.accesses {
		offsets = append(offsets, ir.PathOf(a.Place.(*ir.Load).Addr).Offsets...)
	}
	for _, o := range offsets {
		propose(ir.PolyOf(o.Stride, nil), false)
	}
	var flat []ir.Poly
	for _, o := range offsets {
		coefficients := m.byVarying(ir.PolyOf(o.Index, nil))
		for _, c := range coefficients {
			if n, constant := c.Constant(); !constant {
				flat = append(flat, primitive(c).Mul(ir.PolyOf(o.Stride, nil)))
			} else if n = max(n, -n); len(coefficients) > 1 && n >= leastFlatStride {
				flat = append(flat, ir.PolyOf(o.Stride, nil).Scale(n))
			}
		}
	}
	// Of n and the diagonal's n+1, the row is n.
	slices.SortStableFunc(flat, func(a, b ir.Poly) int { return cmp.Compare(len(a), len(b)) })
	for _, stride := range flat {
		propose(stride, true)
	}
	slices.SortStableFunc(dims, func(a, b dimension) int {
		return cmp.Or(cmp.Compare(len(b.stride[0].Factors), len(a.stride[0].Factors)), cmp.Compare(b.stride[0].Coef, a.stride[0].Coef))
	})
	return dims
}

// primitive divides out the common factor of the coefficients, and makes the first positive.
func primitive(p ir.Poly) ir.Poly {
	common := int64(0)
	for _, t := range p {
		for n := max(t.Coef, -t.Coef); n != 0; {
			common, n = n, common%n
		}
	}
	if p[0].Coef < 0 {
		common = -common
	}
	q, _ := p.Divide(ir.NewTerm(common))
	return q
}

func (m *Model) subscripts(s *Scope, place *ir.Load) (subs []ir.Poly) {
	path, array := ir.PathOf(place.Addr), m.arrays[arrayKey(place)]
	if array.Object.table != nil {
		subs = m.subscripts(s, path.Root.(*ir.Load))
	}
	key := ir.Key(place)
	if array.splits[key] == nil {
		array.splits[key], _ = m.split(s, array, path)
	}
	return append(subs, array.splits[key]...)
}

// split writes a path's distance from its root as one subscript for each dimension.
func (m *Model) split(s *Scope, array *Array, path ir.Path) (subs []ir.Poly, whole bool) {
	dims := array.dims
	subs = make([]ir.Poly, len(dims))
	var left ir.Poly
	for _, o := range path.Offsets {
		stride := ir.PolyOf(o.Stride, nil)
		rest := ir.PolyOf(o.Index, nil).Mul(stride)
		own := slices.IndexFunc(dims, func(d dimension) bool { return d.stride.Equal(stride) })
		for d, dim := range dims {
			if d >= own || dim.flat {
				var q ir.Poly
				q, rest = rest.Divide(dim.stride)
				subs[d] = subs[d].Add(q)
			}
		}
		left = left.Add(rest)
	}
	// Division alone reads a[i*n + n-1] as a[i+1][-1]. Carry, so that a typical subscript lies in its row.
	for d := len(dims) - 1; d > 0; d-- {
		length, rest := dims[d-1].stride.Divide(dims[d].stride)
		if !dims[d-1].flat || len(rest) > 0 {
			continue
		}
		carry := int64(0)
		if n, constant := length.Constant(); constant {
			value := s.Typical(subs[d].Expr(), n/4)
			carry = (value - (value%n+n)%n) / n
		} else if s.Typical(subs[d].Expr(), 1000) < 0 {
			carry = -1
		}
		subs[d], subs[d-1] = subs[d].Sub(length.Scale(carry)), subs[d-1].Add(ir.NewTerm(carry))
	}
	return subs, len(left) == 0
}

// Typical guesses the value of an integer: each loop is halfway, and each unknown has the given value.
func (s *Scope) Typical(e ir.Expr, unknown int64) int64 {
	for _, loop := range slices.Backward(s.Loops()) {
		e = ir.Bindings{loop.Counter: ir.Apply(ir.FloorDiv, ir.Plus(loop.Lo, loop.Hi, ir.Long(-1)), ir.Long(2))}.In(e)
	}
	value, _ := ir.IntValue(ir.Replace(e, func(x ir.Expr) ir.Expr {
		switch x.(type) {
		case *ir.Var, *ir.Load:
			return ir.Number(x.Type(), unknown)
		}
		return nil
	}))
	return value
}
