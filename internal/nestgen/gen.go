package nestgen

import (
	"fmt"
	"slices"
	"strings"
)

// gen is a nest under construction.
type gen struct {
	*Draws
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
	parts    []Part   // of body, inner ones first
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

func newGen(d *Draws, seed int) *gen {
	return &gen{Draws: d, seed: seed, limit: 150, least: -3, oddity: 6, data: wide, declared: map[string]scalar{}}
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
		AddOnce(&g.parts, Part{start, len(g.body)})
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

// define adds a definition, in which @ stands for its global name, and returns that name.
func (g *gen) define(stem, text string) string {
	name := g.global(stem)
	AddOnce(&g.globals, strings.ReplaceAll(text, "@", name))
	return name
}

// arg makes an int member of struct call a parameter, and returns its name.
func (g *gen) arg(name string) string {
	AddOnce(&g.params, param{"int " + name, "c->" + name})
	return name
}

// alpha returns a real parameter that no compiler can fold.
func (g *gen) alpha(of scalar) string {
	name := map[scalar]string{float: "beta", double: "alpha"}[of]
	AddOnce(&g.params, param{of.name + " " + name, "c->alpha"})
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
	AddOnce(&g.epilogue, keepCall(of, text))
}

func keepCall(of scalar, text string) string {
	if of.isReal() {
		return "keep_real(" + text + ");"
	}
	return "keep_int(" + text + ");"
}
