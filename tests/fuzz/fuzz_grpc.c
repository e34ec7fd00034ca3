/* Plays a script against a fresh gRPC server, on a Unix socket in the current folder. Both sides share one thread, so
 * an input does the same each time, but for its deadlines. */
#include "fuzz.h"

#include "base/numbers.h"
#include "grpc_methods.h"

#include <event2/event.h>
#include <signal.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    TURNS = 3,               /* of the loop: to read, to answer, and to write */
    LONGEST_LITERAL = 126,   /* whose length HPACK writes in one byte */
    LONGEST_BLOCK = 4 << 10, /* of headers */
};

typedef struct {
    struct event_base *base;
    cuzk_listener listener;
    cuzk_grpc_server *server;
    bool stopped;
    int client;
    struct evbuffer *unsent;
} rig;

static cuzk_config config;
static struct sockaddr_un address = {.sun_family = AF_UNIX};

static void configure(void) {
    signal(SIGPIPE, SIG_IGN);
    /* By way of /proc, since the folder's own path may be too long for a socket. */
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/cwd/fuzz-%d.sock", getpid());
    cuzk_config_defaults(&config);
    must(cuzk_config_set(&config, "daemon.listen", address.sun_path));
    FILE *nowhere = fopen("/dev/null", "w");
    require(nowhere);
    cuzk_log_configure(CUZK_LOG_DEBUG, config.log_format, nowhere);
}

/* The server may have closed the connection, which is an answer too. */
static void exchange(rig *r) {
    evbuffer_write(r->unsent, r->client);
    for (unsigned turn = 0; turn < TURNS; turn++)
        require(event_base_loop(r->base, EVLOOP_NONBLOCK) >= 0);
    uint8_t answers[16 << 10];
    while (read(r->client, answers, sizeof answers) > 0) {
    }
}

static void send_frame(rig *r, uint8_t type, uint8_t flags, uint8_t stream, const void *payload, size_t length) {
    const uint8_t header[9] = {0, (uint8_t)(length >> 8), (uint8_t)length, type, flags, [8] = stream};
    evbuffer_add(r->unsent, header, sizeof header);
    evbuffer_add(r->unsent, payload, length);
}

/* In HPACK, a zero and then two strings with their lengths are a header that no table remembers. */
static void send_headers(rig *r, script_step step, char *lines) {
    uint8_t block[LONGEST_BLOCK], *end = block;
    for (unsigned count = 0; lines; count++) {
        const char *line = strsep(&lines, "\n");
        const size_t length = strnlen(line, LONGEST_LITERAL);
        if (count % 2 == 0) *end++ = 0;
        *end++ = (uint8_t)length;
        end = mempcpy(end, line, length);
    }
    const uint8_t flags = NGHTTP2_FLAG_END_HEADERS | (step.flags & NGHTTP2_FLAG_END_STREAM);
    send_frame(r, NGHTTP2_HEADERS, flags, step.stream, block, (size_t)(end - block));
}

static void send_call(rig *r, script_step step, const char *timeout) {
    char lines[512];
    snprintf(lines, sizeof lines,
             ":method\nPOST\n:scheme\nhttp\n:authority\ncuzk\n:path\n%s\ncontent-type\napplication/grpc%s%s",
             method_path(step.detail % METHODS), *timeout ? "\ngrpc-timeout\n" : "", timeout);
    send_headers(r, step, lines);
}

static void play(rig *r, script_step step, char *payload) {
    switch (step.action % STEP_ACTIONS) {
    case STEP_CALL:
        send_call(r, step, payload);
        break;
    case STEP_HEADERS:
        send_headers(r, step, payload);
        break;
    case STEP_FRAME:
        send_frame(r, step.detail, step.flags, step.stream, payload, step.length);
        break;
    case STEP_BYTES:
        evbuffer_add(r->unsent, payload, step.length);
        break;
    case STEP_ANSWER:
        methods_answer_held(step.detail % (CUZK_GRPC_UNAVAILABLE + 1), payload);
        break;
    case STEP_DRAIN:
        cuzk_grpc_server_dismiss_clients(r->server);
        break;
    default:
        if (!r->stopped) cuzk_grpc_server_stop(r->server);
        r->stopped = true;
    }
    if (!(step.flags & FLAG_CORK)) exchange(r);
}

static void start(rig *r) {
    *r = (rig){
        .base = event_base_new(), .client = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0), .unsent = evbuffer_new()};
    require(r->base && r->client >= 0 && r->unsent);
    must(cuzk_listener_open(&r->listener, r->base, &config.listen, 0));
    must(cuzk_grpc_server_new(&r->server, &r->listener, &config, NULL));
    methods_add(r->server);
    require(connect(r->client, (const struct sockaddr *)&address, sizeof address) == 0);
    evbuffer_add(r->unsent, NGHTTP2_CLIENT_MAGIC, NGHTTP2_CLIENT_MAGIC_LEN);
}

/* Either side may be the first to go. */
static void finish(rig *r, bool client_first) {
    exchange(r);
    if (client_first) {
        shutdown(r->client, SHUT_RDWR);
        exchange(r);
    }
    cuzk_grpc_server_free(r->server);
    methods_require_idle();
    cuzk_listener_close(&r->listener);
    event_base_free(r->base);
    evbuffer_free(r->unsent);
    close(r->client);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!address.sun_path[0]) configure();
    rig r;
    start(&r);
    script_step step;
    for (size_t at = 0; at + sizeof step <= size; at += sizeof step + step.length) {
        memcpy(&step, data + at, sizeof step);
        char payload[UINT8_MAX + 1] = {0};
        memcpy(payload, data + at + sizeof step, cuzk_min(step.length, size - at - sizeof step));
        play(&r, step, payload);
    }
    finish(&r, size % 2);
    return 0;
}
