package measure

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"heddle/internal/report"
)

func TestAttribute(t *testing.T) {
	because := func(code string) []report.Reason { return []report.Reason{{Code: code}} }
	s := sources{"/a.c": {File: "a.c", Loops: []report.Loop{
		{Line: 1, EndLine: 20, Independent: report.Dependent, Reasons: because("time-loop")},
		{Line: 2, EndLine: 9, Independent: report.Dependent, Reasons: because("call")},
		{Line: 3, EndLine: 4, Independent: report.Independent, Reasons: append(because("independent"), because("too-small")...)},
		{Line: 10, EndLine: 12, Parallel: true},
	}}}
	at := func(line int) frame { return frame{function: "step_", file: "/a.c", line: line} }
	region, library := frame{function: "heddle_run_3"}, frame{object: "/lib/libgomp.so.1"}
	u := usage{systemSeconds: 3, faults: 1000, pageBytes: 4096, peakBytes: 40960, stacks: []stack{
		{seconds: 4, frames: []frame{{function: "exp"}, at(4)}},
		{seconds: 2, frames: []frame{at(8)}},
		{seconds: 1, frames: []frame{at(11)}},
		{seconds: 0.5, frames: []frame{at(15)}},
		{seconds: 1.5, frames: []frame{{function: "heddle_work_1"}, library, region, at(10)}},
		{seconds: 0.25, frames: []frame{library, region, at(10)}},
		{seconds: 0.125, frames: []frame{{function: "memset"}, at(30)}},
	}}
	p := report.Profile{Seconds: 12, Workers: 3, Regions: []report.Region{{Seconds: 1.75}}}
	s.attribute(&p, u)
	got := map[string]float64{}
	for _, loop := range p.Serial {
		got[loop.Reason.Code] = loop.Seconds
	}
	for _, other := range p.Other {
		got[other.Code] = other.Seconds
	}
	want := map[string]float64{"call": 6, "too-small": 4, "declined": 1, "time-loop": 0.5, "barrier": 0.25, "outside-loops": 0.125, "page-faults": 3, "asleep": 2.625}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if p.Serial[0].SpeedUp != 1.5 || !strings.Contains(p.Other[0].Help, "MALLOC_TRIM_THRESHOLD_=1073741824 MALLOC_MMAP_THRESHOLD_=") {
		t.Errorf("the first loop is %+v, and the first other time %+v", p.Serial[0], p.Other[0])
	}
}
