package nestgen

import "fmt"

// bound is an end of a range: a constant, or a size, counter or index plus a constant.
type bound struct {
	base   string
	offset int
	isSize bool
	low    int  // the least value of base, unless it is a size
	wraps  bool // base is of an unsigned type that is not promoted
}

// counter is the variable of an enclosing loop. It is never above the largest size.
type counter struct {
	name string
	of   scalar
	low  int
	to   bound
	// skippable says that continue in the body still advances the counter.
	skippable bool
}

func constant(value int) bound { return bound{offset: value} }

func (g *gen) size(name string) bound { return bound{base: g.arg(name), isSize: true} }

func (c counter) bound() bound {
	return bound{base: c.name, low: c.low, wraps: c.of.wraps()}
}

func (b bound) plus(offset int) bound {
	b.offset += offset
	return b
}

func (b bound) String() string { return plus(b.base, b.offset) }

// signed spells the bound so that it does not make a comparison unsigned.
func (b bound) signed() bound {
	if b.wraps {
		b.base = "(int)" + b.base
	}
	return b
}

func plus(base string, offset int) string {
	switch {
	case base == "":
		return fmt.Sprint(offset)
	case offset > 0:
		return fmt.Sprintf("%s + %d", base, offset)
	case offset < 0:
		return fmt.Sprintf("%s - %d", base, -offset)
	}
	return base
}

// atLeast reports whether b can be kept at value or above, and keeps it so.
func (g *gen) atLeast(b bound, value int) bool {
	if b.isSize {
		g.least = max(g.least, value-b.offset)
		return true
	}
	return b.low+b.offset >= value
}

// upTo writes a loop from 0 to a size.
func (g *gen) upTo(size string, body func(counter)) { g.loop(constant(0), g.size(size), body) }

// loop writes a loop over the range from from to before to, or over a part of
// it, in any spelling, direction and step.
func (g *gen) loop(from, to bound, body func(counter)) {
	c := counter{name: string("ijklqr"[len(g.counters)]), of: integer, low: from.low + from.offset, to: to, skippable: true}
	if g.OneIn(g.oddity) {
		c.of = Choose(g, long, unsigned, unsignedLong, short, unsignedChar, unsignedShort)
	}
	earlier, outside := g.declared[c.name]
	if outside {
		c.of = earlier
	}
	if c.of.unsigned && (c.low < 0 || !g.atLeast(to, 0)) {
		c.of, outside = integer, false
	} else if !outside && g.OneIn(4) {
		outside = true
		g.declareCounter(c)
	}
	if !c.of.unsigned {
		from, to = from.signed(), to.signed()
	}
	inner := func() {
		g.counters = append(g.counters, c)
		body(c)
		g.counters = g.counters[:len(g.counters)-1]
	}

	i, start := c.name, c.of.name+" "+c.name
	if outside {
		start = i
	}
	form := upward
	if g.OneIn(g.oddity) {
		form = Choose(g, strided, downward, inclusive, unequal, decrementing, while, doWhile, wrapping)
	}
	ordered := func() bool { return from.base == "" && g.atLeast(to, from.offset) }
	var head string
	switch {
	case form == strided:
		head = fmt.Sprintf("%s = %s; %s < %s; %[3]s += %[5]s", start, from, i, to, g.stride())
	case form == downward && !c.of.unsigned:
		head = fmt.Sprintf("%s = %s; %s >= %s; %[3]s%[5]s", start, to.plus(-1), i, from, Choose(g, "--", "--", " -= 2"))
	case form == inclusive && !c.of.unsigned:
		head = fmt.Sprintf("%s = %s; %s <= %s; %[3]s = %[3]s + 1", start, from, i, to.plus(-1))
	case form == unequal && ordered():
		head = fmt.Sprintf("%s = %s; %s != %s; ++%[3]s", start, from, i, to)
	case form == decrementing:
		head = fmt.Sprintf("%s = %s; %s-- > %s;", start, to, i, from)
	case form == while && outside:
		c.skippable = false
		g.line("%s = %s;", i, from)
		g.block(fmt.Sprintf("while (%s > %s)", to, i), func() { inner(); g.line("%s++;", i) })
		return
	case form == doWhile && outside:
		g.line("%s = %s;", i, from)
		g.line("if (%s < %s) do {", i, to)
		g.indented(inner)
		g.line("} while (++%s < %s);", i, to)
		return
	case form == wrapping && ordered():
		u, first := g.local("u"), g.variable(unsigned, "first", "-5u * "+g.arg("step"))
		g.block(fmt.Sprintf("for (unsigned %s = %s; %[1]s != %[2]s + (unsigned)(%[3]s); %[1]s++)", u, first, to.plus(-from.offset)), func() {
			g.line("%s = %s;", start, plus("(int)("+u+" - "+first+")", from.offset))
			inner()
		})
		return
	default:
		head = fmt.Sprintf("%s = %s; %s < %s; %[3]s++", start, from, i, to)
	}
	g.block("for ("+head+")", inner)
}

type loopForm int

const (
	upward loopForm = iota
	strided
	downward
	inclusive
	unequal
	decrementing
	while
	doWhile
	wrapping // an unsigned counter that passes through zero
)

func (g *gen) stride() string {
	if g.OneIn(3) {
		return g.arg("step")
	}
	return fmt.Sprint(g.Between(2, 3))
}

func (g *gen) declareCounter(c counter) {
	g.declared[c.name] = c.of
	g.prologue = append(g.prologue, fmt.Sprintf("%s %s = 77;", c.of.name, c.name))
	if g.OneIn(2) {
		g.keep(c.of, c.name)
	}
}
