/* The work in a stage of its time loop grows with time. */

static double *a2_200841;
struct state_200841 { double *a1; };
__attribute__((noinline)) void nest_200841(int n, int m, struct state_200841 *s)
{
    int j = 77;
    for (int i = 0; i < n; i++) {
        for (j = 0; j < m; j++) {
            for (int k = 0; k < i; k++)
                a2_200841[j * n + i] -= s->a1[k * n + i] * a2_200841[j * n + k];
            a2_200841[j * n + i] /= 9 + fabs(s->a1[i * n + i]);
        }
    }
    keep_int(j);
}

static void drive_200841(const struct call *c)
{
    double *a1 = fresh(F64, c->dim * (c->dim + 2), WIDE);
    double *a2 = fresh(F64, c->dim * (c->dim + 2), WIDE);
    if (c->alias == 3) a2 = a1;
    a2_200841 = a2;
    nest_200841(c->n, c->m, &(struct state_200841){a1});
}

int main(void)
{
    run(200841, drive_200841, (struct call){.n = 59, .m = 96, .p = 107, .dim = 115, .ld = 115, .step = 3, .alias = 0, .repeats = 0});
    run(200841, drive_200841, (struct call){.n = 21, .m = 11, .p = 49, .dim = 57, .ld = 11, .step = 3, .alias = 0, .repeats = 1});
    run(200841, drive_200841, (struct call){.n = 8, .m = 48, .p = 0, .dim = 56, .ld = 48, .step = 1, .alias = 3, .repeats = 0});
    return 0;
}
