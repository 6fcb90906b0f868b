/* One of its conditions can set errno. */

#define LARGER_18872(a, b) ((a) > (b) ? (a) : (b))
#define A11_18872(x, y) a11[(x) * ld + (y)]
static double limit_double_18872(double x)
{
    if (x < -0.5)
        return -0.5;
    if (x > 0.75)
        return 1 / x;
    return x * x;
}
static inline double blend_18872(double x, double y) { return 0.25 * x + 0.75 * y; }
static struct { char tag; size_t v[20][20][20]; } a13_18872;
static double a16_18872[20][20];
static double *a18_18872;
#define A21_18872(x, y, z) a21[((x) * ld + (y)) * m + (z)]
struct state_18872 { float *a12; unsigned short *a20; };
__attribute__((noinline)) void nest_18872(int n, int step, double a3[], double *a4, int dim, double a5[], double *a6, unsigned *a7, double alpha, int p, double *a11, int ld, int m, const int *repeated, double a17[][dim], double a19[][dim][dim], double *a21, unsigned **a22, struct state_18872 *s)
{
    unsigned first2 = -5u * step;
    size_t j = 77;
    double best8 = 0;
    int at9 = -1;
    int at10 = -1;
    unsigned first15 = -5u * step;
    short l = 77;
    for (unsigned u1 = first2; u1 != first2 + (unsigned)(n + 1); u1++) {
        int i = (int)(u1 - first2);
        a3[i] = LARGER_18872(a4[i * dim + 1], (a4[i * dim + i + 1] + a3[i]));
        if (i == 3 && i % 16 == 3) printf("nest_18872 at %d\n", (int)i);
        a3[i / 2] = LARGER_18872(i, floor(8 * alpha * (double)a7[i]));
        for (j = 2; j < p; j++) {
            if (a5[2 * j + 1] <= best8) {
                best8 = a5[2 * j + 1];
                at9 = i;
                at10 = j;
            }
            A11_18872(i, j) = limit_double_18872(a5[p - 1 - j]);
            a3[i] = (i != i + 1 ? ((double)a7[j] / (2 + fabs((double)a6[(j - 1) * dim + j - 1]))) : a6[repeated[i] * dim + j]);
            for (int k = 2; k < i; k++) {
                s->a12[(i * m + j) * dim + k] -= blend_18872((float)a7[2], ((a6[j * dim + j] < 0.25) && (k % 3 != 1) ? a5[repeated[j]] : a3[i]));
                for (unsigned short l = n; l-- > 1;)
                    a13_18872.v[i][j + 1][k + 1] -= (((int)fmin(fmax(100 * a4[j * dim + i], -999), 999) + a7[l % 4]) | ((unsigned)78 << 20));
            }
        }
        a3[i] = limit_double_18872(a3[i]);
    }
    for (unsigned u14 = first15; u14 != first15 + (unsigned)(m - 2); u14++) {
        int i = (int)(u14 - first15) + 1;
        a3[i] = (a6[(m - 2 - i) * dim + i] + LARGER_18872(a7[i - 1], i));
        a3[i] = (a4[(i - 1) * dim + i] != 0 ? LARGER_18872(a4[(i + 1) * dim + i], a6[i * dim + i]) : a4[(i - 1) * dim + m - 2 - i]);
        for (j = 1; j < n; j++) {
            a16_18872[i][j] -= ((a4[(i - 1) * dim + j] * a5[i / 2]) - (a3[i] / (2 + fabs((double)a5[i + 2]))));
            a17[i][j] += (sin(alpha * (double)i) / (2 + fabs((double)((double)j / (2 + fabs((double)a6[i * dim + n - 1 - j]))))));
            a18_18872[j * dim + i] += LARGER_18872(limit_double_18872((double)a7[j]), sqrt(fabs(alpha * 0.5)));
            for (int k = p - 2; k >= 0; k--) {
                a19[i][j][repeated[j]] = (a4[i * dim + m - 2 - i] < 0.25 ? (a6[i * dim + i - 1] / (2 + fabs((double)A11_18872(i, j)))) : (a17[i][j] - a4[j * dim + j + 2]));
                for (l = 2; l < m; l++)
                    s->a20[((k + 1) * ld + j) * ld + i] -= (a5[k + 2] < 0.25 ? ((int)fmin(fmax(100 * a5[j + 1], -999), 999) + (int)fmin(fmax(100 * a19[i][j][k], -999), 999)) : ((int)fmin(fmax(100 * a5[j + 2], -999), 999) + (int)fmin(fmax(100 * a6[j * dim + j + 2], -999), 999)));
                A21_18872(i + 1, j, k + 1) = ((i % 3 != 1 ? a6[i * dim + i - 1] : alpha) + limit_double_18872(a4[(k + 2) * dim + i]));
            }
            a22[i][j + 1] = ((a7[i + 2] | (int)fmin(fmax(100 * a17[i][j], -999), 999)) ^ (a7[i + 2] * (int)fmin(fmax(100 * a4[(m - 2 - i) * dim + i + 2], -999), 999)));
        }
    }
    keep_real(best8);
    keep_int(at9);
    keep_int(at10);
    keep_int(l);
}

static void drive_18872(const struct call *c)
{
    double *a3 = fresh(F64, c->dim * (8), WIDE);
    double *a4 = fresh(F64, c->dim * (c->dim + 2), WIDE);
    double *a5 = fresh(F64, c->dim * (8), WIDE);
    double *a6 = fresh(F64, c->dim * (c->dim + 2), WIDE);
    unsigned *a7 = fresh(U32, c->dim * (8), WIDE);
    double *a11 = fresh(F64, c->dim * (c->dim + 2), WIDE);
    const int *repeated = indices(REPEATED, c->dim, c->dim - 8);
    float *a12 = fresh(F32, c->dim * (c->dim * c->dim + 2), WIDE);
    adopt(a13_18872.v, U64, sizeof a13_18872.v / sizeof(size_t), WIDE);
    adopt(a16_18872, F64, sizeof a16_18872 / sizeof(double), WIDE);
    double *a17 = fresh(F64, c->dim * (c->dim + 2), WIDE);
    double *a18 = fresh(F64, c->dim * (c->dim + 2), WIDE);
    double *a19 = fresh(F64, c->dim * (c->dim * c->dim + 2), WIDE);
    unsigned short *a20 = fresh(U16, c->dim * (c->dim * c->dim + 2), WIDE);
    double *a21 = fresh(F64, c->dim * (c->dim * c->dim + 2), WIDE);
    unsigned *a22 = fresh(U32, c->dim * (c->dim + 2), WIDE);
    if (c->alias == 2) a18 = a17 + 1;
    a18_18872 = a18;
    nest_18872(c->n, c->step, (void *)a3, a4, c->dim, (void *)a5, a6, a7, c->alpha, c->p, a11, c->ld, c->m, repeated, (void *)a17, (void *)a19, a21, rows(a22, sizeof *a22, c), &(struct state_18872){a12, a20});
}

int main(void)
{
    run(18872, drive_18872, (struct call){.n = 4, .m = 11, .p = 7, .dim = 19, .ld = 19, .step = 3, .alias = 0, .repeats = 0});
    run(18872, drive_18872, (struct call){.n = 9, .m = 4, .p = 7, .dim = 17, .ld = 17, .step = 2, .alias = 2, .repeats = 1});
    run(18872, drive_18872, (struct call){.n = 5, .m = 3, .p = 6, .dim = 14, .ld = 14, .step = 3, .alias = 0, .repeats = 0});
    return 0;
}
