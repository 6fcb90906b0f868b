package directive

import (
	"fmt"
	"slices"
	"strings"

	"heddle/internal/outline"
)

// dialect is how a back end spells its directives.
type dialect struct {
	loop string
	// statement are the constructs around an array statement, outermost first. The first takes the clauses.
	statement             []string
	routine, data         string
	fetch, send           string
	create, in, out, both string
}

var dialects = map[Backend]dialect{
	OpenMP: {loop: "parallel do", statement: []string{"parallel workshare"}},
	OpenACC: {
		loop: "parallel loop gang vector", statement: []string{"kernels"}, routine: "routine seq", data: "data",
		fetch: "update self(", send: "update device(", create: "create(", in: "copyin(", out: "copyout(", both: "copy(",
	},
	Target: {
		loop: "target teams distribute parallel do", statement: []string{"target", "parallel workshare"}, routine: "declare target", data: "target data",
		fetch: "target update from(", send: "target update to(", create: "map(alloc: ", in: "map(to: ", out: "map(from: ", both: "map(tofrom: ",
	},
}

func (p *procedure) dialect() dialect { return dialects[p.program.Backend] }

// clause returns nothing for no names. The start has its parenthesis.
func clause(start string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " " + start + strings.Join(names, ", ") + ")"
}

func (p *procedure) names(keys []outline.Key) (names []string) {
	for _, key := range keys {
		names = append(names, p.Variables[key].Name)
	}
	return names
}

func (p *procedure) dataClauses(mappings []mapping) (clauses string) {
	d := p.dialect()
	for n, start := range []string{d.create, d.in, d.out, d.both} {
		var keys []outline.Key
		for _, m := range mappings {
			if m.in == (n&1 != 0) && m.out == (n&2 != 0) {
				keys = append(keys, m.Key)
			}
		}
		clauses += clause(start, p.names(keys))
	}
	return clauses
}

// openData starts the constructs that map the variables, and returns their ends. A component attaches to a parent
// that is on the device already, and only if it is allocated, so it needs a construct of its own.
func (p *procedure) openData(s *outline.Step, mappings []mapping) (ends []string) {
	isComponent := func(m mapping) bool { return m.Key != m.Root() }
	open := func(clauses string) {
		p.page.before(s, p.dialect().data+clauses)
		ends = append(ends, "end "+p.dialect().data)
	}
	for rest := slices.DeleteFunc(slices.Clone(mappings), isComponent); len(rest) > 0; {
		var first []mapping
		first, rest = p.distinct(rest)
		open(p.dataClauses(first))
	}
	for _, m := range mappings {
		if isComponent(m) {
			open(p.dataClauses([]mapping{m}) + " if(allocated(" + p.Variables[m.Key].Name + "))")
		}
	}
	return ends
}

// distinct sets apart the mappings that may be other names for an earlier one. libgomp can fail if one construct maps the same memory twice.
func (p *procedure) distinct(mappings []mapping) (first, rest []mapping) {
	for _, m := range mappings {
		if names := p.program.aliases.names(m.Key); slices.ContainsFunc(first, func(other mapping) bool { return slices.Contains(names, other.Key) }) {
			rest = append(rest, m)
		} else {
			first = append(first, m)
		}
	}
	return first, rest
}

// declare adds what goes among the declarations.
func (p *procedure) declare() {
	if p.called && p.program.Offloads() {
		p.page.directive(p.Declarations, p.Declarations, p.dialect().routine)
	}
	for _, array := range p.Large {
		if array.Savable && p.Declarations > 0 && p.runsAlone() {
			p.page.saves = append(p.page.saves, p.page.statement(p.Declarations, p.Declarations, "save "+array.Name))
		} else {
			p.page.warnings = append(p.page.warnings, fmt.Sprintf("%s:%d: %s moves the large array '%s' to the stack, which may need a higher limit",
				p.page.Name, array.Line, p.program.Flag(), array.Name))
		}
	}
}

// print adds the directives of some steps, within the regions that are open around them.
func (p *procedure) print(list []*outline.Step, open []region) {
	ends := map[*outline.Step][]string{}
	for _, s := range list {
		for _, r := range p.regions[s] {
			open, ends[r.last] = append(slices.Clip(open), r), append(ends[r.last], p.openData(s, r.held)...)
		}
		u := p.updates[s]
		if u != nil {
			p.page.before(s, clause(p.dialect().fetch, p.names(u.before)))
		}
		if p.kernels[s] {
			p.kernel(s, open)
		}
		for _, body := range p.bodies(s) {
			p.print(body, open)
		}
		if u != nil && len(u.after) > 0 {
			p.page.after(s, clause(p.dialect().send, p.names(u.after)))
		}
		p.page.after(s, ends[s]...)
		open = stillOpen(open, s)
	}
}

func (p *procedure) kernel(s *outline.Step, open []region) {
	k, constructs := s.Kernel, []string{p.dialect().loop}
	var mappings []mapping
	for _, d := range k.Data {
		mappings = append(mappings, mapping{d.Key, true, p.use(s, d.Key).Has(outline.DeviceWrites)})
	}
	// `kernels` would copy scalars back too, even to constants. They come last, where libgomp allows two to be one.
	values := ""
	if k.Statement && p.program.Backend == OpenACC {
		values = clause(p.dialect().in, p.names(k.Values))
	}
	// gfortran 12 crashes on a component in the clauses of a kernel.
	var outside []mapping
	if slices.ContainsFunc(mappings, func(m mapping) bool { return m.Key != m.Root() }) {
		inStructure := func(m mapping) bool { return p.Variables[m.Root()].Parent }
		outside = slices.DeleteFunc(slices.Clone(mappings), func(m mapping) bool { return !inStructure(m) || holds(open, m.Key) })
		mappings = slices.DeleteFunc(mappings, inStructure)
	}
	mappings, repeated := p.distinct(mappings)
	ends := p.openData(s, append(outside, repeated...))
	if k.Statement {
		constructs = p.dialect().statement
		for _, construct := range constructs {
			ends = append(ends, "end "+construct)
		}
	}
	directive := constructs[0] + clausesOf(k)
	p.page.before(s, directive+p.dataClauses(mappings)+values)
	p.page.before(s, constructs[1:]...)
	slices.Reverse(ends)
	p.page.after(s, ends...)
	if k.Recount != "" {
		p.page.edits = append(p.page.edits, p.page.statement(s.Last+1, s.First, "do "+k.Recount), p.page.statement(s.Last+1, s.First, "end do"))
	}
	p.page.Decisions = append(p.page.Decisions, Decision{First: s.First, Last: s.Last, Directive: "!$" + p.program.Sentinel() + " " + directive})
}

// clausesOf returns all but the data clauses.
func clausesOf(k *outline.Kernel) (text string) {
	if !k.Statement && len(k.Loops) > 1 {
		text = fmt.Sprintf(" collapse(%d)", len(k.Loops))
	}
	text += clause("private(", k.Private) + clause("firstprivate(", k.First) + clause("lastprivate(", k.Last) + clause("lastprivate(conditional: ", k.Conditional)
	for _, r := range k.Reductions {
		text += clause("reduction("+r.Op+": ", []string{r.Name})
	}
	if k.Worth != "" {
		text += clause("if(", []string{k.Worth})
	}
	return text
}
