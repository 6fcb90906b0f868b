package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"heddle/internal/nestgen"
	"heddle/internal/testkit"
)

// eachProgram runs a parallel subtest for each source in a directory of testdata.
func eachProgram(t *testing.T, dir string, test func(t *testing.T, file string)) {
	files, err := filepath.Glob(filepath.Join("testdata", dir, "*.[cfF]*"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no programs: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), func(t *testing.T) {
			t.Parallel()
			test(t, file)
		})
	}
}

// TestFaults runs programs that are each of a kind that is easy to get wrong.
func TestFaults(t *testing.T) {
	eachProgram(t, "faults", func(t *testing.T, file string) {
		build := testkit.Build{Source: file, Options: []string{ignoreCost}, Flags: []string{"-O2"}}
		for _, route := range []testkit.Route{testkit.CC, testkit.Parallelize} {
			if _, err := build.Compare(route); err != nil {
				t.Errorf("%s: %v", route, err)
			}
		}
	})
}

// TestUnoptimized checks that kernels, which are always optimized, round as the rest of such a build does.
func TestUnoptimized(t *testing.T) {
	t.Parallel()
	for _, level := range []string{"-O0", "-Og"} {
		trace, err := testkit.Build{Source: "testdata/faults/square_by_pow.c", Options: []string{ignoreCost}, Flags: []string{level}}.Compare(testkit.CC)
		if err != nil || len(trace.Threaded()) == 0 {
			t.Errorf("%s: %v, with the trace %v", level, err, trace)
		}
	}
}

// TestHardNests runs generated nests that once failed. They are kept as text, since a seed's nest changes with the generator.
func TestHardNests(t *testing.T) {
	harness := compileHarness(t, nestgen.C)
	eachProgram(t, "nests", func(t *testing.T, file string) {
		text, err := os.ReadFile(file)
		if err == nil {
			_, err = batch{t, ways[0], t.TempDir(), harness}.compareProgram(nestgen.C.Header + string(text))
		}
		if err != nil {
			t.Error(err)
		}
	})
}
