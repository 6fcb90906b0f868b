package syntax_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"heddle/internal/front/fortran/syntax"
)

// The functions here print trees in a form that shows their structure.

func each[T any](items []T, separator string, show func(T) string) string {
	var shown []string
	for _, item := range items {
		shown = append(shown, show(item))
	}
	return strings.Join(shown, separator)
}

// words joins those that are not empty.
func words(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(s string) bool { return s == "" }), " ")
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

func showExpr(e syntax.Expr) string {
	switch e := e.(type) {
	case nil:
		return ""
	case *syntax.Literal:
		if e.Category == syntax.Character {
			return e.Text()
		}
		return when(e.Category == syntax.Real, "r") + e.Digits + when(e.Kind != nil, "_"+showExpr(e.Kind))
	case *syntax.Apply:
		return showExpr(e.X) + showArgs(e.Args)
	case *syntax.Component:
		return showExpr(e.X) + "%" + e.Name
	case *syntax.Operation:
		return "<" + e.Op + " " + each(e.Operands, " ", showExpr) + ">"
	case *syntax.Triplet:
		return showExpr(e.From) + ":" + showExpr(e.To) + when(e.Step != nil, ":"+showExpr(e.Step))
	case *syntax.Pair:
		return "<complex " + showExpr(e.Re) + " " + showExpr(e.Im) + ">"
	case *syntax.Constructor:
		loop := ""
		if e.Loop != nil {
			loop = "for " + showIndex(*e.Loop)
		}
		return "[" + words(showType(e.Type), each(e.Items, " ", showExpr), loop) + "]"
	case *syntax.Unknown:
		return "?" + e.Text()
	}
	return e.Text()
}

func showArgs(args []syntax.Arg) string {
	return "(" + each(args, ",", func(a syntax.Arg) string { return when(a.Keyword != "", a.Keyword+"=") + showExpr(a.Value) }) + ")"
}

func showIndex(i syntax.Index) string { return i.Name + "=" + showExpr(&i.Triplet) }

func showType(t *syntax.Type) string {
	if t == nil {
		return ""
	}
	category := [...]string{1: "integer", "real", "complex", "logical", "character", "type"}[t.Category]
	return when(t.Double, "double-") + when(t.Class, "class-") + category + when(t.Name != "", "/"+t.Name) +
		when(t.Kind != nil, "/"+showExpr(t.Kind)) + when(t.Length != nil, "*"+showExpr(t.Length))
}

func showBody(list []syntax.Stmt) string { return "{" + each(list, "; ", showStmt) + "}" }

func showArms(arms []syntax.Arm) string {
	return each(arms, " ", func(a syntax.Arm) string { return each(a.Tests, ",", showExpr) + showBody(a.Body) })
}

func showStmt(s syntax.Stmt) string {
	var text string
	switch s := s.(type) {
	case *syntax.Assign:
		text = showExpr(s.To) + " = " + showExpr(s.Value)
	case *syntax.Call:
		text = "call " + showExpr(s.Callee) + showArgs(s.Args)
	case *syntax.If:
		text = words(when(s.Masks, "where"), when(!s.Masks, "if"), showArms(s.Arms))
	case *syntax.Select:
		text = words("select", showExpr(s.Value), showArms(s.Arms))
	case *syntax.Do:
		text = words("do", when(s.Concurrent, "concurrent"), when(s.Forall, "forall"), each(s.Indices, " ", showIndex),
			when(s.While != nil, "while "+showExpr(s.While)), when(s.Locals != nil, fmt.Sprint("local", s.Locals)), showBody(s.Body), when(s.SharesEnd, "shared"))
	case *syntax.Block:
		text = words("block", when(s.Associations != nil, showArgs(s.Associations)), showSpec(&s.Spec), showBody(s.Body))
	case *syntax.Jump:
		text = words(s.Keyword, s.Construct, when(s.Target != 0, fmt.Sprint(s.Target)))
	case *syntax.Continue:
		text = "continue"
	case *syntax.Other:
		text = words("other", s.Keyword, when(s.Jumps, "jumps"), showArms(s.Arms))
	}
	h := s.Head()
	return words(showDirectives(h.Directives), when(h.Label != 0, fmt.Sprint("L", h.Label)), when(h.Name != "", h.Name+":"), text)
}

func showDirectives(lines []*syntax.Line) string {
	return each(lines, " ", func(d *syntax.Line) string { return "!(" + d.Text + ")" })
}

var attributeNames = map[string]syntax.Attributes{
	"parameter": syntax.Parameter, "allocatable": syntax.Allocatable, "pointer": syntax.Pointer, "target": syntax.Target,
	"optional": syntax.Optional, "saved": syntax.Saved, "in": syntax.IntentIn, "out": syntax.IntentOut, "external": syntax.External,
	"private": syntax.Private, "volatile": syntax.Volatile, "equivalenced": syntax.Equivalenced, "namelist": syntax.InNamelist,
	"per-thread": syntax.PerThread, "pure": syntax.Pure, "elemental": syntax.Elemental,
}

// sorted shows the entries of a map in the order of their keys.
func sorted[V any](m map[string]V, show func(string, V) string) (shown []string) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		shown = append(shown, show(key, m[key]))
	}
	return shown
}

func showAttributes(set syntax.Attributes) string {
	return words(sorted(attributeNames, func(name string, a syntax.Attributes) string { return when(set.Has(a), name) })...)
}

func showEntity(e *syntax.Entity) string {
	dims := when(e.Dims != nil, "("+each(e.Dims, ",", func(t *syntax.Triplet) string { return showExpr(t) })+")")
	return words(e.Name+dims, showType(e.Type), showAttributes(e.Attributes), when(e.Init != nil, "= "+showExpr(e.Init)))
}

func showSpec(s *syntax.Spec) string {
	var parts []string
	for _, use := range s.Uses {
		parts = append(parts, words("use", use.Module, when(use.Only, "only"), words(sorted(use.Names, func(local, name string) string { return local + "=" + name })...)))
	}
	for _, letter := range []byte("ai") {
		if t, said := s.Implicit[letter]; said {
			parts = append(parts, words("implicit", string(letter), showType(t)))
		}
	}
	return strings.Join(slices.Concat(parts,
		sorted(s.Entities, func(_ string, e *syntax.Entity) string { return showEntity(e) }),
		sorted(s.Types, func(name string, t *syntax.TypeDef) string {
			return words("type", name, t.Extends, when(t.Active, "active"), "{"+each(t.Components, ", ", showEntity)+"}")
		}),
		sorted(s.Generics, func(name string, list []string) string { return fmt.Sprint("generic ", name, list) }),
		sorted(s.Interfaces, func(_ string, u *syntax.Unit) string { return "interface " + showUnit(u) }),
		sorted(s.Commons, func(name string, list []string) string { return fmt.Sprint("common /", name, "/", list) }),
	), ", ") + when(s.Unread != nil, " unread")
}

func showUnit(u *syntax.Unit) string {
	kind := [...]string{"program", "module", "subroutine", "function", "data"}[u.Kind]
	spec := showSpec(&u.Spec)
	return words(showAttributes(u.Attributes), kind, u.Name, u.Parent, when(u.Params != nil, fmt.Sprint(u.Params)), u.Result, when(spec != "", "("+spec+")"),
		when(u.Body != nil, showBody(u.Body)), when(u.Contains != nil, "contains {"+each(u.Contains, "; ", showUnit)+"}"))
}

func showProblems(f *syntax.File) string {
	return each(f.Problems, " ", func(p syntax.Problem) string { return fmt.Sprint("problem@", p.Pos.Line) })
}

func showFile(f *syntax.File) string { return words(each(f.Units, "; ", showUnit), showProblems(f)) }
