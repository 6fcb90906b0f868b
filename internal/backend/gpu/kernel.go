package gpu

import (
	"fmt"
	"slices"
	"strings"

	"heddle/internal/backend/cprint"
	"heddle/internal/ir"
	"heddle/internal/plan"
)

// kernelPrinter writes one kernel.
type kernelPrinter struct {
	*cprint.Printer
	*plan.Kernel
}

// kernelSource returns a kernel in the macros of runtime.Dialect. Its parameters are in the order that the runtime passes them.
func kernelSource(name string, k *plan.Kernel) string {
	p := &kernelPrinter{cprint.New(cprint.Declarations{}), k}
	p.Dialect, p.Other = p, p.other
	var params []string
	for _, v := range k.Params[:k.DeviceParams] {
		params = append(params, p.Declaration(v))
	}
	for n := range k.From {
		params = append(params, p.Declaration(k.From[n])+", "+p.Declaration(k.To[n]))
	}
	for _, a := range k.Arrays {
		var param strings.Builder
		fmt.Fprintf(&param, "HEDDLE_GLOBAL %s%s *__restrict__ %s", map[bool]string{false: "const "}[a.Written], p.Type(a.T), p.Name(a.Pointer))
		for _, v := range append([]*ir.Var{a.Offset}, a.Pitches...) {
			param.WriteString(", " + p.Declaration(v))
		}
		params = append(params, param.String())
	}
	p.Line("HEDDLE_KERNEL(%d) void %s(", k.GroupSize, name)
	for _, param := range params {
		p.Line("    %s,", param)
	}
	p.Line("    HEDDLE_GLOBAL char *%s) {", p.Name(k.Own))
	p.Spell(k.Group, "(long)HEDDLE_GROUP")
	p.Spell(k.Thread, "(long)HEDDLE_THREAD")
	if ir.Mentioned(k.Body)[k.Scratch] {
		p.Line("HEDDLE_GLOBAL char *%s;", p.Name(k.Scratch))
	}
	p.Declare(k.Body, slices.Concat(k.Params, k.Given(), []*ir.Var{k.Scratch}))
	p.List(k.Body)
	p.Line("}")
	return p.String()
}

// Scalar implements cprint.Dialect. A pointer that is only passed around is a number, and OpenCL lets no bool into memory.
func (p *kernelPrinter) Scalar(t ir.Type) ir.Type {
	switch {
	case t.Kind == ir.Bool:
		return ir.U8
	case t == ir.Ptr || t == ir.Memory:
		return ir.I64
	case t.Kind == ir.Complex: // an array of them is one of their parts
		return ir.Type{Kind: ir.Float, Size: t.Size / 2}
	}
	return t
}

// Place implements cprint.Dialect.
func (p *kernelPrinter) Place(place *ir.Load) string {
	root, space := ir.PathOf(place.Addr).Root, "HEDDLE_GLOBAL "
	if slices.ContainsFunc(p.Arrays, func(a plan.KernelArray) bool { return root == ir.Expr(a.Pointer) }) {
		return fmt.Sprintf("%s[%s]", p.Expr(root), p.Expr(place.Addr.(*ir.Offset).Index))
	}
	if local, ok := root.(*ir.Addr); ok {
		space = map[bool]string{true: "HEDDLE_LOCAL "}[p.Shared[local.Of]]
	}
	return fmt.Sprintf("(*(%s%s *)(%s))", space, p.Type(place.T), p.Expr(place.Addr))
}

// Aggregate implements cprint.Dialect.
func (p *kernelPrinter) Aggregate(d *ir.Declare) string {
	return fmt.Sprintf("%s__attribute__((aligned(8))) char %s[%s];", map[bool]string{true: "HEDDLE_SHARED "}[p.Shared[d.Var]], p.Name(d.Var), p.Expr(d.Bytes))
}

// Call implements cprint.Dialect.
func (p *kernelPrinter) Call(call *ir.Intrinsic) string {
	var args []any
	for _, arg := range call.Args {
		args = append(args, p.Expr(arg))
	}
	text := fmt.Sprintf(format(call), args...)
	if name, _, _ := strings.Cut(text, "("); slices.Contains(overloaded, name) && call.T.IsFloating() {
		return text
	}
	return "(" + p.Type(call.T) + ")" + text
}

func (p *kernelPrinter) other(s ir.Stmt) {
	a, ok := s.(*plan.Atomic)
	if !ok {
		p.Line("HEDDLE_BARRIER;")
		return
	}
	name := map[ir.Op]string{ir.Add: "Add", ir.Or: "Or", ir.Xor: "Xor"}[a.Op]
	t := a.Place.Type()
	t.Unsigned = true
	p.Line("HEDDLE_ATOMIC_%d(%s, %s, &%s, %s);", t.Size, strings.ToLower(name), name, p.Expr(a.Place), p.Expr(ir.To(t, a.Value)))
}
