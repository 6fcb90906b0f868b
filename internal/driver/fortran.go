package driver

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"heddle/internal/backend/bind"
	"heddle/internal/effects"
	"heddle/internal/front/fortran"
	"heddle/internal/ir"
	"heddle/internal/source"
	"heddle/internal/toolchain"
)

// fortranJob is the language of a job on Fortran.
type fortranJob struct {
	*job
	file        *fortran.File
	vectorCalls func() ([]source.Pos, error)
}

func (j *job) readFortran() error {
	source, text, err := fortran.Parse(j.Unit)
	if err != nil {
		return err
	}
	if j.Goal == Compile {
		output, _ := j.Unit.ModuleDirs()
		if err := source.WriteSummaries(output); err != nil {
			return err
		}
	}
	library := j.library()
	if j.recall(append([]byte(source.Fingerprint), text...), library.Answer) { // the fingerprint covers included files
		return nil
	}
	library.Watch = j.note
	file := fortran.Read(j.Unit, source, text, library)
	j.file, j.language = &file.File, &fortranJob{j, file, sync.OnceValues(j.Unit.VectorCalls)}
	j.habits = habits{testsFlags: file.Mentions("ieee_get_flag"), hasMain: file.HasMain(), unaliased: true}
	j.traps = j.testsFlags || file.Mentions("ieee_set_halting_mode") || j.Unit.Command("").Has("-ffpe-trap=*")
	if j.target.Unsupported != "" {
		for _, fn := range file.Funcs {
			for nest := range ir.Each[*ir.Nest](fn.Body) {
				nest.Site.Barred = &ir.Obstacle{Code: "compiler-setting", Message: "heddle leaves files alone under " + j.target.Unsupported}
			}
		}
	}
	return j.checkDepths()
}

// library returns where other files' modules and procedures are. A build has summaries of its modules; other commands look for sources.
func (j *job) library() *fortran.Library {
	_, search := j.Unit.ModuleDirs()
	library := &fortran.Library{Dirs: search, Units: slices.DeleteFunc(slices.Clone(j.Others), func(u toolchain.Unit) bool { return u.Fortran == "" })}
	var dirs []string
	for _, dir := range j.Options.Sources {
		dirs = append(dirs, j.Unit.Path(dir))
	}
	if j.Goal != Compile {
		dirs = append(dirs, search[1:]...)
	}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // the compiler warns of one that is missing
		for _, entry := range entries {
			if file, _ := filepath.Abs(filepath.Join(dir, entry.Name())); toolchain.IsFortran(file) {
				library.Units = append(library.Units, toolchain.Parse(j.Unit.Compiler, append(slices.Clip(j.Unit.Flags), file), j.Unit.Dir).Units()...)
			}
		}
	}
	return library
}

func (*fortranJob) find(string) *ir.Func { return nil }

func (j *fortranJob) words(site *ir.Site) string {
	var words strings.Builder
	for _, line := range j.file.Lines[site.Span.Start:site.Span.End] {
		words.WriteString(line.Text + "\n")
	}
	return words.String()
}

func (j *fortranJob) fit(r *candidate) *ir.Obstacle {
	for e := range ir.Exprs(r.model.Body) {
		if call, ok := e.(*ir.Intrinsic); ok {
			if what, unmatched := strings.CutPrefix(call.Name, ir.Unmatched); unmatched {
				return &ir.Obstacle{Code: "inexact", Message: "a kernel could not give the compiler's own bits for " + what}
			}
		}
	}
	if obstacle := bind.Refuses(j.file, r.nest.Site, r.form.Body, r.form.Results); obstacle != nil {
		return obstacle
	}
	return j.usesVectorCalls(r)
}

// usesVectorCalls stops a nest whose last bits depend on how the compiler vectorizes it.
func (j *fortranJob) usesVectorCalls(r *candidate) *ir.Obstacle {
	callsLibrary := false
	for e := range ir.Exprs(r.model.Body) {
		if call, ok := e.(*ir.Intrinsic); ok {
			callsLibrary = callsLibrary || effects.Approximates(call.Name)
		}
	}
	if d := j.file.Dialect; callsLibrary && d.Vectorizes && !d.Eagerly {
		lines, _ := j.vectorCalls() // explain may lack the module files
		if slices.ContainsFunc(lines, r.covers) {
			return &ir.Obstacle{
				Code: "inexact", Message: "the compiler calls vector forms of its mathematical functions, whose last bits differ",
				Help: "build with -O3, where that is expected, or with -fno-tree-vectorize",
			}
		}
	}
	return nil
}

// covers reports whether a line is in the nest, or in a function that it calls.
func (r *candidate) covers(at source.Pos) bool {
	within := func(start source.Pos, end int) bool {
		return filepath.Base(at.File) == filepath.Base(start.File) && start.Line <= at.Line && at.Line <= end
	}
	return within(r.nest.Site.Pos, r.nest.Site.EndLine) || slices.ContainsFunc(r.form.Inlined, func(fn *ir.Func) bool { return within(fn.Pos, fn.EndLine) })
}

func (j *fortranJob) write(result *Result) (err error) {
	lends := j.target.Unsupported == "" && (j.file.Lends() || j.sharesSource())
	if len(j.regions) == 0 && !lends && !j.startsMPI() {
		return nil
	}
	w := j.writer()
	if lends {
		w.Export(j.file.Fingerprint, nil)
	}
	if j.file.Dialect.Eagerly && len(j.regions) > 0 && j.target.Defines("__x86_64__") {
		w.VectorFunctions = j.Unit.VectorFunctions("x86_64")
	}
	var regions []bind.Region
	for _, r := range j.regions {
		regions = append(regions, bind.Region{Region: j.region(r), Body: r.form.Body})
	}
	result.Rewritten, err = bind.Write(w, j.Unit, j.file, regions, fmt.Sprint(j.Unit.Flags, j.Options))
	return err
}
