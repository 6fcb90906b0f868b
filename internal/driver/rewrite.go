package driver

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"heddle/internal/backend/openmp"
	"heddle/internal/depend"
	"heddle/internal/front/c/lex"
	"heddle/internal/front/c/pin"
	"heddle/internal/ir"
	"heddle/internal/toolchain"
)

// rewriter places regions in the user's own text, for plain OpenMP.
type rewriter struct {
	*cJob
	text   []byte
	tokens []lex.Token
	placed map[*candidate]openmp.Placed
	used   []pin.Lines

	refused []*candidate
	notes   []string
}

func newRewriter(j *cJob) (*rewriter, error) {
	text, err := j.Unit.Source()
	return &rewriter{cJob: j, text: text, tokens: lex.Scan(text), placed: map[*candidate]openmp.Placed{}}, err
}

// place says why a region cannot be written into the source, or else records it.
func (w *rewriter) place(r *candidate) *ir.Obstacle {
	obstacle := w.tryPlace(r)
	if obstacle != nil && obstacle.Help != "" && !slices.ContainsFunc(w.refused, func(outer *candidate) bool { return outer.owns(r.nest.Site) }) {
		w.refused = append(w.refused, r)
		w.notes = append(w.notes, fmt.Sprintf("%s: left as it is: %s; %s", r.nest.Site.Pos, obstacle.Message, obstacle.Help))
	}
	return obstacle
}

func (w *rewriter) tryPlace(r *candidate) *ir.Obstacle {
	if obstacle := w.needsRuntime(r); obstacle != nil && r.remote == "" {
		return obstacle
	}
	if bytes.Contains(w.text, []byte(openmp.Marker)) {
		return &ir.Obstacle{Code: "rewritten", Message: "heddle has rewritten this file already"}
	}
	if r.nest.Site.InlineOnly > 0 {
		return &ir.Obstacle{Code: "inline", Message: "its function may link only while it is inlined", Help: "declare the function static"}
	}
	at, ok := w.file.Locate(r.nest.Site, w.tokens)
	if !ok {
		return &ir.Obstacle{
			Code: "macro", Message: "the loop comes from a macro or header, has a pragma of its own or follows a #line, so no text can go before it",
			Help: "build with 'heddle cc', which needs no edit",
		}
	}
	placed := openmp.Placed{Offset: w.tokens[at].Start}
	if r.remote == "" {
		placed.Private, placed.Directive = w.asDirective(r, at)
	}
	w.placed[r] = placed
	for _, fn := range append(slices.Clip(r.form.Inlined), r.fn) {
		w.used = append(w.used, pin.Lines{File: fn.Pos.File, First: fn.Pos.Line, Last: fn.EndLine})
	}
	return nil
}

// effects reports whether a region may raise floating-point exceptions, and set errno.
func (r *candidate) effects() (floating, errno bool) {
	for e := range ir.Exprs(r.model.Body) {
		call, _ := e.(*ir.Intrinsic)
		floating, errno = floating || e.Type().IsFloating(), errno || call != nil && call.Errno != 0
	}
	return floating, errno
}

// needsRuntime finds what plain OpenMP would not keep.
func (w *rewriter) needsRuntime(r *candidate) *ir.Obstacle {
	floating, errno := r.effects()
	what := ""
	switch {
	case w.file.Mentions("fork", "daemon"):
		what = "forks, and OpenMP's threads do not survive that"
	case w.file.Mentions("sigprocmask", "pthread_sigmask", "sigwait", "sigwaitinfo", "signalfd", "sigsuspend", "sigaction", "signal"):
		what = "handles signals, which OpenMP's threads would receive too"
	case floating && w.file.Mentions("fesetround", "fetestexcept", "feenableexcept", "fesetenv", "fegetexceptflag", "_mm_setcsr"):
		what = "uses the floating-point environment, which OpenMP's threads do not share"
	case errno && w.readsErrno:
		what = "uses errno, which OpenMP's threads do not share"
	default:
		return nil
	}
	return &ir.Obstacle{Code: "needs-runtime", Message: "the file " + what, Help: "build with 'heddle cc', whose runtime sees to it"}
}

// canonical matches the head of a loop in OpenMP's canonical form, with a blank after each token.
var canonical = regexp.MustCompile(`^for \( (?:\w+ )*?(\w+) = [^;,]* ; (\w+) (?:<|>) (?:= )?[^;,<>&|?=!^]+ ; (?:(\w+) (?:\+ \+|- -|[-+] = \d+)|(?:\+ \+|- -) (\w+)) \) `)

// asDirective reports whether `#pragma omp parallel for` does all that the plan does, and with which private variables.
func (w *rewriter) asDirective(r *candidate, at int) (private []*ir.Var, ok bool) {
	var head strings.Builder
	for _, tok := range w.tokens[at:min(at+80, len(w.tokens))] {
		head.WriteString(tok.Text + " ")
	}
	m := canonical.FindStringSubmatch(head.String())
	if m == nil || m[1] != m[2] || m[1] != m[3]+m[4] || r.plans[0].Restructured || len(r.form.Results) > 0 ||
		r.model.Guard.Late != nil || r.model.Guard.Doubtful || len(r.model.Body) != 1 || len(r.plans[0].Notes[r.nest.Site]) != 1 {
		return nil, false
	}
	loop, _ := r.model.Body[0].(*ir.For)
	var written *ir.While
	for written = range ir.Each[*ir.While](r.nest.Body) {
		break
	}
	// The directive evaluates the bound once and counts the iterations, even where the guard fails.
	counted := !ir.Has[*ir.Assume](r.form.Body) && !ir.Risky(written.Cond) && !ir.Any(written.Cond, func(e ir.Expr) bool {
		v, _ := e.(*ir.Var)
		return e.Type() == ir.Ptr || v != nil && v.Exposed && len(r.model.Guard.Assumptions) > 0
	})
	if loop == nil || !counted || !(depend.Analysis{Model: r.model}).Loop(r.model.Top, loop).Free() {
		return nil, false
	}
	if slices.ContainsFunc(ir.Mentioned(r.form.Body).Sorted(), func(v *ir.Var) bool { return v.PerThread }) {
		return nil, false
	}
	carried := ir.ReadFirst([]ir.Stmt{written})
	for _, v := range ir.WritesOf(r.nest.Body).Vars.Sorted() {
		switch {
		case v.Name == m[1] && carried[v] && v.PartOf == nil:
			if assignments(written.Body, v) != 1 || v.Enum { // gcc 12 crashes on an enum
				return nil, false
			}
		case carried[v], r.nest.Site.Names[v.PartOf] != "":
			return nil, false
		case r.nest.Site.Names[v] == v.Name:
			private = append(private, v)
		}
	}
	return private, true
}

func assignments(list []ir.Stmt, v *ir.Var) (n int) {
	for a := range ir.Each[*ir.Assign](list) {
		if a.To == ir.Expr(v) {
			n++
		}
	}
	return n
}

var definition = regexp.MustCompile(`^-D(\w+)`)

// rewrite returns the new text, or nil, and what the user should know. The unit is as the user gave it.
func (w *rewriter) rewrite(given toolchain.Unit) (output []byte, notes []string, err error) {
	if notes = w.notes; len(w.placed) == 0 && !w.startsMPI() {
		return nil, notes, nil
	}
	dormant, err := pin.Dormant(given)
	if err != nil {
		return nil, nil, err
	}
	for _, pos := range dormant {
		notes = append(notes, fmt.Sprintf("%s: -fopenmp, which the output needs, also wakes this line", pos))
	}
	pins, err := pin.Checks(w.Unit, w.used)
	if err != nil {
		return nil, append(notes, fmt.Sprintf("%s: left unchanged: %v", w.file.Name, err)), nil
	}
	s := openmp.Source{Text: w.text, Preprocessed: w.preprocessed, Top: pins.Top, Bottom: pins.Bottom, Edits: pins.Edits}
	for i, flag := range given.Flags {
		if flag == "-D" && i+1 < len(given.Flags) {
			flag += given.Flags[i+1]
		}
		if m := definition.FindStringSubmatch(flag); m != nil {
			s.Macros = append(s.Macros, m[1])
		}
	}
	const probe = "heddle_sees_its_place"
	probed, err := w.Unit.Preprocess("-D__LINE__="+probe, "-D__FILE__="+probe)
	if err != nil || bytes.Contains(probed, []byte(probe)) || pins.Edits != nil {
		s.Name = w.file.Name
	}
	var regions []openmp.Placed
	for _, r := range w.regions {
		placed := w.placed[r]
		placed.Region = w.region(r)
		regions = append(regions, placed)
	}
	return w.writer().ForSource(s, regions), notes, nil
}
