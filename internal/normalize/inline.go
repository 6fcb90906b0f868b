package normalize

import (
	"fmt"
	"slices"

	"heddle/internal/ir"
	"heddle/internal/source"
)

// maxInlined bounds the statements that calls add to one nest.
const maxInlined = 6000

const elsewhere = "is defined elsewhere, and may read or write anything"

// inliner replaces each call by the callee's body, or else by an opaque statement that says why not.
type inliner struct {
	find   func(name string) *ir.Func
	budget int
	used   []*ir.Func
}

// list also unwraps inner nests. The stack holds the calls that are being inlined.
func (in *inliner) list(list []ir.Stmt, stack []*ir.Call) []ir.Stmt {
	return ir.Rewrite(list, func(s ir.Stmt) []ir.Stmt {
		switch s := s.(type) {
		case *ir.Nest:
			if s.Site.Barred != nil {
				return []ir.Stmt{&ir.Opaque{Obstacle: s.Site.Barred}}
			}
			in.used = append(in.used, s.Site.Inlined...)
			return s.Body
		case *ir.Call:
			body, why := in.call(s, stack)
			if why != "" {
				obstacle := &ir.Obstacle{Code: "call", Message: fmt.Sprintf("'%s' %s", s.Origin.Text, why), Places: []ir.Origin{*s.Origin}}
				if why == elsewhere {
					obstacle.Help = "name its source on the same command line, or its directory with --sources"
				}
				return []ir.Stmt{&ir.Opaque{Obstacle: obstacle}}
			}
			return body
		}
		return []ir.Stmt{s}
	})
}

func (in *inliner) call(call *ir.Call, stack []*ir.Call) (body []ir.Stmt, whyNot string) {
	fn := in.find(call.Name)
	switch {
	case fn == nil:
		return nil, elsewhere
	case fn.Sealed != "":
		return nil, fn.Sealed
	case slices.ContainsFunc(stack, func(outer *ir.Call) bool { return outer.Name == call.Name }):
		return nil, "calls itself"
	case len(fn.Params) != len(call.Args) || call.Result != nil && (fn.Result == nil || fn.Result.T != call.Result.T):
		return nil, "is called in a way that does not match its definition"
	}
	for range ir.Stmts(fn.Body) {
		in.budget--
	}
	if in.budget < 0 {
		return nil, "brings in more code than heddle follows in one loop"
	}
	if !slices.Contains(in.used, fn) {
		in.used = append(in.used, fn)
	}
	body = in.list(instantiate(fn, call), append(slices.Clone(stack), call))
	if (call.Rivals > 0 || len(call.Beside) > 0) && disturbs(body, call) {
		return nil, "changes values that the same expression may use before or after the call"
	}
	return calledFrom(body, call.Origin.Pos), ""
}

// instantiate returns the callee's body with variables of its own, after the passing of arguments.
func instantiate(fn *ir.Func, call *ir.Call) (body []ir.Stmt) {
	copies := map[*ir.Var]*ir.Var{}
	rename := func(v *ir.Var) *ir.Var {
		if v.Static {
			return v
		}
		if copies[v] == nil {
			copies[v] = ir.NewVar(v.Name, v.T)
			copies[v].Exposed, copies[v].Bytes = v.Exposed, v.Bytes
		}
		return copies[v]
	}
	if call.Result != nil {
		copies[fn.Result] = call.Result
	}
	for i, param := range fn.Params {
		if copied, ok := call.Args[i].(*ir.Addr); ok && param.T == ir.Memory {
			copies[param] = copied.Of
			continue
		}
		body = append(body, &ir.Declare{Var: rename(param)}, ir.Set(rename(param), ir.To(param.T, call.Args[i])))
	}
	return append(body, ir.Rename(fn.Body, rename)...)
}

// disturbs reports whether it may matter that the body runs before the rest of its expression.
func disturbs(body []ir.Stmt, call *ir.Call) bool {
	own := declaredIn(body)
	own[call.Result] = true
	for _, arg := range call.Args {
		if copied, ok := arg.(*ir.Addr); ok && !copied.Of.Exposed {
			own[copied.Of] = true
		}
	}
	w := ir.WritesOf(body)
	stores := slices.ContainsFunc(w.Stores, func(store *ir.Load) bool {
		root, direct := ir.PathOf(store.Addr).Root.(*ir.Addr)
		return !direct || !own[root.Of]
	})
	statics := slices.ContainsFunc(w.Vars.Sorted(), func(v *ir.Var) bool { return v.Static })
	return (stores || statics) && (call.Rivals > 0 || slices.ContainsFunc(call.Beside, func(place ir.Expr) bool {
		v, scalar := place.(*ir.Var)
		return !scalar || v.Exposed || w.Vars[v]
	}))
}

// calledFrom adds a call to the origins in the body.
func calledFrom(body []ir.Stmt, call source.Pos) []ir.Stmt {
	through := func(o *ir.Origin) *ir.Origin {
		if o == nil {
			return nil
		}
		return &ir.Origin{Pos: o.Pos, Text: o.Text, Calls: slices.Concat([]source.Pos{call}, o.Calls)}
	}
	var inExpr func(ir.Expr) ir.Expr
	inExpr = func(e ir.Expr) ir.Expr {
		if load, ok := e.(*ir.Load); ok {
			return &ir.Load{Addr: inExpr(load.Addr), T: load.T, Origin: through(load.Origin)}
		}
		return ir.MapOperands(e, inExpr)
	}
	return ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		switch s := ir.MapExprs(s, inExpr).(type) {
		case *ir.Assign:
			s.Origin = through(s.Origin)
			return []ir.Stmt{s}
		case *ir.Opaque:
			opaque, obstacle := *s, *s.Obstacle
			opaque.Obstacle, obstacle.Places = &obstacle, nil
			for _, place := range s.Obstacle.Places {
				obstacle.Places = append(obstacle.Places, *through(&place))
			}
			return []ir.Stmt{&opaque}
		default:
			return []ir.Stmt{s}
		}
	})
}
