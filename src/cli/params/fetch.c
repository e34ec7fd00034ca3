#include "base/file.h"
#include "base/numbers.h"
#include "cli/kit/settings.h"
#include "cli/params/catalog.h"
#include "cli/params/download.h"
#include "groth16/params.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_GATEWAY "https://filecoin-proofs.chainsafe.dev/ipfs/"
#define DEFAULT_GATEWAYS                                                                                               \
    FIRST_GATEWAY " https://vault.ezpdpz.net/ipfs/ https://pub-08ae819c828244bdbe5f615fd8c5e144.r2.dev/ipfs/"
#define SPACES " \t\r\n"

enum { MAX_GATEWAYS = 8 };

typedef struct {
    cuzk_path at[MAX_GATEWAYS];
    unsigned count;
    unsigned favourite; /* the last that worked, which is asked first */
} gateways;

/* What may follow a key's last section: a ceremony's transcript takes under 1 KiB for each participant. */
enum { MAX_TRANSCRIPT_BYTES = 16 << 20, MAX_STALL_SECONDS = 86400 };

/* The SRS should have 288 MiB. */
enum { MAX_SRS_BYTES = 1 << 30 };

static bool replace;
static cuzk_number attempts = {.value = 8, .min = 1, .max = 1000};
static double stall_seconds = 60;

static const cuzk_option options[] = {
    {"replace", 0, NULL, cuzk_read_flag, &replace, "replace a file whose digest is wrong, once the right one is here"},
    {"attempts", 0, "N", cuzk_read_number, &attempts, "give up after this many in a row that get no further [8]"},
    {"stall", 0, "DURATION", cuzk_read_duration, &stall_seconds, "reconnect after this long under 1 KiB/s [60s]"},
    {0},
};

static cuzk_status read_gateways(gateways *list) {
    const char *text = getenv("IPFS_GATEWAY");
    if (!text || !*text) text = DEFAULT_GATEWAYS;
    text += strspn(text, SPACES);
    do {
        const int length = (int)strcspn(text, SPACES);
        if (strncasecmp(text, "http://", 7) != 0 && strncasecmp(text, "https://", 8) != 0)
            return CUZK_FAIL(CUZK_ERR_INPUT, "IPFS_GATEWAY has \"%.*s\", not a URL such as " FIRST_GATEWAY, length,
                             text);
        if (list->count == MAX_GATEWAYS)
            return CUZK_FAIL(CUZK_ERR_INPUT, "IPFS_GATEWAY has over %d URLs", MAX_GATEWAYS);
        CUZK_TRY(cuzk_path_format(&list->at[list->count++], "%.*s%s", length, text,
                                  strchr("/=", text[length - 1]) ? "" : "/"));
        text += length + strspn(text + length, SPACES);
    } while (*text);
    return CUZK_OK;
}

/* No lengths are published, but a key's follows from its circuit. */
static cuzk_status bound_length(cuzk_download *download, const cuzk_catalog_file *file) {
    download->least_bytes = cuzk_vk_file_bytes(1);
    download->most_bytes = cuzk_vk_file_bytes(CUZK_MAX_INPUTS);
    if (file->is_srs) download->most_bytes = MAX_SRS_BYTES;
    if (file->is_vk || file->is_srs) return CUZK_OK;
    cuzk_circuit *circuit = NULL;
    CUZK_TRY(cuzk_circuit_compile(&circuit, file->circuit));
    download->least_bytes = cuzk_params_layout_for(circuit).end;
    download->most_bytes = download->least_bytes + MAX_TRANSCRIPT_BYTES;
    cuzk_circuit_free(circuit);
    return CUZK_OK;
}

/* Fails for a wrong file that is to stay. */
static cuzk_status find_present(bool *present, const cuzk_catalog_file *file, const char *cache_directory) {
    struct stat about;
    cuzk_digest digest = {""};
    *present = false;
    if (lstat(file->path.text, &about) != 0) return CUZK_OK;
    if (access(file->path.text, R_OK) != 0)
        return CUZK_FAIL(CUZK_ERR_IO,
                         errno == ENOENT ? "%s is a link that leads nowhere: mend it or remove it"
                                         : "this user cannot read %s: %m",
                         file->path.text);
    const cuzk_status status = cuzk_params_hash(&digest, file->path.text, cache_directory);
    *present = status == CUZK_OK && strcmp(digest.hex, file->digest.hex) == 0;
    if (*present || replace) return CUZK_OK;
    if (status == CUZK_OK)
        cuzk_error_set("%s: its digest is %s, not %s", file->path.text, digest.hex, file->digest.hex);
    return CUZK_FAIL(CUZK_ERR_KEY, "%s. It is left as it is; --replace fetches it again", cuzk_error_message());
}

/* What one gateway has delivered stays in hand for the next. */
static cuzk_status download_from_any(gateways *list, cuzk_download download, const char *content_id) {
    for (unsigned tried = 1;; tried++) {
        cuzk_path url;
        CUZK_TRY(cuzk_path_format(&url, "%s%s", list->at[list->favourite].text, content_id));
        download.url = url.text;
        cuzk_log(CUZK_LOG_INFO, NULL, "fetching %s from %s", download.label, url.text);
        const cuzk_status status = cuzk_download_run(&download);
        if (status == CUZK_OK || status == CUZK_ERR_BUSY || tried == list->count) return status;
        cuzk_log(CUZK_LOG_WARN, NULL, "%s: %s; trying the next gateway", download.label, cuzk_error_message());
        list->favourite = (list->favourite + 1) % list->count;
    }
}

static cuzk_status fetch_file(bool *present, const cuzk_catalog_file *file, const cuzk_config *config, gateways *list) {
    cuzk_download download = {
        .label = file->label,
        .path = file->path.text,
        .digest = file->digest.hex,
        .cache_directory = file->is_vk ? NULL : cuzk_digest_folder(config),
        .attempts = (unsigned)attempts.value,
        .stall_seconds = stall_seconds,
    };
    CUZK_TRY(find_present(present, file, download.cache_directory));
    if (*present) return CUZK_OK;
    CUZK_TRY(bound_length(&download, file));
    /* A link stays a link: the file that it leads to is replaced, on that file's disk. */
    struct stat about;
    cuzk_path target;
    if (lstat(file->path.text, &about) == 0 && S_ISLNK(about.st_mode)) {
        if (!realpath(file->path.text, target.text)) return CUZK_FAIL(CUZK_ERR_IO, "%s: %m", file->path.text);
        download.path = target.text;
    }
    return download_from_any(list, download, file->content_id);
}

static cuzk_status run(cuzk_invocation *call) {
    static cuzk_catalog catalog;
    cuzk_config *config = NULL;
    static gateways list;
    if (stall_seconds < 1 || stall_seconds > MAX_STALL_SECONDS)
        return CUZK_FAIL(CUZK_ERR_INPUT, "--stall must be between a second and a day");
    CUZK_TRY(read_gateways(&list));
    CUZK_TRY(cuzk_params_settings(&config));
    CUZK_TRY(cuzk_catalog_make(&catalog, call, config->params_dir));
    CUZK_TRY(cuzk_directory_make(config->params_dir));

    size_t failures = 0;
    if (cuzk_report_is_json(call->report)) cuzk_report_list(call->report, "files");
    for (const cuzk_catalog_file *file = catalog.files; file < catalog.files + catalog.count; file++) {
        bool present = false;
        const bool failed = fetch_file(&present, file, config, &list) != CUZK_OK;
        const char *success = present ? "present" : "fetched";
        cuzk_catalog_report(call->report, file, failed ? "failed" : success, failed ? cuzk_error_message() : NULL);
        failures += failed;
    }
    if (!failures) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_IO, "%zu of %zu files failed; another run goes on from where this one stopped", failures,
                     catalog.count);
}

const cuzk_command cuzk_command_params_fetch = {
    .name = "params fetch",
    .usage = "CIRCUIT...",
    .min_operands = 1,
    .max_operands = CUZK_MANY_OPERANDS,
    .summary = "Download the published keys",
    .details =
        CUZK_SELECTION_HELP " Downloads resume, and a file gets its name only once\n"
                            "its digest is right. IPFS_GATEWAY replaces the three gateways that are tried in turn.",
    .example = "cuzk params fetch porep-32g winning-32g --params /var/tmp/filecoin-proof-parameters",
    .reports = true,
    .options = {cuzk_folder_options, options, cuzk_catalog_options, cuzk_config_options},
    .run = run,
};
