/* A load of samples on a daemon. */
#include "cli/bench/bench.h"
#include "cli/kit/files.h"

static cuzk_status verify_circuit(const cuzk_bench *bench, cuzk_circuit_id circuit) {
    const cuzk_workers *workers = &bench->host.workers;
    cuzk_vk *vk = NULL;
    CUZK_TRY(cuzk_vk_load(workers, &vk, bench->host.config->params_dir, circuit));
    cuzk_status status = cuzk_load_verify(workers, &bench->timed, circuit, vk);
    if (status == CUZK_OK && bench->keep) status = cuzk_vk_keep(workers, vk, bench->keep, circuit);
    cuzk_vk_free(vk);
    return status;
}

static cuzk_status report_circuits(const cuzk_bench *bench) {
    cuzk_report_list(bench->report, "circuits");
    for (size_t i = 0; i < bench->warm_up.count; i++) {
        const cuzk_circuit_id *circuit = &bench->warm_up.jobs[i].circuit;
        cuzk_report_object(bench->report, NULL);
        cuzk_report_text(bench->report, "circuit", cuzk_circuit_describe(*circuit)->name);
        CUZK_TRY(cuzk_load_report_latency(bench->report, "latency_seconds", &bench->timed, circuit));
        cuzk_report_close(bench->report);
    }
    cuzk_report_close(bench->report);
    return CUZK_OK;
}

cuzk_status cuzk_bench_daemon(cuzk_bench *bench, const char *address) {
    const cuzk_prover prover = {.address = address};
    cuzk_settings_warn_unused("srs.param_cache");
    CUZK_TRY(cuzk_load_run(&bench->warm_up, &prover, "Warming up", 1));
    cuzk_report_text(bench->report, "address", address);
    cuzk_report_real(bench->report, "warm_up_seconds", bench->warm_up.seconds);
    cuzk_report_count(bench->report, "concurrency", bench->concurrency);
    const cuzk_status status = cuzk_load_run(&bench->timed, &prover, "Proving", bench->concurrency);
    CUZK_TRY(cuzk_load_report(bench->report, &bench->timed, &prover));
    CUZK_TRY(report_circuits(bench));
    CUZK_TRY(status);

    if (bench->keep) CUZK_TRY(cuzk_load_keep(&bench->timed, bench->keep));
    const bool has_keys = cuzk_setting_given("srs.param_cache");
    for (size_t i = 0; has_keys && i < bench->warm_up.count; i++)
        CUZK_TRY(verify_circuit(bench, bench->warm_up.jobs[i].circuit));
    cuzk_report_count(bench->report, "verified", has_keys ? bench->timed.count : 0);
    return CUZK_OK;
}
