// Package testkit builds C and Fortran programs with and without heddle, runs them and
// compares what they do. Its functions return errors instead of failing a test,
// so that a caller can go on to narrow a fault down.
package testkit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"heddle/internal/report"
)

// The compilers that the tests put underneath heddle.
const (
	GCC      = "gcc"
	Clang    = "clang-22"
	GFortran = "gfortran"
)

// binaryDir holds the heddle that this process built, if it built one.
var binaryDir string

// cacheDir keeps the tests' builds out of the user's cache.
var cacheDir string

// Main runs a package's tests and removes the binary that they built. Call it from TestMain.
func Main(m *testing.M) {
	cacheDir, _ = os.MkdirTemp("", "heddle-cache-") // without it nothing is cached
	m.Run()
	if err := errors.Join(os.RemoveAll(binaryDir), os.RemoveAll(cacheDir)); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

// Binary returns the heddle under test: the one that HEDDLE_TEST_BINARY names,
// or else one built from this module, once.
var Binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("HEDDLE_TEST_BINARY"); path != "" {
		if _, err := os.Stat(path); err != nil {
			return "", err
		}
		return filepath.Abs(path)
	}
	module, err := tool("", nil, "go", "env", "GOMOD")
	if err != nil {
		return "", err
	}
	root := filepath.Dir(strings.TrimSpace(module))
	// go test caches a result until a file that the test process looked at changes.
	for _, dir := range []string{"cmd", "internal", "runtime"} {
		if err := filepath.WalkDir(filepath.Join(root, dir), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return "", err
		}
	}
	if binaryDir, err = os.MkdirTemp("", "heddle-test-"); err != nil {
		return "", err
	}
	path := filepath.Join(binaryDir, "heddle")
	_, err = tool(root, nil, "go", "build", "-buildvcs=false", "-o", path, "./cmd/heddle")
	return path, err
})

// Need skips the test if a program is not installed.
func Need(t testing.TB, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not installed", program)
	}
}

// WriteFile puts text in a file in dir and returns its path.
func WriteFile(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// heddle runs the binary under test so that an internal fault is an error, not a serial build.
func (b Build) heddle(args ...string) (string, error) {
	binary, err := Binary()
	if err != nil {
		return "", err
	}
	return tool("", []string{"HEDDLE_STRICT=1", "HEDDLE_CACHE=" + cacheDir, b.Setting()}, binary, args...)
}

// Output returns what a command of heddle's prints for the source.
func (b Build) Output(command ...string) (string, error) {
	return b.heddle(slices.Concat(command, b.Options, []string{b.Source, "--"}, b.Flags)...)
}

// Explain returns heddle's verdicts on the loops of the source.
func (b Build) Explain() ([]report.Loop, error) {
	text, err := b.Output("explain", "--format=json")
	if err != nil {
		return nil, err
	}
	var verdicts struct{ Loops []report.Loop }
	if err := json.Unmarshal([]byte(text), &verdicts); err != nil {
		return nil, fmt.Errorf("reading the output of explain: %w", err)
	}
	return verdicts.Loops, nil
}
