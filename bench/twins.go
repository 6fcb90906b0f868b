package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
)

// Where the programs of each language lie, with a place for the name.
const (
	cSource       = "programs/%s.c"
	fortranSource = "fortran/%s.f90"
)

var plainGFortran = tool{name: "gfortran", command: []string{"gfortran"}}

// supported returns a Fortran compiler with the files that every twin needs.
func (w *workspace) supported(t tool) tool {
	support := filepath.Join(w.dir, "fortran", "support")
	return t.with("-J", support, filepath.Join(support, "bench.c"), filepath.Join(support, "bench.f90"))
}

// compareTwins times each Fortran program under gfortran and heddle, beside its C twin under heddle.
func (w *workspace) compareTwins(ctx context.Context, out io.Writer) error {
	if w.backend == onRanks {
		fmt.Fprintf(out, "Ranks: %d, of one thread each.", w.threads)
	} else {
		fmt.Fprintf(out, "Threads: %d.", w.threads)
	}
	fmt.Fprintf(out, " Runs: best of %d.\n\nMilliseconds in the kernel:\n", w.runs)
	printLine(out, "program", "gfortran", "heddle, C", "heddle", "speed-up", "of C's speed", "ran")
	plain, ours := w.supported(plainGFortran), w.supported(w.heddleFortran)
	var rows []row
	var failures []error
	for _, name := range w.programs {
		source, trace := fmt.Sprintf(fortranSource, name), filepath.Join(w.dir, name+".trace")
		twin, built := w.placed(w.build(ctx, w.heddle, fmt.Sprintf(cSource, name))), w.placed(w.build(ctx, ours, source))
		built.command = append([]string{"env", "HEDDLE_TRACE=" + trace}, built.command...)
		r := row{name, []*trial{w.build(ctx, plain, source), twin, built}}
		w.race(ctx, w.runs, r.trials...)
		if r.rejectWrongResults(); built.err == nil {
			built.err = w.checkBits(ctx, plain, ours, source)
		}
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if err := errors.Join(r.baseline().err, twin.err, built.err); err != nil {
			printLine(out, name, "*failed")
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
			continue
		}
		rows = append(rows, r)
		printLine(out, name, milliseconds(r.baseline()), milliseconds(twin), milliseconds(built), ratio(r.overGCC(built)), percent(r.ofTwin()), longestRegion(trace).Ran)
	}
	if len(rows) > 0 {
		overPlain := geometricMean(rows, func(r row) float64 { return r.overGCC(r.last()) })
		printLine(out, "geometric mean", "", "", "", ratio(overPlain), percent(geometricMean(rows, row.ofTwin)))
	}
	return errors.Join(failures...)
}

// ofTwin returns the speed of the last trial as a share of the one before.
func (r row) ofTwin() float64 { return r.trials[1].best.seconds / r.last().best.seconds }
