package pin

import (
	"slices"
	"strings"

	"heddle/internal/front/c/lex"
)

// declaration is one at file scope. For a function it is only the head, since
// what a caller depends on in the body is among the used lines.
type declaration struct {
	tokens []token
	names  []string // the ordinary identifiers, tags and enumeration constants that it declares
}

// withDeclarations returns the used lines, and those of the declarations that
// they need, directly or not. Scopes are ignored, which can only add lines.
func withDeclarations(tokens []token, used []Lines) []Lines {
	declaring := map[string][]*declaration{}
	for _, d := range splitDeclarations(tokens) {
		for _, name := range d.names {
			declaring[name] = append(declaring[name], d)
		}
	}
	needed := slices.DeleteFunc(slices.Clone(tokens), func(t token) bool {
		return !slices.ContainsFunc(used, func(l Lines) bool { return l.contains(t.pos) })
	})
	lines := slices.Clone(used)
	for i := 0; i < len(needed); i++ {
		name := needed[i].Text
		for _, d := range declaring[name] {
			lines, needed = append(lines, d.lines()...), append(needed, d.tokens...)
			d.tokens = nil
		}
		delete(declaring, name)
	}
	return lines
}

// lines returns a range for each file that the declaration is in.
func (d *declaration) lines() []Lines {
	var ranges []Lines
	for _, t := range d.tokens {
		i := slices.IndexFunc(ranges, func(l Lines) bool { return l.File == t.pos.File })
		if i < 0 {
			i, ranges = len(ranges), append(ranges, Lines{t.pos.File, t.pos.Line, t.pos.Line})
		}
		ranges[i].Last = t.pos.Line
	}
	return ranges
}

var (
	specifiers = strings.Fields(`void char short int long float double signed unsigned _Bool _Complex const volatile
		restrict __restrict __restrict__ static extern typedef inline __inline __inline__ __extension__ struct union enum`)
	// These take parentheses that declare nothing.
	operators = strings.Fields(`__attribute__ __attribute asm __asm __asm__ typeof __typeof __typeof__ _Alignas alignas
		_Static_assert static_assert`)
)

func splitDeclarations(tokens []token) []*declaration {
	plain := make([]lex.Token, len(tokens))
	for i, t := range tokens {
		plain[i] = t.Token
	}
	var all []*declaration
	start, initializer := 0, false
	var names []string
	finish := func(end, next int) {
		all = append(all, &declaration{tokens[start:end], append(names, definedTypes(plain[start:end])...)})
		start, initializer, names = next, false, nil
	}
	for i := 0; i < len(plain); i++ {
		switch text := plain[i].Text; {
		case text == ";":
			finish(i+1, i+1)
		case text == "=" || text == ",":
			initializer = text == "="
		case isTagKeyword(text):
			if body, _ := typeBody(plain, i); body >= 0 {
				i = closing(plain, body)
			}
		case text == "{" && !initializer:
			end := closing(plain, i)
			finish(i, end+1)
			i = end
		case nesting(plain[i]) > 0 && (initializer || !groupsDeclarator(plain, i)):
			i = closing(plain, i)
		case !initializer && isDeclaredName(plain, i):
			names = append(names, text)
		}
	}
	return all
}

func isTagKeyword(text string) bool { return text == "struct" || text == "union" || text == "enum" }

// groupsDeclarator tells the parentheses of (*p)[3] from those of a parameter list.
func groupsDeclarator(tokens []lex.Token, open int) bool {
	return tokens[open].Text == "(" && (textAt(tokens, open+1) == "*" || slices.Contains(specifiers, textAt(tokens, open-1)))
}

func isDeclaredName(tokens []lex.Token, i int) bool {
	if t := tokens[i]; t.Kind != lex.Word || slices.Contains(specifiers, t.Text) || slices.Contains(operators, t.Text) {
		return false
	}
	next := textAt(tokens, i+1)
	if next == "(" {
		return !groupsDeclarator(tokens, i+1)
	}
	return strings.Contains(";,=[)", next) || slices.Contains(operators, next)
}

// typeBody returns the index of the brace after struct, union or enum, or -1, and the tag.
func typeBody(tokens []lex.Token, keyword int) (body int, tag string) {
	for i := keyword + 1; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case t.Text == "{":
			return i, tag
		case slices.Contains(operators, t.Text):
			i = closing(tokens, i+1)
		case t.Kind == lex.Word && tag == "":
			tag = t.Text
		default:
			return -1, ""
		}
	}
	return -1, ""
}

// definedTypes returns the tags and enumeration constants defined at any depth.
func definedTypes(tokens []lex.Token) []string {
	var names []string
	for i, t := range tokens {
		if !isTagKeyword(t.Text) {
			continue
		}
		body, tag := typeBody(tokens, i)
		if body < 0 {
			continue
		}
		names = append(names, tag)
		for j, end := body, closing(tokens, body); t.Text == "enum" && j < end; j++ {
			if (j == body || tokens[j].Text == ",") && tokens[j+1].Kind == lex.Word {
				names = append(names, tokens[j+1].Text)
			}
		}
	}
	return names
}
