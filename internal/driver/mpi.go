package driver

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"

	"heddle/internal/backend/openmp"
	"heddle/internal/backend/remote"
	"heddle/internal/front/c/lex"
	"heddle/internal/front/fortran"
	"heddle/internal/toolchain"
)

// Prepare finds what the back end needs on this machine, and makes sure that it suits the sources.
func (o *Options) Prepare(ctx context.Context, goal Goal, units []toolchain.Unit) error {
	if err := cmp.Or(o.checkDirectives(goal, units), o.readTuning(ctx)); err != nil || o.Remote != remote.MPI {
		return err
	}
	mpi, err := toolchain.FindMPI(ctx)
	if err != nil && goal != Explain {
		return fmt.Errorf("--backend=mpi: %w; %s", err, toolchain.MPIHelp)
	}
	o.MPILibrary = mpi.Library
	var includes []string // so that a file which needs mpicc gets this far
	for _, dir := range mpi.Includes {
		includes = append(includes, "-isystem", dir)
	}
	for _, unit := range units {
		if unit.File == toolchain.StandardInput && unit.Stdin == nil { // not yet read
			continue
		}
		place, name, wrapper := "", "", "HEDDLE_CC=mpicc"
		if unit.Fortran == "" {
			text, _ := unit.Preprocess(includes...) // the compiler will report any error
			place, name = firstMPICall(text)
		} else {
			place, name = fortran.FirstCall(unit, "mpi_")
			wrapper = "HEDDLE_FC=mpif90"
		}
		if name != "" {
			return fmt.Errorf("%s: the program calls %s, but --backend=mpi is for programs that use no MPI themselves; "+
				"leave the option out and set %s, and each rank's loops run on threads", place, name, wrapper)
		}
	}
	return nil
}

var (
	lineMarker  = regexp.MustCompile(`^# (\d+) "(.*)"([ \d]*)`)
	mpiFunction = regexp.MustCompile(`^MPI_[A-Z][a-z]`)
)

// firstMPICall finds a call of MPI in preprocessed text, outside the system's headers.
func firstMPICall(text []byte) (place, name string) {
	file, number, system := "", 0, false
	for line := range bytes.Lines(text) {
		if marker := lineMarker.FindSubmatch(line); marker != nil {
			number, _ = strconv.Atoi(string(marker[1]))
			file, system = string(marker[2]), bytes.Contains(marker[3], []byte("3"))
			continue
		}
		if !system && bytes.Contains(line, []byte("MPI_")) {
			tokens := lex.Scan(line)
			for n := 1; n < len(tokens); n++ {
				if tokens[n].Text == "(" && mpiFunction.MatchString(tokens[n-1].Text) {
					return fmt.Sprintf("%s:%d", file, number), tokens[n-1].Text
				}
			}
		}
		number++
	}
	return "", ""
}

// startsMPI reports whether the file must start MPI, having the program's main.
func (j *job) startsMPI() bool {
	return j.Options.MPILibrary != "" && openmp.Supports(j.target) && j.hasMain
}
