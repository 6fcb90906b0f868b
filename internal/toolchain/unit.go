package toolchain

import (
	"cmp"
	"context"
	"os"
	"slices"
)

// StandardInput is the name of a source that the compiler reads from standard input.
const StandardInput = "-"

// Unit is one source and how the user compiles it.
type Unit struct {
	Compiler []string // the words that start the compiler
	// Flags bear on what the source means. They name no input, output, stage,
	// dependency file or library, and do not change the form of -E's output.
	Flags []string
	File  string // as the user spelled it
	Dir   string // where the compiler runs; "" is the current directory
	Stdin []byte // the source, if File is StandardInput
	// Fortran is the name that -x has for its language, or "" if it is C.
	Fortran string
}

// Path returns a name that opens, from the current directory, a file that the compiler names.
func (u Unit) Path(file string) string { return inDir(u.Dir, file) }

// Source returns the file's bytes.
func (u Unit) Source() ([]byte, error) { return u.Read(u.File) }

// Read returns the bytes of a file that the compiler names while it reads the unit.
func (u Unit) Read(file string) ([]byte, error) {
	if u.File == StandardInput && (file == StandardInput || file == "<stdin>") {
		return u.Stdin, nil
	}
	return os.ReadFile(u.Path(file))
}

// Preprocess returns the compiler's -E output, with line markers. The extra
// flags follow the user's. If the compiler fails, the error is a *CompilerError.
func (u Unit) Preprocess(extra ...string) ([]byte, error) {
	return u.run(u.Stdin, u.Flags, extra, []string{"-w", "-E", "-x", u.language(), u.File})
}

// fewErrors stops the compiler on a file whose errors would never end, such as one that includes itself twice.
const fewErrors = "-fmax-errors=20"

// Check returns a *CompilerError if the compiler rejects the source. No warning counts, even under -Werror.
func (u Unit) Check() error {
	if u.Fortran != "" {
		return u.checkFortran()
	}
	_, err := u.run(u.Stdin, u.Flags, []string{"-w", fewErrors, "-fsyntax-only", "-x", "c", u.File})
	return err
}

// Expand preprocesses heddle's own header-free C for the unit's target. It sees
// none of the user's macros, allows // comments, and leaves no line markers.
func (u Unit) Expand(generated []byte) ([]byte, error) {
	// A strict -std would read trigraphs. The GNU one defines two names that are the user's to take.
	return u.run(generated, u.targetFlags(), []string{"-std=gnu11", "-Ulinux", "-Uunix", "-w", "-E", "-P", "-x", "c", "-"})
}

// Command returns the command that compiles the unit to an object file.
func (u Unit) Command(object string) Command {
	return Parse(u.Compiler, slices.Concat(u.Flags, []string{"-c", "-o", object, "-x", u.language(), u.File}), u.Dir)
}

// LinkFlags returns those of the unit's flags that a link of its object needs too.
func (u Unit) LinkFlags() []string {
	needed := flagList(`-O* -f* -m* -pthread -target --target=* --sysroot* -B* -coverage -pg`)
	return wordsOf(slices.DeleteFunc(parseArgs(u.Flags), func(a arg) bool { return !needed.match(a.words[0]) }), meaning)
}

func (u Unit) language() string { return cmp.Or(u.Fortran, "c") }

// targetFlags are the flags for heddle's own C: the unit's, without the user's macros.
func (u Unit) targetFlags() []string {
	if u.Fortran != "" {
		return append(u.flagsWithout(flagList(`-fpreprocessed -std=* -pedantic* -cpp -nocpp -J* -W* -flto*`), meaning), "-fno-math-errno")
	}
	return wordsOf(parseArgs(u.Flags), meaning)
}

func (u Unit) flagsWithout(unwanted patterns, keep ...role) []string {
	return wordsOf(slices.DeleteFunc(parseArgs(u.Flags), func(a arg) bool { return unwanted.match(a.words[0]) }), keep...)
}

func (u Unit) run(stdin []byte, args ...[]string) ([]byte, error) {
	return runAside(context.Background(), u.Dir, slices.Concat(u.Compiler, slices.Concat(args...)), stdin)
}
