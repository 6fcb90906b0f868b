/* Calls a library that it loads, from a team; and keeps a value under a key in each thread of a nested one. */
#include "check.h"
#include <dlfcn.h>
#include <pthread.h>

int main(int argc, char **argv) {
    int (*ask)(void) = (int (*)(void))dlsym(dlopen(argv[argc - 1], RTLD_NOW), "ask"), sum = 0;
    pthread_key_t key;
    CHECK(ask && !pthread_key_create(&key, NULL));
    omp_set_max_active_levels(2);
#pragma omp parallel reduction(+ : sum)
    {
        sum += ask();
#pragma omp parallel num_threads(5)
        {
            int own;
            pthread_setspecific(key, &own);
#pragma omp barrier
            CHECK(pthread_getspecific(key) == &own);
        }
    }
    printf("%d\n", sum);
}
