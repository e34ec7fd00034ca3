#include "filecoin/circuits.h"

#include "r1cs/rows.h"

#include <stdlib.h>

static const struct {
    void (*build)(cuzk_builder *builder, cuzk_circuit_id id);
    cuzk_status (*fill)(const cuzk_filling *filling);
} kinds[] = {
    [CUZK_KIND_POREP] = {cuzk_porep_build, cuzk_porep_fill},
    [CUZK_KIND_SNAP] = {cuzk_snap_build, cuzk_snap_fill},
    [CUZK_KIND_WINDOW_POST] = {cuzk_post_build, cuzk_post_fill},
    [CUZK_KIND_WINNING_POST] = {cuzk_post_build, cuzk_post_fill},
};

cuzk_status cuzk_circuit_compile(cuzk_circuit **circuit, cuzk_circuit_id id) {
    *circuit = NULL;
    cuzk_builder *builder;
    CUZK_TRY(cuzk_builder_new(&builder));
    kinds[id.kind].build(builder, id);
    return cuzk_builder_finish(builder, circuit);
}

cuzk_status cuzk_fill_challenges(const cuzk_filling *filling, unsigned challenges) {
    const uint32_t count = filling->circuit->placement_count, first_challenge = count - challenges;
    CUZK_TRY(cuzk_replay(filling->workers, filling->witness, filling->circuit, filling->steps, count));
    for (uint32_t p = 0; p < count; p++) {
        const char *fault = filling->steps[p].fault;
        if (!fault) continue;
        if (p < first_challenge) return CUZK_FAIL(CUZK_ERR_INPUT, "partition %u: %s", filling->partition, fault);
        return CUZK_FAIL(CUZK_ERR_INPUT, "partition %u, challenge %u: %s", filling->partition, p - first_challenge,
                         fault);
    }
    return CUZK_OK;
}

static cuzk_status compare_inputs(const cuzk_filling *filling) {
    size_t count;
    const cuzk_fr *inputs = cuzk_claim_inputs(filling->claim, filling->partition, &count);
    for (size_t i = 0; i < count; i++)
        if (!cuzk_fr_equal(inputs[i], filling->witness->wides[1 + i]))
            return CUZK_FAIL(CUZK_ERR_INPUT,
                             "partition %u: the openings give public input %zu another value than the chain does",
                             filling->partition, 1 + i);
    return CUZK_OK;
}

cuzk_status cuzk_claim_witness(const cuzk_workers *workers, const cuzk_witness *witness, const cuzk_circuit *circuit,
                               const cuzk_claim *claim, unsigned partition) {
    const cuzk_circuit_info *info = cuzk_circuit_describe(claim->circuit);
    if (partition >= claim->partitions || circuit->inputs != claim->input_count + 1)
        return CUZK_FAIL(CUZK_ERR_INTERNAL, "the circuit is not that of partition %u of %s", partition, info->name);
    cuzk_replay_step *steps = calloc(circuit->placement_count, sizeof *steps);
    if (!steps) return CUZK_OUT_OF_MEMORY();
    const cuzk_filling filling = {workers, witness, circuit, claim, partition, steps};
    const cuzk_status status = kinds[claim->circuit.kind].fill(&filling);
    free(steps);
    return status == CUZK_OK ? compare_inputs(&filling) : status;
}

cuzk_status cuzk_claim_check(const cuzk_workers *workers, const cuzk_witness *witness, const cuzk_circuit *circuit,
                             const cuzk_claim *claim, unsigned partition) {
    const cuzk_status status = cuzk_claim_witness(workers, witness, circuit, claim, partition);
    if (status != CUZK_OK && status != CUZK_ERR_INPUT) return status;
    uint32_t row;
    CUZK_TRY(cuzk_first_broken_row(workers, &row, circuit, witness));
    if (row == CUZK_NO_ROW) return status;
    if (status == CUZK_OK)
        return CUZK_FAIL(CUZK_ERR_INTERNAL, "partition %u: the openings are sound, yet row %u is broken", partition,
                         row);
    return CUZK_FAIL(status, "%s; the first broken row is %u", cuzk_error_message(), row);
}
