package plan

import (
	"slices"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

// A product is an accumulation that a register block can run:
//
//	for batch…, row, column, depth…:  target = update(target, x(row, depth), y(column, depth))
//
// The loops may stand in any order. Only the depth loops update one element again, and they
// keep their order. The update is any expression, and there may be several x and y.
type product struct {
	target       *ir.Load
	row, column  *ir.For
	batch, depth []*ir.For

	update        ir.Expr // in terms of held and the operands' variables
	held          *ir.Var
	rows, columns []operand
}

// An operand is a part of the update that is computed ahead, into a packed block.
type operand struct {
	v     *ir.Var
	value ir.Expr
}

// ragged reports whether the range of columns or of depth differs between rows.
func (m *product) ragged() bool {
	return boundsUse(m.column, m.row.Counter) || boundsUse(m.depth[0], m.row.Counter)
}

func (m *product) atRow(e, i ir.Expr) ir.Expr { return ir.Bindings{m.row.Counter: i}.In(e) }

func (m *product) rangeAt(loop *ir.For, i ir.Expr) span {
	return span{m.atRow(loop.Lo, i), m.atRow(loop.Hi, i)}
}

// allColumns returns the columns of any row.
func (m *product) allColumns() span {
	return m.rangeAt(m.column, m.row.Lo).hull(m.rangeAt(m.column, ir.Minus(m.row.Hi, one)))
}

// singleUpdate returns the body of a loop as one assignment, or nil.
func singleUpdate(loop *ir.For) *ir.Assign {
	locals := ir.Bindings{}
	for i, s := range loop.Body {
		if branch, ok := s.(*ir.If); ok && len(branch.Then) == 1 && len(branch.Else) == 0 {
			// A place that the condition reads can be stored again unchanged.
			if a, ok := branch.Then[0].(*ir.Assign); ok && surelyEvaluates(branch.Cond, a.To) {
				s = ir.Set(a.To, ir.Choose(branch.Cond, a.Value, a.To))
			}
		}
		a, ok := s.(*ir.Assign)
		if !ok {
			return nil
		}
		if v, _ := a.To.(*ir.Var); slices.Contains(loop.Locals, v) {
			if locals[v] = locals.In(a.Value); ir.Size(locals[v]) > 200 {
				return nil
			}
		} else if i == len(loop.Body)-1 {
			return &ir.Assign{To: locals.In(a.To), Value: locals.In(a.Value)}
		} else {
			return nil
		}
	}
	return nil
}

// productOf matches a perfect nest, or returns nil.
func (p *planner) productOf(s *model.Scope, outer *ir.For) *product {
	nest := perfectNest(outer)
	if len(nest) < 3 || !p.mayReorder(outer) {
		return nil
	}
	update := singleUpdate(nest[len(nest)-1])
	if update == nil {
		return nil
	}
	m := matchProduct(nest, update)
	if m == nil {
		return nil
	}
	accesses := model.Distinct(p.Accesses(s, []ir.Stmt{outer}))
	accesses = slices.DeleteFunc(accesses, func(a *model.Access) bool { return a.Scalar() != nil })
	if p.Conflicts(accesses, accesses, otherName(s)) ||
		slices.ContainsFunc(slices.Concat(m.batch, []*ir.For{m.row, m.column}), func(loop *ir.For) bool {
			return p.Conflicts(accesses, accesses, depend.Across(s, loop))
		}) {
		return nil
	}
	return m
}

// matchProduct finds roles for the loops. It does not look at dependences.
func matchProduct(nest []*ir.For, update *ir.Assign) *product {
	target, ok := update.To.(*ir.Load)
	if !ok || !ir.Uses(update.Value, target) {
		return nil
	}
	var spanning, depth []*ir.For
	for _, loop := range nest {
		if ir.Risky(loop.Lo) || ir.Risky(loop.Hi) {
			return nil
		}
		if ir.Uses(target, loop.Counter) {
			spanning = append(spanning, loop)
		} else {
			depth = append(depth, loop)
		}
	}
	if depth == nil {
		return nil
	}
	// Columns are best where the target is contiguous, and rows next to them.
	slices.Reverse(spanning)
	if at := slices.IndexFunc(spanning, func(l *ir.For) bool { return contiguous(target, l.Counter) }); at > 0 {
		spanning[0], spanning[at] = spanning[at], spanning[0]
	}
	for _, column := range spanning {
		for _, row := range spanning {
			m := &product{target: target, row: row, column: column, depth: depth, held: ir.NewVar("held", target.T)}
			m.batch = slices.DeleteFunc(slices.Clone(spanning), func(l *ir.For) bool { return l == row || l == column })
			if row != column && m.boundsSuit(nest) && m.separate(update.Value) && !m.tooSmall() {
				return m
			}
		}
	}
	return nil
}

// boundsSuit allows the bounds of either the columns or a single depth loop to follow the row.
func (m *product) boundsSuit(nest []*ir.For) bool {
	following := 0
	for _, loop := range nest {
		for _, other := range nest {
			if boundsUse(loop, other.Counter) {
				if following++; other != m.row || !linearBounds(loop, other.Counter) || loop != m.column && (len(m.depth) > 1 || loop != m.depth[0]) {
					return false
				}
			}
		}
	}
	return following == 0 || following == 1 && len(m.depth) == 1
}

const (
	maxOperands = 4
	// Below these, packing costs more than it gains.
	leastRows, leastColumns, leastDepth = 4, 6, 4
)

func (m *product) largeEnough() ir.Expr {
	atLeast := func(loop *ir.For, n int) ir.Expr {
		return atMost(ir.Long(n), midpoint(m.row).In(trips(loop)))
	}
	return ir.All(atLeast(m.row, leastRows), atLeast(m.column, leastColumns),
		atMost(ir.Long(leastDepth), times(midpoint(m.row).In(trips(m.depth[0])), m.innerDepth())))
}

func (m *product) tooSmall() bool { return ir.Is(m.largeEnough(), 0) }

// innerDepth returns the iterations in one pass of the outermost depth loop.
func (m *product) innerDepth() ir.Expr {
	count := one
	for _, loop := range m.depth[1:] {
		count = ir.Apply(ir.Times, count, trips(loop))
	}
	return count
}

// separate takes out the largest parts of the update that do without the row or without the column.
func (m *product) separate(value ir.Expr) bool {
	eager := true
	m.update = ir.Replace(value, func(e ir.Expr) ir.Expr {
		if ir.Same(e, m.target) {
			return m.held
		}
		byRow, byColumn := ir.Uses(e, m.row.Counter), ir.Uses(e, m.column.Counter)
		if byRow && byColumn || ir.Uses(e, m.target) {
			return nil
		}
		if !byRow && !byColumn && !ir.Risky(e) && !slices.ContainsFunc(m.depth, func(l *ir.For) bool { return ir.Uses(e, l.Counter) }) ||
			ir.IsConstant(e) {
			return e
		}
		eager = eager && (!ir.Risky(e) || surelyEvaluates(value, e))
		operands := &m.rows
		if byColumn {
			operands = &m.columns
		}
		at := slices.IndexFunc(*operands, func(o operand) bool { return ir.Same(o.value, e) })
		if at < 0 {
			at, *operands = len(*operands), append(*operands, operand{ir.NewVar("operand", e.Type()), e})
		}
		return (*operands)[at].v
	})
	return eager && !m.narrowIntegers() && len(m.rows) > 0 && len(m.columns) > 0 && max(len(m.rows), len(m.columns)) <= maxOperands && widens(m.update)
}

// narrowIntegers reports whether the operands are bytes or shorts that lie along the depth. Integer
// sums can be regrouped, so a compiler does better with them as they are than widened into a block.
func (m *product) narrowIntegers() bool {
	return m.target.T.IsInteger() && !slices.ContainsFunc(slices.Concat(m.rows, m.columns), func(o operand) bool {
		return ir.Any(o.value, func(e ir.Expr) bool {
			place, ok := e.(*ir.Load)
			return ok && place.T != ir.Ptr && (place.T.Size > 2 || !contiguous(place, m.depth[len(m.depth)-1].Counter))
		})
	})
}

// multiply runs a product in register blocks, with the tiles of its target shared between threads.
func (p *planner) multiply(s *model.Scope, loop *ir.For) []ir.Stmt {
	m := p.productOf(s, loop)
	if m == nil || slices.ContainsFunc(m.depth[1:], func(l *ir.For) bool { return !p.Fixed(trips(l)) }) {
		return nil
	}
	if p.device != nil {
		return p.launchProduct(s, loop, m)
	}
	b := p.blocking(m, 0, p.mostColumns(s, loop, m))
	p.restructured(s, loop, "register-block", "it accumulates in registers, %d rows by %d columns at a time, from packed operands", b.height, b.width)
	tiles := build(func(c *code) {
		if p.dealing() {
			p.dealProduct(c, s, loop, b)
		} else {
			p.shareTiles(c, b, work(loop))
		}
	})
	if !p.alone {
		p.threaded(s, loop)
	}
	if p.IgnoreCost {
		return tiles
	}
	return ir.When(m.largeEnough(), tiles, p.withoutBlocks(s, loop)...)
}

// dealProduct gives each rank some of a product's rows, or of its batch if that comes first in the target.
func (p *planner) dealProduct(c *code, s *model.Scope, nest *ir.For, b *blocking) {
	axis := b.row
	_, subs := p.Locate(b.target)
	if at := slices.IndexFunc(b.batch, func(l *ir.For) bool { return ir.Uses(subs[0].Expr(), l.Counter) }); at >= 0 {
		axis = b.batch[at]
	}
	step := p.spreadOver(s, nest, axis, c.span(span{axis.Lo, axis.Hi}), productSpeed)
	step.Grain, step.Undivided = p.grain(b.height), true
	plain := narrowed([]ir.Stmt{nest}, axis.Counter, step.piece())
	step.Measure = p.touch(step, s, plain, nil)
	part, own := *b, *b.product
	part.product, own.batch = &own, slices.Clone(b.batch)
	if piece := with(axis, step.Ends[2], step.Ends[3], axis.Body...); axis == b.row {
		own.row = piece
	} else {
		own.batch[slices.Index(b.batch, axis)] = piece
	}
	step.Body = build(func(c *code) { p.shareTiles(c, &part, work(plain...)) })
	c.add(step, p.dealt(s, nest, axis.Counter, step.Deal, productSpeed))
}

// mostColumns bounds the columns of a product, throughout the region if it can.
func (p *planner) mostColumns(s *model.Scope, nest *ir.For, m *product) ir.Expr {
	columns := ir.Minus(m.allColumns().hi, m.allColumns().lo)
	if p.Fixed(columns) {
		return columns
	}
	for _, loop := range perfectNest(nest) {
		if s = p.Enter(s, loop); loop == m.column {
			break
		}
	}
	if _, lengths := p.Box(s, []*ir.For{m.column}); lengths != nil && !m.ragged() {
		return lengths[0]
	}
	return columns
}

// withoutBlocks plans a product that turns out too thin for a register block.
func (p *planner) withoutBlocks(s *model.Scope, loop *ir.For) []ir.Stmt {
	notes := p.Notes
	defer func() { p.Notes = notes }()
	p.Notes = map[*ir.Site][]Note{}
	out := p.shareIndependent(s, loop)
	if out == nil {
		out = p.inTurn(s, loop)
	}
	return ir.Rewrite(out, func(s ir.Stmt) []ir.Stmt { // the product has been weighed
		if _, weighs := s.(*burden); weighs {
			return nil
		}
		return []ir.Stmt{s}
	})
}
