// Package mpi writes the statements that package plan has for ranks, as calls of their runtime.
// The code within each step is that for threads, which package openmp writes.
package mpi

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"heddle/internal/backend/cprint"
	"heddle/internal/backend/remote"
	"heddle/internal/ir"
	"heddle/internal/plan"
)

// File is the text that a region goes into.
type File interface {
	// Name returns a new name for something at file scope.
	Name(kind string) string
	Printer() *cprint.Printer
	// Add puts text ahead of the function at hand.
	Add(text string)
	// Function writes statements for threads as a function of the variables that they read.
	Function(kind string, body []ir.Stmt) (name string, params []*ir.Var)
}

// Region writes one plan.
type Region struct {
	File
	IgnoreCost bool
	// Team is the C for the run's team.
	Team string
	// Measures holds the name of each measure that the file has, by its text. A region's plans have most in common.
	Measures map[string]string

	arrays  remote.Arrays
	service string
	frame   []*ir.Var // what the other ranks need to serve it
}

// Abandon is the statement that follows a failed assumption.
const Abandon = "return heddle_ranks_abandon();"

// Possible is the condition that there are other ranks.
const Possible = "(heddle_ranks_count() > 1)"

// Starter returns the function that starts MPI, from its library, before main. It belongs in the file that has that.
func Starter(library string) string {
	return fmt.Sprintf("static __attribute__((__constructor__(102))) void heddle_launch(void) { heddle_ranks_start(%s); }\n", cprint.Quote(library))
}

// call is a step whose statements have become functions.
type call struct {
	*plan.Spread
	run, measure piece
}

// piece is a function that the runtime calls, and the values in its frame.
type piece struct {
	name  string
	frame []ir.Expr
}

// Map implements ir.Stmt.
func (c *call) Map(expr func(ir.Expr) ir.Expr, list func([]ir.Stmt) []ir.Stmt) ir.Stmt {
	mapped := func(p piece) piece {
		frame := slices.Clone(p.frame)
		for n := range frame {
			frame[n] = expr(frame[n])
		}
		return piece{p.name, frame}
	}
	return &call{c.Spread.Map(expr, list).(*plan.Spread), mapped(c.run), mapped(c.measure)}
}

// Outline writes the functions of a plan's steps, and returns the plan with calls of those.
func (r *Region) Outline(body []ir.Stmt) []ir.Stmt {
	for open := range ir.Each[*plan.Summon](body) {
		r.arrays = open.Arrays
	}
	return ir.Rewrite(body, func(s ir.Stmt) []ir.Stmt {
		if step, ok := s.(*plan.Spread); ok {
			bare := *step
			bare.Body, bare.Measure = nil, nil
			s = &call{&bare, r.run(step), r.measure(step)}
		}
		return []ir.Stmt{s}
	})
}

// start writes the frame of a piece's function, and its head. It names the variables as the function has them.
func start(p *cprint.Printer, name string, step *plan.Spread, vars []*ir.Var) (frame []ir.Expr) {
	p.Line("struct %s {", name)
	for _, v := range vars {
		if !slices.Contains(step.Ends[:], v) {
			p.Line("%s;", p.Declaration(v))
			p.Spell(v, "frame->"+p.Name(v))
			frame = append(frame, v)
		}
	}
	p.Line("int none;")
	p.Line("};")
	for n, end := range []string{"part.lo", "part.hi", "piece.lo", "piece.hi"} {
		p.Spell(step.Ends[n], end)
	}
	p.Line("static int %s(const void *shared, struct heddle_range part, struct heddle_range piece) {", name)
	p.Line("const struct %[1]s *frame = (const struct %[1]s *)shared;", name)
	return frame
}

const unusedParameters = "(void)frame, (void)part, (void)piece;"

func (r *Region) run(step *plan.Spread) piece {
	if step.Deal == plan.Everywhere {
		return piece{}
	}
	function, params := r.Function("part", step.Body)
	name, p := r.Name("step"), r.Printer()
	frame := start(p, name, step, params)
	var args []string
	for _, v := range params {
		args = append(args, p.Name(v))
	}
	p.Line(unusedParameters)
	p.Line("return %s(%s);", function, strings.Join(args, ", "))
	p.Line("}")
	r.Add(p.String())
	return piece{name, frame}
}

func (r *Region) measure(step *plan.Spread) piece {
	const unnamed = "heddle_unnamed"
	p, reads := r.Printer(), ir.ReadFirst(step.Measure).Sorted()
	frame := start(p, unnamed, step, reads)
	p.Other = func(s ir.Stmt) {
		p.Line("{")
		r.arrays.Pass(p, "heddle_ranks_touch", s.(*plan.Touch).Uses)
		p.Line("}")
	}
	p.Declare(step.Measure, reads)
	p.Block(step.Measure)
	p.Line(unusedParameters)
	p.Line("return 1;")
	p.Line("}")
	if text := p.String(); r.Measures[text] == "" {
		r.Measures[text] = r.Name("measure")
		r.Add(strings.ReplaceAll(text, unnamed, r.Measures[text]))
	}
	return piece{r.Measures[p.String()], frame}
}

// Service writes the type of the frame that the other ranks are sent, which holds the variables.
func (r *Region) Service(vars []*ir.Var) {
	r.service, r.frame = r.Name("service"), vars
	p := r.Printer()
	p.Line("struct %s {", r.service)
	for n, v := range vars {
		p.Spell(v, member(n))
		p.Line("%s;", p.Declaration(v))
	}
	p.Line("};")
	p.Line("static int %s_serve(const void *shared);", r.service)
	p.Line("static struct heddle_service %[1]s = {0, %[1]s_serve, sizeof(struct %[1]s), 0, 0, 0, 0, 0, 0};", r.service)
	r.Add(p.String())
}

func member(n int) string { return fmt.Sprint("value_", n) }

// Pack writes the frame on rank 0, as the variable `frame`. It must start a block.
func (r *Region) Pack(p *cprint.Printer) {
	var values []string
	for _, v := range r.frame {
		values = append(values, p.Name(v))
	}
	p.Line("__extension__ const struct %s frame = {%s};", r.service, strings.Join(values, ", "))
}

// Serve writes the function that the other ranks call. Its statements come from body. The region is named after its code.
func (r *Region) Serve(code string, body func(p *cprint.Printer)) {
	p := r.Printer()
	p.Line("static int %s_serve(const void *shared) {", r.service)
	p.Line("const struct %[1]s frame = *(const struct %[1]s *)shared;", r.service)
	for n, v := range r.frame {
		p.Spell(v, "frame."+member(n))
	}
	body(p)
	p.Line("}")
	hash := sha256.Sum256([]byte(code))
	p.Line("static __attribute__((__constructor__(101))) void %s_offer(void) {", r.service)
	p.Line("%s.name = 0x%xUL;", r.service, hash[:8])
	p.Line("heddle_ranks_offer(&%s);", r.service)
	p.Line("}")
	r.Add(p.String())
}

// Declare writes what the function that holds the region needs at its start.
func (r *Region) Declare(p *cprint.Printer) {
	var places []string
	for _, a := range r.arrays {
		block := slices.IndexFunc(r.arrays, func(b plan.RemoteArray) bool { return b.Array.Object == a.Array.Object })
		places = append(places, fmt.Sprintf("{%d, %d}", block, r.arrays.Index(a.Array.Table())))
	}
	p.Line("static const struct heddle_place places[] = {%s};", strings.Join(append(places, "{0, 0}"), ", "))
	p.Line("struct heddle_forecast forecast;")
	r.arrays.Declare(p)
}

// Stmt writes one of the plan's statements.
func (r *Region) Stmt(p *cprint.Printer, s ir.Stmt, frame string) {
	p.Line("{")
	switch s := s.(type) {
	case *plan.Summon:
		r.open(p, s, frame)
	case *call:
		r.step(p, s)
	default:
		p.Line("if (!heddle_ranks_close()) return 0;")
	}
	p.Line("}")
}

func (r *Region) open(p *cprint.Printer, s *plan.Summon, frame string) {
	for n, value := range []ir.Expr{s.Work, s.Steps, s.Dealt, s.Copied, ir.Long(remote.Flag(r.IgnoreCost))} {
		p.Line("forecast.%s = %s;", []string{"shared_work", "steps", "dealt_bytes", "copied_bytes", "always"}[n], p.Expr(value))
	}
	arrays := remote.Arrays(s.Arrays)
	arrays.Describe(p)
	p.Line("if (!heddle_ranks_open(%s, &%s, %s, arrays, places, %d, &forecast)) return 0;", r.Team, r.service, frame, len(arrays))
	for n, a := range arrays {
		if !a.Array.IsBuffer() && a.Array.Table() == nil {
			p.Line("%s = arrays[%d].root;", p.Expr(a.Root), n)
		}
	}
}

var deals = map[plan.Deal]string{
	plan.InBlocks: "heddle_in_blocks", plan.InRounds: "heddle_in_rounds", plan.InTurns: "heddle_in_turns", plan.AtHome: "heddle_at_home", plan.Everywhere: "heddle_everywhere",
}

func (r *Region) step(p *cprint.Printer, c *call) {
	p.Line("struct heddle_step step = {%s, %s, {0, 0}, {0, 0}, 0, 0, 0, %d, 0, 0, 0, 0, 0};", deals[c.Deal], remote.Flags(map[string]bool{
		"heddle_on_grain": c.OnGrain, "heddle_fixed_parts": c.FixedParts, "heddle_in_order": c.InOrder, "heddle_undivided": c.Undivided,
		"heddle_may_stop": c.MayStop, "heddle_wraps": c.Wraps, "heddle_inspects": c.Inspects,
	}), c.CarriedBytes)
	pieces := []struct {
		role string
		piece
	}{{"measure", c.measure}, {"run", c.run}}
	if c.run.name == "" {
		pieces = pieces[:1]
	}
	for _, f := range pieces {
		var values []string
		for _, e := range f.frame {
			values = append(values, p.Expr(e))
		}
		p.Line("__extension__ struct %s %s_frame = {%s};", f.name, f.role, strings.Join(append(values, "0"), ", "))
	}
	for _, f := range pieces {
		p.Line("step.%[1]s = %[2]s, step.%[1]s_frame = &%[1]s_frame;", f.role, f.name)
	}
	p.Line("step.measure_bytes = (long)__builtin_offsetof(struct %s, none);", c.measure.name)
	for n, value := range []ir.Expr{c.Lo, c.Hi, c.AllLo, c.AllHi, c.Grain, c.Work, c.Carried} {
		p.Line("step.%s = %s;", []string{"own.lo", "own.hi", "all.lo", "all.hi", "grain", "work", "carried"}[n], p.Expr(value))
	}
	p.Line("if (!heddle_ranks_step(&step)) return 0;")
}
