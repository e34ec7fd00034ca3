/* The text has only fixed keys and numbers, so nothing needs escaping. */
#include "filecoin/porep/c1.h"

#include "filecoin/encoding/base64.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* There are ten million of these numbers, too many for fprintf. */
static void write_bytes32(FILE *out, const char *before, const uint8_t bytes[32]) {
    char text[1 + 32 * 4], *end = text;
    for (unsigned i = 0; i < 32; i++) {
        *end++ = i ? ',' : '[';
        if (bytes[i] >= 100) *end++ = (char)('0' + bytes[i] / 100);
        if (bytes[i] >= 10) *end++ = (char)('0' + bytes[i] / 10 % 10);
        *end++ = (char)('0' + bytes[i] % 10);
    }
    *end++ = ']';
    fputs(before, out);
    fwrite(text, 1, (size_t)(end - text), out);
}

static void write_field(FILE *out, const char *before, cuzk_fr value) {
    uint8_t bytes[32];
    cuzk_fr_to_bytes(bytes, value);
    write_bytes32(out, before, bytes);
}

static void write_fields(FILE *out, const char *before, const cuzk_fr *values, unsigned count) {
    fputs(before, out);
    for (unsigned i = 0; i < count; i++)
        write_field(out, i ? "," : "[", values[i]);
    fputs("]", out);
}

static void write_path(FILE *out, const char *before, const cuzk_opening *opening, cuzk_tree_shape tree,
                       unsigned first) {
    fprintf(out, "%s{\"path\":[", before);
    for (unsigned level = first; level < first + cuzk_tree_path_from(tree, first); level++) {
        write_fields(out, level > first ? ",{\"hashes\":" : "{\"hashes\":",
                     opening->siblings + cuzk_tree_siblings_below(tree, level), cuzk_tree_arity(tree, level) - 1);
        fprintf(out, ",\"index\":%u}", cuzk_tree_slot(tree, opening->index, level));
    }
    fputs("]}", out);
}

static void write_opening(FILE *out, const char *before, const cuzk_opening *opening, cuzk_tree_shape tree) {
    const unsigned base_levels = cuzk_tree_path_from(tree, 0);
    fprintf(out, "%s{\"data\":{\"%s\":{", before, CUZK_C1_TREE_KEYS[tree.upper_levels]);
    if (tree.upper_levels > 0) {
        write_path(out, "\"base_proof\":", opening, tree, 0);
        write_path(out, ",\"sub_proof\":", opening, tree, base_levels);
        if (tree.upper_levels > 1) write_path(out, ",\"top_proof\":", opening, tree, base_levels + 1);
        fputs(",", out);
    }
    write_field(out, "\"root\":", opening->root);
    write_field(out, ",\"leaf\":", opening->leaf);
    if (tree.upper_levels == 0) write_path(out, ",\"path\":", opening, tree, 0);
    fputs("}}}", out);
}

static void write_column(FILE *out, const char *before, const cuzk_porep_column *column, cuzk_size size) {
    fprintf(out, "%s{\"column\":{\"index\":%" PRIu32, before, column->opening.index);
    write_fields(out, ",\"rows\":", column->labels, cuzk_porep_parameters_of(size).layers);
    write_opening(out, ",\"_h\":null},\"inclusion_proof\":", &column->opening, cuzk_replica_tree(size));
    fputs("}", out);
}

static void write_labeling(FILE *out, const char *before, const cuzk_porep_challenge *challenge, unsigned layer) {
    fputs(before, out);
    for (unsigned i = 0; i < CUZK_POREP_LABEL_PARENTS; i++)
        write_field(out, i ? "," : "{\"parents\":[", cuzk_porep_label_parent(challenge, layer, i));
    fprintf(out, "],\"layer_index\":%u,\"node\":%" PRIu32 "}", layer + 1, challenge->data.index);
}

static void write_challenge(FILE *out, const cuzk_porep_challenge *challenge, cuzk_size size) {
    const unsigned layers = cuzk_porep_parameters_of(size).layers;
    write_opening(out, "{\"comm_d_proofs\":", &challenge->data, cuzk_data_tree(size));
    write_opening(out, ",\"comm_r_last_proof\":", &challenge->replica, cuzk_replica_tree(size));
    write_column(out, ",\"replica_column_proofs\":{\"c_x\":", &challenge->column, size);
    for (unsigned i = 0; i < CUZK_POREP_PARENTS; i++) {
        const char *before = i == 0 ? ",\"drg_parents\":[" : i == CUZK_POREP_DRG_PARENTS ? "],\"exp_parents\":[" : ",";
        write_column(out, before, &challenge->parents[i], size);
    }
    for (unsigned layer = 0; layer < layers; layer++)
        write_labeling(out, layer ? "," : "]},\"labeling_proofs\":[", challenge, layer);
    write_labeling(out, "],\"encoding_proof\":", challenge, layers - 1);
    fputs("}", out);
}

static void write_output(FILE *out, const cuzk_porep_statement *statement, const cuzk_porep_challenge *challenges) {
    const cuzk_porep_parameters parameters = cuzk_porep_parameters_of(statement->size);
    fprintf(out, "{\"registered_proof\":\"%s\",\"vanilla_proofs\":{\"%s\":[[",
            cuzk_seal_type_name(statement->size, statement->variant).text,
            cuzk_seal_type_name(statement->size, CUZK_SEAL_V1).text);
    for (unsigned j = 0; j < cuzk_porep_challenge_count(statement); j++) {
        if (j > 0) fputs(j % parameters.challenges ? "," : "],[", out);
        write_challenge(out, &challenges[j], statement->size);
    }
    write_field(out, "]]},\"comm_r\":", statement->comm_r);
    write_field(out, ",\"comm_d\":", statement->comm_d);
    write_field(out, ",\"replica_id\":", cuzk_porep_replica_id(statement));
    write_bytes32(out, ",\"seed\":", statement->seed);
    write_bytes32(out, ",\"ticket\":", statement->ticket);
    fputs("}", out);
}

static cuzk_status write_envelope(cuzk_owned_request *owned, const cuzk_porep_statement *statement, cuzk_bytes output) {
    enum { FRAME_BYTES = 128 };
    char *envelope = cuzk_owned_request_alloc(owned, cuzk_base64_length(output.length) + 2 * FRAME_BYTES);
    if (!envelope) return CUZK_OUT_OF_MEMORY();
    char *end = envelope + snprintf(envelope, FRAME_BYTES, "{\"SectorNum\":%" PRIu64 ",\"Phase1Out\":\"",
                                    statement->sector_number);
    cuzk_base64_encode((uint8_t *)end, output);
    end += cuzk_base64_length(output.length);
    end +=
        snprintf(end, FRAME_BYTES, "\",\"SectorSize\":%" PRIu64 "}", (uint64_t)32 << cuzk_log_nodes(statement->size));
    owned->request.vanilla_proof = (cuzk_bytes){(const uint8_t *)envelope, (size_t)(end - envelope)};
    return CUZK_OK;
}

cuzk_status cuzk_c1_write(cuzk_owned_request *owned, const cuzk_porep_statement *statement,
                          const cuzk_porep_challenge *challenges) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out) return CUZK_OUT_OF_MEMORY();
    write_output(out, statement, challenges);
    const bool written = !ferror(out);
    const cuzk_status status = fclose(out) == 0 && written && text
                                   ? write_envelope(owned, statement, (cuzk_bytes){(const uint8_t *)text, length})
                                   : CUZK_OUT_OF_MEMORY();
    free(text);
    return status;
}
