package plan

import (
	"fmt"
	"slices"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

// A table is a nest that fills the cells of one array row by row, each cell by an accumulation
// over cells that are already final. Factorizations and interval dynamic programs are such.
//
// Tiles of cells run in waves. Most of a tile's updates read only other tiles, and those run first,
// in register blocks. For the rest each row is swept once: a cell is finished, and then
// all the cells to its right take in the updates that read it, in vectors.
type table struct {
	outer  *ir.For
	parts  []*tablePart
	writes []ir.Poly // the subscripts of a cell, in terms of outer's counter and column
	column *ir.Var
}

// tablePart is one statement of a row.
type tablePart struct {
	columns *ir.For    // nil for a statement about the diagonal cell
	start   *ir.Assign // gives a cell its first value, from outside the table
	finish  []ir.Stmt  // what it does to a cell, its updates aside

	depth   *ir.For
	update  *ir.Assign
	product *product
	// An update reads only finished tiles if, for each of these, at < the tile's first row or column.
	sources []source
}

type source struct {
	at    ir.Poly
	isRow bool
}

func (p *planner) factorize(s *model.Scope, loop *ir.For) []ir.Stmt {
	if p.alone || depth(loop) != 3 || !p.mayReorder(loop) || p.verdict(s, loop).Likely() {
		return nil
	}
	t := p.tableOf(s, p.startsLast(s, p.inPlace(s, withSingleUpdates(loop))))
	if t == nil {
		return nil
	}
	p.threaded(s, loop)
	p.restructured(s, loop, "tiled-table", "its cells are cut into tiles that threads share, and most updates run in register blocks")
	side := ir.Long(p.size(tableSide))
	blockings := map[*tablePart]*blocking{}
	for _, part := range t.parts {
		if part.product != nil {
			blockings[part] = p.blocking(part.product, p.size(tableSide), side)
		}
	}
	return build(func(c *code) {
		rows := c.span(span{loop.Lo, loop.Hi})
		columns := span{c.variable("left", ir.Long(far)), c.variable("right", ir.Long(-far))}
		for _, part := range t.parts {
			c.widen(columns, t.columnsAt(part, rows.lo))
			c.widen(columns, t.columnsAt(part, ir.Minus(rows.hi, one)))
		}
		count := func(s span) ir.Expr { return ir.CeilDiv(ir.Minus(s.hi, s.lo), side) }
		p.waves(c, s, tiles{
			nest: t.outer, rows: count(rows), columns: count(columns), speed: blockedSpeed / 2, plain: t.plainTile,
			spans: func(c *code, down, across ir.Expr) (span, span) {
				strip := func(s span, n ir.Expr) span { return c.span(s.strip(ir.Plus(s.lo, times(n, side)), side)) }
				return strip(rows, down), strip(columns, across)
			},
			run: func(c *code, rows, columns span) { t.tile(c, rows, columns, blockings) },
		})
	})
}

func (t *table) plainTile(rows, columns span) ir.Stmt {
	row := with(t.outer, rows.lo, rows.hi)
	for n, part := range t.parts {
		if stmt := t.outer.Body[n : n+1]; part.columns == nil {
			row.Body = append(row.Body, ir.When(columns.has(t.outer.Counter), stmt)...)
		} else {
			row.Body = append(row.Body, narrowed(stmt, part.columns.Counter, columns)...)
		}
	}
	return row
}

func (t *table) columnsAt(part *tablePart, i ir.Expr) span {
	if part.columns == nil {
		return span{i, ir.Plus(i, one)}
	}
	at := ir.Bindings{t.outer.Counter: i}
	return span{at.In(part.columns.Lo), at.In(part.columns.Hi)}
}

// columnOf returns the column of the cell that a part works on.
func (t *table) columnOf(part *tablePart) *ir.Var {
	if part.columns == nil {
		return t.outer.Counter
	}
	return part.columns.Counter
}

// tableOf matches a nest, or returns nil.
func (p *planner) tableOf(s *model.Scope, outer *ir.For) *table {
	if len(outer.Locals)+len(ir.AssignedBeyond(outer.Body)) > 0 || ir.Has[*ir.While](outer.Body) || ir.Has[*ir.Declare](outer.Body) {
		return nil
	}
	t := &table{outer: outer, column: ir.NewVar("column", ir.I64)}
	owners := map[*ir.Assign]*tablePart{}
	for _, stmt := range outer.Body {
		part := t.partOf(stmt)
		if part == nil {
			return nil
		}
		if start, at := startOf(part.columns); start != nil && at == 0 && !readsOwn(outer, start) {
			part.start, part.finish = start, part.finish[1:]
		}
		t.parts = append(t.parts, part)
		for a := range ir.Each[*ir.Assign]([]ir.Stmt{stmt}) {
			owners[a] = part
		}
	}
	accesses := slices.DeleteFunc(p.Accesses(s, []ir.Stmt{outer}), func(a *model.Access) bool { return a.Scalar() != nil })
	written := slices.DeleteFunc(slices.Clone(accesses), func(a *model.Access) bool { return !a.Write })
	if len(written) == 0 || !slices.ContainsFunc(t.parts, func(part *tablePart) bool { return part.product != nil }) {
		return nil
	}
	accesses = slices.DeleteFunc(accesses, func(a *model.Access) bool { return a.Array != written[0].Array })
	if slices.ContainsFunc(written, func(a *model.Access) bool { return a.Array != written[0].Array }) ||
		slices.ContainsFunc(accesses, func(a *model.Access) bool { return a.Stmt == nil || !a.Exact() }) ||
		!t.findCells(written, owners) {
		return nil
	}
	for _, a := range accesses {
		if part := owners[a.Stmt]; part.updates(a) && !ir.Same(a.Place, part.update.To) && !t.findSource(part, a) {
			return nil
		}
	}
	if !p.keepsOrder(s, t, accesses, owners) {
		return nil
	}
	return t
}

// withSingleUpdates writes the body of each innermost loop as one assignment, where it can.
func withSingleUpdates(nest *ir.For) *ir.For {
	return ir.Rewrite([]ir.Stmt{nest}, func(s ir.Stmt) []ir.Stmt {
		if loop, ok := s.(*ir.For); ok && singleUpdate(loop) != nil {
			loop.Body, loop.Locals = []ir.Stmt{singleUpdate(loop)}, nil
		}
		return []ir.Stmt{s}
	})[0].(*ir.For)
}

// startOf returns the assignment just before the inner loop of a loop, if it starts what that accumulates, and its place in the body.
func startOf(loop *ir.For) (start *ir.Assign, at int) {
	if loop == nil {
		return nil, 0
	}
	if at = slices.IndexFunc(loop.Body, func(s ir.Stmt) bool { return hasLoop(s) }) - 1; at < 0 {
		return nil, 0
	}
	start, _ = loop.Body[at].(*ir.Assign)
	if depth, ok := loop.Body[at+1].(*ir.For); ok && start != nil && singleUpdate(depth) != nil && ir.Same(singleUpdate(depth).To, start.To) {
		return start, at
	}
	return nil, 0
}

func readsOwn(nest *ir.For, a *ir.Assign) bool {
	return (&ir.Writes{Stores: storesOf(nest.Body)}).Changes(a.Value, nil)
}

// startsLast makes each integer extreme that starts from other cells take that value in last,
// since those cells may not be finished when its first updates run.
func (p *planner) startsLast(s *model.Scope, outer *ir.For) *ir.For {
	outer = with(outer, outer.Lo, outer.Hi, slices.Clone(outer.Body)...)
	for i, stmt := range outer.Body {
		columns, _ := stmt.(*ir.For)
		start, at := startOf(columns)
		if start == nil || !readsOwn(outer, start) || start.To.Type().Kind != ir.Int || start.To.Type() == ir.U64 {
			continue
		}
		before, depth := columns.Body[:at], columns.Body[at+1]
		rule, _ := depend.ExtremeOf(singleUpdate(depth.(*ir.For)).Value, start.To)
		inside := p.Enter(p.Enter(s, outer), columns)
		own := p.Accesses(inside, columns.Body[:at+1])
		if rule == nil || len(storesOf(before)) > 0 || slices.ContainsFunc(ir.WritesOf(before).Vars.Sorted(), func(v *ir.Var) bool { return ir.Mentioned([]ir.Stmt{depth})[v] }) ||
			p.Conflicts(own[:len(own)-1], own[len(own)-1:], func(_, _ *model.Access) string { return model.Alike(inside.Loops()) }) {
			continue
		}
		neutral, greatest := start.To.Type().Limits()
		if rule.Op == ir.Lt || rule.Op == ir.Le {
			neutral = greatest
		}
		outer.Body[i] = with(columns, columns.Lo, columns.Hi, slices.Concat(
			[]ir.Stmt{ir.Set(start.To, &ir.Const{T: start.To.Type(), Int: neutral}), depth}, before,
			[]ir.Stmt{ir.Set(start.To, ir.Choose(rule.Takes(start.Value, start.To), start.Value, start.To))}, columns.Body[at+2:])...)
	}
	return outer
}

func (t *table) partOf(stmt ir.Stmt) *tablePart {
	loop, _ := stmt.(*ir.For)
	stores := ir.WritesOf([]ir.Stmt{stmt}).Stores
	if loop == nil || len(stores) == 0 || !ir.Uses(stores[0], loop.Counter) {
		return &tablePart{finish: []ir.Stmt{stmt}}
	}
	part := &tablePart{columns: loop, finish: loop.Body}
	if !linearBounds(loop, t.outer.Counter) {
		return nil
	}
	at := slices.IndexFunc(loop.Body, func(s ir.Stmt) bool { return hasLoop(s) })
	if at < 0 {
		return part
	}
	part.finish = slices.Delete(slices.Clone(loop.Body), at, at+1)
	if part.depth, _ = loop.Body[at].(*ir.For); part.depth == nil || hasLoop(part.finish...) || !linearBounds(part.depth, t.outer.Counter) ||
		slices.ContainsFunc(loop.Locals, func(v *ir.Var) bool { return ir.Mentioned(loop.Body[at : at+1])[v] }) {
		return nil
	}
	for _, bound := range []ir.Expr{part.depth.Lo, part.depth.Hi} {
		if slope, rest := ir.PolyOf(bound, nil).Split(loop.Counter); len(slope) > 0 && !slope.Equal(ir.NewTerm(1)) || ir.Uses(rest.Expr(), loop.Counter) {
			return nil
		}
	}
	if part.update = singleUpdate(part.depth); part.update == nil {
		return nil
	}
	target, _ := part.update.To.(*ir.Load)
	if target == nil || ir.Uses(target, part.depth.Counter) {
		return nil
	}
	// Each tile gives the range of depth.
	part.product = &product{
		target: target, row: t.outer, column: loop, held: ir.NewVar("held", target.T),
		depth: []*ir.For{with(part.depth, everything.lo, everything.hi)},
	}
	if !part.product.separate(part.update.Value) {
		return nil
	}
	return part
}

func (part *tablePart) updates(a *model.Access) bool {
	return part.depth != nil && a.Scope.Loops()[len(a.Scope.Loops())-1].Counter == part.depth.Counter
}

// findCells checks that all parts write the cell of their row and column, and that each subscript follows one of those.
func (t *table) findCells(written []*model.Access, owners map[*ir.Assign]*tablePart) bool {
	in := func(subs []ir.Poly, from, to *ir.Var) (out []ir.Poly) {
		for _, sub := range subs {
			out = append(out, ir.PolyOf(ir.Bindings{from: to}.In(sub.Expr()), nil))
		}
		return out
	}
	for _, a := range written {
		if part := owners[a.Stmt]; part.update != nil {
			t.writes = in(a.Subscripts(), part.columns.Counter, t.column)
		}
	}
	return !slices.ContainsFunc(written, func(a *model.Access) bool {
		return !slices.EqualFunc(a.Subscripts(), in(t.writes, t.column, t.columnOf(owners[a.Stmt])), ir.Poly.Equal)
	})
}

// findSource works out which cell an operand reads, as a row or column that follows the depth.
func (t *table) findSource(part *tablePart, a *model.Access) bool {
	k := part.depth.Counter
	for d, sub := range a.Subscripts() {
		for _, coordinate := range []*ir.Var{t.outer.Counter, t.column} {
			slope, offset := t.writes[d].Split(coordinate)
			sign, _ := slope.Constant()
			at := sub.Sub(offset).Scale(sign)
			rate, rest := at.Split(k)
			if n, _ := rate.Constant(); sign*sign == 1 && n*n == 1 &&
				!slices.ContainsFunc([]*ir.Var{k, t.outer.Counter, t.column, part.columns.Counter}, func(v *ir.Var) bool { return ir.Uses(rest.Expr(), v) }) {
				part.sources = append(part.sources, source{at, coordinate != t.column})
				return true
			}
		}
	}
	return false
}

// keepsOrder checks that tiles and the sweep of a row keep every dependence.
func (p *planner) keepsOrder(s *model.Scope, t *table, accesses []*model.Access, owners map[*ir.Assign]*tablePart) bool {
	for _, part := range t.parts {
		if part.update == nil {
			continue
		}
		// Unless updates commute, those that run ahead must be the first.
		prefix := !boundsFollow(part.depth.Lo, t.outer, part.columns) && !slices.ContainsFunc(part.sources, func(src source) bool {
			rate, _ := src.at.Split(part.depth.Counter)
			return !rate.Equal(ir.NewTerm(1))
		})
		inside := p.Enter(p.Enter(p.Enter(s, t.outer), part.columns), part.depth)
		if !prefix && !p.Commutes(part.update, part.update) || !p.Always(inside, below(part.depth.Counter, part.columns.Counter)) {
			return false
		}
	}
	row := func(side model.Side) string { return side.Of(t.outer) }
	column := func(a *model.Access, side model.Side) string {
		return p.Value(a.Scope, t.columnOf(owners[a.Stmt]), side)
	}
	// In a row, the cell of column k is finished at time 2k, and updates of depth k run at 2k+1.
	time := func(a *model.Access, side model.Side) string {
		if part := owners[a.Stmt]; part.updates(a) {
			return fmt.Sprintf("2*%s + 1", side.Of(part.depth))
		}
		return "2*" + column(a, side)
	}
	whole := func(a *model.Access) *ir.Assign {
		if part := owners[a.Stmt]; part.updates(a) {
			return part.update
		}
		return a.Stmt
	}
	return !p.Conflicts(accesses, accesses, func(a, b *model.Access) string {
		switch {
		case b.Stmt == owners[b.Stmt].start: // it runs before all else in its tile
			return depend.InOrder(s)(a, b)
		case a.Stmt == owners[a.Stmt].start:
			return fmt.Sprintf("%s and %s > %s", depend.InOrder(s)(a, b), column(a, model.First), column(b, model.Second))
		}
		oneCell := ir.Same(a.Place, whole(a).To) && ir.Same(b.Place, whole(b).To)
		late := fmt.Sprintf("%s > %s", time(a, model.First), time(b, model.Second))
		if x, y := owners[a.Stmt], owners[b.Stmt]; x.updates(a) && y.updates(b) && oneCell && x != y {
			late = "true" // each part's updates of a cell run apart
		} else if x.updates(a) && y.updates(b) {
			late = fmt.Sprintf("(%s or %s != %s and %s = %s)", late, column(a, model.First), column(b, model.Second), time(a, model.First), time(b, model.Second))
		}
		if oneCell && p.Commutes(whole(a), whole(b)) {
			late = "false"
		}
		return fmt.Sprintf("%s and %s and (%s > %s or %s = %s and %s)", model.Alike(s.Loops()), model.Earlier(a, b, s),
			column(a, model.First), column(b, model.Second), row(model.First), row(model.Second), late)
	})
}

func boundsFollow(bound ir.Expr, loops ...*ir.For) bool {
	return slices.ContainsFunc(loops, func(l *ir.For) bool { return ir.Uses(bound, l.Counter) })
}

// corners returns the values of a linear bound at the corners of a tile.
func (t *table) corners(part *tablePart, bound ir.Expr, rows, columns span) (values []ir.Expr) {
	for _, i := range []ir.Expr{rows.lo, ir.Minus(rows.hi, one)} {
		for _, j := range []ir.Expr{columns.lo, ir.Minus(columns.hi, one)} {
			value := ir.Bindings{t.outer.Counter: i, part.columns.Counter: j}.In(bound)
			if !slices.ContainsFunc(values, func(e ir.Expr) bool { return ir.Same(e, value) }) {
				values = append(values, value)
			}
		}
	}
	return values
}

// clean returns the depths at which all of a tile's cells have an update, which reads only finished tiles.
func (t *table) clean(c *code, part *tablePart, rows, columns span) span {
	depth := span{greatest(everything.lo, t.corners(part, part.depth.Lo, rows, columns)...), least(columns.lo, t.corners(part, part.depth.Hi, rows, columns)...)}
	for _, src := range part.sources {
		first := map[bool]ir.Expr{true: rows.lo, false: columns.lo}[src.isRow]
		if rate, rest := src.at.Split(part.depth.Counter); rate.Equal(ir.NewTerm(1)) {
			depth.hi = least(depth.hi, ir.Minus(first, rest.Expr()))
		} else {
			depth.lo = greatest(depth.lo, ir.Plus(ir.Minus(rest.Expr(), first), one))
		}
	}
	lo := c.let("clean", least(depth.lo, columns.lo))
	return span{lo, c.let("clean_end", greatest(lo, depth.hi))}
}

func (t *table) tile(c *code, rows, columns span, blockings map[*tablePart]*blocking) {
	for _, part := range t.parts {
		if part.start != nil {
			own := t.columnsAt(part, t.outer.Counter).within(columns)
			c.add(ir.Count(t.outer.Counter, rows.lo, rows.hi, ir.Count(part.columns.Counter, own.lo, own.hi, part.start)))
		}
	}
	clean := map[*tablePart]span{}
	for _, part := range t.parts {
		if part.update != nil {
			clean[part] = t.clean(c, part, rows, columns)
			blockings[part].tile(c, rows, columns, clean[part])
		}
	}
	i := t.outer.Counter
	c.add(ir.Count(i, rows.lo, rows.hi, build(func(c *code) {
		own := map[*tablePart]span{}
		for _, part := range t.parts {
			if own[part] = c.span(t.columnsAt(part, i).within(columns)); part.update == nil {
				continue
			}
			c.when(own[part].inhabited(), func(c *code) {
				at := func(bound, j ir.Expr) ir.Expr { return ir.Bindings{part.columns.Counter: j}.In(bound) }
				ahead := span{at(part.depth.Lo, own[part].lo), least(at(part.depth.Hi, ir.Minus(own[part].hi, one)), columns.lo)}
				for _, depths := range []span{{everything.lo, clean[part].lo}, {clean[part].hi, everything.hi}} {
					depths = depths.within(ahead)
					c.each("k", depths.lo, depths.hi, func(c *code, k ir.Expr) { part.updateRow(c, k, own[part]) })
				}
			})
		}
		c.each("k", columns.lo, columns.hi, func(c *code, k ir.Expr) {
			for _, part := range t.parts {
				finish := part.finish
				if part.columns != nil {
					finish = ir.ReplaceAll(finish, ir.Bindings{part.columns.Counter: k}.Lookup)
				}
				c.add(ir.When(own[part].has(k), finish)...)
			}
			for _, part := range t.parts {
				if part.update != nil {
					part.updateRow(c, k, own[part])
				}
			}
		}).Locals = t.locals()
	})...))
}

func (t *table) locals() (locals []*ir.Var) {
	for _, part := range t.parts {
		if part.columns != nil {
			locals = append(locals, part.columns.Locals...)
		}
	}
	return locals
}

// updateRow runs the updates of depth k, in those of the columns that have one.
func (part *tablePart) updateRow(c *code, k ir.Expr, columns span) {
	j, has := part.columns.Counter, ir.True
	if slope, rest := ir.PolyOf(part.depth.Lo, nil).Split(j); len(slope) > 0 {
		columns.hi = least(columns.hi, ir.Plus(ir.Minus(k, rest.Expr()), one))
	} else {
		has = atMost(part.depth.Lo, k)
	}
	if slope, rest := ir.PolyOf(part.depth.Hi, nil).Split(j); len(slope) > 0 {
		columns.lo = greatest(columns.lo, ir.Plus(ir.Minus(k, rest.Expr()), one))
	} else {
		has = ir.All(has, below(k, part.depth.Hi))
	}
	row := ir.Count(j, columns.lo, columns.hi, ir.ReplaceAll([]ir.Stmt{part.update}, ir.Bindings{part.depth.Counter: k}.Lookup)...)
	row.Vector = true
	c.add(ir.When(has, []ir.Stmt{row})...)
}
