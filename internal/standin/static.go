package standin

import (
	"bytes"
	"os"

	"heddle/internal/toolchain"
	"heddle/runtime"
)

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
	for _, entry := range runtime.OpenMPEntries() {
		flags = append(flags, "-Wl,-u,"+entry)
	}
	if c.Has("-fopenmp", "-fopenmp=*") { // the compiler adds its own
		return flags
	}
	return append(flags, "-lgomp", "-pthread")
}

func holdsRuntime(program string) bool {
	image, err := os.ReadFile(program)
	return err == nil && bytes.Contains(image, []byte(runtime.Mark))
}
