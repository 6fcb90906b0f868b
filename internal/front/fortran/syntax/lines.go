// Package syntax reads Fortran text into a tree.
//
// Blanks mean nothing in fixed form, so both forms are read without them: each statement first becomes one
// [Line] in lower case, with no blanks or comments, and is then told apart by how it starts. A statement that
// is not understood is kept as [Other]. Only a broken structure loses anything, and then one program unit.
package syntax

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"heddle/internal/source"
)

// Form is how a file's text is laid out.
type Form struct {
	Fixed bool
	// Width is the column after which text is ignored, or 0.
	Width int
	// OpenMP makes code of the lines that start with `!$`, and DebugLines of those that start with D.
	OpenMP, DebugLines bool
}

// Line is one statement or directive.
type Line struct {
	Text  string
	Label int
	// Index is its place among the lines of its file.
	Index int
	// Sentinel is "omp", "acc" or "heddle" for a directive, whose text keeps its blanks, and "$" for a dormant `!$` line.
	Sentinel string
	Pos      source.Pos
	EndLine  int
	// Span holds the whole lines that it stands on. It is empty in a file that an include line names.
	Span source.Span
	// Follows and Precedes are set if it shares a line with the statement before it, or after it.
	Follows, Precedes bool
}

// Includer returns the name and text of the file that an include line names, or no name.
type Includer func(name string) (string, []byte)

// Split returns the statements of a text, which may have the preprocessor's line markers.
func Split(name string, text []byte, form Form, include Includer) []*Line {
	s := &splitter{Form: form, include: include}
	s.file(name, text)
	for n, line := range s.lines {
		line.Index = n
	}
	return s.lines
}

type splitter struct {
	Form
	include  Includer
	lines    []*Line
	included []string // the files that are being included

	pos  source.Pos  // of the physical line at hand
	span source.Span // likewise

	open      *Line // the statement that is being gathered
	text      []byte
	quote     byte
	hollerith int
	continued bool
	directive *Line // the last, if another line may continue it
}

var (
	marker      = regexp.MustCompile(`^#\s*(?:line\s+)?(\d+)(?:\s+("(?:[^"\\]|\\.)*"))?`)
	includeLine = regexp.MustCompile(`(?i)^\s*include\s*(?:'([^']*)'|"([^"]*)")\s*(?:!.*)?$`)
	// Each has the word of a directive, or nothing for a line of conditional code.
	freeSentinel  = regexp.MustCompile(`(?i)^\s*!\$(?:(omp|acc|heddle)\b|[\s&]|$)`)
	fixedSentinel = regexp.MustCompile(`(?i)^(?:\s*!|[c*])\$(?:(omp|acc|heddle)|[ \d]*(?:\t|$)|[ \d]{3})`)
)

func (s *splitter) file(name string, text []byte) {
	pos, offset := source.Pos{File: name}, 0
	for raw := range bytes.Lines(text) {
		line := strings.TrimRight(strings.TrimPrefix(string(raw), "\ufeff"), "\r\n")
		pos.Line++
		if s.pos, s.span = pos, (source.Span{}); len(s.included) == 0 {
			s.span = source.Span{Start: offset, End: offset + len(raw)}
		}
		offset += len(raw)
		if !strings.HasPrefix(line, "#") {
			s.physical(line)
		} else if m := marker.FindStringSubmatch(line); m != nil {
			next, _ := strconv.Atoi(m[1])
			if file, err := strconv.Unquote(m[2]); err == nil {
				pos.File = file
			}
			pos.Line = next - 1
		}
	}
	s.finish()
}

func (s *splitter) physical(line string) {
	sentinel := freeSentinel
	if s.Fixed {
		sentinel = fixedSentinel
	}
	if m := sentinel.FindStringSubmatch(line); m != nil {
		word := strings.ToLower(m[1])
		switch dollar := strings.IndexByte(line, '$'); {
		case word != "":
			s.addDirective(word, line[len(m[0]):])
			return
		case s.OpenMP:
			line = strings.Repeat(" ", dollar+1) + line[dollar+1:]
		case strings.TrimSpace(line[dollar+1:]) != "":
			s.lines = append(s.lines, &Line{Sentinel: "$", Pos: s.pos, EndLine: s.pos.Line, Span: s.span})
		}
	}
	if code := strings.TrimLeft(line, " \t\f"); code == "" || code[0] == '!' && (!s.Fixed || !strings.HasPrefix(line, "     !")) {
		return
	}
	if m := includeLine.FindStringSubmatch(line); m != nil {
		if name, text := s.include(m[1] + m[2]); name != "" && !slices.Contains(s.included, name) {
			s.finish()
			s.included = append(s.included, name)
			s.file(name, text)
			s.included = s.included[:len(s.included)-1]
			return
		}
	}
	if s.Fixed {
		s.fixed(line)
	} else {
		s.free(line)
	}
}

func (s *splitter) cut(line string) string {
	if s.Width > 0 && len(line) > s.Width {
		return line[:s.Width]
	}
	return line
}

func (s *splitter) fixed(line string) {
	if s.DebugLines && (line[0] == 'd' || line[0] == 'D') {
		line = " " + line[1:]
	}
	if strings.IndexByte("cCdD*", line[0]) >= 0 {
		return
	}
	if tab := strings.IndexByte(line, '\t'); 0 <= tab && tab < 6 && strings.Trim(line[:tab], " 0123456789") == "" {
		label, rest := line[:tab]+strings.Repeat(" ", 5-tab), line[tab+1:]
		if rest == "" || rest[0] < '1' || rest[0] > '9' {
			label += " "
		}
		line = label + rest
	}
	if line = s.cut(line); strings.TrimSpace(line) == "" {
		return
	}
	line += strings.Repeat(" ", max(6-len(line), 0))
	if line[5] == ' ' || line[5] == '0' {
		s.finish()
		s.scan(line[:5])
	}
	s.scan(line[6:] + strings.Repeat(" ", max(s.Width-len(line), 0)))
}

func (s *splitter) free(line string) {
	line = s.cut(line)
	if rest, marked := strings.CutPrefix(strings.TrimLeft(line, " \t"), "&"); marked && s.continued {
		line = rest
	}
	s.continued = false
	if s.scan(line); !s.continued {
		s.finish()
	}
}

// scan takes in the code on one line.
func (s *splitter) scan(code string) {
	for i := 0; i < len(code); i++ {
		c := code[i]
		switch {
		case c == '&' && !s.Fixed && (s.quote == 0 || strings.TrimSpace(code[i+1:]) == ""):
			s.continued = true
			return
		case s.hollerith > 0:
			if s.hollerith--; s.hollerith == 0 {
				s.add('\'')
			}
		case s.quote != 0:
			if s.add(c); c == s.quote {
				s.quote = 0
			}
		case c == '!':
			return
		case c == ' ' || c == '\t' || c == '\f':
		case c == ';':
			if rest := strings.TrimLeft(code[i:], "; \t"); s.open != nil {
				s.open.Precedes = rest != "" && rest[0] != '!'
			}
			s.finish()
		case c == '\'' || c == '"':
			s.quote = c
			s.add(c)
		case (c == 'h' || c == 'H') && s.startHollerith():
		case 'A' <= c && c <= 'Z':
			s.add(c + 'a' - 'A')
		default:
			s.add(c)
		}
	}
}

var hollerithCount = regexp.MustCompile(`(?:[(,/=]|[,/]\d+\*)(\d{1,3})$`)

// startHollerith turns a constant such as 3Habc into an empty string. No analysis needs its characters.
func (s *splitter) startHollerith() bool {
	m := hollerithCount.FindSubmatch(s.text[max(len(s.text)-12, 0):])
	if m != nil {
		s.hollerith, _ = strconv.Atoi(string(m[1]))
		s.text = append(s.text[:len(s.text)-len(m[1])], '\'')
	}
	return m != nil
}

func (s *splitter) add(c byte) {
	if s.open == nil {
		last := len(s.lines) - 1
		s.open = &Line{Pos: s.pos, Span: s.span, Follows: last >= 0 && s.lines[last].Precedes}
		s.lines, s.directive = append(s.lines, s.open), nil
	}
	s.open.EndLine, s.open.Span.End = s.pos.Line, s.span.End
	s.text = append(s.text, c)
}

func (s *splitter) finish() {
	if s.open != nil {
		digits := slices.IndexFunc(append(s.text, ' '), func(c byte) bool { return !isDigit(c) })
		s.open.Label, _ = strconv.Atoi(string(s.text[:digits]))
		s.open.Text = string(s.text[digits:])
	}
	s.open, s.text, s.quote, s.hollerith = nil, s.text[:0], 0, 0
}

func (s *splitter) addDirective(sentinel, rest string) {
	continues := s.directive != nil && s.directive.Sentinel == sentinel &&
		(strings.HasSuffix(s.directive.Text, "&") || s.Fixed && rest != "" && rest[0] != ' ' && rest[0] != '0')
	if continues && s.Fixed && rest != "" {
		rest = rest[1:]
	}
	rest, _, _ = strings.Cut(strings.ToLower(rest), "!")
	if !continues {
		s.directive = &Line{Sentinel: sentinel, Pos: s.pos, Span: s.span}
		s.lines = append(s.lines, s.directive)
	}
	d := s.directive
	d.Text = strings.TrimSpace(strings.TrimSuffix(d.Text, "&") + " " + strings.TrimLeft(rest, " \t&"))
	d.EndLine, d.Span.End = s.pos.Line, s.span.End
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' }
func inName(c byte) bool   { return isLetter(c) || isDigit(c) || c == '_' || c == '$' }
