#include "fleet/watcher.h"

#include "base/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/resource.h>

enum { STEP_MILLISECONDS = 100 };

typedef struct post {
    cuzk_sighting sighting;
    char *document;
    cuzk_exchange exchange; /* open while an answer is awaited */
    double asked_at, due_at;
    TAILQ_ENTRY(post) link;
} post;

struct cuzk_watcher {
    const cuzk_fleet *fleet;
    CURLM *multi;
    pthread_mutex_t lock; /* the driving thread holds it to write the list, a sighting or a document */
    TAILQ_HEAD(, post) posts;
    size_t count;
};

static cuzk_status add(cuzk_watcher *watcher, const cuzk_target *target) {
    post *added = calloc(1, sizeof *added);
    if (!added) return CUZK_OUT_OF_MEMORY();
    cuzk_sighting_start(&added->sighting, target);
    TAILQ_INSERT_TAIL(&watcher->posts, added, link);
    watcher->count++;
    return CUZK_OK;
}

static void hang_up(cuzk_watcher *watcher, post *at) {
    if (at->exchange.curl) curl_multi_remove_handle(watcher->multi, at->exchange.curl);
    cuzk_exchange_close(&at->exchange);
}

static void drop(cuzk_watcher *watcher, post *dropped) {
    hang_up(watcher, dropped);
    TAILQ_REMOVE(&watcher->posts, dropped, link);
    watcher->count--;
    free(dropped->document);
    free(dropped);
}

static post *find(const cuzk_watcher *watcher, const char *name) {
    post *each = TAILQ_FIRST(&watcher->posts);
    while (each && strcmp(each->sighting.target.host.name, name) != 0)
        each = TAILQ_NEXT(each, link);
    return each;
}

/* Each host takes a socket, and two more while its name is looked up. */
static void allow_many_sockets(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

cuzk_status cuzk_watcher_new(cuzk_watcher **out, const cuzk_fleet *fleet) {
    allow_many_sockets();
    cuzk_watcher *watcher = malloc(sizeof *watcher);
    if (!watcher) return CUZK_OUT_OF_MEMORY();
    *watcher = (cuzk_watcher){.fleet = fleet, .multi = curl_multi_init(), .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&watcher->posts);
    cuzk_status status = watcher->multi ? CUZK_OK : CUZK_OUT_OF_MEMORY();
    for (unsigned i = 0; status == CUZK_OK && i < fleet->host_count; i++)
        status = add(watcher, &(cuzk_target){.host = fleet->hosts[i], .is_approved = true, .instance_id = -1});
    if (status == CUZK_OK)
        *out = watcher;
    else
        cuzk_watcher_free(watcher);
    return status;
}

void cuzk_watcher_free(cuzk_watcher *watcher) {
    if (!watcher) return;
    for (post *each = TAILQ_FIRST(&watcher->posts), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        drop(watcher, each);
    }
    curl_multi_cleanup(watcher->multi);
    free(watcher);
}

static bool same_place(const cuzk_target *a, const cuzk_target *b) {
    return strcmp(a->host.name, b->host.name) == 0 && strcmp(a->host.prover.host, b->host.prover.host) == 0 &&
           a->report_port == b->report_port;
}

cuzk_status cuzk_watcher_set_workers(cuzk_watcher *watcher, const cuzk_target *workers, size_t count) {
    cuzk_status status = CUZK_OK;
    pthread_mutex_lock(&watcher->lock);
    for (post *each = TAILQ_FIRST(&watcher->posts), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        if (!each->sighting.target.is_rented) continue;
        size_t i = 0;
        while (i < count && !same_place(&workers[i], &each->sighting.target))
            i++;
        if (i < count)
            each->sighting.target = workers[i];
        else
            drop(watcher, each);
    }
    for (size_t i = 0; status == CUZK_OK && i < count; i++)
        if (!find(watcher, workers[i].host.name)) status = add(watcher, &workers[i]);
    pthread_mutex_unlock(&watcher->lock);
    return status;
}

static void take_answer(cuzk_watcher *watcher, post *at, cuzk_status status) {
    if (status == CUZK_ERR_TIMEOUT) cuzk_error_set("silent for %g s", CUZK_PATIENCE_SECONDS);
    cuzk_sighting sighting = at->sighting;
    cuzk_sighting_update(&sighting, watcher->fleet, status == CUZK_OK ? at->exchange.body : NULL,
                         cuzk_now() - at->asked_at);
    pthread_mutex_lock(&watcher->lock);
    at->sighting = sighting;
    free(at->document);
    at->document = sighting.now.completed >= 0 ? strdup(at->exchange.body) : NULL;
    pthread_mutex_unlock(&watcher->lock);
    hang_up(watcher, at);
    at->due_at = cuzk_now() + watcher->fleet->poll_interval;
}

static void ask(cuzk_watcher *watcher, post *at) {
    at->asked_at = cuzk_now();
    cuzk_status status = cuzk_probe_open(&at->exchange, watcher->fleet, &at->sighting.target, "report");
    if (status == CUZK_OK) {
        curl_easy_setopt(at->exchange.curl, CURLOPT_PRIVATE, at);
        /* Else giving up on a name would wait for its lookup, and hold up every other host. */
#if LIBCURL_VERSION_NUM >= 0x075700
        curl_easy_setopt(at->exchange.curl, CURLOPT_QUICK_EXIT, 1L);
#endif
        if (curl_multi_add_handle(watcher->multi, at->exchange.curl)) status = CUZK_OUT_OF_MEMORY();
    }
    if (status != CUZK_OK) take_answer(watcher, at, status);
}

void cuzk_watcher_step(cuzk_watcher *watcher) {
    for (post *each = TAILQ_FIRST(&watcher->posts); each; each = TAILQ_NEXT(each, link))
        if (!each->exchange.curl && cuzk_now() >= each->due_at) ask(watcher, each);
    int unused = 0;
    curl_multi_poll(watcher->multi, NULL, 0, STEP_MILLISECONDS, NULL);
    curl_multi_perform(watcher->multi, &unused);
    for (const CURLMsg *done; (done = curl_multi_info_read(watcher->multi, &unused));) {
        char *owner = NULL;
        curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &owner);
        post *at = (post *)owner;
        take_answer(watcher, at, cuzk_exchange_finish(&at->exchange, done->data.result));
    }
}

static bool is_complete(const cuzk_watcher *watcher) {
    for (const post *each = TAILQ_FIRST(&watcher->posts); each; each = TAILQ_NEXT(each, link))
        if (each->sighting.now.state == CUZK_HOST_UNKNOWN) return false;
    return true;
}

void cuzk_watcher_sweep(cuzk_watcher *watcher) {
    while (!is_complete(watcher))
        cuzk_watcher_step(watcher);
}

cuzk_status cuzk_watcher_look(cuzk_watcher *watcher, cuzk_sightings *out) {
    pthread_mutex_lock(&watcher->lock);
    *out = (cuzk_sightings){calloc(watcher->count + 1, sizeof *out->at), 0, is_complete(watcher)};
    for (const post *each = TAILQ_FIRST(&watcher->posts); out->at && each; each = TAILQ_NEXT(each, link))
        out->at[out->count++] = each->sighting;
    pthread_mutex_unlock(&watcher->lock);
    return out->at ? CUZK_OK : CUZK_OUT_OF_MEMORY();
}

cuzk_status cuzk_watcher_document(cuzk_watcher *watcher, char **text, const char *name) {
    cuzk_status status = CUZK_OK;
    pthread_mutex_lock(&watcher->lock);
    const post *found = find(watcher, name);
    if (!found)
        status = CUZK_FAIL(CUZK_ERR_NOT_FOUND, "there is no such host");
    else if (!found->document)
        status = CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "no daemon answers there");
    else if (!(*text = strdup(found->document)))
        status = CUZK_OUT_OF_MEMORY();
    pthread_mutex_unlock(&watcher->lock);
    return status;
}
