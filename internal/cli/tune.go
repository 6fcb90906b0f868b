package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"heddle/internal/measure"
	"heddle/internal/report"
	"heddle/internal/tuning"
)

// tuneFlags are those that only tune has.
type tuneFlags struct {
	budget   time.Duration
	merge    []string
	portable bool
}

func newTune() *cobra.Command {
	tuner := measure.Tuner{Log: os.Stderr}
	var own tuneFlags
	var workload workloadFlags
	cmd := &cobra.Command{
		Use:   "tune [OPTIONS] --tuning=FILE [FILE... [-- FLAGS]]",
		Short: "Search for the fastest knobs of each region, and save them",
		Example: `  heddle tune --budget=60s --tuning=solver.json solver.c --args=2000 -- -O2
  heddle cc --tuning=solver.json -O2 solver.c
  heddle tune --tuning=solver.json --merge=from_cluster.json --portable`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			path := tuner.Options.TuningFile
			if path == "" || own.budget <= 0 {
				return usagef("tune needs --tuning=FILE, for its results, and a --budget above 0")
			}
			if err := own.mergeInto(path); err != nil {
				return err
			}
			if len(args) > 0 || own.merge == nil && !own.portable {
				if tuner.Workload, err = workload.workload(); err != nil {
					return err
				}
				if tuner.Program, err = parseProgram(cmd, args); err != nil {
					return err
				}
				if err := interruptibly(cmd.Context(), func(ctx context.Context) error { return own.search(ctx, &tuner, path) }); err != nil {
					return err
				}
			}
			if own.portable {
				return makePortable(path)
			}
			return nil
		},
	}
	addOptions(cmd.Flags(), &tuner.Options)
	workload.declare(cmd.Flags())
	cmd.Flags().Lookup("tuning").Usage = "the `FILE` that gets the results, beside any that it has"
	cmd.Flags().DurationVar(&own.budget, "budget", 20*time.Second, "stop after `TIME`")
	cmd.Flags().StringSliceVar(&own.merge, "merge", nil, "first take in the entries of other tuning `FILES`")
	cmd.Flags().BoolVar(&own.portable, "portable", false, "then pick the knobs that lose least on the worst of the devices measured")
	return cmd
}

// update adds entries to a file, which is read afresh since another search may share it.
func update(path string, entries []tuning.Entry) error {
	file, err := tuning.ReadOrStart(path)
	if err != nil || len(entries) == 0 {
		return err
	}
	file.Merge(entries...)
	return file.Write(path)
}

func (f tuneFlags) mergeInto(path string) error {
	var entries []tuning.Entry
	for _, name := range f.merge {
		other, err := tuning.Read(name)
		if err != nil {
			return err
		}
		entries = append(entries, other.Entries...)
	}
	return update(path, entries)
}

func (f tuneFlags) search(ctx context.Context, tuner *measure.Tuner, path string) (err error) {
	if tuner.Known, err = tuning.ReadOrStart(path); err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(ctx, f.budget)
	defer stop()
	start, onTerminal := time.Now(), wantsColour(os.Stderr)
	bar := progressbar.NewOptions64(f.budget.Milliseconds(), progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(onTerminal),
		progressbar.OptionSetDescription("building"), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
	var saveErr error
	tuner.Progress = func() {
		if saveErr = update(path, tuner.Entries()); saveErr != nil {
			stop()
		}
		state := fmt.Sprintf("%s timed, best %.2fx", report.Count(tuner.Tried, "build"), gain(tuner.Entries()...))
		if !onTerminal {
			fmt.Fprintf(os.Stderr, "heddle: %.0f s: %s\n", time.Since(start).Seconds(), state)
		}
		bar.Describe(state)
		_ = bar.Set64(min(time.Since(start), f.budget).Milliseconds()) // only a terminal that has gone can fail it
	}
	err = tuner.Search(ctx)
	if _ = bar.Finish(); err != nil || saveErr != nil {
		return withoutCompilersWords(errors.Join(err, saveErr))
	}
	for _, e := range tuner.Entries() {
		result := "heddle's own choice stands"
		if len(e.Knobs) > 0 {
			result = fmt.Sprintf("%.2fx with %s", gain(e), e.Knobs)
		}
		fmt.Printf("%s:%d in %s: %.3f s, %s tried: %s\n", report.Printable(e.File), e.Line, e.Function, e.Seconds, report.Count(len(e.Trials), "setting"), result)
	}
	fmt.Printf("speed-up of these regions: %.2fx; build with --tuning=%s\n", gain(tuner.Entries()...), path)
	return reportFaults(tuner)
}

// gain returns the speed-up of some regions together.
func gain(entries ...tuning.Entry) float64 {
	var before, after float64
	for _, e := range entries {
		time, _ := e.Time(e.Knobs)
		before, after = before+e.Seconds, after+e.Seconds*time
	}
	if after == 0 {
		return 1
	}
	return before / after
}

func reportFaults(tuner *measure.Tuner) error {
	if len(tuner.Faults) == 0 {
		return nil
	}
	dropped := report.Count(len(tuner.Faults), "build")
	if tuner.MayRoundOtherwise() {
		fmt.Fprintf(os.Stderr, "heddle: %s dropped for other output, which your flags allow in last bits; in the first, %s\n", dropped, tuner.Faults[0])
		return nil
	}
	for _, fault := range tuner.Faults {
		fmt.Fprintln(os.Stderr, "WRONG RESULT:", fault)
	}
	return fmt.Errorf("%s dropped for other output. That is a bug in heddle, unless the line holds a timing (see --ignore-lines): please report it", dropped)
}

func makePortable(path string) error {
	file, err := tuning.Read(path)
	if err != nil {
		return err
	}
	losses := file.MakePortable()
	fmt.Println("loss of the portable knobs, against each device's own:")
	for _, device := range slices.Sorted(maps.Keys(losses)) {
		fmt.Printf("  %5.1f%%  %s\n", 100*losses[device], report.Printable(device))
	}
	return file.Write(path)
}
