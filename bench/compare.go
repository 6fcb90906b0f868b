package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
)

// roundingTolerance bounds the relative change in a result's magnitude between builds that
// fuse different multiply-adds. It is wide enough for programs in float.
const roundingTolerance = 1e-4

// exactFlag leaves a compiler no freedom to round.
const exactFlag = "-ffp-contract=off"

// inexactCall matches a call that a device may round in its own way.
var inexactCall = regexp.MustCompile(`\b(exp|log|log10|pow|sin|cos|tanh?|cbrt)f?\(`)

// comparePrograms prints the table of programs. Its error lists the failures of heddle and gcc.
func (w *workspace) comparePrograms(ctx context.Context, out io.Writer, limits ceilings) error {
	if len(w.programs) == 0 {
		return nil
	}
	t := table{out: out, options: w.options, limits: limits}
	t.printHeader()
	var failures []error
	for _, name := range w.programs {
		r := w.timeProgram(ctx, name)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for _, trial := range r.trials {
			if trial.err != nil && (trial.name == gcc || trial.name == heddle) {
				failures = append(failures, fmt.Errorf("%s failed on %s", trial.name, name))
			}
		}
		t.add(r)
	}
	t.printFooter()
	return errors.Join(failures...)
}

func (w *workspace) timeProgram(ctx context.Context, name string) row {
	source := fmt.Sprintf(cSource, name)
	r := row{program: name}
	for _, t := range w.tools {
		r.trials = append(r.trials, w.build(ctx, t, source))
	}
	w.race(ctx, w.runs, r.trials...)
	r.rejectWrongResults()
	text, _ := sources.ReadFile(source)
	if w.hasHeddle() && r.last().err == nil && (w.backend == onThreads || !inexactCall.Match(text)) {
		r.last().err = w.checkBits(ctx, plainGCC, w.heddle, source)
	}
	return r
}

// checkBits compares heddle's result with the plain compiler's, in builds that leave neither any freedom to round.
func (w *workspace) checkBits(ctx context.Context, plain, ours tool, source string) error {
	want, got := w.build(ctx, plain.with(exactFlag), source), w.placed(w.build(ctx, ours.with(exactFlag), source))
	w.race(ctx, 1, want, got)
	for _, t := range []*trial{want, got} {
		if t.err != nil {
			return fmt.Errorf("%s with %s: %w", t.name, exactFlag, t.err)
		}
	}
	if got.best.digest != want.best.digest {
		return fmt.Errorf("with %s the bits differ from %s's: digest %s, not %s", exactFlag, plain.name, got.best.digest, want.best.digest)
	}
	return nil
}

// A row is one program under each tool, in the order of chooseTools.
type row struct {
	program string
	trials  []*trial
}

func (r row) baseline() *trial { return r.trials[0] }
func (r row) last() *trial     { return r.trials[len(r.trials)-1] }

// rejectWrongResults fails each trial whose result differs from gcc's by more than rounding.
func (r row) rejectWrongResults() {
	if r.baseline().err != nil {
		return
	}
	want := r.baseline().best.magnitude
	for _, t := range r.trials {
		if t.err == nil && !near(t.best.magnitude, want, roundingTolerance) {
			t.err = fmt.Errorf("wrong result: magnitude %g, where %s's is %g", t.best.magnitude, r.baseline().name, want)
		}
	}
}

// counted returns the run that stands for t: its best, or gcc's if it failed.
func (r row) counted(t *trial) sample {
	if t.err != nil {
		return r.baseline().best
	}
	return t.best
}

func (r row) overGCC(t *trial) float64 {
	return r.baseline().best.seconds / r.counted(t).seconds
}

// overBestPeer returns the last tool's speed-up over the fastest of the others, gcc included.
func (r row) overBestPeer() float64 {
	best := 1.0
	for _, t := range r.trials[:len(r.trials)-1] {
		best = max(best, r.overGCC(t))
	}
	return r.overGCC(r.last()) / best
}
