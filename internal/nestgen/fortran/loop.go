package fortran

import (
	"fmt"
	"strings"
)

// counter is the variable of a loop, or a subscript that is used like one.
type counter struct {
	name string
	span
	title   string // of its construct, if it has one
	counted bool   // a cycle statement cannot skip its increment
}

func (g *gen) newCounter(of kind, x axis) counter {
	c := counter{name: g.name(string("jikl"[len(g.counters)%4])), span: x.span, counted: true}
	add(&g.locals, "%s :: %s", of.name, c.name)
	return c
}

// loop writes a loop over any range, spelled in any way.
func (g *gen) loop(body func()) { g.loopOver(g.drawRange(), func(counter) { body() }) }

// loops writes loops within each other.
func (g *gen) loops(depth int, body func()) {
	if depth == 0 {
		body()
	} else {
		g.loop(func() { g.loops(depth-1, body) })
	}
}

// upTo is the range from first to a size.
func upTo(first int, size string, offset int) axis {
	return axis{first: term{"", first}, last: term{size, offset}, span: span{first, offset}}
}

func (x axis) reversed() axis {
	x.first, x.last, x.step = x.last, x.first, ":-1"
	return x
}

func (g *gen) loopOver(x axis, body func(counter)) {
	c := g.newCounter(choose(g, integer, integer, integer, integer, integer, long), x)
	control := fmt.Sprintf("%s = %s, %s%s", c.name, x.first, x.last, strings.Replace(x.step, ":", ", ", 1))
	inside := func() {
		g.counters = append(g.counters, c)
		body(c)
	}
	if g.OneIn(6) {
		add(&g.prologue, "%s = -7", c.name)
		g.keep(integer, "int("+c.name+")")
	}
	switch choice := g.Pick(12); {
	case choice == 8 || choice == 9:
		c.title = g.name("sweep")
		g.construct(c.title+": do "+control, inside, "end do "+c.title)
	case choice == 10:
		label := g.label()
		g.construct("do "+label+" "+control, inside, label+" continue")
	case choice == 11 && x.step == "":
		c.counted = false
		g.line("%s = %s", c.name, x.first)
		g.construct(fmt.Sprintf("do while (%s <= %s)", c.name, x.last), func() {
			inside()
			g.line("%s = %[1]s + 1", c.name)
		}, "end do")
	default:
		g.construct("do "+control, inside, choose(g, "end do", "enddo"))
	}
}

// indexed writes a forall or a do concurrent, which assigns each element of its target at most once.
// Only a forall may read other elements of it.
func (g *gen) indexed() {
	g.scoped(func() {
		var controls []string
		var indices []counter
		for range g.Between(1, min(g.room(), g.rank)) {
			x := g.drawRange()
			c := g.newCounter(integer, x)
			indices, controls = append(indices, c), append(controls, fmt.Sprintf("%s = %s:%s%s", c.name, x.first, x.last, x.step))
		}
		outer := g.counters
		g.counters = append(g.counters, indices...)
		if len(indices) < g.rank && len(outer) > 0 {
			indices = append(indices, outer[0])
		}
		of, concurrent, barred := g.drawKind(), g.OneIn(2), g.barred
		target := g.reserve(of, len(indices), true).at(indices...)
		if g.OneIn(3) {
			controls = append(controls, g.comparison().text)
		}
		if !concurrent {
			g.barred = barred
		}
		g.values = append(g.values, of.stored(target))
		header := "(" + strings.Join(controls, ", ") + ")"
		assign := func() { g.line("%s = %s", target, g.value(of).text) }
		switch {
		case concurrent:
			g.construct("do concurrent "+header, assign, "end do")
		case g.OneIn(2):
			g.construct("forall "+header, func() { g.Repeat(1, 2, assign) }, "end forall")
		default:
			g.line("forall %s %s = %s", header, target, g.value(of).text)
		}
	})
}

// jump leaves an iteration or a loop early.
func (g *gen) jump() {
	c := g.counters[len(g.counters)-1]
	if outer := choose(g, g.counters...); outer.title != "" {
		c = outer
	}
	word := "exit"
	if c.counted && !g.OneIn(3) {
		word = "cycle"
	}
	g.line("if (%s) %s", g.condition().text, strings.TrimSpace(word+" "+c.title))
}

// skip jumps over statements.
func (g *gen) skip() {
	label := g.label()
	g.line("if (%s) %s %s", g.condition().text, choose(g, "goto", "go to"), label)
	g.scoped(g.statement)
	g.line("%s continue", label)
}
