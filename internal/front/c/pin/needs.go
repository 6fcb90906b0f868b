package pin

import (
	"fmt"
	"slices"
	"strings"

	"heddle/internal/front/c/lex"
)

// site is the checks to put before one time. The time after the last entry is the end of the file.
type site struct {
	tests  []string // conditions that must stay false
	probes []*probe
	hidden []string // macros of the system, which must not expand in the probes
}

// probe is a use of a macro that must go on expanding to the same text.
type probe struct {
	use       string
	placed    bool   // it expands to its own line or file
	expansion string // as a C string
}

// extent is a range of times that holds whole declarations.
type extent struct{ first, last int }

// needs collects the checks for some lines.
type needs struct {
	*program
	sites   map[int]*site
	pinned  map[*conditional]bool
	visited map[visit]bool
}

// visit is a use of a name. It is looked at again in each extent, and after a change to any macro.
type visit struct {
	use     string
	changes int
}

func newNeeds(p *program) *needs {
	return &needs{p, map[int]*site{}, map[*conditional]bool{}, map[visit]bool{}}
}

func (n *needs) site(time int) *site {
	if n.sites[time] == nil {
		// In C99 glibc defines _Static_assert as something that drops the message.
		n.sites[time] = &site{hidden: []string{"_Static_assert"}}
	}
	return n.sites[time]
}

func addOnce(list *[]string, item string) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

// addLines pins the macros and conditionals in the lines, wherever they are read.
func (n *needs) addLines(lines Lines) error {
	for _, x := range n.extents(lines) {
		changes := x.first
		for time := x.first; time <= x.last; time++ {
			e := n.entries[time]
			if e.directive.changedMacro() != "" {
				changes = time
			}
			if e.Kind == lex.Directive && e.directive.name != "pragma" && !e.directive.includes() {
				continue
			}
			if err := n.addBranch(e.branch); err != nil {
				return err
			}
			if e.Kind == lex.Word && e.live() {
				if err := n.addName(use{e.Text, time, changes, x}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// extents finds the lines in each reading of their file, and widens them over
// what -E does not show: words before a declaration that expand to nothing or
// are skipped, and the later lines of a macro's arguments.
func (n *needs) extents(lines Lines) []extent {
	var found []extent
	var file *inclusion
	for time, e := range n.entries {
		if e.Kind == lex.Directive || !e.live() || !lines.contains(e.pos) {
			continue
		}
		if e.file != file {
			file, found = e.file, append(found, extent{first: time})
		}
		found[len(found)-1].last = time
	}
	for i := range found {
		x := &found[i]
		open := 0
		for time := x.first; time < len(n.entries) && (time <= x.last || open > 0); time++ {
			if e := n.entries[time]; e.live() && (e.Text == "(" || e.Text == ")") {
				open += nesting(e.Token)
			}
			x.last = max(x.last, time)
		}
		for time := x.first - 1; time >= 0; time-- {
			e := n.entries[time]
			if e.file != n.entries[x.first].file || e.Kind == lex.Punct && strings.Contains(";{}", e.Text) {
				break
			}
			if e.Kind != lex.Directive {
				x.first = time
			}
		}
	}
	return found
}

// use is a word that the code at a time depends on.
type use struct {
	name    string
	time    int
	changes int // the time of the extent's last change to any macro
	extent  extent
}

func (u use) of(name string) use {
	u.name = name
	return u
}

// addName pins what a word expands to, or that it stays no macro of the user's.
func (n *needs) addName(u use) error {
	if len(n.history[u.name]) == 0 {
		return nil
	}
	m := n.userMacro(u.name, u.time)
	var call []lex.Token
	if m != nil {
		call = n.call(u, m)
	}
	key := visit{u.name + " " + spell(call), u.changes}
	if n.visited[key] {
		return nil
	}
	n.visited[key] = true
	if m == nil {
		return n.addDirectives(u, func(b *branch) bool { return n.isSystemMacro(u.name) && n.isFallback(b, u.name) })
	}

	x := n.expansionOf(call, u.time)
	at, ok := n.probeSite(u, x)
	if !ok {
		return n.addByParts(u, m)
	}
	s := n.site(at)
	if text := spell(call); !slices.ContainsFunc(s.probes, func(p *probe) bool { return p.use == text }) {
		s.probes = append(s.probes, &probe{use: text, placed: x.has(placeMacros...)})
	}
	for _, word := range x.mentions {
		inner := n.userMacro(word.name, u.time)
		if inner == nil && n.isSystemMacro(word.name) && !strings.HasPrefix(word.name, "__STDC") {
			addOnce(&s.hidden, word.name)
		}
		// The probe shows all but hidden macros and those that it names without calling them.
		if slices.Contains(s.hidden, word.name) || inner != nil && inner.functionLike && !word.called {
			if err := n.addName(u.of(word.name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// call returns a use of the macro that shows its whole expansion. That has
// made-up arguments, unless the real ones can be pasted into other macros' names.
func (n *needs) call(u use, m *macro) []lex.Token {
	name := lex.Scan([]byte(u.name))
	if n.entries[u.time].Text == u.name && n.expansionOf(name, u.time).pastes {
		if written := n.writtenCall(u.time); len(written) > 1 {
			return written
		}
	}
	if !m.functionLike {
		return name
	}
	arguments := make([]string, len(m.parameters))
	for i := range arguments {
		arguments[i] = fmt.Sprint("heddle_", i+1)
	}
	return lex.Scan([]byte(u.name + "(" + strings.Join(arguments, ", ") + ")"))
}

// writtenCall returns the word at a time, with the arguments that follow it.
func (n *needs) writtenCall(time int) []lex.Token {
	tokens, open := []lex.Token{n.entries[time].Token}, 0
	for _, e := range n.entries[time+1:] {
		if e.Kind == lex.Directive || !e.live() {
			continue
		}
		if open == 0 && (e.Text != "(" || len(tokens) > 1) {
			break
		}
		if tokens = append(tokens, e.Token); e.Text == "(" || e.Text == ")" {
			open += nesting(e.Token)
		}
	}
	return tokens
}

var (
	// A #line gives these a value to compare, which only the end of the file can afford.
	placeMacros = []string{"__LINE__", "__FILE__", "__FILE_NAME__"}
	// No two expansions of these need agree.
	changingMacros = []string{"__COUNTER__", "__DATE__", "__TIME__", "__TIMESTAMP__", "__BASE_FILE__", "__INCLUDE_LEVEL__", "_Pragma"}
)

// probeSite returns a place at file scope where the expansion is what it is at the use.
func (n *needs) probeSite(u use, x expansion) (time int, ok bool) {
	if x.has(changingMacros...) {
		return 0, false
	}
	candidates := []int{len(n.entries)}
	if !x.has(placeMacros...) {
		candidates = append(candidates, n.mainBefore(u.extent.first), n.mainAfter(u.extent.last))
	}
	return n.firstSteady(candidates, x, u.time, system)
}

func (n *needs) firstSteady(candidates []int, x expansion, time int, ignored origin) (int, bool) {
	for _, at := range candidates {
		if (at == len(n.entries) || at >= 0 && n.entries[at].live()) && n.steady(x, time, at, ignored) {
			return at, true
		}
	}
	return 0, false
}

// mainBefore returns the last time in the source file itself up to a time, or -1.
func (n *needs) mainBefore(time int) int {
	for time >= 0 && !n.inMain(time) {
		time--
	}
	return time
}

func (n *needs) mainAfter(time int) int {
	for time++; time < len(n.entries) && !n.inMain(time); {
		time++
	}
	return time
}

// addByParts pins a macro that cannot be probed, such as one that lives only
// within a function, by what chooses its definition and what that mentions.
func (n *needs) addByParts(u use, m *macro) error {
	if m.origin == commandLine {
		return fmt.Errorf("%s: cannot check that -D%s keeps its value", n.entries[u.time].pos, u.name)
	}
	if err := n.addDirectives(u, func(*branch) bool { return false }); err != nil {
		return err
	}
	for _, word := range mentions(m.body, m.parameters) {
		if err := n.addName(u.of(word.name)); err != nil {
			return err
		}
	}
	return nil
}

// addDirectives pins the branches around the directives that decide, or could
// decide, what a name means at its use.
func (n *needs) addDirectives(u use, except func(*branch) bool) error {
	for _, time := range slices.Backward(n.history[u.name]) {
		e := n.entries[time]
		if time >= u.time || e.origin != userFile || except(e.branch) {
			continue
		}
		if err := n.addBranch(e.branch); err != nil || e.live() && e.directive.name != "pragma" {
			return err
		}
	}
	return nil
}
