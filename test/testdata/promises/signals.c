/* A signal that the user's only thread blocks must stay pending, not go to a worker. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static double a[1000];

int main(void)
{
    for (int i = 0; i < 1000; i++) /* threads */
        a[i] = i / 3.0;

    sigset_t set;
    int caught = 0;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1);
    sigwait(&set, &caught);
    printf("%d %a\n", caught, a[999]);
    return 0;
}
