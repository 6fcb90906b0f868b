package openmp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"heddle/internal/backend/cprint"
	"heddle/internal/ir"
)

// Outer returns the variables that a region's site must reach.
func Outer(body []ir.Stmt, results []*ir.Var) (vars []*ir.Var) {
	for _, v := range slices.Concat(ir.ReadFirst(body).Sorted(), results) {
		v = cmp.Or(v.EntryOf, v)
		vars = append(vars, cmp.Or(v.PartOf, v))
	}
	return vars
}

// Unnamed returns a variable that the region uses and that its site in C cannot reach, or nil.
func Unnamed(site *ir.Site, body []ir.Stmt, results []*ir.Var) *ir.Var {
	for _, v := range Outer(body, results) {
		if site.Names[v] == "" && !v.FileScope && !v.External && v.Symbol == "" {
			return v
		}
	}
	return nil
}

// spell returns an lvalue for one of the user's variables, at the site.
func (w *Writer) spell(site *ir.Site, v *ir.Var) string {
	if v.EntryOf != nil {
		v = v.EntryOf
	}
	p := w.printer()
	t := strings.Replace(p.Type(v.T), "char *", "void *", 1)
	if v.PartOf != nil { // compilers see through this, so the aggregate can stay in registers
		alias := prefix + "any_" + strings.NewReplacer(" ", "_", "*", "").Replace(t)
		p.Needs[fmt.Sprintf("typedef %s %s __attribute__((__may_alias__));\n", t, alias)] = true
		return fmt.Sprintf("(*(%s *)((char *)&%s + %d))", alias, w.spell(site, v.PartOf), v.Offset)
	}
	if w.parameter != nil {
		return w.parameter(v)
	}
	if name := site.Names[v]; name != "" {
		return users(name)
	}
	// Only a callee names it. It may be hidden at the site, or declared after it.
	if w.globals[v] == "" {
		w.globals[v] = w.name("global")
		fmt.Fprintf(&w.top, "typedef %s %[2]s_type __attribute__((__may_alias__));\nstatic %[2]s_type *%[2]s(void);\n", t, w.globals[v])
		name := users(v.Name)
		if !v.FileScope && !v.External && v.Symbol == "" {
			panic("generated code uses " + v.Name + " before it has a value")
		}
		if !v.FileScope { // only another file declares it
			name = w.name("elsewhere")
			fmt.Fprintf(&w.bottom, "extern char %s[] __asm__(%s) __attribute__((__weak__));\n", name, cprint.Quote(cmp.Or(v.Symbol, v.Name)))
		}
		fmt.Fprintf(&w.bottom, "static %[1]s_type *%[1]s(void) { return (%[1]s_type *)&%s; }\n", w.globals[v], name)
	}
	return "(*" + w.globals[v] + "())"
}

// inputs are the values that a site passes to a generated function.
type inputs struct {
	vars      []*ir.Var
	addresses map[*ir.Var]*ir.Var // of scalars, by the variable that stands for each
}

// byAddress replaces the address of each scalar by a variable.
func (in *inputs) byAddress(list []ir.Stmt) []ir.Stmt {
	return ir.ReplaceAll(list, func(e ir.Expr) ir.Expr {
		address, ok := e.(*ir.Addr)
		if !ok || address.Of.T == ir.Memory {
			return nil
		}
		for v, of := range in.addresses {
			if of == address.Of {
				return v
			}
		}
		v := ir.NewVar(address.Of.Name+"_at", ir.Ptr)
		in.addresses[v] = address.Of
		return v
	})
}

func (w *Writer) arguments(site *ir.Site, in inputs) (args []string) {
	for _, v := range in.vars {
		switch {
		case in.addresses[v] != nil:
			args = append(args, "(char *)&"+w.spell(site, in.addresses[v]))
		case v.T == ir.Memory:
			args = append(args, "(char *)&"+w.spell(site, v))
		case v.T == ir.Ptr:
			args = append(args, "(char *)"+w.spell(site, v))
		default:
			args = append(args, w.spell(site, v))
		}
	}
	return args
}

// Export lets regions in other files check that this file, with the fingerprint, is in the program,
// and reach some of its static variables.
func (w *Writer) Export(fingerprint string, statics []*ir.Var) {
	w.sourceSymbol(fingerprint, "", " = 1")
	for _, v := range statics {
		fmt.Fprintf(&w.bottom, "extern __typeof__(%s) %s __asm__(%s) __attribute__((__weak__, __alias__(%s)));\n",
			users(v.Name), w.name("lent"), cprint.Quote(StaticSymbol(fingerprint, v)), cprint.Quote(v.Name))
	}
}

// StaticSymbol returns the name under which a file exports a static variable.
func StaticSymbol(fingerprint string, v *ir.Var) string {
	return "heddle.static." + fingerprint + "." + v.Name
}

func (w *Writer) sourceSymbol(fingerprint, storage, value string) string {
	name := prefix + "source_" + fingerprint
	w.printer().Needs[fmt.Sprintf(`%s const char %s __asm__("heddle.source.%s") __attribute__((__weak__, __used__))%s;`+"\n",
		storage, name, fingerprint, value)] = true
	return name
}
