// Package pin ties rewritten source to the macros that it was analysed with.
//
// heddle analyses preprocessed text, so the value of each macro and the branch
// of each #if are part of its verdicts and kernels. But parallelize adds to the
// original file, which can be built with other -D values, or after a #define was
// edited. Checks writes C that fails to compile in those builds.
//
// A macro is pinned by the text that it expands to, which works for numbers,
// types and macros with parameters alike:
//
//	HEDDLE_PIN("1000", N);
//
// A conditional is pinned by repeating its tests, with an #error. Both go at the
// end of the file, unless the macros mean something else by then.
//
// Three changes are not caught: an edit to C itself, such as a body or a typedef;
// an edit to a macro that one function or header both defines and undefines; and
// a -D for a word that was no macro, and that the user's files never define.
package pin

import (
	"fmt"
	"path/filepath"
	"slices"

	"heddle/internal/source"
	"heddle/internal/toolchain"
)

// Lines is a range of lines, with the file named as in the line markers of -E.
type Lines struct {
	File        string
	First, Last int
}

func (l Lines) contains(p source.Pos) bool {
	return l.First <= p.Line && p.Line <= l.Last && p.File == l.File
}

// Text is the C to add to a file, with that file's line endings. It is whole lines.
type Text struct {
	// Top goes first in the file, after any byte order mark. The caller restores the line numbers.
	Top string
	// Bottom goes last, after all else that is added: it may undefine macros.
	Bottom string
	// Edits are the checks that can go at neither end. Each restores the line numbers.
	Edits []source.Edit
}

// Checks returns the text that pins what the used lines depend on. After an
// error the file cannot be rewritten safely.
func Checks(unit toolchain.Unit, used []Lines) (Text, error) {
	if len(used) == 0 {
		return Text{}, nil
	}
	p, err := load(unit)
	if err != nil {
		return Text{}, err
	}
	needs := newNeeds(p)
	for _, lines := range withDeclarations(p.output.tokens, used) {
		if err := needs.addLines(lines); err != nil {
			return Text{}, err
		}
	}
	if len(needs.sites) == 0 {
		return Text{}, nil
	}
	if err := p.measure(needs.sites); err != nil {
		return Text{}, err
	}
	text := p.write(needs.sites)
	if err := text.check(unit, p.source); err != nil {
		return Text{}, fmt.Errorf("the checks on the macros of %s do not compile: %w", unit.File, err)
	}
	return text, nil
}

// Apply returns the original with the text added.
func (t Text) Apply(original []byte) []byte {
	return source.Apply(original, slices.Concat(
		[]source.Edit{{Offset: afterMark(original), Text: t.Top}}, t.Edits, []source.Edit{{Offset: len(original), Text: t.Bottom}}))
}

// check compiles the pinned file under the flags that it was pinned to.
func (t Text) check(unit toolchain.Unit, original []byte) error {
	unit.Flags = slices.Concat([]string{"-iquote", filepath.Dir(unit.File)}, unit.Flags)
	unit.File, unit.Stdin = toolchain.StandardInput, t.Apply(original)
	return unit.Check()
}
