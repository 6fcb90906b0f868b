package toolchain

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// databaseEntry is one command of a compile_commands.json.
type databaseEntry struct {
	Directory string   `json:"directory"`
	File      string   `json:"file"`
	Arguments []string `json:"arguments"`
	Command   string   `json:"command"`
}

// LoadDatabase returns the sources in a compile_commands.json, by absolute
// name. A file that is listed twice keeps its first command. The extra flags
// follow each command's own.
func LoadDatabase(path string, extra []string) ([]Unit, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var entries []databaseEntry
	if err := json.Unmarshal(text, &entries); err != nil {
		return nil, fmt.Errorf("%s is not a compilation database: %w", path, err)
	}
	home, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	var units []Unit
	seen := map[string]bool{}
	for n, e := range entries {
		argv := e.Arguments
		if len(argv) == 0 {
			argv = SplitWords(e.Command)
		}
		if len(argv) == 0 || e.File == "" {
			return nil, fmt.Errorf("%s: entry %d needs a file and a command", path, n+1)
		}
		dir := filepath.Clean(inDir(home, e.Directory))
		file := filepath.Clean(inDir(dir, e.File))
		compiler, words := splitCompiler(argv, file)
		for _, u := range Parse(compiler, slices.Concat(words, extra), dir).Units() {
			// The two spellings may differ by a symbolic link.
			if filepath.Base(u.File) == filepath.Base(file) && !seen[file] {
				seen[file] = true
				u.File = file
				units = append(units, u)
			}
		}
	}
	if len(units) == 0 {
		return nil, fmt.Errorf("%s lists no C or Fortran source", path)
	}
	return units, nil
}

// splitCompiler finds where the words that start the compiler, such as "ccache gcc", end.
func splitCompiler(argv []string, file string) (compiler, words []string) {
	n := 1
	for n < len(argv) && !(patterns{"-*", "@*"}).match(argv[n]) && filepath.Ext(argv[n]) != filepath.Ext(file) {
		n++
	}
	compiler, words = argv[:n], argv[n:]
	if n < 2 || filepath.Base(argv[n-2]) != "heddle" {
		return compiler, words
	}
	// The project is already built with `heddle cc`.
	for len(words) > 0 && slices.Contains(ownOptions, strings.Split(words[0], "=")[0]) {
		words = words[1:]
	}
	if argv[n-1] == "fc" {
		return FortranCompiler(), words
	}
	return Compiler(), words
}

var ownOptions = []string{"--backend", "--reassociate", "--ignore-cost", "--sources", "--knob"}
