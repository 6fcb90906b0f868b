package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
)

// openMPSource is where the programs with directives of their own lie.
const openMPSource = "openmp/%s.c"

// compareRuntimes times heddle's OpenMP runtime beside libgomp and libomp, and then under the loops that heddle finds.
func (w *workspace) compareRuntimes(ctx context.Context, out io.Writer) error {
	light := w.heddle.with("--runtime=light")
	fmt.Fprintf(out, "Threads: %d. Runs: best of %d. Milliseconds in the kernel.\n", w.threads, w.runs)
	withOpenMP := []tool{w.heddle.with("-fopenmp"), {name: "clang", command: []string{"clang-22", "-fopenmp"}}, light.with("-fopenmp")}
	return errors.Join(
		w.raceLast(ctx, out, openMPSource, w.handWritten, withOpenMP, "libgomp", "libomp", "light"),
		w.raceLast(ctx, out, cSource, w.programs, []tool{w.heddle, light}, "libgomp", "light"))
}

// raceLast prints a table in which the last tool is set against the fastest of the others.
func (w *workspace) raceLast(ctx context.Context, out io.Writer, source string, programs []string, tools []tool, titles ...string) error {
	if len(programs) == 0 {
		return nil
	}
	overBest := func(r row) float64 {
		var others []float64
		for _, t := range r.trials[:len(r.trials)-1] {
			others = append(others, t.best.seconds)
		}
		return slices.Min(others) / r.last().best.seconds
	}
	fmt.Fprintln(out)
	printLine(out, "program", append(titles, "over best")...)
	var rows []row
	for _, name := range programs {
		r := row{program: name}
		for _, t := range tools {
			r.trials = append(r.trials, w.build(ctx, t, fmt.Sprintf(source, name)))
		}
		w.race(ctx, w.runs, r.trials...)
		r.rejectWrongResults()
		var cells []string
		for n, t := range r.trials {
			if t.err != nil {
				return fmt.Errorf("%s on %s: %w", name, titles[n], t.err)
			}
			cells = append(cells, milliseconds(t))
		}
		rows = append(rows, r)
		printLine(out, name, append(cells, ratio(overBest(r)))...)
	}
	printLine(out, "geometric mean", append(make([]string, len(tools)), ratio(geometricMean(rows, overBest)))...)
	return nil
}
