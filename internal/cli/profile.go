package cli

import (
	"bytes"
	"context"
	"io"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"heddle/internal/measure"
	"heddle/internal/report/page"
	"heddle/internal/source"
)

// profileFlags are those that only profile has.
type profileFlags struct {
	project measure.Project
	plan    measure.Plan
	sweeps  []string
	format  *choice
	// files are where to write each format, besides standard output.
	files map[string]*string
}

func newProfile() *cobra.Command {
	profiler := measure.Profiler{Log: os.Stderr}
	own := profileFlags{format: newChoice("text", "json", "csv", "html"), files: map[string]*string{}}
	var workload workloadFlags
	cmd := &cobra.Command{
		Use:   "profile [OPTIONS] (FILE... [-- FLAGS] | --build=COMMAND --run=COMMAND)",
		Short: "Build and run a program, and show where its time goes",
		Example: `  heddle profile solver.c --args=2000 --html=solver.html -- -O2
  heddle profile solver.c --args={n} --sweep n=500,1000,2000 --sweep threads=1,4 --work=n^2
  heddle profile --build='make -B FC="heddle fc"' --run='./model $columns' --sweep columns=1,16,256`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if profiler.Workload, err = workload.workload(); err != nil {
				return err
			}
			if err := own.readSweeps(cmd); err != nil {
				return err
			}
			if err := own.checkFiles(); err != nil {
				return err
			}
			if profiler.Subject, err = own.subject(cmd, args); err != nil {
				return err
			}
			return interruptibly(cmd.Context(), func(ctx context.Context) error { return own.profile(ctx, &profiler) })
		},
	}
	flags := cmd.Flags()
	addOptions(flags, &profiler.Options)
	workload.declare(flags)
	flags.StringVar(&own.project.Build, "build", "", "the shell `COMMAND` that builds a project anew, with heddle cc or fc")
	flags.StringVar(&own.project.Run, "run", "", "the shell `COMMAND` that runs it")
	flags.StringArrayVar(&own.sweeps, "sweep", nil, "vary threads, ranks, backend, a macro or a {NAME} in the arguments, as `NAME=A,B,C`")
	flags.StringVar(&own.plan.Work, "work", "", "how much a run does, as a `PRODUCT` such as n^2*steps (default: that of all swept numbers)")
	flags.IntVar(&own.plan.Repeats, "repeats", 0, "take the median of `N` runs (default 1, and 3 in a sweep)")
	flags.Var(own.format, "format", "the form of the report on standard output")
	for _, format := range own.format.allowed[1:] {
		own.files[format] = flags.String(format, "", "also write the report as "+format+" to `FILE`")
	}
	return cmd
}

func (f *profileFlags) readSweeps(cmd *cobra.Command) error {
	for _, text := range f.sweeps {
		v, err := measure.ParseVariable(text)
		if err != nil {
			return usagef("--sweep: %w", err)
		}
		f.plan.Variables = append(f.plan.Variables, v)
	}
	if !cmd.Flags().Changed("repeats") {
		f.plan.Repeats = 1 + 2*min(len(f.sweeps), 1)
	}
	if f.plan.Repeats < 1 {
		return usagef("--repeats must be at least 1")
	}
	if err := f.plan.Check(); err != nil {
		return usageError{err}
	}
	return nil
}

var sourceName = regexp.MustCompile(`(?i)\.(?:[ch]|f|for|f\d\d)$`)

// checkFiles refuses, before the run, a report that could not be written or would take a source's place.
func (f *profileFlags) checkFiles() error {
	for _, format := range f.format.allowed[1:] {
		if file := *f.files[format]; sourceName.MatchString(file) {
			return usagef("--%s names the report to write, and %s is a source's name", format, file)
		} else if err := source.CheckDirectory(file); err != nil {
			return err
		}
	}
	return nil
}

func (f *profileFlags) subject(cmd *cobra.Command, args []string) (measure.Subject, error) {
	if f.project.Build == "" && f.project.Run == "" {
		return parseProgram(cmd, args)
	}
	if f.project.Build == "" || f.project.Run == "" || len(args) > 0 || cmd.Flags().Changed("args") {
		return nil, usagef("--build and --run go together, and take the place of files, flags and --args")
	}
	f.project.Options = givenOptions(cmd.Flags())
	return f.project, nil
}

func (f *profileFlags) profile(ctx context.Context, profiler *measure.Profiler) error {
	sweep, err := profiler.Sweep(ctx, f.plan)
	if err != nil {
		return withoutCompilersWords(err)
	}
	writers := map[string]func(io.Writer) error{
		"text": sweep.WriteText, "json": sweep.WriteJSON, "csv": sweep.WriteCSV,
		"html": func(w io.Writer) error { return page.Write(w, profiler.Files(), &sweep) },
	}
	if err := writers[f.format.value](os.Stdout); err != nil {
		return err
	}
	for format, file := range f.files {
		if *file == "" {
			continue
		}
		var text bytes.Buffer
		if err := writers[format](&text); err != nil {
			return err
		}
		if err := source.Replace(*file, text.Bytes()); err != nil {
			return err
		}
	}
	return nil
}
