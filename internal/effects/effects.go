// Package effects says what functions of the standard library do.
package effects

import (
	"strings"

	"heddle/internal/ir"
)

const eitherError = ir.DomainError | ir.RangeError

// mathematical lists, by what they may store in errno, the functions that also come with the
// suffixes f and l. lgamma is missing because it writes signgam.
var mathematical = map[ir.Errno]string{
	0: "fabs copysign floor ceil trunc round rint nearbyint fmin fmax fma cbrt " +
		"creal cimag conj huge_val inf",
	ir.DomainError: "sqrt sin cos tan asin acos acosh fmod remainder lround llround lrint llrint",
	ir.RangeError:  "exp exp2 exp10 expm1 sinh cosh tanh asinh atan atan2 hypot erf erfc ldexp scalbn fdim cabs carg j0 j1 jn",
	eitherError: "log log2 log10 log1p pow atanh tgamma y0 y1 yn " +
		"cexp clog csqrt cpow csin ccos ctan csinh ccosh ctanh",
}

// classifying functions take any floating type, and return an int.
const classifying = "isnan isinf isinf_sign isfinite isnormal signbit isgreater isgreaterequal isless islessequal isunordered"

const integral = "abs labs llabs popcount popcountl popcountll clz clzl clzll ctz ctzl ctzll " +
	"parity parityl parityll ffs ffsl ffsll bswap16 bswap32 bswap64"

var pure = func() map[string]ir.Errno {
	table := map[string]ir.Errno{}
	for errno, names := range mathematical {
		for name := range strings.FieldsSeq(names) {
			table[name], table[name+"f"], table[name+"l"] = errno, errno, errno
		}
	}
	for name := range strings.FieldsSeq(classifying + " " + integral) {
		table[name] = 0
	}
	return table
}()

// Pure reports whether a library function only computes its result, and what it may store in errno.
func Pure(name string) (ir.Errno, bool) {
	errno, ok := pure[name]
	return errno, ok
}

// Classifies reports whether a pure function takes its arguments in any floating type.
func Classifies(name string) bool { return among(name, classifying) }

// Allocates reports whether a library function returns a block that nothing else points to.
func Allocates(name string) bool { return among(name, "malloc calloc aligned_alloc memalign valloc") }

// Ends reports whether a library function does not return.
func Ends(name string) bool { return among(name, "exit abort _exit __assert_fail") }

// Ordered says why calls of a library function must keep their order, and what would help.
// It returns "" for a function that it does not know.
func Ordered(name string) (why, help string) {
	switch {
	case among(name, "rand random drand48 lrand48 mrand48 srand srandom srand48"):
		return "advances one hidden generator", "derive each iteration's numbers from its index, or draw them into an array first"
	case among(name, "printf fprintf puts fputs putchar putc fputc fwrite write fflush perror "+
		"scanf fscanf getchar getc fgetc fgets fread read"):
		return "reads or writes a stream", "keep the values in an array, and do the input or output in a loop of its own"
	case Ends(name):
		return "does not return", "record the failure in a flag, and test that after the loop"
	case Allocates(name) || among(name, "realloc free"):
		return "changes the heap", "allocate once, before the loop"
	}
	return "", ""
}

func among(name, names string) bool { return strings.Contains(" "+names+" ", " "+name+" ") }

// Approximates reports whether a pure function's last bits depend on which implementation of it runs.
func Approximates(name string) bool {
	errno, _ := Pure(name)
	return errno != 0 && !strings.HasPrefix(name, "sqrt")
}
