#include "engine/toy_workload.h"

#include "support/toy_circuit.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { MAX_INPUTS = 8, MAX_PARTITIONS = 3 * CUZK_MAX_PARTITIONS };

typedef struct {
    cuzk_circuit_id circuit;
    uint64_t seed, quirks;
    unsigned partitions;
    cuzk_fr inputs[MAX_PARTITIONS * MAX_INPUTS];
} toy_claim;

toy_controls toy;

static const toy_size SIZE = {.placements = 1};
static cuzk_circuit *shared_circuit;

static void compile_shared(void) {
    if (toy_circuit_new(&shared_circuit, SIZE) != CUZK_OK || shared_circuit->inputs > MAX_INPUTS) abort();
}

const cuzk_circuit *toy_shared_circuit(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_shared);
    return shared_circuit;
}

static uint64_t partition_seed(const toy_claim *claim, unsigned partition) {
    return claim->seed * MAX_PARTITIONS + partition;
}

static cuzk_status make_claim(cuzk_claim **out, cuzk_circuit_id id, uint64_t seed, uint64_t quirks) {
    const cuzk_circuit *circuit = toy_shared_circuit();
    toy_claim *claim = malloc(sizeof *claim);
    if (!claim) return CUZK_OUT_OF_MEMORY();
    *claim =
        (toy_claim){.circuit = id, .seed = seed, .quirks = quirks, .partitions = cuzk_circuit_describe(id)->partitions};
    if (quirks & QUIRK_MANY_PARTITIONS) claim->partitions = claim->partitions * 5 / 2 + 1;
    const size_t count = circuit->inputs - 1;
    for (unsigned i = 0; i < claim->partitions; i++) {
        cuzk_witness witness;
        if (toy_witness_new(&witness, circuit, partition_seed(claim, i)) != CUZK_OK) abort();
        memcpy(claim->inputs + i * count, witness.wides + 1, count * sizeof(cuzk_fr));
        free(witness.wides);
    }
    toy.claims++;
    *out = (cuzk_claim *)claim;
    return CUZK_OK;
}

static cuzk_status until_cancelled(void *context) {
    const cuzk_workers *workers = context;
    return workers->cancelled(workers->context) ? CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled") : CUZK_OK;
}

static cuzk_status decode(const cuzk_workers *workers, cuzk_claim **claim, const cuzk_request *request) {
    cuzk_workers own = *workers;
    if (request->miner_id & QUIRK_SLOW_DECODE) CUZK_TRY(gate_pass(&toy.decodes, until_cancelled, &own));
    if (request->miner_id & QUIRK_UNDECODABLE) return CUZK_FAIL(CUZK_ERR_INPUT, "vanilla_proof is nonsense");
    if (request->miner_id & QUIRK_LONG_COMPLAINT) return CUZK_FAIL(CUZK_ERR_INPUT, "%0*d", TOY_LONG_COMPLAINT_BYTES, 0);
    toy.decoded++;
    const cuzk_circuit_id id = {(cuzk_kind)request->proof_kind, (cuzk_size)request->registered_proof};
    return make_claim(claim, id, request->sector_number, request->miner_id);
}

static cuzk_status sample(const cuzk_workers *workers, cuzk_claim **claim, cuzk_circuit_id id) {
    (void)workers;
    return make_claim(claim, id, 0, 0);
}

static void free_claim(cuzk_claim *claim) {
    toy.claims -= claim != NULL;
    free(claim);
}

static cuzk_circuit_id circuit_of(const cuzk_claim *claim) {
    return ((const toy_claim *)claim)->circuit;
}

static size_t bytes_of(const cuzk_claim *claim) {
    (void)claim;
    return sizeof(toy_claim);
}

static const cuzk_fr *inputs_of(const cuzk_claim *claim, unsigned partition, size_t *count) {
    *count = toy_shared_circuit()->inputs - 1;
    return ((const toy_claim *)claim)->inputs + partition * *count;
}

static cuzk_status note_niceness(void *unused, size_t index) {
    (void)unused, (void)index;
    toy.witness_niceness = getpriority(PRIO_PROCESS, 0);
    return CUZK_OK;
}

static cuzk_status build_witness(const cuzk_workers *workers, const cuzk_witness *witness, const cuzk_circuit *circuit,
                                 const cuzk_claim *opaque, unsigned partition) {
    const toy_claim *claim = (const toy_claim *)opaque;
    cuzk_workers own = *workers;
    const int building = ++toy.building;
    for (int most = toy.most_building; most < building;)
        atomic_compare_exchange_weak(&toy.most_building, &most, building);
    const cuzk_status status =
        claim->quirks & QUIRK_SLOW_WITNESS ? gate_pass(&toy.witnesses, until_cancelled, &own) : CUZK_OK;
    toy.building--;
    CUZK_TRY(status);
    if ((claim->quirks & QUIRK_BAD_OPENING) && partition + 1 == claim->partitions)
        return CUZK_FAIL(CUZK_ERR_INPUT, "an opening is wrong");
    if (claim->quirks & QUIRK_NOTES_NICENESS) CUZK_TRY(cuzk_parallel(workers, 1, note_niceness, NULL));
    const uint64_t seed = partition_seed(claim, partition) + (claim->quirks & QUIRK_OTHER_INPUTS ? 1 : 0);
    CUZK_TRY(toy_witness_fill(witness, circuit, seed));
    if (claim->quirks & QUIRK_BROKEN_ROW) witness->wides[circuit->inputs] = CUZK_FR_ONE;
    return CUZK_OK;
}

static cuzk_status compile(cuzk_circuit **circuit, cuzk_circuit_id id) {
    if (id.kind != CUZK_KIND_WINNING_POST) CUZK_TRY(gate_pass(&toy.compiles, NULL, NULL));
    return toy_circuit_new(circuit, SIZE);
}

static const cuzk_circuit_info *published(cuzk_circuit_id id) {
    return toy.published.name ? &toy.published : cuzk_circuit_describe(id);
}

static unsigned partitions_of(const cuzk_claim *claim) {
    return ((const toy_claim *)claim)->partitions;
}

static bool wants_aggregate(const cuzk_claim *claim) {
    return ((const toy_claim *)claim)->quirks & QUIRK_AGGREGATE;
}

cuzk_snarkpack_statement toy_statement(const cuzk_claim *claim, const cuzk_vk *vk) {
    cuzk_snarkpack_statement statement = {.vk = vk, .proofs = partitions_of(claim)};
    statement.inputs = inputs_of(claim, 0, &statement.input_count);
    memcpy(statement.binding, &((const toy_claim *)claim)->seed, sizeof(uint64_t));
    return statement;
}

static cuzk_status aggregate(const cuzk_workers *workers, uint8_t *bytes, const cuzk_claim *claim, const cuzk_vk *vk,
                             const cuzk_srs *srs, cuzk_bytes proofs) {
    cuzk_workers own = *workers;
    CUZK_TRY(gate_pass(&toy.aggregates, until_cancelled, &own));
    const cuzk_snarkpack_statement statement = toy_statement(claim, vk);
    return cuzk_snarkpack_prove(workers, bytes, srs, statement.binding, proofs.data, statement.proofs);
}

static cuzk_status derive(const cuzk_workers *workers, cuzk_circuit **derived, const cuzk_circuit *stock,
                          cuzk_circuit_id id) {
    (void)id;
    return toy_circuit_derive(workers, derived, stock);
}

const cuzk_workload toy_workload = {decode,          sample,        free_claim, circuit_of, bytes_of,
                                    inputs_of,       build_witness, compile,    published,  partitions_of,
                                    wants_aggregate, aggregate,     derive};
