package fortran

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
	"heddle/internal/source"
)

// newSite returns the site that a statement has if it turns out to hold a loop. In a callee it only tells loops apart.
func (l *lowerer) newSite(s syntax.Stmt) *ir.Site {
	h := s.Head()
	site := &ir.Site{Pos: h.Pos, EndLine: h.Last.EndLine, Function: l.scope.unit.Name, Keyword: -1, InBounds: true}
	var before []string
	for _, d := range h.Directives {
		if d.Sentinel == "heddle" {
			takeAdvice(site, d)
		} else if before = append(before, d.Sentinel+" "+d.Text); !l.scope.inlined {
			l.track(d.Sentinel + " " + d.Text)
		}
	}
	if l.scope.inlined || l.file.places[h.Index] != nil { // the second is the action of an if statement
		return site
	}
	site.Keyword, site.Span = h.Index, source.Span{Start: h.Index, End: h.Last.Index + 1}
	switch s := s.(type) {
	case *syntax.Call:
		site.Kind = ir.CallSite
	case *syntax.Do:
		if _, known := l.file.terminals[h.Last.Index]; !known && h.Last != h.Line {
			l.file.terminals[h.Last.Index] = h.Index
		}
		if site.Claim = ir.ClaimOf(before, l.around, directivesIn(l.file.Lines[site.Span.Start:site.Span.End])); site.Claim != nil {
			site.Claim.Own = append(site.Claim.Own, counters(s)...)
		}
	case *syntax.Assign:
	case *syntax.If:
		if !s.Masks && h.Last != h.Line {
			return site
		}
	default:
		return site
	}
	l.file.places[h.Index] = &Place{Stmt: s, Pure: l.pure, scope: l.scope, indirect: map[*symbol]bool{}}
	d := l.file.Dialect
	active := func(text string) bool { return d.OpenMP && text[:3] == "omp" || d.OpenACC && text[:3] == "acc" }
	switch loop, isLoop := s.(*syntax.Do); {
	case isLoop && l.file.jumpsIn(l.scope.unit).enters(loop):
		site.Barred = &ir.Obstacle{Code: "jump", Message: "a goto leads into it", Help: "give it a last statement of its own"}
	case l.scope.unit.HasEntry:
		site.Barred = &ir.Obstacle{Code: "unsupported", Message: "its procedure has an entry statement"}
	case slices.ContainsFunc(l.around, active) || slices.ContainsFunc(before, func(d string) bool { return active(d) && !closing.MatchString(d) }) ||
		slices.ContainsFunc(l.open, func(outer *ir.Site) bool { return outer.Claim != nil && outer.Barred != nil }) ||
		hasOwnDirectives(l.file.Lines[site.Span.Start:site.Span.End], l.file.Source):
		site.Barred = &ir.Obstacle{Code: "user-openmp", Message: "the loop belongs to the program's own OpenMP or OpenACC code"}
	}
	return site
}

// counters returns the variables of a loop and of those within it, which need no private clause.
func counters(s *syntax.Do) (names []string) {
	for inner := range syntax.Walk([]syntax.Stmt{s}) {
		if loop, ok := inner.(*syntax.Do); ok {
			for _, index := range loop.Indices {
				names = append(names, index.Name)
			}
		}
	}
	return names
}

func takeAdvice(site *ir.Site, directive *syntax.Line) {
	for _, word := range syntax.Words(directive.Text) {
		if !site.Advice.Take(word) {
			site.Barred = &ir.Obstacle{
				Code: "bad-pragma", Message: fmt.Sprintf("%s: '!$heddle %s' is unknown", directive.Pos, word), Help: "write serial, independent or reassociate",
			}
		}
	}
}

var (
	opening = regexp.MustCompile(`^(omp|acc) (parallel|target|teams|workshare|sections|single|master|masked|critical|task|kernels|serial|data|host_data)\b`)
	closing = regexp.MustCompile(`^(omp|acc) end ?([a-z_]+)`)
	// These belong to one loop, or stand alone.
	unpaired = regexp.MustCompile(`^\w+ (?:\w+ )*?(?:do|loop|simd|distribute|update|enter|exit)\b`)
)

// track keeps the list of the directives whose constructs are open.
func (l *lowerer) track(directive string) {
	if m := closing.FindStringSubmatch(directive); m != nil && !unpaired.MatchString(directive) {
		if last := len(l.around) - 1; last >= 0 && strings.HasPrefix(l.around[last], m[1]+" "+m[2]) {
			l.around = l.around[:last]
		}
	} else if opening.MatchString(directive) && !unpaired.MatchString(directive) {
		l.around = append(slices.Clip(l.around), directive)
	}
}

func directivesIn(lines []*syntax.Line) (directives []string) {
	for _, line := range lines {
		if line.Sentinel == "omp" || line.Sentinel == "acc" {
			directives = append(directives, line.Sentinel+" "+line.Text)
		}
	}
	return directives
}

// hasOwnDirectives reports whether some lines of a source hold a directive that the compiler obeys, and that does something.
func hasOwnDirectives(lines []*syntax.Line, of *Source) bool {
	return slices.ContainsFunc(lines, func(line *syntax.Line) bool {
		return of.obeys(line) && !containsAny(line.Text, []string{"declare", "routine", "threadprivate"})
	})
}

// finishSite emits a statement's code, as a nest if it is a loop, a call or works on arrays. It then returns the site.
func (l *lowerer) finishSite(s syntax.Stmt, site *ir.Site, body []ir.Stmt) *ir.Site {
	var main *ir.For
	for loop := range ir.Each[*ir.For](body) {
		if loop.Site == nil && (main == nil || !holds(main, loop)) {
			main = loop
		}
	}
	place := l.file.PlaceOf(site)
	if site.Keyword < 0 && !l.scope.inlined && l.file.places[s.Head().Index] != nil { // the if statement takes them
		l.emit(body...)
		return nil
	}
	_, isLoop := s.(*syntax.Do)
	for loop := range ir.Each[*ir.For](body) {
		if loop.Site == nil {
			own := *site
			if loop.Site = &own; loop == main && site.Kind == ir.LoopSite && !countsItself(s) {
				loop.Site = site
			}
		}
	}
	if place == nil || place.Stmt != s || !isLoop && main == nil && (site.Kind != ir.CallSite || !ir.Has[*ir.While](body) && !ir.Has[*ir.For](body)) {
		if site.Barred != nil && l.scope.inlined {
			l.opaque(site.Barred)
		}
		l.emit(body...)
		return nil
	}
	if site.Kind == ir.LoopSite {
		l.file.Sites = append(l.file.Sites, site)
	}
	l.emit(&ir.Nest{Site: site, Body: body})
	return site
}

// countsItself reports whether a statement is a loop that is lowered as an ir.While.
func countsItself(s syntax.Stmt) bool {
	loop, ok := s.(*syntax.Do)
	return ok && !loop.Concurrent && !loop.Forall
}

func holds(outer, inner *ir.For) bool {
	for loop := range ir.Each[*ir.For](outer.Body) {
		if loop == inner {
			return true
		}
	}
	return false
}
