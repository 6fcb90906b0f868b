package report

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func reader(files map[string]string) func(string) ([]byte, error) {
	return func(name string) ([]byte, error) {
		if text, ok := files[name]; ok {
			return []byte(text), nil
		}
		return nil, os.ErrNotExist
	}
}

func text(t *testing.T, f File, colour bool) string {
	t.Helper()
	var out strings.Builder
	if err := WriteText(&out, []File{f}, colour); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestText(t *testing.T) {
	f := File{
		Read: reader(map[string]string{"a.c": "for (A)\n  a[i] = a[i-1];\nfor (B)\n  g();\n", "g.h": "n++;\n"}),
		Loops: []Loop{
			{File: "a.c", Line: 1, Function: "f", Independent: Dependent, Reasons: []Reason{{
				Code: "flow", Message: "a is carried", Help: "use two arrays",
				Places: []Place{{"a.c", 2, "written"}, {"a.c", 2, "read"}, {"g.h", 1, "counted"}, {"gone.y", 9, "made"}},
			}}},
			{File: "a.c", Line: 3, Function: "f", Independent: Checked, Parallel: true, Reasons: []Reason{{
				Code: "overlap", Message: "checks p", Lines: []int{3, 4, 99},
			}}},
		},
		Unreadable: []string{"a.c:7: nested function"},
	}
	want := `a.c:1: serial: loop in 'f' may have iterations that depend on each other
    1 | for (A)
a.c:1: note: a is carried [flow]
    2 |   a[i] = a[i-1];
      |   ^ written
      |   ^ read
g.h:1: note: counted
    1 | n++;
gone.y:9: note: made
a.c:1: help: use two arrays

a.c:3: parallel: loop in 'f' has independent iterations, under a run-time check
    3 | for (B)
a.c:3: note: checks p [overlap]
    4 |   g();

a.c:7: nested function [left unchanged]

2 loops: 1 parallel, 1 serial; 1 place that heddle cannot read
`
	if diff := cmp.Diff(want, text(t, f, false)); diff != "" {
		t.Error(diff)
	}
	if got := text(t, f, true); !strings.Contains(got, "\x1b[1;32mparallel:\x1b[0m") {
		t.Errorf("no colour in %q", got)
	}
}

func TestExcerptsOfOddFiles(t *testing.T) {
	source := "\ufeffone\r\ncaf\xe9 é\r\x1b[2J\x00\u202e\n" + strings.Repeat("é", 1000)
	e := excerpts{read: reader(map[string]string{"a.c": source}), files: map[string][]string{}}
	for n, want := range []string{"", "one", "caf<e9> é", "<1b>[2J<00><202e>", strings.Repeat("é", maxExcerpt) + "...", ""} {
		if got := e.line("a.c", n); got != want {
			t.Errorf("line %d is %q, want %q", n, got, want)
		}
	}
}

func TestJSONHasNoNull(t *testing.T) {
	for want, files := range map[string][]File{
		`"loops": []`:   nil,
		`"reasons": []`: {{Loops: []Loop{{}}}},
		`"lines": []`:   {{Loops: []Loop{{Reasons: []Reason{{}}}}}},
	} {
		var out strings.Builder
		if err := WriteJSON(&out, files); err != nil {
			t.Fatal(err)
		}
		if got := out.String(); !strings.Contains(got, want) || strings.Contains(got, "null") {
			t.Errorf("want %s and no null in %s", want, got)
		}
	}
}
