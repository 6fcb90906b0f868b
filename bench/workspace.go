package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

//go:embed programs ceilings direct fortran openmp
var sources embed.FS

// A workspace is a temporary copy of the sources, in which programs are built and run.
type workspace struct {
	options
	dir    string
	env    []string
	builds atomic.Int64 // so far; it numbers the executables
}

func newWorkspace(opts options) (*workspace, error) {
	if opts.fortran || opts.runtimes || opts.hasHeddle() && len(opts.programs) > 0 || len(opts.orders) > 0 {
		if _, err := exec.LookPath(opts.heddle.command[0]); err != nil {
			return nil, fmt.Errorf("no heddle; run make build, or name it with -heddle: %w", err)
		}
	}
	dir, err := os.MkdirTemp("", "heddle-bench-")
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(dir, sources); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	cpuinfo, _ := os.ReadFile("/proc/cpuinfo") // without it, OpenBLAS chooses its own kernel
	return &workspace{options: opts, dir: dir, env: environment(os.Environ(), opts.threads, string(cpuinfo))}, nil
}

// environment returns the variables for every build and run. Of two with one name, the later counts.
func environment(user []string, threads int, cpuinfo string) []string {
	var defaults []string
	if slices.Contains(strings.Fields(cpuinfo), "avx512vl") {
		// On a processor newer than itself, OpenBLAS may pick a far slower kernel.
		defaults = []string{"OPENBLAS_CORETYPE=SkylakeX"}
	}
	return slices.Concat(defaults, user, []string{
		"HEDDLE_CC=gcc",
		"HEDDLE_FC=gfortran",
		fmt.Sprint("OMP_NUM_THREADS=", threads),
		fmt.Sprint("OPENBLAS_NUM_THREADS=", threads),
	})
}

// A trial is one build of one program, with its fastest run. It is not run again after a failure.
type trial struct {
	name    string
	command []string
	best    sample
	err     error
}

// build compiles source, a path in the workspace, for runs with the given arguments.
func (w *workspace) build(ctx context.Context, t tool, source string, args ...string) *trial {
	executable := filepath.Join(w.dir, fmt.Sprint(t.name, "-", w.builds.Add(1)))
	built := &trial{name: t.name, command: append([]string{executable}, args...)}
	if _, _, err := w.execute(ctx, t.commandLine(filepath.Join(w.dir, source), executable)); err != nil {
		built.err = fmt.Errorf("build failed: %w", err)
	}
	return built
}

// race runs the trials in rounds, so that a slow spell of the machine falls on all alike.
func (w *workspace) race(ctx context.Context, rounds int, trials ...*trial) {
	for range rounds {
		for _, t := range trials {
			if t.err == nil {
				t.err = w.runOnce(ctx, t)
			}
		}
	}
}

func (w *workspace) runOnce(ctx context.Context, t *trial) error {
	stdout, stderr, err := w.execute(ctx, t.command)
	if err != nil {
		return fmt.Errorf("run failed: %w", err)
	}
	s, err := parseSample(stdout, stderr)
	if err != nil {
		return err
	}
	return t.record(s)
}

// record keeps s if it is the fastest run yet. All runs must have the same result.
func (t *trial) record(s sample) error {
	first := t.best == sample{}
	if !first && s.digest != t.best.digest {
		return errors.New("two runs gave different results")
	}
	if first || s.seconds < t.best.seconds {
		t.best = s
	}
	return nil
}

func (w *workspace) execute(ctx context.Context, command []string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, w.timeout, fmt.Errorf("not finished after %v", w.timeout))
	defer cancel()
	var out, diagnostics bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = w.env, &out, &diagnostics
	cmd.WaitDelay = time.Second // a killed compiler's children may hold the pipes
	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			return "", "", context.Cause(ctx)
		}
		return "", "", fmt.Errorf("%w%s", err, excerpt(diagnostics.String()))
	}
	return out.String(), diagnostics.String(), nil
}

// excerpt returns the first few lines of text, each indented on a new line.
func excerpt(text string) string {
	var shown strings.Builder
	lines := slices.Collect(strings.Lines(text))
	for _, line := range lines[:min(len(lines), 5)] {
		shown.WriteString("\n    " + strings.TrimRight(line, "\n"))
	}
	return shown.String()
}
