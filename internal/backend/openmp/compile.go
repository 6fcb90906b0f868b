package openmp

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"heddle/internal/backend/cprint"
	"heddle/internal/ir"
	"heddle/internal/source"
	"heddle/internal/toolchain"
)

// ForCompiler returns the unit's preprocessed text with the regions and the runtime added.
func (w *Writer) ForCompiler(unit toolchain.Unit, preprocessed []byte, regions []*Region) ([]byte, error) {
	rename := renamer(preprocessed)
	var edits []source.Edit
	for _, r := range regions {
		if at := r.Site.InlineOnly; at > 0 { // a larger body must not stop the compiler from inlining it
			edits = append(edits, source.Edit{Offset: at, Text: "__attribute__((__always_inline__)) "})
		}
		c, started := w.region(r), w.name("started")
		start, stop := "long "+started+" = heddle_serial_start(); ", fmt.Sprintf(" heddle_serial_stop(&%s, %s);", c.trace, started)
		if !r.TracesSerial() {
			start, stop = "", ""
		}
		open := rename(fmt.Sprintf("{ %sif (%s) { %s} else { %s", c.temporaries, c.attempt, c.results, start))
		if pragmas := bytes.Count(preprocessed[r.Site.Span.Start:r.Site.Keyword], []byte("\n")); pragmas > 0 {
			open += fmt.Sprintf("\n# %d %s\n", max(r.Site.Pos.Line-pragmas, 1), cprint.Quote(r.Site.Pos.File))
		}
		edits = slices.Concat(
			[]source.Edit{{Offset: r.Site.Span.End, Text: rename(stop + " } }")}},
			edits, []source.Edit{{Offset: r.Site.Span.Start, Text: open}})
	}
	top, err := w.expanded(unit)
	if err != nil {
		return nil, err
	}
	// The first line names the file for the debugger.
	marker := preprocessed[:bytes.IndexByte(preprocessed, '\n')+1]
	return source.Apply(preprocessed, append(edits,
		source.Edit{Offset: len(marker), Text: generated + rename(string(top)) + "\n" + string(marker)},
		source.Edit{Offset: len(preprocessed), Text: "\n" + generated + rename(w.bottom.String())})), nil
}

const generated = "# 1 \"<heddle>\"\n"

// TracesSerial reports whether the trace counts runs of the user's own loop. If not, the regions within it speak for themselves.
// A profile samples such loops instead, since timing a tiny one would slow it down.
func (r *Region) TracesSerial() bool {
	return r.Site.Kind != ir.SequenceSite && r.Remote == "" && r.YieldsTo == "" && r.Counts == nil
}

// expanded returns the runtime and the kernels, preprocessed.
func (w *Writer) expanded(unit toolchain.Unit) ([]byte, error) {
	support := ""
	if w.usesTeam || w.MPILibrary != "" {
		support = w.teamRuntime()
	}
	for _, name := range w.VectorFunctions {
		t := map[bool]string{true: "float", false: "double"}[strings.HasSuffix(name, "f") && name != "erf"]
		params := t
		if slices.Contains([]string{"pow", "hypot", "atan2"}, strings.TrimSuffix(name, "f")) {
			params += ", " + t
		}
		if !strings.HasPrefix(name, "sincos") {
			support += fmt.Sprintf("extern %s %s(%s) __attribute__((__simd__(\"notinbranch\"), __const__, __nothrow__));\n#define __builtin_%[2]s %[2]s\n", t, name, params)
		}
	}
	top, err := unit.Expand([]byte(support + w.needs.String() + w.top.String()))
	if err != nil {
		return nil, fmt.Errorf("preprocessing generated code: %v", err) //nolint:errorlint // it is no fault of the user's
	}
	return top, nil
}
