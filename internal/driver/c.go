package driver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"heddle/internal/backend/openmp"
	"heddle/internal/front/c"
	"heddle/internal/front/c/lex"
	"heddle/internal/ir"
	"heddle/internal/toolchain"
)

// cJob is the language of a job on C.
type cJob struct {
	*job
	*program
	file         *c.File
	preprocessed []byte
	given        toolchain.Unit // as the user gave it
	rewriter     *rewriter      // for Parallelize
}

func (j *job) readC(given toolchain.Unit) error {
	preprocessed, err := j.Unit.Preprocess()
	if err := cmp.Or(err, checkExpanded(preprocessed)); err != nil {
		return err
	}
	others := j.otherFiles()
	if j.recall(preprocessed, func(name string) string { return sourceOf(others.find(name)) }) {
		return nil
	}
	file := c.Read(preprocessed, j.target, j.Goal == Compile && j.sharesSource())
	own := &cJob{job: j, file: file, preprocessed: preprocessed, given: given}
	own.program, j.file, j.language = own.newProgram(), &file.File, own
	j.habits = habits{
		watched:    file.Mentions("atexit", "on_exit", "destructor", "__destructor__", "mmap", "signal", "sigaction"),
		traps:      file.Mentions("feenableexcept", "fetestexcept"),
		testsFlags: file.Mentions("fetestexcept", "fegetexceptflag"),
		readsErrno: file.Calls("__errno_location", "perror", "err", "warn"),
		hasMain:    slices.ContainsFunc(file.Funcs, func(fn *ir.Func) bool { return fn.Name == "main" }) || file.Calls("main"),
	}
	if j.Goal == Parallelize {
		own.rewriter, err = newRewriter(own)
	}
	return cmp.Or(err, j.checkDepths())
}

func (j *cJob) find(name string) *ir.Func {
	fn := j.program.find(name)
	if fn == nil || fn.Source != "" {
		j.note(name, sourceOf(fn))
	}
	return fn
}

func sourceOf(fn *ir.Func) string {
	if fn == nil {
		return ""
	}
	return fn.Source
}

func (j *cJob) words(site *ir.Site) string {
	var words strings.Builder
	for _, token := range lex.Scan(j.preprocessed[site.Span.Start:site.Span.End]) {
		if token.Kind != lex.Directive {
			words.WriteString(token.Text + " ")
		}
	}
	return words.String()
}

func (j *cJob) fit(r *candidate) *ir.Obstacle {
	if v := openmp.Unnamed(r.nest.Site, r.form.Body, r.form.Results); v != nil {
		return &ir.Obstacle{
			Code: "hidden-static", Message: fmt.Sprintf("it uses the static variable '%s', which cannot be named before the loop", v.Name),
			Help: fmt.Sprintf("declare '%s' before the loop, or in a header", v.Name),
		}
	}
	if j.rewriter != nil {
		return j.rewriter.place(r)
	}
	return nil
}

func (j *cJob) write(result *Result) (err error) {
	switch {
	case j.Goal == Parallelize:
		result.Text, result.Notes, err = j.rewriter.rewrite(j.given)
	case len(j.regions) > 0 || j.sharesSource() || j.startsMPI():
		w := j.writer()
		if j.sharesSource() {
			w.Export(j.file.Fingerprint(j.target), staticAggregates(j.file))
		}
		result.Text, err = w.ForCompiler(j.Unit, j.preprocessed, j.allRegions())
	}
	return err
}
