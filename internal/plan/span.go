package plan

import "heddle/internal/ir"

// span is the values from lo up to hi.
type span struct{ lo, hi ir.Expr }

const far = 1 << 60

var everything = span{ir.Long(-far), ir.Long(far)}

func (s span) inhabited() ir.Expr { return below(s.lo, s.hi) }

func (s span) holds(other span) ir.Expr {
	return ir.All(atMost(s.lo, other.lo), atMost(other.hi, s.hi))
}

func (s span) has(x ir.Expr) ir.Expr { return ir.All(atMost(s.lo, x), below(x, s.hi)) }

func (s span) nearest(x ir.Expr) ir.Expr { return clamp(x, s.lo, ir.Minus(s.hi, one)) }

func (s span) within(other span) span { return span{greatest(s.lo, other.lo), least(s.hi, other.hi)} }

func (s span) hull(other span) span { return span{least(s.lo, other.lo), greatest(s.hi, other.hi)} }

func (c *code) span(s span) span { return span{c.let("lo", s.lo), c.let("hi", s.hi)} }

// strip returns the part of the span that starts at first and is at most so long.
func (s span) strip(first, length ir.Expr) span {
	return span{first, least(ir.Plus(first, length), s.hi)}
}

// widen makes the variables of a span hold the part too.
func (c *code) widen(hull, part span) {
	c.set(hull.lo, least(hull.lo, part.lo))
	c.set(hull.hi, greatest(hull.hi, part.hi))
}

// around runs what comes before the middle of a span, the middle, and what comes after. The code for the ends is written once.
func (c *code) around(whole, middle span, end func(c *code, part span), inside func(c *code)) {
	c.each("after", zero, ir.Long(2), func(c *code, after ir.Expr) {
		first := ir.Apply(ir.Eq, after, zero)
		end(c, c.span(span{ir.Choose(first, whole.lo, middle.hi), ir.Choose(first, middle.lo, whole.hi)}))
		c.when(ir.All(first, middle.inhabited()), inside)
	})
}

// wholeGroups returns where the last whole group of a size ends, if the span is cut into such from its start.
func (c *code) wholeGroups(s span, size int) ir.Expr {
	return c.let("rest", ir.Minus(s.hi, modulo(greatest(ir.Minus(s.hi, s.lo), zero), ir.Long(size))))
}
