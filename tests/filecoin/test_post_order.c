/* The chain orders a WindowPoSt's sectors by number and counts each once. */
#include "fixture.h"

#include "filecoin/encoding/bincode.h"
#include "filecoin/post/order.h"

/* Offsets in a 2 KiB sector's proof. */
enum { COMM_R = 8, TAG = 56, SIBLING = 140 };

static const char *const of_each_type[] = {"wpost-2k", "wpost-2k-type-v1", "wpost-2k-type-v1-partition3"};

/* Each digit picks one of the proofs that the request has now. */
static void rearrange(const char *digits) {
    const cuzk_bytes *before = subject.request.vanilla_proofs;
    cuzk_bytes *proofs = resize_proofs(strlen(digits));
    for (size_t i = 0; digits[i]; i++)
        proofs[i] = before[digits[i] - '0'];
}

static void assert_same_inputs(const char *ordered, const char *sent) {
    const cuzk_request whole = subject.request;
    rearrange(ordered);
    cuzk_claim *expected;
    assert_ok(cuzk_claim_decode(&workers, &expected, &subject.request));
    subject.request = whole;
    rearrange(sent);
    assert_ok(decode());
    assert_ok(cuzk_post_report(&claim->post, NULL));
    assert_int_equal(claim->post.sector_count, strlen(ordered));
    assert_memory_equal(claim->inputs, expected->inputs, claim->input_count * sizeof(cuzk_fr));
    cuzk_claim_free(expected);
    subject.request = whole;
}

static void order_and_repeats_change_no_input(void **state) {
    (void)state;
    for (size_t i = 0; i < CUZK_COUNT_OF(of_each_type); i++) {
        load(of_each_type[i]);
        assert_same_inputs("0", "00");
        assert_same_inputs("01", "10");
        rearrange("10");
        assert_ok(decode_and_witness());
    }
    load_sample("wpost-32g", 1, 5);
    assert_same_inputs("01234", "43210");
    assert_same_inputs("01234", "2041302");
    assert_same_inputs("013", "00013");
    assert_same_inputs("14", "4141");
}

static void numbers_are_compared_whole_and_unsigned(void **state) {
    (void)state;
    static const uint64_t ascending[] = {0, 255, 256, 1ULL << 31, 1ULL << 32, 1ULL << 63, UINT64_MAX};
    const size_t count = CUZK_COUNT_OF(ascending);
    load("wpost-2k");
    resize_proofs(count);
    for (size_t i = 0; i < count; i++)
        cuzk_bincode_write_u64(edit_proof(count - 1 - i), ascending[i]);
    cuzk_post_order order;
    assert_ok(cuzk_post_order_make(&order, &subject.request));
    assert_int_equal(order.sector_count, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(order.copies[order.starts[i]].index, count - 1 - i);
    cuzk_post_order_free(&order);
}

static void a_proof_for_another_position_names_the_rule(void **state) {
    (void)state;
    static const char *const sent[] = {"1", "11"};
    for (size_t i = 0; i < CUZK_COUNT_OF(sent); i++) {
        load("wpost-2k-type-v1");
        rearrange(sent[i]);
        assert_refused("(" CUZK_POST_ORDER_RULE ", so its position is 0): challenge ");
    }
}

static void one_sector_has_one_commitment(void **state) {
    (void)state;
    static const char message[] = "vanilla_proofs[0] and vanilla_proofs[1] are both of sector 168229961122 but differ "
                                  "in comm_r, and " CUZK_POST_ORDER_RULE;
    for (size_t spoiled = 0; spoiled < 2; spoiled++) {
        load("wpost-2k");
        rearrange("00");
        edit_proof(spoiled)[COMM_R] ^= 1;
        assert_refused(message);
        load("wpost-2k");
        rearrange("00");
        resize_proofs(2)[spoiled].length = COMM_R + 31;
        assert_refused(message);
    }
}

static void a_sound_copy_serves(void **state) {
    (void)state;
    for (size_t spoiled = 0; spoiled < 2; spoiled++) {
        load("wpost-2k");
        rearrange("11");
        edit_proof(spoiled)[TAG] = 9;
        assert_ok(decode_and_witness());
        edit_proof(1 - spoiled)[TAG] = 9;
        assert_refused("the tree's tag is 9");
    }
}

static void a_fault_names_the_proof_as_it_was_sent(void **state) {
    (void)state;
    load("wpost-2k");
    rearrange("10");
    edit_proof(0)[SIBLING] ^= 1;
    assert_fails(decode_and_witness(), CUZK_ERR_INPUT,
                 "1 of 2 sectors is bad: sector 168229961129 (vanilla_proofs[0]): challenge 0");
}

static void a_proof_with_no_number_is_blamed_alone(void **state) {
    (void)state;
    static const char *const messages[] = {"1 of 2 sectors is bad: vanilla_proofs[0]: truncated",
                                           "1 of 2 sectors is bad: vanilla_proofs[1]: truncated"};
    for (size_t cut = 0; cut < 2; cut++) {
        load("wpost-2k-type-v1");
        resize_proofs(2)[cut].length = 7;
        assert_fails(decode_and_witness(), CUZK_ERR_INPUT, messages[cut]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_and_repeats_change_no_input),
        cmocka_unit_test(numbers_are_compared_whole_and_unsigned),
        cmocka_unit_test(a_proof_for_another_position_names_the_rule),
        cmocka_unit_test(one_sector_has_one_commitment),
        cmocka_unit_test(a_sound_copy_serves),
        cmocka_unit_test(a_fault_names_the_proof_as_it_was_sent),
        cmocka_unit_test(a_proof_with_no_number_is_blamed_alone),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
