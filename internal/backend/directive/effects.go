package directive

import (
	"slices"
	"strings"

	"heddle/internal/outline"
)

// effects is what some code does with each variable.
type effects map[outline.Key]outline.Use

func (e effects) add(other effects) {
	for key, use := range other {
		e[key] |= use
	}
}

// on returns what is done with a variable's own bytes.
func (p *procedure) on(e effects, key outline.Key) (use outline.Use) {
	if p.Variables[key].Shared {
		use = e[outline.AnyShared]
	}
	names := p.program.aliases.names(key)
	for used, u := range e {
		if slices.ContainsFunc(names, func(name outline.Key) bool { return name.Under(used) || used.Within(name) }) {
			use |= u
		}
	}
	return use
}

type stepKey struct {
	*outline.Step
	outline.Key
}

// use returns what a step, with all that is in it, does with a variable.
func (p *procedure) use(s *outline.Step, key outline.Key) outline.Use {
	use, known := p.uses[stepKey{s, key}]
	if !known {
		use = p.on(p.whole(s), key)
		p.uses[stepKey{s, key}] = use
	}
	return use
}

func (p *procedure) useIn(list []*outline.Step, key outline.Key) (use outline.Use) {
	for _, s := range list {
		use |= p.use(s, key)
	}
	return use
}

// bodies returns the lists within a step that the host runs.
func (p *procedure) bodies(s *outline.Step) [][]*outline.Step {
	if p.kernels[s] {
		return nil
	}
	return s.Bodies
}

func (p *procedure) whole(s *outline.Step) effects {
	if p.effects[s] == nil {
		e := p.own(s)
		for _, inner := range slices.Concat(p.bodies(s)...) {
			e.add(p.whole(inner))
		}
		p.effects[s] = e
	}
	return p.effects[s]
}

// own returns the effects of a step without those of its bodies.
func (p *procedure) own(s *outline.Step) effects {
	e := effects{}
	if !p.kernels[s] {
		p.program.onHost(e, s)
		return e
	}
	for _, d := range s.Kernel.Data {
		key := d.Key
		if p.Variables[key].Parent { // its own bytes, and no component's
			key = key.Component("", false)
		}
		if e[key] |= outline.DeviceReads; d.Written {
			e[key] |= outline.DeviceWrites
		}
	}
	for _, key := range s.Kernel.Values {
		e[key] |= outline.HostReads
	}
	// The host may work out the bounds of the loops that are shared out.
	for loop := range walk([]*outline.Step{s}) {
		if !s.Kernel.Statement && slices.Contains(s.Kernel.Loops, loop.First) {
			p.program.onHost(e, loop)
		}
	}
	return e
}

// onHost adds the effects of a step that is no kernel, without those of its bodies.
func (g *program) onHost(e effects, s *outline.Step) {
	e.add(s.Uses)
	for _, call := range s.Calls {
		g.call(e, call)
	}
}

// call adds the effects of a call, in the caller's terms.
func (g *program) call(e effects, call outline.Call) {
	callee := g.byKey[call.Callee]
	if callee == nil || call.Blind || callee.planning { // the last is recursion
		e[outline.AnyShared] = outline.Unknown
		for _, arg := range call.Args {
			e[arg.Key] |= outline.Unknown
		}
		return
	}
	for key, use := range callee.plan() {
		param := slices.Index(callee.Params, key.Root())
		if param < 0 {
			e[key] |= use
		}
		for _, arg := range call.Args {
			switch {
			case arg.Param != param || arg.Key == "":
			case arg.Whole:
				e[arg.Key+key[len(key.Root()):]] |= use
			case use.Has(outline.OnDevice):
				e[arg.Key] |= outline.Unknown
			default:
				e[arg.Key] |= use
			}
		}
	}
}

// plan places the procedure's data regions, once, and returns its effects as a caller sees them.
func (p *procedure) plan() effects {
	if p.summary == nil {
		p.planning = true
		p.place(p.Steps, nil, false)
		summary := p.updated(p.Steps)
		for key := range summary {
			if strings.HasPrefix(string(key), p.Key+":") && !slices.Contains(p.Params, key.Root()) {
				delete(summary, key)
			}
		}
		p.summary, p.planning = summary, false
	}
	return p.summary
}

// updated returns the effects of steps with their updates. Those keep the device's copy current
// for a caller's region too, so to the caller the device does the work.
func (p *procedure) updated(list []*outline.Step) effects {
	all := effects{}
	for _, s := range list {
		e := p.own(s)
		for _, body := range p.bodies(s) {
			e.add(p.updated(body))
		}
		if u := p.updates[s]; u != nil {
			for key, use := range e {
				if slices.ContainsFunc(u.before, key.Within) {
					if e[key] = use&^outline.OnHost | outline.DeviceReads; use.Has(outline.HostWrites) {
						e[key] |= outline.DeviceWrites
					}
				}
			}
		}
		all.add(e)
	}
	return all
}
