package test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"heddle/internal/testkit"
)

const lightRuntime = "--runtime=light"

var stressRounds = flag.Int("rounds", 25, "of the light runtime's stress, at each number of workers")

var passed = testkit.Outcome{Stdout: "ok\n"}

func onLight(file string, flags ...string) testkit.Build {
	return testkit.Build{Source: filepath.Join("testdata", "light", file), Options: []string{lightRuntime}, Flags: append([]string{"-O2", "-fopenmp"}, flags...)}
}

func withArguments(t *testing.T, program testkit.Program, arguments string) testkit.Program {
	t.Helper()
	return wrapped(t, program, `run() { exec "$1" `+arguments+`; }; run`)
}

func TestLightStress(t *testing.T) {
	for _, variant := range []string{"-DSHARED_WORKERS", "-DLOCALS"} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			program := compiled(t, onLight("stress.c", variant), testkit.CC)
			for workers := 1; workers <= 16; workers++ {
				policy := []string{"OMP_WAIT_POLICY=", "OMP_WAIT_POLICY=passive"}[workers%2]
				got, _, err := withArguments(t, program, fmt.Sprint(workers**stressRounds, *stressRounds)).Run(workers, policy)
				if err != nil || got != passed {
					t.Fatalf("on %d workers: %v %+v", workers, err, got)
				}
			}
		})
	}
}

func TestLightScenarios(t *testing.T) {
	build := onLight("scenarios.c", "-frounding-math")
	text, err := os.ReadFile(build.Source)
	if err != nil {
		t.Fatal(err)
	}
	t.Parallel()
	program := compiled(t, build, testkit.CC)
	for _, match := range regexp.MustCompile(`(?m)^SCENARIO\((\w+)\)`).FindAllStringSubmatch(string(text), -1) {
		t.Run(match[1], func(t *testing.T) {
			if _, err := withArguments(t, program, match[1]).CheckWith(passed, "OMP_WAIT_POLICY=", "OMP_STACKSIZE=8M"); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestLightOnArm(t *testing.T) {
	t.Parallel()
	for file, runs := range map[string][]string{
		"stress.c":    {"1 10"},
		"scenarios.c": {"errno_and_rounding_are_private", "spins_on_a_thread_that_has_started"},
	} {
		build := onLight(file, "-frounding-math")
		build.Compiler = "aarch64-linux-gnu-gcc"
		testkit.Need(t, build.Compiler)
		testkit.Need(t, "qemu-aarch64")
		program := compiled(t, build, testkit.CC)
		for _, arguments := range runs {
			script := wrapped(t, program, `run() { exec qemu-aarch64 -L /usr/aarch64-linux-gnu "$1" `+arguments+`; }; run`)
			if _, err := script.CheckWith(passed); err != nil {
				t.Errorf("%s %s: %v", file, arguments, err)
			}
		}
	}
}

func TestLightSettingsAreLibgomps(t *testing.T) {
	t.Parallel()
	build := onLight("settings.c")
	usual, light := compiled(t, build, testkit.Plain), compiled(t, build, testkit.CC)
	for _, settings := range []string{
		"", "OMP_NUM_THREADS=3,4", "OMP_NESTED=TRUE OMP_SCHEDULE=guided,3", "OMP_NUM_THREADS=3,2 OMP_MAX_ACTIVE_LEVELS=1 OMP_SCHEDULE=static",
		"OMP_NUM_THREADS=4,4 OMP_THREAD_LIMIT=5 OMP_SCHEDULE=monotonic:dynamic,2", "OMP_MAX_ACTIVE_LEVELS=0 OMP_DYNAMIC=true",
		"OMP_PROC_BIND=true OMP_STACKSIZE=300k OMP_MAX_TASK_PRIORITY=3 OMP_SCHEDULE=auto",
	} {
		want, _, err := usual.Run(2, strings.Fields(settings)...)
		if err == nil {
			_, err = light.CheckWith(want, strings.Fields(settings)...)
		}
		if err != nil {
			t.Error(err)
		}
	}
	got, _, err := light.Run(2, "OMP_SCHEDULE=fastest")
	if err != nil || got.Status != 0 || !strings.HasPrefix(got.Stderr, "heddle: OMP_SCHEDULE=fastest is ignored: expected static") {
		t.Errorf("a bad setting gave %+v, %v", got, err)
	}
}

func TestLightWithFortran(t *testing.T) {
	t.Parallel()
	if _, err := onLight("calls.f90", "-Wl,--no-warn-execstack").Compare(testkit.CC); err != nil {
		t.Error(err)
	}
}

func TestLightSharesWithinTheProgramsTeam(t *testing.T) {
	t.Parallel()
	for _, link := range []string{"-pie", "-static"} {
		build := onLight("uneven.c", link)
		want, err := onLight("uneven.c").Reference(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		checkProgram(t, build, compiled(t, build, testkit.CC), want)
	}
}

func TestLightReplacesOtherRuntimes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	build := testkit.Build{Options: []string{lightRuntime}, Flags: []string{"-fopenmp"}, Link: []string{"-lgomp"}}
	build.Source = testkit.WriteFile(t, dir, "known.c", "int main(void) {\n#pragma omp parallel\n;\n}")
	if needs, err := exec.Command("readelf", "-d", string(compiled(t, build, testkit.CC))).Output(); err != nil || strings.Contains(string(needs), "omp") {
		t.Errorf("%v: the program needs %s", err, needs)
	}
	build.Source = testkit.WriteFile(t, dir, "own.c", "int omp_get_num_procs(void) { return 77; }\nint main(void) { return omp_get_num_procs(); }")
	if _, err := build.Compare(testkit.CC); err != nil {
		t.Errorf("with a stand-in for a call: %v", err)
	}
	build.Source = testkit.WriteFile(t, dir, "lacking.c", "int main(void) {\n#pragma omp teams\n;\n}")
	if _, err := build.Compile(testkit.CC, dir); err == nil || !strings.Contains(err.Error(), "GOMP_teams_reg") {
		t.Errorf("linking what the runtime lacks gave %v", err)
	}
}

func TestLightWithLibraries(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	library := func(route testkit.Route, text string, flags ...string) (testkit.Program, error) {
		source := testkit.WriteFile(t, t.TempDir(), "library.c", "#include <omp.h>\n"+text)
		return testkit.Build{Source: source, Options: []string{lightRuntime}, Flags: append(flags, "-fopenmp", "-fPIC", "-shared")}.Compile(route, t.TempDir())
	}
	const known, lacking = "int ask(void) { return omp_get_thread_num(); }", "int ask(void) {\n#pragma omp teams\n;\nreturn 0; }"
	host := compiled(t, onLight("host.c"), testkit.CC)
	for _, c := range []struct {
		route      testkit.Route
		text, want string
	}{{testkit.CC, known, "3\n"}, {testkit.Plain, known, "3\n"}, {testkit.Plain, lacking, "calls GOMP_teams_reg, which --runtime=light lacks"}} {
		path, err := library(c.route, c.text)
		if err != nil {
			t.Fatal(err)
		}
		if got, _, err := withArguments(t, host, string(path)).Run(3); err != nil || !strings.Contains(got.Stdout+got.Stderr, c.want) {
			t.Errorf("%+v gave %+v, %v", c, got, err)
		}
	}
	if _, err := library(testkit.CC, lacking); err == nil || !strings.Contains(err.Error(), "calls GOMP_teams_reg") {
		t.Errorf("a library that calls what the runtime lacks gave %v", err)
	}
	script := testkit.WriteFile(t, dir, "hide.map", "{ global: ask; local: *; };")
	if _, err := library(testkit.CC, known, "-Wl,--version-script="+script); err == nil || !strings.Contains(err.Error(), "hides the OpenMP runtime") {
		t.Errorf("a library that hides the runtime gave %v", err)
	}
}
