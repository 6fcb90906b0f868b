package plan

import (
	"fmt"
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// A chain is neighbouring nests that go through one matrix, some by rows and some by columns, so
// that they cannot be one loop. They take turns on each block of rows, while it is in the cache.
type chain struct {
	ahead []ir.Stmt // what stood between the links
	links []link
}

// link is a nest, and its loop over the rows of the matrix.
type link struct {
	nest, rows *ir.For
	accesses   []*model.Access
}

func (l link) within(part span) *ir.For {
	rows := with(l.rows, part.lo, part.hi, l.rows.Body...)
	if l.rows == l.nest {
		return rows
	}
	return with(l.nest, l.nest.Lo, l.nest.Hi, rows)
}

// walk returns an access that goes down the rows of a matrix, and along each in another loop; or nil.
func (l link) walk(s *model.Scope) (a *model.Access, columns *ir.For) {
	for _, a := range l.accesses {
		place, _ := a.Place.(*ir.Load)
		for _, loop := range a.Scope.Loops()[len(s.Loops()):] {
			if place != nil && loop.Counter != l.rows.Counter && contiguous(place, loop.Counter) && ir.Uses(place, l.rows.Counter) {
				return a, loop
			}
		}
	}
	return nil, nil
}

// linkOf returns a statement as a link. It fails for one that cannot run in parts.
func (p *planner) linkOf(s *model.Scope, stmt ir.Stmt) (link, bool) {
	nest, ok := stmt.(*ir.For)
	if !ok || depth(nest) > 2 || !p.Fixed(ir.Plus(nest.Lo, nest.Hi)) || len(ir.AssignedBeyond([]ir.Stmt{nest})) > 0 ||
		!p.verdict(s, nest).Free() && p.swapped(s, nest) == nil {
		return link{}, false
	}
	l := link{nest, nest, model.Distinct(p.Accesses(s, []ir.Stmt{nest}))}
	if perfect := perfectNest(nest); len(perfect) == 2 && p.verdict(s, nest).Free() && len(nest.Locals) == 0 {
		if a, _ := l.walk(s); a == nil && p.Fixed(ir.Plus(perfect[1].Lo, perfect[1].Hi)) {
			l.rows = perfect[1]
		}
	}
	return l, true
}

// chainAt returns the chain that the statements start with, if any, and the bytes in a row of its matrix.
func (p *planner) chainAt(s *model.Scope, list []ir.Stmt) (found chain, rowBytes ir.Expr) {
	if len(list) < 2 || depth(list[0]) != 2 {
		return found, nil
	}
	first, ok := p.linkOf(s, list[0])
	if !ok {
		return found, nil
	}
	matrix, columns := first.walk(s)
	if matrix == nil || !p.Fixed(trips(columns)) {
		return found, nil
	}
	c := chain{links: []link{first}}
	for n, stmt := range list[1:] {
		next, ok := p.linkOf(s, stmt)
		if !ok || !p.mayReorder(list[:n+2]...) {
			break
		}
		conflicts := func(relation func(earlier link) string) bool {
			return slices.ContainsFunc(c.links, func(earlier link) bool {
				return p.Conflicts(earlier.accesses, next.accesses, func(_, _ *model.Access) string {
					return model.Alike(s.Loops()) + relation(earlier)
				})
			})
		}
		a, _ := next.walk(s)
		again := a != nil && a.Array == matrix.Array
		if !again && !conflicts(func(link) string { return "" }) {
			c.ahead = append(c.ahead, stmt)
		} else if !ir.Same(next.rows.Lo, first.rows.Lo) || !ir.Same(next.rows.Hi, first.rows.Hi) || conflicts(func(earlier link) string {
			return fmt.Sprintf(" and %s > %s", model.First.Of(earlier.rows), model.Second.Of(next.rows))
		}) {
			break
		} else if c.links = append(c.links, next); again && slices.ContainsFunc(c.links, func(l link) bool { return l.rows != l.nest || !p.verdict(s, l.nest).Free() }) {
			found = c
		}
	}
	return found, ir.Apply(ir.Times, trips(columns), ir.Long(matrix.Array.T.Size))
}

// chains plans the chains among the statements.
func (p *planner) chains(s *model.Scope, list []ir.Stmt) (out []ir.Stmt) {
	if p.alone || p.device != nil || p.dealing() || !p.allows(useChain) {
		return list
	}
	for len(list) > 0 {
		c, rowBytes := p.chainAt(s, list)
		if c.links == nil {
			out, list = append(out, list[0]), list[1:]
			continue
		}
		rows := c.links[0].rows
		count := p.Let("rows", ir.RoundUp(greatest(over(ir.Long(p.size(chainedKiB)<<10), greatest(rowBytes, one)), one), p.grain(vectorGrain)))
		blocks := ir.Count(ir.NewVar("block", ir.I64), rows.Lo, rows.Hi)
		for _, l := range c.links {
			p.note(l.nest, "chain", "it takes turns with its neighbours on each block of rows, so that the matrix is read once")
			blocks.Body = append(blocks.Body, l.within(span{rows.Lo, rows.Hi}.strip(blocks.Counter, count)))
		}
		blocks.Body, blocks.Step = p.each(p.Enter(s, blocks), blocks.Body), count
		p.Restructured, p.Joins = true, p.Joins || len(s.Loops()) == 0
		out, list = append(out, planned(append(p.each(s, c.ahead), blocks))), list[len(c.ahead)+len(c.links):]
	}
	return out
}
