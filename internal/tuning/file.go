// Package tuning holds what `heddle tune` found: the knobs of each region, on each device. docs/tuning.md describes the file.
package tuning

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"heddle/internal/plan"
	"heddle/internal/source"
)

const version = 1

// Portable is the device of an entry that serves all devices.
const Portable = "portable"

// File is a tuning file.
type File struct {
	Version int     `json:"heddle_tuning"`
	Entries []Entry `json:"entries"`
}

// Entry is the choice for one region on one device.
type Entry struct {
	// Key is a hash of the region's back end, function and text.
	Key     string `json:"key"`
	Device  string `json:"device"`
	Backend string `json:"backend"`
	// The place is for readers, and to notice a stale entry.
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function"`
	// Knobs are those that differ from heddle's own choice.
	Knobs plan.Knobs `json:"knobs"`
	// Seconds is the region's time under heddle's own choice.
	Seconds float64 `json:"seconds,omitzero"`
	Trials  []Trial `json:"trials,omitempty"`
}

// Trial is a setting that was timed.
type Trial struct {
	Knobs plan.Knobs `json:"knobs"`
	// Time is relative to that of heddle's own choice, measured beside it.
	Time float64 `json:"time"`
}

// Time returns that of a setting, if it was tried.
func (e Entry) Time(knobs plan.Knobs) (float64, bool) {
	if at := slices.IndexFunc(e.Trials, func(t Trial) bool { return maps.Equal(t.Knobs, knobs) }); at >= 0 {
		return e.Trials[at].Time, true
	}
	return 1, len(knobs) == 0
}

// Record adds a trial, in place of any with its knobs.
func (e *Entry) Record(t Trial) {
	e.Trials = append(slices.DeleteFunc(slices.Clone(e.Trials), func(old Trial) bool { return maps.Equal(old.Knobs, t.Knobs) }), t)
}

// Read reads a file, and says where it is damaged.
func Read(path string) (*File, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	var f File
	err = json.Unmarshal(text, &f, jsontext.AllowInvalidUTF8(true))
	offset := int64(0)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset = syntax.ByteOffset
	} else if meaning, ok := errors.AsType[*json.SemanticError](err); ok {
		offset, err = meaning.ByteOffset, fmt.Errorf("%s has the wrong kind of value", cmp.Or(meaning.JSONPointer, "its top level"))
	}
	switch {
	case f.Version > version:
		return nil, fmt.Errorf("%s: a later heddle wrote this tuning file, in format %d", path, f.Version)
	case err != nil:
		return nil, fmt.Errorf("%s:%d: the tuning file is damaged: %w", path, 1+bytes.Count(text[:min(offset, int64(len(text)))], []byte("\n")), err)
	case f.Version != version:
		return nil, fmt.Errorf("%s is no tuning file: it lacks \"heddle_tuning\": %d", path, version)
	}
	for n, e := range f.Entries {
		if err := e.check(); err != nil {
			return nil, fmt.Errorf("%s: entry %d, for %s:%d, is damaged: %w", path, n+1, e.File, e.Line, err)
		}
	}
	return &f, nil
}

func (e Entry) check() error {
	if e.Key == "" || e.Device == "" {
		return errors.New("it lacks a key or a device")
	}
	for _, t := range e.Trials {
		if !(t.Time > 0) {
			return errors.New("a trial has no time")
		}
		if err := t.Knobs.Check(); err != nil {
			return err
		}
	}
	return e.Knobs.Check()
}

// ReadOrStart is Read, with an empty file in place of a missing one.
func ReadOrStart(path string) (*File, error) {
	f, err := Read(path)
	if errors.Is(err, os.ErrNotExist) {
		return &File{}, source.CheckDirectory(path)
	}
	return f, err
}

// Write replaces a file, atomically.
func (f *File) Write(path string) error {
	f.Version = version
	slices.SortStableFunc(f.Entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Device, b.Device))
	})
	text, err := json.Marshal(f, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return source.Replace(path, append(text, '\n'))
}

// Find returns the entry for a region and a device, or nil.
func (f *File) Find(key, device string) *Entry {
	if at := slices.IndexFunc(f.Entries, func(e Entry) bool { return e.Key == key && e.Device == device }); at >= 0 {
		return &f.Entries[at]
	}
	return nil
}

// Merge adds entries. Each replaces any for its region and device, but keeps that one's other trials.
func (f *File) Merge(entries ...Entry) {
	for _, e := range entries {
		old := f.Find(e.Key, e.Device)
		if old == nil {
			f.Entries = append(f.Entries, e)
			continue
		}
		for _, t := range e.Trials {
			old.Record(t)
		}
		e.Trials = old.Trials
		*old = e
	}
}

// For returns the entries that a build for a device uses, by their keys. A portable one comes before the device's own.
func (f *File) For(device string) map[string]Entry {
	chosen := map[string]Entry{}
	for _, e := range f.Entries {
		if e.Trials = nil; e.Device == Portable || e.Device == device && chosen[e.Key].Device != Portable {
			chosen[e.Key] = e
		}
	}
	return chosen
}
