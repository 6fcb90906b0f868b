// Package measure builds a program with and without heddle, runs both, and compares them. It also profiles one.
package measure

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"heddle/internal/driver"
	"heddle/internal/front/fortran"
	"heddle/internal/standin"
	"heddle/internal/toolchain"
)

// defaultLevel is used when the user names none: a speed-up over -O0 would flatter heddle.
const defaultLevel = "-O2"

// Program is a whole program, as sources.
type Program struct {
	Units []toolchain.Unit
	// LinkFlags follow the objects on the linker's command line.
	LinkFlags []string

	// unchanged, if set, is the directory of a build whose objects serve for all but the changing files.
	unchanged string
	changing  []string
}

// withLevel adds defaultLevel to the units that have no -O, and reports whether there were any.
func (p Program) withLevel() (Program, bool) {
	p.Units = slices.Clone(p.Units)
	added := false
	for i, u := range p.Units {
		if !u.Command("").Has("-O*") {
			p.Units[i].Flags, added = slices.Concat(u.Flags, []string{defaultLevel}), true
		}
	}
	return p, added
}

// step is one command of a build.
type step struct {
	command toolchain.Command
	others  []toolchain.Unit
}

// steps returns the commands that build the program in a new directory, and its path there.
func (p Program) steps(dir string) ([]step, string, error) {
	var steps []step
	var objects []string
	units := fortran.InBuildOrder(p.Units)
	linker := units[0]
	for i, u := range units {
		if u.Fortran != "" { // only its compiler links its library
			u, linker = u.WithModulesIn(dir), u
		}
		objects = append(objects, filepath.Join(dir, fmt.Sprintf("%d.o", i)))
		if p.unchanged == "" || slices.Contains(p.changing, u.File) {
			steps = append(steps, step{u.Command(objects[i]), slices.Concat(units[:i], units[i+1:])})
		}
	}
	program := filepath.Join(dir, programName)
	link := slices.Concat(objects, linker.LinkFlags(), p.LinkFlags, []string{"-lm", "-o", program})
	steps = append(steps, step{toolchain.Parse(linker.Compiler, link, ""), p.Units})
	if p.unchanged != "" {
		return steps, program, os.CopyFS(dir, os.DirFS(p.unchanged))
	}
	return steps, program, os.Mkdir(dir, 0o700)
}

// buildSerial builds the program with the real compiler alone, whose messages go to log.
func (p Program) buildSerial(ctx context.Context, dir string, log io.Writer) (string, error) {
	steps, program, err := p.steps(dir)
	if err != nil {
		return "", err
	}
	for _, s := range steps {
		if err := s.command.Run(ctx, nil, log, log); err != nil {
			return "", err
		}
	}
	return program, nil
}

// buildParallel builds the program as `heddle cc` would, and reports whether it rewrote any source.
// The compiler's messages and heddle's have a writer each.
func (p Program) buildParallel(ctx context.Context, dir string, options driver.Options, compilers, log io.Writer) (string, bool, error) {
	steps, program, err := p.steps(dir)
	if err != nil {
		return "", false, err
	}
	changed := false
	for _, s := range steps {
		job := standin.Job{Command: s.command, Options: options, Others: s.others, Stdout: io.Discard, Stderr: compilers, Log: log}
		rewrote, err := job.Run(ctx)
		if err != nil {
			return "", false, err
		}
		changed = changed || rewrote
	}
	return program, changed, nil
}
