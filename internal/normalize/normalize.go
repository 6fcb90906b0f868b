// Package normalize rewrites one loop nest into the form that analysis understands: calls
// inlined, jumps turned into conditions, counted loops as ir.For, and subscripts written in
// terms of loop counters and values that are fixed on entry.
//
// The result is right only where its ir.Assume statements hold, and where the root pointers
// that it writes through overlap no others. Package model turns both into a guard.
package normalize

import (
	"cmp"
	"maps"
	"slices"

	"heddle/internal/ir"
)

// Input is a nest and its surroundings.
type Input struct {
	Nest *ir.Nest
	// Live holds the local variables that may be read after the nest.
	Live ir.VarSet
	// Known gives the values of variables that never change once they are set.
	Known ir.Bindings
	// Func returns the definition of a function, or nil.
	Func func(name string) *ir.Func
	// MostInlined, if set, lowers the bound on the statements that are inlined.
	MostInlined int
	// Uncounted holds the loops that are to stay ir.While.
	Uncounted map[*ir.Site]bool
	// AsWritten is set if the user's own loops will run, so that no check should be added for speed alone.
	AsWritten bool
}

// Region is a nest in normal form. It assigns no variable that it reads from outside:
// such values come in through variables that have EntryOf set.
type Region struct {
	Site *ir.Site
	Body []ir.Stmt
	// Results are the scalars whose last values the rest of the program may see.
	Results []*ir.Var
	// Inlined are the functions whose bodies it holds.
	Inlined []*ir.Func
	// Uncounted says why each loop that is still an ir.While is one.
	Uncounted map[*ir.Site]*ir.Obstacle
}

// rounds bounds the alternation of passes, each of which can open work for the others.
const rounds = 4

// Nest returns the normal form of a nest, or what stands in the way.
func Nest(in Input) (*Region, *ir.Obstacle) {
	r := &Region{Site: in.Nest.Site, Uncounted: map[*ir.Site]*ir.Obstacle{}}
	calls := inliner{find: in.Func, used: slices.Clone(in.Nest.Site.Inlined), budget: cmp.Or(in.MostInlined, maxInlined)}
	body := calls.list(ir.ReplaceAll(in.Nest.Body, in.Known.Lookup), nil)
	r.Inlined = calls.used
	declared := declaredIn(body)
	body = structure(avoidObstacles(substitute(structure(avoidObstacles(snapshot(body, declared))))))
	if obstacle := firstObstacle(body); obstacle != nil {
		return nil, obstacle
	}
	for range rounds {
		before := progress(body)
		body = substitute(body)
		counter := counter{moving: ir.WritesOf(body).Vars, kept: in.Uncounted, why: r.Uncounted}
		body = SplitAggregates(prune(substitute(counter.list(body)), nil))
		if progress(body) == before {
			break
		}
	}
	if !in.AsWritten {
		body = assumeExpected(body)
	}
	body = substitute(unrollPhases(unrollUncounted(body)))
	results := ir.VarSet{}
	for v := range ir.WritesOf(body).Vars {
		if v.T != ir.Memory && !declared[v] && (in.Live[v] || v.Static || v.Exposed) {
			results[v] = true
		}
	}
	r.Results = results.Sorted()
	// A variable that is assigned only through a pointer has just come to light.
	r.Body = localize(prune(substitute(snapshot(body, declared)), results), results)
	return r, nil
}

// progress counts what the passes try to remove.
func progress(body []ir.Stmt) int {
	n := 0
	for s := range ir.Stmts(body) {
		declare, _ := s.(*ir.Declare)
		if _, loop := s.(*ir.While); loop || declare != nil && declare.Var.T == ir.Memory {
			n++
		}
	}
	return n
}

func declaredIn(body []ir.Stmt) ir.VarSet {
	declared := ir.VarSet{}
	for d := range ir.Each[*ir.Declare](body) {
		declared[d.Var] = true
	}
	return declared
}

// snapshot starts each outer scalar that the body assigns from a constant.
func snapshot(body []ir.Stmt, declared ir.VarSet) []ir.Stmt {
	outer := ir.WritesOf(body).Vars
	declared = maps.Clone(declared)
	maps.Copy(declared, declaredIn(body))
	for loop := range ir.Each[*ir.For](body) {
		declared[loop.Counter] = true
	}
	var start []ir.Stmt
	for _, v := range outer.Sorted() {
		if !declared[v] && v.T != ir.Memory {
			entry := ir.NewVar(v.Name, v.T)
			entry.EntryOf, entry.Restrict = v, v.Restrict
			start = append(start, ir.Set(v, entry))
		}
	}
	return slices.Concat(start, body)
}

// firstObstacle finds a statement that cannot run in a region.
func firstObstacle(body []ir.Stmt) *ir.Obstacle {
	escape := ir.Escape(body)
	for s := range ir.Stmts(body) {
		switch s := s.(type) {
		case *ir.Opaque:
			return s.Obstacle
		case *ir.Exit:
			if s == escape {
				return earlyExit(s)
			}
		}
	}
	return nil
}

func earlyExit(s *ir.Exit) *ir.Obstacle {
	return &ir.Obstacle{
		Code: "early-exit", Message: "the loop can end early, so later iterations may not run at all",
		Help: "find where it ends in a loop of its own, then work up to there", Places: []ir.Origin{{Pos: s.Origin.Pos, Text: "it leaves here"}},
	}
}
