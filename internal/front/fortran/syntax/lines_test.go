package syntax_test

import (
	"fmt"
	"strings"
	"testing"

	"heddle/internal/front/fortran/syntax"
)

var (
	free  = syntax.Form{Width: 132}
	fixed = syntax.Form{Fixed: true, Width: 72}
)

func split(text string, form syntax.Form) []*syntax.Line {
	files := map[string]string{"Inc.h": "x = 1\ny = 2\n", "self.h": "include 'self.h'\ninclude 'self.h'\n"}
	return syntax.Split("a.f90", []byte(text), form, func(name string) (string, []byte) {
		if text, found := files[name]; found {
			return name, []byte(text)
		}
		return "", nil
	})
}

// showLines gives each statement as `first-last label !sentinel text`.
func showLines(lines []*syntax.Line) string {
	var shown []string
	for _, l := range lines {
		text := fmt.Sprint(l.Pos.Line)
		if l.Pos.File != "a.f90" {
			text = l.Pos.File + ":" + text
		}
		if l.EndLine != l.Pos.Line {
			text += fmt.Sprint("-", l.EndLine)
		}
		if l.Label != 0 {
			text += fmt.Sprint(" L", l.Label)
		}
		if l.Sentinel != "" {
			text += " !" + l.Sentinel
		}
		shown = append(shown, strings.TrimSpace(text+" "+l.Text))
	}
	return strings.Join(shown, " | ")
}

func TestSplit(t *testing.T) {
	beyond := func(column int, code, rest string) string { return fmt.Sprintf("%-*s%s\n", column, code, rest) }
	for _, test := range []struct {
		name       string
		form       syntax.Form
		text, want string
	}{
		{"case and blanks", free, "Do I = 1,\tN\n", "1 doi=1,n"},
		{"strings keep both", free, `s = 'It''s A ! b; &' // "x'y"` + "\n", `1 s='It''s A ! b; &'//"x'y"`},
		{"comments", free, "! one\n\nx = 1 ! it's\n", "3 x=1"},
		{"no last newline", free, "x = 1", "1 x=1"},
		{"semicolons", free, "a = 1; 10 b = 2;; c = 3;\n", "1 a=1 | 1 L10 b=2 | 1 c=3"},
		{"continued", free, "x = a + & ! why\n! between\n\n  & b + &\n c\n", "1-5 x=a+b+c"},
		{"continued name", free, "ca&\n&ll f\n", "1-2 callf"},
		{"continued string", free, "s = 'a &\n! between\n  &! b'\n", "1-3 s='a ! b'"},
		{"past the width", free, beyond(132, "x = 1", "2"), "1 x=1"},
		{"no width", syntax.Form{}, beyond(132, "x = 1", "2"), "1 x=12"},
		{"c is no comment", free, "c = 1\nc$omp = 2\n", "1 c=1 | 2 c$omp=2"},
		{"markers", free, "# 7 \"b.F90\" 1\nx = &\n# 20 \"b.F90\"\n 1\n#pragma y\ny = 2\n", "b.F90:7-20 x=1 | b.F90:22 y=2"},
		{"include", free, "a = 0\n  INCLUDE \"Inc.h\" ! two\nb = 0\n", "1 a=0 | Inc.h:1 x=1 | Inc.h:2 y=2 | 3 b=0"},
		{"missing include", free, "include 'none.h'\n", "1 include'none.h'"},
		{"include of itself", free, "include 'self.h'\n", "self.h:1 include'self.h' | self.h:2 include'self.h'"},
		{"directive", free, "  !$OMP Parallel Do & ! c\n  !$omp& private(x)\n!$acc loop\n", "1-2 !omp parallel do  private(x) | 3 !acc loop"},
		{"two directives", free, "!$heddle serial\n!$heddle independent\n", "1 !heddle serial | 2 !heddle independent"},
		{"comments like directives", free, "!$Id: x $\n!$accurate\n! $omp do\n!$1\n", ""},
		{"dormant", free, "!$ x = 1\n!$\n", "1 !$"},
		{"awake", syntax.Form{OpenMP: true}, "x = 1 &\n!$ & + 2 &\n + 3\n!$5 a month\n", "1-3 x=1+2+3"},

		{"fixed comments", fixed, "C x\nc\n* x\n! x\n   ! x\nD     x = 2\n      x = 1 ! y\n", "7 x=1"},
		{"fixed label", fixed, " 1 0  GO TO 2 0\n", "1 L10 goto20"},
		{"fixed continued", fixed, "      x = 1\nC\n     & + 2\n     ! + 3\n     1 + 4\n     0y = 5\n", "1-5 x=1+2+3+4 | 6 y=5"},
		{"fixed sequence numbers", fixed, beyond(72, "      x = 1", "SEQ00010") + beyond(72, "", "SEQ00020"), "1 x=1"},
		{"fixed string is padded", fixed, beyond(70, "      s =", "'") + "     &b'\n", "1-2 s=' b'"},
		{"both forms at once", fixed, beyond(72, "      x = 1", "&") + "     & + 2\n", "1-2 x=1+2"},
		{"tabs", fixed, "10\tx = 1\n\t1 + 2\n\ty = 3\n", "1-2 L10 x=1+2 | 3 y=3"},
		{"debug lines", syntax.Form{Fixed: true, DebugLines: true}, "D     x = 2\n", "1 x=2"},
		{"Hollerith", fixed, "      call f(4H'!;a, 1h))\n", "1 callf('','')"},
		{"repeated Hollerith", fixed, "      data a /2*3H'/!, 1H /\n", "1 dataa/2*'',''/"},
		{"no Hollerith", fixed, "      real*8 h\n      do 10 h1 = 1, 2\n      character a*2, b*4 h\n", "1 real*8h | 2 do10h1=1,2 | 3 charactera*2,b*4h"},
		{"fixed directive", fixed, "C$OMP PARALLEL DO\n*$OMP+PRIVATE(X)\n!$OMP BARRIER\n", "1-2 !omp parallel do private(x) | 3 !omp barrier"},
		{"fixed awake", syntax.Form{Fixed: true, OpenMP: true}, "C$ 10 x = 1\nC$   & + 2\nC$ and a comment\n", "1-2 L10 x=1+2"},
	} {
		for variant, text := range map[string]string{"LF": test.text, "CRLF": strings.ReplaceAll(test.text, "\n", "\r\n"), "BOM": "\ufeff" + test.text} {
			if got := showLines(split(text, test.form)); got != test.want {
				t.Errorf("%s, with %s:\n got %s\nwant %s", test.name, variant, got, test.want)
			}
		}
	}
}

// Directives are inserted at the ends of spans, so a statement must know what shares its lines.
func TestSpansHoldWholeLines(t *testing.T) {
	const text = "\ufeff! c\r\na = &\r\n 1; b = 2; ! d\r\ninclude 'Inc.h'\r\nc = 3"
	var got []string
	for _, l := range split(text, free) {
		got = append(got, fmt.Sprintf("%q %t %t", text[l.Span.Start:l.Span.End], l.Follows, l.Precedes))
	}
	want := `"a = &\r\n 1; b = 2; ! d\r\n" false true, " 1; b = 2; ! d\r\n" true false, "" false false, "" false false, "c = 3" false false`
	if got := strings.Join(got, ", "); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}
