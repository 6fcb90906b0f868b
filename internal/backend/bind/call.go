package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"heddle/internal/backend/fprint"
	"heddle/internal/front/fortran"
	"heddle/internal/ir"
)

// call is both sides of one region's entry.
type call struct {
	*writer
	Region
	entry   string
	pure    bool
	written ir.VarSet // the roots of what it stores

	names map[*ir.Var]string // in C
	// These three run side by side: C's parameters, Fortran's declarations of them, and the actual arguments.
	params, dummies, actuals []string
	prelude, epilogue        string // C
	uses, locals, implicit   []string
	requires, results        []string
}

func newCall(w *writer, r Region, number int) *call {
	c := &call{
		writer: w, Region: r, entry: fmt.Sprintf("%s_%d", w.symbol, number), pure: w.file.PlaceOf(r.Site).Pure,
		written: ir.VarSet{}, names: map[*ir.Var]string{},
	}
	for _, store := range ir.WritesOf(r.Body).Stores {
		root := ir.PathOf(store.Addr).Root
		for table, ok := root.(*ir.Load); ok; table, ok = root.(*ir.Load) {
			root = ir.PathOf(table.Addr).Root
		}
		c.written.AddUses(root)
	}
	for _, v := range r.Results {
		c.written[v.PartOf] = true
	}
	return c
}

// add adds a parameter, and returns its name in C.
func (c *call) add(cType, declaration, actual string) string {
	name := fmt.Sprintf("heddle_%d", len(c.params))
	c.params, c.dummies, c.actuals = append(c.params, cType+" "+name), append(c.dummies, declaration), append(c.actuals, actual)
	return name
}

// anything starts the declaration of a dummy that takes the address of any variable.
const anything = "integer(1)"

func (c *call) address(text string, written bool) string {
	intent := ""
	if c.pure {
		intent = map[bool]string{true: ",intent(inout)", false: ",intent(in)"}[written]
	}
	return c.add("char *", anything+intent, text)
}

func fortranType(t ir.Type) string {
	return fmt.Sprintf("%s(%d)", map[bool]string{true: "integer", false: "real"}[t.IsInteger()], t.Size)
}

func addOnce(list *[]string, items ...string) {
	for _, item := range items {
		if item != "" && !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
}

func (c *call) reach(v *ir.Var) fortran.Reach {
	r, ok := c.file.Reach(c.Site, v, c.prefix)
	if !ok {
		panic("generated code uses " + v.Name + " before it has a value")
	}
	addOnce(&c.uses, r.Use)
	addOnce(&c.requires, r.Requires...)
	if r.Implicit {
		addOnce(&c.implicit, fmt.Sprintf("if (%s%s%[1]s) continue", r.Name, map[bool]string{true: ".eqv.", false: "=="}[r.Logical]))
	}
	return r
}

// parameter passes one of the caller's variables, and returns its name in C.
func (c *call) parameter(v *ir.Var) string {
	if c.names[v] != "" {
		return c.names[v]
	}
	r, name := c.reach(v), ""
	switch {
	case v.T == ir.Memory:
		name = "(*" + c.address(r.Text, c.written[v]) + ")"
	case v.T == ir.Ptr:
		if name = c.address(r.Text, c.written[v]); r.Next != "" {
			c.prelude += fmt.Sprintf("if (%s - %s != %d) return;\n", c.address(r.Next, false), name, r.Bytes)
		}
	case r.Next != "":
		from, to := c.address(r.Text, false), c.address(r.Next, false)
		name = to + "_stride"
		c.prelude += fmt.Sprintf("long %s = (%s - %s) / %d;\nif (%[1]s < 1 || (%[2]s - %[3]s) %% %[4]d) return;\n", name, to, from, r.Bytes)
	case r.Logical:
		name = c.add(c.Type(v.T), fortranType(v.T)+",value", fmt.Sprintf("#merge(1_%d,0_%[1]d,%s)", v.T.Size, r.Text))
	default:
		name = c.add(c.Type(v.T), fortranType(v.T)+",value", r.Text)
	}
	if slices.Contains(c.Results, v) { // through a temporary, so that the compiler can keep the variable in a register
		temporary := fmt.Sprintf("#result%d", len(c.results))
		c.epilogue += fmt.Sprintf("*%s = %s;\n", c.add(c.Type(v.T)+" *", fortranType(v.T)+",intent(out)", temporary), name)
		c.locals = append(c.locals, fortranType(v.T)+" :: "+temporary)
		c.results = append(c.results, r.Text+" = "+temporary+map[bool]string{true: "/=0"}[r.Logical])
	}
	c.names[v] = name
	return name
}

// large returns as much of the test of the region's size as Fortran can make, which spares tiny loops the call.
func (c *call) large() (tests []string) {
	known, assigned := ir.Bindings{}, map[ir.Expr]int{}
	for a := range ir.Each[*ir.Assign](c.Guard.Setup) {
		assigned[a.To]++
	}
	for _, s := range c.Guard.Setup {
		if a, ok := s.(*ir.Assign); ok && assigned[a.To] == 1 {
			if v, ok := a.To.(*ir.Var); ok {
				known[v] = known.In(a.Value)
			}
		}
	}
	printer := fprint.Printer{Intrinsic: fortran.Intrinsic, Name: func(v *ir.Var) string {
		v = cmp.Or(v.EntryOf, v)
		if r, ok := c.file.Reach(c.Site, v, c.prefix); ok && !r.Logical && r.Next == "" {
			return c.reach(v).Text
		}
		return ""
	}}
	const longest = 3000 // well within the 255 lines that a statement may have
	for _, part := range ir.Conjuncts(known.In(c.Plans[0].Worth)) {
		if test := printer.Test(part); !ir.Is(part, 1) && len(test) < longest {
			addOnce(&tests, test)
		}
	}
	return tests
}

// lines writes the entry, and returns the Fortran that stands before and after the loop.
func (c *call) lines() (before, after string) {
	c.add("int *", "integer(4),intent(out)", "#ran")
	c.params[0] = "int *heddle_ran"
	attempt := c.Attempt(c.Region.Region, c.parameter)
	const head = "__attribute__((__weak__, __visibility__(\"hidden\"))) void "
	fmt.Fprintf(&c.entries, head+"%s(%s) {\n*heddle_ran = 0;\n%s%s\n%s}\n", c.entry, strings.Join(c.params, ", "), c.prelude, attempt.Code, c.epilogue)

	tests, leave, target := c.large(), "cycle", 0
	if !c.file.EndsLoop(c.Site) {
		target = c.newLabel()
		leave = fmt.Sprint("goto ", target)
	}
	body := slices.Concat([]string{"call #run(" + strings.Join(c.actuals, ",") + ")", "if (#ran/=0) then"}, c.results, []string{leave, "end if"})
	for _, cond := range slices.Backward(slices.Concat(c.requires, tests)) {
		body = slices.Concat([]string{"if (" + cond + ") then"}, body, []string{"end if"})
	}
	if c.implicit != nil { // gfortran would make them the block's own, if it met them there first
		before = c.statements(slices.Concat([]string{"if (.false.) then"}, c.implicit, []string{"end if"})...)
	}
	before += c.block(c.entry, c.uses, c.dummies, slices.Concat([]string{"integer(4) :: #ran"}, c.locals, body))
	if target == 0 {
		return before, ""
	}
	if c.TracesSerial() {
		fmt.Fprintf(&c.entries, "static HEDDLE_PER_THREAD long %[1]s_started;\n"+head+"%[1]s_start(void) { %[1]s_started = heddle_serial_start(); }\n"+
			head+"%[1]s_stop(void) { heddle_serial_stop(&%[2]s, %[1]s_started); }\n", c.entry, attempt.Trace)
		traced := []string{"if (#tracing/=0) call #run()"}
		before, after = before+c.block(c.entry+"_start", nil, nil, traced), c.block(c.entry+"_stop", nil, nil, traced)
	}
	return before, after + c.statement(target, "continue")
}

func (c *call) statements(list ...string) (lines string) {
	for _, text := range list {
		lines += c.statement(0, text)
	}
	return lines
}

// block returns a block in which #run is an entry with the given dummies.
func (c *call) block(entry string, uses, dummies, body []string) string {
	var renames, names []string
	for _, name := range append(slices.Clip(intrinsics), "tracing") {
		if slices.ContainsFunc(body, func(s string) bool { return strings.Contains(s, fortran.Intrinsic+name) }) {
			renames = append(renames, fortran.Intrinsic+name+"=>"+name)
		}
	}
	var declarations strings.Builder
	for n, declaration := range dummies {
		if names = append(names, fmt.Sprint("a", n)); strings.HasPrefix(declaration, anything) && !strings.HasSuffix(declaration, "value") && !strings.HasSuffix(declaration, "(out)") {
			declarations.WriteString("!GCC$ ATTRIBUTES NO_ARG_CHECK :: " + names[n] + "\n")
		}
		declarations.WriteString(c.statement(0, declaration+" :: "+names[n]))
	}
	head := fmt.Sprintf("%ssubroutine #run(%s) bind(c,name='%s')", map[bool]string{true: "pure "}[c.pure], strings.Join(names, ","), entry)
	// gfortran takes a variable that is named one or two scopes further in for host associated, and then
	// assigns it the result of a function through a copy. Hence the two empty blocks.
	return c.statements(slices.Concat([]string{"block", "block", "block", "use " + c.symbol + ", only: " + strings.Join(renames, ",")}, uses, []string{"interface", head})...) +
		declarations.String() + c.statements(slices.Concat([]string{"end subroutine", "end interface"}, body, []string{"end block", "end block", "end block"})...)
}
