// Package gpu turns plans for a device into kernels in CUDA or OpenCL, and into the host's calls of
// the device runtime. The two dialects differ only in a few macros, which package runtime holds.
package gpu

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"heddle/internal/backend/remote"
	"heddle/internal/ir"
	"heddle/internal/plan"
	"heddle/internal/toolchain"
)

// Dialect is a language for kernels. It also names the runtime's driver.
type Dialect remote.Backend

// mayFuse reports whether the user's flags let the compiler fuse multiply-adds.
func mayFuse(target toolchain.Target) bool {
	return !target.NoContraction && (target.Defines("__FMA__") || target.Defines("__aarch64__"))
}

// needs are what kernels do that some devices cannot do as the host does.
type needs struct {
	doubles, floats, floatDivision bool
	macros                         map[string]bool // those that define functions which only some kernels need
}

func (n *needs) add(body []ir.Stmt) {
	for e := range ir.Exprs(body) {
		b, _ := e.(*ir.Binary)
		call, _ := e.(*ir.Intrinsic)
		if call != nil && own[call.Name].macro != "" {
			n.macros[fmt.Sprintf("%s(%s)\n", own[call.Name].macro, floatName(call.T))] = true
		}
		n.doubles, n.floats = n.doubles || e.Type() == ir.F64, n.floats || e.Type() == ir.F32
		n.floatDivision = n.floatDivision || e.Type() == ir.F32 && (b != nil && b.Op == ir.Div || call != nil && call.Name == "sqrtf")
	}
}

func (n needs) functions() string { return strings.Join(slices.Sorted(maps.Keys(n.macros)), "") }

// String returns the runtime's flags.
func (n needs) String() string {
	return remote.Flags(map[string]bool{"heddle_doubles": n.doubles, "heddle_tiny_floats": n.floats, "heddle_exact_float_division": n.floatDivision})
}

// settings returns the options of the device's compiler, and the text that must stand ahead of its kernels.
func (d Dialect) settings(target toolchain.Target, n needs) (options, text string) {
	if d == Dialect(remote.CUDA) { // its division and square root are exact by default
		return fmt.Sprintf("--fmad=%t", mayFuse(target)), ""
	}
	if !mayFuse(target) {
		text = "#pragma OPENCL FP_CONTRACT OFF\n"
	}
	if options = "-w"; n.floatDivision {
		options += " -cl-fp32-correctly-rounded-divide-sqrt"
	}
	return options, text
}

// overloaded are the functions that both dialects have, for float and double, under C's name for double.
var overloaded = strings.Fields("fabs copysign floor ceil trunc round rint fmin fmax fma cbrt sqrt sin cos tan asin acos acosh fmod remainder " +
	"exp exp2 exp10 expm1 sinh cosh tanh asinh atan atan2 hypot erf erfc ldexp fdim log log2 log10 log1p pow atanh tgamma")

// spelled gives the others, by their names for double, int or long. A result is converted to its type afterwards.
var spelled = map[string]string{
	"nearbyint": "rint(%s)", "scalbn": "ldexp(%s, %s)", "lround": "round(%s)", "llround": "round(%s)", "lrint": "rint(%s)", "llrint": "rint(%s)",
	"inf": "HEDDLE_INFINITY", "huge_val": "HEDDLE_INFINITY",
	"isnan": "(isnan(%s) != 0)", "isfinite": "(isfinite(%s) != 0)", "isinf_sign": "(isinf(%s) ? ((%[1]s) < 0 ? -1 : 1) : 0)",
	"isgreater": "((%s) > (%s))", "isgreaterequal": "((%s) >= (%s))", "isless": "((%s) < (%s))", "islessequal": "((%s) <= (%s))",
	"isunordered": "(isnan(%s) || isnan(%s))",
	"abs":         "heddle_abs(%s)", "labs": "heddle_abs(%s)", "llabs": "heddle_abs(%s)",
	"popcount": "HEDDLE_POPCOUNT(%s)", "popcountl": "HEDDLE_POPCOUNT(%s)", "popcountll": "HEDDLE_POPCOUNT(%s)",
	"parity": "(HEDDLE_POPCOUNT(%s) & 1)", "parityl": "(HEDDLE_POPCOUNT(%s) & 1)", "parityll": "(HEDDLE_POPCOUNT(%s) & 1)",
	"clz": "(HEDDLE_CLZ(%s) - 32)", "clzl": "HEDDLE_CLZ(%s)", "clzll": "HEDDLE_CLZ(%s)",
	"ctz": "heddle_ctz(%s)", "ctzl": "heddle_ctz(%s)", "ctzll": "heddle_ctz(%s)",
}

// own are heddle's functions, each with the macro that defines it for the type T.
var own = map[string]struct{ macro, format string }{
	plan.RealOfProduct:      {"HEDDLE_COMPLEX_PRODUCT", "heddle_product_T(0, %s, %s, %s, %s)"},
	plan.ImaginaryOfProduct: {"HEDDLE_COMPLEX_PRODUCT", "heddle_product_T(1, %s, %s, %s, %s)"},
	plan.FirstMin:           {"HEDDLE_FIRST_OF_EQUALS", "heddle_min_T(%s, %s)"},
	plan.FirstMax:           {"HEDDLE_FIRST_OF_EQUALS", "heddle_max_T(%s, %s)"},
}

func floatName(t ir.Type) string { return map[ir.Type]string{ir.F32: "float", ir.F64: "double"}[t] }

// format returns the format of a call with its arguments, or "".
func format(call *ir.Intrinsic) string {
	if function, ok := own[call.Name]; ok {
		return strings.Replace(function.format, "T", floatName(call.T), 1)
	}
	for _, name := range []string{call.Name, strings.TrimSuffix(call.Name, "f")} {
		if slices.Contains(overloaded, name) {
			return name + "(%s" + strings.Repeat(", %s", len(call.Args)-1) + ")"
		}
		if spelled[name] != "" {
			return spelled[name]
		}
	}
	return ""
}

// Refuses says what a kernel could not express of a value, its operands aside. It returns "" if there is nothing.
func Refuses(e ir.Expr) string {
	call, _ := e.(*ir.Intrinsic)
	switch t := e.Type(); {
	case t.Size > 8 && t.Kind != ir.Complex || t.Size > 16:
		return "long double"
	case t.Kind == ir.Complex || call != nil && len(call.Args) > 0 && call.Args[0].Type().Kind == ir.Complex:
		return "complex division, or complex functions beyond cabs, carg and cexp"
	case call != nil && format(call) == "":
		return "function '" + call.Name + "'"
	}
	return ""
}
