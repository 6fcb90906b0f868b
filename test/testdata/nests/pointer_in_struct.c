/* It accumulates through a pointer that is read from a struct. */

static struct { char tag; long v[108][108]; } a1_3611;
long a3_3611[8 * 108];
static unsigned hash_3611(unsigned x)
{
    if (x % 5 == 0)
        return x;
    x *= 2654435761u;
    return x ^ x >> 15;
}
#define A6_3611(x, y) a6[(x) * dim + (y)]
struct state_3611 { unsigned *a5; };
__attribute__((noinline)) void nest_3611(int n, int p, double a2[], long **a4, int *a6, int dim, long a7[], struct state_3611 *s)
{
    int j = 77;
    for (int i = 0; i < n; i++) {
        for (j = i; j < p; j++)
            a1_3611.v[i + 1][j] = ((unsigned)a1_3611.v[i + 1][j] + ((int)fmin(fmax(100 * a2[0], -999), 999) - (a2[i + j] < 0.25 ? 60 : 81)));
    }
    for (int i = n - 1; i >= 1; i--) {
        a3_3611[i] = (((unsigned)a3_3611[i] + i) + (int)fmin(fmax(100 * a2[i - 1], -999), 999));
        for (j = n; j >= i + 1; j--) {
            a4[i][j] = ((unsigned)a4[i][j] - (hash_3611(53) & 64));
            s->a5[21 & 15] += (unsigned)hash_3611((int)fmin(fmax(100 * a2[j + 1], -999), 999));
            A6_3611(i, j) = (A6_3611(i, j) ^ ((size_t)j * a1_3611.v[i + 1][j]));
            a7[j] = ((size_t)a7[j] - ((int)fmin(fmax(100 * a2[2 * i], -999), 999) | ((int)fmin(fmax(100 * a2[j], -999), 999) >> 3)));
        }
    }
}

static void drive_3611(const struct call *c)
{
    adopt(a1_3611.v, I64, sizeof a1_3611.v / sizeof(long), WIDE);
    double *a2 = fresh(F64, c->dim * (8), WIDE);
    long *a3 = adopt(a3_3611, I64, sizeof a3_3611 / sizeof(long), WIDE);
    long *a4 = fresh(I64, c->dim * (c->dim + 2), WIDE);
    unsigned *a5 = fresh(U32, c->dim * (8), WIDE);
    int *a6 = fresh(I32, c->dim * (c->dim + 2), WIDE);
    long *a7 = fresh(I64, c->dim * (8), WIDE);
    if (c->alias == 2) a7 = a4;
    if (c->alias == 4) a7 = a3 + abs(c->n);
    if (c->alias == 5) a7 = a3 + 1;
    nest_3611(c->n, c->p, (void *)a2, rows(a4, sizeof *a4, c), a6, c->dim, (void *)a7, &(struct state_3611){a5});
}

int main(void)
{
    run(3611, drive_3611, (struct call){.n = 81, .m = 76, .p = 84, .dim = 92, .ld = 92, .step = 1, .alias = 0, .repeats = 0});
    run(3611, drive_3611, (struct call){.n = 2, .m = 0, .p = 2, .dim = 12, .ld = 1, .step = 2, .alias = 2, .repeats = 1});
    run(3611, drive_3611, (struct call){.n = 13, .m = 15, .p = 30, .dim = 38, .ld = 14, .step = 1, .alias = 0, .repeats = 1});
    run(3611, drive_3611, (struct call){.n = 4, .m = 14, .p = 2, .dim = 22, .ld = 13, .step = 1, .alias = 4, .repeats = 0});
    run(3611, drive_3611, (struct call){.n = 18, .m = 14, .p = 31, .dim = 39, .ld = 15, .step = 2, .alias = 5, .repeats = 0});
    return 0;
}
