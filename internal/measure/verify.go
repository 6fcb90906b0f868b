package measure

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"heddle/internal/backend/remote"
	"heddle/internal/driver"
	"heddle/internal/toolchain"
	"heddle/runtime"
)

const (
	// Two serial runs show which lines vary. Two parallel runs give a race a second chance.
	rounds = 2
	// A rounded timing can repeat by chance, so a difference is believed only after this many serial runs.
	maxSerialRuns = 5
)

// Verdict is the result of Verify.
type Verdict struct {
	Rewritten        bool           // whether heddle changed any source
	IdleBackend      remote.Backend // the back end for devices or ranks, if nothing ran on it
	OneRank          bool           // the job had no other rank to give work to
	Status           string
	Compared         int // lines
	Skipped          []Skipped
	Differences      []Difference
	Serial, Parallel time.Duration // of the fastest runs
}

// Verify builds the program both ways, runs both, and compares their output and status.
// The compiler's messages and heddle's go to log.
func Verify(ctx context.Context, p Program, options driver.Options, w Workload, log io.Writer) (Verdict, error) {
	dir, err := toolchain.ScratchDir()
	if err != nil {
		return Verdict{}, err
	}
	defer os.RemoveAll(dir)

	p, added := p.withLevel()
	if added {
		fmt.Fprintf(log, "heddle: the flags have no -O, so both programs are built with %s\n", defaultLevel)
	}
	serial, err := p.buildSerial(ctx, filepath.Join(dir, "serial"), log)
	if err != nil {
		return Verdict{}, err
	}
	parallel, rewritten, err := p.buildParallel(ctx, filepath.Join(dir, "parallel"), options, log)
	if err != nil {
		return Verdict{}, err
	}
	trace, other := cmp.Or(os.Getenv(runtime.TraceVariable), filepath.Join(dir, "trace")), w
	if options.Remote != "" {
		other.env = []string{runtime.TraceVariable + "=" + trace}
	}
	if options.Remote == remote.MPI {
		other = other.onRanks(parallel)
	}
	verdict, err := compare(
		func() (run, error) { return w.run(ctx, serial) },
		func() (run, error) { return other.run(ctx, parallel) })
	verdict.Rewritten, verdict.OneRank = rewritten, options.Remote == remote.MPI && w.Ranks == 1
	if lines, _ := os.ReadFile(trace); !bytes.Contains(lines, fmt.Appendf(nil, `"ran":%q`, options.Remote)) {
		verdict.IdleBackend = options.Remote
	}
	return verdict, err
}

// compare runs the programs in turn, so that a change in the machine's load falls on both.
func compare(runSerial, runParallel func() (run, error)) (Verdict, error) {
	var serial baseline
	var parallel []run
	for len(serial) < rounds || len(serial) < maxSerialRuns && len(serial.differences(parallel)) > 0 {
		r, err := runSerial()
		if err != nil {
			return Verdict{}, err
		}
		if serial, err = serial.with(r); err != nil {
			return Verdict{}, err
		}
		if len(parallel) < rounds {
			if r, err = runParallel(); err != nil {
				return Verdict{}, err
			}
			parallel = append(parallel, r)
		}
	}
	v := Verdict{Status: serial[0].status, Differences: serial.differences(parallel), Serial: fastest(serial), Parallel: fastest(parallel)}
	v.Skipped, v.Compared = serial.skipped()
	return v, nil
}
