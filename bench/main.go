// Bench times sequential programs under heddle and its peers, checks their
// results, and sets the times against the machine's limits. README.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
)

type options struct {
	programs      []string // names, without an extension
	handWritten   []string // those of the programs with OpenMP of their own
	orders        []int    // of the matrix product
	tools         []tool
	heddle        tool
	heddleFortran tool
	fortran       bool // time the Fortran twins
	runtimes      bool // time heddle's OpenMP runtime
	backend       string
	runs          int
	threads       int
	timeout       time.Duration
	budget        time.Duration // of heddle tune, or 0
	points        int           // of a random search beside it
	seconds       float64       // that a kernel should take on one rank
}

func main() {
	opts, err := parseOptions(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if err := run(opts, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(opts options, out io.Writer) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	w, err := newWorkspace(opts)
	if err != nil {
		return err
	}
	defer os.RemoveAll(w.dir)

	if opts.fortran {
		return w.compareTwins(ctx, out)
	}
	if opts.runtimes {
		return w.compareRuntimes(ctx, out)
	}
	if opts.budget > 0 {
		return w.compareTuned(ctx, out)
	}
	if opts.backend == onRanks {
		return w.compareRanks(ctx, out)
	}
	limits, err := w.measureCeilings(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Threads: %d. Runs: best of %d. Flags: %s.\n", opts.threads, opts.runs, strings.Join(commonFlags, " "))
	fmt.Fprintf(out, "Ceilings: triad %.1f GB/s, OpenBLAS dgemm %.1f GFLOP/s.\n", limits.bandwidth/1e9, limits.arithmetic/1e9)

	failures := w.comparePrograms(ctx, out, limits)
	for _, order := range opts.orders {
		if ctx.Err() == nil {
			failures = errors.Join(failures, w.compareProducts(ctx, out, order))
		}
	}
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return failures
}

func parseOptions(args []string, help io.Writer) (options, error) {
	var opts options
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	pattern := flags.String("programs", "", "time only the programs whose names match `REGEXP`")
	orders := flags.String("matmul", "", "time only the matrix product, at these comma-separated `ORDERS`")
	names := flags.String("tools", "heddle,gcc,autopar,polly", "comma-separated `NAMES` of the compilers to compare; gcc always runs")
	path := flags.String("heddle", "bin/heddle", "the `PATH` of heddle")
	flags.StringVar(&opts.backend, "backend", onThreads, "heddle's back end: `NAME` is openmp, cuda, opencl or mpi")
	flags.BoolVar(&opts.fortran, "fortran", false, "time the Fortran programs beside their C twins")
	flags.BoolVar(&opts.runtimes, "runtimes", false, "time heddle's OpenMP runtime beside libgomp and libomp")
	flags.IntVar(&opts.runs, "runs", 3, "take the best of `N` runs")
	flags.IntVar(&opts.threads, "threads", runtime.NumCPU(), "run on `N` threads, or ranks")
	flags.Float64Var(&opts.seconds, "seconds", 0, "on ranks, enlarge each program until its kernel takes one rank `N` seconds")
	flags.DurationVar(&opts.timeout, "timeout", 2*time.Minute, "the limit on one build or run")
	flags.DurationVar(&opts.budget, "tune", 0, "time each program before and after heddle tune, with this `BUDGET`")
	flags.IntVar(&opts.points, "random", 0, "under -tune, also search `N` random settings")
	err := flags.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		flags.SetOutput(help)
		flags.Usage()
		return opts, err
	case err != nil:
		return opts, err
	case flags.NArg() > 0:
		return opts, fmt.Errorf("unexpected argument %q; choose programs with -programs", flags.Arg(0))
	case opts.runs < 1 || opts.threads < 1 || opts.timeout <= 0:
		return opts, errors.New("-runs, -threads and -timeout must be positive")
	case opts.budget >= opts.timeout:
		return opts, errors.New("-tune must be shorter than -timeout")
	case opts.fortran && *orders != "":
		return opts, errors.New("-matmul has no Fortran twin")
	}

	opts.heddle, opts.heddleFortran = heddleAt(*path, "cc", opts.backend), heddleAt(*path, "fc", opts.backend)
	if opts.tools, err = chooseTools(*names, opts.heddle, opts.threads); err != nil {
		return opts, err
	}
	if opts.fortran {
		opts.programs, err = choosePrograms(fortranSource, *pattern)
		return opts, err
	}
	if opts.runtimes { // a pattern may match in only one of the two sets
		opts.handWritten, _ = choosePrograms(openMPSource, *pattern)
		if opts.programs, err = choosePrograms(cSource, *pattern); opts.handWritten != nil {
			return opts, nil
		}
		return opts, err
	}
	if *pattern != "" || *orders == "" {
		if opts.programs, err = choosePrograms(cSource, *pattern); err != nil {
			return opts, err
		}
	}
	if *orders != "" {
		opts.orders, err = parseOrders(*orders)
	} else if *pattern == "" && opts.hasHeddle() {
		opts.orders = []int{ceilingOrder}
	}
	return opts, err
}

// hasHeddle reports whether the programs are timed under heddle, which then comes last among the tools.
func (o options) hasHeddle() bool {
	return o.tools[len(o.tools)-1].name == heddle
}

func choosePrograms(source, pattern string) ([]string, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-programs: %w", err)
	}
	files, err := sources.ReadDir(path.Dir(source))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, file := range files {
		if name, isProgram := strings.CutSuffix(file.Name(), path.Ext(source)); isProgram && wanted.MatchString(name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("-programs: no program matches %q", pattern)
	}
	return names, nil
}

func parseOrders(list string) ([]int, error) {
	var orders []int
	for word := range strings.SplitSeq(list, ",") {
		order, err := strconv.Atoi(word)
		if err != nil || order < 1 || order > maxOrder {
			return nil, fmt.Errorf("-matmul: %q is not an order from 1 to %d", word, maxOrder)
		}
		orders = append(orders, order)
	}
	return orders, nil
}
