package syntax

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	namedConstruct = regexp.MustCompile(`^([a-z][\w$]*):[a-z]`)
	listEnd        = regexp.MustCompile(`^(?:end(?:$|[^f]|f[ou])|else|case(?:\(|default)|contains$|(?:type|class)is\(|(?:class|rank)default|rank\()`)
	branches       = regexp.MustCompile(`[(,](?:err|end|eor)=\d`)
)

// assigns reports whether a statement has the form of an assignment, to a pointer too.
func assigns(text string) bool {
	c := &cursor{text: text}
	return strings.Contains(text, "=") && c.attempt(func() {
		for c.name(); !c.accept("="); {
			if c.accept("%") {
				c.name()
			} else {
				must(c.sees("(") || c.sees("["))
				c.skipGroup()
			}
		}
		for !c.done() { // a comma makes it the start of a loop
			if must(!c.sees(",")); c.sees("(") || c.sees("[") {
				c.skipGroup()
			} else if c.sees("'") || c.sees(`"`) {
				c.skipString()
			} else {
				c.at++
			}
		}
	})
}

// statements reads up to one that ends or divides a construct, or through the one with the label, if that is not 0.
func (p *parser) statements(label int) (list []Stmt) {
	defer p.nested()()
	for {
		line := p.look()
		if listEnd.MatchString(line.Text) && !assigns(line.Text) && !namedConstruct.MatchString(line.Text) {
			return list
		}
		if directives := p.directives; line.Label == 0 || line.Label != label {
			p.directives = nil
			declared := p.declaration()
			if p.directives = append(directives, p.directives...); declared {
				continue
			}
		}
		p.closer = nil
		s := p.statement()
		list = append(list, s)
		if h := s.Head(); h.Last != h.Line && h.Last.Label != 0 && p.closer == nil { // a jump may go to `end if`
			list = append(list, &Continue{Header{Line: h.Last, Last: h.Last}})
		}
		if label != 0 && (line.Label == label || p.closer != nil && p.closer.Label == label) {
			s.Head().SharesEnd, p.closer = line.Label != label, s.Head().Last
			return list
		}
	}
}

// marker returns an empty statement that has the label of one that ends a list, and the directives before it.
func (p *parser) marker(line *Line) Stmt {
	s := &Continue{Header{Line: line, Last: line, Directives: p.directives}}
	p.directives = nil
	return s
}

// body reads the statements of a construct, or of one of its arms.
func (p *parser) body() []Stmt {
	list := p.statements(0)
	if line := *p.look(); len(p.directives) > 0 {
		line.Label = 0
		list = append(list, p.marker(&line))
	}
	return list
}

func (p *parser) end(h *Header, keyword string) {
	if h.Last = p.take(); !strings.HasPrefix(h.Last.Text, "end"+keyword) {
		panic(Problem{h.Last, "'end " + keyword + "' should stand here, for line " + strconv.Itoa(h.Pos.Line)})
	}
	p.closer = nil
}

func (p *parser) statement() Stmt {
	line := p.take()
	h, c := Header{Line: line, Last: line, Directives: p.directives}, &cursor{text: line.Text}
	if p.directives = nil; assigns(line.Text) {
		return p.action(h, c)
	}
	if m := namedConstruct.FindStringSubmatch(line.Text); m != nil {
		h.Name, c.at = m[1], len(m[1])+1
	}
	start := c.at
	var group string
	keyword := c.acceptAny("if(", "where(", "forall(", "selectcase(", "selecttype(", "selectrank(", "associate(")
	if keyword != "" {
		c.at--
		c.attempt(func() { group = "(" + c.skipGroup() + ")" })
	}
	switch rest := c.rest(); {
	case keyword == "if(" && rest == "then":
		return p.branches(h, group, "if")
	case keyword == "where(" && rest == "":
		return p.branches(h, group, "where")
	case keyword == "forall(" && rest == "":
		loop := &Do{Header: h, Forall: true}
		p.loopHead(loop, group, (*cursor).concurrent)
		loop.Body = p.body()
		p.end(&loop.Header, "forall")
		return loop
	case strings.HasPrefix(keyword, "select"):
		return p.selection(h, keyword, group)
	case keyword == "associate(", keyword == "" && rest == "block":
		return p.block(h, group)
	case keyword == "" && rest == "critical":
		s := &Other{Header: h, Keyword: rest, Arms: []Arm{{Line: line, Body: p.body()}}}
		p.end(&s.Header, rest)
		return s
	case keyword == "" && c.accept("do"):
		return p.loop(h, c)
	}
	c.at = start
	return p.action(h, c)
}

// parenthesized reads the expression in a group. If it cannot, it gives Unknown.
func (p *parser) parenthesized(line *Line, group string) Expr {
	var e Expr
	if c := (&cursor{text: group}); !c.attempt(func() { c.expect("("); e = c.expr(); must(c.rest() == ")") }) {
		p.file.Problems, e = append(p.file.Problems, Problem{line, "heddle cannot read this expression"}), &Unknown{spelled(group)}
	}
	return e
}

// nextGroup returns the parentheses that come next, with what is in them.
func (c *cursor) nextGroup() string {
	start := c.at
	if !c.attempt(func() { c.skipGroup() }) {
		c.at = len(c.text)
	}
	return string(c.since(start))
}

func (p *parser) branches(h Header, group, keyword string) Stmt {
	s := &If{Header: h, Masks: keyword == "where"}
	for line := h.Line; ; {
		arm := Arm{Line: line}
		if group != "" {
			arm.Tests = []Expr{p.parenthesized(line, group)}
		}
		arm.Body = p.body()
		if s.Arms = append(s.Arms, arm); !strings.HasPrefix(p.look().Text, "else") {
			p.end(&s.Header, keyword)
			return s
		}
		line, group = p.take(), ""
		if c := (&cursor{text: line.Text}); c.accept("else"+keyword) && c.sees("(") {
			group = c.nextGroup()
		}
	}
}

func (p *parser) selection(h Header, keyword, group string) Stmt {
	var arms []Arm
	understood := keyword == "selectcase("
	for p.body(); !strings.HasPrefix(p.look().Text, "end"); {
		arm := Arm{Line: p.take()}
		if c := (&cursor{text: arm.Text}); c.accept("case") && c.sees("(") {
			understood = c.attempt(func() {
				for _, arg := range c.arguments() {
					arm.Tests = append(arm.Tests, arg.Value)
				}
			}) && understood
		}
		arm.Body = p.body()
		arms = append(arms, arm)
	}
	if p.end(&h, "select"); understood {
		return &Select{h, p.parenthesized(h.Line, group), arms}
	}
	return &Other{Header: h, Keyword: "select", Rest: group, Arms: arms}
}

func (p *parser) block(h Header, group string) Stmt {
	s, keyword := &Block{Header: h, Spec: newSpec()}, "associate"
	if c := (&cursor{text: group}); group == "" {
		defer func(outer *Spec) { p.spec = outer }(p.spec)
		p.spec, keyword = &s.Spec, "block"
		p.declarations()
	} else if !c.attempt(func() { s.Associations = c.arguments() }) {
		s.Unread, p.file.Problems = h.Line, append(p.file.Problems, Problem{h.Line, "heddle cannot read these associations"})
	}
	s.Body = p.body()
	p.end(&s.Header, keyword)
	return s
}

// loopHead has read take in all of a text. If it cannot, the loop gets a condition that is Unknown.
func (p *parser) loopHead(loop *Do, text string, read func(*cursor, *Do)) {
	if c := (&cursor{text: text}); !c.attempt(func() { read(c, loop); must(c.done()) }) {
		loop.Indices, loop.While = nil, &Unknown{spelled(text)}
		p.file.Problems = append(p.file.Problems, Problem{loop.Line, "heddle cannot read the start of this loop"})
	}
}

var indexStart = regexp.MustCompile(`^[a-z][\w$]*=[^=]`)

// concurrent reads what follows `forall` or `do concurrent`.
func (c *cursor) concurrent(loop *Do) {
	c.expect("(")
	c.attempt(func() { must(c.typeSpec() != nil); c.expect("::") })
	c.list(func() {
		if indexStart.MatchString(c.rest()) {
			loop.Indices = append(loop.Indices, c.index(":"))
		} else {
			loop.While = c.expr()
		}
	})
	for c.expect(")"); !c.done(); {
		if word, group := c.name(), c.skipGroup(); word == "local" {
			loop.Locals = append(loop.Locals, Words(group)...)
		} else {
			must(word != "local_init")
		}
	}
}

func (p *parser) loop(h Header, c *cursor) Stmt {
	loop := &Do{Header: h}
	label, _ := strconv.Atoi(c.run(isDigit))
	c.accept(",")
	p.loopHead(loop, c.rest(), func(c *cursor, loop *Do) {
		switch {
		case c.done():
		case indexStart.MatchString(c.rest()):
			loop.Indices = []Index{c.index(",")}
		case c.accept("while"):
			loop.While = c.expr()
		default:
			c.expect("concurrent")
			loop.Concurrent = true
			c.concurrent(loop)
		}
	})
	p.closer = nil
	if loop.Body = p.statements(label); label != 0 && p.closer != nil && p.closer.Label == label {
		loop.Last = p.closer
		return loop
	}
	if end := p.look(); end.Label != 0 || len(p.directives) > 0 {
		loop.Body = append(loop.Body, p.marker(end))
	}
	p.end(&loop.Header, "do")
	p.closer = loop.Last // its label is within the loop
	return loop
}

// action reads a statement that is no construct.
func (p *parser) action(h Header, c *cursor) (s Stmt) {
	defer p.nested()()
	if !c.attempt(func() { s = p.simple(h, c); must(c.done()) }) {
		p.file.Problems = append(p.file.Problems, Problem{h.Line, "heddle cannot read this statement"})
		return &Other{Header: h, Rest: c.rest(), Jumps: true}
	}
	return s
}

func (p *parser) simple(h Header, c *cursor) Stmt {
	other := func(keyword string, jumps bool) Stmt {
		s := &Other{Header: h, Keyword: keyword, Rest: c.rest(), Jumps: jumps}
		c.at = len(c.text)
		return s
	}
	if start := c.at; assigns(c.rest()) {
		to := c.designator()
		if c.expect("="); c.sees(">") {
			c.at = start
			return other("=>", false)
		}
		return &Assign{h, to, c.expr()}
	}
	unlabelled := *h.Line
	unlabelled.Label = 0
	inner := Header{Line: &unlabelled, Last: &unlabelled}
	switch keyword := c.acceptAny("if(", "where(", "forall(", "call", "continue", "exit", "cycle", "return", "goto"); keyword {
	case "if(", "where(":
		c.at--
		test := p.parenthesized(h.Line, c.nextGroup())
		if !c.done() && isDigit(c.text[c.at]) {
			return arithmeticIf(h, inner, test, c)
		}
		return &If{h, []Arm{{h.Line, []Expr{test}, []Stmt{p.action(inner, c)}}}, keyword == "where("}
	case "forall(":
		c.at--
		loop := &Do{Header: h, Forall: true}
		p.loopHead(loop, c.nextGroup(), (*cursor).concurrent)
		loop.Body = []Stmt{p.action(inner, c)}
		return loop
	case "call":
		start := c.at
		s := &Call{Header: h, Callee: c.designator()}
		if call, ok := s.Callee.(*Apply); ok {
			s.Callee, s.Args = call.X, call.Args
		}
		if slices.ContainsFunc(s.Args, func(arg Arg) bool { return strings.HasPrefix(arg.Value.Text(), "*") }) { // a label to return to
			c.at = start
			return other(keyword, true)
		}
		return s
	case "continue":
		return &Continue{h}
	case "exit", "cycle":
		return &Jump{Header: h, Keyword: keyword, Construct: c.maybeName()}
	case "return", "goto":
		target, err := strconv.Atoi(c.rest())
		if keyword == "goto" && err != nil || keyword == "return" && !c.done() {
			return other(keyword, true)
		}
		c.at = len(c.text)
		return &Jump{Header: h, Keyword: keyword, Target: target}
	}
	keyword := c.acceptAny("print", "write", "read", "open", "close", "inquire", "rewind", "backspace", "endfile", "flush", "wait", "pause",
		"stop", "errorstop", "allocate", "deallocate", "nullify", "assign", "sync", "lock", "unlock", "event", "failimage", "format")
	must(keyword != "")
	return other(keyword, branches.MatchString(c.rest()))
}

// arithmeticIf reads the three labels, and writes the statement with comparisons.
func arithmeticIf(h, inner Header, value Expr, c *cursor) Stmt {
	s := &If{Header: h}
	for n := range 3 {
		target, err := strconv.Atoi(c.run(isDigit))
		must(err == nil && (n == 2 || c.accept(",")))
		s.Arms = append(s.Arms, Arm{Line: h.Line, Body: []Stmt{&Jump{Header: inner, Keyword: "goto", Target: target}}})
	}
	for n, op := range []string{"<", "<="} {
		s.Arms[n].Tests = []Expr{&Operation{spelled(value.Text() + op + "0"), op, []Expr{value, IntLiteral(0)}}}
	}
	return s
}
