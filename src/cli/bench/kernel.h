/* What the benchmarks of single kernels share: options, random inputs, long sums for the checks, and the timing loop.
 */
#ifndef CUZK_CLI_BENCH_KERNEL_H
#define CUZK_CLI_BENCH_KERNEL_H

#include "cli/kit/report.h"
#include "cli/kit/settings.h"

extern const cuzk_option cuzk_kernel_options[]; /* --log-size and --repeats */

typedef struct {
    cuzk_device *device;
    cuzk_run run;
    unsigned log_size;
    size_t size;
    cuzk_fr *scalars; /* `size` of them */
    void *state;      /* the kernel's own */
} cuzk_kernel_bench;

/* `once` runs the kernel and checks its result. */
cuzk_status cuzk_kernel_measure(cuzk_report *report, void *state, cuzk_status (*prepare)(cuzk_kernel_bench *bench),
                                cuzk_status (*once)(cuzk_kernel_bench *bench, double *seconds));

/* Element `index` of an endless list of evenly spread field elements. Each stream is another list. */
cuzk_fr cuzk_random_fr(unsigned stream, uint64_t index);

cuzk_status cuzk_kernel_fill(const cuzk_kernel_bench *bench, unsigned stream);

/* Adds up part(bench, first, count) over ranges that cover the size, in parallel. */
cuzk_status cuzk_kernel_sum(const cuzk_kernel_bench *bench, cuzk_fr *sum,
                            cuzk_fr (*part)(const cuzk_kernel_bench *bench, size_t first, size_t count));

#endif
