package driver

import (
	"cmp"

	"heddle/internal/backend/directive"
	"heddle/internal/backend/remote"
	"heddle/internal/outline"
	"heddle/internal/plan"
	"heddle/internal/report"
	"heddle/internal/source"
	"heddle/internal/toolchain"
	"heddle/internal/tuning"
)

// Goal is what a request asks for.
type Goal int

// The goals.
const (
	Explain     Goal = iota // a verdict on every loop
	Compile                 // preprocessed text for the real compiler
	Parallelize             // the user's source, rewritten for plain OpenMP
)

// Options are the user's choices that shape a plan.
type Options struct {
	plan.Options
	// Remote is set for a back end with devices or ranks.
	Remote remote.Backend
	// Offload is set for one that adds directives for a device.
	Offload directive.Backend
	// Light is set to link heddle's own OpenMP runtime.
	Light bool
	// MPILibrary is set by Prepare.
	MPILibrary string
	// Tuning is set by Prepare to the entries of TuningFile for this device, by their keys.
	TuningFile string
	Tuning     map[string]tuning.Entry
	// Profile is set to a directory in a build for a profile. It gets the verdicts, and regions count their work.
	Profile string
	// Sources are directories whose files may define functions that loops call.
	Sources []string
}

// Backend returns the name of that for threads, devices or ranks.
func (o *Options) Backend() string { return cmp.Or(string(o.Remote), "openmp") }

// Request is one source file to work on.
type Request struct {
	Goal    Goal
	Options Options
	Unit    toolchain.Unit
	// Others are the other sources of the same program, where they are known.
	Others []toolchain.Unit
}

func (r Request) wantsVerdicts() bool { return r.Goal != Compile || r.Options.Profile != "" }

// Result is the answer to a Request.
type Result struct {
	Loops    []report.Loop // unless the goal is Compile without a profile
	Measured []Measured    // for a profile
	toolchain.Rewritten
	// Notes are things that the user of Parallelize should be told, one line each.
	Notes []string
	// Stale has a line for each entry of the tuning file that was skipped.
	Stale []string
	// Unreadable names the place and cause where heddle could not read
	// part of a file that the compiler accepts, one line each.
	Unreadable []string

	// Outline is set for a file that is to get directives, and Woken if their flag also wakes a line of the user's.
	Outline *outline.File
	Woken   source.Pos
}
