/* The driver for CUDA 11.2 and later: libcuda runs kernels, and NVRTC compiles them.
 * Handles and device addresses are `void *`, and the numbers are those of cuda.h. */

#define HEDDLE_DRIVER_WAY heddle_ran_cuda
#define HEDDLE_DRIVER_NAME "CUDA"

struct heddle_cu {
    int (*Init)(unsigned);
    int (*DriverGetVersion)(int *);
    int (*DeviceGetCount)(int *);
    int (*DeviceGet)(int *, int);
    int (*DeviceGetName)(char *, int, int);
    int (*DeviceGetAttribute)(int *, int, int);
    int (*DeviceTotalMem)(long *, int);
    int (*DevicePrimaryCtxRetain)(void **, int);
    int (*CtxPushCurrent)(void *);
    int (*CtxPopCurrent)(void **);
    int (*MemGetInfo)(long *, long *);
    int (*StreamCreate)(void **, unsigned);
    int (*StreamSynchronize)(void *);
    int (*MemHostAlloc)(void **, long, unsigned);
    int (*MemAlloc)(void **, long);
    int (*MemFree)(void *);
    int (*MemcpyHtoDAsync)(void *, const void *, long, void *);
    int (*MemcpyDtoHAsync)(void *, void *, long, void *);
    int (*ModuleLoadData)(void **, const void *);
    int (*ModuleGetFunction)(void **, void *, const char *);
    int (*LaunchKernel)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **);
};

struct heddle_nvrtc {
    int (*CreateProgram)(void **, const char *, const char *, int, const char *const *, const char *const *);
    int (*CompileProgram)(void *, int, const char *const *);
    int (*GetProgramLogSize)(void *, long *);
    int (*GetProgramLog)(void *, char *);
    int (*GetCUBINSize)(void *, long *);
    int (*GetCUBIN)(void *, char *);
    int (*DestroyProgram)(void **);
};

HEDDLE_ENTRY struct heddle_cu heddle_cu HEDDLE_REMOTE_SYMBOL("cuda");
HEDDLE_ENTRY struct heddle_nvrtc heddle_nvrtc HEDDLE_REMOTE_SYMBOL("nvrtc");

enum {
    heddle_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    heddle_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    heddle_CU_STREAM_NON_BLOCKING = 1
};

/* A driver runs what an NVRTC of its own major version compiled, or an older one. */
HEDDLE_RARE int heddle_bind_nvrtc(void) {
    const char *home = heddle_getenv("CUDA_HOME");
    char path[heddle_path_max];
    int version = 0, place;
    if (heddle_nvrtc.DestroyProgram) return 1;
    heddle_cu.DriverGetVersion(&version);
    for (version /= 1000; version >= 11; version--)
        for (place = 0; place < 3; place++) {
            heddle_libc.snprintf(path, sizeof path, "%s%slibnvrtc.so.%d%s", !place ? "" : home ? home : "/usr/local/cuda",
                                     !place ? "" : place == 1 ? "/lib64/" : "/lib/", version, version == 11 ? ".2" : "");
            if (heddle_bind_all(heddle_load(path, 0), &heddle_nvrtc,
                                "nvrtcCreateProgram nvrtcCompileProgram nvrtcGetProgramLogSize nvrtcGetProgramLog "
                                "nvrtcGetCUBINSize nvrtcGetCUBIN nvrtcDestroyProgram "))
                return 1;
        }
    return 0;
}

HEDDLE_RARE long heddle_driver_list(struct heddle_device *devices) {
    static const char names[] =
        "cuInit cuDriverGetVersion cuDeviceGetCount cuDeviceGet cuDeviceGetName cuDeviceGetAttribute cuDeviceTotalMem_v2 "
        "cuDevicePrimaryCtxRetain cuCtxPushCurrent_v2 cuCtxPopCurrent_v2 cuMemGetInfo_v2 cuStreamCreate cuStreamSynchronize "
        "cuMemHostAlloc cuMemAlloc_v2 cuMemFree_v2 cuMemcpyHtoDAsync_v2 cuMemcpyDtoHAsync_v2 cuModuleLoadData "
        "cuModuleGetFunction cuLaunchKernel ";
    int count = 0, i;
    if (!heddle_did("load libcuda.so.1", !heddle_bind_all(heddle_load("libcuda.so.1", 0), &heddle_cu, names)) ||
        !heddle_did("start", heddle_cu.Init(0)) || !heddle_did("count devices", heddle_cu.DeviceGetCount(&count)))
        return 0;
    for (i = 0; i < count && i < heddle_most_devices; i++) {
        struct heddle_device *device = &devices[i];
        int id = 0, major = 0, minor = 0;
        heddle_cu.DeviceGet(&id, i);
        heddle_cu.DeviceGetName(device->name, heddle_text_room - 1, id);
        heddle_cu.DeviceGetAttribute(&major, heddle_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, id);
        heddle_cu.DeviceGetAttribute(&minor, heddle_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, id);
        heddle_cu.DeviceTotalMem(&device->memory, id);
        heddle_libc.snprintf(device->identity, heddle_text_room, "--gpu-architecture=sm_%d%d", major, minor);
        device->id = (void *)(long)id;
        device->is_gpu = 1;
        device->largest = device->memory;
        if (!heddle_bind_nvrtc()) device->unfit = "there is no libnvrtc for this driver; put it on LD_LIBRARY_PATH, or set CUDA_HOME";
    }
    return i;
}

/* Each call runs in the device's context, and then leaves the thread in the one that it had. */
#define HEDDLE_IN_CONTEXT(device, what, call) \
    (heddle_did(what, heddle_cu.CtxPushCurrent((device)->context)) && heddle_leave_context(what, heddle_cu.call))

HEDDLE_RARE int heddle_leave_context(const char *what, int code) {
    void *context;
    heddle_cu.CtxPopCurrent(&context);
    return heddle_did(what, code);
}

HEDDLE_RARE int heddle_driver_open(struct heddle_device *device) {
    long total;
    if (!heddle_did("start", heddle_cu.DevicePrimaryCtxRetain(&device->context, (int)(long)device->id)) ||
        !HEDDLE_IN_CONTEXT(device, "start", MemGetInfo(&device->memory, &total)))
        return 0;
    device->memory -= device->memory / 16; /* for kernels, and for the rounding of blocks */
    return HEDDLE_IN_CONTEXT(device, "start", StreamCreate(&device->queues[0], heddle_CU_STREAM_NON_BLOCKING)) &&
           HEDDLE_IN_CONTEXT(device, "start", StreamCreate(&device->queues[1], heddle_CU_STREAM_NON_BLOCKING));
}

HEDDLE_RARE char *heddle_driver_pin(struct heddle_device *device, long bytes) {
    void *memory;
    return HEDDLE_IN_CONTEXT(device, "pin memory", MemHostAlloc(&memory, bytes, 0)) ? (char *)memory : 0;
}

HEDDLE_RARE void *heddle_driver_load(struct heddle_device *device, const struct heddle_program *program,
                                     const char *binary, long bytes) {
    void *module;
    (void)program;
    (void)bytes;
    return HEDDLE_IN_CONTEXT(device, "load its kernels", ModuleLoadData(&module, binary)) ? module : 0;
}

HEDDLE_RARE void heddle_show_nvrtc_log(void *unit) {
    long bytes = 0;
    char *log = heddle_nvrtc.GetProgramLogSize(unit, &bytes) ? 0 : (char *)heddle_libc.malloc((unsigned long)bytes);
    if (log && !heddle_nvrtc.GetProgramLog(unit, log)) heddle_libc.dprintf(2, "%s", log);
    heddle_libc.free(log);
}

HEDDLE_RARE void *heddle_driver_compile(struct heddle_device *device, const struct heddle_program *program, char **binary,
                                        long *bytes) {
    const char *what = "build its kernels", *options[2];
    void *unit, *module = 0;
    char *cubin = 0;
    options[0] = device->identity;
    options[1] = program->options;
    if (!heddle_did(what, heddle_nvrtc.CreateProgram(&unit, program->source, "kernels.cu", 0, 0, 0))) return 0;
    if (!heddle_did(what, heddle_nvrtc.CompileProgram(unit, 2, options))) {
        if (heddle_strict()) heddle_show_nvrtc_log(unit);
    } else if (heddle_did(what, heddle_nvrtc.GetCUBINSize(unit, bytes)) &&
               (cubin = (char *)heddle_libc.malloc((unsigned long)*bytes)) && heddle_did(what, heddle_nvrtc.GetCUBIN(unit, cubin))) {
        module = heddle_driver_load(device, program, cubin, *bytes);
    }
    heddle_nvrtc.DestroyProgram(&unit);
    if (binary) *binary = cubin;
    else heddle_libc.free(cubin);
    return module;
}

HEDDLE_RARE void *heddle_driver_function(struct heddle_device *device, void *module, const char *name) {
    void *function;
    return HEDDLE_IN_CONTEXT(device, "find a kernel", ModuleGetFunction(&function, module, name)) ? function : 0;
}

HEDDLE_RARE void *heddle_driver_allocate(struct heddle_device *device, long bytes) {
    void *memory;
    return HEDDLE_IN_CONTEXT(device, "allocate memory", MemAlloc(&memory, bytes)) ? memory : 0;
}

HEDDLE_RARE void heddle_driver_free(struct heddle_device *device, void *memory) {
    (void)HEDDLE_IN_CONTEXT(device, "free memory", MemFree(memory));
}

HEDDLE_RARE int heddle_driver_send(struct heddle_device *device, void *memory, long offset, const char *from, long bytes) {
    return HEDDLE_IN_CONTEXT(device, "take in data",
                             MemcpyHtoDAsync((char *)memory + offset, from, bytes, device->queues[heddle_copy_queue]));
}

HEDDLE_RARE int heddle_driver_fetch(struct heddle_device *device, void *memory, long offset, char *to, long bytes) {
    return HEDDLE_IN_CONTEXT(device, "return data",
                             MemcpyDtoHAsync(to, (char *)memory + offset, bytes, device->queues[heddle_copy_queue]));
}

HEDDLE_RARE int heddle_driver_launch(struct heddle_device *device, void *function, long groups, long group, long count,
                                     void **arguments, const long *sizes) {
    (void)count; /* the module knows these */
    (void)sizes;
    return HEDDLE_IN_CONTEXT(device, "launch a kernel",
                             LaunchKernel(function, (unsigned)groups, 1, 1, (unsigned)group, 1, 1, 0,
                                          device->queues[heddle_kernel_queue], arguments, 0));
}

HEDDLE_RARE int heddle_driver_finish(struct heddle_device *device, enum heddle_queue queue) {
    return HEDDLE_IN_CONTEXT(device, "finish its work", StreamSynchronize(device->queues[queue]));
}
