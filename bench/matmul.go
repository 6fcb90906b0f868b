package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// maxOrder is the largest order at which the flat subscripts fit an int.
const maxOrder = 46340

var loopOrders = []string{"ijk", "ikj", "jik", "jki", "kij", "kji"}

// A layout is one way to declare and subscript the matrices.
type layout struct{ name, parameters, statement string }

var layouts = []layout{
	{"flat", "const double *a, const double *b, double *c", "c[i * n + j] += a[i * n + k] * b[k * n + j];"},
	{"VLA", "double a[n][n], double b[n][n], double c[n][n]", "c[i][j] += a[i][k] * b[k][j];"},
}

// productSource returns the textbook product with its loops in the given order, outermost first.
// The text is spelled out, not chosen by macros, so that heddle reads what a user would write.
func productSource(loops string, l layout) string {
	var c strings.Builder
	fmt.Fprintf(&c, "void multiply(int n, %s)\n{\n", l.parameters)
	indent := "    "
	for _, counter := range loops {
		fmt.Fprintf(&c, "%[1]sfor (int %[2]c = 0; %[2]c < n; %[2]c++)\n", indent, counter)
		indent += "    "
	}
	fmt.Fprintf(&c, "%s%s\n}\n\n#include \"product.h\"\n", indent, l.statement)
	return c.String()
}

// compareProducts prints the speed of every form of the product as a share of OpenBLAS's.
// Each runs in its own process, where OpenBLAS's idle threads cannot slow heddle's.
func (w *workspace) compareProducts(ctx context.Context, out io.Writer, order int) error {
	result := func(name string) string { return filepath.Join(w.dir, name+".product") }
	reference := w.build(ctx, openBLAS, dgemmSource, strconv.Itoa(order), result(openBLAS.name))
	trials := []*trial{reference}
	for _, l := range layouts {
		for _, loops := range loopOrders {
			name := loops + "-" + l.name
			source := "ceilings/" + name + ".c"
			if err := os.WriteFile(filepath.Join(w.dir, source), []byte(productSource(loops, l)), 0o644); err != nil {
				return err
			}
			t := w.build(ctx, w.heddle, source, strconv.Itoa(order), result(name))
			t.name = name
			trials = append(trials, t)
		}
	}
	w.race(ctx, w.runs, trials...)
	if err := errors.Join(ctx.Err(), reference.err); err != nil {
		return fmt.Errorf("OpenBLAS at order %d: %w", order, err)
	}

	var failures []error
	var cells []string
	for _, t := range trials[1:] {
		if t.err == nil {
			t.err = checkProductFile(result(t.name), result(openBLAS.name), order)
		}
		if t.err != nil {
			failures = append(failures, fmt.Errorf("product %s at order %d: %w", t.name, order, t.err))
			cells = append(cells, "failed")
			continue
		}
		cells = append(cells, percent(reference.best.seconds/t.best.seconds))
	}
	fmt.Fprintf(out, "\nMatrix product of order %d under heddle, as a share of OpenBLAS (%.1f GFLOP/s):\n",
		order, reference.best.operations/reference.best.seconds/1e9)
	printLine(out, "subscripts", loopOrders...)
	for i, l := range layouts {
		printLine(out, l.name, cells[i*len(loopOrders):][:len(loopOrders)]...)
	}
	return errors.Join(failures...)
}

func checkProductFile(path, referencePath string, order int) error {
	got, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	want, err := os.ReadFile(referencePath)
	if err != nil {
		return err
	}
	return checkProduct(got, want, order)
}

// checkProduct compares two products, given as raw doubles. A sum of n positive terms is
// within about n·2⁻⁵³ of the truth however it is grouped, so two such sums are within twice
// that of each other. The tolerance doubles it again, for the terms of higher order.
func checkProduct(got, want []byte, order int) error {
	if size := 8 * order * order; len(got) != size || len(want) != size {
		return fmt.Errorf("the products have %d and %d bytes, not %d", len(got), len(want), size)
	}
	element := func(raw []byte, i int) float64 { return math.Float64frombits(binary.NativeEndian.Uint64(raw[8*i:])) }
	for i := range order * order {
		if g, w := element(got, i), element(want, i); !near(g, w, float64(order)*0x1p-51) {
			return fmt.Errorf("c[%d][%d] is %v, where OpenBLAS has %v", i/order, i%order, g, w)
		}
	}
	return nil
}
