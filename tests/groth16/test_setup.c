#include "base/file.h"
#include "base/numbers.h"
#include "fixture.h"
#include "groth16/proof.h"

#include <stdio.h>
#include <stdlib.h>

#define PARAMS scratch_path("key.params")
#define VK scratch_path("key.vk")

static const toy_size SIZES[] = {
    {0, 0, 0},   /* one placement */
    {140, 0, 0}, /* many to a group, and inputs over several batches */
    {1, 8, 2},   /* one that is longer than a group */
    {4, 1, 1},
};
static const toy_size SMALL = {2, 1, 0};

static bool proves(cuzk_device_key *key, const cuzk_vk *vk, const cuzk_witness *witness, const cuzk_fr *inputs) {
    blst_p1 quotient;
    cuzk_witness_sums sums;
    uint8_t proof[CUZK_PROOF_BYTES];
    bool accepted = false;
    assert_ok(cpu->ops->quotient_sum(key, &pooled, &quotient, witness));
    assert_ok(cpu->ops->witness_sums(key, &pooled, &sums, witness, 1));
    assert_ok(cuzk_proof_finish(vk, proof, &sums, &quotient));
    assert_ok(cuzk_proof_verify(&pooled.workers, vk, &accepted, proof, inputs, vk->inputs - 1));
    return accepted;
}

static void keys_prove_true_statements_only(void **state) {
    (void)state;
    for (size_t i = 0; i < CUZK_COUNT_OF(SIZES); i++) {
        cuzk_circuit *circuit = NULL;
        cuzk_vk *vk = NULL, *other_vk = NULL;
        cuzk_witness witness, other;
        assert_ok(toy_circuit_new(&circuit, SIZES[i]));
        assert_ok(toy_witness_new(&witness, circuit, 1));
        assert_ok(toy_witness_new(&other, circuit, 2));
        cuzk_device_key *key = blank_key(circuit);
        assert_ok(cuzk_setup_key(&pooled, key, &vk, 1));
        assert_ok(cuzk_setup_vk(&pooled, cpu, &other_vk, circuit, 2));

        assert_true(proves(key, vk, &witness, witness.wides + 1));
        assert_false(proves(key, vk, &witness, other.wides + 1));
        assert_false(proves(key, other_vk, &witness, witness.wides + 1));
        witness.wides[circuit->slots[CUZK_SLOTS_WIDE] - 1] = cuzk_fr_from_u64(5);
        assert_false(proves(key, vk, &witness, witness.wides + 1));

        cuzk_vk_free(vk);
        cuzk_vk_free(other_vk);
        free(witness.wides);
        free(other.wides);
        cpu->ops->key_free(key);
        cuzk_circuit_free(circuit);
    }
}

static void assert_same_lists(cuzk_device_key *one, cuzk_device_key *other) {
    assert_true(cuzk_key_is_whole(one) && cuzk_key_is_whole(other));
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        for (size_t i = 0; i < cuzk_list_length(one->circuit, list); i++) {
            blst_p2_affine points[2];
            assert_ok(cpu->ops->prefix_read(one, list, i, &points[0], 1));
            assert_ok(cpu->ops->prefix_read(other, list, i, &points[1], 1));
            assert_memory_equal(&points[0], &points[1], cuzk_list_point_bytes(list));
        }
    }
}

/* Memory is filled by one thread and the files by three. */
static void files_hold_the_key_that_is_made_in_memory(void **state) {
    (void)state;
    for (size_t i = 0; i < CUZK_COUNT_OF(SIZES); i++) {
        cuzk_circuit *circuit = NULL;
        cuzk_vk *made_vk = NULL, *read_vk = NULL;
        cuzk_params *params = NULL;
        assert_ok(toy_circuit_new(&circuit, SIZES[i]));
        cuzk_device_key *made = blank_key(circuit);
        assert_ok(cuzk_setup_key(&alone, made, &made_vk, 7));
        assert_ok(cuzk_setup_files(&pooled, cpu, circuit, 7, PARAMS, VK));
        assert_ok(cuzk_setup_files(&pooled, cpu, circuit, 7, NULL, scratch_path("only.vk")));
        assert_ok(cuzk_vk_write(made_vk, scratch_path("written.vk")));

        assert_ok(cuzk_vk_read(&pooled.workers, &read_vk, VK));
        assert_memory_equal(read_vk, made_vk, sizeof *made_vk + circuit->inputs * sizeof(blst_p1_affine));
        assert_string_equal(digest_of(scratch_path("only.vk")).hex, made_vk->digest.hex);
        assert_string_equal(digest_of(scratch_path("written.vk")).hex, made_vk->digest.hex);
        assert_ok(cuzk_params_open(&params, PARAMS));
        assert_ok(cuzk_params_match(params, circuit, read_vk));
        assert_ok(cuzk_params_scan(&pooled.workers, params));
        cuzk_image *image = NULL;
        assert_ok(cuzk_params_image(&image, params, cpu, circuit));
        cuzk_device_key *read = resident_key(image);
        assert_ok(cuzk_key_fill(read, &alone));
        assert_same_lists(made, read);
        assert_int_equal(scratch_count(""), 4);

        cuzk_params_close(params);
        cuzk_vk_free(made_vk);
        cuzk_vk_free(read_vk);
        cpu->ops->key_free(made);
        cpu->ops->key_free(read);
        cuzk_circuit_free(circuit);
        assert_int_equal(scratch_remove(NULL) | scratch_make(NULL), 0);
    }
}

static cuzk_status count_down(void *context) {
    int *left = context;
    return (*left)-- == 0 ? CUZK_FAIL(CUZK_ERR_CANCELLED, "stopped") : CUZK_OK;
}

static cuzk_status take_the_name(void *context) {
    return cuzk_file_replace(context, "mine", 4);
}

static void no_file_is_overwritten(void **state) {
    (void)state;
    cuzk_circuit *circuit = NULL;
    assert_ok(toy_circuit_new(&circuit, SMALL));
    cuzk_digest mine;
    assert_ok(cuzk_digest_of_bytes(&mine, "mine", 4));
    const char *const paths[] = {PARAMS, VK};
    for (size_t i = 0; i < CUZK_COUNT_OF(paths); i++) {
        const cuzk_run racing = {.checkpoint = take_the_name, .context = (void *)paths[i]};
        assert_fails(cuzk_setup_files(&racing, cpu, circuit, 1, PARAMS, VK), CUZK_ERR_INPUT, paths[i]);
        int checkpoints = 0;
        const cuzk_run idle = {.checkpoint = count_down, .context = &checkpoints};
        assert_fails(cuzk_setup_files(&idle, cpu, circuit, 1, PARAMS, VK), CUZK_ERR_INPUT, "already exists");
        assert_string_equal(digest_of(paths[i]).hex, mine.hex);
        assert_int_equal(scratch_count(""), 1);
        assert_int_equal(remove(paths[i]), 0);
    }
    cuzk_circuit_free(circuit);
}

static void a_stopped_setup_leaves_nothing(void **state) {
    (void)state;
    cuzk_circuit *circuit = NULL;
    cuzk_vk *vk = NULL;
    assert_ok(toy_circuit_new(&circuit, SMALL));
    for (int stop = 0; stop < 4; stop++) {
        int left = stop;
        const cuzk_run stopping = {.workers = pooled.workers, .checkpoint = count_down, .context = &left};
        assert_fails(cuzk_setup_files(&stopping, cpu, circuit, 1, PARAMS, VK), CUZK_ERR_CANCELLED, "stopped");
        assert_int_equal(scratch_count(""), 0);
    }
    int left = 2;
    cuzk_device_key *key = blank_key(circuit);
    assert_fails(cuzk_setup_key(&(cuzk_run){.checkpoint = count_down, .context = &left}, key, &vk, 1),
                 CUZK_ERR_CANCELLED, "stopped");
    assert_false(cuzk_key_is_whole(key));
    assert_ok(cuzk_key_resize(key, &(cuzk_list_bytes){0}));
    assert_fails(cuzk_setup_key(&pooled, key, &vk, 1), CUZK_ERR_MEMORY, "room for every point");
    assert_null(vk);
    cpu->ops->key_free(key);
    cuzk_circuit_free(circuit);
}

/* A key with an identity point, or one short of a point, would be refused or misread by other provers. */
static void a_wrong_density_is_refused(void **state) {
    (void)state;
    cuzk_circuit *circuit = NULL;
    assert_ok(toy_circuit_new(&circuit, SMALL));
    cuzk_density *in_b = &circuit->density[CUZK_QUERY_B][CUZK_SLOTS_WIDE];
    const uint64_t last_input = (uint64_t)1 << (circuit->inputs - 1), constant = 1;
    assert_int_equal(in_b->bitmap[0] & (last_input | constant), constant);
    in_b->bitmap[0] ^= last_input;
    in_b->count++;
    assert_fails(cuzk_setup_files(&pooled, cpu, circuit, 1, PARAMS, VK), CUZK_ERR_INTERNAL, "has no term in B");
    in_b->bitmap[0] ^= last_input | constant;
    in_b->count -= 2;
    assert_fails(cuzk_setup_files(&pooled, cpu, circuit, 1, PARAMS, VK), CUZK_ERR_INTERNAL, "0 has a term in B");
    assert_int_equal(scratch_count(""), 0);
    cuzk_circuit_free(circuit);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_prove_true_statements_only),
        scratch_test(files_hold_the_key_that_is_made_in_memory),
        scratch_test(no_file_is_overwritten),
        scratch_test(a_stopped_setup_leaves_nothing),
        scratch_test(a_wrong_density_is_refused),
    };
    return cmocka_run_group_tests(tests, fixture_begin, fixture_end);
}
