/* Whatever can wait on something outside has a thread of its own, so the page always answers. */
#include "fleet/serve.h"

#include "base/log.h"
#include "base/numbers.h"
#include "fleet/api.h"
#include "fleet/haproxy.h"
#include "fleet/site.h"
#include "fleet/supervisor.h"
#include "net/mailbox.h"
#include "panel/panel.h"

#include <event2/buffer.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_WAITING_CALLS = 32, RETRY_SECONDS = 5 };

extern const unsigned char cuzk_fleet_index_html[], cuzk_fleet_fleet_css[], cuzk_fleet_fleet_js[];

static const struct {
    const char *path, *type;
    const unsigned char *content;
} files[] = {
    {"/", CUZK_HTML_TYPE, cuzk_fleet_index_html},         {"/fleet.css", CUZK_STYLES_TYPE, cuzk_fleet_fleet_css},
    {"/fleet.js", CUZK_SCRIPT_TYPE, cuzk_fleet_fleet_js}, {"/icon.svg", CUZK_SVG_TYPE, cuzk_page_icon_svg},
    {"/page.css", CUZK_STYLES_TYPE, cuzk_page_page_css},  {"/panel.css", CUZK_STYLES_TYPE, cuzk_page_panel_css},
    {"/panel.js", CUZK_SCRIPT_TYPE, cuzk_page_panel_js},
};

/* Work that a thread repeats. */
typedef struct duty {
    cuzk_status (*round)(struct duty *duty);
    double pause, pause_after_failure;
    cuzk_watcher *watcher;
    cuzk_store store;
    pthread_t thread;
    bool is_running;
    char trouble[CUZK_TEXT_BYTES]; /* why the last round failed, or empty */
    char *published;
    cuzk_sightings before;
} duty;

/* A thread that answers the page's calls. */
typedef struct {
    cuzk_desk desk;
    cuzk_mailbox *mailbox;
    unsigned waiting; /* only the loop's thread counts */
} call_thread;

typedef struct {
    cuzk_site site;
    cuzk_token token;
    cuzk_watcher *watcher;
    call_thread threads[CUZK_WAITS]; /* the first is the loop's own */
    duty duties[3];
} manager;

static cuzk_status poll_hosts(duty *self) {
    const cuzk_status status = cuzk_instances_watch(&self->store, self->watcher);
    cuzk_watcher_step(self->watcher);
    return status;
}

static void note_changes(duty *self, const cuzk_sightings *now) {
    for (size_t i = 0; i < now->count; i++) {
        const cuzk_sighting *seen = &now->at[i];
        cuzk_host_state was = seen->target.is_approved ? CUZK_HOST_UNKNOWN : seen->now.state;
        for (size_t j = 0; seen->target.is_approved && j < self->before.count; j++)
            if (strcmp(self->before.at[j].target.host.name, seen->target.host.name) == 0)
                was = self->before.at[j].now.state;
        if (seen->now.state != was && seen->now.state != CUZK_HOST_UNKNOWN)
            cuzk_store_note(&self->store, "%s is %s%s%s", seen->target.host.name, cuzk_host_state_name(seen->now.state),
                            *seen->now.note ? ": " : "", seen->now.note);
    }
}

static cuzk_status publish(duty *self) {
    cuzk_sightings now;
    CUZK_TRY(cuzk_watcher_look(self->watcher, &now));
    note_changes(self, &now);
    free(self->before.at);
    self->before = now;
    /* A list from before a restart stands until every host has been heard, or HAProxy would lose good servers. */
    const cuzk_fleet *fleet = self->store.fleet;
    if (!self->published && !now.is_complete && access(fleet->backend_file, F_OK) == 0) return CUZK_OK;
    return cuzk_haproxy_publish(&self->published, fleet, &now);
}

/* After an outage the workers get one round in which to be heard again. */
static cuzk_status supervise(duty *self) {
    return cuzk_supervise(&self->store, self->watcher, !*self->trouble);
}

static void *keep_at(void *context) {
    duty *self = context;
    do {
        char trouble[sizeof self->trouble];
        CUZK_PRINT(trouble, "%s", self->round(self) == CUZK_OK ? "" : cuzk_error_message());
        if (*trouble && strcmp(trouble, self->trouble) != 0 && cuzk_web_pause(0))
            cuzk_store_note(&self->store, "%s", trouble);
        CUZK_PRINT(self->trouble, "%s", trouble);
    } while (cuzk_web_pause(*self->trouble ? fmax(self->pause, self->pause_after_failure) : self->pause));
    return NULL;
}

typedef struct {
    manager *owner;
    struct evhttp_request *request; /* libevent keeps it until it is answered, even if the client leaves */
    const cuzk_endpoint *call;
    char *query, *body, *answer;
    cuzk_status status;
    cuzk_letter letter;
} errand;

static void perform(errand *it) {
    cuzk_desk *desk = &it->owner->threads[it->call->waits].desk;
    it->status = it->query && it->body ? cuzk_endpoint_run(it->call, desk, &it->answer, it->query, it->body)
                                       : CUZK_OUT_OF_MEMORY();
    if (it->status != CUZK_OK) it->answer = strdup(cuzk_error_message());
}

static void reply(void *context) {
    errand *it = context;
    if (it->status == CUZK_OK)
        cuzk_http_send(it->request, HTTP_OK, CUZK_JSON_TYPE, "%s", it->answer);
    else
        cuzk_site_refuse(it->request, it->status, it->answer ? it->answer : "out of memory");
    it->owner->threads[it->call->waits].waiting--;
    free(it->query);
    free(it->body);
    free(it->answer);
    free(it);
}

static void perform_aside(void *context) {
    errand *it = context;
    perform(it);
    cuzk_mailbox_post(it->owner->threads[CUZK_WAITS_FOR_NOTHING].mailbox, &it->letter, reply, it);
}

static void take_call(manager *self, struct evhttp_request *request, const cuzk_endpoint *call) {
    call_thread *thread = &self->threads[call->waits];
    errand *it = thread->waiting >= MAX_WAITING_CALLS ? NULL : malloc(sizeof *it);
    if (!it) {
        cuzk_site_refuse(request, CUZK_ERR_BUSY, "too many calls are waiting");
        return;
    }
    struct evbuffer *input = evhttp_request_get_input_buffer(request);
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
    const char *body = (const char *)evbuffer_pullup(input, -1);
    *it = (errand){self, request, call, .query = strdup(query ? query : ""),
                   .body = strndup(body ? body : "", evbuffer_get_length(input))};
    thread->waiting++;
    if (call->waits != CUZK_WAITS_FOR_NOTHING) {
        cuzk_mailbox_post(thread->mailbox, &it->letter, perform_aside, it);
    } else {
        perform(it);
        reply(it);
    }
}

static void on_request(struct evhttp_request *request, void *context) {
    manager *self = context;
    const char *path = cuzk_http_path(request);
    const bool is_post = evhttp_request_get_command(request) == EVHTTP_REQ_POST;
    if (is_post && !cuzk_site_admits(request, &self->token)) return;
    const cuzk_endpoint *call = cuzk_endpoint_find(path);
    size_t file = 0;
    while (file < CUZK_COUNT_OF(files) && strcmp(files[file].path, path) != 0)
        file++;
    if (!call && file == CUZK_COUNT_OF(files))
        cuzk_site_refuse(request, CUZK_ERR_NOT_FOUND, "not found");
    else if (is_post != (call && call->changes))
        cuzk_http_send(request, HTTP_BADMETHOD, CUZK_TEXT_TYPE, "%s", is_post ? "use GET" : "use POST");
    else if (call)
        take_call(self, request, call);
    else
        cuzk_http_send(request, HTTP_OK, files[file].type, "%s", (const char *)files[file].content);
}

static cuzk_status start_duties(manager *self, const cuzk_fleet *fleet) {
    self->duties[0] = (duty){.round = poll_hosts};
    self->duties[1] = (duty){publish, .pause = fmin(fleet->poll_interval, 0.5), .pause_after_failure = RETRY_SECONDS};
    self->duties[2] = (duty){supervise, .pause = fleet->check_interval};
    for (duty *each = self->duties; each < self->duties + (*fleet->label ? 3 : 2); each++) {
        each->watcher = self->watcher;
        CUZK_TRY(cuzk_store_open(&each->store, fleet));
        each->is_running = pthread_create(&each->thread, NULL, keep_at, each) == 0;
        if (!each->is_running) return CUZK_FAIL(CUZK_ERR_MEMORY, "cannot start a thread");
    }
    return CUZK_OK;
}

static cuzk_status start(manager *self, const cuzk_fleet *fleet) {
    CUZK_TRY(cuzk_site_open(&self->site, &fleet->listen, on_request, self));
    CUZK_TRY(cuzk_watcher_new(&self->watcher, fleet));
    for (cuzk_wait wait = 0; wait < CUZK_WAITS; wait++) {
        call_thread *thread = &self->threads[wait];
        thread->desk.watcher = self->watcher;
        CUZK_TRY(cuzk_store_open(&thread->desk.store, fleet));
        CUZK_TRY(cuzk_mailbox_new(&thread->mailbox, wait == CUZK_WAITS_FOR_NOTHING ? self->site.base : NULL));
    }
    cuzk_store *store = &self->threads[CUZK_WAITS_FOR_NOTHING].desk.store;
    CUZK_TRY(cuzk_operator_token(&self->token, fleet));
    CUZK_TRY(cuzk_instances_watch(store, self->watcher));
    const cuzk_address_text address = cuzk_address_format(&self->site.listener.address);
    cuzk_store_note(store, "the page is at %s%s", fleet->listen.is_unix ? "" : "http://", address.text);
    cuzk_log(CUZK_LOG_INFO, NULL, "its token is in %s/" CUZK_TOKEN_FILE ", and HAProxy's servers go to %s",
             fleet->state_dir, fleet->backend_file);
    if (self->site.listener.is_public)
        cuzk_log(CUZK_LOG_WARN, NULL, "anyone who can reach %s can read the page, and the token travels in the clear",
                 address.text);
    return start_duties(self, fleet);
}

static void stop(manager *self) {
    cuzk_web_stop();
    for (duty *each = self->duties; each < self->duties + CUZK_COUNT_OF(self->duties); each++) {
        if (each->is_running) pthread_join(each->thread, NULL);
        cuzk_store_close(&each->store);
        free(each->published);
        free(each->before.at);
    }
    /* The loop's goes last, since the others post their answers to it. */
    for (unsigned wait = CUZK_WAITS; wait--;) {
        cuzk_mailbox_free(self->threads[wait].mailbox);
        cuzk_store_close(&self->threads[wait].desk.store);
        free(self->threads[wait].desk.offers.at);
    }
    cuzk_site_close(&self->site);
    cuzk_watcher_free(self->watcher);
}

cuzk_status cuzk_fleet_serve(const cuzk_fleet *fleet) {
    manager self = {0};
    const cuzk_status status = start(&self, fleet);
    if (status == CUZK_OK) event_base_dispatch(self.site.base);
    stop(&self);
    return status;
}
