#include "engine/policy/budget.h"

#include "base/numbers.h"
#include "base/units.h"
#include "engine/policy/terms.h"
#include "engine/snapshot.h"

/* Room for two PoReps as they arrive, and for PoSt beside them. */
#define LEAST_QUEUE_BYTES (512 * CUZK_MIB)

/* The machine's margin is for other programs. A cgroup's limit keeps them out, so its margin need only cover what we do
 * not count. */
static uint64_t automatic_total(const cuzk_engine_settings *settings, const cuzk_limits *limits) {
    const uint64_t machine = limits->ram_bytes, group = limits->memory_bytes;
    const uint64_t in_group = cuzk_min(settings->safety_margin_bytes, cuzk_max(CUZK_GIB, group / 16));
    const uint64_t group_margin = settings->safety_margin_is_set ? settings->safety_margin_bytes : in_group;
    return cuzk_min(machine - cuzk_min(settings->safety_margin_bytes, machine / 2),
                    group - cuzk_min(group_margin, group / 2));
}

cuzk_status cuzk_budget_init(cuzk_budget *budget, const cuzk_engine_settings *settings, const cuzk_limits *limits) {
    const uint64_t total = settings->budget_bytes ? cuzk_min(settings->budget_bytes, limits->memory_bytes)
                                                  : automatic_total(settings, limits);
    const uint64_t queue = settings->max_queued_bytes ? settings->max_queued_bytes : cuzk_min(total / 4, 4 * CUZK_GIB);
    if (queue >= total)
        return CUZK_FAIL(CUZK_ERR_INPUT, "a queue of %s leaves nothing of a memory budget of %s",
                         cuzk_format_size(queue).text, cuzk_format_size(total).text);
    *budget = (cuzk_budget){.total_bytes = total,
                            .queue_bytes = queue,
                            .kept_bytes = settings->max_queued_bytes ? queue : LEAST_QUEUE_BYTES,
                            .max_jobs = settings->max_queued_jobs};
    return CUZK_OK;
}

uint64_t cuzk_budget_used(const cuzk_budget *budget) {
    uint64_t used = 0;
    for (unsigned use = 0; use < CUZK_USES; use++)
        used += budget->used[use];
    return used;
}

uint64_t cuzk_budget_capacity(const cuzk_budget *budget) {
    return budget->total_bytes - budget->queue_bytes;
}

uint64_t cuzk_budget_lendable(const cuzk_budget *budget) {
    return cuzk_less(budget->queue_bytes, cuzk_max(budget->kept_bytes, budget->used[CUZK_USE_REQUESTS]));
}

uint64_t cuzk_budget_available(const cuzk_budget *budget) {
    return cuzk_less(cuzk_budget_capacity(budget) + budget->lent_bytes,
                     cuzk_budget_used(budget) - budget->used[CUZK_USE_REQUESTS]);
}

void cuzk_budget_charge(cuzk_budget *budget, cuzk_use use, uint64_t bytes) {
    budget->used[use] += bytes;
    budget->peak_bytes = cuzk_max(budget->peak_bytes, cuzk_budget_used(budget));
}

void cuzk_budget_refund(cuzk_budget *budget, cuzk_use use, uint64_t bytes) {
    budget->used[use] -= bytes;
}

void cuzk_budget_adjust(cuzk_budget *budget, cuzk_use use, uint64_t *charged, uint64_t bytes) {
    cuzk_budget_refund(budget, use, *charged);
    cuzk_budget_charge(budget, use, bytes);
    *charged = bytes;
}

/* Sealing may fill three quarters of a bound, WindowPoSt all but a sixteenth, and WinningPoSt all of it. */
static uint64_t share_of(uint64_t bound, int32_t kind) {
    if (cuzk_is_sealing(kind)) return cuzk_max(bound - cuzk_div_up(bound, 4), 1);
    return kind == CUZK_KIND_WINNING_POST ? bound : bound - bound / 16;
}

cuzk_status cuzk_budget_can_ever_take(const cuzk_budget *budget, uint64_t bytes, int32_t kind) {
    const uint64_t limit = share_of(budget->queue_bytes, kind);
    if (bytes <= limit) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_MEMORY,
                     "the request needs %s with its decoded copy, and the queue can never give it more than %s: raise "
                     "scheduler.max_queued_bytes",
                     cuzk_format_size(bytes).text, cuzk_format_size(limit).text);
}

cuzk_status cuzk_budget_enqueue(cuzk_budget *budget, uint64_t bytes, int32_t kind) {
    const uint64_t used = budget->used[CUZK_USE_REQUESTS];
    CUZK_TRY(cuzk_budget_can_ever_take(budget, bytes, kind));
    /* A loan narrows only sealing's part, and never keeps out a request that would be alone. */
    const uint64_t lent = cuzk_is_sealing(kind) && used ? budget->lent_bytes : 0;
    const uint64_t limit = share_of(budget->queue_bytes - lent, kind);
    if (used + bytes > limit)
        return CUZK_FAIL(CUZK_ERR_BUSY, "the queue is full: the request needs %s, and %s of %s are taken",
                         cuzk_format_size(bytes).text, cuzk_format_size(used).text, cuzk_format_size(limit).text);
    cuzk_budget_charge(budget, CUZK_USE_REQUESTS, bytes);
    return CUZK_OK;
}

cuzk_status cuzk_budget_has_place(const cuzk_budget *budget, const unsigned live[CUZK_KINDS], cuzk_kind kind) {
    unsigned jobs = 0;
    for (unsigned i = 0; i < CUZK_KINDS; i++)
        jobs += live[i];
    /* A bound too small to be shared out still lets one PoSt of each kind in. */
    const bool first_post = !cuzk_is_sealing(kind) && live[cuzk_kind_index(kind)] == 0;
    const unsigned limit = (unsigned)share_of(budget->max_jobs, kind);
    if (jobs < limit || first_post) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_BUSY, "the queue is full: it holds %u jobs, and takes %s only below %u", jobs,
                     cuzk_engine_kind_name(kind), limit);
}
