/* Circuit ids, graphs and public inputs, against what the chain's own code and manifests give. */
#include "fixture.h"

#include "filecoin/porep/graph.h"
#include "filecoin/porep/statement.h"
#include "filecoin/post/statement.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_POREP_INPUTS = 327 * CUZK_MAX_CLAIM_PARTITIONS };

static void circuit_names_round_trip(void **state) {
    (void)state;
    cuzk_circuit_id id;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const cuzk_circuit_info *info = cuzk_circuit_describe(cuzk_circuit_at(i));
        assert_ok(cuzk_circuit_parse(&id, info->name));
        assert_int_equal(cuzk_circuit_index(id), i);
        assert_int_equal(info->sector_bytes, (uint64_t)32 << cuzk_log_nodes(id.size));
        const unsigned by_kind[CUZK_KINDS] = {cuzk_porep_parameters_of(id.size).partitions,
                                              1U << cuzk_snap_parameters_of(id.size).partition_bits, 1, 1};
        assert_int_equal(info->partitions, by_kind[id.kind - CUZK_KIND_POREP]);
    }
    assert_ok(cuzk_circuit_parse(&id, "wpost-32g"));
    assert_true(id.kind == CUZK_KIND_WINDOW_POST && id.size == CUZK_SIZE_32G);
    assert_fails(cuzk_circuit_parse(&id, "porep-16g"), CUZK_ERR_INPUT, "porep-16g");
    assert_fails(cuzk_circuit_parse(&id, ""), CUZK_ERR_INPUT, "unknown circuit");
}

static void assert_published(yajl_val manifest, const cuzk_circuit_info *info, const char *ending,
                             cuzk_published_file file) {
    char name[256];
    snprintf(name, sizeof name, "%s%s", info->key_stem, ending);
    yajl_val entry = member(manifest, name);
    assert_string_equal(member(entry, "digest")->u.string, file.digest);
    assert_string_equal(member(entry, "cid")->u.string, file.content_id);
    assert_int_equal(member(entry, "sector_size")->u.number.i, info->sector_bytes);
}

static void keys_are_the_published_ones(void **state) {
    (void)state;
    yajl_val manifest = parse_json(file_text(outside_file("data/manifests/parameters.json")));
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const cuzk_circuit_info *info = cuzk_circuit_describe(cuzk_circuit_at(i));
        assert_published(manifest, info, ".params", info->params);
        assert_published(manifest, info, ".vk", info->vk);
        for (unsigned other = 0; other < i; other++)
            assert_string_not_equal(info->key_stem, cuzk_circuit_describe(cuzk_circuit_at(other))->key_stem);
    }
    yajl_tree_free(manifest);
}

static void read_bytes(uint8_t bytes[32], yajl_val array) {
    for (unsigned i = 0; i < 32; i++)
        bytes[i] = (uint8_t)array->u.array.values[i]->u.number.i;
}

static cuzk_fr field_of(const uint8_t bytes[32]) {
    cuzk_fr value;
    assert_true(cuzk_fr_from_bytes(&value, bytes));
    return value;
}

static cuzk_fr read_field(yajl_val array) {
    uint8_t bytes[32];
    read_bytes(bytes, array);
    return field_of(bytes);
}

static const cuzk_fr *porep_inputs(const cuzk_porep_statement *statement) {
    static cuzk_porep_nodes nodes[CUZK_POREP_MAX_CHALLENGES];
    static cuzk_fr inputs[MOST_POREP_INPUTS];
    assert_ok(cuzk_porep_challenges(nodes, statement));
    cuzk_porep_inputs(inputs, statement, nodes);
    return inputs;
}

/* Returns the partition's first node. */
static const cuzk_fr *check_commitments(yajl_val json, const cuzk_porep_statement *statement, const cuzk_fr *input) {
    assert_true(cuzk_fr_equal(*input++, read_field(member(json, "replica_id"))));
    assert_true(cuzk_fr_equal(*input++, statement->comm_d));
    assert_true(cuzk_fr_equal(*input++, statement->comm_r));
    return input;
}

/* The largest types have half a megabyte of nodes each, so the file has the SHA-256 of the reference's `nodes`, as
 * compact JSON, in their place. */
static void check_digest_of_nodes(yajl_val json, const cuzk_porep_statement *statement, const cuzk_fr *input) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    for (unsigned k = 0; k < cuzk_porep_partitions(statement->size, statement->variant); k++) {
        input = check_commitments(json, statement, input);
        for (size_t i = 3; i < cuzk_porep_input_count(statement->size); i++) {
            uint8_t bytes[32];
            uint64_t node = 0;
            cuzk_fr_to_bytes(bytes, *input);
            memcpy(&node, bytes, sizeof node);
            assert_true(cuzk_fr_equal(*input++, cuzk_fr_from_u64(node)));
            fprintf(out, "%s%" PRIu64, i > 3 ? "," : k ? "],[" : "[[", node);
        }
    }
    fputs("]]", out);
    assert_int_equal(fclose(out), 0);
    uint8_t wanted[32], got[32];
    hex_to_bytes(wanted, member(json, "nodes_sha256")->u.string, sizeof wanted);
    blst_sha256(got, (const uint8_t *)text, length);
    assert_memory_equal(got, wanted, sizeof got);
    free(text);
}

static void check_statement(yajl_val json, unsigned type) {
    assert_int_equal(member(json, "seal_type")->u.number.i, type);
    cuzk_porep_statement statement = {
        .size = (cuzk_size)(type % CUZK_SIZES),
        .variant = (cuzk_seal_variant)(type / CUZK_SIZES),
        .porep_id = type,
        .miner_id = (uint64_t)member(json, "miner")->u.number.i,
        .sector_number = (uint64_t)member(json, "sector")->u.number.i,
        .comm_d = read_field(member(json, "comm_d")),
        .comm_r = read_field(member(json, "comm_r")),
    };
    read_bytes(statement.ticket, member(json, "ticket"));
    read_bytes(statement.seed, member(json, "seed"));
    const cuzk_fr *input = porep_inputs(&statement);
    if (cuzk_porep_challenge_count(&statement) == CUZK_POREP_MAX_CHALLENGES) {
        check_digest_of_nodes(json, &statement, input);
        return;
    }
    yajl_val partitions = member(json, "nodes");
    assert_int_equal(partitions->u.array.len, cuzk_porep_partitions(statement.size, statement.variant));
    for (size_t k = 0; k < partitions->u.array.len; k++) {
        yajl_val nodes = partitions->u.array.values[k];
        assert_int_equal(3 + nodes->u.array.len, cuzk_porep_input_count(statement.size));
        input = check_commitments(json, &statement, input);
        for (size_t i = 0; i < nodes->u.array.len; i++)
            assert_true(cuzk_fr_equal(*input++, cuzk_fr_from_u64((uint64_t)nodes->u.array.values[i]->u.number.i)));
    }
}

static void every_seal_type_has_the_chains_inputs(void **state) {
    (void)state;
    char *rest = file_text("tests/data/statements.jsonl");
    for (unsigned type = 0; type < CUZK_SEAL_VARIANTS * CUZK_SIZES; type++) {
        yajl_val json = parse_json(strsep(&rest, "\n"));
        check_statement(json, type);
        yajl_tree_free(json);
    }
}

static cuzk_fr hex_field(yajl_val json, const char *key) {
    uint8_t bytes[32];
    hex_to_bytes(bytes, member(json, key)->u.string, 32);
    return field_of(bytes);
}

/* The file spells each as 0x and big-endian digits. */
static void assert_public_inputs(yajl_val json, const cuzk_fr *inputs, size_t count) {
    yajl_val list = member(json, "public_inputs");
    assert_int_equal(list->u.array.len, count);
    for (size_t i = 0; i < count; i++) {
        uint8_t wanted[32], got[32];
        hex_to_bytes(wanted, list->u.array.values[i]->u.string + 2, 32);
        cuzk_fr_to_bytes(got, inputs[i]);
        for (unsigned byte = 0; byte < 32; byte++)
            assert_int_equal(got[byte], wanted[31 - byte]);
    }
}

static void a_third_partys_porep_has_our_inputs(void **state) {
    (void)state;
    yajl_val json = parse_json(file_text(outside_file("data/filecoin-2KiB/porep.json")));
    cuzk_porep_statement statement = {.size = CUZK_SIZE_2K,
                                      .variant = CUZK_SEAL_V1_1,
                                      .sector_number = (uint64_t)member(json, "sector_id")->u.number.i,
                                      .comm_d = hex_field(json, "comm_d"),
                                      .comm_r = hex_field(json, "comm_r")};
    hex_to_bytes(statement.ticket, member(json, "ticket")->u.string, 32);
    hex_to_bytes(statement.seed, member(json, "seed")->u.string, 32);
    assert_public_inputs(json, porep_inputs(&statement), cuzk_porep_input_count(CUZK_SIZE_2K));
    yajl_tree_free(json);
}

static void a_third_partys_window_post_has_our_inputs(void **state) {
    (void)state;
    yajl_val json = parse_json(file_text(outside_file("data/filecoin-2KiB/window-post.json")));
    uint8_t randomness[32];
    hex_to_bytes(randomness, member(json, "randomness")->u.string, 32);
    const uint64_t sector = (uint64_t)member(json, "sector_id")->u.number.i;
    cuzk_fr inputs[22];
    for (unsigned i = 0; i < CUZK_COUNT_OF(inputs); i++)
        inputs[i] = i % 11 ? cuzk_fr_from_u64(cuzk_post_challenge(CUZK_SIZE_2K, randomness, sector, i % 11 - 1))
                           : hex_field(json, "comm_r");
    assert_public_inputs(json, inputs, CUZK_COUNT_OF(inputs));
    yajl_tree_free(json);
}

/* The manifest names a graph by a hash of its parameters, and gives the SHA-256 of its parents as little-endian u32. */
static void check_graph(cuzk_size size, cuzk_seal_variant variant, const char *name) {
    yajl_val manifest = parse_json(file_text(outside_file("data/manifests/parent_cache.json")));
    const size_t count = (size_t)CUZK_POREP_PARENTS << cuzk_log_nodes(size);
    uint32_t *parents = cuzk_owned_request_alloc(&subject, count * sizeof *parents);
    const uint8_t porep_id[32] = {(uint8_t)(variant * CUZK_SIZES + size)};
    cuzk_porep_graph graph;
    assert_ok(cuzk_porep_graph_open(&graph, size, porep_id, variant == CUZK_SEAL_V1));
    for (uint32_t node = 0; node < count / CUZK_POREP_PARENTS; node++)
        assert_ok(cuzk_porep_graph_parents(&graph, parents + (size_t)node * CUZK_POREP_PARENTS, node));
    cuzk_porep_graph_close(&graph);
    for (size_t i = 0; i < count; i++)
        parents[i] = htole32(parents[i]);
    uint8_t got[32], wanted[32];
    blst_sha256(got, (const uint8_t *)parents, count * sizeof *parents);
    hex_to_bytes(wanted, member(member(manifest, name), "digest")->u.string, 32);
    assert_memory_equal(got, wanted, 32);
    yajl_tree_free(manifest);
}

static void graphs_of_2_kib_are_the_published_ones(void **state) {
    (void)state;
    check_graph(CUZK_SIZE_2K, CUZK_SEAL_V1,
                "v28-sdr-parent-3f0eef38bb48af1f48ad65e14eb85b4ebfc167cec18cd81764f6d998836c9899");
    check_graph(CUZK_SIZE_2K, CUZK_SEAL_V1_1,
                "v28-sdr-parent-494d91dc80f2df5272c4b9e129bc7ade9405225993af9fe34e6542a39a47554b");
}

static void graphs_of_8_mib_are_the_published_ones(void **state) {
    (void)state;
    check_graph(CUZK_SIZE_8M, CUZK_SEAL_V1,
                "v28-sdr-parent-dcdabb0fbe4364bf0ac28b6a18c66de246409fa1a9020a00f33fb3e3053da6dc");
    check_graph(CUZK_SIZE_8M, CUZK_SEAL_V1_1,
                "v28-sdr-parent-5eed212119fd91aa6220a27f31a8966444a9381842bceb3a1ea61525bd47a5b5");
}

int main(int argc, char **argv) {
    const struct CMUnitTest quick[] = {
        cmocka_unit_test(circuit_names_round_trip),
        cmocka_unit_test(keys_are_the_published_ones),
        cmocka_unit_test(every_seal_type_has_the_chains_inputs),
        cmocka_unit_test(a_third_partys_porep_has_our_inputs),
        cmocka_unit_test(a_third_partys_window_post_has_our_inputs),
        cmocka_unit_test(graphs_of_2_kib_are_the_published_ones),
    };
    const struct CMUnitTest large[] = {cmocka_unit_test(graphs_of_8_mib_are_the_published_ones)};
    if (argc > 1 && strcmp(argv[1], "8m") == 0) return cmocka_run_group_tests(large, fixture_start, fixture_stop);
    return cmocka_run_group_tests(quick, fixture_start, fixture_stop);
}
