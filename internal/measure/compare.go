package measure

import (
	"fmt"
	"slices"
)

// Skipped is a line of the serial program's output that was not compared.
type Skipped struct {
	Stream string
	Number int
	Text   string
	Varies bool // between serial runs; otherwise it matches IgnoreLines
}

// Difference is a place where the two programs disagree.
type Difference struct {
	Where            string // "stdout line 3" or "status"
	Serial, Parallel string // "" where the output had ended
}

// baseline is the serial program's runs. They have one status, and equal numbers of lines.
type baseline []run

// with adds a run, or says why runs of this program cannot be compared.
func (b baseline) with(r run) (baseline, error) {
	if r.crashed {
		return nil, fmt.Errorf("the program fails without heddle (%s), so there is nothing to compare", r.status)
	}
	if len(b) == 0 {
		return baseline{r}, nil
	}
	if r.status != b[0].status {
		return nil, fmt.Errorf("two runs of one build end differently (%s, %s), so there is nothing to compare", b[0].status, r.status)
	}
	for s, name := range streamNames {
		if first, next := len(b[0].streams[s].lines), len(r.streams[s].lines); first != next {
			return nil, fmt.Errorf("two runs of one build print %d and %d lines on %s; name those that come and go with --ignore-lines", first, next, name)
		}
	}
	return append(b, r), nil
}

// varies reports whether the serial runs disagree on line i of stream s.
func (b baseline) varies(s, i int) bool {
	return slices.ContainsFunc(b[1:], func(r run) bool { return r.streams[s].lines[i].text != b[0].streams[s].lines[i].text })
}

// skipped lists the lines that are not compared, and counts those that are.
func (b baseline) skipped() (skipped []Skipped, compared int) {
	for s, name := range streamNames {
		for i, l := range b[0].streams[s].lines {
			if b.varies(s, i) {
				skipped = append(skipped, Skipped{name, l.number, l.text, true})
			} else {
				compared++
			}
		}
		for _, l := range b[0].streams[s].ignored {
			skipped = append(skipped, Skipped{name, l.number, l.text, false})
		}
	}
	return skipped, compared
}

// differences compares each parallel run in turn, and returns those of the first that has any.
func (b baseline) differences(parallel []run) []Difference {
	for _, r := range parallel {
		var found []Difference
		if r.status != b[0].status {
			found = append(found, Difference{"status", b[0].status, r.status})
		}
		for s := range streamNames {
			found = append(found, b.lineDifferences(s, r.streams[s].lines)...)
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func (b baseline) lineDifferences(s int, got []line) []Difference {
	var found []Difference
	differ := func(number int, serial, parallel string) {
		found = append(found, Difference{fmt.Sprintf("%s line %d", streamNames[s], number), serial, parallel})
	}
	want := b[0].streams[s].lines
	for i := range max(len(want), len(got)) {
		switch {
		case i >= len(got):
			differ(want[i].number, want[i].text, "")
		case i >= len(want):
			differ(got[i].number, "", got[i].text)
		case want[i].text != got[i].text && !b.varies(s, i):
			differ(want[i].number, want[i].text, got[i].text)
		}
	}
	return found
}
