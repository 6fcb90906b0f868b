package gpu

import (
	"fmt"
	"slices"
	"strings"

	"heddle/internal/backend/cprint"
	"heddle/internal/backend/remote"
	"heddle/internal/ir"
	"heddle/internal/plan"
	"heddle/internal/toolchain"
	"heddle/runtime"
)

// File is the text that a region's host code goes into.
type File interface {
	// Name returns a new name for something at file scope.
	Name(kind string) string
	// Start returns a printer that has written what stands before a function with the body.
	Start(body []ir.Stmt) *cprint.Printer
	// Add puts text ahead of the function at hand.
	Add(text string)
}

// Region writes the statements that package plan has for devices, for one region.
type Region struct {
	File
	Dialect    Dialect
	Target     toolchain.Target
	IgnoreCost bool
	// Team is the C for the run's team.
	Team string

	arrays  remote.Arrays
	kernels map[*plan.Kernel]string
	program string
}

// Abandon is the statement that follows a failed assumption.
const Abandon = "return heddle_device_abandon();"

// Possible is the condition that there may be a device.
const Possible = "heddle_device_possible()"

// Wants is the function that says whether threads should leave some work to the regions within it.
const Wants = "heddle.device_wants"

// Constructor returns the function that prepares the runtime when the program starts.
func Constructor(ignoreCost bool) string {
	return fmt.Sprintf("static __attribute__((__constructor__(102))) void heddle_prepare(void) { heddle_device_prepare(%d); }\n", remote.Flag(ignoreCost))
}

// Define writes the kernels of a plan, and all that describes them to the runtime.
func (r *Region) Define(body []ir.Stmt) {
	for open := range ir.Each[*plan.Open](body) {
		r.arrays = open.Arrays
	}
	needed := needs{macros: map[string]bool{}}
	for launch := range ir.Each[*plan.Launch](body) {
		needed.add(launch.Body)
	}
	options, source := r.Dialect.settings(r.Target, needed)
	source += runtime.Dialect(string(r.Dialect)) + needed.functions()
	r.kernels, r.program = map[*plan.Kernel]string{}, r.Name("program")
	var descriptions []string
	for launch := range ir.Each[*plan.Launch](body) {
		name := fmt.Sprintf("kernel_%d_of_line_%d", len(r.kernels)+1, launch.FromLine)
		r.kernels[launch.Kernel], source = r.Name("kernel"), source+"\n"+kernelSource(name, launch.Kernel)
		descriptions = append(descriptions, r.describe(name, launch.Kernel))
	}
	var lines []string
	for line := range strings.Lines(source) {
		lines = append(lines, "    "+cprint.Quote(line))
	}
	r.Add(fmt.Sprintf("__extension__ static struct heddle_program %s = {\n%s,\n    %q, %s, 0, 0, {0}};\n", r.program, strings.Join(lines, "\n"), options, needed))
	r.Add(strings.Join(descriptions, ""))
}

// member returns the member of a union heddle_value that holds a type.
func member(t ir.Type) string {
	switch t {
	case ir.F64:
		return "real"
	case ir.F32:
		return "single"
	}
	if t.Kind == ir.Complex {
		return "pair"
	}
	return "whole"
}

// function starts a function of a kernel's values and of a part, and declares what the statements need.
func (r *Region) function(kind, params string, k *plan.Kernel, body []ir.Stmt) (p *cprint.Printer, name string) {
	p, name = r.Start(body), r.Name(kind)
	p.Line("void %s(const union heddle_value *values, const struct heddle_box *part, %s) {", name, params)
	read := ir.ReadFirst(body)
	for n, v := range k.Params {
		if read[v] {
			p.Line("%s = (%s)values[%d].%s;", p.Declaration(v), p.Type(v.T), n, member(v.T))
		}
	}
	for n := range k.From {
		p.Spell(k.From[n], fmt.Sprintf("part->of[%d].lo", n))
		p.Spell(k.To[n], fmt.Sprintf("part->of[%d].hi", n))
	}
	p.Spell(k.Careful, "careful")
	p.Spell(k.Own, "results")
	p.Spell(k.HostScratch, "scratch")
	p.Declare(body, slices.Concat(k.Params, k.Given()))
	return p, name
}

func (r *Region) describe(name string, k *plan.Kernel) string {
	p, measure := r.function("measure", "int careful, struct heddle_use *uses", k, append(slices.Clip(k.Measure), &plan.Fetch{Uses: k.Uses}))
	p.Block(k.Measure)
	r.arrays.Fill(p, k.Uses)
	p.Line("(void)values, (void)part, (void)careful, (void)uses;")
	p.Line("}")
	q, onHost := r.function("on_host", "char *results, char *scratch", k, k.OnHost)
	q.Block(k.OnHost)
	q.Line("(void)values, (void)part, (void)results, (void)scratch;")
	q.Line("}")
	var sizes strings.Builder
	for _, v := range k.Params[:k.DeviceParams] {
		fmt.Fprint(&sizes, v.T.Size)
	}
	return fmt.Sprintf("%s%sstatic struct heddle_kernel %s = {%q, %q, %d, %d, %d, %d, %d, %d, %s, %s, {0}};\n", p, q, r.kernels[k],
		name, sizes.String(), len(k.From), len(k.Uses), k.GroupSize, remote.Flag(k.Cooperative), remote.Flag(k.Ordered), k.ResultBytes, measure, onHost)
}

// Declare writes what the function that holds the region needs at its start.
func (r *Region) Declare(p *cprint.Printer) { r.arrays.Declare(p) }

// Stmt writes one of the plan's statements for the host.
func (r *Region) Stmt(p *cprint.Printer, s ir.Stmt) {
	p.Line("{")
	switch s := s.(type) {
	case *plan.Open:
		r.open(p, s)
	case *plan.Launch:
		r.launch(p, s)
	case *plan.Fetch:
		r.arrays.Pass(p, "heddle_device_fetch", s.Uses)
	case *plan.Update:
		r.arrays.Pass(p, "heddle_device_update", s.Uses)
	default:
		p.Line("if (!heddle_device_close()) return 0;")
	}
	p.Line("}")
}

func (r *Region) open(p *cprint.Printer, s *plan.Open) {
	p.Line("__extension__ struct heddle_estimate estimate = {%s, %s, %s, %d, %d};",
		p.Expr(s.OnHost), p.Expr(s.OnDevice), p.Expr(s.Launches), remote.Flag(r.IgnoreCost), remote.Flag(r.Target.Defines("__FAST_MATH__")))
	remote.Arrays(s.Arrays).Describe(p)
	p.Line("if (!heddle_device_open(%s, &%s, arrays, %d, &estimate)) return 0;", r.Team, r.program, len(s.Arrays))
}

func (r *Region) launch(p *cprint.Printer, s *plan.Launch) {
	p.Line("union heddle_value values[%d];", max(len(s.Values), 1))
	p.Line("struct heddle_launch launch = {0};")
	for n, value := range s.Values {
		if member(value.Type()) == "whole" {
			value = ir.To(ir.I64, value)
		}
		p.Line("values[%d].%s = %s;", n, member(value.Type()), p.Expr(value))
	}
	for n := range s.Lo {
		p.Line("heddle_set_axis(&launch, %d, %s, %s, %s);", n, p.Expr(s.Lo[n]), p.Expr(s.Hi[n]), p.Expr(s.Step[n]))
	}
	p.Line("if (!heddle_device_launch(&launch, &%s, values, %s, %s)) return 0;", r.kernels[s.Kernel], p.Expr(s.ScratchBytes), p.Expr(s.Work))
	if s.Results != nil {
		p.Line("%s = launch.results;", p.Name(s.Results))
	}
}
