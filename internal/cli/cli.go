// Package cli is heddle's command line: flags in, exit statuses out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"heddle/internal/driver"
	"heddle/internal/isl"
	"heddle/internal/measure"
	"heddle/internal/toolchain"
)

// The exit statuses. `heddle cc` also passes on the compiler's.
const (
	statusFailed status = 1
	statusUsage  status = 2
)

// status is an error whose message, if it had one, has been printed.
type status int

func (s status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usageError is a command line that makes no sense.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the command in os.Args, with the given analysis, and exits.
func Main(analysis driver.Analysis) {
	if len(os.Args) == 2 && os.Args[1] == driver.ChildArgument {
		exit(driver.Serve(analysis))
	}
	if err := toolchain.CheckNotNested(); err != nil {
		exit(err)
	}
	exit(Root().ExecuteContext(context.Background()))
}

func exit(err error) {
	if err == nil {
		os.Exit(0)
	}
	printError(err)
	if s, ok := errors.AsType[status](err); ok {
		os.Exit(int(s))
	}
	if errors.As(err, new(usageError)) {
		fmt.Fprintln(os.Stderr, "Run 'heddle --help' for usage.")
		os.Exit(int(statusUsage))
	}
	os.Exit(int(statusFailed))
}

// printError prints the compiler's errors in its own words, and the rest in heddle's name.
func printError(err error) {
	if rejected, ok := errors.AsType[*toolchain.CompilerError](err); ok {
		fmt.Fprintln(os.Stderr, rejected)
	} else if !errors.As(err, new(status)) {
		fmt.Fprintln(os.Stderr, "heddle:", err)
	}
}

// Root returns the tree of commands.
func Root() *cobra.Command {
	root := &cobra.Command{
		Use:   "heddle",
		Short: "heddle makes sequential C and Fortran run in parallel, with the same answers",
		Example: `  heddle cc -O2 matmul.c -o matmul
  make CC="heddle cc" FC="heddle fc"
  heddle explain matmul.c -- -O2
  heddle verify matmul.c -- -O2`,
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,
		CompletionOptions:          cobra.CompletionOptions{HiddenDefaultCmd: true},
		Args:                       cobra.ArbitraryArgs,
		RunE:                       withoutCommand,
	}
	root.Flags().BoolP("version", "v", false, "name the versions of heddle, isl and the compilers")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if cmd.HasParent() && errors.As(err, new(*pflag.NotExistError)) {
			return usagef("%w (the compiler's flags go after --)", err)
		}
		return usageError{err}
	})
	root.FParseErrWhitelist.UnknownFlags = true // so that the unknown command is what is reported
	root.AddCommand(newStandIn("cc", "C", "HEDDLE_CC", "cc", toolchain.Compiler), newStandIn("fc", "Fortran", "HEDDLE_FC", "gfortran", toolchain.FortranCompiler),
		newExplain(), newParallelize(), newVerify(), newProfile(), newTune(), newDevices())
	return root
}

// withoutCommand answers --version, or says what is wrong.
func withoutCommand(root *cobra.Command, args []string) error {
	if root.Flags().Changed("version") {
		fmt.Printf("heddle version %s\n%s\n", version(), isl.Version())
		measure.WriteCompilers(root.Context(), os.Stdout)
		return nil
	}
	if len(args) == 0 {
		root.SetOut(os.Stderr)
		return errors.Join(root.Help(), statusUsage)
	}
	if similar := root.SuggestionsFor(args[0]); len(similar) > 0 {
		return usagef("unknown command %q; did you mean %q?", args[0], similar[0])
	}
	return usagef("unknown command %q", args[0])
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
