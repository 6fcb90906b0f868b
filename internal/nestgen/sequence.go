package nestgen

import "fmt"

// chain writes neighbouring products of one matrix and its transpose with vectors.
func (g *gen) chain() {
	of := Choose(g, double, float, unsigned)
	sizes := [2]string{"n", Choose(g, "m", "n")}
	a := g.array(of, sizes[:]...)
	vectors := [2][]array{{g.array(of, "dim"), g.array(of, "dim")}, {g.array(of, "dim"), g.array(of, "dim")}}
	g.oddity = 12
	g.Repeat(2, 4, func() {
		var at [2]string
		kept, outer := g.Pick(2), g.Pick(3)/2
		to, from := Choose(g, vectors[kept]...), Choose(g, vectors[1-kept]...)
		if g.OneIn(2) {
			g.upTo(sizes[kept], func(i counter) {
				g.line("%s = %s / 2;", to.at(i.name), Choose(g, vectors[kept]...).at(plus(i.name, g.Pick(6)/5)))
			})
		}
		g.upTo(sizes[outer], func(i counter) {
			g.upTo(sizes[1-outer], func(j counter) {
				at[outer], at[1-outer] = i.name, j.name
				if g.OneIn(6) {
					g.line("%s -= %s / 8;", a.at(at[:]...), from.at(at[1-kept]))
				} else {
					g.line("%s += %s * %s / 8;", to.at(at[kept]), a.at(at[:]...), from.at(at[1-kept]))
				}
			})
		})
	})
}

// filters writes sweeps of a grid with no loop around them.
func (g *gen) filters() {
	of, sizes := Choose(g, double, float, unsigned), []string{"n", "m"}
	grids := []array{g.array(of, sizes...), g.array(of, sizes...), g.array(of, sizes...)}
	last := 0
	g.Repeat(2, 4, func() {
		next := (last + g.Between(1, 2)) % len(grids)
		g.sweep(sizes, Choose(g, 1, 1, 2), Choose(g, untouched, untouched, clamped, tested), grids[next], grids[last:last+1])
		last = next
	})
}

// window writes a search of the neighbours of each element for the best.
func (g *gen) window() {
	of := Choose(g, double, float)
	cost, out, from := g.array(of, "n"), g.array(of, "n"), g.array(integer, "n")
	reach := Choose(g, g.arg("step"), "2", "9")
	g.upTo("n", func(i counter) {
		g.line("int at = %s, origin = -1;", i.name)
		g.line("int first = at - %[1]s < 0 ? 0 : at - %[1]s, last = at + %[1]s >= n ? n - 1 : at + %[1]s;", reach)
		g.line("%s best = 0.5;", of.name)
		g.block("for (int k = first; k <= last; k++)", func() {
			g.line("%s candidate = %s + %s * (k - at);", of.name, cost.at("k"), g.alpha(of))
			if g.OneIn(3) {
				g.line("best += candidate;")
			} else {
				g.line("if (candidate %s best) best = candidate, origin = k;", Choose(g, "<", "<=", ">"))
			}
		})
		g.line("%s = best, %s = origin;", out.at(i.name), from.at(i.name))
	})
}

// pairs writes several sums over each two rows, with a count of all their terms.
func (g *gen) pairs() {
	of := Choose(g, double, float)
	g.limit = 70
	a, out := g.array(of, "n", "m"), g.array(of, "n", "n")
	terms := g.variable(long, "terms", "3")
	g.keep(long, terms)
	g.upTo("n", func(i counter) {
		g.loop(Choose(g, constant(0), constant(0), i.bound()), Choose(g, g.size("n"), i.bound().plus(1)), func(j counter) {
			g.line("%s first = 0, second = 1;", of.name)
			g.upTo("m", func(k counter) {
				x, y := a.at(i.name, k.name), a.at(j.name, k.name)
				g.block(Choose(g, "", fmt.Sprintf("if (%s > -0.8 && %s != 0)", x, y), fmt.Sprintf("if (!(%s < -0.8 || %s == 0))", y, x)), func() {
					g.line("first += %s * %s * %[1]s - %[2]s * %[2]s * 3;", x, y)
					g.line("second = second / 2 + sqrt%s(fabs%[1]s(%s - first));", of.suffix(), x)
					g.line(Choose(g, "%s++;", "%s ^= "+k.name+";", "(void)%s;"), terms)
				})
			})
			g.line("%s = first / second;", out.at(i.name, j.name))
		})
	})
}
