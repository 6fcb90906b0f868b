package pin_test

import (
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"heddle/internal/front/c/lex"
	"heddle/internal/front/c/pin"
	"heddle/internal/testkit"
	"heddle/internal/toolchain"
)

// In each file of an example, the used lines run from a line with FIRST to one with LAST.
type example struct {
	name         string
	main, header string
	flags        string      // of the analysis, and of every build that names none
	builds       []string    // flags under which the pinned file must build
	fails        []string    // and under which a check must stop it
	edits        [][2]string // replacements, in either file, that a check must stop
	inPlace      bool        // some checks cannot go at the end
}

var examples = []example{{
	name: "constants",
	main: `#include <assert.h>
#ifndef N
#define N 1000
#endif
#ifndef OTHER
#define OTHER 3
#endif
#define HALF (N / 2)
#define TWICE(x) ((x) + (x))
int other[OTHER];
int report(void) {
#ifdef VERBOSE
    return 1;
#endif
    return OTHER;
}
void f(double *a) { // FIRST
    assert(a && report());
    for (int i = 0; i < HALF; i++) a[i] = TWICE(a[i]);
} // LAST`,
	builds: []string{"-DN=1000", "-DVERBOSE -DNDEBUG -DOTHER=4"},
	fails:  []string{"-DN=999", "-DN=1000u"},
	edits:  [][2]string{{"define N 1000", "define N 10"}, {"(x) + (x)", "(x) * (x)"}},
}, {
	name:   "command line",
	main:   "void f(REAL *a) { a[0] = N; } // FIRST LAST\n",
	flags:  "-DN=4 -DREAL=double",
	builds: []string{"-DREAL=double -DN=4 -DM=1"},
	fails:  []string{"-DN=5 -DREAL=double", "-DN=4 -DREAL=float"},
}, {
	name: "declarations",
	header: `#ifndef HEADER_H
#define HEADER_H
#ifdef SINGLE
typedef float real;
#else
typedef double real;
#endif
#ifndef SPARE
#define SPARE 2
#endif
#define WIDTH 8
#define DEPTH 3
#define GAIN 2
enum { UNUSED, COLUMNS = WIDTH };
struct __attribute__((aligned(8))) cell {
    real v[COLUMNS];
#if PADDED > 1
    int pad;
#endif
};
extern real spare[SPARE];
#endif
`,
	main: `#include "header.h"
#ifdef SHARED
volatile
#endif
struct cell (*grid)[DEPTH];
static const int gain = GAIN;
void f(void) { grid[0][1].v[0] *= gain; } // FIRST LAST
`,
	builds: []string{"-DSPARE=9 -DPADDED=1"},
	fails:  []string{"-DSINGLE", "-DPADDED=2", "-DSHARED"},
	edits:  [][2]string{{"WIDTH 8", "WIDTH 9"}, {"DEPTH 3", "DEPTH 4"}, {"GAIN 2", "GAIN 1"}},
}, {
	name: "conditionals in the body",
	main: `#ifdef TRACING
#define TRACE(x) a[0] = x;
#else
#define TRACE(x)
#endif
#ifdef ROUGH
#define half(x) 0
#endif
double (half)(double);
void f(double *a) { // FIRST
#if ORDER == 4 /* wide */
#  ifdef NESTED
    a[1] = 0;
#  endif
    a[2] = 0;
#elif defined(_OPENMP) || \
      ORDER == 6
    a[3] = 0;
#else
    TRACE(1)
#endif
#if 0
    a[4] = 0;
#endif
    a[5] = half(1);
} // LAST
`,
	builds: []string{"-DORDER=2 -DNESTED"},
	fails:  []string{"-DORDER=4", "-DORDER=6", "-fopenmp", "-DTRACING", "-DROUGH"},
}, {
	name: "macros of the system",
	main: `#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif
#define CLIP(x) (isnan(x) ? INT_MAX : toupper((int)(x)) * M_PI)
#define CHECK(x) if (!(x)) fprintf(stderr, "%s:%d: \"%s\"\n", __FILE__, __LINE__, #x)
void f(double *a) { CHECK(a != NULL); a[0] = CLIP(a[1]); } // FIRST LAST
`,
	builds: []string{"-O2 -fopenmp -D_FORTIFY_SOURCE=2"},
	edits:  [][2]string{{"? INT_MAX", "? INT_MIN"}, {"if (!(x))", "if (x)"}},
}, {
	name: "pasted and passed names",
	main: `#define SIZE_SMALL 4
#define SIZE(kind) SIZE_##kind
#define SQUARE(x) ((x) * (x))
#define POWER SQUARE
#define LIST(...) {__VA_ARGS__}
int f(int x) { int v[] = LIST(1, 2); return POWER(x) + SIZE( // FIRST
    SMALL) + v[0]; } // LAST
`,
	edits: [][2]string{{"SMALL 4", "SMALL 5"}, {"(x) * (x)", "(x)"}, {"{__VA_ARGS__}", "{0, __VA_ARGS__}"}},
}, {
	name: "redefined later",
	main: `#include <limits.h>
#ifndef N
#define N (INT_MAX / 8)
#endif
#define STRIDE 2
int f(int *a) { // FIRST
#define AT(i) a[(i) * STRIDE]
#ifdef FLIP
    a[0] = 1;
#endif
    return AT(1) + N;
#undef AT
} // LAST
#undef N
#define N (INT_MAX / 8)
#undef FLIP
typedef char line_is_kept[__LINE__ == 17 ? 1 : -1];
`,
	fails:   []string{"-DN=1", "-DFLIP"},
	edits:   [][2]string{{"STRIDE 2", "STRIDE 3"}},
	inPlace: true,
}, {
	name: "inlined from a header",
	header: `#pragma once
#ifndef SCALE
#define SCALE 3
#endif
static inline int scaled(int x) { return SCALE * x; } // FIRST LAST
#undef SCALE
`,
	main:    "#include \"header.h\"\nint f(int x) { return scaled(x); } // FIRST LAST\n",
	fails:   []string{"-DSCALE=4"},
	inPlace: true,
}, {
	name:   "forced header",
	header: "#ifndef H\n#define H\n#ifdef WIDE\ntypedef long count;\n#else\ntypedef int count;\n#endif\n#define N 3\n#endif\n",
	main:   "count f(void) { return N; } // FIRST LAST\n",
	flags:  "-include ./header.h",
	fails:  []string{"-include ./header.h -DWIDE"},
	edits:  [][2]string{{"N 3", "N 4"}},
}}

var compilers = []string{testkit.GCC, testkit.Clang}

func (e example) unit(t *testing.T, compiler string) toolchain.Unit {
	testkit.Need(t, compiler)
	dir := t.TempDir()
	testkit.WriteFile(t, dir, "main.c", e.main)
	testkit.WriteFile(t, dir, "header.h", e.header)
	return toolchain.Unit{Compiler: []string{compiler}, Flags: strings.Fields(e.flags), File: "./main.c", Dir: dir}
}

func (e example) used() []pin.Lines {
	var used []pin.Lines
	for _, file := range [][2]string{{"./main.c", e.main}, {"./header.h", e.header}} {
		line := func(mark string) int {
			return 1 + slices.IndexFunc(strings.Split(file[1], "\n"), func(l string) bool { return strings.Contains(l, mark) })
		}
		if first := line("FIRST"); first > 0 {
			used = append(used, pin.Lines{File: file[0], First: first, Last: line("LAST")})
		}
	}
	return used
}

// compile returns the compiler's complaints, warnings included.
func (e example) compile(t *testing.T, compiler, flags string) string {
	cmd := exec.Command(compiler, append(strings.Fields(flags), "-Wall", "-Wextra", "-pedantic", "-fsyntax-only", "main.c")...)
	cmd.Dir = e.unit(t, compiler).Dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		return string(out) + err.Error()
	}
	return string(out)
}

func (e example) pinned(t *testing.T, compiler string) example {
	text, err := pin.Checks(e.unit(t, compiler), e.used())
	if err != nil {
		t.Fatal(err)
	}
	if inPlace := text.Top != "" || len(text.Edits) > 0; inPlace != e.inPlace {
		t.Errorf("checks before the end of the file: %v, want %v", inPlace, e.inPlace)
	}
	e.main = string(text.Apply([]byte(e.main)))
	t.Log("\n" + e.main)
	return e
}

func (e example) verify(t *testing.T, compiler string) {
	for _, flags := range append([]string{e.flags + " -std=c99", e.flags + " -std=gnu2x"}, e.builds...) {
		if complaints := e.compile(t, compiler, flags); complaints != "" {
			t.Errorf("%s %s:\n%s", compiler, flags, complaints)
		}
	}
	mustStop := func(e example, flags, change string) {
		if complaints := e.compile(t, compiler, flags); !strings.Contains(complaints, "run heddle parallelize again") || !strings.Contains(complaints, "exit status") {
			t.Errorf("%s was not stopped by %s:\n%s", compiler, change, complaints)
		}
	}
	for _, flags := range e.fails {
		mustStop(e, flags, flags)
	}
	for _, edit := range e.edits {
		edited := e
		edited.main, edited.header = strings.Replace(e.main, edit[0], edit[1], 1), strings.Replace(e.header, edit[0], edit[1], 1)
		mustStop(edited, e.flags+" -std=c99", edit[1])
	}
}

// What is pinned under one compiler is built with the other.
func TestChecks(t *testing.T) {
	for _, e := range examples {
		for i, compiler := range compilers {
			t.Run(e.name+"/"+compiler, func(t *testing.T) {
				t.Parallel()
				e.pinned(t, compiler).verify(t, compilers[1-i])
			})
		}
	}
}

func TestByteOrderMarkAndCRLF(t *testing.T) {
	for _, e := range examples {
		if !e.inPlace {
			continue
		}
		t.Run(e.name, func(t *testing.T) {
			e.main = lex.BOM + strings.ReplaceAll(e.main, "\n", "\r\n")
			e.header = lex.BOM + strings.ReplaceAll(e.header, "\n", "\r\n")
			pinned := e.pinned(t, testkit.GCC)
			if !strings.HasPrefix(pinned.main, lex.BOM) || strings.Count(pinned.main, "\n") != strings.Count(pinned.main, "\r\n") {
				t.Errorf("the mark or the line endings changed: %q", pinned.main)
			}
			pinned.verify(t, testkit.GCC)
		})
	}
}

func TestNothingToPin(t *testing.T) {
	e := example{header: "#ifndef H\n#define H\ntypedef double real;\n#endif\n", main: `#include <math.h>
#include "header.h"
#define N 3
real unrelated[N];
void f(real *a) { a[0] = isnan(a[1]) ? HUGE_VAL : 0; } // FIRST LAST
`}
	for _, compiler := range compilers {
		if text, err := pin.Checks(e.unit(t, compiler), e.used()); err != nil || !reflect.DeepEqual(text, pin.Text{}) {
			t.Errorf("%s: got %+v, %v", compiler, text, err)
		}
	}
}

func TestUncheckableConditionalIsAnError(t *testing.T) {
	e := example{
		header: "#define MODE LEVEL\n#if MODE\ntypedef float real;\n#else\ntypedef double real;\n#endif\n#undef MODE\n",
		main:   "#include \"header.h\"\nreal f(void) { return 1; } // FIRST LAST\n",
	}
	if _, err := pin.Checks(e.unit(t, testkit.GCC), e.used()); err == nil || !strings.Contains(err.Error(), "header.h:2") {
		t.Errorf("got %v, want an error about header.h:2", err)
	}
}

func TestDormant(t *testing.T) {
	e := example{header: "#define THREADED _OPENMP\n#if THREADED\n#endif\n", main: `#include <math.h>
#include "header.h"
#define SIMD _Pragma("omp simd")
#ifdef _OPENMP
#endif
#if 0
#pragma omp barrier
#ifdef _OPENMP
#endif
#endif
void f(int *a) {
#pragma omp parallel for
    for (int i = 0; i < 9; i++) a[i] = 0;
    SIMD
    for (int i = 0; i < 9; i++) a[i] = 0;
}
#line 100
#include <stdio.h>
#ifndef _OPENMP
#endif
`}
	for _, compiler := range compilers {
		for flags, want := range map[string][]string{
			"":         {"./header.h:2", "./main.c:4", "./main.c:12", "./main.c:14", "./main.c:101"},
			"-fopenmp": nil,
		} {
			e.flags = flags
			lines, err := pin.Dormant(e.unit(t, compiler))
			var got []string
			for _, line := range lines {
				got = append(got, line.String())
			}
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%s %s: got %v, %v; want %v", compiler, flags, got, err, want)
			}
		}
	}
}
