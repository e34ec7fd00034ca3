#include "base/file.h"
#include "cli/kit/bar.h"
#include "cli/kit/command.h"
#include "cli/kit/files.h"
#include "cli/kit/settings.h"
#include "cli/prover.h"
#include "cli/remote.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *output, *vk_folder;

static const cuzk_option options[] = {
    {"output", 'o', "PROOF", cuzk_read_text, (void *)&output, "the proof's file; or a folder, for NAME.proof of each"},
    {"save-vk", 0, "DIR", cuzk_read_text, (void *)&vk_folder, "save each .vk there, to verify proofs of --dev-keys"},
    {0},
};

typedef struct {
    const char *input;
    cuzk_path output;
    char *error; /* null on success */
    bool failed;
    cuzk_outcome outcome;
} item;

static bool is_folder(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

static cuzk_status check_output(const item *items, size_t count, size_t index) {
    const char *path = items[index].output.text;
    for (size_t i = 0; i < count; i++) {
        if (cuzk_same_file(items[i].input, path)) return CUZK_FAIL(CUZK_ERR_INPUT, "%s would replace a request", path);
        if (i < index && strcmp(items[i].output.text, path) == 0)
            return CUZK_FAIL(CUZK_ERR_INPUT, "%s and %s would both give %s", items[i].input, items[index].input, path);
    }
    return cuzk_output_check(path);
}

static cuzk_status plan_outputs(item *items, char *const *inputs, size_t count) {
    const bool to_folder = count > 1 || is_folder(output) || output[strlen(output) - 1] == '/';
    for (size_t i = 0; i < count; i++) {
        items[i].input = inputs[i];
        CUZK_TRY(to_folder ? cuzk_proof_path_in(&items[i].output, output, inputs[i])
                           : cuzk_path_format(&items[i].output, "%s", output));
    }
    if (to_folder) CUZK_TRY(cuzk_directory_make(output));
    for (size_t i = 0; i < count; i++)
        CUZK_TRY(check_output(items, count, i));
    return CUZK_OK;
}

static cuzk_status save_vk(const cuzk_prover *prover, const char *circuit_name) {
    const cuzk_workers workers = {.pool = cuzk_engine_pool(prover->engine)};
    cuzk_circuit_id circuit;
    cuzk_vk *vk = NULL;
    CUZK_TRY(cuzk_circuit_parse(&circuit, circuit_name));
    CUZK_TRY(cuzk_prover_vk(prover, &vk, circuit));
    const cuzk_status status = cuzk_vk_keep(&workers, vk, vk_folder, circuit);
    cuzk_vk_free(vk);
    return status;
}

static cuzk_status prove_item(const cuzk_prover *prover, item *it) {
    cuzk_owned_request request = {0};
    CUZK_TRY(cuzk_request_load(&request, it->input));
    const cuzk_status status = cuzk_prover_prove(prover, &it->outcome, &request.request);
    cuzk_owned_request_free(&request);
    if (status != CUZK_OK) return CUZK_FAIL_WITHIN(status, "%s", it->input);
    CUZK_TRY(cuzk_file_replace(it->output.text, it->outcome.proof, it->outcome.proof_bytes));
    return vk_folder ? save_vk(prover, it->outcome.circuit) : CUZK_OK;
}

static void report_item(cuzk_report *report, const cuzk_prover *prover, const item *it) {
    cuzk_report_object(report, NULL);
    cuzk_report_text(report, "request", it->input);
    if (it->failed) {
        cuzk_report_text(report, "error", it->error ? it->error : "out of memory");
    } else {
        cuzk_report_text(report, "proof", it->output.text);
        cuzk_report_count(report, "proof_bytes", it->outcome.proof_bytes);
        cuzk_report_real(report, "seconds", it->outcome.timings.seconds);
        cuzk_prover_report_stages(prover, report, &it->outcome.timings, 1);
    }
    cuzk_report_close(report);
}

/* A failure has been printed already. */
static void print_item(const item *it) {
    if (it->failed) return;
    const cuzk_timings *timings = &it->outcome.timings;
    fputs("Proved ", stdout);
    cuzk_write_escaped(stdout, it->input, false);
    printf(" in %.2f s\nWrote %zu bytes to ", timings->seconds, it->outcome.proof_bytes);
    cuzk_write_escaped(stdout, it->output.text, false);
    printf("\nSeconds: queue %.2f, key %.2f, witness %.2f, device %.2f\n", timings->stage_seconds[CUZK_STAGE_QUEUE],
           timings->stage_seconds[CUZK_STAGE_KEY], timings->stage_seconds[CUZK_STAGE_WITNESS], timings->device_seconds);
}

static void report_items(cuzk_report *report, const cuzk_prover *prover, const item *items, size_t count) {
    if (cuzk_report_is_for_a_person(report)) {
        fflush(stderr); /* wipes the progress bar */
        for (size_t i = 0; i < count; i++)
            print_item(&items[i]);
        return;
    }
    cuzk_report_list(report, "proofs");
    for (size_t i = 0; i < count; i++)
        report_item(report, prover, &items[i]);
    cuzk_report_close(report);
}

/* One bad request does not stop the others. */
static cuzk_status prove_all(cuzk_report *report, cuzk_prover *prover, item *items, size_t count) {
    cuzk_status status = CUZK_OK;
    size_t failures = 0;
    cuzk_bar_start("Proving", prover->engine || count > 1 ? count : 0);
    cuzk_prover_show_progress(prover);
    for (item *it = items; it < items + count; it++, cuzk_bar_step()) {
        const cuzk_status proved = prove_item(prover, it);
        if (proved == CUZK_OK) continue;
        status = proved;
        failures++;
        it->failed = true;
        it->error = strdup(cuzk_error_message());
        if (count > 1) cuzk_print_error(cuzk_error_message());
    }
    cuzk_bar_stop();
    if (count == 1 && failures) return status;
    if (count == 1 && !cuzk_report_is_json(report) && strcmp(output, "/dev/stdout") == 0) return CUZK_OK;
    report_items(report, prover, items, count);
    return failures ? CUZK_FAIL(status, "%zu of %zu requests failed", failures, count) : CUZK_OK;
}

static cuzk_status run(cuzk_invocation *call) {
    cuzk_config *config = NULL;
    cuzk_prover prover = {.address = cuzk_remote_address(NULL)};
    const size_t count = call->operand_count;
    if (!output) return CUZK_FAIL(CUZK_ERR_INPUT, "name the proof's file, with -o PROOF");
    if (prover.address && vk_folder)
        return CUZK_FAIL(CUZK_ERR_INPUT, "a daemon does not give out its keys: use 'cuzk setup --vk-only' for the .vk");
    CUZK_TRY(cuzk_settings_for_command(&config));
    if (prover.address) cuzk_settings_warn_unused(NULL);

    item *items = calloc(count, sizeof *items);
    if (!items) return CUZK_OUT_OF_MEMORY();
    cuzk_status status = plan_outputs(items, call->operands, count);
    if (status == CUZK_OK && !prover.address) status = cuzk_prover_start(&prover, config);
    if (status == CUZK_OK) status = prove_all(call->report, &prover, items, count);
    cuzk_prover_close(&prover);
    for (size_t i = 0; i < count; i++)
        free(items[i].error);
    free(items);
    return status;
}

const cuzk_command cuzk_command_prove = {
    .name = "prove",
    .usage = "FILE... -o PROOF",
    .min_operands = 1,
    .max_operands = CUZK_MANY_OPERANDS,
    .summary = "Prove requests, in this process or through a daemon",
    .details = "A FILE is a request in proto3 JSON, or a c1.json from lotus-bench. Several share their keys.",
    .example = "cuzk prove request.json -o proof.bin --params keys --allow-dev-params",
    .reports = true,
    .options = {options, cuzk_request_options, cuzk_proof_form_options, cuzk_remote_options, cuzk_key_options,
                cuzk_hardware_options, cuzk_config_options},
    .run = run,
};
