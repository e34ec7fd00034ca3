#include "base/number_list.h"
#include "filecoin/claim_private.h"
#include "filecoin/encoding/bincode.h"
#include "filecoin/post/check.h"
#include "filecoin/post/order.h"
#include "filecoin/post/statement.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FEW_BAD_SECTORS = 8 };

typedef struct {
    const cuzk_request *request;
    const cuzk_post_order *order;
    cuzk_claim *claim;
    cuzk_post_parameters parameters;
} post_decoder;

cuzk_status cuzk_post_read_sector(cuzk_post_sector *sector, cuzk_bytes proof, cuzk_circuit_id circuit) {
    const unsigned challenges = cuzk_post_parameters_of(circuit).challenges;
    cuzk_bytes rest = proof;
    CUZK_TRY(cuzk_bincode_read_u64(&rest, &sector->number, "the sector number"));
    sector->has_number = true;
    CUZK_TRY(cuzk_bincode_read_field(&rest, &sector->comm_r, "comm_r"));
    CUZK_TRY(cuzk_bincode_check_sector_size(proof, circuit, cuzk_post_proof_bytes));
    CUZK_TRY(cuzk_bincode_read_count(&rest, 1, "the number of sectors"));
    CUZK_TRY(cuzk_bincode_read_count(&rest, challenges, "the number of challenges"));
    for (unsigned n = 0; n < challenges; n++) {
        const cuzk_status status =
            cuzk_bincode_read_opening(&rest, &sector->openings[n], cuzk_replica_tree(circuit.size));
        if (status != CUZK_OK) return CUZK_FAIL_WITHIN(status, "challenge %u", n);
    }
    CUZK_TRY(cuzk_bincode_read_field(&rest, &sector->comm_c, "comm_c"));
    CUZK_TRY(cuzk_bincode_read_field(&rest, &sector->comm_r_last, "comm_r_last"));
    return cuzk_bincode_read_end(rest);
}

static bool challenged_by_position(const cuzk_request *request) {
    return request->registered_proof / CUZK_SIZES == CUZK_POST_WINDOW_BY_POSITION;
}

static void draw_challenges(uint32_t *nodes, const post_decoder *decoder, uint64_t number, size_t position) {
    const cuzk_request *request = decoder->request;
    const cuzk_post_parameters parameters = decoder->parameters;
    const uint64_t position_in_deadline = (uint64_t)request->partition_index * parameters.sectors + position;
    const uint64_t first = challenged_by_position(request) ? position_in_deadline * parameters.challenges : 0;
    for (unsigned n = 0; n < parameters.challenges; n++)
        nodes[n] = cuzk_post_challenge(decoder->claim->circuit.size, request->randomness.data, number, first + n);
}

static cuzk_status check_sector(const post_decoder *decoder, const cuzk_post_sector *sector, const uint32_t *nodes,
                                size_t position) {
    const unsigned challenges = decoder->parameters.challenges;
    unsigned opened = 0;
    for (unsigned n = 0; n < challenges; n++)
        opened += sector->openings[n].index == nodes[n];
    for (unsigned n = 0; n < challenges; n++) {
        const cuzk_status status =
            cuzk_opening_check(&sector->openings[n], nodes[n], sector->comm_r_last, "comm_r_last");
        if (status == CUZK_OK) continue;
        cuzk_error_prefix("challenge %u", n);
        if (opened > challenges / 2) return status;
        if (!challenged_by_position(decoder->request))
            return CUZK_FAIL_WITHIN(status, "made for another randomness, sector or registered_proof");
        return CUZK_FAIL_WITHIN(status,
                                "made for another randomness, position, partition_index or registered_proof "
                                "(" CUZK_POST_ORDER_RULE ", so its position is %zu)",
                                position);
    }
    return CUZK_OK;
}

/* A slot's inputs are comm_r and its nodes. A sector's slots follow each other. */
static void write_inputs(cuzk_fr *inputs, const cuzk_post_parameters *parameters, cuzk_fr comm_r,
                         const uint32_t *nodes) {
    for (unsigned n = 0; n < parameters->challenges; n++) {
        if (n % parameters->slot_challenges == 0) *inputs++ = comm_r;
        *inputs++ = cuzk_fr_from_u64(nodes[n]);
    }
}

static size_t inputs_per_sector(const post_decoder *decoder) {
    return decoder->claim->input_count / decoder->parameters.sectors;
}

/* Of a sector's copies, it takes the first that answers the chain's challenges, or else keeps the last one's fault. */
static cuzk_status decode_sector(void *context, size_t position) {
    const post_decoder *decoder = context;
    cuzk_claim *claim = decoder->claim;
    const cuzk_post_copy *copy = decoder->order->copies + decoder->order->starts[position];
    const cuzk_post_copy *end = decoder->order->copies + decoder->order->starts[position + 1];
    cuzk_post_sector *sector = &claim->post.sectors[position];
    sector->openings =
        (cuzk_opening *)(claim->post.sectors + claim->post.sector_count) + position * decoder->parameters.challenges;
    uint32_t nodes[CUZK_POST_MAX_CHALLENGES] = {0};
    draw_challenges(nodes, decoder, copy->number, position);

    cuzk_status status;
    do {
        sector->proof_index = copy->index;
        status = cuzk_post_read_sector(sector, decoder->request->vanilla_proofs[copy->index], claim->circuit);
        if (status == CUZK_OK) status = check_sector(decoder, sector, nodes, position);
    } while (status != CUZK_OK && ++copy < end);
    if (status != CUZK_OK) snprintf(sector->fault.text, sizeof sector->fault.text, "%s", cuzk_error_message());
    write_inputs(claim->inputs + position * inputs_per_sector(decoder), &decoder->parameters, sector->comm_r, nodes);
    return CUZK_OK;
}

static cuzk_status choose_circuit(cuzk_circuit_id *circuit, const cuzk_request *request) {
    const uint64_t variant = request->registered_proof / CUZK_SIZES;
    const bool winning = request->proof_kind == CUZK_KIND_WINNING_POST;
    if (variant >= CUZK_POST_VARIANTS || winning != (variant == CUZK_POST_WINNING))
        return CUZK_FAIL(CUZK_ERR_INPUT, "registered_proof is %" PRIu64 ", but the %s", request->registered_proof,
                         winning ? "WinningPoSt types are 0 to 4" : "WindowPoSt types are 5 to 14");
    *circuit = (cuzk_circuit_id){(cuzk_kind)request->proof_kind, (cuzk_size)(request->registered_proof % CUZK_SIZES)};
    const unsigned most = cuzk_post_parameters_of(*circuit).sectors;
    if (request->vanilla_proof_count < 1 || request->vanilla_proof_count > most)
        return CUZK_FAIL(CUZK_ERR_INPUT, "vanilla_proofs has %zu proofs, but %s takes %s%u",
                         request->vanilla_proof_count, cuzk_circuit_describe(*circuit)->name,
                         most == 1 ? "exactly " : "from 1 to ", most);
    return CUZK_OK;
}

static cuzk_status decode_in_order(const cuzk_workers *workers, cuzk_claim *claim, const cuzk_request *request,
                                   cuzk_circuit_id circuit, const cuzk_post_order *order) {
    const cuzk_post_parameters parameters = cuzk_post_parameters_of(circuit);
    const size_t count = order->sector_count;
    const size_t sector_bytes = sizeof(cuzk_post_sector) + parameters.challenges * sizeof(cuzk_opening);
    CUZK_TRY(cuzk_claim_allocate(claim, circuit, 1, parameters.slots * (1 + parameters.slot_challenges),
                                 count * sector_bytes));
    claim->post = (cuzk_post_vanilla){claim->storage, count};
    post_decoder decoder = {request, order, claim, parameters};
    CUZK_TRY(cuzk_parallel(workers, count, decode_sector, &decoder));

    const size_t stride = inputs_per_sector(&decoder);
    for (size_t position = count; position < parameters.sectors; position++)
        memcpy(claim->inputs + position * stride, claim->inputs + (count - 1) * stride, stride * sizeof(cuzk_fr));

    for (size_t position = 0; position < count; position++)
        if (!claim->post.sectors[position].fault.text[0]) return CUZK_OK;
    return cuzk_post_report(&claim->post, NULL);
}

cuzk_status cuzk_post_decode(const cuzk_workers *workers, cuzk_claim *claim, const cuzk_request *request) {
    cuzk_circuit_id circuit;
    cuzk_fr randomness;
    CUZK_TRY(choose_circuit(&circuit, request));
    CUZK_TRY(cuzk_claim_read_field(&randomness, request->randomness, "randomness"));
    cuzk_post_order order;
    cuzk_status status = cuzk_post_order_make(&order, request);
    if (status == CUZK_OK) status = decode_in_order(workers, claim, request, circuit, &order);
    cuzk_post_order_free(&order);
    return status;
}

static const char *fault_of(const cuzk_post_vanilla *post, const cuzk_post_fault *found, size_t position) {
    if (post->sectors[position].fault.text[0]) return post->sectors[position].fault.text;
    return found && found[position].text[0] ? found[position].text : NULL;
}

/* Wherever a long message is cut, the numbers that an operator needs are at its start. */
static void put_numbers_first(const cuzk_post_vanilla *post, const cuzk_post_fault *found) {
    uint64_t *numbers = calloc(post->sector_count, sizeof *numbers);
    size_t count = 0;
    for (size_t position = 0; numbers && position < post->sector_count; position++)
        if (fault_of(post, found, position) && post->sectors[position].has_number)
            numbers[count++] = post->sectors[position].number;
    char *text = count ? cuzk_number_list_text(numbers, count) : NULL;
    if (text) cuzk_error_set("numbers %s; %s", text, cuzk_error_message());
    free(text);
    free(numbers);
}

cuzk_status cuzk_post_report(const cuzk_post_vanilla *post, const cuzk_post_fault *found) {
    size_t bad = 0;
    for (size_t position = 0; position < post->sector_count; position++)
        bad += fault_of(post, found, position) != NULL;
    if (bad == 0) return CUZK_OK;

    const size_t room =
        bad * (sizeof(cuzk_post_fault) + sizeof "; sector 18446744073709551615 (vanilla_proofs[2348]): ");
    char *list = malloc(room);
    if (!list) return CUZK_OUT_OF_MEMORY();
    size_t length = 0;
    for (size_t position = 0; position < post->sector_count; position++) {
        const char *fault = fault_of(post, found, position), *separator = length ? "; " : "";
        const cuzk_post_sector *sector = &post->sectors[position];
        if (fault && sector->has_number)
            length += (size_t)snprintf(list + length, room - length, "%ssector %" PRIu64 " (vanilla_proofs[%zu]): %s",
                                       separator, sector->number, sector->proof_index, fault);
        else if (fault)
            length += (size_t)snprintf(list + length, room - length, "%svanilla_proofs[%zu]: %s", separator,
                                       sector->proof_index, fault);
    }
    cuzk_error_set("%s", list);
    if (bad > FEW_BAD_SECTORS) put_numbers_first(post, found);
    if (post->sector_count > 1)
        cuzk_error_prefix("%zu of %zu sectors %s bad", bad, post->sector_count, bad == 1 ? "is" : "are");
    free(list);
    return CUZK_ERR_INPUT;
}
