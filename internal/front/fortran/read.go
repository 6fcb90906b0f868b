// Package fortran turns Fortran into IR.
//
// Whatever text can reach (a scalar, an array's first element, its size) becomes an input variable
// with a [Reach], so that no kernel depends on how the compiler lays out its descriptors.
//
// Calls are inlined here and not by package normalize, since an argument may be a section, an expression
// or absent: a dummy argument simply stands for the caller's value. A statement that cannot be lowered
// panics with an *ir.Obstacle, and becomes an ir.Opaque.
package fortran

import (
	"fmt"
	"slices"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
	"heddle/internal/toolchain"
)

// File is one source file.
type File struct {
	ir.File
	*Source
	// Text is what the spans of its lines count in.
	Text []byte

	library  *Library
	lowerer  *lowerer
	imported []*symbol
	places   map[int]*Place // by the first line's index
	handles  map[*ir.Var]*handle
	// terminals gives, for each statement that ends labelled loops, the first line of the outermost.
	terminals map[int]int
	jumps     map[*syntax.Unit]*jumps
	// units are the scopes of its program units and procedures, and scopes those of its statements.
	units  []*scope
	scopes map[syntax.Stmt]*scope
}

// Place is a site in its surroundings.
type Place struct {
	Stmt syntax.Stmt
	// Pure is set if only pure procedures may be called there.
	Pure bool

	scope *scope
	// indirect are the variables that its callees reach other than through arguments.
	indirect map[*symbol]bool
}

// Read turns a parsed unit into IR. The library has the modules and procedures of other files.
func Read(unit toolchain.Unit, source *Source, text []byte, library *Library) *File {
	f := &File{
		Name: unit.File, Source: source, Text: text, library: library,
		places: map[int]*Place{}, handles: map[*ir.Var]*handle{}, terminals: map[int]int{}, jumps: map[*syntax.Unit]*jumps{}, scopes: map[syntax.Stmt]*scope{},
	}
	if unit.File == toolchain.StandardInput {
		f.Name = standardInput
	}
	for _, problem := range f.Tree.Problems {
		f.Unreadable = append(f.Unreadable, fmt.Sprintf("%s: %s", problem.Pos, problem.Cause))
	}
	l := newLowerer(f)
	f.lowerer = l
	for _, u := range f.Tree.Units {
		if u.Kind == syntax.Module {
			l.unit(l.module(u.Name))
		} else {
			l.unit(l.newScope(u, nil, source))
		}
	}
	slices.SortStableFunc(f.Sites, func(a, b *ir.Site) int { return a.Keyword - b.Keyword })
	return f
}

// PlaceOf returns the place of a site, or of the first in a sequence.
func (f *File) PlaceOf(site *ir.Site) *Place { return f.places[site.Keyword] }

// EndsLoop reports whether a site's last statement is also the last of a loop around it.
func (f *File) EndsLoop(site *ir.Site) bool {
	first, ends := f.terminals[site.Span.End-1]
	return ends && first < site.Keyword
}

// Mentions reports whether a statement holds one of the words.
func (f *File) Mentions(words ...string) bool {
	return slices.ContainsFunc(f.Lines, func(line *syntax.Line) bool { return line.Sentinel == "" && containsAny(line.Text, words) })
}

// HasMain reports whether the main program is in this file.
func (f *File) HasMain() bool {
	return slices.ContainsFunc(f.Tree.Units, func(u *syntax.Unit) bool { return u.Kind == syntax.Program })
}
