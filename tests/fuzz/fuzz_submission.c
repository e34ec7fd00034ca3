/* The message of a SubmitProof or Prove call, against protobuf-c with its ordinary allocator. */
#include "fuzz.h"

#include "base/numbers.h"
#include "base/utf8.h"
#include "cuzk/v1/proving.pb-c.h"
#include "grpc/server.h"
#include "grpc/submission.h"

#include <string.h>

/* No message this short has enough fields to fill the decoder's block. */
enum { SURELY_FITS_BYTES = 8 << 10, LONGEST_ID = 255 };

/* The head has memory of its own, so that a read past its end is caught. */
static int32_t peek_kind(const uint8_t *message, size_t size, bool in_prove) {
    const size_t length = cuzk_min(size, CUZK_GRPC_HEAD_BYTES);
    uint8_t *head = malloc(cuzk_max(length, 1));
    require(head);
    const int32_t kind = cuzk_submission_peek_kind(memcpy(head, message, length), length, in_prove);
    free(head);
    require(kind >= 0 && kind <= CUZK_KIND_WINNING_POST);
    return kind;
}

/* However a message came, the kind must show in the head of it as an encoder writes it. */
static void check_peek(const ProtobufCMessage *message, const Cuzk__V1__SubmitProofRequest *submit, bool in_prove) {
    const int32_t kind = (int32_t)submit->proof_kind;
    if (kind < CUZK_KIND_POREP || kind > CUZK_KIND_WINNING_POST || strlen(submit->request_id) > LONGEST_ID) return;
    uint8_t *bytes = malloc(protobuf_c_message_get_packed_size(message));
    require(bytes);
    require(peek_kind(bytes, protobuf_c_message_pack(message, bytes), in_prove) == kind);
    free(bytes);
}

static bool same(cuzk_bytes ours, ProtobufCBinaryData theirs) {
    return ours.length == theirs.len && (ours.length == 0 || memcmp(ours.data, theirs.data, ours.length) == 0);
}

static void compare(const cuzk_request *ours, const Cuzk__V1__SubmitProofRequest *theirs) {
    require(strcmp(ours->request_id, cuzk_utf8_mend(theirs->request_id)) == 0);
    require(ours->proof_kind == (int32_t)theirs->proof_kind && ours->priority == (int32_t)theirs->priority);
    require(ours->sector_size == theirs->sector_size && ours->registered_proof == theirs->registered_proof);
    require(ours->sector_number == theirs->sector_number && ours->miner_id == theirs->miner_id);
    require(ours->partition_proofs == (theirs->partition_proofs != 0));
    require(ours->partition_index == theirs->partition_index && same(ours->randomness, theirs->randomness));
    require(same(ours->comm_r_old, theirs->comm_r_old) && same(ours->comm_r_new, theirs->comm_r_new));
    require(same(ours->comm_d_new, theirs->comm_d_new) && same(ours->vanilla_proof, theirs->vanilla_proof));
    require(ours->vanilla_proof_count == theirs->n_vanilla_proofs);
    for (size_t i = 0; i < ours->vanilla_proof_count; i++)
        require(same(ours->vanilla_proofs[i], theirs->vanilla_proofs[i]));
}

static void read_as(const uint8_t *data, size_t size, bool in_prove) {
    peek_kind(data, size, in_prove);
    ProtobufCMessage *message = protobuf_c_message_unpack(in_prove ? &cuzk__v1__prove_request__descriptor
                                                                   : &cuzk__v1__submit_proof_request__descriptor,
                                                          NULL, size, data);
    const Cuzk__V1__SubmitProofRequest *submit =
        message && in_prove ? ((Cuzk__V1__ProveRequest *)message)->submit : (Cuzk__V1__SubmitProofRequest *)message;
    cuzk_request *request;
    if (accepted(cuzk_submission_decode(&request, data, size, in_prove), CUZK_ERR_INPUT)) {
        require(submit);
        check_peek(message, submit, in_prove);
        compare(request, submit);
        decode(request);
        cuzk_submission_free(request);
    } else {
        require(!submit || size > SURELY_FITS_BYTES);
    }
    protobuf_c_message_free_unpacked(message, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_as(data, size, false);
    read_as(data, size, true);
    return 0;
}
