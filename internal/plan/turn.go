package plan

import (
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// A turning runs a loop along the rows of arrays for many rows at once, one in each lane.
//
// Lane l has row i + l, and in step s it is at column s - lag × row. For a block of steps, each
// array is copied into a pane, transposed in registers so that the lanes' elements lie side by side.
// The block then runs on the panes in plain vector loops, and what it wrote is turned back.
type turning struct {
	row          *ir.Var
	loop         *ir.For // along a row
	lag          int
	lanes, steps int // in a block
	vectorBytes  int
	panes        []*pane
}

// A pane holds the elements that some accesses touch in one block.
type pane struct {
	anchor   *model.Access // a write, if there is one
	backward bool          // its addresses fall along the row
	uses     []paneUse
}

// A paneUse is an access that touches what the anchor does so many rows and columns further on.
type paneUse struct {
	*model.Access
	rows, columns int
	sure          bool // every iteration makes it
}

const (
	maxPanes     = 8
	maxPaneShift = 4
	// gcc unrolls a shorter loop before it can vectorize it.
	leastTurnedLanes = 32
	maxTurnedSide    = 16
)

// turningOf sorts the accesses of a loop into panes, or returns nil. The loop stands in the scope.
func (p *planner) turningOf(s *model.Scope, row *ir.Var, loop *ir.For, lag int) *turning {
	if hasLoop(loop.Body...) || ir.Has[*ir.Declare](loop.Body) || ir.Has[*ir.Block](loop.Body) {
		return nil
	}
	t := &turning{row: row, loop: loop, lag: lag, vectorBytes: p.Machine.VectorBytes}
	inside := p.Enter(s, loop)
	accesses := slices.DeleteFunc(p.Accesses(inside, loop.Body), func(a *model.Access) bool { return a.Scalar() != nil })
	var loose []*model.Access
	for _, writes := range []bool{true, false} {
		for _, a := range accesses {
			if a.Write == writes && !t.place(a, a.Scope == inside) {
				loose = append(loose, a)
			}
		}
	}
	for _, pane := range t.panes {
		slices.SortFunc(pane.uses, func(a, b paneUse) int { return a.Order - b.Order })
		if !slices.ContainsFunc(pane.uses, func(u paneUse) bool { return u.sure && u.isAnchor() }) ||
			slices.ContainsFunc(accesses, func(a *model.Access) bool {
				return (a.Write || pane.anchor.Write) && a.Near(pane.anchor) && pane.find(a.Place) == nil
			}) {
			return nil
		}
	}
	if len(t.panes) == 0 || len(t.panes) > maxPanes ||
		slices.ContainsFunc(loose, func(a *model.Access) bool { return a.Write && !t.sideBySide(a.Place.(*ir.Load)) }) {
		return nil
	}
	size := widestStore(loop.Body)
	t.lanes = max(p.size(turnedVectors)*t.vectorBytes/size, leastTurnedLanes)
	t.steps = p.size(turnedSteps) * maxTurnedSide
	return t
}

// sideBySide reports whether the lanes' elements of a place lie in one vector as they are.
func (t *turning) sideBySide(place *ir.Load) bool {
	lane := ir.NewVar("lane", ir.I64)
	elements, ok := stride(t.cell(lane, zero).In(place).(*ir.Load), lane)
	return ok && max(elements, -elements) <= 1
}

// cell gives the counters in a row and step.
func (t *turning) cell(row, step ir.Expr) ir.Bindings {
	return ir.Bindings{t.row: row, t.loop.Counter: ir.Minus(step, times(ir.Long(t.lag), row))}
}

// place puts an access in a pane, if it runs along a row.
func (t *turning) place(a *model.Access, sure bool) bool {
	place := a.Place.(*ir.Load)
	along, ok := stride(place, t.loop.Counter)
	if !ok || along*along != 1 || !fitsLane(place.T) || t.sideBySide(place) || ir.WritesOf(t.loop.Body).Changes(place.Addr, nil) {
		return false
	}
	for _, pane := range t.panes {
		if rows, columns, ok := t.shift(pane.anchor, a); ok {
			if a.Write && (rows != 0 || columns != 0) {
				return false
			}
			pane.uses = append(pane.uses, paneUse{a, rows, columns, sure})
			return true
		}
	}
	// Each cell of a written pane must be an element of its own.
	if a.Write && (!a.Exact() || !slices.ContainsFunc(a.Subscripts(), func(sub ir.Poly) bool {
		slope, _ := sub.Split(t.row)
		return len(slope) > 0 && !ir.Uses(sub.Expr(), t.loop.Counter)
	})) {
		return false
	}
	t.panes = append(t.panes, &pane{anchor: a, backward: along < 0, uses: []paneUse{{Access: a, sure: sure}}})
	return true
}

// shift finds the iteration in which the anchor touches what another access does in this one.
func (t *turning) shift(anchor, a *model.Access) (rows, columns int, ok bool) {
	if anchor.Array != a.Array {
		return 0, 0, false
	}
	for i := range 2*maxPaneShift + 1 {
		for j := range 2*maxPaneShift + 1 {
			rows, columns = outward(i), outward(j)
			at := ir.Bindings{t.row: ir.Plus(t.row, ir.Long(rows)), t.loop.Counter: ir.Plus(t.loop.Counter, ir.Long(columns))}
			if slices.EqualFunc(anchor.Subscripts(), a.Subscripts(), func(x, y ir.Poly) bool { return ir.PolyOf(at.In(x.Expr()), nil).Equal(y) }) {
				return rows, columns, true
			}
		}
	}
	return 0, 0, false
}

// outward counts 0, -1, 1, -2, 2 and so on.
func outward(n int) int { return (n + 1) / 2 * (1 - 2*(n%2)) }

func (u paneUse) isAnchor() bool { return u.rows == 0 && u.columns == 0 }

func (pane *pane) find(place ir.Expr) *paneUse {
	if at := slices.IndexFunc(pane.uses, func(u paneUse) bool { return ir.Same(u.Place, place) }); at >= 0 {
		return &pane.uses[at]
	}
	return nil
}

// margin returns how many rows and columns of iterations must lie on each side of a block.
// A pane may hold an element that only a condition reads, if the anchor is sure to touch it there.
func (t *turning) margin() (before, after, beside int) {
	for _, pane := range t.panes {
		for _, u := range pane.uses {
			if !slices.ContainsFunc(pane.uses, func(v paneUse) bool { return v.sure && v.rows == u.rows && v.columns == u.columns }) {
				steps := t.stepOf(u)
				before, after, beside = max(before, -u.rows), max(after, u.rows), max(beside, steps, -steps)
			}
		}
	}
	return before, after, beside
}

// suitsRows reports whether blocks can run anywhere, where each row has its own values of some variables.
func (t *turning) suitsRows(own ir.VarSet) bool {
	before, after, beside := t.margin()
	return before+after+beside == 0 && !slices.ContainsFunc(t.panes, func(p *pane) bool { return own.UsedIn(p.anchor.Place) })
}

// cost returns the work of transposing for one iteration, beyond that of scalar loads and stores.
func (t *turning) cost() (work int64) {
	for _, pane := range t.panes {
		work += int64(pane.anchor.Place.Type().Size)
	}
	return work
}

// wholeBlocks runs as much of a range as fills blocks, and leaves the rest in it.
func (t *turning) wholeBlocks(firstRow ir.Expr, rest *ir.For, own func(lane ir.Expr) ir.Bindings) []ir.Stmt {
	return build(func(c *code) {
		end := c.wholeGroups(span{rest.Lo, rest.Hi}, t.steps)
		c.steps("block", rest.Lo, end, ir.Long(t.steps), func(c *code, first ir.Expr) { t.block(c, firstRow, first, own) })
		rest.Lo = end
	})
}

func (t *turning) stepOf(u paneUse) int { return u.columns + t.lag*u.rows }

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
	c.each("step", zero, ir.Long(t.steps), func(c *code, step ir.Expr) {
		for _, b := range placed {
			b.prefetch(c, step)
		}
		lanes := c.each("lane", zero, ir.Long(t.lanes), func(c *code, lane ir.Expr) { t.inLane(c, placed, lane, step, own(lane)) })
		lanes.Vector, lanes.Locals = true, ir.AssignedBeyond(lanes.Body).Sorted()
	})
	for _, b := range placed {
		if b.anchor.Write {
			b.transpose(c, false)
		}
	}
}

// inLane runs one iteration on the panes. It reads what it can first, since a load under a condition hinders vectors.
func (t *turning) inLane(c *code, placed []placedPane, lane, step ir.Expr, scalars ir.Bindings) {
	counters, read := t.cell(ir.Plus(placed[0].firstRow, lane), ir.Plus(placed[0].first, step)), map[string]ir.Expr{}
	body := ir.ReplaceAll(t.loop.Body, func(e ir.Expr) ir.Expr {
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
