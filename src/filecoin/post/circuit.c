/* A WindowPoSt partition or a WinningPoSt: a placement for each slot, and nothing shared between them. */
#include "filecoin/circuits.h"
#include "r1cs/gadgets/merkle.h"
#include "r1cs/gadgets/poseidon.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SECTOR(member) CUZK_ADDRESS(CUZK_RECORD_SECTOR, cuzk_post_sector, member)
#define WRONG_PATH "the leaf does not open to comm_r_last"

void cuzk_post_build(cuzk_builder *builder, cuzk_circuit_id id) {
    const cuzk_post_parameters parameters = cuzk_post_parameters_of(id);
    const cuzk_merkle_tree tree = {CUZK_MERKLE_POSEIDON, cuzk_log_nodes(id.size)};
    cuzk_begin_template(builder);
    const cuzk_ref comm_r_last = cuzk_wides_of_advice(builder, SECTOR(comm_r_last), 1);
    const cuzk_ref comm_c = cuzk_wides_of_advice(builder, SECTOR(comm_c), 1);
    const cuzk_ref comm_r = cuzk_public_advice(builder, SECTOR(comm_r));
    const cuzk_ref hash = cuzk_poseidon_pair(builder, CUZK_POSEIDON_2, comm_c, comm_r_last);
    cuzk_require_equal(builder, comm_r, hash, cuzk_new_label(builder, CUZK_WRONG_COMM_R));

    for (unsigned i = 0; i < parameters.slot_challenges; i++) {
        const cuzk_advice_address opening =
            CUZK_RECORD_START(CUZK_RECORD_PART) + i * (cuzk_advice_address)sizeof(cuzk_opening);
        const cuzk_ref leaf = cuzk_wides_of_advice(builder, CUZK_OPENING(opening, leaf), 1);
        const cuzk_ref root =
            cuzk_merkle_root_public(builder, tree, leaf, CUZK_OPENING(opening, index), CUZK_OPENING(opening, siblings));
        cuzk_require_equal(builder, root, comm_r_last,
                           id.kind == CUZK_KIND_WINNING_POST ? cuzk_new_label(builder, WRONG_PATH)
                                                             : cuzk_new_label(builder, "challenge %u: " WRONG_PATH, i));
    }
    const uint32_t template = cuzk_end_template(builder);
    for (unsigned slot = 0; slot < parameters.slots; slot++)
        cuzk_place(builder, template, NULL);
}

/* The first fault in a sector's slots, unless decoding has found one: what that left unread would only mislead. */
static void word_fault(cuzk_post_fault *found, const cuzk_post_sector *sector, const cuzk_replay_step *steps,
                       unsigned slots) {
    for (unsigned slot = 0; slot < slots && !sector->fault.text[0] && !found->text[0]; slot++) {
        const char *fault = steps[slot].fault;
        if (!fault) continue;
        /* A WinningPoSt's slot is its challenge, which the template cannot know. */
        if (strcmp(fault, WRONG_PATH) == 0)
            snprintf(found->text, sizeof found->text, "challenge %u: %s", slot, fault);
        else
            snprintf(found->text, sizeof found->text, "%s", fault);
    }
}

cuzk_status cuzk_post_fill(const cuzk_filling *filling) {
    const cuzk_post_vanilla *post = &filling->claim->post;
    const cuzk_post_parameters parameters = cuzk_post_parameters_of(filling->claim->circuit);
    const unsigned sector_slots = parameters.challenges / parameters.slot_challenges;
    const uint32_t count = (uint32_t)post->sector_count * sector_slots;
    for (uint32_t slot = 0; slot < count; slot++) {
        const cuzk_post_sector *sector = &post->sectors[slot / sector_slots];
        filling->steps[slot].advice = (cuzk_advice){{sector, sector->openings + slot % sector_slots}};
    }
    CUZK_TRY(cuzk_replay(filling->workers, filling->witness, filling->circuit, filling->steps, count));

    cuzk_post_fault *found = calloc(post->sector_count, sizeof *found);
    if (!found) return CUZK_OUT_OF_MEMORY();
    for (size_t i = 0; i < post->sector_count; i++)
        word_fault(&found[i], &post->sectors[i], filling->steps + i * sector_slots, sector_slots);
    const cuzk_status status = cuzk_post_report(post, found);
    free(found);
    return status;
}
