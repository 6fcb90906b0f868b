/* OpenMP's threads do not survive a fork: a child that waited for them would hang. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static double a[1000];

static void advance(const char *who)
{
    for (int i = 0; i < 1000; i++) /* threads */
        a[i] += i / 3.0;
    printf("%s %a\n", who, a[999]);
    fflush(stdout);
}

int main(void)
{
    int status = -1;
    advance("parent");
    if (fork() == 0) {
        advance("child");
        return 7;
    }
    wait(&status);
    advance("parent");
    printf("%d\n", status);
    return 0;
}
