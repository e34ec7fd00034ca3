/* cuzk-fetch URL MOST_BYTES STALL_SECONDS: one attempt to complete the file that is its standard output. It only ever
 * appends, and never goes past MOST_BYTES. `cuzk params fetch` runs it, and judges the bytes. */
#include "cli/params/downloader/outcome.h"

#include <curl/curl.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { HTTP_RANGE_PAST_THE_END = 416, MAX_REDIRECTS = 10, STALL_BYTES_PER_SECOND = 1024, BUFFER_BYTES = 512 << 10 };

typedef struct {
    curl_off_t length, most; /* of the file */
    curl_off_t position;     /* of the next byte from the server */
    bool has_body;           /* the server has sent some */
    int write_error;
} transfer;

static size_t take(char *bytes, size_t size, size_t count, void *context) {
    transfer *file = context;
    const curl_off_t start = file->position;
    file->position += (curl_off_t)(size * count);
    file->has_body = true;
    if (file->position > file->most) return 0;
    while (file->length < file->position) {
        const ssize_t written =
            write(STDOUT_FILENO, bytes + (file->length - start), (size_t)(file->position - file->length));
        if (written < 0) {
            file->write_error = errno;
            return 0;
        }
        file->length += written;
    }
    return size * count;
}

static CURLcode get_from(CURL *curl, transfer *file, curl_off_t position) {
    file->position = position;
    curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, position);
    return curl_easy_perform(curl);
}

static cuzk_download_outcome download(CURL *curl, transfer *file, const char *url, long stall_seconds) {
    static char reason[CURL_ERROR_SIZE];
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "cuzk/" CUZK_VERSION);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, stall_seconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, stall_seconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, (long)STALL_BYTES_PER_SECOND);
    curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, file->most);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, file);

    CURLcode code = get_from(curl, file, file->length);
    /* Without ranges, pass over the bytes that the file has. Emptying it would let one error page undo hours. */
    if (code == CURLE_RANGE_ERROR) code = get_from(curl, file, 0);
    long answer = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &answer);
    if (code == CURLE_OK || answer == HTTP_RANGE_PAST_THE_END) return CUZK_DOWNLOAD_ENDED;
    if (file->write_error) {
        fprintf(stderr, "cannot write: %s", strerror(file->write_error));
        return CUZK_DOWNLOAD_IMPOSSIBLE;
    }
    if (file->position > file->most || code == CURLE_FILESIZE_EXCEEDED) {
        fputs("the gateway's file is too long to be this key", stderr);
        /* A stated length is refused before the body. From 8.4 on, libcurl also stops a body at the limit. */
        return file->has_body ? CUZK_DOWNLOAD_OVERRAN : CUZK_DOWNLOAD_BROKE;
    }
    fputs(reason[0] ? reason : curl_easy_strerror(code), stderr);
    return code == CURLE_URL_MALFORMAT ? CUZK_DOWNLOAD_IMPOSSIBLE : CUZK_DOWNLOAD_BROKE;
}

int main(int argc, char **argv) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (argc != 4) {
        fputs("This is a part of 'cuzk params fetch': run that.\n", stderr);
        return CUZK_DOWNLOAD_IMPOSSIBLE;
    }
    transfer file = {.length = lseek(STDOUT_FILENO, 0, SEEK_END), .most = strtoll(argv[2], NULL, 10)};
    CURL *curl = file.length >= 0 ? curl_easy_init() : NULL;
    if (!curl) {
        fputs(file.length < 0 ? "standard output is not a file" : "libcurl did not start", stderr);
        return CUZK_DOWNLOAD_IMPOSSIBLE;
    }
    const cuzk_download_outcome outcome = download(curl, &file, argv[1], strtol(argv[3], NULL, 10));
    curl_easy_cleanup(curl);
    curl_global_cleanup();
    return (int)outcome;
}
