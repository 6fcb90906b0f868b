package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"heddle/internal/driver"
	"heddle/internal/report"
)

// scriptedAnalysis does what strings in the source tell it to. Its rewrite changes
// what the program prints, so that a script can see which text was built, and
// it fails in ways that the real analysis should not.
func scriptedAnalysis(req driver.Request) (driver.Result, error) {
	read := req.Unit.Source
	if req.Goal == driver.Compile {
		read = func() ([]byte, error) { return req.Unit.Preprocess() }
	}
	text, err := read()
	if err != nil {
		return driver.Result{}, err
	}
	asks := func(word string) bool { return bytes.Contains(text, []byte(`"`+word+`"`)) }
	var result driver.Result
	switch {
	case asks("panic"):
		panic("scripted")
	case asks("overflow"):
		debug.SetMaxStack(1 << 20)
		recurse() //nolint:staticcheck // it overflows the stack
	case asks("error"):
		return result, errors.New("scripted\nsecond line")
	case asks("hang"):
		if err := os.WriteFile("started", nil, 0o600); err != nil {
			return result, err
		}
		time.Sleep(time.Minute)
	case asks("garbage"):
		result.Text = append(text, "not C\n"...)
	case asks("unreadable"):
		result.Unreadable = []string{req.Unit.File + ":1: scripted cause"}
	case asks("request"):
		var others []string
		for _, u := range req.Others {
			others = append(others, u.File)
		}
		result.Text = bytes.ReplaceAll(text, []byte(`"request"`), fmt.Appendf(nil, `"%+v %v"`, req.Options, others))
	case asks("original"):
		result.Text = bytes.ReplaceAll(text, []byte(`"original"`), []byte(`"rewritten"`))
		result.Notes = []string{req.Unit.File + ": scripted note"}
	}
	for i, line := range strings.Split(string(text), "\n") {
		if strings.Contains(line, "for (") {
			result.Loops = append(result.Loops, report.Loop{File: req.Unit.File, Line: i + 1, Function: "f", Independent: report.Dependent})
		}
	}
	return result, nil
}

func recurse() int { return recurse() + 1 } //nolint:staticcheck // it is meant to overflow
