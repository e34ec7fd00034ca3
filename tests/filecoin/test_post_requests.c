#include "fixture.h"

#include "base/pages.h"
#include "filecoin/encoding/bincode.h"
#include "filecoin/post/statement.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Offsets in a sector's proof, for a tree without upper levels. */
enum {
    COMM_R = 8,
    SECTOR_COUNT = 40,
    CHALLENGE_COUNT = 48,
    TAG = 56,
    ROOT = 60,
    LEAF = 92,
    LEVEL_COUNT = 124,
    SIBLING_COUNT = 132,
    SIBLING = 140,
    SLOT = 364
};
enum { INPUTS_PER_SECTOR = 11 };

static void assert_all_sectors_sound(void) {
    assert_ok(decode());
    assert_ok(cuzk_post_report(&claim->post, NULL));
}

static void real_requests_give_witnesses(void **state) {
    (void)state;
    static const char *const names[] = {"winning-2k", "wpost-2k", "wpost-2k-short", "wpost-2k-type-v1",
                                        "wpost-2k-type-v1-partition3"};
    for (size_t i = 0; i < CUZK_COUNT_OF(names); i++) {
        load(names[i]);
        assert_ok(decode_and_witness());
    }
}

static void larger_real_requests_give_witnesses(void **state) {
    (void)state;
    static const char *const names[] = {
        "winning-8m",   "wpost-8m",   "wpost-8m-short",   "wpost-8m-type-v1",   "wpost-8m-type-v1-partition3",
        "winning-512m", "wpost-512m", "wpost-512m-short", "wpost-512m-type-v1", "wpost-512m-type-v1-partition3"};
    for (size_t i = 0; i < CUZK_COUNT_OF(names); i++) {
        char path[64];
        snprintf(path, sizeof path, "requests/%s.json", names[i]);
        load_path(outside_file(path), NULL);
        assert_ok(decode_and_witness());
    }
}

static void a_real_32_gib_sector_decodes(void **state) {
    (void)state;
    cuzk_request *request = load("wpost-2k-short");
    resize_proofs(1)[0] = (cuzk_bytes){(const uint8_t *)file_text(outside_file("data/post/post.vproof")), 24960};
    request->registered_proof = 8;
    memset(resize(&request->randomness, 32), 0, 32);
    assert_all_sectors_sound();
    assert_int_equal(claim->post.sectors[0].number, 1);
    size_t count;
    const cuzk_fr *inputs = cuzk_claim_inputs(claim, 0, &count);
    assert_int_equal(count, 25839);
    assert_true(cuzk_fr_equal(inputs[1], cuzk_fr_from_u64(707914199)));
}

static void proofs_have_the_known_lengths(void **state) {
    (void)state;
    static const size_t window[] = {5680, 15280, 20080, 24960, 25520},
                        winning[] = {36816, 100176, 131856, 164064, 167760};
    for (cuzk_size size = 0; size <= CUZK_SIZE_64G; size++) {
        assert_int_equal(cuzk_post_proof_bytes((cuzk_circuit_id){CUZK_KIND_WINDOW_POST, size}), window[size]);
        assert_int_equal(cuzk_post_proof_bytes((cuzk_circuit_id){CUZK_KIND_WINNING_POST, size}), winning[size]);
    }
}

static void only_the_first_window_post_depends_on_position(void **state) {
    (void)state;
    load("wpost-2k")->partition_index = UINT32_MAX;
    assert_all_sectors_sound();
    load("winning-2k")->partition_index = 5;
    assert_all_sectors_sound();
    load("wpost-2k-type-v1-partition3")->partition_index = 2;
    assert_refused("2 of 2 sectors are bad");
    assert_refused("partition_index");
    load("wpost-2k")->registered_proof = 5;
    assert_fails(decode_and_witness(), CUZK_ERR_INPUT,
                 "1 of 2 sectors is bad: sector 168229961129 (vanilla_proofs[1])");
}

static void bad_fields_are_named(void **state) {
    (void)state;
    static const char *const names[] = {"wpost-2k", "winning-2k"};
    for (size_t i = 0; i < CUZK_COUNT_OF(names); i++) {
        cuzk_request *request = load(names[i]);
        resize(&request->randomness, 33);
        assert_refused("randomness has 33 bytes, not 32");
        resize(&request->randomness, 0);
        assert_refused("randomness has 0 bytes, not 32");
        memset(resize(&request->randomness, 32), 0xff, 32);
        assert_refused("randomness is not a field element");
        resize(&load(names[i])->randomness, 32)[0] ^= 1;
        assert_refused("another randomness");
        load(names[i])->registered_proof = 15;
        assert_refused("registered_proof is 15");
    }
    load("wpost-2k")->registered_proof = 0;
    assert_refused("registered_proof is 0, but the WindowPoSt types are 5 to 14");
    load("winning-2k")->registered_proof = 10;
    assert_refused("registered_proof is 10, but the WinningPoSt types are 0 to 4");
    load("wpost-2k")->registered_proof = 13;
    assert_refused(
        "vanilla_proofs[0]): has the length of a proof for sector size 2KiB, but registered_proof is for 32GiB");
    load("wpost-2k")->proof_kind = 0;
    assert_refused("proof_kind is 0");
}

static void damage_to_a_proof_is_named(void **state) {
    (void)state;
    static const struct {
        size_t offset;
        uint8_t byte;
        const char *message;
    } cases[] = {
        {COMM_R + 31, 0xff, "comm_r is not a field element"},
        {SECTOR_COUNT, 2, "the number of sectors is 2, not 1"},
        {CHALLENGE_COUNT + 7, 0x80, "the number of challenges is 92233720368547758"},
        {TAG, 1, "challenge 0: the tree's tag is 1, not 0"},
        {ROOT + 31, 0xff, "the root is not a field element"},
        {ROOT + 31, 0x70, "challenge 0: its root is not comm_r_last"},
        {LEAF + 31, 0xff, "the leaf is not a field element"},
        {LEVEL_COUNT + 4, 1, "the number of levels is 4294967298, not 2"},
        {SIBLING_COUNT, 0, "level 0: the number of siblings is 0, not 7"},
        {SIBLING + 31, 0xff, "level 0: a sibling is not a field element"},
        {SLOT, 8, "level 0: the index is 8, not below 8"},
    };
    static const char *const names[] = {"wpost-2k-short", "winning-2k"};
    for (size_t n = 0; n < CUZK_COUNT_OF(names); n++) {
        for (size_t i = 0; i < CUZK_COUNT_OF(cases); i++) {
            load(names[n]);
            edit_proof(0)[cases[i].offset] = cases[i].byte;
            assert_refused(cases[i].message);
            assert_refused("sector 168229961122 (vanilla_proofs[0]): ");
        }
        load(names[n]);
        edit_proof(0)[SLOT] ^= 1;
        assert_refused("]): challenge 0: opens node");
    }
}

static void every_wrong_length_is_refused(void **state) {
    (void)state;
    load("wpost-2k-short");
    cuzk_bytes *proof = resize_proofs(1);
    resize(proof, proof->length + 1);
    assert_refused("vanilla_proofs[0]): too long, by 1 byte");
    for (proof->length -= 2; proof->length > 0; proof->length -= cuzk_min(proof->length, 7))
        assert_refused("truncated at");
    assert_refused("vanilla_proofs[0]: truncated at the sector number");
}

/* Each slot past the last sector repeats that sector's inputs. */
static void assert_padded(size_t sectors, size_t slots) {
    assert_all_sectors_sound();
    assert_int_equal(claim->post.sector_count, sectors);
    size_t count;
    const cuzk_fr *inputs = cuzk_claim_inputs(claim, 0, &count);
    assert_int_equal(count, slots * INPUTS_PER_SECTOR);
    for (size_t slot = 0; slot < slots; slot++) {
        const cuzk_post_sector *sector = &claim->post.sectors[cuzk_min(slot, sectors - 1)];
        assert_true(cuzk_fr_equal(*inputs++, sector->comm_r));
        for (unsigned n = 0; n < INPUTS_PER_SECTOR - 1; n++)
            assert_true(cuzk_fr_equal(*inputs++, cuzk_fr_from_u64(sector->openings[n].index)));
    }
}

/* Repeats the last proof under the following numbers, whose challenges it does not answer. */
static void add_bad_sectors(size_t total) {
    const size_t last = subject.request.vanilla_proof_count - 1;
    cuzk_bytes *proofs = resize_proofs(total), rest = proofs[last];
    uint64_t number;
    assert_ok(cuzk_bincode_read_u64(&rest, &number, "the sector number"));
    for (size_t i = last + 1; i < total; i++)
        cuzk_bincode_write_u64(resize(&proofs[i], proofs[i].length), ++number);
}

static void a_partition_takes_from_one_sector_to_all(void **state) {
    (void)state;
    static const struct {
        const char *circuit;
        size_t most;
    } cases[] = {{"wpost-2k", 2}, {"wpost-32g", 2349}, {"wpost-64g", 2300}};
    for (size_t i = 0; i < CUZK_COUNT_OF(cases); i++) {
        const size_t most = cases[i].most;
        load_sample(cases[i].circuit, 1, 2);
        assert_padded(2, most);
        add_bad_sectors(most);
        assert_ok(decode());
        assert_int_equal(claim->post.sector_count, most);
        resize_proofs(most + 1);
        assert_refused("vanilla_proofs has");
        resize_proofs(1);
        assert_padded(1, most);
        resize_proofs(0);
        assert_refused("vanilla_proofs has 0 proofs");
    }
    load("winning-2k");
    resize_proofs(2);
    assert_refused("vanilla_proofs has 2 proofs, but winning-2k takes exactly 1");
    resize_proofs(0);
    assert_refused("vanilla_proofs has 0 proofs");
}

static void assert_listed(size_t position, bool listed) {
    char name[64];
    snprintf(name, sizeof name, "sector %" PRIu64 " (vanilla_proofs[%zu]): ", claim->post.sectors[position].number,
             position);
    assert_int_equal(strstr(cuzk_error_message(), name) != NULL, listed);
}

static void faults_of_form_and_of_hashing_share_a_message(void **state) {
    (void)state;
    load("wpost-2k");
    edit_proof(0)[SIBLING] ^= 1;
    edit_proof(1)[TAG] = 9;
    assert_fails(decode_and_witness(), CUZK_ERR_INPUT, "2 of 2 sectors are bad");
    assert_listed(0, true);
    assert_listed(1, true);
}

/* Without the slots that only repeat the last sector, which would fill 4 GB at 32 GiB. */
static cuzk_status witness_own_slots(void) {
    cuzk_circuit *whole;
    assert_ok(cuzk_circuit_compile(&whole, cuzk_claim_circuit(claim)));
    cuzk_circuit cut = *whole;
    cut.placement_count = (uint32_t)claim->post.sector_count;
    void *memory = cuzk_pages_alloc(cuzk_witness_bytes(whole));
    assert_non_null(memory);
    const cuzk_witness witness = cuzk_witness_at(whole, memory);
    const cuzk_status status = cuzk_claim_witness(&workers, &witness, &cut, claim, 0);
    cuzk_pages_free(memory, cuzk_witness_bytes(whole));
    cuzk_circuit_free(whole);
    return status;
}

static void exactly_the_bad_sectors_are_listed(void **state) {
    (void)state;
    enum { SECTORS = 7, FIRST_SIBLING = 76 };
    load_sample("wpost-32g", 1, SECTORS);
    edit_proof(1)[FIRST_SIBLING] ^= 1;
    resize_proofs(SECTORS)[3].length -= 100;
    edit_proof(6)[COMM_R] ^= 1;
    assert_ok(decode());
    assert_fails(witness_own_slots(), CUZK_ERR_INPUT, "3 of 7 sectors are bad");
    for (size_t position = 0; position < SECTORS; position++)
        assert_listed(position, position == 1 || position == 3 || position == 6);
    assert_non_null(strstr(cuzk_error_message(), "truncated"));
    assert_non_null(strstr(cuzk_error_message(), "comm_r"));
}

static void a_whole_partition_of_bad_sectors_is_listed(void **state) {
    (void)state;
    resize(&load_sample("wpost-32g", 1, 1)->randomness, 32)[0] ^= 1;
    add_bad_sectors(2349);
    uint64_t first;
    char start[128];
    assert_ok(cuzk_bincode_read_u64(&(cuzk_bytes){subject.request.vanilla_proofs[0].data, 8}, &first, "the number"));
    snprintf(start, sizeof start, "2349 of 2349 sectors are bad: numbers %" PRIu64 "-%" PRIu64 "; sector ", first,
             first + 2348);
    assert_refused(start);
    assert_refused("(vanilla_proofs[2348]): made for another randomness");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_requests_give_witnesses),
        cmocka_unit_test(larger_real_requests_give_witnesses),
        cmocka_unit_test(a_real_32_gib_sector_decodes),
        cmocka_unit_test(proofs_have_the_known_lengths),
        cmocka_unit_test(only_the_first_window_post_depends_on_position),
        cmocka_unit_test(bad_fields_are_named),
        cmocka_unit_test(damage_to_a_proof_is_named),
        cmocka_unit_test(every_wrong_length_is_refused),
        cmocka_unit_test(a_partition_takes_from_one_sector_to_all),
        cmocka_unit_test(faults_of_form_and_of_hashing_share_a_message),
        cmocka_unit_test(exactly_the_bad_sectors_are_listed),
        cmocka_unit_test(a_whole_partition_of_bad_sectors_is_listed),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
