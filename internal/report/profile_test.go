package report_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"heddle/internal/report"
)

func TestCompare(t *testing.T) {
	var sweep report.Sweep
	for n, work := range []float64{1000, 1, 10, 100} {
		for _, series := range []struct {
			name        string
			throughputs []float64
		}{{"host", []float64{2, 1, 20, 10}}, {"device", []float64{30, 2, 3, 15}}, {"slow", []float64{1, 5, 5, 5}}} {
			sweep.Points = append(sweep.Points, report.Point{Series: series.name, Work: work, Throughput: series.throughputs[n]})
		}
	}
	sweep.Compare()
	want := []report.Comparison{
		{Series: "device", Against: "host", Crossover: 100, AtLargest: 15, PeakToPeak: 1.5},
		{Series: "slow", Against: "host", AtLargest: 0.5, PeakToPeak: 0.25},
	}
	if diff := cmp.Diff(want, sweep.Comparisons); diff != "" {
		t.Error(diff)
	}
}

func TestRoofs(t *testing.T) {
	ceilings := report.Ceilings{GFlops: 100, Bandwidths: []report.Bandwidth{{Bytes: 1e3, GBytes: 400}, {Bytes: 1e6, GBytes: 100}, {Bytes: 1e9, GBytes: 20}}}
	for _, c := range []struct {
		region report.Region
		share  float64
		bound  string
	}{
		{report.Region{Calls: 1, Seconds: 1, Operations: 50e9, Bytes: 1e6}, 0.5, "arithmetic"},
		{report.Region{Calls: 1, Seconds: 1, Operations: 50e9, Bytes: 1e6, Single: true}, 0.25, "arithmetic"},
		{report.Region{Calls: 1, Seconds: 3, CopySeconds: 2, Bytes: 10e9}, 0.5, "bandwidth"},
		{report.Region{Calls: 1000, Seconds: 1, Bytes: 10e9}, 0.1, "bandwidth"}, // each call's data fits a cache
	} {
		if c.region.Rate(ceilings); c.region.OfRoof != c.share || c.region.Bound != c.bound {
			t.Errorf("got %+v, want %v of the roof for %s", c.region, c.share, c.bound)
		}
	}
}
