package syntax_test

import (
	"slices"
	"strings"
	"testing"

	"heddle/internal/front/fortran/syntax"
)

// FuzzParse checks that any text gives a tree that can be walked, with its statements in order and within the text.
func FuzzParse(f *testing.F) {
	for _, test := range expressions {
		f.Add("x = "+test[0]+"\nend\n", uint8(0))
	}
	for _, test := range slices.Concat(statements, declarations, units) {
		f.Add(test[0]+"\nend\n", uint8(0))
		f.Add("      "+strings.ReplaceAll(test[0]+"\nend", "\n", "\n      "), uint8(1))
	}
	f.Add("C$OMP DO\nC$OMP+X\n10\tx = 3H'a'\n\t1+ 2\nC$    y = 1\nD     end\n", uint8(15))
	f.Add("# 3 \"b\"\n!$ x = 'a&\n&b' ! c\ninclude 'Inc.h'\n!$acc a &\n!$acc b\nend\n", uint8(2))
	f.Fuzz(func(t *testing.T, text string, bits uint8) {
		form := syntax.Form{Fixed: bits&1 != 0, OpenMP: bits&2 != 0, DebugLines: bits&4 != 0, Width: 72 * int(bits>>3&1)}
		lines := split(text, form)
		for n, l := range lines {
			if l.Index != n || l.Span.Start < 0 || l.Span.Start > l.Span.End || l.Span.End > len(text) {
				t.Fatalf("line %d is %+v", n, l)
			}
		}
		file := syntax.Parse(lines)
		for _, u := range file.Units {
			checkUnit(t, u)
		}
		tree := showFile(file)
		if again := showFile(syntax.Parse(split(strings.ReplaceAll(text, "\n", "\r\n"), form))); again != tree {
			t.Errorf("with CRLF the tree is\n%s\nnot\n%s", again, tree)
		}
	})
}

func checkUnit(t *testing.T, u *syntax.Unit) {
	previous := u.First.Index
	for s := range syntax.Walk(u.Body) {
		h := s.Head()
		if h.Index < previous || h.Last.Index < h.Index || h.Last.Index > u.Last.Index {
			t.Errorf("%q is out of its place", h.Text)
		}
		previous = h.Index
		if slices.Contains(syntax.Mentions(s), "") {
			t.Errorf("%q mentions an empty name", h.Text)
		}
	}
	for _, inner := range u.Contains {
		checkUnit(t, inner)
	}
}
