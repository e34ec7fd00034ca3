#include "filecoin/srs_source.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

const cuzk_published_file cuzk_published_srs = {"ae20310138f5ba81451d723f858e3797",
                                                "Qmdq44DjcQnFfU3PJcdX7J49GCqcUYszr1TxMbHtAkvQ3g"};

bool cuzk_names_srs(const char *word) {
    return strcasecmp(word, CUZK_SRS_NAME) == 0 || strcasecmp(word, "srs") == 0;
}

cuzk_srs_path cuzk_srs_path_in(const char *folder) {
    cuzk_srs_path path;
    snprintf(path.text, sizeof path.text, "%s/v28-fil-inner-product-v1.srs", folder);
    return path;
}

static cuzk_status check_digest(const cuzk_workers *workers, bool *published, const cuzk_srs_source *source,
                                const cuzk_key_file *file) {
    cuzk_digest digest;
    if (!cuzk_digest_recall(&digest, file, source->cache_directory))
        CUZK_TRY(cuzk_digest_compute(workers, &digest, file, source->cache_directory, NULL));
    const bool same = strcmp(digest.hex, cuzk_published_srs.digest) == 0;
    if (published) *published = same;
    if (same || source->allow_unpublished) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_KEY,
                     "%s is not the published SRS: its digest is %s, not %s. The chain would refuse its aggregates; to "
                     "use a development one, pass --allow-dev-params or set srs.allow_dev_params",
                     file->path, digest.hex, cuzk_published_srs.digest);
}

cuzk_status cuzk_srs_load(const cuzk_workers *workers, cuzk_srs **srs, bool *published, const cuzk_srs_source *source,
                          size_t partitions) {
    const size_t proofs = cuzk_snarkpack_padded(partitions);
    *srs = NULL;
    if (published) *published = false;
    if (source->from_seed) return cuzk_srs_generate(workers, srs, source->seed, proofs);
    const cuzk_srs_path path = cuzk_srs_path_in(source->folder);
    if (access(path.text, F_OK) != 0 && errno == ENOENT)
        return CUZK_FAIL(CUZK_ERR_KEY,
                         "the SRS that aggregates need is missing: %s; 'cuzk params fetch " CUZK_SRS_NAME "' gets it",
                         path.text);
    cuzk_key_file file;
    CUZK_TRY(cuzk_key_file_open(&file, path.text));
    cuzk_status status = CUZK_OK;
    if (published || !source->allow_unpublished) status = check_digest(workers, published, source, &file);
    if (status == CUZK_OK) status = cuzk_srs_read(workers, srs, &file, proofs);
    cuzk_key_file_close(&file);
    return status;
}
