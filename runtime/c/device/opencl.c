/* The driver for OpenCL 1.2 and later. Handles are `void *`, and the numbers are those of CL/cl.h. */

#define HEDDLE_DRIVER_WAY heddle_ran_opencl
#define HEDDLE_DRIVER_NAME "OpenCL"

struct heddle_cl {
    int (*GetPlatformIDs)(unsigned, void **, unsigned *);
    int (*GetDeviceIDs)(void *, unsigned long, unsigned, void **, unsigned *);
    int (*GetDeviceInfo)(void *, unsigned, unsigned long, void *, unsigned long *);
    void *(*CreateContext)(const long *, unsigned, void *const *, heddle_function, void *, int *);
    void *(*CreateCommandQueue)(void *, void *, unsigned long, int *);
    void *(*CreateBuffer)(void *, unsigned long, unsigned long, void *, int *);
    int (*ReleaseMemObject)(void *);
    void *(*EnqueueMapBuffer)(void *, void *, unsigned, unsigned long, unsigned long, unsigned long, unsigned, void *, void *,
                              int *);
    void *(*CreateProgramWithSource)(void *, unsigned, const char *const *, const unsigned long *, int *);
    void *(*CreateProgramWithBinary)(void *, unsigned, void *const *, const long *, const char **, int *, int *);
    int (*BuildProgram)(void *, unsigned, void *const *, const char *, heddle_function, void *);
    int (*GetProgramInfo)(void *, unsigned, unsigned long, void *, unsigned long *);
    int (*GetProgramBuildInfo)(void *, void *, unsigned, unsigned long, void *, unsigned long *);
    int (*ReleaseProgram)(void *);
    void *(*CreateKernel)(void *, const char *, int *);
    int (*SetKernelArg)(void *, unsigned, long, const void *);
    int (*EnqueueNDRangeKernel)(void *, void *, unsigned, const long *, const long *, const long *, unsigned, void *, void *);
    int (*EnqueueWriteBuffer)(void *, void *, unsigned, long, long, const void *, unsigned, void *, void *);
    int (*EnqueueReadBuffer)(void *, void *, unsigned, long, long, void *, unsigned, void *, void *);
    int (*Flush)(void *);
    int (*Finish)(void *);
};

HEDDLE_ENTRY struct heddle_cl heddle_cl HEDDLE_REMOTE_SYMBOL("opencl");

enum {
    heddle_CL_DEVICE_TYPE = 0x1000,
    heddle_CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010,
    heddle_CL_DEVICE_SINGLE_FP_CONFIG = 0x101B,
    heddle_CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F,
    heddle_CL_DEVICE_NAME = 0x102B,
    heddle_CL_DRIVER_VERSION = 0x102D,
    heddle_CL_DEVICE_PLATFORM = 0x1031,
    heddle_CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032,
    heddle_CL_CONTEXT_PLATFORM = 0x1084,
    heddle_CL_PROGRAM_BINARY_SIZES = 0x1165,
    heddle_CL_PROGRAM_BINARIES = 0x1166,
    heddle_CL_PROGRAM_BUILD_LOG = 0x1183,
    heddle_CL_DEVICE_TYPE_GPU = 1 << 2,
    heddle_CL_FP_DENORM = 1 << 0,
    heddle_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 7,
    heddle_CL_MEM_READ_WRITE = 1 << 0,
    heddle_CL_MEM_ALLOC_HOST_PTR = 1 << 4,
    heddle_CL_MAP_READ = 1 << 0,
    heddle_CL_MAP_WRITE = 1 << 1
};

HEDDLE_RARE long heddle_cl_number(const struct heddle_device *device, unsigned name) {
    long number = 0;
    heddle_cl.GetDeviceInfo(device->id, name, sizeof number, &number, 0);
    return number;
}

HEDDLE_RARE void heddle_cl_describe(struct heddle_device *device) {
    long floats = heddle_cl_number(device, heddle_CL_DEVICE_SINGLE_FP_CONFIG);
    heddle_cl.GetDeviceInfo(device->id, heddle_CL_DEVICE_NAME, heddle_text_room - 1, device->name, 0);
    heddle_cl.GetDeviceInfo(device->id, heddle_CL_DRIVER_VERSION, heddle_text_room - 1, device->identity, 0);
    device->is_gpu = (heddle_cl_number(device, heddle_CL_DEVICE_TYPE) & heddle_CL_DEVICE_TYPE_GPU) != 0;
    device->memory = heddle_cl_number(device, heddle_CL_DEVICE_GLOBAL_MEM_SIZE);
    device->largest = heddle_cl_number(device, heddle_CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    if (!(floats & heddle_CL_FP_DENORM)) device->lacks |= heddle_tiny_floats;
    if (!(floats & heddle_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)) device->lacks |= heddle_exact_float_division;
    if (!heddle_cl_number(device, heddle_CL_DEVICE_DOUBLE_FP_CONFIG)) device->lacks |= heddle_doubles;
}

HEDDLE_RARE long heddle_driver_list(struct heddle_device *devices) {
    static const char names[] =
        "clGetPlatformIDs clGetDeviceIDs clGetDeviceInfo clCreateContext clCreateCommandQueue clCreateBuffer "
        "clReleaseMemObject clEnqueueMapBuffer clCreateProgramWithSource clCreateProgramWithBinary clBuildProgram "
        "clGetProgramInfo clGetProgramBuildInfo clReleaseProgram clCreateKernel clSetKernelArg clEnqueueNDRangeKernel "
        "clEnqueueWriteBuffer clEnqueueReadBuffer clFlush clFinish ";
    void *platforms[heddle_most_devices], *ids[heddle_most_devices];
    unsigned platform_count = 0, id_count, p, i;
    long count = 0;
    /* A library that is loaded already comes first, such as a checker that stands in for the driver. */
    void *library = heddle_load(heddle_find(0, "clGetPlatformIDs") ? 0 : "libOpenCL.so.1", 0);
    if (!heddle_did("load libOpenCL.so.1", !heddle_bind_all(library, &heddle_cl, names)) ||
        !heddle_did("find a platform", heddle_cl.GetPlatformIDs(heddle_most_devices, platforms, &platform_count)))
        return 0;
    for (p = 0; p < platform_count && p < heddle_most_devices; p++) {
        if (heddle_cl.GetDeviceIDs(platforms[p], 0xFFFFFFFF, heddle_most_devices, ids, &id_count)) continue;
        for (i = 0; i < id_count && count < heddle_most_devices; i++) {
            devices[count].id = ids[i];
            heddle_cl_describe(&devices[count++]);
        }
    }
    return count;
}

HEDDLE_RARE int heddle_driver_open(struct heddle_device *device) {
    long properties[3] = {heddle_CL_CONTEXT_PLATFORM, 0, 0};
    int code, queue;
    properties[1] = heddle_cl_number(device, heddle_CL_DEVICE_PLATFORM);
    device->memory -= device->memory / 8; /* OpenCL does not say how much is free */
    device->context = heddle_cl.CreateContext(properties, 1, &device->id, 0, 0, &code);
    for (queue = 0; queue < 2 && !code; queue++)
        device->queues[queue] = heddle_cl.CreateCommandQueue(device->context, device->id, 0, &code);
    return heddle_did("start", code);
}

/* A mapped buffer is how OpenCL gives pinned memory. Only a GPU gains from it. */
HEDDLE_RARE char *heddle_driver_pin(struct heddle_device *device, long bytes) {
    int code;
    void *buffer, *mapped = 0;
    if (!device->is_gpu) return heddle_map(bytes);
    buffer = heddle_cl.CreateBuffer(device->context, heddle_CL_MEM_READ_WRITE | heddle_CL_MEM_ALLOC_HOST_PTR,
                                    (unsigned long)bytes, 0, &code);
    if (!code)
        mapped = heddle_cl.EnqueueMapBuffer(device->queues[heddle_copy_queue], buffer, 1, heddle_CL_MAP_READ | heddle_CL_MAP_WRITE,
                                            0, (unsigned long)bytes, 0, 0, 0, &code);
    return heddle_did("pin memory", code) ? (char *)mapped : 0;
}

HEDDLE_RARE void *heddle_cl_build(struct heddle_device *device, const struct heddle_program *program, void *module, int code) {
    if (!code && (code = heddle_cl.BuildProgram(module, 1, &device->id, program->options, 0, 0))) {
        char log[8192] = {0};
        heddle_cl.GetProgramBuildInfo(module, device->id, heddle_CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, 0);
        if (heddle_strict()) heddle_libc.dprintf(2, "%s", log);
        heddle_cl.ReleaseProgram(module);
    }
    return heddle_did("build its kernels", code) ? module : 0;
}

HEDDLE_RARE void *heddle_driver_compile(struct heddle_device *device, const struct heddle_program *program, char **binary,
                                        long *bytes) {
    int code;
    void *module = heddle_cl.CreateProgramWithSource(device->context, 1, &program->source, 0, &code);
    module = heddle_cl_build(device, program, module, code);
    if (module && binary && !heddle_cl.GetProgramInfo(module, heddle_CL_PROGRAM_BINARY_SIZES, sizeof *bytes, bytes, 0) &&
        (*binary = (char *)heddle_libc.malloc((unsigned long)*bytes)) &&
        heddle_cl.GetProgramInfo(module, heddle_CL_PROGRAM_BINARIES, sizeof *binary, binary, 0))
        *bytes = 0;
    return module;
}

HEDDLE_RARE void *heddle_driver_load(struct heddle_device *device, const struct heddle_program *program,
                                     const char *binary, long bytes) {
    int code;
    void *module = heddle_cl.CreateProgramWithBinary(device->context, 1, &device->id, &bytes, &binary, 0, &code);
    return heddle_cl_build(device, program, module, code);
}

HEDDLE_RARE void *heddle_driver_function(struct heddle_device *device, void *module, const char *name) {
    int code;
    void *function = heddle_cl.CreateKernel(module, name, &code);
    (void)device;
    return heddle_did("find a kernel", code) ? function : 0;
}

HEDDLE_RARE void *heddle_driver_allocate(struct heddle_device *device, long bytes) {
    int code;
    void *memory = heddle_cl.CreateBuffer(device->context, heddle_CL_MEM_READ_WRITE, (unsigned long)bytes, 0, &code);
    return heddle_did("allocate memory", code) ? memory : 0;
}

HEDDLE_RARE void heddle_driver_free(struct heddle_device *device, void *memory) {
    (void)device;
    heddle_cl.ReleaseMemObject(memory);
}

/* A queue need not start on its commands until it is flushed. */
HEDDLE_RARE int heddle_cl_started(const char *what, void *queue, int code) {
    return heddle_did(what, code ? code : heddle_cl.Flush(queue));
}

HEDDLE_RARE int heddle_driver_send(struct heddle_device *device, void *memory, long offset, const char *from, long bytes) {
    void *queue = device->queues[heddle_copy_queue];
    return heddle_cl_started("take in data", queue, heddle_cl.EnqueueWriteBuffer(queue, memory, 0, offset, bytes, from, 0, 0, 0));
}

HEDDLE_RARE int heddle_driver_fetch(struct heddle_device *device, void *memory, long offset, char *to, long bytes) {
    void *queue = device->queues[heddle_copy_queue];
    return heddle_cl_started("return data", queue, heddle_cl.EnqueueReadBuffer(queue, memory, 0, offset, bytes, to, 0, 0, 0));
}

HEDDLE_RARE int heddle_driver_launch(struct heddle_device *device, void *function, long groups, long group, long count,
                                     void **arguments, const long *sizes) {
    void *queue = device->queues[heddle_kernel_queue];
    long threads = groups * group, i;
    int code = 0;
    for (i = 0; i < count && !code; i++) code = heddle_cl.SetKernelArg(function, (unsigned)i, sizes[i], arguments[i]);
    if (!code) code = heddle_cl.EnqueueNDRangeKernel(queue, function, 1, 0, &threads, &group, 0, 0, 0);
    return heddle_cl_started("launch a kernel", queue, code);
}

HEDDLE_RARE int heddle_driver_finish(struct heddle_device *device, enum heddle_queue queue) {
    return heddle_did("finish its work", heddle_cl.Finish(device->queues[queue]));
}
