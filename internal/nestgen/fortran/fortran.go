// Package fortran generates Fortran loop nests for differential testing.
//
// A nest is a module procedure, with a driver that calls it at several sizes and
// with several layouts and overlaps of its arrays. It conforms to Fortran 2008:
//
//   - every counter stays from 0 to d+1, where d is the largest size, and every
//     subscript is shifted to lie within its array's bounds (array.go);
//   - every expression carries a bound on its magnitude, and is scaled down before
//     it is stored, so nothing overflows and no NaN arises (expr.go);
//   - every scalar has a value before the loops, so any statement can be dropped;
//   - what the standard forbids to overlap is drawn from different storage.
package fortran

import (
	_ "embed" // for the harness
	"fmt"
	"slices"
	"strings"

	"heddle/internal/nestgen"
)

//go:embed harness/harness.f90
var harness string

// Dialect says what the nests leave out, and how they are laid out.
type Dialect struct {
	// Exact leaves out what a vector library, a device or the level of optimization
	// may round differently: exp and its kin, real and high powers, and matmul.
	Exact bool
	// NoComplex is for targets with fused multiply-add, where gfortran's vectorizer
	// fuses complex products even under -ffp-contract=off.
	NoComplex bool
	FixedForm bool
}

// Language returns the nests of the dialect.
func (d Dialect) Language() *nestgen.Language {
	extension := ".f90"
	if d.FixedForm {
		extension = ".f"
	}
	return &nestgen.Language{Extension: extension, Harness: d.layOut(harness), Draw: d.draw, Frame: d.frame}
}

var shapes = []nestgen.Shape[*gen]{
	{Name: "general", Weight: 12, Write: (*gen).general},
	{Name: "array-syntax", Weight: 6, Write: (*gen).arraySyntax},
	{Name: "pointers", Weight: 4, Write: (*gen).pointers},
	{Name: "levels", Weight: 3, Write: (*gen).levels},
	{Name: "columns", Weight: 3, Write: (*gen).columns},
	{Name: "calls", Weight: 3, Write: (*gen).calls},
	{Name: "stencil", Weight: 3, Write: (*gen).stencil},
	{Name: "product", Weight: 2, Write: (*gen).product},
}

func (d Dialect) draw(draws *nestgen.Draws, seed int) nestgen.Draft {
	g := newGen(d, draws, seed)
	shape := nestgen.ChooseShape(draws, shapes)
	shape.Write(g)
	draft := nestgen.Draft{Shape: shape.Name, Calls: g.drawCalls()}
	above := g.aboveBody()
	for _, line := range slices.Concat(above, g.body, g.belowBody(), g.driver()) {
		draft.Text = append(draft.Text, line+"\n")
	}
	for _, p := range slices.Backward(g.parts) {
		draft.Parts = append(draft.Parts, nestgen.Part{Start: len(above) + p.Start, End: len(above) + p.End})
	}
	return draft
}

func (d Dialect) frame(definitions, calls string) string {
	return d.layOut(fmt.Sprintf("%s\nprogram nests\n%send program\n", definitions, calls))
}

// layOut fits text with a statement on each line to the source form. It breaks free form at spaces.
func (d Dialect) layOut(text string) string {
	const freeWidth, fixedWidth = 128, 66
	var out strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if !d.FixedForm {
			for len(line) > freeWidth {
				cut := strings.LastIndex(line[:freeWidth], " ")
				out.WriteString(line[:cut] + " &\n")
				line = "       " + line[cut:]
			}
		} else if line != "" && line[0] != '!' {
			trimmed := strings.TrimLeft(line, " ")
			statement := strings.TrimLeft(trimmed, "0123456789")
			label := strings.TrimSuffix(trimmed, statement)
			margin := fmt.Sprintf("%-6s", label)
			for line = line[:len(line)-len(trimmed)] + statement; len(line) > fixedWidth; line = line[fixedWidth:] {
				out.WriteString(margin + line[:fixedWidth] + "\n")
				margin = "     &"
			}
			line = margin + line
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}
