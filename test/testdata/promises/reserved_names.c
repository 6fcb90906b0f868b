/* The user owns names that the runtime and generated code would choose. */
#include <stdio.h>

#define HEDDLE_ENTRY 3
#define team 2

struct heddle_team { int members; };
static double heddle_kernel_1[64][64], heddle_region_1[64][64], heddle_run_2[64][64];
int heddle_enter = 64;

static double heddle_min(double x) { return x / HEDDLE_ENTRY; }

int main(void)
{
    struct heddle_team heddle_share = {team};
    int n_1 = heddle_enter;
    for (int i = 0; i < n_1; i++) /* threads */
        for (int j = 0; j < n_1; j++) {
            heddle_kernel_1[i][j] = heddle_min(i - j);
            heddle_region_1[i][j] = i * team + j;
        }
    printf("%d\n", heddle_share.members);
    for (int i = 0; i < n_1; i++) /* threads */
        for (int j = 0; j < n_1; j++)
            for (int k = 0; k < n_1; k++)
                heddle_run_2[i][j] += heddle_kernel_1[i][k] * heddle_region_1[k][j];
    printf("%a %a\n", heddle_run_2[1][2], heddle_run_2[63][63]);
    return 0;
}
