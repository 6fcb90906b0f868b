// Package runtime holds the C that heddle pastes ahead of a user's file.
// docs/runtime.md describes it, and c/team.h is the interface that generated code calls.
package runtime

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"regexp"
	"strings"
)

//go:embed c
var files embed.FS

// text joins files of the directory c, whose names have blanks between them.
func text(names string) string {
	var parts []string
	for name := range strings.FieldsSeq(names) {
		part, err := files.ReadFile("c/" + name)
		if err != nil {
			panic(err)
		}
		parts = append(parts, string(part))
	}
	return strings.Join(parts, "\n")
}

// versioned names a text's weak symbols after a hash, so that only identical runtimes share state.
func versioned(text, hashed string) string {
	hash := sha256.Sum256([]byte(hashed))
	return strings.Replace(text, `.VERSION."`, fmt.Sprintf(`.v%x."`, hash[:4]), 1)
}

// Kernel defines the operations and macros that guards and kernels use.
var Kernel = text("kernel.h")

// Team returns the thread runtime of `heddle cc`, not yet preprocessed.
func Team() string {
	team := text("system.h team.h common.c context.c memory.c trace.c openmp.c crew.c launch.c pace.c trial.c team.c")
	return versioned(team, team)
}

// ForLight comes before Team in a program that is linked with Light.
const ForLight = "#define HEDDLE_LIGHT\n"

// Light returns the OpenMP runtime on lightweight threads, as one file.
func Light() string {
	return text(`light/prelude.h system.h context.c light/light.h light/memory.c light/cores.c light/settings.c light/modules.c
		light/sleep.c light/deque.c light/wait.c light/fiber.c light/schedule.c light/rescue.c
		light/node.c light/depend.c light/task.c light/barrier.c
		light/worker.c light/monitor.c light/team.c light/group.c light/loop.c light/taskloop.c light/lock.c light/api.c`)
}

// Plain returns the same interface on plain OpenMP, for the output of `heddle parallelize`.
func Plain() string { return text("team.h common.c plain.c") }

// remote returns a runtime for workers with their own memory, from files of a directory. It follows Team and Kernel.
func remote(dir, names string) string {
	all := text("remote/array.h remote/box.c remote/libc.c remote/move.c remote/mapped.c " + dir + strings.ReplaceAll(names, " ", " "+dir))
	return versioned(all, Team()+all)
}

// Device returns the runtime for devices with the driver "cuda" or "opencl".
func Device(driver string) string {
	return remote("device/", "device.h state.c "+driver+".c choose.c cache.c copy.c pieces.c round.c chunks.c nvtx.c run.c")
}

// Ranks returns the runtime for MPI.
func Ranks() string {
	return remote("ranks/", "ranks.h state.c mpi.c boxes.c mirror.c messages.c ledger.c deal.c survey.c step.c cost.c warm.c run.c start.c")
}

// DeviceLister returns a whole program that lists a driver's devices. If it finds none, it may say why on standard error.
func DeviceLister(driver string) string {
	return Team() + Kernel + Device(driver) + text("device/list.c")
}

// Probe returns one of the C files with which `heddle profile` measures: sampler, ceilings or device.
func Probe(name string) string { return text("probes/" + name + ".c") }

// Dialect returns what kernels for a driver are written in.
func Dialect(driver string) string { return text("dialect/" + driver + ".h dialect/common.h") }

// TraceVariable names the file that a program writes its trace to.
const TraceVariable = "HEDDLE_TRACE"

// Mark is a string that every program holding Team has, even when stripped.
const Mark = TraceVariable

// OpenMPEntries returns the symbols of an OpenMP runtime that Team refers to.
// The references are weak, so a static link must ask for them to pull them out of an archive.
func OpenMPEntries() []string {
	var entries []string
	for _, match := range regexp.MustCompile(`HEDDLE_OPTIONAL\("(\w+)"\)`).FindAllStringSubmatch(text("openmp.c"), -1) {
		entries = append(entries, match[1])
	}
	return entries
}
