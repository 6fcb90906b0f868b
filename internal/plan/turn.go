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
	// lines are what every iteration reads outside the panes, and the loop does not change.
	lines []ir.Expr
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
	for _, a := range loose {
		if a.Scope == inside && !ir.WritesOf(loop.Body).Changes(a.Place, nil) {
			t.lines = append(t.lines, a.Place)
		}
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
