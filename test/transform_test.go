package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"

	"heddle/internal/report"
	"heddle/internal/testkit"
)

// exactFlags are the sets of flags under which no transformation may move a bit.
var exactFlags = map[string][]string{
	"O2":     {"-O2"},
	"native": {"-O3", "-march=native", "-ffp-contract=off"},
}

// transformed gives, for each program, the reason code that each of its functions must get.
var transformed = map[string]map[string]string{
	"tables":  {"lu": "tiled-table", "pivots": "split", "sweep": "wavefront"},
	"stencil": {"wave": "time-tiles"},
	"vectors": {"squarings": "lanes", "ratios": "register-block", "medians": "unrolled", "accumulate": "ordered-fold"},
	"grids": {
		"torus": "time-tiles", "driven": "time-tiles", "walled": "time-tiles", "levels": "time-tiles", "filters": "pipeline", "blur": "boundary",
	},
	"sequences": {"normal_product": "chain", "sharpen": "pipeline", "cheapest": "lanes"},
	"orders": {
		"eliminate": "panels", "substitute": "panels", "orthogonalize": "panels", "chain": "tiled-table",
		"align": "transposed", "smooth": "transposed", "forces": "ordered-fold",
	},
}

func TestTransformations(t *testing.T) {
	for name, codes := range transformed {
		for level, flags := range exactFlags {
			t.Run(name+"/"+level, func(t *testing.T) {
				t.Parallel()
				build := testkit.Build{
					Source:  filepath.Join("testdata", "transforms", name+".c"),
					Options: []string{"--ignore-cost"},
					Flags:   flags,
				}
				loops, err := build.Explain()
				if err != nil {
					t.Fatal(err)
				}
				trace, err := build.Compare(testkit.CC)
				if err != nil {
					t.Fatal(err)
				}
				for function, code := range codes {
					checkTransformed(t, loops, trace, function, code)
				}
			})
		}
	}
}

// Neighbouring calls are joined only where cost counts, so this build weighs it.
func TestSequenceOfCalls(t *testing.T) {
	t.Parallel()
	build := testkit.Build{Source: filepath.Join("testdata", "transforms", "sequences.c"), Options: []string{"--knob=chained-kib=1"}, Flags: []string{"-O2"}}
	loops, err := build.Explain()
	if err != nil {
		t.Fatal(err)
	}
	trace, err := build.Compare(testkit.CC)
	if err != nil {
		t.Fatal(err)
	}
	if codes := codesOf(loops, "project_back"); !slices.Contains(codes, "chain") || !trace.Enters("through_calls") {
		t.Errorf("the reasons are %v and the trace is %v, want a chain that runs in through_calls", codes, trace)
	}
}

// A test between two long counters marks no boundary, and must not cost the loop its lanes.
func TestPairsHaveNoBoundary(t *testing.T) {
	t.Parallel()
	loops, err := testkit.Build{Source: filepath.Join("..", "bench", "programs", "argon_forces.c"), Flags: []string{"-O2"}}.Explain()
	if err != nil {
		t.Fatal(err)
	}
	if codes := codesOf(loops, "forces"); !slices.Contains(codes, "lanes") || slices.Contains(codes, "boundary") {
		t.Errorf("the reasons are %v, want lanes and no boundary", codes)
	}
}

// The lanes belong to the loop along the rows, although its window slides.
func TestWindowsGetContiguousLanes(t *testing.T) {
	t.Parallel()
	loops, err := testkit.Build{Source: filepath.Join("..", "bench", "programs", "haze_removal.c"), Flags: []string{"-O2", "-mavx2"}}.Explain()
	if err != nil {
		t.Fatal(err)
	}
	if codes := codesOf(loops, "erode"); !slices.Contains(codes, "lanes") || !slices.Contains(codes, "boundary") {
		t.Errorf("the reasons are %v, want lanes and a boundary", codes)
	}
}

// TestOtherVectorUnits runs the transformations with narrower vectors than the machine's, and on Arm.
func TestOtherVectorUnits(t *testing.T) {
	for name := range transformed {
		source := filepath.Join("testdata", "transforms", name+".c")
		t.Run(name+"/avx2", func(t *testing.T) {
			t.Parallel()
			if !cpu.X86.HasAVX2 {
				t.Skip("this processor has no AVX2")
			}
			build := testkit.Build{Source: source, Options: []string{ignoreCost}, Flags: []string{"-O2", "-mavx2"}}
			if _, err := build.Compare(testkit.CC); err != nil {
				t.Error(err)
			}
		})
		t.Run(name+"/arm", func(t *testing.T) {
			t.Parallel()
			build := testkit.Build{
				Source: source, Compiler: "aarch64-linux-gnu-gcc", Options: []string{ignoreCost}, Flags: []string{"-O2", "-ffp-contract=off", "-static"},
			}
			testkit.Need(t, build.Compiler)
			want, _, err := emulated(t, compiled(t, build, testkit.Plain), "qemu-aarch64").Run(1)
			if err != nil {
				t.Fatal(err)
			}
			if trace, err := emulated(t, compiled(t, build, testkit.CC), "qemu-aarch64").Check(want); err != nil || len(trace.Threaded()) == 0 {
				t.Errorf("%v, with the trace %v", err, trace)
			}
		})
	}
}

// A caller's object outlives the callee that it was compiled against. Once only
// the callee is recompiled, the program must follow the new one.
func TestStaleCallee(t *testing.T) {
	calls := filepath.Join("testdata", "transforms", "calls")
	original, err := os.ReadFile(filepath.Join(calls, "callee.c"))
	if err != nil {
		t.Fatal(err)
	}
	for level, flags := range exactFlags {
		t.Run(level, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			callee := testkit.WriteFile(t, dir, "callee.c", string(original))
			whole := testkit.Build{
				Source:  filepath.Join(calls, "caller.c"),
				Options: []string{"--ignore-cost", "--sources=" + dir},
				Flags:   flags,
				Link:    []string{callee},
			}
			object := func(route testkit.Route, source string) string {
				build := testkit.Build{Source: source, Options: whole.Options, Flags: append([]string{"-c"}, flags...)}
				return string(compiled(t, build, route))
			}
			caller := object(testkit.CC, whole.Source)
			relink := func(route testkit.Route) testkit.Trace {
				link := testkit.Build{Source: caller, Link: []string{object(route, callee)}}
				trace, err := compiled(t, link, testkit.Plain).Check(reference(t, whole))
				if err != nil {
					t.Fatalf("with the callee built by the route %s: %v", route, err)
				}
				return trace
			}

			loops, err := whole.Explain()
			if err != nil {
				t.Fatal(err)
			}
			checkTransformed(t, loops, relink(testkit.CC), "apply", "threads")

			// The first edit changes only a constant; the second adds a dependence.
			for _, edit := range []string{"+ offset * 3;", "+ (offset += x);"} {
				edited := strings.Replace(string(original), "+ offset;", edit, 1)
				if edited == string(original) {
					t.Fatal("callee.c lacks the text to edit")
				}
				testkit.WriteFile(t, dir, "callee.c", edited)
				for _, route := range []testkit.Route{testkit.CC, testkit.Plain} {
					if relink(route).Threaded().Enters("apply") {
						t.Errorf("after the edit %q, built by the route %s, the stale loop ran on threads", edit, route)
					}
				}
			}
		})
	}
}

func codesOf(loops []report.Loop, function string) (codes []string) {
	for _, loop := range loops {
		if loop.Function == function {
			for _, reason := range loop.Reasons {
				codes = append(codes, reason.Code)
			}
		}
	}
	return codes
}

// checkTransformed checks that a loop of the function has the reason code, and that the function ran on threads.
func checkTransformed(t *testing.T, loops []report.Loop, trace testkit.Trace, function, code string) {
	t.Helper()
	codes := codesOf(loops, function)
	if !slices.Contains(codes, code) {
		t.Errorf("%s has the reasons %v, want %s among them", function, codes, code)
	}
	if !trace.Threaded().Enters(function) {
		t.Errorf("%s did not run on threads", function)
	}
}

// TestLinksWithoutLibm checks that kernels call no library that the program does not.
func TestLinksWithoutLibm(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	source := testkit.WriteFile(t, dir, "halvings.c", `
double x[999], steps[999];
int main(void) {
    for (int i = 0; i < 999; i++)
        for (double v = x[i] + i; v > 1; v /= 2) steps[i]++;
    return steps[998] != 10;
}`)
	binary, err := testkit.Binary()
	if err != nil {
		t.Fatal(err)
	}
	build := exec.CommandContext(t.Context(), binary, "cc", ignoreCost, "-O2", source, "-o", filepath.Join(dir, "halvings"))
	build.Env = append(os.Environ(), "HEDDLE_STRICT=1")
	if output, err := build.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
