/* test_offsets [large]: offsets are part of a derived file's format, so a change here makes every such file stale. */
#include "fixture.h"

#include "filecoin/derived.h"
#include "groth16/derived_file.h"
#include "r1cs/offsets.h"

#include <stdio.h>

static void assert_offsets(const char *name, const char *digest) {
    static const cuzk_vk any_key;
    cuzk_circuit_id id;
    cuzk_circuit *stock = NULL, *derived = NULL;
    cuzk_derived_header header;
    char found[sizeof header.offsets + 1];
    assert_ok(cuzk_circuit_parse(&id, name));
    assert_ok(cuzk_circuit_compile(&stock, id));
    assert_ok(cuzk_circuit_derived_form(&workers, &derived, stock, id));
    assert_int_equal(derived->offsets->any, cuzk_gains_by_deriving(id));
    assert_ok(cuzk_derived_header_for(&header, derived, &any_key));
    snprintf(found, sizeof found, "%.*s", (int)sizeof header.offsets, header.offsets);
    assert_string_equal(found, digest);
    cuzk_circuit_free(derived);
    cuzk_circuit_free(stock);
}

static void small_circuits_keep_their_offsets(void **state) {
    (void)state;
    assert_offsets("porep-2k", "929c7fe881112e1b70e39bd35ab41347");
    assert_offsets("snap-2k", "aaac4627387810d26bceb8f67297668d");
    assert_offsets("wpost-2k", "1477d87a8be89733580ccdffb0f4ec43");
}

static void mainnets_circuits_keep_their_offsets(void **state) {
    (void)state;
    assert_offsets("porep-32g", "c0eed5a1e1b2541d8a473a5fc188d8bb");
    assert_offsets("porep-64g", "6b95ff82866fb2bcba594b2dc25ea242");
    assert_offsets("snap-32g", "efcb9f65a4649293243dbb1fa6f69a62");
    assert_offsets("snap-64g", "be8c277bdc55306a546d2bb2d846dc71");
}

int main(int argc, char **argv) {
    const struct CMUnitTest quick[] = {cmocka_unit_test(small_circuits_keep_their_offsets)};
    const struct CMUnitTest large[] = {cmocka_unit_test(mainnets_circuits_keep_their_offsets)};
    if (argc > 1 && strcmp(argv[1], "large") == 0) return cmocka_run_group_tests(large, fixture_start, fixture_stop);
    return cmocka_run_group_tests(quick, fixture_start, fixture_stop);
}
