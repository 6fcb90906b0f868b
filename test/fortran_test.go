package test

import (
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
