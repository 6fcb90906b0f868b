// Package page writes verdicts and profiles as one HTML file, which has no script and loads nothing.
package page

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"

	"heddle/internal/report"
)

//go:embed page.html
var text string

type page struct {
	Title, Heading string
	Notes          []string
	Plots          []figure
	Tables         []report.Table
	Listings       []listing
}

// listing is a source file with what is known of its loops.
type listing struct {
	Name, Summary string
	Open          bool
	Lines         []line
	Unreadable    []string
}

type line struct {
	Number int
	Text   string
	// Kind is that of the innermost loop that the line is in, if any.
	Kind  string
	Loops []report.Loop // that start on it
	Time  string
}

// In a profile of many files, those with less of the time than this are left out.
const (
	leastShare = 0.01
	fewFiles   = 3
)

// Write writes the page. Sweep is nil for one of verdicts alone.
func Write(w io.Writer, files []report.File, sweep *report.Sweep) error {
	p := page{Title: "heddle explain", Heading: report.Summary(files)}
	var profile report.Profile
	if sweep != nil {
		profile = sweep.Shown().Profile
		p.Title, p.Heading, p.Notes, p.Tables = "heddle profile", sweep.Heading(), profile.Notes, profile.Tables()
		if len(sweep.Points) > 1 {
			p.Tables = slices.Insert(p.Tables, 0, sweep.Table())
		}
		var err error
		if p.Plots, err = plots(*sweep); err != nil {
			return err
		}
	}
	for _, f := range files {
		if l, seconds := newListing(f, profile); len(files) <= fewFiles || seconds >= leastShare*profile.Seconds {
			l.Open = len(files) <= fewFiles
			p.Listings = append(p.Listings, l)
		}
	}
	anchor := func(file string, line int) string {
		if at := slices.IndexFunc(p.Listings, func(l listing) bool { return l.Name == file }); at >= 0 {
			return fmt.Sprintf("f%d-%d", at, line)
		}
		return ""
	}
	layout, err := template.New("page").Funcs(template.FuncMap{"printable": report.Printable, "anchor": anchor, "kind": kind}).Parse(text)
	if err != nil {
		return err
	}
	return layout.Execute(w, p)
}

func kind(loop report.Loop) string {
	if loop.Parallel {
		return "parallel"
	}
	return "serial"
}

// newListing also returns the time of the file's regions and loops.
func newListing(f report.File, profile report.Profile) (l listing, seconds float64) {
	l = listing{Name: f.Name, Summary: report.Summary([]report.File{f}), Unreadable: f.Unreadable}
	source, err := f.Read(f.Name)
	if err != nil {
		l.Unreadable = append(l.Unreadable, err.Error())
	}
	for n, text := range report.Lines(source) {
		l.Lines = append(l.Lines, line{Number: n + 1, Text: text})
	}
	at := func(number int) *line { return &l.Lines[min(max(number, 1), len(l.Lines))-1] } // #line may point anywhere
	for _, loop := range f.Loops {
		at(loop.Line).Loops = append(at(loop.Line).Loops, loop)
		for n := loop.Line; n <= min(loop.EndLine, len(l.Lines)); n++ {
			at(n).Kind = kind(loop)
		}
	}
	times := map[*line]float64{}
	took := func(s report.Span, time float64) {
		if s.File == f.Name {
			times[at(s.Line)] += time
			seconds += time
		}
	}
	for _, r := range profile.Regions {
		took(r.Span, r.Seconds)
	}
	for _, loop := range profile.Serial {
		took(loop.Span, loop.Seconds)
	}
	for line, time := range times {
		line.Time = fmt.Sprintf("%.3f s", time)
	}
	return l, seconds
}
