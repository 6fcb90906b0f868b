package depend

import (
	"fmt"
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// combiner is an operation that may be regrouped: an operator, or fmin or fmax.
type combiner struct {
	op        ir.Op
	intrinsic string
}

// accumulation matches a value that combines the place, used once, with other terms by one
// operation. It returns the value with its integer arithmetic made to wrap, since partial
// results can overflow where the whole does not.
func (d Analysis) accumulation(value, place ir.Expr) (ir.Expr, *combiner) {
	t := place.Type()
	var found *combiner
	agree := func(c combiner) bool {
		if found == nil {
			found = &c
		}
		return *found == c
	}
	var follow func(e ir.Expr) ir.Expr
	follow = func(e ir.Expr) ir.Expr {
		if ir.Same(e, place) {
			return e
		}
		if u := e.Type(); u.Kind != t.Kind || u.Size < t.Size || t.Kind == ir.Bool || t == ir.Ptr {
			return nil
		}
		along := slices.DeleteFunc(slices.Clone(ir.Operands(e)), func(x ir.Expr) bool { return !ir.Uses(x, place) })
		valid := len(along) == 1
		switch e := e.(type) {
		case *ir.Convert:
		case *ir.Cond:
			valid = len(along) == 2 && !ir.Uses(e.If, place)
		case *ir.Intrinsic:
			valid = valid && e.T == t && takesExtreme(e) && agree(combiner{intrinsic: e.Name}) &&
				(d.Reassociate || slices.ContainsFunc(e.Args, isMagnitude)) // they may return either of -0 and +0
		case *ir.Binary:
			op := e.Op
			if op == ir.Sub && valid && along[0] == e.X {
				op = ir.Add
			}
			valid = valid && (t.IsInteger() || d.Reassociate) && agree(combiner{op: op}) &&
				slices.Contains([]ir.Op{ir.Add, ir.Mul, ir.And, ir.Or, ir.Xor, ir.Min, ir.Max}, op)
		default:
			valid = false
		}
		if !valid {
			return nil
		}
		e = ir.MapOperands(e, func(x ir.Expr) ir.Expr {
			if !slices.Contains(along, x) {
				return x
			}
			followed := follow(x)
			if valid = valid && followed != nil; followed == nil {
				return x
			}
			return followed
		})
		if !valid {
			return nil
		}
		return wrapping(e)
	}
	if value = follow(value); value == nil || found == nil {
		return nil, nil
	}
	return value, found
}

func takesExtreme(e ir.Expr) bool {
	call, ok := e.(*ir.Intrinsic)
	return ok && slices.Contains([]string{"fmin", "fmax", "fminf", "fmaxf"}, call.Name)
}

func isMagnitude(e ir.Expr) bool {
	call, ok := e.(*ir.Intrinsic)
	return ok && (call.Name == "fabs" || call.Name == "fabsf")
}

// logical matches `x = cond && x` or its like with ||, as a statement that every iteration runs.
// In `x && cond`, x may be what keeps cond from faulting.
func logical(x *ir.Var, body []ir.Stmt) (Fold, []ir.Stmt) {
	at := slices.IndexFunc(body, func(s ir.Stmt) bool { return assigns(s, x) })
	if at < 0 || mentions(body, x) != 2 || !x.T.IsInteger() {
		return Fold{}, nil
	}
	value := body[at].(*ir.Assign).Value
	if c, ok := value.(*ir.Convert); ok {
		value = c.X
	}
	test, ok := value.(*ir.Binary)
	if !ok || test.Op != ir.AndAlso && test.Op != ir.OrElse ||
		!ir.Same(test.Y, ir.NonZero(x)) && (!ir.Same(test.X, ir.NonZero(x)) || ir.Risky(test.Y)) {
		return Fold{}, nil
	}
	return Fold{What: fmt.Sprintf("the reduction '%s'", x.Name), Vars: []*ir.Var{x}, Op: &test.Op, Merge: func(part ir.Bindings) []ir.Stmt {
		return []ir.Stmt{ir.Set(x, ir.To(x.T, ir.Apply(test.Op, ir.NonZero(x), ir.NonZero(part[x]))))}
	}}, body
}

func wrapping(e ir.Expr) ir.Expr {
	if b, ok := e.(*ir.Binary); ok && b.T.IsInteger() {
		return &ir.Binary{Op: b.Op, X: b.X, Y: b.Y, T: b.T, Wraps: true}
	}
	return e
}

func (c combiner) apply(x, y ir.Expr) ir.Expr {
	if c.intrinsic != "" {
		return &ir.Intrinsic{Name: c.intrinsic, Args: []ir.Expr{x, y}, T: x.Type()}
	}
	if t := x.Type(); t.IsInteger() && c.op < ir.Min {
		return ir.To(t, ir.Apply(c.op, ir.To(ir.U64, x), ir.To(ir.U64, y)))
	}
	return ir.Apply(c.op, x, y)
}

// reduction matches a scalar that the body only accumulates into. The body is nil if it is not one.
func (d Analysis) reduction(x *ir.Var, body []ir.Stmt) (Fold, []ir.Stmt) {
	var by *combiner
	explained, uniform := 0, true
	rewritten := ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		if !assigns(s, x) {
			return []ir.Stmt{s}
		}
		value, c := d.accumulation(s.(*ir.Assign).Value, x)
		if uniform = uniform && c != nil && (by == nil || *by == *c); !uniform {
			return []ir.Stmt{s}
		}
		by, explained = c, explained+mentions([]ir.Stmt{s}, x)
		return []ir.Stmt{&ir.Assign{To: x, Value: value, Origin: s.(*ir.Assign).Origin}}
	})
	if !uniform || explained != mentions(body, x) {
		return Fold{}, nil
	}
	fold := Fold{
		What: fmt.Sprintf("the reduction '%s'", x.Name), Vars: []*ir.Var{x},
		Merge: func(part ir.Bindings) []ir.Stmt { return []ir.Stmt{ir.Set(x, by.apply(x, part[x]))} },
	}
	if by.intrinsic == "" {
		fold.Op = &by.op
	}
	// Where repeating a term changes nothing, a part starts from the value before the loop.
	switch {
	case by.intrinsic != "":
	case by.op == ir.Add && x.T.Kind == ir.Float:
		fold.Start = []ir.Stmt{ir.Set(x, ir.Prefix(ir.Neg, ir.Number(x.T, 0)))}
	case by.op == ir.Add || by.op == ir.Xor:
		fold.Start = []ir.Stmt{ir.Set(x, ir.Number(x.T, 0))}
	case by.op == ir.Mul:
		fold.Start = []ir.Stmt{ir.Set(x, ir.Number(x.T, 1))}
	}
	return fold, rewritten
}

// Tally is an array that a loop only accumulates into, such as a histogram.
// Each part of the loop can fill a copy that starts as zeros.
type Tally struct {
	Object *model.Object
	Op     ir.Op // Add, Or or Xor
	// Merge returns an element with a part's element taken in.
	Merge func(total, part ir.Expr) ir.Expr
}

func (d Analysis) tally(o *model.Object, accesses []*model.Access) (Tally, bool) {
	var by *combiner
	for _, a := range accesses {
		if a.Stmt == nil || !ir.Same(a.Place, a.Stmt.To) || o.Root == nil || len(o.Arrays) > 1 {
			return Tally{}, false
		}
		_, c := d.accumulation(a.Stmt.Value, a.Place)
		if c == nil || by != nil && *c != *by || c.intrinsic != "" || c.op != ir.Add && c.op != ir.Or && c.op != ir.Xor {
			return Tally{}, false
		}
		by = c
	}
	return Tally{o, by.op, by.apply}, true
}

// Commutes reports whether two assignments update an integer by one operation whose order does not matter.
func (d Analysis) Commutes(a, b *ir.Assign) bool {
	if !a.To.Type().IsInteger() {
		return false
	}
	if x, y := direction(a.Value, a.To), direction(b.Value, b.To); x != 0 || y != 0 {
		return x == y
	}
	_, c := d.accumulation(a.Value, a.To)
	_, e := d.accumulation(b.Value, b.To)
	return c != nil && e != nil && *c == *e
}

// direction returns -1 if the value is always a minimum with the place, 1 if a maximum, and otherwise 0.
func direction(value, place ir.Expr) int {
	if choice, ok := value.(*ir.Cond); ok && !ir.Uses(choice.If, place) && direction(choice.Then, place) == direction(choice.Else, place) {
		return direction(choice.Then, place)
	}
	switch rule, _ := ExtremeOf(value, place); {
	case rule == nil:
		return 0
	case rule.Op == ir.Lt || rule.Op == ir.Le:
		return -1
	}
	return 1
}
