/* The machine that runs one tape. */
#include "r1cs/tape.h"

#include "base/numbers.h"
#include "crypto/poseidon.h"
#include "r1cs/refs.h"
#include "r1cs/replay.h"
#include "r1cs/rows.h"

typedef struct {
    const cuzk_witness *witness;
    const cuzk_circuit *circuit;
    const cuzk_placement *placement;
    const cuzk_advice *advice;
    uint32_t next_bit; /* the slot to append at */
    uint32_t registers[CUZK_TAPE_REGISTERS];
} machine;

/* For a count from 1 to 64. */
static inline uint64_t low_bits(uint64_t value, unsigned count) {
    return value & UINT64_MAX >> (64 - count);
}

/* Appends `count` bits, from 1 to 64, that `value` fits in. Each word is assigned before it is added to, so the
 * memory need not be cleared. */
static inline void append(machine *m, uint64_t value, unsigned count) {
    uint64_t *word = &m->witness->bits[m->next_bit / 64];
    const unsigned used = m->next_bit % 64;
    word[0] = used ? word[0] | value << used : value;
    if (used && used + count > 64) word[1] = value >> (64 - used);
    m->next_bit += count;
}

/* Appends the bits under a mask, a run at a time. Nearly every mask is a single run. */
static inline void append_masked(machine *m, uint64_t value, uint64_t mask) {
    while (mask) {
        const uint64_t run = mask & ~(mask + (mask & -mask));
        const unsigned first = (unsigned)__builtin_ctzll(run), end = 64 - (unsigned)__builtin_clzll(run);
        append(m, (value & run) >> first, end - first);
        mask ^= run;
    }
}

/* Moves bit i to bit 2i. */
static inline uint64_t spread(uint32_t word) {
    uint64_t x = word;
    x = (x | x << 16) & 0x0000ffff0000ffff;
    x = (x | x << 8) & 0x00ff00ff00ff00ff;
    x = (x | x << 4) & 0x0f0f0f0f0f0f0f0f;
    x = (x | x << 2) & 0x3333333333333333;
    return (x | x << 1) & 0x5555555555555555;
}

static inline uint32_t slot_of(const machine *m, cuzk_ref variable) {
    return cuzk_ref_index(cuzk_ref_resolve(m->circuit, m->placement, variable));
}

static inline cuzk_fr *wide(const machine *m, cuzk_ref variable) {
    return &m->witness->wides[slot_of(m, variable)];
}

/* Up to 32 consecutive bit variables. */
static inline uint32_t read_bits(const machine *m, cuzk_ref first, unsigned count) {
    const uint32_t slot = slot_of(m, first), skip = slot % 64;
    const uint64_t *word = &m->witness->bits[slot / 64];
    return (uint32_t)low_bits(word[0] >> skip | (skip && skip + count > 64 ? word[1] << (64 - skip) : 0), count);
}

static const void *advice_at(const machine *m, cuzk_advice_address address) {
    return (const char *)m->advice->records[address >> CUZK_ADDRESS_SHIFT] + low_bits(address, CUZK_ADDRESS_SHIFT);
}

static cuzk_fr row_product(const machine *m, uint32_t row) {
    return cuzk_fr_mul(cuzk_row_value(m->circuit, m->witness, m->placement, CUZK_MATRIX_A, row),
                       cuzk_row_value(m->circuit, m->witness, m->placement, CUZK_MATRIX_B, row));
}

static inline uint32_t run_word(machine *m, cuzk_op op, const uint32_t *at, unsigned count) {
    const uint32_t *r = m->registers;
    uint32_t result = 0;
    switch (op) {
    case CUZK_OP_WORD_LOAD:
        result = at[1];
        for (unsigned i = 2; i < count; i += 3)
            result ^= read_bits(m, at[i], at[i + 1]) << at[i + 2];
        return result;
    case CUZK_OP_WORD_ROTATE:
        return (r[at[1]] >> at[2] | r[at[1]] << (32 - at[2])) & at[3];
    case CUZK_OP_WORD_SUM: {
        uint64_t sum = 0;
        for (unsigned i = 2; i < count; i++)
            sum += r[at[i]];
        append(m, sum, at[1]);
        return (uint32_t)sum;
    }
    case CUZK_OP_WORD_MAJORITY: {
        const uint32_t both = r[at[4]] & r[at[5]];
        result = both | (r[at[3]] & (r[at[4]] | r[at[5]]));
        append_masked(m, spread(result ^ at[2]) | spread(both) << 1, spread(at[1]) | spread(at[6]) << 1);
        return result;
    }
    default:
        result = op == CUZK_OP_WORD_XOR ? r[at[3]] ^ r[at[4]] : (r[at[3]] & r[at[4]]) | (~r[at[3]] & r[at[5]]);
        append_masked(m, result ^ at[2], at[1]);
        return result;
    }
}

static void append_bits_of(machine *m, const cuzk_fr *value, unsigned count) {
    uint64_t limbs[4];
    blst_uint64_from_fr(limbs, value);
    for (unsigned i = 0; i < count / 64; i++)
        append(m, limbs[i], 64);
    if (count % 64) append(m, low_bits(limbs[count / 64], count % 64), count % 64);
}

static void run_poseidon(const machine *m, const uint32_t *at, unsigned count) {
    cuzk_fr inputs[CUZK_POSEIDON_MAX_WIDTH];
    for (unsigned i = 2; i < count; i++)
        inputs[i - 2] = *wide(m, at[i]);
    cuzk_poseidon_trace(wide(m, at[0]), (cuzk_poseidon_kind)at[1], inputs);
}

/* False if the operation is an assertion that fails. */
static bool run_field(machine *m, cuzk_op op, const uint32_t *at, unsigned count) {
    switch (op) {
    case CUZK_OP_BITS_OF_ADVICE:
        append(m, low_bits(*(const uint32_t *)advice_at(m, at[0]) >> at[1], at[2]), at[2]);
        return true;
    case CUZK_OP_BITS_OF_WIDE:
        append_bits_of(m, wide(m, at[0]), at[1]);
        return true;
    case CUZK_OP_BIT_PRODUCT:
        append(m, !cuzk_fr_is_zero(row_product(m, at[0])), 1);
        return true;
    case CUZK_OP_ADVICE:
        *wide(m, at[0]) = *(const cuzk_fr *)advice_at(m, at[1]);
        return true;
    case CUZK_OP_COPY:
        *wide(m, at[0]) = *wide(m, at[1]);
        return true;
    case CUZK_OP_SELECT:
        *wide(m, at[0]) = *wide(m, at[3 - read_bits(m, at[1], 1)]);
        return true;
    case CUZK_OP_PRODUCT:
        *wide(m, at[0]) = row_product(m, at[1]);
        return true;
    case CUZK_OP_POSEIDON:
        run_poseidon(m, at, count);
        return true;
    case CUZK_OP_ASSERT_EQUAL:
        return cuzk_fr_equal(*wide(m, at[1]), *wide(m, at[2]));
    default:
        return cuzk_fr_equal(*wide(m, at[1]), *(const cuzk_fr *)advice_at(m, at[2]));
    }
}

const char *cuzk_replay_placement(const cuzk_witness *witness, const cuzk_circuit *circuit, uint32_t index,
                                  const cuzk_advice *advice) {
    const cuzk_placement *placement = &circuit->placements[index];
    const cuzk_tape *tape = circuit->templates[placement->template_index].tape;
    machine m = {witness, circuit, placement, advice, placement->bit, {0}};
    const char *fault = NULL;
    for (const uint32_t *code = tape->code, *end = code + tape->length; code < end;) {
        const cuzk_op op = (cuzk_op)low_bits(*code, CUZK_OP_COUNT_SHIFT);
        const unsigned count = *code++ >> CUZK_OP_COUNT_SHIFT;
        if (op <= CUZK_OP_WORD_MAJORITY)
            m.registers[code[0]] = run_word(&m, op, code, count);
        else if (!run_field(&m, op, code, count) && !fault)
            fault = tape->labels + code[0];
        code += count;
    }
    return fault;
}
