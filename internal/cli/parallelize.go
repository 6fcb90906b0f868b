package cli

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"heddle/internal/driver"
	"heddle/internal/report"
	"heddle/internal/source"
)

// destination is where `parallelize` writes. With no field set, it is standard output.
type destination struct {
	file          string
	inPlace, diff bool
}

func newParallelize() *cobra.Command {
	var options driver.Options
	var to destination
	cmd := &cobra.Command{
		Use:                   "parallelize [OPTIONS] FILE... [-o OUT | --in-place | --diff] [-- FLAGS]",
		Short:                 "Write the parallel source, to be built with -fopenmp or -fopenacc",
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			in, err := parseInputs(cmd, args)
			if err != nil {
				return err
			}
			if err := to.check(in); err != nil {
				return err
			}
			sources, err := in.analyze(cmd.Context(), driver.Parallelize, options)
			if err != nil { // before anything is written, so that no project is left half done
				return err
			}
			for _, s := range sources {
				for _, note := range slices.Concat(s.Unreadable, s.Notes) {
					fmt.Fprintln(os.Stderr, report.Printable(note))
				}
				if err := to.write(s); err != nil {
					return err
				}
			}
			return nil
		},
	}
	addOptions(cmd.Flags(), &options)
	cmd.Flags().StringVarP(&to.file, "output", "o", "", "write to the file `OUT`, instead of standard output")
	cmd.Flags().BoolVar(&to.inPlace, "in-place", false, "replace each FILE")
	cmd.Flags().BoolVar(&to.diff, "diff", false, "print the changes as a unified diff")
	return cmd
}

func (d destination) check(in inputs) error {
	switch {
	case d.inPlace && d.diff, d.file != "" && (d.inPlace || d.diff):
		return usagef("choose one of -o, --in-place and --diff")
	case len(in.units) > 1 && !d.inPlace && !d.diff:
		return usagef("several files need --in-place or --diff")
	case d.inPlace && in.readsStdin():
		return usagef("standard input cannot be changed in place")
	}
	return nil
}

func (d destination) write(s analyzed) error {
	original, err := s.Source()
	if err != nil {
		return err
	}
	text := s.Text
	if text == nil {
		text = original
	}
	switch {
	case d.inPlace && bytes.Equal(text, original): // keep its time, so that make has nothing to do
	case d.inPlace:
		err = source.Replace(s.Path(s.File), text)
	case d.diff:
		_, err = fmt.Print(udiff.Unified(path.Join("a", s.File), path.Join("b", s.File), string(original), string(text)))
	case d.file != "" && d.file != "-":
		err = os.WriteFile(d.file, text, 0o666)
	default:
		_, err = os.Stdout.Write(text)
	}
	return err
}
