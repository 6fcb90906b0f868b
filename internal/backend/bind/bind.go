// Package bind lets Fortran call the C kernels of the other back ends.
//
// Before each loop goes a block that tests its size, calls a C entry with what the region reads, takes the
// results and jumps past the loop. The user's loop stays where it is, and runs if the entry declines.
package bind

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"heddle/internal/backend/fprint"
	"heddle/internal/backend/openmp"
	"heddle/internal/front/fortran"
	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
	"heddle/internal/source"
	"heddle/internal/toolchain"
)

// Region is one with its statements in normal form.
type Region struct {
	*openmp.Region
	Body []ir.Stmt
}

// Refuses says why the call of a region cannot be written at its site, or returns nil.
func Refuses(file *fortran.File, site *ir.Site, body []ir.Stmt, results []*ir.Var) *ir.Obstacle {
	first, last := file.Lines[site.Span.Start], file.Lines[site.Span.End-1]
	switch {
	case first.Span.End == 0 || last.Span.End == 0:
		return &ir.Obstacle{Code: "macro", Message: "it stands in a file that an include line names", Help: "use #include, and a name that ends in .F90 or .F"}
	case first.Follows || last.Precedes:
		return &ir.Obstacle{Code: "macro", Message: "it shares a line with another statement", Help: "give it lines of its own"}
	}
	for _, v := range openmp.Outer(body, results) {
		if reach, ok := file.Reach(site, v, ""); !ok || reach.Protected && slices.Contains(results, v) {
			return &ir.Obstacle{
				Code: "hidden-static", Message: fmt.Sprintf("it uses '%s', which cannot be named before the loop", v.Name),
				Help: "make it a public variable of a module, or pass it as an argument",
			}
		}
	}
	return nil
}

// writer gathers what is added to one file.
type writer struct {
	*openmp.Writer
	file *fortran.File
	// prefix starts each name in the Fortran, and symbol each that the linker sees.
	prefix, symbol string
	entries        strings.Builder // in C
	labels         map[int]bool
}

// Write returns a file's text with calls of its regions, and their C. Settings is all else that shapes them.
func Write(kernels *openmp.Writer, unit toolchain.Unit, file *fortran.File, regions []Region, settings string) (r toolchain.Rewritten, err error) {
	hash := sha256.Sum256([]byte(file.Fingerprint + file.Name + settings))
	w := &writer{Writer: kernels, file: file, prefix: "heddle_", symbol: fmt.Sprintf("heddle_%x", hash[:8]), labels: map[int]bool{}}
	for n := 1; file.Mentions(w.prefix); n++ {
		w.prefix = fmt.Sprintf("heddle%d_", n)
	}
	for _, line := range file.Lines {
		w.labels[line.Label] = true
	}
	if len(regions) > 0 {
		r.Text = w.text(regions)
	}
	r.Kernels, err = kernels.Alone(unit, w.entries.String())
	return r, err
}

var (
	loopHint = regexp.MustCompile(`(?i)(?:^|\n)(?:[ \t]*!|[c*])gcc\$[^\n]*\n$`)
	label    = regexp.MustCompile(`^[ \t]*\d+`)
)

func (w *writer) text(regions []Region) []byte {
	text := slices.Clone(w.file.Text)
	var edits []source.Edit
	moved := map[*syntax.Line]bool{}
	for n, r := range regions {
		first, last := w.file.Lines[r.Site.Span.Start], w.file.Lines[r.Site.Span.End-1]
		start, at, open := first.Span.Start, first.Pos, ""
		// A jump to the statement must come to the call too. One that ends a loop keeps its label.
		if digits := label.Find(text[start:]); first.Label != 0 && !moved[first] && (first != last || !w.file.EndsLoop(r.Site)) &&
			strings.TrimLeft(string(digits), " \t0") == strconv.Itoa(first.Label) {
			copy(text[start:], bytes.Map(func(c rune) rune { return map[bool]rune{true: c, false: ' '}[c == '\t'] }, digits))
			open, moved[first] = w.statement(first.Label, "continue"), true
		}
		for loopHint.Match(text[max(start-200, 0):start]) { // it must stay next to its loop
			start, at.Line = bytes.LastIndexByte(text[:start-1], '\n')+1, at.Line-1
		}
		before, after := newCall(w, r, n+1).lines()
		if after != "" {
			after = "\n" + after + marker(source.Pos{File: last.Pos.File, Line: last.EndLine + 1})
		}
		edits = slices.Concat([]source.Edit{{Offset: last.Span.End, Text: after}}, edits, []source.Edit{{Offset: start, Text: open + before + marker(at)}})
	}
	fmt.Fprintf(&w.entries, "int %[1]s_tracing;\nstatic __attribute__((__constructor__)) void heddle_tell(void) { %[1]s_tracing = heddle_trace.on; }\n", w.symbol)
	top := w.statement(0, "module "+w.symbol) +
		w.statement(0, "intrinsic :: "+strings.Join(intrinsics, ",")) +
		w.statement(0, fmt.Sprintf("integer(4), bind(c,name='%s_tracing') :: tracing", w.symbol)) +
		w.statement(0, "end module") + marker(source.Pos{File: w.file.Name, Line: 1})
	return append([]byte(marker(source.Pos{File: w.file.Name, Line: 1})+top), bytes.TrimPrefix(source.Apply(text, edits), []byte("\ufeff"))...)
}

// intrinsics are those that calls use. A module gives them other names, since the user may have taken these.
var intrinsics = strings.Fields("size lbound present allocated associated int min max merge")

func (w *writer) statement(label int, text string) string {
	return fprint.Statement(label, strings.ReplaceAll(text, fortran.Intrinsic, w.prefix), w.file.Dialect.Fixed)
}

func (w *writer) newLabel() int {
	label := 99999
	for w.labels[label] {
		label--
	}
	w.labels[label] = true
	return label
}

func marker(at source.Pos) string {
	return fmt.Sprintf("# %d \"%s\"\n", at.Line, strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " ").Replace(at.File))
}
