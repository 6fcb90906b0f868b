/* A textbook matrix product. Try: heddle verify examples/matmul.c -- -O2 */
#include <stdio.h>
#include <stdlib.h>

static void multiply(int n, const double *a, const double *b, double *c)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            c[i * n + j] = 0;
            for (int k = 0; k < n; k++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
        }
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 1000;
    if (n < 1 || n > 20000) {
        fprintf(stderr, "usage: %s [order, from 1 to 20000]\n", argv[0]);
        return 2;
    }
    double *a = malloc(sizeof(double) * n * n);
    double *b = malloc(sizeof(double) * n * n);
    double *c = malloc(sizeof(double) * n * n);
    if (!a || !b || !c) {
        perror("malloc");
        return 1;
    }
    for (int i = 0; i < n * n; i++) {
        a[i] = i % 17 / 7.0;
        b[i] = i % 13 / 3.0 - 2;
    }

    multiply(n, a, b, c);

    /* A hash of every byte, so that one changed bit would show. */
    const unsigned char *bytes = (const unsigned char *)c;
    unsigned long hash = 5381;
    for (size_t i = 0; i < sizeof(double) * n * n; i++)
        hash = hash * 33 + bytes[i];
    printf("order %d: last element %.17g, hash %016lx\n", n, c[n * n - 1], hash);

    free(a);
    free(b);
    free(c);
    return 0;
}
