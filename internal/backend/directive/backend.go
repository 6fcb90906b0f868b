// Package directive adds OpenMP or OpenACC directives to Fortran files. It only ever adds whole lines.
//
// [Backend.Kernel] finds the clauses of one nest. [Write] then sees no syntax and no IR, only the outlines of
// all the files of one command.
//
// Each kernel has its own copy clauses, so it is right alone. A data region then makes those clauses
// do nothing for the arrays that it holds. Within it the device's copy is always current: a statement
// that uses the host's copy has an update before it, and if it writes, one after it.
package directive

import "strings"

// Backend is a family of directives.
type Backend string

// The back ends.
const (
	OpenMP  Backend = "openmp"
	OpenACC Backend = "openacc"
	Target  Backend = "omp-target"
)

// Offloads reports whether kernels run on a device, with memory of its own.
func (b Backend) Offloads() bool { return b == OpenACC || b == Target }

// Sentinel is the word that marks its directives.
func (b Backend) Sentinel() string {
	if b == OpenACC {
		return "acc"
	}
	return "omp"
}

// Flag is gfortran's option that obeys its directives.
func (b Backend) Flag() string { return "-fopen" + strings.TrimPrefix(b.Sentinel(), "o") }

// Macro is defined under that option.
func (b Backend) Macro() string { return "_" + strings.ToUpper(b.Flag()[2:]) }
