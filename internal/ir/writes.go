package ir

import "slices"

// Path is an address taken apart: a root pointer, and the steps from it.
type Path struct {
	Root    Expr
	Offsets []*Offset // outermost array first
	Fields  []Field
}

// PathOf takes an address apart.
func PathOf(address Expr) Path {
	switch a := address.(type) {
	case *Offset:
		p := PathOf(a.Base)
		p.Offsets = append(p.Offsets, a)
		return p
	case *Member:
		p := PathOf(a.Base)
		p.Fields = append(p.Fields, a.Field)
		return p
	}
	return Path{Root: address}
}

// Apart reports whether two paths from one root enter different fields of one struct.
func (p Path) Apart(q Path) bool {
	for i := range min(len(p.Fields), len(q.Fields)) {
		if a, b := p.Fields[i], q.Fields[i]; a != b {
			return a.Owner == b.Owner
		}
	}
	return false
}

// Writes is what some statements may change.
//
// It tells memory apart by root pointer. That is sound inside a region only:
// a region's guard shows that a written root overlaps no other.
type Writes struct {
	Vars   VarSet
	Stores []*Load
}

// WritesOf returns what the statements may change. Calls and opaque statements count for
// their results only, since no region runs with one left in it.
func WritesOf(list []Stmt) *Writes {
	w := &Writes{Vars: VarSet{}}
	seen := map[string]bool{}
	for s := range Stmts(list) {
		switch s := s.(type) {
		case *Assign:
			switch to := s.To.(type) {
			case *Var:
				w.Vars[to] = true
			case *Load:
				if key := storeKey(to); !seen[key] {
					seen[key] = true
					w.Stores = append(w.Stores, to)
				}
			}
		case *Declare:
			w.Vars[s.Var] = true
		case *For:
			w.Vars[s.Counter] = true
		case *Call:
			if s.Result != nil {
				w.Vars[s.Result] = true
			}
		}
	}
	return w
}

// storeKey is equal for stores that Writes cannot tell apart.
func storeKey(place *Load) string {
	p := PathOf(place.Addr)
	address := p.Root
	for _, f := range p.Fields {
		address = &Member{address, f}
	}
	return Key(&Load{Addr: address, T: place.T})
}

// Changes reports whether the value of e may differ after the writes. Moving holds the
// variables that change anywhere in the region: a root that uses one may point anywhere.
func (w *Writes) Changes(e Expr, moving VarSet) bool {
	return Any(e, func(x Expr) bool {
		switch x := x.(type) {
		case *Var:
			return w.Vars[x] || x.Exposed && slices.ContainsFunc(w.Stores, func(store *Load) bool {
				return store.T == x.T && wanders(PathOf(store.Addr).Root, moving)
			})
		case *Load:
			return slices.ContainsFunc(w.Stores, func(store *Load) bool { return meets(store, x, moving) }) ||
				wanders(PathOf(x.Addr).Root, moving) && w.setsExposed(x.T)
		}
		return false
	})
}

func (w *Writes) setsExposed(t Type) bool {
	for v := range w.Vars {
		if v.Exposed && v.T == t {
			return true
		}
	}
	return false
}

// wanders reports whether a root is a pointer that later passes may still replace by another.
func wanders(root Expr, moving VarSet) bool { return moving.UsedIn(root) }

// meets may ignore accesses of different types: no region runs that has both on one array.
func meets(a, b *Load, moving VarSet) bool {
	p, q := PathOf(a.Addr), PathOf(b.Addr)
	if a.T != b.T {
		return false
	}
	if Same(p.Root, q.Root) {
		return !p.Apart(q)
	}
	return wanders(p.Root, moving) || wanders(q.Root, moving) || sameTable(p.Root, q.Root)
}

// sameTable reports whether two roots are rows of one table of pointers.
func sameTable(a, b Expr) bool {
	x, xLoaded := a.(*Load)
	y, yLoaded := b.(*Load)
	if !xLoaded || !yLoaded {
		return false
	}
	p, q := PathOf(x.Addr), PathOf(y.Addr)
	return Same(p.Root, q.Root) && !p.Apart(q) || sameTable(p.Root, q.Root)
}

// AssignedBeyond returns the scalars that the statements assign, less the locals of their loops.
func AssignedBeyond(list []Stmt) VarSet {
	vars := VarSet{}
	for _, s := range list {
		if a, ok := s.(*Assign); ok {
			if v, ok := a.To.(*Var); ok {
				vars[v] = true
			}
			continue
		}
		_, lists := Parts(s)
		loop, _ := s.(*For)
		for v := range AssignedBeyond(slices.Concat(lists...)) {
			if loop == nil || !slices.Contains(loop.Locals, v) {
				vars[v] = true
			}
		}
	}
	return vars
}

// Bytes returns the distance from the root that the path's offsets cover.
func (p Path) Bytes(fits Fits) (bytes Poly) {
	for _, o := range p.Offsets {
		bytes = bytes.Add(PolyOf(o.Index, fits).Mul(PolyOf(o.Stride, nil)))
	}
	return bytes
}

// FieldBytes returns the distance from the root that the path's fields cover.
func (p Path) FieldBytes() (bytes int64) {
	for _, f := range p.Fields {
		bytes += f.Offset
	}
	return bytes
}
