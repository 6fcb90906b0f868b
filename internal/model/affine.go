package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"heddle/internal/ir"
)

// Formulas are text in isl's notation. The values of one iteration have names that start
// with @, so that a question about two iterations can give each its own.

// parameterLimit keeps the guard's sums within 64 bits.
const parameterLimit = 1 << 40

func counterName(v *ir.Var) string { return fmt.Sprintf("@c%d", v.ID) }

// namesIn returns the distinct names of counters, auxiliary values and parameters in a formula.
func namesIn(formula string) (names []string) {
	for word := range strings.FieldsFuncSeq(formula, func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') }) {
		if last := word[len(word)-1]; last <= '9' && word[0] > '9' && word[0] != 'x' && !slices.Contains(names, word) {
			names = append(names, word)
		}
	}
	return names
}

// set returns the set with the given dimensions. Other values of an iteration are
// quantified away, and parameters stay free.
func set(formula string, dims ...string) string {
	formula = strings.ReplaceAll(formula, "@", "z")
	var params, hidden []string
	for _, name := range namesIn(formula) {
		switch {
		case slices.Contains(dims, name):
		case name[0] == 'p':
			params = append(params, name)
		default:
			hidden = append(hidden, name)
		}
	}
	if len(hidden) > 0 {
		formula = fmt.Sprintf("exists (%s : %s)", strings.Join(hidden, ","), formula)
	}
	return fmt.Sprintf("[%s] -> { [%s] : %s }", strings.Join(params, ","), strings.Join(dims, ","), formula)
}

// impossible reports whether no values satisfy the formula.
func (m *Model) impossible(formula string) bool {
	answer, known := m.answers[formula]
	if !known {
		text := strings.ReplaceAll(formula, "@", "z")
		answer = m.solver.Empty(fmt.Sprintf("{ [%s] : %s }", strings.Join(namesIn(text), ","), text))
		m.answers[formula] = answer
	}
	return answer
}

// possible returns the condition under which some iteration satisfies the formula, or nil.
func (m *Model) possible(formula string) ir.Expr {
	cond, known := m.conditions[formula]
	if !known {
		if e := m.solver.Inhabited(set(formula)); e != nil {
			cond = m.bind(&m.Guard.Setup, "reached", ir.NonZero(e.IR(m.parameter)))
		}
		m.conditions[formula] = cond
	}
	return cond
}

func (m *Model) parameter(name string) ir.Expr { return m.params[name] }

// limits returns what the guard makes sure of a parameter.
func limits(e ir.Expr) (least, greatest int64, checked bool) {
	t := ir.I64
	if c, ok := e.(*ir.Convert); ok && c.X.Type().IsInteger() {
		t = c.X.Type()
	}
	least, greatest = t.Limits()
	return max(least, -parameterLimit), min(greatest, parameterLimit), t.Size == 8
}

// param names a fixed I64 value.
func (m *Model) param(e ir.Expr) string {
	key := ir.Key(e)
	if m.names[key] == "" {
		m.names[key] = m.newName("p")
		m.params[m.names[key]] = e
		if least, greatest, checked := limits(e); checked {
			m.require(&m.Guard.Checks, ir.All(ir.Apply(ir.Ge, e, ir.Long(least)), ir.Apply(ir.Le, e, ir.Long(greatest))), "")
		}
	}
	return m.names[key]
}

func (m *Model) newName(prefix string) string {
	m.unique++
	return fmt.Sprint(prefix, m.unique)
}

// A clause translates expressions. A value that is not affine gets an auxiliary name, with
// constraints that say what is known of it.
type clause struct {
	m           *Model
	scope       *Scope
	constraints []string
	inexact     bool // some value is not wholly known
	branches    int
	named       map[string]string
}

func (c *clause) add(constraint string) { c.constraints = append(c.constraints, constraint) }

// proves reports whether p lies within the type in every iteration of the scope.
func (c *clause) proves(p ir.Poly, t ir.Type) bool {
	trial := clause{m: c.m, scope: c.scope}
	least, greatest := t.Limits()
	formula := fmt.Sprintf("(%[1]s < %d or %[1]s > %[3]d)", trial.poly(p), least, greatest)
	if t.Size == 8 {
		formula = fmt.Sprintf("%s < %d", trial.poly(p), least)
	}
	formula = strings.Join(append(trial.constraints, formula, c.scope.formula()), " and ")
	return !trial.inexact && c.m.impossible(c.m.withLimits(formula))
}

// withLimits adds what is known of the parameters in a formula.
func (m *Model) withLimits(formula string) string {
	for _, name := range namesIn(formula) {
		if e := m.params[name]; e != nil {
			least, greatest, _ := limits(e)
			formula += fmt.Sprintf(" and %d <= %s <= %d", least, name, greatest)
		}
	}
	return formula
}

// value returns an integer as an I64 holds it.
func (c *clause) value(e ir.Expr) string { return c.poly(ir.PolyOf(e, c.proves)) }

// ordered reports whether the operands compare and divide as their I64 values do.
func (c *clause) ordered(operands ...ir.Expr) bool {
	return !slices.ContainsFunc(operands, func(e ir.Expr) bool {
		return !e.Type().IsInteger() || e.Type() == ir.U64 && !c.proves(ir.PolyOf(e, c.proves), ir.U64)
	})
}

func (c *clause) poly(p ir.Poly) string {
	// Addresses are too large for parameters, but their differences are not.
	var addresses ir.Poly
	var parts []string
	for _, t := range p {
		product := ir.NewTerm(1, t.Factors...)
		switch {
		case len(t.Factors) == 0:
			parts = append(parts, fmt.Sprint(t.Coef))
		case len(t.Factors) == 1 && ir.IsAddressValue(t.Factors[0]) && c.m.Fixed(t.Factors[0]):
			addresses = addresses.Add(ir.Poly{t})
		case len(t.Factors) == 1:
			parts = append(parts, fmt.Sprintf("%d*%s", t.Coef, c.atom(t.Factors[0])))
		default:
			parts = append(parts, fmt.Sprintf("%d*%s", t.Coef, c.opaque(product.Saturating())))
		}
	}
	if addresses != nil {
		parts = append(parts, c.m.param(addresses.Expr()))
	}
	if parts == nil {
		return "0"
	}
	return strings.ReplaceAll(strings.Join(parts, " + "), "+ -", "- ")
}

// name returns the auxiliary name for e, and whether this clause has yet to define it.
func (c *clause) name(e ir.Expr) (name string, isNew bool) {
	key := "=" + ir.Key(e)
	if name = c.named[key]; name != "" {
		return name, false
	}
	if name = c.m.names[key]; name == "" {
		name = c.m.newName("@u")
	}
	if c.m.stable(e) { // it has one value throughout an iteration
		c.m.names[key] = name
	}
	if c.named == nil {
		c.named = map[string]string{}
	}
	c.named[key] = name
	return name, true
}

// opaque names a value without looking into it.
func (c *clause) opaque(e ir.Expr) string {
	if c.m.Fixed(e) {
		return c.m.param(e)
	}
	c.inexact = true
	name, isNew := c.name(e)
	if widened, ok := e.(*ir.Convert); ok && isNew {
		// A wider range than a byte's would make footprints too large to pass a guard.
		switch t := widened.X.Type(); {
		case t.IsInteger() && t.Size == 1:
			least, greatest := t.Limits()
			c.add(fmt.Sprintf("%d <= %s <= %d", least, name, greatest))
		case t.Unsigned && t.Size < 8:
			c.add(name + " >= 0")
		}
	}
	return name
}

func (c *clause) atom(e ir.Expr) string {
	inner := e
	if widened, ok := e.(*ir.Convert); ok && widened.X.Type().IsInteger() {
		inner = widened.X
	}
	if v, ok := inner.(*ir.Var); ok && e.Type() == ir.I64 && !c.m.inputs[v] && slices.ContainsFunc(c.scope.Loops(), func(l *ir.For) bool { return l.Counter == v }) {
		return counterName(v)
	}
	if name := c.named["="+ir.Key(e)]; name != "" {
		return name
	}
	trial := clause{m: c.m, scope: c.scope, named: maps.Clone(c.named)}
	definition := trial.define(inner)
	fixed := c.m.Fixed(e)
	if definition == "" || fixed && (trial.inexact || ir.Any(e, ir.IsAddressValue)) ||
		c.scope.branches+c.branches+trial.branches > maxBranches {
		return c.opaque(e)
	}
	c.named, c.inexact, c.branches = trial.named, c.inexact || trial.inexact, c.branches+trial.branches
	name, _ := c.name(e)
	c.constraints = append(append(c.constraints, trial.constraints...), strings.ReplaceAll(definition, "$", name))
	return name
}

// define returns what is known of e, which it calls $, or "".
func (c *clause) define(e ir.Expr) string {
	either := func(cond, x, y string) string {
		c.branches++
		return fmt.Sprintf("((%[1]s and $ = %[2]s) or (not (%[1]s) and $ = %[3]s))", cond, x, y)
	}
	switch e := e.(type) {
	case *ir.Cond:
		if cond, ok := c.condition(e.If); ok {
			return either(cond, c.value(e.Then), c.value(e.Else))
		}
	case *ir.Intrinsic:
		if e.Name == "abs" || e.Name == "labs" {
			x := c.value(e.Args[0])
			return either(x+" >= 0", x, "-("+x+")")
		}
	case *ir.Binary:
		switch {
		case e.Op == ir.Min || e.Op == ir.Max:
			c.branches++
			return fmt.Sprintf("$ = %s(%s, %s)", e.Op, c.value(e.X), c.value(e.Y))
		case e.Op.Compares() || e.Op == ir.AndAlso || e.Op == ir.OrElse:
			if cond, ok := c.condition(e); ok {
				return either(cond, "1", "0")
			}
		default:
			return c.defineQuotient(e)
		}
	}
	return ""
}

// maxMask bounds the masks and moduli that are taken to give the range of a subscript.
const maxMask = 1 << 24

func (c *clause) defineQuotient(e *ir.Binary) string {
	by, constant := ir.IntValue(e.Y)
	op := e.Op
	switch {
	case op == ir.And && constant && 0 <= by && by < maxMask:
		if by&(by+1) == 0 && by < 16 && !ir.Risky(e.X) {
			return fmt.Sprintf("$ = (%s) mod %d", c.value(e.X), by+1)
		}
		c.inexact = true
		return fmt.Sprintf("0 <= $ <= %d", by)
	case op == ir.Shr && constant && 0 <= by && by < 24:
		op, by = ir.FloorDiv, 1<<by
	case op == ir.Rem && !constant && c.m.Fixed(e.Y) && !c.m.invariant(e):
		c.m.require(&c.m.Guard.Checks, ir.Apply(ir.Gt, ir.To(ir.I64, e.Y), ir.Long(0)), "")
		return c.wrapped(e, c.value(e.Y))
	}
	if !constant || by <= 0 || by > maxMask || op != ir.Div && op != ir.Rem && op != ir.FloorDiv {
		return ""
	}
	if op == ir.Rem && (by > 16 || ir.Risky(e.X) || !c.ordered(e.X)) {
		return c.wrapped(e, fmt.Sprint(by))
	}
	if !c.ordered(e.X) {
		return ""
	}
	x := c.value(e.X)
	down, up := fmt.Sprintf("floor((%s)/%d)", x, by), fmt.Sprintf("ceil((%s)/%d)", x, by)
	if op == ir.Rem {
		down, up = fmt.Sprintf("%s - %d*%s", x, by, down), fmt.Sprintf("%s - %d*%s", x, by, up)
	}
	if op == ir.FloorDiv || e.T.Unsigned || c.proves(ir.PolyOf(e.X, c.proves), ir.U64) {
		return "$ = " + down
	}
	c.branches++
	return fmt.Sprintf("((%[1]s >= 0 and $ = %[2]s) or (%[1]s < 0 and $ = %[3]s))", x, down, up)
}

// wrapped describes a remainder exactly where it wraps round at most once, as on a periodic grid.
func (c *clause) wrapped(e *ir.Binary, by string) string {
	within := c.remainderRange(e, by)
	trial := clause{m: c.m, scope: c.scope}
	if trial.value(e.X); trial.inexact || trial.branches > 0 {
		return within
	}
	c.branches += 2
	return fmt.Sprintf("(%s and ($ = %[2]s or $ = %[2]s - (%[3]s) or %[2]s < 0 or %[2]s >= 2*(%[3]s)))", within, c.value(e.X), by)
}

func (c *clause) remainderRange(e *ir.Binary, by string) string {
	c.inexact = true
	if e.T.Unsigned {
		return "0 <= $ < " + by
	}
	c.branches++
	return fmt.Sprintf("(-(%[1]s) < $ < %[1]s and ($ >= 0 or %[2]s < 0))", by, c.value(e.X))
}

func (c *clause) condition(e ir.Expr) (string, bool) {
	switch e := e.(type) {
	case *ir.Unary:
		if e.Op == ir.Not {
			text, ok := c.condition(e.X)
			c.branches += strings.Count(text, " and ") + strings.Count(text, " = ")
			return "(not " + text + ")", ok
		}
	case *ir.Binary:
		if e.Op == ir.AndAlso || e.Op == ir.OrElse {
			x, xOK := c.condition(e.X)
			y, yOK := c.condition(e.Y)
			if e.Op == ir.AndAlso {
				return "(" + x + " and " + y + ")", xOK && yOK
			}
			c.branches++
			return "(" + x + " or " + y + ")", xOK && yOK
		}
		if e.Op.Compares() {
			if !c.ordered(e.X, e.Y) {
				return "", false
			}
			if e.Op == ir.Ne {
				c.branches++
			}
			return fmt.Sprintf("(%s %s %s)", c.value(e.X), strings.Replace(e.Op.String(), "==", "=", 1), c.value(e.Y)), true
		}
	}
	if !e.Type().IsInteger() {
		return "", false
	}
	c.branches++
	return "(" + c.value(e) + " != 0)", true
}
