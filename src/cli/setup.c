#include "groth16/setup.h"
#include "base/clock.h"
#include "base/file.h"
#include "cli/kit/bar.h"
#include "cli/kit/command.h"
#include "cli/kit/files.h"
#include "cli/kit/settings.h"

static const char *folder;
static cuzk_number seed;
static bool vk_only;

static const cuzk_option options[] = {
    {"params", 0, "DIR", cuzk_read_text, (void *)&folder, "the folder to write to, made if need be"},
    {"seed", 0, "N", cuzk_read_number, &seed, "the same seed gives the same keys as --dev-keys N [0]"},
    {"vk-only", 0, NULL, cuzk_read_flag, &vk_only, "write only the .vk, which is quick and small"},
    {0},
};

static cuzk_status write_keys(cuzk_circuit_id id, const char *params_path, const char *vk_path) {
    cuzk_host host;
    cuzk_circuit *circuit = NULL;
    cuzk_status status = cuzk_host_open_with_device(&host);
    cuzk_bar_start("Making keys", 0);
    if (status == CUZK_OK) status = cuzk_directory_make(folder);
    if (status == CUZK_OK) status = cuzk_circuit_compile(&circuit, id);
    const cuzk_run run = {.workers = host.workers};
    if (status == CUZK_OK)
        status = cuzk_setup_files(&run, host.devices.at[0], circuit, seed.value, params_path, vk_path);
    cuzk_bar_stop();
    cuzk_circuit_free(circuit);
    cuzk_host_close(&host);
    return status;
}

static cuzk_status run(cuzk_invocation *call) {
    const double start = cuzk_now();
    cuzk_circuit_id id;
    CUZK_TRY(cuzk_circuit_parse(&id, call->operands[0]));
    if (!folder) return CUZK_FAIL(CUZK_ERR_INPUT, "name the folder to write to, with --params DIR");
    const cuzk_key_file_path params = cuzk_key_path_in(folder, id, "params"), vk = cuzk_key_path_in(folder, id, "vk");
    CUZK_TRY(write_keys(id, vk_only ? NULL : params.text, vk.text));
    cuzk_log(CUZK_LOG_WARN, NULL, "these are development keys: no chain accepts their proofs");
    if (!vk_only) cuzk_report_text(call->report, "params", params.text);
    cuzk_report_text(call->report, "vk", vk.text);
    cuzk_report_real(call->report, "seconds", cuzk_now() - start);
    return CUZK_OK;
}

const cuzk_command cuzk_command_setup = {
    .name = "setup",
    .usage = "CIRCUIT --params DIR",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Write development keys",
    .details = "They have the production file names, but anyone who knows the seed can forge proofs under them,\n"
               "so they prove only with --allow-dev-params. No file is ever overwritten.",
    .example = "cuzk setup porep-2k --params keys",
    .reports = true,
    .options = {options, cuzk_hardware_options},
    .run = run,
};
