/* c/light/deque.c: an owner pushes and pops while two thieves steal, and the ring wraps and grows.
 * Each task must be taken exactly once. Each statement is one access of shared memory.
 *
 * The owner's release stores of `bottom` wait in a buffer, as on x86; a sequentially consistent one
 * empties it. With -DWEAK_POP the store that starts a pop is only a release, and a task is taken twice. */
#define TASKS 4

short top, bottom, own_bottom; /* the last is the owner's view */
bool buffered;
byte size = 2;    /* the ring of this size starts at slots[size] */
byte slots[8], taken[TASKS + 1];

#define SLOT(ring, index) slots[(ring) + (index) % (ring)]

inline release_bottom(value) { d_step { own_bottom = value; buffered = true } }
inline flush() { d_step { bottom = own_bottom; buffered = false } }
inline store_bottom(value) { d_step { own_bottom = value; bottom = own_bottom; buffered = false } }
inline take(task) { d_step { taken[task]++; assert(task > 0 && taken[task] == 1) } }

active proctype memory() { end: do :: d_step { buffered -> bottom = own_bottom; buffered = false } od }

active proctype owner() {
    byte pushed, task;
    short seen, last;
    do
    :: pushed < TASKS ->
        seen = top;
        if
        :: own_bottom - seen >= size ->
            seen = top;
            do
            :: seen < own_bottom -> SLOT(2 * size, seen) = SLOT(size, seen); seen++
            :: else -> break
            od;
            size = 2 * size
        :: else
        fi;
        pushed++;
        SLOT(size, own_bottom) = pushed;
        store_bottom(own_bottom + 1)
    :: own_bottom > top ->
        last = own_bottom - 1;
        task = SLOT(size, last);
#ifdef WEAK_POP
        release_bottom(last);
#else
        store_bottom(last);
#endif
        seen = top;
        if
        :: seen < last -> take(task)
        :: else ->
            atomic { flush(); if :: seen == last && top == seen -> top++; take(task) :: else fi };
            release_bottom(last + 1)
        fi
    :: d_step { pushed == TASKS && own_bottom <= top; assert(taken[1] && taken[2] && taken[3] && taken[4]) }; break
    od
}

active [2] proctype thief() {
    short seen;
    byte ring, task;
end:
    do
    ::  seen = top;
        if
        :: seen < bottom ->
            ring = size;
            task = SLOT(ring, seen);
            atomic { if :: top == seen -> top++; take(task) :: else fi; seen = 0; ring = 0; task = 0 }
        :: else -> seen = 0
        fi
    od
}
