package tuning_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"heddle/internal/plan"
	"heddle/internal/tuning"
)

const firstFormat = "testdata/format1.json"

func read(t *testing.T, path string) *tuning.File {
	t.Helper()
	f, err := tuning.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// Users keep these files, so each format must go on opening whole.
func TestFirstFormatOpensWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "copy.json")
	if err := read(t, firstFormat).Write(path); err != nil {
		t.Fatal(err)
	}
	want, _ := os.ReadFile(firstFormat)
	got, _ := os.ReadFile(path)
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Error(diff)
	}
}

func TestDamage(t *testing.T) {
	whole, _ := os.ReadFile(firstFormat)
	for text, want := range map[string]string{
		string(whole[:200]): "t.json:10: the tuning file is damaged",
		"":                  "t.json:1: the tuning file is damaged",
		`{"loops": []}`:     "is no tuning file",
		`{"heddle_tuning": 2, "entries": "other"}`:                                 "a later heddle",
		strings.Replace(string(whole), `"line": 7`, `"line": "7"`, 1):              "t.json:9: the tuning file is damaged",
		strings.Replace(string(whole), `"block-rows": 4`, `"block-rows": 4000`, 1): "entry 1, for a.c:7, is damaged: the knob block-rows takes",
	} {
		path := filepath.Join(t.TempDir(), "t.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := tuning.Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func rows(n int) plan.Knobs { return plan.Knobs{"block-rows": n} }

// recorded returns an entry whose setting rows(n+1) took times[n]. Its choice is the best of those.
func recorded(key, device string, seconds float64, times ...float64) tuning.Entry {
	e := tuning.Entry{Key: key, Device: device, Seconds: seconds}
	for n, time := range times {
		e.Record(tuning.Trial{Knobs: rows(n + 1), Time: time})
		if best, _ := e.Time(e.Knobs); time < best {
			e.Knobs = rows(n + 1)
		}
	}
	return e
}

func TestPortable(t *testing.T) {
	for name, c := range map[string]struct {
		entries []tuning.Entry
		knobs   map[string]plan.Knobs
		losses  map[string]float64
	}{
		"a compromise that is best on neither; the last is timed on one only": {
			[]tuning.Entry{recorded("r", "cpu", 1, 0.5, 2, 0.55), recorded("r", "gpu", 0.01, 3, 0.8, 0.84, 0.8)},
			map[string]plan.Knobs{"r": rows(3)}, map[string]float64{"cpu": 0.1, "gpu": 0.05},
		},
		"each region goes to the device on which it matters": {
			[]tuning.Entry{
				recorded("r", "cpu", 99, 0.5, 1), recorded("r", "gpu", 1, 1.5, 0.5),
				recorded("s", "cpu", 1, 0.5, 1.5), recorded("s", "gpu", 99, 1, 0.5),
			},
			map[string]plan.Knobs{"r": rows(1), "s": rows(2)}, map[string]float64{"cpu": 0.02, "gpu": 0.02},
		},
	} {
		var f tuning.File
		f.Merge(c.entries...)
		if diff := cmp.Diff(c.losses, f.MakePortable(), cmpopts.EquateApprox(0, 1e-9)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		for key, want := range c.knobs {
			if got := f.For("a third")[key].Knobs; !cmp.Equal(got, want) || !cmp.Equal(f.For("cpu")[key].Knobs, want) {
				t.Errorf("%s: %s gets %v, want %v", name, key, got, want)
			}
		}
	}
}

func TestMergeKeepsTrials(t *testing.T) {
	var f tuning.File
	f.Merge(recorded("r", "cpu", 1, 0.5, 2), recorded("r", "gpu", 1), recorded("r", "cpu", 2, 1.1))
	want := recorded("r", "cpu", 2)
	want.Trials = []tuning.Trial{{Knobs: rows(2), Time: 2}, {Knobs: rows(1), Time: 1.1}}
	if diff := cmp.Diff([]tuning.Entry{want, recorded("r", "gpu", 1)}, f.Entries); diff != "" {
		t.Error(diff)
	}
}

func newSearch() *tuning.Search {
	return tuning.NewSearch(tuning.Entry{}, []plan.Setting{
		{Name: "packed-depth", Value: 256, Least: 1, Most: 4096}, {Name: "block-rows", Value: 6, Least: 1, Most: 12}, {Name: "lanes", Value: 1, Most: 1},
	}, &tuning.File{})
}

func TestSearchDescends(t *testing.T) {
	s, best := newSearch(), plan.Knobs{"packed-depth": 2048, "block-rows": 3, "lanes": 0}
	cost := func(knobs plan.Knobs) (time float64) {
		for name, usual := range (plan.Knobs{"packed-depth": 256, "block-rows": 6, "lanes": 1}) {
			if value, given := knobs[name]; given {
				usual = value
			}
			time += 1 + math.Abs(math.Log2(float64(usual+1)/float64(best[name]+1)))
		}
		return time
	}
	for range 10 {
		knobs := s.Next()
		s.Judge(knobs, slices.Repeat([]float64{cost(knobs)}, tuning.MostTurns), slices.Repeat([]float64{cost(nil)}, tuning.MostTurns))
	}
	if diff := cmp.Diff(best, s.Knobs); diff != "" {
		t.Error(diff)
	}
}

func TestNoiseDoesNotWin(t *testing.T) {
	even := slices.Repeat([]float64{1}, tuning.MostTurns)
	for _, c := range []struct {
		times, defaults []float64
		wins            bool
	}{
		{[]float64{0.8, 1.6, 0.8, 0.8}, []float64{1, 2, 1, 1}, true},
		{[]float64{0.9, 0.9, 0.9, 0.9}, even[:4], false}, // too few for so small a gain
		{[]float64{0.9, 0.9, 0.9, 0.9, 1.1, 0.9, 0.9, 0.9}, even, true},
		{[]float64{0.9, 0.9, 1.1, 0.9, 1.1, 0.9, 0.9, 0.9}, even, false},
		{slices.Repeat([]float64{0.99}, tuning.MostTurns), even, false},
		{even, []float64{1, 2, 2, 2, 2, 2, 2, 2}, false}, // the default was disturbed
	} {
		if s := newSearch(); s.Judge(s.Next(), c.times, c.defaults) != c.wins {
			t.Errorf("%+v is judged wrongly", c)
		}
	}
}
