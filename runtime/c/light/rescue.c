/* Moves a suspended context off a worker that has stopped switching. Only the monitor starts that, as a last resort. */

/* The program has no thread-local data of its own, or it would have no light teams. But its compiled code may
 * hold the address of errno, and a suspended context has all of its registers on its stack. */
RARE void hand_over(struct context *context, struct worker *to) {
    for (int **word = load(context->saved); (char *)word < context->top; word++)
        if (*word == context->worker->error) *word = to->error;
    context->worker = to;
    enlist(to, context);
    wake(all_channels);
}

RARE void run_courier(struct context *fiber) {
    hand_over(fiber->passenger, fiber->passenger->home);
    retire(fiber);
}

/* A kernel thread's own stack goes back to it at the end of a region. */
static void go_home(struct context *me) {
    if (!me->home || me->worker == me->home) return;
    struct context *courier = new_fiber(me->worker, run_courier);
    courier->passenger = me;
    me->wait = &no_wait;
    switch_to(me, courier);
}
