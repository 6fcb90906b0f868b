package plan

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"heddle/internal/ir"
)

// formula writes the bytes that all ranks send, with only the leading terms of each part.
// The variables that the guard's setup works out give way to the user's sizes.
func formula(setup []ir.Stmt, dealt, copied ir.Poly) string {
	values := ir.Bindings{}
	for _, s := range setup {
		if a, ok := s.(*ir.Assign); ok {
			if v, ok := a.To.(*ir.Var); ok {
				values[v] = values.In(a.Value)
			}
		}
	}
	var parts []string
	for n, p := range []ir.Poly{dealt, copied} {
		if text := smoothed(ir.PolyOf(values.In(p.Expr()), nil)).leading(); text != "" {
			parts = append(parts, fmt.Sprintf([]string{"(%s) × (P - 1) / P", "(%s) × (P - 1)"}[n], text))
		}
	}
	if parts == nil {
		return "0"
	}
	return strings.Join(parts, " + ")
}

// A monomial is a multiple of some sizes. They go by name, since a function and its callees each have their own 'n'.
type monomial struct {
	coef       float64
	sizes, per []string
}

// times returns a product, in which no size is on both sides of the line.
func (m monomial) times(other monomial) monomial {
	product := monomial{coef: m.coef * other.coef, sizes: slices.Concat(m.sizes, other.sizes)}
	for _, size := range slices.Concat(m.per, other.per) {
		if at := slices.Index(product.sizes, size); at >= 0 {
			product.sizes = slices.Delete(product.sizes, at, at+1)
		} else {
			product.per = append(product.per, size)
		}
	}
	return product
}

func (m monomial) inverse() monomial { return monomial{1 / m.coef, m.per, m.sizes} }

func (m monomial) String() string {
	factors := m.sizes
	switch {
	case m.coef >= 100:
		factors = slices.Concat([]string{strconv.FormatFloat(m.coef, 'f', 0, 64)}, factors)
	case m.coef != 1 || len(factors) == 0:
		factors = slices.Concat([]string{strconv.FormatFloat(m.coef, 'g', 3, 64)}, factors)
	}
	return strings.Join(slices.Concat([]string{strings.Join(factors, " × ")}, m.per), " / ")
}

// A series is a sum of unlike monomials.
type series []monomial

func (s series) plus(m monomial) series {
	for n := range s {
		if ratio := s[n].times(m.inverse()); len(ratio.sizes)+len(ratio.per) == 0 {
			s[n].coef += m.coef
			return s
		}
	}
	return append(s, m)
}

func (s series) times(other series) (product series) {
	for _, x := range s {
		for _, y := range other {
			product = product.plus(x.times(y))
		}
	}
	return product
}

// leading writes the positive terms that divide no other.
func (s series) leading() string {
	const rounding = 1e-9
	s = slices.DeleteFunc(slices.Clone(s), func(m monomial) bool { return m.coef < rounding })
	var terms []string
	for _, term := range s {
		if !slices.ContainsFunc(s, func(other monomial) bool {
			ratio := other.times(term.inverse())
			return len(ratio.sizes) > 0 && len(ratio.per) == 0
		}) {
			terms = append(terms, term.String())
		}
	}
	return strings.Join(terms, " + ")
}

// smoothed returns a polynomial as it is for large sizes, where nothing is clamped and division is exact.
func smoothed(p ir.Poly) (smooth series) {
	for _, term := range p {
		product := series{{coef: float64(term.Coef)}}
		for _, factor := range term.Factors {
			product = product.times(smoothedFactor(factor))
		}
		for _, m := range product {
			smooth = smooth.plus(m)
		}
	}
	return smooth
}

var plainName = regexp.MustCompile(`^[\w.>-]+$|^\w*\([^()]*\)$`)

func smoothedFactor(e ir.Expr) series {
	text := ir.Describe(e)
	if b, ok := e.(*ir.Binary); ok {
		x, y := smoothed(ir.PolyOf(b.X, nil)), smoothed(ir.PolyOf(b.Y, nil))
		switch by, constant := ir.IntValue(b.Y); {
		case constant && b.Op == ir.Max:
			return x
		case constant && b.Op == ir.Shr:
			return x.times(series{{coef: math.Ldexp(1, -int(by))}})
		case len(y) == 1 && y[0].coef > 0 && (b.Op == ir.FloorDiv || b.Op == ir.Div):
			return x.times(series{y[0].inverse()})
		case b.Op == ir.Min || b.Op == ir.Max:
			if first, second := x.leading(), y.leading(); first != "" && second != "" {
				return series{{coef: 1, sizes: []string{fmt.Sprintf("%s(%s, %s)", b.Op, first, second)}}}
			}
		}
	}
	if !plainName.MatchString(text) {
		text = "(" + text + ")"
	}
	return series{{coef: 1, sizes: []string{text}}}
}
