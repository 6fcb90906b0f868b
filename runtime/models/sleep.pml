/* c/light/sleep.c and doze: two workers each wait twice for a count, and two wakers raise the counts.
 * With -DTOPICS_IN_CHANNEL=2 the topics share a channel. A lost wake leaves a worker asleep, which is an invalid end state.
 *
 * Every access here is sequentially consistent in the C too. With -DNO_SECOND_LOOK a worker does not
 * look again after it has said what it wants, and with -DLATE_TICKET it takes its ticket last. Both lose wakes. */
#define WORKERS 2
#define ROUNDS 2
#ifndef TOPICS_IN_CHANNEL
#define TOPICS_IN_CHANNEL 1
#endif
#define CHANNEL(topic) (1 << ((topic) / TOPICS_IN_CHANNEL))

byte wanted, epoch;
byte count[WORKERS];
byte asleep[WORKERS]; /* the channels with which each is in the kernel's queue */

active [WORKERS] proctype worker() {
    byte goal = 1, ticket;
    do
    :: goal > ROUNDS -> break
    :: goal <= ROUNDS && count[_pid] >= goal -> goal++
    :: goal <= ROUNDS && count[_pid] < goal ->
        ticket = epoch;
        wanted = wanted | CHANNEL(_pid);
        if
#ifndef NO_SECOND_LOOK
        :: count[_pid] >= goal
#endif
        :: else ->
#ifdef LATE_TICKET
            ticket = epoch;
#endif
            atomic { if :: epoch == ticket -> asleep[_pid] = CHANNEL(_pid) :: else fi; ticket = 0 };
            asleep[_pid] == 0
        fi;
        ticket = 0
    od
}

inline announce(topic) {
    count[topic]++;
    if
    :: wanted & CHANNEL(topic) ->
        wanted = wanted & (255 - CHANNEL(topic));
        epoch++;
        d_step { for (n : 0 .. WORKERS - 1) { if :: asleep[n] & CHANNEL(topic) -> asleep[n] = 0 :: else fi }; n = 0 }
    :: else
    fi
}

active [ROUNDS] proctype waker() {
    byte n;
    if
    :: announce(0); announce(1)
    :: announce(1); announce(0)
    fi
}
