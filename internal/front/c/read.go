// Package c turns C into IR.
//
// It reads the real compiler's preprocessed output, so what is analysed is what is
// compiled, whatever the macros and conditionals. A function that the parser cannot read is
// set aside with the place and cause, and the rest of the file goes on.
package c

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"modernc.org/cc/v4"

	"heddle/internal/ir"
	"heddle/internal/toolchain"
)

// File is one translation unit.
type File struct {
	ir.File
	// Globals are the variables at file scope that the functions use, by name.
	Globals map[string]*ir.Var

	text *text
}

// Read turns preprocessed text into IR. If it has no loop, nothing is parsed unless always is set.
func Read(preprocessed []byte, target toolchain.Target, always bool) *File {
	t := scan(preprocessed)
	f := &File{Name: t.main, text: t}
	pieces := t.split()
	sites := f.findSites(pieces, target)
	if len(f.Sites) == 0 && !always {
		return f
	}
	t.prune(pieces)
	cause := "heddle could not parse this file"
	if tree := f.parse(pieces, target); tree != nil {
		cause = "the loop stands inside a construct that heddle cannot read"
		f.Funcs, f.Globals = lowerFile(t, tree, pieces, sites, target)
	}
	lowered := map[*ir.Site]bool{}
	for _, fn := range f.Funcs {
		for nest := range ir.Each[*ir.Nest](fn.Body) {
			lowered[nest.Site] = true
		}
	}
	for _, site := range f.Sites {
		if !lowered[site] && site.Barred == nil {
			why := cause
			if p := pieceAt(pieces, t.index(site.Keyword)); p.failure != "" {
				why = "heddle could not parse this function: " + p.failure
			}
			site.Barred = &ir.Obstacle{Code: "unreadable", Message: why}
		}
	}
	return f
}

func pieceAt(pieces []*piece, index int) *piece {
	at, _ := slices.BinarySearchFunc(pieces, index, func(p *piece, i int) int { return p.last - i })
	return pieces[min(at, len(pieces)-1)]
}

const (
	parsedName = "unit.c"
	// maxSetAside bounds the attempts to parse a file without the parts that fail.
	maxSetAside = 24
)

var errorPlace = regexp.MustCompile(`(?m)` + parsedName + `:(\d+):(\d+):? *(.*?)( \(\w+\.go:\d+.*)?$`)

// parse returns nil if it cannot read the file even in part.
func (f *File) parse(pieces []*piece, target toolchain.Target) *cc.AST {
	t := f.text
	for range maxSetAside {
		tree, err := translate(t.visible(pieces), target)
		if err == nil {
			return tree
		}
		progress := false
		for _, m := range errorPlace.FindAllStringSubmatch(err.Error(), -1) {
			line, _ := strconv.Atoi(m[1])
			column, _ := strconv.Atoi(m[2])
			index := t.tokenAt(line, column)
			p := pieceAt(pieces, index)
			if p.dropped || p.headless && index > p.body {
				continue
			}
			if p.body > 0 && index >= p.body {
				p.headless = true
			} else {
				p.dropped = true
			}
			p.failure = fmt.Sprintf("%s: %s", t.tokens[index].pos, parserCause(m[3], t.tokens[index].Text))
			if !p.system {
				f.Unreadable = append(f.Unreadable, p.failure)
			}
			progress = true
			if strings.HasPrefix(m[3], "unexpected") {
				break // later errors may only follow from a syntax error
			}
		}
		if !progress {
			break
		}
	}
	f.Unreadable = append(f.Unreadable, f.Name+": it uses C that heddle's parser does not know")
	return nil
}

func parserCause(message, near string) string {
	if message == "" || strings.Contains(message, "TODO") || strings.HasPrefix(message, "unexpected") {
		return fmt.Sprintf("unknown construct near '%s'", near)
	}
	return message
}

func (t *text) tokenAt(line, column int) int {
	offset := 0
	for ; line > 1 && offset < len(t.bytes); offset++ {
		if t.bytes[offset] == '\n' {
			line--
		}
	}
	return t.index(offset + column - 1)
}

func translate(visible []byte, target toolchain.Target) (tree *cc.AST, err error) {
	defer func() {
		if fault := recover(); fault != nil { // the parser panics on some constructs that it lacks
			err = fmt.Errorf("%v", fault)
		}
	}()
	arch := "amd64"
	if target.Defines("__aarch64__") {
		arch = "arm64"
	}
	abi, err := cc.NewABI("linux", arch)
	if err != nil {
		return nil, err
	}
	abi.SignedChar = !target.Defines("__CHAR_UNSIGNED__")
	var predefined strings.Builder
	for name := range strings.FieldsSeq("__SIZE_TYPE__ __PTRDIFF_TYPE__ __WCHAR_TYPE__ __UINT16_TYPE__ __UINT32_TYPE__ " +
		"__UINT64_TYPE__ __STDC_VERSION__ __SIZEOF_INT128__") {
		if value, ok := target.Macros[name]; ok {
			fmt.Fprintf(&predefined, "#define %s %s\n", name, value)
		}
	}
	config := &cc.Config{ABI: abi, Predefined: predefined.String(), ABILayout: true, UnsignedEnums: true,
		IgnoreStaticAssert: true, IgnoreNegativeShiftAmounts: true}
	if err := config.ApplyOptions(); err != nil {
		return nil, err
	}
	return cc.Translate(config, []cc.Source{
		{Name: "<predefined>", Value: config.Predefined},
		{Name: "<builtin>", Value: cc.Builtin},
		{Name: parsedName, Value: visible},
	})
}
