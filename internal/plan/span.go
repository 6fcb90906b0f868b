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

func (s span) nearest(x ir.Expr) ir.Expr { return clamp(x, s.lo, ir.Minus(s.hi, one)) }

func (s span) within(other span) span { return span{greatest(s.lo, other.lo), least(s.hi, other.hi)} }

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
