package directive

import (
	"slices"

	"heddle/internal/outline"
)

// aliases is what the calls of a program say of its dummy arguments. The language forbids writing through one
// of two names for an array, but programs do it, and it works on the host.
type aliases struct {
	// origins are the variables that a dummy may stand for, at any depth of calls.
	origins map[outline.Key][]outline.Key
	// others are the keys that may name the same memory within one call.
	others map[outline.Key][]outline.Key
	// A dummy is straddling if it may share some of its memory with another, but not all.
	strided, straddling, lent map[outline.Key]bool
	changed                   bool
}

func (g *program) findAliases() *aliases {
	a := &aliases{
		origins: map[outline.Key][]outline.Key{}, others: map[outline.Key][]outline.Key{},
		strided: map[outline.Key]bool{}, straddling: map[outline.Key]bool{}, lent: map[outline.Key]bool{}, changed: g.Offloads(),
	}
	for p := range g.withUnseenCallers() {
		for _, param := range p.Params {
			a.strided[param] = p.Variables[param].AssumedShape
		}
	}
	for a.changed {
		a.changed = false
		for _, p := range g.all {
			for s := range walk(p.Steps) {
				for _, call := range s.Calls {
					if callee := g.byKey[call.Callee]; callee != nil && !call.Blind {
						a.bind(call.Args, callee)
					}
				}
				for key, use := range s.Uses {
					if use.Has(outline.Lends) {
						for _, k := range append(slices.Clip(a.origins[key]), key) {
							a.lent[k] = true
						}
					}
				}
			}
		}
	}
	return a
}

// withUnseenCallers returns the procedures that may be given arguments of which the outlines say nothing.
func (g *program) withUnseenCallers() map[*procedure]bool {
	whole := g.byKey[outline.MainKey] != nil
	seen, blind := map[*procedure]bool{}, map[*procedure]bool{}
	for _, p := range g.all {
		for s := range walk(p.Steps) {
			for _, call := range s.Calls {
				callee := g.byKey[call.Callee]
				seen[callee], blind[callee] = true, blind[callee] || call.Blind
			}
		}
	}
	unseen := map[*procedure]bool{}
	for _, p := range g.all {
		if !seen[p] || blind[p] || !whole && !p.Hidden {
			unseen[p] = true
		}
	}
	return unseen
}

func (a *aliases) bind(args []outline.Arg, callee *procedure) {
	args = slices.DeleteFunc(slices.Clone(args), func(arg outline.Arg) bool { return arg.Param >= len(callee.Params) })
	for _, arg := range args {
		param := callee.Params[arg.Param]
		if (arg.Strided || a.strided[arg.Key]) && callee.Variables[param].AssumedShape && !a.strided[param] {
			a.strided[param], a.changed = true, true
		}
		if !a.straddling[param] && (a.straddling[arg.Key] || slices.ContainsFunc(args, func(other outline.Arg) bool {
			return arg.Key != "" && other.Key == arg.Key && other.Cut != arg.Cut && callee.Variables[callee.Params[other.Param]].Holdable
		})) {
			a.straddling[param], a.changed = true, true
		}
		for _, origin := range append(slices.Clip(a.origins[arg.Key]), arg.Key) {
			if origin != "" && !slices.Contains(a.origins[param], origin) {
				a.origins[param], a.changed = append(a.origins[param], origin), true
				a.link(param, origin)
			}
		}
		for _, other := range args {
			if arg.Whole && other.Whole && (other.Key == arg.Key || slices.Contains(a.others[arg.Key], other.Key)) {
				a.link(param, callee.Params[other.Param])
			}
		}
	}
}

func (a *aliases) link(x, y outline.Key) {
	if x != y && !slices.Contains(a.others[x], y) {
		a.others[x], a.others[y], a.changed = append(a.others[x], y), append(a.others[y], x), true
	}
}

// names returns the key, and those that may name the same memory.
func (a *aliases) names(key outline.Key) []outline.Key {
	names := append([]outline.Key{key}, a.others[key]...)
	if root := key.Root(); root != key {
		for _, other := range a.others[root] {
			names = append(names, other+key[len(root):])
		}
	}
	return names
}

func (a *aliases) isLent(key outline.Key) bool {
	return a.lent[key] || slices.ContainsFunc(a.origins[key], func(origin outline.Key) bool { return a.lent[origin] })
}
