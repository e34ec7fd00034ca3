/* Times the decoding of the largest requests that there are. */
#include "base/clock.h"
#include "cli/kit/bar.h"
#include "cli/kit/command.h"
#include "cli/kit/files.h"
#include "filecoin/request_file.h"
#include "filecoin/stand_in.h"

static const char *output;

static const cuzk_option options[] = {
    {"output", 'o', "FILE", cuzk_read_text, (void *)&output, "also save the request, to try a daemon's limits with"},
    {0},
};

static cuzk_status time_decoding(cuzk_report *report, const cuzk_request *request) {
    cuzk_claim *claim = NULL;
    cuzk_bar_start("Decoding", 0);
    const double start = cuzk_now();
    CUZK_TRY(cuzk_claim_decode(&(cuzk_workers){0}, &claim, request));
    const double seconds = cuzk_now() - start;
    cuzk_bar_stop();
    cuzk_report_text(report, "stand_in", "a non-interactive PoRep whose openings are false");
    cuzk_report_count(report, "partitions", cuzk_claim_partitions(claim));
    cuzk_report_bytes(report, "request_bytes", request->vanilla_proof.length);
    cuzk_report_bytes(report, "decoded_bytes", cuzk_claim_bytes(claim));
    cuzk_report_real(report, "seconds", seconds);
    cuzk_claim_free(claim);
    return CUZK_OK;
}

static cuzk_status run(cuzk_invocation *call) {
    cuzk_circuit_id circuit;
    cuzk_owned_request owned;
    CUZK_TRY(cuzk_circuit_parse(&circuit, call->operands[0]));
    if (circuit.kind != CUZK_KIND_POREP)
        return CUZK_FAIL(CUZK_ERR_INPUT,
                         "this is only for PoRep; 'cuzk bench CIRCUIT --witness-only' times the others");
    if (output) CUZK_TRY(cuzk_output_check(output));
    cuzk_bar_start("Making the request", 0);
    CUZK_TRY(cuzk_stand_in_request(&owned, circuit.size, 1));
    cuzk_bar_stop();
    cuzk_status status = time_decoding(call->report, &owned.request);
    if (status == CUZK_OK && output) status = cuzk_request_file_write(output, &owned.request);
    cuzk_owned_request_free(&owned);
    return status;
}

const cuzk_command cuzk_command_bench_decode = {
    .name = "bench decode",
    .usage = "CIRCUIT",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Time the decoding of a non-interactive PoRep",
    .details = "The request has the full size, but its openings are false, so it cannot be proved.",
    .example = "cuzk bench decode porep-32g",
    .reports = true,
    .options = {options},
    .run = run,
};
