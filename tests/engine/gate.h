/* Holds work at a known point until a test lets it go, so that no test depends on timing. All zero is open. */
#ifndef CUZK_TESTS_GATE_H
#define CUZK_TESTS_GATE_H

#include "base/status.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

typedef struct {
    atomic_bool closed;
    atomic_int passes; /* how many may go through although it is closed */
    atomic_int waiting;
} gate;

static inline bool gate_admits(gate *door) {
    int passes = door->passes;
    return !door->closed || (passes > 0 && atomic_compare_exchange_strong(&door->passes, &passes, passes - 1));
}

/* `meanwhile` may be null. It is called over and over, and a failure from it ends the wait. */
static inline cuzk_status gate_pass(gate *door, cuzk_status (*meanwhile)(void *context), void *context) {
    if (gate_admits(door)) return CUZK_OK;
    cuzk_status status = CUZK_OK;
    door->waiting++;
    while (status == CUZK_OK && !gate_admits(door)) {
        usleep(1000);
        if (meanwhile) status = meanwhile(context);
    }
    door->waiting--;
    return status;
}

#endif
