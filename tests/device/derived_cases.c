/* Proving with a derived key, and the butterflies that derive one. */
#include "device/known_key.h"
#include "device/random_circuit.h"
#include "r1cs/offsets.h"

#include <stdlib.h>
#include <string.h>

enum { WITNESSES = 4 };

/* A quarter of the rows keep the offsets of the witness that is all zeros, and so vanish for it. */
static cuzk_circuit *with_offsets(const cuzk_circuit *stock) {
    cuzk_circuit *derived = NULL;
    const cuzk_witness zeros = cuzk_witness_at(stock, allocate(cuzk_witness_bytes(stock), 1));
    zeros.wides[0] = CUZK_FR_ONE;
    assert_ok(cuzk_circuit_derive(&suite.run.workers, &derived, stock, &zeros));
    free(zeros.wides);
    for (uint32_t i = 0; i < stock->template_count; i++)
        for (uint32_t row = 0; row < stock->templates[i].rows; row++)
            if (random_word() % 4)
                derived->offsets->of_template[i][row] = (cuzk_row_offset){{(uint8_t)random_word(), (uint8_t)row}};
    return derived;
}

static void check_derived_key(const known_key *known, cuzk_device_options options, unsigned vram_percent,
                              cuzk_workspace_size workspace) {
    cuzk_device *device = open_device(options);
    cuzk_device_key *key = known_key_load(known, device, CUZK_LANE_MAIN, vram_percent, workspace);
    for (size_t witness = 0; key && witness < WITNESSES; witness += by_scale(3, 1, 1)) {
        cuzk_traffic traffic = {0};
        const cuzk_run run = {.workers = suite.run.workers, .traffic = &traffic};
        check_quotient_sum(known, key, &run, witness, "derived");
        expect(traffic.scalars == (uint64_t)1 << known->circuit->log_domain, "it miscounted the scalars");
        expect(traffic.zero_scalars == known->zero_rows[witness], "it miscounted the zeros");
    }
    if (key) check_all_sums(known, key, &suite.run, 2, "derived");
    device->ops->key_free(key);
    device->ops->close(device);
}

/* A GPU's transform takes one pass up to 2^10, two up to 2^18, and else three. */
void derived_keys_sum_their_rows(void **state) {
    (void)state;
    const circuit_recipe recipes[] = {{256, 3, 60}, {23, 1, 50}, {1500, 5, 98}, {9000, 13, 0}, {300000, 6, 98}};
    for (size_t i = 0; i < by_scale(1, 3, CUZK_COUNT_OF(recipes)); i++) {
        cuzk_circuit *stock = random_circuit_new(recipes[i]);
        known_key *known = known_key_new("a derived circuit", with_offsets(stock), WITNESSES);
        known_key_invent_witnesses(known);
        known_key_find_sums(known);
        check_derived_key(known, (cuzk_device_options){0}, 100, CUZK_WORKSPACE_BEST);
        check_derived_key(known, (cuzk_device_options){.max_chunk = recipes[i].rows / 3}, 40, CUZK_WORKSPACE_LEAST);
        known_key_free(known);
        cuzk_circuit_free(stock);
    }
    end_test();
}

/* Some have the identity for x or y, and some an x that equals fy or its negative. */
static void invent_pairs(cuzk_fr *logarithms, cuzk_fr *factors, size_t pairs, size_t distance) {
    for (size_t pair = 0; pair < pairs; pair++) {
        cuzk_fr *x = logarithms + cuzk_butterfly_start(distance, pair);
        factors[pair] = pair % 2 ? random_fr() : edge_scalar(pair / 2);
        x[distance] = pair % 13 == 12 ? CUZK_FR_ZERO : random_fr();
        const cuzk_fr product = cuzk_fr_mul(factors[pair], x[distance]);
        const cuzk_fr choices[] = {random_fr(), random_fr(), CUZK_FR_ZERO, product, cuzk_fr_neg(product)};
        *x = choices[pair % CUZK_COUNT_OF(choices)];
    }
}

static void check_butterflies(cuzk_device *device, size_t pairs, size_t distance) {
    cuzk_fr *logarithms = allocate(2 * pairs, sizeof *logarithms), *factors = allocate(pairs, sizeof *factors);
    invent_pairs(logarithms, factors, pairs, distance);
    blst_p1_affine *points = multiples_of_generator(CUZK_G1, logarithms, 2 * pairs);
    for (size_t pair = 0; pair < pairs; pair++) {
        cuzk_fr *x = logarithms + cuzk_butterfly_start(distance, pair);
        const cuzk_fr product = cuzk_fr_mul(factors[pair], x[distance]);
        x[distance] = cuzk_fr_sub(*x, product);
        *x = cuzk_fr_add(*x, product);
    }
    blst_p1_affine *wanted = multiples_of_generator(CUZK_G1, logarithms, 2 * pairs);
    begin_case("%zu butterflies at a distance of %zu", pairs, distance);
    if (expect_ok(device->ops->butterflies(device, &suite.run, &(cuzk_butterflies){points, factors, pairs, distance})))
        expect(memcmp(points, wanted, 2 * pairs * sizeof *points) == 0, "a point is wrong");
    free(logarithms);
    free(factors);
    free(points);
    free(wanted);
}

void derived_butterflies_match_blst(void **state) {
    (void)state;
    cuzk_device *device = open_device((cuzk_device_options){.max_chunk = 1000});
    check_butterflies(device, 1, 1);
    check_butterflies(device, 37, 37);
    check_butterflies(device, by_scale(64, 2400, 24000), 4);
    device->ops->close(device);
    end_test();
}
