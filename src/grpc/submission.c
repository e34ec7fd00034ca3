#include "grpc/submission.h"

#include "base/numbers.h"
#include "base/pages.h"
#include "base/utf8.h"
#include "cuzk/v1/proving.pb-c.h"

#include <stdalign.h>

/* The first byte of field 1 with a length, and of field 2 with a number. */
enum { FIRST_FIELD = 1 << 3 | 2, KIND_FIELD = 2 << 3 };

/* Steps over the tag and length of field 1 if it comes next, and gives that length. */
static size_t enter_first_field(const uint8_t *head, size_t length, size_t *at) {
    if (*at >= length || head[*at] != FIRST_FIELD) return 0;
    size_t value = 0;
    ++*at;
    for (unsigned shift = 0; shift < 35 && *at < length; shift += 7) {
        value |= (size_t)(head[*at] & 0x7f) << shift;
        if (head[(*at)++] < 0x80) break;
    }
    return value;
}

/* Encoders write fields in order, so only the id can come before the kind. */
int32_t cuzk_submission_peek_kind(const uint8_t *head, size_t length, bool in_prove) {
    size_t at = 0;
    if (in_prove && enter_first_field(head, length, &at) == 0) return 0;
    const size_t id_length = enter_first_field(head, length, &at);
    at += id_length;
    if (at + 2 > length || head[at] != KIND_FIELD || head[at + 1] > CUZK__V1__PROOF_KIND__WINNING_POST) return 0;
    return head[at + 1];
}

/* Everything decoded lies in one block. Two bytes on the wire can cost a hundred here, so the block's size is also what
 * stops a message of countless empty fields; the spare part has room for twice a full WindowPoSt's sectors. */
enum { SPARE_BYTES = 1 << 20 };

typedef struct {
    cuzk_request request;
    size_t size, used;
    bool overflowed;
} arena;

static void *arena_take(void *context, size_t bytes) {
    arena *block = context;
    const size_t start = cuzk_round_up(block->used, alignof(max_align_t));
    if (start + bytes > block->size) {
        block->overflowed = true;
        return NULL;
    }
    block->used = start + bytes;
    return (uint8_t *)block + start;
}

static void arena_keep(void *context, void *memory) {
    (void)context, (void)memory;
}

static cuzk_bytes bytes_of(ProtobufCBinaryData binary) {
    return (cuzk_bytes){binary.data, binary.len};
}

static cuzk_status convert(arena *block, const Cuzk__V1__SubmitProofRequest *message) {
    cuzk_bytes *proofs = arena_take(block, message->n_vanilla_proofs * sizeof *proofs);
    if (!proofs) return CUZK_ERR_INPUT;
    for (size_t i = 0; i < message->n_vanilla_proofs; i++)
        proofs[i] = bytes_of(message->vanilla_proofs[i]);
    block->request = (cuzk_request){
        .request_id = cuzk_utf8_mend(message->request_id),
        .proof_kind = (int32_t)message->proof_kind,
        .sector_size = message->sector_size,
        .registered_proof = message->registered_proof,
        .priority = (int32_t)message->priority,
        .vanilla_proof = bytes_of(message->vanilla_proof),
        .vanilla_proofs = proofs,
        .vanilla_proof_count = message->n_vanilla_proofs,
        .sector_number = message->sector_number,
        .miner_id = message->miner_id,
        .randomness = bytes_of(message->randomness),
        .partition_index = message->partition_index,
        .comm_r_old = bytes_of(message->comm_r_old),
        .comm_r_new = bytes_of(message->comm_r_new),
        .comm_d_new = bytes_of(message->comm_d_new),
        .partition_proofs = message->partition_proofs,
    };
    return CUZK_OK;
}

static cuzk_status unpack(arena *block, const uint8_t *bytes, size_t length, bool in_prove) {
    ProtobufCAllocator allocator = {arena_take, arena_keep, block};
    const Cuzk__V1__SubmitProofRequest *message;
    if (in_prove) {
        const Cuzk__V1__ProveRequest *outer = cuzk__v1__prove_request__unpack(&allocator, length, bytes);
        if (outer && !outer->submit) return CUZK_FAIL(CUZK_ERR_INPUT, "the ProveRequest has no submit");
        message = outer ? outer->submit : NULL;
    } else {
        message = cuzk__v1__submit_proof_request__unpack(&allocator, length, bytes);
    }
    if (message && convert(block, message) == CUZK_OK) return CUZK_OK;
    if (block->overflowed) return CUZK_FAIL(CUZK_ERR_INPUT, "the message has far more vanilla proofs than any circuit");
    return CUZK_FAIL(CUZK_ERR_INPUT, "the message is not a cuzk.v1.%s",
                     in_prove ? "ProveRequest" : "SubmitProofRequest");
}

cuzk_status cuzk_submission_decode(cuzk_request **request, const uint8_t *message, size_t length, bool in_prove) {
    *request = NULL;
    arena *block = cuzk_pages_alloc(length + SPARE_BYTES);
    if (!block) return CUZK_OUT_OF_MEMORY();
    *block = (arena){.size = length + SPARE_BYTES, .used = sizeof *block};
    const cuzk_status status = unpack(block, message, length, in_prove);
    if (status == CUZK_OK)
        *request = &block->request;
    else
        cuzk_submission_free(block);
    return status;
}

void cuzk_submission_free(void *request) {
    arena *block = request;
    if (block) cuzk_pages_free(block, block->size);
}
