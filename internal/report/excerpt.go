package report

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxExcerpt is the most characters shown of one line. Generated code can have lines of megabytes.
const maxExcerpt = 160

// lineEnd is any of the endings that a C compiler counts.
var lineEnd = regexp.MustCompile("\r\n|\n|\r")

// Lines returns those of a source, without their endings.
func Lines(text []byte) []string {
	return lineEnd.Split(strings.TrimPrefix(string(text), "\ufeff"), -1)
}

// excerpts quotes lines of files, and reads each file once.
type excerpts struct {
	read  func(name string) ([]byte, error)
	files map[string][]string
}

// line returns a line that is safe to print, or "" if there is no such line.
// After #line, a place may name a file that does not exist.
func (e excerpts) line(file string, n int) string {
	lines, known := e.files[file]
	if !known {
		if text, err := e.read(file); err == nil {
			lines = Lines(text)
		}
		e.files[file] = lines
	}
	if n < 1 || n > len(lines) {
		return ""
	}
	shown := []rune(Printable(strings.TrimRight(lines[n-1], " \t")))
	if len(shown) > maxExcerpt {
		return string(shown[:maxExcerpt]) + "..."
	}
	return string(shown)
}

// Printable spells out, as <1b>, what a terminal would obey or garble:
// control characters, and bytes that are not UTF-8.
func Printable(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, "<%02x>", text[0])
		case r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)):
			fmt.Fprintf(&out, "<%02x>", r)
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

// Count returns "1 loop" or "2 loops".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
