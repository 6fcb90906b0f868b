package toolchain

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Dialect is what gfortran's flags, and a file's name, decide about its meaning.
type Dialect struct {
	Fixed bool
	// Width is the column after which text is ignored, or 0.
	Width                       int
	Preprocessed                bool
	OpenMP, OpenACC, DebugLines bool
	// Integer, Real and Double are the default kinds.
	Integer, Real, Double int
	// Saves is set if local variables have a value before they are assigned.
	Saves bool
	// ExpandsPowers is set if x**n is the shortest chain of products, and not that of the library.
	ExpandsPowers bool
	// Vectorizes is set if the compiler may call vector forms of exp and its like, and Eagerly if it does wherever it can.
	Vectorizes, Eagerly bool
}

var (
	fixedExtensions = strings.Fields(".f .for .ftn .fpp")
	freeExtensions  = strings.Fields(".f90 .f95 .f03 .f08")
)

// fortranLanguage returns the name that -x has for a file's language, or "" if it is not Fortran.
func fortranLanguage(lang, file string) string {
	extension, suffix := filepath.Ext(file), ""
	if extension != strings.ToLower(extension) || extension == ".fpp" {
		suffix = "-cpp-input"
	}
	switch extension = strings.ToLower(extension); {
	case strings.HasPrefix(lang, "f77"), strings.HasPrefix(lang, "f95"):
		return lang
	case lang != "none":
	case slices.Contains(fixedExtensions, extension):
		return "f77" + suffix
	case slices.Contains(freeExtensions, extension):
		return "f95" + suffix
	}
	return ""
}

// IsFortran reports whether a file's name is that of a Fortran source.
func IsFortran(file string) bool { return fortranLanguage("none", file) != "" }

var (
	properCommand = regexp.MustCompile(`(?m)^ \S*f951"? (.*)$`)
	builtInFlags  sync.Map // by compiler
)

// withBuiltInFlags returns a Fortran unit's flags, after those that its compiler adds. A wrapper such as mpif90 has some of its own.
func (u Unit) withBuiltInFlags() switches {
	ask, _ := builtInFlags.LoadOrStore(strings.Join(u.Compiler, " "), sync.OnceValue(func() []string {
		shown, _ := compilerProcess(context.Background(), u.Dir, slices.Concat(u.Compiler, []string{"-###", "-c", "-x", "f95", os.DevNull})).CombinedOutput()
		if m := properCommand.FindSubmatch(shown); m != nil {
			return SplitWords(string(m[1]))
		}
		return nil
	}))
	return slices.Concat(ask.(func() []string)(), u.Flags)
}

// Dialect returns that of a Fortran unit.
func (u Unit) Dialect() Dialect {
	flags := u.withBuiltInFlags()
	is := func(name string) bool { return flags.on("-f"+name, "-fno-"+name) }
	level := flags.last("-O*")
	d := Dialect{
		Fixed:        strings.HasPrefix(u.Fortran, "f77") || strings.HasPrefix(fortranLanguage("none", u.File), "f77"),
		Preprocessed: strings.HasSuffix(u.Fortran, "cpp-input"),
		OpenMP:       is("openmp") || is("openmp-simd"), OpenACC: is("openacc"), DebugLines: is("d-lines-as-code"),
		Integer: 4, Real: 4, Double: 8,
		Saves:         flags.on("-fno-automatic", "-fautomatic") || flags.last("-finit-*") != "",
		ExpandsPowers: !slices.Contains([]string{"", "-O0", "-Og", "-Os", "-Oz"}, level),
	}
	if flag := flags.last("-ffixed-form", "-ffree-form"); flag != "" {
		d.Fixed = flag == "-ffixed-form"
	}
	if flag := flags.last("-cpp", "-nocpp"); flag != "" {
		d.Preprocessed = flag == "-cpp"
	}
	option := "-ffree-line-length-"
	if d.Width = 132; d.Fixed {
		option, d.Width = "-ffixed-line-length-", 72
	}
	if flag := flags.last(option + "*"); flag != "" {
		d.Width, _ = strconv.Atoi(flag[len(option):]) // "none" gives 0
	}
	if is("default-integer-8") {
		d.Integer = 8
	}
	if is("default-real-8") {
		if d.Real = 8; !is("default-double-8") {
			d.Double = 16
		}
	}
	if d.ExpandsPowers && flags.last("-ftree-vectorize", "-fno-tree-vectorize") != "-fno-tree-vectorize" {
		asked := flags.last("-ftree-vectorize", "-ftree-loop-vectorize") != ""
		d.Vectorizes, d.Eagerly = asked || level != "-O" && level != "-O1", level == "-O3" || level == "-Ofast"
	}
	return d
}

// ModuleDirs returns where gfortran writes module files, and where it looks for them and for included files.
func (u Unit) ModuleDirs() (output string, search []string) {
	output = "."
	search = []string{".", filepath.Dir(u.File)}
	for _, a := range parseArgs(u.withBuiltInFlags()) {
		switch flag := a.words[0]; {
		case strings.HasPrefix(flag, "-I"), flag == "-fintrinsic-modules-path":
			search = append(search, a.value())
		case strings.HasPrefix(flag, "-J"):
			output = a.value()
		}
	}
	for i, dir := range append(search, output) {
		search = append(search[:i], u.Path(dir))
	}
	return u.Path(output), search
}
