/* SnarkPack on forged proofs of three inputs. The end-to-end tests compare its bytes with the chain's library. */
#include "base/file.h"
#include "snarkpack/aggregate.h"
#include "snarkpack/pairings.h"
#include "support/check.h"
#include "support/forgery.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INPUTS = 3, MOST_PROOFS = 64, SEED = 5, G1_BYTES = 48 };

static cuzk_workers workers;
static cuzk_vk *vk;
static cuzk_srs *srs;
static cuzk_fr inputs[MOST_PROOFS][INPUTS];
static uint8_t proofs[MOST_PROOFS][CUZK_PROOF_BYTES], aggregate[32768];
static cuzk_snarkpack_statement statement;

static int start(void **state) {
    (void)state;
    assert_ok(cuzk_pool_new(&workers.pool, 2));
    assert_ok(cuzk_srs_generate(&workers, &srs, SEED, MOST_PROOFS));
    vk = forgeable_key(1 + INPUTS);
    for (unsigned i = 0; i < MOST_PROOFS; i++) {
        for (unsigned k = 0; k < INPUTS; k++)
            inputs[i][k] = cuzk_fr_inverse(cuzk_fr_from_u64(1 + i * INPUTS + k));
        forge(proofs[i], vk, inputs[i], NULL);
    }
    return 0;
}

static int stop(void **state) {
    (void)state;
    cuzk_vk_free(vk);
    cuzk_srs_free(srs);
    cuzk_pool_free(workers.pool);
    return 0;
}

static void prove(size_t count) {
    statement = (cuzk_snarkpack_statement){vk, count, inputs[0], INPUTS, "what the sectors hash to"};
    assert_ok(cuzk_snarkpack_prove(&workers, aggregate, srs, statement.binding, proofs[0], count));
}

static bool accepts_with(const cuzk_srs *keys, size_t length) {
    bool accepted = false;
    assert_ok(cuzk_snarkpack_verify(&workers, &accepted, keys, &statement, aggregate, length));
    return accepted;
}

static bool accepts(void) {
    return accepts_with(srs, cuzk_snarkpack_bytes(statement.proofs));
}

static void assert_refused(const char *reason) {
    assert_false(accepts());
    assert_non_null(strstr(cuzk_error_message(), reason));
}

static void pairing_products_are_blsts(void **state) {
    (void)state;
    enum { PAIRS = 19 };
    blst_p1_affine p[PAIRS];
    blst_p2_affine q[PAIRS];
    memcpy(p, srs->g1[0], sizeof p);
    memcpy(q, srs->g2[1], sizeof q);
    blst_fp12 got, wanted = *blst_fp12_one(), loop;
    for (unsigned i = 2; i < PAIRS; i++) {
        blst_miller_loop(&loop, &q[i], &p[i]);
        blst_fp12_mul(&wanted, &wanted, &loop);
    }
    blst_final_exp(&wanted, &wanted);
    p[0] = (blst_p1_affine){0};
    q[1] = (blst_p2_affine){0};
    assert_ok(cuzk_pairing_products(&workers, &(cuzk_pairing_group){q, {{p, &got}}}, 1, PAIRS));
    assert_true(blst_fp12_is_equal(&got, &wanted));
}

static void any_count_verifies_and_each_input_counts(void **state) {
    (void)state;
    static const size_t counts[] = {1, 2, 3, 4, 13, 33};
    for (size_t i = 0; i < CUZK_COUNT_OF(counts); i++) {
        prove(counts[i]);
        assert_true(accepts());
        cuzk_fr *last = &inputs[counts[i] - 1][i % INPUTS];
        *last = cuzk_fr_neg(*last);
        assert_refused("a proof in the aggregate is not valid");
        *last = cuzk_fr_neg(*last);
    }
    assert_int_equal(cuzk_snarkpack_bytes(4), 8212);
    assert_int_equal(cuzk_snarkpack_bytes(8190), 40948);
}

static void another_binding_count_or_srs_is_refused(void **state) {
    (void)state;
    prove(3);
    cuzk_srs *least = NULL, *other = NULL;
    assert_ok(cuzk_srs_generate(&workers, &least, SEED, 2));
    assert_ok(cuzk_srs_generate(&workers, &other, SEED + 1, 2));
    assert_true(accepts_with(least, cuzk_snarkpack_bytes(3)));
    assert_false(accepts_with(other, cuzk_snarkpack_bytes(3)));
    assert_non_null(strstr(cuzk_error_message(), "not made with this SRS"));
    assert_false(accepts_with(srs, cuzk_snarkpack_bytes(3) - 1));
    assert_false(accepts_with(srs, cuzk_snarkpack_bytes(3) + 1));
    statement.proofs = 4;
    assert_refused("not valid");
    statement.proofs = 3;
    statement.binding[31] ^= 1;
    assert_refused("not of these sectors");
    assert_fails(cuzk_snarkpack_prove(&workers, aggregate, least, statement.binding, proofs[0], 3), CUZK_ERR_INPUT,
                 "from 1 to 2 proofs");
    cuzk_srs_free(least);
    cuzk_srs_free(other);
}

static void a_false_proof_aggregates_but_does_not_verify(void **state) {
    (void)state;
    proofs[2][0] ^= 0x20; /* the other sign of A */
    prove(4);
    assert_refused("a proof in the aggregate is not valid");
    proofs[2][0] ^= 0x20 | 0x80;
    assert_fails(cuzk_snarkpack_prove(&workers, aggregate, srs, statement.binding, proofs[0], 4), CUZK_ERR_INPUT,
                 "proof 2 is not three points");
    proofs[2][0] ^= 0x80;
}

static void assert_changed_is_refused(const cuzk_aggregate_proof *changed) {
    cuzk_aggregate_encode(aggregate, changed);
    assert_false(accepts());
    assert_null(strstr(cuzk_error_message(), "starts at byte"));
}

static void negate_g1(const cuzk_aggregate_proof *whole, blst_p1_affine *point) {
    blst_fp_cneg(&point->y, &point->y, true);
    assert_changed_is_refused(whole);
    blst_fp_cneg(&point->y, &point->y, true);
}

static void negate_g2(const cuzk_aggregate_proof *whole, blst_p2_affine *point) {
    blst_fp2_cneg(&point->y, &point->y, true);
    assert_changed_is_refused(whole);
    blst_fp2_cneg(&point->y, &point->y, true);
}

static void invert_each(const cuzk_aggregate_proof *whole, cuzk_inner_products *products) {
    negate_g1(whole, &products->sum_c);
    for (unsigned i = 0; i < CUZK_PAIRED_VALUES; i++) {
        blst_fp12_conjugate(&products->paired[i]);
        assert_changed_is_refused(whole);
        blst_fp12_conjugate(&products->paired[i]);
    }
}

/* An inverse is still in its group, so only the equations can refuse it. */
static void every_element_counts(void **state) {
    (void)state;
    static cuzk_aggregate_proof read;
    prove(4);
    assert_ok(cuzk_aggregate_decode(&read, 4, aggregate, cuzk_snarkpack_bytes(4)));
    invert_each(&read, &read.whole);
    for (unsigned i = 0; i < read.round_count * CUZK_SIDES; i++)
        invert_each(&read, &read.rounds[i / CUZK_SIDES].sides[i % CUZK_SIDES]);
    negate_g1(&read, &read.final.a);
    negate_g2(&read, &read.final.b);
    negate_g1(&read, &read.final.c);
    for (unsigned k = 0; k < CUZK_SRS_SECRETS; k++) {
        negate_g2(&read, &read.final.v[k]);
        negate_g1(&read, &read.final.w[k]);
        negate_g2(&read, &read.v_openings[k]);
        negate_g1(&read, &read.w_openings[k]);
    }
    cuzk_aggregate_encode(aggregate, &read);
    assert_true(accepts());
}

static void damaged_bytes_are_refused(void **state) {
    (void)state;
    prove(2);
    for (size_t at = 3; at < cuzk_snarkpack_bytes(2); at += 93) {
        aggregate[at] ^= 4;
        assert_refused("the aggregate is damaged: what starts at byte");
        aggregate[at] ^= 4;
    }
}

static cuzk_status read_srs(cuzk_srs **read, const char *path, size_t count) {
    cuzk_key_file file;
    assert_ok(cuzk_key_file_open(&file, path));
    const cuzk_status status = cuzk_srs_read(&workers, read, &file, count);
    cuzk_key_file_close(&file);
    return status;
}

static void an_srs_file_has_the_points_of_its_seed(void **state) {
    (void)state;
    const char *path = scratch_path("srs");
    cuzk_srs *read = NULL;
    assert_ok(cuzk_srs_generate_file(&workers, path, SEED, 8));
    assert_fails(cuzk_srs_generate_file(&workers, path, SEED, 8), CUZK_ERR_INPUT, path);
    assert_ok(read_srs(&read, path, 8));
    for (unsigned k = 0; k < CUZK_SRS_SECRETS; k++) {
        assert_memory_equal(read->g1[k], srs->g1[k], 16 * sizeof(blst_p1_affine));
        assert_memory_equal(read->g2[k], srs->g2[k], 8 * sizeof(blst_p2_affine));
    }
    cuzk_srs_free(read);
    assert_fails(read_srs(&read, path, 16), CUZK_ERR_KEY, "is for up to 8 partitions");
}

static void a_damaged_srs_is_named(void **state) {
    (void)state;
    const char *path = scratch_path("srs");
    uint8_t *bytes = NULL;
    size_t length = 0;
    cuzk_srs *read = NULL;
    assert_ok(cuzk_srs_generate_file(&workers, path, SEED, 4));
    assert_ok(cuzk_file_read(&bytes, &length, path, CUZK_MIB));
    assert_int_equal(truncate(path, (off_t)length + 1), 0);
    assert_fails(read_srs(&read, path, 2), CUZK_ERR_KEY, "1 bytes follow its last list");
    assert_int_equal(truncate(path, (off_t)length - 1), 0);
    assert_fails(read_srs(&read, path, 2), CUZK_ERR_KEY, "it ends within list 4 of 4");
    assert_int_equal(truncate(path, 0), 0);
    assert_fails(read_srs(&read, path, 2), CUZK_ERR_KEY, "it ends within list 1 of 4");
    memset(bytes + CUZK_COUNT_BYTES + (size_t)5 * G1_BYTES, 0, G1_BYTES);
    assert_ok(cuzk_file_replace(path, bytes, length));
    assert_fails(read_srs(&read, path, 4), CUZK_ERR_KEY, "point 5 of list 1");
    free(bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairing_products_are_blsts),
        cmocka_unit_test(any_count_verifies_and_each_input_counts),
        cmocka_unit_test(another_binding_count_or_srs_is_refused),
        cmocka_unit_test(a_false_proof_aggregates_but_does_not_verify),
        cmocka_unit_test(every_element_counts),
        cmocka_unit_test(damaged_bytes_are_refused),
        scratch_test(an_srs_file_has_the_points_of_its_seed),
        scratch_test(a_damaged_srs_is_named),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
