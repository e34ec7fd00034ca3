#include "groth16/setup.h"
#include "base/clock.h"
#include "base/file.h"
#include "cli/kit/bar.h"
#include "cli/kit/command.h"
#include "cli/kit/files.h"
#include "cli/kit/settings.h"
#include "filecoin/derived.h"
#include "filecoin/srs_source.h"

static const char *folder;
static cuzk_number seed;
static cuzk_number srs_partitions = {.value = 8192, .min = 1, .max = CUZK_SNARKPACK_MAX_PROOFS};
static bool vk_only, with_derived;

static const cuzk_option options[] = {
    {"params", 0, "DIR", cuzk_read_text, (void *)&folder, "the folder to write to, made if need be"},
    {"seed", 0, "N", cuzk_read_number, &seed, "the same seed gives the same keys as --dev-keys N [0]"},
    {"vk-only", 0, NULL, cuzk_read_flag, &vk_only, "write only the .vk, which is quick and small"},
    {"partitions", 0, "N", cuzk_read_number, &srs_partitions, "the most that the SRS is to aggregate [8192]"},
    {"derived", 0, NULL, cuzk_read_flag, &with_derived, "also write the derived key, straight from the secrets"},
    {0},
};

static cuzk_status need_folder(void) {
    return folder ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "name the folder to write to, with --params DIR");
}

static cuzk_status write_keys(cuzk_circuit_id id, const char *params_path, const char *vk_path,
                              const char *derived_path) {
    cuzk_host host;
    cuzk_circuit *circuit = NULL, *derived = NULL;
    cuzk_status status = cuzk_host_open_with_device(&host);
    cuzk_bar_start("Making keys", 0);
    if (status == CUZK_OK) status = cuzk_directory_make(folder);
    if (status == CUZK_OK) status = cuzk_circuit_compile(&circuit, id);
    const cuzk_run run = {.workers = host.workers};
    if (status == CUZK_OK)
        status = cuzk_setup_files(&run, host.devices.at[0], circuit, seed.value, params_path, vk_path);
    if (status == CUZK_OK && with_derived) status = cuzk_circuit_derived_form(&host.workers, &derived, circuit, id);
    if (status == CUZK_OK && with_derived)
        status = cuzk_setup_derived_file(&run, host.devices.at[0], derived, seed.value, derived_path);
    cuzk_bar_stop();
    cuzk_circuit_free(derived);
    cuzk_circuit_free(circuit);
    cuzk_host_close(&host);
    return status;
}

static cuzk_status set_up_circuit(cuzk_report *report, const char *name) {
    cuzk_circuit_id id;
    CUZK_TRY(cuzk_circuit_parse(&id, name));
    CUZK_TRY(need_folder());
    if (srs_partitions.given) return CUZK_FAIL(CUZK_ERR_INPUT, "--partitions is only for " CUZK_SRS_NAME);
    const cuzk_key_file_path params = cuzk_key_path_in(folder, id, "params"), vk = cuzk_key_path_in(folder, id, "vk");
    const cuzk_key_file_path derived = cuzk_key_path_in(folder, id, CUZK_DERIVED_EXTENSION);
    CUZK_TRY(write_keys(id, vk_only ? NULL : params.text, vk.text, derived.text));
    if (!vk_only) cuzk_report_text(report, "params", params.text);
    cuzk_report_text(report, "vk", vk.text);
    if (with_derived) cuzk_report_text(report, "derived", derived.text);
    return CUZK_OK;
}

/* The smallest SRS is enough to verify. */
static cuzk_status set_up_srs(cuzk_report *report) {
    CUZK_TRY(need_folder());
    const size_t proofs = cuzk_snarkpack_padded(vk_only && !srs_partitions.given ? 0 : srs_partitions.value);
    const cuzk_srs_path path = cuzk_srs_path_in(folder);
    cuzk_host host;
    cuzk_status status = cuzk_host_open(&host);
    cuzk_bar_start("Making the SRS", 0);
    if (status == CUZK_OK) status = cuzk_directory_make(folder);
    if (status == CUZK_OK) status = cuzk_srs_generate_file(&host.workers, path.text, seed.value, proofs);
    cuzk_bar_stop();
    cuzk_host_close(&host);
    if (status == CUZK_OK) cuzk_report_text(report, "srs", path.text);
    return status;
}

static cuzk_status run(cuzk_invocation *call) {
    const double start = cuzk_now();
    const char *name = call->operands[0];
    if (with_derived && (vk_only || cuzk_names_srs(name)))
        return CUZK_FAIL(CUZK_ERR_INPUT, "--derived is for a circuit's whole key");
    CUZK_TRY(cuzk_names_srs(name) ? set_up_srs(call->report) : set_up_circuit(call->report, name));
    cuzk_log(CUZK_LOG_WARN, NULL, "these are development keys: no chain accepts their proofs");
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
               "so they prove only with --allow-dev-params. No file is ever overwritten.\n" CUZK_SRS_HELP,
    .example = "cuzk setup porep-2k --params keys",
    .reports = true,
    .options = {options, cuzk_hardware_options},
    .run = run,
};
