package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"heddle/internal/testkit"
)

func mustParse(t *testing.T, args string) options {
	t.Helper()
	opts, err := parseOptions(strings.Fields(args), io.Discard)
	if err != nil {
		t.Fatalf("%q: %v", args, err)
	}
	return opts
}

func TestOptionsChooseTheWork(t *testing.T) {
	all := len(mustParse(t, "").programs)
	for _, test := range []struct {
		args     string
		programs int
		orders   []int
		tools    string
	}{
		{"", all, []int{2000}, "gcc autopar polly heddle"},
		{"-tools heddle -programs ^kmeans$", 1, nil, "gcc heddle"},
		{"-tools polly,gcc", all, nil, "gcc polly"},
		{"-tools gcc -matmul 200,1001", 0, []int{200, 1001}, "gcc"},
		{"-fortran", 10, nil, "gcc autopar polly heddle"},
		{"-tools gcc -matmul 7 -programs .", all, []int{7}, "gcc"},
	} {
		opts := mustParse(t, test.args)
		var names []string
		for _, tool := range opts.tools {
			names = append(names, tool.name)
		}
		if len(opts.programs) != test.programs || !slices.Equal(opts.orders, test.orders) || strings.Join(names, " ") != test.tools {
			t.Errorf("%q: programs %v, orders %v, tools %v", test.args, opts.programs, opts.orders, names)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, args := range []string{
		"kmeans", "-fast", "-runs 0", "-threads -1", "-timeout 0s", "-tools icc",
		"-programs (", "-programs ^bench$", "-matmul 0", "-matmul 200,", "-matmul 50000",
		"-fortran -matmul 200", "-fortran -programs kmeans",
	} {
		if _, err := parseOptions(strings.Fields(args), io.Discard); err == nil {
			t.Errorf("%q was accepted", args)
		}
	}
}

func TestEnvironment(t *testing.T) {
	const skylake = "OPENBLAS_CORETYPE=SkylakeX"
	env := environment([]string{"OPENBLAS_CORETYPE=Zen", "OMP_NUM_THREADS=9"}, 3, "flags : avx2 avx512f avx512vl")
	want := []string{skylake, "OPENBLAS_CORETYPE=Zen", "OMP_NUM_THREADS=9", "HEDDLE_CC=gcc", "HEDDLE_FC=gfortran", "OMP_NUM_THREADS=3", "OPENBLAS_NUM_THREADS=3"}
	if !slices.Equal(env, want) {
		t.Errorf("got %v, want %v", env, want)
	}
	if slices.Contains(environment(nil, 3, "flags : avx2"), skylake) {
		t.Error("an AVX-512 kernel was chosen without AVX-512")
	}
}

func TestParseSample(t *testing.T) {
	const stdout, stderr = "digest 00ff magnitude 1.5e-20\n", "seconds 0.25 operations 1000 width 4 bytes 64\n"
	got, err := parseSample(stdout, "a warning\n"+stderr)
	if want := (sample{0.25, 1000, 4, 64, "00ff", 1.5e-20}); err != nil || got != want {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	for _, streams := range [][2]string{{"", stderr}, {stdout, ""}, {stdout, strings.Replace(stderr, "0.25", "0", 1)}} {
		if _, err := parseSample(streams[0], streams[1]); err == nil {
			t.Errorf("%q was accepted", streams)
		}
	}
}

func TestTrialKeepsTheFastestOfEqualResults(t *testing.T) {
	var runs trial
	for _, seconds := range []float64{2, 1, 3} {
		if err := runs.record(sample{seconds: seconds, digest: "a"}); err != nil {
			t.Fatal(err)
		}
	}
	if err := runs.record(sample{seconds: 0.5, digest: "b"}); err == nil {
		t.Error("a changed result was accepted")
	}
	if runs.best.seconds != 1 {
		t.Errorf("kept %v seconds, want 1", runs.best.seconds)
	}
}

func TestShareOfTheBindingCeiling(t *testing.T) {
	limits := ceilings{bandwidth: 10, arithmetic: 100}
	for _, test := range []struct {
		run     sample
		share   float64
		ceiling string
	}{
		{sample{seconds: 4, operations: 200, width: 8, bytes: 5}, 0.5, "dgemm"},
		{sample{seconds: 4, operations: 200, width: 4, bytes: 5}, 0.25, "dgemm"},
		{sample{seconds: 4, operations: 200, width: 8, bytes: 30}, 0.75, "triad"},
	} {
		if share, ceiling := limits.share(test.run); share != test.share || ceiling != test.ceiling {
			t.Errorf("%+v: got %v of %s", test.run, share, ceiling)
		}
	}
}

func TestTableCountsFailuresAsGCC(t *testing.T) {
	ran := func(name string, seconds, magnitude float64) *trial {
		return &trial{name: name, best: sample{seconds: seconds, operations: 5, width: 8, magnitude: magnitude}}
	}
	var out strings.Builder
	results := table{options: mustParse(t, "-tools polly,heddle"), out: &out, limits: ceilings{10, 100}}
	results.printHeader()
	for _, r := range []row{
		{"sound", []*trial{ran(gcc, 0.8, 1), ran("polly", 0.2, 1.00001), ran(heddle, 0.1, 1)}},
		{"slow", []*trial{ran(gcc, 0.8, 1), ran("polly", 3.2, 1), ran(heddle, 0.1, 1)}},
		{"wrong", []*trial{ran(gcc, 0.5, 1), ran("polly", 0.01, 2), ran(heddle, 0.5, 1)}},
		{"broken", []*trial{{name: gcc, err: errors.New("build failed")}, ran("polly", 1, 1), ran(heddle, 1, 1)}},
	} {
		r.rejectWrongResults()
		results.add(r)
	}
	results.printFooter()

	const want = `
Milliseconds in the kernel:
program                       gcc        polly       heddle     over gcc    over best      ceiling
sound                       800.0        200.0        100.0        8.00×        2.00×  50.0% dgemm
slow                        800.0       3200.0        100.0        8.00×        8.00×  50.0% dgemm
wrong                       500.0       *500.0        500.0        1.00×        1.00×  10.0% dgemm
broken                    *failed

Geometric mean of the speed-up:
over gcc                    1.00×        1.00×        4.00×
over the best peer                                    2.52×

* Failed. It counts as gcc's time; if gcc failed, the program is left out.
  wrong, polly: wrong result: magnitude 2, where gcc's is 1
  broken, gcc: build failed
`
	if out.String() != want {
		t.Errorf("got:%s\nwant:%s", &out, want)
	}
}

func TestProductSource(t *testing.T) {
	const want = `void multiply(int n, double a[n][n], double b[n][n], double c[n][n])
{
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                c[i][j] += a[i][k] * b[k][j];
}

#include "product.h"
`
	if got := productSource("kij", layouts[1]); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestCheckProduct(t *testing.T) {
	raw := func(values ...float64) (bytes []byte) {
		for _, v := range values {
			bytes = binary.NativeEndian.AppendUint64(bytes, math.Float64bits(v))
		}
		return bytes
	}
	want := raw(1, 2, 3, 4)
	if err := checkProduct(raw(1, 2, math.Nextafter(3, 4), 4), want, 2); err != nil {
		t.Errorf("rounding was refused: %v", err)
	}
	for name, got := range map[string][]byte{
		"transposed": raw(1, 3, 2, 4),
		"imprecise":  raw(1, 2, 3, 4+1e-12),
		"NaN":        raw(1, 2, 3, math.NaN()),
		"short":      raw(1, 2, 3),
	} {
		if checkProduct(got, want, 2) == nil {
			t.Errorf("a product that is %s was accepted", name)
		}
	}
}

// A twin does the same operations in the same order on the same data, so its results have the same bits.
func TestTwinsComputeWhatTheCProgramsDo(t *testing.T) {
	testkit.Need(t, testkit.GFortran)
	w, err := newWorkspace(mustParse(t, "-tools gcc"))
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(w.dir)
	for _, name := range mustParse(t, "-fortran").programs {
		c := w.build(t.Context(), plainGCC.with(exactFlag), fmt.Sprintf(cSource, name), "37")
		twin := w.build(t.Context(), w.supported(plainGFortran).with(exactFlag, "-fcheck=bounds"), fmt.Sprintf(fortranSource, name), "37")
		w.race(t.Context(), 1, c, twin)
		c.best.seconds, twin.best.seconds = 0, 0
		if err := errors.Join(c.err, twin.err); err != nil || c.best != twin.best {
			t.Errorf("%s: C gives %+v, and Fortran %+v: %v", name, c.best, twin.best, err)
		}
	}
}
