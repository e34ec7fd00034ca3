#include "groth16/derive.h"
#include "base/clock.h"
#include "base/pages.h"
#include "base/units.h"
#include "cli/kit/bar.h"
#include "cli/kit/settings.h"
#include "cli/params/folder.h"
#include "cli/params/keys.h"
#include "engine/workload.h"
#include "filecoin/derived.h"

#include <math.h>
#include <stdatomic.h>
#include <sys/stat.h>

static const double FIRST_REPORT_SECONDS = 10, REPORT_SECONDS = 60;

static const cuzk_option options[] = {
    {"allow-dev-params", 0, NULL, cuzk_read_setting, "srs.allow_dev_params", "derive from development keys too"},
    {0},
};

typedef struct {
    const char *circuit;
    bool started;
    double start, first_share, next_report;
    _Atomic double share;
} meter;

static double read_meter(void *context) {
    return ((meter *)context)->share;
}

/* The time left comes from the pace since this process started. */
static void note_progress(void *context, uint64_t done, uint64_t total) {
    meter *own = context;
    const double share = own->share = (double)done / (double)total, now = cuzk_now();
    if (!own->started) {
        own->started = true;
        own->start = now;
        own->first_share = share;
        own->next_report = now + FIRST_REPORT_SECONDS;
        if (done) cuzk_log(CUZK_LOG_INFO, NULL, "deriving %s: resuming at %.1f%%", own->circuit, 100 * share);
    }
    if (done == total) {
        cuzk_log(CUZK_LOG_INFO, NULL, "deriving %s: writing the key, and proving a sample with it", own->circuit);
    } else if (now >= own->next_report && share > own->first_share) {
        const double minutes = ceil((now - own->start) * (1 - share) / (share - own->first_share) / 60);
        cuzk_log(CUZK_LOG_INFO, NULL, "deriving %s: %.1f%%, about %.0f h %02.0f min left", own->circuit, 100 * share,
                 floor(minutes / 60), fmod(minutes, 60));
        own->next_report = now + REPORT_SECONDS;
    }
}

/* All that a key is derived from. */
typedef struct {
    cuzk_vk *vk;
    cuzk_params *params;
    cuzk_circuit *stock, *derived;
    cuzk_witness sample;
} sources;

static cuzk_status check_digest(const cuzk_config *config, const char *path, cuzk_circuit_id id) {
    const char *published = cuzk_circuit_describe(id)->params.digest;
    cuzk_digest digest;
    CUZK_TRY(cuzk_params_hash(&digest, path, cuzk_digest_folder(config)));
    if (strcmp(digest.hex, published) == 0) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_KEY, "%s: its digest is %s, not %s", path, digest.hex, published);
}

static cuzk_status build_sample(const cuzk_workers *workers, sources *from, cuzk_circuit_id id) {
    void *memory = cuzk_pages_alloc(cuzk_witness_bytes(from->stock));
    if (!memory) return CUZK_OUT_OF_MEMORY();
    from->sample = cuzk_witness_at(from->stock, memory);
    cuzk_claim *claim = NULL;
    CUZK_TRY(cuzk_filecoin_workload()->sample(workers, &claim, id));
    const cuzk_status status = cuzk_claim_witness(workers, &from->sample, from->stock, claim, 0);
    cuzk_claim_free(claim);
    return status;
}

static cuzk_engine_settings files_of(const cuzk_config *config) {
    return (cuzk_engine_settings){.params_dir = config->params_dir,
                                  .allow_dev_params = config->engine.allow_dev_params,
                                  .workload = cuzk_filecoin_workload()};
}

static cuzk_status read_vk(const cuzk_host *host, cuzk_vk **vk, cuzk_circuit_id id) {
    const cuzk_engine_settings files = files_of(host->config);
    uint64_t bytes;
    CUZK_TRY(cuzk_key_find(&files, &bytes, id));
    return cuzk_key_read_vk(&files, &host->workers, vk, id);
}

static cuzk_status open_sources(const cuzk_host *host, sources *from, cuzk_circuit_id id) {
    const cuzk_key_file_path path = cuzk_key_path_in(host->config->params_dir, id, "params");
    CUZK_TRY(read_vk(host, &from->vk, id));
    CUZK_TRY(cuzk_params_open(&from->params, path.text));
    if (cuzk_vk_is_published(from->vk, cuzk_circuit_describe(id))) CUZK_TRY(check_digest(host->config, path.text, id));
    cuzk_bar_start("Preparing", 0);
    CUZK_TRY(cuzk_circuit_compile(&from->stock, id));
    CUZK_TRY(cuzk_params_match(from->params, from->stock, from->vk));
    CUZK_TRY(cuzk_circuit_derived_form(&host->workers, &from->derived, from->stock, id));
    return build_sample(&host->workers, from, id);
}

static void close_sources(const sources *from) {
    if (from->stock) cuzk_pages_free(from->sample.wides, cuzk_witness_bytes(from->stock));
    cuzk_circuit_free(from->derived);
    cuzk_circuit_free(from->stock);
    cuzk_params_close(from->params);
    cuzk_vk_free(from->vk);
}

static cuzk_status derive_or_check(const cuzk_host *host, const sources *from, const char *name, const char *path,
                                   bool exists) {
    const cuzk_run run = {.workers = host->workers};
    meter own = {.circuit = name};
    const cuzk_derivation derivation = {from->derived, from->params, from->vk,
                                        &from->sample, path,         {note_progress, &own}};
    if (exists) {
        cuzk_bar_start("Checking", 0);
        const cuzk_status status = cuzk_derive_check(&run, host->devices.at[0], &derivation, path);
        return status == CUZK_ERR_KEY
                   ? CUZK_FAIL(status, "%s. To derive it again, delete %s", cuzk_error_message(), path)
                   : status;
    }
    cuzk_log(CUZK_LOG_INFO, NULL, "deriving %s, in %s of disk", name,
             cuzk_format_size(cuzk_derive_disk_bytes(from->derived)).text);
    cuzk_bar_start("Deriving", 1);
    cuzk_bar_follow(read_meter, &own);
    const cuzk_status status = cuzk_derive(&run, host->devices.at[0], &derivation);
    cuzk_bar_stop();
    cuzk_bar_follow(NULL, NULL);
    return status;
}

static cuzk_status derive(const cuzk_host *host, cuzk_report *report, cuzk_circuit_id id) {
    const char *name = cuzk_circuit_describe(id)->name;
    const cuzk_key_file_path path = cuzk_key_path_in(host->config->params_dir, id, CUZK_DERIVED_EXTENSION);
    const double start = cuzk_now();
    struct stat facts;
    const bool exists = lstat(path.text, &facts) == 0;
    sources from = {0};
    cuzk_status status = open_sources(host, &from, id);
    if (status == CUZK_OK) status = derive_or_check(host, &from, name, path.text, exists);
    cuzk_bar_stop();
    if (status == CUZK_OK) {
        cuzk_report_object(report, NULL);
        cuzk_report_text(report, "circuit", name);
        cuzk_report_text(report, "state", exists ? "present" : "derived");
        cuzk_report_text(report, "path", path.text);
        cuzk_report_bytes(report, "bytes", cuzk_derived_file_bytes(from.derived));
        cuzk_report_real(report, "seconds", cuzk_now() - start);
        cuzk_report_close(report);
    }
    close_sources(&from);
    return status;
}

/* Of a sector size, only the circuits that gain. */
static cuzk_status select_circuits(cuzk_selection *selection, const cuzk_invocation *call) {
    CUZK_TRY(cuzk_selection_read(selection, call));
    if (selection->has_srs) return CUZK_FAIL(CUZK_ERR_INPUT, "only a circuit's key can be derived");
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        selection->has[i] &= cuzk_gains_by_deriving(cuzk_circuit_at(i));
    for (size_t i = 0; i < call->operand_count; i++) {
        cuzk_circuit_id id;
        if (cuzk_circuit_parse(&id, call->operands[i]) == CUZK_OK) selection->has[cuzk_circuit_index(id)] = true;
    }
    return CUZK_OK;
}

/* A key that is missing is named now, not after the hours that an earlier one takes. */
static cuzk_status derive_all(cuzk_host *host, cuzk_report *report, const cuzk_selection *selection) {
    CUZK_TRY(cuzk_key_folder_check(host->config->params_dir));
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        cuzk_vk *vk = NULL;
        if (selection->has[i]) CUZK_TRY(read_vk(host, &vk, cuzk_circuit_at(i)));
        cuzk_vk_free(vk);
    }
    CUZK_TRY(cuzk_host_open_device(host));
    cuzk_report_list(report, "keys");
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (selection->has[i]) CUZK_TRY(derive(host, report, cuzk_circuit_at(i)));
    return CUZK_OK;
}

static cuzk_status run(cuzk_invocation *call) {
    cuzk_selection selection;
    cuzk_config *config = NULL;
    cuzk_host host;
    CUZK_TRY(select_circuits(&selection, call));
    CUZK_TRY(cuzk_params_settings(&config));
    cuzk_status status = cuzk_host_open_for(&host, config);
    if (status == CUZK_OK) status = derive_all(&host, call->report, &selection);
    cuzk_host_close(&host);
    return status;
}

const cuzk_command cuzk_command_params_derive = {
    .name = "params derive",
    .usage = "CIRCUIT...",
    .min_operands = 1,
    .max_operands = CUZK_MANY_OPERANDS,
    .summary = "Compute derived keys, which prove with less work, from the stock ones",
    .details = "A sector size, such as 32g, stands for its PoRep and its Snap, which gain the most.\n"
               "It goes on where a killed run stopped. A derived key that is there already is checked with a proof.",
    .example = "cuzk params derive 32g --params /var/tmp/filecoin-proof-parameters",
    .reports = true,
    .options = {cuzk_folder_options, options, cuzk_hardware_options, cuzk_config_options},
    .run = run,
};
