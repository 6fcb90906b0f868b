package fortran

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
	"heddle/internal/outline"
	"heddle/internal/source"
	"heddle/internal/toolchain"
)

// Outliner describes a file for the back ends that add directives to it.
type Outliner struct {
	*File
	unit    toolchain.Unit
	outline outline.File
	margins margins
	// named are the variables that kernels have in their data clauses, by procedure.
	named   map[*syntax.Unit]map[outline.Key]outline.Variable
	kernels map[syntax.Stmt]*outline.Kernel
}

// NewOutliner returns one for the file of a unit.
func NewOutliner(f *File, unit toolchain.Unit) (*Outliner, error) {
	text, err := unit.Source()
	return &Outliner{
		File: f, unit: unit, margins: newMargins(f, text),
		outline: outline.File{Name: f.Name, Text: text, Fixed: f.Dialect.Fixed, Width: f.Dialect.Width},
		named:   map[*syntax.Unit]map[outline.Key]outline.Variable{}, kernels: map[syntax.Stmt]*outline.Kernel{},
	}, err
}

// Add makes a kernel of the statement at a site.
func (o *Outliner) Add(site *ir.Site, k *outline.Kernel) { o.kernels[o.PlaceOf(site).Stmt] = k }

// passive matches the directives that neither move data nor start threads.
var passive = regexp.MustCompile(`^(?:end ?)?(?:threadprivate|critical|atomic|flush|barrier)\b`)

// Outline returns the outline, with the kernels that were added. With grows set, the compiler
// will put on the stack the large arrays that it now keeps in static memory.
func (o *Outliner) Outline(grows bool) (*outline.File, error) {
	file := o.outline
	for _, line := range slices.Backward(o.Lines) {
		if o.obeys(line) && !passive.MatchString(line.Text) {
			file.Directed = line.Pos.Line
		}
	}
	for _, s := range o.units {
		if s.unit.Kind != syntax.Module && s.unit.Kind != syntax.BlockData {
			file.Procedures = append(file.Procedures, o.procedure(s, grows))
		}
	}
	if !o.Dialect.Preprocessed {
		return &file, nil
	}
	return &file, o.pin(&file)
}

// obeys reports whether a line is a directive that the compiler does not take for a comment.
func (s *Source) obeys(line *syntax.Line) bool {
	return line.Sentinel == "omp" && s.Dialect.OpenMP || line.Sentinel == "acc" && s.Dialect.OpenACC
}

// FirstWoken returns the place of the first line that the compiler obeys, but that it would not under a unit's own flags.
func (f *File) FirstWoken(given toolchain.Unit) (source.Pos, error) {
	before, _, err := Parse(given)
	if err != nil {
		return source.Pos{}, err
	}
	known := map[source.Pos]bool{}
	for _, line := range before.Lines {
		known[line.Pos] = line.Sentinel == "" || before.obeys(line)
	}
	for _, line := range f.Lines {
		if (line.Sentinel == "" || f.obeys(line)) && !known[line.Pos] {
			return line.Pos, nil
		}
	}
	return source.Pos{}, nil
}

// inScope runs f as if it stood in a scope. If it fails, inScope returns the reason.
func (l *lowerer) inScope(s *scope, f func()) *ir.Obstacle {
	l.frame = frame{scope: s, line: s.unit.First, stack: []*syntax.Unit{s.unit}}
	l.commons, l.budget = map[string]string{}, mostInlinedInLoop
	return l.try(f)
}

// key returns what names a scope in every file.
func (s *scope) key() string {
	switch {
	case !s.isUnit():
		return fmt.Sprintf("%s/%p", s.host.key(), s.Spec)
	case s.unit.Kind == syntax.Program:
		return outline.MainKey
	case s.host != nil && !s.host.foreign:
		return s.host.key() + "/" + s.unit.Name
	}
	return s.unit.Name
}

func (s *symbol) key() outline.Key { return outline.Key(s.scope.key() + ":" + s.name) }

// procedureScope returns the scope of the unit that a scope is, or is a construct in.
func (s *scope) procedureScope() *scope {
	for !s.isUnit() {
		s = s.host
	}
	return s
}

// bindsAny reports whether a module may let others call its private procedures under other names.
func (s *scope) bindsAny() bool {
	return len(s.Generics) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(s.Types)), func(t *syntax.TypeDef) bool { return t.Binds })
}

// unclear reports whether some of the names in a scope may have declarations that were not read.
func (s *scope) unclear() bool {
	return s != nil && (s.Unread != nil || s.unit.HasEntry || s.foreign || s.host.unclear())
}

func (o *Outliner) procedure(s *scope, grows bool) *outline.Procedure {
	u := s.unit
	p := &outline.Procedure{Name: u.Name, Variables: o.holdable(s)}
	p.Hidden = s.host != nil && (!s.host.isModule() || !s.host.exports(u.Name) && !s.host.bindsAny())
	maps.Copy(p.Variables, o.named[u])
	if !s.unclear() {
		p.Key = s.key()
	}
	for _, name := range append([]string{u.Result}, u.Params...) {
		p.Params = append(p.Params, outline.Key(s.key()+":"+name))
	}
	if len(u.Body) > 0 {
		first := u.Body[0].Head()
		if line := append(slices.Clip(first.Directives), first.Line)[0]; o.margins.before(line) {
			p.Declarations = line.Pos.Line
		}
	}
	if grows && p.Key != "" {
		p.Large = o.large(s)
	}
	// A data region might cross one of the user's own constructs.
	open := !u.Has(syntax.Pure) && !hasOwnDirectives(o.Lines[u.First.Index:u.Last.Index], o.Source)
	w := &walker{Outliner: o, procedure: p, top: s}
	p.Steps = append([]*outline.Step{w.entry(s)}, w.steps(s, u.Body, open)...)
	return p
}

// largestOnStack is the size of array from which gfortran uses static memory, unless the procedure may be reentered.
const largestOnStack = 64 << 10

func (o *Outliner) large(s *scope) (list []outline.Large) {
	u := s.unit
	if strings.Contains(u.First.Text, "recursive") {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.Entities)) {
		if sym := s.own(name); sym != nil && sym.isLocal() && !sym.entity.Has(syntax.Allocatable|syntax.Pointer) {
			if t, bytes := o.lowerer.storageOf(sym); bytes > largestOnStack {
				list = append(list, outline.Large{Name: name, Line: u.First.Pos.Line, Savable: !u.Has(syntax.Pure) && !o.lowerer.startsDefined(t)})
			}
		}
	}
	return list
}

// steps outlines a list of statements. Directives may stand among them only if open is set.
func (w *walker) steps(in *scope, list []syntax.Stmt, open bool) (steps []*outline.Step) {
	for _, s := range list {
		if own := w.scopes[s]; own != nil {
			in = own
		}
		if head, ok := s.(*syntax.Assign); ok && w.lowerer.formula(w.lowerer.find(in, rootName(head.To))) == head {
			continue
		}
		h := s.Head()
		step := &outline.Step{
			First: h.Pos.Line, Last: h.Last.EndLine, Open: open && w.isOpen(s), Jumps: w.jumpsIn(in.unit).cross(s),
			Uses: map[outline.Key]outline.Use{}, Kernel: w.kernels[s],
		}
		steps = append(steps, step)
		if !w.head(step, in, s) {
			continue
		}
		loop, repeats := s.(*syntax.Do)
		step.Repeats, step.Retests = repeats, repeats && loop.While != nil
		for _, body := range syntax.Bodies(s) { // the action of an if statement has no line of its own
			step.Bodies = append(step.Bodies, w.steps(in, body, open && h.Last != h.Line))
		}
	}
	return steps
}

// isOpen reports whether lines can be added just before and just after a statement.
func (o *Outliner) isOpen(s syntax.Stmt) bool {
	h := s.Head()
	if _, empty := s.(*syntax.Continue); empty || h.SharesEnd || slices.ContainsFunc(h.Directives, o.obeys) {
		return false
	}
	first, endsLoop := o.terminals[h.Last.Index]
	return (!endsLoop || first >= h.Index) && o.margins.before(h.Line) && o.margins.after(h.Last)
}
