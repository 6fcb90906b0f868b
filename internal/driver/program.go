package driver

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"

	"heddle/internal/backend/openmp"
	"heddle/internal/front/c"
	"heddle/internal/ir"
	"heddle/internal/toolchain"
)

// program finds the definitions of functions, in other files too. It reads a file only
// when a loop calls something that the file defines.
type program struct {
	funcs   map[string]*ir.Func
	globals map[string]*ir.Var
	unread  []toolchain.Unit
}

func (j *cJob) newProgram() *program {
	p := j.otherFiles()
	for _, fn := range j.file.Funcs {
		p.funcs[fn.Name] = fn
	}
	maps.Copy(p.globals, j.file.Globals)
	return p
}

// otherFiles returns the program without the file at hand.
func (j *job) otherFiles() *program {
	p := &program{funcs: map[string]*ir.Func{}, globals: map[string]*ir.Var{}}
	if j.Goal == Parallelize { // plain OpenMP has no way to notice that another file changed
		return p
	}
	p.unread = slices.DeleteFunc(slices.Clone(j.Others), func(u toolchain.Unit) bool { return u.Fortran != "" })
	for _, dir := range j.Options.Sources {
		files, _ := filepath.Glob(filepath.Join(j.Unit.Path(dir), "*.c"))
		for _, file := range files {
			unit := j.Unit
			unit.File, _ = filepath.Abs(file)
			p.unread = append(p.unread, unit)
		}
	}
	return p
}

// sharesSource reports whether other files may hold copies of this one's functions.
func (j *job) sharesSource() bool { return len(j.Others)+len(j.Options.Sources) > 0 }

func (p *program) find(name string) *ir.Func {
	if _, sought := p.funcs[name]; !sought {
		p.funcs[name] = nil
		for i := 0; i < len(p.unread) && p.funcs[name] == nil; i++ {
			unit := p.unread[i]
			if text, err := unit.Source(); err == nil && bytes.Contains(text, []byte(name)) && c.Defines(text, name) {
				p.unread, i = slices.Delete(p.unread, i, i+1), i-1
				p.read(unit)
			}
		}
	}
	return p.funcs[name]
}

// read takes in the functions of another file. One that cannot be read leaves its calls opaque.
func (p *program) read(unit toolchain.Unit) {
	preprocessed, err := unit.Preprocess()
	if err != nil {
		return
	}
	target, err := unit.Target()
	if err != nil {
		return
	}
	file := c.Read(preprocessed, target, true)
	if file.Obstacle(target) != "" {
		return
	}
	source := file.Fingerprint(target)
	for _, v := range staticAggregates(file) {
		v.Symbol = openmp.StaticSymbol(source, v)
	}
	internal := map[string]bool{}
	for _, fn := range file.Funcs {
		internal[fn.Name] = fn.Internal
	}
	qualified := func(name string) string {
		if internal[name] {
			return source + ":" + name
		}
		return name
	}
	for _, fn := range file.Funcs {
		fn.Source, fn.Body = source, ir.Rewrite(ir.Rename(fn.Body, p.unify), func(s ir.Stmt) []ir.Stmt {
			if call, ok := s.(*ir.Call); ok {
				if _, own := internal[call.Name]; !own && p.funcs[call.Name] != nil && p.funcs[call.Name].Internal {
					return []ir.Stmt{&ir.Opaque{Obstacle: &ir.Obstacle{Code: "call", Message: "'" + call.Name + "' names two functions"}}}
				}
				call.Name = qualified(call.Name)
			}
			return []ir.Stmt{s}
		})
		if p.funcs[qualified(fn.Name)] == nil {
			p.funcs[qualified(fn.Name)] = fn
		}
	}
}

// unify returns the one variable that stands for a global in all files.
func (p *program) unify(v *ir.Var) *ir.Var {
	if !v.External {
		v.FileScope = false
		return v
	}
	if p.globals[v.Name] == nil {
		v.FileScope, p.globals[v.Name] = false, v
	}
	if own := p.globals[v.Name]; own.T != v.T || !own.External {
		return &ir.Var{Name: v.Name, T: v.T, ID: v.ID, Static: true}
	}
	return p.globals[v.Name]
}

// staticAggregates returns the tables and scratch arrays that a file lends to regions in other files.
// It keeps its static scalars, which the compiler handles better while their addresses stay unknown.
func staticAggregates(file *c.File) []*ir.Var {
	vars := ir.VarSet{}
	for _, v := range file.Globals {
		if v.T == ir.Memory && v.FileScope && !v.External && !v.PerThread {
			vars[v] = true
		}
	}
	return vars.Sorted()
}
