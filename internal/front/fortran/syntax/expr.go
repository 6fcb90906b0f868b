package syntax

import (
	"regexp"
	"slices"
	"strings"
)

// A cursor reads one statement. Where the text is not what it must be, it panics with a mismatch.
type cursor struct {
	text  string
	at    int
	depth int
}

type mismatch struct{}

const maxNesting = 2000

// attempt reports whether f read what it expected. If not, the cursor is where it was.
func (c *cursor) attempt(f func()) (ok bool) {
	defer func(was cursor) {
		if r := recover(); r == (mismatch{}) {
			*c = was
		} else if r != nil {
			panic(r)
		}
	}(*c)
	f()
	return true
}

func must(ok bool) {
	if !ok {
		panic(mismatch{})
	}
}

func (c *cursor) rest() string          { return c.text[c.at:] }
func (c *cursor) done() bool            { return c.at == len(c.text) }
func (c *cursor) sees(text string) bool { return strings.HasPrefix(c.rest(), text) }
func (c *cursor) expect(text string)    { must(c.accept(text)) }
func (c *cursor) since(at int) spelled  { return spelled(c.text[at:c.at]) }

func (c *cursor) accept(text string) bool {
	found := c.sees(text)
	if found {
		c.at += len(text)
	}
	return found
}

// acceptAny takes the first of some words that comes next, and returns it or "".
func (c *cursor) acceptAny(words ...string) string {
	if at := slices.IndexFunc(words, c.accept); at >= 0 {
		return words[at]
	}
	return ""
}

func (c *cursor) run(of func(byte) bool) string {
	start := c.at
	for !c.done() && of(c.text[c.at]) {
		c.at++
	}
	return c.text[start:c.at]
}

// maybeName returns the name that comes next, or "".
func (c *cursor) maybeName() string {
	if c.done() || !isLetter(c.text[c.at]) {
		return ""
	}
	return c.run(inName)
}

func (c *cursor) name() string {
	name := c.maybeName()
	must(name != "")
	return name
}

// list calls item for each of some things with commas between them.
func (c *cursor) list(item func()) {
	for item(); c.accept(","); {
		item()
	}
}

// skipGroup passes the brackets that come next, and returns what is in them.
func (c *cursor) skipGroup() string {
	start := c.at
	for depth := 0; ; {
		must(!c.done())
		switch c.text[c.at] {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		case '\'', '"':
			c.skipString()
			continue
		}
		if c.at++; depth <= 0 {
			must(c.at > start+1)
			return c.text[start+1 : c.at-1]
		}
	}
}

func (c *cursor) skipString() {
	for quote := c.text[c.at]; !c.done() && c.text[c.at] == quote; {
		end := strings.IndexByte(c.text[c.at+1:], quote)
		must(end >= 0)
		c.at += end + 2
	}
}

var (
	dotted   = regexp.MustCompile(`^\.[a-z]+\.`)
	exponent = regexp.MustCompile(`^[edq][-+]?\d+`)
	modern   = map[string]string{".eq.": "==", ".ne.": "/=", ".lt.": "<", ".le.": "<=", ".gt.": ">", ".ge.": ">=", ".xor.": ".neqv."}
)

// The levels at which operators bind, from the loosest.
const (
	definedLevel = iota
	equivalenceLevel
	orLevel
	andLevel
	notLevel
	relationLevel
	joinLevel
	sumLevel
	productLevel
	powerLevel
	primaryLevel
)

var levels = map[string]int{
	".eqv.": equivalenceLevel, ".neqv.": equivalenceLevel, ".or.": orLevel, ".and.": andLevel,
	"==": relationLevel, "/=": relationLevel, "<": relationLevel, "<=": relationLevel, ">": relationLevel, ">=": relationLevel,
	"//": joinLevel, "+": sumLevel, "-": sumLevel, "*": productLevel, "/": productLevel, "**": powerLevel,
}

// operator takes the operator that comes next, and returns it or "".
func (c *cursor) operator() string {
	if c.sees("/)") {
		return ""
	}
	if !c.sees(".") {
		return c.acceptAny("**", "//", "==", "/=", "<=", ">=", "<", ">", "+", "-", "*", "/")
	}
	op := dotted.FindString(c.rest())
	if op == ".true." || op == ".false." {
		return ""
	}
	if c.at += len(op); modern[op] != "" {
		return modern[op]
	}
	return op
}

func (c *cursor) expr() Expr { return c.binary(definedLevel) }

func (c *cursor) binary(least int) Expr {
	c.depth++
	must(c.depth < maxNesting)
	start := c.at
	x := c.unary(least)
	for {
		before := c.at
		op := c.operator()
		if op == "" || levels[op] < least {
			c.at = before
			c.depth--
			return x
		}
		y := c.binary(min(levels[op]+1, powerLevel))
		x = &Operation{c.since(start), op, []Expr{x, y}}
	}
}

func (c *cursor) unary(least int) Expr {
	start := c.at
	var x Expr
	op := c.operator()
	switch op {
	case "":
		return c.primary()
	case ".not.":
		x = c.binary(notLevel)
	case "+", "-": // after another operator, as gfortran allows, it takes no more than that would
		x = c.binary(max(least, productLevel))
	default:
		must(op[0] == '.')
		x = c.binary(primaryLevel)
	}
	return &Operation{c.since(start), op, []Expr{x}}
}

func (c *cursor) primary() Expr {
	must(!c.done())
	start := c.at
	switch first := c.text[c.at]; {
	case c.acceptAny(".true.", ".false.") != "":
		return c.literal(Logical, start)
	case isDigit(first) || first == '.':
		return c.number()
	case first == '\'' || first == '"':
		if c.skipString(); c.sees("(") {
			c.skipGroup()
		}
		return &Literal{spelled: c.since(start), Category: Character}
	case c.accept("(/"):
		return c.constructor(start, "/)")
	case c.accept("["):
		return c.constructor(start, "]")
	case c.accept("("):
		x := c.expr()
		if c.accept(",") {
			y := c.expr()
			c.expect(")")
			return &Pair{c.since(start), x, y}
		}
		c.expect(")")
		return &Operation{c.since(start), "()", []Expr{x}}
	}
	return c.designator()
}

func (c *cursor) number() Expr {
	start, category := c.at, Integer
	c.run(isDigit)
	if c.sees(".") && !dotted.MatchString(c.rest()) {
		c.at++
		c.run(isDigit)
		category = Real
	}
	must(c.since(start) != "." && c.at > start)
	if power := exponent.FindString(c.rest()); power != "" {
		c.at, category = c.at+len(power), Real
	}
	return c.literal(category, start)
}

func (c *cursor) literal(category Category, start int) Expr {
	l := &Literal{Category: category, Digits: string(c.since(start))}
	if c.accept("_") {
		if digits := c.run(isDigit); digits != "" {
			l.Kind = &Literal{spelled(digits), Integer, digits, nil}
		} else {
			l.Kind = Name(c.name())
		}
	}
	l.spelled = c.since(start)
	return l
}

func (c *cursor) designator() Expr {
	start := c.at
	var x Expr = Name(c.name())
	for {
		switch {
		case c.accept("%"):
			name := c.name()
			x = &Component{c.since(start), x, name}
		case c.sees("("):
			args := c.arguments()
			x = &Apply{c.since(start), x, args}
		case c.sees("["):
			c.skipGroup()
			x = &Unknown{c.since(start)}
		case c.sees("'") || c.sees(`"`): // z'ff', or a string with its kind
			c.skipString()
			return &Unknown{c.since(start)}
		default:
			return x
		}
	}
}

func (c *cursor) arguments() (args []Arg) {
	if c.expect("("); c.accept(")") {
		return nil
	}
	c.list(func() {
		start := c.at
		keyword := c.maybeName()
		if keyword == "" || c.sees("==") || c.acceptAny("=>", "=") == "" {
			c.at, keyword = start, ""
		}
		args = append(args, Arg{keyword, c.subscript()})
	})
	c.expect(")")
	return args
}

// subscript reads an expression, a triplet, or what only a list of bounds or arguments may hold.
func (c *cursor) subscript() Expr {
	start := c.at
	var parts []Expr
	for len(parts) == 0 || len(parts) < 3 && c.accept(":") {
		switch at := c.at; {
		case c.sees(":") || c.sees(",") || c.sees(")"):
			parts = append(parts, nil)
		case c.accept("*"):
			c.run(isDigit)
			parts = append(parts, &Unknown{c.since(at)})
		case c.accept(".."):
			parts = append(parts, &Unknown{c.since(at)})
		case c.accept("%"): // %val(x)
			c.designator()
			parts = append(parts, &Unknown{c.since(at)})
		default:
			parts = append(parts, c.expr())
		}
	}
	if len(parts) == 1 {
		must(parts[0] != nil)
		return parts[0]
	}
	parts = append(parts, nil)
	return &Triplet{c.since(start), parts[0], parts[1], parts[2]}
}

func (c *cursor) constructor(start int, closer string) Expr {
	list := &Constructor{}
	// The type is found by its colons before it is read, or nested constructors would be read twice at each level.
	text := ""
	if c.attempt(func() {
		from := c.at
		if c.name(); c.accept("*") {
			c.run(isDigit)
		}
		if c.sees("(") {
			c.skipGroup()
		}
		text = string(c.since(from))
		c.expect("::")
	}) {
		if list.Type = c.intrinsicType(text); list.Type == nil {
			list.Type = &Type{Category: Derived, Name: text}
		}
	}
	if !c.sees(closer) {
		c.list(func() { list.Items = append(list.Items, c.item()) })
	}
	c.expect(closer)
	list.spelled = c.since(start)
	return list
}

var impliedDo = regexp.MustCompile(`^,[a-z][\w$]*=[^=]`)

// item reads a member of an array constructor.
func (c *cursor) item() Expr {
	if !c.sees("(") || c.sees("(/") || control((&cursor{text: c.rest()}).skipGroup()) == "" {
		return c.expr()
	}
	start, loop := c.at, &Constructor{}
	c.depth++
	must(c.depth < maxNesting)
	for c.at++; loop.Loop == nil; {
		loop.Items = append(loop.Items, c.item())
		controls := impliedDo.MatchString(c.rest())
		if c.expect(","); controls {
			index := c.index(",")
			loop.Loop = &index
		}
	}
	c.expect(")")
	c.depth--
	loop.spelled = c.since(start)
	return loop
}

// control returns the counter of a list that ends as an implied do does, or "".
func control(list string) string {
	for c := (cursor{text: list}); !c.done(); {
		switch c.text[c.at] {
		case '(', '[':
			c.skipGroup()
		case '\'', '"':
			c.skipString()
		default:
			if c.sees(",") && impliedDo.MatchString(c.rest()) {
				c.at++
				return c.name()
			}
			c.at++
		}
	}
	return ""
}

// index reads `name = from, to, step` with the given separator.
func (c *cursor) index(separator string) Index {
	index := Index{Name: c.name()}
	c.expect("=")
	index.From = c.expr()
	c.expect(separator)
	if index.To = c.expr(); c.accept(separator) {
		index.Step = c.expr()
	}
	return index
}
