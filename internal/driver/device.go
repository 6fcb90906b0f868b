package driver

import (
	"slices"

	"heddle/internal/backend/gpu"
	"heddle/internal/ir"
	"heddle/internal/isl"
	"heddle/internal/plan"
)

// Under a device's back end each nest is tried twice: for threads, and then for the device. A region for
// the device stands around that for threads, which runs whenever it does not.

// devicePasses are what a nest goes through in the second try.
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
	case floating && j.file.Mentions("fetestexcept", "fegetexceptflag"):
		return &ir.Obstacle{Code: "device-cannot", Message: "it stays on the host, since the file tests floating-point flags, which a device does not raise"}
	case errno && j.readsErrno():
		return &ir.Obstacle{Code: "device-cannot", Message: "it stays on the host, since the file uses errno, which a device's functions do not set"}
	}
	return nil
}

func (j *job) planForDevice(r *candidate, _ *isl.Solver) *ir.Obstacle {
	switch chosen := plan.MakeForDevice(r.model, j.Options.Options, j.machines()[0], gpu.Refuses); {
	case chosen == nil:
	case chosen.Loses != nil:
		return chosen.Loses
	default:
		r.plans = []*plan.Plan{chosen}
	}
	return nil
}

// yieldsTo returns the back end of any regions for a device that a region for threads would keep from running.
func (j *job) yieldsTo(r *candidate) gpu.Dialect {
	inside := slices.ContainsFunc(r.form.Inlined, func(fn *ir.Func) bool { return fn.Source != "" })
	for _, other := range j.regions {
		switch {
		case other.device == "":
		case other.owns(r.nest.Site) && other.nest.Site.Span.End >= r.nest.Site.Span.End:
			return ""
		case r.owns(other.nest.Site) || slices.ContainsFunc(r.form.Inlined, func(fn *ir.Func) bool { return fn.Name == other.fn.Name }):
			inside = true
		}
	}
	if !inside {
		return ""
	}
	return j.Options.Device
}
