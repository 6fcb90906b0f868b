package cli

import (
	"errors"
	"os"
	"regexp"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"heddle/internal/measure"
	"heddle/internal/toolchain"
)

// workloadFlags say how to run the user's program.
type workloadFlags struct {
	args, stdin, ignoreLines string
	ranks                    int
	timeout                  time.Duration
}

func (f *workloadFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.args, "args", "", "the program's arguments, as `WORDS` that may be quoted")
	flags.StringVar(&f.stdin, "stdin", "", "the `FILE` that the program reads as standard input")
	flags.StringVar(&f.ignoreLines, "ignore-lines", "", "do not compare lines of output that match `REGEX`")
	flags.IntVar(&f.ranks, "ranks", 2, "under --backend=mpi, start `N` ranks")
	flags.DurationVar(&f.timeout, "timeout", 0, "give up on a run that takes longer than `TIME`, such as 90s or 2h")
}

func (f *workloadFlags) workload() (measure.Workload, error) {
	w := measure.Workload{Args: toolchain.SplitWords(f.args), Ranks: f.ranks, Timeout: f.timeout}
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

// parseProgram reads the arguments of a command that builds a whole program.
func parseProgram(cmd *cobra.Command, args []string) (measure.Program, error) {
	in, err := parseInputs(cmd, args)
	if err == nil && in.readsStdin() {
		err = usagef("%s needs its sources in files", cmd.Name())
	}
	return measure.Program{Units: in.units, LinkFlags: in.flags}, err
}

// withoutCompilersWords returns the error of a build whose compiler has already said what is wrong.
func withoutCompilersWords(err error) error {
	if errors.As(err, new(*toolchain.CompilerError)) {
		return statusFailed
	}
	return err
}
