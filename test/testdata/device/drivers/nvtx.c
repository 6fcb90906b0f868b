/* Stands in for NVTX's library, and logs its calls to the file that names the tool. */
#include <stdio.h>
#include <stdlib.h>

static int note(const char *call, const char *name)
{
    FILE *log = fopen(getenv("NVTX_INJECTION64_PATH"), "a");
    fprintf(log, "%s%s\n", call, name);
    return fclose(log);
}

int nvtxRangePushA(const char *name) { return note("push ", name); }
int nvtxRangePop(void) { return note("pop", ""); }
