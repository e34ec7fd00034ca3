/* Keys, proofs and points that other programs made. */
#include "base/file.h"
#include "base/numbers.h"
#include "groth16/params.h"
#include "groth16/points.h"
#include "groth16/proof.h"
#include "support/check.h"

#include <openssl/crypto.h>
#include <stdlib.h>
#include <yajl/yajl_tree.h>

enum { MOST_INPUTS = 64 };

static const cuzk_workers alone;

static uint8_t *read_outside(const char *name, size_t *length) {
    uint8_t *bytes = NULL;
    assert_ok(cuzk_file_read(&bytes, length, outside_file(name), CUZK_MIB));
    return bytes;
}

static yajl_val read_json(const char *name) {
    size_t length = 0;
    uint8_t *text = read_outside(name, &length);
    yajl_val tree = yajl_tree_parse((const char *)text, NULL, 0);
    free(text);
    assert_non_null(tree);
    return tree;
}

static void from_hex(uint8_t *bytes, size_t length, const char *hex) {
    size_t got = 0;
    assert_true(OPENSSL_hexstr2buf_ex(bytes, length, &got, hex, '\0'));
    assert_int_equal(got, length);
}

/* The proof holds for its inputs, and for none with one input changed. */
static void check_statement(const cuzk_vk *vk, yajl_val statement) {
    uint8_t proof[CUZK_PROOF_BYTES];
    from_hex(proof, sizeof proof, yajl_tree_get(statement, (const char *[]){"proof", NULL}, yajl_t_string)->u.string);
    yajl_val listed = yajl_tree_get(statement, (const char *[]){"public_inputs", NULL}, yajl_t_array);
    const size_t count = listed->u.array.len;
    cuzk_fr inputs[MOST_INPUTS];
    assert_in_range(count, 1, MOST_INPUTS);
    for (size_t i = 0; i < count; i++)
        blst_fr_from_hexascii(&inputs[i], (const uint8_t *)listed->u.array.values[i]->u.string);
    bool accepted = false;
    assert_ok(cuzk_proof_verify(&alone, vk, &accepted, proof, inputs, count));
    assert_true(accepted);
    for (size_t i = 0; i < count; i++) {
        inputs[i] = cuzk_fr_add(inputs[i], CUZK_FR_ONE);
        assert_ok(cuzk_proof_verify(&alone, vk, &accepted, proof, inputs, count));
        assert_false(accepted);
        inputs[i] = cuzk_fr_sub(inputs[i], CUZK_FR_ONE);
    }
}

static void a_ceremony_key_reads_and_verifies_mainnet_proofs(void **state) {
    (void)state;
    yajl_val statements = read_json("data/bellman/sapling-output-proofs.json");
    const char *path = outside_file("data/bellman/sapling-output.params");
    cuzk_params *params = NULL;
    cuzk_vk *vk = NULL;
    assert_ok(cuzk_params_open(&params, path));
    assert_int_equal(cuzk_params_describe(params)->count[CUZK_SECTION_H], 8191);
    assert_int_equal(cuzk_params_describe(params)->end, 3592860 - 52836); /* a transcript follows */
    assert_ok(cuzk_params_scan(&alone, params));
    assert_ok(cuzk_params_vk(&alone, &vk, params));
    assert_ok(cuzk_params_match(params, NULL, vk));
    cuzk_digest digest;
    assert_ok(cuzk_digest_of_file(&alone, &digest, path, NULL, NULL));
    assert_string_equal(digest.hex, "657e3d38dbb5cb5e7dd2970e8b03d69b"); /* as b2sum starts it */
    assert_int_equal(statements->u.array.len, 7);
    for (size_t i = 0; i < statements->u.array.len; i++)
        check_statement(vk, statements->u.array.values[i]);
    yajl_tree_free(statements);
    cuzk_vk_free(vk);
    cuzk_params_close(params);
}

static void check_filecoin_proof(const char *key_name, const char *statement_name) {
    cuzk_vk *vk = NULL;
    assert_ok(cuzk_vk_read(&alone, &vk, outside_file(key_name)));
    yajl_val statement = read_json(statement_name);
    check_statement(vk, statement);
    yajl_tree_free(statement);
    cuzk_vk_free(vk);
}

static void filecoin_proofs_verify(void **state) {
    (void)state;
    check_filecoin_proof("data/filecoin-2KiB/porep.vk", "data/filecoin-2KiB/porep.json");
    check_filecoin_proof("data/filecoin-2KiB/window-post.vk", "data/filecoin-2KiB/window-post.json");
}

/* The files hold 0, G, 2G and so on. */
static void multiples_of_the_generators_decode(void **state) {
    (void)state;
    size_t g1_length = 0, g2_length = 0;
    uint8_t *g1 = read_outside("data/bls12-381/g1_uncompressed_valid_test_vectors.dat", &g1_length);
    uint8_t *g2 = read_outside("data/bls12-381/g2_uncompressed_valid_test_vectors.dat", &g2_length);
    assert_int_equal(g1_length, 96000);
    assert_int_equal(g2_length, 192000);
    blst_p1 p = {0};
    blst_p2 q = {0};
    for (size_t i = 1; i < 1000; i++) {
        blst_p1_affine p_wanted, p_read;
        blst_p2_affine q_wanted, q_read;
        blst_p1_add_or_double(&p, &p, blst_p1_generator());
        blst_p2_add_or_double(&q, &q, blst_p2_generator());
        blst_p1_to_affine(&p_wanted, &p);
        blst_p2_to_affine(&q_wanted, &q);
        assert_null(cuzk_point_decode(CUZK_G1, &p_read, g1 + 96 * i));
        assert_null(cuzk_point_decode(CUZK_G2, &q_read, g2 + 192 * i));
        assert_memory_equal(&p_read, &p_wanted, sizeof p_read);
        assert_memory_equal(&q_read, &q_wanted, sizeof q_read);
    }
    free(g1);
    free(g2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ceremony_key_reads_and_verifies_mainnet_proofs),
        cmocka_unit_test(filecoin_proofs_verify),
        cmocka_unit_test(multiples_of_the_generators_decode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
