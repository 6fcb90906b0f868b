package test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"heddle/internal/report"
	"heddle/internal/testkit"
)

const openMP, openACC, ompTarget = "openmp", "openacc", "omp-target"

// traffic is what a program has asked of the device.
type traffic struct{ launches, bytes int }

// checkApart runs a program on a device with memory of its own, and compares the outcome with want.
func checkApart(t *testing.T, program testkit.Program, want testkit.Outcome, settings ...string) (used traffic, err error) {
	dir := filepath.Dir(string(program))
	device, err := testkit.Build{
		Source: "testdata/directives/device/device.c",
		Flags:  []string{"-std=gnu2x", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-Wl,-soname,libgomp-plugin-nvptx.so.1"},
	}.Compile(testkit.Plain, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	counts := filepath.Join(dir, "counts")
	if _, err := program.CheckWith(want, append(settings, "LD_PRELOAD="+string(device), "DEVICE_COUNTS="+counts)...); err != nil {
		return used, err
	}
	_, err = fmt.Sscan(read(t, counts), &used.launches, &used.bytes)
	return used, err
}

func read(t *testing.T, file string) string {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// directed is a program that parallelize has given directives.
type directed struct {
	testkit.Build
	program testkit.Program
	want    testkit.Outcome
	text    string
}

func direct(t *testing.T, backend, file string, options ...string) directed {
	testkit.Need(t, testkit.GFortran)
	d, dir := directed{Build: testkit.Build{Source: file, Options: append(options, "--backend="+backend)}}, t.TempDir()
	var err error
	if d.want, err = d.Reference(dir); err != nil || d.want.Status != 0 {
		t.Fatalf("without heddle: status %d, %v", d.want.Status, err)
	}
	if d.program, err = d.Compile(testkit.Parallelize, dir); err != nil {
		t.Fatal(err)
	}
	d.text = read(t, string(d.program)+filepath.Ext(file))
	return d
}

// added returns the lines that the output has before each line of the source. Any other difference fails the test.
func (d directed) added(t *testing.T) map[int]string {
	old, added, at := slices.Collect(strings.Lines(read(t, d.Source))), map[int]string{}, 0
	width := map[bool]int{true: 72, false: 132}[filepath.Ext(d.Source) == ".f"]
	for line := range strings.Lines(d.text) {
		if at < len(old) && line == old[at] {
			at++
		} else if added[at+1] += line; len(strings.TrimRight(line, "\r\n")) > width {
			t.Errorf("too long: %s", line)
		}
	}
	if at < len(old) {
		t.Fatalf("%s:%d is not in the output", d.Source, at+1)
	}
	return added
}

func eachBackend(t *testing.T, backends []string, test func(t *testing.T, backend string)) {
	for _, backend := range backends {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			test(t, backend)
		})
	}
}

var (
	offloading    = []string{openACC, ompTarget}
	allDirectives = []string{openMP, openACC, ompTarget}
	startsKernel  = regexp.MustCompile(`(?m)^\s*!\$(?:omp|acc) (?:parallel|kernels|target teams)`)
	continuation  = regexp.MustCompile(`(?: &)?\r?\n\s*!\$(?:omp|acc)& ?`)
)

// kernelsIn stands in for the trace of a program with directives, which writes none.
func kernelsIn(text, backend string) (trace testkit.Trace) {
	for _, m := range regexp.MustCompile(`(?s)subroutine (nest_\d+)\(.*?end subroutine`).FindAllStringSubmatch(text, -1) {
		if startsKernel.MatchString(m[0]) {
			trace = append(trace, testkit.Region{Function: m[1], Ran: backend})
		}
	}
	return trace
}

// TestDirectives runs whole programs with the directives of each back end. A comment on a loop, such as
// "threads: private(t); device: none", has words that its directive must hold, or says that it gets none.
func TestDirectives(t *testing.T) {
	t.Parallel()
	for _, dir := range []string{"directives", "fortran"} {
		eachProgram(t, dir, func(t *testing.T, file string) {
			if filepath.Base(file) == "habits.F90" {
				return // it shows what -fopenmp wakes
			}
			eachBackend(t, allDirectives, func(t *testing.T, backend string) {
				d := direct(t, backend, file, ignoreCost)
				if added := d.added(t); dir == "directives" {
					d.checkMarks(t, backend, added)
				}
				if backend == openMP {
					if _, err := d.program.Check(d.want); err != nil {
						t.Error(err)
					}
				} else if used, err := checkApart(t, d.program, d.want); err != nil || used.launches == 0 && dir == "directives" {
					t.Errorf("%d launches: %v", used.launches, err)
				}
			})
		})
	}
}

func (d directed) checkMarks(t *testing.T, backend string, added map[int]string) {
	side := map[bool]string{true: "threads", false: "device"}[backend == openMP]
	for line, mark := range marks(t, d.Source, `(?:.*; )?(?:all|`+side+`): ([^;]*)(?:;.*)?`) {
		got := continuation.ReplaceAllString(added[line], " ")
		want, none := strings.CutPrefix(mark[0], "none")
		if startsKernel.MatchString(got) == none || !none && want != "yes" && !strings.Contains(got, want) {
			t.Errorf("%s:%d: want %s, got %q", d.Source, line, mark[0], got)
		}
	}
}

// TestDirectivesExplained checks that explain gives each loop's directive, or the code that follows "none" in its comment.
func TestDirectivesExplained(t *testing.T) {
	t.Parallel()
	testkit.Need(t, testkit.GFortran)
	eachProgram(t, "directives", func(t *testing.T, file string) {
		build := testkit.Build{Source: file, Options: []string{ignoreCost, "--backend=" + openACC}}
		eachMarkedLoop(t, build, `(?:.*; )?(?:all|device): (?:none ([a-z-]+)|[^n][^;]*)(?:;.*)?`, func(loop report.Loop, mark []string) {
			code := mark[0]
			if code == "" {
				code = "directive"
			}
			if loop.Parallel != (mark[0] == "") || !slices.ContainsFunc(loop.Reasons, func(r report.Reason) bool { return r.Code == code }) {
				t.Errorf("%s:%d: want %s, got %+v", file, loop.Line, code, loop)
			}
		})
	})
}

const timeLoop = "testdata/directives/time_loop.f90"

// TestDataStays checks that more time steps move no more bytes, through calls too.
func TestDataStays(t *testing.T) {
	t.Parallel()
	eachBackend(t, offloading, func(t *testing.T, backend string) {
		d := direct(t, backend, timeLoop, ignoreCost)
		few, err := checkApart(t, d.program, d.want)
		if err != nil {
			t.Fatal(err)
		}
		const longer = "STEPS=40"
		want, _, err := testkit.Program(filepath.Join(filepath.Dir(string(d.program)), string(testkit.Plain))).Run(1, longer)
		if err != nil {
			t.Fatal(err)
		}
		many, err := checkApart(t, d.program, want, longer)
		// A launch sends its scalars and the addresses of its arrays. The smallest array has 32,000 bytes.
		const perLaunch = 1000
		if err != nil || many.launches <= few.launches || many.bytes-few.bytes > (many.launches-few.launches)*perLaunch {
			t.Errorf("%+v, and with %s, %+v: %v", few, longer, many, err)
		}
	})
}

// TestDeviceSeesFaults shows that the other tests can fail: with any one kind of copy left out, the outcome changes.
func TestDeviceSeesFaults(t *testing.T) {
	t.Parallel()
	faults := map[string][][2]string{
		openACC:   {{"!$acc update self", "!"}, {"!$acc update device", "!"}, {"copyin(", "create("}, {"copyout(", "create("}},
		ompTarget: {{"!$omp target update from", "!"}, {"!$omp target update to", "!"}, {"map(to:", "map(alloc:"}, {"map(from:", "map(alloc:"}},
	}
	eachBackend(t, offloading, func(t *testing.T, backend string) {
		d := direct(t, backend, timeLoop, ignoreCost)
		for _, fault := range faults[backend] {
			dir := t.TempDir()
			program, err := testkit.Build{
				Source: testkit.WriteFile(t, dir, "faulty.f90", strings.ReplaceAll(d.text, fault[0], fault[1])), Flags: d.DirectiveFlags(),
			}.Compile(testkit.Plain, dir)
			if err == nil { // on the host's own memory it makes no difference
				_, err = program.CheckWith(d.want)
			}
			if err != nil {
				t.Fatal(err)
			}
			if _, err := checkApart(t, program, d.want); err == nil {
				t.Errorf("nothing changes without %q", fault[0])
			}
		}
	})
}
