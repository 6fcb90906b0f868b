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
	g.scope = scope{favourite: g.anyType(), depth: Choose(g, 1, 2, 2, 2, 3, 3, 4), budget: 7}
	g.limit = [...]int{1: 150, 100, 30, 12}[g.scope.depth]
	g.Repeat(1, 2, g.generalLoop)
}

func (g *gen) anyType() scalar {
	if g.OneIn(2) {
		return Choose(g, scalars...)
	}
	return Choose(g, double, float, unsigned, integer)
}

func (g *gen) likelyType() scalar {
	if g.OneIn(4) {
		return g.anyType()
	}
	return g.scope.favourite
}

func (g *gen) generalLoop() {
	from, to := constant(Choose(g, 0, 0, 0, 1, 1, 2, -2)), g.size(Choose(g, "n", "m", "p")).plus(Choose(g, 0, 0, 0, -1, 1))
	if len(g.counters) > 0 && g.OneIn(3) {
		outer := Choose(g, g.counters...)
		switch g.Pick(5) {
		case 0, 1:
			to = outer.bound().plus(g.Pick(2))
		case 2:
			from = outer.bound().plus(g.Pick(2))
		case 3:
			to = constant(g.Between(2, smallestSpan))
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
	if g.OneIn(3) {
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
	c, other := Choose(g, g.counters...), Choose(g, g.counters...)
	switch kind := g.Pick(14); {
	case kind == 9:
		return plus("", g.Pick(3))
	case kind == 10:
		return brackets(g.indexArray(Choose(g, "SHUFFLED", "REPEATED")))(g.spell(c, 0))
	case kind == 11 && c.low >= 0 && c.to.isSize:
		return c.to.plus(-1).String() + " - " + c.name
	case kind == 12 && c.low >= 0 && other.low >= 0 && rank == 1:
		return Choose(g, c.name+" + "+other.name, "2 * "+c.name, "2 * "+c.name+" + 1")
	case kind == 13 && c.low >= 0:
		return Choose(g, c.name+" / 2", c.name+" % 4")
	}
	return g.spell(c, Choose(g, 0, 0, 0, 1, -1, 2))
}

func (g *gen) generalArray(of scalar, rank int) array {
	return g.array(of, slices.Repeat([]string{"dim"}, rank)...)
}

// load reads an element of an array, which is often of the type.
func (g *gen) load(of scalar) value {
	if reachable := g.reachableOutputs(); len(reachable) > 0 && g.OneIn(4) {
		return g.element(Choose(g, reachable...))
	}
	if len(g.scope.inputs) == 0 || len(g.scope.inputs) < 4 && g.OneIn(3) {
		if g.OneIn(5) {
			of = g.anyType()
		}
		g.scope.inputs = append(g.scope.inputs, g.generalArray(of, g.Between(1, min(g.scope.depth, 2))))
	}
	input := Choose(g, g.scope.inputs...)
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
	if g.OneIn(7) {
		d := g.Pick(o.rank)
		if s := o.home[d]; g.OneIn(3) {
			subscripts[d] = g.anySubscript(o.rank)
		} else {
			subscripts[d] = g.spell(g.counters[s.level], s.offset+Choose(g, 1, -1))
		}
	}
	return o.of.value(o.at(subscripts...))
}

// target returns an element to write.
func (g *gen) target() value {
	if reachable := g.reachableOutputs(); len(reachable) > 0 && g.OneIn(3) {
		return g.element(Choose(g, reachable...))
	}
	var home []subscript
	for level := range g.counters {
		home = append(home, subscript{level, Choose(g, 0, 0, 0, 1)})
	}
	// The loop whose counter is left out carries a dependence.
	for len(home) > 3 || len(home) > 1 && g.OneIn(4) {
		d := len(home) - 1 - g.Pick(len(home))*g.Pick(2)
		home = slices.Delete(home, d, d+1)
	}
	if g.OneIn(5) {
		slices.Reverse(home)
	}
	o := output{g.generalArray(g.likelyType(), len(home)), home}
	g.scope.outputs = append(g.scope.outputs, o)
	return g.element(o)
}
