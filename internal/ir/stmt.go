package ir

import "heddle/internal/source"

// Stmt is a statement. Later packages add their own kinds of statement.
type Stmt interface {
	// Map returns a copy with each expression, and then each nested list, replaced.
	// The target of an assignment counts as an expression.
	Map(expr func(Expr) Expr, list func([]Stmt) []Stmt) Stmt
}

// File is what a front end makes of one source file.
type File struct {
	Name  string // as the line markers spell it
	Funcs []*Func
	// Sites are all loops outside system headers, in order. One that is in no Func is Barred.
	Sites []*Site
	// Unreadable names the place and cause of each part that was set aside.
	Unreadable []string
}

// Func is a function that the user defined.
type Func struct {
	Name    string
	Pos     source.Pos
	EndLine int
	Params  []*Var
	Result  *Var // nil if it returns nothing; a struct is returned in an Aggregate
	Body    []Stmt
	// Sealed says why the body may not stand in for a call. It is "" if it may.
	Sealed string
	// Internal is set if other files cannot call it.
	Internal bool
	// Source is set for a function of another file. It names a symbol that exists
	// only if the program is linked with that file as it was read.
	Source string
}

// Advice is what a user's pragma says of a loop.
type Advice struct{ Serial, Independent, Reassociate bool }

// Take adds the advice in one word, and reports whether it is known.
func (a *Advice) Take(word string) bool {
	known := map[string]*bool{"serial": &a.Serial, "independent": &a.Independent, "reassociate": &a.Reassociate}[word]
	if known != nil {
		*known = true
	}
	return known != nil
}

// SiteKind is what stands at a site.
type SiteKind uint8

// The kinds of site.
const (
	LoopSite     SiteKind = iota
	CallSite              // a statement that only calls a function
	SequenceSite          // neighbouring sites of the other kinds
)

// Site is a place in the user's text where a region could stand.
type Site struct {
	Kind SiteKind
	// Next is the site of the very next statement, if it has one.
	Next     *Site
	Pos      source.Pos
	EndLine  int
	Function string
	// Keyword and Span place its keyword, and the whole statement with the pragmas that must stay next to it.
	// They count the bytes of preprocessed C, and the statements of Fortran.
	Keyword int
	Span    source.Span
	// InlineOnly is the offset of its function's definition, if that makes no symbol, so
	// that the program may link only as long as every call is inlined. Otherwise it is 0.
	InlineOnly int
	Advice     Advice
	// Barred is set if the loop must be left as it is.
	Barred *Obstacle
	// Names spells each outer variable that the loop's own text uses.
	Names map[*Var]string
	// Claim is set if the user's own directive runs the loop in parallel.
	Claim *Claim
	// Inlined are the functions whose bodies the front end has put in place of their calls.
	Inlined []*Func
	// InBounds is set if the language promises that each subscript in it stays within its own dimension.
	InBounds bool
}

// Obstacle is something that keeps a loop serial.
type Obstacle struct {
	Code    string
	Message string
	Help    string
	Places  []Origin
}

func (o *Obstacle) Error() string { return o.Message }

// Label identifies a Block.
type Label struct{ Name string }

type (
	// Assign stores Value in To, which is a *Var or a *Load.
	Assign struct {
		To, Value Expr
		Origin    *Origin
	}
	// Declare starts the life of a variable, with no value.
	Declare struct {
		Var   *Var
		Bytes Expr // for an Aggregate
	}
	// If runs one of two lists.
	If struct {
		Cond       Expr
		Then, Else []Stmt
	}
	// While tests Cond before each run of Body.
	While struct {
		Cond Expr
		Body []Stmt
		Site *Site
		// Period, if set, is how many of the user's iterations Body holds.
		Period int
	}
	// For runs Body with the I64 Counter at Lo, Lo+Step and so on, below Hi.
	// The bounds are evaluated once, and Body assigns neither Counter nor what they read.
	For struct {
		Counter *Var
		Lo, Hi  Expr
		Body    []Stmt
		Site    *Site
		Locals  []*Var // scalars that live within one iteration

		// These are set only by plans.
		Step   Expr // nil for 1
		Vector bool // no iteration depends on another
		Unroll int  // the loop is to be unrolled this many times, and the one around it not vectorized
	}
	// Block is a list that an Exit can leave.
	Block struct {
		Label *Label
		Body  []Stmt
	}
	// Exit goes on after the enclosing Block with that label.
	Exit struct {
		Label  *Label
		Origin *Origin
	}
	// Nest is all that stands at a site: for a loop, its initialisation too.
	Nest struct {
		Site *Site
		Body []Stmt
	}
	// Call calls a function by name. A struct argument is the address of a copy.
	Call struct {
		Name   string
		Args   []Expr
		Result *Var
		Origin *Origin
		// Beside lists the places that the calling expression reads in no fixed order with
		// the call, and Rivals counts the calls that are in no fixed order with it.
		Beside []Expr
		Rivals int
	}
	// Assume stands for a run-time check: the code after it is right only if Cond holds.
	Assume struct {
		Cond Expr
		Why  string
		// Counts is the loop that is counted on this condition. Without one, the
		// condition keeps control away from code that cannot run in a region.
		Counts *Site
		// Stops is set if otherwise the program stops, having looked at nothing that the region writes.
		Stops bool
	}
	// Prefetch hints that memory will be used soon. The address need not be valid. Only plans make it.
	Prefetch struct{ Addr Expr }
	// Opaque is a statement whose effects are unknown.
	Opaque struct {
		Obstacle *Obstacle
		Reads    []*Var
		Jumps    bool // control may go anywhere in the function
		Library  bool // it is a call of the standard library, which reaches only what it is given
		Ends     bool // the program stops here
	}
)

// Set returns an assignment that the user did not write.
func Set(to, value Expr) Stmt { return &Assign{To: to, Value: value} }

// When returns the statements that run body if cond holds, and otherwise the rest.
func When(cond Expr, body []Stmt, otherwise ...Stmt) []Stmt {
	if v, ok := IntValue(cond); ok {
		if v != 0 {
			return body
		}
		return otherwise
	}
	if len(body)+len(otherwise) == 0 {
		return nil
	}
	return []Stmt{&If{cond, body, otherwise}}
}

// Count returns a loop that the user did not write.
func Count(counter *Var, lo, hi Expr, body ...Stmt) *For {
	return &For{Counter: counter, Lo: lo, Hi: hi, Body: body}
}

// Map implements Stmt.
func (s *Assign) Map(expr func(Expr) Expr, _ func([]Stmt) []Stmt) Stmt {
	return &Assign{expr(s.To), expr(s.Value), s.Origin}
}

// Map implements Stmt.
func (s *Declare) Map(expr func(Expr) Expr, _ func([]Stmt) []Stmt) Stmt {
	if s.Bytes == nil {
		return s
	}
	return &Declare{s.Var, expr(s.Bytes)}
}

// Map implements Stmt.
func (s *If) Map(expr func(Expr) Expr, list func([]Stmt) []Stmt) Stmt {
	return &If{expr(s.Cond), list(s.Then), list(s.Else)}
}

// Map implements Stmt.
func (s *While) Map(expr func(Expr) Expr, list func([]Stmt) []Stmt) Stmt {
	return &While{expr(s.Cond), list(s.Body), s.Site, s.Period}
}

// Map implements Stmt.
func (s *For) Map(expr func(Expr) Expr, list func([]Stmt) []Stmt) Stmt {
	c := *s
	c.Lo, c.Hi = expr(s.Lo), expr(s.Hi)
	if s.Step != nil {
		c.Step = expr(s.Step)
	}
	c.Body = list(s.Body)
	return &c
}

// Map implements Stmt.
func (s *Block) Map(_ func(Expr) Expr, list func([]Stmt) []Stmt) Stmt {
	return &Block{s.Label, list(s.Body)}
}

// Map implements Stmt.
func (s *Exit) Map(func(Expr) Expr, func([]Stmt) []Stmt) Stmt { return s }

// Map implements Stmt.
func (s *Nest) Map(_ func(Expr) Expr, list func([]Stmt) []Stmt) Stmt {
	return &Nest{s.Site, list(s.Body)}
}

// Map implements Stmt.
func (s *Call) Map(expr func(Expr) Expr, _ func([]Stmt) []Stmt) Stmt {
	c := *s
	c.Args = mapAll(s.Args, expr)
	return &c
}

// Map implements Stmt.
func (s *Assume) Map(expr func(Expr) Expr, _ func([]Stmt) []Stmt) Stmt {
	return &Assume{expr(s.Cond), s.Why, s.Counts, s.Stops}
}

// Map implements Stmt.
func (s *Opaque) Map(func(Expr) Expr, func([]Stmt) []Stmt) Stmt { return s }

// Map implements Stmt.
func (s *Prefetch) Map(expr func(Expr) Expr, _ func([]Stmt) []Stmt) Stmt {
	return &Prefetch{expr(s.Addr)}
}
