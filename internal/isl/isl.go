// Package isl answers questions about sets of integer points, with the isl library.
//
// Sets go in as text in isl's notation, and answers come out as Go values, so no isl object
// outlives a call. Every question has a budget of operations, and so has a Solver as a whole.
// Past either, the answer is the cautious one.
package isl

/*
#cgo LDFLAGS: -lisl
#include <stdlib.h>
#include <isl/aff.h>
#include <isl/ast_build.h>
#include <isl/ctx.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/val.h>
#include <isl/version.h>
*/
import "C"

import (
	"strings"
	"unsafe"
)

const (
	operationsPerQuestion = 400_000
	questionsPerSolver    = 20_000
)

// Solver answers questions. It serves one goroutine.
type Solver struct {
	ctx       *C.isl_ctx
	questions int
	uncovered map[string]*Expr // past answers
	// Exhausted is set once an answer was cautious for lack of budget.
	Exhausted bool
}

// NewSolver returns a Solver, which the caller must Close.
func NewSolver() *Solver {
	ctx := C.isl_ctx_alloc()
	C.isl_options_set_on_error(ctx, C.ISL_ON_ERROR_CONTINUE)
	C.isl_ctx_set_max_operations(ctx, operationsPerQuestion)
	return &Solver{ctx: ctx, uncovered: map[string]*Expr{}}
}

// Close frees the solver.
func (s *Solver) Close() { C.isl_ctx_free(s.ctx) }

// read starts a question. It returns nil past the budget; isl passes nil through every operation.
func (s *Solver) read(set string) *C.isl_set {
	C.isl_ctx_reset_operations(s.ctx)
	C.isl_ctx_reset_error(s.ctx)
	if s.questions++; s.questions > questionsPerSolver {
		return nil
	}
	text := C.CString(set)
	defer C.free(unsafe.Pointer(text))
	return C.isl_set_read_from_str(s.ctx, text)
}

func (s *Solver) proved(answer C.isl_bool) bool {
	s.Exhausted = s.Exhausted || answer == C.isl_bool_error
	return answer == C.isl_bool_true
}

// Empty reports whether the set is proved to have no point.
func (s *Solver) Empty(set string) bool {
	points := s.read(set)
	defer C.isl_set_free(points)
	return s.proved(C.isl_set_is_empty(points))
}

// Uncovered returns the condition on the parameters under which some point of the set lies in
// none of the covers. It is the constant 0 if that never happens. It returns nil if it cannot tell,
// or if that happens for all parameters under which the set usual is inhabited.
func (s *Solver) Uncovered(set string, covers []string, usual string) *Expr {
	question := set + strings.Join(covers, "") + usual
	if _, asked := s.uncovered[question]; !asked {
		s.uncovered[question] = s.findUncovered(set, covers, usual)
	}
	return s.uncovered[question]
}

func (s *Solver) findUncovered(set string, covers []string, usual string) *Expr {
	rest := s.read(set)
	for _, cover := range covers {
		if C.isl_set_is_empty(rest) == C.isl_bool_false {
			rest = C.isl_set_subtract(rest, s.read(cover))
		}
	}
	if s.proved(C.isl_set_is_empty(rest)) {
		C.isl_set_free(rest)
		return &Expr{}
	}
	failing := C.isl_set_params(rest)
	passing := C.isl_set_subtract(C.isl_set_params(s.read(usual)), C.isl_set_copy(failing))
	defer C.isl_set_free(passing)
	if C.isl_set_is_empty(passing) != C.isl_bool_false {
		C.isl_set_free(failing)
		return nil
	}
	return conditionOf(failing)
}

// Inhabited returns the condition on its parameters under which the set has a point, or nil.
func (s *Solver) Inhabited(set string) *Expr { return conditionOf(C.isl_set_params(s.read(set))) }

func conditionOf(params *C.isl_set) *Expr {
	if params = C.isl_set_coalesce(params); params == nil {
		return nil
	}
	build := C.isl_ast_build_from_context(C.isl_set_universe(C.isl_set_get_space(params)))
	defer C.isl_ast_build_free(build)
	return takeExpr(C.isl_ast_build_expr_from_set(build, params))
}

// Bounds returns the least and greatest point of a one-dimensional set, as functions of
// its parameters that hold where it is inhabited. It fails if the set is empty or unbounded.
func (s *Solver) Bounds(set string) (least, greatest *Expr, ok bool) {
	points := s.read(set)
	defer C.isl_set_free(points)
	if C.isl_set_is_empty(points) != C.isl_bool_false || C.isl_set_is_bounded(points) != C.isl_bool_true {
		return nil, nil, false
	}
	least = valueOf(C.isl_set_dim_min(C.isl_set_copy(points), 0))
	greatest = valueOf(C.isl_set_dim_max(C.isl_set_copy(points), 0))
	return least, greatest, least != nil && greatest != nil
}

func valueOf(f *C.isl_pw_aff) *Expr {
	if f = C.isl_pw_aff_coalesce(f); f == nil {
		return nil
	}
	build := C.isl_ast_build_from_context(C.isl_pw_aff_domain(C.isl_pw_aff_copy(f)))
	defer C.isl_ast_build_free(build)
	return takeExpr(C.isl_ast_build_expr_from_pw_aff(build, f))
}

// Version names the library in use, as in "isl-0.25-GMP".
func Version() string { return strings.TrimSpace(C.GoString(C.isl_version())) }
