package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"heddle/internal/cli"
)

// The scripts have two commands: heddle itself, and `scripted`, which is heddle
// with the analysis of scripted_test.go.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"heddle":   main,
		"scripted": func() { cli.Main(scriptedAnalysis) },
	})
}

func TestScript(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HEDDLE_STRICT", "1")
			env.Setenv("HEDDLE_CC", "gcc")
			env.Setenv("HEDDLE_CACHE", filepath.Join(env.WorkDir, ".cache"))
			env.Setenv("CLANG", clang())
			env.Setenv("ROOT", root)
			env.Setenv("LC_ALL", "C")
			return nil
		},
	})
}

// clang returns the clang that scripts/packages.sh installs.
func clang() string {
	if _, err := exec.LookPath("clang-22"); err == nil {
		return "clang-22"
	}
	return "clang"
}
