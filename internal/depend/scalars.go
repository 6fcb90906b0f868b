package depend

import (
	"fmt"
	"slices"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// A Fold joins the scalar results of consecutive parts of a loop.
type Fold struct {
	// What is the fold in words.
	What string
	// Each part runs Start on its own copies of Vars, and then its iterations.
	Vars  []*ir.Var
	Start []ir.Stmt
	// Merge returns the statements that take in a part's values. Parts are merged in order.
	Merge func(part ir.Bindings) []ir.Stmt
	// Op is set if Merge only joins two values of the first of Vars by one operation.
	// Min and Max may be of floating-point values, and then Merge alone knows which of two zeros is kept.
	Op *ir.Op
}

// scalars sorts out the variables that outlive an iteration.
func (d Analysis) scalars(v *Verdict, accesses []*model.Access) {
	loop := *v.Loop
	outliving := ir.AssignedBeyond([]ir.Stmt{&loop})
	carried := ir.ReadFirst(loop.Body)
	for _, x := range outliving.Sorted() {
		if !carried[x] {
			continue
		}
		fold, body := d.reduction(x, loop.Body)
		if body == nil {
			fold, body = logical(x, loop.Body)
		}
		if body == nil {
			fold, body = selection(x, loop.Body, outliving, carried)
		}
		if body == nil {
			if v.Carried[x] = true; v.Obstacle == nil {
				v.Obstacle = d.explainScalar(x, loop.Body, accesses)
			}
			continue
		}
		v.Folds, loop.Body = append(v.Folds, fold), body
		for _, member := range fold.Vars {
			delete(outliving, member)
		}
	}
	for _, x := range outliving.Sorted() {
		if !carried[x] {
			var fold Fold
			fold, loop.Body = lastValue(x, loop.Body)
			v.Folds = append(v.Folds, fold)
		}
	}
	v.Loop = &loop
}

func (d Analysis) explainScalar(x *ir.Var, body []ir.Stmt, accesses []*model.Access) *ir.Obstacle {
	var write, read *model.Access
	for _, a := range slices.Backward(accesses) {
		if a.Scalar() == x && a.Origin != nil && a.Write {
			write = a
		} else if a.Scalar() == x && a.Origin != nil {
			read = a
		}
	}
	d.Reassociate = true
	if _, regrouped := d.reduction(x, body); regrouped != nil {
		if write != nil && takesExtreme(write.Stmt.Value) {
			return &ir.Obstacle{
				Code: "reduction", Message: fmt.Sprintf("'%s' is found by fmin or fmax, which may return either of -0 and +0, depending on their order", x.Name),
				Help: "write it as a comparison, or give --reassociate", Places: places(write),
			}
		}
		return &ir.Obstacle{
			Code: "reduction", Message: fmt.Sprintf("'%s' is a floating-point reduction, whose rounding depends on its order", x.Name),
			Help: reassociateHelp, Places: places(write),
		}
	}
	return &ir.Obstacle{
		Code: "carried-scalar", Message: fmt.Sprintf("'%s' carries a value from one iteration to the next", x.Name),
		Help: fmt.Sprintf("compute '%s' from the loop's counter, or set it at the start of each iteration", x.Name), Places: places(write, read),
	}
}

func assigns(s ir.Stmt, x *ir.Var) bool {
	a, ok := s.(*ir.Assign)
	return ok && a.To == ir.Expr(x)
}

// lastValue keeps what the last iteration to assign x left in it.
func lastValue(x *ir.Var, body []ir.Stmt) (Fold, []ir.Stmt) {
	set := ir.NewVar(x.Name+"_set", ir.I32)
	fold := Fold{
		What: fmt.Sprintf("'%s', whose last value is kept", x.Name), Vars: []*ir.Var{x, set},
		Start: []ir.Stmt{ir.Set(x, ir.Zero(x.T)), ir.Set(set, ir.False)},
		Merge: func(part ir.Bindings) []ir.Stmt { return ir.When(part[set], []ir.Stmt{ir.Set(x, part[x])}) },
	}
	if slices.ContainsFunc(body, func(s ir.Stmt) bool { return assigns(s, x) }) {
		fold.Start[1] = ir.Set(set, ir.True)
		return fold, body
	}
	return fold, ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		if assigns(s, x) {
			return []ir.Stmt{s, ir.Set(set, ir.True)}
		}
		return []ir.Stmt{s}
	})
}

// mentions counts the places where the statements name x.
func mentions(body []ir.Stmt, x *ir.Var) (n int) {
	for e := range ir.Exprs(body) {
		if e == ir.Expr(x) {
			n++
		}
	}
	return n
}

// selection matches a running extreme, `if (e < x) { x = e; at = i; }` or its like with ?:.
func selection(x *ir.Var, body []ir.Stmt, outliving, carried ir.VarSet) (Fold, []ir.Stmt) {
	taken, restarts := ir.NewVar(x.Name+"_set", ir.I32), ir.NewVar(x.Name+"_nan", ir.I32)
	fold := Fold{What: fmt.Sprintf("the extreme '%s'", x.Name), Vars: []*ir.Var{x, taken, restarts}}
	var rule *Extreme
	expected, uniform, everywhere := 0, true, false
	rewritten := ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		if a, ok := s.(*ir.Assign); ok && a.To == ir.Expr(x) {
			if found, _ := ExtremeOf(a.Value, x); found != nil && x.T.IsInteger() { // ties cannot show
				uniform, rule, expected = uniform && (rule == nil || *rule == *found), found, expected+mentions([]ir.Stmt{s}, x)
				everywhere = true
				return []ir.Stmt{s}
			}
		}
		branch := asBranch(s, x)
		if branch == nil {
			return []ir.Stmt{s}
		}
		at := slices.IndexFunc(branch.Then, func(s ir.Stmt) bool { return assigns(s, x) })
		candidate := branch.Then[at].(*ir.Assign).Value
		found := extremeTest(branch.Cond, candidate, x)
		if found == nil || ir.Uses(candidate, x) {
			return []ir.Stmt{s}
		}
		for i, other := range branch.Then {
			a, _ := other.(*ir.Assign)
			if i == at {
				continue
			}
			if a == nil {
				return []ir.Stmt{s}
			}
			companion, _ := a.To.(*ir.Var)
			if !outliving[companion] || carried[companion] || mentions(body, companion) != 1 || ir.Risky(a.Value) {
				return []ir.Stmt{s}
			}
			fold.Vars = append(fold.Vars, companion)
		}
		// With companions, a second update could leave some of them behind.
		uniform = uniform && (rule == nil || *rule == *found && len(fold.Vars) == 3)
		rule, expected = found, expected+2
		if _, plain := s.(*ir.If); !plain {
			expected++
		}
		marks := []ir.Stmt{ir.Set(taken, ir.True)}
		cond := branch.Cond
		if found.TakesNaN {
			marks = append(marks, ir.Set(restarts, ir.Apply(ir.Or, restarts, ir.Apply(ir.Ne, x, x))))
			cond = ir.Apply(ir.OrElse, ir.Prefix(ir.Not, taken), cond)
		}
		return []ir.Stmt{&ir.If{Cond: cond, Then: slices.Concat(branch.Then, marks)}}
	})
	if rule == nil || !uniform || expected != mentions(body, x) {
		return Fold{}, nil
	}
	// A part starts from the value before the loop. But where a NaN makes the extreme start
	// afresh, that value must not hold the part back: it takes its first candidate outright.
	if everywhere && len(fold.Vars) > 3 {
		return Fold{}, nil
	}
	// With no companions and no NaN, merging the first value again changes nothing.
	fold.Start = []ir.Stmt{ir.Set(taken, ir.False), ir.Set(restarts, ir.False)}
	if x.T.IsInteger() && len(fold.Vars) == 3 {
		fold.Start[0] = ir.Set(taken, ir.True)
	}
	for _, companion := range fold.Vars[3:] {
		fold.Start = append(fold.Start, ir.Set(companion, ir.Zero(companion.T)))
	}
	if len(fold.Vars) == 3 && (x.T.IsInteger() || !rule.TakesNaN) {
		fold.Op = new(map[bool]ir.Op{true: ir.Min, false: ir.Max}[rule.Op == ir.Lt || rule.Op == ir.Le])
	}
	fold.Merge = func(part ir.Bindings) []ir.Stmt {
		take := []ir.Stmt{ir.Set(x, part[x])}
		for _, companion := range fold.Vars[3:] {
			take = append(take, ir.Set(companion, part[companion]))
		}
		takes := ir.Apply(ir.OrElse, part[restarts], rule.Takes(part[x], x))
		return ir.When(ir.All(part[taken], takes), take)
	}
	return fold, rewritten
}

// asBranch returns a statement that may assign x as `if (cond) { …; x = e; … }`, or nil.
func asBranch(s ir.Stmt, x *ir.Var) *ir.If {
	switch s := s.(type) {
	case *ir.If:
		if len(s.Else) == 0 && slices.ContainsFunc(s.Then, func(s ir.Stmt) bool { return assigns(s, x) }) {
			return s
		}
	case *ir.Assign:
		choice, ok := s.Value.(*ir.Cond)
		switch {
		case !ok || s.To != ir.Expr(x):
		case choice.Else == s.To:
			return &ir.If{Cond: choice.If, Then: []ir.Stmt{ir.Set(x, choice.Then)}}
		case choice.Then == s.To:
			return &ir.If{Cond: ir.Prefix(ir.Not, choice.If), Then: []ir.Stmt{ir.Set(x, choice.Else)}}
		}
	}
	return nil
}

// Extreme is the rule by which a running minimum or maximum takes a candidate.
type Extreme struct {
	Op       ir.Op // candidate Op extreme
	TakesNaN bool  // it also takes the candidate if the two are unordered
}

// Takes returns the condition under which the candidate replaces the extreme.
func (r Extreme) Takes(candidate, extreme ir.Expr) ir.Expr {
	if r.TakesNaN {
		return ir.Prefix(ir.Not, ir.Apply(r.Op.Negated(), candidate, extreme))
	}
	return ir.Apply(r.Op, candidate, extreme)
}

// widened strips a conversion that keeps every value and their order.
func widened(e ir.Expr) ir.Expr {
	if c, ok := e.(*ir.Convert); ok && c.T.IsInteger() && c.X.Type().IsInteger() && c.T.Holds(c.X.Type()) {
		return c.X
	}
	return e
}

func extremeTest(cond, candidate, extreme ir.Expr) *Extreme {
	rule := &Extreme{}
	if not, ok := cond.(*ir.Unary); ok && not.Op == ir.Not {
		cond, rule.TakesNaN = not.X, true
	}
	test, ok := cond.(*ir.Binary)
	if !ok || !test.Op.Compares() || test.Op == ir.Eq || test.Op == ir.Ne || extreme.Type() == ir.Ptr {
		return nil
	}
	is := func(a, b ir.Expr) bool { return ir.Same(widened(a), widened(b)) }
	switch {
	case is(test.X, candidate) && is(test.Y, extreme):
		rule.Op = test.Op
	case is(test.Y, candidate) && is(test.X, extreme):
		rule.Op = test.Op.Mirrored()
	default:
		return nil
	}
	if rule.TakesNaN {
		rule.Op = rule.Op.Negated()
	}
	return rule
}

// ExtremeOf matches `candidate < place ? candidate : place` and its like.
func ExtremeOf(value, place ir.Expr) (rule *Extreme, candidate ir.Expr) {
	choice, ok := value.(*ir.Cond)
	switch {
	case !ok:
		return nil, nil
	case ir.Same(choice.Else, place):
		rule, candidate = extremeTest(choice.If, choice.Then, place), choice.Then
	case ir.Same(choice.Then, place):
		rule, candidate = extremeTest(ir.Prefix(ir.Not, choice.If), choice.Else, place), choice.Else
	}
	if rule == nil || ir.Uses(candidate, place) {
		return nil, nil
	}
	return rule, candidate
}
