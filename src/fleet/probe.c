#include "fleet/probe.h"

#include "base/clock.h"
#include "fleet/identity.h"

#include <string.h>

enum { RECENT_SECONDS = 600 };

const char *cuzk_host_state_name(cuzk_host_state state) {
    static const char *const names[] = {"unknown", "up", "slow", "failing", "starting", "draining", "down"};
    return names[state];
}

static cuzk_reading blank_reading(cuzk_host_state state) {
    return (cuzk_reading){state, "", "", "", -1, -1, -1, -1, -1, -1, -1, -1};
}

void cuzk_sighting_start(cuzk_sighting *sighting, const cuzk_target *target) {
    *sighting = (cuzk_sighting){*target, blank_reading(CUZK_HOST_UNKNOWN), cuzk_now(), -1, 0, 0};
}

/* The certificate names the label, and the connection goes to wherever the service says that the worker is. */
static cuzk_status open_worker(cuzk_exchange *exchange, const cuzk_fleet *fleet, const cuzk_target *target,
                               const char *path) {
    if (!target->report_port) return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "it has no address yet");
    cuzk_token token;
    cuzk_address address = target->host.prover;
    address.port = target->report_port;
    char url[2 * CUZK_TEXT_BYTES], route[2 * CUZK_TEXT_BYTES];
    CUZK_PRINT(url, "https://%s/%s", target->host.name, path);
    CUZK_PRINT(route, "::%s", cuzk_address_format(&address).text);
    CUZK_TRY(cuzk_worker_token(&token, fleet, target->host.name));
    CUZK_TRY(cuzk_exchange_open(exchange, url, token.text, CUZK_PATIENCE_SECONDS));
    const cuzk_state_path authority = cuzk_state_file(fleet->state_dir, CUZK_AUTHORITY_FILE);
    const cuzk_state_path client = cuzk_state_file(fleet->state_dir, CUZK_CLIENT_FILE);
    exchange->routes = curl_slist_append(NULL, route);
    curl_easy_setopt(exchange->curl, CURLOPT_CAPATH, NULL);
    const bool failed = !exchange->routes || curl_easy_setopt(exchange->curl, CURLOPT_CONNECT_TO, exchange->routes) ||
                        curl_easy_setopt(exchange->curl, CURLOPT_CAINFO, authority.text) ||
                        curl_easy_setopt(exchange->curl, CURLOPT_SSLCERT, client.text);
    return failed ? CUZK_OUT_OF_MEMORY() : CUZK_OK;
}

cuzk_status cuzk_probe_open(cuzk_exchange *exchange, const cuzk_fleet *fleet, const cuzk_target *target,
                            const char *path) {
    *exchange = (cuzk_exchange){0};
    CUZK_TRY(target->is_rented ? open_worker(exchange, fleet, target, path)
                               : cuzk_exchange_open(exchange, target->host.status_url, NULL, CUZK_PATIENCE_SECONDS));
    curl_easy_setopt(exchange->curl, CURLOPT_NOPROXY, "*");
    return CUZK_OK;
}

static void conclude(cuzk_reading *reading, cuzk_host_state state, const char *note) {
    reading->state = state;
    CUZK_PRINT(reading->note, "%s", note);
}

static void read_faults(cuzk_reading *reading, yajl_val faults) {
    const size_t count = cuzk_tree_length(faults);
    char others[48] = "";
    if (count > 1) CUZK_PRINT(others, " (and %zu more)", count - 1);
    reading->state = CUZK_HOST_FAILING;
    CUZK_PRINT(reading->note, "not ready: %s%s",
               count ? cuzk_tree_text(faults->u.array.values[0], "message") : "it gives no cause", others);
}

/* Failed jobs alone make no host unhealthy, since a bad request fails on any of them. */
static void read_health(cuzk_reading *reading, yajl_val status) {
    yajl_val devices = cuzk_tree_get(status, "gpu_workers"), failures = cuzk_tree_get(status, "recent_failures");
    size_t broken = 0;
    for (size_t i = 0; i < cuzk_tree_length(devices); i++) {
        const char *health = cuzk_tree_text(devices->u.array.values[i], "health");
        broken += *health && strcmp(health, "ok") != 0;
        if (i == 0) CUZK_PRINT(reading->card, "%s", cuzk_tree_text(devices->u.array.values[i], "name"));
    }
    yajl_val latest = cuzk_tree_length(failures) ? failures->u.array.values[0] : NULL;
    const char *state = cuzk_tree_text(status, "state");
    if (strcmp(state, "unready") == 0)
        read_faults(reading, cuzk_tree_get(status, "faults"));
    else if (broken && broken == cuzk_tree_length(devices))
        conclude(reading, CUZK_HOST_FAILING, "no device works");
    else if (cuzk_tree_count(cuzk_tree_get(status, "counters"), "stalled_jobs") > 0)
        conclude(reading, CUZK_HOST_FAILING, "a job has stalled");
    else if (strcmp(state, "starting") == 0)
        conclude(reading, CUZK_HOST_STARTING, "");
    else if (*state && strcmp(state, "ready") != 0)
        conclude(reading, CUZK_HOST_DRAINING, "");
    else
        conclude(reading, CUZK_HOST_UP, broken ? "a device is out of use" : "");
    if (!*reading->note && latest && cuzk_tree_real(latest, "secs_ago") < RECENT_SECONDS)
        CUZK_PRINT(reading->note, "a job failed: %s", cuzk_tree_text(latest, "message"));
}

/* The Rust daemon gives no state, health or rate. */
static void read_status(cuzk_reading *reading, yajl_val status) {
    yajl_val counters = cuzk_tree_get(status, "counters");
    reading->completed = cuzk_tree_count(counters, "total_completed");
    if (reading->completed < 0) {
        conclude(reading, CUZK_HOST_DOWN, "the answer is not a daemon's status");
        return;
    }
    reading->completed_last_hour = cuzk_tree_count(counters, "completed_last_hour");
    reading->failed = cuzk_tree_count(counters, "total_failed");
    reading->queued = cuzk_tree_count(counters, "queue_depth");
    reading->running = cuzk_tree_count(counters, "running_jobs");
    reading->uptime = cuzk_tree_real(status, "uptime_secs");
    reading->proofs_per_hour = cuzk_tree_real(counters, "proofs_per_hour");
    if (reading->proofs_per_hour < 0 && reading->uptime > 0)
        reading->proofs_per_hour = (double)reading->completed * 3600 / reading->uptime;
    read_health(reading, status);
}

static void read_report(cuzk_reading *reading, yajl_val report) {
    if (cuzk_tree_count(report, "version") != CUZK_REPORT_VERSION) {
        conclude(reading, CUZK_HOST_DOWN, "the worker's report has another version");
        return;
    }
    yajl_val status = cuzk_tree_get(report, "status");
    CUZK_PRINT(reading->stage, "%s", cuzk_tree_text(report, "stage"));
    reading->benchmark_rate = cuzk_tree_real(report, "benchmark_proofs_per_hour");
    if (strcmp(reading->stage, "failed") == 0)
        conclude(reading, CUZK_HOST_FAILING, cuzk_tree_text(report, "error"));
    else if (YAJL_IS_OBJECT(status))
        read_status(reading, status);
    else
        conclude(reading, CUZK_HOST_STARTING, "");
}

/* An idle host is not a slow one, so only time between two answers that both show work is counted. */
static void measure_work(cuzk_sighting *sighting, const cuzk_reading *next, double window) {
    const cuzk_reading *last = &sighting->now;
    if (last->running <= 0 || next->uptime <= last->uptime || next->completed < last->completed) return;
    sighting->window_proofs += (double)(next->completed - last->completed);
    if (next->running > 0) sighting->window_seconds += next->uptime - last->uptime;
    if (sighting->window_seconds < window) return;
    sighting->working_rate = sighting->window_proofs * 3600 / sighting->window_seconds;
    sighting->window_seconds = sighting->window_proofs = 0;
}

void cuzk_sighting_update(cuzk_sighting *sighting, const cuzk_fleet *fleet, const char *body, double answer_seconds) {
    cuzk_reading next = blank_reading(CUZK_HOST_DOWN);
    yajl_val tree = NULL;
    const cuzk_target *target = &sighting->target;
    if (body && cuzk_tree_parse(&tree, body) == CUZK_OK)
        (target->is_rented ? read_report : read_status)(&next, tree);
    else
        conclude(&next, target->is_rented && !target->is_approved ? CUZK_HOST_STARTING : CUZK_HOST_DOWN,
                 cuzk_error_message());
    yajl_tree_free(tree);
    measure_work(sighting, &next, fleet->rate_window);
    if (next.state == CUZK_HOST_UP && sighting->working_rate >= 0 &&
        sighting->working_rate < fleet->min_proofs_per_hour) {
        next.state = CUZK_HOST_SLOW;
        CUZK_PRINT(next.note, "%.1f proofs an hour while at work, under the minimum of %g", sighting->working_rate,
                   fleet->min_proofs_per_hour);
    }
    if (next.state == CUZK_HOST_UP && !*next.note && answer_seconds > CUZK_PATIENCE_SECONDS / 2)
        CUZK_PRINT(next.note, "it took %.1f s to answer", answer_seconds);
    sighting->now = next;
    if (cuzk_host_is_healthy(next.state))
        sighting->unwell_since = -1;
    else if (sighting->unwell_since < 0)
        sighting->unwell_since = cuzk_now();
}
