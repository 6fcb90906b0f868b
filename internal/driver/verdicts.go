package driver

import (
	"fmt"
	"slices"
	"strings"

	"heddle/internal/depend"
	"heddle/internal/ir"
	"heddle/internal/isl"
	"heddle/internal/model"
	"heddle/internal/report"
)

func (j *job) fresh(site *ir.Site) *report.Loop {
	j.verdicts[site] = &report.Loop{
		File: site.Pos.File, Line: site.Pos.Line, EndLine: site.EndLine, Function: site.Function, Independent: report.Dependent, Reasons: []report.Reason{},
	}
	return j.verdicts[site]
}

// owns reports whether a loop is written within the nest, rather than in a function that it calls.
func (r *candidate) owns(site *ir.Site) bool {
	return site != nil && r.nest.Site.Span.Contains(site.Keyword)
}

// inRegion reports whether a nest lies within a region for the same processors.
func (j *job) inRegion(r *candidate) bool {
	return slices.ContainsFunc(j.regions, func(outer *candidate) bool { return outer.remote == r.remote && outer.owns(r.nest.Site) })
}

// judge gives a verdict on each loop of the nest. A loop that is later tried as a nest of its
// own gets a new one, unless it is known to be independent here.
func (j *job) judge(r *candidate, _ *isl.Solver) *ir.Obstacle {
	if !j.wantsVerdicts() || r.nest.Site.Kind != ir.LoopSite || j.inRegion(r) {
		return nil
	}
	analysis := depend.Analysis{Model: r.model, Reassociate: j.Options.Reassociate}
	var walk func(s *model.Scope, list []ir.Stmt)
	walk = func(s *model.Scope, list []ir.Stmt) {
		for _, stmt := range list {
			switch stmt := stmt.(type) {
			case *ir.For:
				if r.owns(stmt.Site) {
					v := analysis.Loop(s, stmt)
					j.record(r, stmt.Site, v.Obstacle, v.Needs...)
				}
				walk(r.model.Enter(s, stmt), stmt.Body)
			case *ir.If:
				walk(r.model.Under(s, stmt.Cond), stmt.Then)
				walk(r.model.Under(s, ir.Prefix(ir.Not, stmt.Cond)), stmt.Else)
			default:
				_, lists := ir.Parts(stmt)
				walk(model.Sometimes(s), slices.Concat(lists...))
			}
		}
	}
	for nest := range ir.Each[*ir.Nest]([]ir.Stmt{r.nest}) {
		obstacle := r.form.Uncounted[nest.Site]
		if obstacle == nil {
			obstacle = &ir.Obstacle{Code: "no-effect", Message: "nothing that it computes needs a loop, or it runs only where the guard fails"}
		}
		j.record(r, nest.Site, obstacle)
	}
	walk(r.model.Top, r.model.Body)
	return nil
}

func (j *job) record(r *candidate, site *ir.Site, obstacle *ir.Obstacle, needs ...model.Need) {
	loop, checks := j.fresh(site), slices.Clone(r.model.Guard.Assumptions)
	for _, need := range needs {
		if !slices.Contains(checks, need.Why) {
			checks = append(checks, need.Why)
		}
	}
	if slices.ContainsFunc(r.form.Inlined, func(fn *ir.Func) bool { return fn.Source != "" }) {
		checks = append(checks, "the functions that it calls in other files are as heddle read them")
	}
	switch {
	case obstacle != nil:
		loop.Reasons = append(loop.Reasons, reasonFor(site, obstacle))
	case len(checks) > 0:
		loop.Independent = report.Checked
		loop.Reasons = append(loop.Reasons, note(site, "guard", "a run-time check makes sure that "+strings.Join(checks, ", and that ")))
	default:
		loop.Independent = report.Independent
		loop.Reasons = append(loop.Reasons, note(site, "independent", "no iteration uses what another computes"))
	}
}

func note(site *ir.Site, code, message string) report.Reason {
	return report.Reason{Code: code, Message: message, Lines: []int{site.Pos.Line}}
}

func addNote(loop *report.Loop, n report.Reason) {
	if !slices.ContainsFunc(loop.Reasons, func(r report.Reason) bool { return r.Message == n.Message }) {
		loop.Reasons = append(loop.Reasons, n)
	}
}

func reasonFor(site *ir.Site, o *ir.Obstacle) report.Reason {
	reason := report.Reason{Code: o.Code, Message: o.Message, Help: o.Help}
	add := func(file string, line int, text string) {
		place := report.Place{File: file, Line: line, Note: text}
		if !slices.Contains(reason.Places, place) {
			reason.Places = append(reason.Places, place)
		}
		if file == site.Pos.File && !slices.Contains(reason.Lines, line) {
			reason.Lines = append(reason.Lines, line)
		}
	}
	for _, origin := range o.Places {
		text := origin.Text
		if !strings.Contains(text, " here") {
			text = "here"
		}
		add(origin.File, origin.Line, text)
		for _, call := range slices.Backward(origin.Calls) {
			add(call.File, call.Line, "through this call")
		}
	}
	if reason.Lines == nil {
		reason.Lines = []int{site.Pos.Line}
	}
	return reason
}

// stopped records why a nest is no region.
func (j *job) stopped(r *candidate, obstacle *ir.Obstacle) {
	site := r.nest.Site
	if !j.wantsVerdicts() || j.inRegion(r) {
		return
	}
	loop := j.verdicts[site]
	switch {
	case r.remote != "" && loop == nil:
		return
	case r.remote == "" && r.model == nil:
		loop = j.fresh(site)
	}
	addNote(loop, reasonFor(site, obstacle))
}

// planned records what a region does with each of its loops. The widest variant speaks for all.
func (j *job) planned(r *candidate) {
	chosen := r.plans[len(r.plans)-1]
	for site, loop := range j.verdicts {
		if !r.owns(site) {
			continue
		}
		if r.remote != "" && len(loop.Reasons) > 0 { // the plan for threads is only a fallback
			loop.Reasons = loop.Reasons[:1]
		}
		for other, parallel := range chosen.Parallel { // the loops of an array statement have one verdict
			loop.Parallel = loop.Parallel || parallel && other != nil && other.Keyword == site.Keyword && other.Pos == site.Pos
		}
		for i, reason := range loop.Reasons {
			if reason.Code == "dependence" && len(chosen.Notes[site]) > 0 { // the plan lives with it
				loop.Reasons[i].Help = ""
			}
		}
		loop.Knobs = chosen.Knobs[site]
		for _, n := range chosen.Notes[site] {
			addNote(loop, note(site, n.Code, n.Message))
		}
		if site == r.nest.Site {
			r.noteTraffic(loop, "it")
		}
		if top := r.nest.Site; site != top && loop.Parallel && len(chosen.Notes[site]) == 0 {
			loop.Reasons = append(loop.Reasons, note(top, "nest", fmt.Sprintf("it runs as part of the nest on line %d", top.Pos.Line)))
		}
	}
}

// noteTraffic adds what a region for ranks sends.
func (r *candidate) noteTraffic(loop *report.Loop, subject string) {
	if formula := r.plans[0].Traffic; formula != "" {
		addNote(loop, note(r.nest.Site, "traffic", fmt.Sprintf("%s sends about %s bytes on P ranks", subject, formula)))
	}
}

// loops returns the verdicts on the loops of the named file, in order.
func (j *job) loops() (loops []report.Loop) {
	for _, r := range j.regions { // these speak last, since threads only stand behind them
		if r.remote != "" && !r.fallback && r.nest.Site.Kind == ir.LoopSite {
			j.planned(r)
		}
	}
	j.explainSequences()
	for _, site := range j.file.Sites {
		if j.verdicts[site] == nil && site.Barred != nil {
			j.fresh(site).Reasons = []report.Reason{reasonFor(site, site.Barred)}
		}
		if loop := j.verdicts[site]; loop != nil && site.Pos.File == j.file.Name {
			for _, warning := range j.warnings[site] {
				addNote(loop, reasonFor(site, warning))
			}
			if j.Unit.Fortran != "" {
				inFortransWords(loop.Reasons)
			}
			loops = append(loops, *loop)
		}
	}
	return loops
}

func inFortransWords(reasons []report.Reason) {
	words := strings.NewReplacer("#pragma heddle", "!$heddle")
	for n, r := range reasons {
		reasons[n].Message, reasons[n].Help = words.Replace(r.Message), words.Replace(r.Help)
	}
}
