package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"heddle/internal/backend/remote"
	"heddle/internal/driver"
	"heddle/internal/measure"
	"heddle/internal/standin"
	"heddle/internal/toolchain"
)

// newStandIn returns the command that stands in for a language's compiler.
func newStandIn(name, language, variable, usual string, compiler func() []string) *cobra.Command {
	var options driver.Options
	cmd := &cobra.Command{
		Use:   name + " [OPTIONS] ARGS...",
		Short: "Stand in for the " + language + " compiler",
		Long: "Stand in for the " + language + " compiler, which " + variable + " names (default " + usual + `).
heddle's options come first. All else goes to the compiler, --help and --version too.`,
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			n := countOptions(cmd.Flags(), args)
			if err := cmd.Flags().Parse(slices.Concat(args[:n], toolchain.SplitWords(os.Getenv(measure.OptionsVariable)))); err != nil {
				return usageError{err}
			}
			return compile(cmd.Context(), toolchain.Parse(compiler(), args[n:], ""), options)
		},
	}
	addOptions(cmd.Flags(), &options)
	cmd.Flags().StringVar(&options.Profile, "for-profile", "", "")
	cmd.Flags().Lookup("for-profile").Hidden = true // heddle profile gives it
	return cmd
}

// countOptions returns how many of the leading words are heddle's.
func countOptions(flags *pflag.FlagSet, args []string) int {
	n := 0
	for n < len(args) && strings.HasPrefix(args[n], "--") {
		name, _, joined := strings.Cut(args[n][2:], "=")
		flag := flags.Lookup(name)
		if flag == nil || name == "help" {
			break
		}
		if n++; !joined && flag.NoOptDefVal == "" {
			n++
		}
	}
	return min(n, len(args))
}

func compile(ctx context.Context, command toolchain.Command, options driver.Options) error {
	if !standin.Concerns(command, options) {
		return command.Exec()
	}
	if options.Remote == remote.MPI && command.Has("-static", "-static-pie") {
		return errors.New("--backend=mpi: a static program cannot load MPI; leave -static out")
	}
	if err := options.Prepare(ctx, driver.Compile, command.Units()); err != nil {
		return err
	}
	job := standin.Job{Command: command, Options: options, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Log: os.Stderr}
	return interruptibly(ctx, func(ctx context.Context) error {
		_, err := job.Run(ctx)
		if rejected, ok := errors.AsType[*toolchain.CompilerError](err); ok {
			return status(rejected.Status)
		}
		return err
	})
}
