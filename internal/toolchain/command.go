package toolchain

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Command is one command line of the compiler.
type Command struct {
	compiler      []string
	typed         []string // the words after compiler, as the user gave them
	dir           string
	args          []arg          // typed, with response files read
	sources       []int          // the indexes in args of the C and Fortran sources
	fortran       map[int]string // the language of each of the latter
	responseFiles int
}

// Parse reads the command `compiler words...`, to be run in dir.
// It never fails: what is wrong with a command is for the compiler to say.
func Parse(compiler, words []string, dir string) Command {
	// HEDDLE_CC may end in flags, as in "gcc -m32".
	n := 1
	for n < len(compiler) && !strings.HasPrefix(compiler[n], "-") {
		n++
	}
	c := Command{compiler: compiler[:n], typed: slices.Concat(compiler[n:], words), dir: dir, fortran: map[int]string{}}
	c.args = parseArgs(expandResponseFiles(dir, c.typed, &c.responseFiles))
	cxx := strings.Contains(filepath.Base(compiler[n-1]), "++") // g++ reads a .c file as C++
	lang := "none"
	for i, a := range c.args {
		if a.role == language {
			lang = a.value()
		} else if a.role == input && (lang == "c" || lang == "none" && !cxx && filepath.Ext(a.words[0]) == ".c") {
			c.sources = append(c.sources, i)
		} else if fortran := fortranLanguage(lang, a.words[0]); a.role == input && fortran != "" {
			c.sources, c.fortran[i] = append(c.sources, i), fortran
		}
	}
	return c
}

// With returns the command with more flags at its end.
func (c Command) With(flags ...string) Command {
	return Parse(c.compiler, slices.Concat(c.typed, flags), c.dir)
}

// After returns the command with more words at its start.
func (c Command) After(words ...string) Command {
	return Parse(c.compiler, slices.Concat(words, c.typed), c.dir)
}

// Units returns the command's sources, in order.
func (c Command) Units() []Unit {
	flags := wordsOf(c.args, meaning, macro)
	var units []Unit
	for _, i := range c.sources {
		units = append(units, Unit{Compiler: c.compiler, Flags: flags, File: c.args[i].words[0], Dir: c.dir, Fortran: c.fortran[i]})
	}
	return units
}

// Has reports whether one of the flags is given. A final * matches any ending.
func (c Command) Has(flags ...string) bool {
	return slices.ContainsFunc(c.args, func(a arg) bool { return patterns(flags).match(a.words[0]) })
}

// Links reports whether the command, if it produces code, goes on to link it.
func (c Command) Links() bool { return len(wordsOf(c.args, stage)) == 0 }

// LinksInputs reports whether the command runs the linker. One that only asks for a version does not.
func (c Command) LinksInputs() bool {
	return c.Links() && len(wordsOf(c.args, query)) == 0 && len(wordsOf(c.args, input)) > 0
}

// Output returns the path of the file that -o names, or else of the linker's default.
func (c Command) Output() string {
	name := "a.out"
	for _, a := range c.args {
		if a.role == output {
			name = a.value()
		}
	}
	return inDir(c.dir, name)
}

// Repeatable reports whether the command produces code, and a second run would
// read the same inputs and replace the first one's output. That is not so for
// pipes and devices, apart from the standard streams.
func (c Command) Repeatable() bool {
	for _, a := range c.args {
		if a.role == query || a.role == input && a.words[0] != StandardInput && !isPlainFile(inDir(c.dir, a.words[0])) {
			return false
		}
	}
	if len(c.fortran) > 0 && (c.Has("-S") || c.Output() == "/dev/stdout") { // its kernels come in an object of their own
		return false
	}
	info, err := os.Stat(c.Output())
	return err != nil || info.Mode().IsRegular() || c.Output() == "/dev/stdout"
}

// Exec replaces this process by the command. It returns only if it cannot.
func (c Command) Exec() error {
	cmd := compilerProcess(context.Background(), "", slices.Concat(c.compiler, c.typed))
	if cmd.Err != nil {
		return compilerFailure(cmd.Err, nil)
	}
	return compilerFailure(syscall.Exec(cmd.Path, cmd.Args, cmd.Env), nil)
}

// Run runs the command as the user gave it. If the compiler fails, the error is a *CompilerError.
func (c Command) Run(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
	cmd := compilerProcess(ctx, c.dir, slices.Concat(c.compiler, c.typed))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	return compilerFailure(cmd.Run(), nil)
}

// OnlyObject returns the file that the command writes, if that is one object and all that Rerun would write; or "".
func (c Command) OnlyObject() string {
	moreFiles := func(a arg) bool { return a.role == product && !(patterns{"-g*"}).match(a.words[0]) }
	if len(c.sources) != 1 || c.Has("-S", "-gsplit-dwarf*") || c.Links() || slices.ContainsFunc(c.args, moreFiles) ||
		c.Output() == "/dev/stdout" || !isPlainFile(c.objectOf(c.sources[0])) {
		return ""
	}
	return c.objectOf(c.sources[0])
}

// Identity changes with the command's words, its directory and its compiler.
func (c Command) Identity() []byte {
	dir, _ := filepath.Abs(c.dir) // without it, the compiler fails too
	return fmt.Appendf(nil, "%q %#v %q %s", c.compiler, c.args, dir, Stamp(c.compiler[0]))
}

// Rewritten is what stands in for a source.
type Rewritten struct {
	// Text is preprocessed C, or Fortran. It is nil if that is unchanged.
	Text []byte
	// Kernels is the preprocessed C that goes with Fortran.
	Kernels []byte
}

// Changed reports whether there is anything to stand in.
func (r Rewritten) Changed() bool { return r.Text != nil || r.Kernels != nil }

// Rerun runs the command again, without warnings or dependency files, and returns its standard
// output. Where texts[i] is Changed it is compiled in place of Units()[i]. The extra words come last.
func (c Command) Rerun(ctx context.Context, texts []Rewritten, stdin []byte, extra ...string) ([]byte, error) {
	scratch, err := ScratchDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	standIns := map[int]string{}
	for n, text := range texts {
		switch i, dir := c.sources[n], filepath.Join(scratch, strconv.Itoa(n)); {
		case !text.Changed():
		case c.fortran[i] == "":
			standIns[i], err = WriteLike(dir, c.args[i].words[0], ".i", text.Text)
		case c.Links():
			standIns[i] = filepath.Join(dir, "joined.o")
			err = c.buildFortran(ctx, n, text, stdin, dir, standIns[i])
		default:
			err = c.buildFortran(ctx, n, text, stdin, dir, c.objectOf(i))
		}
		if err != nil {
			return nil, err
		}
	}
	if len(standIns) == 0 && !c.Links() {
		return nil, nil
	}
	words := slices.Concat(c.wordsWith(standIns), []string{"-w"}, extra)
	if c.responseFiles > 0 { // the user's may be there because the words are too many for exec
		file := filepath.Join(scratch, "arguments")
		if err := os.WriteFile(file, []byte(JoinWords(words)), 0o600); err != nil {
			return nil, err
		}
		words = []string{"@" + file}
	}
	return runAside(ctx, c.dir, slices.Concat(c.compiler, words), stdin)
}

// wordsWith spells the command with the files that stand in for some arguments.
func (c Command) wordsWith(standIns map[int]string) []string {
	var words []string
	lang, links := "none", c.Links()
	for i, a := range c.args {
		if a.role == language {
			lang = a.value()
		}
		switch file, replaced := standIns[i]; {
		case replaced && c.fortran[i] != "":
			words = append(words, "-x", "none", file, "-x", lang)
		case replaced:
			words = append(words, "-x", "cpp-output", file, "-x", lang)
		case a.role == once:
		case a.role == input && !links: // its output is already made
		default:
			words = append(words, a.words...)
		}
	}
	return words
}

// ScratchDir makes a temporary directory, which the caller removes. Its name
// is absolute, so it holds wherever the compiler runs.
func ScratchDir() (string, error) {
	root, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(root, "heddle-")
	if err != nil {
		return "", fmt.Errorf("cannot make a temporary directory: %w", err)
	}
	return dir, nil
}

// WriteLike writes what is made from a source into dir, and returns its path.
// It keeps the source's stem, from which the compiler names its outputs.
func WriteLike(dir, source, extension string, text []byte) (string, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	path := filepath.Join(dir, stem(source)+extension)
	return path, os.WriteFile(path, text, 0o666)
}

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }
