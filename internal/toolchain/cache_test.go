package toolchain

import (
	"testing"
	"testing/fstest"
)

func TestReadCaches(t *testing.T) {
	dir := fstest.MapFS{}
	for index, fields := range map[string][3]string{
		"index0": {"1", "Data", "48K"}, "index1": {"1", "Instruction", "64K"}, "index2": {"2", "Unified", "2048K"}, "index3": {"3", "Unified", "32768K"},
	} {
		for i, name := range []string{"level", "type", "size"} {
			dir[index+"/"+name] = &fstest.MapFile{Data: []byte(fields[i] + "\n")}
		}
	}
	if got, want := ReadCaches(dir), (Caches{48, 2048}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := ReadCaches(fstest.MapFS{}), (Caches{32, 1024}); got != want {
		t.Errorf("with no listing: got %v, want %v", got, want)
	}
}
