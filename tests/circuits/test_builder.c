/* The builder, the replay and the row check, on the toy circuit. */
#include "r1cs/builder.h"
#include "r1cs/rows.h"
#include "support/check.h"
#include "support/toy_circuit.h"

#include <stdlib.h>

static const cuzk_workers alone = {0};

static uint32_t first_broken(const cuzk_circuit *circuit, const cuzk_witness *witness) {
    uint32_t row = 0;
    assert_ok(cuzk_first_broken_row(&alone, &row, circuit, witness));
    return row;
}

static void toy_witnesses_satisfy_every_row(void **state) {
    (void)state;
    const toy_size sizes[] = {{0, 0, 0}, {1, 0, 0}, {3, 1, 0}, {2, 0, 2}, {40, 12, 2}};
    for (size_t i = 0; i < CUZK_COUNT_OF(sizes); i++) {
        cuzk_circuit *circuit;
        cuzk_witness witness;
        assert_ok(toy_circuit_new(&circuit, sizes[i]));
        assert_ok(toy_witness_new(&witness, circuit, i));
        if (!sizes[i].mixes) assert_int_equal(circuit->rows, 15 + sizes[i].placements * (8 + 311 * sizes[i].hashes));
        assert_int_equal(first_broken(circuit, &witness), CUZK_NO_ROW);
        free(witness.wides);
        cuzk_circuit_free(circuit);
    }
}

static void skipped_bit_slots_are_cleared(void **state) {
    (void)state;
    cuzk_circuit *circuit;
    cuzk_witness witness;
    assert_ok(toy_circuit_new(&circuit, (toy_size){5, 2, 0}));
    assert_ok(toy_witness_new(&witness, circuit, 1));
    const uint64_t *owned = circuit->density[CUZK_QUERY_L][CUZK_SLOTS_BIT].bitmap;
    for (uint32_t i = 0; i < circuit->slots[CUZK_SLOTS_BIT] / 64; i++)
        assert_int_equal(witness.bits[i] & ~owned[i], 0);
    free(witness.wides);
    cuzk_circuit_free(circuit);
}

static void any_spoilt_variable_breaks_a_row_of_its_placement(void **state) {
    (void)state;
    cuzk_circuit *circuit;
    cuzk_witness witness;
    assert_ok(toy_circuit_new(&circuit, (toy_size){2, 2, 1}));
    assert_ok(toy_witness_new(&witness, circuit, 7));
    const cuzk_placement *last = &circuit->placements[2];
    const cuzk_template *template = &circuit->templates[last->template_index];
    for (uint32_t slot = last->bit; slot < last->bit + template->bits; slot++) {
        witness.bits[slot / 64] ^= (uint64_t)1 << slot % 64;
        assert_in_range(first_broken(circuit, &witness), last->row, last->row + template->rows - 1);
        witness.bits[slot / 64] ^= (uint64_t)1 << slot % 64;
    }
    for (uint32_t slot = last->wide; slot < last->wide + template->wides; slot++) {
        witness.wides[slot] = cuzk_fr_add(witness.wides[slot], CUZK_FR_ONE);
        assert_in_range(first_broken(circuit, &witness), last->row, last->row + template->rows - 1);
        witness.wides[slot] = cuzk_fr_sub(witness.wides[slot], CUZK_FR_ONE);
    }
    free(witness.wides);
    cuzk_circuit_free(circuit);
}

static void threads_find_the_first_of_many_broken_rows(void **state) {
    (void)state;
    cuzk_circuit *circuit;
    cuzk_witness witness;
    cuzk_workers workers = {0};
    assert_ok(cuzk_pool_new(&workers.pool, 4));
    assert_ok(toy_circuit_new(&circuit, (toy_size){100, 12, 0}));
    assert_ok(toy_witness_new(&witness, circuit, 7));
    for (uint32_t p = 30; p <= 100; p++)
        witness.wides[circuit->placements[p].input] = CUZK_FR_ZERO;
    uint32_t row = 0;
    assert_ok(cuzk_first_broken_row(&workers, &row, circuit, &witness));
    assert_int_equal(row, circuit->placements[30].row);
    free(witness.wides);
    cuzk_circuit_free(circuit);
    cuzk_pool_free(workers.pool);
}

static void terms_that_cancel_have_no_density(void **state) {
    (void)state;
    cuzk_builder *builder;
    assert_ok(cuzk_builder_new(&builder));
    cuzk_begin_template(builder);
    const cuzk_ref cancelled = cuzk_new_wide(builder), doubled = cuzk_new_wide(builder);
    for (int sign = -1; sign <= 1; sign += 2) {
        cuzk_add(builder, CUZK_MATRIX_B, cancelled, sign);
        cuzk_add(builder, CUZK_MATRIX_B, doubled, 1);
    }
    cuzk_end_row(builder);
    cuzk_place(builder, cuzk_end_template(builder), NULL);
    cuzk_circuit *circuit;
    assert_ok(cuzk_builder_finish(builder, &circuit));
    const cuzk_matrix *b = &circuit->templates[0].matrices[CUZK_MATRIX_B];
    assert_int_equal(b->row_start[1], 1);
    assert_true(cuzk_fr_equal(circuit->coefficients[b->terms[0].coefficient], cuzk_fr_from_u64(2)));
    assert_int_equal(circuit->density[CUZK_QUERY_B][CUZK_SLOTS_WIDE].bitmap[0], 1 << 2);
    cuzk_circuit_free(circuit);
}

static void a_failure_lasts_until_the_finish(void **state) {
    (void)state;
    cuzk_builder *builder;
    assert_ok(cuzk_builder_new(&builder));
    for (unsigned terms = 1000; terms < 10000; terms *= 3) {
        cuzk_begin_template(builder);
        for (unsigned i = 0; i < terms; i++)
            cuzk_add(builder, CUZK_MATRIX_A, cuzk_new_wide(builder), 1);
        cuzk_end_row(builder);
        cuzk_place(builder, cuzk_end_template(builder), NULL);
    }
    cuzk_circuit *circuit;
    assert_fails(cuzk_builder_finish(builder, &circuit), CUZK_ERR_INTERNAL, "too many terms in a row");
    assert_null(circuit);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(toy_witnesses_satisfy_every_row),
        cmocka_unit_test(skipped_bit_slots_are_cleared),
        cmocka_unit_test(any_spoilt_variable_breaks_a_row_of_its_placement),
        cmocka_unit_test(threads_find_the_first_of_many_broken_rows),
        cmocka_unit_test(terms_that_cancel_have_no_density),
        cmocka_unit_test(a_failure_lasts_until_the_finish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
