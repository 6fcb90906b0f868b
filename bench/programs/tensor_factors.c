/* A non-negative rank-R model of a users x items x weeks tensor, by multiplicative updates. The size is the number of users.
   Each factor's update contracts the tensor with the other two factors. */
#include "bench.h"

typedef struct {
    int rows, cols;
    double *v;
} Matrix;

typedef struct {
    int ni, nj, nk;
    double *v;
} Tensor;

#define M(m, i, j) ((m)->v[(size_t)(i) * (m)->cols + (j)])
#define T(t, i, j, k) ((t)->v[((size_t)(i) * (t)->nj + (j)) * (t)->nk + (k)])

static Matrix random_matrix(int rows, int cols)
{
    Matrix m = {rows, cols, bench_doubles((size_t)rows * cols, 0.1, 1)};
    return m;
}

static void contract_users(const Tensor *x, const Matrix *b, const Matrix *c, Matrix *out)
{
    for (int i = 0; i < x->ni; i++)
        for (int r = 0; r < out->cols; r++) {
            double sum = 0.0;
            for (int j = 0; j < x->nj; j++)
                for (int k = 0; k < x->nk; k++)
                    sum += T(x, i, j, k) * M(b, j, r) * M(c, k, r);
            M(out, i, r) = sum;
        }
}

static void contract_items(const Tensor *x, const Matrix *a, const Matrix *c, Matrix *out)
{
    for (int j = 0; j < x->nj; j++)
        for (int r = 0; r < out->cols; r++) {
            double sum = 0.0;
            for (int i = 0; i < x->ni; i++)
                for (int k = 0; k < x->nk; k++)
                    sum += T(x, i, j, k) * M(a, i, r) * M(c, k, r);
            M(out, j, r) = sum;
        }
}

static void contract_weeks(const Tensor *x, const Matrix *a, const Matrix *b, Matrix *out)
{
    for (int k = 0; k < x->nk; k++)
        for (int r = 0; r < out->cols; r++) {
            double sum = 0.0;
            for (int i = 0; i < x->ni; i++)
                for (int j = 0; j < x->nj; j++)
                    sum += T(x, i, j, k) * M(a, i, r) * M(b, j, r);
            M(out, k, r) = sum;
        }
}

/* The elementwise product of p'p and q'q. */
static void joint_gram(const Matrix *p, const Matrix *q, Matrix *gram)
{
    for (int r = 0; r < gram->rows; r++)
        for (int s = 0; s <= r; s++) {
            double pp = 0.0, qq = 0.0;
            for (int i = 0; i < p->rows; i++)
                pp += M(p, i, r) * M(p, i, s);
            for (int i = 0; i < q->rows; i++)
                qq += M(q, i, r) * M(q, i, s);
            M(gram, r, s) = M(gram, s, r) = pp * qq;
        }
}

/* Scales each entry of factor by the ratio of data to model. Overwrites ratio, which enters as the data term. */
static void rescale(Matrix *factor, const Matrix *gram, Matrix *ratio)
{
    int rank = factor->cols;
    for (int i = 0; i < factor->rows; i++) {
        for (int r = 0; r < rank; r++) {
            double model = 1e-12;
            for (int s = 0; s < rank; s++)
                model += M(factor, i, s) * M(gram, s, r);
            M(ratio, i, r) /= model;
        }
        for (int r = 0; r < rank; r++)
            M(factor, i, r) *= M(ratio, i, r);
    }
}

int main(int argc, char **argv)
{
    int users = bench_size(argc, argv, 150), items = bench_param(110), weeks = bench_param(52);
    int rank = bench_param(20), rounds = bench_param(4);
    size_t cells = (size_t)users * items * weeks;
    Tensor x = {users, items, weeks, bench_doubles(cells, 0, 5)};
    Matrix a = random_matrix(users, rank), b = random_matrix(items, rank), c = random_matrix(weeks, rank);
    Matrix da = random_matrix(users, rank), db = random_matrix(items, rank), dc = random_matrix(weeks, rank);
    Matrix gram = random_matrix(rank, rank);

    double start = bench_clock();
    for (int round = 0; round < rounds; round++) {
        contract_users(&x, &b, &c, &da);
        joint_gram(&b, &c, &gram);
        rescale(&a, &gram, &da);
        contract_items(&x, &a, &c, &db);
        joint_gram(&a, &c, &gram);
        rescale(&b, &gram, &db);
        contract_weeks(&x, &a, &b, &dc);
        joint_gram(&a, &b, &gram);
        rescale(&c, &gram, &dc);
    }
    double seconds = bench_clock() - start;

    double entries = ((double)users + items + weeks) * rank;
    bench_report(seconds, (9.0 * cells * rank + 4.0 * entries * (rank + 1)) * rounds, sizeof(double), 8.0 * cells + 16 * entries);
    bench_digest_doubles(a.v, (size_t)users * rank);
    bench_digest_doubles(b.v, (size_t)items * rank);
    bench_digest_doubles(c.v, (size_t)weeks * rank);
    return bench_finish();
}
