package plan

import (
	"slices"

	"heddle/internal/ir"
)

// code builds a list of statements.
type code struct{ list []ir.Stmt }

func (c *code) add(s ...ir.Stmt) { c.list = append(c.list, s...) }

func (c *code) set(to, value ir.Expr) { c.add(ir.Set(to, value)) }

// variable returns a new variable that starts with the value of e.
func (c *code) variable(name string, e ir.Expr) *ir.Var {
	v := ir.NewVar(name, e.Type())
	c.set(v, e)
	return v
}

// let evaluates e once.
func (c *code) let(name string, e ir.Expr) ir.Expr {
	if _, constant := e.(*ir.Const); constant {
		return e
	}
	return c.variable(name, e)
}

// array returns the address of new memory on the stack.
func (c *code) array(name string, bytes int) ir.Expr {
	v := ir.NewVar(name, ir.Memory)
	c.add(&ir.Declare{Var: v, Bytes: ir.Long(bytes)})
	return &ir.Addr{Of: v}
}

func build(f func(c *code)) []ir.Stmt {
	var c code
	f(&c)
	return c.list
}

// steps adds a loop over [lo, hi), and returns it.
func (c *code) steps(name string, lo, hi, step ir.Expr, body func(c *code, k ir.Expr)) *ir.For {
	loop := &ir.For{Counter: ir.NewVar(name, ir.I64), Lo: lo, Hi: hi, Step: step}
	loop.Body = build(func(c *code) { body(c, loop.Counter) })
	c.add(loop)
	return loop
}

func (c *code) each(name string, lo, hi ir.Expr, body func(c *code, k ir.Expr)) *ir.For {
	return c.steps(name, lo, hi, nil, body)
}

func (c *code) when(cond ir.Expr, then func(c *code)) { c.add(ir.When(cond, build(then))...) }

func (c *code) either(cond ir.Expr, then, otherwise func(c *code)) {
	c.add(ir.When(cond, build(then), build(otherwise)...)...)
}

var zero, one = ir.Long(0), ir.Long(1)

func least(x ir.Expr, rest ...ir.Expr) ir.Expr    { return ir.Fold(ir.Min, x, rest...) }
func greatest(x ir.Expr, rest ...ir.Expr) ir.Expr { return ir.Fold(ir.Max, x, rest...) }
func times(x ir.Expr, rest ...ir.Expr) ir.Expr    { return ir.Fold(ir.Mul, x, rest...) }
func over(x, y ir.Expr) ir.Expr                   { return ir.Apply(ir.Div, x, y) }
func modulo(x, y ir.Expr) ir.Expr                 { return ir.Apply(ir.Rem, x, y) }
func below(x, y ir.Expr) ir.Expr                  { return ir.Apply(ir.Lt, x, y) }
func atMost(x, y ir.Expr) ir.Expr                 { return ir.Apply(ir.Le, x, y) }
func clamp(x, lo, hi ir.Expr) ir.Expr             { return greatest(least(x, hi), lo) }
func trips(loop *ir.For) ir.Expr                  { return greatest(ir.Tidy(ir.Minus(loop.Hi, loop.Lo)), zero) }

// with returns a copy of a loop with other bounds and another body.
func with(loop *ir.For, lo, hi ir.Expr, body ...ir.Stmt) *ir.For {
	c := *loop
	c.Lo, c.Hi, c.Body = lo, hi, body
	return &c
}

// perfectNest returns the loop and those below it, as long as each is all of its parent's body.
func perfectNest(loop *ir.For) []*ir.For {
	if len(loop.Body) == 1 {
		if inner, ok := loop.Body[0].(*ir.For); ok {
			return append([]*ir.For{loop}, perfectNest(inner)...)
		}
	}
	return []*ir.For{loop}
}

func hasLoop(list ...ir.Stmt) bool { return ir.Has[*ir.For](list) || ir.Has[*ir.While](list) }

// depth returns how deeply counted loops nest in the statements.
func depth(list ...ir.Stmt) (deepest int) {
	for _, s := range list {
		_, lists := ir.Parts(s)
		d := depth(slices.Concat(lists...)...)
		if _, ok := s.(*ir.For); ok {
			d++
		}
		deepest = max(deepest, d)
	}
	return deepest
}

func boundsUse(loop *ir.For, v *ir.Var) bool { return ir.Uses(loop.Lo, v) || ir.Uses(loop.Hi, v) }

// stride returns how many elements a place moves when the counter rises by one.
// It fails if that is not a constant.
func stride(place *ir.Load, counter *ir.Var) (elements int64, ok bool) {
	path := ir.PathOf(place.Addr)
	slope, rest := path.Bytes(nil).Split(counter)
	bytes, ok := slope.Constant()
	size := int64(place.T.Size)
	return bytes / size, ok && bytes%size == 0 && !ir.Uses(rest.Expr(), counter) && !ir.Uses(path.Root, counter)
}

func contiguous(place *ir.Load, counter *ir.Var) bool {
	elements, ok := stride(place, counter)
	return ok && elements == 1
}

// jumps counts the accesses that go to another cache line when the counter rises by one.
func jumps(counter *ir.Var, list ...ir.Stmt) int {
	seen := map[string]bool{}
	for e := range ir.Exprs(list) {
		if place, ok := e.(*ir.Load); ok {
			if elements, ok := stride(place, counter); !ok || max(elements, -elements) > 4 {
				seen[ir.Key(place)] = true
			}
		}
	}
	return len(seen)
}

// storesOf returns the places in memory that the statements assign.
func storesOf(list []ir.Stmt) (places []*ir.Load) {
	for a := range ir.Each[*ir.Assign](list) {
		if place, ok := a.To.(*ir.Load); ok {
			places = append(places, place)
		}
	}
	return places
}

// substituted returns bindings with a value for one variable within each.
func substituted(bindings ir.Bindings, v *ir.Var, value ir.Expr) ir.Bindings {
	out := ir.Bindings{}
	for x, e := range bindings {
		out[x] = ir.Bindings{v: value}.In(e)
	}
	return out
}

// unrolled returns a loop's body once for each iteration, or nil unless it has a fixed number up to the most.
func unrolled(loop *ir.For, most int64) (copies []ir.Stmt) {
	if n, fixed := ir.IntValue(trips(loop)); fixed && n <= most && !ir.Risky(loop.Lo) {
		for k := range n {
			copies = append(copies, ir.ReplaceAll(loop.Body, ir.Bindings{loop.Counter: ir.Plus(loop.Lo, ir.Long(k))}.Lookup)...)
		}
	}
	return copies
}

// also returns a conjunction with one more condition.
func also(all, cond ir.Expr) ir.Expr { return joined(ir.AndAlso, all, cond) }

// joined adds a term to a chain of minima, maxima, && or ||, unless it is there.
func joined(op ir.Op, all, term ir.Expr) ir.Expr {
	if slices.ContainsFunc(ir.Terms(op, all), func(e ir.Expr) bool { return ir.Same(e, term) }) {
		return all
	}
	return ir.Apply(op, all, term)
}

// tidied gathers like terms in subscripts and bounds.
func tidied(list []ir.Stmt) []ir.Stmt {
	var tidy func(e ir.Expr) ir.Expr
	tidy = func(e ir.Expr) ir.Expr {
		e = ir.MapOperands(e, tidy)
		if o, ok := e.(*ir.Offset); ok {
			return &ir.Offset{Base: o.Base, Index: ir.Tidy(o.Index), Stride: o.Stride}
		}
		return e
	}
	return ir.Rewrite(ir.ReplaceAll(list, tidy), func(s ir.Stmt) []ir.Stmt {
		if loop, ok := s.(*ir.For); ok {
			s = with(loop, ir.Tidy(loop.Lo), ir.Tidy(loop.Hi), loop.Body...)
		}
		return []ir.Stmt{s}
	})
}
