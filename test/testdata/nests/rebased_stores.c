/* gcc 12 takes its kernel for one without stores. */

static unsigned draw_3837(void)
{
    static unsigned state = 1;
    return (state = state * 69069 + 1) >> 20;
}
#define A2_3837(x, y, z) a2[((x) * ld + (y)) * dim + (z)]
int a6_3837[38][38];
#define LARGER_3837(a, b) ((a) > (b) ? (a) : (b))
short a15_3837[38][38][38];
static unsigned hash_3837(unsigned x)
{
    if (x % 5 == 0)
        return x;
    x *= 2654435761u;
    return x ^ x >> 15;
}
__attribute__((noinline)) void nest_3837(int n, int p, int *a2, int ld, int dim, int a3[], int m, unsigned **a5, int a7[][dim][dim], int **a8, int a11[][dim], const int *sorted, signed char *a12, int **a13, int **a14, int *a16)
{
    unsigned short k = 77;
    unsigned sum4 = 0;
    int t9 = 3;
    double w10[38] = {0};
    for (int i = 0; i < n; i++) {
        for (int j = 1; j < p; j++) {
            unsigned t1 = draw_3837();
            for (k = 2; k < n; k++) {
                A2_3837(i, j, k) = (((long)A2_3837(i, j, k) - 16) | (a3[k] & 1 ? t1 : j));
                if (k % 3 != 1) {
                    sum4 ^= ((long)A2_3837(i, j, k) * a3[j]);
                }
                else
                    A2_3837(i, j, k - 1) = ((j != i + 1 ? A2_3837(i + 1, j, k) : a5[k][i + 2]) & i);
                a6_3837[i + 1][j] = LARGER_3837((t1 & t1), a6_3837[i + 1][j]);
                a7[k][j][i] = ((unsigned)((unsigned)a5[n - 1 - i][j] << 31) << 8);
            }
            t9 = a3[i / 2];
        }
    }
    for (unsigned short i = 2; i < p - 1; i++) {
        for (int e = 0; e < m; e++)
            w10[e] = (e + e < m ? a6_3837[i + 1][e] : a3[i + 1]);
        for (int j = m; j-- > 0;)
            a11[i + 1][j] = (w10[j] - w10[m - 1 - j]) > 0;
        for (size_t j = sorted[i]; j < sorted[i + 1]; j++) {
            a6_3837[i + 1][j] = ((unsigned)a3[j] << 19);
            for (k = 1; k < n; k++) {
                a12[(k * m + j) * m + i] = a7[k][j][i];
                a13[j + 1][k] += (LARGER_3837(a8[i + 2][k % 4], a5[j][k + 1]) | (a14[j][i + 1] >> 3));
                a15_3837[k][j][i] = a8[i][i - 1];
            }
            a11[i + 1][j] = hash_3837(a8[i + 1][j]);
        }
        a16[i + 1] = ((unsigned char)97 ? ((unsigned)i << 19) / (unsigned char)97 : 0);
    }
    keep_int(k);
    keep_int(sum4);
    keep_int(t9);
}

static void drive_3837(const struct call *c)
{
    int *a2 = fresh(I32, c->dim * (c->dim * c->dim + 2), WIDE);
    int *a3 = fresh(I32, c->dim * (8), WIDE);
    unsigned *a5 = fresh(U32, c->dim * (c->dim + 2), WIDE);
    adopt(a6_3837, I32, sizeof a6_3837 / sizeof(int), WIDE);
    int *a7 = fresh(I32, c->dim * (c->dim * c->dim + 2), WIDE);
    int *a8 = fresh(I32, c->dim * (c->dim + 2), WIDE);
    int *a11 = fresh(I32, c->dim * (c->dim + 2), WIDE);
    const int *sorted = indices(SORTED, c->dim, c->dim - 8);
    signed char *a12 = fresh(I8, c->dim * (c->dim * c->dim + 2), WIDE);
    int *a13 = fresh(I32, c->dim * (c->dim + 2), WIDE);
    int *a14 = fresh(I32, c->dim * (c->dim + 2), WIDE);
    adopt(a15_3837, I16, sizeof a15_3837 / sizeof(short), WIDE);
    int *a16 = fresh(I32, c->dim * (8), WIDE);
    if (c->alias == 2) a11 = a7 + 1;
    if (c->alias == 3) a3 = a8 + c->dim;
    if (c->alias == 5) a16 = a2 + c->dim;
    nest_3837(c->n, c->p, a2, c->ld, c->dim, (void *)a3, c->m, rows(a5, sizeof *a5, c), (void *)a7, rows(a8, sizeof *a8, c), (void *)a11, sorted, a12, rows(a13, sizeof *a13, c), rows(a14, sizeof *a14, c), a16);
}

int main(void)
{
    run(3837, drive_3837, (struct call){.n = 12, .m = 18, .p = 23, .dim = 31, .ld = 31, .step = 3, .alias = 0, .repeats = 0});
    run(3837, drive_3837, (struct call){.n = 2, .m = 8, .p = 6, .dim = 16, .ld = 16, .step = 1, .alias = 2, .repeats = 0});
    run(3837, drive_3837, (struct call){.n = 5, .m = 4, .p = 4, .dim = 13, .ld = 3, .step = 2, .alias = 3, .repeats = 0});
    run(3837, drive_3837, (struct call){.n = 4, .m = 6, .p = 4, .dim = 14, .ld = 14, .step = 3, .alias = 0, .repeats = 0});
    run(3837, drive_3837, (struct call){.n = 1, .m = 10, .p = 9, .dim = 18, .ld = 10, .step = 1, .alias = 5, .repeats = 0});
    return 0;
}
