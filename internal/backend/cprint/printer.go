// Package cprint writes IR as GNU C that any -std accepts. It names none of the user's types,
// so what it writes can stand ahead of the user's file. Pointers are all `char *`.
package cprint

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"heddle/internal/ir"
)

// Declarations collects what the functions of one file need ahead of them.
type Declarations map[string]bool

func (d Declarations) String() string { return strings.Join(slices.Sorted(maps.Keys(d)), "") }

// Dialect writes the parts in which a language like C differs from it.
type Dialect interface {
	// Scalar returns the type that stands for one.
	Scalar(ir.Type) ir.Type
	Place(*ir.Load) string
	Aggregate(*ir.Declare) string
	Call(*ir.Intrinsic) string
}

// Printer writes one function.
type Printer struct {
	// Dialect is nil for C.
	Dialect Dialect
	// Barriers keeps each product apart from the sum that takes it in.
	Barriers bool
	// KeepsCalls hides the library's functions from the optimizer, which would turn pow(x, 2) into a product that may round otherwise.
	KeepsCalls bool
	// Inlines is set for a test that must cost next to nothing.
	Inlines bool
	Needs   Declarations
	// Fail is the statement that follows a failed assumption.
	Fail string
	// Other writes a statement of a kind that package ir does not define.
	Other func(ir.Stmt)

	text   strings.Builder
	indent int
	names  map[*ir.Var]string
	taken  map[string]int
	labels map[*ir.Label]string
}

// New returns a printer for one function.
func New(needs Declarations) *Printer {
	return &Printer{Needs: needs, names: map[*ir.Var]string{}, taken: map[string]int{}, labels: map[*ir.Label]string{}}
}

func (p *Printer) String() string { return p.text.String() }

// Line writes a line, and follows the indentation of its braces.
func (p *Printer) Line(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if strings.HasPrefix(line, "}") {
		p.indent--
	}
	if !strings.HasPrefix(line, "#") {
		p.text.WriteString(strings.Repeat("    ", p.indent))
	}
	p.text.WriteString(line + "\n")
	if strings.HasSuffix(line, "{") {
		p.indent++
	}
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// fresh returns a new name. Its number keeps it from being a keyword or a common macro.
func (p *Printer) fresh(hint string) string {
	hint = strings.Trim(notInName.ReplaceAllString(hint, "_"), "_0123456789")
	if hint == "" || len(hint) > 24 || strings.HasPrefix(hint, "heddle") {
		hint = "v"
	}
	p.taken[hint]++
	return fmt.Sprintf("%s_%d", hint, p.taken[hint])
}

var localName = regexp.MustCompile(`\b\w+_\d+\b`)

// Shape returns the text with a number for each local name. Functions of one shape do the same.
func (p *Printer) Shape() string {
	numbers := map[string]int{}
	return localName.ReplaceAllStringFunc(p.String(), func(name string) string {
		if p.taken[name[:strings.LastIndexByte(name, '_')]] == 0 {
			return name
		}
		if numbers[name] == 0 {
			numbers[name] = len(numbers) + 1
		}
		return fmt.Sprint("@", numbers[name])
	})
}

// Name returns the C name of a variable.
func (p *Printer) Name(v *ir.Var) string {
	if p.names[v] == "" {
		p.names[v] = p.fresh(v.Name)
	}
	return p.names[v]
}

// Spell gives a variable the text that stands for it.
func (p *Printer) Spell(v *ir.Var, text string) { p.names[v] = text }

// Declaration returns a variable's type and name. An aggregate is declared as its address.
func (p *Printer) Declaration(v *ir.Var) string {
	t := p.Type(v.T)
	if !strings.HasSuffix(t, "*") {
		t += " "
	}
	return t + p.Name(v)
}

// Declare declares the variables that the statements use, but for the given ones.
func (p *Printer) Declare(list []ir.Stmt, given []*ir.Var) {
	vars := ir.AssignedBeyond(list)
	maps.Copy(vars, ir.ReadFirst(list))
	p.declareFor(list, slices.DeleteFunc(vars.Sorted(), func(v *ir.Var) bool { return slices.Contains(given, v) }))
}

// declareFor marks the variables that the statements never read, so that the file builds with -Wall -Werror.
func (p *Printer) declareFor(list []ir.Stmt, vars []*ir.Var) {
	mentions := map[ir.Expr]int{}
	for e := range ir.Exprs(list) {
		if v, ok := e.(*ir.Var); ok {
			mentions[v]++
		}
	}
	for a := range ir.Each[*ir.Assign](list) {
		if v, ok := a.To.(*ir.Var); ok {
			mentions[v]--
		}
	}
	for _, v := range vars {
		p.Line("%s%s;", p.Declaration(v), map[bool]string{true: " __attribute__((__unused__))"}[mentions[v] == 0 && p.Dialect == nil])
	}
}

// List writes statements at the start of a block.
func (p *Printer) List(list []ir.Stmt) {
	declared := ir.VarSet{}
	for _, s := range list {
		if d, ok := s.(*ir.Declare); ok && !declared[d.Var] {
			declared[d.Var] = true
			if p.Dialect != nil {
				p.Line("%s", p.Dialect.Aggregate(d))
			} else {
				p.Line("char %s[%s] __attribute__((__aligned__(64)));", p.Name(d.Var), p.Expr(d.Bytes))
			}
		}
	}
	for _, s := range list {
		p.stmt(s)
	}
}

// Block writes statements in braces of their own.
func (p *Printer) Block(list []ir.Stmt) {
	p.Line("{")
	p.List(list)
	p.Line("}")
}

func (p *Printer) stmt(s ir.Stmt) {
	switch s := s.(type) {
	case *ir.Assign:
		p.Line("%s = %s;", p.place(s.To), p.Expr(s.Value))
	case *ir.Declare:
	case *ir.If:
		p.Line("if (%s) {", p.Expr(s.Cond))
		if p.List(s.Then); len(s.Else) > 0 {
			p.Line("} else {")
			p.List(s.Else)
		}
		p.Line("}")
	case *ir.While:
		p.Line("while (%s) {", p.Expr(s.Cond))
		p.List(s.Body)
		p.Line("}")
	case *ir.For:
		p.loop(s)
	case *ir.Block:
		label := p.fresh("done")
		p.labels[s.Label] = label
		p.Block(s.Body)
		p.Line("%s:;", label)
	case *ir.Exit:
		p.Line("goto %s;", p.labels[s.Label])
	case *ir.Prefetch:
		p.Line("__builtin_prefetch(%s, 0, 2);", p.Expr(s.Addr))
	case *ir.Assume:
		p.Line("if (%s) %s", p.Expr(ir.Prefix(ir.Not, s.Cond)), p.Fail)
	default:
		p.Other(s)
	}
}

func (p *Printer) loop(s *ir.For) {
	counter, end, step := p.Name(s.Counter), p.Expr(s.Hi), "++"
	if s.Step != nil {
		step = " += " + p.Expr(s.Step)
	}
	p.Line("{")
	if len(ir.Operands(s.Hi)) == 0 {
		p.Line("long %s;", counter)
	} else {
		bound := p.fresh("end")
		p.Line("long %s, %s = %s;", counter, bound, end)
		end = bound
	}
	switch {
	case s.Unroll > 0:
		p.Line("HEDDLE_KEEP_SCALAR")
		p.Line("#pragma GCC unroll %d", s.Unroll)
	case s.Vector:
		p.Line("HEDDLE_INDEPENDENT")
	}
	p.Line("for (%[1]s = %[2]s; %[1]s < %[3]s; %[1]s%[4]s) {", counter, p.Expr(s.Lo), end, step)
	if len(s.Locals) > 0 {
		p.declareFor(s.Body, s.Locals)
	}
	p.List(s.Body)
	p.Line("}")
	p.Line("}")
}
