/* A thread reads into a buffer of its own, and touches the ring, the image and the circuit only after it has seen that
 * the reading goes on. So a read that hangs holds nothing but that buffer, this structure and the source. */
#include "device/read_ahead.h"

#include "base/clock.h"
#include "base/pages.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    bool ready;
    cuzk_status status;
    char *message;
} slot;

typedef struct {
    cuzk_read_ahead *reading;
    pthread_t thread;
    bool in_read;
} reader;

struct cuzk_read_ahead {
    cuzk_read_order order;
    cuzk_key_source *source;
    cuzk_device *device;
    size_t extent_bytes, slot_count;
    uint8_t *ring;
    reader readers[CUZK_READERS];
    unsigned reader_count;

    pthread_mutex_t lock;
    pthread_cond_t slot_freed, slot_ready;
    slot slots[CUZK_RING_EXTENTS];
    size_t claimed, delivered, freed; /* counts of the order's extents */
    bool stopped;
    unsigned holders;
};

/* Drops the lock too. */
static void let_go(cuzk_read_ahead *reading) {
    const bool last = --reading->holders == 0;
    pthread_mutex_unlock(&reading->lock);
    if (!last) return;
    for (size_t i = 0; i < reading->slot_count; i++)
        free(reading->slots[i].message);
    pthread_cond_destroy(&reading->slot_freed);
    pthread_cond_destroy(&reading->slot_ready);
    pthread_mutex_destroy(&reading->lock);
    cuzk_key_source_release(reading->source);
    free(reading);
}

static const cuzk_extent *extent_at(const cuzk_read_ahead *reading, size_t turn) {
    return &reading->order.part->extents[reading->order.extents[turn]];
}

static void place_in_ring(const cuzk_read_ahead *reading, void *points[CUZK_MAX_INTERLEAVED], size_t turn) {
    uint8_t *next = reading->ring + turn % reading->slot_count * reading->extent_bytes;
    for (unsigned i = 0; i < reading->order.part->list_count; i++) {
        points[i] = next;
        next += cuzk_range_length(cuzk_extent_points(extent_at(reading, turn), i)) * reading->order.ram[i].point_bytes;
    }
}

static cuzk_status unpack(const cuzk_read_ahead *reading, size_t turn, const uint8_t *bytes) {
    const cuzk_read_order *order = &reading->order;
    const cuzk_key_source *source = reading->source;
    void *points[CUZK_MAX_INTERLEAVED] = {0};
    place_in_ring(reading, points, turn);
    const bool decode = source->encoded && !order->image->encoded;
    CUZK_TRY(source->unpack(source, points, decode, order->part, order->extents[turn], bytes));
    for (unsigned i = 0; i < order->part->list_count; i++)
        cuzk_ram_list_write(&order->ram[i], cuzk_extent_points(extent_at(reading, turn), i), points[i]);
    return CUZK_OK;
}

static void read_one_unlocking(reader *self, uint8_t *buffer) {
    cuzk_read_ahead *reading = self->reading;
    const size_t turn = reading->claimed++;
    const cuzk_extent *extent = extent_at(reading, turn);
    const uint64_t offset = extent->offset, length = extent[1].offset - offset;
    self->in_read = true;
    pthread_mutex_unlock(&reading->lock);
    cuzk_status status = buffer ? reading->source->read(reading->source, buffer, length, offset) : CUZK_OUT_OF_MEMORY();
    pthread_mutex_lock(&reading->lock);
    self->in_read = false;
    if (reading->stopped) {
        reading->source->reads_left_behind--;
        return;
    }
    pthread_mutex_unlock(&reading->lock);
    if (status == CUZK_OK) status = unpack(reading, turn, buffer);
    char *message = status == CUZK_OK ? NULL : strdup(cuzk_error_message());
    pthread_mutex_lock(&reading->lock);
    reading->slots[turn % reading->slot_count] = (slot){true, status, message};
    if (turn == reading->delivered) pthread_cond_signal(&reading->slot_ready);
}

static void *run_reader(void *argument) {
    reader *self = argument;
    cuzk_read_ahead *reading = self->reading;
    uint8_t *buffer = cuzk_pages_alloc(reading->extent_bytes);
    pthread_mutex_lock(&reading->lock);
    while (!reading->stopped && reading->claimed < reading->order.count) {
        if (reading->claimed < reading->freed + reading->slot_count)
            read_one_unlocking(self, buffer);
        else
            pthread_cond_wait(&reading->slot_freed, &reading->lock);
    }
    cuzk_pages_free(buffer, reading->extent_bytes);
    let_go(reading);
    return NULL;
}

/* Fewer threads than were wanted only read more slowly. */
static cuzk_status start_readers(cuzk_read_ahead *reading) {
    while (reading->reader_count < cuzk_min(CUZK_READERS, reading->order.count)) {
        reader *next = &reading->readers[reading->reader_count];
        next->reading = reading;
        const int error = pthread_create(&next->thread, NULL, run_reader, next);
        if (error && reading->reader_count) break;
        if (error) return CUZK_FAIL(CUZK_ERR_MEMORY, "cannot start a thread: %s", strerror(error));
        reading->reader_count++;
        reading->holders++;
    }
    return CUZK_OK;
}

cuzk_status cuzk_read_ahead_start(cuzk_read_ahead **out, cuzk_device *device, const cuzk_workers *workers,
                                  const cuzk_read_order *order) {
    const size_t extent_bytes = cuzk_extent_bytes(order->image->circuit->log_domain);
    const size_t slot_count = cuzk_min(CUZK_RING_EXTENTS, order->count);
    cuzk_read_ahead *reading = malloc(sizeof *reading);
    void *ring = NULL;
    cuzk_status status =
        reading ? device->ops->host_alloc(device, workers, &ring, slot_count * extent_bytes) : CUZK_OUT_OF_MEMORY();
    if (status != CUZK_OK) {
        free(reading);
        return status;
    }
    *reading = (cuzk_read_ahead){
        .order = *order,
        .source = order->image->source,
        .device = device,
        .extent_bytes = extent_bytes,
        .slot_count = slot_count,
        .ring = ring,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .slot_freed = PTHREAD_COND_INITIALIZER,
        .holders = 1,
    };
    reading->source->extra_holders++;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&reading->slot_ready, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_lock(&reading->lock);
    status = start_readers(reading);
    pthread_mutex_unlock(&reading->lock);
    if (status == CUZK_OK)
        *out = reading;
    else
        cuzk_read_ahead_stop(reading);
    return status;
}

static cuzk_status next_locked(cuzk_read_ahead *reading, const void *points[CUZK_MAX_INTERLEAVED], bool *came,
                               double patience) {
    if (reading->freed < reading->delivered) {
        reading->slots[reading->freed++ % reading->slot_count].ready = false;
        pthread_cond_signal(&reading->slot_freed);
    }
    const slot *awaited = &reading->slots[reading->delivered % reading->slot_count];
    double seconds;
    const double fraction = modf(cuzk_now() + patience, &seconds);
    const struct timespec deadline = {(time_t)seconds, (long)(fraction * 1e9)};
    while (!awaited->ready)
        if (pthread_cond_timedwait(&reading->slot_ready, &reading->lock, &deadline) == ETIMEDOUT) return CUZK_OK;
    if (awaited->status != CUZK_OK)
        return CUZK_FAIL(awaited->status, "%s", awaited->message ? awaited->message : "out of memory");
    void *in_ring[CUZK_MAX_INTERLEAVED] = {0};
    place_in_ring(reading, in_ring, reading->delivered++);
    for (unsigned i = 0; i < CUZK_MAX_INTERLEAVED; i++)
        points[i] = in_ring[i];
    *came = true;
    return CUZK_OK;
}

cuzk_status cuzk_read_ahead_next(cuzk_read_ahead *reading, const void *points[CUZK_MAX_INTERLEAVED], bool *came,
                                 double patience) {
    *came = false;
    pthread_mutex_lock(&reading->lock);
    const cuzk_status status = next_locked(reading, points, came, patience);
    pthread_mutex_unlock(&reading->lock);
    return status;
}

void cuzk_read_ahead_stop(cuzk_read_ahead *reading) {
    if (!reading) return;
    bool left_behind[CUZK_READERS] = {0};
    pthread_mutex_lock(&reading->lock);
    reading->stopped = true;
    pthread_cond_broadcast(&reading->slot_freed);
    for (unsigned i = 0; i < reading->reader_count; i++) {
        left_behind[i] = reading->readers[i].in_read;
        reading->source->reads_left_behind += left_behind[i];
    }
    pthread_mutex_unlock(&reading->lock);
    for (unsigned i = 0; i < reading->reader_count; i++) {
        if (left_behind[i])
            pthread_detach(reading->readers[i].thread);
        else
            pthread_join(reading->readers[i].thread, NULL);
    }
    reading->device->ops->host_free(reading->device, reading->ring, reading->slot_count * reading->extent_bytes);
    pthread_mutex_lock(&reading->lock);
    let_go(reading);
}
