// Package source names places in files and edits files as bytes. Nothing here
// decodes text, so any encoding and any line ending passes through unchanged.
package source

import (
	"cmp"
	"fmt"
	"slices"
)

// Pos is a line of a file that the user wrote.
type Pos struct {
	File string
	Line int
}

func (p Pos) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Span is the half-open byte range [Start, End) of a text.
type Span struct{ Start, End int }

// Contains reports whether the offset lies in the span.
func (s Span) Contains(offset int) bool { return s.Start <= offset && offset < s.End }

// Edit inserts Text before the byte at Offset. heddle only ever adds to the
// user's text, so edits cannot conflict.
type Edit struct {
	Offset int
	Text   string
}

// Apply returns text with the edits made. Edits at one offset keep their order.
func Apply(text []byte, edits []Edit) []byte {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Compare(a.Offset, b.Offset) })
	var out []byte
	done := 0
	for _, e := range edits {
		out = append(append(out, text[done:e.Offset]...), e.Text...)
		done = e.Offset
	}
	return append(out, text[done:]...)
}
