#include "support/check.h"

#include "base/numbers.h"
#include "base/utf8.h"
#include "cuzk/v1/proving.pb-c.h"
#include "grpc/server.h"
#include "grpc/submission.h"

#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

static void timeouts_have_six_units(void **state) {
    (void)state;
    static const char *const a_hundred_seconds[] = {"100S", "100000m", "00000100S"};
    double seconds;
    for (size_t i = 0; i < CUZK_COUNT_OF(a_hundred_seconds); i++)
        assert_true(cuzk_grpc_timeout_parse(&seconds, a_hundred_seconds[i]) && seconds == 100);
    assert_true(cuzk_grpc_timeout_parse(&seconds, "2H") && seconds == 7200);
    assert_true(cuzk_grpc_timeout_parse(&seconds, "30M") && seconds == 1800);
    assert_true(cuzk_grpc_timeout_parse(&seconds, "1u") && seconds == 1e-6);
    assert_true(cuzk_grpc_timeout_parse(&seconds, "1n") && seconds == 1e-9);
    static const char *const bad[] = {"", "S", "1", "1s", "123456789S", "-1S", "1SS", "1.5S"};
    for (size_t i = 0; i < CUZK_COUNT_OF(bad); i++)
        assert_false(cuzk_grpc_timeout_parse(&seconds, bad[i]));
}

static void status_text_is_percent_encoded(void **state) {
    (void)state;
    char encoded[CUZK_GRPC_MAX_STATUS_TEXT];
    cuzk_grpc_encode_text(encoded, " 100% \"é\"\r\n+ ");
    assert_string_equal(encoded, "%20100%25 \"%C3%A9\"%0D%0A+%20");
}

static void long_status_text_is_cut_between_characters(void **state) {
    (void)state;
    for (size_t offset = 0; offset < 12; offset++) {
        char text[4096] = "", encoded[CUZK_GRPC_MAX_STATUS_TEXT];
        memset(text, 'x', offset);
        for (size_t i = 0; i < 1000; i++)
            memcpy(text + offset + 4 * i, "\U0001F600", sizeof "\U0001F600");
        cuzk_grpc_encode_text(encoded, text);
        char *decoded = evhttp_uridecode(encoded, 0, NULL);
        assert_null(strchr(cuzk_utf8_mend(decoded), '?'));
        assert_string_equal(decoded + strlen(decoded) - 3, "...");
        free(decoded);
    }
}

static void bad_utf8_is_mended(void **state) {
    (void)state;
    char text[] = "é \xff \xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82";
    assert_string_equal(cuzk_utf8_mend(text), "é ? ?? ??? ???? ??");
}

static size_t pack_prove(uint8_t *out, const char *id, int kind, size_t proofs) {
    static uint8_t payload[200];
    Cuzk__V1__SubmitProofRequest submit = CUZK__V1__SUBMIT_PROOF_REQUEST__INIT;
    Cuzk__V1__ProveRequest prove = CUZK__V1__PROVE_REQUEST__INIT;
    prove.submit = &submit;
    submit.request_id = (char *)id;
    submit.proof_kind = (Cuzk__V1__ProofKind)kind;
    submit.vanilla_proof = (ProtobufCBinaryData){sizeof payload, payload};
    submit.n_vanilla_proofs = proofs;
    submit.vanilla_proofs = calloc(proofs + 1, sizeof *submit.vanilla_proofs);
    for (size_t i = 0; i < proofs; i++)
        submit.vanilla_proofs[i] = (ProtobufCBinaryData){1, payload};
    const size_t length = cuzk__v1__prove_request__pack(&prove, out);
    free(submit.vanilla_proofs);
    return length;
}

static uint8_t packed[1 << 20];

static void the_kind_shows_in_the_head_whatever_the_id(void **state) {
    (void)state;
    char id[256] = "";
    for (size_t length = 0; length < sizeof id; length++) {
        memset(id, 'x', length);
        const int kind = 1 + (int)length % 4;
        pack_prove(packed, id, kind, 0);
        assert_int_equal(cuzk_submission_peek_kind(packed, CUZK_GRPC_HEAD_BYTES, true), kind);
        assert_int_equal(cuzk_submission_peek_kind(packed + 3, CUZK_GRPC_HEAD_BYTES, false), kind);
        assert_int_equal(cuzk_submission_peek_kind(packed, length + 4, true), 0);
    }
    pack_prove(packed, "id", 5, 0);
    assert_int_equal(cuzk_submission_peek_kind(packed, CUZK_GRPC_HEAD_BYTES, true), 0);
}

static void decoding_is_bounded(void **state) {
    (void)state;
    cuzk_request *request;
    assert_ok(cuzk_submission_decode(&request, packed, pack_prove(packed, "a\xff", 3, 2 * 2349), true));
    assert_string_equal(request->request_id, "a?");
    assert_int_equal(request->vanilla_proof_count, 2 * 2349);
    assert_int_equal(request->vanilla_proofs[2349].length, 1);
    cuzk_submission_free(request);

    assert_fails(cuzk_submission_decode(&request, packed, pack_prove(packed, "", 3, 100000), true), CUZK_ERR_INPUT,
                 "far more vanilla proofs");
    assert_fails(cuzk_submission_decode(&request, packed, 100, true), CUZK_ERR_INPUT, "not a cuzk.v1.ProveRequest");
    assert_fails(cuzk_submission_decode(&request, packed, 0, true), CUZK_ERR_INPUT, "no submit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timeouts_have_six_units),
        cmocka_unit_test(status_text_is_percent_encoded),
        cmocka_unit_test(long_status_text_is_cut_between_characters),
        cmocka_unit_test(bad_utf8_is_mended),
        cmocka_unit_test(the_kind_shows_in_the_head_whatever_the_id),
        cmocka_unit_test(decoding_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
