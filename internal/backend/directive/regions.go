package directive

import (
	"maps"
	"slices"

	"heddle/internal/outline"
)

// region is a data region around neighbouring steps.
type region struct {
	last *outline.Step
	held []mapping
}

func holds(regions []region, key outline.Key) bool {
	return slices.ContainsFunc(regions, func(r region) bool {
		return slices.ContainsFunc(r.held, func(m mapping) bool { return m.Key == key })
	})
}

// stillOpen returns the regions that do not end with a step.
func stillOpen(regions []region, after *outline.Step) []region {
	return slices.DeleteFunc(slices.Clone(regions), func(r region) bool { return r.last == after })
}

// mapping is a variable in a data clause, and the ways in which it is copied.
type mapping struct {
	outline.Key
	in, out bool
}

// updates are the variables that are fetched before a step, and sent after it.
type updates struct{ before, after []outline.Key }

// How often a body is taken to run, for each run of the step around it.
const (
	loopRuns = 10
	armRuns  = 0.5
)

// holding is what it takes to keep one variable on the device through some steps.
type holding struct {
	*procedure
	key outline.Key
	// changes is set if the device writes it, so that the host's copy can be stale.
	changes bool
	// saved counts the copies that kernels no longer make, less the updates.
	saved         float64
	before, after []*outline.Step
}

// hold returns nil if the variable cannot stay on the device through the steps.
func (p *procedure) hold(list []*outline.Step, key outline.Key) *holding {
	h := &holding{procedure: p, key: key, changes: p.useIn(list, key).Has(outline.DeviceWrites)}
	if !h.list(list, 1) {
		return nil
	}
	return h
}

func (h *holding) list(list []*outline.Step, runs float64) bool {
	return !slices.ContainsFunc(list, func(s *outline.Step) bool { return !h.step(s, runs) })
}

func (h *holding) step(s *outline.Step, runs float64) bool {
	use := h.use(s, h.key)
	if use == 0 || use.Has(outline.Moves) {
		return use == 0
	}
	// Updates go into a branch, which may not be taken, but around a loop that the host runs alone.
	if bodies := h.bodies(s); len(bodies) > 0 && (use.Has(outline.OnDevice) || !s.Repeats || s.Jumps || !s.Open) {
		inner, each := *h, runs*armRuns
		if s.Repeats {
			each = runs * loopRuns
		}
		head := h.on(h.own(s), h.key)
		if !head.Has(outline.HostWrites) && (!s.Retests || !head.Has(outline.OnHost) || !use.Has(outline.DeviceWrites)) && inner.around(s, head, runs) && inner.list(slices.Concat(bodies...), each) {
			*h = inner
			return true
		}
	}
	return h.around(s, use, runs)
}

// around makes room for one use, with updates around the step.
func (h *holding) around(s *outline.Step, use outline.Use, runs float64) bool {
	if use.Has(outline.HostWrites) && use.Has(outline.OnDevice) || use.Has(outline.OnHost) && use.Has(outline.DeviceWrites) {
		return false
	}
	if use.Has(outline.DeviceReads) {
		h.saved += runs
	}
	if use.Has(outline.DeviceWrites) {
		h.saved += runs
	}
	if !use.Has(outline.HostWrites) && (!use.Has(outline.HostReads) || !h.changes) {
		return true
	}
	// An update of a parent would carry its pointers to the wrong side, and gfortran 12 gets that of a component wrong.
	if !s.Open || s.Jumps || h.Variables[h.key].Parent || h.key != h.key.Root() {
		return false
	}
	if h.before, h.saved = append(h.before, s), h.saved-runs; use.Has(outline.HostWrites) {
		h.after, h.saved = append(h.after, s), h.saved-runs
	}
	return true
}

// gains reports whether holding saves more copies than the region itself makes.
func (h *holding) gains() bool {
	if h.changes {
		return h.saved > 2
	}
	return h.saved > 1
}

// place puts regions around and within the steps, for variables that are not held yet.
func (p *procedure) place(list []*outline.Step, held []outline.Key, repeated bool) {
	keys := p.candidates(list, held)
	if len(keys) == 0 {
		return
	}
	var from, to int
	for _, key := range keys {
		if a, b := p.longestRun(list, key, held); b-a > to-from {
			from, to = a, b
		}
	}
	if from == to {
		for _, s := range list {
			for _, body := range p.bodies(s) {
				p.place(body, held, repeated || s.Repeats)
			}
		}
		return
	}
	run, r, inside := list[from:to], region{last: list[to-1]}, slices.Clone(held)
	for _, key := range keys {
		for _, h := range p.worthHolding(run, key, inside) {
			inside, r.held = append(inside, h.key), append(r.held, h.mapping(run, repeated))
			h.addUpdates()
		}
	}
	p.regions[run[0]] = append(p.regions[run[0]], r)
	p.place(list[:from], held, repeated)
	p.place(run, inside, repeated)
	p.place(list[to:], held, repeated)
}

// candidates returns the variables that the device uses in the steps, and that a new region could hold.
func (p *procedure) candidates(list []*outline.Step, held []outline.Key) []outline.Key {
	found := map[outline.Key]bool{}
	for _, s := range list {
		for key, use := range p.whole(s) {
			if !use.Has(outline.OnDevice) {
				continue
			}
			if key.Within(key.Root()) {
				key = key.Root()
			}
			if p.Variables[key].Holdable && !slices.Contains(held, key) && p.uncopyable(key) == nil {
				found[key] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// worthHolding returns the holding of a variable, after that of its parent if it needs one, or nothing.
func (p *procedure) worthHolding(run []*outline.Step, key outline.Key, held []outline.Key) []*holding {
	h := p.hold(run, key)
	if h == nil || !h.gains() || slices.Contains(held, key) {
		return nil
	}
	if root := key.Root(); root != key && !slices.Contains(held, root) {
		if parent := p.hold(run, root); parent != nil && p.Variables[root].Holdable {
			return []*holding{parent, h}
		}
		return nil
	}
	return []*holding{h}
}

// longestRun returns the bounds of the longest run of steps that it pays to hold a variable through.
func (p *procedure) longestRun(list []*outline.Step, key outline.Key, held []outline.Key) (from, to int) {
	first, last := -1, -1
	end := func() {
		if first >= 0 && last+1-first > to-from && p.worthHolding(list[first:last+1], key, held) != nil {
			from, to = first, last+1
		}
		first = -1
	}
	for n, s := range list {
		switch {
		case s.Jumps || p.hold(list[n:n+1], key) == nil || p.use(s, key.Root()).Has(outline.Moves):
			end()
		case s.Open && p.use(s, key).Has(outline.OnDevice):
			if last = n; first < 0 {
				first = n
			}
		}
	}
	end()
	return from, to
}

// mapping leaves out the copies of a local variable that nothing sets before the run, or reads after it.
func (h *holding) mapping(run []*outline.Step, repeated bool) mapping {
	m := mapping{h.key, true, h.changes}
	if repeated || !h.Variables[h.key].Local {
		return m
	}
	var before, after outline.Use
	side := &before
	var visit func(list []*outline.Step)
	visit = func(list []*outline.Step) {
		for _, s := range list {
			if slices.Contains(run, s) {
				side = &after
				continue
			}
			*side |= h.on(h.own(s), h.key)
			visit(slices.Concat(h.bodies(s)...))
		}
	}
	visit(h.Steps)
	m.in, m.out = before.Has(outline.HostWrites|outline.DeviceWrites), m.out && after.Has(outline.OnHost|outline.OnDevice)
	return m
}

func (h *holding) addUpdates() {
	for _, s := range h.before {
		if h.updates[s] == nil {
			h.updates[s] = &updates{}
		}
		u := h.updates[s]
		if u.before = append(u.before, h.key); slices.Contains(h.after, s) {
			u.after = append(u.after, h.key)
		}
	}
}
