/* The arithmetic ceiling: a matrix product by OpenBLAS. */
#include <cblas.h>

static void multiply(int n, const double *a, const double *b, double *c)
{
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1.0, a, n, b, n, 1.0, c, n);
}

#include "product.h"
