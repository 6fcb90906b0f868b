// Package remote holds what the back ends for devices and for ranks have in common. Both run a region on workers with
// memory of their own, and describe its arrays to their runtimes in one way.
package remote

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"heddle/internal/backend/cprint"
	"heddle/internal/model"
	"heddle/internal/plan"
)

// Backend names such a back end. The one for threads alone is "".
type Backend string

// The back ends.
const (
	CUDA   Backend = "cuda"
	OpenCL Backend = "opencl"
	MPI    Backend = "mpi"
)

// Arrays are those of one region, in the order in which its runtime knows them.
type Arrays []plan.RemoteArray

// Index returns the place of an array, or -1.
func (arrays Arrays) Index(array *model.Array) int {
	return slices.IndexFunc(arrays, func(a plan.RemoteArray) bool { return a.Array == array })
}

// Declare writes the variable that Describe fills.
func (arrays Arrays) Declare(p *cprint.Printer) {
	p.Line("struct heddle_array arrays[%d] = {{0}};", max(len(arrays), 1))
}

// Describe writes where each array lies, and all that the region does with it.
func (arrays Arrays) Describe(p *cprint.Printer) {
	for n, a := range arrays {
		p.Line("heddle_describe(&arrays[%d], %s, %d, %s);", n, p.Expr(a.Root), a.Array.T.Size, Flags(map[string]bool{
			"heddle_temporary": a.Temporary, "heddle_sure_ends": a.Sure, "heddle_exact_writes": a.Exact, "heddle_buffer": a.Array.IsBuffer(),
			"heddle_row_table": slices.ContainsFunc(arrays, func(rows plan.RemoteArray) bool { return rows.Array.Table() == a.Array }),
		}))
		for _, step := range a.Steps {
			p.Line("heddle_add_dim(&arrays[%d], %s, %d, %d);", n, p.Expr(step.Stride), step.Offset, Flag(step.Table))
		}
		bounds(p, fmt.Sprintf("arrays[%d].whole", n), a.Use)
	}
}

// Fill writes uses into the variable `uses`, which holds zeros.
func (arrays Arrays) Fill(p *cprint.Printer, uses []model.Use) {
	for n, use := range uses {
		p.Line("uses[%d].array = %d;", n, arrays.Index(use.Array))
		bounds(p, fmt.Sprintf("uses[%d]", n), use)
	}
}

// Pass writes the call of an entry that takes uses. It must start a block.
func (arrays Arrays) Pass(p *cprint.Printer, entry string, uses []model.Use) {
	p.Line("struct heddle_use uses[%d];", max(len(uses), 1))
	p.Line("__builtin_memset(uses, 0, sizeof uses);")
	arrays.Fill(p, uses)
	p.Line("if (!%s(uses, %d)) return 0;", entry, len(uses))
}

func bounds(p *cprint.Printer, to string, use model.Use) {
	if use.Reads {
		p.Line("%s.reads = 1;", to)
	}
	for n, box := range []model.Box{use.Touched, use.Written, use.Filled} {
		for d, r := range box {
			p.Line("heddle_bound(&%s.%s, %d, %s, %s);", to, []string{"touched", "written", "filled"}[n], d, p.Expr(r.Lo), p.Expr(r.Hi))
		}
	}
}

// Flag returns a truth value as C has it.
func Flag(set bool) int { return map[bool]int{true: 1}[set] }

// Flags returns the union of the runtime's flags that are set.
func Flags(set map[string]bool) string {
	maps.DeleteFunc(set, func(_ string, on bool) bool { return !on })
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(set)), " | "), "0")
}
