package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
)

// OwnC compiles C of heddle's that stands apart from the user's sources.
type OwnC struct {
	words []string
	dir   string
}

// ForOwnC returns a compiler with the given flags, and those of the command that choose its target.
func (c Command) ForOwnC(flags ...string) OwnC {
	chooses := flagList(`-m32 -m64 -mx32 -mabi=* -target --target=* --sysroot* -B* --gcc-toolchain=*`)
	target := slices.DeleteFunc(slices.Clone(c.args), func(a arg) bool { return !chooses.match(a.words[0]) })
	return OwnC{slices.Concat(c.compiler, wordsOf(target, meaning), flags), c.dir}
}

// Identity changes whenever the compiler's output might.
func (o OwnC) Identity() []byte { return fmt.Appendf(nil, "%q %s", o.words, Stamp(o.words[0])) }

// Object compiles a text to a file, and returns its bytes.
func (o OwnC) Object(ctx context.Context, text []byte, path string) ([]byte, error) {
	if _, err := runAside(ctx, o.dir, slices.Concat(o.words, []string{"-w", "-c", "-o", path, "-x", "c", "-"}), text); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// Stamp tells one version of a program on the path from another.
func Stamp(program string) string {
	path, _ := exec.LookPath(program) // if it is missing, running it will say so
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())
}
