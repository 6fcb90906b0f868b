package directive

import (
	"fmt"
	"iter"
	"path"
	"slices"

	"heddle/internal/ir"
	"heddle/internal/outline"
)

// Result is what becomes of one file.
type Result struct {
	// Output is nil if nothing is added.
	Output    []byte
	Decisions []Decision
	Notes     []string
	// Flagged is set if the program needs the back end's flag.
	Flagged bool
}

// Decision is what becomes of a kernel: it gets the Directive, or else an Obstacle stops it.
type Decision struct {
	// First and Last are its lines.
	First, Last int
	Directive   string
	Obstacle    *ir.Obstacle
}

// program is all the files of one command.
type program struct {
	Backend
	files   []*outline.File
	all     []*procedure
	byKey   map[string]*procedure
	aliases *aliases
	pages   []*page
	// copiers are kernels that would cost a copy of a whole array for each slice of it.
	copiers map[*outline.Step]outline.Key
}

// procedure is a Procedure with what is decided for it.
type procedure struct {
	*outline.Procedure
	program *program
	page    *page
	// called is set if a kernel calls it.
	called  bool
	kernels map[*outline.Step]bool

	effects  map[*outline.Step]effects
	uses     map[stepKey]outline.Use
	regions  map[*outline.Step][]region // by their first steps, outermost first
	updates  map[*outline.Step]*updates
	summary  effects
	planning bool
}

// Write returns a result for each file.
func Write(backend Backend, files []*outline.File) []Result {
	g := decide(backend, files, map[*outline.Step]outline.Key{})
	for _, p := range g.all {
		p.declare()
		p.print(p.Steps, nil)
	}
	// A file with no directive may still be one that the others rely on.
	relied := slices.ContainsFunc(g.pages, func(p *page) bool { return len(p.edits) > 0 })
	var results []Result
	for _, page := range g.pages {
		results = append(results, page.finish(relied))
	}
	return results
}

// decide chooses the kernels, without the copiers, and places their data. If that shows more copiers, it starts again.
func decide(backend Backend, files []*outline.File, copiers map[*outline.Step]outline.Key) *program {
	g := &program{Backend: backend, files: files, byKey: map[string]*procedure{}, copiers: copiers}
	for n, file := range files {
		g.pages = append(g.pages, newPage(file, backend))
		for _, p := range file.Procedures {
			g.add(p, g.pages[n])
		}
	}
	g.aliases = g.findAliases()
	g.chooseKernels()
	if !backend.Offloads() {
		return g
	}
	known := len(copiers)
	for _, p := range g.all {
		p.plan()
		p.findCopiers(p.Steps, nil, copiers)
	}
	if len(copiers) > known {
		return decide(backend, files, copiers)
	}
	return g
}

func (g *program) add(source *outline.Procedure, page *page) {
	p := &procedure{
		Procedure: source, program: g, page: page, kernels: map[*outline.Step]bool{},
		effects: map[*outline.Step]effects{}, uses: map[stepKey]outline.Use{}, regions: map[*outline.Step][]region{}, updates: map[*outline.Step]*updates{},
	}
	g.all = append(g.all, p)
	if _, twice := g.byKey[p.Key]; twice || p.Key == "" { // nobody can tell which one a call means
		g.byKey[p.Key] = nil
	} else {
		g.byKey[p.Key] = p
	}
}

// walk yields the steps and all within them.
func walk(list []*outline.Step) iter.Seq[*outline.Step] {
	return func(yield func(*outline.Step) bool) {
		for _, s := range list {
			if !yield(s) {
				return
			}
			for inner := range walk(slices.Concat(s.Bodies...)) {
				if !yield(inner) {
					return
				}
			}
		}
	}
}

// chooseKernels takes the outermost kernels that the whole program allows.
func (g *program) chooseKernels() {
	busy := map[outline.Key]bool{} // the variables that a device has anyway
	for _, p := range g.all {
		p.outermost(p.Steps, func(s *outline.Step) bool {
			if p.refusal(s) != nil {
				return false
			}
			for _, d := range s.Kernel.Data {
				for _, key := range g.aliases.names(d.Key) {
					busy[key] = busy[key] || !s.Kernel.Slight
				}
			}
			return true
		})
	}
	refusal := func(p *procedure, s *outline.Step) *ir.Obstacle {
		if s.Kernel.Slight && !slices.ContainsFunc(s.Kernel.Data, func(d outline.Datum) bool {
			return slices.ContainsFunc(g.aliases.names(d.Key), func(key outline.Key) bool { return busy[key] })
		}) {
			return refuse("too-small", "", "it does too little work to gain from a device")
		}
		return p.refusal(s)
	}
	for _, p := range g.all {
		p.outermost(p.Steps, func(s *outline.Step) bool {
			if refusal(p, s) != nil {
				return false
			}
			for _, key := range g.callees(s) {
				if callee := g.byKey[key]; callee != nil {
					callee.called = true
				}
			}
			return true
		})
	}
	for _, p := range g.all {
		p.outermost(p.Steps, func(s *outline.Step) bool {
			obstacle := refusal(p, s)
			if obstacle == nil && p.called && g.Offloads() {
				obstacle = refuse("device-routine", "", "a kernel calls '%s', so it runs on the device already", p.Name)
			}
			if p.kernels[s] = obstacle == nil; obstacle != nil {
				p.page.refused(s, obstacle)
			}
			return obstacle == nil
		})
	}
}

// callees returns the keys of the procedures that a step may call, at any depth.
func (g *program) callees(s *outline.Step) (keys []string) {
	for pending := []*outline.Step{s}; len(pending) > 0; pending = pending[1:] {
		pending = append(pending, slices.Concat(pending[0].Bodies...)...)
		for _, call := range pending[0].Calls {
			if slices.Contains(keys, call.Callee) {
				continue
			}
			if keys = append(keys, call.Callee); g.byKey[call.Callee] != nil {
				pending = append(pending, g.byKey[call.Callee].Steps...)
			}
		}
	}
	return keys
}

// directed returns a file that has directives of the user's, or nil.
func (g *program) directed() *outline.File {
	for _, file := range g.files {
		if file.Directed > 0 {
			return file
		}
	}
	return nil
}

// runsAlone reports whether no two threads can be in a procedure at once. A file outside the command might get a kernel that calls it.
func (p *procedure) runsAlone() bool {
	g := p.program
	if p.Key == outline.MainKey {
		return true
	}
	main := g.byKey[outline.MainKey]
	if p.called || g.byKey[p.Key] != p || g.directed() != nil || main == nil {
		return false
	}
	reached := g.callees(&outline.Step{Bodies: [][]*outline.Step{main.Steps}})
	return slices.Contains(reached, p.Key) && !slices.ContainsFunc(reached, func(key string) bool { return key != "" && g.byKey[key] == nil })
}

// outermost offers each kernel to take, but for those within one that it took.
func (p *procedure) outermost(list []*outline.Step, take func(*outline.Step) bool) {
	for _, s := range list {
		if s.Kernel == nil || !take(s) {
			p.outermost(slices.Concat(s.Bodies...), take)
		}
	}
}

// refusal returns what stops a kernel that its own file does not show.
func (p *procedure) refusal(s *outline.Step) *ir.Obstacle {
	g := p.program
	for _, file := range g.files {
		if file.Unpinned != "" {
			return refuse("macro", "define it in the source, or build with 'heddle fc'",
				"the preprocessor cannot check that a later build of %s gives the macro %s the same value", file.Name, file.Unpinned)
		}
	}
	if !g.Offloads() {
		return nil
	}
	if file := g.directed(); file != nil {
		return refuse("own-directive", "remove the program's own directives first",
			"the directive at %s:%d may move data or start threads in ways that heddle does not follow", file.Name, file.Directed)
	}
	for _, key := range g.callees(s) {
		switch callee := g.byKey[key]; {
		case key == "":
			return refuse("device-call", "", "heddle cannot tell which procedures it calls, and each needs a directive of its own")
		case callee == nil:
			return refuse("device-call", "name its file in the same command", "it calls '%s', which needs a directive of its own", path.Base(key))
		case callee.HostOnly != "":
			return refuse("device-call", "", "it calls '%s', which %s", callee.Name, callee.HostOnly)
		case callee.Declarations == 0:
			return refuse("device-call", "", "it calls '%s', which has no place for a directive", callee.Name)
		}
	}
	if key, copies := g.copiers[s]; copies {
		return refuse("device-copies", "", "it uses one slice of '%s', but all of that would be copied each time", p.Variables[key].Name)
	}
	if name := s.Kernel.Constant; name != "" && g.Backend == OpenACC {
		return refuse("device-data", "make it a variable", "gfortran would copy the array constant '%s' back to read-only memory", name)
	}
	keys := slices.DeleteFunc(slices.Clone(s.Kernel.Values), func(key outline.Key) bool { return !p.Variables[key].InCommon })
	for _, d := range s.Kernel.Data {
		keys = append(keys, d.Key)
	}
	for _, key := range keys {
		if obstacle := p.uncopyable(key); obstacle != nil {
			return obstacle
		}
	}
	return nil
}

// uncopyable says why no data clause may name a variable, if none may.
func (p *procedure) uncopyable(key outline.Key) *ir.Obstacle {
	switch a, name := p.program.aliases, p.Variables[key].Name; {
	case a.strided[key] && key == p.Params[0]:
		return refuse("device-data", "name all its callers' files in the same command",
			"a caller may assign the result '%s' to a section with gaps, which no clause can copy", name)
	case a.strided[key]:
		return refuse("device-data", fmt.Sprintf("declare '%s' contiguous, or name all its callers' files in the same command", name),
			"a caller may pass a section with gaps as '%s', which no clause can copy", name)
	case a.straddling[key]:
		return refuse("device-data", "", "a caller may pass '%s' and another argument that overlaps a part of it, which no clause can copy", name)
	case a.isLent(key):
		return refuse("device-data", "", "a message may be under way in '%s' while it is copied", name)
	case p.program.Backend == Target && p.Variables[key].InCommon:
		return refuse("device-data", "", "gfortran would map '%s' twice, alone and with its common block", name)
	case p.program.Backend == Target && p.Variables[key.Root()].Parent:
		return refuse("device-data", "", "gfortran allows no map clause on '%s', which has allocatable or pointer components", name)
	}
	return nil
}
