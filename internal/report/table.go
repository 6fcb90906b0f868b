package report

import (
	"fmt"
	"strconv"
	"strings"
)

// Table is a part of a profile, as the terminal and the page both show it.
type Table struct {
	Title string
	// Head names the columns. Those from Text on hold words, and those before it numbers.
	Head []string
	Text int
	Rows []Row
	// Foot are sentences that follow it.
	Foot []string
}

// Row is a table's row, with any sentences that belong to it.
type Row struct {
	Cells []string
	Notes []string
	At    Span
}

// EndsAt reports whether a column is its last.
func (r Row) EndsAt(column int) bool { return column == len(r.Cells)-1 }

// A table shows at most so many rows, and none under this share of the run.
const (
	mostRows   = 15
	leastShare = 0.002
)

// add adds a row that starts with a time, and reports whether it had room.
func (t *Table) add(p Profile, seconds float64, row Row) bool {
	if len(t.Rows) == mostRows || len(t.Rows) > 0 && seconds < leastShare*p.Seconds {
		return false
	}
	row.Cells = append([]string{fmt.Sprintf("%.3f", seconds), percent(seconds / p.Seconds)}, row.Cells...)
	t.Rows = append(t.Rows, row)
	return true
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// figure returns a number with three digits, or more if it is whole.
func figure(x float64) string {
	if 100 <= x && x < 1e7 {
		return fmt.Sprintf("%.0f", x)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

// Size returns a number of bytes in KiB or MiB.
func Size(bytes int64) string {
	if bytes < 1<<20 {
		return fmt.Sprint(bytes>>10, " KiB")
	}
	return fmt.Sprint(bytes>>20, " MiB")
}

// Shown returns the point whose profile stands for the sweep.
func (s Sweep) Shown() Point { return Peak(s.Points) }

// Heading says in a line how the run that is shown went.
func (s Sweep) Heading() string {
	p := s.Shown()
	text := fmt.Sprintf("%.3f s on %s", p.Seconds, Count(p.Workers, "thread"))
	if len(p.Runs) > 1 {
		text += fmt.Sprintf(": the median of %d runs, with a spread of %s", len(p.Runs), percent(p.Spread))
	}
	if len(s.Variables) == 0 {
		return text
	}
	var settings []string
	for n, name := range s.Variables {
		settings = append(settings, name+"="+p.Values[n])
	}
	return "At the best point, " + strings.Join(settings, " ") + ": " + text
}

// Table returns that of the sweep's points.
func (s Sweep) Table() Table {
	t := Table{Title: "Sweep", Head: append(append([]string{}, s.Variables...), "seconds", "spread")}
	if s.Work != "" {
		t.Head = append(t.Head, s.Work+" a second")
	}
	t.Text = len(t.Head)
	for _, p := range s.Points {
		cells := append(append([]string{}, p.Values...), fmt.Sprintf("%.3f", p.Seconds), percent(p.Spread), figure(p.Throughput))
		t.Rows = append(t.Rows, Row{Cells: cells[:len(t.Head)]})
	}
	for _, c := range s.Comparisons {
		text := fmt.Sprintf("%s against %s: %.2fx", c.Series, c.Against, c.PeakToPeak)
		switch {
		case s.Work == "":
		case c.Crossover == 0:
			text += fmt.Sprintf(" peak to peak, and %.2fx at the largest size; there is no crossover", c.AtLargest)
		default:
			text += fmt.Sprintf(" peak to peak, and %.2fx at the largest size; it is faster from %s = %s on", c.AtLargest, s.Work, figure(c.Crossover))
		}
		t.Foot = append(t.Foot, text)
	}
	return t
}

// Tables returns those of a profile that have rows.
func (p Profile) Tables() (tables []Table) {
	for _, t := range []Table{p.regionTable(), p.serialTable(), p.otherTable()} {
		if len(t.Rows) > 0 {
			tables = append(tables, t)
		}
	}
	return tables
}

func (p Profile) regionTable() Table {
	t := Table{Title: "Parallel regions", Head: []string{"seconds", "share", "calls", "GFLOP/s", "GB/s", "of roof", "bound by", "ran", "where"}, Text: 6}
	hidden, estimated := 0.0, false
	for _, r := range p.Regions {
		about := map[bool]string{true: "~"}[r.Estimated]
		row := Row{At: r.Span, Cells: []string{fmt.Sprint(r.Calls), about + figure(r.GFlops), about + figure(r.GBytes), about + percent(r.OfRoof), r.Bound, r.Ran, r.String()}}
		if r.BytesMoved > 0 {
			row.Notes = []string{fmt.Sprintf("%.3f s computing, %.3f s moving %s", r.KernelSeconds(), r.CopySeconds, Size(r.BytesMoved))}
			if r.StartSeconds > 0 {
				row.Notes[0] += fmt.Sprintf(", %.3f s starting the device and building kernels", r.StartSeconds)
			}
		}
		if t.add(p, r.Seconds, row) {
			estimated = estimated || r.Estimated
		} else {
			hidden += r.Seconds
		}
	}
	if more := len(p.Regions) - len(t.Rows); more > 0 {
		t.Foot = append(t.Foot, fmt.Sprintf("%s took %.3f s", Count(more, "other region"), hidden))
	}
	if estimated {
		t.Foot = append(t.Foot, "~ an estimate: where work depends on data, the cheaper way is counted")
	}
	for _, c := range p.Ceilings {
		first, last := c.Bandwidths[0], c.Bandwidths[len(c.Bandwidths)-1]
		text := fmt.Sprintf("%s ceilings: %s GFLOP/s on doubles; %s GB/s on %s", c.Of, figure(c.GFlops), figure(last.GBytes), Size(last.Bytes))
		if first != last {
			text += fmt.Sprintf(", and %s GB/s on %s", figure(first.GBytes), Size(first.Bytes))
		}
		t.Foot = append(t.Foot, text)
	}
	return t
}

func (p Profile) serialTable() Table {
	t := Table{Title: "Serial loops", Head: []string{"seconds", "share", "if freed", "where"}, Text: 3}
	for _, l := range p.Serial {
		t.add(p, l.Seconds, Row{At: l.Span, Cells: []string{fmt.Sprintf("%.2fx", l.SpeedUp), l.String()}, Notes: withHelp(l.Reason.Help, l.Reason.Message+" ["+l.Reason.Code+"]")})
	}
	return t
}

func (p Profile) otherTable() Table {
	t := Table{Title: "Time that no loop explains", Head: []string{"seconds", "share", "what"}, Text: 2}
	for _, o := range p.Other {
		t.add(p, o.Seconds, Row{Cells: []string{o.Message}, Notes: withHelp(o.Help)})
	}
	return t
}

func withHelp(help string, notes ...string) []string {
	if help == "" {
		return notes
	}
	return append(notes, "help: "+help)
}
