#include "fixture.h"

#include "filecoin/stand_in.h"

#include <stdio.h>
#include <stdlib.h>

static void assert_decodes_as(const char *circuit) {
    assert_ok(decode());
    assert_string_equal(cuzk_circuit_describe(cuzk_claim_circuit(claim))->name, circuit);
}

static void sealed_sectors_of_each_variant_decode(void **state) {
    (void)state;
    static const char *const names[] = {"porep-2k-type0", "porep-2k-type5", "porep-2k-type10"};
    for (size_t i = 0; i < CUZK_COUNT_OF(names); i++) {
        load(names[i]);
        assert_decodes_as("porep-2k");
    }
}

static void larger_sealed_sectors_decode(void **state) {
    (void)state;
    load_path(outside_file("requests/porep-8m-type1.json"), NULL);
    assert_decodes_as("porep-8m");
    load_path(outside_file("requests/porep-8m-type6.json"), NULL);
    assert_decodes_as("porep-8m");
    load_path(outside_file("requests/porep-512m-type7.json"), NULL);
    assert_decodes_as("porep-512m");
}

static void a_third_partys_c1_decodes_with_its_miner(void **state) {
    (void)state;
    cuzk_request *request = load_path(outside_file("data/c1/c1-8MiB.json"),
                                      &(cuzk_request_overrides){.has_miner_id = true, .miner_id = 1006});
    assert_int_equal(request->sector_number, 1498);
    assert_decodes_as("porep-8m");
    request->miner_id = 1000;
    assert_refused("miner_id 1000");
}

static void the_type_comes_from_the_c1_output(void **state) {
    (void)state;
    cuzk_request *request = load("porep-2k-type5");
    request->registered_proof = 0;
    request->sector_size = 32 * CUZK_GIB;
    assert_decodes_as("porep-2k");
}

typedef struct {
    bool reverse;
    const char *space;
} json_style;

static void print_json(FILE *out, yajl_val value, json_style style) {
    if (value->type == yajl_t_object) {
        for (size_t n = 0, count = value->u.object.len; n < count; n++) {
            const size_t i = style.reverse ? count - 1 - n : n;
            fprintf(out, "%s%s\"%s\":%s", n ? "," : "{", style.space, value->u.object.keys[i], style.space);
            print_json(out, value->u.object.values[i], style);
        }
        fputs("}", out);
    } else if (value->type == yajl_t_array) {
        for (size_t i = 0; i < value->u.array.len; i++) {
            fprintf(out, "%s%s", i ? "," : "[", style.space);
            print_json(out, value->u.array.values[i], style);
        }
        fputs("]", out);
    } else if (value->type == yajl_t_string) {
        fprintf(out, "\"%s\"", value->u.string);
    } else {
        fputs(value->type == yajl_t_number ? value->u.number.r : "null", out);
    }
}

/* Writes the C1 output again with its outer keys in Go's order, or with all keys in the opposite order to that. */
static void respell(json_style style) {
    const char *go_order[] = {"comm_d", "comm_r", "registered_proof", "replica_id", "seed", "ticket", "vanilla_proofs"};
    yajl_val json = parse_json(c1_text()), values[CUZK_COUNT_OF(go_order)];
    for (size_t i = 0; i < CUZK_COUNT_OF(go_order); i++)
        values[i] = member(json, go_order[i]);
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    print_json(out, &(struct yajl_val_s){yajl_t_object, {.object = {go_order, values, CUZK_COUNT_OF(go_order)}}},
               style);
    assert_int_equal(fclose(out), 0);
    set_c1_text(text, length);
    free(text);
    yajl_tree_free(json);
}

static void any_key_order_and_spacing_gives_the_same_claim(void **state) {
    (void)state;
    static const json_style styles[] = {{false, ""}, {true, ""}, {false, "\r\n\t "}};
    cuzk_claim *original;
    assert_ok(cuzk_claim_decode(&workers, &original, load("porep-2k-type5")));
    for (size_t i = 0; i < CUZK_COUNT_OF(styles); i++) {
        load("porep-2k-type5");
        respell(styles[i]);
        assert_ok(decode());
        assert_memory_equal(claim->inputs, original->inputs, original->input_count * sizeof(cuzk_fr));
        assert_memory_equal(claim->storage, original->storage, original->storage_bytes);
    }
    cuzk_claim_free(original);
}

static void a_wrong_miner_or_sector_is_named(void **state) {
    (void)state;
    load("porep-2k-type5")->miner_id = 1000;
    assert_refused("is not of miner_id 1000 and sector_number 168229961122");
    load("porep-2k-type5")->sector_number = 7;
    assert_refused("sector_number is 7, but the C1 output is of sector 168229961122");
}

static void set_c1(const char *text) {
    set_c1_text(text, strlen(text));
}

static cuzk_request *load_non_interactive(void) {
    cuzk_owned_request_free(&subject);
    assert_ok(cuzk_stand_in_request(&subject, CUZK_SIZE_2K, 1));
    return &subject.request;
}

static void a_non_interactive_type_has_more_partitions(void **state) {
    (void)state;
    load_non_interactive()->partition_proofs = true;
    assert_decodes_as("porep-2k");
    assert_int_equal(cuzk_claim_partitions(claim), 13);
    assert_false(cuzk_claim_wants_aggregate(claim));

    /* Go spells the name differently, and it may come after the proofs. */
    load_non_interactive();
    set_c1(replaced(c1_text(), "", "NonInteractivePoRep", "NiPoRep"));
    respell((json_style){true, ""});
    assert_ok(decode());
    assert_int_equal(cuzk_claim_partitions(claim), 13);
    assert_true(cuzk_claim_wants_aggregate(claim));
    assert_fails(decode_and_witness(), CUZK_ERR_INPUT, "partition 0");

    load("porep-2k-type5");
    respell((json_style){true, ""});
    assert_ok(decode());
    assert_int_equal(cuzk_claim_partitions(claim), 1);
    assert_false(cuzk_claim_wants_aggregate(claim));
}

static void a_stand_in_repeats_an_interactive_partition(void **state) {
    (void)state;
    const cuzk_request *request = load("porep-2k-type5");
    cuzk_claim *longer = NULL;
    assert_ok(decode());
    assert_ok(cuzk_stand_in_decode(&(cuzk_workers){0}, &longer, request));
    assert_int_equal(cuzk_claim_partitions(longer), 13);
    assert_true(cuzk_claim_wants_aggregate(longer));
    size_t count = 0;
    const cuzk_fr *last = cuzk_claim_inputs(longer, 12, &count);
    assert_memory_equal(last, cuzk_claim_inputs(claim, 0, &count), count * sizeof *last);
    cuzk_claim_free(longer);
}

static void the_number_of_partitions_must_be_the_types(void **state) {
    (void)state;
    static const char name[] = "V1_2_Feat_NonInteractivePoRep";
    for (int name_is_last = 0; name_is_last < 2; name_is_last++) {
        load_non_interactive();
        set_c1(replaced(c1_text(), "", name, "V1_1"));
        respell((json_style){name_is_last, ""});
        assert_refused("has 13 partitions, not 1");
        load("porep-2k-type5");
        set_c1(replaced(c1_text(), "", "V1_1", name));
        respell((json_style){name_is_last, ""});
        assert_refused("has 1 partitions, not 13");
    }
}

#define BYTES8(byte) #byte "," #byte "," #byte "," #byte "," #byte "," #byte "," #byte "," #byte
#define BYTES32(byte) "[" BYTES8(byte) "," BYTES8(byte) "," BYTES8(byte) "," BYTES8(byte) "]"

/* The first `key` after `anchor` gets a new value, and its old one goes under a key that is skipped. */
static void set_value(const char *anchor, const char *key, const char *value) {
    char old[64], replacement[512];
    snprintf(old, sizeof old, "\"%s\":", key);
    snprintf(replacement, sizeof replacement, "%s%s%s\"was\":", value ? old : "", value ? value : "", value ? "," : "");
    set_c1(replaced(c1_text(), anchor, old, replacement));
}

static void damage_is_named_with_its_place(void **state) {
    (void)state;
    static const struct {
        const char *anchor, *key, *value, *message;
    } cases[] = {
        {"", "registered_proof", "\"StackedDrg4KiBV1\"",
         "registered_proof: \"StackedDrg4KiBV1\" is not the name of a seal type"},
        {"", "registered_proof", "\"StackedDrg8MiBV1_1\"", "has no proofs under StackedDrg8MiBV1"},
        {"", "registered_proof", "\"StackedDrg2KiBV1\"", "replica_id does not follow"},
        {"", "ticket", NULL, "Phase1Out: ticket is missing"},
        {"", "ticket", BYTES32(1), "replica_id does not follow"},
        {"", "ticket", "[1,2,3]", "ticket: has 3 items, not 32"},
        {"", "ticket", "[256]", "ticket[0]: \"256\" is not a whole number from 0 to 255"},
        {"", "ticket", "[-1]", "ticket[0]: \"-1\" is not a whole number"},
        {"", "ticket", "\"AAAA\"", "ticket: found a string where an array belongs"},
        {"", "ticket", BYTES32(1) ",\"ticket\":[]", "ticket: is given twice"},
        {"", "seed", BYTES32(0), "seed is all zero"},
        {"", "seed", BYTES32(1), "partition 0, challenge 0: comm_d_proofs: opens node"},
        {"", "comm_r", BYTES32(0), "comm_r is all zero"},
        {"", "comm_d", BYTES32(0), "comm_d is all zero"},
        {"", "comm_r", BYTES32(255), "comm_r: is not a field element"},
        {"", "StackedDrg2KiBV1", "[]", "vanilla_proofs: has 0 partitions, not 1"},
        {"", "StackedDrg2KiBV1", "[[]]", "StackedDrg2KiBV1[0]: has 0 items, not 2"},
        {"", "StackedDrg2KiBV1", "[],\"StackedDrg8MiBV1\":[]", "follows the proofs of another sector size"},
        {"", "Single", "null", "[0][0].comm_d_proofs.data: Single is missing"},
        {"comm_r_last_proof", "data", "{\"Sub\":{}}",
         "comm_r_last_proof.data.Sub: this tree of a 2KiB sector is Single"},
        {"", "root", BYTES32(1), "comm_d_proofs: its root is not comm_d"},
        {"", "leaf", BYTES32(1), "is not the leaf of comm_d_proofs plus the last row of c_x"},
        {"", "path", "{\"path\":[]}", "comm_d_proofs.data.Single.path.path: has 0 items, not 6"},
        {"", "index", "2", "path.path[0].index: \"2\" is not a whole number from 0 to 1"},
        {"c_x", "hashes", "[" BYTES32(1) "]",
         "c_x.inclusion_proof.data.Single.path.path[0].hashes: has 1 items, not 7"},
        {"c_x", "hashes", "[" BYTES32(255) "]", "hashes[0]: is not a field element"},
        {"c_x", "rows", "[]", "c_x.column.rows: has 0 items, not 2"},
        {"", "drg_parents", "null", "drg_parents: found null where an array belongs"},
        {"exp_parents", "root", BYTES32(1), "exp_parents[0]: its root is not comm_c"},
        {"encoding_proof", "root", BYTES32(1), "partition 0, challenge 1: comm_d_proofs"},
        {"labeling_proofs", "node", "64", "labeling_proofs[0].node is 64"},
    };
    for (size_t i = 0; i < CUZK_COUNT_OF(cases); i++) {
        load("porep-2k-type5");
        set_value(cases[i].anchor, cases[i].key, cases[i].value);
        assert_refused(cases[i].message);
    }
}

static void parents_must_be_the_graphs(void **state) {
    (void)state;
    load("porep-2k-type5");
    assert_ok(decode());
    char old[32], replacement[32];
    const uint32_t parent = claim->porep.challenges[0].parents[0].opening.index;
    snprintf(old, sizeof old, "]],\"index\":%u}", parent % 8);
    snprintf(replacement, sizeof replacement, "]],\"index\":%u}", (parent + 1) % 8);
    set_c1(replaced(c1_text(), "drg_parents", old, replacement));
    assert_refused("partition 0, challenge 0: drg_parents[0]: opens node");
}

static void damage_that_only_hashing_finds_is_named(void **state) {
    (void)state;
    load("porep-2k-type5");
    set_value("", "comm_r", BYTES32(1));
    assert_ok(decode());
    assert_fails(decode_and_witness(), CUZK_ERR_INPUT, "comm_r");
}

static void a_bad_envelope_is_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "vanilla_proof: is empty"},
        {"{\"SectorNum\":1}", "vanilla_proof: Phase1Out is missing"},
        {"[]", "found an array where an object belongs"},
        {"{\"Phase1Out\":\"e3*=\"}", "Phase1Out: is not base64"},
        {"{\"Phase1Out\":\"\"}", "Phase1Out: is not valid JSON"},
        {"{\"Phase1Out\":\"e30=\"}", "Phase1Out: registered_proof is missing"},
        {"{\"Phase1Out\":\"e30", "vanilla_proof: is not valid JSON"},
    };
    cuzk_request *request = load("porep-2k-type5");
    const char *bare = c1_text();
    for (size_t i = 0; i < CUZK_COUNT_OF(cases); i++) {
        request->vanilla_proof = text_bytes(cases[i][0]);
        assert_refused(cases[i][1]);
    }
    request->vanilla_proof = text_bytes(bare);
    assert_refused("Phase1Out is missing");
    set_c1_text(bare, strlen(bare) / 2);
    assert_refused("Phase1Out: is not valid JSON");
}

static void huge_tokens_and_deep_nesting_are_refused(void **state) {
    (void)state;
    const size_t length = 4 * CUZK_MIB;
    load("porep-2k-type5");
    char *text = (char *)resize(&(cuzk_bytes){0}, length);
    memset(text, '[', length);
    memcpy(text, (const char[]){'{', '"', 'x', '"', ':'}, 5);
    set_c1_text(text, length);
    assert_refused("nest more than 128 deep");
    text[5] = '"';
    set_c1_text(text, length);
    assert_refused("has a token of over");
}

static bool always(void *context) {
    (void)context;
    return true;
}

static void decoding_can_be_cancelled(void **state) {
    (void)state;
    cuzk_claim *none;
    assert_fails(cuzk_claim_decode(&(cuzk_workers){.cancelled = always}, &none, load("porep-2k-type5")),
                 CUZK_ERR_CANCELLED, "cancelled");
    assert_null(none);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sealed_sectors_of_each_variant_decode),
        cmocka_unit_test(larger_sealed_sectors_decode),
        cmocka_unit_test(a_third_partys_c1_decodes_with_its_miner),
        cmocka_unit_test(the_type_comes_from_the_c1_output),
        cmocka_unit_test(any_key_order_and_spacing_gives_the_same_claim),
        cmocka_unit_test(a_wrong_miner_or_sector_is_named),
        cmocka_unit_test(a_non_interactive_type_has_more_partitions),
        cmocka_unit_test(a_stand_in_repeats_an_interactive_partition),
        cmocka_unit_test(the_number_of_partitions_must_be_the_types),
        cmocka_unit_test(damage_is_named_with_its_place),
        cmocka_unit_test(parents_must_be_the_graphs),
        cmocka_unit_test(damage_that_only_hashing_finds_is_named),
        cmocka_unit_test(a_bad_envelope_is_named),
        cmocka_unit_test(huge_tokens_and_deep_nesting_are_refused),
        cmocka_unit_test(decoding_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
