/* Judges each call by its head alone: its worker, its token and its length. */
#include "lotus/private.h"

#include "base/clock.h"
#include "base/numbers.h"

#include <openssl/crypto.h>
#include <string.h>
#include <sys/socket.h>

enum {
    STRANGER_SECONDS = 10,
    IDLE_SECONDS = 120, /* Lotus closes a connection after 90 s. Were we first, a call could cross our closing */
    VOUCH_SECONDS = 10,
    LINGER_SECONDS = 1,
    MAX_PROBE_BYTES = 1024,
    MAX_POST_MIB = 4,
};

static cuzk_worker *worker_at(cuzk_lotus *lotus, const char *path) {
    for (unsigned i = 0; lotus && i < lotus->infos.count; i++) {
        for (cuzk_lotus_task task = 0; task < CUZK_LOTUS_TASKS; task++) {
            cuzk_worker *worker = &lotus->miners[i].workers[task];
            if (lotus->config->lotus.tasks[task] && strncmp(path, worker->path_start, strlen(worker->path_start)) == 0)
                return worker;
        }
    }
    return NULL;
}

static bool was_vouched_for(cuzk_miner *miner, const uint8_t *digest) {
    bool found = false;
    pthread_mutex_lock(&miner->lock);
    for (unsigned i = 0; i < cuzk_min(miner->vouched_count, CUZK_VOUCHED_TOKENS); i++)
        found |= CRYPTO_memcmp(miner->vouched[i], digest, SHA256_DIGEST_LENGTH) == 0;
    pthread_mutex_unlock(&miner->lock);
    return found;
}

static cuzk_status check_token(cuzk_miner *miner, const cuzk_http_stream *stream) {
    static const char scheme[] = "Bearer ";
    const char *header = stream->head.authorization.text, *token = header + strlen(scheme);
    if (strncmp(header, scheme, strlen(scheme)) != 0 || !cuzk_token_is_well_formed(token))
        return CUZK_FAIL(CUZK_ERR_INPUT, "the call has no bearer token");
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256((const uint8_t *)token, strlen(token), digest);
    if (was_vouched_for(miner, digest)) return CUZK_OK;
    cuzk_miner_client client = {.info = miner->info, .seconds = VOUCH_SECONDS, .abort_fd = stream->fd};
    const cuzk_status status = cuzk_miner_vouch(&client, token);
    cuzk_miner_client_close(&client);
    if (status != CUZK_OK)
        return status == CUZK_ERR_INPUT ? status : CUZK_FAIL_WITHIN(status, "cannot ask the miner about the token");
    pthread_mutex_lock(&miner->lock);
    memcpy(miner->vouched[miner->vouched_count++ % CUZK_VOUCHED_TOKENS], digest, sizeof digest);
    pthread_mutex_unlock(&miner->lock);
    return CUZK_OK;
}

#define REFUSE(status_line, ...) (cuzk_error_set(__VA_ARGS__), (status_line))

/* Null to let the call in. Else HTTP's status, with the reason as the thread's message. */
static const char *judge(cuzk_connection *connection, cuzk_worker *worker) {
    const cuzk_http_head *head = &connection->stream.head;
    const bool seals = worker && worker->task == CUZK_LOTUS_SEALING;
    uint64_t limit = MAX_PROBE_BYTES;
    if (!worker && strcmp(head->path.text, CUZK_PROBE_PATH) != 0)
        return REFUSE("404 Not Found", "this is the Lotus port of cuzk, and it has no worker at that path");
    if (worker) {
        const cuzk_status status = check_token(worker->miner, &connection->stream);
        if (status == CUZK_ERR_INPUT) return "401 Unauthorized\r\nWWW-Authenticate: Bearer";
        if (status != CUZK_OK) return "503 Service Unavailable";
        connection->is_trusted = true;
        limit = seals ? worker->miner->lotus->config->max_request_bytes : MAX_POST_MIB * CUZK_MIB;
    }
    if (!head->is_post) return REFUSE("405 Method Not Allowed\r\nAllow: POST", "a call must be a POST");
    if (!head->has_length) return REFUSE("411 Length Required", "a call must have a Content-Length");
    if (head->length > limit)
        return REFUSE("413 Content Too Large", "the call has %zu bytes, and the limit is %zu%s", (size_t)head->length,
                      (size_t)limit, seals ? ": see daemon.max_request_bytes" : "");
    return NULL;
}

static void refuse(cuzk_connection *connection, const char *status_line) {
    char head[256];
    snprintf(head, sizeof head, "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nConnection: close\r\n", status_line);
    cuzk_log(CUZK_LOG_WARN, NULL, "refused %s at the Lotus port: %s", connection->peer.host, cuzk_error_message());
    connection->stream.patience.deadline = cuzk_now() + LINGER_SECONDS;
    cuzk_http_write(&connection->stream, head, cuzk_error_message());
}

void cuzk_lotus_serve(void *lotus, cuzk_connection *connection) {
    cuzk_http_stream *stream = &connection->stream;
    for (bool goes_on = true; goes_on;) {
        stream->patience = (cuzk_patience){cuzk_now() + (connection->is_trusted ? IDLE_SECONDS : STRANGER_SECONDS), -1};
        const cuzk_status status = cuzk_http_read_head(stream, HTTP_REQUEST);
        if (status != CUZK_OK && status != CUZK_ERR_INPUT) return;
        cuzk_worker *worker = worker_at(lotus, stream->head.path.text);
        const char *refusal = status == CUZK_OK ? judge(connection, worker) : "400 Bad Request";
        if (refusal) refuse(connection, refusal);
        goes_on = !refusal && cuzk_worker_serve_call(worker, stream) == CUZK_OK && worker;
    }
    /* Closing a socket with unread bytes resets it, and the caller might lose the answer. */
    shutdown(stream->fd, SHUT_WR);
    if (!stream->body_ended) cuzk_pause(LINGER_SECONDS, stream->fd);
}

void cuzk_lotus_serve_probes(void *context, cuzk_connection *connection) {
    (void)context;
    cuzk_lotus_serve(NULL, connection);
}
