package directive

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"heddle/internal/ir"
	"heddle/internal/outline"
	"heddle/internal/source"
)

const (
	// Lines stay within the standard's limits even where a flag lifts them, and free form stops short of its own.
	fixedWidth, freeWidth = 72, 100
	// fixedMargin is the columns before the text of a fixed-form line.
	fixedMargin = 6
	// longestName and its punctuation must fit on a line after any indentation.
	longestName   = 63
	byteOrderMark = "\ufeff"
)

// page lays out the lines that are added to one file.
type page struct {
	*outline.File
	Result
	backend Backend
	lines   [][]byte
	edits   []addition
	// saves and warnings matter only if the back end's flag is needed.
	saves    []addition
	warnings []string
}

// addition is whole lines, without their endings, that go before a line of the file.
type addition struct {
	line int
	text []string
}

func newPage(file *outline.File, backend Backend) *page {
	return &page{File: file, backend: backend, lines: slices.Collect(bytes.Lines(bytes.TrimPrefix(file.Text, []byte(byteOrderMark))))}
}

// refused records what stops a kernel. Whatever the user can mend is also told, once.
func (p *page) refused(s *outline.Step, obstacle *ir.Obstacle) {
	if obstacle.Help != "" && !slices.ContainsFunc(p.Decisions, func(d Decision) bool { return d.Obstacle != nil && d.Obstacle.Message == obstacle.Message }) {
		p.Notes = append(p.Notes, fmt.Sprintf("%s:%d: left as it is: %s; %s", p.Name, s.First, obstacle.Message, obstacle.Help))
	}
	p.Decisions = append(p.Decisions, Decision{First: s.First, Last: s.Last, Obstacle: obstacle})
}

func (p *page) before(s *outline.Step, directives ...string) {
	for _, text := range directives {
		p.directive(s.First, s.First, text)
	}
}

func (p *page) after(s *outline.Step, directives ...string) {
	for _, text := range directives {
		p.directive(s.Last+1, s.First, text)
	}
}

// directive adds one before a line, indented like another.
func (p *page) directive(line, like int, text string) {
	p.edits = append(p.edits, addition{line, p.layOut("!$"+p.backend.Sentinel(), like, text)})
}

// statement returns one that goes before a line. Under OpenMP, only a build with the directives sees it.
func (p *page) statement(line, like int, text string) addition {
	if p.backend == OpenACC {
		return addition{line, p.layOut("", like, text)}
	}
	return addition{line, p.layOut("!$", like, text)}
}

// piece matches the text up to the next place where a line may break.
var piece = regexp.MustCompile(`[^ (%*+-]*[ (%*+-]*`)

func (p *page) layOut(sentinel string, like int, text string) (lines []string) {
	old := p.lines[like-1]
	indent := string(old[:len(old)-len(bytes.TrimLeft(old, " \t"))])
	width := min(cmp.Or(p.Width, freeWidth), freeWidth)
	indent = indent[:max(0, min(len(indent), width-longestName-len("!$omp& , &")))]
	first, next, mark := indent+strings.TrimLeft(sentinel+" ", " "), indent+sentinel+"& ", " &"
	if p.Fixed {
		first, next, mark = fmt.Sprintf("%-*s", fixedMargin, sentinel), fmt.Sprintf("%-*s&", fixedMargin-1, sentinel), ""
		width = min(width, fixedWidth)
	}
	line, empty := first, true
	for _, word := range words(strings.TrimSpace(text), width-len(next)-len(mark)) {
		if !empty && len(strings.TrimRight(line+word, " "))+len(mark) > width {
			lines, line = append(lines, strings.TrimRight(line, " ")+mark), next
		}
		line, empty = line+word, false
	}
	return append(lines, line)
}

// words cuts a text after its blanks, and also within each word that is longer than room.
func words(text string, room int) (list []string) {
	for _, word := range strings.SplitAfter(text, " ") {
		if len(word) > room {
			list = append(list, piece.FindAllString(word, -1)...)
		} else {
			list = append(list, word)
		}
	}
	return list
}

// finish makes the additions. With flagged, some file of the program needs the back end's flag.
func (p *page) finish(flagged bool) Result {
	if !flagged {
		return p.Result
	}
	p.Flagged, p.Notes = true, append(p.Notes, p.warnings...)
	var pins []addition
	if len(p.Pins) > 0 {
		pins = []addition{{1, slices.Concat([]string{"#ifdef " + p.backend.Macro()}, p.Pins, []string{"#endif"})}}
	}
	additions := slices.Concat(pins, p.saves, p.edits)
	if len(additions) == 0 {
		return p.Result
	}
	slices.SortStableFunc(additions, func(a, b addition) int { return cmp.Compare(a.line, b.line) })
	var edits []source.Edit
	offset, line := len(p.Text)-len(bytes.TrimPrefix(p.Text, []byte(byteOrderMark))), 1
	for n, a := range additions {
		for ; line < a.line; line++ {
			offset += len(p.lines[line-1])
		}
		if p.Renumber && (n+1 == len(additions) || additions[n+1].line != line) {
			a.text = append(a.text, fmt.Sprint("#line ", line))
		}
		ending := "\n"
		if bytes.HasSuffix(p.lines[max(line-2, 0)], []byte("\r\n")) {
			ending = "\r\n"
		}
		edits = append(edits, source.Edit{Offset: offset, Text: strings.Join(a.text, ending) + ending})
	}
	p.Output = source.Apply(p.Text, edits)
	return p.Result
}
