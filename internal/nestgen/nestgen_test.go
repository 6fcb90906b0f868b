package nestgen_test

import (
	"flag"
	"strings"
	"testing"
	"time"

	"heddle/internal/nestgen"
	"heddle/internal/testkit"
)

var (
	count = flag.Int("nests", 80, "how many nests to check for undefined behaviour")
	seed  = flag.Int("seed", 1, "the seed of the first nest")
)

// Two compilers, one of them with sanitizers, must print the same.
func TestNestsAreWellDefined(t *testing.T) {
	testkit.Need(t, testkit.Clang)
	nests := nestgen.C.Batch(*seed, *count)
	dir := t.TempDir()
	build := testkit.Build{
		Source: testkit.WriteFile(t, dir, "nests.c", nestgen.C.Program(nests...)),
		Link:   []string{testkit.WriteFile(t, dir, "harness.c", nestgen.C.HarnessFile())},
		Flags:  []string{"-std=c99", "-pedantic-errors", "-ffp-contract=off", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"},
	}
	checked, err := build.Reference(dir)
	if err != nil || checked.Status != 0 {
		t.Fatalf("status %d, %v\n%s", checked.Status, err, checked.Stderr)
	}
	for _, nest := range nests {
		if !strings.Contains(checked.Stdout, nest.Function()+" n=") {
			t.Errorf("%s printed no digest", nest.Function())
		}
	}
	build.Compiler, build.Flags = testkit.Clang, []string{"-O1", "-ffp-contract=off", "-Werror=unsequenced", "-Werror=uninitialized"}
	optimized, err := build.Reference(dir)
	if err == nil {
		err = optimized.Match(checked)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestASeedGivesOneNest(t *testing.T) {
	first := nestgen.C.New(7).String()
	if again := nestgen.C.New(7).String(); again != first {
		t.Errorf("seed 7 gave\n%s\nand then\n%s", first, again)
	}
}

func TestShrinkKeepsTheFaultAndDropsTheRest(t *testing.T) {
	fails := func(n nestgen.Nest) bool { return strings.Contains(n.String(), "switch") }
	large := nestgen.C.New(1)
	for !fails(large) || len(large.String()) < 4000 {
		large = nestgen.C.New(large.Seed + 1)
	}
	small, err := nestgen.C.Shrink(large.Seed, time.Second, fails)
	if err != nil {
		t.Fatal(err)
	}
	if !fails(small) || len(small.String()) > len(large.String())*2/3 {
		t.Errorf("%s\nshrank to\n%s", large, small)
	}
	dir := t.TempDir()
	alone := testkit.Build{Source: testkit.WriteFile(t, dir, "small.c", small.Standalone())}
	if outcome, err := alone.Reference(dir); err != nil || !strings.HasPrefix(outcome.Stdout, small.Function()) {
		t.Errorf("the whole program printed %q: %v", outcome.Stdout, err)
	}
}
