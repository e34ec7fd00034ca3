/* An opening is a u32 tag, the number of upper levels, and then its paths: the base, and one for each upper level.
 * Root and leaf come before a lone path, and else after the last. */
#include "filecoin/encoding/bincode.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

enum { TAG_BYTES = 4 };

size_t cuzk_bincode_opening_bytes(cuzk_tree_shape tree) {
    const unsigned levels = cuzk_tree_levels(tree);
    return TAG_BYTES + CUZK_BINCODE_U64 * (1 + tree.upper_levels + 2 * levels) +
           CUZK_BINCODE_FIELD * (2 + cuzk_tree_siblings_below(tree, levels));
}

static cuzk_status take(cuzk_bytes *rest, void *bytes, size_t length, const char *name) {
    if (rest->length < length) return CUZK_FAIL(CUZK_ERR_INPUT, "truncated at %s", name);
    memcpy(bytes, rest->data, length);
    *rest = (cuzk_bytes){rest->data + length, rest->length - length};
    return CUZK_OK;
}

cuzk_status cuzk_bincode_read_u64(cuzk_bytes *rest, uint64_t *value, const char *name) {
    CUZK_TRY(take(rest, value, sizeof *value, name));
    *value = le64toh(*value);
    return CUZK_OK;
}

cuzk_status cuzk_bincode_read_count(cuzk_bytes *rest, uint64_t expected, const char *name) {
    uint64_t count;
    CUZK_TRY(cuzk_bincode_read_u64(rest, &count, name));
    if (count != expected) return CUZK_FAIL(CUZK_ERR_INPUT, "%s is %" PRIu64 ", not %" PRIu64, name, count, expected);
    return CUZK_OK;
}

cuzk_status cuzk_bincode_read_field(cuzk_bytes *rest, cuzk_fr *value, const char *name) {
    uint8_t bytes[CUZK_BINCODE_FIELD];
    CUZK_TRY(take(rest, bytes, sizeof bytes, name));
    if (!cuzk_fr_from_bytes(value, bytes)) return CUZK_FAIL(CUZK_ERR_INPUT, "%s is not a field element", name);
    return CUZK_OK;
}

static cuzk_status read_root_and_leaf(cuzk_bytes *rest, cuzk_opening *opening) {
    CUZK_TRY(cuzk_bincode_read_field(rest, &opening->root, "the root"));
    return cuzk_bincode_read_field(rest, &opening->leaf, "the leaf");
}

static cuzk_status read_level(cuzk_bytes *rest, cuzk_opening *opening, cuzk_tree_shape tree, unsigned level) {
    const unsigned arity = cuzk_tree_arity(tree, level);
    cuzk_fr *siblings = opening->siblings + cuzk_tree_siblings_below(tree, level);
    CUZK_TRY(cuzk_bincode_read_count(rest, arity - 1, "the number of siblings"));
    for (unsigned i = 0; i < arity - 1; i++)
        CUZK_TRY(cuzk_bincode_read_field(rest, &siblings[i], "a sibling"));
    uint64_t slot;
    CUZK_TRY(cuzk_bincode_read_u64(rest, &slot, "the index"));
    if (slot >= arity) return CUZK_FAIL(CUZK_ERR_INPUT, "the index is %" PRIu64 ", not below %u", slot, arity);
    opening->index |= (uint32_t)slot << cuzk_tree_bits_below(tree, level);
    return CUZK_OK;
}

cuzk_status cuzk_bincode_read_opening(cuzk_bytes *rest, cuzk_opening *opening, cuzk_tree_shape tree) {
    uint32_t tag;
    CUZK_TRY(take(rest, &tag, TAG_BYTES, "the tree's tag"));
    if (le32toh(tag) != tree.upper_levels)
        return CUZK_FAIL(CUZK_ERR_INPUT, "the tree's tag is %" PRIu32 ", not %u", le32toh(tag), tree.upper_levels);
    if (tree.upper_levels == 0) CUZK_TRY(read_root_and_leaf(rest, opening));
    opening->index = 0;
    for (unsigned level = 0; level < cuzk_tree_levels(tree); level++) {
        const unsigned path_levels = cuzk_tree_path_from(tree, level);
        if (path_levels) CUZK_TRY(cuzk_bincode_read_count(rest, path_levels, "the number of levels"));
        const cuzk_status status = read_level(rest, opening, tree, level);
        if (status != CUZK_OK) return CUZK_FAIL_WITHIN(status, "level %u", level);
    }
    return tree.upper_levels == 0 ? CUZK_OK : read_root_and_leaf(rest, opening);
}

cuzk_status cuzk_bincode_read_end(cuzk_bytes rest) {
    if (rest.length == 0) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "too long, by %zu byte%s", rest.length, rest.length == 1 ? "" : "s");
}

cuzk_status cuzk_bincode_check_sector_size(cuzk_bytes proof, cuzk_circuit_id circuit,
                                           size_t (*length_of)(cuzk_circuit_id)) {
    for (cuzk_size size = 0; size <= CUZK_SIZE_64G; size++)
        if (size != circuit.size && proof.length == length_of((cuzk_circuit_id){circuit.kind, size}))
            return CUZK_FAIL(CUZK_ERR_INPUT,
                             "has the length of a proof for sector size %s, but registered_proof is for %s",
                             cuzk_size_name(size), cuzk_size_name(circuit.size));
    return CUZK_OK;
}

uint8_t *cuzk_bincode_write_u64(uint8_t *out, uint64_t value) {
    value = htole64(value);
    return mempcpy(out, &value, sizeof value);
}

uint8_t *cuzk_bincode_write_field(uint8_t *out, cuzk_fr value) {
    cuzk_fr_to_bytes(out, value);
    return out + CUZK_BINCODE_FIELD;
}

static uint8_t *write_root_and_leaf(uint8_t *out, const cuzk_opening *opening) {
    return cuzk_bincode_write_field(cuzk_bincode_write_field(out, opening->root), opening->leaf);
}

uint8_t *cuzk_bincode_write_opening(uint8_t *out, const cuzk_opening *opening, cuzk_tree_shape tree) {
    const uint32_t tag = htole32(tree.upper_levels);
    out = mempcpy(out, &tag, TAG_BYTES);
    if (tree.upper_levels == 0) out = write_root_and_leaf(out, opening);
    const cuzk_fr *sibling = opening->siblings;
    for (unsigned level = 0; level < cuzk_tree_levels(tree); level++) {
        const unsigned path_levels = cuzk_tree_path_from(tree, level), siblings = cuzk_tree_arity(tree, level) - 1;
        if (path_levels) out = cuzk_bincode_write_u64(out, path_levels);
        out = cuzk_bincode_write_u64(out, siblings);
        for (unsigned i = 0; i < siblings; i++)
            out = cuzk_bincode_write_field(out, *sibling++);
        out = cuzk_bincode_write_u64(out, cuzk_tree_slot(tree, opening->index, level));
    }
    return tree.upper_levels == 0 ? out : write_root_and_leaf(out, opening);
}
