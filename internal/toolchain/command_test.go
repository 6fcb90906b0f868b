package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func parse(line, dir string) Command {
	return Parse([]string{"gcc"}, strings.Fields(line), dir)
}

// writeFiles returns a new directory that holds the files.
func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestUnits(t *testing.T) {
	for _, c := range []struct{ line, files, flags string }{
		{"-O2 -c a.c -o b.c", "a.c", "-O2"},
		{"a.c b.cc c.S d.o e.C f.i g.h h.c -lm -L lib -Wl,-x", "a.c h.c", ""},
		{"-x c a.txt - -xc++ b.c --language=none c.c", "a.txt - c.c", ""},
		{"-include x.c -I inc -D X=y.c --param a=1 a.c", "a.c", "-include x.c -I inc -D X=y.c --param a=1"},
		{"-MD -MF d.c -MTt -P -C -dM -v -g3 -save-temps=obj -fdirectives-only a.c", "a.c", ""},
		{"-Wp,-MMD,a.d,-DX -Xpreprocessor -MF -Xpreprocessor b.d a.c", "a.c", "-Xpreprocessor -DX"},
		{"--std=c99 -undef -u sym --output x.c --define-macro=X a.c", "a.c", "--std=c99 -undef -D X"},
	} {
		var files []string
		units := parse(c.line, "").Units()
		for _, u := range units {
			files = append(files, u.File)
		}
		if got := strings.Join(files, " "); got != c.files {
			t.Errorf("%s: sources are %q, want %q", c.line, got, c.files)
		} else if got := strings.Join(units[0].Flags, " "); got != c.flags {
			t.Errorf("%s: flags are %q, want %q", c.line, got, c.flags)
		}
	}
}

func TestCompilerWords(t *testing.T) {
	got := Parse([]string{"ccache", "gcc", "-fwrapv"}, []string{"-O2", "a.c"}, "").Units()
	want := []Unit{{Compiler: []string{"ccache", "gcc"}, Flags: []string{"-fwrapv", "-O2"}, File: "a.c"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if units := Parse([]string{"g++"}, []string{"a.c"}, "").Units(); len(units) != 0 {
		t.Errorf("g++ reads a.c as C++, but its units are %v", units)
	}
}

func TestRepeatable(t *testing.T) {
	dir := writeFiles(t, map[string]string{"a.c": "", "good": "-c a.c", "stops": "-E a.c", "loop": "@loop"})
	for line, want := range map[string]bool{
		"a.c": true, "-S a.c -o -": true, "-S a.c -o /dev/stdout": true, "-x c -": true, "@good": true,
		"-E a.c": false, "-c -MM a.c": false, "a.c -print-search-dirs": false, "a.c -o": false,
		"-c a.c -o /dev/null": false, "-x c /dev/stdin": false, "missing.c": false,
		"@stops": false, "a.c @loop": false, "a.c @missing": false,
	} {
		if got := parse(line, dir).Repeatable(); got != want {
			t.Errorf("%s: Repeatable is %v", line, got)
		}
	}
}

func TestWordsWithStandIns(t *testing.T) {
	for line, want := range map[string]string{
		"-MD -g a.c b.c -lm -o x": "-g -x cpp-output new.i -x none b.c -lm -o x",
		"-c -x c a.c b.c -MF d":   "-c -x c -x cpp-output new.i -x c",
	} {
		c := parse(line, "")
		if got := strings.Join(c.wordsWith(map[int]string{c.sources[0]: "new.i"}), " "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestSplitWords(t *testing.T) {
	got := SplitWords("a  'b c'\r\n-DS=\\\"x\\\" \"d'e\"f\\ g '' caf\xe9")
	if diff := cmp.Diff([]string{"a", "b c", `-DS="x"`, "d'ef g", "", "caf\xe9"}, got); diff != "" {
		t.Error(diff)
	}
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.StringOf(rapid.SampledFrom([]rune("a \n\\'\"")))).Draw(t, "words")
		if got := SplitWords(JoinWords(words)); !slices.Equal(got, words) {
			t.Fatalf("got %q back", got)
		}
	})
}

func TestLoadDatabase(t *testing.T) {
	t.Setenv("HEDDLE_CC", "real")
	dir := writeFiles(t, map[string]string{"db.json": `[
		{"directory": "/b", "file": "../s/a.c", "command": "ccache gcc -DS=\\\"x\\\" -o a.o -c ../s/a.c"},
		{"directory": "/b", "file": "/s/a.c", "arguments": ["gcc", "-DAGAIN", "-c", "/s/a.c"]},
		{"directory": "/b", "file": "b.cc", "arguments": ["g++", "b.cc", "-c"]},
		{"directory": "/b", "file": "c.c", "arguments": ["/bin/heddle", "cc", "--ignore-cost", "c.c", "d.c"]}]`})
	got, err := LoadDatabase(filepath.Join(dir, "db.json"), []string{"-O2"})
	if err != nil {
		t.Fatal(err)
	}
	want := []Unit{
		{Compiler: []string{"ccache", "gcc"}, Flags: []string{`-DS="x"`, "-O2"}, File: "/s/a.c", Dir: "/b"},
		{Compiler: []string{"real"}, Flags: []string{"-O2"}, File: "/b/c.c", Dir: "/b"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
