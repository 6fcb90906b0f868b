package driver

import (
	"heddle/internal/backend/gpu"
	"heddle/internal/ir"
	"heddle/internal/isl"
	"heddle/internal/plan"
)

// Under a device's back end a function is walked twice: for threads, and then for the device. A region
// for the device stands around those for threads, which run whenever it does not.

// devicePasses are what a nest goes through in the second walk.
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
	case errno && j.file.Mentions(errnoReaders...):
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
