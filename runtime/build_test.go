package runtime_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"heddle/internal/testkit"
)

const armGCC = "aarch64-linux-gnu-gcc"

var warnings = []string{"-Wall", "-Wextra", "-Werror"}

// paste writes the runtime's text, followed by files of testdata, and returns the path.
func paste(t *testing.T, text string, files ...string) string {
	t.Helper()
	for _, file := range files {
		text += fmt.Sprintf("\n#line 1 %q\n%s", file, readFile(t, filepath.Join("testdata", file)))
	}
	// go test caches a result until a file that the test itself read changes.
	readFile(t, "testdata/check.h")
	return testkit.WriteFile(t, t.TempDir(), "pasted.c", text)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// compile runs a compiler, with warnings as errors, and returns the path of its output.
func compile(t *testing.T, compiler string, args ...string) string {
	t.Helper()
	testkit.Need(t, compiler)
	path := filepath.Join(t.TempDir(), "out")
	cmd := exec.Command(compiler, slices.Concat(warnings, []string{"-Itestdata", "-o", path}, args)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, output)
	}
	return path
}

// launch says how to run a test program.
type launch struct {
	threads int // OMP_NUM_THREADS
	workers int // the size of team that the program checks for
	dir     string
	env     []string
}

// output runs a program that must succeed, and returns both of its streams.
func (l launch) output(t *testing.T, command ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // a missing worker shows as a hang
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.WaitDelay = l.dir, time.Second
	cmd.Env = append([]string{
		fmt.Sprint("OMP_NUM_THREADS=", l.threads), fmt.Sprint("WORKERS=", l.workers),
		"OMP_WAIT_POLICY=passive", // there may be more threads than processors
	}, l.env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s on %d threads: %v\n%s", strings.Join(command, " "), l.threads, err, output)
	}
	return string(output)
}

// check runs a program whose own checks must all pass.
func (l launch) check(t *testing.T, command ...string) {
	t.Helper()
	if got := l.output(t, command...); got != "ok\n" {
		t.Errorf("%s on %d threads printed %q", strings.Join(command, " "), l.threads, got)
	}
}
