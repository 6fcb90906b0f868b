package nestgen

import (
	"fmt"
	"slices"
	"strings"
)

// stencil writes a time loop around sweeps of a grid.
func (g *gen) stencil() {
	of, rank := Choose(g, double, double, float, unsigned), Choose(g, 1, 2, 2, 3)
	g.limit = [...]int{1: 150, 150, 34}[rank]
	sizes, radius := []string{"n", "m", "p"}[:rank], Choose(g, 1, 1, 1, 2)
	clock := ""
	if g.OneIn(4) {
		clock = g.variable(of, "now", "1")
		g.keep(of, clock)
	}
	steps := func(body func()) {
		count := Choose(g, "5", "7 * "+g.arg("step"), "4 * "+g.arg("step")+" - 4", "1 + 5 * "+g.arg("step"), "2")
		g.block("for (int t = 0; t < "+count+"; t++)", body)
	}
	edge := Choose(g, untouched, untouched, untouched, periodic, clamped, tested)
	sweep := func(to array, from ...array) {
		g.sweep(sizes, radius, edge, to, from)
		if clock != "" {
			g.line("%s += 2;", clock)
			g.line("%s += %s;", to.at(slices.Repeat([]string{Choose(g, "0", "2")}, rank)...), clock)
		}
		if g.OneIn(8) {
			g.line("%s = %s;", g.array(of, "dim").at("t % 8"), to.at(slices.Repeat([]string{"3"}, rank)...))
		}
		if rank == 2 && g.OneIn(5) {
			g.least = 1
			g.upTo("m", func(j counter) {
				g.line(Choose(g, "%[1]s = %[2]s = 1;", "%[1]s = %[2]s;", "%[2]s = %[3]s;"), to.at("0", j.name), to.at("n - 1", j.name), to.at("1", j.name))
			})
		}
	}
	if g.OneIn(8) {
		levels := [2]array{}
		both, level := g.array(of, append([]string{"dim"}, sizes[:min(rank, 2)]...)...), Choose(g, [2]string{"t % 2", "(t + 1) % 2"}, [2]string{"t & 1", "1 - (t & 1)"}, [2]string{"old", "1 - old"})
		sizes, rank, g.limit = sizes[:min(rank, 2)], min(rank, 2), 34
		for n := range levels {
			levels[n] = array{of, rank, func(s ...string) string { return both.at(append([]string{"(" + level[n] + ")"}, s...)...) }}
		}
		g.line("int old = %s %% 2;", g.arg("step"))
		steps(func() {
			sweep(levels[1], levels[0])
			g.line("old = 1 - old;")
		})
		return
	}
	if g.OneIn(3) {
		old, next := g.pointer(of, roomOf(rank)), g.pointer(of, roomOf(rank))
		if g.OneIn(2) {
			g.members, g.params = append(g.members, g.params[len(g.params)-2:]...), g.params[:len(g.params)-2]
			old, next = "s->"+old, "s->"+next
		}
		element := g.linear("", sizes)
		grid := func(name string) array {
			return array{of, rank, func(s ...string) string { return name + element(s...) }}
		}
		steps(func() {
			sweep(grid(next), grid(old))
			if rank == 2 && g.OneIn(4) {
				g.line("for (int k = 0; k < n * m; k++) %s[k] = %s[k];", old, next)
				return
			}
			g.line("%s *swap = %s;", of.name, old)
			g.line("%s = %s;", old, next)
			g.line("%s = swap;", next)
		})
		g.keep(of, old+"[1]")
		return
	}
	a := g.array(of, sizes...)
	if g.OneIn(4) {
		steps(func() { sweep(a, a) })
		return
	}
	b := g.array(of, sizes...)
	steps(func() {
		if rank == 1 && g.OneIn(4) {
			g.line("%s = t;", a.at("0"))
		}
		sweep(b, a)
		switch g.Pick(4) {
		case 0, 1:
			sweep(a, b)
		case 2:
			g.interior(sizes, radius, func(at []string) { g.line("%s = %s;", a.at(at...), b.at(at...)) })
		case 3:
			sweep(a, b, a)
		}
	})
}

// edgeRule is what a sweep does where a neighbour would lie outside the grid.
type edgeRule int

const (
	untouched edgeRule = iota
	periodic
	clamped
	tested
)

func (g *gen) sweep(sizes []string, radius int, edge edgeRule, to array, from []array) {
	margin := 0
	if edge == untouched {
		margin = radius
	}
	g.interior(sizes, margin, func(at []string) {
		value := g.neighbours(at, radius, from, func(d, by int) string {
			moved, size := plus("(int)"+at[d], by), sizes[d]
			switch edge {
			case periodic:
				return Choose(g, fmt.Sprintf("((%s + %d * %s) %% %[3]s)", plus(at[d], by), max(-by, 0), size),
					fmt.Sprintf("(%[1]s < 0 ? %[2]s - 1 : %[1]s >= %[2]s ? 0 : %[1]s)", moved, size))
			case clamped:
				return fmt.Sprintf("(%[1]s < 0 ? 0 : %[1]s > %[2]s - 1 ? %[2]s - 1 : %[1]s)", moved, size)
			}
			return plus(at[d], by)
		})
		if edge == tested {
			var outside []string
			for d, i := range at {
				outside = append(outside, fmt.Sprintf("%[1]s < %[2]d || %[1]s + %[2]d >= %[3]s", i, radius, sizes[d]))
			}
			g.line("if (%s) %s = %s; else", strings.Join(outside, " || "), to.at(at...), from[0].at(at...))
		}
		g.line("%s = %s;", to.at(at...), value)
	})
}

// interior writes loops over the points that are at least radius from every edge.
func (g *gen) interior(sizes []string, radius int, body func(at []string)) {
	var nest func(at []string)
	nest = func(at []string) {
		if len(at) == len(sizes) {
			body(at)
			return
		}
		g.loop(constant(radius), g.size(sizes[len(at)]).plus(-radius), func(c counter) { nest(append(at, c.name)) })
	}
	g.oddity = 12 // one odd loop among six would be the rule
	nest(nil)
}

// neighbours returns a mean of the elements around a point.
func (g *gen) neighbours(at []string, radius int, grids []array, move func(dimension, by int) string) string {
	of := grids[0].of
	terms := []string{grids[0].at(at...)}
	g.Repeat(2, 8, func() {
		point, axis := make([]string, len(at)), g.Pick(len(at))
		for d := range at {
			point[d] = at[d]
			if d == axis || g.OneIn(4) {
				point[d] = move(d, Choose(g, -1, 1, -radius, radius))
			}
		}
		terms = append(terms, Choose(g, grids...).at(point...))
	})
	if !of.isReal() {
		return "3 * " + strings.Join(terms, " + ")
	}
	return fmt.Sprintf("%s * (%s)", of.literal(fmt.Sprintf("%.3f", 1/float64(len(terms)))), strings.Join(terms, " + "))
}

// table writes dynamic programming over a two-dimensional table.
func (g *gen) table() {
	of := Choose(g, integer, integer, short, double, float, unsigned)
	g.data, g.noAlias = small, !of.isReal() && !of.unsigned
	larger := g.define("MAX", "#define @(a, b) ((a) > (b) ? (a) : (b))")
	if g.OneIn(4) {
		g.intervals(of, larger)
		return
	}
	h, x, y := g.array(of, "n", "m"), g.array(of, "n"), g.array(of, "m")
	if g.OneIn(3) {
		x, y = g.array(unsignedChar, "n"), g.array(unsignedChar, "m")
	}
	g.loop(constant(1), g.size("n"), func(row counter) {
		if g.OneIn(3) {
			g.line("%s of_row = %s;", x.of.name, x.at(row.name))
			g.line(Choose(g, "(void)%s;", "%s = of_row;"), h.at(row.name, "0"))
			x = array{x.of, 1, func(...string) string { return "of_row" }}
		}
		g.loop(constant(1), g.size("m").plus(-1), func(column counter) {
			i, j := row.name, column.name
			up, left := h.at(plus(i, -1), j), h.at(i, plus(j, -1))
			diagonal := h.at(plus(i, -1), plus(j, Choose(g, -1, -1, -1, 1)))
			if g.OneIn(5) {
				left = h.at(plus(i, -1), plus(j, 1))
			}
			switch g.Pick(4) {
			case 0:
				g.line("%s = %s == %s ? %s + 1 : %s(%s, %s);", h.at(i, j), x.at(i), y.at(j), diagonal, larger, up, left)
			case 1:
				g.line("%s best = %s + (%s > %s ? 2 : -1);", of.name, diagonal, x.at(i), y.at(j))
				g.line("if (%s - 1 > best) best = %[1]s - 1;", up)
				g.line("if (%s - 1 > best) best = %[1]s - 1;", left)
				g.line("%s = best;", h.at(i, j))
				if g.OneIn(2) {
					top := g.variable(of, "top", "0")
					g.keep(of, top)
					at := g.variable(integer, "at", "-1")
					g.keep(integer, at)
					g.line(Choose(g, "if (best > %[1]s) %[1]s = best;", "if (best > %s) { %[1]s = best; %[2]s = 1000 * %[3]s + %[4]s; }",
						"if (best >= %s) { %[1]s = best; %[2]s = 1000 * %[3]s + %[4]s; }"), top, at, i, j)
				}
			case 2:
				g.line("%s = %s + %s(%[3]s(%[4]s, %[5]s), %[6]s);", h.at(i, j), x.at(i), larger, up, left, diagonal)
			case 3:
				g.line("%s = (%s + %s + %s) / 3 + %s;", h.at(i, j), up, left, diagonal, y.at(j))
			}
		})
	})
}

// intervals fills a table whose entries combine every split of a range.
func (g *gen) intervals(of scalar, larger string) {
	h := g.array(of, "n", "n")
	fill := func(j bound) {
		cell := h.at("i", j.String())
		g.line(Choose(g, "(void)%[1]s;", "%[1]s = 1;", "%s = %s + 1;"), cell, h.at("i + 1", j.plus(-1).String()))
		g.loop(bound{base: "i"}, j, func(k counter) {
			g.line("%s = %s(%[1]s, (%[3]s + %[4]s) / 2 + 1);", cell, larger, h.at("i", k.name), h.at(plus(k.name, 1), j.String()))
		})
	}
	g.counters = append(g.counters, counter{name: "i", of: integer})
	if g.OneIn(2) {
		g.block("for (int i = "+g.arg("n")+" - 1; i >= 0; i--)", func() {
			g.loop(bound{base: "i", offset: 1}, g.size("n"), func(j counter) { fill(j.bound()) })
		})
		return
	}
	shift := g.Pick(2)
	g.block(fmt.Sprintf("for (int length = %d; length < %s; length++)", g.Between(1, 3)+shift, plus(g.arg("n"), shift)), func() {
		g.block(fmt.Sprintf("for (int i = 0; i + length < %s; i++)", plus("n", shift)), func() {
			g.line("int end = %s;", plus("i + length", -shift))
			fill(bound{base: "end"})
		})
	})
}

// columns writes a recurrence along each of many independent lines.
func (g *gen) columns() {
	of := Choose(g, double, float)
	x, d := g.matrix(of, "m", "n"), g.matrix(of, "m", "n")
	g.upTo("n", func(line counter) {
		i := line.name
		if g.OneIn(2) {
			g.line("%s state = %s;", of.name, Choose(g, "0", i))
			g.upTo("m", func(k counter) {
				g.line("state = %s * state + %s;", g.alpha(of), d.at(k.name, i))
				g.line(Choose(g, "%s = state;", "%s += state;", "if (state > 0) %s = state; else state = -state;"), x.at(k.name, i))
			})
			return
		}
		// A tridiagonal solve: forward with scratch, then back.
		w := "w"
		declaration := fmt.Sprintf("%s w[%d] = {0};", of.name, g.limit+padding)
		if g.OneIn(3) {
			w = g.pointer(of, lineRoom)
		} else {
			g.prologue = append(g.prologue, declaration)
		}
		if !g.OneIn(6) {
			g.line("%s[0] = %s;", w, of.literal("0.5"))
		}
		g.loop(constant(1), g.size("m"), func(k counter) {
			before := plus(k.name, -1)
			g.line("%s[%s] = 1 / (3 + %s - %[1]s[%[4]s]);", w, k.name, d.at(k.name, i), before)
			g.line("%s = (%[1]s + %[2]s) * %[3]s[%[4]s];", x.at(k.name, i), x.at(before, i), w, k.name)
		})
		g.block("for (int k = m - 2; k >= 0; k--)", func() { g.line("%s -= %s[k] * %s;", x.at("k", i), w, x.at("k + 1", i)) })
	})
}

// escape writes a loop in each element whose length depends on the data.
func (g *gen) escape() {
	of := Choose(g, double, float)
	sizes := Choose(g, []string{"n"}, []string{"n", "m"})
	in, out := g.array(of, sizes...), g.array(Choose(g, integer, unsignedChar, of), sizes...)
	g.interior(sizes, 0, func(at []string) {
		g.line("%s z = 0, seed = %s;", of.name, in.at(at...))
		g.line("int count = 0;")
		breaks := g.OneIn(2)
		test := "count < 20 && z * z < 4"
		if breaks {
			test = "count < 20"
		}
		g.block("while ("+test+")", func() {
			g.line("z = z * z + %s;", Choose(g, "seed", "2 * seed"))
			if breaks {
				g.line("if (z > 2) break;")
			}
			g.line("count++;")
		})
		g.line("%s = count;", out.at(at...))
	})
}
