/* The inner-product SRS as a published key: one file beside the others, for every circuit. Only aggregates need it. */
#ifndef CUZK_FILECOIN_SRS_SOURCE_H
#define CUZK_FILECOIN_SRS_SOURCE_H

#include "filecoin/circuit_id.h"
#include "snarkpack/snarkpack.h"

#include <linux/limits.h>

#define CUZK_SRS_NAME "inner-product"

/* Whether a word on a command line means the SRS. */
bool cuzk_names_srs(const char *word);

extern const cuzk_published_file cuzk_published_srs;

typedef struct {
    char text[PATH_MAX + 32]; /* a longer one is cut, and is then still too long for the system */
} cuzk_srs_path;

cuzk_srs_path cuzk_srs_path_in(const char *folder);

typedef struct {
    const char *folder;
    const char *cache_directory; /* for its digest; may be null */
    bool allow_unpublished;
    bool from_seed; /* in place of any file */
    uint64_t seed;
} cuzk_srs_source;

/* Loads enough to aggregate so many partitions; 0 is enough to verify. `published` may be null. The file is read on
 * the calling thread. One that is missing, damaged, too short or not allowed is CUZK_ERR_KEY. */
cuzk_status cuzk_srs_load(const cuzk_workers *workers, cuzk_srs **srs, bool *published, const cuzk_srs_source *source,
                          size_t partitions);

#endif
