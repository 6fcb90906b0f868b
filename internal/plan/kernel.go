package plan

import (
	"maps"
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// The runtime's limits.
const (
	maxArrayDims       = 6
	maxKernelArrays    = 48
	maxKernelArguments = 128
	maxAxes            = 4
)

// An axis is a loop whose iterations a kernel's threads share.
type axis struct {
	loop *ir.For
	all  span    // of any run of the loop
	step ir.Expr // iterations in one thread, or in one group
	part span    // those of the part at hand, as variables
}

// drafting is a kernel on its way.
type drafting struct {
	*planner
	*Kernel
	scope  *model.Scope
	host   code // before the launch
	axes   []axis
	atomic map[*model.Array]ir.Op
}

func (p *planner) draft(s *model.Scope, whole ...ir.Stmt) *drafting {
	d := &drafting{planner: p, scope: s, atomic: map[*model.Array]ir.Op{}, Kernel: &Kernel{
		Own: ir.NewVar("own", ir.Ptr), Scratch: ir.NewVar("scratch", ir.Ptr), HostScratch: ir.NewVar("scratch", ir.Ptr), Group: ir.NewVar("group", ir.I64), Thread: ir.NewVar("thread", ir.I64),
		Careful: ir.NewVar("careful", ir.I32), Shared: ir.VarSet{}, whole: whole, axes: ir.VarSet{},
	}}
	for loop := range ir.Each[*ir.For](whole) {
		if loop.Site != nil && d.FromLine == 0 {
			d.FromLine = loop.Site.Pos.Line
		}
	}
	return d
}

// addAxis takes a loop whose bounds can be evaluated before the launch, but for the counters of earlier axes, in which they are linear.
func (d *drafting) addAxis(loop *ir.For) {
	all := span{loop.Lo, loop.Hi}
	for _, outer := range slices.Backward(d.axes) {
		at := func(counter ir.Expr) span {
			return span{ir.Bindings{outer.loop.Counter: counter}.In(all.lo), ir.Bindings{outer.loop.Counter: counter}.In(all.hi)}
		}
		all = at(outer.all.lo).hull(at(ir.Minus(outer.all.hi, one)))
	}
	d.Kernel.axes[loop.Counter] = true
	from, to := ir.NewVar(loop.Counter.Name+"_from", ir.I64), ir.NewVar(loop.Counter.Name+"_to", ir.I64)
	d.From, d.To, d.axes = append(d.From, from), append(d.To, to), append(d.axes, axis{loop, d.host.span(all), one, span{from, to}})
}

// addOrderedAxis takes, as the last axis, a loop that each thread runs in full. Only the runtime cuts it.
func (d *drafting) addOrderedAxis(loop *ir.For) {
	d.addAxis(loop)
	delete(d.Kernel.axes, loop.Counter)
	a := &d.axes[len(d.axes)-1]
	a.step, d.Ordered = greatest(ir.Minus(a.all.hi, a.all.lo), one), true
}

func (d *drafting) axisOf(loop *ir.For) int {
	return slices.IndexFunc(d.axes, func(a axis) bool { return a.loop.Counter == loop.Counter })
}

// ownRange returns an axis's range within the part. One that all runs of its loop have needs no test.
func (d *drafting) ownRange(a axis) span {
	if slices.ContainsFunc(d.axes, func(outer axis) bool { return boundsUse(a.loop, outer.loop.Counter) }) {
		return a.part.within(span{a.loop.Lo, a.loop.Hi})
	}
	return a.part
}

// restricted returns the statements with each axis cut down to the part.
func (d *drafting) restricted(list []ir.Stmt) []ir.Stmt {
	return ir.Rewrite(list, func(s ir.Stmt) []ir.Stmt {
		if loop, ok := s.(*ir.For); ok && d.axisOf(loop) >= 0 {
			own := d.ownRange(d.axes[d.axisOf(loop)])
			s = with(loop, own.lo, own.hi, loop.Body...)
		}
		return []ir.Stmt{s}
	})
}

func units(s span, step ir.Expr) ir.Expr { return ir.CeilDiv(ir.Minus(s.hi, s.lo), step) }

// unitsInPart returns the steps of all axes together.
func (d *drafting) unitsInPart() ir.Expr {
	count := one
	for _, a := range d.axes {
		count = times(count, units(a.part, a.step))
	}
	return count
}

// firsts returns where one unit starts on each axis. Neighbouring units differ in the axis that comes last in the order.
func (d *drafting) firsts(c *code, unit ir.Expr, order []int) []ir.Expr {
	firsts := make([]ir.Expr, len(d.axes))
	u32 := ir.Type{Kind: ir.Int, Size: 4, Unsigned: true} // a device divides those much faster
	rest := ir.To(u32, unit)
	for n, at := range slices.Backward(order) {
		a, own := d.axes[at], rest
		if n > 0 {
			count := c.let("count", ir.To(u32, units(a.part, a.step)))
			own, rest = modulo(rest, count), c.let("rest", over(rest, count))
		}
		firsts[at] = c.let(a.loop.Counter.Name, ir.Plus(a.part.lo, times(ir.To(ir.I64, own), a.step)))
	}
	return firsts
}

// finish returns the launch, or nil if the runtime could not take it. The part's uses are those of the
// statements in measured, and body reaches its arrays as those do.
func (d *drafting) finish(measured, body, onHost []ir.Stmt, scratchBytes ir.Expr) *Launch {
	inside := model.Given(d.scope, slices.Concat(d.From, d.To)...)
	measured = d.restricted(measured)
	known := map[string]bool{}
	for _, a := range d.Accesses(inside, measured) {
		known[ir.Key(a.Place)] = a.Scalar() == nil && a.Array.Object.Root != ir.Expr(d.Scratch)
	}
	local := ir.VarSet{}
	for declared := range ir.Each[*ir.Declare](body) {
		local[declared.Var] = true
	}
	d.Body = d.lowered(body, func(place *ir.Load) bool {
		root, _ := ir.PathOf(place.Addr).Root.(*ir.Addr)
		return known[ir.Key(place)] && (root == nil || !local[root.Of])
	})
	var arrays []*model.Array
	arguments := 2*len(d.axes) + 1
	for _, a := range d.Arrays {
		if arrays, arguments = append(arrays, a.Array), arguments+2+len(a.Pitches); len(a.Pitches) >= maxArrayDims {
			d.device.lacks = "arrays of so many dimensions"
			return nil
		}
	}
	d.Measure, d.Uses = d.Model.Uses(inside, measured, arrays, d.Careful)
	d.OnHost = onHost
	launch := &Launch{Kernel: d.Kernel, ScratchBytes: scratchBytes, Work: work(d.whole...)}
	if launch.Values = d.parameters(local); arguments+d.DeviceParams > maxKernelArguments || len(arrays) > maxKernelArrays {
		d.device.lacks = "room for so many arguments"
		return nil
	}
	for _, a := range d.axes {
		launch.Lo, launch.Hi, launch.Step = append(launch.Lo, a.all.lo), append(launch.Hi, a.all.hi), append(launch.Step, a.step)
	}
	return launch
}

// lowered makes each access to an array one to its copy on the device.
func (d *drafting) lowered(body []ir.Stmt, inArray func(*ir.Load) bool) []ir.Stmt {
	var lower func(e ir.Expr) ir.Expr
	lower = func(e ir.Expr) ir.Expr {
		place, ok := e.(*ir.Load)
		if !ok || !inArray(place) {
			return nil
		}
		array, subs := d.Locate(place)
		a := d.arrayFor(array, len(subs))
		index := ir.Expr(a.Offset)
		for n, sub := range subs {
			term := ir.Replace(sub.Expr(), lower)
			if n < len(a.Pitches) && !ir.Is(term, 0) {
				term = times(term, a.Pitches[n])
			}
			index = ir.Plus(index, term)
		}
		return ir.Element(a.Pointer, place.T, index)
	}
	return ir.ReplaceAll(ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		a, _ := s.(*ir.Assign)
		if a == nil {
			return []ir.Stmt{s}
		}
		if place, ok := a.To.(*ir.Load); ok && inArray(place) {
			array, subs := d.Locate(place)
			d.arrayFor(array, len(subs)).Written = true
			if op, shared := d.atomic[array]; shared {
				s = &Atomic{op, place, ir.Replace(a.Value, ir.Replacing(place, ir.Zero(place.T)))}
			}
		}
		return []ir.Stmt{s}
	}), lower)
}

func (d *drafting) arrayFor(array *model.Array, dims int) *KernelArray {
	at := slices.IndexFunc(d.Arrays, func(a KernelArray) bool { return a.Array == array })
	if at < 0 {
		root, _ := array.Layout()
		name := ir.Describe(root)
		a := KernelArray{Array: array, Pointer: ir.NewVar(name, ir.Ptr), Offset: ir.NewVar(name+"_offset", ir.I64)}
		for range dims - 1 {
			a.Pitches = append(a.Pitches, ir.NewVar(name+"_pitch", ir.I64))
		}
		at, d.Arrays = len(d.Arrays), append(d.Arrays, a)
	}
	return &d.Arrays[at]
}

// parameters finds what the kernel takes from the host, and returns the values.
func (d *drafting) parameters(local ir.VarSet) (values []ir.Expr) {
	addresses, named := ir.Bindings{}, map[*ir.Var]*ir.Var{}
	byValue := func(e ir.Expr) ir.Expr {
		address, ok := e.(*ir.Addr)
		if !ok || local[address.Of] {
			return nil
		}
		if named[address.Of] == nil {
			named[address.Of] = ir.NewVar(address.Of.Name, ir.Ptr)
			addresses[named[address.Of]] = address
		}
		return named[address.Of]
	}
	d.Body, d.OnHost = ir.ReplaceAll(d.Body, byValue), ir.ReplaceAll(d.OnHost, byValue)
	d.Measure, d.Uses = ir.ReplaceAll(d.Measure, byValue), mapUses(d.Uses, func(e ir.Expr) ir.Expr { return ir.Replace(e, byValue) })
	var parts ir.Bindings
	d.Body, parts = withoutComplex(withHostsArithmetic(d.Body, addresses))
	maps.Copy(addresses, parts)
	onDevice, onHost := ir.ReadFirst(d.Body), ir.ReadFirst(append(slices.Clip(d.Measure), &Fetch{d.Uses}))
	maps.Copy(onHost, ir.ReadFirst(d.OnHost))
	for _, v := range d.Given() {
		delete(onDevice, v)
		delete(onHost, v)
	}
	maps.DeleteFunc(onHost, func(v *ir.Var, _ bool) bool { return onDevice[v] })
	d.Params, d.DeviceParams = append(onDevice.Sorted(), onHost.Sorted()...), len(onDevice)
	for _, v := range d.Params {
		values = append(values, addresses.In(v))
	}
	return values
}

// Given returns the variables that the runtime or the device sets for a kernel.
func (k *Kernel) Given() []*ir.Var {
	given := slices.Concat(k.From, k.To, []*ir.Var{k.Own, k.HostScratch, k.Group, k.Thread, k.Careful})
	for _, a := range k.Arrays {
		given = slices.Concat(given, []*ir.Var{a.Pointer, a.Offset}, a.Pitches)
	}
	return given
}
