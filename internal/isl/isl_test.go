package isl

import (
	"testing"

	"heddle/internal/ir"
)

func valueAt(e *Expr, n int) int64 {
	value, _ := ir.IntValue(e.IR(func(string) ir.Expr { return ir.Long(n) }))
	return value
}

func TestAnswers(t *testing.T) {
	s := NewSolver()
	defer s.Close()
	if !s.Empty("{ [i, j] : 2i = 2j + 1 }") || s.Empty("{ [i, j] : 2i = 3j + 1 }") {
		t.Error("Empty is wrong about parity")
	}
	const odd = "[n] -> { [x] : exists (i : x = 2i + 1 and 0 <= i and 3i < n) }"
	least, greatest, ok := s.Bounds(odd)
	if !ok || valueAt(least, 10) != 1 || valueAt(greatest, 10) != 7 {
		t.Errorf("Bounds(%s) is wrong at n = 10", odd)
	}
	if some := s.Inhabited(odd); valueAt(some, 0) != 0 || valueAt(some, 1) == 0 {
		t.Errorf("Inhabited(%s) is wrong at n = 0 or 1", odd)
	}
	if _, _, ok := s.Bounds("{ [x] : x > 0 }"); ok {
		t.Error("an unbounded set has bounds")
	}
	const read, filled = "[n] -> { [x] : 0 <= x < n }", "{ [x] : 0 <= x < 50 }"
	if escapes := s.Uncovered(read, []string{filled}, "[n] -> { [] : n > 9 }"); valueAt(escapes, 50) != 0 || valueAt(escapes, 51) == 0 {
		t.Error("Uncovered is wrong at the end of the cover")
	}
	if s.Uncovered(read, []string{filled}, "[n] -> { [] : n > 99 }") != nil {
		t.Error("Uncovered gives a condition that no usual size meets")
	}
	if s.Exhausted {
		t.Error("small questions used up the budget")
	}
}

func TestBudgetGivesCautiousAnswers(t *testing.T) {
	s := NewSolver()
	defer s.Close()
	s.questions = questionsPerSolver
	if s.Empty("{ [i] : i < 0 and i > 0 }") || !s.Exhausted || s.Inhabited("{ [i] }") != nil {
		t.Error("a solver with no budget left still answers")
	}
}
