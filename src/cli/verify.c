#include "base/file.h"
#include "base/numbers.h"
#include "cli/kit/command.h"
#include "cli/kit/files.h"
#include "cli/kit/settings.h"

#include <stdlib.h>

static const cuzk_option options[] = {
    {"params", 0, "DIR", cuzk_read_setting, "srs.param_cache", "the folder with the .vk [" CUZK_DEFAULT_PARAMS_DIR "]"},
    {"allow-dev-params", 0, NULL, cuzk_read_setting, "srs.allow_dev_params",
     "do not warn of a key that is not published"},
    {0},
};

static cuzk_status judge(cuzk_invocation *call, const cuzk_host *host, const cuzk_claim *claim, cuzk_bytes proof) {
    const cuzk_circuit_info *info = cuzk_circuit_describe(cuzk_claim_circuit(claim));
    cuzk_vk *vk = NULL;
    CUZK_TRY(cuzk_vk_load(&host->workers, &vk, host->config->params_dir, cuzk_claim_circuit(claim)));
    const bool published = cuzk_vk_is_published(vk, info);
    bool accepted = false;
    const cuzk_status status = cuzk_claim_verify(&host->workers, &accepted, claim, vk, proof);
    cuzk_vk_free(vk);
    CUZK_TRY(status);

    if (!published && !host->config->engine.allow_dev_params)
        cuzk_log(CUZK_LOG_WARN, NULL, "this is not the published key of %s, so the verdict is not the chain's",
                 info->name);
    call->answer_is_no = !accepted;
    cuzk_report_verdict(call->report, accepted ? NULL : cuzk_error_message());
    if (cuzk_report_is_json(call->report)) {
        cuzk_report_text(call->report, "circuit", info->name);
        cuzk_report_flag(call->report, "published_key", published);
    }
    return CUZK_OK;
}

static cuzk_status run(cuzk_invocation *call) {
    cuzk_host host;
    cuzk_owned_request request = {0};
    cuzk_claim *claim = NULL;
    uint8_t *proof = NULL;
    size_t length = 0;
    cuzk_status status = cuzk_host_open(&host);
    if (status == CUZK_OK) status = cuzk_file_read(&proof, &length, call->operands[1], CUZK_MIB);
    if (status == CUZK_OK) status = cuzk_request_load(&request, call->operands[0]);
    if (status == CUZK_OK) status = cuzk_claim_decode(&host.workers, &claim, &request.request);
    if (status == CUZK_OK) status = judge(call, &host, claim, (cuzk_bytes){proof, length});
    free(proof);
    cuzk_claim_free(claim);
    cuzk_owned_request_free(&request);
    cuzk_host_close(&host);
    return status;
}

const cuzk_command cuzk_command_verify = {
    .name = "verify",
    .usage = "FILE PROOF --params DIR",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "Verify a proof of a request",
    .details =
        "It needs only the .vk. The exit status is 0 for a valid proof, 1 for an invalid one and 2 for an error.",
    .example = "cuzk verify request.json proof.bin --params keys",
    .reports = true,
    .options = {options, cuzk_request_options, cuzk_cpu_options},
    .run = run,
};
