package test

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"heddle/internal/report"
	"heddle/internal/testkit"
)

func rankBuild(name string) testkit.Build { return deviceBuild(name, "mpi") }

// onJobs runs a program as each job, and returns the last trace.
func (p offloaded) onJobs(jobs ...testkit.Job) testkit.Trace {
	p.t.Helper()
	trace, err := p.CheckOn(p.want, jobs...)
	if err != nil {
		p.t.Fatal(err)
	}
	return trace
}

// quickly returns a build that compiles several times as fast.
func quickly(build testkit.Build) testkit.Build {
	build.Compiler, build.Flags = testkit.Clang, strings.Fields(unoptimized)
	return build
}

var rankCounts = []testkit.Job{{Ranks: 1, Threads: 2}, {Ranks: 7, Threads: 1}, {Ranks: 3, Threads: 2}, {Ranks: 2, Threads: 1}}

func TestRankKinds(t *testing.T) {
	for _, route := range []testkit.Route{testkit.CC, testkit.Parallelize} {
		t.Run(string(route), func(t *testing.T) {
			t.Parallel()
			build := rankBuild("device/kinds")
			build.Flags = []string{"-O1", "-march=native", "-ffp-contract=off"}
			p := offload(t, build, route)
			trace := p.onJobs(rankCounts...)
			for _, function := range kinds {
				if r := p.on("mpi", trace, function); r.BytesMoved == 0 && function != "sweep" { // its few rows make one band
					t.Errorf("nothing was sent for %+v", r)
				}
			}
			p.on("openmp", p.check(), "product") // with no launcher
		})
	}
}

func TestRankTransformations(t *testing.T) {
	for _, name := range []string{"tables", "grids", "orders", "sequences"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trace := offload(t, quickly(rankBuild("transforms/"+name)), testkit.CC).onJobs(rankCounts[1:]...).On("mpi")
			for function := range transformed[name] {
				if !trace.Enters(function) {
					t.Errorf("%s did not run on ranks", function)
				}
			}
		})
	}
}

func TestTimeLoopStaysOnRanks(t *testing.T) {
	t.Parallel()
	p := offload(t, quickly(rankBuild("ranks/solvers")), testkit.CC)
	trace := p.onJobs(rankCounts...)
	for function, calls := range map[string]int{
		"swap_then_break": 30, "break_then_swap": 30, "tests_first": 30, "three_levels": 30, "in_struct": 30, "in_global": 30, "by_index": 30,
		"copied_cube": 1, "copied_box": 3,
	} {
		if r := p.on("mpi", trace, function); r.Calls != calls {
			t.Errorf("%s was called %d times, but has %+v", function, calls, r)
		}
	}
}

func TestRanksLeaveNeighboursAlone(t *testing.T) {
	t.Parallel()
	p := offload(t, rankBuild("device/neighbours"), testkit.CC)
	trace := p.onJobs(testkit.Job{Ranks: 3, Threads: 1})
	p.on("mpi", trace, "raise_even")
	p.on("openmp", trace, "copy_chosen")
}

// withArgs returns the program with what the plain compiler's build does with some arguments.
func (p offloaded) withArgs(plain testkit.Program, args ...string) offloaded {
	p.t.Helper()
	var err error
	if p.want, _, err = plain.Launch(testkit.Job{Ranks: 1, Args: args}); err != nil {
		p.t.Fatal(err)
	}
	return p
}

// Run with -v, this prints the counts in docs/clusters.md.
func TestOnlyHalosMove(t *testing.T) {
	t.Parallel()
	const row, grids, steps = 256 * 8, 2 * 1024 * 256 * 8, 20
	build := rankBuild("ranks/heat")
	build.Flags = []string{"-O1", "-march=native", "-ffp-contract=off"}
	plain, p := compiled(t, build, testkit.Plain), offloaded{Program: compiled(t, build, testkit.CC), t: t}
	for kind, counts := range map[string][]int{"swapped": {4, 16, 32}, "periodic": {5}, "settling": {5}, "summed": {5}} {
		for _, ranks := range counts {
			run := func(steps int) testkit.Region {
				args := []string{kind, fmt.Sprint(steps)}
				return p.on("mpi", p.withArgs(plain, args...).onJobs(testkit.Job{Ranks: ranks, Threads: 1, Args: args}), kind)
			}
			short, long := run(steps), run(2*steps)
			// A row goes each way at each seam, and an inner rank has two seams.
			rank, root := (long.RankBytes-short.RankBytes)/steps, (long.RootBytes-short.RootBytes)/steps
			t.Logf("%s on %d ranks: in each step %d bytes at the busiest rank and %d at rank 0; %d held", kind, ranks, rank, root, long.PeakDeviceBytes)
			seams := map[bool]int{true: 2, false: 1}[kind == "periodic"]
			if rank < 3*row || rank > 4*row*12/10 || root > 2*seams*row*12/10 || long.PeakDeviceBytes > grids/ranks*3/2 {
				t.Errorf("%s on %d ranks has %+v after %d steps, and %+v after twice as many", kind, ranks, short, steps, long)
			}
		}
	}
}

func TestJobActsAsOneProgram(t *testing.T) {
	t.Parallel()
	build := rankBuild("ranks/life")
	build.Flags = append(build.Flags, "-frounding-math")
	plain, p := compiled(t, build, testkit.Plain), offloaded{Program: compiled(t, build, testkit.CC), t: t}
	for _, what := range []string{"return", "exit", "fork", "exec"} {
		p.on("mpi", p.withArgs(plain, what).onJobs(testkit.Job{Ranks: 3, Args: []string{what}}), "roots")
	}
	// With a rank on each processor there is room for one thread each, unless the user asks for more.
	threads := func(asked int) string {
		got, _, err := p.Launch(testkit.Job{Ranks: max(runtime.NumCPU(), 2), Threads: asked, Args: []string{"threads"}})
		if err != nil {
			t.Fatal(err)
		}
		return got.Stdout
	}
	if chosen, one, two := threads(0), threads(1), threads(2); chosen != one && os.Getenv("OMP_NUM_THREADS") == "" || one == two {
		t.Errorf("left to choose, it printed %q; with one thread %q, and with two %q", chosen, one, two)
	}
	for _, what := range []string{"abort", "crash"} {
		if what == "crash" && runtime.GOARCH != "amd64" { // others divide by zero quietly
			continue
		}
		if got, _, err := p.Launch(testkit.Job{Ranks: 3, Args: []string{what}}); err != nil || got.Status <= 128 {
			t.Errorf("after %s the job ended with %+v, %v", what, got, err)
		}
	}
}

func TestSanitizedJob(t *testing.T) {
	t.Parallel()
	build := rankBuild("ranks/life")
	build.Flags = []string{"-O0", "-frounding-math", "-fsanitize=address"}
	p := offload(t, build, testkit.CC)
	p.on("mpi", p.onJobs(testkit.Job{Ranks: 2, Threads: 1}), "roots")
}

func TestTransferOverTwoGiB(t *testing.T) {
	t.Parallel()
	p := offload(t, rankBuild("ranks/large"), testkit.CC)
	if r := p.on("mpi", p.onJobs(testkit.Job{Ranks: 2, Threads: 1}), "count_set"); r.BytesMoved <= 1<<31 {
		t.Errorf("the trace has %+v", r)
	}
}

func TestCostlyWorkStaysOnRankZero(t *testing.T) {
	t.Parallel()
	job := testkit.Job{Ranks: 2, Threads: 1}
	build := quickly(rankBuild("device/kinds"))
	build.Options = build.Options[:1]
	if trace := offload(t, build, testkit.CC).onJobs(job); len(trace) == 0 || len(trace.On("mpi")) > 0 {
		t.Errorf("the trace is %+v", trace)
	}
	// All its steps would move 400 MB.
	build = rankBuild("ranks/chatty")
	build.Options = build.Options[:1]
	for _, r := range offload(t, build, testkit.CC).onJobs(job).On("mpi") {
		if r.BytesMoved > 300e6 {
			t.Errorf("rank 0 did not take the work back: %+v", r)
		}
	}
}

// Whichever way the clock decides, each iteration must run once.
func TestTrialOnRankZero(t *testing.T) {
	t.Parallel()
	build := rankBuild("ranks/doubtful")
	build.Options = build.Options[:1]
	offload(t, build, testkit.CC).onJobs(rankCounts[2:]...)
}

func TestMPICH(t *testing.T) {
	testkit.Need(t, "mpicc.mpich")
	t.Setenv("HEDDLE_MPICC", "mpicc.mpich")
	p := offload(t, quickly(rankBuild("device/kinds")), testkit.CC)
	p.on("mpi", p.onJobs(testkit.Job{Launcher: "mpirun.mpich", Ranks: 3, Threads: 1}), kinds...)
	p.refuses("mpirun")
}

// refuses checks that the program does not run once on each rank under a launcher that its MPI does not know.
func (p offloaded) refuses(launcher string) {
	p.t.Helper()
	got, _, err := p.Launch(testkit.Job{Launcher: launcher, Ranks: 2})
	if err != nil || got.Status != 1 || got.Stdout != "" || !strings.Contains(got.Stderr, "another MPI's launcher") {
		p.t.Errorf("under %s: %+v, %v", launcher, got, err)
	}
}

func TestMPICHLaunchesOpenMPI(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "mpirun.mpich")
	offload(t, quickly(rankBuild("ranks/life")), testkit.CC).refuses("mpirun.mpich")
}

func TestTrafficFormulas(t *testing.T) {
	t.Parallel()
	var loops []report.Loop
	for _, name := range []string{"ranks/heat", "ranks/solvers", "ranks/formulas"} {
		own, err := rankBuild(name).Explain()
		if err != nil {
			t.Fatal(err)
		}
		loops = append(loops, own...)
	}
	for function, formula := range map[string]string{
		"swapped":             "(32 × n × m) × (P - 1) / P + (16 × m × steps) × (P - 1)",
		"tests_first":         "(32 × n × n) × (P - 1) / P + (16 × n × iterations) × (P - 1)",
		"three_levels":        "(48 × n × n) × (P - 1) / P + (16 × n × iterations) × (P - 1)",
		"copied_cube":         "(256000) × (P - 1) / P + (2592 × steps) × (P - 1)",
		"copied_box":          "(96 × m × n) × (P - 1) / P + (48 × m × steps) × (P - 1)",
		"copied_by_count":     "(32 × count) × (P - 1) / P + (16 × m × steps) × (P - 1)",
		"interleaved":         "(48 × n) × (P - 1) / P bytes",
		"piped_then_searched": "(4.5 × n × n × times) × (P - 1) / P bytes",
		"periodic":            "(32 × n × m) × (P - 1) / P + (16 × m × steps) × (P - 1)",
	} {
		at := slices.IndexFunc(loops, func(l report.Loop) bool { return l.Function == function })
		if !slices.ContainsFunc(loops[at].Reasons, func(r report.Reason) bool { return r.Code == "traffic" && strings.Contains(r.Message, formula) }) {
			t.Errorf("%s has %+v, want %s", function, loops[at].Reasons, formula)
		}
	}
}
