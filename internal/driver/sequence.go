package driver

import (
	"fmt"
	"maps"
	"slices"

	"heddle/internal/backend/remote"
	"heddle/internal/ir"
	"heddle/internal/isl"
	"heddle/internal/plan"
)

// A sequence is neighbouring loops and calls that make one region, so that their data stays near
// where it is used. Each part keeps its own region too, for when the sequence's stricter guard fails.

// mostInSequence bounds the statements in a sequence, those of its callees included. Devices and ranks have more to gain.
func (r *candidate) mostInSequence() int {
	switch r.remote {
	case "":
		return 200
	case remote.MPI: // its code comes once for each vector unit
		return 300
	}
	return 600
}

// sequences makes regions of the runs within parts, which follow each other in the text.
func (j *job) sequences(parts []*candidate) {
	if len(parts) < 2 || j.Goal == Parallelize { // source has room for text before one statement only
		return
	}
	var run []*candidate
	size := 0
	for _, part := range parts {
		own := j.sizeAsPart(part)
		if own == 0 || size+own > part.mostInSequence() {
			j.join(run)
			run, size = nil, 0
		}
		if own > 0 {
			run, size = append(run, part), size+own
		}
	}
	j.join(run)
}

// sizeAsPart returns the statements in a part, or 0 if no sequence could gain from it.
func (j *job) sizeAsPart(part *candidate) int {
	if part.nest.Site.Kind == ir.CallSite && j.Options.IgnoreCost { // only cost is a reason to take loops from their own function
		return 0
	}
	r := *part
	r.mostInlined = r.mostInSequence()
	if r.remote != "" {
		if r.nest.Site.Kind == ir.CallSite && j.pass(&r) != nil || r.plans == nil {
			return 0
		}
	} else {
		solver := isl.NewSolver()
		defer solver.Close()
		if j.admit(&r, solver) != nil || j.describe(&r, solver) != nil || !plan.Joinable(r.model) {
			return 0
		}
	}
	return len(slices.Collect(ir.Stmts(r.model.Body)))
}

func (j *job) join(parts []*candidate) {
	if len(parts) < 2 {
		return
	}
	first, last := parts[0], parts[len(parts)-1]
	site := *first.nest.Site
	site.Span.End, site.EndLine, site.Kind, site.Names = last.nest.Site.Span.End, last.nest.Site.EndLine, ir.SequenceSite, map[*ir.Var]string{}
	r := &candidate{fn: first.fn, nest: &ir.Nest{Site: &site}, live: last.live, known: first.known, remote: first.remote}
	for _, part := range parts {
		r.nest.Body = append(r.nest.Body, part.nest)
		site.InBounds = site.InBounds && part.nest.Site.InBounds
		maps.Copy(site.Names, part.nest.Site.Names)
	}
	if j.pass(r) == nil && r.plans != nil && r.plans[0].Joins {
		j.regions = append(j.regions, r)
	}
}

// explainSequences adds what the sequences do with each loop, those in their callees too.
func (j *job) explainSequences() {
	for _, r := range j.regions {
		if r.nest.Site.Kind != ir.SequenceSite || r.remote != j.Options.Remote {
			continue
		}
		if first := j.verdicts[r.nest.Body[0].(*ir.Nest).Site]; first != nil {
			r.noteTraffic(first, fmt.Sprintf("together with what follows it up to line %d it", r.nest.Site.EndLine))
		}
		for site, notes := range r.plans[len(r.plans)-1].Notes {
			for _, n := range notes {
				message := n.Message
				if site != nil && !r.owns(site) {
					message = fmt.Sprintf("where '%s' calls it, from line %d on, %s", r.nest.Site.Function, r.nest.Site.Pos.Line, message)
				}
				if loop := j.verdicts[site]; loop != nil && slices.Contains([]string{"pipeline", "fusion", "chain"}, n.Code) {
					addNote(loop, note(site, n.Code, message))
				}
			}
		}
	}
}
