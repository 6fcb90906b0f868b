package driver

import (
	"cmp"
	"fmt"
	"slices"

	"heddle/internal/backend/directive"
	"heddle/internal/depend"
	"heddle/internal/front/fortran"
	"heddle/internal/ir"
	"heddle/internal/isl"
	"heddle/internal/outline"
	"heddle/internal/report"
	"heddle/internal/toolchain"
)

// Directives take two steps. The process for each file finds the nests that can be kernels, and sends back an
// outline. The parent then has the whole program, which it needs to choose among them and to place their data.

// directives returns the back end whose directives a unit gets, or "".
func (o Options) directives(goal Goal, unit toolchain.Unit) directive.Backend {
	if o.Offload == "" && goal == Parallelize && unit.Fortran != "" {
		return directive.OpenMP
	}
	return o.Offload
}

// checkDirectives stops a back end that does not go with a command or a language.
func (o Options) checkDirectives(goal Goal, units []toolchain.Unit) error {
	if o.Offload != "" && goal == Compile {
		return fmt.Errorf("--backend=%s only adds directives to Fortran, under 'heddle parallelize'; to build for a GPU, give --backend=cuda or --backend=opencl", o.Offload)
	}
	for _, unit := range units {
		switch {
		case o.Offload != "" && unit.Fortran == "":
			return fmt.Errorf("%s: --backend=%s is for Fortran; for C on a GPU, give --backend=cuda or --backend=opencl", unit.File, o.Offload)
		case o.Remote != "" && goal == Parallelize && unit.Fortran != "":
			return fmt.Errorf("%s: parallelize only adds directives to Fortran; build with 'heddle fc --backend=%s', or give --backend=openacc or --backend=omp-target", unit.File, o.Remote)
		}
	}
	return nil
}

// directiveJob finds the kernels of one Fortran file.
type directiveJob struct {
	*fortranJob
	backend  directive.Backend
	outliner *fortran.Outliner
}

// runDirectives answers a request for a back end's directives.
func (j *job) runDirectives(backend directive.Backend) (Result, error) {
	given := j.Unit
	// The program is read as it will be built.
	j.Others = slices.Clone(j.Others)
	j.Unit.Flags = append(slices.Clip(j.Unit.Flags), backend.Flag())
	for n := range j.Others {
		j.Others[n].Flags = append(slices.Clip(j.Others[n].Flags), backend.Flag())
	}
	if err := j.readFortran(); err != nil {
		return Result{}, err
	}
	d := &directiveJob{fortranJob: j.language.(*fortranJob), backend: backend}
	var err error
	if d.outliner, err = fortran.NewOutliner(d.file, j.Unit); err != nil {
		return Result{}, err
	}
	for _, fn := range d.file.Funcs {
		if ir.Has[*ir.Nest](fn.Body) {
			whole, live := j.survey(fn)
			d.visit(whole, whole.fn.Body, live, nil, false)
		}
	}
	result := Result{Unreadable: d.file.Unreadable}
	if j.Goal == Explain {
		result.Loops = j.loops()
	}
	if result.Woken, err = d.file.FirstWoken(given); err != nil {
		return Result{}, err
	}
	result.Outline, err = d.outliner.Outline(!given.Command("").Has("-fopenmp", "-fopenacc", "-frecursive"))
	return result, err
}

// visit tries each nest in some statements. The parent may yet refuse a kernel for a device, so those within it are tried too.
func (d *directiveJob) visit(whole candidate, list []ir.Stmt, live map[*ir.Site]ir.VarSet, around []*ir.Nest, inKernel bool) {
	for _, s := range list {
		around, inKernel := around, inKernel
		if nest, ok := s.(*ir.Nest); ok && nest.Site.Kind == ir.LoopSite {
			r := whole
			r.nest, r.live = nest, live[nest.Site]
			if d.try(&r, around, inKernel) {
				inKernel = true
			}
			around = append(slices.Clip(around), nest)
		}
		if _, lists := ir.Parts(s); !inKernel || d.backend.Offloads() {
			d.visit(whole, slices.Concat(lists...), live, around, inKernel)
		}
	}
}

func (d *directiveJob) try(r *candidate, around []*ir.Nest, inKernel bool) bool {
	solver := isl.NewSolver()
	defer solver.Close()
	explains := d.Goal == Explain && !inKernel
	obstacle := d.admit(r, solver)
	if obstacle == nil {
		obstacle = d.describe(r, solver)
	}
	if obstacle == nil && explains {
		obstacle = d.judge(r, solver)
	}
	var kernel *outline.Kernel
	if obstacle == nil {
		kernel, obstacle = d.backend.Kernel(directive.Nest{
			Nest: r.nest, File: d.outliner, Form: r.form, Around: around, IgnoreCost: d.Options.IgnoreCost,
			Analysis: depend.Analysis{Model: r.model, Reassociate: d.Options.Reassociate},
		})
	}
	if obstacle == nil {
		obstacle = d.keepsBits(r)
	}
	if obstacle == nil {
		d.outliner.Add(r.nest.Site, kernel)
	} else if explains {
		d.stopped(r, obstacle)
	}
	return obstacle == nil
}

// keepsBits stops a nest that other threads, or a loop with other bounds, would compute differently.
func (d *directiveJob) keepsBits(r *candidate) *ir.Obstacle {
	if floating, _ := r.effects(); floating && d.file.Mentions("ieee_get_flag", "ieee_get_status", "ieee_set_") {
		return &ir.Obstacle{
			Code: "needs-runtime", Message: "the file uses the floating-point environment, which other threads do not share",
			Help: "build with 'heddle fc', whose runtime sees to it",
		}
	}
	return d.usesVectorCalls(r)
}

// addDirectives completes the outcomes that have outlines.
func addDirectives(options Options, outcomes []Outcome) {
	backend := cmp.Or(options.Offload, directive.OpenMP)
	var files []*outline.File
	var results []*Result
	for n := range outcomes {
		if r := &outcomes[n].Result; r.Outline != nil {
			files, results = append(files, r.Outline), append(results, r)
		}
	}
	for n, written := range directive.Write(backend, files) {
		r := results[n]
		r.Text, r.Notes = written.Output, written.Notes
		if written.Flagged && r.Woken.Line > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("%s: %s, which the output needs, also wakes this line and any like it", r.Woken, backend.Flag()))
		}
		for _, decision := range written.Decisions {
			explainDecision(r.Loops, decision)
		}
	}
}

func explainDecision(loops []report.Loop, d directive.Decision) {
	for n := range loops {
		loop, lines := &loops[n], []int{d.First}
		switch {
		case loop.Line == d.First && d.Obstacle != nil:
			addNote(loop, report.Reason{Code: d.Obstacle.Code, Message: d.Obstacle.Message, Help: d.Obstacle.Help, Lines: lines})
		case loop.Line == d.First:
			loop.Parallel = true
			addNote(loop, report.Reason{Code: "directive", Message: "it gets '" + d.Directive + "'", Lines: lines})
		case d.Obstacle == nil && d.First < loop.Line && loop.Line <= d.Last:
			loop.Parallel = true
			addNote(loop, report.Reason{Code: "nest", Message: fmt.Sprintf("it runs as part of the nest on line %d", d.First), Lines: lines})
		}
	}
}
