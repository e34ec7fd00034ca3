/* The machine that runs one tape. It stops at each hash, so that several machines can hash together. */
#include "r1cs/tape.h"

#include "base/numbers.h"
#include "crypto/hashers.h"
#include "r1cs/refs.h"
#include "r1cs/replay.h"
#include "r1cs/rows.h"

#include <string.h>

enum { REMEMBERED_HASHES = 1024 };

typedef struct {
    const cuzk_witness *witness;
    const cuzk_circuit *circuit;
    const cuzk_placement *placement;
    cuzk_replay_step *step;
    const cuzk_tape *tape;
    const uint32_t *code; /* the next operation */
    uint32_t next_bit;    /* the slot to append at */
    uint32_t registers[CUZK_TAPE_REGISTERS];
    uint32_t hashes[REMEMBERED_HASHES]; /* by their inputs: where on the tape their operands are, or 0 */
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
    return (const char *)m->step->advice.records[address >> CUZK_ADDRESS_SHIFT] + low_bits(address, CUZK_ADDRESS_SHIFT);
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

/* False if the operation is an assertion that fails. */
static bool run_field(machine *m, cuzk_op op, const uint32_t *at) {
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
    case CUZK_OP_ASSERT_EQUAL:
        return cuzk_fr_equal(*wide(m, at[1]), *wide(m, at[2]));
    default:
        return cuzk_fr_equal(*wide(m, at[1]), *(const cuzk_fr *)advice_at(m, at[2]));
    }
}

static bool same_hash(const machine *m, const uint32_t *a, const uint32_t *b, unsigned count) {
    if (a[1] != b[1]) return false;
    for (unsigned i = 2; i < count; i++)
        if (!cuzk_fr_equal(*wide(m, a[i]), *wide(m, b[i]))) return false;
    return true;
}

/* The paths of one tree share their upper hashes. Remembers the hash, and returns whether it repeated. */
static bool copy_earlier_hash(machine *m, const uint32_t *at, unsigned count) {
    uint32_t *entry = &m->hashes[(wide(m, at[2])->l[0] + wide(m, at[count - 1])->l[1]) % REMEMBERED_HASHES];
    const uint32_t *earlier = m->tape->code + *entry;
    const bool repeats = *entry && same_hash(m, at, earlier, count);
    if (repeats) {
        const size_t length = cuzk_poseidon_describe((cuzk_poseidon_kind)at[1])->trace_length;
        memcpy(wide(m, at[0]), wide(m, earlier[0]), length * sizeof(cuzk_fr));
    }
    *entry = (uint32_t)(at - m->tape->code);
    return repeats;
}

/* Returns the operands of the next hash, which the caller must trace before it goes on, or null at the tape's end. */
static const uint32_t *run_to_hash(machine *m) {
    for (const uint32_t *code = m->code, *end = m->tape->code + m->tape->length; code < end;) {
        const cuzk_op op = (cuzk_op)low_bits(*code, CUZK_OP_COUNT_SHIFT);
        const unsigned count = *code >> CUZK_OP_COUNT_SHIFT;
        const uint32_t *at = code + 1;
        code = at + count;
        if (op <= CUZK_OP_WORD_MAJORITY) {
            m->registers[at[0]] = run_word(m, op, at, count);
        } else if (op != CUZK_OP_POSEIDON) {
            if (!run_field(m, op, at) && !m->step->fault) m->step->fault = m->tape->labels + at[0];
        } else if (!copy_earlier_hash(m, at, count)) {
            m->code = code;
            return at;
        }
    }
    return NULL;
}

static void describe_job(cuzk_hash_job *job, const machine *m, const uint32_t *hash) {
    job->trace = wide(m, hash[0]);
    for (unsigned i = 0; hash + 2 + i < m->code; i++)
        job->inputs[i] = *wide(m, hash[2 + i]);
}

/* The kind of hash that the machine furthest behind waits for, so that copies of one template stay in step. False if
 * all have ended. */
static bool choose_kind(cuzk_poseidon_kind *kind, const uint32_t *const *hashes, unsigned count) {
    const uint32_t *earliest = NULL;
    for (unsigned i = 0; i < count; i++)
        if (hashes[i] && (!earliest || (uintptr_t)hashes[i] < (uintptr_t)earliest)) earliest = hashes[i];
    if (earliest) *kind = (cuzk_poseidon_kind)earliest[1];
    return earliest;
}

void cuzk_replay_together(const cuzk_witness *witness, const cuzk_circuit *circuit, uint32_t first,
                          cuzk_replay_step *steps, unsigned count) {
    machine machines[CUZK_HASHER_LANES];
    const uint32_t *hashes[CUZK_HASHER_LANES];
    for (unsigned i = 0; i < count; i++) {
        const cuzk_placement *placement = &circuit->placements[first + i];
        const cuzk_tape *tape = circuit->templates[placement->template_index].tape;
        machines[i] = (machine){witness, circuit, placement, &steps[i], tape, tape->code, placement->bit, {0}, {0}};
        steps[i].fault = NULL;
        hashes[i] = run_to_hash(&machines[i]);
    }
    for (cuzk_poseidon_kind kind; choose_kind(&kind, hashes, count);) {
        cuzk_hash_job jobs[CUZK_HASHER_LANES];
        unsigned served[CUZK_HASHER_LANES], job_count = 0;
        for (unsigned i = 0; i < count; i++) {
            if (!hashes[i] || hashes[i][1] != kind) continue;
            describe_job(&jobs[job_count], &machines[i], hashes[i]);
            served[job_count++] = i;
        }
        cuzk_hasher_for(job_count)->trace(kind, jobs, job_count);
        for (unsigned j = 0; j < job_count; j++)
            hashes[served[j]] = run_to_hash(&machines[served[j]]);
    }
}
