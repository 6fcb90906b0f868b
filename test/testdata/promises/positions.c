#include <stdio.h>

#define HERE __LINE__

static int lines[1000];
static char files[1000], functions[1000];

static void record(int n, int *line, char *file, char *function)
{
    const char *file_name = __FILE__, *function_name = __func__;
    for (int i = 0; i < n; i++) { /* threads */
        line[i] = __LINE__ * 1000 + HERE + sizeof __func__;
        file[i] = i < (int)sizeof __FILE__ ? file_name[i] : 0;
        function[i] = i < (int)sizeof __func__ ? function_name[i] : 0;
    }
    printf("%s:%d: %s\n", __FILE__, __LINE__, __func__);
}

int main(void)
{
    record(1000, lines, files, functions);
    printf("%d %s %s\n", lines[999], files, functions);
    printf("%s:%d: %s\n", __FILE__, __LINE__, __func__);
    return 0;
}
