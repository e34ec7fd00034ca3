/* A job is one window over one stripe of the points. A runner takes a job, fills its buckets, folds them, and takes
 * the next, so memory follows the number of threads and not the number of windows. */
#include "device/cpu/sums.h"

#include "base/numbers.h"
#include "base/pages.h"
#include "device/cpu/buckets.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { UNIT_POINTS = 4096, UNIT_BUCKETS = 2048, MAX_WIDTH = 22, MIN_SIGNED_WIDTH = 4 };

typedef struct {
    unsigned windows, stripes, runners;
    size_t capacity; /* of a runner's buckets */
} sum_plan;

typedef struct {
    _Alignas(64) cuzk_buckets *buckets;
    cuzk_window window;
    size_t next_point, end_point;
    size_t unfolded; /* the buckets below this are still to fold; 0 between jobs */
} runner_state;

typedef struct {
    cuzk_bases bases;
    cuzk_multipliers multipliers;
    sum_plan plan;
    size_t unit_points;
    runner_state *runners;
    atomic_uint next_job;
    pthread_mutex_t sums_lock;
    cuzk_jacobian *sums;
} running_sum;

size_t cuzk_sum_bytes(size_t count) {
    return cuzk_min(4 * CUZK_MIB + 2048 * count, 128 * CUZK_MIB) + 32 * count;
}

static size_t bucket_count(const cuzk_multipliers *multipliers, unsigned width) {
    return multipliers->is_signed ? ((size_t)1 << (width - 1)) + 1 : (size_t)1 << width;
}

static size_t runner_bytes(cuzk_group group, size_t capacity) {
    return sizeof(runner_state) + cuzk_buckets_bytes(group, capacity);
}

/* The time of a plan, in additions. A bucket's first point is free and its fold takes two, with worse locality. Each
 * bit of a window costs a few inversions, and buckets that outgrow a core's share of the cache slow all additions. */
static double plan_time(const sum_plan *plan, const cuzk_bases *bases, const cuzk_multipliers *multipliers) {
    const unsigned narrow = multipliers->bits / plan->windows, wider = multipliers->bits % plan->windows;
    const double buckets = (double)bucket_count(multipliers, narrow) * (1 + (double)wider / plan->windows);
    const double job = (double)bases->count / plan->stripes + 1.5 * buckets + 60.0 * narrow;
    const bool cached = buckets * (double)cuzk_point_bytes(bases->group) < 8.0 * CUZK_MIB;
    return (double)cuzk_div_up(plan->windows * plan->stripes, plan->runners) * job * (cached ? 1 : 1.1);
}

static sum_plan best_plan(const cuzk_operation *operation, const cuzk_bases *bases,
                          const cuzk_multipliers *multipliers) {
    const unsigned bits = multipliers->bits, threads = cuzk_runner_count(operation, SIZE_MAX);
    const unsigned most_windows = multipliers->is_signed ? bits / MIN_SIGNED_WIDTH : bits;
    sum_plan best = {0};
    double best_time = INFINITY;
    for (unsigned windows = most_windows; windows >= cuzk_div_up(bits, MAX_WIDTH); windows--) {
        const size_t capacity = bucket_count(multipliers, (unsigned)cuzk_div_up(bits, windows));
        const size_t affordable = cuzk_sum_bytes(bases->count) / runner_bytes(bases->group, capacity);
        for (unsigned stripes = 1; stripes <= cuzk_min(threads, affordable); stripes++) {
            const unsigned runners = cuzk_runner_count(operation, cuzk_min(windows * stripes, affordable));
            const sum_plan plan = {windows, stripes, runners, capacity};
            const double time = plan_time(&plan, bases, multipliers);
            if (time >= best_time) continue;
            best = plan;
            best_time = time;
        }
    }
    return best;
}

static bool take_job(running_sum *sum, runner_state *runner) {
    const unsigned windows = sum->plan.windows, stripes = sum->plan.stripes, bits = sum->multipliers.bits;
    const unsigned job = atomic_fetch_add(&sum->next_job, 1), window = job % windows, stripe = job / windows;
    if (stripe >= stripes) return false;
    runner->window.first = bits * window / windows;
    runner->window.width = bits * (window + 1) / windows - runner->window.first;
    runner->next_point = sum->bases.count * stripe / stripes;
    runner->end_point = sum->bases.count * (stripe + 1) / stripes;
    runner->unfolded = bucket_count(&sum->multipliers, runner->window.width);
    return true;
}

static void fill_buckets(const running_sum *sum, runner_state *runner) {
    const size_t first = runner->next_point, count = cuzk_min(sum->unit_points, runner->end_point - first);
    const uint8_t *points = (const uint8_t *)sum->bases.points + first * cuzk_point_bytes(sum->bases.group);
    int32_t digits[UNIT_POINTS];
    sum->multipliers.read_digits(sum->multipliers.context, digits, runner->window, first, count);
    cuzk_buckets_add(runner->buckets, points, digits, count);
    runner->next_point += count;
}

static void fold_buckets(running_sum *sum, runner_state *runner) {
    const size_t end = runner->unfolded;
    runner->unfolded = end > UNIT_BUCKETS + 1 ? end - UNIT_BUCKETS : 0;
    cuzk_buckets_fold(runner->buckets, cuzk_max(runner->unfolded, 1), end);
    if (runner->unfolded) return;
    pthread_mutex_lock(&sum->sums_lock);
    cuzk_buckets_collect(runner->buckets, sum->sums + runner->window.first, runner->window.width);
    pthread_mutex_unlock(&sum->sums_lock);
}

static bool advance(void *context, unsigned index) {
    running_sum *sum = context;
    runner_state *runner = &sum->runners[index];
    if (!runner->unfolded && !take_job(sum, runner)) return false;
    if (runner->next_point < runner->end_point)
        fill_buckets(sum, runner);
    else
        fold_buckets(sum, runner);
    return true;
}

cuzk_status cuzk_sum_by_bit(const cuzk_operation *operation, cuzk_jacobian *sums, cuzk_bases bases,
                            cuzk_multipliers multipliers) {
    memset(sums, 0, multipliers.bits * sizeof *sums);
    if (bases.count == 0) return CUZK_OK;
    const sum_plan plan = best_plan(operation, &bases, &multipliers);
    const size_t bytes = plan.runners * runner_bytes(bases.group, plan.capacity);
    running_sum sum = {
        .bases = bases,
        .multipliers = multipliers,
        .plan = plan,
        .unit_points = operation->max_chunk ? cuzk_min(operation->max_chunk, UNIT_POINTS) : UNIT_POINTS,
        .runners = cuzk_pages_alloc(bytes),
        .sums_lock = PTHREAD_MUTEX_INITIALIZER,
        .sums = sums,
    };
    if (!sum.runners) return CUZK_OUT_OF_MEMORY();
    uint8_t *memory = (uint8_t *)(sum.runners + plan.runners);
    for (unsigned i = 0; i < plan.runners; i++, memory += cuzk_buckets_bytes(bases.group, plan.capacity))
        sum.runners[i].buckets = cuzk_buckets_at(memory, operation->kernels, bases.group, plan.capacity);
    const cuzk_status status = cuzk_run_slices(operation, plan.runners, advance, &sum);
    pthread_mutex_destroy(&sum.sums_lock);
    cuzk_pages_free(sum.runners, bytes);
    return status;
}

static void read_scalar_digits(const void *context, int32_t *digits, cuzk_window window, size_t first, size_t count) {
    const cuzk_signed_scalar *scalars = context;
    for (size_t i = 0; i < count; i++)
        digits[i] = cuzk_signed_digit(&scalars[first + i], window.first, window.width);
}

cuzk_status cuzk_sum_multiples(const cuzk_operation *operation, cuzk_jacobian *sum, cuzk_bases bases,
                               const cuzk_signed_scalar *scalars) {
    cuzk_jacobian *by_bit = malloc(CUZK_SCALAR_BITS * sizeof *by_bit);
    if (!by_bit) return CUZK_OUT_OF_MEMORY();
    const cuzk_multipliers multipliers = {CUZK_SCALAR_BITS, true, read_scalar_digits, scalars};
    const cuzk_status status = cuzk_sum_by_bit(operation, by_bit, bases, multipliers);
    memset(sum, 0, sizeof *sum);
    for (unsigned bit = CUZK_SCALAR_BITS; status == CUZK_OK && bit-- > 0;) {
        cuzk_jacobian_double(bases.group, sum);
        cuzk_jacobian_add(bases.group, sum, &by_bit[bit]);
    }
    free(by_bit);
    return status;
}
