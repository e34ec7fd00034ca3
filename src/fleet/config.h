/* The fleet file. docs/fleet.md describes its keys. */
#ifndef CUZK_FLEET_CONFIG_H
#define CUZK_FLEET_CONFIG_H

#include "base/address.h"
#include "config/config.h"

#include <limits.h>

/* A note on a host has room for a daemon's fault, in which a key's path alone takes 200 bytes. */
enum { CUZK_NOTE_BYTES = 1280 };

enum { CUZK_MAX_HOSTS = 512, CUZK_MAX_WORDS = 16, CUZK_TEXT_BYTES = 256, CUZK_PROVER_PORT = 9820 };

typedef struct {
    char at[CUZK_MAX_WORDS][CUZK_TEXT_BYTES];
    unsigned count;
} cuzk_words;

typedef struct {
    char name[CUZK_TEXT_BYTES], status_url[CUZK_TEXT_BYTES];
    cuzk_address prover;
    double price_per_hour; /* negative if unknown, as are all figures here */
} cuzk_fleet_host;

/* Times are in seconds. Any thread may read it. */
typedef struct {
    cuzk_fleet_host hosts[CUZK_MAX_HOSTS];
    unsigned host_count;

    cuzk_address listen;
    char state_dir[PATH_MAX], backend_file[PATH_MAX];
    cuzk_words reload;
    double poll_interval, min_proofs_per_hour, rate_window;

    char label[CUZK_TEXT_BYTES]; /* empty if the fleet rents nothing */
    char image[CUZK_TEXT_BYTES], api_key_file[PATH_MAX];
    double max_price_per_hour, check_interval;
    double pace; /* multiplies the service's least intervals between requests */

    cuzk_words circuits, derive, settings;
    char gateway[CUZK_TEXT_BYTES], dev_keys[CUZK_TEXT_BYTES];

    struct {
        double start, fetch, benchmark, unwell, missing;
    } limits;

    char api_key[CUZK_TEXT_BYTES]; /* empty until cuzk_fleet_read_key */
} cuzk_fleet;

/* The caller frees it. Paths in the file are relative to the file. */
cuzk_status cuzk_fleet_read(cuzk_fleet **fleet, const char *path);

/* From vast.api_key_file or else VAST_API_KEY, which it takes out of the environment. */
cuzk_status cuzk_fleet_read_key(cuzk_fleet *fleet);

/* Nothing else runs on a rented card. worker.settings may say otherwise. */
#define CUZK_WORKER_VRAM_SETTING "gpus.vram_limit=all"

/* The settings that bear on what a worker's daemon can hold. */
cuzk_status cuzk_worker_config(cuzk_config *config, const cuzk_fleet *fleet);

#endif
