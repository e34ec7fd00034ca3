#include "engine/workload.h"

#include "filecoin/derived.h"
#include "filecoin/sample.h"

static cuzk_status sample_claim(const cuzk_workers *workers, cuzk_claim **claim, cuzk_circuit_id circuit) {
    cuzk_owned_request sample = {0};
    CUZK_TRY(cuzk_sample_make(workers, &sample, circuit, 1, 0));
    const cuzk_status status = cuzk_claim_decode(workers, claim, &sample.request);
    cuzk_owned_request_free(&sample);
    return status;
}

const cuzk_workload *cuzk_filecoin_workload(void) {
    static const cuzk_workload filecoin = {
        .decode = cuzk_claim_decode,
        .sample = sample_claim,
        .free = cuzk_claim_free,
        .circuit = cuzk_claim_circuit,
        .bytes = cuzk_claim_bytes,
        .inputs = cuzk_claim_inputs,
        .witness = cuzk_claim_witness,
        .compile = cuzk_circuit_compile,
        .published = cuzk_circuit_describe,
        .partitions = cuzk_claim_partitions,
        .wants_aggregate = cuzk_claim_wants_aggregate,
        .aggregate = cuzk_claim_aggregate,
        .derive = cuzk_circuit_derived_form,
    };
    return &filecoin;
}
