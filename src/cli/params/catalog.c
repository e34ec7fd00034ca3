#include "cli/params/catalog.h"

#include "base/file.h"
#include "base/numbers.h"
#include "filecoin/encoding/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <yajl/yajl_tree.h>

static bool vk_only;
static const char *manifest_path;

const cuzk_option cuzk_catalog_options[] = {
    {"vk-only", 0, NULL, cuzk_read_flag, &vk_only, "only the small files, which are enough to verify"},
    {"manifest", 0, "FILE", cuzk_read_text, (void *)&manifest_path, "a parameters.json, in place of mainnet's digests"},
    {0},
};

static cuzk_status read_manifest(yajl_val *manifest) {
    uint8_t *text = NULL;
    size_t length = 0;
    char reason[256] = "";
    CUZK_TRY(cuzk_file_read(&text, &length, manifest_path, CUZK_MIB));
    const cuzk_bytes json = cuzk_json_without_byte_order_mark((cuzk_bytes){text, length});
    *manifest = yajl_tree_parse((const char *)json.data, reason, sizeof reason);
    free(text);
    if (*manifest) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "%s is not JSON in UTF-8: %.*s", manifest_path, (int)strcspn(reason, "\n"),
                     reason);
}

static cuzk_status read_field(char *value, size_t size, yajl_val manifest, const char *name, const char *field,
                              const char *alphabet) {
    const char *path[] = {name, field, NULL};
    yajl_val found = yajl_tree_get(manifest, path, yajl_t_string);
    if (!found) return CUZK_FAIL(CUZK_ERR_INPUT, "%s has no %s for %s", manifest_path, field, name);
    const char *text = found->u.string;
    if (!*text || strlen(text) >= size || text[strspn(text, alphabet)])
        return CUZK_FAIL(CUZK_ERR_INPUT, "%s: \"%.80s\" is no %s, for %s", manifest_path, text, field, name);
    snprintf(value, size, "%s", text);
    return CUZK_OK;
}

/* A parameters.json seldom lists the SRS, which all networks share. */
static cuzk_status look_up(cuzk_catalog_file *file, yajl_val manifest, const cuzk_published_file *published) {
    const char *name = strrchr(file->path.text, '/') + 1;
    if (manifest && (!file->is_srs || yajl_tree_get(manifest, (const char *[]){name, NULL}, yajl_t_any))) {
        CUZK_TRY(read_field(file->digest.hex, sizeof file->digest.hex, manifest, name, "digest", "0123456789abcdef"));
        return read_field(file->content_id, sizeof file->content_id, manifest, name, "cid",
                          "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
    }
    snprintf(file->digest.hex, sizeof file->digest.hex, "%s", published->digest);
    snprintf(file->content_id, sizeof file->content_id, "%s", published->content_id);
    return CUZK_OK;
}

static bool is_absent(const cuzk_catalog_file *file) {
    return access(file->path.text, F_OK) != 0 && errno == ENOENT;
}

static cuzk_status fill(cuzk_catalog *catalog, const cuzk_invocation *call, const char *folder, yajl_val manifest) {
    cuzk_selection selection;
    CUZK_TRY(cuzk_selection_read(&selection, call));
    catalog->count = 0;
    for (unsigned i = 0; i < 2 * CUZK_CIRCUITS; i++) {
        cuzk_catalog_file *file = &catalog->files[catalog->count];
        *file = (cuzk_catalog_file){.circuit = cuzk_circuit_at(i / 2), .is_vk = i % 2 == 0};
        if (!selection.has[i / 2] || (vk_only && !file->is_vk)) continue;
        const char *extension = file->is_vk ? "vk" : "params";
        file->path = cuzk_key_path_in(folder, file->circuit, extension);
        if (!call->operand_count && is_absent(file)) continue;
        const cuzk_circuit_info *info = cuzk_circuit_describe(file->circuit);
        snprintf(file->label, sizeof file->label, "%s.%s", info->name, extension);
        CUZK_TRY(look_up(file, manifest, file->is_vk ? &info->vk : &info->params));
        catalog->count++;
    }
    cuzk_catalog_file *srs = &catalog->files[catalog->count];
    *srs = (cuzk_catalog_file){.is_srs = true, .label = CUZK_SRS_NAME ".srs"};
    snprintf(srs->path.text, sizeof srs->path.text, "%s", cuzk_srs_path_in(folder).text);
    if (!selection.has_srs || (!call->operand_count && (vk_only || is_absent(srs)))) return CUZK_OK;
    catalog->count++;
    return look_up(srs, manifest, &cuzk_published_srs);
}

cuzk_status cuzk_catalog_make(cuzk_catalog *catalog, const cuzk_invocation *call, const char *folder) {
    yajl_val manifest = NULL;
    if (manifest_path) CUZK_TRY(read_manifest(&manifest));
    const cuzk_status status = fill(catalog, call, folder, manifest);
    yajl_tree_free(manifest);
    return status;
}

void cuzk_catalog_report(cuzk_report *report, const cuzk_catalog_file *file, const char *state, const char *fault) {
    if (!cuzk_report_is_json(report)) {
        printf("%-20s %s%s", file->label, state, fault ? ": " : "");
        if (fault) cuzk_write_escaped(stdout, fault, false);
        putchar('\n');
        fflush(stdout);
        return;
    }
    cuzk_report_object(report, NULL);
    cuzk_report_text(report, "circuit", file->is_srs ? CUZK_SRS_NAME : cuzk_circuit_describe(file->circuit)->name);
    cuzk_report_text(report, "path", file->path.text);
    cuzk_report_text(report, "state", state);
    if (fault) cuzk_report_text(report, "reason", fault);
    cuzk_report_close(report);
}
