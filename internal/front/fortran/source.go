package fortran

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
	"heddle/internal/toolchain"
)

const standardInput = "<stdin>"

// Source is the statements of a file.
type Source struct {
	Dialect toolchain.Dialect
	Lines   []*syntax.Line
	Tree    *syntax.File
	// Fingerprint identifies what it means, whatever its name and layout.
	Fingerprint string

	lowerBounds map[namedAxis]ir.Expr // for allocatedFrom
}

func newSource(dialect toolchain.Dialect, lines []*syntax.Line) *Source {
	sum := sha256.New()
	fmt.Fprintln(sum, dialect)
	for _, line := range lines {
		fmt.Fprintln(sum, line.Label, line.Sentinel, line.Text)
	}
	return &Source{Dialect: dialect, Lines: lines, Tree: syntax.Parse(lines), Fingerprint: fmt.Sprintf("%x", sum.Sum(nil)[:12])}
}

// Parse reads a unit as the compiler does, and also returns its text after any preprocessing.
func Parse(unit toolchain.Unit) (*Source, []byte, error) {
	d, read := unit.Dialect(), unit.Source
	if d.Preprocessed {
		read = func() ([]byte, error) { return unit.Preprocess() }
	}
	text, err := read()
	if err != nil {
		return nil, nil, err
	}
	_, dirs := unit.ModuleDirs()
	include := func(name string) (string, []byte) {
		for _, dir := range dirs[1:] { // unlike modules, these are not sought in the current directory
			path := filepath.Join(dir, name)
			if filepath.IsAbs(name) {
				path = name
			}
			if text, err := os.ReadFile(path); err == nil {
				return path, text
			}
		}
		return "", nil
	}
	name := unit.File
	if name == toolchain.StandardInput {
		name = standardInput
	}
	form := syntax.Form{Fixed: d.Fixed, Width: d.Width, OpenMP: d.OpenMP, DebugLines: d.DebugLines}
	return newSource(d, syntax.Split(name, text, form, include)), text, nil
}

// unit returns the module, or the external procedure, that has a name.
func (s *Source) unit(name string, isModule bool) *syntax.Unit {
	for _, u := range s.Tree.Units {
		if u.Name == name && (u.Kind == syntax.Module) == isModule && u.Kind != syntax.Program {
			return u
		}
	}
	return nil
}

func containsAny(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// FirstCall finds a call of a subroutine whose name starts with a prefix.
func FirstCall(unit toolchain.Unit, prefix string) (place, name string) {
	source, _, err := Parse(unit)
	if err != nil {
		return "", ""
	}
	call := regexp.MustCompile(`(?:^|\))call(` + prefix + `\w*)(?:\(|$)`)
	for _, line := range source.Lines {
		if m := call.FindStringSubmatch(line.Text); m != nil {
			return line.Pos.String(), m[1]
		}
	}
	return "", ""
}
