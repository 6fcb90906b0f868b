package openmp

import (
	"cmp"
	"slices"

	"heddle/internal/backend/cprint"
	"heddle/internal/backend/gpu"
	"heddle/internal/backend/mpi"
	"heddle/internal/backend/remote"
	"heddle/internal/ir"
	"heddle/runtime"
)

// forDevice writes the host's side of a plan for a device.
func (k *kernel) forDevice(backend remote.Backend, body []ir.Stmt) {
	device := &gpu.Region{File: hostFile{k}, Dialect: gpu.Dialect(backend), Target: k.Target, IgnoreCost: k.IgnoreCost}
	device.Define(body)
	k.params = append(ir.ReadFirst(body).Sorted(), k.team)
	p := k.startFunction(body)
	device.Team, p.Fail, p.Other = "(struct heddle_team *)"+p.Name(k.team), gpu.Abandon, func(s ir.Stmt) { device.Stmt(p, s) }
	name := k.define(p, "kernel", parameters(p, k.params, nil))
	device.Declare(p)
	k.name = k.finish(p, name, k.params, body)
}

// forRanks writes the function that all ranks run, and the one through which the others come to it.
func (k *kernel) forRanks(trace string, body []ir.Stmt) {
	if k.measures == nil {
		k.measures = map[string]string{}
	}
	clear(k.defined) // ranks know a region by the hash of its text, which must hold all that it calls
	start := k.top.Len()
	k.ranks = &mpi.Region{File: hostFile{k}, IgnoreCost: k.IgnoreCost, Measures: k.measures}
	body = k.ranks.Outline(body)
	reads := ir.ReadFirst(body)
	reads[k.team], reads[k.frame] = true, true
	k.params = reads.Sorted()
	// Each rank has its own team and buffers, but all cut their work for as many threads as rank 0 has.
	delete(reads, k.team)
	delete(reads, k.frame)
	reads[k.shared], reads[k.worker] = true, true
	for buffer, offset := range k.offsets {
		delete(reads, buffer)
		reads[offset] = true
	}
	k.ranks.Service(reads.Sorted())

	p := k.startFunction(body)
	k.ranks.Team, p.Fail, p.Other = "(struct heddle_team *)"+p.Name(k.team), mpi.Abandon, func(s ir.Stmt) { k.ranks.Stmt(p, s, p.Name(k.frame)) }
	name := k.define(p, "kernel", parameters(p, k.params, nil))
	k.ranks.Declare(p)
	k.name = k.finish(p, name, k.params, body)
	k.ranks.Serve(k.top.String()[start:], func(p *cprint.Printer) {
		workers := p.Name(k.plan.Workers)
		p.Line("struct heddle_team team;")
		if k.features != nil {
			p.Line("__builtin_cpu_init();")
			p.Line("if (!(%s)) return 0;", k.available())
		}
		k.enter(p, "&"+trace)
		p.Spell(k.plan.Workers, workers)
		p.Line("%s;", k.call(p))
		p.Line("heddle_leave(&team);")
		p.Line("return 1;")
	})
}

// remoteTest returns what a region's attempt asks of the runtime for devices or ranks, ending in &&; or "".
func (w *Writer) remoteTest(r *Region) string {
	w.remote = cmp.Or(r.Remote, r.YieldsTo, w.remote)
	possible := gpu.Possible
	if w.remote == remote.MPI {
		possible = mpi.Possible
	}
	switch {
	case r.Remote != "":
		return possible + " && "
	case r.YieldsTo == "":
		return ""
	case w.IgnoreCost:
		return "!" + possible + " && "
	}
	wants := &ir.Intrinsic{Name: gpu.Wants, Args: []ir.Expr{r.Plans[0].Work}, T: ir.I32}
	return w.test(r.Site, "keeps", "static", append(slices.Clip(r.Guard.Setup), &ir.Assume{Cond: ir.Prefix(ir.Not, wants)})) + " && "
}

// hostFile implements gpu.File and mpi.File.
type hostFile struct{ k *kernel }

func (f hostFile) Name(kind string) string  { return f.k.Writer.name(kind) }
func (f hostFile) Add(text string)          { f.k.top.WriteString(text) }
func (f hostFile) Printer() *cprint.Printer { return f.k.printer() }

func (f hostFile) Start(body []ir.Stmt) *cprint.Printer { return f.k.startFunction(body) }

func (f hostFile) Function(kind string, body []ir.Stmt) (string, []*ir.Var) {
	return f.k.function(kind, body)
}

// teamRuntime returns all the C that the regions of `heddle cc` need ahead of them.
func (w *Writer) teamRuntime() string {
	text := runtime.Team() + runtime.Kernel
	if w.Light {
		text = runtime.ForLight + text
	}
	switch {
	case w.MPILibrary != "":
		return text + runtime.Ranks() + mpi.Starter(w.MPILibrary)
	case w.remote == remote.MPI:
		return text + runtime.Ranks()
	case w.remote != "":
		return text + runtime.Device(string(w.remote)) + gpu.Constructor(w.IgnoreCost)
	}
	return text
}
