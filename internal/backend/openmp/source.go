package openmp

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"heddle/internal/backend/cprint"
	"heddle/internal/ir"
	"heddle/internal/source"
	"heddle/runtime"
)

// Marker starts the text that ForSource puts ahead of a file.
const Marker = "/* Parallelized by heddle."

// Placed is a region with its place in the user's own text.
type Placed struct {
	*Region
	Offset int // of the loop's keyword
	// Directive is set if an OpenMP directive can run the loop as it stands.
	// Private then lists the variables from outside that each thread needs a copy of.
	Directive bool
	Private   []*ir.Var
}

// Source is a file that is to build with plain OpenMP.
type Source struct {
	Text, Preprocessed []byte
	// Name is given if the program can see its file's name or line numbers.
	Name string
	// Macros are those of the command line, which must not reach generated code.
	Macros []string
	// Top, Bottom and Edits are further text to add.
	Top, Bottom string
	Edits       []source.Edit
}

// ForSource returns the user's text with directives, or calls of kernels, before its loops.
func (w *Writer) ForSource(s Source, regions []Placed) []byte {
	rename := renamer(s.Preprocessed)
	newline := "\n"
	if bytes.Contains(s.Text, []byte("\r\n")) {
		newline = "\r\n"
	}
	lines := func(text string) string { return strings.ReplaceAll(rename(text), "\n", newline) }
	var edits []source.Edit
	for _, r := range regions {
		start := bytes.LastIndexByte(s.Text[:r.Offset], '\n') + 1
		indent := string(s.Text[start:r.Offset])
		text := ""
		if blank := strings.TrimLeft(indent, " \t"); blank != "" {
			indent = strings.TrimSuffix(indent, blank)
			text = "\n" + indent
		}
		if r.Directive && r.YieldsTo == "" {
			text += w.directive(r)
		} else {
			text += w.detour(r.Region)
		}
		if s.Name != "" {
			text += fmt.Sprintf("\n#line %d", r.Site.Pos.Line)
		}
		edits = append(edits, source.Edit{Offset: r.Offset, Text: lines(text+"\n") + indent})
	}
	top := s.Top
	if w.top.Len() > 0 || w.MPILibrary != "" {
		support := runtime.Kernel
		if w.remote != "" || w.MPILibrary != "" {
			support = w.teamRuntime()
		} else if w.usesTeam {
			support = runtime.Plain() + support
		}
		generated := support + w.needs.String() + withoutBoundsWarnings(w.top.String())
		for _, macro := range s.Macros {
			if regexp.MustCompile(`\b` + macro + `\b`).MatchString(generated) {
				generated = fmt.Sprintf("#pragma push_macro(%[1]q)\n#undef %[1]s\n%[2]s#pragma pop_macro(%[1]q)\n", macro, generated)
			}
		}
		top += lines(generated + "\n")
	}
	if top != "" || s.Bottom != "" {
		top = lines(Marker+" Build it with -fopenmp. To change a rewritten loop, edit the original and run heddle again. */\n") + top
	}
	if s.Name != "" {
		top += "#line 1 " + cprint.Quote(s.Name) + newline
	}
	bottom := lines(w.bottom.String()) + s.Bottom
	if bottom != "" {
		bottom = newline + bottom
	}
	start := len(s.Text) - len(bytes.TrimPrefix(s.Text, []byte("\xef\xbb\xbf")))
	return source.Apply(s.Text, slices.Concat([]source.Edit{{Offset: start, Text: top}}, s.Edits, edits, []source.Edit{{Offset: len(s.Text), Text: bottom}}))
}

// withoutBoundsWarnings is for kernels, which reach a buffer through a pointer outside it, so that the user's counter is its subscript.
func withoutBoundsWarnings(kernels string) string {
	return "#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Warray-bounds\"\n" + kernels + "#pragma GCC diagnostic pop\n"
}

// detour returns the start of a statement that the user's loop ends.
func (w *Writer) detour(r *Region) string {
	c := w.region(r)
	if c.results != "" {
		c.attempt = fmt.Sprintf("__extension__({ %sint heddle_ran = %s; if (heddle_ran) { %s} heddle_ran; })", c.temporaries, c.attempt, c.results)
	}
	return "if (" + c.attempt + ") {} else"
}

var longSuffix = regexp.MustCompile(`\b(\d+)L\b`)

func (w *Writer) directive(r Placed) string {
	text := "#pragma omp parallel for"
	if len(r.Private) > 0 {
		text += " private(" + strings.Join(names(r.Private, func(v *ir.Var) string { return w.spell(r.Site, v) }), ", ") + ")"
	}
	worth := r.Plans[0].Worth
	// What is counted exactly in a guard can be rough here, where it decides only the speed.
	rough := roughly(worth)
	if len(r.Guard.Assumptions) == 0 && !ir.Any(rough, func(e ir.Expr) bool {
		v, _ := e.(*ir.Var)
		b, _ := e.(*ir.Binary)
		return v != nil && r.Site.Names[v] == "" || b != nil && b.Op >= ir.Min
	}) && !slices.ContainsFunc(r.Guard.Checks, narrows) {
		if ir.Is(rough, 1) {
			return text
		}
		p := w.printer()
		for v, name := range r.Site.Names {
			p.Spell(v, users(name))
		}
		return text + " if (" + longSuffix.ReplaceAllString(p.Expr(rough), "$1") + ")"
	}
	fmt.Fprintf(&w.top, "\n/* Whether the loop on line %d may run on threads. */\n", r.Site.Pos.Line)
	return text + " if (" + w.test(r.Site, "safe", "static", slices.Concat(r.Guard.Setup, []ir.Stmt{&ir.Assume{Cond: worth}}, r.Guard.Checks)) + ")"
}

// narrows reports whether a statement of the guard is a test that the loop's independence may rest on.
func narrows(s ir.Stmt) bool { return ir.Has[*ir.Assume]([]ir.Stmt{s}) }

// roughly writes an estimate of work with plain operators.
func roughly(e ir.Expr) ir.Expr {
	e = ir.MapOperands(e, roughly)
	switch b, _ := e.(*ir.Binary); {
	case b == nil:
	case b.Op == ir.Times:
		return ir.Tidy(ir.Apply(ir.Mul, b.X, b.Y))
	case b.Op == ir.Max && ir.Is(b.Y, 0):
		return b.X
	}
	return e
}
