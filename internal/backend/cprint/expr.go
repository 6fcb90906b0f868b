package cprint

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"heddle/internal/effects"
	"heddle/internal/ir"
)

// Type returns the C name of a type.
func (p *Printer) Type(t ir.Type) string {
	if t.Lanes > 0 {
		lane := p.Type(t.Vector(0))
		name := fmt.Sprintf("heddle_%s%d", strings.ReplaceAll(lane, " ", "_"), t.Lanes)
		p.Needs[fmt.Sprintf("typedef %s %s __attribute__((__vector_size__(%d), __aligned__(1), __may_alias__));\n",
			lane, name, int(t.Size)*int(t.Lanes))] = true
		return name
	}
	if p.Dialect != nil {
		t = p.Dialect.Scalar(t)
	}
	order := bits.TrailingZeros8(t.Size)
	switch t.Kind {
	case ir.Bool:
		return "_Bool"
	case ir.Int:
		if t.Unsigned {
			return [...]string{"unsigned char", "unsigned short", "unsigned", "unsigned long"}[order]
		}
		return [...]string{"signed char", "short", "int", "long"}[order]
	case ir.Float:
		return [...]string{2: "float", "double", "long double"}[order]
	case ir.Complex:
		return p.Type(ir.Type{Kind: ir.Float, Size: t.Size / 2}) + " _Complex"
	}
	return "char *"
}

// Expr returns the C for an expression.
func (p *Printer) Expr(e ir.Expr) string {
	text, _ := p.expr(e)
	return text
}

// operand returns C that binds as tightly as a cast.
func (p *Printer) operand(e ir.Expr) string {
	text, tight := p.expr(e)
	if !tight {
		return "(" + text + ")"
	}
	return text
}

func (p *Printer) cast(t ir.Type, e ir.Expr) string { return "(" + p.Type(t) + ")" + p.operand(e) }

// place returns an lvalue. A pointer in memory is a `void *`, which may alias the user's pointers.
func (p *Printer) place(e ir.Expr) string {
	load, ok := e.(*ir.Load)
	if !ok {
		return p.Expr(e)
	}
	if p.Dialect != nil {
		return p.Dialect.Place(load)
	}
	t := p.Type(load.T)
	if load.T == ir.Ptr {
		t = "void *"
	}
	if o, ok := load.Addr.(*ir.Offset); ok && load.T.Lanes == 0 && ir.Is(o.Stride, int64(load.T.Size)) {
		return fmt.Sprintf("((%s *)%s)[%s]", t, p.operand(o.Base), p.Expr(o.Index))
	}
	return fmt.Sprintf("*(%s *)%s", t, p.operand(load.Addr))
}

func (p *Printer) expr(e ir.Expr) (text string, tight bool) {
	switch e := e.(type) {
	case *ir.Var:
		return p.Name(e), true
	case *ir.Addr:
		return p.Name(e.Of), true
	case *ir.Const:
		return p.constant(e)
	case *ir.Offset:
		return p.operand(e.Base) + " + " + p.operand(ir.Apply(ir.Mul, e.Index, e.Stride)), false
	case *ir.Member:
		return fmt.Sprintf("%s + %d", p.operand(e.Base), e.Field.Offset), false
	case *ir.Load:
		if e.T == ir.Ptr && p.Dialect == nil {
			return "(char *)" + p.place(e), true
		}
		return p.place(e), true
	case *ir.Unary:
		return e.Op.String() + p.operand(e.X), false
	case *ir.Binary:
		return p.binary(e)
	case *ir.Convert:
		return p.convert(e), true
	case *ir.Cond:
		if e.If.Type().Lanes > 0 {
			return p.selection(e), true
		}
		return p.operand(e.If) + " ? " + p.operand(e.Then) + " : " + p.operand(e.Else), false
	}
	return p.intrinsic(e.(*ir.Intrinsic)), true
}

func (p *Printer) constant(c *ir.Const) (text string, tight bool) {
	switch {
	case c.Literal != "":
		return c.Literal, true
	case c.T == ir.I32 && c.Int > math.MinInt32:
		return fmt.Sprint(c.Int), c.Int >= 0
	case c.T == ir.I64 && c.Int > math.MinInt64:
		return fmt.Sprint(c.Int, "L"), c.Int >= 0
	}
	return fmt.Sprintf("(%s)%dUL", p.Type(c.T), uint64(c.Int)), true
}

func (p *Printer) binary(e *ir.Binary) (text string, tight bool) {
	switch t := e.X.Type(); {
	case e.Op >= ir.Min:
		name := e.Op.String()
		if e.Op == ir.Times && p.Inlines {
			name += "_inline"
		}
		return fmt.Sprintf("heddle_%s(%s, %s)", name, p.Expr(e.X), p.Expr(e.Y)), true
	case e.Wraps && !t.Unsigned && t.Kind == ir.Int && (e.Op <= ir.Mul || e.Op == ir.Shl):
		t.Unsigned = true
		return fmt.Sprintf("(%s)(%s %s %s)", p.Type(e.T), p.cast(t, e.X), e.Op, p.cast(t, e.Y)), true
	}
	text = p.operand(e.X) + " " + e.Op.String() + " " + p.operand(e.Y)
	switch {
	case e.T.Lanes > 0 && e.Op.Compares():
		return "(" + p.Type(e.T) + ")(" + text + ")", true
	case p.Barriers && e.Op == ir.Mul && e.T.Kind == ir.Float && e.T.Lanes == 0:
		return "HEDDLE_APART(" + text + ")", true
	}
	return text, false
}

func (p *Printer) convert(e *ir.Convert) string {
	switch {
	case e.T.Kind == ir.Bool && p.Dialect != nil:
		return p.cast(e.T, ir.NonZero(e.X))
	case e.T.Lanes == 0:
		return p.cast(e.T, e.X)
	case e.X.Type().Lanes > 0:
		return fmt.Sprintf("__builtin_convertvector(%s, %s)", p.Expr(e.X), p.Type(e.T))
	}
	name := p.fresh("each")
	return fmt.Sprintf("__extension__({ %s %s = %s; (%s){%s}; })", p.Type(e.T.Vector(0)), name, p.Expr(e.X), p.Type(e.T),
		strings.Repeat(name+", ", int(e.T.Lanes)-1)+name)
}

// extreme returns the x86 instruction for a choice that is a minimum or maximum, and its operands, or "".
func extreme(e *ir.Cond) (instruction string, x, y ir.Expr) {
	test, _ := e.If.(*ir.Binary)
	t := e.Type()
	suffix := map[ir.Type]string{ir.F64: "%spd", ir.F32: "%sps", ir.I32: "p%ssd"}[t.Vector(0)]
	if bytes := int(t.Size) * int(t.Lanes); test == nil || suffix == "" || bytes < 32 {
		return "", nil, nil
	}
	op := test.Op
	if ir.Same(test.X, e.Else) && ir.Same(test.Y, e.Then) {
		op = op.Mirrored()
	} else if !ir.Same(test.X, e.Then) || !ir.Same(test.Y, e.Else) {
		return "", nil, nil
	}
	switch { // like the instructions, a strict test gives the second operand for NaN and for zeros
	case op == ir.Lt || op == ir.Le && t.IsInteger():
		return fmt.Sprintf(suffix, "min"), e.Then, e.Else
	case op == ir.Gt || op == ir.Ge && t.IsInteger():
		return fmt.Sprintf(suffix, "max"), e.Then, e.Else
	}
	return "", nil, nil
}

func (p *Printer) selection(e *ir.Cond) string {
	if instruction, x, y := extreme(e); instruction != "" {
		first, second := ir.NewVar("x", x.Type()), ir.NewVar("y", y.Type())
		op := map[bool]ir.Op{true: ir.Lt, false: ir.Gt}[strings.Contains(instruction, "min")]
		return fmt.Sprintf("__extension__({ %s = %s, %s = %s; HEDDLE_EXTREME(%q, %s, %[3]s, (%[7]s)); })", p.Declaration(first), p.Expr(x), p.Name(second), p.Expr(y),
			instruction, p.Name(first), p.blend(&ir.Cond{If: ir.Apply(op, first, second), Then: first, Else: second}))
	}
	return p.blend(e)
}

func (p *Printer) blend(e *ir.Cond) string {
	mask, name := e.If.Type(), p.fresh("mask")
	return fmt.Sprintf("__extension__({ %s %s = %s; (%s)((%s & %[2]s) | (%[6]s & ~%[2]s)); })",
		p.Type(mask), name, p.Expr(e.If), p.Type(e.Type()), p.cast(mask, e.Then), p.cast(mask, e.Else))
}

func (p *Printer) intrinsic(e *ir.Intrinsic) string {
	if p.Dialect != nil {
		return p.Dialect.Call(e)
	}
	if e.T.Lanes > 0 || len(e.Args) > 0 && e.Args[0].Type().Lanes > 0 {
		return p.vectorIntrinsic(e)
	}
	var args, types []string
	for _, arg := range e.Args {
		args, types = append(args, p.Expr(arg)), append(types, p.Type(arg.Type()))
	}
	name := "__builtin_" + e.Name
	switch base := strings.TrimRight(e.Name, "fl"); {
	case strings.HasPrefix(e.Name, "heddle."):
		if name = strings.Replace(e.Name, ".", "_", 1); len(args) > 0 && e.Args[0].Type() == ir.Ptr {
			args[0] = "(void *)" + p.operand(e.Args[0])
		}
	case (base == "fmin" || base == "fmax") && e.T.Size <= 8:
		x, y := p.fresh("x"), p.fresh("y")
		return fmt.Sprintf("__extension__({ %s %s = %s, %s = %s; HEDDLE_%s(%s, %[2]s, %[4]s); })", types[0], x, args[0], y, args[1], strings.ToUpper(base), name)
	case len(base) == 2 && strings.ContainsAny(base[:1], "jy") || base == "exp10", // clang has no built-ins for these
		p.KeepsCalls && !isAlwaysFolded(e):
		name = "heddle_" + e.Name
		p.Needs[fmt.Sprintf("extern %s %s(%s) __asm__(%q);\n", p.Type(e.T), name, strings.Join(types, ", "), e.Name)] = true
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

// isAlwaysFolded reports whether a call is exact, or one that gcc works out even when it does not optimize.
func isAlwaysFolded(e *ir.Intrinsic) bool {
	if !effects.Approximates(e.Name) || !slices.ContainsFunc(e.Args, func(arg ir.Expr) bool { return !ir.IsConstant(arg) }) {
		return true
	}
	return strings.HasPrefix(e.Name, "pow") && math.Abs(ir.LiteralValue(e.Args[1])) == 1
}

func (p *Printer) arguments(list []ir.Expr) string {
	var texts []string
	for _, e := range list {
		texts = append(texts, p.Expr(e))
	}
	return strings.Join(texts, ", ")
}

func (p *Printer) vectorIntrinsic(e *ir.Intrinsic) string {
	x, mask := e.Args[0], e.T.Mask()
	switch e.Name {
	case ir.PackLanes:
		return fmt.Sprintf("__extension__(%s){%s}", p.Type(e.T), p.arguments(e.Args))
	case ir.ShuffleLanes:
		// C89 has no macro with variable arguments.
		return fmt.Sprintf("HEDDLE_SHUFFLE(%s, HEDDLE_LANES(%s) %s HEDDLE_END_LANES)", p.arguments(e.Args[:2]), p.Type(mask), p.arguments(e.Args[2:]))
	case ir.PickLane:
		return fmt.Sprintf("(%s)[%s]", p.Expr(x), p.Expr(e.Args[1]))
	case ir.AnyLane:
		return fmt.Sprintf("HEDDLE_ANY_%d(%s)", int(x.Type().Size)*int(x.Type().Lanes), p.Expr(x))
	case "sqrt", "sqrtf":
		return fmt.Sprintf("HEDDLE_%s(%s, %s)", strings.ToUpper(e.Name), p.Type(e.T), p.Expr(x))
	}
	if e.T.IsInteger() {
		negated := &ir.Binary{Op: ir.Sub, X: ir.To(e.T, ir.Number(e.T.Vector(0), 0)), Y: x, T: e.T, Wraps: true}
		return p.operand(&ir.Cond{If: ir.Apply(ir.Gt, negated, x), Then: negated, Else: x})
	}
	_, magnitude := mask.Vector(0).Limits()
	return fmt.Sprintf("(%s)(%s & %s)", p.Type(e.T), p.cast(mask, x), p.operand(&ir.Const{T: mask.Vector(0), Int: magnitude}))
}

// Quote returns a C string with the same bytes.
func Quote(text string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		if at := strings.IndexByte("\n\"\\", c); at >= 0 {
			b.WriteString(`\` + `n"\`[at:at+1])
		} else if c < ' ' || c > '~' || c == '?' && strings.HasSuffix(b.String(), "?") { // two would start a trigraph
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return `"` + b.String() + `"`
}
