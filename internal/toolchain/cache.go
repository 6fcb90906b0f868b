package toolchain

import (
	"fmt"
	"io/fs"
	"strings"
)

// Caches are the sizes of one core's data caches, in KiB.
type Caches struct{ First, Second int }

// CacheDirectory is where Linux describes the caches of the first processor.
const CacheDirectory = "/sys/devices/system/cpu/cpu0/cache"

// ReadCaches reads a CacheDirectory. A level that it does not list gets a common size.
func ReadCaches(dir fs.FS) Caches {
	caches := Caches{First: 32, Second: 1024}
	entries, _ := fs.Glob(dir, "index*")
	for _, entry := range entries {
		field := func(name string) string {
			text, _ := fs.ReadFile(dir, entry+"/"+name)
			return strings.TrimSpace(string(text))
		}
		var size int
		if _, err := fmt.Sscanf(field("size"), "%dK", &size); err != nil || size <= 0 || field("type") == "Instruction" {
			continue
		}
		switch field("level") {
		case "1":
			caches.First = size
		case "2":
			caches.Second = size
		}
	}
	return caches
}
