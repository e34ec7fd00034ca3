/* What `aggregate` and `verify` share. */
#ifndef CUZK_CLI_SECTORS_H
#define CUZK_CLI_SECTORS_H

#include "filecoin/aggregation.h"

/* Reads a request file and decodes it. A failure's message has the path. */
cuzk_status cuzk_claim_load(const cuzk_workers *workers, cuzk_claim **claim, const char *path);

/* The same for the sectors of an aggregate, with a progress bar. */
cuzk_status cuzk_aggregation_load(const cuzk_workers *workers, cuzk_aggregation **aggregation, char *const *paths,
                                  size_t count);

#endif
