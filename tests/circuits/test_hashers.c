/* Every hasher writes the traces of cuzk_poseidon_trace, and nothing else. */
#include "base/numbers.h"
#include "circuits/plain_hasher.h"
#include "support/check.h"

#include <string.h>

enum { ROUNDS = 6 * CUZK_HASHER_LANES };

/* Half the inputs give the first S-box a value at an edge, as a number or in Montgomery form. */
static cuzk_fr next_input(cuzk_fr *stream, cuzk_fr first_key) {
    const cuzk_fr unit = {{1}};
    const cuzk_fr edges[] = {CUZK_FR_ZERO, CUZK_FR_ONE,       cuzk_fr_neg(CUZK_FR_ONE),
                             unit,         cuzk_fr_neg(unit), {{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX >> 2}}};
    *stream = cuzk_fr_add(cuzk_fr_mul(*stream, *stream), CUZK_FR_ONE);
    const size_t choice = stream->l[1] % (2 * CUZK_COUNT_OF(edges));
    return choice < CUZK_COUNT_OF(edges) ? cuzk_fr_sub(edges[choice], first_key) : *stream;
}

static void assert_agrees(const cuzk_hasher *hasher) {
    static cuzk_fr got[CUZK_HASHER_LANES][CUZK_POSEIDON_MAX_TRACE], want[CUZK_HASHER_LANES][CUZK_POSEIDON_MAX_TRACE];
    cuzk_fr stream = cuzk_fr_inverse(cuzk_fr_from_u64(7));
    for (cuzk_poseidon_kind kind = 0; kind < CUZK_POSEIDON_KINDS; kind++) {
        const cuzk_poseidon_constants *c = cuzk_poseidon_describe(kind);
        for (unsigned round = 0; round < ROUNDS; round++) {
            const unsigned count = 1 + round % CUZK_HASHER_LANES;
            cuzk_hash_job jobs[CUZK_HASHER_LANES] = {0};
            memset(got, 0xa5, sizeof got);
            memset(want, 0xa5, sizeof want);
            for (unsigned j = 0; j < count; j++) {
                jobs[j].trace = got[j];
                for (unsigned i = 1; i < c->width; i++)
                    jobs[j].inputs[i - 1] = next_input(&stream, c->first_keys[i]);
                cuzk_poseidon_trace(want[j], kind, jobs[j].inputs);
            }
            hasher->trace(kind, jobs, count);
            assert_true(memcmp(got, want, sizeof got) == 0);
        }
    }
}

static void avx2_agrees(void **state) {
    (void)state;
    if (!cuzk_fma_hasher()) skip_because("this processor lacks AVX2 or FMA");
    assert_agrees(cuzk_fma_hasher());
}

static void ifma_agrees(void **state) {
    (void)state;
    if (!cuzk_ifma_hasher()) skip_because("this processor lacks AVX-512 IFMA");
    assert_agrees(cuzk_ifma_hasher());
}

static void ifma_in_plain_c_agrees(void **state) {
    (void)state;
    assert_agrees(&plain_ifma_hasher);
}

static void only_several_jobs_get_a_vector(void **state) {
    (void)state;
    const cuzk_hasher *fastest = cuzk_ifma_hasher() ? cuzk_ifma_hasher() : cuzk_fma_hasher();
    assert_ptr_equal(cuzk_hasher_for(1), &cuzk_portable_hasher);
    assert_ptr_equal(cuzk_hasher_for(CUZK_HASHER_LANES), fastest ? fastest : &cuzk_portable_hasher);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(avx2_agrees),
        cmocka_unit_test(ifma_agrees),
        cmocka_unit_test(ifma_in_plain_c_agrees),
        cmocka_unit_test(only_several_jobs_get_a_vector),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
