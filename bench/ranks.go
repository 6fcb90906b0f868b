package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// onRanks is the back end that is compared with itself on one rank, and with programs written in MPI.
const onRanks = "mpi"

// A transport is one of Open MPI's ways between the ranks of one machine.
type transport struct{ name, components string }

var transports = []transport{{"shared memory", "self,vader"}, {"TCP", "self,tcp"}}

// launched returns a trial that runs a build on single-threaded ranks, whose sockets stay on the loopback interface.
func launched(built *trial, name string, ranks int, way transport, settings ...string) *trial {
	return &trial{name: name, err: built.err, command: slices.Concat([]string{"env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"}, settings, []string{
		"mpirun", "--allow-run-as-root", "--oversubscribe", "-n", strconv.Itoa(ranks), "--mca", "pml", "ob1", "--mca", "btl", way.components,
		"--mca", "btl_tcp_if_include", "lo", "--mca", "oob_tcp_if_include", "lo",
	}, built.command)}
}

// placed returns a build of heddle's as its back end runs it: on all ranks, or as it is.
func (w *workspace) placed(built *trial) *trial {
	if w.backend != onRanks {
		return built
	}
	return launched(built, built.name, w.threads, transports[0])
}

// compareRanks prints both tables for ranks.
func (w *workspace) compareRanks(ctx context.Context, out io.Writer) error {
	fmt.Fprintf(out, "Ranks: %d, of one thread each. Runs: best of %d.\n", w.threads, w.runs)
	return errors.Join(w.compareWithDirect(ctx, out), w.scalePrograms(ctx, out))
}

func (w *workspace) compareWithDirect(ctx context.Context, out io.Writer) error {
	mpicc := tool{name: "MPI", command: []string{"mpicc"}}
	withBLAS := tool{name: "MPI", command: mpicc.with("-DBLAS").command, libraries: openBLAS.libraries}
	var failures []error
	fmt.Fprintln(out, "\nMilliseconds, from data on rank 0 to results there:")
	printLine(out, "program", "transport", "direct MPI", heddle, "speed-up")
	for _, pair := range []struct {
		name, source string
		direct       tool
	}{{"heat", "heat", mpicc}, {"product, loops", "product", mpicc}, {"product, OpenBLAS", "product", withBLAS}} {
		direct, ours := w.build(ctx, pair.direct, "direct/"+pair.source+"_mpi.c"), w.build(ctx, w.heddle, "direct/"+pair.source+".c")
		for _, way := range transports {
			r := row{pair.name, []*trial{launched(direct, "direct MPI", w.threads, way), launched(ours, heddle, w.threads, way)}}
			w.race(ctx, w.runs, r.trials...)
			r.rejectWrongResults()
			if err := errors.Join(r.baseline().err, r.last().err); err != nil {
				failures = append(failures, fmt.Errorf("%s over %s: %w", pair.name, way.name, err))
				continue
			}
			printLine(out, pair.name, way.name, milliseconds(r.baseline()), milliseconds(r.last()), ratio(r.overGCC(r.last())))
		}
	}
	return errors.Join(failures...)
}

func milliseconds(t *trial) string { return fmt.Sprintf("%.1f", 1e3*t.best.seconds) }

// scalePrograms times each program on one rank and on all.
func (w *workspace) scalePrograms(ctx context.Context, out io.Writer) error {
	var all, long []row
	var failures []error
	fmt.Fprintln(out, "\nMilliseconds in the kernel:")
	printLine(out, "program", "size", "one rank", "all ranks", "speed-up", "ran", "calls")
	for _, name := range w.programs {
		built, trace := w.build(ctx, w.heddle, fmt.Sprintf(cSource, name)), filepath.Join(w.dir, name+".trace")
		size := w.enlarge(ctx, built, name)
		r := row{name, []*trial{launched(built, "one rank", 1, transports[0]), launched(built, "all ranks", w.threads, transports[0], "HEDDLE_TRACE="+trace)}}
		w.race(ctx, w.runs, r.trials...)
		if r.rejectWrongResults(); ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if err := errors.Join(r.baseline().err, r.last().err); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
			continue
		}
		region := longestRegion(trace)
		printLine(out, name, strconv.Itoa(size), milliseconds(r.baseline()), milliseconds(r.last()), ratio(r.overGCC(r.last())), region.Ran, strconv.Itoa(region.Calls))
		if all = append(all, r); r.baseline().best.seconds >= float64(max(region.Calls, 1)) {
			long = append(long, r)
		}
	}
	for n, rows := range [][]row{all, long} {
		if len(rows) > 0 {
			fmt.Fprintf(out, "Geometric mean over %s: %s\n", fmt.Sprintf([]string{"all %d", "the %d with a second or more in each call"}[n], len(rows)),
				ratio(geometricMean(rows, func(r row) float64 { return r.overGCC(r.last()) })))
		}
	}
	return errors.Join(failures...)
}

var usualSize = regexp.MustCompile(`\(default (\d+)\)`)

// enlarge gives a build the size at which its kernel takes one processor about the seconds that were asked for, and returns that.
func (w *workspace) enlarge(ctx context.Context, built *trial, name string) int {
	const tries, mostGrowth, mostBytes = 4, 16, 1.5e9
	_, _, usage := w.execute(ctx, append(slices.Clip(built.command), "?"))
	match := usualSize.FindStringSubmatch(fmt.Sprint(usage))
	if match == nil {
		built.err = errors.Join(built.err, fmt.Errorf("%s does not say its usual size", name))
		return 0
	}
	size, _ := strconv.Atoi(match[1])
	built.command = append(built.command, match[1])
	var last sample
	for try, growth := 0, 1.0; try < tries && w.seconds > 0; try++ {
		alone := &trial{command: append([]string{"env", "OMP_NUM_THREADS=1"}, built.command...)}
		if w.runOnce(ctx, alone) != nil || alone.best.seconds >= w.seconds || alone.best.bytes >= mostBytes {
			break
		}
		power := 3.0 // of the size, in the operations
		if try > 0 {
			power = max(math.Log(alone.best.operations/last.operations)/math.Log(growth), 1)
		}
		last, growth = alone.best, math.Pow(min(1.2*w.seconds/alone.best.seconds, mostGrowth, 1.2*mostBytes/alone.best.bytes), 1/power)
		size = int(math.Ceil(growth * float64(size)))
		built.command[1] = strconv.Itoa(size)
	}
	return size
}

// tracedRegion is a line of a program's trace.
type tracedRegion struct {
	Ran     string
	Calls   int
	Seconds float64
}

// longestRegion returns the parallel region that took most time.
func longestRegion(trace string) (longest tracedRegion) {
	text, _ := os.ReadFile(trace) // a program without regions writes none
	for line := range bytes.Lines(text) {
		var region tracedRegion
		if json.Unmarshal(line, &region) == nil && region.Seconds > longest.Seconds {
			longest = region
		}
	}
	return longest
}
