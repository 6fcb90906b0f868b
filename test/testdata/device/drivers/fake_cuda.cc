// Stands in for libcuda and libnvrtc, with two devices in the host's memory. It compiles kernels as C++,
// and runs a group's threads as coroutines. It ends the program where the real driver's documentation would
// have it fail. With -DREAL_HEADERS it also checks its signatures against NVIDIA's, and with
// REAL_NVRTC=library it has that compile the kernels too.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <regex>
#include <string>
#include <vector>

#ifdef REAL_HEADERS
#include <cuda.h>
#include <nvrtc.h>
#else
enum CUresult { CUDA_SUCCESS };
enum nvrtcResult { NVRTC_SUCCESS };
enum CUdevice_attribute { CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR };
using CUdevice = int;
using CUdeviceptr = unsigned long long;
using CUcontext = struct CUctx_st *;
using CUstream = struct CUstream_st *;
using CUmodule = struct CUmod_st *;
using CUfunction = struct CUfunc_st *;
using nvrtcProgram = struct _nvrtcProgram *;
#endif

#define REQUIRE(cond) ((cond) ? (void)0 : (fprintf(stderr, "%s: not so: %s\n", __func__, #cond), _exit(98)))

struct CUctx_st { std::map<CUdeviceptr, size_t> blocks; };
struct CUstream_st { CUcontext context; };
struct CUmod_st { CUcontext context; void *library; };
struct CUfunc_st { CUcontext context; void (*run)(unsigned groups, unsigned threads, void **arguments); };
struct _nvrtcProgram { std::string source; };

static bool started;
static CUctx_st contexts[2];
static std::vector<CUcontext> stack;

static CUcontext current() { REQUIRE(!stack.empty()); return stack.back(); }

static char *within(CUdeviceptr address, size_t bytes, CUstream stream)
{
	auto after = current()->blocks.upper_bound(address);
	REQUIRE(stream->context == current() && after != current()->blocks.begin());
	--after;
	REQUIRE(address + bytes <= after->first + after->second);
	return (char *)address;
}

static const char emulation[] = R"(
#include <math.h>
#include <string.h>
#include <ucontext.h>
#include <utility>
#include <vector>
#define __global__
#define __device__
#define __launch_bounds__(threads)
#define __shared__ static
#define __popcll __builtin_popcountll
#define __clzll __builtin_clzll
#define __int_as_float(bits) INFINITY
template <class T> void atomicAdd(T *to, T x) { *to += x; }
template <class T> void atomicOr(T *to, T x) { *to |= x; }
template <class T> void atomicXor(T *to, T x) { *to ^= x; }
static struct { unsigned x; } blockIdx, threadIdx;
static ucontext_t home, threads[1024];
static char stacks[1024][1 << 15];
static bool waiting;
static void **given;
static void __syncthreads() { waiting = true; swapcontext(&threads[threadIdx.x], &home); }
template <class... A, size_t... I> void call(void (*f)(A...), std::index_sequence<I...>) { f(*(A *)given[I]...); }
template <class... A> void call(void (*f)(A...)) { call(f, std::index_sequence_for<A...>()); }
static void run(void (*thread)(), unsigned groups, unsigned size, void **arguments) {
	given = arguments;
	for (blockIdx.x = 0; blockIdx.x < groups; blockIdx.x++) {
		for (unsigned t = 0; t < size; t++) {
			getcontext(&threads[t]);
			threads[t].uc_stack = {stacks[t], 0, sizeof stacks[t]};
			threads[t].uc_link = &home;
			makecontext(&threads[t], thread, 0);
		}
		do
			for (waiting = false, threadIdx.x = 0; threadIdx.x < size; threadIdx.x++) swapcontext(&home, &threads[threadIdx.x]);
		while (waiting);
	}
}
)";

extern "C" {
CUresult cuInit(unsigned flags) { REQUIRE(flags == 0); started = true; return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int *version) { *version = 13000; return CUDA_SUCCESS; }
int refuse(const void **, const void *) __asm__("cuGetExportTable"); // the real NVRTC asks for it
int refuse(const void **, const void *) { return 1; }
CUresult cuDeviceGetCount(int *count) { REQUIRE(started); *count = 2; return CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int number) { *device = number; return CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int room, CUdevice) { snprintf(name, room, "Fake"); return CUDA_SUCCESS; }
CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice) { *bytes = 1 << 30; return CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { *context = &contexts[device]; return CUDA_SUCCESS; }
CUresult cuCtxPushCurrent_v2(CUcontext context) { REQUIRE(stack.empty()); stack.push_back(context); return CUDA_SUCCESS; }
CUresult cuCtxPopCurrent_v2(CUcontext *context) { *context = current(); stack.pop_back(); return CUDA_SUCCESS; }
CUresult cuMemGetInfo_v2(size_t *free, size_t *total) { current(); *free = *total = 1 << 30; return CUDA_SUCCESS; }
CUresult cuStreamCreate(CUstream *stream, unsigned) { *stream = new CUstream_st{current()}; return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream stream) { REQUIRE(stream->context == current()); return CUDA_SUCCESS; }
CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned) { current(); *memory = malloc(bytes); return CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice)
{
	REQUIRE(which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR || which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
	*value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
	return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes)
{
	REQUIRE(bytes > 0);
	*address = (CUdeviceptr)memset(malloc(bytes), 0x55, bytes);
	current()->blocks[*address] = bytes;
	return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address) { REQUIRE(current()->blocks.erase(address)); free((void *)address); return CUDA_SUCCESS; }
CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream s) { memcpy(within(to, bytes, s), from, bytes); return CUDA_SUCCESS; }
CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream s) { memcpy(to, within(from, bytes, s), bytes); return CUDA_SUCCESS; }

// The "binary" is the source.
CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
	static int modules;
	std::string source = (const char *)image, path = std::string(getenv("TMPDIR")) + "/module" + std::to_string(getpid()) + "-" + std::to_string(modules++);
	std::ofstream file(path + ".cc");
	file << emulation << source;
	std::regex kernel("void (kernel_\\w+)");
	for (std::sregex_iterator at(source.begin(), source.end(), kernel), end; at != end; ++at)
		file << "extern \"C\" void run_" << (*at)[1] << "(unsigned g, unsigned t, void **a) { run([] { call(" << (*at)[1] << "); }, g, t, a); }\n";
	file.close();
	REQUIRE(system(("g++ -shared -fPIC -ffp-contract=off " + path + ".cc -o " + path).c_str()) == 0);
	*module = new CUmod_st{current(), dlopen(path.c_str(), RTLD_NOW)};
	return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
	void *run = dlsym(module->library, (std::string("run_") + name).c_str());
	REQUIRE(module->context == current() && run);
	*function = new CUfunc_st{current(), (decltype(CUfunc_st::run))run};
	return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared,
			CUstream stream, void **arguments, void **extra)
{
	REQUIRE(f->context == current() && stream->context == current() && gx > 0 && bx <= 1024 && gy * gz * by * bz == 1 && !shared && !extra);
	f->run(gx, bx, arguments);
	return CUDA_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *, int headers, const char *const *, const char *const *)
{
	REQUIRE(headers == 0);
	*program = new _nvrtcProgram{source};
	return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram, size_t *bytes) { *bytes = 1; return NVRTC_SUCCESS; }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram, char *log) { *log = 0; return NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *bytes) { *bytes = program->source.size() + 1; return NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *binary) { strcpy(binary, program->source.c_str()); return NVRTC_SUCCESS; }
nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) { delete *program; return NVRTC_SUCCESS; }

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options)
{
	REQUIRE(count == 2 && !strcmp(options[0], "--gpu-architecture=sm_90") && !strcmp(options[1], "--fmad=false"));
	if (!getenv("REAL_NVRTC")) return NVRTC_SUCCESS;
	void *library = dlopen(getenv("REAL_NVRTC"), RTLD_NOW);
	REQUIRE(library);
#define REAL(name) ((decltype(&name))dlsym(library, #name))
	nvrtcProgram real;
	size_t bytes = 0;
	REAL(nvrtcCreateProgram)(&real, program->source.c_str(), "kernels.cu", 0, nullptr, nullptr);
	if (REAL(nvrtcCompileProgram)(real, count, options) != NVRTC_SUCCESS) {
		REAL(nvrtcGetProgramLogSize)(real, &bytes);
		std::vector<char> log(bytes);
		REAL(nvrtcGetProgramLog)(real, log.data());
		REQUIRE(fputs(log.data(), stderr) < 0);
	}
	REQUIRE(REAL(nvrtcGetCUBINSize)(real, &bytes) == NVRTC_SUCCESS && bytes > 0);
	return REAL(nvrtcDestroyProgram)(&real);
}
}
