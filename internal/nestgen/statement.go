package nestgen

import "fmt"

func (g *gen) statements() { g.Repeat(0, 3, g.statement) }

func (g *gen) statement() {
	if g.scope.budget--; g.scope.budget < 0 {
		g.assignment()
		return
	}
	g.optional(Choose(g, g.assignment, g.assignment, g.assignment, g.private, g.private, g.private, g.branch, g.branch,
		g.reduction, g.reduction, g.extremum, g.histogram, g.scratch, g.scratch, g.stream, g.lastAssigned,
		g.jump, g.switchOn, g.helperCall, g.sideEffect, g.sibling))
}

func (g *gen) assignment() { g.optional(func() { g.assign(g.target()) }) }

func (g *gen) assign(target value) {
	v := g.expression(target.of, 2)
	if !g.OneIn(3) {
		g.line("%s = %s;", target.text, v.text)
		return
	}
	op := Choose(g, "+", "-")
	if _, safe := combine(target, op, v); safe {
		g.line("%s %s= %s;", target.text, op, v.text)
		return
	}
	g.line("%s = %s;", target.text, g.arithmetic(target, op, v).text)
}

// private sets a scalar that later statements read, and perhaps the code after the loops.
func (g *gen) private() {
	of := g.likelyType()
	v := g.expression(of, 2)
	var name string
	if g.OneIn(2) {
		name = g.variable(of, "t", "3")
		g.line("%s = %s;", name, v.text)
		if g.OneIn(2) {
			g.keep(of, name)
		}
	} else {
		name = g.local("t")
		g.line("%s %s = %s;", of.name, name, v.text)
	}
	g.scope.values = append(g.scope.values, of.value(name))
	if len(g.counters) < g.scope.depth && g.OneIn(2) {
		g.upTo(Choose(g, "m", "p"), func(counter) { g.assign(of.value(name)) })
	}
}

// lastAssigned sets a scalar in some iterations only.
func (g *gen) lastAssigned() {
	of := g.likelyType()
	name := g.variable(of, "last", "5")
	g.keep(of, name)
	g.line("if (%s) %s = %s;", g.condition(), name, g.expression(of, 1).text)
	if g.OneIn(3) {
		g.scope.values = append(g.scope.values, of.value(name))
	}
}

func (g *gen) branch() {
	g.block("if ("+g.condition()+")", g.statement)
	if g.OneIn(2) {
		g.block("else", g.assignment)
	}
}

func (g *gen) switchOn() {
	g.line("switch (%s & 3) {", g.expression(integer, 1).text)
	for _, label := range []string{"case 0:", "case 2:", "default:"} {
		g.line("%s", label)
		g.indented(func() {
			g.assignment()
			if !g.OneIn(4) {
				g.line("break;")
			}
		})
	}
	g.line("}")
}

func (g *gen) jump() {
	if g.counters[len(g.counters)-1].skippable && !g.OneIn(3) {
		g.line("if (%s) continue;", g.condition())
		return
	}
	g.line("if ((%s) && %s %% 8 == 5) break;", g.condition(), g.expression(integer, 1).text)
}

func (g *gen) sibling() {
	if len(g.counters) == g.scope.depth {
		g.assignment()
		return
	}
	g.generalLoop()
}

func (g *gen) reduction() {
	kind := Choose(g, []struct {
		of              scalar
		initial, update string
	}{
		{unsigned, "1", "%s += %s;"},
		{integer, "0", "%s += (int)(%s %% 100);"},
		{long, "0", "%s = %[1]s - (short)%[2]s;"},
		{unsignedLong, "1", "%s *= %s | 1;"},
		{unsignedChar, "0", "%s += (unsigned)%s;"},
		{unsigned, "0", "%s ^= %s;"},
		{unsigned, "0", "%s |= 1u << (%s & 31);"},
		{long, "-1", "%s &= ~(1L << (%s & 31));"},
		{integer, "1", "%s = %[1]s && %[2]s %% 64 != 9;"},
		{integer, "0", "%s = %[1]s || %[2]s %% 64 == 9;"},
		{integer, "0", "if (%[2]s & 1) %[1]s++;"},
		{double, "0", "%s += %s;"},
		{float, "0", "%s += %s;"},
		{double, "1", "%s *= 1 + 0.001 * %s;"},
		{unsigned, "1", "%s = %[1]s * 31 + (unsigned)%[2]s;"}, // only looks like one
	}...)
	name := g.variable(kind.of, "sum", kind.initial)
	g.keep(kind.of, name)
	g.line(kind.update, name, g.expression(kind.of, 1).text)
	if g.OneIn(10) {
		g.scope.values = append(g.scope.values, kind.of.value(name))
	}
}

func (g *gen) extremum() {
	v := g.load(g.scope.favourite)
	best, beats := g.variable(v.of, "best", "0"), Choose(g, ">", "<", ">=", "<=")
	g.keep(v.of, best)
	if !g.OneIn(2) {
		g.line(Choose(g, "if (%s %s %s) %[3]s = %[1]s;", "%[3]s = %[1]s %[2]s %[3]s ? %[1]s : %[3]s;"), v.text, beats, best)
		return
	}
	g.block(fmt.Sprintf("if (%s %s %s)", v.text, beats, best), func() {
		g.line("%s = %s;", best, v.text)
		for _, c := range g.counters {
			where := g.variable(integer, "at", "-1")
			g.keep(integer, where)
			g.line("%s = %s;", where, c.name)
		}
	})
}

func (g *gen) histogram() {
	bins := g.generalArray(Choose(g, unsigned, unsignedLong, unsignedChar, double), 1)
	bin := bins.at(g.expression(integer, 1).text + " & 15")
	if g.OneIn(2) {
		g.line("%s += %s;", bin, g.expression(bins.of, 1).cast(bins.of).text)
		return
	}
	g.line("%s++;", bin)
}

// scratch fills a temporary array in one loop and reads it in the next.
func (g *gen) scratch() {
	if len(g.counters) == g.scope.depth {
		g.private()
		return
	}
	of, name, length := g.likelyType(), g.local("w"), g.limit+padding
	outlives := true
	switch g.Pick(5) {
	case 0:
		g.prologue = append(g.prologue, fmt.Sprintf("%s %s[%d] = {0};", of.name, name, length))
	case 1:
		name = g.define(name, fmt.Sprintf("static %s @[%d];", of.name, length))
	case 2:
		g.prologue = append(g.prologue, fmt.Sprintf("%s *%s = calloc(%s, sizeof *%[2]s);", of.name, name, g.arg("dim")))
		defer func() { g.epilogue = append(g.epilogue, "free("+name+");") }()
	case 3:
		name = g.pointer(of, lineRoom)
	case 4:
		outlives = false
		g.line("%s %s[%s];", of.name, name, Choose(g, fmt.Sprint(length), g.arg("m")+" + 1"))
	}
	at := brackets(name)
	if outlives && g.OneIn(2) {
		g.keep(of, at("1"))
	}
	fill := func(c counter) { g.line("%s = %s;", at(c.name), g.expression(of, 1).text) }
	switch {
	case outlives && g.OneIn(4):
		g.loop(constant(g.Pick(2)), g.size(Choose(g, "m", "p")), func(c counter) {
			g.block("if ("+g.condition()+")", func() { fill(c) })
		})
	case outlives && g.OneIn(3):
		g.upTo("m", fill)
	default:
		// Spelled out, since g.loop may skip elements.
		c := counter{name: "e", of: integer, to: g.size("m")}
		g.counters = append(g.counters, c)
		g.block("for (int e = 0; e < m; e++)", func() { fill(c) })
		g.counters = g.counters[:len(g.counters)-1]
	}
	g.upTo("m", func(c counter) {
		target := g.target()
		sum := g.arithmetic(of.value(at(c.name)), "-", of.value(at(Choose(g, "m - 1 - "+c.name, "0", c.name+" / 2"))))
		if of.isReal() && !target.of.isReal() {
			sum.text += " > 0"
		}
		g.line("%s = %s;", target.text, sum.text)
	})
}

// stream goes through an array with a derived counter or a walking pointer.
func (g *gen) stream() {
	if len(g.counters) > 2 {
		g.assignment()
		return
	}
	of := g.likelyType()
	base, v := g.pointer(of, streamRoom), g.expression(of, 1).text
	if g.OneIn(2) {
		k := g.variable(Choose(g, integer, long, unsigned), "next", Choose(g, "0", "2"))
		if g.OneIn(2) {
			g.keep(long, k)
		}
		g.line(Choose(g, "%s[%s++] = %s;", "%s[%s] = %s; %[2]s += 2;", "%[2]s += 3; %[1]s[%[2]s - 1] = %[3]s;",
			"%s[%s + 1] = %[3]s; %[1]s[%[2]s] = 1; %[2]s++;"), base, k, v)
		return
	}
	walker := g.local("walk")
	g.prologue = append(g.prologue, fmt.Sprintf("%s *%s = %s;", of.name, walker, base))
	if g.OneIn(2) {
		g.keep(long, walker+" - "+base)
	}
	if g.OneIn(2) {
		g.line(Choose(g, "*%s++ = %s;", "%s[1] = %s; %[1]s += 2;"), walker, v)
		return
	}
	name := g.local("t")
	g.line("%s %s = *%s++;", of.name, name, walker)
	g.scope.values = append(g.scope.values, of.value(name))
}

// helperCall calls a function that writes through pointers or keeps state.
func (g *gen) helperCall() {
	name := g.local("t")
	switch g.Pick(4) {
	case 0, 1:
		helper := g.define("split", "static void @(double x, double *whole, double *rest)\n{\n    *whole = floor(4 * x);\n    *rest = 4 * x - *whole;\n}")
		rest := g.variable(double, "rest", "0")
		g.line("double %s;", name)
		g.line("%s(%s, &%s, &%s);", helper, g.expression(double, 1).text, name, rest)
		g.scope.values = append(g.scope.values, double.value(name), double.value(rest))
	case 2:
		target := g.target()
		helper := g.define("store_"+target.of.tag, fmt.Sprintf(
			"static void @(%s *to, %[1]s x)\n{\n    if (x == 0)\n        return;\n    *to = x;\n}", target.of.name))
		g.line("%s(&%s, %s);", helper, target.text, g.expression(target.of, 1).text)
	case 3:
		helper := g.define("draw", "static unsigned @(void)\n{\n    static unsigned state = 1;\n    return (state = state * 69069 + 1) >> 20;\n}")
		g.line("unsigned %s = %s();", name, helper)
		g.scope.values = append(g.scope.values, unsigned.value(name))
	}
}

// sideEffect is output, or an exit, that happens seldom or never.
func (g *gen) sideEffect() {
	v := g.load(g.scope.favourite)
	switch g.Pick(4) {
	case 0:
		g.line(`if (%s) printf("%%g\n", (double)%s);`, g.arg("quiet"), v.text)
	case 1:
		g.line(`if ((double)%s == 0.123) { fprintf(stderr, "bad value\n"); exit(1); }`, v.text)
	case 2:
		g.line("if (%s) %s", g.condition(), keepCall(v.of, v.text))
	case 3:
		c := g.counters[len(g.counters)-1]
		g.line(`if (%s == 3 && %s %% 16 == 3) printf("%s at %%d\n", (int)%[2]s);`, g.counters[0].name, c.name, g.global("nest"))
	}
}
