package main

import (
	"fmt"
	"slices"
	"strings"
)

// The names of the tools that have a special role.
const (
	gcc    = "gcc"
	heddle = "heddle"
)

// onThreads is the default back end.
const onThreads = "openmp"

var commonFlags = []string{"-O3", "-march=native"}

// A tool is one way to compile a file.
type tool struct {
	name      string
	command   []string
	libraries []string
}

var plainGCC = tool{name: gcc, command: []string{"gcc"}}

// heddleAt returns heddle's command cc or fc.
func heddleAt(path, command, backend string) tool {
	return tool{name: heddle, command: []string{path, command, "--backend=" + backend}}
}

// with returns t with more flags.
func (t tool) with(flags ...string) tool {
	t.command = slices.Concat(t.command, flags)
	return t
}

func (t tool) commandLine(source, output string) []string {
	return slices.Concat(t.command, commonFlags, []string{source, "-o", output}, t.libraries, []string{"-lm"})
}

// chooseTools returns the tools in a comma-separated list. The first is always gcc, and heddle comes last.
func chooseTools(list string, heddleTool tool, threads int) ([]tool, error) {
	all := []tool{
		plainGCC,
		{name: "autopar", command: []string{"gcc", fmt.Sprintf("-ftree-parallelize-loops=%d", threads)}},
		{name: "polly", command: []string{"clang-22", "-mllvm", "-polly", "-mllvm", "-polly-parallel"}, libraries: []string{"-lgomp"}},
		heddleTool,
	}
	names := strings.Split(list, ",")
	for _, name := range names {
		if !slices.ContainsFunc(all, func(t tool) bool { return t.name == name }) {
			return nil, fmt.Errorf("-tools: %q is not one of heddle, gcc, autopar and polly", name)
		}
	}
	return slices.DeleteFunc(all, func(t tool) bool { return t.name != gcc && !slices.Contains(names, t.name) }), nil
}
