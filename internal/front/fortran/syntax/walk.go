package syntax

import (
	"iter"
	"regexp"
	"slices"
)

// Bodies returns the lists of statements within one.
func Bodies(s Stmt) (lists [][]Stmt) {
	var arms []Arm
	switch s := s.(type) {
	case *Do:
		return [][]Stmt{s.Body}
	case *Block:
		return [][]Stmt{s.Body}
	case *If:
		arms = s.Arms
	case *Select:
		arms = s.Arms
	case *Other:
		arms = s.Arms
	}
	for _, arm := range arms {
		lists = append(lists, arm.Body)
	}
	return lists
}

// Walk yields the statements and all within them.
func Walk(list []Stmt) iter.Seq[Stmt] {
	return func(yield func(Stmt) bool) { walk(list, yield) }
}

func walk(list []Stmt, yield func(Stmt) bool) bool {
	for _, s := range list {
		if !yield(s) {
			return false
		}
		for _, body := range Bodies(s) {
			if !walk(body, yield) {
				return false
			}
		}
	}
	return true
}

var wordOrString = regexp.MustCompile(`'[^']*'|"[^"]*"|[a-z][\w$]*`)

// Words returns the words of a statement's text. A keyword may be joined to the name after it.
func Words(text string) []string {
	return slices.DeleteFunc(wordOrString.FindAllString(text, -1), func(word string) bool { return !isLetter(word[0]) })
}

// Names returns the names in a list of expressions. It leaves out components, keywords, and the counters of implied loops.
func Names(text string) (names []string) {
	c := &cursor{text: text}
	if !c.attempt(func() { names = c.names() }) {
		return Words(text)
	}
	return names
}

func (c *cursor) names() (names []string) {
	must(c.depth < maxNesting)
	for !c.done() {
		switch first, follows := c.text[c.at], c.at > 0 && inName(c.text[c.at-1]); {
		case first == '\'' || first == '"':
			c.skipString()
		case first == '(':
			leads, list := c.at == 0 && c.depth == 0, c.skipGroup()
			inner := (&cursor{text: list, depth: c.depth + 1}).names()
			if counter := control(list); !follows && !leads && counter != "" {
				inner = slices.DeleteFunc(inner, func(name string) bool { return name == counter })
			}
			names = append(names, inner...)
		case first == '.' && dotted.MatchString(c.rest()):
			c.at += len(dotted.FindString(c.rest()))
		case isDigit(first):
			c.number()
		case c.accept("%"):
			c.maybeName()
		case isLetter(first):
			if name := c.name(); c.depth == 0 || !c.sees("=") || c.sees("==") {
				names = append(names, name)
			}
		default:
			c.at++
		}
	}
	return names
}

// Mentions returns the names in a statement, without those in the statements within it.
func Mentions(s Stmt) (names []string) {
	var exprs []Expr
	var arms []Arm
	switch s := s.(type) {
	case *Assign:
		exprs = []Expr{s.To, s.Value}
	case *Call:
		exprs = append(Values(s.Args), s.Callee)
	case *If:
		arms = s.Arms
	case *Select:
		exprs, arms = []Expr{s.Value}, s.Arms
	case *Do:
		for _, index := range s.Indices {
			if exprs = append(exprs, index.From, index.To, index.Step); !s.Concurrent && !s.Forall {
				names = append(names, index.Name)
			}
		}
		exprs = append(exprs, s.While)
	case *Block:
		exprs = Values(s.Associations)
		for _, e := range s.Entities {
			for _, dim := range e.Dims {
				exprs = append(exprs, dim.From, dim.To)
			}
		}
	case *Other:
		if names = Names(s.Rest); s.Keyword == "" {
			names = Words(s.Text)
		}
	}
	for _, arm := range arms {
		exprs = append(exprs, arm.Tests...)
	}
	for _, e := range exprs {
		if e != nil {
			names = append(names, Names(e.Text())...)
		}
	}
	return names
}

// Values returns the arguments without their keywords.
func Values(args []Arg) (values []Expr) {
	for _, arg := range args {
		values = append(values, arg.Value)
	}
	return values
}

// Allocations returns the arrays that a statement allocates, with their bounds as arguments.
func Allocations(s Stmt) (arrays []*Apply) {
	other, ok := s.(*Other)
	if !ok || other.Keyword != "allocate" {
		return nil
	}
	c := &cursor{text: other.Rest}
	c.attempt(func() {
		for _, arg := range c.arguments() {
			if array, ok := arg.Value.(*Apply); ok && arg.Keyword == "" {
				arrays = append(arrays, array)
			}
		}
	})
	return arrays
}
