#include "crypto/poseidon.h"
#include "support/check.h"

#include <stdio.h>

static void assert_digest_of_counting(unsigned arity, const char *want) {
    cuzk_fr inputs[CUZK_POSEIDON_MAX_WIDTH];
    for (unsigned i = 0; i < arity; i++)
        inputs[i] = cuzk_fr_from_u64(i);
    uint8_t bytes[32];
    cuzk_fr_to_bytes(bytes, cuzk_poseidon_hash(cuzk_poseidon_merkle(arity), inputs));
    char got[65];
    for (size_t i = 0; i < 32; i++)
        snprintf(got + 2 * i, 3, "%02x", bytes[31 - i]);
    assert_string_equal(got, want);
}

/* The digests of 0, 1, ... that the neptune library publishes. */
static void digests_match_the_published_ones(void **state) {
    (void)state;
    assert_digest_of_counting(2, "396508d75e76a56b739e0fd902efe161a6fba9339d05a69d2e203c369a02e7ff");
    assert_digest_of_counting(8, "2394611da3a5de5512010042116770774b682e9d9cc4aed92a9934f56d38a5e6");
    assert_digest_of_counting(11, "0c0fc1b2e5227f286ca537e232ebe87a09f3dcd8ccb08fc1cee3bbc32b693163");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(digests_match_the_published_ones)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
