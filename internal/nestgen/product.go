package nestgen

import (
	"fmt"
	"slices"
)

// accumulator returns the element type of an accumulation, and a function that
// writes one step of it from two operands.
func (g *gen) accumulator() (scalar, func(sum, a, b string)) {
	of := Choose(g, double, double, float, float, integer, unsigned, long, short)
	if !of.isReal() && !of.unsigned {
		g.data, g.noAlias = small, true
	}
	steps := []string{
		"%s += %s * %s;", "%s += %s * %s;", "%s -= %s * %s;", "%s = %[1]s + %[3]s * %[2]s;",
		"%s += (%s - %s) * (%[2]s - %[3]s);",
		"if (%[2]s + %[3]s < %[1]s) %[1]s = %[2]s + %[3]s;",
		"%s = %[1]s > %[2]s + %[3]s ? %[1]s : %[2]s + %[3]s;",
		"if (%[2]s != 0) %[1]s += %[2]s * %[3]s;",
	}
	if of.isReal() {
		steps = append(steps, "%s += fabs"+of.suffix()+"(%s - %s);", "%s += "+g.alpha(of)+" * %s * %s;", "%s = 0.5 * %[1]s + %[2]s / (2 + %[3]s);")
	}
	step := Choose(g, steps...)
	return of, func(sum, a, b string) { g.line(step, sum, a, b) }
}

// matrix is an array that may be stored transposed.
func (g *gen) matrix(of scalar, rows, columns string) array {
	if !g.OneIn(4) {
		return g.array(of, rows, columns)
	}
	stored := g.array(of, columns, rows)
	return array{of, 2, func(s ...string) string { return stored.at(s[1], s[0]) }}
}

// accumulate writes the loops of an accumulation into an element, through a
// scalar or directly, with or without a first value.
func (g *gen) accumulate(of scalar, element string, loops func(sum string)) {
	switch g.Pick(4) {
	case 0:
		loops(element)
	case 1:
		g.line(Choose(g, "%s = 0;", "%s /= 2;"), element)
		loops(element)
	case 2:
		sum := g.local("sum")
		g.line("%s %s = %s;", of.name, sum, Choose(g, "0", element))
		loops(sum)
		g.line(Choose(g, "%s = %s;", "%s += %s / 4;", "%s = %s > 0 ? %[2]s : 0;"), element, sum)
	case 3:
		sum := g.variable(of, "sum", "1")
		if g.OneIn(2) {
			g.keep(of, sum)
		}
		g.line("%s = 0;", sum)
		loops(sum)
		g.line("%s = %s;", element, sum)
	}
}

// product writes a matrix product, or its like, in any loop order.
func (g *gen) product() {
	of, step := g.accumulator()
	const row, column, inner = 0, 1, 2
	sizes := []string{"n", "m", "p"}
	square := g.OneIn(3)
	if square {
		sizes = []string{"n", "n", "n"}
	}
	c, a := g.matrix(of, sizes[row], sizes[column]), g.matrix(of, sizes[row], sizes[inner])
	var b array
	switch {
	case square && g.OneIn(3):
		b = array{of, 2, func(s ...string) string { return a.at(s[1], s[0]) }}
	case square && !g.noAlias && g.OneIn(4):
		b = c
	default:
		b = g.matrix(of, sizes[inner], sizes[column])
	}
	order := Choose(g, []int{row, column, inner}, []int{row, column, inner}, []int{row, inner, column}, []int{column, row, inner},
		[]int{column, inner, row}, []int{inner, row, column}, []int{inner, column, row})

	var index [3]string
	var nest func(level int, sum string)
	nest = func(level int, sum string) {
		if level == len(order) {
			if sum == "" {
				sum = c.at(index[row], index[column])
			}
			step(sum, a.at(index[row], index[inner]), b.at(index[inner], index[column]))
			return
		}
		from, to := constant(0), g.size(sizes[order[level]])
		if square && level > 0 && g.OneIn(2) {
			if edge := Choose(g, g.counters...).bound().plus(g.Pick(2)); g.OneIn(2) {
				from = edge
			} else {
				to = edge
			}
		}
		g.loop(from, to, func(k counter) {
			index[order[level]] = k.name
			switch {
			case level == 1 && order[2] == inner:
				g.accumulate(of, c.at(index[row], index[column]), func(sum string) { nest(2, sum) })
				return
			case level == 0 && slices.Equal(order, []int{row, inner, column}) && g.OneIn(2):
				g.upTo(sizes[column], func(j counter) { g.line("%s /= 2;", c.at(k.name, j.name)) })
			}
			nest(level+1, sum)
		})
	}
	nest(0, "")
}

func (g *gen) convolution() {
	of, step := g.accumulator()
	if g.OneIn(2) {
		out, in, taps := g.array(of, "n"), g.array(of, "dim"), g.array(of, "m")
		centred := g.OneIn(2)
		g.upTo("n", func(i counter) {
			g.accumulate(of, out.at(i.name), func(sum string) {
				g.upTo("m", func(k counter) {
					if !centred {
						step(sum, in.at(i.name+" + "+k.name), taps.at(Choose(g, k.name, "m - 1 - "+k.name)))
						return
					}
					g.line("long at = (long)%s + (long)%s - m / 2;", i.name, k.name)
					g.block("if (at >= 0 && at < n)", func() { step(sum, in.at("at"), taps.at(k.name)) })
				})
			})
		})
		return
	}
	out, in, taps := g.array(of, "n", "m"), g.array(of, "dim", "dim"), g.array(of, "dim", "dim")
	width := Choose(g, constant(3), constant(4), bound{base: g.arg("step"), low: 1, offset: 1})
	g.upTo("n", func(i counter) {
		g.upTo("m", func(j counter) {
			g.accumulate(of, out.at(i.name, j.name), func(sum string) {
				g.loop(constant(0), width, func(k counter) {
					g.loop(constant(0), width, func(l counter) {
						step(sum, in.at(i.name+" + "+k.name, j.name+" + "+l.name), taps.at(k.name, l.name))
					})
				})
			})
		})
	})
}

// factorization writes an elimination or a triangular solve, in place.
func (g *gen) factorization() {
	of := Choose(g, double, double, float)
	a, n, zero := g.matrix(of, "n", "n"), g.size("n"), constant(0)
	// The pivot is kept away from zero, or all would soon be infinite.
	divide := func(element string, k counter) { g.line("%s /= 9 + fabs(%s);", element, a.at(k.name, k.name)) }
	eliminate := func(x array, i, j, k counter) {
		g.line("%s -= %s * %s;", x.at(i.name, j.name), a.at(i.name, k.name), x.at(k.name, j.name))
	}
	// after is the start of the range beyond k, or by a near miss k itself.
	after := func(k counter) bound { return k.bound().plus(1 - g.Pick(8)/7) }
	switch g.Pick(9) {
	case 0: // LU, a column at a time
		g.upTo("n", func(k counter) {
			g.loop(after(k), n, func(i counter) {
				divide(a.at(i.name, k.name), k)
				g.loop(after(k), n, func(j counter) { eliminate(a, i, j, k) })
			})
		})
	case 1: // LU, a row at a time
		g.upTo("n", func(i counter) {
			g.loop(zero, i.bound(), func(j counter) {
				g.loop(zero, j.bound(), func(k counter) { eliminate(a, i, j, k) })
				divide(a.at(i.name, j.name), j)
			})
			g.loop(i.bound(), n, func(j counter) {
				g.loop(zero, i.bound(), func(k counter) { eliminate(a, i, j, k) })
			})
		})
	case 2: // Cholesky
		g.upTo("n", func(i counter) {
			g.loop(zero, after(i), func(j counter) {
				g.loop(zero, j.bound(), func(k counter) {
					g.line("%s -= %s * %s;", a.at(i.name, j.name), a.at(i.name, k.name), a.at(j.name, k.name))
				})
				divide(a.at(i.name, j.name), j)
			})
			g.line("%s = sqrt(fabs(%[1]s));", a.at(i.name, i.name))
		})
	case 3: // forward substitution, for many right-hand sides
		x := g.matrix(of, "n", "m")
		g.upTo("n", func(i counter) {
			g.upTo("m", func(j counter) {
				g.loop(zero, after(i).plus(-1), func(k counter) { eliminate(x, i, j, k) })
				divide(x.at(i.name, j.name), i)
			})
		})
	case 4: // and for one
		x := g.array(of, "n")
		g.upTo("n", func(i counter) {
			g.loop(zero, i.bound(), func(j counter) { g.line("%s -= %s * %s;", x.at(i.name), a.at(i.name, j.name), x.at(j.name)) })
			divide(x.at(i.name), i)
		})
	case 6: // elimination that keeps no multipliers
		g.upTo("n", func(k counter) {
			g.loop(after(k), n, func(i counter) {
				g.line("%s factor = %s;", of.name, a.at(i.name, k.name))
				divide("factor", k)
				g.loop(k.bound().plus(g.Pick(2)), Choose(g, n, n, i.bound().plus(1)), func(j counter) {
					g.line("%s -= factor * %s;", a.at(i.name, j.name), Choose(g, a.at(k.name, j.name), a.at(j.name, k.name)))
				})
			})
		})
	case 7, 8: // Cholesky with a sum apart, by columns or by rows
		l := Choose(g, a, g.matrix(of, "n", "n"))
		cell := func(i, j counter) {
			g.line("%s sum = %s;", of.name, Choose(g, "0", a.at(i.name, j.name)))
			g.loop(zero, after(j).plus(-1), func(k counter) { g.line("sum -= %s * %s;", l.at(i.name, k.name), l.at(j.name, k.name)) })
			g.line("%s = (sum + %s) / (9 + fabs(%s));", l.at(i.name, j.name), a.at(i.name, j.name), l.at(j.name, j.name))
		}
		if g.OneIn(2) {
			g.upTo("n", func(j counter) { g.loop(j.bound(), n, func(i counter) { cell(i, j) }) })
		} else {
			g.upTo("n", func(i counter) { g.loop(zero, after(i), func(j counter) { cell(i, j) }) })
		}
	case 5: // shortest paths
		g.upTo("n", func(k counter) {
			g.upTo("n", func(i counter) {
				g.upTo("n", func(j counter) {
					through := fmt.Sprintf("fabs(%s) + fabs(%s)", a.at(i.name, k.name), a.at(k.name, j.name))
					g.line(Choose(g, "if (%[2]s < %[1]s) %[1]s = %[2]s;", "%s = %[1]s < %[2]s ? %[1]s : %[2]s;"), a.at(i.name, j.name), through)
				})
			})
		})
	}
}

// rowSums writes a sum along each row: a matrix-vector product, or forces between pairs.
func (g *gen) rowSums() {
	if g.OneIn(3) {
		g.pairForces()
		return
	}
	of, step := g.accumulator()
	a, x, y := g.matrix(of, "n", "m"), g.array(of, "m"), g.array(of, "n")
	g.upTo("n", func(i counter) {
		g.accumulate(of, y.at(i.name), func(sum string) {
			from, to := constant(0), g.size("m")
			if g.OneIn(4) {
				from = i.bound().plus(g.Pick(2))
			}
			g.loop(from, to, func(j counter) { step(sum, a.at(i.name, j.name), x.at(j.name)) })
		})
		if !g.noAlias && g.OneIn(3) {
			z := g.array(of, "m")
			g.upTo("m", func(j counter) { step(z.at(j.name), a.at(i.name, j.name), y.at(i.name)) })
		}
	})
}

func (g *gen) pairForces() {
	of := Choose(g, double, float)
	x, y, force := g.array(of, "n"), g.array(of, "n"), g.array(of, "n")
	mutual := g.OneIn(2)
	g.upTo("n", func(i counter) {
		from := constant(0)
		if mutual {
			from = i.bound().plus(1)
		}
		g.accumulate(of, force.at(i.name), func(sum string) {
			g.loop(from, g.size("n"), func(j counter) {
				g.line("%s dx = %s - %s, dy = %s - %s;", of.name, x.at(j.name), x.at(i.name), y.at(j.name), y.at(i.name))
				g.line("%s square = dx * dx + dy * dy + %s;", of.name, of.literal("0.01"))
				guard := Choose(g, "", "if (square < 1) ", "if ("+i.name+" != "+j.name+") ")
				g.line("%s%s += dx / (square * sqrt%s(square));", guard, sum, of.suffix())
				if mutual {
					g.line("%s -= dy / square;", force.at(j.name))
				}
			})
		})
	})
}
