/* The distance from each pixel of a tissue section to the nearest vessel. The size is the side of a section.
   In-place sweep: a 3-4 chamfer transform of ints in a VLA, forwards and then backwards. */
#include "bench.h"

enum { STRAIGHT = 3, DIAGONAL = 4, FAR = 1 << 28 };

static inline int min(int a, int b)
{
    return a < b ? a : b;
}

/* The outermost pixels are padding and stay FAR. */
static void chamfer(int rows, int cols, unsigned char vessel[rows][cols], int d[rows][cols])
{
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < cols; x++)
            d[y][x] = vessel[y][x] ? 0 : FAR;

    for (int y = 1; y < rows - 1; y++) {
        for (int x = 1; x < cols - 1; x++) {
            int straight = min(d[y][x - 1], d[y - 1][x]) + STRAIGHT;
            int diagonal = min(d[y - 1][x - 1], d[y - 1][x + 1]) + DIAGONAL;
            d[y][x] = min(d[y][x], min(straight, diagonal));
        }
    }
    for (int y = rows - 2; y >= 1; y--) {
        for (int x = cols - 2; x >= 1; x--) {
            int straight = min(d[y][x + 1], d[y + 1][x]) + STRAIGHT;
            int diagonal = min(d[y + 1][x + 1], d[y + 1][x - 1]) + DIAGONAL;
            d[y][x] = min(d[y][x], min(straight, diagonal));
        }
    }
}

int main(int argc, char **argv)
{
    int side = bench_size(argc, argv, 4000), sections = bench_param(8);
    int rows = side + 2, cols = bench_param(side + 2);
    unsigned char (*vessel)[rows][cols] = bench_alloc(sections, sizeof *vessel);
    int (*distance)[rows][cols] = bench_alloc(sections, sizeof *distance);
    for (int s = 0; s < sections; s++) {
        for (int v = 0; v < side; v++) {
            int y = 1 + (int)bench_random(0, side);
            int x = 1 + (int)bench_random(0, side);
            vessel[s][y][x] = 1;
        }
    }

    double start = bench_clock();
    for (int s = 0; s < sections; s++)
        chamfer(rows, cols, vessel[s], distance[s]);
    double seconds = bench_clock() - start;

    bench_report(seconds, 12.0 * side * side * sections, sizeof(int), 5.0 * rows * cols * sections);
    for (int s = 0; s < sections; s++)
        for (int y = 1; y <= side; y++)
            bench_digest_ints(&distance[s][y][1], side);
    return bench_finish();
}
