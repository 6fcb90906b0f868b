package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"heddle/internal/driver"
	"heddle/internal/toolchain"
)

// inputs are the arguments `FILE... [-- FLAGS]`.
type inputs struct {
	units  []toolchain.Unit
	others []toolchain.Unit // sources among the flags
	flags  []string
}

func parseInputs(cmd *cobra.Command, args []string) (inputs, error) {
	var in inputs
	files := args
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		files, in.flags = args[:dash], args[dash:]
	}
	if len(files) == 0 {
		return in, usagef("%s needs a C or Fortran file, or a compile_commands.json", cmd.Name())
	}
	compiler := toolchain.Compiler()
	in.others = toolchain.Parse(compiler, in.flags, "").Units()
	for _, file := range files {
		units, err := unitsOf(file, compiler, in.flags)
		if err != nil {
			return in, err
		}
		in.units = append(in.units, units...)
	}
	return in, nil
}

// unitsOf returns the sources that one FILE stands for.
func unitsOf(file string, compiler, flags []string) ([]toolchain.Unit, error) {
	if filepath.Ext(file) == ".json" {
		return toolchain.LoadDatabase(file, flags)
	}
	if file == toolchain.StandardInput || filepath.Ext(file) == ".h" {
		flags = slices.Concat(flags, []string{"-x", "c"})
	}
	if toolchain.IsFortran(file) {
		compiler = toolchain.FortranCompiler()
	}
	units := toolchain.Parse(compiler, slices.Concat(flags, []string{file}), "").Units()
	if len(units) == 0 || units[len(units)-1].File != file {
		return nil, fmt.Errorf("%s is not a C or Fortran source (if it is, add -x c or -x f95 after --)", file)
	}
	unit := units[len(units)-1]
	var err error
	if file == toolchain.StandardInput {
		unit.Stdin, err = io.ReadAll(os.Stdin)
	}
	return []toolchain.Unit{unit}, err
}

func (in inputs) readsStdin() bool {
	return slices.ContainsFunc(in.units, func(u toolchain.Unit) bool { return u.File == toolchain.StandardInput })
}

// analyzed is a source that was read, and what was found in it.
type analyzed struct {
	toolchain.Unit
	driver.Result
}

// analyze returns the sources that could be read. It prints why any other
// could not, and then its error is statusFailed.
func (in inputs) analyze(ctx context.Context, goal driver.Goal, options driver.Options) ([]analyzed, error) {
	if err := options.Prepare(ctx, goal, in.units); err != nil {
		return nil, err
	}
	var outcomes []driver.Outcome
	err := interruptibly(ctx, func(ctx context.Context) error {
		outcomes = driver.Analyze(ctx, goal, options, in.units, in.others)
		return nil
	})
	var read []analyzed
	for i, outcome := range outcomes {
		for _, note := range outcome.Stale {
			fmt.Fprintln(os.Stderr, "heddle:", note)
		}
		if outcome.Err != nil {
			printError(fmt.Errorf("%s: %w", in.units[i].File, outcome.Err))
			err = statusFailed
		} else {
			read = append(read, analyzed{in.units[i], outcome.Result})
		}
	}
	return read, err
}
