package driver

import (
	"slices"

	"heddle/internal/backend/gpu"
	"heddle/internal/backend/remote"
	"heddle/internal/ir"
	"heddle/internal/isl"
	"heddle/internal/plan"
)

// Under a back end for devices or ranks each nest is tried twice: for threads, and then for those. A region for
// them stands around that for threads, which runs whenever it does not.

// rankPasses and devicePasses are what a nest goes through in the second try.
var rankPasses = []pass{
	(*job).admit,
	(*job).describe,
	(*job).planForRanks,
	(*job).place,
}

var devicePasses = []pass{
	(*job).admit,
	(*job).describe,
	(*job).keepsCallersState,
	(*job).planForDevice,
	(*job).place,
}

// keepsCallersState stops a nest whose side effects on the host's thread the program may look at.
func (j *job) keepsCallersState(r *candidate, _ *isl.Solver) *ir.Obstacle {
	floating, errno := r.effects()
	switch {
	case floating && j.testsFlags:
		return &ir.Obstacle{Code: "device-cannot", Message: "it stays on the host, since the file tests floating-point flags, which a device does not raise"}
	case errno && j.readsErrno:
		return &ir.Obstacle{Code: "device-cannot", Message: "it stays on the host, since the file uses errno, which a device's functions do not set"}
	}
	return nil
}

func (j *job) planForDevice(r *candidate, _ *isl.Solver) *ir.Obstacle {
	switch chosen := plan.MakeForDevice(r.model, j.optionsFor(r), j.machines()[0], gpu.Refuses); {
	case chosen == nil:
	case chosen.Loses != nil:
		return chosen.Loses
	default:
		r.plans = []*plan.Plan{chosen}
	}
	return nil
}

func (j *job) planForRanks(r *candidate, _ *isl.Solver) *ir.Obstacle {
	if r.plans = plan.MakeForRanks(r.model, j.optionsFor(r), j.machines()); r.plans == nil {
		return nil
	}
	for _, threads := range j.regions {
		if threads.remote == "" && r.owns(threads.nest.Site) && !j.Options.IgnoreCost {
			r.plans[0].Outdo(threads.plans[0])
		}
	}
	return r.plans[0].Loses
}

// yieldsTo returns the back end of any regions for devices or ranks that a region for threads would keep from running.
func (j *job) yieldsTo(r *candidate) remote.Backend {
	inside := slices.ContainsFunc(r.form.Inlined, func(fn *ir.Func) bool { return fn.Source != "" })
	for _, other := range j.regions {
		switch {
		case other.remote == "":
		case other.owns(r.nest.Site) && other.nest.Site.Span.End >= r.nest.Site.Span.End:
			return ""
		case r.owns(other.nest.Site) || slices.ContainsFunc(r.form.Inlined, func(fn *ir.Func) bool { return fn.Name == other.fn.Name }):
			inside = true
		}
	}
	if !inside || j.Options.Remote == remote.MPI && !j.Options.IgnoreCost { // ranks seldom gain from the loops within a nest that they cannot take
		return ""
	}
	return j.Options.Remote
}
