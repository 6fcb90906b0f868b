/* Frees and allocates a large array again and again, as automatic arrays in Fortran do. */
#include <malloc.h>
#include <stdlib.h>

int main(void)
{
    enum { bytes = 1 << 20 };
    mallopt(M_MMAP_THRESHOLD, bytes / 2);
    for (int pass = 0; pass < 400; pass++) {
        volatile char *work = malloc(bytes);
        for (int n = 0; n < bytes; n += 4096)
            work[n] = 1;
        free((char *)work);
    }
    return 0;
}
