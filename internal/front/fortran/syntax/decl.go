package syntax

import (
	"slices"
	"strconv"
	"strings"
)

var categories = map[string]Category{
	"integer": Integer, "real": Real, "doubleprecision": Real, "complex": Complex, "doublecomplex": Complex,
	"logical": Logical, "character": Character, "byte": Integer, "type(": Derived, "class(": Derived,
}

// IntLiteral returns a constant of the default kind.
func IntLiteral(n int) Expr { return &Literal{spelled(strconv.Itoa(n)), Integer, strconv.Itoa(n), nil} }

// typeSpec reads a type, or returns nil if none comes next.
func (c *cursor) typeSpec() *Type {
	word := c.acceptAny("integer", "real", "doubleprecision", "complex", "doublecomplex", "logical", "character", "byte", "type(", "class(")
	t := &Type{Category: categories[word], Double: strings.HasPrefix(word, "double"), Class: word == "class("}
	switch {
	case word == "":
		return nil
	case word == "byte":
		t.Kind = IntLiteral(1)
	case t.Category == Derived:
		c.at--
		t.Name = c.skipGroup()
		if inner := c.intrinsicType(t.Name); inner != nil { // type(real)
			return inner
		}
	case c.accept("*"):
		if t.Length = c.starredLength(); t.Category != Character {
			bytes, _ := strconv.Atoi(t.Length.Text())
			t.Kind, t.Length = IntLiteral(bytes/map[bool]int{true: 2, false: 1}[t.Category == Complex]), nil
		}
	case c.sees("("):
		for n, arg := range c.arguments() {
			if t.Category == Character && (arg.Keyword == "len" || arg.Keyword == "" && n == 0) {
				t.Length = arg.Value
			} else {
				t.Kind = arg.Value
			}
		}
	}
	return t
}

// intrinsicType reads a text from within the statement as a type of the language's own, or returns nil.
func (c *cursor) intrinsicType(text string) (t *Type) {
	inner := &cursor{text: text, depth: c.depth + 1}
	if inner.sees("type(") || inner.sees("class(") || !inner.attempt(func() { t = inner.typeSpec(); must(inner.done()) }) {
		return nil
	}
	return t
}

func (c *cursor) starredLength() Expr {
	if !c.sees("(") {
		n, err := strconv.Atoi(c.run(isDigit))
		must(err == nil)
		return IntLiteral(n)
	}
	args := c.arguments()
	must(len(args) == 1)
	return args[0].Value
}

func (c *cursor) bounds() (dims []*Triplet) {
	for _, arg := range c.arguments() {
		dim, ok := arg.Value.(*Triplet)
		if !ok {
			dim = &Triplet{To: arg.Value}
		}
		dims = append(dims, dim)
	}
	return dims
}

var attributeWords = []struct {
	word string
	Attributes
}{
	{"parameter", Parameter}, {"allocatable", Allocatable}, {"pointer", Pointer}, {"target", Target}, {"optional", Optional},
	{"value", Value}, {"save", Saved}, {"static", Saved}, {"intent(inout)", 0}, {"intent(in)", IntentIn}, {"intent(out)", IntentOut},
	{"contiguous", Contiguous}, {"external", External}, {"intrinsic", Intrinsic}, {"public", Public}, {"private", Private},
	{"protected", Protected}, {"automatic", 0}, {"volatile", Volatile}, {"asynchronous", Volatile}, {"codimension", Volatile}, {"dimension", 0},
	{"bind", Bound}, {"nopass", 0}, {"pass", 0}, {"kind", Volatile}, {"len", Volatile},
}

// attribute adds the one that comes next to e, and reports whether there was one.
func (c *cursor) attribute(e *Entity) bool {
	for _, a := range attributeWords {
		if !c.accept(a.word) {
			continue
		}
		if e.Attributes |= a.Attributes; a.word == "dimension" && c.sees("(") {
			e.Dims = c.bounds()
		} else if c.sees("[") || c.sees("(") && (a.word == "bind" || a.word == "pass") {
			c.skipGroup()
		}
		return true
	}
	return false
}

// entities reads the names that a declaration lists. Each starts as the given one.
func (c *cursor) entities(common Entity, each func(Entity)) {
	c.list(func() {
		e := common
		if c.accept("/") { // a common block
			c.name()
			c.expect("/")
			return
		}
		if e.Name = c.genericName(); c.sees("(") {
			e.Dims = c.bounds()
		}
		if c.sees("[") {
			c.skipGroup()
			e.Attributes |= Volatile
		}
		if e.Type != nil && c.accept("*") {
			own := *e.Type
			own.Length, e.Type = c.starredLength(), &own
			must(own.Category == Character)
		}
		if c.acceptAny("=>", "=") != "" {
			e.Init = c.expr()
		} else if c.accept("/") {
			c.skipValues()
			e.Attributes |= Saved
		}
		each(e)
	})
	must(c.done())
}

// skipValues passes the values of a data statement, and the slash after them.
func (c *cursor) skipValues() {
	for !c.accept("/") {
		if must(!c.done()); c.sees("'") || c.sees(`"`) {
			c.skipString()
		} else {
			c.at++
		}
	}
}

// genericName reads a name, or one such as `operator(+)`.
func (c *cursor) genericName() string {
	name := c.name()
	if c.sees("(") && (name == "operator" || name == "assignment" || c.sees("(formatted)") || c.sees("(unformatted)")) {
		op := c.skipGroup()
		if modern[op] != "" {
			op = modern[op]
		}
		name += "(" + op + ")"
	}
	return name
}

// declaration reads a statement that gives names a type or attributes, and reports whether it is one.
func (c *cursor) declaration(each func(Entity)) bool {
	var common Entity
	switch common.Type = c.typeSpec(); {
	case common.Type != nil:
	case c.sees("procedure(") || c.sees("procedure,") || c.sees("procedure::"):
		if c.expect("procedure"); c.sees("(") {
			c.skipGroup()
		}
		common.Attributes = External
	case c.accept("parameter("):
		c.text, common.Attributes = strings.TrimSuffix(c.text, ")"), Parameter
	case !c.attribute(&common):
		return false
	}
	for c.accept(",") && strings.Contains(c.rest(), "::") {
		must(c.attribute(&common))
	}
	c.accept("::")
	c.entities(common, each)
	return true
}

func newSpec() Spec {
	return Spec{
		Entities: map[string]*Entity{}, Types: map[string]*TypeDef{}, Generics: map[string][]string{},
		Interfaces: map[string]*Unit{}, Commons: map[string][]string{}, Implicit: map[byte]*Type{},
	}
}

// declare adds to what is known of a name.
func (s *Spec) declare(e Entity) {
	known := s.Entities[e.Name]
	if known == nil {
		s.Entities[e.Name] = &e
		return
	}
	if known.Attributes |= e.Attributes; e.Type != nil {
		known.Type = e.Type
	}
	if e.Dims != nil {
		known.Dims = e.Dims
	}
	if e.Init != nil {
		known.Init = e.Init
	}
}

// statement reads a declaration that is one statement, and reports whether it is one.
func (s *Spec) statement(c *cursor) bool {
	switch {
	case c.text == "private", c.text == "public":
		s.AllPrivate = c.text == "private"
	case c.text == "save":
		s.AllSaved = true
	case c.acceptAny("import", "format(", "sequence") != "":
	case c.accept("use"):
		s.use(c)
	case c.accept("implicit"):
		s.implicit(c)
	case c.accept("common"):
		s.groups(c, func(group string, e Entity) { s.Commons[group] = append(s.Commons[group], e.Name) })
	case c.accept("namelist"):
		s.groups(c, func(_ string, e Entity) { s.declare(Entity{Name: e.Name, Attributes: InNamelist}) })
	case c.accept("equivalence"):
		c.list(func() {
			for _, arg := range c.arguments() {
				s.declare(Entity{Name: Words(arg.Value.Text() + " x")[0], Attributes: Equivalenced})
			}
		})
	case c.accept("data"):
		s.data(c)
	case c.sees("pointer("): // Cray's
		for _, name := range Words(c.rest())[1:] {
			s.declare(Entity{Name: name, Attributes: Volatile})
		}
	default:
		return c.declaration(s.declare)
	}
	return true
}

func (s *Spec) use(c *cursor) {
	c.acceptAny(",intrinsic", ",non_intrinsic")
	c.accept("::")
	use := Use{Module: c.name(), Names: map[string]string{}}
	if use.Only = c.accept(",only:"); (use.Only || c.accept(",")) && !c.done() {
		c.list(func() {
			local := c.genericName()
			if use.Names[local] = local; c.accept("=>") {
				use.Names[local] = c.genericName()
			}
		})
	}
	must(c.done())
	s.Uses = append(s.Uses, use)
}

func (s *Spec) implicit(c *cursor) {
	if c.accept("none") {
		for letter := byte('a'); letter <= 'z' && c.rest() != "(external)"; letter++ {
			s.Implicit[letter] = nil
		}
		return
	}
	c.list(func() {
		// The letters are in the last parentheses, which could pass for a kind.
		start, letters := c.at, ""
		end := start
		for !c.done() && !c.sees(",") {
			if c.sees("(") {
				end = c.at
				letters = c.skipGroup()
			} else {
				c.at++
			}
		}
		t := (&cursor{text: c.text[start:end]}).typeSpec()
		for span := range strings.SplitSeq(letters, ",") {
			must(t != nil && span != "" && isLetter(span[len(span)-1]))
			for letter := span[0]; letter <= span[len(span)-1]; letter++ {
				s.Implicit[letter] = t
			}
		}
	})
}

// groups reads `/name/ a, b(3) /other/ c`.
func (s *Spec) groups(c *cursor, each func(group string, e Entity)) {
	for group := ""; !c.done(); c.accept(",") {
		if c.accept("/") {
			group = c.maybeName()
			c.expect("/")
		}
		e := Entity{Name: c.name()}
		if c.sees("(") {
			e.Dims = c.bounds()
		}
		s.declare(e)
		each(group, e)
	}
}

// data marks what a data statement sets as saved. To mark a counter or a bound too does no harm.
func (s *Spec) data(c *cursor) {
	for !c.done() {
		start := c.at
		for !c.accept("/") {
			if must(!c.done()); c.sees("(") {
				c.skipGroup()
			} else {
				c.at++
			}
		}
		for _, name := range Words(string(c.since(start))) {
			s.declare(Entity{Name: name, Attributes: Saved})
		}
		c.skipValues()
	}
}

// directive takes in one that stands among the declarations.
func (s *Spec) directive(line *Line) {
	s.Directives = append(s.Directives, line)
	words := Words(line.Text)
	if line.Sentinel != "omp" || len(words) == 0 || words[0] != "threadprivate" {
		return
	}
	for _, name := range words[1:] {
		for _, member := range append(slices.Clone(s.Commons[name]), name) {
			if s.Entities[member] != nil {
				s.declare(Entity{Name: member, Attributes: PerThread})
			}
		}
	}
}
