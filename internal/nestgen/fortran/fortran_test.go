package fortran_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"heddle/internal/nestgen/fortran"
	"heddle/internal/testkit"
)

var (
	count = flag.Int("nests", 40, "how many nests to check for conformance")
	seed  = flag.Int("seed", 1, "the seed of the first nest")
)

// run builds the nests of a dialect with gfortran alone.
func run(t *testing.T, dialect fortran.Dialect, first, count int, flags string) testkit.Outcome {
	t.Helper()
	language, dir := dialect.Language(), t.TempDir()
	nests := language.Batch(first, count)
	build := testkit.Build{
		Source: testkit.WriteFile(t, dir, "nests"+language.Extension, language.Program(nests...)),
		Link:   []string{testkit.WriteFile(t, dir, "harness"+language.Extension, language.HarnessFile())},
		Flags:  strings.Fields("-w -ffp-contract=off " + flags),
	}
	outcome, err := build.Reference(dir)
	if err != nil || outcome.Status != 0 {
		t.Fatalf("status %d, %v\n%s", outcome.Status, err, outcome.Stderr)
	}
	for _, nest := range nests {
		if !strings.Contains(outcome.Stdout, nest.Function()+" n=") {
			t.Errorf("%s printed no digest", nest.Function())
		}
	}
	return outcome
}

// A build that checks all it can must print the same as an optimized build of the other source form.
func TestNestsAreWellDefined(t *testing.T) {
	testkit.Need(t, testkit.GFortran)
	const batch = 20
	const checks = "-std=f2008 -fcheck=bounds,do,pointer -ffpe-trap=invalid,zero,overflow -finit-real=snan -finit-integer=2000000000 -ftrapv"
	for done := 0; done < *count; done += batch {
		first, size := *seed+done, min(batch, *count-done)
		t.Run(fmt.Sprint(first), func(t *testing.T) {
			if done/batch%2 == 1 {
				run(t, fortran.Dialect{}, first, size, checks)
				return
			}
			checked := run(t, fortran.Dialect{Exact: true}, first, size, checks)
			if err := run(t, fortran.Dialect{Exact: true, FixedForm: true}, first, size, "-O1").Match(checked); err != nil {
				t.Error(err)
			}
		})
	}
}
