// Package standin runs a compiler command in the compiler's place.
//
// The user's own command always runs first, untouched, while the sources are
// analysed beside it. So its diagnostics, status and dependency files are the
// real compiler's by construction, and a command with nothing to rewrite costs
// one compile. If a source was rewritten, the command runs again in silence
// with the new text, and replaces the first run's output.
package standin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"heddle/internal/cache"
	"heddle/internal/driver"
	"heddle/internal/source"
	"heddle/internal/toolchain"
)

// Job is one command to stand in for.
type Job struct {
	Command toolchain.Command
	Options driver.Options
	Others  []toolchain.Unit // the program's sources that the command does not name

	Stdin          io.Reader
	Stdout, Stderr io.Writer // the compiler's
	Log            io.Writer // heddle's own messages
}

// Concerns reports whether heddle could add anything to the command.
func Concerns(c toolchain.Command, options driver.Options) bool {
	return mayRewrite(c) || options.Light && takesRuntime(c)
}

func mayRewrite(c toolchain.Command) bool {
	return (len(c.Units()) > 0 || linksStatically(c)) && c.Repeatable()
}

// Run builds what the command builds, and reports whether it rewrote any source.
// If the compiler rejects the command, the error is a *toolchain.CompilerError.
func (j Job) Run(ctx context.Context) (rewrote bool, err error) {
	if !j.Options.Light || !takesRuntime(j.Command) {
		return j.build(ctx)
	}
	dir, err := toolchain.ScratchDir()
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	if j.Command, err = withLightRuntime(ctx, j.Command, dir); err != nil {
		return false, err
	}
	if rewrote, err = j.build(ctx); err == nil && j.Command.Has("-shared") {
		err = checkLibrary(j.Command.Output())
	}
	return rewrote, err
}

func (j Job) build(ctx context.Context) (rewrote bool, err error) {
	if !mayRewrite(j.Command) {
		return false, j.Command.Run(ctx, j.Stdin, j.Stdout, j.Stderr)
	}
	if j.Options.Profile != "" {
		j.Command = withLines(j.Command)
	}
	b := build{Job: j, units: j.Command.Units()}
	if err := b.holdStdin(ctx); err != nil {
		return false, err
	}
	err = b.run(ctx)
	_, writeErr := j.Stdout.Write(b.stdout)
	return b.rewrote, errors.Join(err, writeErr)
}

// build is a job in progress.
type build struct {
	Job
	units   []toolchain.Unit
	stdin   []byte
	stdout  []byte // of the run whose output stands: it is the output, after -S -o -
	rewrote bool
}

// holdStdin reads a source from standard input, since it is needed more than once.
func (b *build) holdStdin(ctx context.Context) error {
	if !b.Command.Has(toolchain.StandardInput) {
		return nil
	}
	var text []byte
	done := make(chan error, 1)
	go func() { // a read from a terminal cannot be interrupted
		var err error
		text, err = io.ReadAll(b.Stdin)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		b.stdin = text
		for i := range b.units {
			if b.units[i].File == toolchain.StandardInput {
				b.units[i].Stdin = text
			}
		}
		return err
	}
}

func (b *build) run(ctx context.Context) error {
	outcomes, err := b.analyzeBesideOriginal(ctx)
	if err != nil {
		return err
	}
	texts := make([]toolchain.Rewritten, len(outcomes))
	var rewritten []string
	for i, outcome := range outcomes {
		file := b.units[i].File
		for _, note := range outcome.Stale {
			fmt.Fprintln(b.Log, "heddle:", note)
		}
		if profile := b.Options.Profile; profile != "" {
			dir, err := filepath.Abs(b.units[i].Path("."))
			if err := errors.Join(err, Record{dir, file, outcome.Loops, outcome.Measured}.write(profile)); err != nil {
				return err
			}
		}
		if outcome.Err != nil {
			if err := b.giveUp(file, outcome.Err); err != nil {
				return err
			}
		} else if outcome.Changed() {
			texts[i], rewritten = outcome.Rewritten, append(rewritten, file)
			if err := keep(b.units[i], outcome.Rewritten); err != nil {
				return err
			}
		}
	}
	libraries := staticLibraries(b.Command, len(rewritten) > 0)
	if len(rewritten) == 0 && len(libraries) == 0 {
		return nil
	}

	stdout, err := b.rerun(ctx, texts, libraries)
	failure, failed := errors.AsType[*toolchain.CompilerError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		b.stdout, b.rewrote = stdout, len(rewritten) > 0
		return nil
	case failed:
		if driver.Strict() {
			fmt.Fprintln(b.Log, failure)
		}
		err = &driver.Fault{Cause: "the parallel code does not build: " + headline(failure)}
	}
	if len(rewritten) == 0 {
		rewritten = []string{b.Command.Output()}
	}
	if err := b.giveUp(strings.Join(rewritten, ", "), err); err != nil {
		return err
	}
	return b.runOriginal(ctx, io.Discard) // the failed run deleted its output
}

// rerun builds the rewritten texts, or takes their object from the cache. The first run's object is part of the key:
// it changes with whatever else the compiler reads, such as module files.
func (b *build) rerun(ctx context.Context, texts []toolchain.Rewritten, libraries []string) ([]byte, error) {
	path := b.Command.OnlyObject()
	original, err := os.ReadFile(path)
	if err != nil {
		return b.Command.Rerun(ctx, texts, b.stdin, libraries...)
	}
	object, err := cache.Through(cache.KeyOf(b.Command.Identity(), original, texts[0].Text, texts[0].Kernels), func() ([]byte, error) {
		if _, err := b.Command.Rerun(ctx, texts, b.stdin); err != nil {
			return nil, err
		}
		return os.ReadFile(path)
	})
	if err != nil {
		return nil, err
	}
	return nil, source.Replace(path, object)
}

func (b *build) analyzeBesideOriginal(ctx context.Context) ([]driver.Outcome, error) {
	if slices.ContainsFunc(b.units, func(u toolchain.Unit) bool { return u.Fortran != "" }) { // its summaries go beside the module files
		if err := b.runOriginal(ctx, b.Stderr); err != nil {
			return nil, err
		}
		return driver.Analyze(ctx, driver.Compile, b.Options, b.units, b.Others), ctx.Err()
	}
	analysis, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan []driver.Outcome)
	go func() { done <- driver.Analyze(analysis, driver.Compile, b.Options, b.units, b.Others) }()
	err := b.runOriginal(ctx, b.Stderr)
	if err != nil {
		stop()
	}
	outcomes := <-done
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return outcomes, err
}

func (b *build) runOriginal(ctx context.Context, stderr io.Writer) error {
	var stdout bytes.Buffer
	err := b.Command.Run(ctx, bytes.NewReader(b.stdin), &stdout, stderr)
	b.stdout = stdout.Bytes()
	return err
}

// giveUp says in one line that the file is built as it was written.
// Under HEDDLE_STRICT a fault is a failure instead.
func (b *build) giveUp(file string, why error) error {
	if rejected, ok := errors.AsType[*toolchain.CompilerError](why); ok {
		why = &driver.Fault{Cause: "the compiler failed on a command of heddle's: " + headline(rejected)}
	}
	if driver.Strict() && !errors.As(why, new(*driver.Refusal)) {
		return fmt.Errorf("%s: %w", file, why)
	}
	fmt.Fprintf(b.Log, "heddle: %s is built unchanged: %v\n", file, why)
	return nil
}

// headline returns the compiler's first error, or else its first line.
func headline(e *toolchain.CompilerError) string {
	lines := strings.Split(e.Error(), "\n")
	return lines[max(0, slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "error: ") }))]
}

// keep saves a rewritten text where HEDDLE_KEEP asks.
func keep(unit toolchain.Unit, r toolchain.Rewritten) error {
	dir := os.Getenv("HEDDLE_KEEP")
	texts := map[string][]byte{".i": r.Text}
	if unit.Fortran != "" {
		texts = map[string][]byte{".i": r.Kernels, strings.ToLower(filepath.Ext(unit.File)): r.Text}
	}
	for extension, text := range texts {
		if dir == "" || text == nil {
			continue
		}
		// Mirror the source's directory, so that a/x.c and b/x.c are both kept.
		into := filepath.Join(dir, filepath.Dir(filepath.Join("/", unit.File)))
		if extension != ".i" {
			extension = ".heddle" + extension // never over the source
		}
		if _, err := toolchain.WriteLike(into, unit.File, extension, text); err != nil {
			return fmt.Errorf("HEDDLE_KEEP: %w", err)
		}
	}
	return nil
}
