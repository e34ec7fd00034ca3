/* The CPU's part of a proof, with no engine: decoding and witnesses. */
#include "base/clock.h"
#include "base/limits.h"
#include "base/pages.h"
#include "cli/bench/bench.h"
#include "cli/kit/bar.h"
#include "filecoin/claim.h"

#include <string.h>

typedef struct {
    const cuzk_workers *workers;
    cuzk_circuit *circuit;
    void *memory;
    double compile_seconds, decode_seconds, witness_seconds, witness_core_seconds;
} workbench;

static double core_seconds_used(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

static cuzk_status open_workbench(workbench *work, const cuzk_bench *bench) {
    *work = (workbench){.workers = &bench->host.workers};
    const double start = cuzk_now();
    CUZK_TRY(cuzk_circuit_compile(&work->circuit, bench->timed.jobs[0].circuit));
    work->compile_seconds = cuzk_now() - start;
    work->memory = cuzk_pages_alloc(cuzk_witness_bytes(work->circuit));
    if (!work->memory) return CUZK_OUT_OF_MEMORY();
    memset(work->memory, 0, cuzk_witness_bytes(work->circuit)); /* as in the engine's pool, the pages are there */
    return CUZK_OK;
}

static void close_workbench(workbench *work) {
    if (work->memory) cuzk_pages_free(work->memory, cuzk_witness_bytes(work->circuit));
    cuzk_circuit_free(work->circuit);
}

static cuzk_status build(workbench *work, const cuzk_load_job *job, unsigned partitions) {
    const cuzk_witness witness = cuzk_witness_at(work->circuit, work->memory);
    cuzk_claim *claim = NULL;
    const double start = cuzk_now();
    CUZK_TRY(cuzk_claim_decode(work->workers, &claim, &job->owned.request));
    const double decoded = cuzk_now(), cores_before = core_seconds_used();
    cuzk_status status = CUZK_OK;
    for (unsigned i = 0; status == CUZK_OK && i < partitions; i++, cuzk_bar_step())
        status = cuzk_claim_witness(work->workers, &witness, work->circuit, claim, i);
    work->witness_core_seconds += core_seconds_used() - cores_before;
    work->witness_seconds += cuzk_now() - decoded;
    work->decode_seconds += decoded - start;
    cuzk_claim_free(claim);
    return status;
}

cuzk_status cuzk_bench_witness_cost(const cuzk_bench *bench, double *core_seconds) {
    workbench work;
    cuzk_bar_start("Timing a witness", 0);
    cuzk_status status = open_workbench(&work, bench);
    if (status == CUZK_OK) status = build(&work, &bench->timed.jobs[0], 1);
    cuzk_bar_stop();
    *core_seconds = work.witness_core_seconds;
    close_workbench(&work);
    return status;
}

static cuzk_status time_witnesses(workbench *work, const cuzk_bench *bench) {
    const unsigned partitions = cuzk_circuit_describe(bench->timed.jobs[0].circuit)->partitions;
    const size_t count = bench->timed.count;
    CUZK_TRY(build(work, &bench->warm_up.jobs[0], 1));
    work->decode_seconds = work->witness_seconds = work->witness_core_seconds = 0;
    cuzk_bar_start("Building witnesses", count * partitions);
    for (size_t i = 0; i < count; i++)
        CUZK_TRY(build(work, &bench->timed.jobs[i], partitions));
    cuzk_bar_stop();

    cuzk_report *report = bench->report;
    cuzk_report_count(report, "count", count);
    cuzk_report_real(report, "compile_seconds", work->compile_seconds);
    cuzk_report_real(report, "seconds_per_proof", (work->decode_seconds + work->witness_seconds) / (double)count);
    cuzk_report_object(report, "stage_seconds");
    cuzk_report_real(report, cuzk_stage_name(CUZK_STAGE_DECODE), work->decode_seconds / (double)count);
    cuzk_report_real(report, cuzk_stage_name(CUZK_STAGE_WITNESS), work->witness_seconds / (double)count);
    cuzk_report_close(report);
    cuzk_report_real(report, "witness_core_seconds_per_partition",
                     work->witness_core_seconds / (double)(count * partitions));
    cuzk_report_bytes(report, "witness_bytes", cuzk_witness_bytes(work->circuit));
    cuzk_report_bytes(report, "circuit_bytes", cuzk_circuit_bytes(work->circuit));
    cuzk_report_bytes(report, "peak_ram_bytes", cuzk_peak_rss_bytes());
    cuzk_report_bytes(report, "peak_vram_bytes", 0);
    return CUZK_OK;
}

cuzk_status cuzk_bench_witnesses(const cuzk_bench *bench) {
    workbench work;
    cuzk_bar_start("Compiling the circuit", 0);
    cuzk_status status = open_workbench(&work, bench);
    if (status == CUZK_OK) status = time_witnesses(&work, bench);
    close_workbench(&work);
    return status;
}
