package nestgen

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// gen is a nest under construction.
type gen struct {
	t    *rapid.T
	seed int

	limit   int  // the largest size of any call
	least   int  // the smallest
	oddity  int  // one loop in so many is spelled unusually
	data    data // what new arrays hold
	noAlias bool // overlapping arguments could overflow a signed sum

	globals  []string // before the function
	params   []param
	members  []param  // of the struct that the parameter s points to
	prologue []string // first in the function
	body     []string
	epilogue []string // last in the function
	setup    []string // first in the driver
	binding  []string // in the driver, once the overlaps are chosen
	parts    []part   // of body, inner ones first
	indent   int
	serial   int // numbers the names

	buffers  []buffer
	spare    *array            // the unused member of an array of structs
	declared map[string]scalar // the counters declared outside their loops
	counters []counter         // of the enclosing loops, outermost first
	scope    scope
}

// param is a declaration and the driver's expression for its value.
type param struct{ declaration, argument string }

func newGen(t *rapid.T, seed int) *gen {
	return &gen{t: t, seed: seed, limit: 150, least: -3, oddity: 6, data: wide, declared: map[string]scalar{}}
}

// pick returns a number below n. It is built from single bits because rapid's
// integers lean towards the ends of their range, which would skew the weights.
func (g *gen) pick(n int) int {
	return rapid.Custom(func(t *rapid.T) int {
		const bits = 8
		fraction := 0
		for range bits {
			fraction *= 2
			if rapid.Bool().Draw(t, "") {
				fraction++
			}
		}
		return fraction * n >> bits
	}).Draw(g.t, "")
}

func (g *gen) between(low, high int) int { return low + g.pick(high-low+1) }

func (g *gen) oneIn(n int) bool { return g.pick(n) == n-1 }

func choose[T any](g *gen, options ...T) T { return options[g.pick(len(options))] }

// repeat calls f from least to most times. Each call's draws are a group, which
// the shrinker can drop whole.
func (g *gen) repeat(least, most int, f func()) {
	outer := g.t
	defer func() { g.t = outer }()
	for count, more := 0, true; more; count++ {
		more = rapid.Custom(func(t *rapid.T) bool {
			g.t = t
			if wanted := g.oneIn(2); count >= most || count >= least && !wanted {
				return false
			}
			f()
			return true
		}).Draw(outer, "")
	}
}

func (g *gen) line(format string, args ...any) {
	g.body = append(g.body, strings.Repeat("    ", g.indent)+fmt.Sprintf(format, args...))
}

// block writes a braced statement. Braces around one line are dropped, as people do.
func (g *gen) block(head string, body func()) {
	g.line("%s {", head)
	first := len(g.body)
	g.indented(body)
	if len(g.body) == first+1 && !strings.HasPrefix(head, "if") && !declares(g.body[first]) {
		g.body[first-1] = strings.TrimSuffix(g.body[first-1], " {")
		return
	}
	g.line("}")
}

// indented writes statements whose scalars are out of scope afterwards.
func (g *gen) indented(body func()) {
	visible := len(g.scope.values)
	g.indent++
	body()
	g.indent--
	g.scope.values = g.scope.values[:visible]
}

// optional writes statements that the shrinker may drop, unless they bring a scalar into scope.
func (g *gen) optional(write func()) {
	start, visible := len(g.body), len(g.scope.values)
	if write(); len(g.scope.values) == visible {
		addOnce(&g.parts, part{start, len(g.body)})
	}
}

func declares(line string) bool {
	return slices.ContainsFunc(scalars, func(s scalar) bool { return strings.HasPrefix(strings.TrimSpace(line), s.name+" ") })
}

// local returns a new name for use in the function.
func (g *gen) local(stem string) string {
	g.serial++
	return fmt.Sprint(stem, g.serial)
}

// global returns a name that no other nest has.
func (g *gen) global(stem string) string { return fmt.Sprint(stem, "_", g.seed) }

func addOnce[T comparable](list *[]T, item T) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

// define adds a definition, in which @ stands for its global name, and returns that name.
func (g *gen) define(stem, text string) string {
	name := g.global(stem)
	addOnce(&g.globals, strings.ReplaceAll(text, "@", name))
	return name
}

// arg makes an int member of struct call a parameter, and returns its name.
func (g *gen) arg(name string) string {
	addOnce(&g.params, param{"int " + name, "c->" + name})
	return name
}

// alpha returns a real parameter that no compiler can fold.
func (g *gen) alpha(of scalar) string {
	name := map[scalar]string{float: "beta", double: "alpha"}[of]
	addOnce(&g.params, param{of.name + " " + name, "c->alpha"})
	return name
}

// variable declares a scalar that outlives the loops.
func (g *gen) variable(of scalar, stem, initial string) string {
	name := g.local(stem)
	g.prologue = append(g.prologue, fmt.Sprintf("%s %s = %s;", of.name, name, initial))
	return name
}

// keep makes a value part of the digest, after the loops.
func (g *gen) keep(of scalar, text string) {
	addOnce(&g.epilogue, keepCall(of, text))
}

func keepCall(of scalar, text string) string {
	if of.isReal() {
		return "keep_real(" + text + ");"
	}
	return "keep_int(" + text + ");"
}
