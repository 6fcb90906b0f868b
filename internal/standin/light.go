package standin

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	} else if !linksStatically(c) { // libraries that it loads later must find the same runtime
		exports := filepath.Join(dir, "exports")
		err = errors.Join(err, os.WriteFile(exports, []byte("{ "+strings.Join(lightEntries, "*; ")+"*; };"), 0o600))
		c = c.With("-Xlinker", "--dynamic-list="+exports)
	}
	return c.After("-L"+dir, path).With("-pthread"), err
}

// lightEntries are how the names of the runtime's entries start.
var lightEntries = []string{"GOMP_", "omp_", "heddle_link_"}

// checkLibrary holds a shared library to what the linker demands of a program: it lacks nothing, and has no runtime of its own.
func checkLibrary(path string) error {
	library, err := elf.Open(path)
	if err != nil {
		return nil //nolint:nilerr // it went to a device, say
	}
	defer library.Close()
	symbols, err := library.DynamicSymbols()
	exported := false
	for _, s := range symbols {
		if s.Section == elf.SHN_UNDEF && elf.ST_BIND(s.Info) != elf.STB_WEAK &&
			slices.ContainsFunc(append(lightEntries, "__kmpc_"), func(start string) bool { return strings.HasPrefix(s.Name, start) }) {
			err = errors.Join(err, fmt.Errorf("%s calls %s, which --runtime=light lacks", path, s.Name))
		}
		exported = exported || s.Name == "GOMP_barrier"
	}
	if err == nil && !exported {
		err = fmt.Errorf("%s hides the OpenMP runtime, so it would not know its caller's threads; make %s* global in its version script", path, strings.Join(lightEntries, "*, "))
	}
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
