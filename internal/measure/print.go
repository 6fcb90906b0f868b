package measure

import (
	"fmt"
	"strings"

	"heddle/internal/backend/remote"
	"heddle/internal/report"
)

const (
	maxSkippedShown     = 20
	maxDifferencesShown = 5
	maxLineShown        = 120 // bytes
)

// String is the verdict as `heddle verify` prints it.
func (v Verdict) String() string {
	var out strings.Builder
	for _, s := range v.Skipped[:min(len(v.Skipped), maxSkippedShown)] {
		why := "matches --ignore-lines"
		if s.Varies {
			why = "varies between serial runs"
		}
		fmt.Fprintf(&out, "skipped %s line %d (%s): %s\n", s.Stream, s.Number, why, show(s.Text, 0))
	}
	if more := len(v.Skipped) - maxSkippedShown; more > 0 {
		fmt.Fprintf(&out, "skipped %s\n", report.Count(more, "more line"))
	}

	if len(v.Differences) > 0 {
		for _, d := range v.Differences[:min(len(v.Differences), maxDifferencesShown)] {
			from := max(0, commonPrefix(d.Serial, d.Parallel)-maxLineShown/2)
			fmt.Fprintf(&out, "%s differs:\n  serial:   %s\n  parallel: %s\n", d.Where, show(d.Serial, from), show(d.Parallel, from))
		}
		fmt.Fprintf(&out, "FAILED: %s. If a line holds a timing, skip it with --ignore-lines=REGEX.\n", report.Count(len(v.Differences), "difference"))
		return out.String()
	}

	fmt.Fprintf(&out, "identical: %s of output, and %s\n", report.Count(v.Compared, "line"), v.Status)
	if v.Compared == 0 {
		out.WriteString("only the status was compared: make the program print its results\n")
	}
	if !v.Rewritten {
		out.WriteString("no loop was changed: `heddle explain` says why\n")
	} else if v.OneRank {
		out.WriteString("one rank runs every loop itself: give --ranks=2 or more to check what they send\n")
	} else if v.IdleBackend == remote.MPI {
		out.WriteString("no loop ran on several ranks: see `heddle explain --backend=mpi`, or add --ignore-cost\n")
	} else if v.IdleBackend != "" {
		fmt.Fprintf(&out, "no loop ran on a device: see `heddle devices` and `heddle explain --backend=%s`, or add --ignore-cost\n", v.IdleBackend)
	}
	fmt.Fprintf(&out, "serial:   %.3f s\nparallel: %.3f s\nspeed-up: %.2fx\n",
		v.Serial.Seconds(), v.Parallel.Seconds(), v.Serial.Seconds()/v.Parallel.Seconds())
	return out.String()
}

// show returns the part of a line that starts at an offset.
func show(text string, from int) string {
	if text == "" {
		return "(end of output)"
	}
	text = strings.TrimSuffix(text, "\n")
	if from > 0 {
		text = "..." + text[from:]
	}
	if len(text) > maxLineShown {
		text = text[:maxLineShown] + "..."
	}
	return report.Printable(text)
}

func commonPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
