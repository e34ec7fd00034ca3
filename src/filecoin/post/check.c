#include "filecoin/post/check.h"

#include "crypto/poseidon.h"
#include "filecoin/circuits.h"

#include <inttypes.h>
#include <stdlib.h>

static cuzk_fr hash_path(const cuzk_opening *opening, cuzk_tree_shape tree) {
    cuzk_fr node = opening->leaf;
    const cuzk_fr *sibling = opening->siblings;
    for (unsigned level = 0; level < cuzk_tree_levels(tree); level++) {
        const unsigned arity = cuzk_tree_arity(tree, level), slot = cuzk_tree_slot(tree, opening->index, level);
        cuzk_fr children[8];
        for (unsigned i = 0; i < arity; i++)
            children[i] = i == slot ? node : *sibling++;
        node = cuzk_poseidon_hash(cuzk_poseidon_merkle(arity), children);
    }
    return node;
}

static cuzk_status check(cuzk_circuit_id circuit, const cuzk_post_challenged_sector *expected,
                         const cuzk_post_sector *sector, cuzk_post_check_depth depth) {
    cuzk_fr comm_r;
    if (sector->number != expected->number)
        return CUZK_FAIL(CUZK_ERR_INPUT, "it is of sector %" PRIu64, sector->number);
    if (!cuzk_fr_from_bytes(&comm_r, expected->comm_r) || !cuzk_fr_equal(comm_r, sector->comm_r))
        return CUZK_FAIL(CUZK_ERR_INPUT, "its comm_r is not the chain's");
    if (!cuzk_fr_equal(comm_r, cuzk_poseidon_hash2(CUZK_POSEIDON_2, sector->comm_c, sector->comm_r_last)))
        return CUZK_FAIL(CUZK_ERR_INPUT, CUZK_WRONG_COMM_R);
    for (unsigned n = 0; n < cuzk_post_parameters_of(circuit).challenges; n++) {
        const cuzk_opening *opening = &sector->openings[n];
        if (cuzk_opening_check(opening, (uint32_t)expected->nodes[n], sector->comm_r_last, "comm_r_last") != CUZK_OK)
            return CUZK_FAIL_WITHIN(CUZK_ERR_INPUT, "challenge %u", n);
        if (depth == CUZK_POST_CHECK_HASHES &&
            !cuzk_fr_equal(hash_path(opening, cuzk_replica_tree(circuit.size)), sector->comm_r_last))
            return CUZK_FAIL(CUZK_ERR_INPUT, "challenge %u: the leaf does not open to comm_r_last", n);
    }
    return CUZK_OK;
}

cuzk_status cuzk_post_check_sector(cuzk_circuit_id circuit, const cuzk_post_challenged_sector *expected,
                                   cuzk_bytes proof, cuzk_post_check_depth depth) {
    cuzk_post_sector sector = {.openings = calloc(cuzk_post_parameters_of(circuit).challenges, sizeof(cuzk_opening))};
    if (!sector.openings) return CUZK_OUT_OF_MEMORY();
    cuzk_status status = cuzk_post_read_sector(&sector, proof, circuit);
    if (status == CUZK_OK) status = check(circuit, expected, &sector, depth);
    free(sector.openings);
    return status;
}
