package pin

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"heddle/internal/front/c/lex"
	"heddle/internal/source"
	"heddle/internal/toolchain"
)

// program is a unit before preprocessing, in one sequence: every token of the
// user's files, skipped or not, with each header after its #include. Of other
// files it has only #define and #undef. An index in the sequence is a "time".
type program struct {
	unit     toolchain.Unit
	source   []byte
	output   output
	entries  []entry
	branches []*branch
	history  map[string][]int // the times of the directives that change each macro
}

type entry struct {
	token
	directive directive
	origin    origin
	file      *inclusion
	branch    *branch // the innermost one just before the entry, or nil
	opens     *branch // for #if, #elif and #else
}

func (e entry) live() bool { return e.branch.live() }

// conditional is an #if with its #elif and #else lines.
type conditional struct {
	time     int
	parent   *branch
	branches []*branch
}

type branch struct {
	conditional *conditional
	head        directive
	taken       bool
}

func (b *branch) live() bool { return b == nil || b.taken }

func load(unit toolchain.Unit) (*program, error) {
	text, err := unit.Preprocess("-dD")
	if err != nil {
		return nil, err
	}
	p := &program{unit: unit, output: readOutput(text), history: map[string][]int{}}
	if p.source, err = unit.Source(); err != nil {
		return nil, err
	}
	if err := p.include(p.output.root, nil); err != nil {
		return nil, err
	}
	return p, p.findTakenBranches()
}

func (p *program) add(e entry) {
	if name := e.directive.changedMacro(); name != "" {
		p.history[name] = append(p.history[name], len(p.entries))
	}
	p.entries = append(p.entries, e)
}

// include adds the entries of a file that is included within a branch.
func (p *program) include(file *inclusion, within *branch) error {
	if file.directive != "" {
		p.add(entry{
			Kind: lex.Directive, Text: file.directive,
			directive: parseDirective(file.directive), origin: file.origin, branch: within,
		})
		return nil
	}
	parts := file.parts
	// includeParts adds the files that are included from a range of lines.
	includeParts := func(first, last int) error {
		for ; len(parts) > 0 && (file.origin != userFile || first <= parts[0].line && parts[0].line <= last); parts = parts[1:] {
			if err := p.include(parts[0], within); err != nil {
				return err
			}
		}
		return nil
	}
	if err := includeParts(0, 0); err != nil || file.origin != userFile {
		return err
	}
	text, err := p.unit.Read(file.file)
	if err != nil {
		return err
	}
	name, shift := file.file, 0
	for _, t := range lex.Scan(text) {
		e := entry{token: token{t, source.Pos{File: name, Line: t.Line + shift}}, file: file, branch: within}
		if t.Kind == lex.Directive {
			e.directive = parseDirective(t.Text)
			within = p.follow(&e)
		}
		p.add(e)
		continued := strings.Count(t.Text, "\n")
		if line, renamed, ok := e.directive.lineMarker(); ok {
			if shift = line - t.Line - continued - 1; renamed != "" {
				name = renamed
			}
		}
		if e.directive.includes() {
			if err := includeParts(e.pos.Line, e.pos.Line+continued); err != nil {
				return err
			}
		}
	}
	if len(parts) > 0 {
		return fmt.Errorf("%s: cannot find the line that includes %s", file.file, parts[0].file)
	}
	return nil
}

func (d directive) includes() bool {
	return d.name == "include" || d.name == "include_next" || d.name == "import"
}

// follow returns the branch that holds after a directive.
func (p *program) follow(e *entry) *branch {
	var c *conditional
	switch name := e.directive.name; {
	case name == "if" || name == "ifdef" || name == "ifndef":
		c = &conditional{time: len(p.entries), parent: e.branch}
	case e.branch == nil:
		return nil
	case name == "else" || strings.HasPrefix(name, "elif"):
		c = e.branch.conditional
	case name == "endif":
		return e.branch.conditional.parent
	default:
		return e.branch
	}
	e.opens = &branch{conditional: c, head: e.directive}
	c.branches, p.branches = append(c.branches, e.opens), append(p.branches, e.opens)
	return e.opens
}

// replay has the compiler preprocess the conditionals and macros alone, with
// more text before some times, and returns the tokens that come out.
func (p *program) replay(before map[int]string) ([]lex.Token, error) {
	var text bytes.Buffer
	for time, e := range p.entries {
		text.WriteString(before[time])
		if e.opens != nil || e.directive.name == "endif" || e.directive.changedMacro() != "" {
			text.WriteString(e.Text + "\n")
		}
	}
	text.WriteString(before[len(p.entries)])
	out, err := p.unit.Expand(text.Bytes())
	return lex.Scan(out), err
}

// findTakenBranches asks the compiler, since a taken branch can leave no trace in -E.
func (p *program) findTakenBranches() error {
	if len(p.branches) == 0 {
		return nil
	}
	marks := map[int]string{}
	for time, e := range p.entries {
		if e.opens != nil {
			marks[time+1] = strconv.Itoa(time) + "\n"
		}
	}
	taken, err := p.replay(marks)
	for _, mark := range taken {
		if time, err := strconv.Atoi(mark.Text); err == nil {
			p.entries[time].opens.taken = true
		}
	}
	return err
}

// inMain reports whether the entry at a time is in the source file itself.
func (p *program) inMain(time int) bool { return p.entries[time].file == p.output.root }
