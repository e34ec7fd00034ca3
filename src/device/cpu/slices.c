#include "device/cpu/slices.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/pages.h"

#include <stdatomic.h>

/* All runners stop at the same moment, so none waits long for another. */
static const double slice_seconds = 0.04;

typedef struct {
    bool (*advance)(void *context, unsigned runner);
    void *context;
    double deadline;
    atomic_bool unfinished;
} slice;

static cuzk_status run_until_deadline(void *context, size_t runner) {
    slice *current = context;
    while (current->advance(current->context, (unsigned)runner)) {
        if (cuzk_now() >= current->deadline) {
            atomic_store(&current->unfinished, true);
            break;
        }
    }
    return CUZK_OK;
}

unsigned cuzk_runner_count(const cuzk_operation *operation, size_t units) {
    const uint64_t threads = cuzk_min(cuzk_workers_count(&operation->run->workers), CUZK_MAX_RUNNERS);
    return (unsigned)cuzk_max(cuzk_min(threads, units), 1);
}

cuzk_status cuzk_run_slices(const cuzk_operation *operation, unsigned runners,
                            bool (*advance)(void *context, unsigned runner), void *context) {
    const cuzk_run *run = operation->run;
    slice current = {.advance = advance, .context = context};
    do {
        if (run->checkpoint) CUZK_TRY(run->checkpoint(run->context));
        current.deadline = operation->max_chunk ? 0 : cuzk_now() + slice_seconds;
        CUZK_TRY(cuzk_parallel(&run->workers, runners, run_until_deadline, &current));
    } while (atomic_exchange(&current.unfinished, false));
    return CUZK_OK;
}

typedef struct {
    cuzk_loop loop;
    uint8_t *scratch;
    atomic_size_t next_item;
} running_loop;

static bool run_unit(void *context, unsigned runner) {
    running_loop *running = context;
    const cuzk_loop *loop = &running->loop;
    const size_t first = atomic_fetch_add(&running->next_item, loop->unit_items);
    if (first >= loop->items) return false;
    const size_t end = cuzk_min(first + loop->unit_items, loop->items);
    loop->unit(loop->context, first, end, running->scratch + runner * loop->scratch_bytes);
    return end < loop->items;
}

cuzk_status cuzk_run_loop(const cuzk_operation *operation, cuzk_loop loop) {
    const unsigned runners = cuzk_runner_count(operation, cuzk_div_up(loop.items, loop.unit_items));
    running_loop running = {.loop = loop, .scratch = cuzk_pages_alloc(runners * loop.scratch_bytes)};
    if (!running.scratch) return CUZK_OUT_OF_MEMORY();
    const cuzk_status status = cuzk_run_slices(operation, runners, run_unit, &running);
    cuzk_pages_free(running.scratch, runners * loop.scratch_bytes);
    return status;
}
