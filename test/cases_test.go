package test

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"testing"

	"heddle/internal/report"
	"heddle/internal/testkit"
)

// TestCases runs the programs in testdata/cases. Each has one loop of a kind that
// trips parallelizers, and must print what the plain compiler's build prints.
// A comment on the loop says what else must hold under --reassociate:
//
//	expect: parallel   explain calls it parallel, and it runs on threads
//	expect: serial     it is dependent, or its guard fails
//	expect: any        nothing
func TestCases(t *testing.T) {
	eachProgram(t, "cases", func(t *testing.T, file string) {
		build := testkit.Build{Source: file, Options: []string{"--ignore-cost"}, Flags: []string{"-O2", "-ffp-contract=off"}}
		for _, route := range []testkit.Route{testkit.CC, testkit.Parallelize} {
			t.Run(string(route), func(t *testing.T) {
				if _, err := build.Compare(route); err != nil {
					t.Error(err)
				}
			})
		}
		t.Run("mark", func(t *testing.T) { checkMark(t, build) })
	})
}

var markPattern = regexp.MustCompile(`expect: (parallel|serial|any)\b`)

func readMark(t *testing.T, file string) (mark string, line int) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	at := markPattern.FindSubmatchIndex(text)
	if at == nil {
		t.Fatal("no loop is marked")
	}
	return string(text[at[2]:at[3]]), 1 + bytes.Count(text[:at[0]], []byte("\n"))
}

func checkMark(t *testing.T, build testkit.Build) {
	mark, line := readMark(t, build.Source)
	build.Options = append(slices.Clone(build.Options), "--reassociate")
	loops, err := build.Explain()
	if err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(loops, func(l report.Loop) bool { return l.Line == line })
	if i < 0 {
		t.Fatalf("explain has no loop on line %d", line)
	}
	switch loop := loops[i]; {
	case mark == "parallel" && !loop.Parallel:
		t.Errorf("line %d is not parallel: %+v", line, loop)
	case mark == "parallel" && !ranOnThreads(t, build, line):
		t.Errorf("line %d did not run on threads", line)
	case mark == "serial" && loop.Independent == report.Independent:
		t.Errorf("line %d is called independent: %+v", line, loop)
	case mark == "serial" && loop.Independent == report.Checked && ranOnThreads(t, build, line):
		t.Errorf("the guard of line %d passed", line)
	}
}

func ranOnThreads(t *testing.T, build testkit.Build, line int) bool {
	program, err := build.Compile(testkit.CC, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	_, trace, err := program.Run(2)
	if err != nil {
		t.Fatal(err)
	}
	return trace.Threaded().Covers(line)
}
