#include "device/cpu/key.h"

#include "base/pages.h"
#include "device/feed.h"

#include <stdlib.h>
#include <string.h>

enum { MARK_SPACING = 256 };

typedef struct {
    uint8_t *prefix; /* addresses for the whole list */
    size_t prefix_bytes;
    const uint64_t *density;
    uint32_t *marks; /* the slot of every MARK_SPACING-th point */
} key_list;

typedef struct {
    cuzk_device_key base;
    key_list lists[CUZK_LISTS];
} cpu_key;

static key_list *list_of(const cuzk_device_key *key, cuzk_list list) {
    return &((cpu_key *)key)->lists[list];
}

static size_t list_bytes(const cuzk_device_key *key, cuzk_list list) {
    return cuzk_list_length(key->circuit, list) * cuzk_list_point_bytes(list);
}

static size_t marks_bytes(size_t length) {
    return (length / MARK_SPACING + 1) * sizeof(uint32_t);
}

uint64_t cuzk_cpu_key_bytes(const cuzk_key_shape *shape) {
    uint64_t bytes = sizeof(cpu_key);
    for (cuzk_list list = 0; list < CUZK_LIST_H; list++)
        bytes += marks_bytes(shape->points[list]);
    return bytes;
}

cuzk_slot_walk cuzk_slot_walk_from(const cuzk_device_key *key, cuzk_list list, size_t point) {
    const key_list *own = list_of(key, list);
    const uint32_t mark = own->marks[point / MARK_SPACING];
    cuzk_slot_walk walk = {own->density, mark / 64, own->density[mark / 64] & UINT64_MAX << mark % 64};
    for (size_t skipped = 0; skipped < point % MARK_SPACING; skipped++)
        cuzk_next_slot(&walk);
    return walk;
}

static cuzk_status set_marks(key_list *list, const cuzk_density *density) {
    list->density = density->bitmap;
    list->marks = malloc(marks_bytes(density->count));
    if (!list->marks) return CUZK_OUT_OF_MEMORY();
    for (size_t word = 0, seen = 0, mark = 0; mark * MARK_SPACING < density->count; word++) {
        cuzk_slot_walk walk = {density->bitmap, word, density->bitmap[word]};
        const size_t after = seen + (size_t)__builtin_popcountll(walk.unvisited);
        if (mark * MARK_SPACING < after) {
            for (; seen < mark * MARK_SPACING; seen++)
                cuzk_next_slot(&walk);
            list->marks[mark++] = (uint32_t)cuzk_next_slot(&walk);
        }
        seen = after;
    }
    return CUZK_OK;
}

cuzk_status cuzk_cpu_key_new(cuzk_device *device, cuzk_device_key **out, cuzk_image *image, cuzk_lane lane) {
    (void)lane;
    cpu_key *key = calloc(1, sizeof *key);
    if (!key) return CUZK_OUT_OF_MEMORY();
    cuzk_status status = cuzk_key_begin(&key->base, device, image);
    for (cuzk_list list = 0; list < CUZK_LIST_H && status == CUZK_OK; list++)
        status =
            set_marks(&key->lists[list], &key->base.circuit->density[list / CUZK_SLOT_KINDS][list % CUZK_SLOT_KINDS]);
    if (status == CUZK_OK)
        *out = &key->base;
    else
        cuzk_cpu_key_free(&key->base);
    return status;
}

void cuzk_cpu_key_free(cuzk_device_key *key) {
    if (!key) return;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        if (list_of(key, list)->prefix) cuzk_pages_free(list_of(key, list)->prefix, list_bytes(key, list));
        free(list_of(key, list)->marks);
    }
    cuzk_key_end(key);
    free(key);
}

cuzk_status cuzk_cpu_prefix_resize(cuzk_device_key *key, cuzk_list list, size_t count) {
    key_list *own = list_of(key, list);
    const size_t bytes = cuzk_round_up(count * cuzk_list_point_bytes(list), cuzk_page_bytes());
    if (!own->prefix) own->prefix = cuzk_pages_reserve(list_bytes(key, list));
    if (!own->prefix || !cuzk_pages_commit(own->prefix, bytes)) return CUZK_OUT_OF_MEMORY();
    if (bytes < own->prefix_bytes) cuzk_pages_release(own->prefix + bytes, own->prefix_bytes - bytes);
    own->prefix_bytes = bytes;
    return CUZK_OK;
}

cuzk_status cuzk_cpu_prefix_write(cuzk_device_key *key, cuzk_list list, size_t first, const void *points,
                                  size_t count) {
    const size_t size = cuzk_list_point_bytes(list);
    memcpy(list_of(key, list)->prefix + first * size, points, count * size);
    return CUZK_OK;
}

cuzk_status cuzk_cpu_prefix_read(cuzk_device_key *key, cuzk_list list, size_t first, void *points, size_t count) {
    const size_t size = cuzk_list_point_bytes(list);
    memcpy(points, list_of(key, list)->prefix + first * size, count * size);
    return CUZK_OK;
}

/* Each chunk is a sum of its own, so more than a few would cost windows. */
static size_t chunk_points(size_t length) {
    enum { CHUNKS = 8, FEWEST_POINTS = 1 << 16, MOST_POINTS = 1 << 22 };
    return cuzk_min(length, cuzk_min(cuzk_max(cuzk_div_up(length, CHUNKS), FEWEST_POINTS), MOST_POINTS));
}

uint64_t cuzk_cpu_chunk_bytes(cuzk_list list, size_t length) {
    return chunk_points(length) * cuzk_list_point_bytes(list);
}

static cuzk_status gather(cuzk_feed *feed, uint8_t *points, size_t count, size_t point_bytes) {
    for (size_t done = 0; done < count;) {
        cuzk_piece piece;
        CUZK_TRY(cuzk_feed_next(feed, &piece, count - done));
        memcpy(points + done * point_bytes, piece.points, piece.count * point_bytes);
        done += piece.count;
    }
    return CUZK_OK;
}

static cuzk_status visit_fed(const cuzk_operation *operation, cuzk_device_key *key, cuzk_list list, size_t first,
                             cuzk_chunk_fn visit, void *context) {
    const size_t length = cuzk_list_length(key->circuit, list), size = cuzk_list_point_bytes(list);
    const size_t most = cuzk_min(chunk_points(length), operation->max_chunk ? operation->max_chunk : SIZE_MAX);
    uint8_t *points = cuzk_pages_alloc(most * size);
    cuzk_feed *feed = NULL;
    cuzk_status status = points ? cuzk_feed_open(&feed, key, operation->run, list, first) : CUZK_OUT_OF_MEMORY();
    for (; first < length && status == CUZK_OK; first += most) {
        const cuzk_bases chunk = {cuzk_list_group(list), points, cuzk_min(most, length - first)};
        status = gather(feed, points, chunk.count, size);
        if (status == CUZK_OK) status = visit(context, chunk, first);
    }
    if (status == CUZK_OK) status = cuzk_feed_finish(feed);
    cuzk_feed_close(feed);
    cuzk_pages_free(points, most * size);
    return status;
}

cuzk_status cuzk_cpu_visit_list(const cuzk_operation *operation, cuzk_device_key *key, cuzk_list list,
                                cuzk_chunk_fn visit, void *context) {
    const cuzk_group group = cuzk_list_group(list);
    const size_t resident = cuzk_key_resident_points(key, list), rest = cuzk_list_length(key->circuit, list) - resident;
    if (resident) CUZK_TRY(visit(context, (cuzk_bases){group, list_of(key, list)->prefix, resident}, 0));
    if (rest == 0) return CUZK_OK;
    const uint8_t *in_ram = cuzk_key_points_in_ram(key, list, resident);
    if (!in_ram) return visit_fed(operation, key, list, resident, visit, context);
    return visit(context, (cuzk_bases){group, in_ram + resident * cuzk_point_bytes(group), rest}, resident);
}
