package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"heddle/internal/backend/remote"
	"heddle/internal/driver"
	"heddle/internal/measure"
)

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
			program, err := parseProgram(cmd, args)
			if err != nil {
				return err
			}
			return interruptibly(cmd.Context(), func(ctx context.Context) error {
				return verify(ctx, program, options, workload)
			})
		},
	}
	addOptions(cmd.Flags(), &options)
	flags.declare(cmd.Flags())
	return cmd
}

func verify(ctx context.Context, program measure.Program, options driver.Options, workload measure.Workload) error {
	if err := options.Prepare(ctx, driver.Compile, program.Units); err != nil {
		return err
	}
	verdict, err := measure.Verify(ctx, program, options, workload, os.Stderr)
	if err != nil {
		return withoutCompilersWords(err)
	}
	fmt.Print(verdict)
	if len(verdict.Differences) > 0 {
		return statusFailed
	}
	return nil
}
