package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"heddle/internal/driver"
	"heddle/internal/report"
	"heddle/internal/report/page"
)

func newExplain() *cobra.Command {
	var options driver.Options
	format := newChoice("text", "json", "sarif", "html")
	cmd := &cobra.Command{
		Use:                   "explain [OPTIONS] FILE... [-- FLAGS]",
		Short:                 "Say for each loop whether it runs in parallel, and why",
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			in, err := parseInputs(cmd, args)
			if err != nil {
				return err
			}
			sources, failed := in.analyze(cmd.Context(), driver.Explain, options)
			var files []report.File
			for _, s := range sources {
				files = append(files, report.File{Name: s.File, Loops: s.Loops, Unreadable: s.Unreadable, Read: s.Read})
			}
			switch {
			case format.value == "json":
				err = report.WriteJSON(os.Stdout, files)
			case format.value == "sarif":
				err = report.WriteSARIF(os.Stdout, files)
			case format.value == "html":
				err = page.Write(os.Stdout, files, nil)
			case len(files) > 0:
				err = report.WriteText(os.Stdout, files, wantsColour(os.Stdout))
			}
			return cmp.Or(err, failed)
		},
	}
	addOptions(cmd.Flags(), &options)
	cmd.Flags().Var(format, "format", "the form of the report")
	return cmd
}

func wantsColour(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
