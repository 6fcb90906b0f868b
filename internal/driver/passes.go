package driver

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"

	"heddle/internal/backend/openmp"
	"heddle/internal/backend/remote"
	"heddle/internal/ir"
	"heddle/internal/isl"
	"heddle/internal/model"
	"heddle/internal/normalize"
	"heddle/internal/plan"
	"heddle/internal/report"
	"heddle/internal/toolchain"
)

// job is the work on one file.
type job struct {
	Request
	target toolchain.Target
	caches toolchain.Caches
	file   *ir.File
	language
	habits
	memory

	regions  []*candidate
	keys     []string // of the nests that were planned under a tuning file
	verdicts map[*ir.Site]*report.Loop
	warnings map[*ir.Site][]*ir.Obstacle // on the user's own directives
}

// language is what differs between C and Fortran.
type language interface {
	// find returns the definition of a function that the front end has left a call of, or nil.
	find(name string) *ir.Func
	// words returns the text at a site, without its layout and comments.
	words(*ir.Site) string
	// fit says why the call of a planned region cannot be written at its site, or else records it.
	fit(*candidate) *ir.Obstacle
	// write adds the rewritten text to a result.
	write(*Result) error
}

// habits are what a file shows of the program as a whole.
type habits struct {
	watched    bool // memory may be seen after the program stops
	traps      bool // it may trap or test floating-point exceptions
	testsFlags bool
	readsErrno bool
	hasMain    bool
	unaliased  bool // its language forbids most overlaps
}

// candidate is a nest on its way through the passes.
type candidate struct {
	fn    *ir.Func
	nest  *ir.Nest
	live  ir.VarSet
	known ir.Bindings
	// remote is set if it is to run on devices or ranks.
	remote remote.Backend
	// mostInlined, if set, bounds the statements of its callees.
	mostInlined int

	form   *normalize.Region
	model  *model.Model
	plans  []*plan.Plan
	counts *model.Counts // for a profile
	// fallback is set if it runs only where a region around it does not.
	fallback bool
}

// A pass may stop a nest, with the reason.
type pass func(*job, *candidate, *isl.Solver) *ir.Obstacle

// threadPasses are what a nest goes through.
var threadPasses = []pass{
	(*job).admit,
	(*job).describe,
	(*job).judge,
	(*job).plan,
	(*job).place,
}

func (r *candidate) passes() []pass {
	switch r.remote {
	case "":
		return threadPasses
	case remote.MPI:
		return rankPasses
	}
	return devicePasses
}

// Run answers a request, in this process.
func Run(req Request) (Result, error) {
	j := &job{Request: req, caches: toolchain.ReadCaches(os.DirFS(toolchain.CacheDirectory)), verdicts: map[*ir.Site]*report.Loop{}}
	if req.Goal == Parallelize && req.Unit.Fortran == "" { // the output is built with it
		j.Unit.Flags = append(slices.Clip(j.Unit.Flags), "-fopenmp")
	}
	var err error
	if j.target, err = j.Unit.Target(); err != nil {
		return Result{}, err
	}
	if !openmp.Supports(j.target) && j.target.Unsupported == "" {
		j.target.Unsupported = "a target other than 64-bit Linux on x86 or Arm"
	}
	if backend := j.Options.directives(j.Goal, j.Unit); backend != "" {
		return j.runDirectives(backend)
	}
	if req.Unit.Fortran == "" {
		err = j.readC(req.Unit)
	} else {
		err = j.readFortran()
	}
	if err != nil {
		return Result{}, err
	}
	if j.recalled != nil {
		return *j.recalled, nil
	}
	for _, fn := range j.file.Funcs {
		j.function(fn)
	}
	// A region comes before those within it.
	slices.SortStableFunc(j.regions, func(a, b *candidate) int {
		x, y := a.nest.Site.Span, b.nest.Site.Span
		return cmp.Or(cmp.Compare(x.Start, y.Start), cmp.Compare(y.End, x.End), cmp.Compare(b.remote, a.remote))
	})
	result := Result{Unreadable: j.file.Unreadable}
	if req.Goal != Explain {
		err = j.write(&result)
	}
	if req.wantsVerdicts() {
		result.Loops = j.loops()
	}
	if result.Measured, result.Stale = j.measured(), j.staleEntries(); err == nil {
		j.remember(result)
	}
	return result, err
}

func (j *job) writer() *openmp.Writer {
	w := &openmp.Writer{Target: j.target, IgnoreCost: j.Options.IgnoreCost, Traps: j.traps, Light: j.Options.Light}
	if j.startsMPI() {
		w.MPILibrary = j.Options.MPILibrary
	}
	return w
}

func (j *job) allRegions() (regions []*openmp.Region) {
	for _, r := range j.regions {
		regions = append(regions, j.region(r))
	}
	return regions
}

func (j *job) region(r *candidate) *openmp.Region {
	region := &openmp.Region{Site: r.nest.Site, Guard: &r.model.Guard, Results: r.form.Results, Plans: r.plans, Counts: r.counts, Remote: r.remote, YieldsTo: j.yieldsTo(r)}
	for _, fn := range r.form.Inlined {
		if fn.Source != "" && !slices.Contains(region.Sources, fn.Source) {
			region.Sources = append(region.Sources, fn.Source)
		}
	}
	return region
}

func (j *job) function(fn *ir.Func) {
	if !ir.Has[*ir.Nest](fn.Body) {
		return
	}
	whole, live := j.survey(fn)
	backends := []remote.Backend{""}
	if j.Options.Remote != "" {
		backends = append(backends, j.Options.Remote)
	}
	j.visit(whole, whole.fn.Body, live, backends)
}

// survey returns what all the candidates in a function share, and what is live after each nest.
func (j *job) survey(fn *ir.Func) (candidate, map[*ir.Site]ir.VarSet) {
	split := *fn
	split.Body, fn = normalize.SplitAggregates(fn.Body), &split
	live := map[*ir.Site]ir.VarSet{}
	everything := ir.Mentioned(fn.Body)
	for loop := range ir.Each[*ir.For](fn.Body) {
		delete(everything, loop.Counter) // no jump reaches the inside of such a loop
	}
	liveness := ir.Liveness{Everything: everything, Visit: func(s ir.Stmt, after ir.VarSet) {
		if nest, ok := s.(*ir.Nest); ok { // the arms of a switch can share a nest
			if live[nest.Site] == nil {
				live[nest.Site] = ir.VarSet{}
			}
			maps.Copy(live[nest.Site], after)
		}
	}}
	liveness.Before(fn.Body, ir.VarSet{fn.Result: true})
	if j.Goal == Explain {
		j.audit(fn, live)
	}
	return candidate{fn: fn, known: normalize.Constants(fn)}, live
}

// visit tries each nest in the statements that is still in live, for each of the back ends, of which "" is threads.
// It goes on to the nests inside for the back ends that need them.
func (j *job) visit(whole candidate, list []ir.Stmt, live map[*ir.Site]ir.VarSet, backends []remote.Backend) {
	parts := make([][]*candidate, len(backends))
	for _, s := range list {
		unsettled := backends
		if nest, ok := s.(*ir.Nest); ok {
			whole.nest, whole.live, unsettled = nest, live[nest.Site], nil
			if delete(live, nest.Site); whole.live == nil {
				continue
			}
			for n, backend := range backends {
				r := whole
				if r.remote = backend; len(parts[n]) > 0 && parts[n][len(parts[n])-1].nest.Site.Next != nest.Site {
					j.sequences(parts[n])
					parts[n] = nil
				}
				if parts[n] = append(parts[n], &r); nest.Site.Kind != ir.LoopSite || !j.attempt(&r) {
					unsettled = backends[:n+1] // threads must stand behind each region for devices or ranks
				}
			}
		}
		if _, lists := ir.Parts(s); len(unsettled) > 0 {
			j.visit(whole, slices.Concat(lists...), live, unsettled)
		}
	}
	for _, run := range parts {
		j.sequences(run)
	}
}

// pass takes a nest through its passes, and returns what stops it.
func (j *job) pass(r *candidate) *ir.Obstacle {
	solver := isl.NewSolver()
	defer solver.Close()
	for _, pass := range r.passes() {
		if obstacle := pass(j, r, solver); obstacle != nil {
			r.plans = nil
			return obstacle
		}
	}
	return nil
}

// attempt reports whether the nest is settled, so that those inside it need no region of their own.
func (j *job) attempt(r *candidate) bool {
	if obstacle := j.pass(r); obstacle != nil {
		j.stopped(r, obstacle)
	}
	if r.plans == nil {
		return false
	}
	if r.fallback = j.inRegion(r); !r.fallback && r.remote == "" {
		j.planned(r)
	}
	j.regions = append(j.regions, r)
	return !r.model.Guard.Doubtful || j.Goal == Parallelize || len(slices.Collect(ir.Stmts(r.model.Body))) > maxPlannedTwice
}

// maxPlannedTwice bounds the nests whose inner loops get regions too, for when the guard fails.
const maxPlannedTwice = 100

func (j *job) admit(r *candidate, _ *isl.Solver) *ir.Obstacle { return r.nest.Site.Barred }

func (j *job) describe(r *candidate, solver *isl.Solver) *ir.Obstacle {
	in := normalize.Input{
		Nest: r.nest, Live: r.live, Known: r.known,
		Func: j.find, MostInlined: r.mostInlined, Uncounted: map[*ir.Site]bool{}, AsWritten: j.Options.directives(j.Goal, j.Unit) != "",
	}
	facts := model.Facts{
		StrictAliasing: j.target.StrictAliasing && !j.unaliased, Dead: normalize.DeadAfter(r.fn, r.nest, r.live), Watched: j.watched,
		Unaliased: j.unaliased, InBounds: r.nest.Site.InBounds, AsWritten: in.AsWritten,
	}
	for {
		var obstacle *ir.Obstacle
		if r.form, obstacle = normalize.Nest(in); obstacle != nil {
			return obstacle
		}
		if obstacle := r.form.Uncounted[r.nest.Site]; obstacle != nil && r.remote == "" { // other workers keep their data through any loop
			return obstacle
		}
		var err error
		var recount *model.Recount
		if r.model, err = model.Build(r.form.Body, solver, facts); errors.As(err, &recount) {
			in.Uncounted[recount.Site] = true
		} else if errors.As(err, &obstacle) || err == nil {
			return obstacle
		}
	}
}

func (j *job) machines() (machines []plan.Machine) {
	for _, variant := range openmp.Variants(j.target) {
		variant.FirstCacheKiB, variant.SecondCacheKiB = j.caches.First, j.caches.Second
		machines = append(machines, variant.Machine)
	}
	return machines
}

func (j *job) plan(r *candidate, _ *isl.Solver) *ir.Obstacle {
	if r.plans = plan.Make(r.model, j.optionsFor(r), j.machines()); r.plans != nil {
		return r.plans[0].Loses
	}
	return nil
}

// place makes sure that the call of a planned region can be written at its site.
func (j *job) place(r *candidate, _ *isl.Solver) *ir.Obstacle {
	if r.plans == nil {
		return nil
	}
	if j.Options.Profile != "" {
		r.counts = r.model.Count()
	}
	return j.fit(r)
}
