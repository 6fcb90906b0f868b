package plan

import (
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// leastWorkPerFold is how many times as long as adding them the terms must take.
const leastWorkPerFold = 4

// foldInOrder runs a loop whose only dependences go through scalars that nothing else in it reads,
// such as a floating-point sum. Threads compute the terms, and one thread combines them in order.
func (p *planner) foldInOrder(s *model.Scope, loop *ir.For) []ir.Stmt {
	v := p.verdict(s, loop)
	if p.alone || ir.Has[*ir.Assume](loop.Body) || v.Blocked || len(v.Carried) == 0 || v.Doubtful || len(v.Tallies) > 0 || ir.Risky(loop.Lo) || ir.Risky(loop.Hi) {
		return nil
	}
	block := ir.NewVar("block", ir.I64)
	first := ir.Plus(loop.Lo, times(block, ir.Long(p.size(foldedTerms))))
	f := folder{planner: p, carried: v.Carried, slot: ir.Minus(loop.Counter, first), whole: true}
	body := f.list(loop.Body, false)
	if !f.whole || slices.ContainsFunc(v.Carried.Sorted(), func(x *ir.Var) bool { return ir.Mentioned(body)[x] }) ||
		s.Typical(work(body...), 100) < leastWorkPerFold*(s.Typical(work(f.serial...), 100)+2) {
		return nil
	}
	end := least(ir.Plus(first, ir.Long(p.size(foldedTerms))), loop.Hi)
	terms := with(loop, first, end, slices.Concat(f.cleared, body)...)
	blocks := ir.Count(block, zero, ir.CeilDiv(ir.Minus(loop.Hi, loop.Lo), ir.Long(p.size(foldedTerms))))
	shared := p.shareIndependent(p.Enter(s, blocks), terms)
	if shared == nil {
		return nil
	}
	p.threaded(s, loop)
	p.note(loop, "ordered-fold", "threads compute its terms, and one thread combines them in the original order")
	p.Restructured = true
	blocks.Body = append(shared, ir.Count(loop.Counter, first, end, f.serial...))
	return []ir.Stmt{blocks}
}

// folder parts the updates of carried scalars from the terms that they take in.
type folder struct {
	*planner
	carried         ir.VarSet
	slot            ir.Expr
	serial, cleared []ir.Stmt
	whole           bool // every update could be parted
}

func (f *folder) place(t ir.Type) ir.Expr {
	return ir.Element(f.buffer("terms", ir.Long(f.size(foldedTerms)*int(t.Size)), false), t, f.slot)
}

func (f *folder) list(list []ir.Stmt, conditional bool) (out []ir.Stmt) {
	for _, s := range list {
		if branch, ok := s.(*ir.If); ok {
			out = append(out, ir.MapLists(branch, func(l []ir.Stmt) []ir.Stmt { return f.list(l, true) }))
			continue
		}
		a, _ := s.(*ir.Assign)
		if a == nil || !slices.ContainsFunc(f.carried.Sorted(), func(x *ir.Var) bool { return a.To == ir.Expr(x) }) {
			out = append(out, s)
			continue
		}
		update := []ir.Stmt{ir.Set(a.To, ir.Replace(a.Value, func(e ir.Expr) ir.Expr {
			if f.carried.UsedIn(e) {
				_, indirect := e.(*ir.Load)
				call, _ := e.(*ir.Intrinsic)
				f.whole = f.whole && !indirect && (call == nil || call.Errno == 0)
				return nil
			}
			if ir.IsConstant(e) || f.Fixed(e) {
				return e
			}
			f.whole = f.whole && (!ir.Risky(e) || surelyEvaluates(a.Value, e))
			term := f.place(e.Type())
			out = append(out, ir.Set(term, e))
			return term
		}))}
		if conditional {
			reached := f.place(ir.U8)
			f.cleared, out = append(f.cleared, ir.Set(reached, ir.Number(ir.U8, 0))), append(out, ir.Set(reached, ir.Number(ir.U8, 1)))
			update = ir.When(ir.NonZero(reached), update)
		}
		f.serial = append(f.serial, update...)
	}
	return out
}
