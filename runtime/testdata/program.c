/* Calls library.c. Its own definitions of well-known names must not reach the runtime. */
#include "check.h"

void library(void);

#ifdef STAND_INS
int omp_get_thread_num(void) { return 0; }
int omp_get_num_threads(void) { return 1; }
int omp_get_max_threads(void) { return 1; }
void mmap(void) { abort(); }
#endif

int main(void) {
    on_every_worker(0);
    library();
    puts("ok");
    return 0;
}
