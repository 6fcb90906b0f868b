package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"heddle/internal/source"
)

// style is an ANSI graphic rendition.
type style string

const (
	bold    style = "1"
	green   style = "1;32"
	yellow  style = "1;33"
	magenta style = "1;35"
	cyan    style = "1;36"
)

// WriteText writes the verdicts in the form of a compiler's diagnostics, so that
// editors can jump to them, and closes with a summary.
func WriteText(w io.Writer, files []File, colour bool) error {
	p := printer{out: bufio.NewWriter(w), colour: colour}
	for _, f := range files {
		p.excerpts = excerpts{read: f.Read, files: map[string][]string{}}
		for _, loop := range f.Loops {
			p.loop(loop)
		}
		for _, place := range f.Unreadable {
			fmt.Fprintf(p.out, "%s %s\n\n", Printable(place), p.paint(magenta, "[left unchanged]"))
		}
	}
	fmt.Fprintln(p.out, summary(files))
	return p.out.Flush()
}

type printer struct {
	out      *bufio.Writer
	colour   bool
	excerpts excerpts
}

func (p printer) paint(s style, text string) string {
	if !p.colour {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (p printer) loop(l Loop) {
	at := source.Pos{File: l.File, Line: l.Line}
	label := p.paint(yellow, "serial:")
	if l.Parallel {
		label = p.paint(green, "parallel:")
	}
	p.diagnostic(at, label, fmt.Sprintf("loop in '%s' %s", l.Function, independence(l)))
	p.quote(at)
	for _, r := range l.Reasons {
		label := p.paint(cyan, "note:")
		if r.IsWarning() {
			label = p.paint(magenta, "warning:")
		}
		p.diagnostic(at, label, r.Message+" ["+r.Code+"]")
		p.places(l, r)
		if r.Help != "" {
			p.diagnostic(at, p.paint(cyan, "help:"), r.Help)
		}
	}
	fmt.Fprintln(p.out)
}

func independence(l Loop) string {
	switch {
	case l.Independent == Independent:
		return "has independent iterations"
	case l.Independent == Checked:
		return "has independent iterations, under a run-time check"
	case l.Parallel:
		return "keeps the order of its dependent iterations, inside a parallel nest"
	case len(l.Knobs) > 0:
		return "keeps the order of its dependent iterations, and the work within it is rearranged"
	}
	return "may have iterations that depend on each other"
}

// places quotes the lines behind a reason. Notes on one line share one quote.
func (p printer) places(l Loop, r Reason) {
	if len(r.Places) == 0 {
		for _, line := range r.Lines {
			if line != l.Line {
				p.quote(source.Pos{File: l.File, Line: line})
			}
		}
	}
	var previous source.Pos
	for _, place := range r.Places {
		at := source.Pos{File: place.File, Line: place.Line}
		text := p.excerpts.line(at.File, at.Line)
		if at.File != l.File || text == "" {
			p.diagnostic(at, p.paint(cyan, "note:"), place.Note)
			p.quote(at)
		} else {
			if at != previous {
				p.quote(at)
			}
			indent := text[:len(text)-len(strings.TrimLeft(text, " \t"))]
			fmt.Fprintf(p.out, "%5s | %s%s\n", "", indent, p.paint(cyan, "^ "+Printable(place.Note)))
		}
		previous = at
	}
}

func (p printer) diagnostic(at source.Pos, label, message string) {
	fmt.Fprintf(p.out, "%s %s %s\n", p.paint(bold, Printable(at.String())+":"), label, Printable(message))
}

func (p printer) quote(at source.Pos) {
	if text := p.excerpts.line(at.File, at.Line); text != "" {
		fmt.Fprintf(p.out, "%5d | %s\n", at.Line, text)
	}
}

func summary(files []File) string {
	var loops, parallel, unreadable int
	for _, f := range files {
		unreadable += len(f.Unreadable)
		for _, l := range f.Loops {
			loops++
			if l.Parallel {
				parallel++
			}
		}
	}
	text := "no loops"
	if loops > 0 {
		text = fmt.Sprintf("%s: %d parallel, %d serial", Count(loops, "loop"), parallel, loops-parallel)
	}
	if unreadable > 0 {
		text += "; " + Count(unreadable, "place") + " that heddle cannot read"
	}
	return text
}
