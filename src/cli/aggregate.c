#include "base/clock.h"
#include "base/file.h"
#include "cli/kit/bar.h"
#include "cli/kit/command.h"
#include "cli/kit/files.h"
#include "cli/kit/settings.h"
#include "cli/sectors.h"

#include <stdlib.h>

static const char *proof_folder, *output;

static const cuzk_option options[] = {
    {"proofs", 0, "DIR", cuzk_read_text, (void *)&proof_folder, "the folder with NAME.proof for each NAME.json"},
    {"output", 'o', "AGGREGATE", cuzk_read_text, (void *)&output, "the file to write"},
    {"params", 0, "DIR", cuzk_read_setting, "srs.param_cache",
     "the folder with the .vk and the SRS [" CUZK_DEFAULT_PARAMS_DIR "]"},
    {"allow-dev-params", 0, NULL, cuzk_read_setting, "srs.allow_dev_params",
     "accept keys that are not the published ones"},
    {0},
};

typedef struct {
    cuzk_host host;
    cuzk_bytes *proofs; /* one for each request */
    cuzk_aggregation *sectors;
    cuzk_vk *vk;
    cuzk_srs *srs;
    uint8_t *aggregate;
} aggregating;

static cuzk_status read_proof(cuzk_bytes *proof, const char *request) {
    cuzk_path path;
    CUZK_TRY(cuzk_proof_path_in(&path, proof_folder, request));
    if (cuzk_same_file(request, output) || cuzk_same_file(path.text, output))
        return CUZK_FAIL(CUZK_ERR_INPUT, "%s would replace a request or its proof", output);
    uint8_t *bytes = NULL;
    CUZK_TRY(cuzk_file_read(&bytes, &proof->length, path.text, CUZK_MIB));
    proof->data = bytes;
    return CUZK_OK;
}

static cuzk_status load_srs(aggregating *job, size_t partitions) {
    const cuzk_srs_source source = cuzk_config_srs(job->host.config);
    cuzk_srs_free(job->srs);
    return cuzk_srs_load(&job->host.workers, &job->srs, NULL, &source, partitions);
}

static cuzk_status load_keys(aggregating *job) {
    const cuzk_circuit_id circuit = cuzk_aggregation_circuit(job->sectors);
    const cuzk_circuit_info *info = cuzk_circuit_describe(circuit);
    CUZK_TRY(cuzk_vk_load(&job->host.workers, &job->vk, job->host.config->params_dir, circuit));
    if (!job->host.config->engine.allow_dev_params && !cuzk_vk_is_published(job->vk, info))
        return CUZK_FAIL(CUZK_ERR_KEY, "the .vk of %s in %s is not the published one; --allow-dev-params accepts it",
                         info->name, job->host.config->params_dir);
    return load_srs(job, cuzk_aggregation_partitions(job->sectors));
}

/* Requests are slow to read, so the proofs and the SRS are looked for first. */
static cuzk_status aggregate(aggregating *job, const cuzk_invocation *call) {
    const double start = cuzk_now();
    CUZK_TRY(cuzk_output_check(output));
    for (size_t i = 0; i < call->operand_count; i++)
        CUZK_TRY(read_proof(&job->proofs[i], call->operands[i]));
    CUZK_TRY(load_srs(job, 0));
    CUZK_TRY(cuzk_aggregation_load(&job->host.workers, &job->sectors, call->operands, call->operand_count));

    const double read = cuzk_now();
    const size_t partitions = cuzk_aggregation_partitions(job->sectors), length = cuzk_snarkpack_bytes(partitions);
    CUZK_TRY(load_keys(job));
    if (!(job->aggregate = malloc(length))) return CUZK_OUT_OF_MEMORY();
    cuzk_bar_start("Aggregating", 0);
    const cuzk_status status =
        cuzk_aggregation_prove(&job->host.workers, job->aggregate, job->sectors, job->vk, job->srs, job->proofs);
    cuzk_bar_stop();
    CUZK_TRY(status);
    CUZK_TRY(cuzk_file_replace(output, job->aggregate, length));
    if (!cuzk_report_is_json(call->report) && strcmp(output, "/dev/stdout") == 0) return CUZK_OK;
    cuzk_report_text(call->report, "aggregate", output);
    cuzk_report_count(call->report, "sectors", call->operand_count);
    cuzk_report_count(call->report, "partitions", partitions);
    cuzk_report_count(call->report, "aggregate_bytes", length);
    cuzk_report_real(call->report, "reading_seconds", read - start);
    cuzk_report_real(call->report, "seconds", cuzk_now() - start);
    return CUZK_OK;
}

static cuzk_status run(cuzk_invocation *call) {
    if (!proof_folder) return CUZK_FAIL(CUZK_ERR_INPUT, "name the folder of proofs, with --proofs DIR");
    if (!output) return CUZK_FAIL(CUZK_ERR_INPUT, "name the aggregate's file, with -o AGGREGATE");
    aggregating job = {.proofs = calloc(call->operand_count, sizeof(cuzk_bytes))};
    if (!job.proofs) return CUZK_OUT_OF_MEMORY();
    cuzk_status status = cuzk_host_open(&job.host);
    if (status == CUZK_OK) status = aggregate(&job, call);
    for (size_t i = 0; i < call->operand_count; i++)
        free((void *)job.proofs[i].data);
    free(job.proofs);
    free(job.aggregate);
    cuzk_srs_free(job.srs);
    cuzk_vk_free(job.vk);
    cuzk_aggregation_free(job.sectors);
    cuzk_host_close(&job.host);
    return status;
}

const cuzk_command cuzk_command_aggregate = {
    .name = "aggregate",
    .usage = "FILE... --proofs DIR -o AGGREGATE",
    .min_operands = 1,
    .max_operands = CUZK_MANY_OPERANDS,
    .summary = "Aggregate the PoRep proofs of several sectors with SnarkPack",
    .details =
        "The requests must have one seal type, and be in the order of the chain's message. It needs the .vk and\n"
        "the " CUZK_SRS_NAME " SRS, but no GPU. The aggregate is verified, and a sector with a bad proof is named.",
    .example = "cuzk aggregate requests/*.json --proofs proofs -o aggregate.bin",
    .reports = true,
    .options = {options, cuzk_request_options, cuzk_cpu_options},
    .run = run,
};
