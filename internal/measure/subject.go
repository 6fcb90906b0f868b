package measure

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"

	"heddle/internal/backend/remote"
	"heddle/internal/driver"
	"heddle/internal/toolchain"
)

// Subject is a program that can be built and run under some settings: a Program or a Project.
type Subject interface {
	// shaping returns the settings that its build depends on.
	shaping(settings) settings
	build(ctx context.Context, s settings, options driver.Options, log io.Writer) (program string, err error)
	run(ctx context.Context, program string, w Workload, options driver.Options) (run, error)
}

func (p Program) shaping(s settings) settings {
	return slices.DeleteFunc(slices.Clone(s), func(one setting) bool {
		return one.name != backendName && !one.isMacro && !slices.ContainsFunc(p.Units, func(u toolchain.Unit) bool { return one.standsIn(u.Flags) })
	})
}

func (p Program) build(ctx context.Context, s settings, options driver.Options, log io.Writer) (string, error) {
	p.Units, p.LinkFlags = slices.Clone(p.Units), s.in(p.LinkFlags)
	for n, u := range p.Units {
		p.Units[n].Flags = append(s.in(u.Flags), s.macros()...)
	}
	p, _ = p.withLevel()
	if err := options.Prepare(ctx, driver.Compile, p.Units); err != nil {
		return "", err
	}
	program, _, err := p.buildParallel(ctx, filepath.Join(options.Profile, "program"), options, log, log)
	return program, err
}

func (Program) run(ctx context.Context, program string, w Workload, options driver.Options) (run, error) {
	if options.Remote == remote.MPI {
		w = w.onRanks(program)
	}
	return w.run(ctx, program)
}

// Project is a program with shell commands of its own. Each variable of a sweep is in their environment.
type Project struct {
	Build, Run string
	// Options are heddle's, as words.
	Options []string
}

// OptionsVariable holds more options for `heddle cc` and `heddle fc`.
const OptionsVariable = "HEDDLE_OPTIONS"

func (p Project) shaping(s settings) settings {
	return slices.DeleteFunc(slices.Clone(s), func(one setting) bool {
		return one.name != backendName && !regexp.MustCompile(`\$\{?`+one.name+`\b`).MatchString(p.Build)
	})
}

func (p Project) build(ctx context.Context, s settings, options driver.Options, log io.Writer) (string, error) {
	words := append(slices.Clip(p.Options), "--for-profile="+options.Profile)
	if backend, swept := s.value(backendName); swept {
		words = append(words, "--backend="+backend)
	}
	cmd := toolchain.Group(ctx, "/bin/sh", "-c", p.Build)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = slices.Concat(cmd.Environ(), s.environment(), []string{OptionsVariable + "=" + toolchain.JoinWords(words)})
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("the build fails: %w", err)
	}
	return "/bin/sh", nil
}

func (p Project) run(ctx context.Context, shell string, w Workload, _ driver.Options) (run, error) {
	w.Args = []string{"-c", p.Run}
	r, err := w.run(ctx, shell)
	const notRunnable, firstSignal = 126, 128
	r.crashed = r.crashed || notRunnable <= r.code && r.code < firstSignal+32 // the shell's words for those
	return r, err
}
