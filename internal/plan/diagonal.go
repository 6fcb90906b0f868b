package plan

import (
	"fmt"
	"slices"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

const maxDiagonalWeight = 6

// diagonals is a nest whose loops all carry dependences, as in a table, a factorization or a sweep in place.
// Its outer loops pick a row, and each statement of a row has a column. The cells for which a weighted
// sum of those is the same are independent, and make one launch.
type diagonals struct {
	rows    []*ir.For
	columns []ir.Expr // of each statement in a row
	weights []int
}

func (p *planner) launchDiagonals(s *model.Scope, loop *ir.For) []ir.Stmt {
	if depth(loop) < 2 || !p.mayReorder(loop) || p.verdict(s, loop).Likely() {
		return nil
	}
	loop = p.inPlace(s, loop)
	v := p.verdict(s, loop)
	nest := perfectNest(v.Loop)
	if len(v.Carried)+len(v.Tallies) > 0 || len(v.Folds) > 0 && !p.Fixed(trips(loop)) {
		return nil
	}
	for n := min(len(nest), maxAxes-1); n > 0; n-- {
		d := &diagonals{rows: nest[:n]}
		if n > 1 && len(v.Folds) > 0 || !p.findColumns(s, d) || !p.findWeights(s, d) {
			continue
		}
		own := ir.Bindings{}
		start, merge := p.foldByRow(loop, v.Folds, own)
		waves := d.waves()
		cells, axes := d.cellsOf(waves.Counter, own)
		if waves.Body = p.launchThreads(p.Enter(s, waves), []ir.Stmt{cells}, axes, &depend.Verdict{}); waves.Body == nil {
			return nil
		}
		p.threaded(s, loop)
		p.note(loop, "wavefront", "the device runs its cells one diagonal at a time")
		return slices.Concat(start, []ir.Stmt{waves}, merge)
	}
	return nil
}

func (d *diagonals) row() []ir.Stmt { return d.rows[len(d.rows)-1].Body }

// findColumns reports whether the rows are loops over cells, not all independent, and statements between those.
func (p *planner) findColumns(s *model.Scope, d *diagonals) bool {
	changes := ir.WritesOf([]ir.Stmt{d.rows[0]}).Vars
	plain := func(loop *ir.For) bool {
		return !changes.UsedIn(ir.Plus(loop.Lo, loop.Hi)) && !slices.ContainsFunc(d.rows, func(row *ir.For) bool { return !linearBounds(loop, row.Counter) })
	}
	for _, row := range d.rows {
		if len(row.Locals) > 0 || !plain(row) {
			return false
		}
		delete(changes, row.Counter)
		s = p.Enter(s, row)
	}
	first := slices.IndexFunc(d.row(), func(s ir.Stmt) bool { return hasLoop(s) })
	if first < 0 {
		return false
	}
	var point ir.Expr
	dependent := false
	for n, stmt := range d.row() {
		cells, ok := stmt.(*ir.For)
		switch {
		case n <= first:
			if start, ok := d.row()[first].(*ir.For); ok {
				point = ir.Minus(start.Lo, one)
			}
		case ok && onlyAccumulates(cells) && !hasLoop(cells.Body...) && hasLoop(d.row()[first].(*ir.For).Body...):
			ok = false // it belongs to the cell at the end of the row
		}
		if _, declares := stmt.(*ir.Declare); declares || point == nil || ok && (!plain(cells) || !onlyAccumulates(cells.Body...)) {
			return false
		}
		if d.columns = append(d.columns, point); ok {
			d.columns[n], point, dependent = cells.Counter, cells.Hi, dependent || !p.verdict(s, cells).Likely()
		}
	}
	return dependent
}

// onlyAccumulates reports whether no long loop in the statements walks what it stores.
func onlyAccumulates(list ...ir.Stmt) bool {
	for loop := range ir.Each[*ir.For](list) {
		if !shortAndFixed(trips(loop)) && slices.ContainsFunc(storesOf(loop.Body), func(place *ir.Load) bool { return ir.Uses(place, loop.Counter) }) {
			return false
		}
	}
	return true
}

// findWeights gives each row counter the least weight by which every dependence goes to a later diagonal.
func (p *planner) findWeights(s *model.Scope, d *diagonals) bool {
	inside := s
	for _, row := range d.rows {
		inside = p.Enter(inside, row)
	}
	var accesses []*model.Access
	stmtOf := map[*model.Access]int{}
	for n, stmt := range d.row() {
		for _, a := range model.Distinct(p.Accesses(inside, []ir.Stmt{stmt})) {
			if a.Scalar() == nil && a.Outlives(d.rows[0]) {
				accesses, stmtOf[a] = append(accesses, a), n
			}
		}
	}
	d.weights = make([]int, len(d.rows))
	compare := func(a, b *model.Access, op string) string {
		x, xKnown := p.Position(a.Scope, ir.Plus(d.height(), d.columns[stmtOf[a]]), model.First)
		y, yKnown := p.Position(b.Scope, ir.Plus(d.height(), d.columns[stmtOf[b]]), model.Second)
		return fmt.Sprintf(" and %s and %s and %s %s %s", xKnown, yKnown, x, op, y)
	}
	if p.Conflicts(accesses, accesses, func(a, b *model.Access) string {
		if stmtOf[a] >= stmtOf[b] {
			return ""
		}
		return model.Alike(inside.Loops()) + compare(a, b, ">")
	}) {
		return false
	}
	for n := len(d.rows) - 1; n >= 0; n-- {
		inside = inside.Parent
		for p.Conflicts(accesses, accesses, func(a, b *model.Access) string { return depend.Across(inside, d.rows[n])(a, b) + compare(a, b, ">=") }) {
			if d.weights[n]++; d.weights[n] > maxDiagonalWeight {
				return false
			}
		}
	}
	return true
}

// height returns what a row adds to the columns of its cells.
func (d *diagonals) height() ir.Expr {
	sum := zero
	for n, row := range d.rows {
		sum = ir.Plus(sum, times(ir.Long(d.weights[n]), row.Counter))
	}
	return sum
}

// waves returns a loop, still empty, over all diagonals that may have a cell.
func (d *diagonals) waves() *ir.For {
	all := span{ir.Long(far), ir.Long(-far)}
	for n, stmt := range d.row() {
		own := span{d.columns[n], ir.Plus(d.columns[n], one)}
		if cells, ok := stmt.(*ir.For); ok && d.columns[n] == ir.Expr(cells.Counter) {
			own = span{cells.Lo, cells.Hi}
		}
		lo, hi := ir.Plus(own.lo, d.height()), ir.Plus(own.hi, d.height())
		for _, row := range slices.Backward(d.rows) {
			lo, hi = atExtreme(lo, row, -1), atExtreme(hi, row, 1)
		}
		if n == 0 {
			all = span{lo, hi}
		}
		all = span{joined(ir.Min, all.lo, lo), joined(ir.Max, all.hi, hi)}
	}
	return ir.Count(ir.NewVar("diagonal", ir.I64), all.lo, all.hi)
}

// atExtreme returns the greatest value in a loop of what is linear in its counter, or for the sign -1 the least.
func atExtreme(e ir.Expr, loop *ir.For, sign int64) ir.Expr {
	end := loop.Lo
	if rate, _ := slopeIn(e, loop.Counter); rate*sign > 0 {
		end = ir.Minus(loop.Hi, one)
	}
	return ir.Tidy(ir.Bindings{loop.Counter: end}.In(e))
}

// cellsOf returns the nest with only the cells of one diagonal, and its loops over rows.
func (d *diagonals) cellsOf(diagonal ir.Expr, own ir.Bindings) (nest *ir.For, axes []*ir.For) {
	column := ir.Minus(diagonal, d.height())
	var body []ir.Stmt
	for n, stmt := range ir.ReplaceAll(d.row(), own.Lookup) {
		if cells, ok := stmt.(*ir.For); ok && d.columns[n] == ir.Expr(cells.Counter) {
			body = append(body, with(cells, greatest(cells.Lo, column), least(cells.Hi, ir.Plus(column, one)), cells.Body...))
		} else {
			body = append(body, ir.When(ir.Apply(ir.Eq, column, d.columns[n]), []ir.Stmt{stmt})...)
		}
	}
	for _, row := range slices.Backward(d.rows) {
		nest = with(row, row.Lo, row.Hi, body...)
		body, axes = []ir.Stmt{nest}, append([]*ir.For{nest}, axes...)
	}
	return nest, axes
}
