#include "fixture.h"

#include "base/file.h"
#include "filecoin/encoding/base64.h"
#include "support/scratch.h"

#include <unistd.h>

#define BYTES(text) {(const uint8_t *)(text), sizeof(text) - 1}

static const cuzk_bytes two_proofs[] = {BYTES("\xfb\xff"), BYTES("")};
static const cuzk_request every_field = {
    .request_id = "a \"b\"\n\xc3\xa9",
    .proof_kind = CUZK_KIND_WINDOW_POST,
    .sector_size = 2048,
    .registered_proof = 10,
    .priority = 3,
    .vanilla_proof = BYTES("\xff\xef\xfe"),
    .vanilla_proofs = two_proofs,
    .vanilla_proof_count = 2,
    .sector_number = UINT64_MAX,
    .miner_id = 1000,
    .randomness = BYTES("r"),
    .partition_index = UINT32_MAX,
    .comm_r_old = BYTES("old"),
    .comm_r_new = BYTES("new"),
    .comm_d_new = BYTES("data"),
    .partition_proofs = true,
};

static const char canonical[] = "{\n"
                                "  \"requestId\": \"a \\\"b\\\"\\n\xc3\xa9\",\n"
                                "  \"proofKind\": \"WINDOW_POST_PARTITION\",\n"
                                "  \"sectorSize\": \"2048\",\n"
                                "  \"registeredProof\": \"10\",\n"
                                "  \"priority\": \"HIGH\",\n"
                                "  \"sectorNumber\": \"18446744073709551615\",\n"
                                "  \"minerId\": \"1000\",\n"
                                "  \"partitionIndex\": 4294967295,\n"
                                "  \"partitionProofs\": true,\n"
                                "  \"randomness\": \"cg==\",\n"
                                "  \"commROld\": \"b2xk\",\n"
                                "  \"commRNew\": \"bmV3\",\n"
                                "  \"commDNew\": \"ZGF0YQ==\",\n"
                                "  \"vanillaProof\": \"/+/+\",\n"
                                "  \"vanillaProofs\": [\n"
                                "    \"+/8=\",\n"
                                "    \"\"\n"
                                "  ]\n"
                                "}\n";

static cuzk_status parse_with(const char *text, const cuzk_request_overrides *overrides) {
    cuzk_owned_request parsed;
    const cuzk_status status = cuzk_request_file_parse(&parsed, text_bytes(text), overrides);
    cuzk_owned_request_free(&subject);
    subject = parsed;
    return status;
}

static cuzk_status parse(const char *text) {
    return parse_with(text, NULL);
}

static void the_canonical_spelling_is_written_and_read(void **state) {
    (void)state;
    const char *path = scratch_path("request.json");
    assert_ok(cuzk_request_file_write(path, &every_field));
    assert_string_equal(file_text(path), canonical);
    assert_same_request(load_path(path, NULL), &every_field);

    const cuzk_request unnamed = {.request_id = "", .proof_kind = 9, .priority = INT32_MIN};
    assert_ok(cuzk_request_file_write(path, &unnamed));
    assert_string_equal(file_text(path), "{\n  \"proofKind\": 9,\n  \"priority\": -2147483648\n}\n");
    assert_same_request(load_path(path, NULL), &unnamed);
}

static void other_spellings_read_the_same(void **state) {
    (void)state;
    assert_ok(parse(
        "\xef\xbb\xbf{\r\n\t\"vanilla_proofs\" : "
        "[\"-_8\",\"\"],\r\n\"vanilla_proof\":\"_-_-\",\"comm_d_new\":\"ZGF0YQ\","
        "\"comm_r_new\":\"bmV3\",\"comm_r_old\":\"b2xk\",\"randomness\":\"cg\",\"partition_index\":\"4294967295\","
        "\"partition_proofs\":true,"
        "\"miner_id\":1e3,\"sector_number\":18446744073709551615,\"priority\":3,\"registered_proof\":10.0,"
        "\"sector_size\":\"2.048E+3\",\"proof_kind\":3,\"request_id\":\"a \\\"b\\\"\\u000a\\u00e9\"}\r\n"));
    assert_same_request(&subject.request, &every_field);
    assert_ok(parse(replaced(canonical, "", "/+/+", "\\/\\u002b\\/+")));
    assert_same_request(&subject.request, &every_field);
    assert_ok(parse(replaced(canonical, "", "\"1000\"", "100000e-2")));
    assert_same_request(&subject.request, &every_field);
}

static void null_and_absent_fields_are_defaults(void **state) {
    (void)state;
    assert_ok(
        parse("{\"requestId\":null,\"proofKind\":null,\"minerId\":null,\"randomness\":null,\"vanillaProofs\":null}"));
    assert_same_request(&subject.request, &(cuzk_request){.request_id = ""});
}

static void faults_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "is empty"},
        {"{\"partitionProofs\":\"no\"}", "partitionProofs: found a string where true or false belongs"},
        {"{\"minerId\":1,}", "is not valid JSON near byte"},
        {"{} {}", "is not valid JSON"},
        {"[]", "found an array where an object belongs"},
        {"{\"minerID\":1}", "\"minerID\" is not a field of SubmitProofRequest"},
        {"{\"\\u001b[2J\xc3\xa9\":1}", "\"?[2J?"
                                       "?\" is not a field"},
        {"{\"minerId\":1,\"miner_id\":2}", "miner_id: is given twice"},
        {"{\"minerId\":\"f01000\"}", "minerId: \"f01000\" is not a whole number"},
        {"{\"minerId\":\"\"}", "minerId: \"\" is not a whole number"},
        {"{\"minerId\":-1}", "minerId: \"-1\" is not a whole number"},
        {"{\"minerId\":1.5}", "minerId: \"1.5\" is not a whole number"},
        {"{\"minerId\":1e999}", "is not a whole number"},
        {"{\"minerId\":18446744073709551616}", "from 0 to 18446744073709551615"},
        {"{\"minerId\":true}", "minerId: found true where"},
        {"{\"partitionIndex\":4294967296}", "from 0 to 4294967295"},
        {"{\"proofKind\":\"POREP\"}", "proofKind: \"POREP\" is not POREP_SEAL_COMMIT"},
        {"{\"priority\":2147483648}", "priority: \"2147483648\" is not LOW"},
        {"{\"requestId\":7}", "requestId: found a number where a string belongs"},
        {"{\"requestId\":\"a\\u0000\"}", "requestId: has a NUL"},
        {"{\"randomness\":[1]}", "randomness: found an array"},
        {"{\"vanillaProofs\":\"AAAA\"}", "vanillaProofs: found a string where an array belongs"},
        {"{\"vanillaProofs\":[\"AAAA\",\"A\"]}", "vanillaProofs[1]: is not base64"},
        {"{\"vanillaProofs\":[null]}", "vanillaProofs[0]: found null"},
        {"{\"SectorNum\":1}", "Phase1Out is missing"},
    };
    for (size_t i = 0; i < CUZK_COUNT_OF(cases); i++) {
        assert_fails(parse(cases[i][0]), CUZK_ERR_INPUT, cases[i][1]);
        assert_null(subject.blocks);
    }
}

static void base64_round_trips_and_refuses_the_rest(void **state) {
    (void)state;
    enum { MOST = 6200 };
    static uint8_t bytes[MOST], text[2 * MOST], back[MOST];
    for (size_t i = 0; i < MOST; i++)
        bytes[i] = (uint8_t)(i * 167 + i / 256);
    size_t length;
    for (size_t count = 0; count < MOST; count += count % 3072 < 4 || count % 3072 > 3000 ? 1 : 59) {
        cuzk_base64_encode(text, (cuzk_bytes){bytes, count});
        assert_int_equal(strlen((char *)text), cuzk_base64_length(count));
        assert_ok(cuzk_base64_decode(back, &length, text_bytes((char *)text)));
        assert_int_equal(length, count);
        assert_memory_equal(back, bytes, count);
    }
    static const char *const bad[] = {"A",        "AAAAA", "A===",     "====",         "AA=A", "AA=",
                                      "AA==AAAA", "AA A",  "    AAAA", "AAAA\r\n\r\n", "AA*A", "AA\xc3\xa9"};
    for (size_t i = 0; i < CUZK_COUNT_OF(bad); i++)
        assert_fails(cuzk_base64_decode(back, &length, text_bytes(bad[i])), CUZK_ERR_INPUT, "is not base64");
}

static void a_c1_json_needs_its_miner(void **state) {
    (void)state;
    const cuzk_request sample = *load_sample("porep-2k", 1, 0);
    cuzk_request_overrides overrides = {.has_miner_id = true, .miner_id = sample.miner_id};
    const char *path = scratch_path("c1.json");
    const char *text =
        replaced((const char *)sample.vanilla_proof.data, "", "{", "\xef\xbb\xbf{\r\n \"Other\": {\"a\": [1]},\r\n");
    assert_ok(cuzk_file_replace(path, text, strlen(text)));

    assert_fails(parse(file_text(path)), CUZK_ERR_INPUT, "--miner-id");
    assert_int_equal(load_path(path, &overrides)->sector_number, sample.sector_number);
    assert_ok(decode());
    assert_fails(parse_with(replaced(file_text(path), "", "SectorNum", "Number"), &overrides), CUZK_ERR_INPUT,
                 "--sector-number");

    overrides.has_sector_number = true;
    overrides.sector_number = sample.sector_number;
    assert_ok(parse_with(replaced(file_text(path), "", "\"SectorNum\":", "\"SectorNum\":1"), &overrides));
    assert_int_equal(subject.request.sector_number, sample.sector_number);
    assert_ok(decode());
}

static void overrides_replace_a_request_files_values(void **state) {
    (void)state;
    assert_ok(parse_with(canonical, &(cuzk_request_overrides){true, true, 5, 6, false}));
    assert_int_equal(subject.request.miner_id, 5);
    assert_int_equal(subject.request.sector_number, 6);
}

static void missing_and_oversize_files_are_refused(void **state) {
    (void)state;
    const char *path = scratch_path("large.json");
    cuzk_owned_request owned;
    assert_fails(cuzk_request_file_read(&owned, path, NULL), CUZK_ERR_NOT_FOUND, path);
    assert_ok(cuzk_file_create(path, "{", 1));
    assert_fails(cuzk_request_file_read(&owned, path, NULL), CUZK_ERR_INPUT, "large.json: is not valid JSON");
    assert_int_equal(truncate(path, CUZK_REQUEST_FILE_LIMIT + 1), 0);
    assert_fails(cuzk_request_file_read(&owned, path, NULL), CUZK_ERR_INPUT, path);

    char *text = (char *)resize(&(cuzk_bytes){0}, 20000), *end = stpcpy(text, "{\"vanillaProofs\":[");
    for (unsigned i = 0; i < 5000; i++)
        end = stpcpy(end, "\"\",");
    stpcpy(end - 1, "]}");
    assert_fails(parse(text), CUZK_ERR_INPUT, "vanillaProofs: has 5000 proofs");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_canonical_spelling_is_written_and_read),
        cmocka_unit_test(other_spellings_read_the_same),
        cmocka_unit_test(null_and_absent_fields_are_defaults),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(base64_round_trips_and_refuses_the_rest),
        scratch_test(a_c1_json_needs_its_miner),
        cmocka_unit_test(overrides_replace_a_request_files_values),
        scratch_test(missing_and_oversize_files_are_refused),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
