#include "cli/bench/kernel.h"

#include "base/numbers.h"
#include "base/pages.h"
#include "cli/kit/bar.h"

#include <stdlib.h>

enum { RANGE = 1 << 14, MAX_REPEATS = 1000 };

static cuzk_number log_size = {.value = 20, .min = 1, .max = 28};
static cuzk_number repeats = {.value = 5, .min = 1, .max = MAX_REPEATS};

const cuzk_option cuzk_kernel_options[] = {
    {"log-size", 0, "K", cuzk_read_number, &log_size, "2^K elements [20]"},
    {"repeats", 'n', "N", cuzk_read_number, &repeats, "timed runs, after one warm-up [5]"},
    {"count", 0, "N", cuzk_read_number, &repeats, NULL},
    {0},
};

/* SplitMix64, which gives any of its outputs directly. */
static uint64_t random_word(uint64_t index) {
    uint64_t z = (index + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

cuzk_fr cuzk_random_fr(unsigned stream, uint64_t index) {
    static const uint64_t top_word_of_r = 0x73eda753299d7d48;
    const uint64_t at = ((uint64_t)stream << 48) + 4 * index;
    return (cuzk_fr){{random_word(at), random_word(at + 1), random_word(at + 2), random_word(at + 3) % top_word_of_r}};
}

typedef struct {
    const cuzk_kernel_bench *bench;
    unsigned stream;
    cuzk_fr (*part)(const cuzk_kernel_bench *bench, size_t first, size_t count);
    cuzk_fr *parts;
} range_loop;

static cuzk_status fill_range(void *context, size_t range) {
    const range_loop *loop = context;
    for (size_t i = range * RANGE; i < cuzk_min((range + 1) * RANGE, loop->bench->size); i++)
        loop->bench->scalars[i] = cuzk_random_fr(loop->stream, i);
    return CUZK_OK;
}

cuzk_status cuzk_kernel_fill(const cuzk_kernel_bench *bench, unsigned stream) {
    range_loop loop = {.bench = bench, .stream = stream};
    return cuzk_parallel(&bench->run.workers, cuzk_div_up(bench->size, RANGE), fill_range, &loop);
}

static cuzk_status sum_range(void *context, size_t range) {
    const range_loop *loop = context;
    loop->parts[range] = loop->part(loop->bench, range * RANGE, cuzk_min(RANGE, loop->bench->size - range * RANGE));
    return CUZK_OK;
}

cuzk_status cuzk_kernel_sum(const cuzk_kernel_bench *bench, cuzk_fr *sum,
                            cuzk_fr (*part)(const cuzk_kernel_bench *bench, size_t first, size_t count)) {
    const size_t ranges = cuzk_div_up(bench->size, RANGE);
    range_loop loop = {.bench = bench, .part = part, .parts = calloc(ranges, sizeof *loop.parts)};
    if (!loop.parts) return CUZK_OUT_OF_MEMORY();
    const cuzk_status status = cuzk_parallel(&bench->run.workers, ranges, sum_range, &loop);
    *sum = CUZK_FR_ZERO;
    for (size_t i = 0; i < ranges; i++)
        *sum = cuzk_fr_add(*sum, loop.parts[i]);
    free(loop.parts);
    return status;
}

static cuzk_status repeat(cuzk_report *report, cuzk_kernel_bench *bench,
                          cuzk_status (*once)(cuzk_kernel_bench *bench, double *seconds)) {
    double seconds[1 + MAX_REPEATS];
    cuzk_bar_start("Timing", 1 + repeats.value);
    for (size_t i = 0; i <= repeats.value; i++, cuzk_bar_step())
        CUZK_TRY(once(bench, &seconds[i]));
    cuzk_bar_stop();
    cuzk_report_text(report, "device", bench->device->name);
    cuzk_report_count(report, "log_size", bench->log_size);
    cuzk_report_spread(report, "seconds", seconds + 1, repeats.value);
    cuzk_report_count(report, "verified", repeats.value);
    return CUZK_OK;
}

cuzk_status cuzk_kernel_measure(cuzk_report *report, void *state, cuzk_status (*prepare)(cuzk_kernel_bench *bench),
                                cuzk_status (*once)(cuzk_kernel_bench *bench, double *seconds)) {
    cuzk_host host;
    cuzk_status status = cuzk_host_open_with_device(&host);
    cuzk_kernel_bench bench = {.device = host.devices.at[0],
                               .run = {.workers = host.workers},
                               .log_size = (unsigned)log_size.value,
                               .size = (size_t)1 << log_size.value,
                               .state = state};
    bench.scalars = cuzk_pages_alloc(bench.size * sizeof(cuzk_fr));
    if (status == CUZK_OK && !bench.scalars) status = CUZK_OUT_OF_MEMORY();
    cuzk_bar_start("Making inputs", 0);
    if (status == CUZK_OK) status = prepare(&bench);
    if (status == CUZK_OK) status = repeat(report, &bench, once);
    cuzk_pages_free(bench.scalars, bench.size * sizeof(cuzk_fr));
    cuzk_host_close(&host);
    return status;
}
