package ir

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Claim is what a hand-written OpenMP or OpenACC directive says of a loop.
type Claim struct {
	// Own are the names that its clauses give each thread a copy of, reductions too.
	Own []string
	// Unset are those among them that start with no value, and Operators gives those of its reductions.
	Unset     []string
	Operators map[string]string
	// Loops is how many loops it covers.
	Loops int
	// OwnScalars is set if local scalars are private without a clause, and OwnArrays if local arrays are.
	OwnScalars, OwnArrays bool
	// Synchronizes is set if directives within the loop may order what it does.
	Synchronizes bool
}

var (
	sharesLoop = regexp.MustCompile(`^(?:omp (?:\w+ )*?(?:parallel ?)?(?:for|do|simd|distribute|taskloop|loop)\b|acc (?:parallel )?loop\b|acc kernels loop\b.*\bindependent\b)`)
	inTurn     = regexp.MustCompile(`^omp end\b|\b(?:seq|auto|ordered|safelen|declare)\b`)
	ownClause  = regexp.MustCompile(`\b(?:private|firstprivate|lastprivate|reduction|linear|threadprivate) ?\(((?:[^()]|\([^()]*\))*)\)`)
	collapse   = regexp.MustCompile(`\bcollapse ?\( ?(\d+)`)
	ordering   = regexp.MustCompile(`^(?:omp|acc) (?:atomic|critical|ordered|scan)\b`)
	startsTeam = regexp.MustCompile(`\b(?:parallel|kernels|teams)`)
	identifier = regexp.MustCompile(`[\w$]+`)
	defaultOwn = regexp.MustCompile(`\bdefault ?\( ?(?:first)?private`)
)

// ClaimOf returns the claim of the directives before a loop, or nil. Those around it may give it private variables too.
// Each starts with its sentinel, omp or acc.
func ClaimOf(before, around, within []string) *Claim {
	at := slices.IndexFunc(before, func(d string) bool { return sharesLoop.MatchString(d) && !inTurn.MatchString(d) })
	if at < 0 {
		return nil
	}
	directive := before[at]
	c := &Claim{Loops: 1, Synchronizes: slices.ContainsFunc(within, ordering.MatchString)}
	if m := collapse.FindStringSubmatch(directive); m != nil {
		c.Loops, _ = strconv.Atoi(m[1])
	}
	c.Operators = map[string]string{}
	for _, m := range ownClause.FindAllStringSubmatch(directive, -1) {
		if op, list, reduces := strings.Cut(m[1], ":"); strings.HasPrefix(m[0], "private") {
			c.Unset = append(c.Unset, identifier.FindAllString(m[1], -1)...)
		} else if reduces && strings.HasPrefix(m[0], "reduction") {
			for _, name := range identifier.FindAllString(list, -1) {
				c.Operators[name] = strings.TrimSpace(op)
			}
		}
	}
	all := strings.Join(slices.Concat(before, around, within), " ")
	for _, m := range ownClause.FindAllStringSubmatch(all, -1) {
		c.Own = append(c.Own, identifier.FindAllString(m[1], -1)...)
	}
	// With no parallel construct in sight, each thread has called the function and has its own locals.
	c.OwnArrays = defaultOwn.MatchString(all) || !startsTeam.MatchString(all)
	c.OwnScalars = c.OwnArrays || strings.HasPrefix(directive, "acc")
	return c
}
