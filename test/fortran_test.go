package test

import (
	"path/filepath"
	"testing"

	"heddle/internal/testkit"
)

// TestFortranPrograms runs whole programs beside gfortran's build, and checks that their marked loops ran on threads.
func TestFortranPrograms(t *testing.T) {
	eachProgram(t, "fortran", func(t *testing.T, file string) {
		trace, err := testkit.Build{Source: file, Options: []string{ignoreCost}, Flags: []string{"-O1"}}.Compare(testkit.CC)
		if err != nil {
			t.Fatal(err)
		}
		for line := range marks(t, file, "parallel") {
			if !trace.Threaded().Covers(line) {
				t.Errorf("%s:%d did not run on threads", file, line)
			}
		}
	})
}

func TestLowerBoundIsGuessedAndChecked(t *testing.T) {
	t.Parallel()
	build := testkit.Build{Source: filepath.Join("testdata", "transforms", "bounds.f90"), Options: []string{ignoreCost}, Flags: []string{"-O1"}}
	loops, err := build.Explain()
	if err != nil {
		t.Fatal(err)
	}
	trace, err := build.Compare(testkit.CC)
	if err != nil {
		t.Fatal(err)
	}
	checkTransformed(t, loops, trace, "relax", "time-tiles")
}
