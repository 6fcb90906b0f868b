package normalize

import (
	"maps"

	"heddle/internal/ir"
)

// maxSubstituted bounds the size of a value that is copied to its uses.
const maxSubstituted = 48

// values carries the known values of integers and pointers forward through statements.
type values struct {
	known  ir.Bindings
	moving ir.VarSet // assigned anywhere in the region
}

// substitute replaces integer and pointer variables by the expressions that they hold.
func substitute(body []ir.Stmt) []ir.Stmt {
	v := values{ir.Bindings{}, ir.WritesOf(body).Vars}
	return v.list(body)
}

func tracked(t ir.Type) bool { return t.IsInteger() || t == ir.Ptr }

func (v *values) branch() *values { return &values{maps.Clone(v.known), v.moving} }

// place substitutes within e, but leaves a variable that e itself turns out to be.
func (v *values) place(e ir.Expr) ir.Expr {
	e = ir.MapOperands(e, v.value)
	if o, ok := e.(*ir.Offset); ok {
		return &ir.Offset{Base: o.Base, Index: ir.Tidy(o.Index), Stride: o.Stride}
	}
	return e
}

func (v *values) value(e ir.Expr) ir.Expr {
	placed := v.place(e)
	if x, ok := placed.(*ir.Var); ok && v.known[x] != nil {
		return v.known[x]
	}
	return placed
}

// forget drops what the statements may make untrue.
func (v *values) forget(list ...ir.Stmt) *ir.Writes {
	w := ir.WritesOf(list)
	maps.DeleteFunc(v.known, func(x *ir.Var, value ir.Expr) bool { return w.Changes(x, v.moving) || w.Changes(value, v.moving) })
	return w
}

func (v *values) learn(x *ir.Var, value ir.Expr) {
	if tracked(x.T) && ir.Size(value) <= maxSubstituted && ir.ErrnoOf(value) == 0 && !ir.Uses(value, x) &&
		(!x.Exposed || !ir.Contains[*ir.Load](value)) {
		v.known[x] = value
	}
}

func (v *values) list(list []ir.Stmt) []ir.Stmt {
	var out []ir.Stmt
	for _, s := range list {
		switch s := s.(type) {
		case *ir.Assign:
			out = append(out, v.assign(s))
		case *ir.If:
			out = append(out, v.choice(s)...)
		case *ir.Block:
			block := ir.MapLists(s, v.branch().list)
			v.forget(block)
			out = append(out, block)
		case *ir.For, *ir.While:
			v.forget(s)
			s = s.Map(v.value, v.branch().list)
			if loop, ok := s.(*ir.For); ok {
				loop.Lo, loop.Hi = ir.Tidy(loop.Lo), ir.Tidy(loop.Hi)
			}
			out = append(out, s)
		default:
			s = ir.MapExprs(s, v.value)
			if assume, ok := s.(*ir.Assume); !ok || !ir.Is(assume.Cond, 1) {
				out = append(out, s)
			}
			v.forget(s)
		}
	}
	return out
}

func (v *values) assign(s *ir.Assign) ir.Stmt {
	s = &ir.Assign{To: v.place(s.To), Value: v.value(s.Value), Origin: s.Origin}
	v.forget(s)
	if x, ok := s.To.(*ir.Var); ok {
		v.learn(x, s.Value)
	}
	return s
}

func (v *values) choice(s *ir.If) []ir.Stmt {
	cond := v.value(s.Cond)
	if _, decided := ir.IntValue(cond); decided {
		return v.list(ir.When(cond, s.Then, s.Else...))
	}
	then, otherwise := v.branch(), v.branch()
	s = &ir.If{Cond: cond, Then: then.list(s.Then), Else: otherwise.list(s.Else)}
	changes := v.forget(s).Changes
	for x, a := range then.known {
		switch b := otherwise.known[x]; {
		case b == nil:
		case ir.Same(a, b):
			v.known[x] = a
		case !changes(ir.Choose(cond, a, b), v.moving):
			v.learn(x, ir.Choose(cond, a, b))
		}
	}
	return []ir.Stmt{asSelection(s)}
}

// asSelection writes two stores to one place as one, which then surely happens.
func asSelection(s *ir.If) ir.Stmt {
	if len(s.Then) == 1 && len(s.Else) == 1 {
		a, aAssigns := s.Then[0].(*ir.Assign)
		b, bAssigns := s.Else[0].(*ir.Assign)
		if aAssigns && bAssigns && ir.Same(a.To, b.To) {
			return &ir.Assign{To: a.To, Value: ir.Choose(s.Cond, a.Value, b.Value), Origin: a.Origin}
		}
	}
	return s
}
