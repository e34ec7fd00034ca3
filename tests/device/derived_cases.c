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

static cuzk_fr invent_factor(size_t index) {
    const cuzk_fr fourth_root = cuzk_fr_root_of_unity(2),
                  sixth_root = cuzk_fr_pow(cuzk_fr_from_u64(0xd201000000010000), 2);
    const cuzk_fr special[] = {CUZK_FR_ONE, fourth_root, cuzk_fr_neg(fourth_root), sixth_root,
                               cuzk_fr_sub(sixth_root, CUZK_FR_ONE)};
    if (index % 3 == 0) return random_fr();
    return index % 3 == 1 ? special[index / 3 % CUZK_COUNT_OF(special)] : edge_scalar(index / 3);
}

/* At the first level, some pairs have the identity on either side, and some have equal or opposite points. */
static void invent_logarithms(cuzk_fr *logarithms, const cuzk_butterflies *job) {
    const size_t columns = job->columns, count = columns << job->levels;
    for (size_t i = 0; i < count; i++)
        logarithms[i] = i % 13 == 12 ? CUZK_FR_ZERO : random_fr();
    for (size_t upper = 0; job->levels && upper < count; upper++) {
        const size_t row = upper / columns, lower = upper + columns;
        if (row % 2 || upper % 5 > 1) continue;
        cuzk_fr ratio = cuzk_fr_mul(job->twiddles[row], cuzk_fr_inverse(job->twiddles[row + 1]));
        if (job->weights)
            ratio = cuzk_fr_mul(ratio, cuzk_fr_mul(job->weights[upper], cuzk_fr_inverse(job->weights[lower])));
        logarithms[lower] = cuzk_fr_mul(logarithms[upper], upper % 5 ? cuzk_fr_neg(ratio) : ratio);
    }
}

static void run_on_logarithms(cuzk_fr *values, const cuzk_butterflies *job) {
    const size_t count = job->columns << job->levels;
    for (size_t i = 0; job->weights && i < count; i++)
        values[i] = cuzk_fr_mul(values[i], job->weights[i]);
    for (unsigned level = 0; level < job->levels; level++) {
        const size_t distance = job->columns << level;
        for (size_t i = 0; i < count; i++)
            values[i] = cuzk_fr_mul(values[i], job->twiddles[((size_t)level << job->levels) + i / job->columns]);
        for (size_t i = 0; i < count; i++) {
            if (i / distance % 2) continue;
            const cuzk_fr x = values[i], y = values[i + distance];
            values[i] = cuzk_fr_add(x, y);
            values[i + distance] = cuzk_fr_sub(x, y);
        }
    }
}

static void check_butterflies(cuzk_device *device, unsigned levels, size_t columns, bool weighted) {
    const size_t count = columns << levels, factor_count = ((size_t)levels << levels) + count;
    cuzk_fr *logarithms = allocate(count, sizeof *logarithms), *factors = allocate(factor_count, sizeof *factors);
    for (size_t i = 0; i < factor_count; i++)
        factors[i] = invent_factor(i);
    cuzk_butterflies job = {NULL, weighted ? factors + factor_count - count : NULL, factors, levels, columns};
    invent_logarithms(logarithms, &job);
    job.points = multiples_of_generator(CUZK_G1, logarithms, count);
    run_on_logarithms(logarithms, &job);
    blst_p1_affine *wanted = multiples_of_generator(CUZK_G1, logarithms, count);
    begin_case("%u levels of %zu columns, %s weights", levels, columns, weighted ? "with" : "without");
    if (expect_ok(device->ops->butterflies(device, &suite.run, &job)))
        expect(memcmp(job.points, wanted, count * sizeof *wanted) == 0, "a point is wrong");
    free(logarithms);
    free(factors);
    free(job.points);
    free(wanted);
}

void derived_butterflies_match_blst(void **state) {
    (void)state;
    cuzk_device *device = open_device((cuzk_device_options){0});
    check_butterflies(device, 0, 1, true);
    check_butterflies(device, 0, by_scale(100, 3600, 36000), true);
    check_butterflies(device, 1, 37, true);
    check_butterflies(device, 4, 1, false);
    check_butterflies(device, 3, by_scale(5, 160, 1600), false);
    device->ops->close(device);
    end_test();
}
