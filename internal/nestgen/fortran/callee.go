package fortran

import (
	"fmt"

	"heddle/internal/nestgen"
)

// function applies one of the program's own functions to two reals of a kind.
func (g *gen) function(a, b expr) expr {
	of, name := a.of, ""
	blend := func(of kind) {
		g.define(`elemental function blend_%s(x, y) result(r)
  %s, intent(in) :: x, y
  %[2]s :: r
  r = x - 0.3*y
  if (x > y) return
  r = r/(1 + y*y)
end function`, of.code, of.name)
	}
	switch choice := g.Pick(6); {
	case choice == 2:
		name = "blend"
		blend(double)
		blend(single)
		nestgen.AddOnce(&g.module, "interface blend\n  module procedure blend_r8, blend_r4\nend interface")
	case choice == 3:
		name = "damp_" + of.code
		g.define(`elemental %s function %s(x, by)
  %[1]s, intent(in) :: x
  %[1]s, intent(in), optional :: by
  %[2]s = 0.7*x
  if (present(by)) %[2]s = %[2]s - by
end function`, of.name, name)
		if g.OneIn(2) {
			return call(of, a.bound, name, a)
		}
		b.text = "by=" + b.text
	case choice == 4 && len(g.axes) == 0:
		name = g.name("formula")
		add(&g.locals, "%s :: %s, x_%[2]s, y_%[2]s", of.name, name)
		add(&g.formulas, "%s(x_%[1]s, y_%[1]s) = x_%[1]s*0.9 - y_%[1]s/step", name)
	case choice == 5:
		name = "hosted_" + of.code
		nestgen.AddOnce(&g.internals, fmt.Sprintf(`elemental %s function %s(x, y)
  %[1]s, intent(in) :: x, y
  integer :: k
  %[2]s = x
  do k = 1, step
    %[2]s = (%[2]s + y)/2
  end do
end function`, of.name, name))
	default:
		name = "blend_" + of.code
		blend(of)
	}
	return call(of, a.bound+b.bound, name, a, b)
}

// vector is a section of at least d elements: a whole dimension, at the innermost counter in the others.
func (g *gen) vector(a *array, dimension int) string {
	subscripts := make([]string, len(a.lower))
	next := len(g.counters) - 1
	for k := range subscripts {
		switch {
		case k == dimension:
			subscripts[k] = ":"
		case next >= 0:
			subscripts[k] = a.index(k, g.counters[next], 0)
			next--
		default:
			subscripts[k] = a.index(k, g.fixedPlace(), 0)
		}
	}
	return a.with(subscripts...)
}

// callOnSections passes a vector of one array to be written and one of another to be read.
func (g *gen) callOnSections() {
	g.scoped(func() {
		of, rank := g.drawReal(), min(len(g.counters)+1, g.rank)
		dimension := g.Pick(rank)
		out, in := g.vector(g.reserve(of, rank, true), dimension), g.vector(g.reserve(of, rank, false), dimension)
		name := g.name("column")
		bounds := choose(g, "(:)", "(count)", "(*)")
		g.define(`%ssubroutine %s(count, x, y)
  integer, intent(in) :: count
  %s, intent(inout) :: x%s
  %[3]s, intent(in) :: y%[4]s
  %[3]s :: work(count)
  integer :: k
%[5]s
end subroutine`, choose(g, "", "pure "), name, of.name, bounds, choose(g,
			"  do k = 1, count\n    x(k) = (x(k) + y(k))/2\n  end do",
			"  do k = 2, count\n    x(k) = 0.3*x(k - 1) - 0.6*y(k)\n  end do",
			"  work = y(1:count)*0.6\n  x(1:count) = work(count:1:-1) - 0.3*x(1:count)",
			"  do k = 1, count\n    work(k) = x(k)*y(k)\n  end do\n  do k = 1, count - 1\n    if (work(k) > 0.9) exit\n    x(k) = (work(k + 1) - work(k))/4\n  end do"))
		g.line("call %s(%s, %s, %s)", name, choose(g, "n", "m", "p"), out, in)
	})
}

// callOnElements calls a subroutine that is elemental, or that counts its calls in a variable that outlives it.
func (g *gen) callOnElements() {
	g.scoped(func() {
		of, rank := g.drawReal(), max(min(len(g.axes)+len(g.counters), g.rank), 1)
		g.noVectors = true // gfortran 12 crashes on them here
		out := g.reference(g.reserve(of, rank, true), false, false)
		name, prefix, state, use := g.name("update"), "elemental ", "", "x = (x - y)/2"
		if len(g.axes) == 0 && g.OneIn(3) {
			prefix, state, use = "", "\n  integer :: calls = 0", "calls = mod(calls + 1, 7)\n  x = y*calls/7"
			if g.OneIn(2) {
				state = ""
				nestgen.AddOnce(&g.module, "integer :: calls = 0")
			}
		}
		g.define("%ssubroutine %s(x, y)\n  %s, intent(inout) :: x\n  %[3]s, intent(in) :: y%s\n  %s\nend subroutine", prefix, name, of.name, state, use)
		g.line("call %s(%s, %s)", name, out, g.value(of).text)
	})
}
