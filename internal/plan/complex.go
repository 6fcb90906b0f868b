package plan

import "heddle/internal/ir"

// The intrinsics for the two parts of a complex product, from those of its factors. They treat infinities as C does.
const (
	RealOfProduct      = "product.real"
	ImaginaryOfProduct = "product.imaginary"
)

// maxPartSize bounds the expression for one part, which doubles with each product.
const maxPartSize = 2000

// splitter writes complex values as their parts, since devices have no such type.
type splitter struct {
	parts map[string][2]ir.Expr
	// outer gives each variable for a part in terms of the whole.
	outer ir.Bindings
}

func partType(t ir.Type) ir.Type { return ir.Type{Kind: ir.Float, Size: t.Size / 2} }

// withoutComplex returns the statements in real arithmetic, and the value of each new variable before them.
// What it cannot write so, it leaves complex.
func withoutComplex(list []ir.Stmt) ([]ir.Stmt, ir.Bindings) {
	s := &splitter{map[string][2]ir.Expr{}, ir.Bindings{}}
	return ir.Rewrite(list, func(stmt ir.Stmt) []ir.Stmt {
		a, ok := stmt.(*ir.Assign)
		if !ok || a.To.Type().Kind != ir.Complex {
			stmt = ir.MapExprs(stmt, s.real)
			if loop, ok := stmt.(*ir.For); ok {
				loop.Locals = s.locals(loop.Locals)
			}
			return []ir.Stmt{stmt}
		}
		return build(func(c *code) {
			to, value := s.split(a.To), s.split(a.Value)
			value = [2]ir.Expr{c.let("real", value[0]), c.let("imaginary", value[1])}
			c.set(to[0], value[0])
			c.set(to[1], value[1])
		})
	}), s.outer
}

func (s *splitter) locals(vars []*ir.Var) (out []*ir.Var) {
	for _, v := range vars {
		if v.T.Kind != ir.Complex {
			out = append(out, v)
		} else {
			out = append(out, s.split(v)[0].(*ir.Var), s.split(v)[1].(*ir.Var))
		}
	}
	return out
}

func library(name string, args ...ir.Expr) ir.Expr {
	return &ir.Intrinsic{Name: name, Args: args, T: args[0].Type()}
}

// real rewrites a value that is not itself complex.
func (s *splitter) real(e ir.Expr) ir.Expr {
	operands := ir.Operands(e)
	if len(operands) == 0 || operands[0].Type().Kind != ir.Complex && operands[len(operands)-1].Type().Kind != ir.Complex {
		return ir.MapOperands(e, s.real)
	}
	x := s.split(operands[0])
	switch e := e.(type) {
	case *ir.Convert:
		if e.T.Kind != ir.Bool {
			return ir.To(e.T, x[0])
		}
	case *ir.Binary:
		if y := s.split(e.Y); e.Op == ir.Eq || e.Op == ir.Ne {
			return ir.Apply(map[ir.Op]ir.Op{ir.Eq: ir.AndAlso, ir.Ne: ir.OrElse}[e.Op], ir.Apply(e.Op, x[0], y[0]), ir.Apply(e.Op, x[1], y[1]))
		}
	case *ir.Intrinsic:
		switch e.Name {
		case "creal", "crealf":
			return x[0]
		case "cimag", "cimagf":
			return x[1]
		case "cabs", "cabsf":
			return library("hypot", x[0], x[1])
		case "carg", "cargf":
			return library("atan2", x[1], x[0])
		}
	}
	return e
}

// split returns the parts of a value, which may be real.
func (s *splitter) split(e ir.Expr) [2]ir.Expr {
	if e.Type().Kind != ir.Complex {
		return [2]ir.Expr{s.real(e), ir.Number(e.Type(), 0)}
	}
	t := partType(e.Type())
	both := func(part func(n int) ir.Expr) [2]ir.Expr { return [2]ir.Expr{part(0), part(1)} }
	whole := both(func(n int) ir.Expr {
		return &ir.Intrinsic{Name: []string{"creal", "cimag"}[n] + map[ir.Type]string{ir.F32: "f"}[t], Args: []ir.Expr{e}, T: t}
	})
	parts := whole
	switch e := e.(type) {
	case *ir.Var, *ir.Const:
		if _, known := s.parts[ir.Key(e)]; !known {
			s.parts[ir.Key(e)] = both(func(n int) ir.Expr {
				v := ir.NewVar(ir.Describe(e)+[]string{"_re", "_im"}[n], t)
				s.outer[v] = whole[n]
				return v
			})
		}
		return s.parts[ir.Key(e)]
	case *ir.Load:
		address := s.real(e.Addr)
		return both(func(n int) ir.Expr {
			if o, ok := address.(*ir.Offset); ok && ir.Is(o.Stride, int64(e.T.Size)) {
				return ir.Element(o.Base, t, ir.Plus(times(o.Index, ir.Long(2)), ir.Long(n)))
			}
			return ir.Element(address, t, ir.Long(n))
		})
	case *ir.Convert:
		x := s.split(e.X)
		parts = both(func(n int) ir.Expr { return ir.To(t, x[n]) })
	case *ir.Cond:
		cond, x, y := s.real(e.If), s.split(e.Then), s.split(e.Else)
		parts = both(func(n int) ir.Expr { return ir.Choose(cond, x[n], y[n]) })
	case *ir.Unary:
		if x := s.split(e.X); e.Op == ir.Neg {
			parts = both(func(n int) ir.Expr { return ir.Prefix(ir.Neg, x[n]) })
		}
	case *ir.Intrinsic:
		switch x := s.split(e.Args[0]); e.Name {
		case "conj", "conjf":
			parts = [2]ir.Expr{x[0], ir.Prefix(ir.Neg, x[1])}
		case "cexp", "cexpf":
			parts = both(func(n int) ir.Expr { return times(library("exp", x[0]), library([]string{"cos", "sin"}[n], x[1])) })
		}
	case *ir.Binary:
		if x := s.arithmetic(e); x[0] != nil {
			parts = x
		}
	}
	if ir.Size(parts[0]) > maxPartSize {
		return whole
	}
	return parts
}

// arithmetic returns nils for a division by a complex number, whose rounding is the host library's own.
func (s *splitter) arithmetic(e *ir.Binary) (parts [2]ir.Expr) {
	x, y := s.split(e.X), s.split(e.Y)
	xReal, yReal := e.X.Type().Kind != ir.Complex, e.Y.Type().Kind != ir.Complex
	switch first := ir.Apply(e.Op, x[0], y[0]); {
	case e.Op == ir.Div && !yReal:
	case yReal && (e.Op == ir.Mul || e.Op == ir.Div):
		return [2]ir.Expr{first, ir.Apply(e.Op, x[1], y[0])}
	case e.Op == ir.Mul && xReal:
		return [2]ir.Expr{first, times(x[0], y[1])}
	case e.Op == ir.Mul:
		return [2]ir.Expr{library(RealOfProduct, x[0], x[1], y[0], y[1]), library(ImaginaryOfProduct, x[0], x[1], y[0], y[1])}
	case yReal:
		return [2]ir.Expr{first, x[1]}
	case xReal && e.Op == ir.Sub:
		return [2]ir.Expr{first, ir.Prefix(ir.Neg, y[1])}
	case xReal:
		return [2]ir.Expr{first, y[1]}
	default:
		return [2]ir.Expr{first, ir.Apply(e.Op, x[1], y[1])}
	}
	return parts
}
