package testkit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The limits are generous, for a busy machine: they are there to turn a hang into an error.
const (
	toolLimit    = 5 * time.Minute
	programLimit = time.Minute
)

// Program is the path of an executable.
type Program string

// Outcome is all that a run of a program shows.
type Outcome struct {
	Stdout, Stderr string
	Status         int
}

// Region is one line of the file that HEDDLE_TRACE names.
type Region struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	EndLine  int    `json:"end_line"`
	Function string `json:"function"`
	Ran      string `json:"ran"`
	Calls    int    `json:"calls"`

	BytesMoved      int `json:"bytes_moved"`
	PeakDeviceBytes int `json:"peak_device_bytes"`
	RootBytes       int `json:"root_bytes"`
	RankBytes       int `json:"rank_bytes"`
}

// Trace is the regions of one run.
type Trace []Region

// Threaded returns the regions that ran on threads.
func (t Trace) Threaded() Trace { return t.On("openmp") }

// On returns the regions that ran in one way.
func (t Trace) On(way string) Trace {
	return slices.DeleteFunc(slices.Clone(t), func(r Region) bool { return r.Ran != way })
}

// Covers reports whether a region holds the line.
func (t Trace) Covers(line int) bool {
	return slices.ContainsFunc(t, func(r Region) bool { return r.Line <= line && line <= r.EndLine })
}

// Enters reports whether a region lies in the function.
func (t Trace) Enters(function string) bool {
	return slices.ContainsFunc(t, func(r Region) bool { return r.Function == function })
}

// Run runs the program on so many threads, with any further settings. A signal or a hang is an error; an exit status is not.
func (p Program) Run(threads int, settings ...string) (Outcome, Trace, error) {
	return p.run([]string{string(p)}, threads, settings)
}

func (p Program) run(command []string, threads int, settings []string) (Outcome, Trace, error) {
	tracePath := string(p) + ".trace"
	if err := os.RemoveAll(tracePath); err != nil {
		return Outcome{}, nil, err
	}
	// Tests run more threads than there are cores, where spinning at a barrier is very slow.
	env := []string{"OMP_WAIT_POLICY=passive", "HEDDLE_TRACE=" + tracePath}
	if threads > 0 {
		env = append(env, fmt.Sprint("OMP_NUM_THREADS=", threads))
	}
	// A device's fault must not hide behind the threads, and kernels stay out of the user's cache.
	env = slices.Concat(env, []string{"HEDDLE_STRICT=1", "HEDDLE_CACHE=", "POCL_CACHE_DIR=" + string(p) + ".pocl"}, settings)
	outcome, err := execute(programLimit, "", env, command[0], command[1:]...)
	if err != nil {
		return outcome, nil, err
	}
	trace, err := readTrace(tracePath)
	return outcome, trace, err
}

// Check runs the program on 1, 2 and 3 threads, compares each outcome with
// want, and returns the trace of the last run.
func (p Program) Check(want Outcome) (Trace, error) {
	var trace Trace
	for threads := 1; threads <= 3; threads++ {
		var got Outcome
		var err error
		if got, trace, err = p.Run(threads); err == nil {
			err = got.Match(want)
		}
		if err != nil {
			return nil, fmt.Errorf("with OMP_NUM_THREADS=%d: %w", threads, err)
		}
	}
	return trace, nil
}

// CheckWith runs the program once with some settings, and compares the outcome with want.
func (p Program) CheckWith(want Outcome, settings ...string) (Trace, error) {
	got, trace, err := p.Run(2, settings...)
	if err == nil {
		err = got.Match(want)
	}
	if err != nil {
		return nil, fmt.Errorf("with the settings %q: %w", settings, err)
	}
	return trace, nil
}

// Match returns an error that shows the first difference from want, if there is one.
func (o Outcome) Match(want Outcome) error {
	var status error
	if o.Status != want.Status {
		status = fmt.Errorf("exit status is %d, want %d", o.Status, want.Status)
	}
	return errors.Join(status, matchLines("stdout", o.Stdout, want.Stdout), matchLines("stderr", o.Stderr, want.Stderr))
}

func matchLines(stream, got, want string) error {
	if got == want {
		return nil
	}
	// The last piece of each has no newline, so the two differ before either ends.
	gotLines, wantLines := strings.SplitAfter(got, "\n"), strings.SplitAfter(want, "\n")
	i := 0
	for gotLines[i] == wantLines[i] {
		i++
	}
	return fmt.Errorf("%s differs at line %d:\n got %q\nwant %q", stream, i+1, gotLines[i], wantLines[i])
}

func readTrace(path string) (Trace, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var trace Trace
	for line := range bytes.Lines(text) {
		var region Region
		if err := json.Unmarshal(line, &region); err != nil {
			return nil, fmt.Errorf("reading the trace line %q: %w", line, err)
		}
		trace = append(trace, region)
	}
	return trace, err
}

// tool runs a command that must succeed, and returns its standard output.
func tool(dir string, env []string, name string, args ...string) (string, error) {
	outcome, err := execute(toolLimit, dir, env, name, args...)
	if err == nil && outcome.Status != 0 {
		err = fmt.Errorf("%s %s: exit status %d\n%s", name, strings.Join(args, " "), outcome.Status, outcome.Stderr)
	}
	return outcome.Stdout, err
}

func execute(limit time.Duration, dir string, env []string, name string, args ...string) (Outcome, error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(os.Environ(), env...), &stdout, &stderr
	// In a group of its own, the command's children end with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	outcome := Outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	switch {
	case ctx.Err() != nil:
		return outcome, fmt.Errorf("%s did not end within %v", name, limit)
	case outcome.Status < 0:
		return outcome, fmt.Errorf("%s: %w\n%s", name, err, outcome.Stderr)
	}
	return outcome, nil
}
