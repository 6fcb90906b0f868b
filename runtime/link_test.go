package runtime_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"heddle/internal/testkit"
	"heddle/runtime"
)

// checkTwoRuns checks a program that runs the region of check.h twice.
func checkTwoRuns(t *testing.T, command ...string) {
	t.Helper()
	trace := filepath.Join(t.TempDir(), "trace")
	launch{threads: 2, workers: 2, env: []string{"HEDDLE_TRACE=" + trace}}.check(t, command...)
	checkTrace(t, trace, testkit.Region{File: "test.c", Line: 1, EndLine: 2, Function: "test", Ran: "openmp", Calls: 2})
}

func objects(t *testing.T, compiler string, flags ...string) []string {
	t.Helper()
	var paths []string
	for _, file := range []string{"program.c", "library.c"} {
		paths = append(paths, compile(t, compiler, append(flags, "-c", paste(t, runtime.Team(), file))...))
	}
	return paths
}

func TestObjectsShareOneRuntime(t *testing.T) {
	for _, build := range []struct{ name, compiler, flags, linker string }{
		{"stand-ins", testkit.GCC, "-DSTAND_INS", testkit.GCC},
		{"stand-ins_openmp", testkit.GCC, "-DSTAND_INS -fopenmp", testkit.GCC},
		{"g++", testkit.GCC, "", "g++"},
		{"lto", testkit.GCC, "-O2 -flto", testkit.GCC},
		{"clang_lto", testkit.Clang, "-O2 -flto", testkit.Clang},
	} {
		t.Run(build.name, func(t *testing.T) {
			t.Parallel()
			flags := strings.Fields(build.flags)
			checkTwoRuns(t, compile(t, build.linker, append(objects(t, build.compiler, flags...), flags...)...))
		})
	}
}

func TestStaticLink(t *testing.T) {
	t.Parallel()
	inputs := objects(t, testkit.GCC, "-fPIE", "-ffunction-sections")
	var openMP []string
	for _, entry := range runtime.OpenMPEntries() {
		openMP = append(openMP, "-Wl,-u,"+entry)
	}
	for _, mode := range []string{"-static", "-static-pie"} {
		program := compile(t, testkit.GCC, slices.Concat(inputs, openMP, []string{mode, "-lgomp"})...)
		checkTwoRuns(t, program)
	}

	program := compile(t, testkit.GCC, append(inputs, "-static", "-s", "-Wl,--gc-sections")...)
	if !strings.Contains(readFile(t, program), runtime.Mark) {
		t.Errorf("the stripped program lacks %q", runtime.Mark)
	}
}

func TestStaticLinkWithoutOpenMPStillRuns(t *testing.T) {
	t.Parallel()
	program := compile(t, testkit.GCC, "-static", paste(t, runtime.Team(), "team.c"))
	launch{threads: 2}.check(t, program, "several_callers")
}

func TestSharedLibrary(t *testing.T) {
	t.Parallel()
	library := compile(t, testkit.GCC, "-shared", "-fPIC", paste(t, runtime.Team(), "library.c"))
	checkTwoRuns(t, compile(t, testkit.GCC, paste(t, runtime.Team(), "program.c"), library))

	host := compile(t, testkit.GCC, paste(t, "", "host.c"))
	checkTwoRuns(t, host, library)
	launch{threads: 2, workers: 2}.check(t, host, library) // with no trace it is really unloaded
}
