/* Compiled circuits against the counts and fingerprints of the production matrices, from tools/reference.
 * The argument is "small" for all but the PoRep circuits of 32 and 64 GiB, or "large" for those. */
#include "base/numbers.h"
#include "filecoin/claim.h"
#include "r1cs/shape.h"
#include "support/check.h"

#include <stdio.h>
#include <string.h>
#include <yajl/yajl_tree.h>

static cuzk_workers workers;

static yajl_val member(yajl_val object, const char *name, yajl_type type) {
    yajl_val value = yajl_tree_get(object, (const char *[]){name, NULL}, type);
    assert_non_null(value);
    return value;
}

static uint64_t number(yajl_val object, const char *name) {
    return (uint64_t)YAJL_GET_INTEGER(member(object, name, yajl_t_number));
}

static yajl_val read_json(const char *path) {
    static char text[1 << 16];
    FILE *file = fopen(path, "r");
    const size_t length = file ? fread(text, 1, sizeof text - 1, file) : 0;
    if (file) fclose(file);
    assert_in_range(length, 1, sizeof text - 2);
    text[length] = '\0';
    yajl_val root = yajl_tree_parse(text, NULL, 0);
    assert_non_null(root);
    return root;
}

static void assert_shape(cuzk_circuit_id id, const char *path) {
    yajl_val root = read_json(path);
    yajl_val want = member(member(root, "circuits", yajl_t_object), cuzk_circuit_describe(id)->name, yajl_t_object);
    cuzk_circuit *circuit;
    cuzk_shape shape;
    assert_ok(cuzk_circuit_compile(&circuit, id));
    assert_ok(cuzk_circuit_shape(&workers, &shape, circuit, number(root, "seed")));
    assert_int_equal(shape.rows, number(want, "rows"));
    assert_int_equal(shape.inputs, number(want, "inputs"));
    assert_int_equal(shape.aux, number(want, "aux"));
    assert_int_equal(shape.a_aux, number(want, "a_aux"));
    assert_int_equal(shape.b_inputs, number(want, "b_inputs"));
    assert_int_equal(shape.b_aux, number(want, "b_aux"));
    for (unsigned m = 0; m < CUZK_MATRICES; m++) {
        yajl_val hex = member(member(want, "fingerprint", yajl_t_object), (char[]){(char)('a' + m), 0}, yajl_t_string);
        assert_string_equal(shape.fingerprints[m].hex, hex->u.string);
    }
    const cuzk_density *l = circuit->density[CUZK_QUERY_L];
    assert_int_equal(l[CUZK_SLOTS_BIT].count + l[CUZK_SLOTS_WIDE].count, shape.aux);
    assert_in_range(cuzk_circuit_bytes(circuit), 1, CUZK_GIB / 2);
    cuzk_circuit_free(circuit);
    yajl_tree_free(root);
}

static void matches_production(void **state) {
    const cuzk_circuit_id *id = *state;
    assert_shape(*id, "tests/data/circuits.json");
    if (id->size == CUZK_SIZE_2K) assert_shape(*id, "tests/data/circuits-second-seed.json");
}

int main(int argc, char **argv) {
    const bool large = argc > 1 && strcmp(argv[1], "large") == 0;
    cuzk_circuit_id ids[CUZK_CIRCUITS];
    struct CMUnitTest tests[CUZK_CIRCUITS];
    size_t count = 0;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        ids[i] = cuzk_circuit_at(i);
        if (large == (ids[i].kind == CUZK_KIND_POREP && ids[i].size >= CUZK_SIZE_32G))
            tests[count++] =
                (struct CMUnitTest){cuzk_circuit_describe(ids[i])->name, matches_production, .initial_state = &ids[i]};
    }
    if (cuzk_pool_new(&workers.pool, 2) != CUZK_OK) return 1;
    const int failures = _cmocka_run_group_tests("shapes", tests, count, NULL, NULL);
    cuzk_pool_free(workers.pool);
    return failures;
}
