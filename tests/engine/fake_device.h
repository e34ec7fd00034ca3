/* A GPU for tests: the CPU device does the sums, and this adds VRAM, stalls and faults. */
#ifndef CUZK_TESTS_FAKE_DEVICE_H
#define CUZK_TESTS_FAKE_DEVICE_H

#include "base/numbers.h"
#include "device/needs.h"
#include "engine/gate.h"

typedef enum {
    CALL_HOST_ALLOC,
    CALL_HOST_PIN,
    CALL_WORKSPACE,
    CALL_KEY_NEW,
    CALL_PREFIX_RESIZE,
    CALL_PREFIX_WRITE,
    CALL_GENERATOR,
    CALL_QUOTIENT,
    CALL_SUMS,
    CALL_ALL_SUMS,
    CALLS
} fake_call;

typedef struct {
    cuzk_device base;
    cuzk_device *cpu;

    /* A test sets these. */
    gate main_steps, sums, urgent_steps, main_loads, pins, polls;
    atomic_bool hangs;              /* a step at a gate reaches no checkpoint */
    atomic_int errors[CALLS];       /* so many of the next calls fail */
    _Atomic cuzk_status error;      /* with this; 0 is CUZK_ERR_DEVICE */
    atomic_int flips;               /* so many of the next quotients are wrong */
    atomic_int rotten_keys;         /* so many of the next keys give nothing but wrong ones */
    _Atomic uint64_t foreign_bytes; /* VRAM that another process holds */

    /* It reads these. */
    atomic_uint calls[CALLS], checkpoints, largest_pass;
    atomic_int keys, host_blocks; /* one device may free what another pinned */
    atomic_bool lost;
    _Atomic uint64_t vram_used, workspace_bytes[CUZK_LANES]; /* the first leaves out what an idle card takes */
    atomic_int lane_users[CUZK_LANES];
    atomic_bool misused; /* two steps in one lane, a key moved during a step, a step with too small a workspace, or more
                          * VRAM asked for than there is */
} fake_device;

void fake_device_init(fake_device *fake, cuzk_device *cpu, int ordinal, uint64_t vram_bytes);

#endif
