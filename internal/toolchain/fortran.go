package toolchain

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"heddle/internal/source"
)

// WithModulesIn returns a Fortran unit whose module files go to dir, and not over the user's.
func (u Unit) WithModulesIn(dir string) Unit {
	flags := []string{"-J", dir}
	for _, a := range parseArgs(u.Flags) {
		if strings.HasPrefix(a.words[0], "-J") {
			a.words = []string{"-I", a.value()}
		}
		flags = append(flags, a.words...)
	}
	u.Flags = flags
	return u
}

// asideFlags are the flags for a silent compile of the unit, or of a copy that lies elsewhere.
func (u Unit) asideFlags(dir string) []string {
	return slices.Concat([]string{"-I", filepath.Dir(u.File)}, u.WithModulesIn(dir).flagsWithout(flagList(`-flto*`), meaning, macro), []string{"-w"})
}

func (u Unit) runAside(args ...string) ([]byte, error) {
	dir, err := ScratchDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return u.run(u.Stdin, u.asideFlags(dir), args, []string{"-x", u.Fortran, u.File})
}

// checkFortran lets a module be missing, since heddle reads its source and needs no build.
func (u Unit) checkFortran() error {
	_, err := u.runAside(fewErrors, "-fsyntax-only")
	if rejected, ok := errors.AsType[*CompilerError](err); ok && bytes.Contains(rejected.Stderr, []byte(".mod")) {
		return nil
	}
	return err
}

var macroDefinition = regexp.MustCompile(`(?m)^#define (\w+)(.*)$`)

// Macros returns those with which the preprocessor starts on a Fortran unit, and their values.
func (u Unit) Macros() (map[string]string, error) {
	text, err := u.run(nil, u.Flags, []string{"-w", "-cpp", "-E", "-dM", "-x", u.Fortran, os.DevNull})
	macros := map[string]string{}
	for _, m := range macroDefinition.FindAllStringSubmatch(string(text), -1) {
		macros[m[1]] = strings.TrimSpace(m[2])
	}
	return macros, err
}

var assemblyNote = regexp.MustCompile(`(?m)^\s*(?:\.file (\d+) (".*")$|\.loc (\d+) (\d+)|(?:call|bl)\s+\*?_ZGV)`)

// VectorCalls returns the lines for which the compiler calls vector forms of exp and its like, whose last bits differ.
func (u Unit) VectorCalls() (lines []source.Pos, err error) {
	assembly, err := u.runAside("-S", "-g1", "-o", "-")
	files, at := map[string]string{}, source.Pos{}
	for _, m := range assemblyNote.FindAllStringSubmatch(string(assembly), -1) {
		switch {
		case m[1] != "":
			files[m[1]], _ = strconv.Unquote(m[2])
		case m[3] != "":
			at.File = files[m[3]]
			at.Line, _ = strconv.Atoi(m[4])
		default:
			lines = append(lines, at)
		}
	}
	return lines, err
}

var vectorMarked = regexp.MustCompile(`builtin \((\w+)\) attributes simd \(notinbranch\) if\('(\w+)'\)`)

// VectorFunctions returns the functions of the C library that gfortran knows to have vector forms on an architecture.
func (u Unit) VectorFunctions(architecture string) (names []string) {
	flags := u.withBuiltInFlags()
	text, _ := os.ReadFile(strings.TrimPrefix(flags.last("-fpre-include=*", "-nostdinc"), "-fpre-include=")) // without it, there are none
	for _, m := range vectorMarked.FindAllStringSubmatch(string(text), -1) {
		if m[2] == architecture {
			names = append(names, m[1])
		}
	}
	return names
}

// objectOf returns the file that -c makes of a source.
func (c Command) objectOf(i int) string {
	if c.Has("-o*") {
		return c.Output()
	}
	return inDir(c.dir, stem(c.args[i].words[0])+".o")
}

// buildFortran makes one object of the text that stands in for Units()[n], and its kernels.
func (c Command) buildFortran(ctx context.Context, n int, r Rewritten, stdin []byte, dir, object string) error {
	u, kernels := c.Units()[n], filepath.Join(dir, "kernels.o")
	run := func(stdin []byte, words ...[]string) ([]byte, error) {
		return runAside(ctx, c.dir, slices.Concat(c.compiler, slices.Concat(words...)), stdin)
	}
	debug := wordsOf(slices.DeleteFunc(slices.Clone(c.args), func(a arg) bool { return !patterns{"-g*", "-Wa,*"}.match(a.words[0]) }), product)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		_, err := run(r.Kernels, u.targetFlags(), debug, []string{"-w", "-c", "-o", kernels, "-x", "cpp-output", "-"})
		done <- err
	}()
	own, flags := filepath.Join(dir, "own.o"), slices.Concat(u.asideFlags(dir), debug)
	var err error
	switch {
	case r.Text != nil:
		if slices.Contains([]string{"-std=f95", "-std=f2003"}, switches(flags).last("-std=*")) { // calls of kernels stand in blocks
			flags = append(flags, "-std=f2008")
		}
		var file string
		form := map[bool]string{true: "-ffixed-form", false: "-ffree-form"}[u.Dialect().Fixed]
		// Line markers do not reach the name of the compilation unit, which some tools take for that of its first lines.
		aside := filepath.Join(dir, "source")
		if file, err = WriteLike(aside, u.File, filepath.Ext(u.File), r.Text); err == nil {
			_, err = run(nil, flags, []string{"-fdebug-prefix-map=" + aside + "=" + filepath.Dir(u.File), "-nocpp", form, "-c", "-o", own, "-x", "f95", file})
		}
	case c.Links() || c.Has("-flto*"):
		_, err = run(stdin, flags, []string{"-c", "-o", own, "-x", u.Fortran, u.File})
	default: // the user's own command has made it
		var text []byte
		if text, err = os.ReadFile(object); err == nil {
			err = os.WriteFile(own, text, 0o600)
		}
	}
	if err := errors.Join(err, <-done); err != nil {
		return err
	}
	linker, err := run(nil, []string{"-print-prog-name=ld"})
	if err != nil {
		return err
	}
	_, err = runAside(ctx, "", []string{strings.TrimSpace(string(linker)), "-r", "-o", object, own, kernels}, nil)
	return err
}
