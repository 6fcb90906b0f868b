package driver

import (
	"fmt"
	"slices"
	"strings"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/isl"
	"heddle/internal/normalize"
)

// audit checks each loop that the user's own directive runs in parallel. It is silent where it cannot tell.
func (j *job) audit(fn *ir.Func, live map[*ir.Site]ir.VarSet) {
	for nest := range ir.Each[*ir.Nest](fn.Body) {
		if nest.Site.Claim == nil {
			continue
		}
		solver := isl.NewSolver()
		r := &candidate{fn: fn, nest: unbarred(nest), live: live[nest.Site], known: normalize.Constants(fn)}
		if j.describe(r, solver) == nil {
			if j.warnings == nil {
				j.warnings = map[*ir.Site][]*ir.Obstacle{}
			}
			j.warnings[nest.Site] = r.faultsOfClaim()
		}
		solver.Close()
	}
}

// unbarred returns a nest without the sites within it, which its directives bar.
func unbarred(nest *ir.Nest) *ir.Nest {
	return &ir.Nest{Site: nest.Site, Body: ir.Rewrite(nest.Body, func(s ir.Stmt) []ir.Stmt {
		if inner, ok := s.(*ir.Nest); ok {
			return inner.Body
		}
		return []ir.Stmt{s}
	})}
}

// rootOf returns the variable that a name such as a(i)%x starts with.
func rootOf(name string) string { return name[:strings.IndexAny(name+"(", "(%[.")] }

func (r *candidate) faultsOfClaim() (faults []*ir.Obstacle) {
	claim, told := r.nest.Site.Claim, map[string]bool{}
	unsafe := func(code, message, help string, places ...ir.Origin) {
		faults = append(faults, &ir.Obstacle{Code: code, Message: "its directive is unsafe: " + message, Help: help, Places: places})
	}
	warn := func(name, code, message, help string, places ...ir.Origin) {
		if name = rootOf(name); !told[name] && !slices.Contains(claim.Own, name) && (!claim.Synchronizes || code == "directive-private") {
			unsafe(code, message, help, places...)
		}
		told[name] = true
	}
	lacks := func(clause, name string) {
		code := map[string]string{"private": "directive-private", "reduction": "directive-dependence"}[clause]
		warn(name, code, fmt.Sprintf("all iterations write '%s', which no clause names", rootOf(name)), fmt.Sprintf("add it to a %s clause", clause))
	}
	const removeIt = "remove the directive, or move it to a loop whose iterations are independent"
	carries := func(v *ir.Var) {
		warn(v.Name, "directive-dependence", fmt.Sprintf("'%s' carries a value from one iteration to the next", v.Name), removeIt)
	}
	analysis, scope, body := depend.Analysis{Model: r.model, Reassociate: true}, r.model.Top, r.model.Body
	for range claim.Loops {
		at := slices.IndexFunc(body, func(s ir.Stmt) bool { _, ok := s.(*ir.For); return ok })
		if at < 0 {
			break
		}
		loop := body[at].(*ir.For)
		v := analysis.Loop(scope, loop)
		if v.Conflicted != nil && v.Obstacle.Code == "dependence" {
			warn(v.Conflicted.Name, "directive-dependence", v.Obstacle.Message, removeIt, v.Obstacle.Places...)
		}
		for _, x := range v.Carried.Sorted() {
			if told[rootOf(x.Name)] = told[rootOf(x.Name)] || claim.OwnScalars && !x.Static && !alwaysReads(loop.Body, x); !x.PerThread {
				carries(x)
			}
		}
		for _, fold := range v.Folds {
			if name := fold.Vars[0].Name; fold.Op != nil && differ(claim.Operators[name], *fold.Op) {
				unsafe("directive-dependence", fmt.Sprintf("its clause combines '%s' by %s, but the loop by %s", name, claim.Operators[name], fold.Op), "change the clause")
			}
			if ir.ReadFirst(loop.Body)[fold.Vars[0]] {
				lacks("reduction", fold.Vars[0].Name)
			}
		}
		for _, tally := range v.Tallies {
			lacks("reduction", tally.Object.Name)
		}
		for _, scratch := range v.Scratch {
			if !claim.OwnArrays {
				lacks("private", scratch.Name)
			}
		}
		scope, body = r.model.Enter(scope, loop), loop.Body
	}
	// Normal form has lost the scalars that only hold subscripts.
	shared, read := ir.WritesOf(r.nest.Body).Vars, ir.VarSet{}
	for s := range ir.Stmts(r.nest.Body) {
		exprs, _ := ir.Parts(s)
		switch s := s.(type) {
		case *ir.Declare:
			delete(shared, s.Var)
		case *ir.For:
			delete(shared, s.Counter)
		case *ir.Assign:
			exprs = append(ir.Operands(s.To), s.Value)
		}
		for _, e := range exprs {
			read.AddUses(e)
		}
	}
	for _, x := range read.Sorted() {
		if slices.Contains(claim.Unset, x.Name) && x.T != ir.Memory && (x.T != ir.Ptr || !x.Restrict) && alwaysReads(r.nest.Body, x) {
			unsafe("directive-private", fmt.Sprintf("'%s' is private, so it has no value when the loop first reads it", x.Name), "make it firstprivate, or a reduction")
		}
	}
	for _, x := range shared.Sorted() {
		switch {
		case !read[x] || x.PerThread:
		case alwaysReads(r.nest.Body, x):
			carries(x)
		case !claim.OwnScalars:
			lacks("private", x.Name)
		}
	}
	return faults
}

// differ reports whether a clause's operator is one of arithmetic, and another one than the loop's.
func differ(clause string, op ir.Op) bool {
	arithmetic := []string{"+", "*", "min", "max"}
	return slices.Contains(arithmetic, clause) && slices.Contains(arithmetic, op.String()) && clause != op.String()
}

// alwaysReads reports whether the first statement to name a variable reads it. One that is only set under a condition may be private.
func alwaysReads(list []ir.Stmt, x *ir.Var) bool {
	for s := range ir.Stmts(list) {
		exprs, _ := ir.Parts(s)
		a, assigns := s.(*ir.Assign)
		if assigns && a.To == ir.Expr(x) {
			return ir.Uses(a.Value, x)
		}
		if slices.ContainsFunc(exprs, func(e ir.Expr) bool { return ir.Uses(e, x) }) {
			return true
		}
	}
	return false
}
