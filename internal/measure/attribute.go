package measure

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"heddle/internal/report"
	"heddle/internal/standin"
)

// sources is what a build recorded, by the absolute names of the files.
type sources map[string]standin.Record

func pathOf(r standin.Record) string {
	if filepath.IsAbs(r.File) {
		return filepath.Clean(r.File)
	}
	return filepath.Join(r.Dir, r.File)
}

// loopsOn returns the loops that a stack is in, innermost first.
func (s sources) loopsOn(frames []frame) (loops []*report.Loop) {
	for _, f := range frames {
		all := s[f.file].Loops
		for n, loop := range slices.Backward(all) {
			if loop.Line <= f.line && f.line <= loop.EndLine && !slices.Contains(loops, &all[n]) {
				loops = append(loops, &all[n])
			}
		}
	}
	return loops
}

// owns reports whether a process ran any of the sources, and is not a shell or a launcher.
func (s sources) owns(u usage) bool {
	return slices.ContainsFunc(u.stacks, func(st stack) bool {
		return slices.ContainsFunc(st.frames, func(f frame) bool { return s[f.file].File != "" })
	})
}

var (
	generated     = regexp.MustCompile(`^heddle\d*(?:_run_|\.v)`)
	openMPLibrary = regexp.MustCompile(`/libg?omp[^/]*$`)
	fortranName   = regexp.MustCompile(`^__\w+_MOD_|_$`)
)

// lightWait is the function in which heddle's own OpenMP runtime waits for a team.
const lightWait = "help_until"

func (s stack) inRegion() bool {
	return slices.ContainsFunc(s.frames, func(f frame) bool { return generated.MatchString(f.function) })
}

// waits reports whether the thread has done its share of a region, and is at the barrier.
func (s stack) waits() bool {
	at := slices.IndexFunc(s.frames, func(f frame) bool { return openMPLibrary.MatchString(f.object) || f.function == lightWait })
	return at >= 0 && !slices.ContainsFunc(s.frames[:at], func(f frame) bool { return strings.HasPrefix(f.function, "heddle") })
}

// attribute divides the time that the trace leaves among the serial loops, and what is no loop's.
func (s sources) attribute(p *report.Profile, u usage) {
	// A loop around parallel work, such as a time loop, answers only for its own lines.
	holdsRegions := map[*report.Loop]bool{}
	for _, st := range u.stacks {
		for _, loop := range s.loopsOn(st.frames) {
			holdsRegions[loop] = holdsRegions[loop] || st.inRegion()
		}
	}
	inLoop, outside := map[*report.Loop]float64{}, map[string]float64{}
	var waiting, serial, loose float64
	for _, st := range u.stacks {
		if st.inRegion() {
			if st.waits() {
				waiting += st.seconds
			}
			continue
		}
		serial += st.seconds
		loops := s.loopsOn(st.frames)
		for n, loop := range loops {
			if n == 0 || !holdsRegions[loop] {
				inLoop[loop] += st.seconds
			}
		}
		if len(loops) == 0 && len(st.frames) > 0 {
			own := st.frames[max(slices.IndexFunc(st.frames, func(f frame) bool { return s[f.file].File != "" }), 0)]
			outside[fortranName.ReplaceAllString(own.function, "")] += st.seconds
			loose += st.seconds
		}
	}
	for loop, seconds := range inLoop {
		seconds = min(seconds, p.Seconds)
		p.Serial = append(p.Serial, report.SerialLoop{
			File: loop.File, Line: loop.Line, EndLine: loop.EndLine, Function: loop.Function,
			Seconds: seconds, SpeedUp: p.Seconds / (p.Seconds - seconds + seconds/float64(p.Workers)), Reason: whySerial(loop),
		})
	}
	slices.SortFunc(p.Serial, func(a, b report.SerialLoop) int {
		return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})

	asleep := p.Seconds - serial
	for _, r := range p.Regions {
		asleep -= r.Seconds
	}
	busiest := slices.SortedFunc(maps.Keys(outside), func(a, b string) int { return cmp.Or(cmp.Compare(outside[b], outside[a]), cmp.Compare(a, b)) })
	p.Other = slices.DeleteFunc([]report.OtherTime{
		u.systemTime(p.Seconds),
		{Code: "outside-loops", Seconds: loose, Message: "code outside any loop, mostly in " + strings.Join(busiest[:min(len(busiest), 3)], ", ")},
		{Code: "barrier", Seconds: waiting, Message: "the first thread waiting for the others, within regions"},
		{Code: "asleep", Seconds: asleep, Message: "starting, ending, asleep, or waiting for a processor, a file or another process"},
	}, func(o report.OtherTime) bool { return o.Seconds <= 0 })
	slices.SortStableFunc(p.Other, func(a, b report.OtherTime) int { return cmp.Compare(b.Seconds, a.Seconds) })
}

// whySerial returns the reason that a loop ran as it was written.
func whySerial(loop *report.Loop) report.Reason {
	if loop.Parallel {
		return report.Reason{
			Code: "declined", Lines: []int{loop.Line}, Message: "it has a parallel form, but it was too small for that or a run-time check failed",
			Help: "'heddle explain' lists the checks",
		}
	}
	reasons := slices.DeleteFunc(slices.Clone(loop.Reasons), report.Reason.IsWarning)
	if loop.Independent != report.Dependent || len(reasons) == 0 { // its first reason only says that it is independent
		return append([]report.Reason{{Code: "independent", Message: "it is independent"}}, reasons...)[len(reasons)]
	}
	return reasons[0]
}

func (u usage) systemTime(seconds float64) report.OtherTime {
	o := report.OtherTime{
		Code: "system", Seconds: u.systemSeconds,
		Message: fmt.Sprintf("in the system, on all threads, with %d page faults; this is part of the other times", u.faults),
	}
	const mostFaultsOfPage, leastShare = 2, 0.05
	if times := u.faults * u.pageBytes / max(u.peakBytes, 1); times >= mostFaultsOfPage && u.systemSeconds > leastShare*seconds {
		o.Code = "page-faults"
		o.Help = fmt.Sprintf("each page was faulted in about %d times, as when malloc returns freed arrays to the system; "+
			"run with MALLOC_TRIM_THRESHOLD_=%d MALLOC_MMAP_THRESHOLD_=%[2]d", times, (2*u.peakBytes>>30+1)<<30)
	}
	return o
}
