package plan

import (
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// tiling is a product on a device. A group of threads takes a square tile of the target, and each thread
// holds a few rows by a few columns of that in registers. Step by step through the depth, the group loads
// the operands that the tile needs into the memory that it shares.
type tiling struct {
	*drafting
	*product
	side, held int // threads along a tile's side; elements along a thread's
	slab       int // steps of depth that are loaded at once

	rows, columns span // of the tile
}

const (
	maxSharedBytes = 24 << 10 // OpenCL promises 32 KiB
	maxSlab        = 16
)

func (p *planner) launchProduct(s *model.Scope, loop *ir.For, m *product) []ir.Stmt {
	if len(m.batch)+2 > maxAxes {
		return nil
	}
	operands, bytes := ir.Bindings{m.held: m.target}, 0
	for _, o := range slices.Concat(m.rows, m.columns) {
		operands[o.v], bytes = o.value, bytes+int(o.v.T.Size)
	}
	plain := []ir.Stmt{ir.Set(m.target, operands.In(m.update))}
	for _, l := range slices.Backward(perfectNest(loop)) {
		l = with(l, l.Lo, l.Hi, plain...)
		l.Locals, plain = nil, []ir.Stmt{l}
	}
	t := &tiling{drafting: p.draft(s, plain...), product: m, side: p.size(tileSide), held: p.size(threadSide)}
	t.slab = min(max(maxSharedBytes/(bytes*(t.width()+1)), 1), maxSlab)
	t.GroupSize, t.Cooperative = t.side*t.side, true
	for _, l := range append(slices.Clone(m.batch), m.row, m.column) {
		t.addAxis(l)
	}
	t.axes[len(m.batch)].step, t.axes[len(m.batch)+1].step = ir.Long(t.width()), ir.Long(t.width())
	if !boundsUse(m.depth[0], m.row.Counter) {
		t.addOrderedAxis(m.depth[0])
	}
	launch := t.finish(plain, ir.Prune(build(t.tile), nil), t.restricted(plain), zero)
	if launch == nil {
		return nil
	}
	p.threaded(s, loop)
	p.note(loop, "register-block", "on the device each group of threads accumulates %d rows by %[1]d columns in registers, from operands in shared memory", t.width())
	tiles := append(t.host.list, launch)
	if p.IgnoreCost {
		return tiles
	}
	return ir.When(m.largeEnough(), tiles, p.withoutBlocks(s, loop)...)
}

func (t *tiling) width() int { return t.side * t.held }

// depthAt returns a row's steps of depth, where those of all depth loops are numbered in one row.
func (t *tiling) depthAt(i ir.Expr) span {
	loop := t.depth[0]
	if !t.Ordered {
		return t.rangeAt(loop, i)
	}
	part := t.axes[t.axisOf(loop)].part
	return span{times(ir.Minus(part.lo, loop.Lo), t.innerDepth()), times(ir.Minus(part.hi, loop.Lo), t.innerDepth())}
}

func (t *tiling) setDepth(c *code, k ir.Expr) {
	if !t.Ordered {
		c.set(t.depth[0].Counter, k)
		return
	}
	for _, loop := range slices.Backward(t.depth[1:]) {
		c.set(loop.Counter, ir.Plus(loop.Lo, modulo(k, trips(loop))))
		k = c.let("k", over(k, trips(loop)))
	}
	c.set(t.depth[0].Counter, ir.Plus(t.depth[0].Lo, k))
}

// ofAnyRow returns the values that some row of the tile has in a range that is linear in the row.
func (t *tiling) ofAnyRow(c *code, at func(i ir.Expr) span) span {
	first, last := at(t.rows.lo), at(ir.Minus(t.rows.hi, one))
	all := first.hull(last)
	return c.span(span{all.lo, ir.Choose(ir.Apply(ir.OrElse, first.inhabited(), last.inhabited()), all.hi, all.lo)})
}

func (t *tiling) columnsAt(i ir.Expr) span { return t.rangeAt(t.column, i).within(t.columns) }

func (t *tiling) tile(c *code) {
	order := make([]int, len(t.batch)+2)
	for n := range order {
		order[n] = n
	}
	firsts, n := t.firsts(c, t.Group, order), len(t.batch)
	for b, loop := range t.batch {
		c.set(loop.Counter, firsts[b])
	}
	width := ir.Long(t.width())
	t.rows, t.columns = c.span(t.axes[n].part.strip(firsts[n], width)), c.span(t.axes[n+1].part.strip(firsts[n+1], width))
	used := c.span(t.ofAnyRow(c, func(i ir.Expr) span { return t.rangeAt(t.column, i) }).within(t.columns))
	depth := t.ofAnyRow(c, t.depthAt)
	// A thread's elements lie a side apart, so that neighbouring threads touch neighbouring columns.
	down, across := c.let("down", over(t.Thread, ir.Long(t.side))), c.let("across", modulo(t.Thread, ir.Long(t.side)))
	lane := func(first ir.Expr, n int) ir.Expr { return ir.Plus(first, ir.Long(n*t.side)) }
	held := make([][]*ir.Var, t.held)
	eachElement := func(c *code, f func(c *code, held *ir.Var)) {
		for r := range held {
			c.set(t.row.Counter, ir.Plus(t.rows.lo, lane(down, r)))
			for n, v := range held[r] {
				c.set(t.column.Counter, ir.Plus(t.columns.lo, lane(across, n)))
				c.when(ir.All(t.rows.has(t.row.Counter), t.columnsAt(t.row.Counter).has(t.column.Counter), t.depthAt(t.row.Counter).inhabited()),
					func(c *code) { f(c, v) })
			}
		}
	}
	for r := range held {
		for range t.held {
			held[r] = append(held[r], c.variable("held", ir.Number(t.target.T, 1)))
		}
	}
	eachElement(c, func(c *code, v *ir.Var) { c.set(v, t.target) })
	slabs := map[*ir.Var]func(k, n ir.Expr) ir.Expr{}
	for _, o := range slices.Concat(t.product.rows, t.product.columns) {
		memory := c.array("slab", t.slab*(t.width()+1)*int(o.v.T.Size)) // the odd pitch spreads a column over the banks
		t.Shared[memory.(*ir.Addr).Of] = true
		slabs[o.v] = func(k, n ir.Expr) ir.Expr {
			return ir.Element(memory, o.v.T, ir.Plus(times(k, ir.Long(t.width()+1)), n))
		}
	}
	c.steps("first", depth.lo, ir.Choose(used.inhabited(), depth.hi, depth.lo), ir.Long(t.slab), func(c *code, first ir.Expr) {
		t.load(c, t.product.rows, t.row, t.rows.lo, first, slabs, func(k ir.Expr) ir.Expr {
			return ir.All(t.rows.has(t.row.Counter), t.depthAt(t.row.Counter).has(k), t.columnsAt(t.row.Counter).inhabited())
		})
		t.load(c, t.product.columns, t.column, t.columns.lo, first, slabs, func(k ir.Expr) ir.Expr { return ir.All(used.has(t.column.Counter), depth.has(k)) })
		c.add(&Barrier{})
		c.each("k", zero, least(ir.Minus(depth.hi, first), ir.Long(t.slab)), func(c *code, k ir.Expr) {
			ys := make([]ir.Bindings, t.held)
			for n := range ys {
				ys[n] = ir.Bindings{}
				for _, o := range t.product.columns {
					ys[n][o.v] = c.variable("y", slabs[o.v](k, lane(across, n)))
				}
			}
			for r := range held {
				xs, due := ir.Bindings{}, ir.True
				for _, o := range t.product.rows {
					xs[o.v] = c.variable("x", slabs[o.v](k, lane(down, r)))
				}
				if boundsUse(t.depth[0], t.row.Counter) {
					due = t.depthAt(ir.Plus(t.rows.lo, lane(down, r))).has(ir.Plus(first, k))
				}
				c.when(due, func(c *code) {
					for n, v := range held[r] {
						xs[t.product.held] = v
						c.set(v, xs.In(ys[n].In(t.update)))
					}
				})
			}
		})
		c.add(&Barrier{})
	})
	eachElement(c, func(c *code, v *ir.Var) { c.set(t.target, v) })
}

// load fills the slabs of some operands, for the loop's iterations from start on. What the loops would not compute becomes 1.
func (t *tiling) load(c *code, operands []operand, loop *ir.For, start, first ir.Expr, slabs map[*ir.Var]func(k, n ir.Expr) ir.Expr, needed func(k ir.Expr) ir.Expr) {
	c.steps("element", t.Thread, ir.Long(t.slab*t.width()), ir.Long(t.GroupSize), func(c *code, element ir.Expr) {
		k, n := over(element, ir.Long(t.width())), modulo(element, ir.Long(t.width()))
		if jumps(loop.Counter, ir.Set(operands[0].v, operands[0].value)) > 0 { // neighbouring threads should read neighbouring elements
			k, n = modulo(element, ir.Long(t.slab)), over(element, ir.Long(t.slab))
		}
		k, n = c.let("k", k), c.let("n", n)
		c.set(loop.Counter, ir.Plus(start, n))
		c.either(needed(ir.Plus(first, k)), func(c *code) {
			t.setDepth(c, ir.Plus(first, k))
			for _, o := range operands {
				c.set(slabs[o.v](k, n), o.value)
			}
		}, func(c *code) {
			for _, o := range operands {
				c.set(slabs[o.v](k, n), ir.Number(o.v.T, 1))
			}
		})
	})
}
