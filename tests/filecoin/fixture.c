#include "fixture.h"

#include "base/file.h"
#include "base/pages.h"
#include "filecoin/encoding/base64.h"
#include "r1cs/rows.h"

#include <stdio.h>
#include <stdlib.h>

cuzk_workers workers;
cuzk_owned_request subject;
cuzk_claim *claim;

/* The circuit used last, and room for its witness. */
static struct {
    unsigned index;
    cuzk_circuit *circuit;
    void *memory;
} compiled;

static void forget_circuit(void) {
    if (compiled.circuit) cuzk_pages_free(compiled.memory, cuzk_witness_bytes(compiled.circuit));
    cuzk_circuit_free(compiled.circuit);
    memset(&compiled, 0, sizeof compiled);
}

int fixture_start(void **state) {
    (void)state;
    return cuzk_pool_new(&workers.pool, 2) != CUZK_OK;
}

int fixture_stop(void **state) {
    (void)state;
    forget_circuit();
    cuzk_claim_free(claim);
    cuzk_owned_request_free(&subject);
    cuzk_pool_free(workers.pool);
    return 0;
}

static void *allocate(size_t bytes) {
    void *memory = cuzk_owned_request_alloc(&subject, bytes);
    if (!memory) abort();
    return memory;
}

cuzk_request *load_path(const char *path, const cuzk_request_overrides *overrides) {
    cuzk_owned_request_free(&subject);
    assert_ok(cuzk_request_file_read(&subject, path, overrides));
    return &subject.request;
}

cuzk_request *load(const char *name) {
    char path[128];
    snprintf(path, sizeof path, "tests/data/requests/%s.json", name);
    return load_path(path, NULL);
}

cuzk_request *load_sample(const char *circuit, uint64_t seed, uint64_t sectors) {
    cuzk_circuit_id id;
    assert_ok(cuzk_circuit_parse(&id, circuit));
    cuzk_owned_request_free(&subject);
    assert_ok(cuzk_sample_make(&workers, &subject, id, seed, sectors));
    return &subject.request;
}

uint8_t *resize(cuzk_bytes *bytes, size_t length) {
    uint8_t *copy = allocate(length);
    if (bytes->length) memcpy(copy, bytes->data, cuzk_min(length, bytes->length));
    *bytes = (cuzk_bytes){copy, length};
    return copy;
}

cuzk_bytes *resize_proofs(size_t count) {
    cuzk_request *request = &subject.request;
    cuzk_bytes *proofs = allocate(count * sizeof *proofs);
    for (size_t i = 0; i < count; i++)
        proofs[i] = request->vanilla_proofs[cuzk_min(i, request->vanilla_proof_count - 1)];
    request->vanilla_proofs = proofs;
    request->vanilla_proof_count = count;
    return proofs;
}

uint8_t *edit_proof(size_t index) {
    cuzk_bytes *proof = &resize_proofs(subject.request.vanilla_proof_count)[index];
    return resize(proof, proof->length);
}

cuzk_bytes text_bytes(const char *text) {
    return (cuzk_bytes){(const uint8_t *)text, strlen(text)};
}

char *file_text(const char *path) {
    uint8_t *bytes;
    size_t length;
    assert_ok(cuzk_file_read(&bytes, &length, path, CUZK_REQUEST_FILE_LIMIT));
    char *text = memcpy(allocate(length + 1), bytes, length);
    free(bytes);
    return text;
}

yajl_val parse_json(const char *text) {
    yajl_val value = yajl_tree_parse(text, NULL, 0);
    assert_non_null(value);
    return value;
}

yajl_val member(yajl_val object, const char *key) {
    yajl_val value = yajl_tree_get(object, (const char *[]){key, NULL}, yajl_t_any);
    if (value) return value;
    fail_msg("no key %s", key);
    abort();
}

void hex_to_bytes(uint8_t *bytes, const char *hex, size_t count) {
    assert_int_equal(strlen(hex), 2 * count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)strtoul((const char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
}

char *c1_text(void) {
    cuzk_bytes envelope = subject.request.vanilla_proof;
    yajl_val json = parse_json((const char *)resize(&envelope, envelope.length + 1));
    uint8_t *text = allocate(envelope.length);
    size_t length;
    assert_ok(cuzk_base64_decode(text, &length, text_bytes(member(json, "Phase1Out")->u.string)));
    yajl_tree_free(json);
    return (char *)text;
}

void set_c1_text(const char *text, size_t length) {
    char *envelope = allocate(cuzk_base64_length(length) + 32), *start = stpcpy(envelope, "{\"Phase1Out\":\"");
    cuzk_base64_encode((uint8_t *)start, (cuzk_bytes){(const uint8_t *)text, length});
    stpcpy(start + cuzk_base64_length(length), "\"}");
    subject.request.vanilla_proof = text_bytes(envelope);
}

char *replaced(const char *text, const char *anchor, const char *old, const char *replacement) {
    const char *at = strstr(text, anchor);
    if (at) at = strstr(at, old);
    if (!at) {
        fail_msg("no %s after %s", old, anchor);
        abort();
    }
    char *copy = allocate(strlen(text) + strlen(replacement) + 1);
    stpcpy(stpcpy(mempcpy(copy, text, (size_t)(at - text)), replacement), at + strlen(old));
    return copy;
}

cuzk_status decode(void) {
    cuzk_claim_free(claim);
    return cuzk_claim_decode(&workers, &claim, &subject.request);
}

cuzk_status decode_and_witness(void) {
    CUZK_TRY(decode());
    const cuzk_circuit_id id = cuzk_claim_circuit(claim);
    if (!compiled.circuit || compiled.index != cuzk_circuit_index(id)) {
        forget_circuit();
        compiled.index = cuzk_circuit_index(id);
        assert_ok(cuzk_circuit_compile(&compiled.circuit, id));
        compiled.memory = cuzk_pages_alloc(cuzk_witness_bytes(compiled.circuit));
        assert_non_null(compiled.memory);
    }
    const cuzk_witness witness = cuzk_witness_at(compiled.circuit, compiled.memory);
    for (unsigned partition = 0; partition < cuzk_claim_partitions(claim); partition++) {
        CUZK_TRY(cuzk_claim_witness(&workers, &witness, compiled.circuit, claim, partition));
        uint32_t broken;
        assert_ok(cuzk_first_broken_row(&workers, &broken, compiled.circuit, &witness));
        assert_int_equal(broken, CUZK_NO_ROW);
        size_t count;
        const cuzk_fr *inputs = cuzk_claim_inputs(claim, partition, &count);
        assert_int_equal(1 + count, compiled.circuit->inputs);
        assert_memory_equal(witness.wides + 1, inputs, count * sizeof *inputs);
    }
    return CUZK_OK;
}

static void assert_same_bytes(cuzk_bytes a, cuzk_bytes b) {
    assert_int_equal(a.length, b.length);
    assert_true(a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

void assert_same_request(const cuzk_request *a, const cuzk_request *b) {
    assert_string_equal(a->request_id, b->request_id);
    assert_int_equal(a->proof_kind, b->proof_kind);
    assert_int_equal(a->sector_size, b->sector_size);
    assert_int_equal(a->registered_proof, b->registered_proof);
    assert_int_equal(a->priority, b->priority);
    assert_int_equal(a->sector_number, b->sector_number);
    assert_int_equal(a->miner_id, b->miner_id);
    assert_int_equal(a->partition_index, b->partition_index);
    assert_int_equal(a->partition_proofs, b->partition_proofs);
    assert_same_bytes(a->vanilla_proof, b->vanilla_proof);
    assert_same_bytes(a->randomness, b->randomness);
    assert_same_bytes(a->comm_r_old, b->comm_r_old);
    assert_same_bytes(a->comm_r_new, b->comm_r_new);
    assert_same_bytes(a->comm_d_new, b->comm_d_new);
    assert_int_equal(a->vanilla_proof_count, b->vanilla_proof_count);
    for (size_t i = 0; i < a->vanilla_proof_count; i++)
        assert_same_bytes(a->vanilla_proofs[i], b->vanilla_proofs[i]);
}
