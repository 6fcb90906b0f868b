package fortran

import (
	"bytes"
	"regexp"
	"slices"

	"heddle/internal/front/fortran/syntax"
)

// margins says between which statements a line can be added to the user's own text.
type margins struct {
	file *File
	// lines are the user's, or nil if the file gives its lines other numbers.
	lines [][]byte
}

var (
	renumbering = regexp.MustCompile(`(?m)^#\s*(?:line\b|\d)`)
	doKeyword   = regexp.MustCompile(`(?i)\bdo(?:\b|\d)`)
	commentLine = regexp.MustCompile(`^(?:\s*(?:!|$)|[cC*](?:\W|(?i:gcc|dir)\$))`)
	// A compiler's own directive must stay next to its loop.
	loopHint = regexp.MustCompile(`(?i)^(?:\s*!|[c*])(?:gcc|dir)\$`)
)

func newMargins(f *File, text []byte) margins {
	if renumbering.Match(text) {
		return margins{file: f}
	}
	return margins{f, slices.Collect(bytes.Lines(text))}
}

// owns reports whether a statement stands in the file itself.
func (m margins) owns(line *syntax.Line) bool {
	return line.Pos.File == m.file.Name && line.Span.End > 0 && line.EndLine <= len(m.lines)
}

// hidesLoop reports whether a macro stands for a do statement of the file's own.
func (m margins) hidesLoop(line *syntax.Line) bool {
	return m.file.Dialect.Preprocessed && !doKeyword.Match(m.lines[line.Pos.Line-1])
}

func (m margins) before(line *syntax.Line) bool {
	if !m.owns(line) || line.Follows || m.file.Dialect.Preprocessed && bytes.Contains(m.lines[line.Pos.Line-1], []byte("*/")) {
		return false
	}
	for _, above := range slices.Backward(m.lines[:line.Pos.Line-1]) {
		if !commentLine.Match(above) || loopHint.Match(above) {
			return !loopHint.Match(above)
		}
	}
	return true
}

func (m margins) after(line *syntax.Line) bool {
	if !m.owns(line) || line.Precedes || !bytes.HasSuffix(m.lines[line.EndLine-1], []byte("\n")) {
		return false
	}
	if !m.file.Dialect.Preprocessed {
		return true
	}
	// The preprocessor joins the lines of a macro's arguments or of a comment, and those that a backslash ends.
	given, read := bytes.TrimSpace(m.lines[line.EndLine-1]), bytes.TrimSpace(m.file.Text[line.Span.Start:line.Span.End])
	read = read[bytes.LastIndexByte(read, '\n')+1:]
	depth := func(text []byte) int { return bytes.Count(text, []byte("(")) - bytes.Count(text, []byte(")")) }
	return depth(given) == depth(read) && !bytes.HasSuffix(given, []byte(`\`)) && bytes.Count(given, []byte("/*")) <= bytes.Count(given, []byte("*/"))
}
