package plan

import (
	"slices"

	"heddle/internal/ir"
)

// placedPane is a pane with its memory, in the block that starts at a row and step.
type placedPane struct {
	*turning
	*pane
	memory            ir.Expr
	firstRow, first   ir.Expr
	left, pitch, lead int // lanes before the first, lanes in all, and steps before the first
}

func (b placedPane) element() ir.Type { return b.anchor.Place.Type() }

// original returns what the anchor touches in a lane and step, and turned returns its copy.
func (b placedPane) original(lane, step ir.Expr) *ir.Load {
	return b.cell(ir.Plus(b.firstRow, lane), ir.Plus(b.first, step)).In(b.anchor.Place).(*ir.Load)
}

func (b placedPane) turned(lane, step ir.Expr) *ir.Load {
	return ir.Element(b.memory, b.element(), ir.Tidy(ir.Plus(times(ir.Plus(step, ir.Long(b.lead)), ir.Long(b.pitch)), lane, ir.Long(b.left))))
}

// block runs the steps from first on, in the rows from firstRow on. It renames the body's scalars by own.
func (t *turning) block(c *code, firstRow, first ir.Expr, own func(lane ir.Expr) ir.Bindings) {
	var placed []placedPane
	for _, pane := range t.panes {
		b := placedPane{turning: t, pane: pane, firstRow: firstRow, first: first}
		size, right, trail := int(b.element().Size), 0, 0
		for _, u := range pane.uses {
			b.left, right = max(b.left, -u.rows), max(right, u.rows)
			b.lead, trail = max(b.lead, -t.stepOf(u)), max(trail, t.stepOf(u))
		}
		// The lanes before one step's first share a vector with those after the last step's.
		aligned := func(n int) int { return (n*size + t.vectorBytes - 1) / t.vectorBytes * t.vectorBytes / size }
		b.pitch, b.left = t.lanes+aligned(b.left+right), aligned(b.left)
		b.memory = c.array("pane", (b.left+(b.lead+t.steps+trail)*b.pitch)*size)
		b.copyFringe(c)
		if b.readsCore() {
			b.transpose(c, true)
		}
		placed = append(placed, b)
	}
	lines := t.copyLines(c, firstRow, first)
	c.each("step", zero, ir.Long(t.steps), func(c *code, step ir.Expr) {
		for _, b := range placed {
			b.prefetch(c, step)
		}
		lanes := c.each("lane", zero, ir.Long(t.lanes), func(c *code, lane ir.Expr) { t.inLane(c, placed, lines, lane, step, own(lane)) })
		lanes.Vector, lanes.Locals = true, ir.AssignedBeyond(lanes.Body).Sorted()
	})
	for _, b := range placed {
		if b.anchor.Write {
			b.transpose(c, false)
		}
	}
}

// A line gives the copy of a value that belongs to a row or to a column.
type line func(lane, step ir.Expr) ir.Expr

// copyLines copies such values where vectors could not load them as they are: they are narrower than an int, or found through an index.
func (t *turning) copyLines(c *code, firstRow, first ir.Expr) map[string]line {
	lines := map[string]line{}
	for e := range ir.Exprs(t.loop.Body) {
		place := e
		if widened, ok := e.(*ir.Convert); ok && widened.X.Type().Size < 4 && widened.T.Size >= 4 {
			place = widened.X
		} else if load, ok := e.(*ir.Load); !ok || !ir.Risky(load.Addr) {
			continue
		}
		byRow, byColumn := ir.Uses(e, t.row), ir.Uses(e, t.loop.Counter)
		if byRow == byColumn || byColumn && t.lag != 1 || !fitsLane(e.Type()) || lines[ir.Key(e)] != nil ||
			!slices.ContainsFunc(t.lines, func(sure ir.Expr) bool { return ir.Same(sure, place) }) {
			continue
		}
		last, count := ir.Long(t.steps-1), t.lanes
		if byColumn {
			count += t.steps - 1
		}
		copied := c.array("line", count*int(e.Type().Size))
		c.each("lane", zero, ir.Long(count), func(c *code, lane ir.Expr) {
			c.set(ir.Element(copied, e.Type(), lane), t.cell(ir.Plus(firstRow, lane), ir.Plus(first, last)).In(e))
		})
		lines[ir.Key(e)] = func(lane, step ir.Expr) ir.Expr {
			if byColumn {
				lane = ir.Plus(lane, ir.Minus(last, step))
			}
			return ir.Element(copied, e.Type(), lane)
		}
	}
	return lines
}

// inLane runs one iteration on the panes. It reads what it can first, since a load under a condition hinders vectors.
func (t *turning) inLane(c *code, placed []placedPane, lines map[string]line, lane, step ir.Expr, scalars ir.Bindings) {
	counters, read := t.cell(ir.Plus(placed[0].firstRow, lane), ir.Plus(placed[0].first, step)), map[string]ir.Expr{}
	body := ir.ReplaceAll(t.loop.Body, func(e ir.Expr) ir.Expr {
		if copied := lines[ir.Key(e)]; copied != nil {
			return copied(lane, step)
		}
		for _, b := range placed {
			if u := b.find(e); u != nil {
				copied := b.turned(ir.Plus(lane, ir.Long(u.rows)), ir.Plus(step, ir.Long(t.stepOf(*u))))
				if b.anchor.Write && u.isAnchor() {
					return copied
				}
				if read[ir.Key(e)] == nil {
					read[ir.Key(e)] = c.variable("near", copied)
				}
				return read[ir.Key(e)]
			}
		}
		if v := counters.Lookup(e); v != nil {
			return v
		}
		return scalars.Lookup(e)
	})
	c.add(body...)
}

// readsCore reports whether the block needs the old values of the anchor's elements.
func (b placedPane) readsCore() bool {
	first := b.uses[slices.IndexFunc(b.uses, paneUse.isAnchor)]
	return !first.Write || !first.sure || slices.ContainsFunc(b.uses, func(u paneUse) bool { return !u.isAnchor() && b.stepOf(u) >= 0 })
}

// copyFringe copies the elements that the block reads beside the anchor's, one line of them at a time.
func (b placedPane) copyFringe(c *code) {
	for _, alongRow := range []bool{true, false} {
		across, along := b.steps, b.lanes
		shift := func(u paneUse) (line, offset int) { return b.stepOf(u), u.rows }
		if alongRow {
			across, along = b.lanes, b.steps
			shift = func(u paneUse) (line, offset int) { return u.rows, b.stepOf(u) }
		}
		reach := maxPaneShift * (b.lag + 1)
		for line := -reach; line < across+reach; line++ {
			var offsets []int
			for _, u := range b.uses {
				if first, offset := shift(u); (line < 0 || line >= across) && first <= line && line < first+across {
					offsets = append(offsets, offset)
				}
			}
			if offsets == nil {
				continue
			}
			c.each("k", ir.Long(slices.Min(offsets)), ir.Long(slices.Max(offsets)+along), func(c *code, k ir.Expr) {
				lane, step := k, ir.Long(line)
				if alongRow {
					lane, step = step, lane
				}
				c.set(b.turned(lane, step), b.original(lane, step))
			})
		}
	}
}

// prefetch asks for a share of the next block's rows. There are too many for the processor to follow.
func (b placedPane) prefetch(c *code, step ir.Expr) {
	if !ir.Uses(b.anchor.Place, b.row) {
		return
	}
	perLine, rows := min(lineBytes/int(b.element().Size), b.steps), (b.lanes+b.steps-1)/b.steps
	for r := range rows {
		lane := least(ir.Plus(times(step, ir.Long(rows)), ir.Long(r)), ir.Long(b.lanes-1))
		for ahead := b.steps + perLine - 1; ahead < 2*b.steps; ahead += perLine {
			c.add(&ir.Prefetch{Addr: b.original(lane, ir.Long(ahead)).Addr})
		}
	}
}

// transpose copies the anchor's elements into the pane or out of it, a square of vectors at a time.
func (b placedPane) transpose(c *code, inward bool) {
	side := min(b.vectorBytes/int(b.element().Size), maxTurnedSide)
	vector := func(place *ir.Load) ir.Expr { return &ir.Load{Addr: place.Addr, T: place.T.Vector(side)} }
	c.steps("lane", zero, ir.Long(b.lanes), ir.Long(side), func(c *code, lane ir.Expr) {
		c.steps("step", zero, ir.Long(b.steps), ir.Long(side), func(c *code, step ir.Expr) {
			var from, to, values []ir.Expr
			at := func(n int) ir.Expr {
				if b.backward {
					n = side - 1 - n
				}
				return ir.Plus(step, ir.Long(n))
			}
			for n := range side {
				from, to = append(from, vector(b.original(ir.Plus(lane, ir.Long(n)), at(0)))), append(to, vector(b.turned(lane, at(n))))
			}
			if !inward {
				from, to = to, from
			}
			for _, place := range from {
				values = append(values, c.variable("line", place))
			}
			for n, value := range c.transposed(values) {
				c.set(to[n], value)
			}
		})
	})
}

// transposed returns the columns of a square of vectors. It first turns the squares that lie
// within 16 bytes, since shuffles there are the cheapest, and then exchanges ever larger ones.
func (c *code) transposed(rows []ir.Expr) []ir.Expr {
	side := len(rows)
	shuffle := func(x, y ir.Expr, source func(lane int) int) ir.Expr {
		args := []ir.Expr{x, y}
		for lane := range side {
			args = append(args, ir.Number(ir.I32, int64(source(lane))))
		}
		return c.variable("line", &ir.Intrinsic{Name: ir.ShuffleLanes, Args: args, T: x.Type()})
	}
	stage := func(row func(r int) ir.Expr) {
		next := make([]ir.Expr, side)
		for r := range next {
			next[r] = row(r)
		}
		rows = next
	}
	small := min(16/int(rows[0].Type().Size), side)
	for n := 1; n < small; n *= 2 {
		stage(func(r int) ir.Expr {
			first := r - r%small + r%small/2
			return shuffle(rows[first], rows[first+small/2], func(lane int) int {
				return lane%2*side + lane - lane%small + r%2*small/2 + lane%small/2
			})
		})
	}
	for n := small; n < side; n *= 2 {
		stage(func(r int) ir.Expr {
			return shuffle(rows[r&^n], rows[r|n], func(lane int) int { return lane&n/n*side + lane&^n + r&n })
		})
	}
	return rows
}
