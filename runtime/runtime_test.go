package runtime_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"heddle/internal/testkit"
	"heddle/runtime"
)

func TestCompilesAsC89(t *testing.T) {
	for _, compiler := range []string{testkit.GCC, testkit.Clang, armGCC} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			strict := []string{"-std=c89", "-pedantic", "-Wshadow", "-Wconversion", "-Wstrict-prototypes", "-S"}
			compile(t, compiler, append(strict, paste(t, runtime.Team()))...)
			compile(t, compiler, append(strict, paste(t, runtime.Plain()))...)
			compile(t, compiler, append(strict, paste(t, runtime.Team()+runtime.Kernel+runtime.Ranks()))...)
			for _, driver := range []string{"cuda", "opencl"} {
				compile(t, compiler, append(strict, paste(t, runtime.DeviceLister(driver)))...)
			}
			compile(t, compiler, append(strict, "-fopenmp", paste(t, runtime.Plain()))...)
		})
	}
}

var scenarioName = regexp.MustCompile(`(?m)^SCENARIO\((\w+)\)`)

func TestScenarios(t *testing.T) {
	team, all := runtime.Team(), []string{"team.c", "caller.c", "pace.c"}
	for _, build := range []struct {
		name, text      string
		files           []string
		compiler, flags string
		emulator        []string
		serial          bool
	}{
		{name: "gcc", text: team, files: all, compiler: testkit.GCC, flags: "-O2"},
		{name: "gcc_openmp", text: team, files: all, compiler: testkit.GCC, flags: "-O0 -fopenmp"},
		{name: "clang", text: team, files: all, compiler: testkit.Clang, flags: "-O2"},
		{name: "clang_openmp", text: team, files: all, compiler: testkit.Clang, flags: "-O0 -fopenmp"},
		{
			name: "aarch64", text: team, files: all, compiler: armGCC, flags: "-O2",
			emulator: []string{"qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"},
		},
		{name: "plain", text: runtime.Plain(), files: all[:1], compiler: testkit.GCC, flags: "-O2", serial: true},
		{name: "plain_openmp", text: runtime.Plain(), files: all[:1], compiler: testkit.GCC, flags: "-O2 -fopenmp"},
	} {
		t.Run(build.name, func(t *testing.T) {
			t.Parallel()
			if build.emulator != nil {
				testkit.Need(t, build.emulator[0])
			}
			source := paste(t, build.text, build.files...)
			program := compile(t, build.compiler, append(strings.Fields(build.flags), "-frounding-math", source, "-lm")...)
			for _, match := range scenarioName.FindAllStringSubmatch(readFile(t, source), -1) {
				name := match[1]
				if name == "inside_openmp" && !strings.Contains(build.flags, "-fopenmp") {
					continue
				}
				t.Run(name, func(t *testing.T) {
					for threads := 1; threads <= 3; threads++ {
						run := launch{threads: threads, workers: threads}
						if build.serial {
							run.workers = 1
						}
						run.check(t, slices.Concat(build.emulator, []string{program, name})...)
					}
				})
			}
		})
	}
}

// Parts of the runtime set their own optimization level, which must not leak into what follows.
func TestLeavesTheUsersCodeAlone(t *testing.T) {
	t.Parallel()
	const user = `
double user(double *restrict a, double *b, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += a[i] = a[i] * b[i] + __builtin_sqrt(b[i]) / 3;
    return sum;
}`
	body := regexp.MustCompile(`(?s)\nuser:.*?\.cfi_endproc`)
	labels := regexp.MustCompile(`(?m)^\s*\.p2align.*\n|\.L\w+`)
	for _, flags := range []string{"-O3 -ffp-contract=off", "-O2 -ffast-math"} {
		assembly := func(text string) string {
			path := compile(t, testkit.GCC, append(strings.Fields(flags), "-S", paste(t, text))...)
			return labels.ReplaceAllString(body.FindString(readFile(t, path)), "")
		}
		if got, want := assembly(runtime.Team()+user), assembly(user); got != want || want == "" {
			t.Errorf("with %s the function became:%s\nwant:%s", flags, got, want)
		}
	}
}
