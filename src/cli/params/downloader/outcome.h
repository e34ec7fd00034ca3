/* The exit status of cuzk-fetch. With any but the first, its standard error has the reason. */
#ifndef CUZK_CLI_PARAMS_DOWNLOADER_OUTCOME_H
#define CUZK_CLI_PARAMS_DOWNLOADER_OUTCOME_H

typedef enum {
    CUZK_DOWNLOAD_ENDED,      /* the server has no more to send */
    CUZK_DOWNLOAD_BROKE,      /* another attempt may get further */
    CUZK_DOWNLOAD_OVERRAN,    /* the server went past the limit, so what it sent is not the file */
    CUZK_DOWNLOAD_IMPOSSIBLE, /* another attempt would end the same way */
} cuzk_download_outcome;

#endif
