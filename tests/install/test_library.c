/* cuzk.h, through the shared library. The project's own code only makes the keys and the requests. */
#include "base/file.h"
#include "cuzk.h"
#include "cuzk/v1/proving.pb-c.h"
#include "filecoin/claim.h"
#include "filecoin/request_file.h"
#include "filecoin/srs_source.h"
#include "filecoin/stand_in.h"
#include "groth16/setup.h"
#include "support/check.h"
#include "support/forgery.h"
#include "support/scratch.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUEST "tests/data/requests/wpost-2k.json"
#define OTHER_REQUEST "tests/data/requests/wpost-2k-short.json"

static char *folder_setting;
static uint8_t *json, *other_json;
static size_t json_length, other_length;

static void expect(cuzk_error *error, cuzk_code code, const char *text) {
    if (cuzk_error_code(error) != code || !strstr(cuzk_error_text(error), text))
        fail_msg("code %d, not %d with \"%s\": %s", cuzk_error_code(error), code, text, cuzk_error_text(error));
    cuzk_error_free(error);
}

static void expect_ok(cuzk_error *error) {
    expect(error, CUZK_CODE_OK, "success");
}

static int make_keys(void **state) {
    const cuzk_circuit_id id = {CUZK_KIND_WINDOW_POST, CUZK_SIZE_2K};
    char params[256], vk[256];
    cuzk_circuit *circuit = NULL;
    cuzk_device *device = NULL;
    assert_int_equal(scratch_make(state), 0);
    snprintf(params, sizeof params, "%s.params", cuzk_circuit_describe(id)->key_stem);
    snprintf(vk, sizeof vk, "%s.vk", cuzk_circuit_describe(id)->key_stem);
    assert_ok(cuzk_circuit_compile(&circuit, id));
    assert_ok(cuzk_cpu_open(&device, &(cuzk_device_options){0}));
    assert_ok(cuzk_setup_files(&(cuzk_run){0}, device, circuit, 1, scratch_path(params), scratch_path(vk)));
    device->ops->close(device);
    cuzk_circuit_free(circuit);
    assert_true(asprintf(&folder_setting, "srs.param_cache=%s", scratch_path("")) > 0);
    assert_ok(cuzk_file_read(&json, &json_length, REQUEST, 1 << 20));
    assert_ok(cuzk_file_read(&other_json, &other_length, OTHER_REQUEST, 1 << 20));
    return setenv("CUDA_VISIBLE_DEVICES", "", 1);
}

static int remove_keys(void **state) {
    free(folder_setting);
    free(json);
    free(other_json);
    return scratch_remove(state);
}

/* With 3 settings it proves; with 2 it wants a GPU; with 1 it also wants the published keys. */
static cuzk_context *open_context(size_t setting_count) {
    const char *const settings[] = {folder_setting, "srs.allow_dev_params=true", "gpus.backend=cpu"};
    cuzk_context *context = NULL;
    expect_ok(cuzk_open(&context, settings, setting_count));
    return context;
}

static uint8_t *as_protobuf(size_t *length) {
    cuzk_owned_request owned = {0};
    assert_ok(cuzk_request_file_read(&owned, REQUEST, NULL));
    const cuzk_request *request = &owned.request;
    ProtobufCBinaryData proofs[2];
    assert_int_equal(request->vanilla_proof_count, 2);
    for (size_t i = 0; i < 2; i++)
        proofs[i] =
            (ProtobufCBinaryData){request->vanilla_proofs[i].length, (uint8_t *)request->vanilla_proofs[i].data};
    Cuzk__V1__SubmitProofRequest message = CUZK__V1__SUBMIT_PROOF_REQUEST__INIT;
    message.proof_kind = CUZK__V1__PROOF_KIND__WINDOW_POST_PARTITION;
    message.registered_proof = request->registered_proof;
    message.randomness = (ProtobufCBinaryData){request->randomness.length, (uint8_t *)request->randomness.data};
    message.vanilla_proofs = proofs;
    message.n_vanilla_proofs = 2;
    uint8_t *bytes = malloc(cuzk__v1__submit_proof_request__get_packed_size(&message));
    *length = cuzk__v1__submit_proof_request__pack(&message, bytes);
    cuzk_owned_request_free(&owned);
    return bytes;
}

typedef struct {
    cuzk_context *context;
    cuzk_request_format format;
    uint8_t *request, *proof;
    size_t request_length, proof_length;
    cuzk_error *error;
} errand;

static void *prove(void *argument) {
    errand *it = argument;
    it->error = cuzk_prove(it->context, &it->proof, &it->proof_length, it->format, it->request, it->request_length);
    return NULL;
}

static bool accepts(cuzk_context *context, const errand *asked, const uint8_t *proof, size_t length) {
    bool accepted = false;
    expect_ok(cuzk_verify(context, &accepted, asked->format, asked->request, asked->request_length, proof, length));
    return accepted;
}

static void threads_get_their_own_proofs_which_verify_with_no_device(void **state) {
    (void)state;
    cuzk_context *prover = open_context(3), *verifier = open_context(2);
    errand errands[] = {
        {.context = prover, .format = CUZK_REQUEST_PROTOBUF},
        {.context = prover, .format = CUZK_REQUEST_JSON, .request = other_json, .request_length = other_length}};
    errands[0].request = as_protobuf(&errands[0].request_length);
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, prove, &errands[i]), 0);
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    expect_ok(cuzk_preload(prover, "wpost-2k"));
    cuzk_close(prover);

    for (size_t i = 0; i < 2; i++) {
        expect_ok(errands[i].error);
        assert_int_equal(errands[i].proof_length, 192);
        assert_true(accepts(verifier, &errands[i], errands[i].proof, 192));
        assert_false(accepts(verifier, &errands[1 - i], errands[i].proof, 192));
    }
    const errand same = {.format = CUZK_REQUEST_JSON, .request = json, .request_length = json_length};
    assert_true(accepts(verifier, &same, errands[0].proof, 192));
    assert_false(accepts(verifier, &same, errands[0].proof, 191));
    assert_false(accepts(verifier, &same, NULL, 0));
    errands[0].proof[100] ^= 1;
    assert_false(accepts(verifier, &same, errands[0].proof, 192));
    cuzk_close(verifier);
    free(errands[0].request);
    free(errands[0].proof);
    free(errands[1].proof);
}

static void neither_the_cpu_nor_a_development_key_is_used_unasked(void **state) {
    (void)state;
    cuzk_context *context = open_context(1);
    bool accepted = true;
    expect(cuzk_preload(context, "wpost-2k"), CUZK_CODE_DEVICE, "no GPU");
    expect(cuzk_verify(context, &accepted, CUZK_REQUEST_JSON, json, json_length, json, 192), CUZK_CODE_KEY,
           "srs.allow_dev_params");
    assert_false(accepted);
    cuzk_close(context);
}

/* A non-interactive sector, with proofs that are forged under the key. It makes the key if there is none yet. */
static cuzk_sector forged_sector(cuzk_vk **vk, uint64_t seed) {
    cuzk_owned_request owned;
    cuzk_claim *claim = NULL;
    uint8_t *request = NULL;
    size_t length = 0;
    assert_ok(cuzk_stand_in_request(&owned, CUZK_SIZE_2K, seed));
    assert_ok(cuzk_request_file_write(scratch_path("sector.json"), &owned.request));
    assert_ok(cuzk_file_read(&request, &length, scratch_path("sector.json"), CUZK_REQUEST_FILE_LIMIT));
    assert_ok(cuzk_claim_decode(&(cuzk_workers){0}, &claim, &owned.request));
    const size_t partitions = cuzk_claim_partitions(claim);
    uint8_t *proofs = calloc(partitions, CUZK_PROOF_BYTES);
    forge_claim(proofs, vk, claim);
    cuzk_claim_free(claim);
    cuzk_owned_request_free(&owned);
    return (cuzk_sector){request, length, proofs, partitions * CUZK_PROOF_BYTES};
}

static bool accepts_aggregate(cuzk_context *context, const cuzk_sector sectors[2], const uint8_t *bytes,
                              size_t length) {
    bool accepted = false;
    expect_ok(cuzk_verify_aggregate(context, &accepted, CUZK_REQUEST_JSON, sectors, 2, bytes, length));
    return accepted;
}

static void sectors_are_aggregated_and_verified_with_no_device(void **state) {
    (void)state;
    cuzk_vk *vk = NULL;
    cuzk_sector sectors[2];
    for (unsigned i = 0; i < 2; i++)
        sectors[i] = forged_sector(&vk, i);
    char name[256];
    snprintf(name, sizeof name, "%s.vk",
             cuzk_circuit_describe((cuzk_circuit_id){CUZK_KIND_POREP, CUZK_SIZE_2K})->key_stem);
    assert_ok(cuzk_vk_write(vk, scratch_path(name)));
    cuzk_context *context = open_context(2);
    uint8_t *aggregate = NULL;
    size_t length = 0;
    expect(cuzk_aggregate(context, &aggregate, &length, CUZK_REQUEST_JSON, sectors, 2), CUZK_CODE_KEY, "is missing");
    assert_ok(cuzk_srs_generate_file(&(cuzk_workers){0}, cuzk_srs_path_in(scratch_path("")).text, 1, 32));

    expect_ok(cuzk_aggregate(context, &aggregate, &length, CUZK_REQUEST_JSON, sectors, 2));
    assert_true(accepts_aggregate(context, sectors, aggregate, length));
    assert_false(accepts_aggregate(context, (cuzk_sector[]){sectors[1], sectors[0]}, aggregate, length));
    assert_false(accepts_aggregate(context, sectors, NULL, 0));
    free(aggregate);

    const errand alone = {
        .format = CUZK_REQUEST_JSON, .request = (uint8_t *)sectors->request, .request_length = sectors->request_length};
    expect_ok(cuzk_aggregate(context, &aggregate, &length, CUZK_REQUEST_JSON, sectors, 1));
    assert_true(accepts(context, &alone, aggregate, length));
    assert_false(accepts(context, &alone, sectors->proof, sectors->proof_length));
    free(aggregate);

    cuzk_sector mixed[] = {sectors[0], sectors[1]};
    mixed[1].proof = mixed[0].proof;
    expect(cuzk_aggregate(context, &aggregate, &length, CUZK_REQUEST_JSON, mixed, 2), CUZK_CODE_INPUT,
           "request 1, sector 1");
    assert_true(!aggregate && !length);
    expect(cuzk_aggregate(context, &aggregate, &length, CUZK_REQUEST_JSON, mixed, 0), CUZK_CODE_INPUT, "at least one");
    cuzk_close(context);
    for (unsigned i = 0; i < 2; i++) {
        free((void *)sectors[i].request);
        free((void *)sectors[i].proof);
    }
    cuzk_vk_free(vk);
}

static void bad_arguments_are_named(void **state) {
    (void)state;
    cuzk_context *context = open_context(3), *none = context;
    uint8_t *proof = json;
    size_t length = 1;
    expect(cuzk_prove(context, &proof, &length, CUZK_REQUEST_JSON, "{", 1), CUZK_CODE_INPUT, "");
    assert_true(!proof && !length);
    expect(cuzk_prove(context, &proof, &length, CUZK_REQUEST_PROTOBUF, "\xff", 1), CUZK_CODE_INPUT,
           "SubmitProofRequest");
    expect(cuzk_prove(context, &proof, &length, CUZK_REQUEST_PROTOBUF, "\x10\x03", 2), CUZK_CODE_INPUT, "");
    expect(cuzk_prove(context, &proof, &length, 0, json, json_length), CUZK_CODE_INPUT, "format");
    expect(cuzk_prove(context, &proof, &length, CUZK_REQUEST_PROTOBUF, json, SIZE_MAX), CUZK_CODE_INPUT, "limit");
    expect(cuzk_prove(NULL, &proof, &length, CUZK_REQUEST_JSON, json, json_length), CUZK_CODE_INPUT, "null");
    expect(cuzk_preload(context, "wpost-3k"), CUZK_CODE_INPUT, "wpost-3k");
    expect(cuzk_preload(context, "snap-2k"), CUZK_CODE_KEY, "missing");
    cuzk_close(context);

    const char *const settings[] = {"gpus.backend", "gpus.backend=tpu", "no.such=1", "daemon.listen=:1",
                                    "srs.dev_keys=1"};
    const char *const messages[] = {"KEY=VALUE", "tpu", "no.such", "daemon.listen", "srs.dev_keys"};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        expect(cuzk_open(&none, settings + i, 1), CUZK_CODE_INPUT, messages[i]);
    assert_null(none);
    cuzk_close(none);
    assert_string_equal(cuzk_version(), CUZK_VERSION);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_get_their_own_proofs_which_verify_with_no_device),
        cmocka_unit_test(neither_the_cpu_nor_a_development_key_is_used_unasked),
        cmocka_unit_test(sectors_are_aggregated_and_verified_with_no_device),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, make_keys, remove_keys);
}
