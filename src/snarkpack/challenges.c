#include "snarkpack/challenges.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>

/* One digest in ten is refused, so these never run out. */
enum { MAX_COUNTERS = 128 };

/* What one challenge hashes. The longest has a round, and less than a kilobyte besides. */
typedef struct {
    uint8_t bytes[sizeof(cuzk_round) + 1024 + MAX_COUNTERS * sizeof(uint64_t)];
    size_t length;
} transcript;

static uint8_t *extend(transcript *t, size_t length) {
    t->length += length;
    return t->bytes + t->length - length;
}

static void add_bytes(transcript *t, const void *bytes, size_t length) {
    memcpy(extend(t, length), bytes, length);
}

/* The prefix is the same in both versions of the protocol. */
static void begin(transcript *t, const char *tag) {
    t->length = (size_t)snprintf((char *)t->bytes, sizeof t->bytes, "snarkpack-v1%s", tag);
}

static void add_scalar(transcript *t, cuzk_fr value) {
    cuzk_fr_to_bytes(extend(t, 32), value);
}

static void add_g1(transcript *t, const blst_p1_affine *point) {
    blst_p1_affine_compress(extend(t, 48), point);
}

static void add_g2(transcript *t, const blst_p2_affine *point) {
    blst_p2_affine_compress(extend(t, 96), point);
}

static void add_paired(transcript *t, const cuzk_inner_products *products, unsigned first, unsigned count) {
    for (unsigned i = first; i < first + count; i++)
        cuzk_gt_serialize(extend(t, CUZK_GT_BYTES), &products->paired[i]);
}

static void add_round(transcript *t, const cuzk_round *round) {
    for (unsigned side = 0; side < CUZK_SIDES; side++)
        add_paired(t, &round->sides[side], CUZK_PRODUCT_AB, 1);
    for (unsigned side = 0; side < CUZK_SIDES; side++)
        add_g1(t, &round->sides[side].sum_c);
    for (unsigned side = 0; side < CUZK_SIDES; side++)
        add_paired(t, &round->sides[side], CUZK_COMMITMENT_AB, CUZK_SRS_SECRETS);
    for (unsigned side = 0; side < CUZK_SIDES; side++)
        add_paired(t, &round->sides[side], CUZK_COMMITMENT_C, CUZK_SRS_SECRETS);
}

static void add_final_proof(transcript *t, const cuzk_final_points *final) {
    add_g1(t, &final->a);
    add_g2(t, &final->b);
    add_g1(t, &final->c);
}

/* Appends 1, 2 and so on until the low 255 bits of the digest are a scalar other than 0 and 1. */
static cuzk_fr draw(transcript *t) {
    cuzk_fr value = CUZK_FR_ZERO;
    for (uint64_t counter = 1; counter <= MAX_COUNTERS; counter++) {
        uint8_t digest[32];
        add_bytes(t, &(uint64_t){htobe64(counter)}, sizeof(uint64_t));
        blst_sha256(digest, t->bytes, t->length);
        digest[31] &= 0x7f;
        if (cuzk_fr_from_bytes(&value, digest) && !cuzk_fr_is_zero(value) && !cuzk_fr_equal(value, CUZK_FR_ONE)) break;
    }
    return value;
}

void cuzk_challenges_begin(cuzk_challenges *challenges, const cuzk_aggregate_proof *aggregate,
                           const uint8_t binding[32]) {
    transcript t;
    begin(&t, "hcom");
    add_paired(&t, &aggregate->whole, CUZK_COMMITMENT_AB, CUZK_SRS_SECRETS);
    add_paired(&t, &aggregate->whole, CUZK_COMMITMENT_C, CUZK_SRS_SECRETS);
    *challenges = (cuzk_challenges){.commitments = draw(&t)};

    begin(&t, "random-r");
    add_scalar(&t, challenges->commitments);
    add_bytes(&t, &(uint64_t){htole64(32)}, sizeof(uint64_t));
    add_bytes(&t, binding, 32);
    challenges->r = draw(&t);
}

/* Stands in for the challenge before the first round's. */
static cuzk_fr hash_whole(const cuzk_challenges *challenges, const cuzk_inner_products *whole) {
    transcript t;
    begin(&t, "gipa-0");
    add_scalar(&t, challenges->commitments);
    add_paired(&t, whole, CUZK_PRODUCT_AB, 1);
    add_g1(&t, &whole->sum_c);
    add_scalar(&t, challenges->r);
    return draw(&t);
}

void cuzk_challenges_add_round(cuzk_challenges *challenges, const cuzk_aggregate_proof *aggregate) {
    const unsigned j = challenges->round_count++;
    char tag[16];
    snprintf(tag, sizeof tag, "gipa-%u", j);
    transcript t;
    begin(&t, tag);
    add_scalar(&t, j ? challenges->y[j - 1] : hash_whole(challenges, &aggregate->whole));
    add_round(&t, &aggregate->rounds[j]);
    challenges->y[j] = draw(&t);
    challenges->x[j] = cuzk_fr_inverse(challenges->y[j]);
}

void cuzk_challenges_finish(cuzk_challenges *challenges, const cuzk_aggregate_proof *aggregate) {
    const unsigned last = challenges->round_count - 1;
    const cuzk_final_points *final = &aggregate->final;
    transcript t;
    begin(&t, "gipa-extra-link");
    add_scalar(&t, challenges->x[last]);
    add_final_proof(&t, final);
    add_round(&t, &aggregate->rounds[last]);
    const cuzk_fr link = draw(&t);

    begin(&t, "random-z");
    add_scalar(&t, link);
    for (unsigned k = 0; k < CUZK_SRS_SECRETS; k++)
        add_g2(&t, &final->v[k]);
    for (unsigned k = 0; k < CUZK_SRS_SECRETS; k++)
        add_g1(&t, &final->w[k]);
    add_final_proof(&t, final);
    challenges->z = draw(&t);
}
