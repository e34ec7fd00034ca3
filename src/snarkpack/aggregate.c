#include "snarkpack/aggregate.h"

#include <endian.h>
#include <string.h>

typedef enum { IN_G1, IN_G2, IN_GT, PROOF_COUNT } element_kind;

static const size_t encoded_bytes[] = {
    [IN_G1] = 48, [IN_G2] = 96, [IN_GT] = CUZK_GT_COMPRESSED_BYTES, [PROOF_COUNT] = 4};

/* The whole and both sides of each round; the count; A, B and C; two keys and their openings for each secret. */
enum { MOST_ELEMENTS = (1 + CUZK_SIDES * CUZK_MAX_ROUNDS) * (CUZK_PAIRED_VALUES + 1) + 1 + 3 + 4 * CUZK_SRS_SECRETS };

/* The elements in the order of their bytes, each with its offset in an aggregate's structure. */
typedef struct {
    const cuzk_aggregate_proof *aggregate;
    size_t count;
    struct {
        element_kind kind;
        size_t offset;
    } at[MOST_ELEMENTS];
} element_list;

static void append(element_list *list, element_kind kind, const void *first, size_t count) {
    static const size_t sizes[] = {[IN_G1] = sizeof(blst_p1_affine),
                                   [IN_G2] = sizeof(blst_p2_affine),
                                   [IN_GT] = sizeof(cuzk_gt),
                                   [PROOF_COUNT] = sizeof(unsigned)};
    const size_t offset = (size_t)((const uint8_t *)first - (const uint8_t *)list->aggregate);
    for (size_t i = 0; i < count; i++, list->count++) {
        list->at[list->count].kind = kind;
        list->at[list->count].offset = offset + i * sizes[kind];
    }
}

/* The same member of both sides of every round. `first` is that of the first round's left side. */
static void append_cross_terms(element_list *list, element_kind kind, const void *first, size_t count) {
    for (size_t i = 0; i < (size_t)list->aggregate->round_count * CUZK_SIDES; i++)
        append(list, kind, (const uint8_t *)first + i * sizeof(cuzk_inner_products), count);
}

static void list_elements(element_list *list, const cuzk_aggregate_proof *aggregate) {
    const cuzk_inner_products *cross = aggregate->rounds[0].sides;
    list->aggregate = aggregate;
    list->count = 0;
    append(list, IN_GT, aggregate->whole.paired, CUZK_PAIRED_VALUES);
    append(list, IN_G1, &aggregate->whole.sum_c, 1);
    append(list, PROOF_COUNT, &aggregate->round_count, 1);
    append_cross_terms(list, IN_GT, &cross->paired[CUZK_COMMITMENT_AB], CUZK_SRS_SECRETS);
    append_cross_terms(list, IN_GT, &cross->paired[CUZK_COMMITMENT_C], CUZK_SRS_SECRETS);
    append_cross_terms(list, IN_GT, &cross->paired[CUZK_PRODUCT_AB], 1);
    append_cross_terms(list, IN_G1, &cross->sum_c, 1);
    append(list, IN_G1, &aggregate->final.a, 1);
    append(list, IN_G2, &aggregate->final.b, 1);
    append(list, IN_G1, &aggregate->final.c, 1);
    append(list, IN_G2, aggregate->final.v, CUZK_SRS_SECRETS);
    append(list, IN_G1, aggregate->final.w, CUZK_SRS_SECRETS);
    append(list, IN_G2, aggregate->v_openings, CUZK_SRS_SECRETS);
    append(list, IN_G1, aggregate->w_openings, CUZK_SRS_SECRETS);
}

void cuzk_aggregate_encode(uint8_t *bytes, const cuzk_aggregate_proof *aggregate) {
    const uint32_t count = htole32(1u << aggregate->round_count);
    element_list list;
    list_elements(&list, aggregate);
    for (size_t i = 0; i < list.count; i++) {
        const void *element = (const uint8_t *)aggregate + list.at[i].offset;
        const element_kind kind = list.at[i].kind;
        if (kind == IN_G1) blst_p1_affine_compress(bytes, element);
        if (kind == IN_G2) blst_p2_affine_compress(bytes, element);
        if (kind == IN_GT) cuzk_gt_compress(bytes, element);
        if (kind == PROOF_COUNT) memcpy(bytes, &count, sizeof count);
        bytes += encoded_bytes[kind];
    }
}

static bool read_element(element_kind kind, void *element, const uint8_t *bytes) {
    if (kind == IN_G1) return blst_p1_uncompress(element, bytes) == BLST_SUCCESS && blst_p1_affine_in_g1(element);
    if (kind == IN_G2) return blst_p2_uncompress(element, bytes) == BLST_SUCCESS && blst_p2_affine_in_g2(element);
    if (kind == IN_GT) return cuzk_gt_uncompress(element, bytes);
    const uint32_t count = htole32(1u << *(const unsigned *)element);
    return memcmp(bytes, &count, sizeof count) == 0;
}

cuzk_status cuzk_aggregate_decode(cuzk_aggregate_proof *aggregate, size_t proofs, const uint8_t *bytes, size_t length) {
    static const char *const wanted[] = {[IN_G1] = "a point of G1",
                                         [IN_G2] = "a point of G2",
                                         [IN_GT] = "a value of the pairing",
                                         [PROOF_COUNT] = "its number of proofs"};
    if (length != cuzk_snarkpack_bytes(proofs))
        return CUZK_FAIL(CUZK_ERR_INPUT, "the aggregate has %zu bytes, but one of %zu partitions has %zu", length,
                         proofs, cuzk_snarkpack_bytes(proofs));
    aggregate->round_count = cuzk_log2_up(cuzk_snarkpack_padded(proofs));
    element_list list;
    list_elements(&list, aggregate);
    for (size_t i = 0, position = 0; i < list.count; i++) {
        const element_kind kind = list.at[i].kind;
        if (!read_element(kind, (uint8_t *)aggregate + list.at[i].offset, bytes + position))
            return CUZK_FAIL(CUZK_ERR_INPUT, "the aggregate is damaged: what starts at byte %zu is not %s", position,
                             wanted[kind]);
        position += encoded_bytes[kind];
    }
    return CUZK_OK;
}
