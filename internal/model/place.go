package model

import (
	"slices"

	"heddle/internal/ir"
)

// nearby bounds the difference between the constant subscripts that share a box.
const nearby = 16

// Neighbourhoods sorts accesses into groups whose subscripts differ by small constants, as those of a stencil do.
func Neighbourhoods(accesses []*Access) (groups [][]*Access) {
	for _, a := range accesses {
		at := slices.IndexFunc(groups, func(group []*Access) bool {
			return group[0].Array == a.Array && slices.EqualFunc(group[0].subs, a.subs, func(x, y subscript) bool {
				distance, constant := x.Sub(y.Poly).Constant()
				return constant && max(distance, -distance) <= nearby
			})
		})
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], a)
	}
	return groups
}

// Outside returns the accesses of statements to memory that exists outside them. Their subscripts may depend
// on the integers that the statements only read, as they do on the counters around the scope that it also returns.
func (m *Model) Outside(s *Scope, list []ir.Stmt) (*Scope, []*Access) {
	changed, local := ir.WritesOf(list).Vars, ir.VarSet{}
	for _, v := range ir.ReadFirst(list).Sorted() {
		if v.T.IsInteger() && !changed[v] && !m.inputs[v] && !slices.ContainsFunc(s.Loops(), func(l *ir.For) bool { return l.Counter == v }) {
			s = Given(s, v)
		}
	}
	for d := range ir.Each[*ir.Declare](list) {
		local[d.Var] = true
	}
	return s, slices.DeleteFunc(m.Accesses(s, list), func(a *Access) bool {
		if a.Scalar() != nil {
			return true
		}
		v, isObject := a.Array.Object.owner()
		return isObject && local[v]
	})
}

// UsesByPlace is like Uses, with one use for each neighbourhood of what Outside gave. It follows the rows of
// sparse matrices if inspect is set.
func (m *Model) UsesByPlace(s *Scope, accesses []*Access, inspect bool) (setup []ir.Stmt, uses []Use) {
	b := &boxer{Model: m, outer: s, known: map[string]*Range{}}
	if inspect {
		b.careful = ir.True
	}
	for _, group := range Neighbourhoods(accesses) {
		uses = append(uses, b.use(group))
	}
	return b.setup, uses
}

// Bounded reports whether all of a box's ranges were found.
func (b Box) Bounded() bool { return !slices.Contains(b, unbounded) }

// Table returns the array that holds the addresses of an array's rows, or nil.
func (a *Array) Table() *Array { return a.Object.table }

// IsBuffer reports whether an array is a plan's own.
func (a *Array) IsBuffer() bool { return len(a.Object.Arrays) == 0 }

// Movable returns Body with a copy of each root wherever its value counts, and not what it points to. The roots
// can then be given other addresses. It returns an array that cannot be moved, if there is one.
func (m *Model) Movable() (body []ir.Stmt, fixed *Array) {
	roots, tables, copies := map[string]bool{}, map[string]*Array{}, map[string]*ir.Var{}
	for _, o := range m.objects {
		switch v, isObject := o.owner(); {
		case o.table != nil:
			tables[arrayKey(o.table.accesses[0].Place.(*ir.Load))] = o.Arrays[0]
		case v.ID == 0:
			return nil, o.Arrays[0]
		case !isObject || !m.isLocal(v):
			roots[ir.Key(o.Root)] = true
		}
	}
	var value, address func(ir.Expr) ir.Expr
	address = func(e ir.Expr) ir.Expr {
		switch e := e.(type) {
		case *ir.Offset:
			return &ir.Offset{Base: address(e.Base), Index: value(e.Index), Stride: value(e.Stride)}
		case *ir.Member, *ir.Load:
			return ir.MapOperands(e, address)
		}
		return e
	}
	value = func(e ir.Expr) ir.Expr {
		if load, ok := e.(*ir.Load); ok {
			if rows := tables[arrayKey(load)]; rows != nil {
				fixed = rows
			}
			return address(e)
		}
		if e.Type() != ir.Ptr || !roots[ir.Key(e)] {
			return ir.MapOperands(e, value)
		}
		if copies[ir.Key(e)] == nil {
			copies[ir.Key(e)] = m.NewBuffer(ir.Describe(e))
			m.Guard.Setup = append(m.Guard.Setup, ir.Set(copies[ir.Key(e)], e))
		}
		return copies[ir.Key(e)]
	}
	return ir.ReplaceAll(m.Body, value), fixed
}
