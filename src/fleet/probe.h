/* Asking one host how it is, and what its answer means. */
#ifndef CUZK_FLEET_PROBE_H
#define CUZK_FLEET_PROBE_H

#include "fleet/config.h"
#include "fleet/text.h"
#include "fleet/web.h"

/* Of the worker's report, and the port in its container. */
enum { CUZK_REPORT_VERSION = 1, CUZK_REPORT_PORT = 9822 };

/* An owned host, or a rented worker, whose name is its label. */
typedef struct {
    cuzk_fleet_host host;
    bool is_rented, is_approved; /* a worker is approved for work once its benchmark has passed */
    int64_t instance_id;
    uint16_t report_port; /* 0 while a worker has no address */
} cuzk_target;

typedef enum {
    CUZK_HOST_UNKNOWN, /* the first answer is awaited */
    CUZK_HOST_UP,
    CUZK_HOST_SLOW,
    CUZK_HOST_FAILING,
    CUZK_HOST_STARTING,
    CUZK_HOST_DRAINING,
    CUZK_HOST_DOWN,
} cuzk_host_state;

const char *cuzk_host_state_name(cuzk_host_state state);

static inline bool cuzk_host_is_healthy(cuzk_host_state state) {
    return state == CUZK_HOST_UP || state == CUZK_HOST_SLOW;
}

/* What the latest answer said. Figures are negative if unknown. */
typedef struct {
    cuzk_host_state state;
    char note[CUZK_NOTE_BYTES], card[64];
    char stage[16]; /* a worker's own word: fetching, benchmarking, serving or failed */
    double benchmark_rate, proofs_per_hour, uptime;
    int64_t completed, completed_last_hour, failed, queued, running;
} cuzk_reading;

typedef struct {
    cuzk_target target;
    cuzk_reading now;
    double unwell_since; /* on the monotonic clock; negative while it is healthy */
    double working_rate; /* proofs an hour over the last full window of time with work in hand */
    double window_seconds, window_proofs;
} cuzk_sighting;

void cuzk_sighting_start(cuzk_sighting *sighting, const cuzk_target *target);

/* `path` is for a worker: "report" or "log". Close the exchange even if this fails. */
cuzk_status cuzk_probe_open(cuzk_exchange *exchange, const cuzk_fleet *fleet, const cuzk_target *target,
                            const char *path);

/* Takes in an answer. A null `body` means that there was none, and the thread's error message says why. */
void cuzk_sighting_update(cuzk_sighting *sighting, const cuzk_fleet *fleet, const char *body, double answer_seconds);

#endif
