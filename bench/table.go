package main

import (
	"fmt"
	"io"
	"math"
	"strings"
)

// A table prints each row as it arrives, so its columns have fixed widths.
type table struct {
	options
	out    io.Writer
	limits ceilings
	rows   []row // those that count in the means
	notes  []string
}

func (t *table) printHeader() {
	fmt.Fprintln(t.out, "\nMilliseconds in the kernel:")
	var cells []string
	for _, tool := range t.tools {
		cells = append(cells, tool.name)
	}
	if t.hasHeddle() {
		cells = append(cells, "over gcc", "over best", "ceiling")
	}
	printLine(t.out, "program", cells...)
}

func (t *table) add(r row) {
	if err := r.baseline().err; err != nil {
		printLine(t.out, r.program, "*failed")
		t.note(r, r.baseline())
		return
	}
	t.rows = append(t.rows, r)
	var cells []string
	for _, trial := range r.trials {
		cell := fmt.Sprintf("%.1f", 1e3*r.counted(trial).seconds)
		if trial.err != nil {
			cell = "*" + cell
			t.note(r, trial)
		}
		cells = append(cells, cell)
	}
	if t.hasHeddle() {
		share, ceiling := t.limits.share(r.counted(r.last()))
		cells = append(cells, ratio(r.overGCC(r.last())), ratio(r.overBestPeer()), percent(share)+" "+ceiling)
	}
	printLine(t.out, r.program, cells...)
}

func (t *table) note(r row, failed *trial) {
	t.notes = append(t.notes, fmt.Sprintf("  %s, %s: %v", r.program, failed.name, failed.err))
}

func (t *table) printFooter() {
	if len(t.rows) > 0 {
		var cells []string
		for i := range t.tools {
			cells = append(cells, ratio(geometricMean(t.rows, func(r row) float64 { return r.overGCC(r.trials[i]) })))
		}
		fmt.Fprintln(t.out, "\nGeometric mean of the speed-up:")
		printLine(t.out, "over gcc", cells...)
		if t.hasHeddle() {
			clear(cells)
			cells[len(cells)-1] = ratio(geometricMean(t.rows, row.overBestPeer))
			printLine(t.out, "over the best peer", cells...)
		}
	}
	if len(t.notes) > 0 {
		fmt.Fprintf(t.out, "\n* Failed. It counts as gcc's time; if gcc failed, the program is left out.\n%s\n", strings.Join(t.notes, "\n"))
	}
}

func geometricMean(rows []row, value func(row) float64) float64 {
	sum := 0.0
	for _, r := range rows {
		sum += math.Log(value(r))
	}
	return math.Exp(sum / float64(len(rows)))
}

func printLine(out io.Writer, label string, cells ...string) {
	fmt.Fprintf(out, "%-20s", label)
	for _, cell := range cells {
		fmt.Fprintf(out, " %12s", cell)
	}
	fmt.Fprintln(out)
}

func ratio(x float64) string   { return fmt.Sprintf("%.2f×", x) }
func percent(x float64) string { return fmt.Sprintf("%.1f%%", 100*x) }
