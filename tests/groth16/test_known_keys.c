#include "filecoin/claim.h"
#include "fixture.h"

/* A seed's keys never change, so a .vk made on one machine fits proofs from another. bellperson proves with these. */
static void a_seed_gives_known_files(void **state) {
    (void)state;
    cuzk_circuit *circuit = NULL;
    assert_ok(cuzk_circuit_compile(&circuit, (cuzk_circuit_id){CUZK_KIND_WINDOW_POST, CUZK_SIZE_2K}));
    assert_ok(cuzk_setup_files(&pooled, cpu, circuit, 1, scratch_path("key.params"), scratch_path("key.vk")));
    assert_string_equal(digest_of(scratch_path("key.params")).hex, "4788b054fbfcad49766f279ac905b36e");
    assert_string_equal(digest_of(scratch_path("key.vk")).hex, "89eb52acca0948116e93d321b97a5b39");
    cuzk_circuit_free(circuit);
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(a_seed_gives_known_files)};
    return cmocka_run_group_tests(tests, fixture_begin, fixture_end);
}
