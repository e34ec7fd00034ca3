/* The time of a non-interactive PoRep, against that of an interactive one. No true sample can be made without sealing,
 * so an interactive sample's partitions are repeated, each proved afresh, and aggregated. */
#include "base/limits.h"
#include "cli/bench/bench.h"
#include "cli/kit/bar.h"
#include "engine/workload.h"
#include "filecoin/stand_in.h"

static cuzk_status decode(const cuzk_workers *workers, cuzk_claim **claim, const cuzk_request *request) {
    const bool stands_in =
        request->proof_kind == CUZK_KIND_POREP && request->registered_proof >= cuzk_stand_in_seal_type(CUZK_SIZE_2K);
    return stands_in ? cuzk_stand_in_decode(workers, claim, request) : cuzk_claim_decode(workers, claim, request);
}

const cuzk_workload *cuzk_bench_stand_in_workload(void) {
    static cuzk_workload workload;
    workload = *cuzk_filecoin_workload();
    workload.decode = decode;
    return &workload;
}

static cuzk_status prove_alone(const cuzk_prover *prover, cuzk_outcome *outcome, cuzk_request request) {
    char id[CUZK_LOAD_ID_BYTES];
    cuzk_load_new_id(id);
    request.request_id = id;
    return cuzk_prover_prove(prover, outcome, &request);
}

static void report_times(cuzk_report *report, const cuzk_prover *prover, double interactive_seconds,
                         const cuzk_outcome *outcome) {
    cuzk_report_object(report, "non_interactive");
    cuzk_report_text(report, "stand_in",
                     "an interactive sample's partitions, repeated; see 'cuzk bench decode' for decoding");
    cuzk_report_count(report, "proof_bytes", outcome->proof_bytes);
    cuzk_report_real(report, "seconds", outcome->timings.seconds);
    cuzk_report_real(report, "interactive_seconds", interactive_seconds);
    cuzk_report_real(report, "ratio", outcome->timings.seconds / interactive_seconds);
    cuzk_prover_report_stages(prover, report, &outcome->timings, 1);
}

cuzk_status cuzk_bench_non_interactive(const cuzk_bench *bench, const cuzk_prover *prover) {
    const cuzk_load_job *sample = &bench->timed.jobs[0];
    cuzk_request request = sample->owned.request;
    cuzk_outcome outcome;
    cuzk_bar_start("Proving a stand-in for a non-interactive PoRep", 0);
    CUZK_TRY(prove_alone(prover, &outcome, request));
    const double interactive_seconds = outcome.timings.seconds;
    request.registered_proof = cuzk_stand_in_seal_type(sample->circuit.size);
    CUZK_TRY(prove_alone(prover, &outcome, request));
    cuzk_bar_stop();

    uint64_t resident = 0;
    CUZK_TRY(cuzk_bench_resident_bytes(&resident));
    report_times(bench->report, prover, interactive_seconds, &outcome);
    cuzk_report_bytes(bench->report, "resident_ram_bytes", resident);
    cuzk_report_bytes(bench->report, "peak_ram_bytes", cuzk_peak_rss_bytes());
    cuzk_report_close(bench->report);
    return CUZK_OK;
}
