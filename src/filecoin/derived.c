#include "filecoin/derived.h"

#include "base/pages.h"
#include "filecoin/claim.h"
#include "filecoin/sample_private.h"
#include "r1cs/offsets.h"

cuzk_status cuzk_circuit_derived_form(const cuzk_workers *workers, cuzk_circuit **derived, const cuzk_circuit *stock,
                                      cuzk_circuit_id id) {
    if (!cuzk_gains_by_deriving(id)) return cuzk_circuit_derive(workers, derived, stock, NULL);
    cuzk_owned_request sample = {0};
    cuzk_claim *claim = NULL;
    void *memory = cuzk_pages_alloc(cuzk_witness_bytes(stock));
    if (!memory) return CUZK_OUT_OF_MEMORY();
    const cuzk_witness witness = cuzk_witness_at(stock, memory);
    cuzk_sampler sampler = {workers, &sample, id, cuzk_sample_random_new("offsets", 1), id.kind == CUZK_KIND_POREP};
    cuzk_status status = cuzk_sampler_run(&sampler, 0);
    if (status == CUZK_OK) status = cuzk_claim_decode(workers, &claim, &sample.request);
    if (status == CUZK_OK) status = cuzk_claim_witness(workers, &witness, stock, claim, 0);
    if (status == CUZK_OK) status = cuzk_circuit_derive(workers, derived, stock, &witness);
    cuzk_claim_free(claim);
    cuzk_owned_request_free(&sample);
    cuzk_pages_free(memory, cuzk_witness_bytes(stock));
    return status;
}
