package toolchain

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// MPI is the system's, as its compiler wrapper describes it.
type MPI struct {
	Library  string // the path of the shared library, under the name that programs load it by
	Includes []string
}

// MPIHelp says how to get an MPI.
const MPIHelp = "install Open MPI or MPICH (on Debian, libopenmpi-dev and openmpi-bin), load its module, or name its mpicc in " + wrapperVariable

const wrapperVariable = "HEDDLE_MPICC"

// Launcher returns the words that start an MPI program: HEDDLE_MPIRUN, or mpirun.
func Launcher() []string { return commandIn("HEDDLE_MPIRUN", "mpirun") }

// FindMPI asks the wrapper that HEDDLE_MPICC names, or mpicc.
func FindMPI(ctx context.Context) (MPI, error) {
	wrapper := commandIn(wrapperVariable, "mpicc")
	shown, err := Process(ctx, append(wrapper, "-show")...).Output()
	asked := "`" + strings.Join(wrapper, " ") + " -show`"
	switch {
	case err == nil:
	case os.Getenv(wrapperVariable) != "":
		return MPI{}, fmt.Errorf("%s must name MPI's compiler wrapper, but %s failed (%w)", wrapperVariable, asked, err)
	default:
		return MPI{}, fmt.Errorf("no MPI was found (%s: %w)", asked, err)
	}
	var mpi MPI
	var dirs, names []string
	for _, word := range SplitWords(string(shown)) {
		switch flag, value := word[:min(2, len(word))], word[min(2, len(word)):]; {
		case flag == "-I":
			mpi.Includes = append(mpi.Includes, value)
		case flag == "-L":
			dirs = append(dirs, value)
		case flag == "-l" && strings.HasPrefix(value, "mpi"):
			names = append(names, "lib"+value+".so")
		}
	}
	for _, name := range names {
		var paths []string
		for _, dir := range dirs {
			paths = append(paths, filepath.Join(dir, name))
		}
		own, _ := Process(ctx, append(wrapper, "-print-file-name="+name)...).Output()
		for _, path := range append(paths, strings.TrimSpace(string(own))) {
			if mpi.Library = loadedAs(path); mpi.Library != "" {
				return mpi, nil
			}
		}
	}
	return MPI{}, fmt.Errorf("%s names no shared MPI library", asked)
}

// loadedAs returns the path of a shared library under its own name, or "" if there is no such library.
func loadedAs(path string) string {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return ""
	}
	library, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer library.Close()
	if names, _ := library.DynString(elf.DT_SONAME); len(names) > 0 {
		return filepath.Join(filepath.Dir(path), names[0])
	}
	return path
}

// commandIn returns the words in an environment variable, or else the usual command.
func commandIn(variable, usual string) []string {
	if words := SplitWords(os.Getenv(variable)); len(words) > 0 {
		return words
	}
	return []string{usual}
}
