package openmp

import (
	"cmp"
	"slices"

	"heddle/internal/backend/cprint"
	"heddle/internal/backend/gpu"
	"heddle/internal/ir"
	"heddle/runtime"
)

// offload makes a kernel the host's side of a plan for a device.
func (k *kernel) offload(dialect gpu.Dialect, body []ir.Stmt) {
	k.device = &gpu.Region{File: hostFile{k}, Dialect: dialect, Target: k.Target, IgnoreCost: k.IgnoreCost}
	k.device.Define(body)
}

// deviceTest returns what a region's attempt asks of the device runtime, ending in &&; or "".
func (w *Writer) deviceTest(r *Region) string {
	w.device = cmp.Or(r.Device, r.YieldsTo, w.device)
	switch {
	case r.Device != "":
		return gpu.Possible + " && "
	case r.YieldsTo == "":
		return ""
	case w.IgnoreCost:
		return "!" + gpu.Possible + " && "
	}
	wants := &ir.Intrinsic{Name: gpu.Wants, Args: []ir.Expr{r.Plans[0].Work}, T: ir.I32}
	return w.test(r.Site, "keeps", "static", append(slices.Clip(r.Guard.Setup), &ir.Assume{Cond: ir.Prefix(ir.Not, wants)})) + " && "
}

// hostFile implements gpu.File.
type hostFile struct{ k *kernel }

func (f hostFile) Name(kind string) string { return f.k.Writer.name(kind) }
func (f hostFile) Add(text string)         { f.k.top.WriteString(text) }

func (f hostFile) Start(body []ir.Stmt) *cprint.Printer { return f.k.startFunction(body) }

// teamRuntime returns all the C that the regions of `heddle cc` need ahead of them.
func (w *Writer) teamRuntime() string {
	if w.device == "" {
		return runtime.Team() + runtime.Kernel
	}
	return runtime.Team() + runtime.Kernel + runtime.Device(string(w.device)) + gpu.Constructor(w.IgnoreCost)
}
