// Package plan decides how a region runs, and writes that down as IR.
//
// Every transformation here keeps the order of the operations on each value, so it keeps the
// bits. Each asks package depend whether it is legal, and none looks for a particular kernel.
// The strategies for a nest are tried in the order of the table in strategies.
package plan

import (
	"fmt"
	"maps"
	"slices"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/model"
)

// Options are the choices that shape a plan.
type Options struct {
	Reassociate, IgnoreCost bool
	// Knobs overrides the sizes that it names.
	Knobs Knobs
}

// Plan is one way to run a region.
type Plan struct {
	Body    []ir.Stmt
	Buffers []model.Buffer
	// Workers is how many chunks can run at once. No result depends on it.
	Workers *ir.Var
	// Worth is the condition, on the region's fixed values, that it is large enough to gain.
	Worth ir.Expr
	// Brief is the condition, on the same values, that it may take less time than starting threads.
	Brief ir.Expr
	// Work estimates the whole region from its fixed values.
	Work ir.Expr
	// Slight is the condition that its first run may take longer than the user's loop, for touching new code and memory.
	Slight ir.Expr
	// Loses is set if it cannot gain at any likely size.
	Loses *ir.Obstacle
	// Vectors is set if a wider vector unit needs a plan of its own. The flat loops of a Share suit any.
	Vectors bool
	// Restructured is set if it does more than share the iterations of loops.
	Restructured bool
	// Joins is set if neighbouring nests, with no loop around them, use their data together.
	Joins bool
	// Traffic is the formula for the bytes that P ranks send.
	Traffic string

	// Parallel holds the loops of the nests that run on threads.
	Parallel map[*ir.Site]bool
	Notes    map[*ir.Site][]Note
	// Knobs holds the sizes that were chosen for each loop.
	Knobs map[*ir.Site]Knobs
}

// Note is a decision about a loop, in words.
type Note struct{ Code, Message string }

// Share runs Body for each Chunk below Count, in any order and at the same time.
// The scalars that Body assigns are its own, and start with the values that they have outside.
type Share struct {
	Chunk *ir.Var
	Count ir.Expr
	Body  []ir.Stmt
	// Uneven is set if chunks differ much in cost.
	Uneven bool
	// Short is the condition that it takes so little time that moving its data may cost more than threads gain.
	Short ir.Expr
}

// Map implements ir.Stmt.
func (s *Share) Map(expr func(ir.Expr) ir.Expr, list func([]ir.Stmt) []ir.Stmt) ir.Stmt {
	return &Share{s.Chunk, expr(s.Count), list(s.Body), s.Uneven, expr(s.Short)}
}

type planner struct {
	depend.Analysis
	*Plan
	IgnoreCost       bool
	Machine          Machine
	given, consulted Knobs
	verdicts         map[*ir.For]*depend.Verdict
	fusedInto        map[*ir.Site][]*ir.Site
	// stops is set if the region tests an assumption as it runs.
	stops bool
	// alone is set while planning the code of one worker.
	alone bool
	// shared is the loop whose iterations that worker has.
	shared *ir.For
	// device is set while planning for a device.
	device *devicePlan
	// ranks is set while planning for ranks.
	ranks *rankPlan
}

// A strategy returns a better way to run a loop that stands in the scope, or nil.
type strategy func(p *planner, s *model.Scope, loop *ir.For) []ir.Stmt

func (p *planner) strategies() []strategy {
	if p.device != nil {
		return deviceStrategies()
	}
	if p.dealing() {
		return append([]strategy{(*planner).keepEdge}, threadStrategies()...)
	}
	return threadStrategies()
}

func threadStrategies() []strategy {
	return []strategy{
		switched(useBlocks, (*planner).multiply),
		switched(useBlocks, (*planner).separateProducts),
		(*planner).shareIndependent,
		switched(useTables, (*planner).factorize),
		switched(usePanels, (*planner).inPanels),
		(*planner).refill,
		(*planner).interchange,
		switched(useTimeTiles, (*planner).tileTime),
		(*planner).sinkRowValues,
		(*planner).distribute,
		(*planner).splitAtPivot,
		switched(useWavefront, (*planner).wavefront),
		(*planner).shareChecked,
		(*planner).foldInOrder,
		(*planner).inTurn,
	}
}

// Make plans a region for the first machine, and for the others if wider vectors would help.
// It returns no plan if no part can run on threads.
func Make(m *model.Model, options Options, machines []Machine) []*Plan {
	verdicts := map[*ir.For]*depend.Verdict{}
	return forEach(machines, func(machine Machine) *Plan { return planFor(m, options, machine, verdicts) })
}

func forEach(machines []Machine, plan func(Machine) *Plan) (plans []*Plan) {
	for _, machine := range machines {
		p := plan(machine)
		if p == nil {
			break
		}
		if plans = append(plans, p); !p.Vectors || p.Loses != nil {
			break
		}
	}
	return plans
}

// Joinable reports whether a region has only the kinds of nest that can pass through memory together with others.
func Joinable(m *model.Model) bool {
	p := newPlanner(m, Options{}, Machine{}, map[*ir.For]*depend.Verdict{})
	return hasLoop(m.Body...) && !slices.ContainsFunc(m.Body, func(s ir.Stmt) bool {
		loop, ok := s.(*ir.For)
		return !ok && hasLoop(s) || ok && (!p.verdict(m.Top, loop).Free() && p.swapped(m.Top, loop) == nil || p.holdsProduct(m.Top, loop))
	})
}

func newPlanner(m *model.Model, options Options, machine Machine, verdicts map[*ir.For]*depend.Verdict) *planner {
	return &planner{
		Model: m, Reassociate: options.Reassociate, IgnoreCost: options.IgnoreCost, Machine: machine,
		given: options.Knobs, consulted: Knobs{}, verdicts: verdicts,
		fusedInto: map[*ir.Site][]*ir.Site{},
		Plan:      &Plan{Workers: ir.NewVar("workers", ir.I64), Worth: ir.False, Parallel: map[*ir.Site]bool{}, Notes: map[*ir.Site][]Note{}, Knobs: map[*ir.Site]Knobs{}},
		stops:     ir.Has[*ir.Assume](m.Body),
	}
}

func planFor(m *model.Model, options Options, machine Machine, verdicts map[*ir.For]*depend.Verdict) *Plan {
	p := newPlanner(m, options, machine, verdicts)
	body, placed := p.placeAggregates(p.list(m.Top, m.Body), false)
	if !placed || !ir.Has[*Share](body) || !p.Restructured && !p.IgnoreCost && p.mostlyInTurn(body) {
		return nil
	}
	p.Plan.Body = body //nolint:staticcheck // the model has a Body too
	p.weigh()
	return p.Plan
}

func (p *planner) verdict(s *model.Scope, loop *ir.For) *depend.Verdict {
	if p.verdicts[loop] == nil {
		p.verdicts[loop] = p.Loop(s, loop)
	}
	return p.verdicts[loop]
}

func (p *planner) list(s *model.Scope, list []ir.Stmt) (out []ir.Stmt) {
	for _, stmt := range p.fuse(s, p.pipelines(s, p.chains(s, list))) {
		switch stmt := stmt.(type) {
		case planned:
			out = append(out, stmt...)
		case *ir.For:
			out = append(out, p.loop(s, stmt)...)
		case *ir.If:
			then, otherwise := p.Under(s, stmt.Cond), p.Under(s, ir.Prefix(ir.Not, stmt.Cond))
			out = append(out, &ir.If{Cond: stmt.Cond, Then: p.list(then, stmt.Then), Else: p.list(otherwise, stmt.Else)})
		case *ir.Declare:
			s.Declare(stmt.Var)
			out = append(out, stmt)
		default:
			out = append(out, ir.MapLists(stmt, func(l []ir.Stmt) []ir.Stmt { return p.list(model.Sometimes(s), l) }))
		}
	}
	return out
}

func (p *planner) loop(s *model.Scope, loop *ir.For) []ir.Stmt {
	outer := p.consulted
	defer func() { p.consulted = outer }()
	for _, try := range p.strategies() {
		p.consulted = Knobs{}
		if out := try(p, s, loop); out != nil {
			if loop.Site == nil { // it stands for the loop around it
				maps.Copy(outer, p.consulted)
			} else {
				maps.Copy(p.consulted, p.Knobs[loop.Site])
				p.Knobs[loop.Site] = p.consulted
			}
			return out
		}
	}
	return nil
}

// inTurn runs a loop's iterations one after the other, as far as can be seen from outside.
func (p *planner) inTurn(s *model.Scope, loop *ir.For) []ir.Stmt {
	if p.device != nil {
		return []ir.Stmt{with(loop, loop.Lo, loop.Hi, p.list(p.Enter(s, loop), loop.Body)...)}
	}
	if p.dealing() {
		return p.inTurnOnRanks(s, loop)
	}
	return p.schedule(s, loop, loop).run(loop.Lo, loop.Hi)
}

// byOneWorker returns what f plans for code that already runs beside other work.
func byOneWorker[T any](p *planner, f func() T) T {
	defer func(was bool) { p.alone = was }(p.alone)
	p.alone = true
	return f()
}

// mayReorder reports whether the iterations of the nests may run in another order than they are written.
// They may not if it matters which failing library call comes last, or if something stops the region.
func (p *planner) mayReorder(nests ...ir.Stmt) bool {
	for loop := range ir.Each[*ir.For](nests) {
		if loop.Site != nil && loop.Site.Advice.Serial {
			return false
		}
	}
	var errno ir.Errno
	for e := range ir.Exprs(nests) {
		if call, ok := e.(*ir.Intrinsic); ok {
			errno |= call.Errno
		}
	}
	return !p.stops && (errno != ir.DomainError|ir.RangeError || p.device != nil)
}

func (p *planner) note(loop *ir.For, code, format string, args ...any) {
	if note := (Note{code, fmt.Sprintf(format, args...)}); !slices.Contains(p.Notes[loop.Site], note) {
		p.Notes[loop.Site] = append(p.Notes[loop.Site], note)
	}
}

// restructured records a transformation that gains on one core too.
func (p *planner) restructured(s *model.Scope, nest *ir.For, code, format string, args ...any) {
	p.note(nest, code, format, args...)
	p.Restructured, p.Vectors = true, true
	p.gainsIf(ir.All(reaches(p.regionWork(p.Top, p.Model.Body), leastRestructuredWork), reaches(p.regionWork(s, []ir.Stmt{nest}), leastNestWork)))
}

// threaded records that a nest runs on threads.
func (p *planner) threaded(s *model.Scope, nest *ir.For) {
	for loop := range ir.Each[*ir.For]([]ir.Stmt{nest}) {
		for _, site := range append(p.fusedInto[loop.Site], loop.Site) {
			p.Parallel[site] = true
		}
	}
	for loop := range ir.Each[*ir.While](nest.Body) {
		p.Parallel[loop.Site] = true
	}
	p.gainsFrom(p.regionWork(s, []ir.Stmt{nest}), leastSharedWork)
}

func (p *planner) gainsFrom(work ir.Expr, least int64) { p.gainsIf(reaches(work, least)) }

func (p *planner) gainsIf(enough ir.Expr) { p.Worth = joined(ir.OrElse, p.Worth, enough) }

func (p *planner) buffer(name string, bytes ir.Expr, perWorker bool) *ir.Var {
	v := p.NewBuffer(name)
	p.Buffers = append(p.Buffers, model.Buffer{Var: v, Bytes: bytes, PerWorker: perWorker})
	return v
}

// maxStackBytes bounds an array on a worker's stack.
const maxStackBytes = 32 << 10

// placeAggregates moves large local arrays to buffers. It fails if a size changes within the region.
func (p *planner) placeAggregates(list []ir.Stmt, shared bool) (out []ir.Stmt, ok bool) {
	ok = true
	for _, s := range list {
		if d, declares := s.(*ir.Declare); declares && d.Bytes != nil {
			if bytes, fixed := ir.IntValue(d.Bytes); !fixed || bytes > maxStackBytes {
				ok = ok && p.Fixed(d.Bytes)
				out = append(out, ir.Set(d.Var, p.buffer(d.Var.Name, ir.Apply(ir.Max, ir.PolyOf(d.Bytes, nil).Saturating(), ir.Long(0)), shared)))
				continue
			}
		}
		_, shares := s.(*Share)
		out = append(out, ir.MapLists(s, func(l []ir.Stmt) []ir.Stmt {
			l, placed := p.placeAggregates(l, shared || shares)
			ok = ok && placed
			return l
		}))
	}
	return out, ok
}
