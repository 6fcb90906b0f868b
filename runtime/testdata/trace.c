/* Runs regions in each way, for the test of HEDDLE_TRACE. The argument is a region's file name. */
#include "check.h"

static void nothing(void *frame, long chunk, char *own) { (void)frame, (void)chunk, (void)own; }

int main(int argc, char **argv) {
    static struct heddle_region named = {0, "both", 10, 12, 0, 0}, twin = {0, "both", 10, 12, 0, 0};
    static struct heddle_region small = {"small.c", "small", 2147483647, 2147483647, 0, 0};
    int status;
    CHECK(argc == 2 && !chdir("/"));
    named.file = twin.file = argv[1];
    for (int i = 0; i < 3; i++) run_region(&named, nothing, 0, 8, heddle_always);
    run_region(&twin, nothing, 0, 8, heddle_always);
    for (int i = 0; i < 2; i++) heddle_serial_stop(&named, heddle_serial_start());
    run_region(&small, nothing, 0, 1, 0);
    if (fork() == 0) exit(0);
    CHECK(wait(&status) > 0 && status == 0);
    puts("ok");
    return 0;
}
