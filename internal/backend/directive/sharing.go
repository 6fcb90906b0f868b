package directive

import (
	"slices"

	"heddle/internal/depend"
	"heddle/internal/front/fortran"
	"heddle/internal/ir"
	"heddle/internal/outline"
)

// copied is a variable that threads need copies of, with what the loop does with its parts.
type copied struct {
	fortran.Whole
	parts ir.VarSet
	// ops has the operator of each part that is a reduction.
	ops []string
	// kept is set if the value after the loop matters, and sometimes if the last iteration may not give it.
	kept, sometimes bool
	inMemory        bool
}

var reductionOperators = map[ir.Op]string{
	ir.Add: "+", ir.Mul: "*", ir.And: "iand", ir.Or: "ior", ir.Xor: "ieor", ir.Min: "min", ir.Max: "max", ir.AndAlso: ".and.", ir.OrElse: ".or.",
}

// share puts each variable that several iterations write in a clause.
func (c *clauses) share() *ir.Obstacle {
	all, obstacle := c.copies()
	if obstacle != nil {
		return obstacle
	}
	k, counters := c.kernel, []*ir.Var{c.outer.counter}
	if !slices.ContainsFunc(all, func(x *copied) bool { return x.kept && x.ops == nil }) {
		counters = append(counters, c.collapse()...)
	}
	for _, x := range all {
		if x.Shared != "" {
			return refuse("private", "", "each thread needs its own '%s', but %s", x.Name, x.Shared)
		}
		if x.ops != nil {
			obstacle = c.reduce(x)
		} else if c.own = append(c.own, x.Whole); !slices.ContainsFunc(counters, func(v *ir.Var) bool { return x.parts[v] }) {
			obstacle = c.privatize(x)
		} else if x.kept {
			if k.Recount = c.File.Control(c.Site); k.Recount == "" {
				obstacle = keptOnDevice(x)
			}
		}
		if obstacle != nil {
			return obstacle
		}
	}
	return nil
}

func keptOnDevice(x *copied) *ir.Obstacle {
	return refuse("last-value", "give the loop a local variable of its own", "the value that it leaves in '%s' may be read later, and no clause brings that back", x.Name)
}

// copies sorts what the loop writes by the variables that clauses can name.
func (c *clauses) copies() (all []*copied, obstacle *ir.Obstacle) {
	of := func(v *ir.Var) *copied {
		whole, named := c.File.WholeOf(c.Site, v)
		if !named {
			whole.Shared = "no clause can name it"
		}
		at := slices.IndexFunc(all, func(x *copied) bool { return x.Whole == whole })
		if at < 0 {
			at, all = len(all), append(all, &copied{Whole: whole, parts: ir.VarSet{}})
		}
		all[at].parts[v] = true
		return all[at]
	}
	l, results := c.outer, c.Form.Results
	of(l.counter).kept = slices.Contains(results, l.counter)
	inherited := new(ir.Liveness).Before(l.pass, assigned(l.pass))
	for _, v := range assigned(l.pass).Sorted() {
		x, op := of(v), ""
		if slices.Contains(carried(l), v) {
			if op, obstacle = c.operator(v); obstacle != nil {
				return nil, obstacle
			}
		} else if slices.Contains(results, v) {
			if x.kept, x.sometimes = true, x.sometimes || inherited[v]; x.Logical && inherited[v] {
				op = flagOperator(v, l.pass)
			}
		}
		if op != "" {
			x.ops = append(x.ops, op)
		}
	}
	for _, o := range l.verdict.Scratch {
		x := of(rootOf(o.Root))
		x.inMemory, x.kept = true, x.kept || !c.DeadOutside(o, l.loop)
	}
	for _, tally := range l.verdict.Tallies {
		x := of(rootOf(tally.Object.Root))
		x.inMemory, x.ops = true, append(x.ops, reductionOperators[tally.Op])
	}
	return all, nil
}

// operator returns that of the reduction which a scalar is.
func (c *clauses) operator(v *ir.Var) (string, *ir.Obstacle) {
	at := slices.IndexFunc(c.outer.verdict.Folds, func(f depend.Fold) bool { return f.Vars[0] == v })
	if at < 0 {
		return "", refuse("carried-scalar", "compute it from the loop's counter, or build with 'heddle fc'", "'%s' carries a value from one iteration to the next", v.Name)
	}
	fold := c.outer.verdict.Folds[at]
	if fold.Op == nil {
		return "", refuse("reduction", "build with 'heddle fc'", "no reduction clause gives %s, and all that goes with it", fold.What)
	}
	if op := *fold.Op; v.T.IsFloating() && (op == ir.Min || op == ir.Max) && !c.Reassociate && !c.Site.Advice.Reassociate && !c.tiesAreFree(v) {
		return "", refuse("reduction", "write it with max or min, or give --reassociate", "a reduction clause may leave either of -0 and +0 in '%s'", v.Name)
	}
	return reductionOperators[*fold.Op], nil
}

// tiesAreFree reports whether an extreme is only ever set by max or min, for which the
// language leaves open which of two zeros they give, or to a magnitude.
func (c *clauses) tiesAreFree(v *ir.Var) bool {
	for a := range ir.Each[*ir.Assign](c.outer.pass) {
		call, _ := a.Value.(*ir.Intrinsic)
		_, chooses := a.Value.(*ir.Cond)
		if a.To == ir.Expr(v) && (!chooses || c.File.Merges(c.Site)) && (call == nil || call.Name != "fabs" && call.Name != "fabsf") {
			return false
		}
	}
	return true
}

// flagOperator returns the reduction that stands for a logical variable which is only ever set, always to one value. Otherwise it returns "".
func flagOperator(v *ir.Var, pass []ir.Stmt) string {
	mentions, sets := 0, map[int64]int{}
	for e := range ir.Exprs(pass) {
		if e == ir.Expr(v) {
			mentions++
		}
	}
	for a := range ir.Each[*ir.Assign](pass) {
		if value, constant := ir.IntValue(a.Value); a.To == ir.Expr(v) && constant {
			sets[value]++
		}
	}
	return map[int]string{sets[0]: ".and.", sets[1]: ".or."}[mentions]
}

// otherParts reports whether the loop reads, and whether it writes, parts of a variable that need no copies.
func (c *clauses) otherParts(x *copied) (read, written bool) {
	isOther := func(v *ir.Var) bool {
		if x.parts[v] || x.inMemory && !x.Structure { // the rest are its bounds
			return false
		}
		whole, _ := c.File.WholeOf(c.Site, v)
		return whole == x.Whole
	}
	if x.Rank == 0 && !x.Structure && !x.Complex {
		return false, false
	}
	return slices.ContainsFunc(ir.Mentioned(c.Body).Sorted(), isOther),
		slices.ContainsFunc(ir.WritesOf(c.Body).Stores, func(store *ir.Load) bool { return isOther(rootOf(store.Addr)) })
}

func (c *clauses) reduce(x *copied) *ir.Obstacle {
	parts := 1
	if x.Complex && !x.inMemory {
		parts = 2
	}
	read, _ := c.otherParts(x)
	switch op := x.ops[0]; {
	case x.Structure || read || x.Rank > 0 && !x.inMemory && op != "+" || len(x.ops) != len(x.parts) || len(x.ops) < parts ||
		len(slices.Compact(x.ops)) > 1 || x.Complex && op != "+" || x.Logical != (op[0] == '.'):
		return refuse("reduction", "collect it in a scalar of its own", "no reduction clause can name a part of '%s'", x.Name)
	case x.Rank > 0 && c.backend.Offloads():
		return refuse("reduction", "collect it in a scalar of its own", "gfortran has no reduction of an array such as '%s' on a device", x.Name)
	case x.Rank > 0 && (x.Bytes == 0 || x.Bytes > largestPrivate):
		return tooLarge(x.Name)
	case c.File.Hides(c.Site, op):
		return refuse("reduction", "rename that", "the program has a '%s' of its own, which a clause would take for the operator", op)
	case x.OnHeap:
		return refuse("reduction", "", "'%s' is allocatable", x.Name)
	}
	c.kernel.Reductions = append(c.kernel.Reductions, outline.Reduction{Op: x.ops[0], Name: x.Name})
	return nil
}

func (c *clauses) privatize(x *copied) *ir.Obstacle {
	k, offloads := c.kernel, c.backend.Offloads()
	read, written := c.otherParts(x)
	scalar := x.Rank == 0 && !x.Structure && !x.Complex
	switch {
	case written || read && offloads:
		return refuse("private", "", "each thread needs its own copy of one part of '%s', and shares another", x.Name)
	case x.kept && offloads:
		return keptOnDevice(x)
	// One dimension of unknown length is taken for a column's work array.
	case x.Bytes > largestPrivate, x.Rank > 1 && x.Bytes == 0 && !x.OnHeap:
		return tooLarge(x.Name)
	case offloads && (x.OnHeap || x.Rank > 0 && x.Bytes == 0):
		return refuse("private", "give it a constant size", "each thread needs its own '%s', whose size a device must know beforehand", x.Name)
	case x.sometimes && (!scalar || !c.File.AssignsOnly(c.Site, x.Whole) || c.setByCallee(x)):
		return refuse("last-value", "", "no clause keeps the last value that some iteration gives to '%s'", x.Name)
	case x.sometimes:
		k.Conditional = append(k.Conditional, x.Name)
	case x.kept: // the first value stays if no iteration runs, and in the parts that none writes
		k.First, k.Last = append(k.First, x.Name), append(k.Last, x.Name)
	case read:
		k.First = append(k.First, x.Name)
	default:
		k.Private = append(k.Private, x.Name)
	}
	return nil
}

func (c *clauses) setByCallee(x *copied) bool {
	for a := range ir.Each[*ir.Assign](c.outer.pass) {
		if v, _ := a.To.(*ir.Var); x.parts[v] && a.Origin != nil && len(a.Origin.Calls) > 0 {
			return true
		}
	}
	return false
}
