package nestgen

import (
	"fmt"
	"strings"
)

// data is the harness's name for what an array holds at first.
type data string

const (
	wide  data = "WIDE"
	small data = "SMALL"
)

// array is a way to spell the elements of some storage.
type array struct {
	of   scalar
	rank int
	at   func(subscripts ...string) string
}

// room is a size of storage. A larger one can stand in for a smaller.
type room int

const (
	lineRoom   room = iota // subscripts up to 3 * dim
	planeRoom              // dim in each of two dimensions
	streamRoom             // three elements for each iteration of two loops
	cubeRoom
)

// count leaves two rows spare, by which an overlapping pointer may be shifted.
func (r room) count() string {
	return [...]string{"8", "c->dim + 2", "3 * c->dim + 2", "c->dim * c->dim + 2"}[r]
}

func roomOf(rank int) room { return [...]room{1: lineRoom, planeRoom, cubeRoom}[rank] }

// buffer is a pointer in the driver.
type buffer struct {
	name    string
	of      scalar
	room    room
	movable bool // it may be pointed at another buffer
}

// buffer adds storage that is filled before each call and digested after it.
func (g *gen) buffer(of scalar, size room) string {
	name := g.local("a")
	g.setup = append(g.setup, fmt.Sprintf("%s *%s = fresh(%s, c->dim * (%s), %s);", of.name, name, of.tag, size.count(), g.data))
	g.buffers = append(g.buffers, buffer{name, of, size, true})
	return name
}

// pointer adds a buffer that the nest gets as a plain pointer parameter.
func (g *gen) pointer(of scalar, size room) string {
	name := g.buffer(of, size)
	g.params = append(g.params, param{of.name + " *" + name, name})
	return name
}

// array adds an array in any layout. Each extent names an argument that is
// more than every subscript in that dimension.
func (g *gen) array(of scalar, extents ...string) array {
	rank := len(extents)
	if spare := g.spare; spare != nil && spare.of == of && rank == 1 {
		g.spare = nil
		return *spare
	}
	layouts := []func(scalar, []string) func(...string) string{g.flat, g.flat, g.static, g.variableLength, g.indirect}
	switch rank {
	case 1:
		layouts = append(layouts, g.structs)
	case 2:
		layouts = append(layouts, g.rowPointers, g.variableLength)
	}
	return array{of, rank, Choose(g, layouts...)(of, extents)}
}

func brackets(base string) func(...string) string {
	return func(subscripts ...string) string { return base + "[" + strings.Join(subscripts, "][") + "]" }
}

func parenthesize(text string) string {
	if strings.Contains(text, " ") {
		return "(" + text + ")"
	}
	return text
}

// linear spells subscripts as one, with strides that may be narrower than the rows.
func (g *gen) linear(base string, extents []string) func(...string) string {
	var strides []string
	for _, extent := range extents[1:] {
		stride := Choose(g, extent, extent, "ld")
		if extent == "dim" && g.OneIn(2) {
			stride = "m"
		}
		if stride == "n" || stride == "p" {
			g.least = max(g.least, 0)
		}
		strides = append(strides, g.arg(stride))
	}
	return func(subscripts ...string) string {
		text := subscripts[0]
		for d, stride := range strides {
			text = parenthesize(text) + " * " + stride + " + " + subscripts[d+1]
		}
		return base + "[" + text + "]"
	}
}

func (g *gen) flat(of scalar, extents []string) func(...string) string {
	name := g.pointer(of, roomOf(len(extents)))
	at := g.linear(name, extents)
	if !g.OneIn(5) {
		return at
	}
	formals := strings.Join([]string{"x", "y", "z"}[:len(extents)], ", ")
	macro := g.define(strings.ToUpper(name), fmt.Sprintf("#define @(%s) %s", formals, at("(x)", "(y)", "(z)")))
	return func(subscripts ...string) string { return macro + "(" + strings.Join(subscripts, ", ") + ")" }
}

// indirect reaches the array through a struct member or a global pointer.
func (g *gen) indirect(of scalar, extents []string) func(...string) string {
	name := g.buffer(of, roomOf(len(extents)))
	if g.OneIn(3) {
		global := g.define(name, "static "+of.name+" *@;")
		g.binding = append(g.binding, global+" = "+name+";")
		return g.linear(global, extents)
	}
	g.members = append(g.members, param{of.name + " *" + name, name})
	return g.linear("s->"+name, extents)
}

func (g *gen) static(of scalar, extents []string) func(...string) string {
	name, rank := g.local("a"), len(extents)
	dimensions := strings.Repeat(fmt.Sprintf("[%d]", g.limit+padding), rank)
	if rank == 1 {
		dimensions = fmt.Sprintf("[%s * %d]", lineRoom.count(), g.limit+padding)
	}
	var global string
	if g.OneIn(4) {
		global = g.define(name, "static struct { char tag; "+of.name+" v"+dimensions+"; } @;") + ".v"
	} else {
		global = g.define(name, Choose(g, "static ", "")+of.name+" @"+dimensions+";")
	}
	adopt := fmt.Sprintf("adopt(%s, %s, sizeof %[1]s / sizeof(%[3]s), %[4]s);", global, of.tag, of.name, g.data)
	if rank == 1 {
		adopt = of.name + " *" + name + " = " + adopt
		g.buffers = append(g.buffers, buffer{name, of, lineRoom, false})
	}
	g.setup = append(g.setup, adopt)
	return brackets(global)
}

func (g *gen) variableLength(of scalar, extents []string) func(...string) string {
	name := g.buffer(of, roomOf(len(extents)))
	declared := []string{""}
	for _, extent := range extents[1:] {
		if extent != "dim" && g.OneIn(3) {
			extent = "dim"
		}
		if extent != "dim" {
			g.least = max(g.least, 1)
		}
		declared = append(declared, g.arg(extent))
	}
	g.params = append(g.params, param{of.name + " " + brackets(name)(declared...), "(void *)" + name})
	return brackets(name)
}

func (g *gen) rowPointers(of scalar, _ []string) func(...string) string {
	name := g.buffer(of, planeRoom)
	g.params = append(g.params, param{of.name + " **" + name, fmt.Sprintf("rows(%s, sizeof *%[1]s, c)", name)})
	return brackets(name)
}

// structs is one member of an array of structs. The next array may be the other.
func (g *gen) structs(of scalar, _ []string) func(...string) string {
	name := g.buffer(of, lineRoom)
	pair := g.define("pair_"+of.tag, "struct @ { "+of.name+" x, y; };")
	g.params = append(g.params, param{"struct " + pair + " *" + name, "(void *)" + name})
	member := func(field string) func(...string) string {
		return func(subscripts ...string) string { return brackets(name)(subscripts...) + field }
	}
	g.spare = &array{of, 1, member(".y")}
	return member(".x")
}

// indexArray adds an array of valid subscripts, in one of the harness's orders.
func (g *gen) indexArray(order string) string {
	name := strings.ToLower(order)
	AddOnce(&g.setup, fmt.Sprintf("const int *%s = indices(%s, c->dim, c->dim - %d);", name, order, padding))
	AddOnce(&g.params, param{"const int *" + name, name})
	return name
}
