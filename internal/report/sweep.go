package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// WriteText writes the tables for a terminal.
func (s Sweep) WriteText(w io.Writer) error {
	var out strings.Builder
	if len(s.Points) > 1 {
		s.Table().write(&out)
		out.WriteString("\n")
	}
	fmt.Fprintln(&out, Printable(s.Heading()))
	for _, note := range s.Shown().Notes {
		fmt.Fprintln(&out, "note:", Printable(note))
	}
	for _, t := range s.Shown().Tables() {
		out.WriteString("\n")
		t.write(&out)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (t Table) write(out *strings.Builder) {
	rows, widths := append([]Row{{Cells: t.Head}}, t.Rows...), make([]int, len(t.Head))
	for _, row := range rows {
		for n, cell := range row.Cells {
			widths[n] = max(widths[n], utf8.RuneCountInString(Printable(cell)))
		}
	}
	fmt.Fprintln(out, t.Title)
	for _, row := range rows {
		var line strings.Builder
		margin := 0
		for n, cell := range row.Cells {
			if n >= t.Text {
				fmt.Fprintf(&line, "  %-*s", widths[n], Printable(cell))
			} else {
				fmt.Fprintf(&line, "  %*s", widths[n], Printable(cell))
				margin += 2 + widths[n]
			}
		}
		fmt.Fprintln(out, strings.TrimRight(line.String(), " "))
		for _, note := range row.Notes {
			fmt.Fprintf(out, "%*s    %s\n", margin, "", Printable(note))
		}
	}
	for _, sentence := range t.Foot {
		fmt.Fprintln(out, " ", Printable(sentence))
	}
}

// WriteJSON writes all that was measured. No list in it is null.
func (s Sweep) WriteJSON(w io.Writer) error { return writeJSON(w, s) }

// WriteCSV writes a row for each point, and after it one for each region, serial loop and kind of other time.
func (s Sweep) WriteCSV(w io.Writer) error {
	columns := strings.Fields("kind file line function ran code seconds spread throughput calls operations bytes gflops gb_per_s of_roof copy_seconds speed_up")
	rows := [][]string{slices.Concat(s.Variables, columns)}
	for _, p := range s.Points {
		type fields map[string]any
		add := func(kind string, at Span, values fields) {
			if values["kind"] = kind; at.File != "" {
				values["file"], values["line"], values["function"] = at.File, at.Line, at.Function
			}
			row := slices.Clone(p.Values)
			for _, name := range columns {
				if row = append(row, ""); values[name] != nil {
					row[len(row)-1] = fmt.Sprint(values[name])
				}
			}
			rows = append(rows, row)
		}
		add("run", Span{}, fields{"seconds": p.Seconds, "spread": p.Spread, "throughput": p.Throughput})
		for _, r := range p.Regions {
			add("region", r.Span, fields{
				"ran": r.Ran, "seconds": r.Seconds, "calls": r.Calls, "operations": r.Operations, "bytes": r.Bytes,
				"gflops": r.GFlops, "gb_per_s": r.GBytes, "of_roof": r.OfRoof, "copy_seconds": r.CopySeconds,
			})
		}
		for _, l := range p.Serial {
			add("serial", l.Span, fields{"code": l.Reason.Code, "seconds": l.Seconds, "speed_up": l.SpeedUp})
		}
		for _, o := range p.Other {
			add("other", Span{}, fields{"code": o.Code, "seconds": o.Seconds})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
