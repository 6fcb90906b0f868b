package model

import (
	"slices"

	"heddle/internal/ir"
)

// reshape turns each loop that walks a whole grid with one counter into a loop over rows and one
// over columns, where the region also uses the grid as a[i*n+j]. Otherwise the counter would be
// taken for a column, and the guard would always fail.
func (m *Model) reshape() {
	const mostDimensions = 3
	for range mostDimensions {
		grids := map[string]*Array{}
		for _, a := range m.collect(m.Top, m.Body) {
			if place, ok := a.Place.(*ir.Load); ok {
				if grids[arrayKey(place)] == nil {
					grids[arrayKey(place)] = &Array{T: place.T}
				}
				grid := grids[arrayKey(place)]
				grid.accesses, grid.written = append(grid.accesses, a), grid.written || a.Write
			}
		}
		changed := false
		m.Body = ir.Rewrite(m.Body, func(s ir.Stmt) []ir.Stmt {
			if loop, ok := s.(*ir.For); ok {
				if nest := m.byRows(loop, grids); nest != nil {
					s, changed = nest, true
				}
			}
			return []ir.Stmt{s}
		})
		if !changed {
			return
		}
	}
}

// byRows returns a loop as two, or nil.
func (m *Model) byRows(loop *ir.For, grids map[string]*Array) *ir.For {
	if !m.Fixed(ir.Plus(loop.Lo, loop.Hi)) {
		return nil
	}
	count := ir.PolyOf(ir.Minus(loop.Hi, loop.Lo), nil)
	for e := range ir.Exprs(loop.Body) {
		place, ok := e.(*ir.Load)
		if !ok || grids[arrayKey(place)] == nil || !grids[arrayKey(place)].written {
			continue
		}
		grid, size := grids[arrayKey(place)], ir.NewTerm(int64(place.T.Size))
		slope, rest := ir.PathOf(place.Addr).Bytes(nil).Split(loop.Counter)
		if !slope.Equal(size) {
			continue
		}
		if grid.dims == nil {
			grid.dims = m.dimensions(grid, true)
		}
		for d, dim := range grid.dims[:len(grid.dims)-1] {
			length, _ := dim.stride.Divide(size)
			rows, left := count.Divide(length)
			if n, constant := rows.Constant(); ir.Is(loop.Lo, 0) && len(left) == 0 && (!constant || n > 1) {
				return m.asRows(loop, grids, grid.dims, d, rows.Expr())
			}
			if _, constant := count.Constant(); d > 0 || constant || !m.Fixed(rest.Expr()) || m.sweepsRow(grid, loop) {
				continue
			}
			// It may well be the whole grid, by a length that was worked out earlier.
			if m.Guard.Doubtful = true; ir.Is(loop.Lo, 0) {
				divisor := ir.Apply(ir.Max, length.Expr(), ir.Long(1))
				m.require(&m.Guard.Checks, ir.All(ir.Apply(ir.Eq, divisor, length.Expr()), ir.Apply(ir.Eq, ir.Apply(ir.Rem, loop.Hi, divisor), ir.Long(0))),
					"a loop over a whole grid ends with a row")
				return m.asRows(loop, grids, grid.dims, d, m.bind(&m.Guard.Setup, "rows", ir.Apply(ir.Div, loop.Hi, divisor)))
			}
		}
	}
	return nil
}

// sweepsRow reports whether a loop is about as long as a row of the grid, or as a loop along one.
func (m *Model) sweepsRow(grid *Array, loop *ir.For) bool {
	about := func(length ir.Poly) bool {
		_, constant := length.Sub(ir.PolyOf(loop.Hi, nil)).Constant()
		return constant
	}
	size := ir.NewTerm(int64(grid.T.Size))
	return slices.ContainsFunc(grid.dims, func(d dimension) bool {
		length, _ := d.stride.Divide(size)
		return about(length)
	}) || slices.ContainsFunc(grid.accesses, func(a *Access) bool {
		return slices.ContainsFunc(a.Scope.Loops(), func(other *ir.For) bool {
			slope, rest := ir.PathOf(a.Place.(*ir.Load).Addr).Bytes(nil).Split(other.Counter)
			return slope.Equal(size) && !m.Fixed(rest.Expr()) && about(ir.PolyOf(other.Hi, nil))
		})
	})
}

// asRows cuts a loop into the rows that one dimension of a shape counts.
func (m *Model) asRows(loop *ir.For, grids map[string]*Array, shape []dimension, d int, rows ir.Expr) *ir.For {
	lengthIn := func(dims []dimension) ir.Expr {
		length, _ := dims[d].stride.Divide(dims[len(dims)-1].stride)
		return length.Expr()
	}
	length := lengthIn(shape)
	m.require(&m.Guard.Checks, ir.Apply(ir.Ge, length, ir.Long(0)), "")
	row, column := ir.NewVar("row", ir.I64), ir.NewVar("column", ir.I64)
	at := func(length ir.Expr) ir.Bindings {
		return ir.Bindings{loop.Counter: ir.Plus(ir.Apply(ir.Mul, row, length), column)}
	}
	body := ir.ReplaceAll(loop.Body, func(e ir.Expr) ir.Expr {
		dims := m.walked(e, loop, grids)
		if dims == nil {
			return at(length).Lookup(e)
		}
		place, own := e.(*ir.Load), length
		// Images that each have their own width are likely to have the same one.
		if len(dims) == len(shape) && grids[arrayKey(place)].written && !ir.Same(lengthIn(dims), length) {
			own, m.Guard.Doubtful = lengthIn(dims), true
			m.require(&m.Guard.Checks, ir.Apply(ir.Eq, own, length), "grids that one loop walks have rows of one length")
		}
		stride := ir.PolyOf(own, nil).Scale(int64(place.T.Size))
		if !slices.ContainsFunc(dims, func(dim dimension) bool { return !dim.flat && dim.stride.Equal(stride) }) {
			return at(own).In(e)
		}
		// The grid's type has these rows, and a subscript never carries into such a dimension.
		address := withRow(ir.Bindings{loop.Counter: column}.In(place.Addr), column, row, stride.Expr())
		return &ir.Load{Addr: address, T: place.T, Origin: place.Origin}
	})
	return &ir.For{Counter: row, Lo: ir.Long(0), Hi: rows, Site: loop.Site, Body: []ir.Stmt{
		&ir.For{Counter: column, Lo: ir.Long(0), Hi: length, Site: loop.Site, Locals: loop.Locals, Body: body},
	}}
}

// withRow returns an address moved by some rows, ahead of the step that uses the column.
func withRow(address ir.Expr, column, row *ir.Var, stride ir.Expr) ir.Expr {
	if step, ok := address.(*ir.Offset); ok && ir.Uses(address, column) {
		return &ir.Offset{Base: withRow(step.Base, column, row, stride), Index: step.Index, Stride: step.Stride}
	}
	return ir.Advance(address, row, stride)
}

// walked returns the dimensions of a grid, if e is an element of it and each iteration of the loop takes the next.
func (m *Model) walked(e ir.Expr, loop *ir.For, grids map[string]*Array) []dimension {
	place, ok := e.(*ir.Load)
	if !ok || grids[arrayKey(place)] == nil {
		return nil
	}
	path := ir.PathOf(place.Addr)
	if slope, rest := path.Bytes(nil).Split(loop.Counter); !slope.Equal(ir.NewTerm(int64(place.T.Size))) || ir.Uses(rest.Expr(), loop.Counter) || ir.Uses(path.Root, loop.Counter) {
		return nil
	}
	return m.dimensions(grids[arrayKey(place)], true)
}
