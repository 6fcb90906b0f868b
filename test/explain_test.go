package test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"heddle/internal/report"
	"heddle/internal/testkit"
)

// marks returns the submatches of a comment on each line of a file that has one.
func marks(t *testing.T, file, comment string) map[int][]string {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	pattern, found := regexp.MustCompile(`(?:/\*|!) `+comment+`(?: \*/|$)`), map[int][]string{}
	for i, line := range strings.Split(string(text), "\n") {
		if m := pattern.FindStringSubmatch(line); m != nil {
			found[i+1] = m[1:]
		}
	}
	if len(found) == 0 {
		t.Fatalf("%s: no line is marked", file)
	}
	return found
}

// eachMarkedLoop calls check with explain's verdict on each loop that has a comment.
func eachMarkedLoop(t *testing.T, build testkit.Build, comment string, check func(loop report.Loop, mark []string)) {
	loops, err := build.Explain()
	if err != nil {
		t.Fatal(err)
	}
	for line, mark := range marks(t, build.Source, comment) {
		if at := slices.IndexFunc(loops, func(l report.Loop) bool { return l.Line == line }); at >= 0 {
			check(loops[at], mark)
		} else {
			t.Errorf("%s:%d: explain has no loop there", build.Source, line)
		}
	}
}

// TestVerdicts checks explain against comments that give a loop's "independent" field and the code of one of its reasons.
func TestVerdicts(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"testdata/explain/loops.c", "testdata/explain/loops.f90"} {
		build := testkit.Build{Source: file, Options: []string{ignoreCost}, Flags: []string{"-O2"}}
		eachMarkedLoop(t, build, `(yes|checked|no) ([a-z-]+)`, func(loop report.Loop, want []string) {
			if string(loop.Independent) != want[0] || !slices.ContainsFunc(loop.Reasons, func(r report.Reason) bool { return r.Code == want[1] }) {
				t.Errorf("%s:%d: want %q, got %+v", file, loop.Line, want, loop)
			}
		})
	}
}

// TestAudit checks the warnings on hand-written directives, whether or not the flags wake those.
func TestAudit(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"testdata/explain/audit.c", "testdata/explain/audit.f90"} {
		for _, flags := range [][]string{{"-O2"}, {"-fopenmp", "-fopenacc"}} {
			eachMarkedLoop(t, testkit.Build{Source: file, Flags: flags}, `warns ([a-z-]+)`, func(loop report.Loop, want []string) {
				got := []string{"none"}
				for _, r := range loop.Reasons {
					if r.IsWarning() {
						got = append(slices.DeleteFunc(got, func(code string) bool { return code == "none" }), r.Code)
					}
				}
				if !slices.Equal(got, want) {
					t.Errorf("%s:%d %v: want %q, got %+v", file, loop.Line, flags, want, loop.Reasons)
				}
			})
		}
	}
}
