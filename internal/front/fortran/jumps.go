package fortran

import (
	"slices"

	"heddle/internal/front/fortran/syntax"
)

// jumps counts the ways to each label of a procedure.
type jumps struct {
	to map[int]int
	// anywhere is set if some jump may go to any label.
	anywhere bool
}

func countJumps(list []syntax.Stmt) *jumps {
	j := &jumps{to: map[int]int{}}
	for s := range syntax.Walk(list) {
		switch s := s.(type) {
		case *syntax.Jump:
			if s.Keyword == "goto" {
				j.to[s.Target]++
			}
		case *syntax.Other:
			j.anywhere = j.anywhere || s.Jumps
		}
	}
	return j
}

func (f *File) jumpsIn(u *syntax.Unit) *jumps {
	if f.jumps[u] == nil {
		f.jumps[u] = countJumps(u.Body)
	}
	return f.jumps[u]
}

// enters reports whether a goto leads into a loop from outside, as to a last statement that it shares with the loop around it.
func (j *jumps) enters(loop *syntax.Do) bool {
	if len(j.to) == 0 {
		return false
	}
	own := countJumps(loop.Body)
	for inner := range syntax.Walk(loop.Body) {
		if label := inner.Head().Label; j.to[label] > own.to[label] {
			return true
		}
	}
	return false
}

// cross reports whether control may enter a statement by a label, or leave it other than at its end.
func (j *jumps) cross(s syntax.Stmt) bool {
	own := countJumps([]syntax.Stmt{s})
	for inner := range syntax.Walk([]syntax.Stmt{s}) {
		label := inner.Head().Label
		if label != 0 && (j.anywhere || j.to[label] > own.to[label] || inner == s && j.to[label] > 0) {
			return true
		}
		delete(own.to, label)
	}
	return own.anywhere || len(own.to) > 0 || leaves(s, nil, false)
}

// leaves reports whether a statement has a return, or an exit or cycle of a construct other than those given and its own.
func leaves(s syntax.Stmt, constructs []string, inLoop bool) bool {
	if jump, ok := s.(*syntax.Jump); ok {
		return jump.Keyword == "return" || jump.Keyword != "goto" && (jump.Construct == "" && !inLoop || jump.Construct != "" && !slices.Contains(constructs, jump.Construct))
	}
	_, isLoop := s.(*syntax.Do)
	return slices.ContainsFunc(slices.Concat(syntax.Bodies(s)...), func(inner syntax.Stmt) bool {
		return leaves(inner, append(slices.Clip(constructs), s.Head().Name), inLoop || isLoop)
	})
}
