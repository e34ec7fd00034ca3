/* Verifying keys and proofs. */
#include "base/numbers.h"
#include "groth16/points.h"
#include "groth16/proof.h"
#include "support/check.h"
#include "support/forgery.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_INPUTS = 4200 };

static const cuzk_workers alone;
static const cuzk_fr no_inputs[1];

static bool accepts(const cuzk_vk *vk, const uint8_t *proof, const cuzk_fr *inputs) {
    bool accepted = true;
    assert_ok(cuzk_proof_verify(&alone, vk, &accepted, proof, inputs, vk->inputs - 1));
    return accepted;
}

static void inputs_of_every_length_count(void **state) {
    (void)state;
    static cuzk_fr inputs[MOST_INPUTS];
    const uint32_t counts[] = {0, 1, 2, 9, 132, 2048, 2049, MOST_INPUTS};
    const uint64_t largest[] = {1, 0xff, 0x3fffffff, UINT64_MAX};
    for (size_t trial = 0; trial < CUZK_COUNT_OF(counts) * CUZK_COUNT_OF(largest); trial++) {
        const uint32_t count = counts[trial / CUZK_COUNT_OF(largest)];
        const uint64_t mask = largest[trial % CUZK_COUNT_OF(largest)];
        for (uint32_t i = 0; i < count; i++) {
            inputs[i] = cuzk_fr_from_u64(~(i * 0x9e3779b97f4a7c15) & mask);
            if (i % 11 == 1) inputs[i] = cuzk_fr_neg(cuzk_fr_pow(cuzk_fr_from_u64(3), i - 1));
        }
        cuzk_vk *vk = forgeable_key(count + 1);
        uint8_t proof[CUZK_PROOF_BYTES];
        forge(proof, vk, inputs, NULL);
        assert_true(accepts(vk, proof, inputs));
        if (count) {
            inputs[count - 1] = cuzk_fr_add(inputs[count - 1], CUZK_FR_ONE);
            assert_false(accepts(vk, proof, inputs));
        }
        cuzk_vk_free(vk);
    }
}

static void inputs_may_sum_to_the_identity(void **state) {
    (void)state;
    cuzk_vk *vk = forgeable_key(2);
    const cuzk_fr minus_half = cuzk_fr_neg(cuzk_fr_inverse(cuzk_fr_from_u64(2)));
    uint8_t proof[CUZK_PROOF_BYTES];
    forge(proof, vk, &minus_half, NULL);
    assert_true(accepts(vk, proof, &minus_half));
    forge(proof, vk, &CUZK_FR_ONE, NULL);
    assert_false(accepts(vk, proof, &minus_half));
    bool accepted = true;
    assert_fails(cuzk_proof_verify(&alone, vk, &accepted, proof, NULL, 0), CUZK_ERR_KEY, "1 public inputs, not 0");
    assert_false(accepted);
    cuzk_vk_free(vk);
}

static void blinding_is_fresh_unless_given(void **state) {
    (void)state;
    cuzk_vk *vk = forgeable_key(1);
    uint8_t first[CUZK_PROOF_BYTES], second[CUZK_PROOF_BYTES];
    forge(first, vk, no_inputs, NULL);
    forge(second, vk, no_inputs, NULL);
    assert_memory_not_equal(first, second, 48);
    assert_memory_not_equal(first + 48, second + 48, 96);
    assert_memory_not_equal(first + 144, second + 144, 48);
    const cuzk_blinding given = {cuzk_fr_from_u64(100), cuzk_fr_from_u64(200)};
    forge(first, vk, no_inputs, &given);
    forge(second, vk, no_inputs, &given);
    assert_memory_equal(first, second, CUZK_PROOF_BYTES);
    assert_true(accepts(vk, first, no_inputs));
    cuzk_vk_free(vk);
}

/* (0, 2) has order 3. Adding it to a point changes no pairing, so only a subgroup check sees it. */
static blst_p1_affine with_torsion(blst_p1_affine point) {
    blst_p1_affine torsion = {0};
    blst_fp_from_uint64(&torsion.y, (const uint64_t[6]){2});
    blst_p1 sum;
    blst_p1_from_affine(&sum, &point);
    blst_p1_add_or_double_affine(&sum, &sum, &torsion);
    blst_p1_to_affine(&point, &sum);
    assert_true(blst_p1_affine_on_curve(&point));
    return point;
}

static blst_p2_affine outside_g2(void) {
    blst_p2_affine point;
    uint8_t bytes[96] = {0x80};
    do
        bytes[95]++;
    while (blst_p2_uncompress(&point, bytes) != BLST_SUCCESS);
    return point;
}

static void malformed_proofs_are_refused(void **state) {
    (void)state;
    cuzk_vk *vk = forgeable_key(1);
    uint8_t good[CUZK_PROOF_BYTES], bad[CUZK_PROOF_BYTES];
    forge(good, vk, no_inputs, NULL);
    const size_t starts[] = {0, 48, 144, CUZK_PROOF_BYTES};
    for (size_t i = 0; i < 3; i++) {
        const size_t start = starts[i], length = starts[i + 1] - start;
        for (unsigned bit = 0; bit < 16; bit++) {
            memcpy(bad, good, sizeof bad);
            bad[bit < 8 ? start : start + length - 1] ^= (uint8_t)(1 << bit % 8);
            assert_false(accepts(vk, bad, no_inputs));
        }
        memcpy(bad, good, sizeof bad);
        memset(bad + start, 0, length);
        bad[start] = 0xc0;
        assert_false(accepts(vk, bad, no_inputs));
        if (length == 48) {
            blst_p1_affine point;
            assert_int_equal(blst_p1_uncompress(&point, good + start), BLST_SUCCESS);
            point = with_torsion(point);
            blst_p1_affine_compress(bad + start, &point);
        } else {
            const blst_p2_affine point = outside_g2();
            blst_p2_affine_compress(bad + start, &point);
        }
        assert_false(accepts(vk, bad, no_inputs));
    }
    cuzk_vk_free(vk);
}

static void a_key_is_decoded_only_when_whole(void **state) {
    (void)state;
    cuzk_vk *vk = forgeable_key(3), *read = NULL;
    const size_t length = cuzk_vk_file_bytes(3);
    uint8_t *bytes = test_calloc(length + 1, 1);
    cuzk_vk_encode(bytes, vk);
    assert_ok(cuzk_vk_decode(&alone, &read, bytes, length));
    assert_memory_equal(read, vk, sizeof *vk + 3 * sizeof(blst_p1_affine));
    cuzk_vk_free(read);
    for (size_t cut = 0; cut < length; cut += 7)
        assert_fails(cuzk_vk_decode(&alone, &read, bytes, cut), CUZK_ERR_KEY, cut ? "cut short" : "empty");
    assert_fails(cuzk_vk_decode(&alone, &read, bytes, length + 1), CUZK_ERR_KEY, "too long");
    for (size_t at = 0; at < length; at += 24) {
        bytes[at] ^= 1;
        assert_fails(cuzk_vk_decode(&alone, &read, bytes, length), CUZK_ERR_KEY, "damaged");
        bytes[at] ^= 1;
    }
    vk->input_points[2] = with_torsion(vk->input_points[2]);
    cuzk_vk_encode(bytes, vk);
    assert_fails(cuzk_vk_decode(&alone, &read, bytes, length), CUZK_ERR_KEY, "input 2 is outside the subgroup");
    vk->gamma_g2 = outside_g2();
    cuzk_vk_encode(bytes, vk);
    assert_fails(cuzk_vk_decode(&alone, &read, bytes, length), CUZK_ERR_KEY, "gamma is outside the subgroup");
    test_free(bytes);
    cuzk_vk_free(vk);
}

static void points_have_one_encoding(void **state) {
    (void)state;
    blst_fp minus_one;
    blst_fp_from_uint64(&minus_one, (const uint64_t[6]){1});
    blst_fp_cneg(&minus_one, &minus_one, true);
    blst_p2_affine point;
    for (cuzk_group group = CUZK_G1; group <= CUZK_G2; group++) {
        for (size_t at = 0; at < cuzk_point_bytes(group); at += 48) {
            uint8_t bytes[192] = {0};
            assert_string_equal(cuzk_point_decode(group, &point, bytes), "is not on the curve");
            blst_bendian_from_fp(bytes + at, &minus_one);
            assert_string_equal(cuzk_point_decode(group, &point, bytes), "is not on the curve");
            bytes[at + 47]++;
            assert_string_equal(cuzk_point_decode(group, &point, bytes), "has a coordinate outside the field");
        }
        assert_string_equal(cuzk_point_decode(group, &point, (uint8_t[192]){0x40}), "is marked as the identity");
        assert_string_equal(cuzk_point_decode(group, &point, (uint8_t[192]){0x80}),
                            "has the flags of a compressed point");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_of_every_length_count),     cmocka_unit_test(inputs_may_sum_to_the_identity),
        cmocka_unit_test(blinding_is_fresh_unless_given),   cmocka_unit_test(malformed_proofs_are_refused),
        cmocka_unit_test(a_key_is_decoded_only_when_whole), cmocka_unit_test(points_have_one_encoding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
