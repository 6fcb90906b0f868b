package normalize

import (
	"slices"

	"heddle/internal/ir"
)

// avoidObstacles assumes that control stays out of a branch that cannot run in a region, where
// that is likely: the branch stops the program, or its condition never changes.
func avoidObstacles(body []ir.Stmt) []ir.Stmt {
	w := ir.WritesOf(body)
	return ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		branch, ok := s.(*ir.If)
		if !ok {
			return []ir.Stmt{s}
		}
		avoidable := func(list []ir.Stmt) bool {
			return slices.ContainsFunc(list, func(s ir.Stmt) bool {
				opaque, ok := s.(*ir.Opaque)
				return ok && opaque.Ends
			}) || ir.Has[*ir.Opaque](list) && !w.Changes(branch.Cond, w.Vars)
		}
		assume := func(cond ir.Expr, avoided, rest []ir.Stmt) []ir.Stmt {
			return slices.Concat([]ir.Stmt{&ir.Assume{Cond: cond, Why: ir.Describe(cond), Stops: onlyStops(avoided, w)}}, rest)
		}
		switch _, decided := ir.IntValue(branch.Cond); {
		case decided:
			return ir.When(branch.Cond, branch.Then, branch.Else...)
		case avoidable(branch.Then):
			return assume(ir.Prefix(ir.Not, branch.Cond), branch.Then, branch.Else)
		case avoidable(branch.Else):
			return assume(branch.Cond, branch.Else, branch.Then)
		}
		return []ir.Stmt{s}
	})
}

// onlyStops reports whether the statements are library calls that end with the program,
// and that name no pointer which could lead to what the region stores.
func onlyStops(list []ir.Stmt, w *ir.Writes) (stops bool) {
	for _, s := range list {
		call, ok := s.(*ir.Opaque)
		if !ok || !call.Library || slices.ContainsFunc(call.Reads, func(v *ir.Var) bool {
			return slices.ContainsFunc(w.Stores, func(store *ir.Load) bool {
				root := ir.PathOf(store.Addr).Root
				return ir.Uses(root, v) || ir.Uses(root, &ir.Addr{Of: v}) || (v.T == ir.Ptr || v.T == ir.Memory) && !v.Static && w.Vars.UsedIn(root)
			})
		}) {
			return false
		}
		stops = stops || call.Ends
	}
	return stops
}

// structure turns exits into conditions, except those that leave a loop.
func structure(body []ir.Stmt) []ir.Stmt {
	return ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		if block, ok := s.(*ir.Block); ok {
			if list, ok := withoutExits(block.Body, block.Label, nil); ok {
				return list
			}
		}
		return []ir.Stmt{s}
	})
}

func exitsTo(label *ir.Label, list ...ir.Stmt) bool {
	for exit := range ir.Each[*ir.Exit](list) {
		if exit.Label == label {
			return true
		}
	}
	return false
}

// leaves reports whether control never reaches the end of the list.
func leaves(list []ir.Stmt) bool {
	return slices.ContainsFunc(list, func(s ir.Stmt) bool {
		branch, isIf := s.(*ir.If)
		_, isExit := s.(*ir.Exit)
		return isExit || isIf && leaves(branch.Then) && leaves(branch.Else)
	})
}

// withoutExits returns a list in which each exit to the label runs onExit and skips the rest.
func withoutExits(list []ir.Stmt, label *ir.Label, onExit []ir.Stmt) ([]ir.Stmt, bool) {
	at := slices.IndexFunc(list, func(s ir.Stmt) bool { return exitsTo(label, s) })
	if at < 0 {
		return list, true
	}
	before, rest := list[:at], list[at+1:]
	if _, ok := list[at].(*ir.Exit); ok {
		return slices.Concat(before, onExit), true
	}
	branch, ok := list[at].(*ir.If)
	if !ok {
		return nil, false
	}
	then, otherwise := branch.Then, branch.Else
	var after []ir.Stmt
	switch {
	case leaves(then) || len(rest) == 0:
		otherwise = slices.Concat(otherwise, rest)
	case leaves(otherwise):
		then = slices.Concat(then, rest)
	default:
		if rest, ok = withoutExits(rest, label, onExit); !ok {
			return nil, false
		}
		going := ir.NewVar("going", ir.I32)
		before = slices.Concat(before, []ir.Stmt{&ir.Declare{Var: going}, ir.Set(going, ir.True)})
		onExit, after = slices.Concat(onExit, []ir.Stmt{ir.Set(going, ir.False)}), ir.When(going, rest)
	}
	then, thenOK := withoutExits(then, label, onExit)
	otherwise, otherwiseOK := withoutExits(otherwise, label, onExit)
	return slices.Concat(before, []ir.Stmt{&ir.If{Cond: branch.Cond, Then: then, Else: otherwise}}, after), thenOK && otherwiseOK
}
