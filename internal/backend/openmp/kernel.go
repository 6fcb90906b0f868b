package openmp

import (
	"fmt"
	"slices"
	"strings"

	"heddle/internal/backend/cprint"
	"heddle/internal/backend/mpi"
	"heddle/internal/ir"
	"heddle/internal/model"
	"heddle/internal/plan"
)

// kernel writes one plan for one vector unit.
type kernel struct {
	*Writer
	Variant
	layout
	plan        *plan.Plan
	clones      []Variant // wider ones, for which only the work of threads is compiled again
	buffers     []model.Buffer
	team, brief *ir.Var
	aliased     ir.VarSet
	ranks       *mpi.Region // nil unless the plan is for those
	frame       *ir.Var     // the address of what they are sent

	name   string
	params []*ir.Var
}

// launch is a Share whose body has become a function.
type launch struct {
	function     string
	frame        []ir.Expr
	count        ir.Expr
	team         ir.Expr
	short, brief ir.Expr
	uneven       bool
}

// Map implements ir.Stmt.
func (l *launch) Map(expr func(ir.Expr) ir.Expr, _ func([]ir.Stmt) []ir.Stmt) ir.Stmt {
	c := &launch{function: l.function, count: expr(l.count), team: expr(l.team), short: expr(l.short), brief: expr(l.brief), uneven: l.uneven}
	for _, e := range l.frame {
		c.frame = append(c.frame, expr(e))
	}
	return c
}

// function writes statements as a function of the variables that they read, which returns 0 if an
// assumption fails. Its pointers are restrict: the guard has shown that what is written through one is reached through no other.
func (k *kernel) function(kind string, body []ir.Stmt) (name string, params []*ir.Var) {
	body = k.outlined(body)
	params = ir.ReadFirst(body).Sorted()
	p := k.startFunction(body)
	p.Other = func(s ir.Stmt) { k.start(p, s.(*launch)) }
	name = k.define(p, kind, parameters(p, params, func(v *ir.Var) bool { return !k.aliased[v] }))
	return k.finish(p, name, params, body), params
}

// outlined returns the statements with a launch for each Share.
func (k *kernel) outlined(body []ir.Stmt) []ir.Stmt {
	return ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		if share, ok := s.(*plan.Share); ok {
			s = k.outline(share)
		}
		return []ir.Stmt{s}
	})
}

// define writes the head of a function, and returns its name.
func (k *kernel) define(p *cprint.Printer, kind, parameters string) string {
	name := k.Writer.name(kind)
	p.Line("int %s(%s) {", name, parameters)
	if k.features != nil {
		p.Line("HEDDLE_NO_FUSING")
	}
	if k.Traps {
		p.Line("HEDDLE_MAY_TRAP")
	}
	return name
}

// finish writes the rest of a function, and returns the name to call.
func (k *kernel) finish(p *cprint.Printer, name string, params []*ir.Var, body []ir.Stmt) string {
	p.Declare(body, params)
	p.List(body)
	p.Line("return 1;")
	p.Line("}")
	return k.add(name, p)
}

// startFunction returns a printer that has written what stands before a function with the body.
func (k *kernel) startFunction(body []ir.Stmt) *cprint.Printer {
	p := k.printer()
	p.Barriers = k.mayFuseUnasked(k.Target) && addsAndSubtractsProducts(body)
	p.Line("static %s", k.attributes(k.Variant, body))
	return p
}

// outline writes the function that the runtime calls for each chunk.
func (k *kernel) outline(share *plan.Share) *launch {
	body, params := k.function("work", share.Body)
	if slices.ContainsFunc(slices.Collect(ir.Each[*ir.For](share.Body)), func(loop *ir.For) bool { return loop.Vector }) {
		for _, variant := range k.clones {
			clone := *k
			clone.Variant = variant
			wider, _ := clone.function("work", share.Body)
			body = fmt.Sprintf("(%s ? %s : %s)", variant.available(), wider, body)
		}
	}
	l := &launch{function: k.Writer.name("chunk"), count: share.Count, team: k.team, short: share.Short, brief: k.brief, uneven: share.Uneven}
	p := k.printer()
	p.Line("struct %s {", l.function)
	args := names(params, func(v *ir.Var) string {
		if v == share.Chunk {
			return "chunk"
		}
		prefix := ""
		if slices.ContainsFunc(k.buffers, func(b model.Buffer) bool { return b.Var == v && b.PerWorker }) {
			prefix, v = "own + ", k.offsets[v]
		}
		l.frame = append(l.frame, v)
		p.Line("%s;", p.Declaration(v))
		return prefix + "frame->" + p.Name(v)
	})
	p.Line("int failed;")
	p.Line("};")
	p.Line("static void %s(void *shared, long chunk, char *own) {", l.function)
	p.Line("struct %[1]s *frame = (struct %[1]s *)shared;", l.function)
	p.Line("(void)own;")
	p.Line("if (!%s(%s)) __atomic_store_n(&frame->failed, 1, __ATOMIC_RELAXED);", body, strings.Join(args, ", "))
	p.Line("}")
	l.function = k.add(l.function, p)
	return l
}

func (k *kernel) start(p *cprint.Printer, l *launch) {
	flags := []string{"0"}
	if l.uneven {
		flags = append(flags, "heddle_uneven")
	}
	if k.IgnoreCost {
		flags = append(flags, "heddle_always")
	} else if flags = append(flags, "("+p.Expr(l.brief)+" ? heddle_brief : 0)"); !ir.Is(l.short, 0) {
		flags = append(flags, "("+p.Expr(l.short)+" ? heddle_short : 0)")
	}
	var values []string
	for _, e := range l.frame {
		values = append(values, p.Expr(e))
	}
	p.Line("{")
	p.Line("__extension__ struct %s frame = {%s};", l.function, strings.Join(append(values, "0"), ", "))
	p.Line("heddle_share((struct heddle_team *)%s, %s, &frame, %s, %s);", p.Expr(l.team), l.function, p.Expr(l.count),
		strings.TrimPrefix(strings.Join(flags, " | "), "0 | "))
	p.Line("if (frame.failed) return 0;")
	p.Line("}")
}
