/* `cuzk fleet worker`, which a rented container runs. Each stage is another cuzk command, in a child process. */
#include "base/file.h"
#include "base/log.h"
#include "base/numbers.h"
#include "cli/kit/command.h"
#include "cli/kit/sibling.h"
#include "fleet/documents.h"
#include "fleet/site.h"
#include "net/tls.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEPT_LOG_BYTES = 1 << 16, PIPE_BYTES = 1 << 16, MAX_RESTARTS = 3, DAEMON_PATIENCE_SECONDS = 3 };

/* To its manager, deriving is part of fetching. */
typedef enum { FETCHING, DERIVING, BENCHMARKING, SERVING, FAILED } stage;
static const char *const stage_names[] = {"fetching", "deriving", "benchmarking", "serving", "failed"};

static const char *folder = "/var/tmp/cuzk-worker", *dev_keys, *manifest;
static const char *prover_listen = "0.0.0.0:9820", *report_listen = "0.0.0.0:9822", *status_listen = "127.0.0.1:9821";

typedef struct {
    const char *at[4 * CUZK_MAX_WORDS + 32];
    unsigned count;
} command_line;
static command_line settings, to_derive;

typedef struct {
    cuzk_site site;
    cuzk_token token;
    cuzk_tls_files tls_files;
    SSL_CTX *tls;
    const cuzk_invocation *call;
    cuzk_path program;
    cuzk_state_path keys, results;
    int output[2]; /* a pipe from the children */
    struct event *output_event, *exit_event;
    struct evbuffer *log;
    stage stage;
    pid_t child;
    unsigned restarts;
    double proofs_per_hour;
    char error[CUZK_TEXT_BYTES];
} worker;

#define ADD(line, ...) add_words(line, (const char *[]){__VA_ARGS__, NULL})
static void add_words(command_line *line, const char *const *words) {
    for (; *words && line->count + 1 < CUZK_COUNT_OF(line->at); words++)
        line->at[line->count++] = *words;
}

static cuzk_status read_setting(void *unused, const char *text) {
    (void)unused;
    if (settings.count == 2 * CUZK_MAX_WORDS) return CUZK_FAIL(CUZK_ERR_INPUT, "more than %d", CUZK_MAX_WORDS);
    ADD(&settings, "--set", text);
    return CUZK_OK;
}

static cuzk_status read_circuit_to_derive(void *unused, const char *text) {
    (void)unused;
    cuzk_circuit_id id;
    if (to_derive.count == CUZK_MAX_WORDS) return CUZK_FAIL(CUZK_ERR_INPUT, "more than %d", CUZK_MAX_WORDS);
    CUZK_TRY(cuzk_circuit_parse(&id, text));
    ADD(&to_derive, text);
    return CUZK_OK;
}

static void keep_output(worker *self, char *bytes, size_t length) {
    cuzk_log_verbatim(CUZK_LOG_INFO, bytes, length);
    for (char *zero; (zero = memchr(bytes, 0, length));)
        *zero = '?';
    evbuffer_add(self->log, bytes, length);
    if (evbuffer_get_length(self->log) > KEPT_LOG_BYTES)
        evbuffer_drain(self->log, evbuffer_get_length(self->log) - KEPT_LOG_BYTES);
}

static void on_output(evutil_socket_t unused, short events, void *context) {
    (void)unused, (void)events;
    worker *self = context;
    char bytes[PIPE_BYTES + 1]; /* a read then empties the pipe, and so ends where a line does */
    for (ssize_t length; (length = read(self->output[0], bytes, sizeof bytes - 1)) > 0;) {
        keep_output(self, bytes, (size_t)length);
        bytes[length] = 0;
        const char *error = strstr(bytes, "error: ");
        if (error && self->stage != FAILED) CUZK_PRINT(self->error, "%.*s", (int)strcspn(error, "\n"), error);
    }
}

static cuzk_status spawn(worker *self, const command_line *line) {
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0) return CUZK_OUT_OF_MEMORY();
    int error = posix_spawn_file_actions_adddup2(&actions, self->output[1], STDERR_FILENO);
    if (!error)
        error = self->stage == BENCHMARKING
                    ? posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, self->results.text,
                                                       O_WRONLY | O_CREAT | O_TRUNC, 0600)
                    : posix_spawn_file_actions_adddup2(&actions, self->output[1], STDOUT_FILENO);
    if (!error) error = posix_spawn(&self->child, line->at[0], &actions, NULL, (char *const *)line->at, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error ? CUZK_FAIL(CUZK_ERR_IO, "cannot run %s: %s", line->at[0], strerror(error)) : CUZK_OK;
}

/* The operator's settings come first, so that none of them can open the prover's port. */
static cuzk_status run_stage(worker *self) {
    const cuzk_invocation *call = self->call;
    command_line line = {{self->program.text}, 1};
    if (self->stage == FETCHING) {
        ADD(&line, "params", "fetch", "--params", self->keys.text);
        if (manifest) ADD(&line, "--manifest", manifest);
        for (size_t i = 0; i < call->operand_count; i++)
            ADD(&line, call->operands[i]);
        return spawn(self, &line);
    }
    if (self->stage == DERIVING)
        ADD(&line, "params", "derive");
    else
        ADD(&line, self->stage == SERVING ? "serve" : "bench");
    ADD(&line, "--config", "/dev/null", "--device", "cuda");
    ADD(&line, "--set", CUZK_WORKER_VRAM_SETTING);
    add_words(&line, settings.at);
    ADD(&line, dev_keys ? "--dev-keys" : "--params", dev_keys ? dev_keys : self->keys.text);
    if (self->stage == DERIVING) {
        add_words(&line, to_derive.at);
        return spawn(self, &line);
    }
    if (self->stage == BENCHMARKING) {
        ADD(&line, call->operands[0], "--json");
        return spawn(self, &line);
    }
    char preload[512] = "srs.preload=", tls[3][PATH_MAX + 32];
    for (size_t i = 0; i < call->operand_count; i++)
        cuzk_print_into(preload + strlen(preload), sizeof preload - strlen(preload), "%s,", call->operands[i]);
    CUZK_PRINT(tls[0], "tls.certificate=%s", self->tls_files.certificate);
    CUZK_PRINT(tls[1], "tls.key=%s", self->tls_files.key);
    CUZK_PRINT(tls[2], "tls.client_ca=%s", self->tls_files.client_ca);
    ADD(&line, "--listen", prover_listen, "--status-listen", status_listen, "--set", preload);
    ADD(&line, "--set", tls[0], "--set", tls[1], "--set", tls[2]);
    return spawn(self, &line);
}

/* To enter FAILED, leave the reason as the thread's error message. A failed worker stays, to say why. */
static void enter(worker *self, stage next) {
    self->stage = next;
    self->error[0] = 0;
    if (next != FAILED && run_stage(self) != CUZK_OK) self->stage = FAILED;
    if (self->stage == FAILED) CUZK_PRINT(self->error, "%s", cuzk_error_message());
    char line[2 * CUZK_TEXT_BYTES];
    CUZK_PRINT(line, "worker: %s%s%s\n", stage_names[self->stage], *self->error ? ": " : "", self->error);
    keep_output(self, line, strlen(line));
}

static cuzk_status read_results(worker *self) {
    uint8_t *text = NULL;
    size_t length = 0;
    yajl_val results = NULL;
    CUZK_TRY(cuzk_file_read(&text, &length, self->results.text, CUZK_MIB));
    const double seconds =
        cuzk_tree_parse(&results, (const char *)text) == CUZK_OK ? cuzk_tree_real(results, "seconds_per_proof") : -1;
    yajl_tree_free(results);
    free(text);
    if (seconds <= 0) return CUZK_FAIL(CUZK_ERR_INTERNAL, "the benchmark gave no time");
    self->proofs_per_hour = 3600 / seconds;
    return CUZK_OK;
}

static void on_exit_of_child(evutil_socket_t unused, short events, void *context) {
    worker *self = context;
    int outcome = 0;
    if (!self->child || waitpid(self->child, &outcome, WNOHANG) != self->child) return;
    self->child = 0;
    on_output(unused, events, self);
    if (self->stage == SERVING && self->restarts++ < MAX_RESTARTS) {
        enter(self, SERVING);
    } else if (self->stage == DERIVING) {
        enter(self, BENCHMARKING); /* if that failed, the stock key still proves */
    } else if (outcome != 0 || self->stage == SERVING) {
        cuzk_error_set("%s ended with %s %d%s%s", stage_names[self->stage], WIFEXITED(outcome) ? "status" : "signal",
                       WIFEXITED(outcome) ? WEXITSTATUS(outcome) : WTERMSIG(outcome), *self->error ? "; " : "",
                       self->error);
        enter(self, FAILED);
    } else if (self->stage == FETCHING) {
        enter(self, to_derive.count ? DERIVING : BENCHMARKING);
    } else {
        enter(self, read_results(self) == CUZK_OK ? SERVING : FAILED);
    }
}

static void write_daemon_status(yajl_gen json) {
    char url[CUZK_TEXT_BYTES];
    CUZK_PRINT(url, "http://%s/status", status_listen);
    cuzk_exchange exchange;
    if (cuzk_exchange_open(&exchange, url, NULL, DAEMON_PATIENCE_SECONDS) == CUZK_OK &&
        curl_easy_setopt(exchange.curl, CURLOPT_NOPROXY, "*") == CURLE_OK && cuzk_exchange_run(&exchange) == CUZK_OK)
        cuzk_json_literal(json, "status", exchange.body);
    cuzk_exchange_close(&exchange);
}

static cuzk_status write_report(const worker *self, char **text) {
    cuzk_json_writer writer;
    CUZK_TRY(cuzk_json_writer_open(&writer, CUZK_JSON_COMPACT));
    cuzk_json_count(writer.json, "version", CUZK_REPORT_VERSION);
    cuzk_json_text(writer.json, "stage", stage_names[self->stage == DERIVING ? FETCHING : self->stage]);
    cuzk_json_text(writer.json, "error", self->stage == FAILED ? self->error : NULL);
    cuzk_json_real(writer.json, "benchmark_proofs_per_hour", self->proofs_per_hour);
    if (self->stage == SERVING) write_daemon_status(writer.json);
    return cuzk_json_writer_finish(&writer, text, CUZK_OK);
}

static void on_request(struct evhttp_request *request, void *context) {
    const worker *self = context;
    if (!cuzk_site_admits(request, &self->token)) return;
    char *text = NULL;
    cuzk_status status = CUZK_FAIL(CUZK_ERR_NOT_FOUND, "not found");
    const bool wants_log = strcmp(cuzk_http_path(request), "/log") == 0;
    if (wants_log) {
        const char *bytes = (const char *)evbuffer_pullup(self->log, -1);
        status = (text = strndup(bytes ? bytes : "", evbuffer_get_length(self->log))) ? CUZK_OK : CUZK_OUT_OF_MEMORY();
    } else if (strcmp(cuzk_http_path(request), "/report") == 0) {
        status = write_report(self, &text);
    }
    if (status == CUZK_OK)
        cuzk_http_send(request, HTTP_OK, wants_log ? CUZK_TEXT_TYPE : CUZK_JSON_TYPE, "%s", text);
    else
        cuzk_site_refuse(request, status, cuzk_error_message());
    free(text);
}

static cuzk_status unpack(char path[PATH_MAX], const char *name, const char *variable) {
    unsigned char bytes[4096];
    char hex[2 * sizeof bytes] = "";
    for (size_t index = 0;; index++) {
        const cuzk_variable_name piece = cuzk_piece_name(variable, index);
        const char *value = getenv(piece.text);
        if (!value) break;
        cuzk_print_into(hex + strlen(hex), sizeof hex - strlen(hex), "%s", value);
        unsetenv(piece.text);
    }
    size_t length = 0;
    if (!*hex || !OPENSSL_hexstr2buf_ex(bytes, sizeof bytes, &length, hex, '\0'))
        return CUZK_FAIL(CUZK_ERR_INPUT, "%s is missing or damaged: a worker is started by 'cuzk fleet rent'",
                         variable);
    cuzk_print_into(path, PATH_MAX, "%s/%s", folder, name);
    CUZK_TRY(cuzk_directory_make(folder));
    return cuzk_file_replace(path, bytes, length);
}

static cuzk_status take_credentials(worker *self) {
    CUZK_TRY(unpack(self->tls_files.certificate, "worker.pem", CUZK_IDENTITY_VARIABLE));
    CUZK_TRY(unpack(self->tls_files.client_ca, CUZK_AUTHORITY_FILE, CUZK_AUTHORITY_VARIABLE));
    CUZK_PRINT(self->tls_files.key, "%s", self->tls_files.certificate);
    const char *token = getenv(CUZK_TOKEN_VARIABLE);
    if (!token || strlen(token) != sizeof self->token.text - 1)
        return CUZK_FAIL(CUZK_ERR_INPUT, CUZK_TOKEN_VARIABLE " is missing or damaged");
    CUZK_PRINT(self->token.text, "%s", token);
    unsetenv(CUZK_TOKEN_VARIABLE);
    CUZK_TRY(cuzk_tls_new(&self->tls, &self->tls_files));
    SSL_CTX_set_alpn_select_cb(self->tls, NULL, NULL); /* reports are HTTP/1.1 */
    return CUZK_OK;
}

static cuzk_status start(worker *self) {
    cuzk_address address;
    CUZK_TRY(cuzk_log_never_block());
    CUZK_TRY(cuzk_address_parse(&address, report_listen));
    CUZK_TRY(cuzk_sibling_find(&self->program, "cuzk"));
    CUZK_TRY(take_credentials(self));
    self->keys = cuzk_state_file(folder, "params");
    self->results = cuzk_state_file(folder, "benchmark.json");
    CUZK_TRY(cuzk_site_open(&self->site, &address, on_request, self));
    cuzk_http_use_tls(self->site.http, self->tls);
    if (pipe2(self->output, O_CLOEXEC) != 0 || evutil_make_socket_nonblocking(self->output[0]) != 0)
        return CUZK_FAIL(CUZK_ERR_IO, "cannot make a pipe: %m");
    self->log = evbuffer_new();
    self->output_event = event_new(self->site.base, self->output[0], EV_READ | EV_PERSIST, on_output, self);
    self->exit_event = evsignal_new(self->site.base, SIGCHLD, on_exit_of_child, self);
    if (!self->log || !self->output_event || !self->exit_event || event_add(self->output_event, NULL) != 0 ||
        event_add(self->exit_event, NULL) != 0)
        return CUZK_OUT_OF_MEMORY();
    enter(self, dev_keys ? BENCHMARKING : FETCHING);
    return CUZK_OK;
}

/* The daemon finishes the jobs in hand. */
static void stop(worker *self) {
    if (self->child) kill(self->child, SIGTERM);
    while (self->child && waitpid(self->child, NULL, WNOHANG) == 0 && cuzk_web_pause(0.05))
        on_output(-1, 0, self);
    if (self->output_event) event_free(self->output_event);
    if (self->exit_event) event_free(self->exit_event);
    if (self->log) evbuffer_free(self->log);
    cuzk_site_close(&self->site);
    SSL_CTX_free(self->tls);
}

static cuzk_status run(cuzk_invocation *call) {
    worker self = {.call = call, .proofs_per_hour = -1};
    umask(077);
    const cuzk_status status = start(&self);
    if (status == CUZK_OK) event_base_dispatch(self.site.base);
    stop(&self);
    return status;
}

static const cuzk_option options[] = {
    {"listen", 'l', "ADDRESS", cuzk_read_text, (void *)&prover_listen, "the daemon's gRPC [0.0.0.0:9820]"},
    {"report-listen", 0, "ADDRESS", cuzk_read_text, (void *)&report_listen, "for the manager [0.0.0.0:9822]"},
    {"status-listen", 0, "ADDRESS", cuzk_read_text, (void *)&status_listen, "the daemon's status [127.0.0.1:9821]"},
    {"folder", 0, "DIR", cuzk_read_text, (void *)&folder, "for keys and certificates [/var/tmp/cuzk-worker]"},
    {"manifest", 0, "FILE", cuzk_read_text, (void *)&manifest, "other keys to fetch, as for 'cuzk params fetch'"},
    {"dev-keys", 0, "SEED", cuzk_read_text, (void *)&dev_keys, "fetch nothing, and make development keys"},
    {"derive", 0, "CIRCUIT", read_circuit_to_derive, NULL, "derive this key after fetching"},
    {"set", 0, "KEY=VALUE", read_setting, NULL, "a setting for the benchmark and the daemon"},
    {0},
};

const cuzk_command cuzk_command_fleet_worker = {
    .name = "fleet worker",
    .usage = "CIRCUIT...",
    .min_operands = 1,
    .max_operands = CUZK_MAX_WORDS,
    .summary = "In a rented container: fetch the keys, benchmark, then serve",
    .details = "'cuzk fleet rent' starts it, with a certificate and a token in its environment.",
    .example = "cuzk fleet worker porep-32g",
    .options = {options},
    .run = run,
};
