package report

import (
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
)

// WriteSARIF writes a result for each reason, in SARIF 2.1.0. Its rule is the reason's code.
func WriteSARIF(w io.Writer, files []File) error {
	run := sarif.NewRun().WithTool(sarif.NewTool().WithDriver(sarif.NewToolComponent().WithName("heddle")))
	for _, f := range files {
		for _, loop := range f.Loops {
			for _, r := range loop.Reasons {
				text, level := "The loop in '"+loop.Function+"' "+loop.Verdict()+": "+r.Message+".", "note"
				if r.Help != "" {
					text += " Help: " + r.Help + "."
				}
				if r.IsWarning() {
					level = "warning"
				}
				result := run.CreateResultForRule(r.Code).WithLevel(level).WithMessage(message(text))
				result.AddLocation(location(loop.File, loop.Line))
				for n, place := range r.Places {
					result.AddRelatedLocation(location(place.File, place.Line).WithID(n).WithMessage(message(place.Note)))
				}
			}
		}
	}
	log := sarif.NewReport()
	log.AddRun(run)
	return log.PrettyWrite(w)
}

// message keeps the brackets of a subscript from being read as a link, and braces as a placeholder.
func message(text string) *sarif.Message {
	return sarif.NewTextMessage(strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(Printable(text)))
}

func location(file string, line int) *sarif.Location {
	uri := url.URL{Path: file}
	if filepath.IsAbs(file) {
		uri.Scheme = "file"
	}
	return sarif.NewLocationWithPhysicalLocation(sarif.NewPhysicalLocation().
		WithArtifactLocation(sarif.NewSimpleArtifactLocation(uri.String())).WithRegion(sarif.NewRegion().WithStartLine(max(line, 1))))
}
