package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"heddle/internal/backend/remote"
	"heddle/internal/driver"
	"heddle/internal/measure"
	"heddle/internal/toolchain"
)

// workloadFlags say how to run the user's program.
type workloadFlags struct {
	args, stdin, ignoreLines string
	ranks                    int
}

func newVerify() *cobra.Command {
	var options driver.Options
	var flags workloadFlags
	cmd := &cobra.Command{
		Use:                   "verify [OPTIONS] FILE... [-- FLAGS]",
		Short:                 "Build and run a program both ways, compare, and print the speed-up",
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("ranks") && options.Remote != remote.MPI {
				return usagef("--ranks needs --backend=mpi")
			}
			workload, err := flags.workload()
			if err != nil {
				return err
			}
			in, err := parseInputs(cmd, args)
			if err != nil {
				return err
			}
			if in.readsStdin() {
				return usagef("verify needs its sources in files")
			}
			return interruptibly(cmd.Context(), func(ctx context.Context) error {
				return verify(ctx, measure.Program{Units: in.units, LinkFlags: in.flags}, options, workload)
			})
		},
	}
	addOptions(cmd.Flags(), &options)
	cmd.Flags().StringVar(&flags.args, "args", "", "the program's arguments, as `WORDS` that may be quoted")
	cmd.Flags().StringVar(&flags.stdin, "stdin", "", "the `FILE` that the program reads as standard input")
	cmd.Flags().StringVar(&flags.ignoreLines, "ignore-lines", "", "do not compare lines of output that match `REGEX`")
	cmd.Flags().IntVar(&flags.ranks, "ranks", 2, "under --backend=mpi, start `N` ranks")
	return cmd
}

func (f workloadFlags) workload() (measure.Workload, error) {
	w := measure.Workload{Args: toolchain.SplitWords(f.args), Ranks: f.ranks}
	if f.ranks < 1 {
		return w, usagef("--ranks must be at least 1")
	}
	var err error
	if f.ignoreLines != "" {
		if w.IgnoreLines, err = regexp.Compile(f.ignoreLines); err != nil {
			return w, usagef("--ignore-lines: %w", err)
		}
	}
	if f.stdin != "" {
		w.Stdin, err = os.ReadFile(f.stdin)
	}
	return w, err
}

func verify(ctx context.Context, program measure.Program, options driver.Options, workload measure.Workload) error {
	if err := options.Prepare(ctx, driver.Compile, program.Units); err != nil {
		return err
	}
	verdict, err := measure.Verify(ctx, program, options, workload, os.Stderr)
	if errors.As(err, new(*toolchain.CompilerError)) {
		return statusFailed // the compiler has said why
	}
	if err != nil {
		return err
	}
	fmt.Print(verdict)
	if len(verdict.Differences) > 0 {
		return statusFailed
	}
	return nil
}
