package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"heddle/internal/ir"
	"heddle/internal/model"
)

// Machine describes the processor that a plan is for.
type Machine struct {
	VectorBytes, Registers int
	// The sizes of one core's data caches.
	FirstCacheKiB, SecondCacheKiB int
}

const lineBytes = 64 // of a cache

// Knobs holds sizes by name.
type Knobs map[string]int

// A knob is a size that a plan chooses. Any value in its range gives the same results.
type knob struct {
	name        string
	least, most int
	usual       func(Machine) int
	// small stands in for it where cost is ignored, so that small inputs have several tiles too.
	small int
}

func always(n int) func(Machine) int { return func(Machine) int { return n } }

var (
	chunkWork    = &knob{"chunk-work", 1, 1 << 30, always(20_000), 0}
	chunksInTurn = &knob{"chunks-in-turn", 0, 1, always(0), 0} // rather than an even range for each thread

	blockRows    = &knob{"block-rows", 1, 12, always(6), 0}
	blockVectors = &knob{"block-vectors", 1, 8, func(m Machine) int { return m.Registers / 8 }, 0}
	// The rows of a block fill about a third of the first cache, and the columns half of the second.
	packedDepth    = &knob{"packed-depth", 1, 4096, func(m Machine) int { return 8 * m.FirstCacheKiB }, 0}
	packedKiB      = &knob{"packed-kib", 1, 1 << 16, func(m Machine) int { return m.SecondCacheKiB / 2 }, 0}
	tilesPerWorker = &knob{"tiles-per-worker", 1, 64, always(4), 0}
	panelWidth     = &knob{"panel-width", 1, 1024, always(48), 5}
	tableSide      = &knob{"table-side", 1, 1024, always(96), 12}

	jammedRows     = &knob{"jammed-rows", 1, 16, always(8), 0} // hides the latency of one addition
	laneVectors    = &knob{"lane-vectors", 1, 8, always(4), 0}
	maskedVectors  = &knob{"masked-vectors", 1, 8, func(m Machine) int { return 3 - m.VectorBytes/64 }, 0} // narrow vectors need more to hide latency
	streamedLanes  = &knob{"streamed-lanes", 1, 4096, always(1024), 0}                                     // long enough runs of memory for the prefetcher
	streamedRows   = &knob{"streamed-rows", 1, 16, always(4), 0}                                           // that one pass over them takes in
	revisitedLanes = &knob{"revisited-lanes", 1, 4096, always(64), 0}                                      // where a second inner loop should find the strip in the cache

	// This is for the points in flight. Where the second cache is small, narrower bands would cost more than reading from the third.
	cachedKiB  = &knob{"cached-kib", 1, 1 << 20, func(m Machine) int { return max(m.SecondCacheKiB, 1024) * 3 / 5 }, 0}
	stripKiB   = &knob{"strip-kib", 1, 1 << 20, func(m Machine) int { return m.FirstCacheKiB / 4 }, 0}  // that one stage works through in its turn
	bandKiB    = &knob{"band-kib", 1, 1 << 20, func(m Machine) int { return m.SecondCacheKiB / 32 }, 0} // of a plane, beyond which it is cut into bands
	stepsInRun = &knob{"steps-in-run", 1, 1024, always(16), 0}

	chainedKiB = &knob{"chained-kib", 1, 1 << 20, func(m Machine) int { return 2 * m.SecondCacheKiB }, 1} // of a matrix that several nests use in turn

	waveRows    = &knob{"wave-rows", 1, 4096, always(64), 8}
	waveColumns = &knob{"wave-columns", 1, 1 << 16, always(192), 8}
	rowsInStep  = &knob{"rows-in-step", 1, 8, always(4), 0}

	turnedVectors = &knob{"turned-vectors", 1, 16, always(4), 1} // of rows in a transposed block
	turnedSteps   = &knob{"turned-steps", 1, 8, always(2), 1}    // of 16 columns in one

	groupThreads = &knob{"group-threads", 1, 1024, always(256), 0} // of a kernel without loops
	foldParts    = &knob{"fold-parts", 1, 1 << 24, always(1 << 15), 0}
	tileSide     = &knob{"tile-side", 1, 32, always(16), 0} // in threads, of a product's tile on a device
	threadSide   = &knob{"thread-side", 1, 8, always(4), 0} // in elements, of what one of those threads holds

	stripTerms  = &knob{"strip-terms", 1, 1024, always(64), 0}
	foldedTerms = &knob{"folded-terms", 1, 1 << 20, func(m Machine) int { return 16 * m.SecondCacheKiB }, 0}
)

// A switch is a knob that turns a transformation off at 0. It has the code of that one's note as its name.
func newSwitch(code string) *knob { return &knob{code, 0, 1, always(1), 0} }

var (
	useBlocks, useTables, usePanels                   = newSwitch("register-block"), newSwitch("tiled-table"), newSwitch("panels")
	useTimeTiles, useWavefront, useBoundary, useLanes = newSwitch("time-tiles"), newSwitch("wavefront"), newSwitch("boundary"), newSwitch("lanes")
	useFusion, usePipeline, useChain                  = newSwitch("fusion"), newSwitch("pipeline"), newSwitch("chain")

	switches = []*knob{useBlocks, useTables, usePanels, useTimeTiles, useWavefront, useBoundary, useLanes, useFusion, usePipeline, useChain}
)

var knobs = append([]*knob{
	chunksInTurn,
	chunkWork, blockRows, blockVectors, packedDepth, packedKiB, tilesPerWorker, tableSide, panelWidth,
	jammedRows, laneVectors, maskedVectors, streamedLanes, streamedRows, revisitedLanes,
	cachedKiB, stripKiB, bandKiB, stepsInRun, chainedKiB, waveRows, waveColumns, rowsInStep, turnedVectors, turnedSteps, stripTerms, foldedTerms,
	groupThreads, foldParts, tileSide, threadSide,
}, switches...)

// KnobNames returns the names of all knobs.
func KnobNames() (names []string) {
	for _, k := range knobs {
		names = append(names, k.name)
	}
	return names
}

// String returns them as --knob takes them.
func (given Knobs) String() string {
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		settings = append(settings, fmt.Sprint(name, "=", given[name]))
	}
	return strings.Join(settings, ",")
}

// Check returns an error if a name is no knob's, or a value is out of its range.
func (given Knobs) Check() error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		at := slices.Index(KnobNames(), name)
		if at < 0 {
			return fmt.Errorf("there is no knob %q; the knobs are %s", name, strings.Join(KnobNames(), ", "))
		}
		if k := knobs[at]; given[name] < k.least || given[name] > k.most {
			return fmt.Errorf("the knob %s takes %d to %d", name, k.least, k.most)
		}
	}
	return nil
}

// size returns the setting of a knob, and records it for the loop at hand.
func (p *planner) size(k *knob) int {
	n, given := p.given[k.name]
	switch {
	case given:
	case p.IgnoreCost && k.small > 0:
		n = k.small
	default:
		n = min(max(k.usual(p.Machine), k.least), k.most)
	}
	p.consulted[k.name] = n
	return n
}

func (p *planner) allows(k *knob) bool {
	n, given := p.given[k.name]
	return n > 0 || !given
}

// switched returns a strategy that a switch can turn off.
func switched(k *knob, try strategy) strategy {
	return func(p *planner, s *model.Scope, loop *ir.For) []ir.Stmt {
		if !p.allows(k) {
			return nil
		}
		return try(p, s, loop)
	}
}

// Setting is a knob that a plan used.
type Setting struct {
	Name               string
	Value, Least, Most int
}

// Settings returns the knobs that shaped a plan, with its switches last. It leaves out those that would regroup a sum.
func (p *Plan) Settings(reassociate bool) (settings []Setting) {
	used := Knobs{}
	for _, own := range p.Knobs {
		for name, value := range own {
			used[name] = max(used[name], value)
		}
	}
	for _, notes := range p.Notes {
		for _, note := range notes {
			if slices.ContainsFunc(switches, func(k *knob) bool { return k.name == note.Code }) {
				used[note.Code] = 1
			}
		}
	}
	for _, k := range knobs {
		if value, ok := used[k.name]; ok && (!reassociate || k != chunkWork && k != foldParts) {
			settings = append(settings, Setting{k.name, value, k.least, k.most})
		}
	}
	return settings
}
