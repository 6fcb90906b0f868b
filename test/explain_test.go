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

// TestVerdicts checks explain against the comments in testdata/explain/loops.c.
// Each gives its loop's "independent" field and the code of one of its reasons.
func TestVerdicts(t *testing.T) {
	t.Parallel()
	build := testkit.Build{Source: "testdata/explain/loops.c", Options: []string{"--ignore-cost"}, Flags: []string{"-O2"}}
	loops, err := build.Explain()
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(build.Source)
	if err != nil {
		t.Fatal(err)
	}
	comment := regexp.MustCompile(`/\* (yes|checked|no) ([a-z-]+) \*/`)
	if !comment.Match(text) {
		t.Fatal("no loop is marked")
	}
	for i, line := range strings.Split(string(text), "\n") {
		want := comment.FindStringSubmatch(line)
		if want == nil {
			continue
		}
		at := slices.IndexFunc(loops, func(l report.Loop) bool { return l.Line == i+1 })
		if at < 0 {
			t.Errorf("explain has no loop on line %d", i+1)
			continue
		}
		loop := loops[at]
		hasCode := slices.ContainsFunc(loop.Reasons, func(r report.Reason) bool { return r.Code == want[2] })
		if string(loop.Independent) != want[1] || !hasCode {
			t.Errorf("line %d: want %q with the reason %q, got %+v", i+1, want[1], want[2], loop)
		}
	}
}
