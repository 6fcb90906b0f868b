package nestgen

import (
	_ "embed" // for the harness
	"fmt"
	"slices"
	"strings"
)

var (
	//go:embed harness/harness.h
	harnessHeader string
	//go:embed harness/harness.c
	harnessBody string
)

// C is the language of this package's own generator.
var C = &Language{Extension: ".c", Header: harnessHeader, Harness: harnessBody, Draw: drawC, Frame: frameC, Gap: gapC}

var shapes = []Shape[*gen]{
	{"general", 14, (*gen).general},
	{"product", 4, (*gen).product},
	{"stencil", 5, (*gen).stencil},
	{"factorization", 3, (*gen).factorization},
	{"table", 3, (*gen).table},
	{"convolution", 1, (*gen).convolution},
	{"columns", 2, (*gen).columns},
	{"rows", 2, (*gen).rowSums},
	{"escape", 1, (*gen).escape},
	{"chain", 2, (*gen).chain},
	{"filters", 1, (*gen).filters},
	{"window", 1, (*gen).window},
	{"pairs", 1, (*gen).pairs},
}

func drawC(d *Draws, seed int) Draft {
	g := newGen(d, seed)
	s := ChooseShape(d, shapes)
	s.Write(g)
	calls := g.drawCalls()
	text := g.definitions()
	above := strings.Count(text[:strings.Index(text, strings.Join(g.body, "\n    "))], "\n")
	draft := Draft{Shape: s.Name, Text: strings.SplitAfter(text, "\n"), Calls: calls}
	for _, p := range slices.Backward(g.parts) {
		draft.Parts = append(draft.Parts, Part{above + p.Start, above + p.End})
	}
	return draft
}

func frameC(definitions, calls string) string {
	return fmt.Sprintf("%s\nint main(void)\n{\n%s    return 0;\n}\n", definitions, calls)
}

// A label, or a loop without braces, needs some statement.
func gapC(above, first string) string {
	if head := strings.TrimSpace(above); head == "else" || strings.HasSuffix(head, ")") || strings.HasSuffix(head, ":") {
		return first[:len(first)-len(strings.TrimLeft(first, " "))] + ";\n"
	}
	return ""
}
