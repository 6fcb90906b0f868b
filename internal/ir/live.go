package ir

import (
	"maps"
	"slices"
)

// Liveness finds the variables whose values may still be read.
// An aggregate counts as read wherever its address is used.
type Liveness struct {
	// Everything is what a jump to an unknown place keeps alive.
	Everything VarSet
	// Visit, if set, sees each statement with what is live after it. It may see one several
	// times; the last is the answer. It must not keep or change the set.
	Visit func(s Stmt, after VarSet)
	// SkipDead ignores what an assignment reads if it is Dead.
	SkipDead bool

	atExit map[*Label]VarSet
	atHead map[Stmt]VarSet
}

// Dead reports whether s only sets a variable that is not read afterwards.
func Dead(s Stmt, after VarSet) bool {
	a, ok := s.(*Assign)
	if !ok {
		return false
	}
	v, ok := a.To.(*Var)
	return ok && !after[v] && ErrnoOf(a.Value) == 0
}

// ErrnoOf returns what evaluating e may store in errno.
func ErrnoOf(e Expr) (errno Errno) {
	for x := range Nodes(e) {
		if call, ok := x.(*Intrinsic); ok {
			errno |= call.Errno
		}
	}
	return errno
}

// ReadFirst returns the variables that the statements may read before they set them.
func ReadFirst(list []Stmt) VarSet { return new(Liveness).Before(list, nil) }

// Before returns what is live before the statements, given what is live after them.
func (l *Liveness) Before(list []Stmt, after VarSet) VarSet {
	if l.atExit == nil {
		l.atExit, l.atHead = map[*Label]VarSet{}, map[Stmt]VarSet{}
	}
	live := VarSet{}
	maps.Copy(live, after)
	for _, s := range slices.Backward(list) {
		if l.Visit != nil {
			l.Visit(s, live)
		}
		live = l.step(s, live)
	}
	return live
}

func (l *Liveness) step(s Stmt, live VarSet) VarSet {
	exprs, lists := Parts(s)
	switch s := s.(type) {
	case *Assign:
		if l.SkipDead && Dead(s, live) {
			return live
		}
		if v, ok := s.To.(*Var); ok {
			delete(live, v)
			exprs = exprs[1:]
		}
	case *Declare:
		delete(live, s.Var)
	case *Call:
		delete(live, s.Result)
	case *If:
		then := l.Before(s.Then, live)
		live = l.Before(s.Else, live)
		maps.Copy(live, then)
	case *While:
		live.AddUses(s.Cond)
		live = l.loop(s, s.Body, nil, live)
	case *For:
		live = l.loop(s, s.Body, append([]*Var{s.Counter}, s.Locals...), live)
	case *Block:
		l.atExit[s.Label] = maps.Clone(live)
		live = l.Before(s.Body, live)
	case *Exit:
		live = VarSet{}
		maps.Copy(live, l.atExit[s.Label])
	case *Nest:
		live = l.Before(s.Body, live)
	case *Opaque:
		for _, v := range s.Reads {
			live[v] = true
		}
		if s.Jumps {
			maps.Copy(live, l.Everything)
		}
	default:
		for _, list := range lists {
			live = l.loop(s, list, nil, live)
		}
	}
	for _, e := range exprs {
		live.AddUses(e)
	}
	return live
}

// loop starts from the answer of its last visit, so that deep nests take linear time.
func (l *Liveness) loop(s Stmt, body []Stmt, own []*Var, live VarSet) VarSet {
	maps.Copy(live, l.atHead[s])
	for {
		known := len(live)
		start := l.Before(body, live)
		for _, v := range own {
			delete(start, v)
		}
		maps.Copy(live, start)
		if len(live) == known {
			l.atHead[s] = maps.Clone(live)
			return live
		}
	}
}

// Prune removes the assignments that nothing reads, given what is live after the statements.
// No pointer may reach a scalar that they assign.
func Prune(list []Stmt, live VarSet) []Stmt {
	for {
		needed := map[Stmt]bool{}
		liveness := Liveness{SkipDead: true, Visit: func(s Stmt, after VarSet) { needed[s] = needed[s] || !Dead(s, after) }}
		liveness.Before(list, live)
		changed := false
		list = Filter(list, func(s *Assign) bool {
			changed = changed || !needed[s]
			return needed[s]
		})
		if !changed {
			return list
		}
	}
}
