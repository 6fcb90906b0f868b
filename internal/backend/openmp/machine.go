package openmp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"heddle/internal/ir"
	"heddle/internal/plan"
	"heddle/internal/toolchain"
)

// Variant is a vector unit that kernels are compiled for.
type Variant struct {
	plan.Machine
	// features are what it adds to the user's target. The program tests for them as it runs.
	features []string
}

// Variants returns the user's own target, and then any wider ones that are worth a copy of a kernel.
func Variants(target toolchain.Target) []Variant {
	avx512, avx2 := plan.Machine{VectorBytes: 64, Registers: 32}, plan.Machine{VectorBytes: 32, Registers: 16}
	switch {
	case target.Defines("__aarch64__"):
		return []Variant{{VectorBytes: 16, Registers: 32}}
	case target.Defines("__AVX512F__"):
		return []Variant{{Machine: avx512}}
	case target.Defines("__AVX2__"):
		return []Variant{{Machine: avx2}}
	}
	variants := []Variant{{VectorBytes: 16, Registers: 16}}
	if !target.Defines("__OPTIMIZE__") || !target.Defines("__SSE2__") || target.Defines("__FMA__") || target.Defines("__OPTIMIZE_SIZE__") {
		return variants
	}
	variants = append(variants, Variant{avx2, []string{"avx2"}})
	// AVX-512 brings fused multiply-add, which clang cannot be told to leave alone under this flag.
	if !target.Defines("__clang__") || !target.FastContraction {
		variants = append(variants, Variant{avx512, []string{"avx512f", "avx512dq", "avx512vl", "avx512bw"}})
	}
	return variants
}

// Supports reports whether the runtime works on the target.
func Supports(target toolchain.Target) bool {
	return (target.Defines("__x86_64__") || target.Defines("__aarch64__")) && target.Defines("__linux__") && target.Defines("__LP64__")
}

func (v Variant) available() string {
	var tests []string
	for _, feature := range v.features {
		tests = append(tests, "__builtin_cpu_supports("+strconv.Quote(feature)+")")
	}
	return strings.Join(tests, " && ")
}

// keepsProducts reports whether the variant must be stopped from fusing multiply-adds.
func (v Variant) keepsProducts(target toolchain.Target) bool {
	return v.features != nil || target.NoContraction
}

// attributes returns a macro that stands before a function with the given body.
func (w *Writer) attributes(v Variant, body []ir.Stmt) string {
	// The plan has chosen the order of the loops. gcc 12 also gets loop distribution wrong under
	// restrict, and drops calls whose stores it has rebased on a null pointer.
	options := strings.Fields("O3 no-tree-loop-distribution no-tree-loop-distribute-patterns no-loop-unroll-and-jam " +
		"no-loop-interchange no-delete-null-pointer-checks")
	name := fmt.Sprintf("HEDDLE_KERNEL_%d", 8*v.VectorBytes)
	if v.keepsProducts(w.Target) {
		options = append(options, "fp-contract=off")
	}
	if v.mayFuseUnasked(w.Target) && multipliesComplex(body) { // a barrier cannot reach inside the product
		name, options = name+"_SCALAR", append(options, "no-tree-vectorize", "no-tree-loop-vectorize", "no-tree-slp-vectorize")
	}
	if v.VectorBytes == 64 && loadsNarrowIntegers(body) { // gcc 12 crashes on a masked minimum of those that it takes straight from memory
		name, options = name+"_NARROW", append(options, "no-tree-ter")
	}
	target := func(features ...string) string {
		if features == nil {
			return ""
		}
		return fmt.Sprintf(", __target__(%q)", strings.Join(features, ","))
	}
	widest := v.features
	if v.VectorBytes == 64 {
		widest = append(slices.Clip(widest), "prefer-vector-width=512")
	}
	w.printer().Needs[fmt.Sprintf("#define %s HEDDLE_FOR_COMPILER((__noipa__, __optimize__(%q)%s), (__noinline__, __min_vector_width__(%d)%s))\n",
		name, strings.Join(options, ","), target(widest...), 8*v.VectorBytes, target(v.features...))] = true
	return name
}

// mayFuseUnasked reports whether gcc's vectorizer could fuse multiply-adds that must stay apart.
func (v Variant) mayFuseUnasked(target toolchain.Target) bool {
	return v.keepsProducts(target) && (v.VectorBytes == 64 || target.Defines("__FMA__") || target.Defines("__aarch64__"))
}

func loadsNarrowIntegers(body []ir.Stmt) bool {
	for e := range ir.Exprs(body) {
		if place, ok := e.(*ir.Load); ok && place.T.IsInteger() && place.T.Size <= 2 {
			return true
		}
	}
	return false
}

func multipliesComplex(body []ir.Stmt) bool {
	for e := range ir.Exprs(body) {
		if b, ok := e.(*ir.Binary); ok && b.T.Kind == ir.Complex && (b.Op == ir.Mul || b.Op == ir.Div) {
			return true
		}
	}
	return false
}

func addsAndSubtractsProducts(body []ir.Stmt) bool {
	seen := map[ir.Op]bool{}
	for e := range ir.Exprs(body) {
		if b, ok := e.(*ir.Binary); ok && b.T.Kind == ir.Float {
			seen[b.Op] = true
		}
	}
	return seen[ir.Add] && seen[ir.Sub] && seen[ir.Mul]
}
