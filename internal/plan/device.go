package plan

import (
	"fmt"
	"slices"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

// A plan for a device is host code that launches kernels. Scalars live on the host, and go to
// kernels as arguments. Arrays stay on the device, and come back only for host code that needs them.

// devicePlan is the part of a planner's state that only a device needs.
type devicePlan struct {
	// refuses says what a kernel could not express of a value, or returns "".
	refuses func(ir.Expr) string
	lacks   string // why some loop became no kernel
	arrays  []*model.Array
	written map[*model.Array]bool // by kernels
}

func deviceStrategies() []strategy {
	return []strategy{
		(*planner).multiply,
		(*planner).separateProducts,
		(*planner).shareIndependent,
		(*planner).interchange,
		(*planner).sinkRowValues,
		(*planner).distribute,
		(*planner).splitAtPivot,
		(*planner).launchSteps,
		(*planner).launchDiagonals,
		(*planner).shareChecked,
		(*planner).foldInOrder,
		(*planner).inTurn,
	}
}

// MakeForDevice plans a region for a device. It returns nil if no part can run there in parallel.
func MakeForDevice(m *model.Model, options Options, machine Machine, refuses func(ir.Expr) string) *Plan {
	p := newPlanner(m, options, machine, map[*ir.For]*depend.Verdict{})
	p.device = &devicePlan{refuses: refuses, written: map[*model.Array]bool{}}
	body := p.list(m.Top, m.Body)
	if !ir.Has[*Launch](body) {
		if p.device.lacks != "" {
			return p.lacking(p.device.lacks)
		}
		return nil
	}
	p.listArrays(body)
	body = p.hostParts(m.Top, body, p.byOneThread)
	p.listArrays(body)
	for launch := range ir.Each[*Launch](body) {
		if what := p.refused(launch.Body); what != "" {
			return p.lacking(what)
		}
	}
	setup, open := p.open(body)
	if p.Loses != nil {
		return p.Plan
	}
	var start code
	for _, v := range ir.AssignedBeyond(body).Sorted() { // a kernel may be given one that has no value yet
		start.set(v, ir.Zero(v.T))
	}
	body, placed := p.placeAggregates(p.hostParts(m.Top, p.lastingAggregates(&start, body, p.device.arrays), p.withCurrentMemory), false)
	if !placed {
		return nil
	}
	p.Plan.Body = slices.Concat(start.list, setup, []ir.Stmt{open}, body, []ir.Stmt{&Close{}}) //nolint:staticcheck // the model has a Body too
	p.Joins, p.Vectors, p.Brief, p.Slight = true, false, ir.False, ir.False
	return p.Plan
}

func (p *planner) lacking(what string) *Plan {
	p.Loses = &ir.Obstacle{Code: "device-cannot", Message: "it stays on the host, since a device has no " + what}
	return p.Plan
}

func (p *planner) refused(list []ir.Stmt) string {
	for e := range ir.Exprs(list) {
		if what := p.device.refuses(e); what != "" {
			return what
		}
	}
	return ""
}

func (p *planner) listArrays(body []ir.Stmt) {
	for launch := range ir.Each[*Launch](body) {
		for _, a := range launch.Arrays {
			if !slices.Contains(p.device.arrays, a.Array) {
				p.device.arrays = append(p.device.arrays, a.Array)
			}
			p.device.written[a.Array] = p.device.written[a.Array] || a.Written
		}
	}
}

// byOneThread gives a device the serial statements for which data would otherwise go back and forth:
// stores at single points, and loops down a column.
func (p *planner) byOneThread(s *model.Scope, run []ir.Stmt) (out []ir.Stmt) {
	suits := func(stmt ir.Stmt) bool {
		list := []ir.Stmt{stmt}
		loop, _ := stmt.(*ir.For)
		if hasLoop(stmt) && (loop == nil || hasLoop(loop.Body...) || jumps(loop.Counter, loop.Body...) == 0) ||
			loop == nil && (len(ir.AssignedBeyond(list)) > 0 || len(storesOf(list)) == 0) || ir.Has[*ir.Assume](list) || p.refused(list) != "" {
			return false
		}
		accesses := p.Accesses(s, list)
		return slices.ContainsFunc(accesses, func(a *model.Access) bool { return p.device.written[a.Array] }) &&
			!slices.ContainsFunc(accesses, func(a *model.Access) bool { return !a.Exact() || !a.Scope.ExactBelow(s) && loop != nil })
	}
	for len(run) > 0 {
		n := 0
		for n < len(run) && suits(run[n]) {
			n++
		}
		v := &depend.Verdict{}
		for _, x := range ir.AssignedBeyond(run[:n]).Sorted() {
			v.Folds = append(v.Folds, depend.Fold{Vars: []*ir.Var{x}, Merge: func(part ir.Bindings) []ir.Stmt { return []ir.Stmt{ir.Set(x, part[x])} }})
		}
		var launch []ir.Stmt
		if n > 0 {
			launch = p.launchThreads(s, run[:n], nil, v)
		}
		if n = max(n, 1); launch == nil {
			launch = run[:n]
		}
		out, run = append(out, launch...), run[n:]
	}
	return out
}

// withCurrentMemory surrounds host code with what keeps the host and the devices in step.
func (p *planner) withCurrentMemory(s *model.Scope, run []ir.Stmt) []ir.Stmt {
	var arrays []*model.Array
	stores := false
	for _, a := range p.Accesses(s, run) {
		stores = stores || a.Write && a.Scalar() == nil && (!p.Temporary(a.Array) || slices.Contains(p.device.arrays, a.Array))
		if (a.Write || p.device.written[a.Array]) && slices.Contains(p.device.arrays, a.Array) && !slices.Contains(arrays, a.Array) {
			arrays = append(arrays, a.Array)
		}
	}
	out, uses := p.Uses(s, run, arrays, nil)
	if uses != nil {
		out = append(out, &Fetch{uses})
	}
	if out = append(out, run...); stores {
		out = append(out, &Update{slices.DeleteFunc(slices.Clone(uses), func(u model.Use) bool { return u.Written == nil })})
	}
	return out
}

// asLoops returns the plan's control with plain statements for its launches, and no others.
func asLoops(body []ir.Stmt, plain func(*Launch) []ir.Stmt) []ir.Stmt {
	return ir.Rewrite(ir.Filter(body, func(*ir.Assign) bool { return false }), func(s ir.Stmt) []ir.Stmt {
		if launch, ok := s.(*Launch); ok {
			return plain(launch)
		}
		return []ir.Stmt{s}
	})
}

// open describes the arrays and the costs. It may set Loses.
func (p *planner) open(body []ir.Stmt) (setup []ir.Stmt, open *Open) {
	setup, uses, unknown := p.WholeUses(asLoops(body, func(l *Launch) []ir.Stmt { return l.whole }), p.device.arrays)
	if unknown != nil {
		p.Loses = &ir.Obstacle{
			Code: "device-extent", Message: fmt.Sprintf("it stays on the host, since heddle cannot find which part of '%s' a device would need", unknown.Name),
			Help: extentHelp,
		}
		return nil, nil
	}
	open = &Open{}
	for _, use := range uses {
		root, steps := use.Array.Layout()
		open.Arrays = append(open.Arrays, RemoteArray{use, root, steps, p.Temporary(use.Array)})
	}
	p.weighDevice(body, open)
	return setup, open
}

// These are in a processor's simple operations.
const (
	deviceWidth     = 400    // what a device does in the time of one
	threadSlowness  = 15     // what one of its threads takes for one
	launchWork      = 30_000 // a few microseconds
	blockedSpeed    = 16     // how much faster a processor runs a product
	leastDeviceWork = 20_000_000
	convergingTrips = 100 // of a while loop around kernels
)

func (p *planner) weighDevice(body []ir.Stmt, open *Open) {
	body = ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		if loop, ok := s.(*ir.While); ok && ir.Has[*Launch](loop.Body) {
			s = ir.Count(ir.NewVar("turn", ir.I64), zero, ir.Long(convergingTrips/max(loop.Period, 1)), loop.Body...)
		}
		if choice, ok := s.(*ir.If); ok && ir.Has[*Launch](choice.Then) && ir.Has[*Launch](choice.Else) {
			return choice.Then // only one runs, and a product's second is for thin matrices
		}
		return []ir.Stmt{s}
	})
	total := func(plain func(*Launch) []ir.Stmt) ir.Expr { return p.regionWork(p.Top, asLoops(body, plain)) }
	ofKind := func(cooperative bool) ir.Expr {
		return total(func(l *Launch) []ir.Stmt {
			if l.Cooperative != cooperative {
				return nil
			}
			return l.whole
		})
	}
	once := []ir.Stmt{ir.Set(ir.NewVar("launch", ir.I64), ir.Prefix(ir.Neg, p.Workers))}
	serial := p.regionWork(p.Top, ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		if _, ok := s.(*Launch); ok {
			return nil
		}
		return []ir.Stmt{s}
	}))
	inspectors := p.regionWork(p.Top, slices.DeleteFunc(slices.Concat(p.Guard.Checks, p.Guard.Late), func(s ir.Stmt) bool { return !hasLoop(s) }))
	open.OnHost, open.Launches = ir.Plus(ofKind(false), over(ofKind(true), ir.Long(blockedSpeed))), total(func(*Launch) []ir.Stmt { return once })
	open.OnDevice = ir.Plus(serial, inspectors, over(open.OnHost, ir.Long(deviceWidth)), ir.Apply(ir.Times, open.Launches, ir.Long(launchWork)),
		ir.Apply(ir.Times, total((*Launch).oneThread), ir.Long(threadSlowness)))
	const typicalSize = 1000
	typicalSerial := p.Top.Typical(serial, typicalSize)
	switch p.Worth = ir.All(reaches(open.OnHost, leastDeviceWork), below(open.OnDevice, open.OnHost)); {
	case p.IgnoreCost:
		p.Worth = ir.True
	case ir.Is(p.Worth, 0):
		p.Loses = &ir.Obstacle{Code: "device-cost", Message: "it stays on the host, since it does too little work at once to gain from a device"}
	case typicalSerial > typicalSize && 4*typicalSerial > p.Top.Typical(ir.Plus(ofKind(false), ofKind(true)), typicalSize):
		p.Loses = &ir.Obstacle{Code: "device-cost", Message: "it stays on the host, since much of its work is serial"}
	}
}

// oneThread returns the work of a typical thread, as plain statements.
func (l *Launch) oneThread() []ir.Stmt {
	return ir.Rewrite(l.whole, func(s ir.Stmt) []ir.Stmt {
		if loop, ok := s.(*ir.For); ok && l.axes[loop.Counter] {
			return ir.ReplaceAll(loop.Body, midpoint(loop).Lookup)
		}
		return []ir.Stmt{s}
	})
}
