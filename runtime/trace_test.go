package runtime_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"heddle/internal/testkit"
	"heddle/runtime"
)

func checkTrace(t *testing.T, path string, want ...testkit.Region) {
	t.Helper()
	var got []testkit.Region
	for line := range strings.Lines(readFile(t, path)) {
		var entry struct {
			testkit.Region
			Seconds *float64 `json:"seconds"`
			Moved   *int     `json:"bytes_moved"`
			Peak    *int     `json:"peak_device_bytes"`
		}
		err := json.Unmarshal([]byte(line), &entry)
		if err != nil || !utf8.ValidString(line) || entry.Seconds == nil || entry.Moved == nil || entry.Peak == nil {
			t.Fatalf("malformed line %q: %v", line, err)
		}
		got = append(got, entry.Region)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the trace is\n%+v, want\n%+v", got, want)
	}
}

func TestTrace(t *testing.T) {
	t.Parallel()
	program := compile(t, testkit.GCC, "-O2", paste(t, runtime.Team(), "trace.c"))

	for name, file := range map[string]string{
		"plain":     "dir/a.c",
		"empty":     "",
		"quotes":    "a \"b\" \\c\t\n\x01\x7f.c",
		"UTF-8":     "é€😀.c",
		"not UTF-8": "\xe9.\xc0\xaf.\xed\xa0\x80.\xf4\x90\x80\x80.\xe2\x82",
		"long":      strings.Repeat("\x01", 5000),
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := testkit.WriteFile(t, dir, "trace file", "left by an earlier run\n")
			launch{threads: 2, dir: dir, env: []string{"HEDDLE_TRACE=trace file"}}.check(t, program, file)
			decoded := string([]rune(file)) // each stray byte becomes U+FFFD
			checkTrace(t, path,
				testkit.Region{File: decoded, Line: 10, EndLine: 12, Function: "both", Ran: "serial", Calls: 2},
				testkit.Region{File: decoded, Line: 10, EndLine: 12, Function: "both", Ran: "openmp", Calls: 4},
				testkit.Region{File: "small.c", Line: 1<<31 - 1, EndLine: 1<<31 - 1, Function: "small", Ran: "serial", Calls: 1})
		})
	}

	t.Run("off", func(t *testing.T) {
		dir := t.TempDir()
		launch{threads: 2, dir: dir}.check(t, program, "a.c")
		launch{threads: 2, dir: dir, env: []string{"HEDDLE_TRACE="}}.check(t, program, "a.c")
		if files, err := os.ReadDir(dir); err != nil || len(files) > 0 {
			t.Errorf("the program left %v: %v", files, err)
		}
	})

	t.Run("unwritable", func(t *testing.T) {
		for _, path := range []string{filepath.Join(t.TempDir(), "missing", "trace"), strings.Repeat("x", 5000)} {
			got := launch{threads: 2, env: []string{"HEDDLE_TRACE=" + path}}.output(t, program, "a.c")
			if want := "HEDDLE_TRACE names a file that cannot be written\nok\n"; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}
