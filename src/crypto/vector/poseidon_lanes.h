/* Poseidon's trace, eight lanes at a time, over the arithmetic of the including file: see poseidon_mixing.h.
 *
 * A product is divided by 2^(256 + FR_SPARE_BITS), so both its factors are first lifted by half the spare bits. It then
 * has blst's Montgomery form, as the trace needs.
 *
 * A sum of products takes one multiplication for each pair (a, b) with weights (v, w), by Winograd's identity
 * va + wb = (a + w)(b + v) - ab - vw. The product ab serves every sum that has the pair, and vw is a constant.
 *
 * Comments give bounds for unsigned limbs, in units of r: a lifted reduced value is below 4, a sum of products S gives
 * less than 1 + 0.0284 S, and a difference has 2 added. With signed limbs these are 16, 0.5 + 0.0018 S, and 0. */
#ifndef CUZK_CRYPTO_VECTOR_POSEIDON_LANES_H
#define CUZK_CRYPTO_VECTOR_POSEIDON_LANES_H

#include "crypto/hashers.h"
#include "crypto/poseidon_mixing.h"

#include <pthread.h>
#include <stdatomic.h>

enum { WIDTH = CUZK_POSEIDON_MAX_WIDTH, HALF = CUZK_POSEIDON_HALF_ROUNDS, KEPT_PAIRS = 16 };

_Static_assert(LANES - CUZK_HASHER_LANES == 0, "a job has a lane");
_Static_assert(KEPT_PAIRS >= WIDTH && MAX_SUMMED_PAIRS - WIDTH >= 0, "a sum can take a pair for each element");

typedef struct {
    int pairs;
    fr_constant shifts[2 * WIDTH]; /* each pair's weights, swapped and lifted */
    fr_constant offset;            /* minus the sum of their products */
} lane_sum;

typedef struct {
    lane_sum sums[CUZK_MIX_STAGES][WIDTH];
    fr_constant first_keys[WIDTH], keys[CUZK_POSEIDON_MAX_ROUNDS][WIDTH];
} lane_constants;

VECTOR static void load_in_all_lanes(fr out, cuzk_fr value) {
    void *places[LANES];
    for (unsigned lane = 0; lane < LANES; lane++)
        places[lane] = &value;
    fr_load(out, places);
}

VECTOR static void set_constant(fr_constant out, cuzk_fr value) {
    fr loaded;
    load_in_all_lanes(loaded, value);
    fr_to_constant(out, loaded);
}

static void set_sum(lane_sum *out, const cuzk_poseidon_sum *sum) {
    const cuzk_fr lift = cuzk_fr_from_u64(1 << FR_SPARE_BITS / 2);
    cuzk_fr offset = CUZK_FR_ZERO;
    out->pairs = (int)sum->pairs;
    for (unsigned i = 0; i < 2 * sum->pairs; i++) {
        set_constant(out->shifts[i], cuzk_fr_mul(lift, sum->weights[i ^ 1]));
        if (i % 2) offset = cuzk_fr_sub(offset, cuzk_fr_mul(sum->weights[i - 1], sum->weights[i]));
    }
    set_constant(out->offset, offset);
}

static void set_constants(lane_constants *out, const cuzk_poseidon_constants *c) {
    cuzk_poseidon_mixing mixing;
    cuzk_poseidon_derive_mixing(&mixing, c);
    for (unsigned i = 0; i < c->width; i++) {
        for (unsigned stage = 0; stage < CUZK_MIX_STAGES; stage++)
            set_sum(&out->sums[stage][i], &mixing.sums[stage][i]);
        set_constant(out->first_keys[i], c->first_keys[i]);
        for (unsigned r = 0; r < c->round_count; r++)
            set_constant(out->keys[r][i], c->rounds[r].keys[i]);
    }
}

static const lane_constants *constants_of(cuzk_poseidon_kind kind) {
    static lane_constants constants[CUZK_POSEIDON_KINDS];
    static atomic_bool ready[CUZK_POSEIDON_KINDS];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!atomic_load(&ready[kind])) {
        pthread_mutex_lock(&lock);
        if (!atomic_load(&ready[kind])) set_constants(&constants[kind], cuzk_poseidon_describe(kind));
        atomic_store(&ready[kind], true);
        pthread_mutex_unlock(&lock);
    }
    return &constants[kind];
}

typedef struct {
    fr values[2]; /* reduced and lifted */
    fr product;   /* < 1.46 */
} value_pair;

typedef struct {
    value_pair latest[KEPT_PAIRS]; /* a ring */
    unsigned pair_count;
    void *traces[LANES];
    size_t written;
} lane_hash;

/* Appends a value to the traces, and leaves it reduced. */
VECTOR_INLINE void record(lane_hash *hash, fr reduced, const fr loose) {
    fr_reduce(reduced, loose);
    fr_store_reduced(hash->traces, hash->written++, reduced);
}

/* Records x^2, x^4 and x^5 + key, for a lifted x, and gives the last, lifted. */
VECTOR static void s_box(lane_hash *hash, fr out, const fr x, const fr_constant key) {
    fr power, lifted, reduced;
    fr_square_loosely(power, x); /* < 1.46 */
    fr_lift(lifted, power);
    record(hash, reduced, power);
    fr_square_loosely(power, lifted); /* < 1.97 */
    fr_lift(lifted, power);
    record(hash, reduced, power);
    fr_multiply_loosely(power, lifted, x);
    fr_add_constant_loosely(power, power, key);
    record(hash, reduced, power);
    fr_lift(out, reduced);
}

/* Records a sum over the latest pairs, and gives it lifted. Twelve pairs make less than 12 (0.71 + 2) + 2 < 35. */
VECTOR static void mix(lane_hash *hash, fr out, const lane_sum *sum) {
    const fr *values[WIDTH];
    const unsigned first = hash->pair_count - (unsigned)sum->pairs;
    for (int k = 0; k < sum->pairs; k++)
        values[k] = hash->latest[(first + (unsigned)k) % KEPT_PAIRS].values;
    fr total;
    fr_sum_of_shifted_products(total, values, sum->shifts, sum->pairs);
    fr_add_constant_loosely(total, total, sum->offset);
    for (int k = 0; k < sum->pairs; k++)
        fr_subtract_loosely(total, total, hash->latest[(first + (unsigned)k) % KEPT_PAIRS].product);
    record(hash, total, total);
    fr_lift(out, total);
}

VECTOR static void add_pair(lane_hash *hash, const fr first, const fr second) {
    value_pair *pair = &hash->latest[hash->pair_count++ % KEPT_PAIRS];
    EACH_LIMB(i, &scalar_field) {
        pair->values[0][i] = first[i];
        pair->values[1][i] = second[i];
    }
    fr_multiply_loosely(pair->product, first, second);
}

VECTOR static void add_outputs(lane_hash *hash, fr *outputs, unsigned width) {
    static const fr zero;
    for (unsigned i = 0; i < width; i += 2)
        add_pair(hash, outputs[i], i + 1 < width ? outputs[i + 1] : zero);
}

VECTOR static void first_round(lane_hash *hash, const lane_constants *constants, const cuzk_poseidon_constants *c,
                               const cuzk_hash_job *const *jobs) {
    fr outputs[WIDTH], x;
    load_in_all_lanes(x, c->tag_output);
    fr_lift(outputs[0], x);
    for (unsigned i = 1; i < c->width; i++) {
        void *inputs[LANES];
        for (unsigned lane = 0; lane < LANES; lane++)
            inputs[lane] = (void *)&jobs[lane]->inputs[i - 1];
        fr_load(x, inputs);
        fr_add_constant_loosely(x, x, constants->first_keys[i]);
        fr_reduce(x, x);
        fr_lift(x, x);
        s_box(hash, outputs[i], x, constants->keys[0][i]);
    }
    add_outputs(hash, outputs, c->width);
}

VECTOR static void full_round(lane_hash *hash, const lane_sum *sums, const fr_constant *keys, unsigned width) {
    fr outputs[WIDTH], x;
    for (unsigned i = 0; i < width; i++) {
        mix(hash, x, &sums[i]);
        s_box(hash, outputs[i], x, keys[i]);
    }
    add_outputs(hash, outputs, width);
}

VECTOR static void partial_round(lane_hash *hash, const lane_sum *sum, const fr_constant key) {
    fr output, x;
    mix(hash, x, sum);
    s_box(hash, output, x, key);
    add_pair(hash, x, output);
}

/* In the spare lanes the last job repeats, and is given the same trace again. */
VECTOR static void trace_lanes(cuzk_poseidon_kind kind, const cuzk_hash_job *jobs, unsigned count) {
    const cuzk_poseidon_constants *c = cuzk_poseidon_describe(kind);
    const lane_constants *constants = constants_of(kind);
    const lane_sum *after_full = constants->sums[CUZK_MIX_AFTER_FULL];
    const lane_sum *first_partial = constants->sums[CUZK_MIX_FIRST_PARTIAL];
    const lane_sum *after_partial = constants->sums[CUZK_MIX_AFTER_PARTIAL];
    const cuzk_hash_job *lane_jobs[LANES];
    lane_hash hash;
    hash.pair_count = hash.written = 0;
    for (unsigned lane = 0; lane < LANES; lane++) {
        lane_jobs[lane] = &jobs[lane < count ? lane : count - 1];
        hash.traces[lane] = lane_jobs[lane]->trace;
    }
    first_round(&hash, constants, c, lane_jobs);
    for (unsigned r = 1; r < c->round_count; r++) {
        if (c->rounds[r].dense)
            full_round(&hash, c->rounds[r - 1].dense ? after_full : after_partial, constants->keys[r], c->width);
        else
            partial_round(&hash, r - HALF < c->width ? &first_partial[r - HALF] : after_partial, constants->keys[r][0]);
    }
    fr digest;
    mix(&hash, digest, &after_full[1]);
}

#endif
