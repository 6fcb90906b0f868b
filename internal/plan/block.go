package plan

import (
	"slices"

	"heddle/internal/ir"
)

// blocking is a product with the sizes and memory that it runs with.
//
// A block of the column operands is packed to stay in the second-level cache. For a few rows at
// a time, the row operands are packed to stay in the first, and a block of the target is held in
// registers through the whole depth. Where a block sticks out, its spare lanes repeat real
// ones, so they raise nothing that the program would not.
type blocking struct {
	*product
	lanes, vectors int
	height, width  int     // of the register block
	tileWidth      int     // columns that are packed at once
	capacity       ir.Expr // depth that is packed at once
	packed         map[*ir.Var]ir.Expr
}

const leastTileRows = 48

// blocking makes room for tiles of at least so many columns, if there are as many in all.
func (p *planner) blocking(m *product, leastWidth int, columns ir.Expr) *blocking {
	b := &blocking{product: m, lanes: p.Machine.VectorBytes / widest(m.update), packed: map[*ir.Var]ir.Expr{}}
	b.vectors = p.size(blockVectors)
	spare := p.Machine.Registers - b.vectors*len(m.columns) - len(m.rows) - 1
	b.height, b.width = min(max(spare/b.vectors, 2), p.size(blockRows)), b.vectors*b.lanes
	columnBytes := 0
	for _, o := range m.columns {
		columnBytes += int(o.v.T.Size)
	}
	depth := p.size(packedDepth)
	b.tileWidth = max(p.size(packedKiB)<<10/depth/columnBytes/b.width, leastWidth/b.width+1) * b.width
	b.capacity = greatest(m.innerDepth(), ir.Long(depth))
	for _, o := range slices.Concat(m.rows, m.columns) {
		count := ir.Long(b.tileWidth)
		if p.Fixed(columns) {
			count = clamp(ir.RoundUp(columns, ir.Long(b.width)), zero, count)
		}
		if slices.Contains(m.rows, o) {
			count = ir.Long(b.height)
		}
		b.packed[o.v] = p.buffer("packed", ir.Apply(ir.Times, b.capacity, times(count, ir.Long(o.v.T.Size))), true)
	}
	return b
}

// shareTiles cuts the target into tiles. Their edges fall on those of the register blocks,
// so their number can follow the number of workers without changing any result.
func (p *planner) shareTiles(c *code, b *blocking, total ir.Expr) {
	top, bottom := c.let("top", b.row.Lo), c.let("bottom", b.row.Hi)
	left, right := c.let("left", b.allColumns().lo), c.let("right", b.allColumns().hi)
	batches := one
	for _, loop := range b.batch {
		batches = times(batches, trips(loop))
	}
	batches = c.let("batches", batches)
	c.when(ir.All(below(top, bottom), below(left, right), below(zero, batches), below(zero, b.innerDepth())), func(c *code) {
		rows, columns := ir.Minus(bottom, top), ir.Minus(right, left)
		wanted := one
		if !p.alone {
			perWorker := p.size(tilesPerWorker)
			if b.ragged() {
				perWorker *= 2
			}
			wanted = c.let("wanted", ir.CeilDiv(least(times(p.Workers, ir.Long(perWorker)), p.chunksFor(c, over(total, ir.Long(8)))), batches))
		}
		// More columns of tiles pack the rows again, and more rows of tiles pack the columns again.
		across := greatest(ir.CeilDiv(columns, ir.Long(b.tileWidth)), least(wanted, p.Workers))
		width := c.let("width", ir.RoundUp(ir.CeilDiv(columns, across), ir.Long(b.width)))
		across = c.let("across", ir.CeilDiv(columns, width))
		height := c.let("height", ir.RoundUp(greatest(ir.CeilDiv(rows, ir.CeilDiv(wanted, across)), p.grain(leastTileRows)), ir.Long(b.height)))
		down := c.let("down", ir.CeilDiv(rows, height))
		p.chunks(c, times(batches, down, across), b.ragged(), func(c *code, tile ir.Expr) {
			i, j := c.let("i", ir.Plus(top, times(modulo(tile, down), height))), c.let("j", ir.Plus(left, times(modulo(over(tile, down), across), width)))
			batch := over(tile, times(down, across))
			for _, loop := range b.batch {
				c.set(loop.Counter, ir.Plus(loop.Lo, modulo(batch, trips(loop))))
				batch = over(batch, trips(loop))
			}
			b.tile(c, span{i, c.let("i_end", least(ir.Plus(i, height), bottom))}, span{j, c.let("j_end", least(ir.Plus(j, width), right))}, everything)
		})
	})
}

func (b *blocking) cell(i, j ir.Expr) *ir.Load {
	return ir.Bindings{b.row.Counter: i, b.column.Counter: j}.In(b.target).(*ir.Load)
}

// tile runs the updates that lie within the ranges. There are at most tileWidth columns.
func (b *blocking) tile(c *code, rows, columns, depth span) {
	used := columns
	if b.ragged() {
		used = span{c.variable("used", ir.Long(far)), c.variable("used_end", ir.Long(-far))}
		deep := span{c.variable("deep", ir.Long(far)), c.variable("deep_end", ir.Long(-far))}
		c.each("i", rows.lo, rows.hi, func(c *code, i ir.Expr) {
			own, ownDepth := b.rangeAt(b.column, i).within(columns), b.rangeAt(b.depth[0], i).within(depth)
			c.when(ir.All(own.inhabited(), ownDepth.inhabited()), func(c *code) {
				c.widen(used, own)
				c.widen(deep, ownDepth)
			})
		})
		depth = deep
	} else {
		depth = c.span(b.rangeAt(b.depth[0], zero).within(depth))
	}
	inner := c.let("inner", b.innerDepth())
	step := c.let("step", over(b.capacity, inner))
	// Blocks of depth start at multiples of the step, wherever the tile lies.
	start := depth.lo
	if b.ragged() {
		start = times(ir.Apply(ir.FloorDiv, depth.lo, step), step)
	}
	c.steps("k", start, depth.hi, step, func(c *code, k ir.Expr) {
		pass := blockPass{blocking: b, columns: columns, depth: c.span(span{k, ir.Plus(k, step)}.within(depth))}
		pass.count = c.let("count", times(ir.Minus(pass.depth.hi, pass.depth.lo), inner))
		pass.packColumns(c, used)
		c.steps("i", rows.lo, rows.hi, ir.Long(b.height), func(c *code, i ir.Expr) {
			strip := c.span(rows.strip(i, ir.Long(b.height)))
			pass.packRows(c, strip)
			c.steps("j", columns.lo, used.hi, ir.Long(b.width), func(c *code, j ir.Expr) {
				pass.nextRow = c.let("next_row", rows.nearest(ir.Plus(strip.hi, modulo(over(ir.Minus(j, columns.lo), ir.Long(b.width)), ir.Long(b.height)))))
				pass.block(c, strip, c.span(columns.strip(j, ir.Long(b.width))))
			})
		})
	})
}

// blockPass is one block of depth within a tile.
type blockPass struct {
	*blocking
	columns, depth span
	count          ir.Expr // steps of all depth loops together
	nextRow        ir.Expr // of those that are packed next, the one that this block fetches
}

// overDepth runs the depth loops, the outermost over the range, and gives each step its number in the pass.
func (b blockPass) overDepth(c *code, outer span, body func(c *code, d ir.Expr)) *ir.For {
	d := ir.Minus(b.product.depth[0].Counter, b.depth.lo)
	for _, loop := range b.product.depth[1:] {
		d = ir.Plus(times(d, trips(loop)), ir.Minus(loop.Counter, loop.Lo))
	}
	list := build(func(c *code) { body(c, d) })
	for _, loop := range slices.Backward(b.product.depth[1:]) {
		list = []ir.Stmt{ir.Count(loop.Counter, loop.Lo, loop.Hi, list...)}
	}
	loop := ir.Count(b.product.depth[0].Counter, outer.lo, outer.hi, list...)
	c.add(loop)
	return loop
}

func (b blockPass) packedColumn(o operand, t ir.Type, j, d, lane ir.Expr) ir.Expr {
	panel := ir.Element(b.packed[o.v], o.v.T, times(ir.Minus(j, b.columns.lo), b.count)).Addr
	return &ir.Load{Addr: &ir.Offset{Base: panel, Index: ir.Plus(times(d, ir.Long(b.width)), lane), Stride: ir.Long(t.Size)}, T: t}
}

func (b blockPass) packedRow(o operand, r, d ir.Expr) ir.Expr {
	return ir.Element(b.packed[o.v], o.v.T, ir.Plus(times(r, b.capacity), d))
}

func (b blockPass) packColumns(c *code, used span) {
	width := ir.Long(b.width)
	for _, o := range b.product.columns {
		panels := func(c *code, body func(c *code, j ir.Expr)) { c.steps("j", b.columns.lo, used.hi, width, body) }
		lanes := func(c *code, j, d ir.Expr) {
			copyFrom := func(column func(ir.Expr) ir.Expr) func(*code) {
				return func(c *code) {
					c.each("lane", zero, width, func(c *code, lane ir.Expr) {
						c.set(b.packedColumn(o, o.v.T, j, d, lane), ir.Bindings{b.column.Counter: column(ir.Plus(j, lane))}.In(o.value))
					}).Vector = true
				}
			}
			c.either(used.holds(span{j, ir.Plus(j, width)}), copyFrom(func(j ir.Expr) ir.Expr { return j }), copyFrom(used.nearest))
		}
		if jumps(b.column.Counter, ir.Set(o.v, o.value)) == 0 {
			b.overDepth(c, b.depth, func(c *code, d ir.Expr) { panels(c, func(c *code, j ir.Expr) { lanes(c, j, d) }) })
		} else {
			panels(c, func(c *code, j ir.Expr) { b.overDepth(c, b.depth, func(c *code, d ir.Expr) { lanes(c, j, d) }) })
		}
	}
}

func (b blockPass) packRows(c *code, rows span) {
	c.each("r", zero, ir.Long(b.height), func(c *code, r ir.Expr) {
		i := c.let("i", rows.nearest(ir.Plus(rows.lo, r)))
		needed, depth := ir.True, b.depth
		if b.ragged() {
			needed, depth = b.rangeAt(b.column, i).within(b.columns).inhabited(), b.rangeAt(b.product.depth[0], i).within(depth)
		}
		c.when(needed, func(c *code) {
			b.overDepth(c, depth, func(c *code, d ir.Expr) {
				for _, o := range b.rows {
					c.set(b.packedRow(o, r, d), b.atRow(o.value, i))
				}
			}).Vector = len(b.product.depth) == 1
		})
	})
}

func (b blockPass) block(c *code, rows, columns span) {
	if !b.ragged() {
		b.wholeBlock(c, rows, columns)
		return
	}
	covers := func(i ir.Expr) ir.Expr {
		return ir.All(b.rangeAt(b.column, i).holds(columns), b.rangeAt(b.product.depth[0], i).holds(b.depth))
	}
	c.either(ir.All(covers(rows.lo), covers(ir.Minus(rows.hi, one))),
		func(c *code) { b.wholeBlock(c, rows, columns) },
		func(c *code) {
			c.each("i", rows.lo, rows.hi, func(c *code, i ir.Expr) {
				own, depth := c.span(b.rangeAt(b.column, i).within(columns)), c.span(b.rangeAt(b.product.depth[0], i).within(b.depth))
				c.when(ir.All(own.inhabited(), depth.inhabited()), func(c *code) { b.partOfRow(c, i, ir.Minus(i, rows.lo), columns.lo, own, depth) })
			})
		})
}

// wholeBlock updates every element of a register block, through a copy unless they lie in whole vectors.
func (b blockPass) wholeBlock(c *code, rows, columns span) {
	t, height, width := b.target.T, ir.Long(b.height), ir.Long(b.width)
	copied := c.array("block", b.height*b.width*int(t.Size))
	direct := ir.False
	if contiguous(b.target, b.column.Counter) {
		direct = c.let("direct", ir.All(atMost(ir.Plus(rows.lo, height), rows.hi), atMost(ir.Plus(columns.lo, width), columns.hi)))
	}
	c.when(ir.Prefix(ir.Not, direct), func(c *code) {
		c.each("r", zero, height, func(c *code, r ir.Expr) {
			b.copyIn(c, ir.Element(copied, t, times(r, width)).Addr, rows.nearest(ir.Plus(rows.lo, r)), columns.lo, columns)
		})
	})
	var starts, numbers []ir.Expr
	for r := range b.height {
		start := ir.Choose(direct, b.cell(ir.Plus(rows.lo, ir.Long(r)), columns.lo).Addr, ir.Element(copied, t, ir.Long(r*b.width)).Addr)
		starts, numbers = append(starts, c.let("row", start)), append(numbers, ir.Long(r))
	}
	if contiguous(b.target, b.column.Counter) { // the next block, while this one computes
		for _, start := range starts {
			for line := 0; line < b.width*int(t.Size); line += lineBytes {
				c.add(&ir.Prefetch{Addr: ir.Advance(start, ir.Long(b.width*int(t.Size)+line+lineBytes-1), one)})
			}
		}
	}
	b.accumulate(c, starts, numbers, span{zero, b.count}, func(o operand, d ir.Expr, v int) ir.Expr {
		return b.packedColumn(o, o.v.T.Vector(b.lanes), columns.lo, d, ir.Long(v*b.lanes))
	})
	c.when(ir.Prefix(ir.Not, direct), func(c *code) {
		c.each("i", rows.lo, rows.hi, func(c *code, i ir.Expr) {
			b.copyOut(c, ir.Element(copied, t, times(ir.Minus(i, rows.lo), width)).Addr, i, columns.lo, columns)
		})
	})
}

// partOfRow updates some columns of row i, which is number r of a block that starts at column j.
func (b blockPass) partOfRow(c *code, i, r, j ir.Expr, columns, depth span) {
	t := b.target.T
	maskType := t.Vector(b.lanes).Mask()
	copied, wanted := c.array("row", b.width*int(t.Size)), c.array("wanted", b.width*int(t.Size))
	b.copyIn(c, copied, i, j, columns)
	c.each("lane", zero, ir.Long(b.width), func(c *code, lane ir.Expr) {
		within := columns.has(ir.Plus(j, lane))
		c.set(ir.Element(wanted, maskType.Vector(0), lane), ir.To(maskType.Vector(0), ir.Prefix(ir.Neg, within)))
	})
	steps := span{ir.Minus(depth.lo, b.depth.lo), ir.Minus(depth.hi, b.depth.lo)}
	b.accumulate(c, []ir.Expr{copied}, []ir.Expr{r}, steps, func(o operand, d ir.Expr, v int) ir.Expr {
		vector, lane := o.v.T.Vector(b.lanes), ir.Long(v*b.lanes)
		return &ir.Cond{
			If:   ir.To(vector.Mask(), ir.Element(wanted, maskType, lane)),
			Then: b.packedColumn(o, vector, j, d, lane), Else: ir.To(vector, b.packedColumn(o, o.v.T, j, d, ir.Minus(columns.hi, ir.Plus(j, one)))),
		}
	})
	b.copyOut(c, copied, i, j, columns)
}

// copyIn fills a row of a block that starts at column j. Lanes outside the columns repeat the last.
func (b blockPass) copyIn(c *code, to, i, j ir.Expr, columns span) {
	t, last := b.target.T, c.let("last", b.cell(i, ir.Minus(columns.hi, one)))
	c.each("lane", zero, ir.Long(b.width), func(c *code, lane ir.Expr) { c.set(ir.Element(to, t, lane), last) })
	c.each("j", columns.lo, columns.hi, func(c *code, column ir.Expr) {
		c.set(ir.Element(to, t, ir.Minus(column, j)), b.cell(i, column))
	}).Vector = true
}

func (b blockPass) copyOut(c *code, from, i, j ir.Expr, columns span) {
	c.each("j", columns.lo, columns.hi, func(c *code, column ir.Expr) {
		c.set(b.cell(i, column), ir.Element(from, b.target.T, ir.Minus(column, j)))
	}).Vector = true
}

// accumulate holds the rows that start at the addresses in registers, through the steps of depth.
func (b blockPass) accumulate(c *code, starts, numbers []ir.Expr, steps span, column func(o operand, d ir.Expr, v int) ir.Expr) {
	held := make([][]*ir.Var, len(starts))
	place := func(r, v int) ir.Expr { return ir.Element(starts[r], b.target.T.Vector(b.lanes), ir.Long(v*b.lanes)) }
	for r := range starts {
		for v := range b.vectors {
			held[r] = append(held[r], c.variable("held", place(r, v)))
		}
	}
	c.each("d", steps.lo, steps.hi, func(c *code, d ir.Expr) {
		b.fetchNextRow(c, d)
		vectors := make([]ir.Bindings, b.vectors)
		for v := range vectors {
			vectors[v] = ir.Bindings{}
			for _, o := range b.product.columns {
				vectors[v][o.v] = c.variable("y", column(o, d, v))
			}
		}
		for r := range starts {
			for _, o := range b.rows {
				x := c.variable("x", ir.To(o.v.T.Vector(b.lanes), b.packedRow(o, numbers[r], d)))
				for _, bindings := range vectors {
					bindings[o.v] = x
				}
			}
			for v, bindings := range vectors {
				bindings[b.held] = held[r][v]
				c.set(held[r][v], widener{b.lanes, func(e ir.Expr) ir.Expr {
					if ir.Same(bindings.In(e), e) {
						return ir.To(e.Type().Vector(b.lanes), e)
					}
					return bindings.Lookup(e)
				}}.value(b.update))
			}
		}
	})
	for r := range starts {
		for v := range b.vectors {
			c.set(place(r, v), held[r][v])
		}
	}
}

// fetchNextRow asks for one step of a row's operands, so that packing them does not wait for memory.
func (b blockPass) fetchNextRow(c *code, d ir.Expr) {
	if len(b.product.depth) > 1 {
		return
	}
	at := ir.Bindings{b.row.Counter: b.nextRow, b.product.depth[0].Counter: ir.Plus(b.depth.lo, d)}
	for _, o := range b.rows {
		for e := range ir.Nodes(o.value) {
			if place, ok := e.(*ir.Load); ok && !ir.Risky(place.Addr) && ir.Uses(place, b.row.Counter) && ir.Uses(place, b.product.depth[0].Counter) {
				c.add(&ir.Prefetch{Addr: at.In(place.Addr)})
			}
		}
	}
}
