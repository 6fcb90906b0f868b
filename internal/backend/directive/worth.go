package directive

import (
	"fmt"
	"slices"
	"strings"

	"heddle/internal/ir"
	"heddle/internal/outline"
	"heddle/internal/plan"
)

const (
	// typicalLength stands for a trip count that only the running program knows, and unknownLength for one that text cannot name.
	typicalLength, unknownLength = 1000, 16
)

// term is an amount of work: a constant times trip counts.
type term struct {
	work   float64
	counts []string
}

// weigh stops a nest that is too small for threads, and gives the rest a test of their size.
func (c *clauses) weigh() *ir.Obstacle {
	if c.IgnoreCost {
		return nil
	}
	work, least := plan.SharedWork(c.Form.Body)
	t := c.leading(work)
	small := len(t.counts) == 0 && t.work < least
	isSlice := len(c.sliced()) > 0
	if c.backend.Offloads() {
		if c.kernel.Slight = small; small && isSlice {
			return refuse("too-small", "", "it does too little work to gain from a device")
		}
		return nil
	}
	// Even a test that fails costs a call of the runtime, which one row of a grid does not repay.
	if small || isSlice && len(t.counts) == 1 && t.work*typicalLength < least {
		return refuse("too-small", "", "it does too little work to gain from threads")
	}
	if limit := int64(least / t.work); len(t.counts) == 1 && limit > 1 {
		c.kernel.Worth = fmt.Sprintf("%s > %d", t.counts[0], limit)
	} else if limit > 1 && len(t.counts) > 1 { // in reals, which do not overflow
		c.kernel.Worth = fmt.Sprintf("1.0*%s > %d", strings.Join(t.counts, "*"), limit)
	}
	return nil
}

// sliced returns the arrays whose subscripts use the counter of a loop around the nest, with the line of the outermost such loop.
func (c *clauses) sliced() map[*ir.Var]int {
	lines := map[*ir.Var]int{}
	if c.IgnoreCost {
		return lines
	}
	for e := range ir.Exprs(c.Form.Body) {
		if load, ok := e.(*ir.Load); ok {
			uses, root := ir.VarSet{}, rootOf(load.Addr)
			uses.AddUses(load.Addr)
			for _, loop := range c.Around {
				if line := loop.Site.Pos.Line; uses[written(loop).counter] && (lines[root] == 0 || line < lines[root]) {
					lines[root] = line
				}
			}
		}
	}
	return lines
}

// findCopiers adds the kernels that use one slice of an array at a time, but for which all of it would be copied each time.
func (p *procedure) findCopiers(list []*outline.Step, open []region, found map[*outline.Step]outline.Key) {
	for _, s := range list {
		open = append(slices.Clip(open), p.regions[s]...)
		body := slices.Concat(p.bodies(s)...)
		for inner := range walk(body) {
			if !s.Repeats || !p.kernels[inner] {
				continue
			}
			for _, d := range inner.Kernel.Data {
				if d.SlicedBy == s.First && (!holds(open, d.Key) || p.updatesIn(body, d.Key)) {
					found[inner] = d.Key
				}
			}
		}
		p.findCopiers(body, open, found)
		open = stillOpen(open, s)
	}
}

// updatesIn reports whether each run of the steps has an update of a variable.
func (p *procedure) updatesIn(list []*outline.Step, key outline.Key) bool {
	return slices.ContainsFunc(list, func(s *outline.Step) bool {
		return p.updates[s] != nil && slices.Contains(p.updates[s].before, key) || s.Repeats && p.updatesIn(slices.Concat(p.bodies(s)...), key)
	})
}

// leading returns the term of an estimate that grows fastest.
func (c *clauses) leading(e ir.Expr) term {
	if n, constant := ir.IntValue(e); constant {
		return term{work: float64(n)}
	}
	switch b, _ := e.(*ir.Binary); {
	case b == nil:
	case b.Op == ir.Times:
		x, y := c.leading(b.X), c.leading(b.Y)
		return term{x.work * y.work, slices.Concat(x.counts, y.counts)}
	case b.Op == ir.Add:
		x, y := c.leading(b.X), c.leading(b.Y)
		if len(y.counts) > len(x.counts) || len(y.counts) == len(x.counts) && y.work > x.work {
			x, y = y, x
		}
		if len(x.counts) == len(y.counts) {
			x.work += y.work
		}
		return x
	}
	if text := c.spell(e); text != "" {
		return term{1, []string{text}}
	}
	return term{work: unknownLength}
}

// spell returns Fortran for about the value of a trip count, or "".
func (c *clauses) spell(e ir.Expr) string {
	switch e := e.(type) {
	case *ir.Const:
		if e.Int < 0 {
			return fmt.Sprintf("(%d)", e.Int)
		}
		return fmt.Sprint(e.Int)
	case *ir.Convert:
		return c.spell(e.X)
	case *ir.Var:
		if e.T.IsInteger() && e.EntryOf == nil {
			return c.File.Spell(c.Site, e)
		}
	case *ir.Binary:
		x, y := c.spell(e.X), c.spell(e.Y)
		switch n, constant := ir.IntValue(e.Y); {
		case x == "" || y == "":
		case e.Op == ir.Max && ir.IsConstant(e.X):
			return y
		case e.Op == ir.Max, e.Op == ir.Min, (e.Op == ir.Add || e.Op == ir.Sub) && constant && max(n, -n) < unknownLength:
			return x
		case e.Op == ir.Add, e.Op == ir.Sub, e.Op == ir.Mul:
			return "(" + x + e.Op.String() + y + ")"
		case (e.Op == ir.Div || e.Op == ir.FloorDiv) && constant && n != 0:
			return "(" + x + "/" + y + ")"
		case e.Op == ir.Shr && n == 1:
			return "(" + x + "/2)"
		}
	}
	return ""
}
