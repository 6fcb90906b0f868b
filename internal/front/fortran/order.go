package fortran

import (
	"regexp"
	"strings"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/toolchain"
)

var moduleUse = regexp.MustCompile(`^use(?:,non_intrinsic)?(?:::)?([\w$]+)(?:,|$)`)

// InBuildOrder returns the units with each one that defines a module ahead of those that use it.
func InBuildOrder(units []toolchain.Unit) (ordered []toolchain.Unit) {
	definer, needs := map[string]int{}, make([][]string, len(units))
	for n, unit := range units {
		if unit.Fortran == "" {
			continue
		}
		source, _, err := Parse(unit)
		if err != nil { // the compiler will say why
			continue
		}
		for _, u := range source.Tree.Units {
			if u.Kind == syntax.Module || u.Parent != "" {
				definer[u.Name] = n
			}
			needs[n] = append(needs[n], strings.Split(u.Parent, ":")...)
		}
		for _, line := range source.Lines {
			if m := moduleUse.FindStringSubmatch(line.Text); m != nil {
				needs[n] = append(needs[n], m[1])
			}
		}
	}
	seen := make([]bool, len(units))
	var place func(n int)
	place = func(n int) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, module := range needs[n] {
			if other, defined := definer[module]; defined {
				place(other)
			}
		}
		ordered = append(ordered, units[n])
	}
	for n := range units {
		place(n)
	}
	return ordered
}
