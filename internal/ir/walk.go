package ir

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

func mapAll(list []Expr, f func(Expr) Expr) []Expr {
	out := make([]Expr, len(list))
	for i, e := range list {
		out[i] = f(e)
	}
	return out
}

// Operands returns the expressions directly under e.
func Operands(e Expr) []Expr {
	switch e := e.(type) {
	case *Offset:
		return []Expr{e.Base, e.Index, e.Stride}
	case *Member:
		return []Expr{e.Base}
	case *Load:
		return []Expr{e.Addr}
	case *Unary:
		return []Expr{e.X}
	case *Binary:
		return []Expr{e.X, e.Y}
	case *Convert:
		return []Expr{e.X}
	case *Cond:
		return []Expr{e.If, e.Then, e.Else}
	case *Intrinsic:
		return e.Args
	}
	return nil
}

// MapOperands returns e with f applied to each operand, folded again.
func MapOperands(e Expr, f func(Expr) Expr) Expr {
	before := Operands(e)
	x := mapAll(before, f)
	if slices.Equal(before, x) {
		return e
	}
	switch e := e.(type) {
	case *Offset:
		return Advance(x[0], x[1], x[2])
	case *Member:
		return &Member{x[0], e.Field}
	case *Load:
		return At(x[0], e.T, e.Origin)
	case *Unary:
		return Prefix(e.Op, x[0])
	case *Binary:
		return fold(&Binary{e.Op, x[0], x[1], e.T, e.Wraps})
	case *Convert:
		return convert(e.T, x[0], e.Exact)
	case *Cond:
		return Choose(x[0], x[1], x[2])
	case *Intrinsic:
		return &Intrinsic{e.Name, x, e.T, e.Errno}
	}
	return e
}

// Replace returns e with each outermost part for which f gives a result replaced by it.
func Replace(e Expr, f func(Expr) Expr) Expr {
	if r := f(e); r != nil {
		return r
	}
	return MapOperands(e, func(x Expr) Expr { return Replace(x, f) })
}

// Replacing is the argument for Replace that puts one expression for another.
func Replacing(old, with Expr) func(Expr) Expr {
	return func(e Expr) Expr {
		if Same(e, old) {
			return with
		}
		return nil
	}
}

// ReplaceAll applies Replace to every expression in the statements.
func ReplaceAll(list []Stmt, f func(Expr) Expr) []Stmt {
	out := make([]Stmt, len(list))
	for i, s := range list {
		out[i] = s.Map(func(e Expr) Expr { return Replace(e, f) }, func(l []Stmt) []Stmt { return ReplaceAll(l, f) })
	}
	return out
}

// Bindings gives values for variables.
type Bindings map[*Var]Expr

// Lookup is the argument for Replace that substitutes the bindings.
func (b Bindings) Lookup(e Expr) Expr {
	if v, ok := e.(*Var); ok {
		return b[v]
	}
	return nil
}

// In returns e with the bindings substituted.
func (b Bindings) In(e Expr) Expr { return Replace(e, b.Lookup) }

// Rewrite replaces each statement, innermost first, by what f returns for it.
func Rewrite(list []Stmt, f func(Stmt) []Stmt) []Stmt {
	var out []Stmt
	for _, s := range list {
		out = append(out, f(MapLists(s, func(l []Stmt) []Stmt { return Rewrite(l, f) }))...)
	}
	return out
}

// MapLists returns s with each list directly under it replaced.
func MapLists(s Stmt, f func([]Stmt) []Stmt) Stmt { return s.Map(func(e Expr) Expr { return e }, f) }

// MapExprs returns s with each expression directly under it replaced.
func MapExprs(s Stmt, f func(Expr) Expr) Stmt { return s.Map(f, func(l []Stmt) []Stmt { return l }) }

// Parts returns the expressions and lists directly under s.
func Parts(s Stmt) (exprs []Expr, lists [][]Stmt) {
	s.Map(func(e Expr) Expr { exprs = append(exprs, e); return e },
		func(l []Stmt) []Stmt { lists = append(lists, l); return l })
	return exprs, lists
}

// Stmts yields every statement in the list, outermost first.
func Stmts(list []Stmt) iter.Seq[Stmt] {
	return func(yield func(Stmt) bool) { walkStmts(list, yield) }
}

func walkStmts(list []Stmt, yield func(Stmt) bool) bool {
	for _, s := range list {
		if !yield(s) {
			return false
		}
		if _, leaf := s.(*Assign); leaf {
			continue
		}
		_, lists := Parts(s)
		for _, l := range lists {
			if !walkStmts(l, yield) {
				return false
			}
		}
	}
	return true
}

// Each yields every statement of type S in the list, outermost first.
func Each[S Stmt](list []Stmt) iter.Seq[S] {
	return func(yield func(S) bool) {
		walkStmts(list, func(s Stmt) bool {
			match, ok := s.(S)
			return !ok || yield(match)
		})
	}
}

// Has reports whether the list holds a statement of type S at any depth.
func Has[S Stmt](list []Stmt) bool {
	for range Each[S](list) {
		return true
	}
	return false
}

// Any reports whether f holds for e or any part of it.
func Any(e Expr, f func(Expr) bool) bool {
	return f(e) || slices.ContainsFunc(Operands(e), func(x Expr) bool { return Any(x, f) })
}

// Nodes yields e and all its parts.
func Nodes(e Expr) iter.Seq[Expr] {
	return func(yield func(Expr) bool) { Any(e, func(x Expr) bool { return !yield(x) }) }
}

// Exprs yields every part of every expression in the statements.
func Exprs(list []Stmt) iter.Seq[Expr] {
	return func(yield func(Expr) bool) {
		walkStmts(list, func(s Stmt) bool {
			exprs, _ := Parts(s)
			return !slices.ContainsFunc(exprs, func(e Expr) bool { return Any(e, func(x Expr) bool { return !yield(x) }) })
		})
	}
}

// Size returns the number of nodes in e.
func Size(e Expr) int {
	n := 0
	for range Nodes(e) {
		n++
	}
	return n
}

// Uses reports whether e contains part, which is usually a variable.
func Uses(e, part Expr) bool { return Any(e, func(x Expr) bool { return Same(x, part) }) }

// VarSet is a set of variables.
type VarSet map[*Var]bool

// Sorted returns the members in order of creation.
func (s VarSet) Sorted() []*Var {
	return slices.SortedFunc(maps.Keys(s), func(a, b *Var) int { return cmp.Compare(a.ID, b.ID) })
}

// AddUses adds the variables whose value or address e uses.
func (s VarSet) AddUses(e Expr) {
	for x := range Nodes(e) {
		s.addNode(x)
	}
}

func (s VarSet) addNode(e Expr) {
	switch e := e.(type) {
	case *Var:
		s[e] = true
	case *Addr:
		s[e.Of] = true
	}
}

// UsedIn reports whether e uses the value of a member.
func (s VarSet) UsedIn(e Expr) bool {
	return Any(e, func(x Expr) bool {
		v, ok := x.(*Var)
		return ok && s[v]
	})
}

// Mentioned returns the variables that the statements' expressions name.
func Mentioned(list []Stmt) VarSet {
	vars := VarSet{}
	for e := range Exprs(list) {
		vars.addNode(e)
	}
	return vars
}

// Rename returns the statements with variables exchanged for others, wherever they stand.
func Rename(list []Stmt, rename func(*Var) *Var) []Stmt {
	var inExpr func(Expr) Expr
	inExpr = func(e Expr) Expr {
		switch e := e.(type) {
		case *Var:
			return rename(e)
		case *Addr:
			return &Addr{rename(e.Of)}
		}
		return MapOperands(e, inExpr)
	}
	return Rewrite(list, func(s Stmt) []Stmt {
		switch s := MapExprs(s, inExpr).(type) {
		case *Declare:
			return []Stmt{&Declare{rename(s.Var), s.Bytes}}
		case *For:
			s.Counter, s.Locals = rename(s.Counter), slices.Clone(s.Locals)
			for i, v := range s.Locals {
				s.Locals[i] = rename(v)
			}
			return []Stmt{s}
		case *Call:
			if s.Beside = mapAll(s.Beside, inExpr); s.Result != nil {
				s.Result = rename(s.Result)
			}
			return []Stmt{s}
		default:
			return []Stmt{s}
		}
	})
}

// IsConstant reports whether e uses no variable and no memory.
func IsConstant(e Expr) bool {
	return !Any(e, func(x Expr) bool {
		switch x.(type) {
		case *Var, *Addr, *Load:
			return true
		}
		return false
	})
}

// Contains reports whether e has a part of type E.
func Contains[E Expr](e Expr) bool {
	return Any(e, func(x Expr) bool {
		_, ok := x.(E)
		return ok
	})
}

// Risky reports whether evaluating e where the program does not could fault or raise a flag.
func Risky(e Expr) bool {
	return Any(e, func(x Expr) bool {
		switch x := x.(type) {
		case *Load, *Intrinsic:
			return true
		case *Convert:
			return x.T.IsFloating() || x.X.Type().IsFloating()
		case *Binary:
			divisor, fixed := IntValue(x.Y)
			return x.X.Type().IsFloating() || (x.Op == Div || x.Op == Rem) && (!fixed || divisor <= 0)
		}
		return false
	})
}

// Filter returns the statements without the assignments that keep rejects, and without
// the loops and conditions that this leaves empty.
func Filter(list []Stmt, keep func(*Assign) bool) []Stmt {
	var out []Stmt
	for _, s := range list {
		if a, ok := s.(*Assign); ok {
			if keep(a) {
				out = append(out, a)
			}
		} else if s = MapLists(s, func(l []Stmt) []Stmt { return Filter(l, keep) }); !Idle(s) {
			out = append(out, s)
		}
	}
	return out
}

// Idle reports whether s is a counted loop or a condition with nothing in it.
func Idle(s Stmt) bool {
	switch s := s.(type) {
	case *For:
		return len(s.Body) == 0
	case *If:
		return len(s.Then)+len(s.Else) == 0 && ErrnoOf(s.Cond) == 0
	}
	return false
}

// Escape returns the first exit that leaves the statements, or nil.
func Escape(list []Stmt) *Exit {
	inner := map[*Label]bool{}
	for b := range Each[*Block](list) {
		inner[b.Label] = true
	}
	for exit := range Each[*Exit](list) {
		if !inner[exit.Label] {
			return exit
		}
	}
	return nil
}

// Terms returns the operands of a chain of one operator.
func Terms(op Op, e Expr) []Expr {
	if b, ok := e.(*Binary); ok && b.Op == op {
		return append(Terms(op, b.X), Terms(op, b.Y)...)
	}
	return []Expr{e}
}

// Conjuncts returns the conditions that must all hold for cond to, in order of evaluation.
func Conjuncts(cond Expr) (parts []Expr) {
	if not, ok := cond.(*Unary); ok && not.Op == Not {
		for _, part := range Terms(OrElse, not.X) {
			parts = append(parts, Prefix(Not, part))
		}
		return parts
	}
	return Terms(AndAlso, cond)
}
