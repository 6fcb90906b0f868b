package depend

import (
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// maxGrouped bounds the assignments among which Groups asks all questions.
const maxGrouped = 32

// Groups splits the assignments of a nest into as many groups as possible, such that running
// the whole nest for each group in turn keeps every dependence. It returns nil if it cannot split them.
func (d Analysis) Groups(outer *model.Scope, nest *ir.For) [][]*ir.Assign {
	list := []ir.Stmt{nest}
	stmts := slices.Collect(ir.Each[*ir.Assign](list))
	if len(stmts) < 2 || len(stmts) > maxGrouped || ir.Has[*ir.While](list) || ir.Has[*ir.Block](list) {
		return nil
	}
	for branch := range ir.Each[*ir.If](list) {
		if ir.ErrnoOf(branch.Cond) != 0 { // it has an effect of its own, which belongs to no group
			return nil
		}
	}
	accesses := d.Accesses(outer, list)
	// Each group evaluates again the conditions and bounds that may stand around its assignments.
	of := map[*ir.Assign][]*model.Access{}
	for _, a := range accesses {
		of[a.Stmt] = append(of[a.Stmt], a)
		for _, test := range of[nil] {
			if a.Write && test.Scope.Common(a.Scope) != a.Scope && len(test.Scope.Common(a.Scope).Loops()) == len(test.Scope.Loops()) {
				of[a.Stmt] = append(of[a.Stmt], test)
			}
		}
	}
	n := len(stmts)
	leads := make([][]bool, n)
	for i, s := range stmts {
		leads[i] = make([]bool, n)
		for j, t := range stmts {
			leads[i][j] = i == j || shareLocal(of[s], of[t], nest) || d.Conflicts(of[s], of[t], InOrder(outer))
		}
	}
	for k := range n {
		for i := range n {
			for j := range n {
				leads[i][j] = leads[i][j] || leads[i][k] && leads[k][j]
			}
		}
	}
	var groups [][]*ir.Assign
	placed := make([]bool, n)
	for slices.Contains(placed, false) {
		next := 0
		for placed[next] || waits(leads, placed, next) {
			next++
		}
		var group []*ir.Assign
		for i, s := range stmts {
			if leads[i][next] && leads[next][i] {
				group, placed[i] = append(group, s), true
			}
		}
		groups = append(groups, group)
	}
	if len(groups) < 2 {
		return nil
	}
	return groups
}

func waits(leads [][]bool, placed []bool, next int) bool {
	for i := range placed {
		if !placed[i] && leads[i][next] && !leads[next][i] {
			return true
		}
	}
	return false
}

func shareLocal(first, second []*model.Access, nest *ir.For) bool {
	return slices.ContainsFunc(first, func(a *model.Access) bool {
		return !a.Outlives(nest) && slices.ContainsFunc(second, func(b *model.Access) bool { return a.Array == b.Array })
	})
}
