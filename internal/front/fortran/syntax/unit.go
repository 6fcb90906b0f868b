package syntax

import (
	"regexp"
	"slices"
	"strings"
)

// Parse reads a file's statements.
func Parse(lines []*Line) *File {
	p := &parser{lines: lines, file: &File{}}
	for p.peek() != nil {
		p.topUnit()
	}
	return p.file
}

type parser struct {
	lines      []*Line
	at         int
	file       *File
	directives []*Line // those before the next statement
	unit       *Unit
	spec       *Spec // the innermost
	closer     *Line // the statement that has just ended a labelled do
	depth      int
}

// peek returns the next statement, or nil.
func (p *parser) peek() *Line {
	for ; p.at < len(p.lines) && p.lines[p.at].Sentinel != ""; p.at++ {
		if p.lines[p.at].Sentinel != "$" {
			p.directives = append(p.directives, p.lines[p.at])
		}
	}
	if p.at == len(p.lines) {
		return nil
	}
	return p.lines[p.at]
}

// look is peek within a unit, which must not end here.
func (p *parser) look() *Line {
	if p.peek() == nil {
		panic(Problem{p.lines[len(p.lines)-1], "the file ends within a program unit"})
	}
	return p.lines[p.at]
}

func (p *parser) take() *Line {
	line := p.look()
	p.at++
	return line
}

// nested guards the stack against constructs within each other.
func (p *parser) nested() (leave func()) {
	if p.depth++; p.depth > maxNesting {
		panic(Problem{p.look(), "its constructs are nested too deeply"})
	}
	return func() { p.depth-- }
}

var (
	unitEnd    = regexp.MustCompile(`^end(?:$|(?:program|module|submodule|subroutine|function|procedure|blockdata)[\w$]*$)`)
	typeStart  = regexp.MustCompile(`^type(?:,.*::|::)?([a-z][\w$]*)(\(.*\))?$`)
	extendsRe  = regexp.MustCompile(`,extends\(([\w$]+)\)`)
	moduleHead = regexp.MustCompile(`^(?:(program|module)|(submodule)\(([\w$]+)[^)]*\)|(blockdata))([\w$]*)$`)
)

// topUnit reads one program unit. If its structure is not clear, the rest of the file is left out too.
func (p *parser) topUnit() {
	defer func() {
		if r := recover(); r != nil {
			problem, ok := r.(Problem)
			if !ok {
				panic(r)
			}
			p.file.Problems, p.at = append(p.file.Problems, problem), len(p.lines)
		}
	}()
	first := p.look()
	u := procedureHead(first)
	if m := moduleHead.FindStringSubmatch(first.Text); m != nil {
		u = &Unit{Kind: map[string]UnitKind{"module": Module, "submodule": Module, "blockdata": BlockData}[m[1]+m[2]+m[4]], Name: m[5], Parent: m[3], Spec: newSpec()}
	}
	if u == nil {
		u = &Unit{Name: "main", Spec: newSpec()}
	} else {
		p.take()
	}
	p.file.Units = append(p.file.Units, p.rest(u, first))
}

// procedureHead returns the unit that a subroutine or function statement starts, or nil.
func procedureHead(line *Line) *Unit {
	u, c := &Unit{Kind: Subroutine, Spec: newSpec()}, &cursor{text: line.Text}
	if !c.attempt(func() {
		var result *Type
		impure := false
		for {
			if word := c.acceptAny("pure", "impure", "elemental", "recursive", "non_recursive", "module"); word != "" {
				u.Attributes |= map[string]Attributes{"pure": Pure, "elemental": Elemental | Pure}[word]
				impure = impure || word == "impure"
			} else if t := c.typeSpec(); t != nil {
				result = t
			} else {
				break
			}
		}
		if impure {
			u.Attributes &^= Pure
		}
		if c.accept("function") {
			u.Kind = Function
		} else {
			c.expect("subroutine")
		}
		if u.Name = c.name(); u.Kind == Function || c.sees("(") {
			for _, arg := range c.arguments() {
				_, named := arg.Value.(Name)
				must(named || arg.Value.Text() == "*")
				u.Params = append(u.Params, arg.Value.Text())
			}
		}
		if u.Kind == Function {
			u.Result = u.Name
		}
		for !c.done() {
			if c.accept("result") {
				u.Result = c.skipGroup()
			} else {
				c.expect("bind")
				c.skipGroup()
			}
		}
		for _, name := range u.Params {
			u.declare(Entity{Name: name})
		}
		if u.Kind == Function {
			u.declare(Entity{Name: u.Result, Type: result})
		}
	}) {
		return nil
	}
	return u
}

// rest reads what follows a unit's first statement.
func (p *parser) rest(u *Unit, first *Line) *Unit {
	defer p.nested()()
	defer func(unit *Unit, spec *Spec) { p.unit, p.spec = unit, spec }(p.unit, p.spec)
	p.unit, p.spec, p.directives, u.First = u, &u.Spec, nil, first
	start := p.at
	p.declarations()
	u.Body = p.statements(0)
	if end := p.look(); end.Label != 0 || len(p.directives) > 0 {
		u.Body = append(u.Body, p.marker(end))
	}
	if u.Lines = p.lines[start:p.at]; p.look().Text == "contains" {
		for p.take(); !unitEnd.MatchString(p.look().Text); {
			head := p.take()
			inner := procedureHead(head)
			if name, separate := strings.CutPrefix(head.Text, "moduleprocedure"); separate {
				inner = &Unit{Kind: Subroutine, Name: name, Spec: newSpec()}
				inner.Unread = head // its arguments are declared elsewhere
			}
			if inner == nil {
				panic(Problem{head, "a procedure should start here"})
			}
			u.Contains = append(u.Contains, p.rest(inner, head))
		}
	}
	if u.Last = p.take(); !unitEnd.MatchString(u.Last.Text) {
		panic(Problem{u.Last, "this ends no construct that heddle has seen start"})
	}
	p.directives = nil
	return u
}

// declarations reads up to the first statement that is none, or that may be a statement function.
func (p *parser) declarations() {
	for p.declaration() {
	}
	p.keepDirectives(func(d *Line) bool {
		words := append(Words(d.Text), "")
		return slices.Contains([]string{"threadprivate", "declare", "routine"}, words[0])
	})
}

func (p *parser) keepDirectives(declares func(*Line) bool) {
	p.directives = slices.DeleteFunc(p.directives, func(d *Line) bool {
		if declares(d) {
			p.spec.directive(d)
		}
		return declares(d)
	})
}

// declaration reads one, and reports whether one came next. Statement functions and data may stand before it.
func (p *parser) declaration() bool {
	line := p.look()
	c, declared := &cursor{text: line.Text}, true
	if assigns(line.Text) || namedConstruct.MatchString(line.Text) {
		return false
	}
	switch m := typeStart.FindStringSubmatch(line.Text); {
	case m != nil && (m[1] != "is" || m[2] == ""):
		p.typeDefinition(m[1], m[2] != "")
	case c.acceptAny("abstractinterface", "interface") != "":
		p.interfaceBlock(c)
	case c.accept("enum,"):
		p.enumeration()
	case c.accept("entry"):
		p.unit.HasEntry = true
		for _, name := range Words(c.rest()) {
			p.spec.declare(Entity{Name: name, Attributes: Volatile})
		}
		p.take()
	case c.acceptAny("include'", `include"`) != "":
		p.unread(p.take(), "heddle cannot find this file")
	case !c.attempt(func() { declared = p.spec.statement(c) }):
		p.unread(p.take(), "heddle cannot read this declaration")
	case !declared:
		return false
	default:
		p.take()
	}
	if line.Label == 0 {
		p.keepDirectives(func(d *Line) bool { return d.Span.End <= line.Span.Start || line.Span.End == 0 })
	}
	return true
}

func (p *parser) unread(line *Line, cause string) {
	p.spec.Unread, p.file.Problems = line, append(p.file.Problems, Problem{line, cause})
}

func (p *parser) typeDefinition(name string, hasParameters bool) {
	head := p.take()
	def := &TypeDef{Name: name, Active: hasParameters}
	if m := extendsRe.FindStringSubmatch(head.Text); m != nil {
		def.Extends = m[1]
	}
	for word, access := range map[string]Attributes{",public": Public, ",private": Private} {
		if strings.Contains(head.Text, word) {
			p.spec.declare(Entity{Name: name, Attributes: access})
		}
	}
	var access Attributes
	for {
		line := p.take()
		switch c := (&cursor{text: line.Text}); {
		case c.sees("endtype"):
			p.spec.Types[name] = def
			return
		case def.Binds:
			def.Active = def.Active || c.sees("final") || strings.Contains(line.Text, "assignment(=)")
		case line.Text == "contains":
			def.Binds = true
		case line.Text == "private":
			access = Private
		case line.Text == "sequence":
		case !c.attempt(func() {
			must(c.declaration(func(e Entity) {
				if !e.Has(Public) {
					e.Attributes |= access
				}
				def.Components = append(def.Components, &e)
			}))
		}):
			p.unread(line, "heddle cannot read this component")
		}
	}
}

func (p *parser) interfaceBlock(c *cursor) {
	generic := ""
	c.attempt(func() { generic = c.genericName() })
	outer := p.directives
	for p.take(); !strings.HasPrefix(p.look().Text, "endinterface"); {
		line := p.take()
		var names []string
		if c := (&cursor{text: line.Text}); c.acceptAny("moduleprocedure", "procedure") != "" {
			names = Words(c.rest())
		} else if u := procedureHead(line); u != nil {
			names, p.spec.Interfaces[u.Name] = []string{u.Name}, p.rest(u, line)
		} else {
			panic(Problem{line, "an interface should start here"})
		}
		if generic != "" {
			p.spec.Generics[generic] = append(p.spec.Generics[generic], names...)
		}
	}
	p.take()
	p.directives = outer
}

func (p *parser) enumeration() {
	next := IntLiteral(0)
	for p.take(); p.look().Text != "endenum"; {
		line := p.take()
		if c := (&cursor{text: line.Text}); !c.attempt(func() {
			c.expect("enumerator")
			c.accept("::")
			c.entities(Entity{Type: &Type{Category: Integer, Kind: IntLiteral(4)}, Attributes: Parameter}, func(e Entity) {
				if e.Init == nil {
					e.Init = next
				}
				p.spec.declare(e)
				next = &Operation{spelled(e.Name + "+1"), "+", []Expr{Name(e.Name), IntLiteral(1)}}
			})
		}) {
			p.unread(line, "heddle cannot read this enumerator")
		}
	}
	p.take()
}
