#include "fixture.h"

#include "filecoin/encoding/bincode.h"
#include "filecoin/snap/statement.h"

/* Offsets in a 2 KiB partition's proof. */
enum {
    COMM_C = 0,
    APEX_COUNT = 32,
    APEX_LEAF = 40,
    CHALLENGE_COUNT = 296,
    OLD_REPLICA = 304,
    DATA = 860,
    NEW_REPLICA = 1224,
    CHALLENGE_BYTES = 1476
};
enum { ROOT = 4, FIRST_DATA_SLOT = 116 };

static void assert_inputs(unsigned partitions, uint64_t first) {
    assert_ok(decode());
    const cuzk_request *request = &subject.request;
    for (unsigned k = 0; k < partitions; k++) {
        size_t count;
        const cuzk_fr *inputs = cuzk_claim_inputs(claim, k, &count);
        assert_int_equal(count, 4);
        assert_true(cuzk_fr_equal(inputs[0], cuzk_fr_from_u64(first + k)));
        const cuzk_bytes commitments[] = {request->comm_r_old, request->comm_d_new, request->comm_r_new};
        for (unsigned i = 0; i < 3; i++) {
            uint8_t bytes[32];
            cuzk_fr_to_bytes(bytes, inputs[1 + i]);
            assert_memory_equal(bytes, commitments[i].data, 32);
        }
    }
}

static void a_real_update_decodes_without_a_sector_size(void **state) {
    (void)state;
    load("snap-2k")->sector_size = 0;
    assert_inputs(1, 1);
}

static void larger_real_updates_decode(void **state) {
    (void)state;
    load_path(outside_file("requests/snap-8m.json"), NULL);
    assert_inputs(4, 32);
    load_path(outside_file("requests/snap-512m.json"), NULL);
    assert_inputs(16, 128);
}

static void proofs_have_the_known_lengths(void **state) {
    (void)state;
    static const size_t lengths[] = {15064, 43864, 453064, 561768, 575528};
    for (cuzk_size size = 0; size <= CUZK_SIZE_64G; size++)
        assert_int_equal(cuzk_snap_proof_bytes((cuzk_circuit_id){CUZK_KIND_SNAP, size}), lengths[size]);
}

static void bad_commitments_are_named(void **state) {
    (void)state;
    enum { CID_BYTES = 41 };
    static const char *const names[] = {"comm_r_old", "comm_r_new", "comm_d_new"};
    cuzk_bytes *const fields[] = {&subject.request.comm_r_old, &subject.request.comm_r_new,
                                  &subject.request.comm_d_new};
    for (size_t i = 0; i < CUZK_COUNT_OF(names); i++) {
        load("snap-2k");
        resize(fields[i], 32)[0] ^= 1;
        assert_fails(decode_and_witness(), CUZK_ERR_INPUT, names[i]);
        resize(fields[i], 32)[31] = 0xff;
        assert_refused(names[i]);
        assert_refused(" is not a field element");
        resize(fields[i], CID_BYTES);
        assert_refused(names[i]);
        assert_refused(" has 41 bytes, not 32");
        resize(fields[i], 0);
        assert_refused(" has 0 bytes, not 32");
    }
}

static void a_wrong_type_count_or_length_is_named(void **state) {
    (void)state;
    load("snap-2k")->registered_proof = 5;
    assert_refused("registered_proof is 5");
    subject.request.registered_proof = 1;
    assert_refused("vanilla_proofs has 1 proofs, but snap-8m takes exactly 4");
    resize_proofs(4);
    assert_refused(
        "vanilla_proofs[0]: has the length of a proof for sector size 2KiB, but registered_proof is for 8MiB");
    subject.request.registered_proof = 0;
    assert_refused("vanilla_proofs has 4 proofs, but snap-2k takes exactly 1");
    cuzk_bytes *proof = resize_proofs(1);
    resize(proof, proof->length + 2);
    assert_refused("vanilla_proofs[0]: too long, by 2 bytes");
    for (proof->length -= 3; proof->length > 0; proof->length -= cuzk_min(proof->length, 23))
        assert_refused("truncated at");
    assert_refused("vanilla_proofs[0]: truncated at comm_c");
    resize_proofs(0);
    assert_refused("vanilla_proofs has 0 proofs");
}

static void damage_to_a_proof_is_named(void **state) {
    (void)state;
    static const struct {
        size_t offset;
        uint8_t flip;
        const char *message;
    } cases[] = {
        {COMM_C + 31, 0x80, "vanilla_proofs[0]: comm_c is not a field element"},
        {APEX_COUNT + 5, 1, "the number of apex leaves is 1099511627784, not 8"},
        {APEX_LEAF + 31, 0x80, "an apex leaf is not a field element"},
        {CHALLENGE_COUNT, 1, "the number of challenges is 11, not 10"},
        {OLD_REPLICA, 2, "challenge 0, old replica: the tree's tag is 2, not 0"},
        {CHALLENGE_BYTES + OLD_REPLICA + ROOT, 1, "challenge 1, old replica: its root is not"},
        {DATA + ROOT, 1, "challenge 0, new data: its root is not comm_d_new"},
        {DATA + FIRST_DATA_SLOT, 1, "challenge 0, new data: opens node"},
        {9 * CHALLENGE_BYTES + NEW_REPLICA + ROOT, 1, "challenge 9, new replica: its root is not"},
    };
    for (size_t i = 0; i < CUZK_COUNT_OF(cases); i++) {
        load("snap-2k");
        edit_proof(0)[cases[i].offset] ^= cases[i].flip;
        assert_refused(cases[i].message);
    }
}

static void partitions_must_agree_and_be_in_order(void **state) {
    (void)state;
    const cuzk_request original = *load_sample("snap-8m", 1, 0);
    assert_inputs(4, 32);
    resize_proofs(4)[1] = original.vanilla_proofs[2];
    assert_refused("vanilla_proofs[1]: does not open the nodes that comm_r_new challenges in partition 1");
    subject.request = original;
    edit_proof(3)[COMM_C] ^= 1;
    assert_refused("vanilla_proofs[3]: comm_c is not that of the first proof");
    subject.request = original;
    const size_t last_data_end =
        original.vanilla_proofs[2].length - cuzk_bincode_opening_bytes(cuzk_replica_tree(CUZK_SIZE_8M));
    edit_proof(2)[last_data_end - CUZK_BINCODE_U64 - CUZK_BINCODE_FIELD] ^= 1;
    assert_refused("vanilla_proofs[2]: challenge 9, new data: level 17 differs");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_real_update_decodes_without_a_sector_size),
        cmocka_unit_test(larger_real_updates_decode),
        cmocka_unit_test(proofs_have_the_known_lengths),
        cmocka_unit_test(bad_commitments_are_named),
        cmocka_unit_test(a_wrong_type_count_or_length_is_named),
        cmocka_unit_test(damage_to_a_proof_is_named),
        cmocka_unit_test(partitions_must_agree_and_be_in_order),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
