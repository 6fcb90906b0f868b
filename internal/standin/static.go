package standin

import (
	"bytes"
	"os"

	"heddle/internal/toolchain"
)

// runtimeMark is a string of the runtime's that survives stripping.
const runtimeMark = "HEDDLE_TRACE"

// openMPEntries are the runtime's weak references. A weak reference alone does
// not pull a member out of an archive.
var openMPEntries = []string{"GOMP_parallel", "omp_get_max_threads", "omp_get_thread_num", "omp_get_num_threads", "omp_in_parallel"}

func linksStatically(c toolchain.Command) bool {
	return c.Links() && c.Has("-static", "-static-pie") && !c.Has("-nostdlib", "-nodefaultlibs", "-r", "-shared")
}

// staticLibraries returns the flags that give a static program the OpenMP runtime,
// which it cannot load later. The command has already run once, so its output
// shows whether any object or archive in it came from heddle.
func staticLibraries(c toolchain.Command, rewritten bool) []string {
	if !linksStatically(c) || !rewritten && !holdsRuntime(c.Output()) {
		return nil
	}
	var flags []string
	for _, entry := range openMPEntries {
		flags = append(flags, "-Wl,-u,"+entry)
	}
	if c.Has("-fopenmp", "-fopenmp=*") { // the compiler adds its own
		return flags
	}
	return append(flags, "-lgomp", "-pthread")
}

func holdsRuntime(program string) bool {
	image, err := os.ReadFile(program)
	return err == nil && bytes.Contains(image, []byte(runtimeMark))
}
