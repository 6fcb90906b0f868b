package test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"heddle/internal/nestgen"
	"heddle/internal/testkit"
)

var (
	nestCount  = flag.Int("nests", 0, "how many nests to generate, if not the usual number")
	firstSeed  = flag.Int("seed", 1, "the seed of the first nest; the others follow it")
	onlyWay    = flag.String("way", "", "build every nest in this way only")
	shrinkTime = flag.Duration("shrink", 20*time.Second, "how long to search for a simpler nest, when one fails")
)

const (
	fewestJudged = 20 // nests, of which a share must run in parallel
	mostFailures = 3  // batches, after which the rest are skipped
)

// way is one of the ways to build a batch.
type way struct {
	name     string
	language *nestgen.Language
	route    testkit.Route
	compiler string
	options  string
	flags    string
}

const (
	ignoreCost = "--ignore-cost"
	onDevice   = "device" // the way that takes the back end of the devices' tests
	onRanks    = "--backend=mpi " + ignoreCost
	native     = "-O3 -march=native -ffp-contract=off"
	// Optimizing takes most of the time, so under clang, which then leaves kernels alone too, this tests plans several times as fast.
	unoptimized = "-O0 -march=native -ffp-contract=off"
	smallGroups = "--knob=group-threads=24,fold-parts=7,tile-side=3,thread-side=2,folded-terms=50"
	oddSizes    = "--knob=chunk-work=50,block-rows=3,block-vectors=1,packed-depth=7,packed-kib=1,tiles-per-worker=3,table-side=7,panel-width=3," +
		"jammed-rows=3,lane-vectors=1,masked-vectors=1,streamed-lanes=11,streamed-rows=3,revisited-lanes=5,cached-kib=20,strip-kib=1,band-kib=1," +
		"steps-in-run=3,wave-rows=5,wave-columns=3,rows-in-step=2,strip-terms=19,folded-terms=7,chained-kib=2"
)

// backend returns what the trace should show.
func (w way) backend() string {
	switch {
	case w.name == onDevice:
		return backend()
	case strings.HasPrefix(w.options, onRanks):
		return "mpi"
	case w.name == openACC || w.name == ompTarget:
		return w.name
	}
	return "openmp"
}

func (w way) addsDirectives() bool {
	return w.route == testkit.Parallelize && w.compiler == testkit.GFortran
}

// Batches take these in turn.
var ways = []way{
	{"O2", nestgen.C, testkit.CC, testkit.GCC, ignoreCost, "-O2"},
	{"native", nestgen.C, testkit.CC, testkit.GCC, ignoreCost, native},
	{"parallelize", nestgen.C, testkit.Parallelize, testkit.GCC, ignoreCost, "-O2"},
	{"wrapv", nestgen.C, testkit.CC, testkit.GCC, ignoreCost, "-O1 -fwrapv"},
	{"clang", nestgen.C, testkit.CC, testkit.Clang, ignoreCost, "-O2"},
	{"costed", nestgen.C, testkit.CC, testkit.GCC, "", native},
	{"odd-sizes", nestgen.C, testkit.CC, testkit.Clang, ignoreCost + " " + oddSizes, unoptimized},
	{"O0", nestgen.C, testkit.CC, testkit.Clang, ignoreCost, unoptimized},
	{"parallelize-native", nestgen.C, testkit.Parallelize, testkit.GCC, ignoreCost, native},
	{"clang-native", nestgen.C, testkit.CC, testkit.Clang, ignoreCost, native},
	{onDevice, nestgen.C, testkit.CC, testkit.Clang, ignoreCost + " " + smallGroups, unoptimized + " -DEXACT_FUNCTIONS"},
	{"ranks", nestgen.C, testkit.CC, testkit.Clang, onRanks, unoptimized},
	{"ranks-odd-sizes", nestgen.C, testkit.CC, testkit.Clang, onRanks + " " + oddSizes, unoptimized},
	{"ranks-native", nestgen.C, testkit.CC, testkit.GCC, onRanks, native},
}

// TestDifferential builds generated nests with and without heddle, and compares
// the bits of all that they compute. The long run is
//
//	go test ./test -run Differential -timeout 0 -nests 20000 -seed 1000
func TestDifferential(t *testing.T) { differ(t, ways, 280, 20) }

// differ builds nests in batches, which take the ways in turn. Without -nests it builds the usual number.
func differ(t *testing.T, ways []way, usual, batchSize int) {
	if *firstSeed < 1 {
		t.Fatal("-seed must be positive")
	}
	turns := slices.DeleteFunc(slices.Clone(ways), func(w way) bool { return *onlyWay != "" && w.name != *onlyWay })
	if len(turns) == 0 {
		var names []string
		for _, w := range ways {
			names = append(names, w.name)
		}
		t.Fatalf("-way must be one of %v", names)
	}
	testkit.Need(t, ways[0].compiler)
	if _, err := testkit.Binary(); err != nil {
		t.Fatal(err)
	}
	harness := compileHarness(t, ways[0].language)
	results := tally{traced: map[string]int{}, threaded: map[string]int{}}
	t.Cleanup(func() { results.report(t) })
	count := cmp.Or(*nestCount, usual)
	for done := 0; done < count; done += batchSize {
		w, first := turns[done/batchSize%len(turns)], *firstSeed+done
		t.Run(fmt.Sprint(first, "-", w.name), func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, w.compiler)
			if results.enoughFailures() {
				t.Skip("earlier batches failed")
			}
			nests := w.language.Batch(first, min(batchSize, count-done))
			b := batch{t, w, t.TempDir(), harness}
			trace, err := b.compare(nests...)
			results.add(w, nests, trace, err)
			if err != nil {
				b.narrow(nests, err)
			}
		})
	}
}

func compileHarness(t *testing.T, language *nestgen.Language) string {
	dir := t.TempDir()
	build := testkit.Build{
		Source: testkit.WriteFile(t, dir, "harness"+language.Extension, language.HarnessFile()),
		Flags:  []string{"-O2", "-ffp-contract=off", "-c"},
	}
	object, err := build.Compile(testkit.Plain, dir)
	if err == nil {
		err = os.Rename(string(object), string(object)+".o")
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(object) + ".o"
}

// batch builds and compares nests in one way.
type batch struct {
	t       *testing.T
	way     way
	dir     string
	harness string
}

func (b batch) compare(nests ...nestgen.Nest) (testkit.Trace, error) {
	return b.compareProgram(b.way.language.Program(nests...))
}

func (b batch) compareProgram(text string) (testkit.Trace, error) {
	build := testkit.Build{
		Source:   testkit.WriteFile(b.t, b.dir, "nests"+b.way.language.Extension, text),
		Compiler: b.way.compiler,
		Options:  strings.Fields(b.way.options),
		Flags:    strings.Fields(b.way.flags),
		Link:     []string{b.harness},
	}
	if runtime.GOARCH != "amd64" {
		build.Flags = append(build.Flags, "-ffp-contract=off") // elsewhere the base target fuses
	}
	if b.way.name == onDevice {
		build.Options = append(build.Options, "--backend="+backend())
	}
	program, err := build.Compile(b.way.route, b.dir)
	if err != nil {
		return nil, err
	}
	want := b.reference(build)
	trace, err := b.check(program, want)
	if b.way.addsDirectives() {
		trace = kernelsIn(read(b.t, string(program)+b.way.language.Extension), b.way.backend())
	}
	if err != nil {
		// Optimizers have faults too. Where the compiler disagrees with itself, -O0 decides.
		build.Flags = append(build.Flags, "-O0")
		if plain := b.reference(build); plain != want {
			b.t.Logf("the compiler alone differs from its -O0 build: %v", want.Match(plain))
			return b.check(program, plain)
		}
	}
	return trace, err
}

// check runs a program on several numbers of threads or of ranks; or on one device, in little memory, and on two.
func (b batch) check(program testkit.Program, want testkit.Outcome) (trace testkit.Trace, err error) {
	switch b.way.backend() {
	case "openmp":
		return program.Check(want)
	case openACC, ompTarget:
		_, err := checkApart(b.t, program, want)
		return nil, err
	case "mpi":
		return program.CheckOn(want, testkit.Job{Ranks: 7, Threads: 1}, testkit.Job{Ranks: 3, Threads: 2}, testkit.Job{Ranks: 2, Threads: 1})
	}
	runs := [][]string{twoDevices, {"HEDDLE_DEVICE_MEMORY=24K"}, nil}
	if *realBackend != "" {
		runs = runs[1:]
	}
	for _, settings := range runs {
		// PoCL's optimizer would take most of the time.
		if trace, err = program.CheckWith(want, append(settings, "POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable")...); err != nil {
			break
		}
	}
	return trace, err
}

func (b batch) reference(build testkit.Build) testkit.Outcome {
	want, err := build.Reference(b.dir)
	if err != nil || want.Status != 0 {
		b.t.Fatalf("the nests fail without heddle: status %d, %v", want.Status, err)
	}
	return want
}

// narrow reports a failure with the smallest program that it can find for it.
func (b batch) narrow(nests []nestgen.Nest, failure error) {
	fails := func(nests ...nestgen.Nest) bool {
		_, err := b.compare(nests...)
		if err != nil {
			failure = err
		}
		return err != nil
	}
	for len(nests) > 1 {
		named := slices.IndexFunc(nests, func(n nestgen.Nest) bool { return strings.Contains(failure.Error(), n.Function()+" ") })
		switch half := len(nests) / 2; {
		case named >= 0 && fails(nests[named]):
			nests = nests[named : named+1]
		case fails(nests[:half]...):
			nests = nests[:half]
		case fails(nests[half:]...):
			nests = nests[half:]
		default:
			b.t.Fatalf("%v\nNo half of the batch fails alone, which suggests a race. To repeat it: %s", failure, b.command(nests))
		}
	}
	small, err := b.way.language.Shrink(nests[0].Seed, *shrinkTime, func(n nestgen.Nest) bool { return fails(n) })
	if err != nil {
		b.t.Fatal(err)
	}
	path := testkit.WriteFile(b.t, os.TempDir(), "heddle-"+small.Function()+b.way.language.Extension, small.Standalone())
	build := testkit.Build{Source: path, Compiler: b.way.compiler}
	b.t.Errorf("%v\n%s\nWhole program: %s\nBuilt by: %s heddle %s %s %s\nTo repeat it: %s", failure, small, path,
		build.Setting(), build.Command(b.way.route), b.way.options, b.way.flags, b.command(nests))
}

func (b batch) command(nests []nestgen.Nest) string {
	test, _, _ := strings.Cut(b.t.Name(), "/")
	return fmt.Sprintf("go test ./test -run %s -seed %d -nests %d -way %s", test, nests[0].Seed, len(nests), b.way.name)
}

// tally counts, by shape, the nests that could have shown in a trace and those that did.
type tally struct {
	sync.Mutex
	traced, threaded map[string]int
	failures         int
}

func (y *tally) add(w way, nests []nestgen.Nest, trace testkit.Trace, failure error) {
	y.Lock()
	defer y.Unlock()
	if failure != nil {
		y.failures++
		return
	}
	if !w.addsDirectives() && (w.route != testkit.CC || w.options != ignoreCost && w.backend() == "openmp") {
		return
	}
	for _, nest := range nests {
		y.traced[nest.Shape]++
		if trace.On(w.backend()).Enters(nest.Function()) {
			y.threaded[nest.Shape]++
		}
	}
}

func (y *tally) enoughFailures() bool {
	y.Lock()
	defer y.Unlock()
	return y.failures >= mostFailures
}

// report fails a run that passed only because heddle left the nests alone.
func (y *tally) report(t *testing.T) {
	traced, threaded := 0, 0
	for _, shape := range slices.Sorted(maps.Keys(y.traced)) {
		t.Logf("%s: %d of %d ran in parallel", shape, y.threaded[shape], y.traced[shape])
		traced, threaded = traced+y.traced[shape], threaded+y.threaded[shape]
	}
	oneIn := 4
	if slices.Contains(offloading, *onlyWay) { // no clause can copy most of the nests' pointers and sections
		oneIn = 8
	}
	if traced >= fewestJudged && threaded*oneIn < traced {
		t.Errorf("only %d of %d nests ran in parallel", threaded, traced)
	}
}
