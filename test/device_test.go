package test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"heddle/internal/testkit"
)

var realBackend = flag.String("gpu", "", "run the devices' tests on this machine's GPU, with this back end, and not on PoCL")

// backend returns the back end under test.
func backend() string {
	if *realBackend != "" {
		return *realBackend
	}
	return "opencl"
}

// twoDevices are the settings for a run on two of PoCL's devices.
var twoDevices = []string{"POCL_DEVICES=pthread pthread", "HEDDLE_DEVICE=0,1"}

func onPoCL(t *testing.T) {
	if *realBackend != "" {
		t.Skip("this test is for PoCL")
	}
}

// offloaded is a program that was built for a device, with what it must print.
type offloaded struct {
	testkit.Program
	t    *testing.T
	want testkit.Outcome
}

func deviceBuild(name, backend string) testkit.Build {
	return testkit.Build{
		Source: filepath.Join("testdata", name+".c"), Options: []string{"--backend=" + backend, ignoreCost}, Flags: []string{"-O2", "-ffp-contract=off"},
	}
}

func offload(t *testing.T, build testkit.Build, route testkit.Route) offloaded {
	t.Helper()
	want, err := build.Reference(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return offloaded{compiled(t, build, route), t, want}
}

// check runs the program with some settings, and returns its trace.
func (p offloaded) check(env ...string) testkit.Trace {
	p.t.Helper()
	trace, err := p.CheckWith(p.want, env...)
	if err != nil {
		p.t.Fatal(err)
	}
	return trace
}

// on checks that the functions ran on a back end's device and not on threads, and returns the last one's line of the trace.
func (p offloaded) on(backend string, trace testkit.Trace, functions ...string) (last testkit.Region) {
	p.t.Helper()
	for _, function := range functions {
		own := slices.DeleteFunc(slices.Clone(trace), func(r testkit.Region) bool { return r.Function != function || r.Ran == "serial" })
		if len(own) != 1 || own[0].Ran != backend {
			p.t.Fatalf("%s ran as %+v, want on %s", function, own, backend)
		}
		last = own[0]
	}
	return last
}

var kinds = []string{"product", "smooth_rows", "largest", "histogram", "roots", "sweep", "push"}

func TestDeviceKinds(t *testing.T) {
	for _, route := range []testkit.Route{testkit.CC, testkit.Parallelize} {
		t.Run(string(route), func(t *testing.T) {
			t.Parallel()
			p := offload(t, deviceBuild("device/kinds", backend()), route)
			p.on(backend(), p.check(), kinds...)
			if trace := p.check("HEDDLE_DEVICE_MEMORY=3K"); !trace.On(backend()).Enters("product") {
				t.Errorf("the product did not run in chunks: %+v", trace)
			}
			if *realBackend == "" {
				p.on(backend(), p.check(twoDevices...), kinds...)
			}
		})
	}
}

func TestDeviceKeepsHostsArithmetic(t *testing.T) {
	t.Parallel()
	p := offload(t, deviceBuild("device/exact", backend()), testkit.CC)
	p.on(backend(), p.check(), "powers", "clamps")
}

func TestDeviceComplex(t *testing.T) {
	t.Parallel()
	p := offload(t, deviceBuild("device/complex", backend()), testkit.CC)
	p.on(backend(), p.check(), "mix", "escape")
}

func TestDeviceTransformations(t *testing.T) {
	for _, name := range []string{"tables", "grids", "orders", "sequences"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := offload(t, deviceBuild("transforms/"+name, backend()), testkit.CC)
			trace := p.check().On(backend())
			for function := range transformed[name] {
				if !trace.Enters(function) {
					t.Errorf("%s did not run on the device", function)
				}
			}
		})
	}
}

func TestDataStaysOnDevice(t *testing.T) {
	t.Parallel()
	const arrays, cap = 2 * 131072, 32768
	p := offload(t, deviceBuild("device/heat", backend()), testkit.CC)
	if r := p.on(backend(), p.check(), "heat"); r.BytesMoved > 2*arrays || r.BytesMoved < arrays || r.PeakDeviceBytes != arrays {
		t.Errorf("for %d bytes of arrays the trace has %+v", arrays, r)
	}
	if r := p.on(backend(), p.check(fmt.Sprint("HEDDLE_DEVICE_MEMORY=", cap)), "heat"); r.PeakDeviceBytes > cap {
		t.Errorf("under a cap of %d bytes the trace has %+v", cap, r)
	}
	if *realBackend != "" {
		return
	}
	// In each step two rows come from one device and go to the other.
	if r := p.on(backend(), p.check(twoDevices...), "heat"); r.BytesMoved > 3*arrays+100*4*1024 || r.PeakDeviceBytes > arrays*3/4 {
		t.Errorf("on two devices the trace has %+v", r)
	}
}

func TestDeviceCutsProductsAlongTheirSums(t *testing.T) {
	t.Parallel()
	const matrix = 524288
	p, cap := offload(t, deviceBuild("device/product", backend()), testkit.CC), fmt.Sprint("HEDDLE_DEVICE_MEMORY=", 3*matrix/8)
	// A quarter of the target stays at a time, so each matrix moves twice.
	if r := p.on(backend(), p.check(cap), "deep", "triangle", "square"); r.BytesMoved > 6*matrix || r.PeakDeviceBytes > 3*matrix/8 {
		t.Errorf("for matrices of %d bytes the trace has %+v", matrix, r)
	}
	if *realBackend == "" {
		p.on(backend(), p.check(append(twoDevices, cap)...), "deep", "triangle", "square")
	}
}

func TestDeviceLeavesNeighboursAlone(t *testing.T) {
	t.Parallel()
	p := offload(t, deviceBuild("device/neighbours", backend()), testkit.CC)
	trace := p.check()
	p.on(backend(), trace, "raise_even")
	p.on("openmp", trace, "copy_chosen")
}

func TestSmallWorkStaysOnHost(t *testing.T) {
	for _, name := range []string{"heat", "modest_product"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			build := deviceBuild("device/"+name, backend())
			build.Options = build.Options[:1]
			if trace := offload(t, build, testkit.CC).check("HEDDLE_DEVICE=0"); len(trace) == 0 || len(trace.On(backend())) > 0 {
				t.Errorf("the trace is %+v", trace)
			}
		})
	}
}

func TestDeviceRefusals(t *testing.T) {
	t.Parallel()
	loops, err := deviceBuild("device/refused", backend()).Explain()
	if err != nil {
		t.Fatal(err)
	}
	for n, word := range []string{"long double", "errno"} {
		if last := loops[n].Reasons[len(loops[n].Reasons)-1]; !loops[n].Parallel || last.Code != "device-cannot" || !strings.Contains(last.Message, word) {
			t.Errorf("the verdict is %+v, want threads and a word on %s", loops[n], word)
		}
	}
}

// library builds a file of testdata/device/drivers under a name, in a new directory.
func library(t *testing.T, compiler, source, name string, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	args := slices.Concat([]string{"-shared", "-fPIC", filepath.Join("testdata", "device", "drivers", source), "-o", path}, flags)
	if output, err := exec.Command(compiler, args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return path
}

func TestDeviceFailures(t *testing.T) {
	onPoCL(t)
	t.Parallel()
	p := offload(t, deviceBuild("device/heat", "opencl"), testkit.CC)
	shim := "LD_PRELOAD=" + library(t, testkit.GCC, "failing_opencl.c", "failing.so", "-Wl,--no-as-needed", "-l:libOpenCL.so.1")
	p.on("openmp", p.check("OCL_ICD_VENDORS="+t.TempDir()), "heat")
	p.on("opencl", p.check(shim, "HEDDLE_DEVICE_MEMORY=32768", "MOST_BYTES=32768"), "heat")
	for _, call := range []string{"clCreateBuffer:2", "clCreateProgramWithSource:1", "clEnqueueNDRangeKernel:70", "clEnqueueReadBuffer:1"} {
		// The driver's own compiler complains of the broken kernel.
		got, trace, err := p.Run(2, shim, "FAIL="+call, "HEDDLE_STRICT=0", "HEDDLE_CACHE=")
		if err != nil || got.Stdout != p.want.Stdout || got.Status != 0 {
			t.Fatalf("with a failure of %s: %+v, %v", call, got, err)
		}
		p.on("openmp", trace, "heat")
	}
	for setting, message := range map[string]string{
		"FAIL=clEnqueueNDRangeKernel:70": "heat.c:13: the OpenCL device could not launch a kernel (error -5), and the loop had already changed memory",
		"HEDDLE_DEVICE=7":                "HEDDLE_DEVICE=7: there is no such OpenCL device",
		"HEDDLE_DEVICE=gpu":              "HEDDLE_DEVICE=gpu: expected numbers",
		"HEDDLE_DEVICE_MEMORY=lots":      "HEDDLE_DEVICE_MEMORY=lots: expected a size",
	} {
		got, _, err := p.Run(2, shim, "HEDDLE_STRICT=0", "HEDDLE_DEVICE_MEMORY=32K", setting)
		if err != nil || got.Status != 1 || got.Stdout != "" || !strings.Contains(got.Stderr, message) {
			t.Errorf("with %s: %+v, %v", setting, got, err)
		}
	}
}

func TestKernelCache(t *testing.T) {
	onPoCL(t)
	t.Parallel()
	build, dir := deviceBuild("device/heat", "opencl"), t.TempDir()
	p, cache := offload(t, build, testkit.CC), "HEDDLE_CACHE="+dir
	var running sync.WaitGroup
	for range 3 {
		running.Go(func() {
			cmd := exec.Command(string(p.Program))
			cmd.Env = append(os.Environ(), cache, "HEDDLE_STRICT=1")
			if output, err := cmd.Output(); err != nil || string(output) != p.want.Stdout {
				t.Errorf("one of several at once printed %q: %v", output, err)
			}
		})
	}
	running.Wait()
	entries, err := filepath.Glob(filepath.Join(dir, "*"))
	if err != nil || len(entries) != 1 {
		t.Fatalf("the cache holds %v: %v", entries, err)
	}
	// A run that compiled the source would fail.
	cached := []string{cache, "FAIL=clCreateProgramWithSource:1", "LD_PRELOAD=" + library(t, testkit.GCC, "failing_opencl.c", "failing.so", "-Wl,--no-as-needed", "-l:libOpenCL.so.1")}
	p.on("opencl", p.check(cached...), "heat")
	whole, err := os.ReadFile(entries[0])
	if err != nil {
		t.Fatal(err)
	}
	flipped := slices.Clone(whole)
	flipped[len(whole)-100] ^= 1
	for _, damaged := range [][]byte{nil, whole[:len(whole)/2], flipped} {
		testkit.WriteFile(t, dir, filepath.Base(entries[0]), string(damaged))
		p.on("opencl", p.check(cache), "heat")
		p.on("opencl", p.check(cached...), "heat")
	}
}

// Oclgrind reports races and bad accesses on standard error, where the serial program prints nothing.
func TestKernelsUnderOclgrind(t *testing.T) {
	onPoCL(t)
	testkit.Need(t, "oclgrind")
	t.Parallel()
	p := offload(t, deviceBuild("device/kinds", "opencl"), testkit.CC)
	p.Program = wrapped(t, p.Program, "exec oclgrind --data-races")
	p.on("opencl", p.check("HEDDLE_CACHE="), kinds...)
}

func TestCUDAOnFakeDriver(t *testing.T) {
	onPoCL(t)
	t.Parallel()
	home := os.Getenv("CUDA_HOME")
	var flags, env []string
	if headers, _ := filepath.Glob(filepath.Join(home, "targets", "*", "include", "nvrtc.h")); home != "" && headers != nil {
		flags, env = []string{"-DREAL_HEADERS", "-I" + filepath.Dir(headers[0])}, []string{"REAL_NVRTC=" + filepath.Join(headers[0], "..", "..", "lib", "libnvrtc.so")}
	} else {
		t.Log("CUDA_HOME names no toolkit, so NVRTC does not see the kernels")
	}
	p := offload(t, deviceBuild("device/kinds", "cuda"), testkit.CC)
	if trace := p.check("CUDA_VISIBLE_DEVICES="); len(trace.On("cuda")) > 0 || !trace.Threaded().Enters("product") {
		t.Errorf("with no device the trace is %+v", trace)
	}
	dir := filepath.Dir(library(t, "g++", "fake_cuda.cc", "libcuda.so.1", flags...))
	if err := os.Symlink("libcuda.so.1", filepath.Join(dir, "libnvrtc.so.13")); err != nil {
		t.Fatal(err)
	}
	p.on("cuda", p.check(append(env, "LD_LIBRARY_PATH="+dir, "TMPDIR="+dir, "HEDDLE_CACHE=", "HEDDLE_DEVICE=1,0")...), kinds...)
}
