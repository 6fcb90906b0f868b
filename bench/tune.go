package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"

	"heddle/internal/plan"
	"heddle/internal/report"
	"heddle/internal/tuning"
)

// compareTuned times each program as heddle builds it, after `heddle tune`, and after any random search.
func (w *workspace) compareTuned(ctx context.Context, out io.Writer) error {
	fmt.Fprintf(out, "Threads: %d. Runs: best of %d. Budget: %v. Random points: %d.\n\nMilliseconds in the kernel:\n", w.threads, w.runs, w.budget, w.points)
	printLine(out, "program", "heddle", "tuned", "gain", "random", "of random")
	var rows []row
	for _, name := range w.programs {
		r, err := w.tuned(ctx, name)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		rows = append(rows, r)
		cells := []string{milliseconds(r.trials[0]), milliseconds(r.trials[1]), ratio(r.tuningGain())}
		if w.points > 0 {
			cells = append(cells, milliseconds(r.last()), percent(r.last().best.seconds/r.trials[1].best.seconds))
		}
		file, err := tuning.Read(w.tuningFile(name))
		if err != nil {
			return err
		}
		for _, e := range file.Entries {
			if len(e.Knobs) > 0 {
				cells = append(cells, fmt.Sprintf(" line %d: %s", e.Line, e.Knobs))
			}
		}
		printLine(out, name, cells...)
	}
	printLine(out, "geometric mean", "", "", ratio(geometricMean(rows, row.tuningGain)))
	return nil
}

func (r row) tuningGain() float64 { return r.trials[0].best.seconds / r.trials[1].best.seconds }

// ask runs another of heddle's commands on a source.
func (w *workspace) ask(ctx context.Context, source string, command ...string) (string, error) {
	stdout, _, err := w.execute(ctx, slices.Concat(w.heddle.command[:1], command, w.heddle.command[2:], []string{filepath.Join(w.dir, source), "--"}, commonFlags))
	return stdout, err
}

func (w *workspace) tuningFile(name string) string { return filepath.Join(w.dir, name+".json") }

func (w *workspace) tuned(ctx context.Context, name string) (row, error) {
	source, file := fmt.Sprintf(cSource, name), "--tuning="+w.tuningFile(name)
	if _, err := w.ask(ctx, source, "tune", fmt.Sprint("--budget=", w.budget), file); err != nil {
		return row{}, err
	}
	r := row{name, []*trial{w.build(ctx, w.heddle, source), w.build(ctx, w.heddle.with(file), source)}}
	if w.points > 0 {
		best, err := w.searchAtRandom(ctx, source, r.trials[0])
		if err != nil {
			return r, err
		}
		r.trials = append(r.trials, best)
	}
	for _, t := range r.trials { // the run that chose a winner would flatter it
		t.best = sample{}
	}
	w.race(ctx, w.runs, r.trials...)
	return r, errors.Join(r.trials[0].err, r.trials[1].err, r.last().err)
}

// searchAtRandom returns the fastest of many builds that give the usual one's bits. The best few are raced again.
func (w *workspace) searchAtRandom(ctx context.Context, source string, usual *trial) (*trial, error) {
	text, err := w.ask(ctx, source, "explain", "--format=json")
	var verdicts struct{ Loops []report.Loop }
	if err := cmp.Or(err, json.Unmarshal([]byte(text), &verdicts)); err != nil {
		return nil, err
	}
	defaults := plan.Knobs{}
	for _, loop := range verdicts.Loops {
		maps.Copy(defaults, loop.Knobs)
	}
	w.race(ctx, 1, usual)
	random := rand.New(rand.NewPCG(1, 2))
	trials := []*trial{{name: usual.name, command: usual.command, best: usual.best}}
	settings := map[string]bool{} // one that is drawn again is timed once
	for range w.points {
		settings[around(defaults, random).String()] = true
	}
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(settings)), w.threads) {
		built := make([]*trial, len(batch))
		var building sync.WaitGroup
		for n, setting := range batch {
			building.Go(func() { built[n] = w.build(ctx, w.heddle.with("--knob="+setting), source) })
		}
		building.Wait()
		w.race(ctx, 1, built...)
		trials = append(trials, slices.DeleteFunc(built, func(t *trial) bool { return t.err != nil || t.best.digest != usual.best.digest })...)
	}
	byTime := func(a, b *trial) int { return cmp.Compare(a.best.seconds, b.best.seconds) }
	const finalists = 8
	slices.SortFunc(trials, byTime)
	trials = trials[:min(len(trials), finalists)]
	w.race(ctx, w.runs, trials...)
	return slices.MinFunc(trials, byTime), nil
}

// around draws each knob from a quarter to four times its default, evenly in the logarithm.
func around(defaults plan.Knobs, random *rand.Rand) plan.Knobs {
	drawn := plan.Knobs{}
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		for valid := false; !valid; valid = drawn.Check() == nil {
			drawn[name] = int(math.Round(max(float64(defaults[name]), 0.5) * math.Exp2(4*random.Float64()-2)))
		}
	}
	return drawn
}
