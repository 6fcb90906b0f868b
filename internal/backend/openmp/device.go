package openmp

import (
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
	return runtime.Team() + runtime.Kernel + runtime.Device(string(w.device))
}
