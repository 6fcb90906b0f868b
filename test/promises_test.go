package test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"heddle/internal/testkit"
)

// promise returns the build of a program in testdata/promises. In those
// programs a loop marked /* threads */ must run on threads under heddle cc, so
// that none passes by being left alone, and one marked /* serial */ must not.
func promise(name string, flags ...string) testkit.Build {
	return testkit.Build{
		Source:  filepath.Join("testdata", "promises", name+".c"),
		Options: []string{"--ignore-cost"},
		Flags:   append([]string{"-O2"}, flags...),
	}
}

func TestPromises(t *testing.T) {
	both := []testkit.Route{testkit.CC, testkit.Parallelize}
	ccOnly := both[:1]
	for _, c := range []struct {
		name, compiler string
		routes         []testkit.Route
		flags          []string
	}{
		// Reading C.
		{"pragma_once", testkit.GCC, both, nil},
		{"elifdef", testkit.GCC, both, nil},
		{"c23_auto", testkit.Clang, ccOnly, []string{"-std=c23"}},
		{"headers", testkit.GCC, both, nil},
		{"headers", testkit.Clang, ccOnly, nil},
		{"unreadable_function", testkit.GCC, both, nil},
		{"positions", testkit.GCC, both, nil},
		{"reserved_names", testkit.GCC, both, nil},
		// Building and running.
		{"dormant_pragmas", testkit.GCC, ccOnly, nil},
		{"errno", testkit.GCC, both, nil},
		{"rounding", testkit.GCC, both, []string{"-frounding-math"}},
		{"fork", testkit.GCC, both, nil},
		{"signals", testkit.GCC, both, nil},
		{"large_private_array", testkit.GCC, both, nil},
	} {
		t.Run(c.name+"/"+c.compiler, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, c.compiler)
			build := promise(c.name, c.flags...)
			build.Compiler = c.compiler
			want := reference(t, build)
			for _, route := range c.routes {
				t.Run(string(route), func(t *testing.T) {
					trace, err := compiled(t, build, route).Check(want)
					if err != nil {
						t.Fatal(err)
					}
					if route == testkit.CC { // plain OpenMP writes no trace
						checkLoops(t, build.Source, trace)
					}
				})
			}
		})
	}
}

func TestExplainNamesWhatItCannotRead(t *testing.T) {
	t.Parallel()
	source := promise("unreadable_function").Source
	checkNames(t, mustRun(t, heddleBinary(t), "explain", source), source, "[2] 5")
}

func TestParallelizeNamesDormantLines(t *testing.T) {
	t.Parallel()
	source := promise("dormant_pragmas").Source
	notes := mustRun(t, heddleBinary(t), "parallelize", "--ignore-cost", source, "-o", filepath.Join(t.TempDir(), "out.c"))
	checkNames(t, notes, source, "#pragma omp")
	checkNames(t, notes, source, "#ifdef _OPENMP")
}

// Source from parallelize, built with other macro values, is right or does not compile.
func TestOtherMacroValues(t *testing.T) {
	t.Parallel()
	rewritten := string(compiled(t, promise("macro_values"), testkit.Parallelize)) + ".c"
	if len(linesWith(t, rewritten, "#pragma omp")) == 0 {
		t.Fatal("nothing is parallel")
	}
	refusal := regexp.MustCompile(`static assertion failed|#error`)
	for _, define := range []string{"-DSHIFT=0", "-DSHIFT=1", "-DSIZE=53", "-DREAL=float", "-DRUNNING"} {
		t.Run(define, func(t *testing.T) {
			build := promise("macro_values", define)
			later := testkit.Build{Source: rewritten, Flags: append([]string{"-fopenmp"}, build.Flags...)}
			program, err := later.Compile(testkit.Plain, t.TempDir())
			if err == nil {
				_, err = program.Check(reference(t, build))
			} else if define != "-DSHIFT=0" && refusal.MatchString(err.Error()) {
				return
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestSourceIsBytes(t *testing.T) {
	t.Parallel()
	// A byte order mark, CRLF, Latin-1 in a comment and a string, and no final newline.
	const loop = "\tfor (int i = 0; i < 1000; i++) /* threads */ /* \xb5m */\r\n\t\ta[i] = i / 3.0 + '\xe9';\r\n"
	build := promise("")
	build.Source = testkit.WriteFile(t, t.TempDir(), "bytes.c",
		"\xef\xbb\xbf#include <stdio.h>\r\nstatic double a[1000];\r\nint main(void)\r\n{\r\n"+loop+
			"\tprintf(\"%a \xb0C %d\\n\", a[999], __LINE__);\r\n}")
	want := reference(t, build)
	checkProgram(t, build, compiled(t, build, testkit.CC), want)

	program := compiled(t, build, testkit.Parallelize)
	if _, err := program.Check(want); err != nil {
		t.Error(err)
	}
	text, err := os.ReadFile(string(program) + ".c")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(text, []byte("#pragma omp")) || !bytes.Contains(text, []byte(loop)) {
		t.Errorf("want a pragma and the loop's own bytes, got %q", text)
	}
	if bytes.Count(text, []byte("\n")) != bytes.Count(text, []byte("\r\n")) {
		t.Errorf("some lines do not end in CRLF: %q", text)
	}
}

// Built without -march, a program holds clones for AVX2 and AVX-512. They fuse
// nothing, and each processor gets one that it can run.
func TestClones(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("clones are for x86-64")
	}
	fused := regexp.MustCompile(`(?m)^.*\bvf(n?madd|n?msub).*$`)
	for _, compiler := range []string{testkit.GCC, testkit.Clang} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, compiler)
			build := promise("products")
			build.Compiler = compiler
			program, want := compiled(t, build, testkit.CC), reference(t, build)
			t.Run("native", func(t *testing.T) { checkProgram(t, build, program, want) })
			t.Run("instructions", func(t *testing.T) {
				testkit.Need(t, "objdump")
				code := mustRun(t, "objdump", "-d", "--no-show-raw-insn", string(program))
				for _, register := range []string{"ymm", "zmm"} {
					if !regexp.MustCompile(`vmulpd .*%` + register).MatchString(code) {
						t.Errorf("nothing is multiplied in %s registers", register)
					}
				}
				if line := fused.FindString(code); line != "" {
					t.Errorf("fused multiply-add: %s", line)
				}
			})
			// Haswell has AVX2 but not AVX-512, and Nehalem has neither.
			for _, cpu := range []string{"Haswell", "Nehalem"} {
				t.Run(cpu, func(t *testing.T) {
					checkProgram(t, build, emulated(t, program, "qemu-x86_64", "-cpu", cpu), want)
				})
			}
		})
	}
}

func TestArm(t *testing.T) {
	t.Parallel()
	// On Arm the compiler fuses multiply-adds unless it is told not to.
	build := promise("products", "-ffp-contract=off", "-static")
	build.Compiler = "aarch64-linux-gnu-gcc"
	testkit.Need(t, build.Compiler)
	want, _, err := emulated(t, compiled(t, build, testkit.Plain), "qemu-aarch64").Run(1)
	if err != nil {
		t.Fatal(err)
	}
	checkProgram(t, build, emulated(t, compiled(t, build, testkit.CC), "qemu-aarch64"), want)
}

// With room for the user's array but not for the threads' copies, the user's loop runs.
func TestNoMemoryForPrivateArrays(t *testing.T) {
	t.Parallel()
	build := promise("large_private_array")
	// One copy takes 24 MiB.
	limited := wrapped(t, compiled(t, build, testkit.CC), "ulimit -v 45000; exec")
	trace, err := limited.Check(reference(t, build))
	if err != nil {
		t.Fatal(err)
	}
	if line := linesWith(t, build.Source, "/* threads */")[0]; !trace.Covers(line) || trace.Threaded().Covers(line) {
		t.Errorf("want a serial run of line %d, got %+v", line, trace)
	}
}

func reference(t *testing.T, build testkit.Build) testkit.Outcome {
	t.Helper()
	want, err := build.Reference(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return want
}

func compiled(t *testing.T, build testkit.Build, route testkit.Route) testkit.Program {
	t.Helper()
	program, err := build.Compile(route, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// checkProgram compares a program from heddle cc with want, and its trace with the marks.
func checkProgram(t *testing.T, build testkit.Build, program testkit.Program, want testkit.Outcome) {
	t.Helper()
	trace, err := program.Check(want)
	if err != nil {
		t.Fatal(err)
	}
	checkLoops(t, build.Source, trace)
}

// checkLoops holds the trace against the marks in the source.
func checkLoops(t *testing.T, source string, trace testkit.Trace) {
	t.Helper()
	threaded := linesWith(t, source, "/* threads */")
	if len(threaded) == 0 {
		t.Fatal("no loop is marked")
	}
	for _, line := range slices.Concat(threaded, linesWith(t, source, "/* serial */")) {
		if got, want := trace.Threaded().Covers(line), slices.Contains(threaded, line); got != want {
			t.Errorf("line %d ran on threads: %v, want %v", line, got, want)
		}
	}
}

// checkNames checks that the output names the first line of the source that holds the text.
func checkNames(t *testing.T, output, source, text string) {
	t.Helper()
	if place := fmt.Sprintf("%s:%d:", source, linesWith(t, source, text)[0]); !strings.Contains(output, place) {
		t.Errorf("the output does not name %s\n%s", place, output)
	}
}

// linesWith returns the numbers of the file's lines that hold the text.
func linesWith(t *testing.T, file, text string) []int {
	t.Helper()
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var lines []int
	for i, line := range strings.Split(string(content), "\n") {
		if strings.Contains(line, text) {
			lines = append(lines, i+1)
		}
	}
	return lines
}

// emulated returns the program as run by qemu, without qemu's warnings about the processor.
func emulated(t *testing.T, program testkit.Program, qemu ...string) testkit.Program {
	t.Helper()
	testkit.Need(t, qemu[0])
	return wrapped(t, program, "exec 2>/dev/null "+strings.Join(qemu, " "))
}

// wrapped returns a script that runs the program as the last word of a shell command.
func wrapped(t *testing.T, program testkit.Program, command string) testkit.Program {
	t.Helper()
	dir := t.TempDir()
	// A file that this process had open for writing can be busy while another
	// test forks, so a child writes the one that is executed.
	text := testkit.WriteFile(t, dir, "text", fmt.Sprintf("#!/bin/sh\n%s '%s'\n", command, program))
	script := filepath.Join(dir, "run")
	mustRun(t, "install", text, script)
	return testkit.Program(script)
}

func heddleBinary(t *testing.T) string {
	t.Helper()
	path, err := testkit.Binary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// mustRun returns both output streams of a command that must succeed.
func mustRun(t *testing.T, name string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, output)
	}
	return string(output)
}
