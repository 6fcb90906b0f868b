package driver

import (
	"bytes"
	"cmp"
	"fmt"
	"os"

	"heddle/internal/ir"
	"heddle/internal/toolchain"
)

// docs/limits.md states these.
const (
	maxSourceBytes = 32 << 20
	maxBrackets    = 10_000
	maxLoopDepth   = 20
)

// Refusal says that a source is past one of heddle's limits.
type Refusal struct{ Cause string }

func (r *Refusal) Error() string { return r.Cause }

func refusef(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

// checkSource comes before the compiler sees a file, since that takes minutes over some of these, or crashes.
func checkSource(unit toolchain.Unit) error {
	if info, err := os.Stat(unit.Path(unit.File)); err == nil && info.Size() > maxSourceBytes {
		return refusef("it has %d MiB, and heddle reads at most %d", info.Size()>>20, maxSourceBytes>>20)
	}
	text, _ := unit.Source() // the compiler will say why it cannot be read
	if start := text[:min(len(text), 4096)]; 50*bytes.Count(start, []byte{0}) > len(start) {
		return refusef("it is a binary file, or text in UTF-16; save it as ASCII or UTF-8")
	}
	depth := 0
	for at, c := range text {
		switch c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth = max(depth-1, 0)
		}
		if depth > maxBrackets {
			return refusef("by line %d its brackets nest more than %d deep", 1+bytes.Count(text[:at], []byte("\n")), maxBrackets)
		}
	}
	return nil
}

func checkExpanded(text []byte) error {
	if len(text) > maxSourceBytes {
		return refusef("with its headers and macros it has %d MiB, and heddle reads at most %d", len(text)>>20, maxSourceBytes>>20)
	}
	return nil
}

func (j *job) checkDepths() (err error) {
	for _, fn := range j.file.Funcs {
		err = cmp.Or(err, checkDepth(fn.Body, 0))
	}
	return err
}

// checkDepth refuses statements whose loops nest too deeply. `around` counts those that hold them.
func checkDepth(list []ir.Stmt, around int) error {
	for _, s := range list {
		depth := around
		if nest, ok := s.(*ir.Nest); ok && nest.Site.Kind == ir.LoopSite && nest.Site.Keyword >= 0 {
			if depth++; depth > maxLoopDepth {
				return refusef("on line %d its loops nest more than %d deep", nest.Site.Pos.Line, maxLoopDepth)
			}
		}
		_, lists := ir.Parts(s)
		for _, inner := range lists {
			if err := checkDepth(inner, depth); err != nil {
				return err
			}
		}
	}
	return nil
}
