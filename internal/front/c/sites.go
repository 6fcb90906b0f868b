package c

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"heddle/internal/front/c/lex"
	"heddle/internal/ir"
	"heddle/internal/source"
	"heddle/internal/toolchain"
)

// findSites lists the loops, and returns them and the calls by the offset of their first tokens.
func (f *File) findSites(pieces []*piece, target toolchain.Target) map[int]*ir.Site {
	t := f.text
	sites := map[int]*ir.Site{}
	everywhere := sync.OnceValue(func() *ir.Obstacle { return t.fileObstacle(target) })
	add := func(p *piece, first int, kind ir.SiteKind) *ir.Site {
		end := t.statementEnd(first)
		tok := t.tokens[first]
		site := &ir.Site{
			Kind: kind, Pos: tok.pos, EndLine: t.tokens[end].pos.Line, Function: p.name, Keyword: tok.Start,
			Span: source.Span{Start: tok.Start, End: t.tokens[end].End}, Names: map[*ir.Var]string{}, Barred: everywhere(),
		}
		t.readPragmas(site, first)
		if kind == ir.LoopSite {
			site.Claim = t.claim(p, first, end)
		}
		if t.specifies(p, "inline") && !t.specifies(p, "static") {
			site.InlineOnly = t.tokens[p.first].Start
		}
		if target.Defines("_OPENMP") && t.touchesOpenMP(p, first, end) {
			site.Barred = &ir.Obstacle{Code: "user-openmp", Message: "the loop belongs to the program's own OpenMP code"}
		}
		sites[tok.Start] = site
		return site
	}
	for _, p := range pieces {
		if p.body == 0 || p.system {
			continue
		}
		for _, keyword := range t.loopsWithin(p.body, p.last) {
			f.Sites = append(f.Sites, add(p, keyword, ir.LoopSite))
		}
		for i := p.body + 1; i < p.last; i++ {
			if t.startsCall(i) {
				add(p, i, ir.CallSite)
			}
		}
	}
	return sites
}

// startsCall reports whether a statement of the form `name(…);` starts at a token.
func (t *text) startsCall(i int) bool {
	tok := t.tokens[i]
	return tok.Kind == lex.Word && !tok.IsLoopKeyword() && t.tokens[i+1].Text == "(" &&
		slices.Contains([]string{";", "{", "}"}, t.tokens[i-1].Text) && t.statementEnd(i) == t.closing(i+1)+1
}

func (t *text) specifies(function *piece, word string) bool {
	return slices.ContainsFunc(t.tokens[function.first:function.body], func(tok token) bool { return strings.Trim(tok.Text, "_") == word })
}

func (t *text) readPragmas(site *ir.Site, keyword int) {
	for _, p := range t.pragmasBefore(keyword) {
		site.Span.Start = min(site.Span.Start, p.span.Start)
		if !p.is("heddle") {
			continue
		}
		for _, word := range p.words[1:] {
			if word != "," && !site.Advice.Take(word) {
				site.Barred = &ir.Obstacle{
					Code: "bad-pragma", Message: fmt.Sprintf("%s: '#pragma heddle %s' is unknown", p.pos, word),
					Help: "write serial, independent or reassociate",
				}
			}
		}
	}
}

// touchesOpenMP reports whether a loop holds an OpenMP construct, or lies within one.
func (t *text) touchesOpenMP(function *piece, keyword, end int) bool {
	return slices.ContainsFunc(t.pragmasWithin(function.body, end), func(p pragma) bool {
		return p.is("omp") && t.statementEnd(p.next) >= keyword
	})
}

// stricter matches options that forbid something which the command line allows.
var stricter = regexp.MustCompile(`(?i)no-(fast-math|strict|fma|assoc|unsafe|finite|recip)|\boff\b|wrapv|trapv|rounding|precise|float-store`)

// fileObstacle finds settings that would not reach kernels, which stand ahead of the file.
func (t *text) fileObstacle(target toolchain.Target) *ir.Obstacle {
	barred := func(what string, pos source.Pos) *ir.Obstacle {
		return &ir.Obstacle{
			Code: "compiler-setting", Message: fmt.Sprintf("%s at %s changes how the compiler computes", what, pos),
			Help: "give the setting on the command line instead",
		}
	}
	if target.Unsupported != "" {
		return &ir.Obstacle{Code: "compiler-setting", Message: "heddle leaves files alone under " + target.Unsupported}
	}
	for _, p := range t.pragmas {
		sets := p.is("GCC", "optimize") || p.is("GCC", "target") || p.is("STDC", "FP_CONTRACT") || p.is("clang", "fp") || p.is("float_control")
		if sets && stricter.MatchString(strings.Join(p.words, " ")) || p.is("scalar_storage_order") || p.is("redefine_extname") ||
			p.is("STDC", "CX_LIMITED_RANGE") {
			return barred("the pragma", p.pos)
		}
	}
	for i, tok := range t.tokens {
		if tok.system || tok.Kind != lex.Word || !isAttribute(tok.Text) {
			continue
		}
		attribute := string(t.bytes[tok.Start:t.tokens[t.closing(i+1)].End])
		sets := strings.Contains(attribute, "optimize") || strings.Contains(attribute, "target")
		if sets && stricter.MatchString(attribute) || strings.Contains(attribute, "scalar_storage_order") {
			return barred("the attribute", tok.pos)
		}
	}
	return nil
}

// Mentions reports whether the user's own code holds one of the words.
func (f *File) Mentions(words ...string) bool {
	return slices.ContainsFunc(f.text.tokens, func(tok token) bool { return !tok.system && slices.Contains(words, tok.Text) })
}

// Calls reports whether the user's own code has one of the words before a bracket.
func (f *File) Calls(words ...string) bool {
	tokens := f.text.tokens
	for i := 1; i < len(tokens); i++ {
		if tok := tokens[i-1]; tokens[i].Text == "(" && !tok.system && slices.Contains(words, tok.Text) {
			return true
		}
	}
	return false
}

// Locate finds a loop's keyword in the unpreprocessed source of the main file. It fails for a
// loop that comes from a macro, or that has a pragma which would be parted from it.
func (f *File) Locate(site *ir.Site, original []lex.Token) (index int, ok bool) {
	t := f.text
	keyword := t.index(site.Keyword)
	if site.Pos.File != f.Name || slices.ContainsFunc(original, renumbers) ||
		slices.ContainsFunc(t.pragmasBefore(keyword), bindsToLoop) {
		return 0, false
	}
	var expanded, written []int
	for i, tok := range t.tokens {
		if tok.pos == site.Pos && tok.IsLoopKeyword() {
			expanded = append(expanded, i)
		}
	}
	for i, tok := range original {
		if tok.Line == site.Pos.Line && tok.IsLoopKeyword() {
			written = append(written, i)
		}
	}
	if len(expanded) != len(written) {
		return 0, false
	}
	index = written[slices.Index(expanded, keyword)]
	// Within brackets the keyword may be an argument of a macro.
	depth := 0
	for i := index - 1; i >= 0 && depth >= 0; i-- {
		switch original[i].Text {
		case ")":
			depth++
		case "(":
			depth--
		}
	}
	return index, depth >= 0 && original[index].Text == t.tokens[keyword].Text
}

var lineDirective = regexp.MustCompile(`^#\s*(line\b|\d)`)

func renumbers(tok lex.Token) bool {
	return tok.Kind == lex.Directive && lineDirective.MatchString(tok.Text)
}

func bindsToLoop(p pragma) bool {
	return p.is("omp") || p.is("acc") || p.is("GCC", "ivdep") || p.is("GCC", "unroll") || p.is("GCC", "novector") ||
		p.is("clang", "loop") || p.is("unroll") || p.is("nounroll")
}
