package report

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
)

// File is what heddle found in one source file.
type File struct {
	Name       string
	Loops      []Loop
	Unreadable []string // the places that heddle could not read, each with its cause
	// Read returns the bytes of a file that a loop or a place names.
	Read func(name string) ([]byte, error)
}

// WriteJSON writes the verdicts as one JSON object.
func WriteJSON(w io.Writer, files []File) error {
	var all struct {
		Loops      []Loop   `json:"loops"`
		Unreadable []string `json:"unreadable"`
	}
	for _, f := range files {
		all.Loops, all.Unreadable = append(all.Loops, f.Loops...), append(all.Unreadable, f.Unreadable...)
	}
	return writeJSON(w, all)
}

// writeJSON writes no null for an empty list, and U+FFFD for a byte of a name that is not UTF-8.
func writeJSON(w io.Writer, value any) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), value, json.Deterministic(true))
}
