#include "support/toy_circuit.h"

#include "r1cs/gadgets/poseidon.h"
#include "r1cs/gadgets/wides.h"
#include "r1cs/gadgets/words.h"
#include "r1cs/offsets.h"
#include "r1cs/replay.h"

#include <stdlib.h>
#include <string.h>

enum { HEAD_BITS = 11, SLICE_BITS = 4, OUTSIDE_WIDE = SLICE_BITS, OUTSIDE_COUNT };

typedef struct {
    cuzk_fr value;
    uint32_t number;
} toy_advice;

#define VALUE CUZK_ADDRESS(0, toy_advice, value)
#define NUMBER CUZK_ADDRESS(0, toy_advice, number)

/* Stirs a word, some of whose bits are constant or negated, and packs the result. */
static cuzk_ref mix(cuzk_builder *builder, const cuzk_bit *slice, unsigned rounds) {
    cuzk_bit bits[32];
    cuzk_bits_of_advice(builder, bits, NUMBER, 2, 24);
    for (unsigned i = 0; i < SLICE_BITS; i++) {
        bits[24 + 2 * i] = cuzk_bit_not(slice[i]);
        bits[25 + 2 * i] = cuzk_bit_constant(i % 2);
    }
    cuzk_adder adder = {0};
    for (unsigned round = 0; round < rounds; round++) {
        cuzk_release_registers(builder);
        cuzk_word words[7] = {cuzk_word_of_bits(builder, bits)};
        words[1] = cuzk_word_rotate(builder, &words[0], 7);
        words[2] = cuzk_word_shift(builder, &words[0], 3);
        words[3] = cuzk_word_xor(builder, &words[1], &words[2]);
        words[4] = cuzk_word_choose(builder, &words[0], &words[3], &words[1]);
        words[5] = cuzk_word_majority(builder, &words[0], &words[1], &words[3]);
        words[6] = cuzk_word_constant(builder, 0x9e3779b9 * (round + 1));
        const cuzk_word sum = cuzk_word_sum(builder, &adder, words, 7);
        memcpy(bits, sum.bits, sizeof bits);
    }
    cuzk_adder_flush(builder, &adder);
    return cuzk_pack(builder, bits, 32);
}

static uint32_t body_template(cuzk_builder *builder, toy_size size) {
    cuzk_begin_template(builder);
    cuzk_bit bits[SLICE_BITS + 2];
    for (unsigned i = 0; i < SLICE_BITS; i++)
        bits[i] = cuzk_bit_of(cuzk_outside(builder, i));
    const cuzk_ref shared = cuzk_outside(builder, OUTSIDE_WIDE), own = cuzk_public_advice(builder, VALUE);
    cuzk_bits_of_advice(builder, bits + SLICE_BITS, NUMBER, 0, 2);
    cuzk_ref value = cuzk_product(builder, cuzk_select(builder, bits[0].variable, own, shared), shared);
    if (size.mixes) value = cuzk_product(builder, value, mix(builder, bits, size.mixes));
    for (unsigned i = 0; i < size.hashes; i++)
        value = cuzk_poseidon_pair(builder, CUZK_POSEIDON_2, value, own);
    cuzk_pack_input(builder, bits, CUZK_COUNT_OF(bits));
    return cuzk_end_template(builder);
}

cuzk_status toy_circuit_new(cuzk_circuit **circuit, toy_size size) {
    cuzk_builder *builder;
    CUZK_TRY(cuzk_builder_new(&builder));
    cuzk_begin_template(builder);
    const cuzk_ref value = cuzk_public_advice(builder, VALUE);
    cuzk_bit bits[HEAD_BITS];
    cuzk_bits_of_advice(builder, bits, NUMBER, 0, HEAD_BITS);
    const cuzk_ref square = cuzk_product(builder, value, value);
    const uint32_t head = cuzk_place(builder, cuzk_end_template(builder), NULL);

    const uint32_t body = body_template(builder, size);
    for (unsigned p = 0; p < size.placements; p++) {
        cuzk_ref outside[OUTSIDE_COUNT];
        for (unsigned i = 0; i < SLICE_BITS; i++)
            outside[i] = cuzk_placed(builder, head, bits[(p + 3 * i) % HEAD_BITS].variable);
        outside[OUTSIDE_WIDE] = cuzk_placed(builder, head, p % 2 ? square : value);
        cuzk_place(builder, body, outside);
    }
    return cuzk_builder_finish(builder, circuit);
}

cuzk_status toy_witness_fill(const cuzk_witness *witness, const cuzk_circuit *circuit, uint64_t seed) {
    witness->wides[0] = CUZK_FR_ONE;
    for (uint32_t p = 0; p < circuit->placement_count; p++) {
        const cuzk_fr value = cuzk_poseidon_hash2(CUZK_POSEIDON_2, cuzk_fr_from_u64(seed), cuzk_fr_from_u64(p));
        const toy_advice record = {value, (uint32_t)value.l[0]};
        cuzk_replay_step step = {.advice = {{&record}}};
        cuzk_replay_together(witness, circuit, p, &step, 1);
        if (step.fault) return CUZK_FAIL(CUZK_ERR_INTERNAL, "%s", step.fault);
    }
    return CUZK_OK;
}

cuzk_status toy_witness_new(cuzk_witness *witness, const cuzk_circuit *circuit, uint64_t seed) {
    void *memory = malloc(cuzk_witness_bytes(circuit));
    if (!memory) return CUZK_OUT_OF_MEMORY();
    memset(memory, 0xa5, cuzk_witness_bytes(circuit));
    *witness = cuzk_witness_at(circuit, memory);
    return toy_witness_fill(witness, circuit, seed);
}

cuzk_status toy_circuit_derive(const cuzk_workers *workers, cuzk_circuit **derived, const cuzk_circuit *stock) {
    cuzk_witness witness;
    CUZK_TRY(toy_witness_new(&witness, stock, 1));
    const cuzk_status status = cuzk_circuit_derive(workers, derived, stock, &witness);
    free(witness.wides);
    return status;
}
