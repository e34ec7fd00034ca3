#include "r1cs/gadgets/sha256.h"

#include "r1cs/gadgets/words.h"

#include <string.h>

/* FIPS 180-4: the fractions of the cube roots, and of the square roots, of the first primes. */
static const uint32_t round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};
static const uint32_t initial_state[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                          0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

/* (x >>> first) ^ (x >>> second) ^ last(x, third), for all four of the standard's sigma functions. */
static cuzk_word sigma(cuzk_builder *builder, const cuzk_word *x, unsigned first, unsigned second, unsigned third,
                       cuzk_word (*last)(cuzk_builder *, const cuzk_word *, unsigned)) {
    const cuzk_word a = cuzk_word_rotate(builder, x, first);
    const cuzk_word b = cuzk_word_rotate(builder, x, second);
    const cuzk_word c = last(builder, x, third);
    const cuzk_word partial = cuzk_word_xor(builder, &a, &b);
    return cuzk_word_xor(builder, &partial, &c);
}

static void extend_schedule(cuzk_builder *builder, cuzk_adder *adder, cuzk_word w[64]) {
    for (unsigned t = 16; t < 64; t++) {
        cuzk_word addends[4] = {w[t - 16], w[t - 7]};
        addends[2] = sigma(builder, &w[t - 15], 7, 18, 3, cuzk_word_shift);
        addends[3] = sigma(builder, &w[t - 2], 17, 19, 10, cuzk_word_shift);
        w[t] = cuzk_word_sum(builder, adder, addends, 4);
    }
}

/* The working variables are two lanes, a to d and e to h, that each take a new first word in every round. That word
 * stays a list of addends until it is read, so the last one takes in the old state with no sum of its own. */
typedef struct {
    cuzk_word words[4];
    cuzk_word addends[CUZK_MAX_ADDENDS];
    unsigned count;
} lane;

enum { T1_ADDENDS = 5 };

static void lane_advance(cuzk_builder *builder, cuzk_adder *adder, lane *l) {
    if (!l->count) return;
    memmove(l->words + 1, l->words, 3 * sizeof *l->words);
    l->words[0] = cuzk_word_sum(builder, adder, l->addends, l->count);
}

static void lane_finish(cuzk_builder *builder, cuzk_adder *adder, lane *l, cuzk_word state[4]) {
    l->addends[l->count] = state[0];
    state[0] = cuzk_word_sum(builder, adder, l->addends, l->count + 1);
    for (unsigned i = 1; i < 4; i++)
        state[i] = cuzk_word_sum(builder, adder, (const cuzk_word[]){state[i], l->words[i - 1]}, 2);
}

static void run_round(cuzk_builder *builder, cuzk_adder *adder, lane *a, lane *e, uint32_t k, const cuzk_word *w) {
    lane_advance(builder, adder, e);
    e->addends[0] = sigma(builder, &e->words[0], 6, 11, 25, cuzk_word_rotate);
    e->addends[1] = cuzk_word_choose(builder, &e->words[0], &e->words[1], &e->words[2]);
    e->addends[2] = e->words[3];
    e->addends[3] = cuzk_word_constant(builder, k);
    e->addends[4] = *w;

    lane_advance(builder, adder, a);
    memcpy(a->addends, e->addends, T1_ADDENDS * sizeof *a->addends);
    a->addends[T1_ADDENDS] = sigma(builder, &a->words[0], 2, 13, 22, cuzk_word_rotate);
    a->addends[T1_ADDENDS + 1] = cuzk_word_majority(builder, &a->words[0], &a->words[1], &a->words[2]);
    a->count = T1_ADDENDS + 2;
    e->addends[T1_ADDENDS] = a->words[3];
    e->count = T1_ADDENDS + 1;
}

/* Words are big-endian: bit i of a run of bytes is this bit of its word, and the other way round. */
static unsigned swap_bytes(unsigned i) {
    return i ^ 24;
}

static void compress(cuzk_builder *builder, cuzk_word state[8], const cuzk_half_block *const block[2]) {
    cuzk_release_registers(builder);
    for (unsigned i = 0; i < 8; i++)
        state[i] = cuzk_word_of_bits(builder, state[i].bits);
    cuzk_word w[64];
    for (unsigned t = 0; t < 16; t++) {
        cuzk_bit bits[32];
        for (unsigned i = 0; i < 32; i++)
            bits[i] = block[t / 8]->bits[t % 8 * 32 + swap_bytes(i)];
        w[t] = cuzk_word_of_bits(builder, bits);
    }

    cuzk_adder adder = {0};
    extend_schedule(builder, &adder, w);
    lane a = {.words = {state[0], state[1], state[2], state[3]}};
    lane e = {.words = {state[4], state[5], state[6], state[7]}};
    for (unsigned t = 0; t < 64; t++)
        run_round(builder, &adder, &a, &e, round_constants[t], &w[t]);
    lane_finish(builder, &adder, &a, state);
    lane_finish(builder, &adder, &e, state + 4);
    cuzk_adder_flush(builder, &adder);
}

/* Half `index` of the padded message, past the `count` that it had before. */
static void pad(cuzk_half_block *half, unsigned index, unsigned count) {
    uint8_t bytes[32] = {index == count ? 0x80 : 0};
    for (unsigned i = 0; index % 2 == 1 && i < 4; i++)
        bytes[31 - i] = (uint8_t)(256 * count >> 8 * i);
    for (unsigned i = 0; i < 256; i++)
        half->bits[i] = cuzk_bit_constant(bytes[i / 8] >> i % 8 & 1);
}

cuzk_ref cuzk_sha256_gadget(cuzk_builder *builder, const cuzk_half_block *const *message, unsigned count) {
    cuzk_word state[8] = {0};
    for (unsigned i = 0; i < 256; i++)
        state[i / 32].bits[i % 32] = cuzk_bit_constant(initial_state[i / 32] >> i % 32 & 1);
    for (unsigned first = 0; first <= count; first += 2) {
        cuzk_half_block padding[2];
        const cuzk_half_block *block[2];
        for (unsigned i = 0; i < 2; i++) {
            if (first + i >= count) pad(&padding[i], first + i, count);
            block[i] = first + i < count ? message[first + i] : &padding[i];
        }
        compress(builder, state, block);
    }
    cuzk_release_registers(builder);
    cuzk_bit digest[CUZK_FIELD_BITS - 1];
    for (unsigned i = 0; i < CUZK_COUNT_OF(digest); i++)
        digest[i] = state[i / 32].bits[swap_bytes(i % 32)];
    return cuzk_pack(builder, digest, CUZK_COUNT_OF(digest));
}

void cuzk_half_block_of(cuzk_builder *builder, cuzk_half_block *half, cuzk_ref wide) {
    cuzk_bits_of_wide(builder, half->bits, wide, CUZK_FIELD_BITS);
    half->bits[CUZK_FIELD_BITS] = cuzk_bit_constant(false);
    cuzk_add_bits(builder, CUZK_MATRIX_C, half->bits, CUZK_FIELD_BITS);
    cuzk_add(builder, CUZK_MATRIX_C, wide, -1);
    cuzk_end_row(builder);
}

cuzk_ref cuzk_sha256_pair(cuzk_builder *builder, cuzk_ref left, cuzk_ref right) {
    cuzk_half_block halves[2];
    cuzk_half_block_of(builder, &halves[0], left);
    cuzk_half_block_of(builder, &halves[1], right);
    return cuzk_sha256_gadget(builder, (const cuzk_half_block *const[]){&halves[0], &halves[1]}, 2);
}
