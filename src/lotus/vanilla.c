/* A dead disk or node would soon hold every reader, and sound sectors would run out of time behind it. So a source that
 * keeps timing out is passed over, and has its second and last chance once all the other sectors are read. */
#include "lotus/vanilla.h"

#include "base/aside.h"
#include "base/clock.h"
#include "base/numbers.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    STALLED_AFTER = 3,   /* reads that timed out while the source gave nothing else */
    WINNING_SECONDS = 8, /* for each copy, so that a second one can still win the block */
    FIND_SECONDS = 30,
};

typedef struct {
    cuzk_sector_copy copy;
    unsigned timeouts;
    double last_answer;
} source;

typedef enum { SECTOR_DUE, SECTOR_HELD, SECTOR_GIVEN_UP } sector_state;

typedef struct {
    sector_state state;
    char fault[512];
} sector_progress;

struct cuzk_vanilla {
    const cuzk_lotus_config *config;
    const cuzk_api_info *info;
    const cuzk_lotus_call *call;
    int abort_fd;
    double deadline, read_seconds;
    cuzk_bytes *proofs;
    sector_progress *sectors;
    atomic_size_t dropped;

    /* Of one pass. */
    cuzk_post_check_depth depth;
    bool is_last_pass;
    atomic_size_t next;
    pthread_mutex_t lock; /* for the sources */
    source *sources;
    size_t source_count;
};

/* Sources. */

/* Null when out of memory. It lasts while the lock is held. */
static source *source_of(cuzk_vanilla *vanilla, const cuzk_sector_copy *copy) {
    for (source *each = vanilla->sources; each && each < vanilla->sources + vanilla->source_count; each++)
        if (strcmp(each->copy.store.text, copy->store.text) == 0 && strcmp(each->copy.url, copy->url) == 0) return each;
    source *sources = reallocarray(vanilla->sources, vanilla->source_count + 1, sizeof *sources);
    if (!sources) return NULL;
    vanilla->sources = sources;
    sources[vanilla->source_count] = (source){.copy = *copy};
    return &sources[vanilla->source_count++];
}

static bool is_stalled(cuzk_vanilla *vanilla, const cuzk_sector_copy *copy) {
    pthread_mutex_lock(&vanilla->lock);
    const source *it = source_of(vanilla, copy);
    const bool stalled = it && it->timeouts >= STALLED_AFTER;
    pthread_mutex_unlock(&vanilla->lock);
    return stalled;
}

static void note_read(cuzk_vanilla *vanilla, const cuzk_sector_copy *copy, cuzk_status status, double began) {
    pthread_mutex_lock(&vanilla->lock);
    source *it = source_of(vanilla, copy);
    if (it && status != CUZK_ERR_TIMEOUT) *it = (source){.copy = *copy, .last_answer = cuzk_now()};
    if (it && status == CUZK_ERR_TIMEOUT && it->last_answer < began) it->timeouts++;
    pthread_mutex_unlock(&vanilla->lock);
}

/* One sector. */

static cuzk_status check_or_drop(cuzk_vanilla *vanilla, size_t index) {
    cuzk_bytes *proof = &vanilla->proofs[index];
    const cuzk_status status = cuzk_post_check_sector(
        cuzk_lotus_call_circuit(vanilla->call), &vanilla->call->sectors[index].challenged, *proof, vanilla->depth);
    if (status == CUZK_OK) return CUZK_OK;
    free((void *)proof->data);
    *proof = (cuzk_bytes){0};
    return CUZK_FAIL_WITHIN(status, "the proof is bad");
}

static cuzk_status read_copy(cuzk_vanilla *vanilla, cuzk_miner_client *client, size_t index,
                             const cuzk_sector_copy *copy) {
    const double began = cuzk_now();
    const cuzk_status status = cuzk_storage_read_vanilla(client, &vanilla->proofs[index], copy->url, vanilla->call,
                                                         &vanilla->call->sectors[index],
                                                         fmin(began + vanilla->read_seconds, vanilla->deadline));
    note_read(vanilla, copy, status, began);
    return status == CUZK_OK ? check_or_drop(vanilla, index) : status;
}

static cuzk_status read_any_copy(cuzk_vanilla *vanilla, cuzk_miner_client *client, size_t index) {
    sector_progress *sector = &vanilla->sectors[index];
    cuzk_sector_copies copies;
    cuzk_status status =
        cuzk_miner_find_sector(client, &copies, vanilla->call->owned.request.miner_id, &vanilla->call->sectors[index]);
    if (status != CUZK_OK) return CUZK_FAIL_WITHIN(status, "cannot ask the miner where its sectors are");
    snprintf(sector->fault, sizeof sector->fault, "the miner knows of no copy");
    bool passed_one_over = false;
    for (const cuzk_sector_copy *copy = copies.at; copy < copies.at + copies.count; copy++) {
        const bool stalled = is_stalled(vanilla, copy);
        passed_one_over |= stalled;
        status =
            stalled ? CUZK_FAIL(CUZK_ERR_TIMEOUT, "it has stopped answering") : read_copy(vanilla, client, index, copy);
        if (status == CUZK_OK) sector->state = SECTOR_HELD;
        if (status == CUZK_OK || status == CUZK_ERR_CANCELLED || status == CUZK_ERR_MEMORY) return status;
        snprintf(sector->fault, sizeof sector->fault, "%.200s: %s", copy->url, cuzk_error_message());
    }
    sector->state = passed_one_over && !vanilla->is_last_pass ? SECTOR_DUE : SECTOR_GIVEN_UP;
    return CUZK_OK;
}

static cuzk_status advance_sector(cuzk_vanilla *vanilla, cuzk_miner_client *client, size_t index) {
    sector_progress *sector = &vanilla->sectors[index];
    if (sector->state == SECTOR_HELD && !vanilla->is_last_pass) {
        const cuzk_status status = check_or_drop(vanilla, index);
        if (status != CUZK_ERR_INPUT) return status;
        vanilla->dropped++;
        sector->state = SECTOR_DUE;
        snprintf(sector->fault, sizeof sector->fault, "%s", cuzk_error_message());
    }
    if (sector->state != SECTOR_DUE) return CUZK_OK;
    if (cuzk_now() < vanilla->deadline) return read_any_copy(vanilla, client, index);
    if (!*sector->fault)
        snprintf(sector->fault, sizeof sector->fault, "lotus.partition_timeout ran out before its turn");
    sector->state = SECTOR_GIVEN_UP;
    return CUZK_OK;
}

/* All sectors. */

static cuzk_status read_sectors(void *context) {
    cuzk_vanilla *vanilla = context;
    const size_t count = vanilla->call->sector_count;
    cuzk_miner_client client = {.info = vanilla->info, .seconds = FIND_SECONDS, .abort_fd = vanilla->abort_fd};
    cuzk_status status = CUZK_OK;
    for (size_t index; status == CUZK_OK && (index = vanilla->next++) < count;)
        status = advance_sector(vanilla, &client, index);
    if (status != CUZK_OK) vanilla->next = count;
    cuzk_miner_client_close(&client);
    return status;
}

static cuzk_status run_pass(cuzk_vanilla *vanilla, bool is_last) {
    size_t due = 0, started = 0;
    for (size_t i = 0; i < vanilla->call->sector_count; i++)
        due += !is_last || vanilla->sectors[i].state == SECTOR_DUE;
    if (due == 0) return CUZK_OK;
    vanilla->is_last_pass = is_last;
    vanilla->next = vanilla->source_count = 0;
    const size_t readers = cuzk_min(due, vanilla->config->parallel_reads);
    cuzk_aside *others = calloc(readers, sizeof *others);
    while (others && started + 1 < readers && cuzk_aside_start(&others[started], read_sectors, vanilla) == CUZK_OK)
        started++;
    cuzk_status status = read_sectors(vanilla);
    while (started > 0)
        status = cuzk_aside_join(&others[--started], status);
    free(others);
    return status;
}

cuzk_status cuzk_vanilla_gather(cuzk_vanilla *vanilla, cuzk_post_check_depth depth) {
    vanilla->depth = depth;
    CUZK_TRY(run_pass(vanilla, false));
    return run_pass(vanilla, true);
}

cuzk_status cuzk_vanilla_new(cuzk_vanilla **out, const cuzk_lotus_config *config, const cuzk_api_info *info,
                             const cuzk_lotus_call *call, int abort_fd) {
    cuzk_vanilla *vanilla = *out = malloc(sizeof *vanilla);
    if (!vanilla) return CUZK_OUT_OF_MEMORY();
    const bool is_winning = call->owned.request.proof_kind == CUZK_KIND_WINNING_POST;
    *vanilla =
        (cuzk_vanilla){.config = config,
                       .info = info,
                       .call = call,
                       .abort_fd = abort_fd,
                       .deadline = cuzk_now() + config->partition_timeout_seconds,
                       .read_seconds = fmin(config->read_timeout_seconds, is_winning ? WINNING_SECONDS : INFINITY),
                       .proofs = calloc(call->sector_count, sizeof *vanilla->proofs),
                       .sectors = calloc(call->sector_count, sizeof *vanilla->sectors),
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    return vanilla->proofs && vanilla->sectors ? CUZK_OK : CUZK_OUT_OF_MEMORY();
}

void cuzk_vanilla_free(cuzk_vanilla *vanilla) {
    if (!vanilla) return;
    for (size_t i = 0; vanilla->proofs && i < vanilla->call->sector_count; i++)
        free((void *)vanilla->proofs[i].data);
    free(vanilla->proofs);
    free(vanilla->sectors);
    free(vanilla->sources);
    free(vanilla);
}

const cuzk_bytes *cuzk_vanilla_proofs(const cuzk_vanilla *vanilla) {
    return vanilla->proofs;
}

const char *cuzk_vanilla_fault(const cuzk_vanilla *vanilla, size_t index) {
    return vanilla->sectors[index].fault;
}

size_t cuzk_vanilla_dropped(const cuzk_vanilla *vanilla) {
    return vanilla->dropped;
}
