package pin

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"heddle/internal/front/c/lex"
	"heddle/internal/source"
)

const (
	advice = `"a macro has changed: run heddle parallelize again on the original source"`

	// The second macro lets its argument expand before the first makes a string of it.
	quoteMacro = "#define HEDDLE_QUOTE(...) #__VA_ARGS__\n"
	textMacro  = "#define HEDDLE_TEXT(...) HEDDLE_QUOTE(__VA_ARGS__)\n"
	// gcc and clang fold the comparison. __extension__ allows that, and _Static_assert in C99.
	pinMacro = "#define HEDDLE_PIN(text, ...) __extension__ _Static_assert( \\\n" +
		"    !__builtin_strcmp(text, HEDDLE_QUOTE(__VA_ARGS__)), \\\n" +
		"    " + advice + ")\n"
)

// writeProbes writes a line for each probe, with the system's macros hidden.
// Where restore is false nothing follows that needs them.
func (s *site) writeProbes(text *strings.Builder, restore bool, line func(*probe) string) {
	for _, name := range s.hidden {
		if restore {
			fmt.Fprintf(text, "#pragma push_macro(%q)\n", name)
		}
		fmt.Fprintf(text, "#undef %s\n", name)
	}
	for _, p := range s.probes {
		if p.placed {
			text.WriteString("#line 1 \"heddle\"\n")
		}
		text.WriteString(line(p) + "\n")
	}
	for _, name := range s.hidden {
		if restore {
			fmt.Fprintf(text, "#pragma pop_macro(%q)\n", name)
		}
	}
}

// measure has the compiler expand every probe at its site.
func (p *program) measure(sites map[int]*site) error {
	var probes []*probe
	before := map[int]string{}
	for _, time := range slices.Sorted(maps.Keys(sites)) {
		var text strings.Builder
		text.WriteString(quoteMacro + textMacro)
		sites[time].writeProbes(&text, true, func(p *probe) string { return "HEDDLE_TEXT(" + p.use + ")" })
		before[time], probes = text.String(), append(probes, sites[time].probes...)
	}
	if len(probes) == 0 {
		return nil
	}
	strs, err := p.replay(before)
	if err != nil {
		return fmt.Errorf("cannot expand the macros of %s on their own: %w", p.unit.File, err)
	}
	strs = slices.DeleteFunc(strs, func(t lex.Token) bool { return t.Kind == lex.Directive })
	if len(strs) != len(probes) {
		return fmt.Errorf("cannot expand the macros of %s on their own", p.unit.File)
	}
	for i, probe := range probes {
		probe.expansion = strs[i].Text
	}
	return nil
}

func (s *site) text(atEnd bool) string {
	var text strings.Builder
	text.WriteString("/* heddle: the parallel code holds only while these macros stay as they were. */\n")
	for _, test := range s.tests {
		fmt.Fprintf(&text, "#if %s\n#error %s\n#endif\n", test, advice)
	}
	if len(s.probes) > 0 {
		// Each site repeats the definitions, as C allows, since another may be in a skipped branch.
		text.WriteString(quoteMacro + pinMacro)
		s.writeProbes(&text, !atEnd, func(p *probe) string { return fmt.Sprintf("HEDDLE_PIN(%s, %s);", p.expansion, p.use) })
	}
	return text.String()
}

func (p *program) write(sites map[int]*site) Text {
	endings := strings.NewReplacer()
	if first, _, _ := bytes.Cut(p.source, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
		endings = strings.NewReplacer("\n", "\r\n")
	}
	start := slices.IndexFunc(p.entries, func(e entry) bool { return e.file == p.output.root })
	var text Text
	for _, time := range slices.Sorted(maps.Keys(sites)) {
		checks := sites[time].text(time == len(p.entries))
		switch time {
		case len(p.entries):
			text.Bottom = endings.Replace("\n" + checks)
		case start:
			text.Top = endings.Replace(checks)
		default:
			e := p.entries[time]
			if p.source[e.Start-1] != '\n' {
				checks = "\n" + checks
			}
			text.Edits = append(text.Edits, source.Edit{Offset: e.Start, Text: endings.Replace(fmt.Sprintf("%s#line %d\n", checks, e.pos.Line))})
		}
	}
	return text
}

// afterMark returns the offset at which a file's text starts.
func afterMark(text []byte) int {
	return len(text) - len(bytes.TrimPrefix(text, []byte(lex.BOM)))
}
