/* gcc 12 crashes on its masked maximum of shorts, with AVX-512. */
#define MAX_202292(a, b) ((a) > (b) ? (a) : (b))
static short a3_202292[8 * 158];
__attribute__((noinline)) void nest_202292(short *a1, int m, short a2[], int n)
{
    for (int i = 1; i < n; i++) {
        for (int j = 1; j < m - 1; j++)
            a1[i * m + j] = a2[i] == a3_202292[j] ? a1[(i - 1) * m + j - 1] + 1 : MAX_202292(a1[(i - 1) * m + j], a1[i * m + j - 1]);
    }
}
static void drive_202292(const struct call *c)
{
    short *a1 = fresh(I16, c->dim * (c->dim + 2), SMALL);
    short *a2 = fresh(I16, c->dim * (8), SMALL);
    short *a3 = adopt(a3_202292, I16, sizeof a3_202292 / sizeof(short), SMALL);
    nest_202292(a1, c->m, (void *)a2, c->n);
}
int main(void)
{
    run(202292, drive_202292, (struct call){.n = 95, .m = 76, .p = 147, .dim = 155, .ld = 155, .step = 1, .alias = 0, .repeats = 0});
    return 0;
}
