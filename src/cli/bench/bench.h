/* What the parts of `cuzk bench CIRCUIT` share. */
#ifndef CUZK_CLI_BENCH_BENCH_H
#define CUZK_CLI_BENCH_BENCH_H

#include "cli/bench/load.h"
#include "cli/kit/settings.h"

typedef struct {
    cuzk_host host;
    cuzk_report *report;
    cuzk_load warm_up; /* one sample for each operand */
    cuzk_load timed;
    size_t concurrency;
    const char *keep; /* may be null */

    /* For an engine in this process. */
    uint64_t winning_arrivals, cancels;
    bool non_interactive;
    double arrival_gap_seconds; /* the longest */
} cuzk_bench;

/* Times the CPU's part of the timed samples alone. */
cuzk_status cuzk_bench_witnesses(const cuzk_bench *bench);

/* The processor time of one partition's witness, for the first timed sample. */
cuzk_status cuzk_bench_witness_cost(const cuzk_bench *bench, double *core_seconds);

cuzk_status cuzk_bench_engine(cuzk_bench *bench);
cuzk_status cuzk_bench_daemon(cuzk_bench *bench, const char *address);

/* WinningPoSt's latency, idle and while the timed samples keep the queue full. Its key must be loaded. */
cuzk_status cuzk_bench_winning(const cuzk_bench *bench, const cuzk_prover *prover);

/* The time from cancelling a job that is on a device until no device is working. */
cuzk_status cuzk_bench_cancels(const cuzk_bench *bench, const cuzk_prover *prover);

/* Times the first sample alone, and then its stand-in for a non-interactive PoRep. The engine must have this workload.
 */
cuzk_status cuzk_bench_non_interactive(const cuzk_bench *bench, const cuzk_prover *prover);
const cuzk_workload *cuzk_bench_stand_in_workload(void);

/* Nothing large is allocated or freed while proving, so afterwards this is the footprint without the making of keys. */
cuzk_status cuzk_bench_resident_bytes(uint64_t *bytes);

/* The devices' totals at one moment. */
typedef struct {
    double time, busy_seconds; /* busy time is the mean over the devices */
    uint64_t peak_vram_bytes;  /* of the fullest */
    uint64_t scalars, zero_scalars;
    bool derived;           /* a key is in that form */
    unsigned proving, used; /* devices that are at work, and that have proved a partition */
} cuzk_device_totals;

cuzk_status cuzk_device_totals_read(cuzk_device_totals *totals, cuzk_engine *engine);

static inline double cuzk_busy_fraction(const cuzk_device_totals *before, const cuzk_device_totals *after) {
    return (after->busy_seconds - before->busy_seconds) / (after->time - before->time);
}

#endif
