/* bench single and bench batch: the user's own vanilla proofs, sent to a daemon, with the flags of cuzk-bench. */
#include "base/file.h"
#include "base/numbers.h"
#include "cli/bench/load.h"
#include "cli/kit/command.h"
#include "cli/kit/files.h"
#include "cli/remote.h"

#include <openssl/crypto.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_ADDRESS "http://127.0.0.1:9820"

enum { DEFAULT_MINER = 1000, DEFAULT_SECTOR = 1 };

typedef struct {
    uint8_t bytes[32];
    bool given;
} hex_value;

static cuzk_kind kind = CUZK_KIND_POREP;
static const char *c1_path, *vanilla_path, *output;
static cuzk_number registered_proof, partition = {.max = UINT32_MAX};
static cuzk_number count = {.value = 3, .min = 1, .max = CUZK_MAX_LOAD_JOBS};
static cuzk_number concurrency = {.value = 1, .min = 1, .max = CUZK_MAX_CONCURRENCY};
static hex_value randomness, comm_r_old, comm_r_new, comm_d_new;

static cuzk_status read_kind(void *target, const char *text) {
    static const char *const names[CUZK_KINDS][3] = {
        {"porep", "porep-c2", "seal-commit"},
        {"snap", "snap-deals", "update"},
        {"wpost", "window-post", "windowpost"},
        {"winning", "winning-post", "winningpost"},
    };
    for (unsigned i = 0; i < CUZK_KINDS; i++) {
        for (unsigned j = 0; j < CUZK_COUNT_OF(names[i]); j++) {
            if (strcasecmp(text, names[i][j]) != 0) continue;
            *(cuzk_kind *)target = (cuzk_kind)(CUZK_KIND_POREP + i);
            return CUZK_OK;
        }
    }
    return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is no kind of proof: use porep, snap, wpost or winning", text);
}

static cuzk_status read_hex(void *target, const char *text) {
    hex_value *value = target;
    size_t length = 0;
    const char *digits = strncasecmp(text, "0x", 2) == 0 ? text + 2 : text;
    value->given = OPENSSL_hexstr2buf_ex(value->bytes, sizeof value->bytes, &length, digits, '\0') == 1 &&
                   length == sizeof value->bytes;
    return value->given ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not 64 hex digits", text);
}

static const cuzk_option request_options[] = {
    {"type", 't', "KIND", read_kind, &kind, "porep, snap, wpost or winning [porep]"},
    {"c1", 0, "FILE", cuzk_read_text, (void *)&c1_path, "a PoRep's c1.json"},
    {"vanilla", 0, "FILE", cuzk_read_text, (void *)&vanilla_path, "the others' vanilla proofs: a JSON array of base64"},
    {"registered-proof", 0, "N", cuzk_read_number, &registered_proof, "the proof type's number [0]"},
    {"randomness", 0, "HEX", read_hex, &randomness, "a PoSt's randomness [zeros]"},
    {"comm-r-old", 0, "HEX", read_hex, &comm_r_old, "a Snap's commitment to the old replica"},
    {"comm-r-new", 0, "HEX", read_hex, &comm_r_new, "to the new replica"},
    {"comm-d-new", 0, "HEX", read_hex, &comm_d_new, "to the new data"},
    {0},
};

static const cuzk_option single_options[] = {
    {"partition", 0, "N", cuzk_read_number, &partition, "a WindowPoSt's partition index [0]"},
    {"output", 'o', "PROOF", cuzk_read_text, (void *)&output, "save the proof"},
    {0},
};

static const cuzk_option batch_options[] = {
    {"count", 'c', "N", cuzk_read_number, &count, "how many times to send it [3]"},
    {"concurrency", 'j', "N", cuzk_read_number, &concurrency, "how many at once [1]"},
    {0},
};

/* The file is the value of a request file's vanillaProofs, so it is read as that. */
static cuzk_status read_vanilla(cuzk_owned_request *owned, const cuzk_request_overrides *overrides) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    uint8_t *file = NULL;
    size_t file_length = 0;
    CUZK_TRY(cuzk_file_read(&file, &file_length, vanilla_path, CUZK_REQUEST_FILE_LIMIT));
    const char *array = (const char *)file;
    if (strncmp(array, byte_order_mark, strlen(byte_order_mark)) == 0) array += strlen(byte_order_mark);
    char *text = NULL;
    const int length = asprintf(&text, "{\"proofKind\":%d,\"vanillaProofs\":%s}", (int)kind, array);
    free(file);
    if (length < 0) return CUZK_OUT_OF_MEMORY();
    const cuzk_status status = cuzk_request_file_parse(owned, (cuzk_bytes){(uint8_t *)text, (size_t)length}, overrides);
    free(text);
    return status == CUZK_OK ? CUZK_OK : CUZK_FAIL_WITHIN(status, "%s is not a JSON array of base64", vanilla_path);
}

static cuzk_bytes bytes_if(bool wanted, const hex_value *value) {
    return (cuzk_bytes){value->bytes, wanted ? sizeof value->bytes : 0};
}

static cuzk_status read_request(cuzk_owned_request *owned) {
    cuzk_request_overrides overrides = cuzk_request_option_values();
    if (!overrides.has_miner_id) overrides.miner_id = DEFAULT_MINER;
    overrides.has_miner_id = true;
    cuzk_request *request = &owned->request;
    if (kind == CUZK_KIND_POREP) {
        if (!c1_path) return CUZK_FAIL(CUZK_ERR_INPUT, "a PoRep needs --c1 FILE");
        CUZK_TRY(cuzk_request_file_read(owned, c1_path, &overrides));
    } else {
        if (!vanilla_path) return CUZK_FAIL(CUZK_ERR_INPUT, "this kind of proof needs --vanilla FILE");
        CUZK_TRY(read_vanilla(owned, &overrides));
        if (!overrides.has_sector_number) request->sector_number = DEFAULT_SECTOR;
        request->randomness = bytes_if(kind != CUZK_KIND_SNAP, &randomness);
        request->comm_r_old = bytes_if(comm_r_old.given, &comm_r_old);
        request->comm_r_new = bytes_if(comm_r_new.given, &comm_r_new);
        request->comm_d_new = bytes_if(comm_d_new.given, &comm_d_new);
        request->partition_index = (uint32_t)partition.value;
    }
    if (registered_proof.given) request->registered_proof = registered_proof.value;
    return CUZK_OK;
}

static cuzk_status send_copies(cuzk_report *report, cuzk_load *load, const cuzk_request *request) {
    const cuzk_prover prover = {.address = cuzk_remote_address(DEFAULT_ADDRESS)};
    for (size_t i = 0; i < load->count; i++)
        load->jobs[i].owned.request = *request;
    const cuzk_status status = cuzk_load_run(load, &prover, "Proving", concurrency.value);
    cuzk_report_text(report, "address", prover.address);
    cuzk_report_count(report, "concurrency", concurrency.value);
    CUZK_TRY(cuzk_load_report(report, load, &prover));
    CUZK_TRY(status);
    const cuzk_outcome *first = &load->jobs[0].outcome;
    cuzk_report_count(report, "proof_bytes", first->proof_bytes);
    return output ? cuzk_file_replace(output, first->proof, first->proof_bytes) : CUZK_OK;
}

static cuzk_status batch(cuzk_invocation *call) {
    cuzk_owned_request owned = {0};
    cuzk_load load = {0};
    cuzk_status status = read_request(&owned);
    if (status == CUZK_OK) status = cuzk_load_new(&load, count.value);
    if (status == CUZK_OK) status = send_copies(call->report, &load, &owned.request);
    cuzk_load_free(&load);
    cuzk_owned_request_free(&owned);
    return status;
}

static cuzk_status single(cuzk_invocation *call) {
    count.value = 1;
    return batch(call);
}

#define DEFAULTS_HELP "As for cuzk-bench, the daemon is " DEFAULT_ADDRESS " and the miner is 1000 unless given."

const cuzk_command cuzk_command_bench_single = {
    .name = "bench single",
    .usage = "",
    .summary = "Send a daemon one request made from vanilla proofs, and time it",
    .details = DEFAULTS_HELP,
    .example = "cuzk bench single --addr 127.0.0.1:9820 --type porep --c1 c1.json --miner-id 1000",
    .reports = true,
    .options = {request_options, cuzk_request_options, single_options, cuzk_remote_options},
    .run = single,
};

const cuzk_command cuzk_command_bench_batch = {
    .name = "bench batch",
    .usage = "",
    .summary = "Send that request many times, under different ids",
    .details = DEFAULTS_HELP,
    .example = "cuzk bench batch --addr 127.0.0.1:9820 --type porep --c1 c1.json --count 10 --concurrency 3",
    .reports = true,
    .options = {request_options, cuzk_request_options, batch_options, cuzk_remote_options},
    .run = batch,
};
