package measure

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"heddle/internal/backend/gpu"
	"heddle/internal/backend/remote"
	"heddle/internal/toolchain"
)

var drivers = []struct {
	dialect      remote.Backend
	name, source string
}{
	{remote.CUDA, "CUDA", "It needs NVIDIA's driver, and libnvrtc from the CUDA toolkit or from conda-forge's cuda-nvrtc."},
	{remote.OpenCL, "OpenCL", "It needs the OpenCL driver of the GPU's maker. On Debian, pocl-opencl-icd gives a device on the CPU, for testing."},
}

// WriteCompilers names those that heddle would use.
func WriteCompilers(ctx context.Context, out io.Writer) {
	write := func(language, variable string, compiler []string) {
		version, err := toolchain.VersionOf(ctx, compiler)
		if err != nil {
			version = fmt.Sprintf("none: %q does not run. Install it, or name another in %s.", compiler[0], variable)
		}
		fmt.Fprintf(out, "%s compiler: %s\n", language, version)
	}
	write("C", "HEDDLE_CC", toolchain.Compiler())
	write("Fortran", "HEDDLE_FC", toolchain.FortranCompiler())
}

// Devices writes what this machine has to build and run programs with.
func Devices(ctx context.Context, out io.Writer) error {
	WriteCompilers(ctx, out)
	for _, driver := range drivers {
		found, why, err := gpu.List(ctx, driver.dialect)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s devices (--backend=%s):\n", driver.name, driver.dialect)
		for _, line := range found {
			fmt.Fprint(out, "  ", line)
		}
		if len(found) == 0 {
			fmt.Fprintf(out, "  none: %s.\n  %s\n", cmp.Or(why, "the driver lists none"), driver.source)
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
