package driver

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"heddle/internal/toolchain"
)

// ChildArgument is the only argument of a heddle that is to call Serve.
const ChildArgument = "internal-analysis"

// Analysis is the type of Run.
type Analysis func(Request) (Result, error)

// Fault is a failure of heddle itself.
type Fault struct {
	Cause string // one line, with no stack trace
}

func (f *Fault) Error() string {
	return "internal error (" + f.Cause + "); please report it to heddle's authors, with this file's -E output and `heddle --version`"
}

// Strict reports whether HEDDLE_STRICT asks that heddle's own faults be shown in full, and be fatal.
func Strict() bool { return os.Getenv("HEDDLE_STRICT") == "1" }

// reply is what a child sends back. It travels as gob because JSON would
// mangle names that are not UTF-8.
type reply struct {
	Result   Result
	Rejected *toolchain.CompilerError
	Refusal  *Refusal
	Fault    *Fault
}

// Serve answers one request from the parent process.
func Serve(run Analysis) error {
	parent := os.Stdout
	os.Stdout = os.Stderr   // a stray print must not corrupt the reply
	debug.SetGCPercent(400) // little lives long, and the usual setting spends a quarter of the time on it
	var req Request
	if err := gob.NewDecoder(os.Stdin).Decode(&req); err != nil {
		return err
	}
	result, err := run(req)
	r := reply{Result: result}
	if err != nil && !errors.As(err, &r.Rejected) && !errors.As(err, &r.Refusal) {
		r.Fault = &Fault{Cause: firstLine(err.Error())}
	}
	return gob.NewEncoder(parent).Encode(r)
}

// Outcome is the answer for one unit.
type Outcome struct {
	Result
	// Err is a *toolchain.CompilerError if the compiler rejects the unit, a *Refusal if heddle does, and a *Fault if heddle failed.
	Err error
}

// Analyze works on each unit in a child process of its own, since Go cannot
// recover from a stack overflow or a fault in isl. The others are further
// sources of the same program.
func Analyze(ctx context.Context, goal Goal, options Options, units, others []toolchain.Unit) []Outcome {
	outcomes := make([]Outcome, len(units))
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	var running sync.WaitGroup
	for i, unit := range units {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			outcomes[i].Result, outcomes[i].Err = runChild(ctx, Request{
				Goal: goal, Options: options, Unit: unit, Others: slices.Concat(units[:i], units[i+1:], others),
			})
		})
	}
	running.Wait()
	addDirectives(options, outcomes)
	return outcomes
}

func runChild(ctx context.Context, req Request) (Result, error) {
	if err := checkSource(req.Unit); err != nil {
		return Result{}, err
	}
	if req.Goal != Compile { // otherwise the user's own command is the judge
		if err := req.Unit.Check(); err != nil {
			return Result{}, err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return Result{}, err
	}
	var question, answer, trace bytes.Buffer
	if err := gob.NewEncoder(&question).Encode(req); err != nil {
		return Result{}, err
	}
	child := toolchain.Process(ctx, self, ChildArgument)
	child.Stdin, child.Stdout, child.Stderr = &question, &answer, &trace
	if Strict() {
		child.Stderr = io.MultiWriter(&trace, os.Stderr)
	}
	if err := child.Run(); err != nil {
		return Result{}, &Fault{Cause: causeOfDeath(trace.String(), err)}
	}
	var r reply
	switch err := gob.NewDecoder(&answer).Decode(&r); {
	case err != nil:
		return Result{}, &Fault{Cause: "no answer from the analysis"}
	case r.Rejected != nil:
		return Result{}, r.Rejected
	case r.Refusal != nil:
		return Result{}, r.Refusal
	case r.Fault != nil:
		return Result{}, r.Fault
	}
	return r.Result, nil
}

// causeOfDeath picks the headline out of the Go runtime's crash report.
func causeOfDeath(trace string, exit error) string {
	for line := range strings.Lines(trace) {
		for _, prefix := range []string{"panic: ", "fatal error: "} {
			if cause, ok := strings.CutPrefix(line, prefix); ok {
				return firstLine(cause)
			}
		}
		if strings.HasPrefix(line, "SIG") {
			return firstLine(line)
		}
	}
	return exit.Error()
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
