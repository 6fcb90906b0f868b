package main

import (
	"fmt"
	"math"
	"strings"
)

// A sample is what one run prints through programs/bench.h.
type sample struct {
	seconds    float64
	operations float64
	width      float64 // bytes in one operand
	bytes      float64 // the least that must cross to and from memory
	digest     string  // of the results' bits
	magnitude  float64 // the sum of their absolute values
}

func parseSample(stdout, stderr string) (sample, error) {
	var s sample
	if _, err := fmt.Sscanf(stdout, "digest %s magnitude %g\n", &s.digest, &s.magnitude); err != nil {
		return s, fmt.Errorf("no digest in the output %q", stdout)
	}
	for line := range strings.Lines(stderr) { // a runtime may print warnings too
		_, err := fmt.Sscanf(line, "seconds %g operations %g width %g bytes %g\n", &s.seconds, &s.operations, &s.width, &s.bytes)
		if err == nil && s.seconds > 0 {
			return s, nil
		}
	}
	return s, fmt.Errorf("no time in the output %q", stderr)
}

// near reports whether got is within a relative tolerance of want. A NaN is near nothing.
func near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*math.Abs(want)
}
