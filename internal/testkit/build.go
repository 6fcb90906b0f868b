package testkit

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Route is a way from source to program.
type Route string

// The routes.
const (
	Plain       Route = "plain"       // the compiler alone
	CC          Route = "cc"          // heddle cc, or heddle fc
	Parallelize Route = "parallelize" // heddle parallelize, then the compiler with -fopenmp or -fopenacc
)

// Build says how to make a program from one file, whose extension tells C from Fortran.
type Build struct {
	Source   string
	Compiler string   // GCC or GFortran if empty
	Options  []string // heddle's
	Flags    []string // the compiler's
	Link     []string // more objects, sources and libraries; -lm is always added
}

func (b Build) isFortran() bool {
	return strings.HasPrefix(strings.ToLower(filepath.Ext(b.Source)), ".f")
}

func (b Build) compiler() string {
	if b.isFortran() {
		return cmp.Or(b.Compiler, GFortran)
	}
	return cmp.Or(b.Compiler, GCC)
}

// Command returns the command of heddle that a route takes.
func (b Build) Command(route Route) string {
	if route == CC && b.isFortran() {
		return "fc"
	}
	return string(route)
}

// Setting returns the variable, with its value, that gives heddle the compiler.
func (b Build) Setting() string {
	return "HEDDLE_" + strings.ToUpper(b.Command(CC)) + "=" + b.compiler()
}

// Compile makes the program in dir. The route Parallelize leaves the rewritten
// source beside it, with the source's extension added to its name.
func (b Build) Compile(route Route, dir string) (Program, error) {
	path, err := filepath.Abs(filepath.Join(dir, string(route)))
	if err != nil {
		return "", err
	}
	if b.isFortran() {
		stale, _ := filepath.Glob(filepath.Join(dir, "*.mod")) // the pattern is well formed
		for _, module := range stale {
			if err := os.Remove(module); err != nil {
				return "", err
			}
		}
		b.Flags = slices.Concat(b.Flags, []string{"-J", dir}) // or module files would go to the working directory
	}
	args := func(source ...string) []string {
		return slices.Concat(b.Flags, source, b.Link, []string{"-lm", "-o", path})
	}
	switch route {
	case Plain:
		_, err = tool("", nil, b.compiler(), args(b.Source)...)
	case CC:
		_, err = b.heddle(slices.Concat([]string{b.Command(route)}, b.Options, args(b.Source))...)
	case Parallelize:
		rewritten := path + filepath.Ext(b.Source)
		_, err = b.heddle(slices.Concat([]string{"parallelize"}, b.Options, []string{b.Source, "-o", rewritten, "--"}, b.Flags)...)
		if err == nil {
			_, err = tool("", nil, b.compiler(), args(append(b.DirectiveFlags(), rewritten)...)...)
		}
	}
	return Program(path), err
}

// DirectiveFlags returns the further flags with which the output of parallelize is built.
func (b Build) DirectiveFlags() []string {
	if !b.isFortran() {
		return []string{"-fopenmp", "-iquote", filepath.Dir(b.Source)}
	}
	flag := "-fopenmp"
	if slices.Contains(b.Options, "--backend=openacc") {
		flag = "-fopenacc"
	}
	return []string{flag, "-foffload=disable", "-I", filepath.Dir(b.Source)}
}

// Reference builds the program without heddle and runs it.
func (b Build) Reference(dir string) (Outcome, error) {
	program, err := b.Compile(Plain, dir)
	if err != nil {
		return Outcome{}, err
	}
	outcome, _, err := program.Run(1)
	return outcome, err
}

// Compare builds the program without heddle and by the route, and checks that
// both do the same. It returns the trace of the run with the most threads.
func (b Build) Compare(route Route) (trace Trace, err error) {
	dir, err := os.MkdirTemp("", "heddle-compare-")
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(dir)) }()
	want, err := b.Reference(dir)
	if err != nil {
		return nil, fmt.Errorf("without heddle: %w", err)
	}
	program, err := b.Compile(route, dir)
	if err != nil {
		return nil, err
	}
	return program.Check(want)
}
