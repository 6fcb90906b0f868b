package measure

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"heddle/internal/backend/remote"
	"heddle/internal/toolchain"
	"heddle/runtime"
)

var drivers = []struct {
	dialect      remote.Backend
	name, source string
}{
	{remote.CUDA, "CUDA", "It needs NVIDIA's driver, and libnvrtc from the CUDA toolkit or from conda-forge's cuda-nvrtc."},
	{remote.OpenCL, "OpenCL", "It needs the OpenCL driver of the GPU's maker. On Debian, pocl-opencl-icd gives a device on the CPU, for testing."},
}

// Devices writes what this machine has to build and run programs with. It asks the drivers
// through a small program that holds the device runtime, so it numbers devices as the user's programs do.
func Devices(ctx context.Context, out io.Writer) error {
	dir, err := toolchain.ScratchDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	compiler := toolchain.Compiler()
	var version bytes.Buffer
	if err := toolchain.Parse(compiler, []string{"--version"}, "").Run(ctx, nil, &version, io.Discard); err != nil {
		return err
	}
	first, _, _ := strings.Cut(version.String(), "\n")
	fmt.Fprintf(out, "C compiler: %s\n", first)
	for _, driver := range drivers {
		lister := filepath.Join(dir, string(driver.dialect))
		source := strings.NewReader(runtime.DeviceLister(string(driver.dialect)))
		if err := toolchain.Parse(compiler, []string{"-w", "-x", "c", "-", "-ldl", "-o", lister}, "").Run(ctx, source, out, out); err != nil {
			return err
		}
		var found, why bytes.Buffer
		cmd := toolchain.Process(ctx, lister)
		cmd.Stdout, cmd.Stderr = &found, &why
		// A wrong setting would stop the lister, and this is where the user learns the right one.
		cmd.Env = slices.DeleteFunc(cmd.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "HEDDLE_") })
		if err := cmd.Run(); err != nil {
			fmt.Fprint(&why, "its driver failed: ", err)
		}
		fmt.Fprintf(out, "%s devices (--backend=%s):\n", driver.name, driver.dialect)
		for line := range strings.Lines(found.String()) {
			fmt.Fprint(out, "  ", line)
		}
		if found.Len() == 0 {
			fmt.Fprintf(out, "  none: %s.\n  %s\n", cmp.Or(strings.TrimSpace(why.String()), "the driver lists none"), driver.source)
		}
	}
	fmt.Fprintln(out, "MPI (--backend=mpi):")
	if mpi, err := toolchain.FindMPI(ctx); err != nil {
		fmt.Fprintf(out, "  none: %v.\n  To get one, %s.\n", err, toolchain.MPIHelp)
	} else {
		fmt.Fprintln(out, " ", mpi.Library)
	}
	return ctx.Err()
}
