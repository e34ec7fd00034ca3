/* Runs an operation on the pool in slices of a fixed time, with a checkpoint before each. The work comes in units of a
 * few milliseconds. A runner is a thread's worth of scratch memory: it does one unit at a time. */
#ifndef CUZK_DEVICE_CPU_SLICES_H
#define CUZK_DEVICE_CPU_SLICES_H

#include "device/cpu/kernels.h"

/* What every part of an operation needs. */
typedef struct {
    const cuzk_run *run;
    const cuzk_kernels *kernels;
    size_t max_chunk; /* if set, a unit of a sum has at most this many points, and a slice one unit for each runner */
} cuzk_operation;

enum { CUZK_MAX_RUNNERS = 256 };

/* How many runners `units` units can keep busy; at least 1. */
unsigned cuzk_runner_count(const cuzk_operation *operation, size_t units);

/* Calls `advance` for each runner until it returns false, for "nothing left". It may be called again after that. */
cuzk_status cuzk_run_slices(const cuzk_operation *operation, unsigned runners,
                            bool (*advance)(void *context, unsigned runner), void *context);

/* Items `first` up to `end` of a loop, with the runner's scratch memory. */
typedef void (*cuzk_unit_fn)(void *context, size_t first, size_t end, void *scratch);

typedef struct {
    size_t items, unit_items;
    size_t scratch_bytes; /* a multiple of 64 */
    cuzk_unit_fn unit;
    void *context;
} cuzk_loop;

cuzk_status cuzk_run_loop(const cuzk_operation *operation, cuzk_loop loop);

#endif
