package main

import (
	"context"
	"fmt"
	"strconv"
)

// ceilingOrder is the order of the product that sets the arithmetic ceiling.
const ceilingOrder = 2000

const dgemmSource = "ceilings/dgemm.c"

var (
	openBLAS = tool{name: "OpenBLAS", command: plainGCC.command, libraries: []string{"-lopenblas"}}
	triad    = tool{name: "triad", command: plainGCC.command}.with("-fopenmp")
)

// ceilings are the machine's limits, on all the benchmark's threads.
type ceilings struct {
	bandwidth  float64 // bytes a second
	arithmetic float64 // operations a second, on doubles
}

func (w *workspace) measureCeilings(ctx context.Context) (ceilings, error) {
	memory := w.build(ctx, triad, "ceilings/triad.c")
	product := w.build(ctx, openBLAS, dgemmSource, strconv.Itoa(ceilingOrder))
	w.race(ctx, w.runs, memory, product)
	for _, t := range []*trial{memory, product} {
		if t.err != nil {
			return ceilings{}, fmt.Errorf("measuring the ceilings: %s: %w", t.name, t.err)
		}
	}
	return ceilings{memory.best.bytes / memory.best.seconds, product.best.operations / product.best.seconds}, nil
}

// share returns the part of the binding ceiling that a run reached, and that ceiling's name.
// The ceiling that binds is the one that allows the longer time.
func (c ceilings) share(s sample) (float64, string) {
	moving := s.bytes / c.bandwidth
	computing := s.operations / c.arithmetic * s.width / 8 // a vector holds more of a narrower operand
	if moving > computing {
		return moving / s.seconds, "triad"
	}
	return computing / s.seconds, "dgemm"
}
