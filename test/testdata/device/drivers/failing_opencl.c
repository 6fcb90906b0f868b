/* Stands between a program and OpenCL. With FAIL=clName:N, that function's call number N fails.
 * It also ends the program if the buffers ever hold more than MOST_BYTES. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int fails(const char *name)
{
	static int calls;
	const char *wanted = getenv("FAIL");
	size_t length = strlen(name);
	return wanted && !strncmp(wanted, name, length) && wanted[length] == ':' && ++calls == atoi(wanted + length + 1);
}

static size_t held;

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *code)
{
	if (fails(__func__)) {
		*code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
		return 0;
	}
	if (!(flags & CL_MEM_ALLOC_HOST_PTR) && getenv("MOST_BYTES") && (held += size) > strtoul(getenv("MOST_BYTES"), 0, 10)) {
		fprintf(stderr, "the buffers hold %zu bytes\n", held);
		_Exit(99);
	}
	return NEXT(clCreateBuffer)(context, flags, size, host, code);
}

cl_int clReleaseMemObject(cl_mem memory)
{
	size_t size;
	clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size, &size, 0);
	held -= size;
	return NEXT(clReleaseMemObject)(memory);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **text, const size_t *lengths, cl_int *code)
{
	const char *broken = "this is no kernel";
	return NEXT(clCreateProgramWithSource)(context, count, fails(__func__) ? &broken : text, lengths, code);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dims, const size_t *offset, const size_t *global,
			      const size_t *local, cl_uint count, const cl_event *events, cl_event *event)
{
	return fails(__func__) ? CL_OUT_OF_RESOURCES : NEXT(clEnqueueNDRangeKernel)(queue, kernel, dims, offset, global, local, count, events, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset, size_t size, void *to, cl_uint count,
			   const cl_event *events, cl_event *event)
{
	return fails(__func__) ? CL_OUT_OF_RESOURCES : NEXT(clEnqueueReadBuffer)(queue, memory, blocks, offset, size, to, count, events, event);
}
