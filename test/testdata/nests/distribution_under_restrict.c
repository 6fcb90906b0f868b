/* gcc 12 distributes its loop wrongly under restrict. */

static double limit_double_3017(double x)
{
    if (x < -0.5)
        return -0.5;
    if (x > 0.75)
        return 1 / x;
    return x * x;
}
static inline double blend_3017(double x, double y) { return 0.25 * x + 0.75 * y; }
#define A7_3017(x) a7[(x)]
#define LARGER_3017(a, b) ((a) > (b) ? (a) : (b))
__attribute__((noinline)) void nest_3017(int n, int m, const int *sorted, double alpha, int dim, int a2[][dim], double a3[][dim], double a4[][dim], const int *repeated, double **a5, double a6[][dim], double *a7, unsigned char **a9, double a10[], float a11[], unsigned short a12[], double *a13, double *a14, double a15[][dim], int a16[][dim])
{
    int j = 77;
    double last1 = 5;
    for (int i = 2; i < n - 1; i++) {
        for (j = sorted[i]; j < sorted[i + 1]; j++) {
            if (j != i + 1) last1 = limit_double_3017(0.5);
            switch (((unsigned char)j ? a2[i - 1][j] / (unsigned char)j : 0) & 3) {
            case 0:
                a3[i][j] = limit_double_3017(((double)a2[j][n - 2 - i] / (2 + fabs((double)a2[i][i + 2]))));
                break;
            case 2:
                a4[i][j] = blend_3017(a4[i][j], a2[repeated[j]][i]);
                break;
            default:
                a5[i + 1][j] += (j != i + 1 ? floor(8 * alpha * (double)a2[i][i]) : (a2[j + 2][i + 2] > 2 ? alpha : a2[i + 1][i]));
            }
            if (j > 2) {
                a4[i][j] = cos(alpha * (double)a2[i + 2][j]);
            }
            a6[i][j] += alpha;
        }
    }
    for (int i = 1; i < n; i++) {
        for (j = 0; j < i + 1; j++) {
            double t8 = ((double)LARGER_3017(a2[j][j / 2], i) - (0.3 - alpha));
            if (A7_3017(2 * j) >= -0.5) continue;
            a9[i][j] = ((a9[i][j] & 1) && (A7_3017(i) >= -0.5) ? (a9[i][j] % 3 == 0 ? (int)fmin(fmax(100 * t8, -999), 999) : a2[i - 1][i + 2]) : ((int)fmin(fmax(100 * t8, -999), 999) - (int)fmin(fmax(100 * a5[i + 1][j], -999), 999)));
        }
        a10[i] = A7_3017(i);
        a12[i] = (i > 2 ? LARGER_3017((int)fmin(fmax(100 * a11[repeated[i]], -999), 999), (int)fmin(fmax(100 * a11[2 * i], -999), 999)) : (18 * 62));
        for (j = sorted[i]; j < sorted[i + 1]; j++) {
            a5[i + 1][j + 1] = (a6[i][j] != 0 ? (0.5 * a5[i + 1][j]) : ((double)i + 0.3));
            a13[i + 1] = a14[i];
            a15[j][i + 1] -= a14[j];
            a16[j][i] += ((unsigned)((unsigned)(int)fmin(fmax(100 * A7_3017(i + 2), -999), 999) << 14) << 30);
        }
    }
    keep_int(j);
    keep_real(last1);
}

static void drive_3017(const struct call *c)
{
    const int *sorted = indices(SORTED, c->dim, c->dim - 8);
    int *a2 = fresh(I32, c->dim * (c->dim + 2), WIDE);
    double *a3 = fresh(F64, c->dim * (c->dim + 2), WIDE);
    double *a4 = fresh(F64, c->dim * (c->dim + 2), WIDE);
    const int *repeated = indices(REPEATED, c->dim, c->dim - 8);
    double *a5 = fresh(F64, c->dim * (c->dim + 2), WIDE);
    double *a6 = fresh(F64, c->dim * (c->dim + 2), WIDE);
    double *a7 = fresh(F64, c->dim * (8), WIDE);
    unsigned char *a9 = fresh(U8, c->dim * (c->dim + 2), WIDE);
    double *a10 = fresh(F64, c->dim * (8), WIDE);
    float *a11 = fresh(F32, c->dim * (8), WIDE);
    unsigned short *a12 = fresh(U16, c->dim * (8), WIDE);
    double *a13 = fresh(F64, c->dim * (8), WIDE);
    double *a14 = fresh(F64, c->dim * (8), WIDE);
    double *a15 = fresh(F64, c->dim * (c->dim + 2), WIDE);
    int *a16 = fresh(I32, c->dim * (c->dim + 2), WIDE);
    if (c->alias == 2) a14 = a13 + 2;
    if (c->alias == 3) a15 = a5 + c->m;
    nest_3017(c->n, c->m, sorted, c->alpha, c->dim, (void *)a2, (void *)a3, (void *)a4, repeated, rows(a5, sizeof *a5, c), (void *)a6, a7, rows(a9, sizeof *a9, c), (void *)a10, (void *)a11, (void *)a12, a13, a14, (void *)a15, (void *)a16);
}

int main(void)
{
    run(3017, drive_3017, (struct call){.n = 47, .m = 40, .p = 56, .dim = 64, .ld = 64, .step = 1, .alias = 0, .repeats = 0});
    run(3017, drive_3017, (struct call){.n = 14, .m = 19, .p = 7, .dim = 27, .ld = 9, .step = 1, .alias = 2, .repeats = 0});
    run(3017, drive_3017, (struct call){.n = 23, .m = 1, .p = 31, .dim = 39, .ld = 1, .step = 2, .alias = 3, .repeats = 0});
    return 0;
}
