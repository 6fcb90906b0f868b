package fortran

import (
	"fmt"
	"slices"
)

// deepest is the indentation beyond which statements hold no others.
const deepest = 5

func (g *gen) statements() { g.Repeat(1, 3, g.statement) }

// statement writes any statement that fits inside a loop.
func (g *gen) statement() {
	options := []func(){g.assign, g.assign, g.assign, g.assign, g.temporary, g.temporary, g.temporary, g.update, g.fold, g.flag, g.callOnElements, g.jump}
	if g.indent < deepest {
		options = append(options, g.branch, g.branch, func() { g.oneOf(g.skip, g.selectCase, g.block, g.associate) })
		if g.room() > 0 {
			options = append(options, g.innerLoop, g.innerLoop, g.arrayStatement, func() { g.oneOf(g.callOnSections, g.workArray) })
		}
	}
	if g.roles == nil {
		options = append(options, g.carry)
	}
	g.optional(choose(g, options...))
}

func (g *gen) innerLoop() { g.loop(g.statements) }

// assign stores to an element, or to a section if there are axes.
func (g *gen) assign() {
	of := g.drawKind()
	target := g.target(of, false)
	g.scoped(func() {
		if len(g.axes) == 0 {
			g.values = append(g.values, of.stored(target))
		}
		from := of
		if (of == double || of == single) && g.OneIn(8) {
			from = g.drawReal()
		}
		g.line("%s = %s", target, g.value(from).text)
	})
}

// update adds to an element, or to a section if there are axes.
func (g *gen) update() {
	of := g.drawOrdered()
	g.line("%s = %[1]s %s %s", g.target(of, true), choose(g, "+", "-"), g.fit(g.varying(of, 2), 100).within(product))
}

// temporary sets a scalar for the statements that follow. Its last value may be used after the loops.
func (g *gen) temporary() {
	of := g.drawKind()
	t := g.variable(of, "t")
	g.line("%s = %s", t.text, g.value(of).text)
	if g.OneIn(4) {
		g.keep(of, t.text)
	}
	g.values = append(g.values, t)
	g.line("%s = %s", g.target(of, false), g.combined(t).text)
}

// combined is a value that uses e.
func (g *gen) combined(e expr) expr {
	if e.of == logical {
		return logical.stored(e.text + " .neqv. " + g.comparison().text)
	}
	return g.fit(plus(e, choose(g, "+", "-"), g.expr(e.of, 1)), e.of.bound)
}

// carry reads a scalar that an earlier iteration may have set.
func (g *gen) carry() {
	of := g.drawOrdered()
	t := g.variable(of, "last")
	g.line("%s = %s", g.target(of, false), g.combined(t).text)
	g.line("%s%s = %s", g.guard(), t.text, g.value(of).text)
}

// guard is often empty, or else starts a logical if statement.
func (g *gen) guard() string {
	if g.OneIn(3) {
		return "if (" + g.condition().text + ") "
	}
	return ""
}

// fold reduces into a scalar.
func (g *gen) fold() {
	of := choose(g, integer, long, double, single, logical)
	s, e := g.variable(of, "s").text, g.fit(g.varying(of, 2), 100)
	forms := []string{"%s = %[1]s + %s", "%s = %[1]s - %s", "%s = max(%[1]s, %s)", "%s = min(%[2]s, %[1]s)"}
	kept := s
	switch {
	case of == logical:
		forms = []string{"%s = %[1]s .or. %s", "%s = %[1]s .and. %s", "%s = %[1]s .neqv. %s"}
	case of.isInteger():
		forms = append(forms, "%s = ieor(%[1]s, %s)", "%s = ior(%[1]s, %s)")
	default:
		kept += " + 0" // max may give either zero
	}
	g.line("%s%s", g.guard(), fmt.Sprintf(choose(g, forms...), s, e.within(primary)))
	g.keep(of, kept)
}

// flag notes that something happened, or where it last did.
func (g *gen) flag() {
	of := choose(g, logical, integer, integer)
	f, value := g.variable(of, "flag"), g.constant(of).text
	if of == integer && g.OneIn(3) {
		value = choose(g, g.counters...).name
	}
	g.line("if (%s) %s = %s", g.condition().text, f.text, value)
	g.keep(of, f.text)
}

func (g *gen) branch() {
	g.line("if (%s) then", g.condition().text)
	g.indented(g.statements)
	if g.OneIn(4) {
		g.line("else if (%s) then", g.condition().text)
		g.indented(g.statement)
	}
	if g.OneIn(2) {
		g.line("else")
		g.indented(g.statement)
	}
	g.line("end if")
}

func (g *gen) selectCase() {
	g.line("select case (mod(%s, 5))", g.varying(integer, 1).text)
	for _, values := range []string{"(0)", "(:-3, 1, 3:4)", "default"}[:g.Between(2, 3)] {
		g.line("case %s", values)
		g.indented(g.statement)
	}
	g.line("end select")
}

func (g *gen) block() {
	of := g.drawKind()
	name := g.name("b")
	g.construct("block", func() {
		g.line("%s :: %s", of.name, name)
		g.line("%s = %s", name, g.value(of).text)
		g.values = append(g.values, of.stored(name))
		g.line("%s = %s", g.target(of, false), g.combined(of.stored(name)).text)
		g.statement()
	}, "end block")
}

// associate names a value, or the first dimension of an array.
func (g *gen) associate() {
	of, name := g.drawReal(), g.name("named")
	if g.OneIn(2) {
		g.construct(fmt.Sprintf("associate (%s => (%s))", name, g.value(of).text), func() {
			g.line("%s = %s", g.target(of, false), g.combined(of.stored(name)).text)
		}, "end associate")
		return
	}
	g.scoped(func() {
		selector := g.vector(g.reserve(of, g.rank, true), 0)
		named := &array{name: name, of: of, lower: []int{1}, storage: name}
		g.construct(fmt.Sprintf("associate (%s => %s)", name, selector), func() {
			element := of.stored(g.reference(named, g.OneIn(3), false))
			g.line("%s = %s", element.text, g.combined(element).text)
			g.statement()
		}, "end associate")
	})
}

// scratch declares a work array that only its own statements use. It holds no value before them.
func (g *gen) scratch(of kind) *array {
	w := &array{name: g.name("work"), of: of, lower: []int{choose(g, 1, 0)}}
	g.oneOf(
		func() { add(&g.locals, "%s :: %s%s", of.name, w.name, w.dimensions(explicit)) },
		func() { add(&g.locals, "%s :: %s(%d:%d)", of.name, w.name, w.lower[0], limits[g.rank]+padding) },
		func() {
			add(&g.locals, "%s, allocatable :: %s(:)", of.name, w.name)
			add(&g.prologue, "allocate(%s%s)", w.name, w.dimensions(explicit))
		},
		func() {
			add(&g.module, "%s :: %s(%d:%d)", of.name, w.name, w.lower[0], limits[g.rank]+padding)
			track(&g.prologue, &g.epilogue, of, w.name)
		})
	return w
}

// workArray fills a work array in one loop and reads neighbours in it in the next.
func (g *gen) workArray() {
	of, size := g.drawReal(), choose(g, "m", "n", "p")
	w := g.scratch(of)
	g.loopOver(upTo(1, size, 0), func(k counter) { g.line("%s = %s", w.at(k), g.value(of).text) })
	g.loopOver(upTo(2, size, 0), func(k counter) {
		difference := plus(of.stored(w.at(k)), "-", of.stored(w.with(k.name+"-1")))
		g.line("%s = %s", g.target(of, false), g.combined(difference).text)
	})
}

// arrayStatement writes a statement of array syntax.
func (g *gen) arrayStatement() {
	rank := min(g.room(), g.rank)
	if g.OneIn(2) {
		rank = g.Between(1, rank)
	}
	on := func(write func()) func() { return func() { g.along(rank, write) } }
	options := []func(){on(g.assign), on(g.assign), on(g.assign), on(g.update), on(g.where), on(g.where), g.indexed, g.indexed, g.reduceToScalar, on(g.callOnElements)}
	if rank > 1 {
		options = append(options, on(g.reduceDimension), on(g.reduceDimension))
	}
	g.oneOf(options...)
}

func (g *gen) where() {
	assignments := func() { g.Repeat(1, 2, func() { g.optional(g.assign) }) }
	if g.OneIn(3) {
		of := g.drawKind()
		g.line("where (%s) %s = %s", g.condition().text, g.target(of, false), g.value(of).text)
		return
	}
	g.line("where (%s)", g.condition().text)
	g.indented(func() {
		if assignments(); g.indent < 2 && g.OneIn(5) {
			g.where()
		}
	})
	if g.OneIn(4) {
		g.line("elsewhere (%s)", g.condition().text)
		g.indented(assignments)
	}
	if g.OneIn(2) {
		g.line("elsewhere")
		g.indented(assignments)
	}
	g.line("end where")
}

func (g *gen) reduceToScalar() {
	of := g.drawKind()
	if len(g.counters) > 0 {
		g.line("%s = %s", g.target(of, false), g.fit(g.reduction(of), of.bound).text)
		return
	}
	s := g.variable(of, "s")
	g.line("%s = %s", s.text, g.reduction(of).text)
	g.keep(of, s.text)
}

// reduceDimension reduces along one of the axes.
func (g *gen) reduceDimension() {
	of, dimension := g.drawKind(), len(g.axes)-1
	if !g.wholeAxes() {
		dimension = g.Pick(len(g.axes))
	}
	e := g.fit(g.reduce(of, fmt.Sprint(", dim=", dimension+1)), of.bound)
	g.axes = slices.Delete(slices.Clone(g.axes), dimension, dimension+1)
	g.line("%s = %s", g.target(of, false), e.text)
}
