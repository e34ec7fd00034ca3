/* Placements that replay together, or are copied, give the witness and the faults that each gives alone. */
#include "base/numbers.h"
#include "r1cs/gadgets/poseidon.h"
#include "r1cs/gadgets/wides.h"
#include "r1cs/replay.h"
#include "r1cs/rows.h"
#include "support/check.h"

#include <stdlib.h>
#include <string.h>

enum { PLACEMENTS = 29, OWN_ADVICE = 21, GROUPS = 5 };

typedef struct {
    cuzk_fr inputs[GROUPS][8], digests[GROUPS];
} record;

/* Hashes each group of inputs, and then its first two as both kinds of pair. */
static uint32_t hashing_template(cuzk_builder *builder, unsigned groups) {
    cuzk_begin_template(builder);
    for (unsigned g = 0; g < groups; g++) {
        const cuzk_ref first = cuzk_wides_of_advice(builder, CUZK_ADDRESS(0, record, inputs[g]), 8);
        cuzk_ref inputs[8];
        for (unsigned i = 0; i < 8; i++)
            inputs[i] = first + i;
        const cuzk_ref digest = cuzk_poseidon_gadget(builder, CUZK_POSEIDON_8, inputs);
        cuzk_expect_advice(builder, digest, CUZK_ADDRESS(0, record, digests[g]),
                           cuzk_new_label(builder, "group %u", g));
        cuzk_poseidon_pair(builder, CUZK_POSEIDON_2, first, first + 1);
        cuzk_poseidon_pair(builder, CUZK_POSEIDON_CUSTOM_2, first, first + 1);
        cuzk_bit bits[5];
        cuzk_bits_of_wide(builder, bits, digest, CUZK_COUNT_OF(bits));
        cuzk_pack_input(builder, bits, CUZK_COUNT_OF(bits));
    }
    return cuzk_end_template(builder);
}

static cuzk_circuit *new_circuit(void) {
    cuzk_builder *builder;
    assert_ok(cuzk_builder_new(&builder));
    const uint32_t shorter = hashing_template(builder, GROUPS - 1), longer = hashing_template(builder, GROUPS);
    for (unsigned p = 0; p < PLACEMENTS; p++)
        cuzk_place(builder, p == 2 || p == 9 ? shorter : longer, NULL);
    cuzk_circuit *circuit;
    assert_ok(cuzk_builder_finish(builder, &circuit));
    return circuit;
}

/* The bits of p say which groups repeat the one before. The others differ from it in just one input. In every third
 * placement, the digests are wrong from group p % 4 on. */
static void fill_record(record *advice, unsigned p) {
    for (unsigned g = 0; g < GROUPS; g++) {
        for (unsigned i = 0; i < 8; i++)
            advice->inputs[g][i] = g ? advice->inputs[g - 1][i] : cuzk_fr_from_u64(8 * p + i);
        if (!(p >> g & 1)) advice->inputs[g][(p + g) % 8] = cuzk_fr_from_u64(1000 + g);
        const bool wrong = p % 3 == 0 && g >= p % 4;
        advice->digests[g] = wrong ? CUZK_FR_ONE : cuzk_poseidon_hash(CUZK_POSEIDON_8, advice->inputs[g]);
    }
}

static void assert_fault_of(const cuzk_replay_step *step, unsigned p) {
    static const char *const labels[] = {"group 0", "group 1", "group 2", "group 3"};
    assert_string_equal(step->fault ? step->fault : "none", p % 3 == 0 ? labels[p % 4] : "none");
}

/* The witness starts `skew` bytes past an aligned address. */
static void assert_replays_as_alone(const cuzk_workers *workers, size_t skew) {
    cuzk_circuit *circuit = new_circuit();
    const size_t bytes = cuzk_witness_bytes(circuit), room = cuzk_round_up(bytes + skew, 64);
    char *memory = aligned_alloc(64, 2 * room);
    assert_non_null(memory);
    memset(memory, 0xa5, 2 * room);
    const cuzk_witness alone = cuzk_witness_at(circuit, memory), whole = cuzk_witness_at(circuit, memory + room + skew);
    record records[OWN_ADVICE];
    cuzk_replay_step steps[OWN_ADVICE];
    for (unsigned p = 0; p < OWN_ADVICE; p++) {
        fill_record(&records[p], p);
        steps[p] = (cuzk_replay_step){.advice = {{&records[p]}}};
    }
    assert_ok(cuzk_replay(workers, &whole, circuit, steps, OWN_ADVICE));

    alone.wides[0] = CUZK_FR_ONE;
    for (unsigned p = 0; p < PLACEMENTS; p++) {
        const unsigned source = cuzk_min(p, OWN_ADVICE - 1);
        cuzk_replay_step step = {.advice = steps[source].advice};
        cuzk_replay_together(&alone, circuit, p, &step, 1);
        assert_fault_of(&step, source);
        assert_fault_of(&steps[source], source);
    }
    assert_true(memcmp(whole.wides, alone.wides, bytes) == 0);
    uint32_t broken;
    assert_ok(cuzk_first_broken_row(workers, &broken, circuit, &whole));
    assert_int_equal(broken, CUZK_NO_ROW);
    free(memory);
    cuzk_circuit_free(circuit);
}

static void one_thread_fills_its_lanes(void **state) {
    (void)state;
    assert_replays_as_alone(&(cuzk_workers){0}, 0);
}

static void threads_share_the_placements(void **state) {
    (void)state;
    cuzk_workers workers = {0};
    assert_ok(cuzk_pool_new(&workers.pool, 5));
    assert_replays_as_alone(&workers, 0);
    cuzk_pool_free(workers.pool);
}

static void a_witness_need_only_be_aligned_to_words(void **state) {
    (void)state;
    assert_replays_as_alone(&(cuzk_workers){0}, sizeof(uint64_t));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_fills_its_lanes),
        cmocka_unit_test(threads_share_the_placements),
        cmocka_unit_test(a_witness_need_only_be_aligned_to_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
