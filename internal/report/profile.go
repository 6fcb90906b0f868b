package report

import (
	"cmp"
	"fmt"
	"slices"
)

// Profile is where one run spent its time.
type Profile struct {
	Seconds  float64      `json:"seconds"`
	Workers  int          `json:"workers"` // threads, on all ranks
	Ceilings []Ceilings   `json:"ceilings"`
	Regions  []Region     `json:"regions"`
	Serial   []SerialLoop `json:"serial_loops"`
	Other    []OtherTime  `json:"other"`
	Notes    []string     `json:"notes"`
}

// Span is some lines of a function.
type Span struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	EndLine  int    `json:"end_line"`
	Function string `json:"function"`
}

func (s Span) String() string { return fmt.Sprintf("%s:%d in %s", s.File, s.Line, s.Function) }

// Region is all the runs of one region in one way. Its first fields are those of a line of the trace.
type Region struct {
	Span
	Ran         string  `json:"ran"`
	Calls       int64   `json:"calls"`
	Seconds     float64 `json:"seconds"`
	CopySeconds float64 `json:"copy_seconds"` // within Seconds: copies to and from a device, or messages
	// StartSeconds, within Seconds too, went on starting a device and building kernels.
	StartSeconds float64 `json:"start_seconds"`
	BytesMoved   int64   `json:"bytes_moved"`
	Operations   int64   `json:"operations"`
	Bytes        int64   `json:"bytes"`

	Estimated bool    `json:"estimated"` // its counts depend on data
	Single    bool    `json:"single_precision"`
	GFlops    float64 `json:"gflops"`
	GBytes    float64 `json:"gb_per_s"`
	// OfRoof is the least time that the ceilings allow, over its time. Bound is the ceiling that sets that.
	OfRoof float64 `json:"of_roof"`
	Bound  string  `json:"bound"`
}

// OnDevice reports whether the ceilings of a device bound it, and not the host's.
func (r Region) OnDevice() bool { return r.Ran == "cuda" || r.Ran == "opencl" }

// KernelSeconds is the time that it computed.
func (r Region) KernelSeconds() float64 { return r.Seconds - r.CopySeconds - r.StartSeconds }

// Rate fills in a region's rates, and its place under the ceilings.
func (r *Region) Rate(c Ceilings) {
	seconds := r.KernelSeconds()
	if seconds <= 0 {
		return
	}
	r.GFlops, r.GBytes = float64(r.Operations)/seconds/1e9, float64(r.Bytes)/seconds/1e9
	if len(c.Bandwidths) == 0 {
		return
	}
	if r.Single {
		c.GFlops *= 2
	}
	r.OfRoof, r.Bound = r.GFlops/c.GFlops, "arithmetic"
	if ofBandwidth := r.GBytes / c.For(r.Bytes/r.Calls).GBytes; ofBandwidth > r.OfRoof {
		r.OfRoof, r.Bound = ofBandwidth, "bandwidth"
	}
}

// Ceilings are the most that the host's threads, or a device, were seen to do.
type Ceilings struct {
	Of         string      `json:"of"`     // "host", "cuda" or "opencl"
	GFlops     float64     `json:"gflops"` // on doubles
	Bandwidths []Bandwidth `json:"bandwidths"`
}

// Bandwidth is a rate on data of one size.
type Bandwidth struct {
	Bytes  int64   `json:"bytes"`
	GBytes float64 `json:"gb_per_s"`
}

// For returns the bandwidth for a run with so much traffic. Its data is at least half of that, and may be in a cache from the last run.
func (c Ceilings) For(traffic int64) Bandwidth {
	from := max(slices.IndexFunc(append(slices.Clip(c.Bandwidths), Bandwidth{Bytes: traffic}), func(b Bandwidth) bool { return b.Bytes > traffic/2 })-1, 0)
	return slices.MaxFunc(c.Bandwidths[from:], func(a, b Bandwidth) int { return cmp.Compare(a.GBytes, b.GBytes) })
}

// SerialLoop is a loop that ran as it was written.
type SerialLoop struct {
	Span
	Seconds float64 `json:"seconds"` // with the loops and calls within it
	// SpeedUp is that of the whole run, if the workers shared this loop evenly.
	SpeedUp float64 `json:"speed_up"`
	Reason  Reason  `json:"reason"`
}

// OtherTime is time that is no loop's own.
type OtherTime struct {
	Code    string  `json:"code"`
	Seconds float64 `json:"seconds"`
	Message string  `json:"message"`
	Help    string  `json:"help,omitempty"`
}

// Sweep is the profiles of a program under several settings. A plain profile is a sweep with one point.
type Sweep struct {
	Variables []string `json:"variables"`
	// Work is the formula for how much a run does. It is "" if no variable is a size.
	Work        string       `json:"work"`
	Points      []Point      `json:"points"`
	Comparisons []Comparison `json:"comparisons"`
}

// Point is the runs under one setting of each variable.
type Point struct {
	Values []string `json:"values"`
	// Series has the settings that are not sizes.
	Series string  `json:"series"`
	Work   float64 `json:"work"`
	// Profile is that of the run with the median time.
	Profile
	Runs       []float64 `json:"runs"`
	Spread     float64   `json:"spread"`     // the range of the runs, over their median
	Throughput float64   `json:"throughput"` // work a second
}

// Comparison sets a series against the first.
type Comparison struct {
	Series  string `json:"series"`
	Against string `json:"against"`
	// Crossover is the least work from which it is the faster at every size, or 0 if it is slower at the largest.
	Crossover float64 `json:"crossover"`
	// AtLargest is the ratio of the throughputs at the largest size, and PeakToPeak that with each at its own best size.
	AtLargest  float64 `json:"at_largest"`
	PeakToPeak float64 `json:"peak_to_peak"`
}

// Series returns the points of each series, by rising work.
func (s Sweep) Series() (all [][]Point) {
	for _, p := range s.Points {
		at := slices.IndexFunc(all, func(series []Point) bool { return series[0].Series == p.Series })
		if at < 0 {
			at, all = len(all), append(all, nil)
		}
		all[at] = append(all[at], p)
	}
	for _, series := range all {
		slices.SortStableFunc(series, func(a, b Point) int { return cmp.Compare(a.Work, b.Work) })
	}
	return all
}

// Peak returns the point with the greatest throughput.
func Peak(points []Point) Point {
	return slices.MaxFunc(points, func(a, b Point) int { return cmp.Compare(a.Throughput, b.Throughput) })
}

// Compare fills in the comparisons. Each series has the same sizes.
func (s *Sweep) Compare() {
	all := s.Series()
	base := all[0]
	for _, series := range all[1:] {
		last := len(series) - 1
		c := Comparison{
			Series: series[0].Series, Against: base[0].Series,
			AtLargest: series[last].Throughput / base[last].Throughput, PeakToPeak: Peak(series).Throughput / Peak(base).Throughput,
		}
		for n := last; n >= 0 && series[n].Throughput > base[n].Throughput; n-- {
			c.Crossover = series[n].Work
		}
		s.Comparisons = append(s.Comparisons, c)
	}
}
