package test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"heddle/internal/nestgen"
	"heddle/internal/testkit"
)

// TestFaults runs the programs in testdata/faults, each of a kind that is easy to get wrong.
func TestFaults(t *testing.T) {
	files, err := filepath.Glob("testdata/faults/*.c")
	if err != nil || len(files) == 0 {
		t.Fatalf("no programs: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".c"), func(t *testing.T) {
			t.Parallel()
			build := testkit.Build{Source: file, Options: []string{ignoreCost}, Flags: []string{"-O2"}}
			for _, route := range []testkit.Route{testkit.CC, testkit.Parallelize} {
				if _, err := build.Compare(route); err != nil {
					t.Errorf("%s: %v", route, err)
				}
			}
		})
	}
}

// TestHardNests runs generated nests that once gave wrong results.
func TestHardNests(t *testing.T) {
	harness := compileHarness(t)
	for seed, trap := range map[int]string{
		3017:  "gcc 12 distributes its loop wrongly under restrict",
		3611:  "it accumulates through a pointer that is read from a struct",
		18872: "one of its conditions can set errno",
		3837:  "gcc 12 takes its kernel for one without stores",
	} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			if _, err := (batch{t, ways[0], t.TempDir(), harness}).compare(nestgen.New(seed)); err != nil {
				t.Errorf("%s: %v", trap, err)
			}
		})
	}
}
