package nestgen

import "slices"

// scope is what the statements of a general nest can use.
type scope struct {
	favourite scalar // most values are of one type, so that pointers can overlap
	depth     int    // the most loops around a statement
	budget    int    // the statements still to be written
	inputs    []array
	outputs   []output
	values    []value // the scalars in scope
}

// output is an array that is written. Accesses mostly go to its home, the same
// element in the same iteration, which keeps the loops independent.
type output struct {
	array
	home []subscript
}

// subscript is the counter of the loop at some depth, plus an offset.
type subscript struct{ level, offset int }

// general writes a nest of random statements.
func (g *gen) general() {
	g.oddity = 3
	g.scope = scope{favourite: g.anyType(), depth: choose(g, 1, 2, 2, 2, 3, 3, 4), budget: 7}
	g.limit = [...]int{1: 150, 100, 30, 12}[g.scope.depth]
	g.repeat(1, 2, g.generalLoop)
}

func (g *gen) anyType() scalar {
	if g.oneIn(2) {
		return choose(g, scalars...)
	}
	return choose(g, double, float, unsigned, integer)
}

func (g *gen) likelyType() scalar {
	if g.oneIn(4) {
		return g.anyType()
	}
	return g.scope.favourite
}

func (g *gen) generalLoop() {
	from, to := constant(choose(g, 0, 0, 0, 1, 1, 2, -2)), g.size(choose(g, "n", "m", "p")).plus(choose(g, 0, 0, 0, -1, 1))
	if len(g.counters) > 0 && g.oneIn(3) {
		outer := choose(g, g.counters...)
		switch g.pick(5) {
		case 0, 1:
			to = outer.bound().plus(g.pick(2))
		case 2:
			from = outer.bound().plus(g.pick(2))
		case 3:
			to = constant(g.between(2, smallestSpan))
		case 4:
			starts := brackets(g.indexArray("SORTED"))
			from, to = bound{base: starts(g.spell(outer, 0))}, bound{base: starts(g.spell(outer, 1))}
		}
	}
	g.optional(func() { g.loop(from, to, g.generalBody) })
}

func (g *gen) generalBody(counter) {
	g.statements()
	if len(g.counters) == g.scope.depth {
		g.assignment()
		return
	}
	g.generalLoop()
	if g.oneIn(3) {
		g.statement()
	}
}

// spell returns the counter plus an offset, raised so that it is not negative.
func (g *gen) spell(c counter, offset int) string {
	if c.low < 0 {
		return plus(c.name, max(offset, 0)-c.low)
	}
	return plus(c.name, max(offset, -c.low))
}

// anySubscript returns a subscript for an array of the rank.
func (g *gen) anySubscript(rank int) string {
	c, other := choose(g, g.counters...), choose(g, g.counters...)
	switch kind := g.pick(14); {
	case kind == 9:
		return plus("", g.pick(3))
	case kind == 10:
		return brackets(g.indexArray(choose(g, "SHUFFLED", "REPEATED")))(g.spell(c, 0))
	case kind == 11 && c.low >= 0 && c.to.isSize:
		return c.to.plus(-1).String() + " - " + c.name
	case kind == 12 && c.low >= 0 && other.low >= 0 && rank == 1:
		return choose(g, c.name+" + "+other.name, "2 * "+c.name, "2 * "+c.name+" + 1")
	case kind == 13 && c.low >= 0:
		return choose(g, c.name+" / 2", c.name+" % 4")
	}
	return g.spell(c, choose(g, 0, 0, 0, 1, -1, 2))
}

func (g *gen) generalArray(of scalar, rank int) array {
	return g.array(of, slices.Repeat([]string{"dim"}, rank)...)
}

// load reads an element of an array, which is often of the type.
func (g *gen) load(of scalar) value {
	if reachable := g.reachableOutputs(); len(reachable) > 0 && g.oneIn(4) {
		return g.element(choose(g, reachable...))
	}
	if len(g.scope.inputs) == 0 || len(g.scope.inputs) < 4 && g.oneIn(3) {
		if g.oneIn(5) {
			of = g.anyType()
		}
		g.scope.inputs = append(g.scope.inputs, g.generalArray(of, g.between(1, min(g.scope.depth, 2))))
	}
	input := choose(g, g.scope.inputs...)
	subscripts := make([]string, input.rank)
	for d := range subscripts {
		subscripts[d] = g.anySubscript(input.rank)
	}
	return input.of.value(input.at(subscripts...))
}

func (g *gen) reachableOutputs() []output {
	return slices.DeleteFunc(slices.Clone(g.scope.outputs), func(o output) bool {
		return slices.ContainsFunc(o.home, func(s subscript) bool { return s.level >= len(g.counters) })
	})
}

// element returns the output's home, or now and then misses it by one subscript.
func (g *gen) element(o output) value {
	subscripts := make([]string, o.rank)
	for d, s := range o.home {
		subscripts[d] = g.spell(g.counters[s.level], s.offset)
	}
	if g.oneIn(7) {
		d := g.pick(o.rank)
		if s := o.home[d]; g.oneIn(3) {
			subscripts[d] = g.anySubscript(o.rank)
		} else {
			subscripts[d] = g.spell(g.counters[s.level], s.offset+choose(g, 1, -1))
		}
	}
	return o.of.value(o.at(subscripts...))
}

// target returns an element to write.
func (g *gen) target() value {
	if reachable := g.reachableOutputs(); len(reachable) > 0 && g.oneIn(3) {
		return g.element(choose(g, reachable...))
	}
	var home []subscript
	for level := range g.counters {
		home = append(home, subscript{level, choose(g, 0, 0, 0, 1)})
	}
	// The loop whose counter is left out carries a dependence.
	for len(home) > 3 || len(home) > 1 && g.oneIn(4) {
		d := len(home) - 1 - g.pick(len(home))*g.pick(2)
		home = slices.Delete(home, d, d+1)
	}
	if g.oneIn(5) {
		slices.Reverse(home)
	}
	o := output{g.generalArray(g.likelyType(), len(home)), home}
	g.scope.outputs = append(g.scope.outputs, o)
	return g.element(o)
}
