package directive

import (
	"fmt"
	"slices"
	"strings"

	"heddle/internal/depend"
	"heddle/internal/front/fortran"
	"heddle/internal/ir"
	"heddle/internal/model"
	"heddle/internal/normalize"
	"heddle/internal/outline"
)

// Nest is a loop or array statement that may become a kernel.
//
// The user's own statements will run, with no guard. So its model only says what happens in memory and which
// scalars are reductions. Which scalars need copies is read from the nest as it is written.
type Nest struct {
	*ir.Nest
	File *fortran.Outliner
	Form *normalize.Region
	depend.Analysis
	// Around are the loops around it, outermost first.
	Around     []*ir.Nest
	IgnoreCost bool
}

// largestPrivate bounds the bytes of an array on a thread's stack.
const largestPrivate = 256 << 10

func refuse(code, help, format string, args ...any) *ir.Obstacle {
	return &ir.Obstacle{Code: code, Message: fmt.Sprintf(format, args...), Help: help}
}

func unchecked(assumptions ...string) *ir.Obstacle {
	return refuse("needs-guard", "build with 'heddle fc', which checks that as the program runs",
		"a directive cannot check that %s", strings.Join(assumptions, ", and that "))
}

// Kernel returns the clauses with which a nest runs in parallel, or what stands in the way.
func (b Backend) Kernel(n Nest) (*outline.Kernel, *ir.Obstacle) {
	c := &clauses{Nest: n, backend: b, kernel: &outline.Kernel{Loops: []int{n.Site.Pos.Line}}}
	steps := []func() *ir.Obstacle{c.loop, c.admit, c.share, c.weigh, c.data}
	if !n.File.IsLoop(n.Site) {
		steps = []func() *ir.Obstacle{c.statement, c.admit, c.weigh, c.data}
	}
	for _, step := range steps {
		if obstacle := step(); obstacle != nil {
			return nil, obstacle
		}
	}
	return c.kernel, nil
}

// clauses is a kernel that is being worked out.
type clauses struct {
	Nest
	backend Backend
	kernel  *outline.Kernel
	outer   level
	// own are the variables that threads have copies of, but for reductions.
	own []fortran.Whole
}

// level is one do loop, as it is written and as it is modelled.
type level struct {
	site *ir.Site
	// head works out the bounds, and pass is one iteration.
	head, pass []ir.Stmt
	counter    *ir.Var

	loop    *ir.For
	inside  *model.Scope
	verdict *depend.Verdict
}

// written takes apart a loop with a counter. It returns no counter if that lies in memory.
func written(nest *ir.Nest) level {
	last := len(nest.Body) - 1
	l := level{site: nest.Site, head: nest.Body[:last]}
	if block, ok := nest.Body[last].(*ir.Block); ok && len(block.Body) == 1 {
		if loop, ok := block.Body[0].(*ir.While); ok && loop.Site == nest.Site && len(loop.Body) > 1 {
			if step, ok := loop.Body[1].(*ir.Assign); ok {
				l.counter, _ = step.To.(*ir.Var)
				l.pass = loop.Body[:1]
			}
		}
	}
	return l
}

// judge finds a loop among the model's statements, and gives it a verdict.
func (c *clauses) judge(l *level, scope *model.Scope, list []ir.Stmt) *ir.Obstacle {
	for _, s := range list {
		if loop, ok := s.(*ir.For); ok && loop.Site == l.site {
			l.loop, l.inside, l.verdict = loop, c.Enter(scope, loop), c.Loop(scope, loop)
		}
	}
	switch {
	case l.loop == nil:
		return refuse("no-effect", "", "nothing that it computes needs a loop")
	case l.verdict.Obstacle != nil:
		return l.verdict.Obstacle
	case len(l.verdict.Needs) > 0:
		return unchecked(l.verdict.Needs[0].Why)
	}
	return nil
}

func (c *clauses) loop() *ir.Obstacle {
	c.outer = written(c.Nest.Nest)
	if obstacle := c.judge(&c.outer, c.Top, c.Model.Body); obstacle != nil {
		return obstacle
	}
	if obstacle := c.File.Takes(c.Site); obstacle != nil {
		return obstacle
	}
	if c.outer.counter == nil {
		return refuse("counter", "", "its counter is a target, or in an equivalence")
	}
	if !c.hasFixedBounds(c.outer) {
		return refuse("bounds", "work out the bounds in variables of their own, before the loop", "its bounds use what it changes, or change something themselves")
	}
	return nil
}

// hasFixedBounds reports whether any thread may work out a loop's bounds at any time.
func (c *clauses) hasFixedBounds(l level) bool {
	head, all := ir.WritesOf(l.head), ir.WritesOf(c.Body)
	for d := range ir.Each[*ir.Declare](l.head) {
		delete(head.Vars, d.Var)
		delete(all.Vars, d.Var)
	}
	for s := range ir.Stmts(l.head) {
		exprs, _ := ir.Parts(s)
		if _, assigns := s.(*ir.Assign); assigns {
			exprs = exprs[1:]
		}
		if slices.ContainsFunc(exprs, func(e ir.Expr) bool { return all.Changes(e, nil) }) {
			return false
		}
	}
	return len(head.Stores) == 0 && len(head.Vars) == 1
}

// statement admits an array statement that needs no temporary. Whatever the compiler makes of that is right.
func (c *clauses) statement() *ir.Obstacle {
	if obstacle := c.File.Takes(c.Site); obstacle != nil {
		return obstacle
	}
	c.kernel.Statement = true
	for d := range ir.Each[*ir.Declare](c.Body) {
		if d.Var.T == ir.Memory {
			return refuse("array-statement", "", "it reads elements that it also stores, so the compiler needs a temporary")
		}
	}
	// Each thread would read such a value for itself, perhaps after another has stored there.
	stores := &ir.Writes{Stores: ir.WritesOf(c.Body).Stores}
	for _, s := range c.Body {
		if _, loops := s.(*ir.For); !loops && slices.ContainsFunc(slices.Collect(ir.Exprs([]ir.Stmt{s})), func(e ir.Expr) bool { return stores.Changes(e, nil) }) {
			return refuse("array-statement", "put that element in a variable first", "it reads an element of an array that it also stores")
		}
	}
	for scope, list := c.Top, c.Model.Body; ir.Has[*ir.For](list); {
		at := slices.IndexFunc(list, func(s ir.Stmt) bool { _, ok := s.(*ir.For); return ok })
		if at < 0 {
			break
		}
		loop := list[at].(*ir.For)
		if v := c.Loop(scope, loop); v.Obstacle != nil {
			return v.Obstacle
		} else if !v.Free() {
			return unchecked("no two of its elements are one")
		}
		scope, list = c.Enter(scope, loop), loop.Body
	}
	return nil
}

// admit stops a nest that is right only under a guard, or only on one thread.
func (c *clauses) admit() *ir.Obstacle {
	if len(c.Guard.Assumptions) > 0 {
		return unchecked(c.Guard.Assumptions...)
	}
	for s := range ir.Stmts(c.Body) {
		switch s := s.(type) {
		case *ir.Opaque:
			return s.Obstacle
		case *ir.Declare:
			if s.Var.Bytes > largestPrivate {
				return tooLarge(s.Var.Name)
			}
		}
	}
	for _, v := range ir.Mentioned(c.Body).Sorted() {
		if v.PerThread {
			return refuse("threadprivate", "", "'%s' is threadprivate, so other threads do not have its value", v.Name)
		}
	}
	return nil
}

func tooLarge(name string) *ir.Obstacle {
	return refuse("large-private", "build with 'heddle fc', which keeps such copies on the heap",
		"each thread needs its own '%s', which may not fit on its stack", name)
}

// collapse takes in the loops that are nested perfectly within the first, as far as they are independent on the same terms.
func (c *clauses) collapse() (counters []*ir.Var) {
	for l := c.outer; ; {
		var inner level
		for nest := range ir.Each[*ir.Nest](l.pass) {
			if c.File.Encloses(l.site, nest.Site) {
				inner = written(nest)
			}
			break
		}
		if inner.counter == nil || c.judge(&inner, l.inside, l.loop.Body) != nil || ir.Escape(inner.pass) != nil || !c.hasFixedBounds(inner) ||
			slices.ContainsFunc(slices.Collect(ir.Exprs(inner.head)), ir.Risky) || // these are now evaluated even if the outer loop is empty
			!within(inner.verdict.Scratch, c.outer.verdict.Scratch) || !within(c.outer.verdict.Scratch, inner.verdict.Scratch) ||
			len(inner.verdict.Tallies)+len(c.outer.verdict.Tallies) > 0 || !within(carried(inner), carried(c.outer)) {
			return counters
		}
		// On the host, the innermost loop is better left to the vector unit.
		if !c.backend.Offloads() && !ir.Has[*ir.For](inner.loop.Body) {
			return counters
		}
		l, counters, c.kernel.Loops = inner, append(counters, inner.counter), append(c.kernel.Loops, inner.site.Pos.Line)
	}
}

func within[T comparable](some, all []T) bool {
	return !slices.ContainsFunc(some, func(x T) bool { return !slices.Contains(all, x) })
}

// assigned returns the scalars that exist outside some statements, and that they assign.
func assigned(list []ir.Stmt) ir.VarSet {
	vars := ir.WritesOf(list).Vars
	for s := range ir.Stmts(list) {
		switch s := s.(type) {
		case *ir.Declare:
			delete(vars, s.Var)
		case *ir.For:
			delete(vars, s.Counter)
		}
	}
	return vars
}

// carried returns the scalars that an iteration may read before it sets them.
func carried(l level) []*ir.Var {
	first := ir.ReadFirst(l.pass)
	return slices.DeleteFunc(assigned(l.pass).Sorted(), func(v *ir.Var) bool { return !first[v] })
}

// rootOf returns the variable through which an address is reached.
func rootOf(address ir.Expr) *ir.Var {
	switch root := ir.PathOf(address).Root.(type) {
	case *ir.Addr:
		return root.Of
	case *ir.Load:
		return rootOf(root.Addr)
	case *ir.Var:
		return root
	}
	return &ir.Var{}
}

func (c *clauses) data() *ir.Obstacle {
	if !c.backend.Offloads() {
		return nil
	}
	changed := assigned(c.Body)
	for _, store := range ir.WritesOf(c.Body).Stores {
		changed[rootOf(store.Addr)] = true
	}
	used, sliced := map[*ir.Var]outline.Datum{}, c.sliced()
	for v := range ir.Mentioned(c.Body) {
		used[v] = outline.Datum{Written: changed[v], SlicedBy: sliced[v]}
	}
	return c.File.Map(c.Site, c.kernel, used, c.own)
}
