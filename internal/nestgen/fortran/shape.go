package fortran

// apart writes a statement that may be dropped. In most, no array is both read and written.
func (g *gen) apart(write func()) {
	g.scoped(func() {
		if g.roles = (roles{}); g.OneIn(3) {
			g.roles = nil
		}
		g.optional(write)
	})
}

// sometimesRepeated may put a time loop around the statements.
func (g *gen) sometimesRepeated(write func()) {
	if g.OneIn(5) {
		g.repeated(write)
	} else {
		write()
	}
}

func (g *gen) repeated(write func()) {
	t := g.name("time")
	add(&g.locals, "integer :: %s", t)
	g.construct("do "+t+" = 1, step + 1", write, "end do")
}

// general is a few nests of any statements.
func (g *gen) general() {
	g.rank = choose(g, 2, 1, 2, 3)
	g.sometimesRepeated(func() { g.Repeat(1, 2, func() { g.apart(func() { g.loops(g.Between(1, g.rank), g.statements) }) }) })
}

func (g *gen) arraySyntax() {
	g.rank = choose(g, 2, 1, 2, 3)
	g.sometimesRepeated(func() { g.Repeat(1, 4, func() { g.apart(g.arrayStatement) }) })
}

// pointers is plain loops or sections over pointers of one kind, which overlap in some calls.
func (g *gen) pointers() {
	g.rank, g.pointed = choose(g, 1, 2), choose(g, double, integer, single)
	g.Repeat(1, 2, func() {
		g.apart(choose(g,
			func() { g.loops(g.rank, g.assign) },
			func() { g.along(g.rank, g.assign) },
			func() { g.loops(g.rank, g.statements) },
			g.arrayStatement))
	})
}

// levels is a row of nests over levels and columns, with the columns innermost, some of which carry values up or down.
func (g *gen) levels() {
	of := g.drawReal()
	g.Repeat(2, 4, func() {
		g.apart(func() {
			x, from := upTo(2, "m", -1), choose(g, 0, -1, 1)
			if from > 0 {
				x = x.reversed()
			}
			g.loopOver(x, func(k counter) {
				g.loopOver(upTo(1, "n", 0), func(i counter) {
					a := g.find(need{of: of, rank: 2, write: true})
					below := a.with(a.index(0, i, 0), term{a.index(1, k.widened(), 0), from}.String())
					g.line("%s = %s", a.at(i, k.widened()), g.combined(of.stored(below)).text)
					g.Repeat(0, 1, g.statement)
				})
			})
		})
	})
}

// widened makes room for the neighbours of a counter.
func (c counter) widened() counter {
	c.span = span{c.low - 1, c.high + 1}
	return c
}

// columns solves a diagonally dominant tridiagonal system in each column.
func (g *gen) columns() {
	of, levelsFirst := g.drawReal(), g.OneIn(2)
	c, r := g.scratch(of), g.scratch(of)
	pivot := g.variable(of, "pivot").text
	g.roles = roles{}
	g.loopOver(upTo(1, "n", 0), func(i counter) {
		x := g.reserve(of, 2, true)
		at := func(k counter, offset int) string {
			k.span = span{1, 1}
			if levelsFirst {
				return x.with(term{x.index(0, k, 0), offset}.String(), x.index(1, i, 0))
			}
			return x.with(x.index(0, i, 0), term{x.index(1, k, 0), offset}.String())
		}
		g.line("%s = 0; %s = 0", c.with("1"), r.with("1"))
		g.loopOver(upTo(2, "m", 0), func(k counter) {
			lower, before := g.operand(of).within(primary), k.name+"-1"
			g.line("%s = 1/(8 + %s - %s*%s)", pivot, g.value(of).within(product), lower, c.with(before))
			g.line("%s = %s*%s", c.with(k.name), g.operand(of).within(primary), pivot)
			g.line("%s = (%s - %s*%s)*%s", r.with(k.name), at(k, 0), lower, r.with(before), pivot)
			if g.OneIn(4) {
				g.optional(g.flag)
			}
		})
		g.loopOver(upTo(2, "m", 0).reversed(), func(k counter) {
			g.line("%s = %s - %s*%s", at(k, 0), r.with(k.name), c.with(k.name), at(k, 1))
		})
	})
}

// calls is a loop whose work is in callees and work arrays.
func (g *gen) calls() {
	g.rank = choose(g, 2, 2, 3)
	g.apart(func() {
		g.loop(func() {
			g.Repeat(1, 3, func() {
				g.optional(choose(g, g.callOnSections, g.callOnSections, g.workArray, func() { g.along(1, g.callOnElements) }, g.statement))
			})
		})
	})
}

// stencil steps a field in time, by loops or by sections, in place or through a second field.
func (g *gen) stencil() {
	g.rank = choose(g, 2, 1, 3)
	of := g.drawReal()
	u, v := g.find(need{of: of, rank: g.rank, write: true}), g.find(need{of: of, rank: g.rank, write: true})
	sweep := func(to, from *array, points int) {
		ranges := []axis{upTo(2, "n", -1), upTo(2, "m", -1), upTo(2, "p", -1)}[:g.rank]
		sections := g.OneIn(2)
		var counters []counter
		place := func(a *array, reach int) string {
			subscripts := make([]string, g.rank)
			for k, x := range ranges {
				offset := counter{span: x.span}.widened().shift(a.lower[k], 0) + choose(g, 0, -reach, reach)
				if sections {
					subscripts[k] = x.first.plus(offset).String() + ":" + x.last.plus(offset).String()
				} else {
					subscripts[k] = term{counters[g.rank-1-k].name, offset}.String()
				}
			}
			return a.with(subscripts...)
		}
		var nest func()
		nest = func() {
			if !sections && len(counters) < g.rank {
				g.loopOver(ranges[g.rank-1-len(counters)], func(c counter) {
					counters = append(counters, c)
					nest()
				})
				return
			}
			e := of.stored(place(from, 0))
			for range points - 1 {
				e = plus(e, choose(g, "+", "-"), of.stored(place(from, 1)))
			}
			g.line("%s = %s", place(to, 0), g.fit(e, of.bound).text)
		}
		g.optional(nest)
	}
	g.repeated(func() {
		sweep(v, u, g.Between(2, 5))
		sweep(u, v, choose(g, 1, 3))
	})
}

// product is a matrix product in any order of its loops, or by an intrinsic.
func (g *gen) product() {
	of := g.drawOrdered()
	g.roles = roles{}
	c := g.find(need{of: of, rank: 2, write: true, sums: true})
	a, b := g.reserve(of, 2, false), g.find(need{of: of, rank: 2, alone: true})
	part := func(x *array, rows, columns string) string {
		return x.with(g.triplet(x.lower[0], upTo(1, rows, 0), false, true), g.triplet(x.lower[1], upTo(1, columns, 0), false, true))
	}
	if g.OneIn(8) && !g.Exact {
		g.line("if (min(n, m, p) > 0) %s = matmul(%s, %s)", part(c, "n", "m"), part(a, "n", "p"), part(b, "p", "m"))
		return
	}
	order := choose(g, "mpn", "mnp", "nmp", "pmn", "npm")
	counters := map[rune]counter{}
	var nest func(sizes []rune)
	nest = func(sizes []rune) {
		if len(sizes) > 0 {
			g.loopOver(upTo(1, string(sizes[0]), 0), func(c counter) {
				counters[sizes[0]] = c
				nest(sizes[1:])
			})
			return
		}
		i, j, k := counters['n'], counters['m'], counters['p']
		g.line("%s = %[1]s + "+choose(g, "%s*%s", "(%s - %s)**2", "abs(%s + %s)"), c.at(i, j), choose(g, a.at(i, k), a.at(k, i)), choose(g, b.at(k, j), b.at(j, k)))
	}
	nest([]rune(order))
}
