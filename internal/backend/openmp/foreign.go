package openmp

import (
	"heddle/internal/ir"
	"heddle/internal/toolchain"
)

// Attempt is the C that runs a region for a caller in another language.
type Attempt struct {
	// Code sets *heddle_ran to 1 if the region ran, having assigned its results.
	Code string
	// Trace names the region's record.
	Trace string
}

// Attempt writes a region's kernels. Parameter gives an lvalue for each of the caller's variables.
func (w *Writer) Attempt(r *Region, parameter func(*ir.Var) string) Attempt {
	w.parameter = parameter
	c := w.region(r)
	return Attempt{c.temporaries + "if (" + c.attempt + ") { " + c.results + "*heddle_ran = 1; }", c.trace}
}

// Type returns the C name of a type.
func (w *Writer) Type(t ir.Type) string { return w.printer().Type(t) }

// Alone returns a preprocessed file of the runtime, the kernels and some more C.
func (w *Writer) Alone(unit toolchain.Unit, more string) ([]byte, error) {
	w.top.WriteString(more)
	top, err := w.expanded(unit)
	return []byte(generated + string(top) + w.bottom.String()), err
}
