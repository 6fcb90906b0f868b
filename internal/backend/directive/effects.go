package directive

import (
	"slices"
	"strings"
)

// effects is what some code does with each variable.
type effects map[Key]Use

// anyShared stands for every variable that is Shared.
const anyShared Key = "*"

func (e effects) add(other effects) {
	for key, use := range other {
		e[key] |= use
	}
}

// on returns what is done with a variable's own bytes.
func (p *procedure) on(e effects, key Key) (use Use) {
	if p.Variables[key].Shared {
		use = e[anyShared]
	}
	names := p.program.aliases.names(key)
	for used, u := range e {
		if slices.ContainsFunc(names, func(name Key) bool { return name.under(used) || used.within(name) }) {
			use |= u
		}
	}
	return use
}

type stepKey struct {
	*Step
	Key
}

// use returns what a step, with all that is in it, does with a variable.
func (p *procedure) use(s *Step, key Key) Use {
	use, known := p.uses[stepKey{s, key}]
	if !known {
		use = p.on(p.whole(s), key)
		p.uses[stepKey{s, key}] = use
	}
	return use
}

func (p *procedure) useIn(list []*Step, key Key) (use Use) {
	for _, s := range list {
		use |= p.use(s, key)
	}
	return use
}

// bodies returns the lists within a step that the host runs.
func (p *procedure) bodies(s *Step) [][]*Step {
	if p.kernels[s] {
		return nil
	}
	return s.Bodies
}

func (p *procedure) whole(s *Step) effects {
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
func (p *procedure) own(s *Step) effects {
	e := effects{}
	if !p.kernels[s] {
		e.add(s.Uses)
		for _, call := range s.Calls {
			p.program.call(e, call)
		}
		return e
	}
	for _, d := range s.Kernel.Data {
		key := d.Key
		if p.Variables[key].Parent { // its own bytes, and no component's
			key = key.Component("", false)
		}
		if e[key] |= deviceReads; d.Written {
			e[key] |= deviceWrites
		}
	}
	// The host may work out the bounds of the outer loops.
	for key, use := range s.Uses {
		if !s.Kernel.Statement {
			e[key] |= use
		}
	}
	return e
}

// call adds the effects of a call, in the caller's terms.
func (g *program) call(e effects, call Call) {
	callee := g.byKey[call.Callee]
	if callee == nil || callee.planning { // unread, or recursive
		e[anyShared] = Unknown
		for _, arg := range call.Args {
			e[arg.Key] |= Unknown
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
			case arg.Param != param:
			case arg.Whole:
				e[arg.Key+key[len(key.Root()):]] |= use
			case use.has(onDevice):
				e[arg.Key] |= Unknown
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
func (p *procedure) updated(list []*Step) effects {
	all := effects{}
	for _, s := range list {
		e := p.own(s)
		for _, body := range p.bodies(s) {
			e.add(p.updated(body))
		}
		if u := p.updates[s]; u != nil {
			for key, use := range e {
				if slices.ContainsFunc(u.before, key.within) {
					if e[key] = use&^onHost | deviceReads; use.has(HostWrites) {
						e[key] |= deviceWrites
					}
				}
			}
		}
		all.add(e)
	}
	return all
}
