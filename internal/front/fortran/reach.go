package fortran

import (
	"slices"
	"strings"

	"heddle/internal/front/fortran/syntax"
	"heddle/internal/ir"
)

const (
	// Intrinsic stands before the name of each intrinsic function in a Reach, since the user may have taken that name.
	Intrinsic = "#"
	self      = "@"        // stands for the variable's name
	privateTo = "private " // starts a requirement that the site be in a module
)

// Reach says how text at a site gets at what an IR variable stands for.
type Reach struct {
	// Text is a scalar with its value. For a pointer or an aggregate, it is what lies there.
	Text    string
	Logical bool
	// Requires are conditions that must hold, in this order, before Text is evaluated.
	Requires []string
	// Next, if set, is a later element than Text, which has so many Bytes. For a pointer it must come straight
	// after it. For an integer, their distance in elements is its value.
	Next  string
	Bytes int64

	// Name is the variable's name at the site, and Path the part of it that Text is about.
	Name, Path string
	// Use is a statement that must come first, or "".
	Use string
	// Implicit is set if no declaration names the variable.
	Implicit bool
	// Protected is set if it cannot be assigned there.
	Protected bool
}

type handle struct {
	Reach
	root *symbol
	path string
}

// Reach returns how a site reaches a variable, if it does. One that only callees use is imported with the given prefix.
func (f *File) Reach(site *ir.Site, v *ir.Var, prefix string) (Reach, bool) {
	h, at := f.handles[v], f.PlaceOf(site).scope
	if h == nil {
		return Reach{}, false
	}
	r, root := h.Reach, h.root
	for _, name := range append(slices.Clip(root.aliases), root.name) {
		if sym := f.lowerer.find(at, name); sym.storage() == root {
			r.Name, r.Implicit = name, sym.scope.Entities[sym.name] == nil && sym.scope.isUnit()
			break
		}
	}
	if home := root.scope; r.Name == "" {
		if !home.isModule() || !home.exports(root.name) || !f.lowerer.dependsOn(at, home, map[*scope]bool{}) {
			return Reach{}, false
		}
		r.Name = prefix + f.alias(root)
		r.Use = "use " + home.unit.Name + ", only: " + r.Name + " => " + root.name
	}
	r.Protected = root.entity.Has(syntax.Protected) && !at.isIn(root.scope.unit.Name)
	spell := strings.NewReplacer(self, r.Name).Replace
	r.Text, r.Next, r.Path, r.Requires = spell(r.Text), spell(r.Next), spell(h.path), nil
	for _, condition := range h.Requires {
		if module, private := strings.CutPrefix(condition, privateTo); !private {
			r.Requires = append(r.Requires, spell(condition))
		} else if !at.isIn(module) {
			return Reach{}, false
		}
	}
	return r, true
}

// alias returns a short word that only one variable has.
func (f *File) alias(root *symbol) string {
	if !slices.Contains(f.imported, root) {
		f.imported = append(f.imported, root)
	}
	return "use" + syntax.IntLiteral(slices.Index(f.imported, root)).Text()
}

func (s *scope) isIn(module string) bool {
	return s != nil && (s.isModule() && s.unit.Name == module || s.host.isIn(module))
}

// dependsOn reports whether a module must have been compiled before a scope.
func (l *lowerer) dependsOn(s, module *scope, seen map[*scope]bool) bool {
	if s == nil || seen[s] {
		return false
	}
	seen[s] = true
	return l.dependsOn(s.host, module, seen) || slices.ContainsFunc(s.Uses, func(use syntax.Use) bool {
		return l.module(use.Module) == module || l.dependsOn(l.module(use.Module), module, seen)
	})
}
