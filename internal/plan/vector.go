package plan

import (
	"slices"

	"heddle/internal/ir"
)

// widener rewrites a scalar expression to work on vectors.
type widener struct {
	lanes int
	// whole returns the vector for a part that is not to be looked into, or nil.
	whole func(ir.Expr) ir.Expr
}

func isMagnitude(call *ir.Intrinsic) bool {
	return slices.Contains([]string{"fabs", "fabsf", "abs", "labs"}, call.Name)
}

func isRoot(call *ir.Intrinsic) bool { return call.Name == "sqrt" || call.Name == "sqrtf" }

func fitsLane(t ir.Type) bool { return (t.Kind == ir.Int || t.Kind == ir.Float) && t.Size <= 8 }

// widens reports whether a widener can rewrite e, whose variables are its leaves.
func widens(e ir.Expr) bool {
	return !ir.Any(e, func(x ir.Expr) bool {
		switch x := x.(type) {
		case *ir.Var, *ir.Const, *ir.Unary, *ir.Convert:
		case *ir.Cond: // both arms will be evaluated
			if !harmlessAfter(x.Then, x.If) || !harmlessAfter(x.Else, x.If) {
				return true
			}
		case *ir.Binary:
			if x.Op >= ir.Min || (x.Op == ir.AndAlso || x.Op == ir.OrElse) && !harmlessAfter(x.Y, x.X) {
				return true
			}
		case *ir.Intrinsic:
			if !isMagnitude(x) {
				return true
			}
		default:
			return true
		}
		return !fitsLane(x.Type())
	})
}

// harmlessAfter reports whether e can raise nothing that evaluating done has not raised.
func harmlessAfter(e, done ir.Expr) bool {
	if !ir.Risky(e) || ir.IsConstant(e) || surelyEvaluates(done, e) {
		return true
	}
	switch e.(type) {
	case *ir.Unary, *ir.Cond:
		return !slices.ContainsFunc(ir.Operands(e), func(x ir.Expr) bool { return !harmlessAfter(x, done) })
	}
	return false
}

func surelyEvaluates(e, part ir.Expr) bool {
	operands := ir.Operands(e)
	b, _ := e.(*ir.Binary)
	if _, choice := e.(*ir.Cond); choice || b != nil && (b.Op == ir.AndAlso || b.Op == ir.OrElse) {
		operands = operands[:1]
	}
	return ir.Same(e, part) || slices.ContainsFunc(operands, func(x ir.Expr) bool { return surelyEvaluates(x, part) })
}

func (w widener) value(e ir.Expr) ir.Expr {
	if v := w.whole(e); v != nil {
		return v
	}
	t := e.Type().Vector(w.lanes)
	if isTest(e) {
		return ir.Prefix(ir.Neg, ir.To(t, w.mask(e)))
	}
	switch e := e.(type) {
	case *ir.Unary:
		return &ir.Unary{Op: e.Op, X: w.value(e.X)}
	case *ir.Binary:
		return &ir.Binary{Op: e.Op, X: w.value(e.X), Y: ir.To(t, w.value(e.Y)), T: t, Wraps: t.IsInteger()}
	case *ir.Cond:
		return &ir.Cond{If: ir.To(t.Mask(), w.mask(e.If)), Then: w.value(e.Then), Else: w.value(e.Else)}
	case *ir.Intrinsic:
		return &ir.Intrinsic{Name: e.Name, Args: []ir.Expr{w.value(e.Args[0])}, T: t, Errno: e.Errno}
	}
	return ir.To(t, w.value(e.(*ir.Convert).X))
}

func isTest(e ir.Expr) bool { return ir.NonZero(e) == e }

// mask returns all ones in the lanes where the condition holds.
func (w widener) mask(cond ir.Expr) ir.Expr {
	if not, ok := cond.(*ir.Unary); ok && not.Op == ir.Not {
		return ir.Prefix(ir.Complement, w.mask(not.X))
	}
	test := ir.NonZero(cond).(*ir.Binary)
	if test.Op.Compares() {
		return ir.Apply(test.Op, w.value(test.X), w.value(test.Y))
	}
	x := w.mask(test.X)
	return ir.Apply(map[ir.Op]ir.Op{ir.AndAlso: ir.And, ir.OrElse: ir.Or}[test.Op], x, ir.To(x.Type(), w.mask(test.Y)))
}

// widest returns the size of the largest value in e, tests aside.
func widest(e ir.Expr) (bytes int) {
	for x := range ir.Nodes(e) {
		if !isTest(x) {
			bytes = max(bytes, int(x.Type().Size))
		}
	}
	return bytes
}
