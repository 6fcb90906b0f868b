package driver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"heddle/internal/ir"
	"heddle/internal/plan"
	"heddle/internal/report"
	"heddle/internal/tuning"
)

// Measured describes a region to `heddle profile` and `heddle tune`.
type Measured struct {
	report.Span
	// Estimated and Single are those of its counts.
	Estimated, Single bool
	// Key names it in a tuning file. It is "" if it only stands behind a region for devices or ranks.
	Key      string
	Settings []plan.Setting
}

func (j *job) measured() (regions []Measured) {
	for _, r := range j.regions {
		if site := r.nest.Site; r.counts != nil {
			m := Measured{File: site.Pos.File, Line: site.Pos.Line, EndLine: site.EndLine, Function: site.Function, Estimated: r.counts.Estimated, Single: r.counts.Single}
			if r.remote == j.Options.Remote {
				m.Key, m.Settings = j.key(r), r.plans[len(r.plans)-1].Settings(j.Options.Reassociate || r.reassociates())
			}
			regions = append(regions, m)
		}
	}
	return regions
}

// reassociates reports whether a pragma lets some loop of the nest regroup its sums.
func (r *candidate) reassociates() bool {
	for loop := range ir.Each[*ir.For](r.model.Body) {
		if loop.Site != nil && loop.Site.Advice.Reassociate {
			return true
		}
	}
	return false
}

// key hashes the user's own words, so that it outlives edits elsewhere, and changes in heddle.
func (j *job) key(r *candidate) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s", cmp.Or(r.remote, "openmp"), r.nest.Site.Function, j.words(r.nest.Site)))
	return fmt.Sprintf("%x", sum[:8])
}

func (o *Options) readTuning(ctx context.Context) error {
	if o.TuningFile == "" {
		return nil
	}
	file, err := tuning.Read(o.TuningFile)
	if err != nil {
		return err
	}
	device, err := tuning.Device(ctx, o.Remote)
	if o.Tuning = file.For(device); len(o.Tuning) == 0 && len(file.Entries) > 0 {
		fmt.Fprintf(os.Stderr, "heddle: %s has nothing for %q, so it is skipped; %s=%q takes another device's entries\n",
			o.TuningFile, device, tuning.DeviceVariable, file.Entries[0].Device)
	}
	return err
}

// optionsFor returns those of a region's plans. The user's own knobs come before the tuning file's.
func (j *job) optionsFor(r *candidate) plan.Options {
	options := j.Options.Options
	if len(j.Options.Tuning) > 0 {
		key := j.key(r)
		j.keys = append(j.keys, key)
		options.Knobs = plan.Knobs{}
		maps.Copy(options.Knobs, j.Options.Tuning[key].Knobs)
		maps.Copy(options.Knobs, j.Options.Knobs)
	}
	return options
}

// staleEntries returns a note on each entry for this file that fits none of its regions.
func (j *job) staleEntries() (notes []string) {
	for _, key := range slices.Sorted(maps.Keys(j.Options.Tuning)) {
		e := j.Options.Tuning[key]
		if len(e.Knobs) > 0 && !slices.Contains(j.keys, key) && filepath.Base(e.File) == filepath.Base(j.file.Name) && e.Backend == j.Options.Backend() {
			notes = append(notes, fmt.Sprintf("%s:%d: the loop in '%s' has changed since it was tuned, so its entry in %s is skipped", e.File, e.Line, e.Function, j.Options.TuningFile))
		}
	}
	return notes
}
