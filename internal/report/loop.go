package report

import "strings"

// Independence says whether a loop's iterations may run in any order.
type Independence string

// The verdicts on independence.
const (
	Independent Independence = "yes"
	Checked     Independence = "checked" // under a run-time guard
	Dependent   Independence = "no"
)

// Loop is the verdict on one loop of the user's file.
type Loop struct {
	File        string       `json:"file"`
	Line        int          `json:"line"`
	EndLine     int          `json:"end_line"`
	Function    string       `json:"function"`
	Independent Independence `json:"independent"`
	Parallel    bool         `json:"parallel"`
	Reasons     []Reason     `json:"reasons"`
	// Knobs are the sizes that its plan chose, by name.
	Knobs map[string]int `json:"knobs,omitempty"`
}

// Reason is one fact behind a verdict.
type Reason struct {
	Code    string  `json:"code"`
	Message string  `json:"message"`
	Lines   []int   `json:"lines"`            // the lines involved in the loop's own file
	Places  []Place `json:"places,omitempty"` // what happens on each line involved, in any file
	Help    string  `json:"help,omitempty"`   // what would free the loop
}

// IsWarning reports whether it is about a fault in the user's own directive.
func (r Reason) IsWarning() bool { return strings.HasPrefix(r.Code, "directive-") }

// Place is a line that a reason points to.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Note string `json:"note"`
}
