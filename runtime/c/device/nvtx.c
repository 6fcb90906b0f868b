/* Shows each run to Nsight as an NVTX range, with the user's function and line. */

struct heddle_nvtx {
    int (*push)(const char *);
    int (*pop)(void);
    int sought, open;
};

HEDDLE_ENTRY struct heddle_nvtx heddle_nvtx HEDDLE_REMOTE_SYMBOL("nvtx");

HEDDLE_RARE int heddle_bind_nvtx(const char *library) { return heddle_bind_all(heddle_load(library, 0), &heddle_nvtx, "nvtxRangePushA nvtxRangePop "); }

HEDDLE_RARE void heddle_start_range(const struct heddle_region *region) {
    char name[256];
    /* A tool that wants ranges sets the variable. CUDA 12.9 renamed the library. */
    if (!heddle_nvtx.sought && heddle_getenv("NVTX_INJECTION64_PATH") && !heddle_bind_nvtx("libnvtx3interop.so.1")) heddle_bind_nvtx("libnvToolsExt.so.1");
    heddle_nvtx.sought = 1;
    if (!(heddle_nvtx.open = heddle_nvtx.pop != 0)) return;
    heddle_libc.snprintf(name, sizeof name, "%s %s:%d", region->function, region->file, region->line);
    heddle_nvtx.push(name);
}

HEDDLE_RARE void heddle_end_range(void) {
    if (heddle_nvtx.open) heddle_nvtx.pop();
    heddle_nvtx.open = 0;
}
