package toolchain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// nestedVariable marks the compiler's environment. A link, a script or an MPI
// wrapper can all lead back to heddle, and only the new heddle can tell.
const nestedVariable = "HEDDLE_IS_CALLER"

// Compiler returns the words that start the real compiler: HEDDLE_CC, or cc.
func Compiler() []string { return commandIn("HEDDLE_CC", "cc") }

// FortranCompiler is the same for Fortran: HEDDLE_FC, or gfortran.
func FortranCompiler() []string { return commandIn("HEDDLE_FC", "gfortran") }

// CheckNotNested fails in a heddle that another heddle started as its compiler.
func CheckNotNested() error {
	if compiler := os.Getenv(nestedVariable); compiler != "" {
		return fmt.Errorf("the compiler %q is heddle itself; set HEDDLE_CC or HEDDLE_FC to the real one, such as gcc or gfortran", compiler)
	}
	return nil
}

// CompilerError is a run of the compiler that failed.
type CompilerError struct {
	Stderr []byte // empty if it has already gone to the user
	Status int    // 128 + n after signal n
}

func (e *CompilerError) Error() string {
	if len(e.Stderr) == 0 {
		return fmt.Sprintf("the compiler failed with status %d", e.Status)
	}
	return strings.TrimSpace(string(e.Stderr))
}

// Process prepares a program that is asked to stop when ctx ends, so that it
// can delete its own temporary files.
func Process(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

// Group is Process for a program that may start others, as a shell does. They all end with it.
func Group(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := Process(ctx, argv...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}

// compilerProcess prepares the compiler as the user's own command would run it.
func compilerProcess(ctx context.Context, dir string, argv []string) *exec.Cmd {
	cmd := Process(ctx, argv...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), nestedVariable+"="+argv[0])
	return cmd
}

// runAside runs a command of heddle's own, and returns its standard output.
// The user sees nothing of it, and gets no dependency file from it.
func runAside(ctx context.Context, dir string, argv []string, stdin []byte) ([]byte, error) {
	cmd := compilerProcess(ctx, dir, argv)
	cmd.Env = slices.DeleteFunc(cmd.Env, patterns{"DEPENDENCIES_OUTPUT=*", "SUNPRO_DEPENDENCIES=*"}.match)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	return stdout, compilerFailure(err, stderr.Bytes())
}

func compilerFailure(err error, stderr []byte) error {
	// A cache's server may outlive a compiler that succeeded, and hold its pipes.
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return fmt.Errorf("cannot run the compiler (HEDDLE_CC names it, or HEDDLE_FC for Fortran): %w", err)
	}
	status := exit.ExitCode()
	if wait, ok := exit.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		status = 128 + int(wait.Signal())
	}
	return &CompilerError{Stderr: stderr, Status: status}
}

// VersionOf returns the first line of what a compiler says of itself.
func VersionOf(ctx context.Context, compiler []string) (string, error) {
	text, err := runAside(ctx, "", slices.Concat(compiler, []string{"--version"}), nil)
	first, _, _ := strings.Cut(string(text), "\n")
	return first, err
}
