#include "base/file.h"
#include "base/numbers.h"
#include "cli/kit/command.h"
#include "cli/kit/files.h"
#include "cli/kit/settings.h"
#include "cli/sectors.h"

#include <stdlib.h>

static const cuzk_option options[] = {
    {"params", 0, "DIR", cuzk_read_setting, "srs.param_cache", "the folder with the .vk [" CUZK_DEFAULT_PARAMS_DIR "]"},
    {"allow-dev-params", 0, NULL, cuzk_read_setting, "srs.allow_dev_params",
     "do not warn of a key that is not published"},
    {0},
};

typedef struct {
    cuzk_host host;
    cuzk_bytes proof;
    cuzk_claim *claim;         /* of a lone request */
    cuzk_aggregation *sectors; /* if the proof is an aggregate */
    cuzk_vk *vk;
    cuzk_srs *srs;
} verifying;

static cuzk_status read_requests(verifying *job, char *const *paths, size_t count) {
    if (count > 1) return cuzk_aggregation_load(&job->host.workers, &job->sectors, paths, count);
    CUZK_TRY(cuzk_claim_load(&job->host.workers, &job->claim, paths[0]));
    const bool looks_aggregated = cuzk_claim_circuit(job->claim).kind == CUZK_KIND_POREP &&
                                  job->proof.length == cuzk_snarkpack_bytes(cuzk_claim_partitions(job->claim));
    if (!looks_aggregated && !cuzk_claim_wants_aggregate(job->claim)) return CUZK_OK;
    return cuzk_aggregation_of_claim(&job->sectors, job->claim);
}

static void warn_unpublished(const verifying *job, const char *name) {
    if (!job->host.config->engine.allow_dev_params)
        cuzk_log(CUZK_LOG_WARN, NULL, "this is not the published key of %s, so the verdict is not the chain's", name);
}

static cuzk_status judge(verifying *job, cuzk_invocation *call) {
    const cuzk_workers *workers = &job->host.workers;
    const cuzk_circuit_id circuit =
        job->sectors ? cuzk_aggregation_circuit(job->sectors) : cuzk_claim_circuit(job->claim);
    const cuzk_circuit_info *info = cuzk_circuit_describe(circuit);
    CUZK_TRY(cuzk_vk_load(workers, &job->vk, job->host.config->params_dir, circuit));
    const bool vk_is_published = cuzk_vk_is_published(job->vk, info);
    bool srs_is_published = true, accepted = false;
    if (job->sectors) {
        cuzk_srs_source source = cuzk_config_srs(job->host.config);
        source.allow_unpublished = true;
        CUZK_TRY(cuzk_srs_load(workers, &job->srs, &srs_is_published, &source, 0));
        CUZK_TRY(cuzk_aggregation_verify(workers, &accepted, job->sectors, job->vk, job->srs, job->proof));
    } else {
        CUZK_TRY(cuzk_claim_verify(workers, &accepted, job->claim, job->vk, job->proof));
    }

    if (!vk_is_published) warn_unpublished(job, info->name);
    if (!srs_is_published) warn_unpublished(job, CUZK_SRS_NAME);
    call->answer_is_no = !accepted;
    cuzk_report_verdict(call->report, accepted ? NULL : cuzk_error_message());
    if (cuzk_report_is_json(call->report)) {
        cuzk_report_text(call->report, "circuit", info->name);
        cuzk_report_flag(call->report, "published_key", vk_is_published && srs_is_published);
    }
    return CUZK_OK;
}

static cuzk_status run(cuzk_invocation *call) {
    const size_t requests = call->operand_count - 1;
    verifying job = {0};
    uint8_t *proof = NULL;
    cuzk_status status = cuzk_host_open(&job.host);
    if (status == CUZK_OK) status = cuzk_file_read(&proof, &job.proof.length, call->operands[requests], CUZK_MIB);
    job.proof.data = proof;
    if (status == CUZK_OK) status = read_requests(&job, call->operands, requests);
    if (status == CUZK_OK) status = judge(&job, call);
    free(proof);
    cuzk_srs_free(job.srs);
    cuzk_vk_free(job.vk);
    cuzk_aggregation_free(job.sectors);
    cuzk_claim_free(job.claim);
    cuzk_host_close(&job.host);
    return status;
}

const cuzk_command cuzk_command_verify = {
    .name = "verify",
    .usage = "FILE... PROOF --params DIR",
    .min_operands = 2,
    .max_operands = CUZK_MANY_OPERANDS,
    .summary = "Verify a proof of a request, or the aggregate of several",
    .details = "It needs only the .vk and, for an aggregate, the " CUZK_SRS_NAME " SRS.\n"
               "The exit status is 0 for a valid proof, 1 for an invalid one and 2 for an error.",
    .example = "cuzk verify request.json proof.bin --params keys",
    .reports = true,
    .options = {options, cuzk_request_options, cuzk_proof_form_options, cuzk_cpu_options},
    .run = run,
};
