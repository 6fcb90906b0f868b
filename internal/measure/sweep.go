package measure

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"heddle/internal/backend/remote"
	"heddle/internal/driver"
	"heddle/internal/report"
	"heddle/internal/toolchain"
)

// The variables that mean something to heddle. Any other is the user's own.
const (
	threadsName = "threads"
	ranksName   = "ranks"
	backendName = "backend"

	threadsVariable = "OMP_NUM_THREADS"
)

// Variable is something that a sweep varies.
type Variable struct {
	Name   string
	Values []string
}

var variableForm = regexp.MustCompile(`^([A-Za-z_]\w*)=(.+)$`)

// ParseVariable reads NAME=VALUE,VALUE...
func ParseVariable(text string) (Variable, error) {
	m := variableForm.FindStringSubmatch(text)
	if m == nil {
		return Variable{}, fmt.Errorf("%q is not NAME=VALUE,VALUE", text)
	}
	v := Variable{m[1], strings.Split(m[2], ",")}
	for _, value := range v.Values {
		s := settings{{name: v.Name, value: value}}
		_, backendErr := s.options(driver.Options{})
		if _, err := s.workload(Workload{}); cmp.Or(err, backendErr) != nil {
			return v, cmp.Or(err, backendErr)
		}
	}
	return v, nil
}

func (v Variable) isOwn() bool {
	return !slices.Contains([]string{threadsName, ranksName, backendName}, v.Name)
}

func (v Variable) isSize() bool {
	return v.isOwn() && !slices.ContainsFunc(v.Values, func(value string) bool {
		size, err := strconv.ParseFloat(value, 64)
		return err != nil || !(size > 0) || math.IsInf(size, 0)
	})
}

// setting is the value of a variable at one point.
type setting struct {
	name, value string
	isMacro     bool
}

type settings []setting

func (one setting) standsIn(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "{"+one.name+"}") })
}

// in returns words with each {NAME} replaced.
func (s settings) in(words []string) (replaced []string) {
	var pairs []string
	for _, one := range s {
		pairs = append(pairs, "{"+one.name+"}", one.value)
	}
	for _, word := range words {
		replaced = append(replaced, strings.NewReplacer(pairs...).Replace(word))
	}
	return replaced
}

func (s settings) value(name string) (string, bool) {
	if at := slices.IndexFunc(s, func(one setting) bool { return one.name == name }); at >= 0 {
		return s[at].value, true
	}
	return "", false
}

func (s settings) environment() (list []string) {
	for _, one := range s {
		list = append(list, one.name+"="+one.value)
	}
	return list
}

func (s settings) macros() (flags []string) {
	for _, one := range s {
		if one.isMacro {
			flags = append(flags, "-D"+one.name+"="+one.value)
		}
	}
	return flags
}

func (s settings) options(o driver.Options) (driver.Options, error) {
	switch value, swept := s.value(backendName); {
	case !swept:
	case value == "openmp":
		o.Remote = ""
	case slices.Contains([]remote.Backend{remote.CUDA, remote.OpenCL, remote.MPI}, remote.Backend(value)):
		o.Remote = remote.Backend(value)
	default:
		return o, fmt.Errorf("backend takes openmp, cuda, opencl or mpi, not %q", value)
	}
	return o, nil
}

func (s settings) workload(w Workload) (Workload, error) {
	w.Args, w.env = s.in(w.Args), slices.Concat(w.env, s.environment())
	for _, one := range s {
		switch n, err := strconv.Atoi(one.value); {
		case one.name != threadsName && one.name != ranksName:
		case err != nil || n < 1:
			return w, fmt.Errorf("%s takes whole numbers from 1, not %q", one.name, one.value)
		case one.name == ranksName:
			w.Ranks = n
		default:
			w.env = append(w.env, threadsVariable+"="+one.value)
		}
	}
	return w, nil
}

// workers returns how many threads a run has in all.
func (p *Profiler) workers(s settings) int {
	threads, swept := s.value(threadsName)
	if !swept {
		threads, _, _ = strings.Cut(os.Getenv(threadsVariable), ",")
	}
	n, err := strconv.Atoi(strings.TrimSpace(threads))
	if err != nil || n < 1 {
		return runtime.GOMAXPROCS(0)
	}
	if options, _ := s.options(p.Options); options.Remote == remote.MPI {
		w, _ := s.workload(p.Workload)
		return n * w.Ranks
	}
	return n
}

// Plan is the points of a sweep.
type Plan struct {
	Variables []Variable
	// Work is a product of variables with optional powers, such as N^3*steps. By default it has each size once.
	Work    string
	Repeats int
}

var factorForm = regexp.MustCompile(`^\s*(\w+)\s*(?:\^\s*(\d+(?:\.\d+)?)\s*)?$`)

// powers returns the power of each size in the work.
func (plan Plan) powers() (formula string, powers map[string]float64, err error) {
	var sizes []string
	for _, v := range plan.Variables {
		if v.isSize() {
			sizes = append(sizes, v.Name)
		}
	}
	formula, powers = cmp.Or(plan.Work, strings.Join(sizes, "*")), map[string]float64{}
	for factor := range strings.FieldsFuncSeq(formula, func(r rune) bool { return r == '*' }) {
		m := factorForm.FindStringSubmatch(factor)
		if m == nil || !slices.Contains(sizes, m[1]) {
			return "", nil, fmt.Errorf("%q is not a swept variable with positive numbers, or a power of one", factor)
		}
		power, _ := strconv.ParseFloat(cmp.Or(m[2], "1"), 64)
		powers[m[1]] += power
	}
	return formula, powers, nil
}

// Check returns an error if the plan makes no sense.
func (plan Plan) Check() error {
	for n, v := range plan.Variables {
		if slices.ContainsFunc(plan.Variables[:n], func(other Variable) bool { return other.Name == v.Name }) {
			return fmt.Errorf("%s is swept twice", v.Name)
		}
	}
	_, _, err := plan.powers()
	return err
}

// points returns each combination of the values. Those that share a build are neighbours.
func (p *Profiler) points(plan Plan) []settings {
	points := []settings{nil}
	for _, v := range plan.Variables {
		one := setting{name: v.Name}
		if program, ok := p.Subject.(Program); ok {
			one.isMacro = v.isOwn() && !one.standsIn(p.Workload.Args) && len(program.shaping(settings{one})) == 0
		}
		var longer []settings
		for _, s := range points {
			for _, one.value = range v.Values {
				longer = append(longer, append(slices.Clip(s), one))
			}
		}
		points = longer
	}
	all, rank := slices.Clone(points), func(s settings) string { return fmt.Sprint(p.Subject.shaping(s)) }
	first := func(s settings) int {
		return slices.IndexFunc(all, func(other settings) bool { return rank(other) == rank(s) })
	}
	slices.SortStableFunc(points, func(a, b settings) int { return first(a) - first(b) })
	return points
}

// Sweep profiles the subject at each point.
func (p *Profiler) Sweep(ctx context.Context, plan Plan) (sweep report.Sweep, err error) {
	if p.dir, err = toolchain.ScratchDir(); err != nil {
		return sweep, err
	}
	defer os.RemoveAll(p.dir)
	p.ceilings = map[string]report.Ceilings{}
	formula, powers, err := plan.powers()
	if err != nil {
		return sweep, err
	}
	sweep.Work = formula
	for _, v := range plan.Variables {
		sweep.Variables = append(sweep.Variables, v.Name)
	}
	points := p.points(plan)
	for n, s := range points {
		if len(points) > 1 {
			fmt.Fprintf(p.Log, "heddle: point %d of %d: %s\n", n+1, len(points), report.Printable(strings.Join(s.environment(), " ")))
		}
		point, err := p.point(ctx, s, plan.Repeats, powers)
		if err != nil {
			return sweep, err
		}
		sweep.Points = append(sweep.Points, point)
	}
	sweep.Compare()
	return sweep, nil
}

func (p *Profiler) point(ctx context.Context, s settings, repeats int, powers map[string]float64) (report.Point, error) {
	point, series := report.Point{Work: 1}, settings{}
	for _, one := range s {
		point.Values = append(point.Values, one.value)
		if power, isSize := powers[one.name]; isSize {
			size, _ := strconv.ParseFloat(one.value, 64)
			point.Work *= math.Pow(size, power)
		} else {
			series = append(series, one)
		}
	}
	point.Series = strings.Join(series.environment(), " ")
	b, err := p.build(ctx, s)
	if err != nil {
		return point, err
	}
	runs := make([]observed, repeats)
	for n := range runs {
		if runs[n], err = p.observe(ctx, b, s); err != nil {
			return point, err
		}
		if p.status = cmp.Or(p.status, runs[n].status); runs[n].status != p.status {
			return point, fmt.Errorf("a run has %s, where the first had %s, so their times do not compare%s", runs[n].status, p.status, runs[n].lastWords())
		}
		point.Runs = append(point.Runs, runs[n].elapsed.Seconds())
	}
	slices.SortFunc(runs, func(a, b observed) int { return cmp.Compare(a.elapsed, b.elapsed) })
	point.Profile, err = p.profile(ctx, b, runs[(repeats-1)/2], p.workers(s))
	point.Spread, point.Throughput = (slices.Max(point.Runs)-slices.Min(point.Runs))/point.Seconds, point.Work/point.Seconds
	return point, err
}
