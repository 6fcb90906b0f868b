package ir

import (
	"cmp"
	"slices"
	"strings"
)

// Poly is a polynomial with integer coefficients, modulo 2^64. Its terms are in a
// canonical order, and its unknowns are I64 expressions that it does not look into.
type Poly []Term

// Term is a coefficient times a product of unknowns.
type Term struct {
	Coef    int64
	Factors []Expr
	key     string
}

// NewTerm returns coef times the factors.
func NewTerm(coef int64, factors ...Expr) Poly {
	if coef == 0 {
		return nil
	}
	factors = slices.Clone(factors)
	slices.SortFunc(factors, func(a, b Expr) int { return strings.Compare(Key(a), Key(b)) })
	var key strings.Builder
	for _, f := range factors {
		writeKey(&key, f)
		key.WriteByte('*')
	}
	return Poly{{coef, factors, key.String()}}
}

// Add returns p + q.
func (p Poly) Add(q Poly) Poly {
	all := slices.Concat(p, q)
	slices.SortStableFunc(all, func(a, b Term) int {
		return cmp.Or(cmp.Compare(len(b.Factors), len(a.Factors)), strings.Compare(a.key, b.key))
	})
	var sum Poly
	for _, t := range all {
		if n := len(sum) - 1; n >= 0 && sum[n].key == t.key {
			sum[n].Coef += t.Coef
		} else {
			sum = append(sum, t)
		}
	}
	return slices.DeleteFunc(sum, func(t Term) bool { return t.Coef == 0 })
}

// Scale returns p × k.
func (p Poly) Scale(k int64) Poly {
	scaled := slices.Clone(p)
	for i := range scaled {
		scaled[i].Coef *= k
	}
	return scaled.Add(nil)
}

// Sub returns p - q.
func (p Poly) Sub(q Poly) Poly { return p.Add(q.Scale(-1)) }

// Mul returns p × q.
func (p Poly) Mul(q Poly) Poly {
	var terms Poly
	for _, a := range p {
		for _, b := range q {
			terms = append(terms, NewTerm(a.Coef*b.Coef, slices.Concat(a.Factors, b.Factors)...)...)
		}
	}
	return terms.Add(nil)
}

// Equal reports whether p and q are the same polynomial.
func (p Poly) Equal(q Poly) bool {
	return slices.EqualFunc(p, q, func(a, b Term) bool { return a.Coef == b.Coef && a.key == b.key })
}

// Constant returns the value of a polynomial without unknowns.
func (p Poly) Constant() (int64, bool) {
	switch {
	case len(p) == 0:
		return 0, true
	case len(p[0].Factors) == 0:
		return p[0].Coef, true
	}
	return 0, false
}

// Split returns a and b with p = a × x + b, where no term of b has the factor x.
func (p Poly) Split(x Expr) (a, b Poly) {
	for _, t := range p {
		if rest, ok := t.Without(x); ok {
			a = a.Add(NewTerm(t.Coef, rest...))
		} else {
			b = append(b, t)
		}
	}
	return a, b
}

// Without returns the term's factors less the given ones, if it has them all.
func (t Term) Without(factors ...Expr) ([]Expr, bool) {
	rest := slices.Clone(t.Factors)
	for _, f := range factors {
		i := slices.IndexFunc(rest, func(x Expr) bool { return Same(x, f) })
		if i < 0 {
			return nil, false
		}
		rest = slices.Delete(rest, i, i+1)
	}
	return rest, true
}

// Expr returns the polynomial as an I64 expression.
func (p Poly) Expr() Expr { return p.build(Mul) }

// Saturating is like Expr, but its products cannot overflow.
func (p Poly) Saturating() Expr { return p.build(Times) }

func (p Poly) build(times Op) Expr {
	sum := Long(0)
	for _, t := range p {
		if t.Coef < 0 && !Is(sum, 0) {
			sum = Minus(sum, Fold(times, Long(-t.Coef), t.Factors...))
		} else {
			sum = Plus(sum, Fold(times, Long(t.Coef), t.Factors...))
		}
	}
	return sum
}

// Fits is asked whether the polynomial may be taken to lie within an integer type.
type Fits func(p Poly, t Type) bool

// maxTerms keeps products of long sums from being multiplied out.
const maxTerms = 64

// PolyOf returns the value of an integer expression, modulo 2^64. It looks through
// arithmetic that may wrap only where fits, which may be nil, agrees that it does not.
func PolyOf(e Expr, fits Fits) Poly {
	t := e.Type()
	p, exact := residue(e, fits)
	if exact || t.Size == 8 || fits != nil && fits(p, t) {
		return p
	}
	return NewTerm(1, To(I64, e))
}

// Tidy returns an I64 expression with like terms gathered.
func Tidy(e Expr) Expr { return PolyOf(e, nil).Expr() }

// residue returns the value of e modulo the range of its type, and whether that is the value itself.
func residue(e Expr, fits Fits) (p Poly, exact bool) {
	t := e.Type()
	switch e := e.(type) {
	case *Const:
		return NewTerm(e.Int), true
	case *Convert:
		switch from := e.X.Type(); {
		case !from.IsInteger() || t.Kind == Bool:
		case e.Exact || t.Size > from.Size:
			return PolyOf(e.X, fits), e.Exact
		default:
			p, _ = residue(e.X, fits)
			return p, false
		}
	case *Unary:
		if e.Op == Neg {
			p, _ = residue(e.X, fits)
			return p.Scale(-1), false
		}
	case *Binary:
		operand := func(x Expr) Poly {
			if !e.Wraps {
				return PolyOf(x, fits)
			}
			if v, ok := IntValue(x); ok { // read 0xffffffffu as -1
				return NewTerm(Type{Kind: Int, Size: t.Size}.Wrap(v))
			}
			p, _ := residue(x, fits)
			return p
		}
		switch e.Op {
		case Add:
			return operand(e.X).Add(operand(e.Y)), !e.Wraps
		case Sub:
			return operand(e.X).Sub(operand(e.Y)), !e.Wraps
		case Mul:
			if x, y := operand(e.X), operand(e.Y); len(x)*len(y) <= maxTerms {
				return x.Mul(y), !e.Wraps
			}
		case Shl:
			if by, ok := IntValue(e.Y); ok && 0 <= by && by < 31 {
				return operand(e.X).Scale(1 << by), false
			}
		}
	}
	return NewTerm(1, To(I64, e)), true
}

// Divide returns q and r with p = q × by + r, where the leading term of by divides no term of r.
func (p Poly) Divide(by Poly) (q, r Poly) {
	for len(p) > 0 {
		rest, ok := p[0].Without(by[0].Factors...)
		if ok && p[0].Coef%by[0].Coef == 0 && len(q) < maxTerms {
			part := NewTerm(p[0].Coef/by[0].Coef, rest...)
			q, p = q.Add(part), p.Sub(part.Mul(by))
		} else {
			r, p = r.Add(p[:1]), p[1:]
		}
	}
	return q, r
}
