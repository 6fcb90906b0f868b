package fortran

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/renameio/v2"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/toolchain"
)

// Library finds the modules and external procedures that other files define.
type Library struct {
	// Units are sources that may define them. A file is parsed only if it seems to.
	Units []toolchain.Unit
	// Dirs are where the compiler looks for module files.
	Dirs []string
	// Watch, if set, learns of each search, and of what Answer would say to it.
	Watch func(question, answer string)

	defining map[string][]int // the units, by "module name" or "procedure name"
	parsed   map[int]*Source
}

//go:embed modules.txt
var intrinsicText []byte

var intrinsicModules = sync.OnceValue(func() *Source {
	lines := syntax.Split("<intrinsic>", intrinsicText, syntax.Form{}, nil)
	return newSource(toolchain.Dialect{Integer: 4, Real: 4, Double: 8}, lines)
})

var definition = regexp.MustCompile(`(?im)^[ \t]*(?:(module)|[^!\n'"]*(?:subroutine|function))[ \t]+([a-z][\w$]*)`)

// inSources returns the source that defines a module or an external procedure, or nil.
func (l *Library) inSources(name string, isModule bool) *Source {
	key := func(name string, isModule bool) string { return map[bool]string{true: moduleQuestion}[isModule] + name }
	if l.defining == nil {
		l.defining, l.parsed = map[string][]int{}, map[int]*Source{}
		for n, unit := range l.Units {
			text, _ := unit.Source() // one that cannot be read defines nothing
			for _, m := range definition.FindAllSubmatch(text, -1) {
				at := key(strings.ToLower(string(m[2])), m[1] != nil)
				l.defining[at] = append(l.defining[at], n)
			}
		}
	}
	for _, n := range l.defining[key(name, isModule)] {
		if _, tried := l.parsed[n]; !tried {
			l.parsed[n], _, _ = Parse(l.Units[n])
		}
		if source := l.parsed[n]; source != nil && source.unit(name, isModule) != nil {
			return source
		}
	}
	return nil
}

// summary is what lies beside a module file. It is a cache: one that does not fit is ignored.
type summary struct {
	Format     int
	ModuleFile [sha256.Size]byte
	Dialect    toolchain.Dialect
	Lines      []*syntax.Line
}

const (
	summaryFormat    = 1
	summaryExtension = ".heddle"
)

// WriteSummaries puts the file's statements beside each module file that the compiler made of it.
func (s *Source) WriteSummaries(dir string) error {
	for _, u := range s.Tree.Units {
		compiled, err := os.ReadFile(filepath.Join(dir, u.Name+".mod"))
		if u.Kind != syntax.Module || err != nil {
			continue
		}
		var text bytes.Buffer
		if err := gob.NewEncoder(&text).Encode(summary{summaryFormat, sha256.Sum256(compiled), s.Dialect, s.Lines}); err != nil {
			return err
		}
		if err := renameio.WriteFile(filepath.Join(dir, u.Name+summaryExtension), text.Bytes(), 0o666, renameio.WithTempDir(dir)); err != nil {
			return err
		}
	}
	return nil
}

// Lends reports whether other files may inline the file's procedures, from its summaries.
func (f *File) Lends() bool {
	return slices.ContainsFunc(f.Tree.Units, func(u *syntax.Unit) bool { return u.Kind == syntax.Module && len(u.Contains) > 0 })
}

const moduleQuestion = "module "

// Answer repeats a search, and returns a fingerprint of what it finds.
func (l *Library) Answer(question string) string {
	if name, isModule := strings.CutPrefix(question, moduleQuestion); isModule {
		return fingerprint(l.findModule(name))
	}
	return fingerprint(l.inSources(question, false), nil)
}

func fingerprint(source *Source, names []string) string {
	if source == nil {
		return fmt.Sprint(names != nil, names)
	}
	return source.Fingerprint
}

// procedure returns the source that defines an external procedure, or nil.
func (l *Library) procedure(name string) *Source {
	source := l.inSources(name, false)
	if l.Watch != nil {
		l.Watch(name, fingerprint(source, nil))
	}
	return source
}

// module returns a module's source. Failing that, it returns the names in its module file, or neither.
func (l *Library) module(name string) (source *Source, names []string) {
	if source, names = l.findModule(name); l.Watch != nil {
		l.Watch(moduleQuestion+name, fingerprint(source, names))
	}
	return source, names
}

func (l *Library) findModule(name string) (source *Source, names []string) {
	if source := l.inSources(name, true); source != nil {
		return source, nil
	}
	for _, dir := range l.Dirs {
		compiled, err := os.ReadFile(filepath.Join(dir, name+".mod"))
		if err != nil {
			continue
		}
		var s summary
		text, _ := os.ReadFile(filepath.Join(dir, name+summaryExtension))
		if gob.NewDecoder(bytes.NewReader(text)).Decode(&s) == nil && s.Format == summaryFormat && s.ModuleFile == sha256.Sum256(compiled) {
			if source := newSource(s.Dialect, s.Lines); source.unit(name, true) != nil {
				return source, nil
			}
		}
		return nil, namesIn(compiled)
	}
	if intrinsicModules().unit(name, true) != nil {
		return intrinsicModules(), nil
	}
	return nil, nil
}

var moduleSymbol = regexp.MustCompile(`'([^']+)'\s+[01]\s+\d+`)

// namesIn returns the names that one of gfortran's module files gives. They are the last list in it.
func namesIn(compiled []byte) []string {
	unpacked, err := gzip.NewReader(bytes.NewReader(compiled))
	if err != nil {
		return nil
	}
	text, err := io.ReadAll(unpacked)
	if err != nil {
		return nil
	}
	names := []string{}
	for _, m := range moduleSymbol.FindAllSubmatch(text[bytes.LastIndex(text, []byte("\n\n("))+1:], -1) {
		names = append(names, strings.ToLower(string(m[1])))
	}
	return names
}
