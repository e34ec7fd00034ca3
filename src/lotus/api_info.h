/* Where each miner is and its token, as `lotus-miner auth api-info` prints them. No message quotes this text. */
#ifndef CUZK_LOTUS_API_INFO_H
#define CUZK_LOTUS_API_INFO_H

#include "net/http_client.h"

enum { CUZK_MAX_MINERS = 64, CUZK_TOKEN_BYTES = 1024 };

typedef struct {
    cuzk_url url;
    char token[CUZK_TOKEN_BYTES];
} cuzk_api_info;

typedef struct {
    cuzk_api_info at[CUZK_MAX_MINERS];
    unsigned count;
} cuzk_api_infos;

/* TOKEN:ADDRESS for each miner, between line ends or commas. It may be written as for a shell. `text` is spoiled. */
cuzk_status cuzk_api_infos_parse(cuzk_api_infos *infos, char *text);

/* From a file, or with an empty path from MINER_API_INFO. */
cuzk_status cuzk_api_infos_read(cuzk_api_infos *infos, const char *path);

/* Whether a token has only the characters of one, and fits. */
bool cuzk_token_is_well_formed(const char *token);

/* For a peer's words on their way to a message. */
void cuzk_token_blot_out(char *text, const char *token);

#endif
