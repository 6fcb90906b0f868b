// Package openmp turns plans into C for threads, and into the edits that call it.
//
// A region becomes functions that stand ahead of the user's file: a cheap test of its size, the
// guard, and the kernels. The user's loop stays where it is, and runs if either test fails.
package openmp

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"heddle/internal/backend/cprint"
	"heddle/internal/backend/remote"
	"heddle/internal/ir"
	"heddle/internal/model"
	"heddle/internal/plan"
	"heddle/internal/toolchain"
)

// Region is a nest with its plans.
type Region struct {
	Site    *ir.Site
	Guard   *model.Guard
	Results []*ir.Var
	// Sources are the fingerprints of the other files whose functions it holds.
	Sources []string
	// Plans has one plan for each of the first few Variants.
	Plans []*plan.Plan
	// Counts is set in a build for a profile.
	Counts *model.Counts
	// Remote is set if its plans are for devices or ranks. If those do not run, the regions within it speak for themselves.
	Remote remote.Backend
	// YieldsTo is set if it is for threads alone, and holds such regions.
	YieldsTo remote.Backend
}

// Writer gathers the generated code of one file.
type Writer struct {
	Target     toolchain.Target
	IgnoreCost bool
	// Traps is set if the program may look at floating-point exceptions.
	Traps bool
	// Light is set if the program will have heddle's own OpenMP runtime.
	Light bool
	// MPILibrary is set if the file must start MPI, from that library.
	MPILibrary string
	// VectorFunctions are those of the C library whose vector forms the user's flags ask for.
	VectorFunctions []string

	needs       cprint.Declarations
	top, bottom strings.Builder
	parameter   func(*ir.Var) string // if set, it names the variables of the site at hand
	globals     map[*ir.Var]string
	count       int
	defined     map[string]string // the names of functions, by their shapes
	usesTeam    bool
	remote      remote.Backend    // of any region
	measures    map[string]string // for package mpi
}

func (w *Writer) name(kind string) string {
	w.count++
	return fmt.Sprintf("heddle_%s_%d", kind, w.count)
}

// add writes the function that p has printed under a name, unless the file has one that does the same. It returns the name to call.
func (w *Writer) add(name string, p *cprint.Printer) string {
	shape := regexp.MustCompile(name+`\b`).ReplaceAllString(p.Shape(), "@")
	if w.defined[shape] == "" {
		w.defined[shape] = name
		w.top.WriteString(p.String())
	}
	return w.defined[shape]
}

func (w *Writer) printer() *cprint.Printer {
	if w.needs == nil {
		w.needs, w.globals, w.defined = cprint.Declarations{}, map[*ir.Var]string{}, map[string]string{}
	}
	p := cprint.New(w.needs)
	p.Fail, p.KeepsCalls = "return 0;", w.Target.KeepsCalls
	return p
}

func parameters(p *cprint.Printer, vars []*ir.Var, restrict func(*ir.Var) bool) string {
	var list []string
	for _, v := range vars {
		declaration := p.Declaration(v)
		if restrict != nil && restrict(v) {
			declaration = strings.Replace(declaration, "*", "*__restrict ", 1)
		}
		list = append(list, declaration)
	}
	if list == nil {
		return "void"
	}
	return strings.Join(list, ", ")
}

const inline = "HEDDLE_INLINE"

// test writes a function that returns whether the assumptions hold, and returns its call.
func (w *Writer) test(site *ir.Site, kind, qualifiers string, list []ir.Stmt) string {
	in := inputs{addresses: map[*ir.Var]*ir.Var{}}
	list = ir.Prune(in.byAddress(list), nil)
	in.vars = ir.ReadFirst(list).Sorted()
	name, p := w.name(kind), w.printer()
	p.Inlines = qualifiers == inline
	p.Line("%s int %s(%s) {", qualifiers, name, parameters(p, in.vars, nil))
	p.Declare(list, in.vars)
	p.List(list)
	p.Line("return 1;")
	p.Line("}")
	return w.add(name, p) + "(" + strings.Join(w.arguments(site, in), ", ") + ")"
}

// call is what a site does to run a region.
type call struct {
	trace       string // the region's record
	temporaries string // declarations
	attempt     string // true if the region ran
	results     string // statements that follow then
}

func (w *Writer) region(r *Region) call {
	w.usesTeam = true
	fmt.Fprintf(&w.top, "\n/* The loop on line %d. */\n", r.Site.Pos.Line)
	c := call{trace: w.name("region")}
	fmt.Fprintf(&w.top, "static struct heddle_region %s = {%s, %s, %d, %d, 0, 0};\n",
		c.trace, cprint.Quote(r.Site.Pos.File), cprint.Quote(r.Site.Function), r.Site.Pos.Line, r.Site.EndLine)
	if worth := r.Plans[0].Worth; !ir.Is(worth, 1) {
		c.attempt = w.test(r.Site, "large", inline, append(slices.Clip(r.Guard.Setup), &ir.Assume{Cond: worth})) + " && "
	}
	if slight := r.Plans[0].Slight; !ir.Is(slight, 0) {
		heavy := w.test(r.Site, "heavy", inline, append(slices.Clip(r.Guard.Setup), &ir.Assume{Cond: ir.Prefix(ir.Not, slight)}))
		c.attempt += fmt.Sprintf("(heddle_came_before(&%s) || %s) && ", c.trace, heavy)
	}
	c.attempt += w.remoteTest(r)
	for _, source := range r.Sources {
		c.attempt += "&" + w.sourceSymbol(source, "extern", "") + " && "
	}
	var stores []ir.Stmt
	var outputs []*ir.Var
	var places []string
	for _, v := range r.Results {
		output, temporary := ir.NewVar(v.Name+"_out", ir.Ptr), w.name("result")
		stores, outputs = append(stores, ir.Set(&ir.Load{Addr: output, T: v.T}, v)), append(outputs, output)
		c.temporaries += strings.Replace(w.printer().Type(v.T), "char *", "void *", 1) + " " + temporary + "; "
		c.results += w.spell(r.Site, v) + " = " + temporary + "; "
		places = append(places, "(char *)&"+temporary)
	}
	name, in := w.run(r, c.trace, stores, outputs)
	c.attempt += name + "(" + strings.Join(slices.Concat([]string{"&" + c.trace}, w.arguments(r.Site, in), places), ", ") + ")"
	return c
}

// layout is where the buffers of a plan lie.
type layout struct {
	setup          []ir.Stmt
	shared, worker *ir.Var // bytes in all
	offsets        map[*ir.Var]*ir.Var
}

func layOut(buffers []model.Buffer, body []ir.Stmt) layout {
	l := layout{shared: ir.NewVar("shared", ir.I64), worker: ir.NewVar("own", ir.I64), offsets: map[*ir.Var]*ir.Var{}}
	l.setup = []ir.Stmt{ir.Set(l.shared, ir.Long(0)), ir.Set(l.worker, ir.Long(0))}
	used := ir.Mentioned(body)
	for _, b := range buffers {
		total := l.shared
		if b.PerWorker {
			total = l.worker
		}
		if used[b.Var] {
			l.offsets[b.Var] = ir.NewVar(b.Var.Name+"_offset", ir.I64)
			size := ir.RoundUp(ir.Apply(ir.Min, b.Bytes, ir.Long(1<<52)), ir.Long(128))
			l.setup = append(l.setup, ir.Set(l.offsets[b.Var], total), ir.Set(total, ir.Plus(total, size)))
		}
	}
	return l
}

// counting returns any statements that find a run's operations and bytes, and the variables that get those.
func (r *Region) counting() (list []ir.Stmt, counts [2]*ir.Var) {
	if r.Counts == nil {
		return nil, counts
	}
	list = slices.Clone(r.Counts.Setup)
	for n, count := range []ir.Expr{r.Counts.Operations, r.Counts.Bytes} {
		counts[n] = ir.NewVar("counted", ir.I64)
		list = append(list, ir.Set(counts[n], ir.To(ir.I64, ir.Apply(ir.Add, count, &ir.Const{T: ir.F64, Literal: "0.5"}))))
	}
	return list, counts
}

// run writes the kernels, and the function that checks the guard and picks among them.
func (w *Writer) run(r *Region, trace string, stores []ir.Stmt, outputs []*ir.Var) (string, inputs) {
	in := inputs{addresses: map[*ir.Var]*ir.Var{}}
	checks := slices.Concat(r.Guard.Setup, r.Guard.Checks)
	guard := in.byAddress(checks)
	// All is the function's own logic, with each kernel's call as the reads of its arguments.
	counting, counts := r.counting()
	counting = in.byAddress(counting)
	all, given := slices.Concat(guard, counting), slices.Clone(outputs)
	var kernels []*kernel
	for i, chosen := range r.Plans {
		k := &kernel{Writer: w, Variant: Variants(w.Target)[i], plan: chosen, buffers: slices.Concat(chosen.Buffers, r.Guard.Buffers), team: ir.NewVar("team", ir.Ptr)}
		k.place = fmt.Sprintf("_%s_line%d", strings.Trim(notInName.ReplaceAllString(r.Site.Function, "_"), "_"), r.Site.Pos.Line)
		k.aliased, k.brief, k.frame = r.Guard.Aliased, ir.NewVar("brief", ir.I32), ir.NewVar("frame", ir.Ptr)
		late, body := in.byAddress(r.Guard.Late), append(in.byAddress(chosen.Body), stores...)
		k.layout = layOut(k.buffers, slices.Concat(late, body))
		if r.Remote == "" || r.Remote == remote.MPI {
			k.setup = append(k.setup, in.byAddress([]ir.Stmt{ir.Set(k.brief, chosen.Brief)})...)
		}
		switch r.Remote {
		case "":
			if len(r.Plans) == 1 {
				k.clones = Variants(w.Target)[1:]
			}
			k.name, k.params = k.function("kernel", body)
		case remote.MPI:
			k.forRanks(trace, body)
		default:
			k.forDevice(r.Remote, body)
		}
		kernels, given = append(kernels, k), append(given, k.team, k.frame, chosen.Workers)
		for _, b := range k.buffers {
			given = append(given, b.Var)
		}
		all = append(slices.Concat(all, k.setup, late), &ir.Opaque{Reads: k.params})
	}
	guard = ir.Prune(guard, ir.ReadFirst(all[len(guard):]))
	all = slices.Concat(guard, all[len(checks):])
	in.vars = slices.DeleteFunc(ir.ReadFirst(all).Sorted(), func(v *ir.Var) bool { return slices.Contains(given, v) })
	name, p := w.name("run"), w.printer()
	p.Line("static %s", w.attributes(kernels[0].Variant, guard))
	p.Line("int %s(%s) {", name, strings.TrimSuffix("struct heddle_region *region, "+parameters(p, slices.Concat(in.vars, outputs), nil), ", void"))
	p.Line("struct heddle_team team;")
	p.Declare(all, slices.Concat(in.vars, given))
	p.Line(`__asm__ __volatile__("" : : : "memory"); /* the caller's types differ from those here */`)
	p.Block(guard)
	if r.Counts != nil { // it must raise no flag and no trap
		p.Line("{")
		p.Line("struct heddle_float_env env = heddle_hold_float_env();")
		p.Block(counting)
		p.Line(`__asm__ __volatile__("" : : "r"(%s), "r"(%s));`, p.Name(counts[0]), p.Name(counts[1]))
		p.Line("heddle_write_float_env(env);")
		p.Line("}")
	}
	p.Fail = "return team.start = 0, heddle_leave(&team), 0;"
	for i, k := range slices.Backward(kernels) {
		if i > 0 {
			p.Line("if (%s)", k.available())
		}
		p.Line("{")
		p.List(k.setup)
		k.enter(p, "region")
		if r.Counts != nil {
			p.Line("team.operations = %s, team.bytes = %s;", p.Name(counts[0]), p.Name(counts[1]))
		}
		p.List(in.byAddress(r.Guard.Late))
		p.Line("{")
		if k.ranks != nil {
			k.ranks.Pack(p)
		}
		p.Line("if (!%s) %s", k.call(p), p.Fail)
		p.Line("}")
		p.Line("heddle_leave(&team);")
		p.Line("return 1;")
		p.Line("}")
	}
	p.Line("}")
	return w.add(name, p), in
}

// enter writes the start of a run with the variable `team`, and names what that gives.
func (k *kernel) enter(p *cprint.Printer, region string) {
	p.Line("if (!heddle_enter(&team, %s, %s, %s)) return 0;", region, p.Name(k.shared), p.Name(k.worker))
	p.Spell(k.team, "(char *)&team")
	p.Spell(k.plan.Workers, "team.workers")
	p.Spell(k.frame, "(char *)(unsigned long)&frame")
	for _, b := range k.buffers {
		if offset := k.offsets[b.Var]; offset != nil {
			p.Spell(b.Var, fmt.Sprintf("(team.%s + %s)", map[bool]string{true: "own", false: "shared"}[b.PerWorker], p.Name(offset)))
		}
	}
}

func (k *kernel) call(p *cprint.Printer) string {
	return k.name + "(" + strings.Join(names(k.params, p.Name), ", ") + ")"
}

func names(vars []*ir.Var, name func(*ir.Var) string) (list []string) {
	for _, v := range vars {
		list = append(list, name(v))
	}
	return list
}
