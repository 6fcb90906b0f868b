package fortran

import (
	"strconv"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

// namedAxis is a dimension of any variable or component that has a name.
type namedAxis struct {
	array string
	dim   int
}

// allocatedFrom returns the lower bound that all of the file's allocate statements give a dimension, or nil.
// It is only a guess, since assignments and other files allocate too.
func (s *Source) allocatedFrom(a namedAxis) ir.Expr {
	if s.lowerBounds == nil {
		s.lowerBounds = map[namedAxis]ir.Expr{}
		s.noteAllocations(s.Tree.Units)
	}
	return s.lowerBounds[a]
}

func (s *Source) noteAllocations(units []*syntax.Unit) {
	for _, u := range units {
		for stmt := range syntax.Walk(u.Body) {
			for _, array := range syntax.Allocations(stmt) {
				name := array.X.Text()
				if part, ok := array.X.(*syntax.Component); ok {
					name = part.Name
				}
				for d, arg := range array.Args {
					lower := literalLowerBound(arg.Value)
					if known, seen := s.lowerBounds[namedAxis{name, d}]; seen && (known == nil || lower == nil || !ir.Same(known, lower)) {
						lower = nil
					}
					s.lowerBounds[namedAxis{name, d}] = lower
				}
			}
		}
		s.noteAllocations(u.Contains)
	}
}

func literalLowerBound(bounds syntax.Expr) ir.Expr {
	triplet, ok := bounds.(*syntax.Triplet)
	if !ok || triplet.From == nil {
		return one
	}
	if n, err := strconv.Atoi(triplet.From.Text()); err == nil {
		return ir.Long(n)
	}
	return nil
}
