package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"sync"
	"time"

	"heddle/internal/driver"
	"heddle/internal/plan"
	"heddle/internal/report"
	"heddle/internal/standin"
	"heddle/internal/toolchain"
	"heddle/internal/tuning"
	"heddle/runtime"
)

const (
	// leastTunedShare is that of all regions' time, below which one is not searched.
	leastTunedShare = 0.02
	// mostBuilds bounds those at once, since each is timed in a run of its own.
	mostBuilds = 4
)

// Tuner searches the knobs of a program's regions. Each build tries a setting for every region.
type Tuner struct {
	Program  Program
	Options  driver.Options
	Workload Workload
	// Known is what earlier searches found.
	Known *tuning.File
	Log   io.Writer
	// Progress is called after each round of builds.
	Progress func()

	// Tried counts the builds that were timed.
	Tried int
	// Faults describe the settings under which the program did something else.
	Faults []string

	dir      string
	standard string // the program as heddle would build it
	outputs  baseline
	searches []*search
}

// search is that of one region, with the places that have its text.
type search struct {
	*tuning.Search
	spans []report.Span
}

// Entries returns the best so far. A region keeps what was known of it until that has been timed again.
func (t *Tuner) Entries() (entries []tuning.Entry) {
	for _, s := range t.searches {
		old := cmp.Or(t.Known.Find(s.Key, s.Device), &tuning.Entry{})
		if _, timed := s.Time(old.Knobs); timed {
			entries = append(entries, s.Entry)
		}
	}
	return entries
}

// Search goes on until the context ends, or it has nothing left to try.
func (t *Tuner) Search(ctx context.Context) (err error) {
	if t.dir, err = toolchain.ScratchDir(); err != nil {
		return err
	}
	defer os.RemoveAll(t.dir)
	if err := t.start(ctx); errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errors.New("the budget ended before the program had been built and run twice; if it does not hang, raise --budget, or give it a smaller input")
	} else if err != nil {
		return err
	}
	for more := true; more && err == nil; t.Progress() {
		more, err = t.round(ctx)
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // that is how a search ends
	}
	return err
}

// start builds the program as heddle would, and finds the regions that are worth a search.
func (t *Tuner) start(ctx context.Context) error {
	t.Program, _ = t.Program.withLevel()
	t.Options.TuningFile = ""
	if err := t.Options.Prepare(ctx, driver.Compile, t.Program.Units); err != nil {
		return err
	}
	describing := t.Options
	describing.Profile = t.dir
	var building sync.WaitGroup
	var err, otherErr error
	building.Go(func() {
		_, _, otherErr = t.Program.buildParallel(ctx, filepath.Join(t.dir, "described"), describing, io.Discard, io.Discard)
	})
	t.standard, _, err = t.Program.buildParallel(ctx, filepath.Join(t.dir, "standard"), t.Options, t.Log, t.Log)
	building.Wait()
	if err := cmp.Or(err, otherErr); err != nil {
		return err
	}
	var trace []report.Region
	for range rounds {
		if trace, err = t.runStandard(ctx); err != nil {
			return err
		}
	}
	if first := t.outputs[0]; first.code != 0 { // some programs succeed that way
		fmt.Fprintf(t.Log, "heddle: the program may have failed: it ends with %s%s\n", first.status, first.lastWords())
	}
	if _, compared := t.outputs.skipped(); compared == 0 {
		return errors.New("no line of the program's output is the same in two runs, so a wrong result would go unseen; make it print its results")
	}
	return t.findRegions(ctx, trace)
}

func (t *Tuner) findRegions(ctx context.Context, trace []report.Region) error {
	records, err := standin.Records(t.dir)
	if err != nil {
		return err
	}
	device, err := tuning.Device(ctx, t.Options.Remote)
	if err != nil {
		return err
	}
	total := 0.0
	for _, r := range trace {
		total += r.Seconds
	}
	slices.SortFunc(records, func(a, b standin.Record) int { return cmp.Compare(a.File, b.File) })
	t.Program.unchanged = filepath.Dir(t.standard)
	for _, record := range records {
		for _, r := range record.Regions {
			settings := slices.DeleteFunc(r.Settings, func(s plan.Setting) bool {
				_, fixed := t.Options.Knobs[s.Name]
				return fixed
			})
			seconds := secondsIn(trace, r.Span)
			if len(settings) == 0 || seconds <= leastTunedShare*total {
				continue
			}
			at := slices.IndexFunc(t.searches, func(s *search) bool { return s.Key == r.Key })
			if at < 0 {
				entry := tuning.Entry{Key: r.Key, Device: device, Backend: t.Options.Backend(), File: r.File, Line: r.Line, Function: r.Function}
				at, t.searches = len(t.searches), append(t.searches, &search{Search: tuning.NewSearch(entry, settings, t.Known)})
			}
			t.searches[at].spans, t.searches[at].Seconds = append(t.searches[at].spans, r.Span), t.searches[at].Seconds+seconds
			t.Program.changing = append(t.Program.changing, record.File)
		}
	}
	if len(t.searches) == 0 {
		return errors.New("no parallel region ran, so there is nothing to tune; 'heddle profile' says where the time goes")
	}
	return nil
}

// secondsIn leaves out the start of a device, and building kernels, which the first region to run pays for.
func secondsIn(trace []report.Region, spans ...report.Span) (seconds float64) {
	for _, r := range trace {
		if slices.Contains(spans, r.Span) {
			seconds += r.Seconds - r.StartSeconds
		}
	}
	return seconds
}

func (t *Tuner) run(ctx context.Context, program string) (run, []report.Region, error) {
	w, path := t.Workload, program+".trace"
	if program != t.standard { // a poor setting must not eat the budget
		w.Timeout = 5*t.outputs[len(t.outputs)-1].elapsed + 2*time.Second
	}
	w.env = append(slices.Clip(w.env), runtime.TraceVariable+"="+path)
	r, err := t.Program.run(ctx, program, w, t.Options)
	if err != nil {
		return r, nil, err
	}
	trace, err := readTrace(path)
	if errors.Is(err, os.ErrNotExist) { // it has no region
		err = nil
	}
	return r, trace, err
}

func (t *Tuner) runStandard(ctx context.Context) ([]report.Region, error) {
	r, trace, err := t.run(ctx, t.standard)
	if err == nil && r.crashed {
		err = r.failure()
	}
	if err == nil {
		t.outputs, err = t.outputs.with(r)
	}
	return trace, err
}

// candidate is a build with new settings for some regions.
type candidate struct {
	knobs   map[*search]plan.Knobs
	program string
	err     error
}

// round builds some candidates at once and then times them. It reports whether there were any.
func (t *Tuner) round(ctx context.Context) (bool, error) {
	dir, err := os.MkdirTemp(t.dir, "round")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	var candidates []*candidate
	var building sync.WaitGroup
	for n := range min(goruntime.GOMAXPROCS(0), mostBuilds) {
		c, options := &candidate{knobs: map[*search]plan.Knobs{}}, t.Options
		options.Tuning = map[string]tuning.Entry{}
		for _, s := range t.searches {
			if knobs := s.Next(); knobs != nil {
				c.knobs[s], options.Tuning[s.Key] = knobs, tuning.Entry{Knobs: knobs}
			}
		}
		if len(c.knobs) > 0 {
			candidates = append(candidates, c)
			building.Go(func() {
				c.program, _, c.err = t.Program.buildParallel(ctx, filepath.Join(dir, fmt.Sprint(n)), options, io.Discard, t.Log)
			})
		}
	}
	building.Wait()
	for _, c := range candidates {
		if c.err != nil {
			return false, c.err
		}
		if err := t.try(ctx, c); err != nil {
			return false, err
		}
	}
	return len(candidates) > 0, nil
}

// try runs a candidate in turn with the standard build, for as long as it promises a gain in some region.
func (t *Tuner) try(ctx context.Context, c *candidate) error {
	times, defaults := map[*search][]float64{}, map[*search][]float64{}
	for turn, promising := 0, true; turn < tuning.MostTurns && promising; turn++ {
		standard, err := t.runStandard(ctx)
		if err != nil {
			return err
		}
		r, trace, err := t.run(ctx, c.program)
		if errors.As(err, new(timeoutError)) {
			return nil
		}
		if err != nil {
			return err
		}
		if differs, err := t.differs(ctx, c, r); differs || err != nil {
			return err
		}
		promising = false
		for s := range c.knobs {
			// A region that is gone has left its work to others.
			if own, usual := secondsIn(trace, s.spans...), secondsIn(standard, s.spans...); own > 0 && usual > 0 {
				times[s], defaults[s] = append(times[s], own), append(defaults[s], usual)
				s.Seconds = min(s.Seconds, usual)
				promising = promising || !tuning.Suffice(times[s], defaults[s]) && s.Promises(slices.Min(times[s])/slices.Min(defaults[s]))
			}
		}
	}
	t.Tried++
	for s, own := range times {
		s.Judge(c.knobs[s], own, defaults[s])
	}
	return nil
}

// differs reports whether a run did something else than the standard build does, and records that as a fault.
func (t *Tuner) differs(ctx context.Context, c *candidate, r run) (bool, error) {
	for len(t.outputs) < maxSerialRuns && len(t.outputs.differences([]run{r})) > 0 {
		if _, err := t.runStandard(ctx); err != nil {
			return false, err
		}
	}
	differences := t.outputs.differences([]run{r})
	if len(differences) == 0 {
		return false, nil
	}
	d := differences[0]
	fault := fmt.Sprintf("%s differs:\n  usually: %s\n  tuned:   %s", d.Where, show(d.Serial, 0), show(d.Parallel, 0))
	for _, s := range t.searches {
		if c.knobs[s] != nil {
			fault += fmt.Sprintf("\n  %s had --knob=%s", s.spans[0], c.knobs[s])
		}
	}
	t.Faults = append(t.Faults, fault)
	return true, nil
}

// MayRoundOtherwise reports whether the user's flags let another plan move last bits.
func (t *Tuner) MayRoundOtherwise() bool {
	return t.Options.Reassociate || slices.ContainsFunc(t.Program.Units, func(u toolchain.Unit) bool {
		target, err := u.Target()
		fuses := target.Defines("__FMA__") || target.Defines("__aarch64__")
		return err == nil && (fuses && !target.NoContraction || target.Defines("__FAST_MATH__") || u.Fortran != "" && u.Dialect().Eagerly)
	})
}
