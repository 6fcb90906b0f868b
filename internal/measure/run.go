package measure

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"heddle/internal/toolchain"
)

// Workload is what a program is run on, and what of its output counts.
type Workload struct {
	Args        []string
	Stdin       []byte
	IgnoreLines *regexp.Regexp // or nil
	Ranks       int            // for a program that uses them
	Timeout     time.Duration  // of one run, or 0

	env      []string // added to the environment
	launcher []string
}

// programName is the same for both builds, since programs print it.
const programName = "program"

// onRanks returns the workload for a program that MPI's launcher starts.
func (w Workload) onRanks(program string) Workload {
	w.launcher = append(toolchain.Launcher(), "-n", strconv.Itoa(w.Ranks))
	w.env = append(slices.Clip(w.env), "PATH="+filepath.Dir(program)+string(os.PathListSeparator)+os.Getenv("PATH"))
	// Open MPI's launcher would refuse root and too many ranks, and add words of its own to a status other than 0.
	for _, setting := range []string{
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_rmaps_base_oversubscribe=1", "OMPI_MCA_orte_execute_quiet=1",
		"OMPI_MCA_hwloc_base_binding_policy=none", "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
	} {
		if name, _, _ := strings.Cut(setting, "="); os.Getenv(name) == "" {
			w.env = append(w.env, setting)
		}
	}
	return w
}

var streamNames = [...]string{"stdout", "stderr"}

// line is a line of output, with its ending.
type line struct {
	number int
	text   string
}

// stream is what one run wrote to one stream.
type stream struct {
	lines   []line
	ignored []line // those that match IgnoreLines
}

// run is what one run of a program did.
type run struct {
	streams [len(streamNames)]stream
	status  string // "exit status 3" or "signal: aborted"
	code    int    // of the exit, or -1
	crashed bool
	elapsed time.Duration
}

// timeoutError is the time after which a run was given up.
type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("the program has not ended after %v; if it does not hang, raise --timeout", time.Duration(e))
}

func (w Workload) run(ctx context.Context, program string) (run, error) {
	var stdout, stderr bytes.Buffer
	if w.Timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, w.Timeout, timeoutError(w.Timeout))
		defer stop()
	}
	cmd := toolchain.Group(ctx, append([]string{program}, w.Args...)...)
	if cmd.Args[0] = programName; w.launcher != nil {
		cmd = toolchain.Group(ctx, slices.Concat(w.launcher, cmd.Args)...)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(w.Stdin), &stdout, &stderr
	cmd.Env = append(cmd.Environ(), w.env...)
	start := time.Now()
	err := cmd.Run()
	elapsed := time.Since(start)
	if ctx.Err() != nil {
		return run{}, context.Cause(ctx)
	}
	if cmd.ProcessState == nil {
		return run{}, fmt.Errorf("cannot run the program: %w", err)
	}
	return run{
		streams: [...]stream{w.split(stdout.String()), w.split(stderr.String())},
		status:  cmd.ProcessState.String(),
		code:    cmd.ProcessState.ExitCode(),
		crashed: !cmd.ProcessState.Exited(),
		elapsed: elapsed,
	}, nil
}

func (r run) failure() error { return fmt.Errorf("the program fails (%s)%s", r.status, r.lastWords()) }

// lastWords returns the end of what a run wrote to standard error, after a colon; or "".
func (r run) lastWords() (text string) {
	lines := r.streams[1].lines
	for _, l := range lines[max(len(lines)-2, 0):] {
		text = cmp.Or(text, ":") + "\n" + show(l.text, 0)
	}
	return text
}

func (w Workload) split(output string) stream {
	var s stream
	number := 0
	for text := range strings.Lines(output) {
		number++
		if w.IgnoreLines != nil && w.IgnoreLines.MatchString(strings.TrimRight(text, "\r\n")) {
			s.ignored = append(s.ignored, line{number, text})
		} else {
			s.lines = append(s.lines, line{number, text})
		}
	}
	return s
}

func fastest(runs []run) time.Duration {
	return slices.MinFunc(runs, func(a, b run) int { return int(a.elapsed - b.elapsed) }).elapsed
}
