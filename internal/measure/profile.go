package measure

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"heddle/internal/driver"
	"heddle/internal/report"
	"heddle/internal/standin"
	"heddle/runtime"
)

// Profiler builds a program so that it can be measured, runs it, and says where its time went.
type Profiler struct {
	Subject  Subject
	Options  driver.Options
	Workload Workload
	// Log gets the compiler's messages, and progress.
	Log io.Writer

	dir      string
	status   string // of the first run
	builds   map[string]*built
	ceilings map[string]report.Ceilings
}

// built is one build of the subject.
type built struct {
	program string
	sources sources
}

// build returns the program for some settings. It reuses the last build where that serves.
func (p *Profiler) build(ctx context.Context, s settings) (*built, error) {
	key := fmt.Sprint(p.Subject.shaping(s))
	if p.builds[key] != nil {
		return p.builds[key], nil
	}
	options, err := s.options(p.Options)
	if err != nil {
		return nil, err
	}
	if options.Profile, err = os.MkdirTemp(p.dir, "build"); err != nil {
		return nil, err
	}
	b := &built{sources: sources{}}
	if b.program, err = p.Subject.build(ctx, s, options, p.Log); err != nil {
		return nil, err
	}
	records, err := standin.Records(options.Profile)
	if err == nil && len(records) == 0 {
		err = errors.New("the build compiled nothing with 'heddle cc' or 'heddle fc'; it must compile the program anew, as 'make -B' does")
	}
	for _, r := range records {
		b.sources[pathOf(r)] = r
	}
	p.builds = map[string]*built{key: b} // a project's own build overwrites the last
	return b, err
}

// Files returns the sources of the last build, for a page.
func (p *Profiler) Files() (files []report.File) {
	for _, b := range p.builds {
		for _, path := range slices.Sorted(maps.Keys(b.sources)) {
			r := b.sources[path]
			files = append(files, report.File{Name: r.File, Loops: r.Loops, Read: func(string) ([]byte, error) { return os.ReadFile(path) }})
		}
	}
	return files
}

// observed is one run, whose samples and trace are in a directory.
type observed struct {
	run
	dir string
}

func (p *Profiler) observe(ctx context.Context, b *built, s settings) (o observed, err error) {
	sampler, err := p.probe(ctx, "sampler", nil, "-shared", "-fPIC", "-fno-sanitize=all")
	if err != nil {
		return o, err
	}
	if o.dir, err = os.MkdirTemp(p.dir, "run"); err != nil {
		return o, err
	}
	w, err := s.workload(p.Workload)
	if err != nil {
		return o, err
	}
	w.env = append(w.env,
		"HEDDLE_SAMPLES="+o.dir, "LD_PRELOAD="+strings.TrimSpace(os.Getenv("LD_PRELOAD")+" "+sampler),
		runtime.TraceVariable+"="+filepath.Join(o.dir, "static.trace"), // the sampler gives each process its own
		"ASAN_OPTIONS=verify_asan_link_order=0:"+os.Getenv("ASAN_OPTIONS"))
	options, err := s.options(p.Options)
	if err != nil {
		return o, err
	}
	if o.run, err = p.Subject.run(ctx, b.program, w, options); err == nil && o.crashed {
		err = o.failure()
	}
	return o, err
}

// profile reads what a run left.
func (p *Profiler) profile(ctx context.Context, b *built, o observed, workers int) (report.Profile, error) {
	profile := report.Profile{Seconds: o.elapsed.Seconds(), Workers: workers}
	if o.code != 0 {
		profile.Notes = append(profile.Notes, "the program ended with "+o.status+strings.ReplaceAll(o.lastWords(), "\n", " "))
	}
	entries, err := os.ReadDir(o.dir)
	if err != nil {
		return profile, err
	}
	var all usage
	sampled := false
	for _, entry := range entries {
		path := filepath.Join(o.dir, entry.Name())
		if filepath.Ext(path) == ".trace" {
			regions, err := readTrace(path)
			if err != nil {
				return profile, err
			}
			profile.Regions = append(profile.Regions, regions...)
			continue
		}
		u, err := readUsage(path)
		if err := cmp.Or(err, nameFrames(ctx, u.stacks)); err != nil {
			return profile, err
		}
		if sampled = true; b.sources.owns(u) {
			all = usage{all.systemSeconds + u.systemSeconds, all.faults + u.faults, u.pageBytes, all.peakBytes + u.peakBytes, append(all.stacks, u.stacks...)}
		}
	}
	const tooShort = 0.05 // seconds, to be sure of a sample
	if !sampled || all.stacks == nil && profile.Seconds > tooShort {
		profile.Notes = append(profile.Notes, "its serial code was not sampled: it may be static or stripped, block signals, only wait, or end by _exit")
	}
	profile.Regions = merged(profile.Regions)
	if err := p.rate(ctx, b, &profile); err != nil {
		return profile, err
	}
	b.sources.attribute(&profile, all)
	return profile, nil
}

// rate places each region under its roof.
func (p *Profiler) rate(ctx context.Context, b *built, profile *report.Profile) error {
	for n := range profile.Regions {
		r := &profile.Regions[n]
		for _, source := range b.sources {
			for _, c := range source.Regions {
				if c.Span == r.Span {
					r.Estimated, r.Single = c.Estimated, c.Single
				}
			}
		}
		c, err := p.ceilingsFor(ctx, *r, profile.Workers)
		if err != nil {
			return err
		}
		if r.Rate(c); !slices.ContainsFunc(profile.Ceilings, func(known report.Ceilings) bool { return known.Of == c.Of }) {
			profile.Ceilings = append(profile.Ceilings, c)
		}
		if r.OfRoof > 1 {
			profile.Notes = append(profile.Notes, fmt.Sprintf("%s is above its roof: the machine was busy as that was measured, or the compiler saved operations", r))
		}
	}
	return nil
}

func readTrace(path string) (regions []report.Region, err error) {
	text, err := os.ReadFile(path)
	for line := range bytes.Lines(text) {
		var r report.Region
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("the trace is damaged: %w", err)
		}
		regions = append(regions, r)
	}
	return regions, err
}

// merged adds up what several processes did in one region, and puts the longest first.
func merged(regions []report.Region) (sums []report.Region) {
	for _, r := range regions {
		at := slices.IndexFunc(sums, func(sum report.Region) bool { return sum.Span == r.Span && sum.Ran == r.Ran })
		if at < 0 {
			sums = append(sums, r)
			continue
		}
		sum := &sums[at]
		sum.Calls, sum.Operations, sum.Bytes, sum.BytesMoved = sum.Calls+r.Calls, sum.Operations+r.Operations, sum.Bytes+r.Bytes, sum.BytesMoved+r.BytesMoved
		sum.Seconds, sum.CopySeconds, sum.StartSeconds = sum.Seconds+r.Seconds, sum.CopySeconds+r.CopySeconds, sum.StartSeconds+r.StartSeconds
	}
	slices.SortStableFunc(sums, func(a, b report.Region) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return sums
}
