#include "base/pages.h"
#include "cli/kit/bar.h"
#include "cli/kit/command.h"
#include "cli/kit/files.h"
#include "cli/kit/settings.h"
#include "r1cs/rows.h"
#include "r1cs/shape.h"

static cuzk_number only_partition = {.max = CUZK_MAX_CLAIM_PARTITIONS};

static const cuzk_option options[] = {
    {"partition", 0, "K", cuzk_read_number, &only_partition,
     "check that one alone, and print its witness's fingerprint"},
    {0},
};

typedef struct {
    cuzk_host host;
    cuzk_claim *claim;
    cuzk_circuit *circuit;
    void *memory;
    bool refused; /* the failure is the request's fault, and so is the answer */
    unsigned partition;
    uint32_t broken_row;
    cuzk_fingerprint fingerprint;
} inspection;

static cuzk_status blame_request(inspection *it, cuzk_status status) {
    it->refused = status == CUZK_ERR_INPUT;
    return status;
}

static cuzk_status check_partition(inspection *it) {
    const cuzk_workers *workers = &it->host.workers;
    const cuzk_witness witness = cuzk_witness_at(it->circuit, it->memory);
    const cuzk_status built = cuzk_claim_witness(workers, &witness, it->circuit, it->claim, it->partition);
    if (built != CUZK_OK && built != CUZK_ERR_INPUT) return built;
    CUZK_TRY(cuzk_first_broken_row(workers, &it->broken_row, it->circuit, &witness));
    if (it->broken_row != CUZK_NO_ROW)
        return blame_request(it, CUZK_FAIL(CUZK_ERR_INPUT, "%s%sthe first broken row of partition %u is %u",
                                           built == CUZK_OK ? "" : cuzk_error_message(), built == CUZK_OK ? "" : "; ",
                                           it->partition, it->broken_row));
    CUZK_TRY(blame_request(it, built));
    return only_partition.given ? cuzk_aux_fingerprint(workers, &it->fingerprint, it->circuit, &witness) : CUZK_OK;
}

static cuzk_status inspect(inspection *it, const cuzk_request *request) {
    CUZK_TRY(blame_request(it, cuzk_claim_decode(&it->host.workers, &it->claim, request)));
    const unsigned partitions = cuzk_claim_partitions(it->claim);
    const unsigned first = (unsigned)only_partition.value, count = only_partition.given ? 1 : partitions;
    if (first >= partitions)
        return CUZK_FAIL(CUZK_ERR_INPUT, "--partition: the last of %s is %u",
                         cuzk_circuit_describe(cuzk_claim_circuit(it->claim))->name, partitions - 1);
    cuzk_bar_start("Checking", count);
    CUZK_TRY(cuzk_circuit_compile(&it->circuit, cuzk_claim_circuit(it->claim)));
    it->memory = cuzk_pages_alloc(cuzk_witness_bytes(it->circuit));
    if (!it->memory) return CUZK_OUT_OF_MEMORY();
    for (it->partition = first; it->partition < first + count; it->partition++, cuzk_bar_step())
        CUZK_TRY(check_partition(it));
    return CUZK_OK;
}

static void report_findings(cuzk_report *report, const inspection *it) {
    cuzk_report_verdict(report, it->refused ? cuzk_error_message() : NULL);
    if (*it->fingerprint.hex) cuzk_report_text(report, "aux_fingerprint", it->fingerprint.hex);
    if (!cuzk_report_is_json(report) || !it->claim) return;
    cuzk_report_text(report, "circuit", cuzk_circuit_describe(cuzk_claim_circuit(it->claim))->name);
    if (it->refused) cuzk_report_count(report, "partition", it->partition);
    if (it->broken_row != CUZK_NO_ROW) cuzk_report_count(report, "first_broken_row", it->broken_row);
}

static cuzk_status run(cuzk_invocation *call) {
    inspection it = {.broken_row = CUZK_NO_ROW};
    cuzk_owned_request request = {0};
    cuzk_status status = cuzk_host_open(&it.host);
    if (status == CUZK_OK) status = cuzk_request_load(&request, call->operands[0]);
    if (status == CUZK_OK) status = inspect(&it, &request.request);
    cuzk_bar_stop();
    if (status == CUZK_OK || it.refused) report_findings(call->report, &it);
    call->answer_is_no = it.refused;
    if (it.memory) cuzk_pages_free(it.memory, cuzk_witness_bytes(it.circuit));
    cuzk_circuit_free(it.circuit);
    cuzk_claim_free(it.claim);
    cuzk_owned_request_free(&request);
    cuzk_host_close(&it.host);
    return it.refused ? CUZK_OK : status;
}

const cuzk_command cuzk_command_check = {
    .name = "check",
    .usage = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Say whether a request can be proved, or what is wrong with it",
    .details = "It needs no keys. The exit status is 0 if it can, 1 if it cannot and 2 for an error.",
    .example = "cuzk check c1.json --miner-id 1000",
    .reports = true,
    .options = {options, cuzk_request_options, cuzk_cpu_options},
    .run = run,
};
