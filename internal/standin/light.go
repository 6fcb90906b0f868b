package standin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"heddle/internal/cache"
	"heddle/internal/toolchain"
	"heddle/runtime"
)

func takesRuntime(c toolchain.Command) bool {
	return c.LinksInputs() && !c.Has("-nostdlib", "-nodefaultlibs", "-r")
}

// withLightRuntime returns a link command that takes heddle's OpenMP runtime, from files that it puts in dir.
// Empty archives there hide the other runtimes, so that what ours lacks is an undefined symbol.
func withLightRuntime(ctx context.Context, c toolchain.Command, dir string) (toolchain.Command, error) {
	path := filepath.Join(dir, "heddle-light.o")
	// A program that is marked for shadow stacks could not switch stacks.
	own, text := c.ForOwnC("-std=gnu11", "-O2", "-fPIC", "-fvisibility=hidden", "-fcf-protection=none"), []byte(runtime.Light())
	object, err := cache.Through(cache.KeyOf(own.Identity(), text), func() ([]byte, error) { return own.Object(ctx, text, path) })
	if rejected, ok := errors.AsType[*toolchain.CompilerError](err); ok {
		return c, fmt.Errorf("--runtime=light needs 64-bit Linux on x86 or Arm, with glibc's headers: %s", headline(rejected))
	}
	err = errors.Join(err, os.WriteFile(path, object, 0o600))
	for _, name := range []string{"libgomp.a", "libomp.a", "libiomp5.a"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte("!<arch>\n"), 0o600))
	}
	if c.Has("-shared") { // its workers outlive a dlclose
		c = c.With("-Wl,-z,nodelete")
	}
	return c.After("-L"+dir, path).With("-pthread"), err
}
