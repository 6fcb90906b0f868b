package tuning

import (
	"cmp"
	"maps"
	"slices"

	"heddle/internal/plan"
)

// region is the entries of one region, with the settings that were timed in all of them.
type region struct {
	entries []Entry
	common  []plan.Knobs
	chosen  plan.Knobs
}

func (f *File) regions() (regions []*region) {
	for _, e := range f.Entries {
		if e.Device == Portable || e.Seconds <= 0 {
			continue
		}
		at := slices.IndexFunc(regions, func(r *region) bool { return r.entries[0].Key == e.Key })
		if at < 0 {
			at, regions = len(regions), append(regions, &region{common: []plan.Knobs{{}}})
			for _, t := range e.Trials {
				regions[at].common = append(regions[at].common, t.Knobs)
			}
		}
		r := regions[at]
		r.entries = append(r.entries, e)
		r.common = slices.DeleteFunc(r.common, func(knobs plan.Knobs) bool {
			_, tried := e.Time(knobs)
			return !tried
		})
	}
	return regions
}

// secondsWith takes a trial that seems to beat the device's own choice to have done so within the noise.
func (e Entry) secondsWith(knobs plan.Knobs) float64 {
	time, _ := e.Time(knobs)
	own, _ := e.Time(e.Knobs)
	return e.Seconds * max(time, own)
}

// totals returns the time of all regions on each device.
func totals(regions []*region, knobs func(*region, Entry) plan.Knobs) map[string]float64 {
	seconds := map[string]float64{}
	for _, r := range regions {
		for _, e := range r.entries {
			seconds[e.Device] += e.secondsWith(knobs(r, e))
		}
	}
	return seconds
}

// losses returns, for each device, how much longer the regions take as chosen than under its own knobs. It is 0.1 for a tenth.
func losses(regions []*region) map[string]float64 {
	all := totals(regions, func(r *region, _ Entry) plan.Knobs { return r.chosen })
	for device, own := range totals(regions, ownChoice) {
		all[device] = all[device]/own - 1
	}
	return all
}

func ownChoice(_ *region, e Entry) plan.Knobs { return e.Knobs }

// worstFirst returns losses in the order in which two choices are compared.
func worstFirst(regions []*region) []float64 {
	all := slices.Sorted(maps.Values(losses(regions)))
	slices.Reverse(all)
	return all
}

// improve gives a region the setting that is best for all the regions, and reports whether that is another.
func (r *region) improve(all []*region) (changed bool) {
	for _, knobs := range r.common {
		before, old := worstFirst(all), r.chosen
		if r.chosen = knobs; slices.Compare(worstFirst(all), before) < 0 {
			changed = true
		} else {
			r.chosen = old
		}
	}
	return changed
}

// weigh gives each region the setting with the least weighted sum of the devices' times.
func weigh(regions []*region, weights map[string]float64) {
	for _, r := range regions {
		cost := func(knobs plan.Knobs) (sum float64) {
			for _, e := range r.entries {
				sum += weights[e.Device] * e.secondsWith(knobs)
			}
			return sum
		}
		r.chosen = slices.MinFunc(r.common, func(a, b plan.Knobs) int { return cmp.Compare(cost(a), cost(b)) })
	}
}

// settle changes one region at a time, while that lessens the worst loss.
func settle(regions []*region) {
	for changed := true; changed; {
		changed = false
		for _, r := range regions {
			changed = r.improve(regions) || changed
		}
	}
}

// MakePortable adds an entry for each region that serves all devices, and returns the loss on each.
// The combinations are too many to try, so it weighs the devices, ever more heavily those that lose, and keeps the best outcome.
func (f *File) MakePortable() map[string]float64 {
	const rounds = 30
	regions, weights := f.regions(), map[string]float64{}
	for device, seconds := range totals(regions, ownChoice) {
		weights[device] = 1 / seconds
	}
	var least []float64
	best := map[*region]plan.Knobs{}
	for range rounds {
		weigh(regions, weights)
		for device, loss := range losses(regions) {
			weights[device] *= 1 + min(5*loss, 1)
		}
		if settle(regions); least == nil || slices.Compare(worstFirst(regions), least) < 0 {
			least = worstFirst(regions)
			for _, r := range regions {
				best[r] = r.chosen
			}
		}
	}
	for _, r := range regions {
		e := r.entries[0]
		r.chosen = best[r]
		f.Merge(Entry{Key: e.Key, Device: Portable, Backend: e.Backend, File: e.File, Line: e.Line, Function: e.Function, Knobs: r.chosen})
	}
	return losses(regions)
}
