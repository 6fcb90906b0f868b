package report

import (
	"encoding/json"
	"io"
)

// File is what heddle found in one source file.
type File struct {
	Loops      []Loop
	Unreadable []string // the places that heddle could not read, each with its cause
	// Read returns the bytes of a file that a loop or a place names.
	Read func(name string) ([]byte, error)
}

// WriteJSON writes the verdicts as one JSON object. No list in it is null.
func WriteJSON(w io.Writer, files []File) error {
	all := struct {
		Loops      []Loop   `json:"loops"`
		Unreadable []string `json:"unreadable"`
	}{[]Loop{}, []string{}}
	for _, f := range files {
		all.Unreadable = append(all.Unreadable, f.Unreadable...)
		for _, loop := range f.Loops {
			loop.Reasons = notNil(loop.Reasons)
			for i := range loop.Reasons {
				loop.Reasons[i].Lines = notNil(loop.Reasons[i].Lines)
			}
			all.Loops = append(all.Loops, loop)
		}
	}
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	return out.Encode(all)
}

// notNil returns a copy of the list that encodes as [] when empty.
func notNil[T any](list []T) []T { return append([]T{}, list...) }
