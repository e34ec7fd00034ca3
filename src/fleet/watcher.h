/* Polls every host at once, each on its own clock. One thread drives it, and any may look. */
#ifndef CUZK_FLEET_WATCHER_H
#define CUZK_FLEET_WATCHER_H

#include "fleet/probe.h"

typedef struct cuzk_watcher cuzk_watcher;

/* It starts with the owned hosts. */
cuzk_status cuzk_watcher_new(cuzk_watcher **watcher, const cuzk_fleet *fleet);

/* `watcher` may be null. */
void cuzk_watcher_free(cuzk_watcher *watcher);

/* For the driving thread: replaces the rented workers. What is known of those that stay is kept. */
cuzk_status cuzk_watcher_set_workers(cuzk_watcher *watcher, const cuzk_target *workers, size_t count);

/* For the driving thread: asks those that are due, and takes in answers for a short while. */
void cuzk_watcher_step(cuzk_watcher *watcher);

/* The same, until every host has answered or run out of time. */
void cuzk_watcher_sweep(cuzk_watcher *watcher);

typedef struct {
    cuzk_sighting *at; /* the caller frees it */
    size_t count;
    bool is_complete; /* no host's first answer is awaited */
} cuzk_sightings;

cuzk_status cuzk_watcher_look(cuzk_watcher *watcher, cuzk_sightings *sightings);

/* A host's latest answer: its daemon's status, or a worker's report, which has that as `status`. The caller frees it.
 */
cuzk_status cuzk_watcher_document(cuzk_watcher *watcher, char **text, const char *name);

#endif
