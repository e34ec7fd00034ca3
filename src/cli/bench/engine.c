/* Throughput and memory of an engine in this process. */
#include "base/clock.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/numbers.h"
#include "cli/bench/bench.h"
#include "cli/kit/bar.h"
#include "cli/kit/files.h"

#include <stdlib.h>
#include <unistd.h>

cuzk_status cuzk_device_totals_read(cuzk_device_totals *totals, cuzk_engine *engine) {
    cuzk_snapshot *snapshot = NULL;
    CUZK_TRY(cuzk_engine_snapshot(engine, &snapshot));
    *totals = (cuzk_device_totals){
        .time = snapshot->uptime_seconds, .scalars = snapshot->scalars, .zero_scalars = snapshot->zero_scalars};
    for (unsigned i = 0; i < snapshot->key_count; i++)
        totals->derived |= snapshot->keys[i].derived;
    for (const cuzk_device_view *at = snapshot->devices; at < snapshot->devices + snapshot->device_count; at++) {
        totals->busy_seconds += at->busy_seconds / snapshot->device_count;
        totals->peak_vram_bytes = cuzk_max(totals->peak_vram_bytes, at->vram_peak_bytes);
        totals->proving += at->proving;
        totals->used += at->partitions_proved > 0;
    }
    free(snapshot);
    return CUZK_OK;
}

static cuzk_status load_key(const cuzk_bench *bench, const cuzk_prover *prover, cuzk_vk **vk) {
    const cuzk_circuit_id circuit = bench->timed.jobs[0].circuit;
    const bool made = bench->host.config->engine.dev_keys;
    cuzk_bar_start(made ? "Making keys" : "Loading the key", 0);
    if (bench->winning_arrivals) /* first, as in the daemon, so that the large key is planned around it */
        CUZK_TRY(cuzk_engine_load(prover->engine, (cuzk_circuit_id){CUZK_KIND_WINNING_POST, circuit.size}));
    const double start = cuzk_now();
    CUZK_TRY(cuzk_engine_load(prover->engine, circuit));
    const double seconds = cuzk_now() - start;
    cuzk_bar_stop();
    cuzk_report_real(bench->report, made ? "setup_seconds" : "key_load_seconds", seconds);
    CUZK_TRY(cuzk_prover_vk(prover, vk, circuit));
    return bench->keep ? cuzk_vk_keep(&bench->host.workers, *vk, bench->keep, circuit) : CUZK_OK;
}

cuzk_status cuzk_bench_resident_bytes(uint64_t *bytes) {
    uint8_t *text = NULL;
    size_t length = 0;
    char *resident_pages = NULL;
    CUZK_TRY(cuzk_file_read(&text, &length, "/proc/self/statm", CUZK_MIB));
    strtoull((char *)text, &resident_pages, 10);
    *bytes = strtoull(resident_pages, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
    free(text);
    return CUZK_OK;
}

static cuzk_status report_memory(cuzk_report *report, cuzk_engine *engine, uint64_t peak_vram_bytes) {
    uint64_t resident = 0, key_vram = 0, key_host = 0, key_disk = 0;
    cuzk_snapshot *snapshot = NULL;
    CUZK_TRY(cuzk_bench_resident_bytes(&resident));
    CUZK_TRY(cuzk_engine_snapshot(engine, &snapshot));
    for (unsigned i = 0; i < snapshot->key_count; i++) {
        key_vram += snapshot->keys[i].vram_bytes;
        key_host += snapshot->keys[i].host_bytes;
        key_disk += snapshot->keys[i].disk_bytes;
    }
    cuzk_report_count(report, "batches", snapshot->batches);
    cuzk_report_count(report, "retries", snapshot->retries);
    cuzk_report_bytes(report, "key_vram_bytes", key_vram);
    cuzk_report_bytes(report, "key_host_bytes", key_host);
    cuzk_report_bytes(report, "key_disk_bytes", key_disk);
    cuzk_report_bytes(report, "resident_ram_bytes", resident);
    cuzk_report_bytes(report, "peak_ram_bytes", cuzk_peak_rss_bytes());
    cuzk_report_bytes(report, "peak_vram_bytes", peak_vram_bytes);
    free(snapshot);
    return CUZK_OK;
}

static cuzk_status time_proofs(cuzk_bench *bench, const cuzk_prover *prover, const cuzk_vk *vk) {
    cuzk_report *report = bench->report;
    cuzk_device_totals before, after;
    CUZK_TRY(cuzk_load_run(&bench->warm_up, prover, "Warming up", 1));
    cuzk_report_real(report, "warm_up_seconds", bench->warm_up.seconds);
    CUZK_TRY(cuzk_device_totals_read(&before, prover->engine));
    CUZK_TRY(cuzk_load_run(&bench->timed, prover, "Proving", bench->concurrency));
    CUZK_TRY(cuzk_device_totals_read(&after, prover->engine));

    cuzk_report_count(report, "concurrency", bench->concurrency);
    CUZK_TRY(cuzk_load_report(report, &bench->timed, prover));
    cuzk_load_report_streaming(report, &bench->timed);
    cuzk_report_text(report, "key_form", cuzk_form_name(after.derived));
    if (after.derived)
        cuzk_report_real(report, "zero_scalar_fraction",
                         (double)(after.zero_scalars - before.zero_scalars) /
                             (double)cuzk_max(after.scalars - before.scalars, 1));
    cuzk_report_real(report, "device_busy_fraction", cuzk_busy_fraction(&before, &after));
    cuzk_report_count(report, "devices_used", after.used);
    CUZK_TRY(report_memory(report, prover->engine, after.peak_vram_bytes));
    if (bench->keep) CUZK_TRY(cuzk_load_keep(&bench->timed, bench->keep));
    CUZK_TRY(cuzk_load_verify(&bench->host.workers, &bench->timed, bench->timed.jobs[0].circuit, vk));
    cuzk_report_count(report, "verified", bench->timed.count);
    return CUZK_OK;
}

cuzk_status cuzk_bench_engine(cuzk_bench *bench) {
    cuzk_config *config = bench->host.config;
    if (!cuzk_setting_given("srs.param_cache")) config->engine.dev_keys = true;
    if (bench->non_interactive) config->engine.workload = cuzk_bench_stand_in_workload();
    double core_seconds = 0;
    CUZK_TRY(cuzk_bench_witness_cost(bench, &core_seconds));
    cuzk_report_real(bench->report, "witness_core_seconds_per_partition", core_seconds);

    cuzk_prover prover;
    cuzk_vk *vk = NULL;
    cuzk_status status = cuzk_prover_start(&prover, config);
    if (status == CUZK_OK) {
        cuzk_report_text(bench->report, "device", prover.devices.at[0]->name);
        cuzk_prover_show_progress(&prover);
        status = load_key(bench, &prover, &vk);
    }
    if (status == CUZK_OK) status = time_proofs(bench, &prover, vk);
    cuzk_bar_follow(NULL, NULL);
    if (status == CUZK_OK && bench->non_interactive) status = cuzk_bench_non_interactive(bench, &prover);
    if (status == CUZK_OK && bench->cancels) status = cuzk_bench_cancels(bench, &prover);
    if (status == CUZK_OK && bench->winning_arrivals) status = cuzk_bench_winning(bench, &prover);
    cuzk_vk_free(vk);
    cuzk_prover_close(&prover);
    return status;
}
