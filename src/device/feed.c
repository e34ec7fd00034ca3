#include "device/feed.h"

#include "device/read_ahead.h"

#include <stdlib.h>

/* Points go up to VRAM, and are converted there, in slices of these sizes. */
enum { COPY_BYTES = 64 << 20, DECODE_BYTES = 512 << 20 };
static const double WAIT_SECONDS = 0.05, POLL_SECONDS = 0.001;

struct cuzk_feed {
    cuzk_device_key *key;
    const cuzk_run *run;
    cuzk_file_part part;
    bool fills_ram, fills_vram; /* false if another feed is doing that */

    /* For each of the part's lists: RAM as it was at the start, and the stretch of the prefix that is still to come. */
    cuzk_ram_list ram[CUZK_MAX_INTERLEAVED];
    cuzk_range to_vram[CUZK_MAX_INTERLEAVED];

    unsigned own;      /* which of them the caller takes, */
    cuzk_range wanted; /* and what is still to come of it */

    uint32_t *extents; /* those that must be read */
    size_t extent_count, extents_taken;
    cuzk_read_ahead *reading;
    cuzk_range in_ring; /* the caller's list in the latest extent */
    const uint8_t *ring_points;
};

static cuzk_list list_at(const cuzk_feed *feed, unsigned which) {
    return (cuzk_list)(feed->part.first_list + which);
}

static cuzk_prefix *prefix_at(const cuzk_feed *feed, unsigned which) {
    return &feed->key->prefixes->of[list_at(feed, which)];
}

static bool must_read(const cuzk_feed *feed, const cuzk_extent *extent) {
    for (unsigned i = 0; i < feed->part.list_count; i++) {
        const cuzk_range points = cuzk_extent_points(extent, i);
        const cuzk_ranges *in_ram = &feed->ram[i].filled;
        if (!cuzk_ranges_cover(in_ram, cuzk_range_common(points, feed->ram[i].room))) return true;
        if (!cuzk_ranges_cover(in_ram, cuzk_range_common(points, feed->to_vram[i]))) return true;
        if (i == feed->own && !cuzk_ranges_cover(in_ram, cuzk_range_common(points, feed->wanted))) return true;
    }
    return false;
}

static cuzk_status start_reading(cuzk_feed *feed) {
    feed->extents = malloc((feed->part.extent_count + 1) * sizeof *feed->extents);
    if (!feed->extents) return CUZK_OUT_OF_MEMORY();
    for (uint32_t i = 0; i < feed->part.extent_count; i++)
        if (must_read(feed, &feed->part.extents[i])) feed->extents[feed->extent_count++] = i;
    if (feed->extent_count == 0) return CUZK_OK;
    const cuzk_read_order order = {feed->key->image, &feed->part, feed->extents, feed->extent_count, feed->ram};
    return cuzk_read_ahead_start(&feed->reading, feed->key->device, &feed->run->workers, &order);
}

cuzk_status cuzk_feed_open(cuzk_feed **out, cuzk_device_key *key, const cuzk_run *run, cuzk_list list, size_t first) {
    cuzk_feed *feed = malloc(sizeof *feed);
    if (!feed) return CUZK_OUT_OF_MEMORY();
    *feed = (cuzk_feed){.key = key, .run = run, .part = cuzk_image_part(key->image, list)};
    feed->own = list - feed->part.first_list;
    feed->wanted = (cuzk_range){first, cuzk_list_length(key->circuit, list)};
    feed->fills_ram = !atomic_exchange(&key->image->being_filled[feed->part.first_list], true);
    feed->fills_vram = !atomic_exchange(&prefix_at(feed, 0)->being_filled, true);
    for (unsigned i = 0; i < feed->part.list_count; i++) {
        feed->ram[i] = cuzk_image_list(key->image, list_at(feed, i));
        if (!feed->fills_ram) feed->ram[i].room = (cuzk_range){0};
        if (feed->fills_vram) feed->to_vram[i] = (cuzk_range){prefix_at(feed, i)->filled, prefix_at(feed, i)->room};
    }
    const cuzk_status status = start_reading(feed);
    if (status == CUZK_OK)
        *out = feed;
    else
        cuzk_feed_close(feed);
    return status;
}

/* Points that were written to a prefix count as filled once they are converted and checked. */
static cuzk_status settle(cuzk_feed *feed, unsigned which) {
    cuzk_device_key *key = feed->key;
    cuzk_prefix *prefix = prefix_at(feed, which);
    const size_t first = prefix->filled, end = feed->to_vram[which].first;
    if (end <= first) return CUZK_OK;
    const cuzk_status status =
        key->image->encoded ? key->device->ops->prefix_decode(key, list_at(feed, which), first, end - first) : CUZK_OK;
    if (status == CUZK_OK)
        prefix->filled = end;
    else
        feed->to_vram[which] = (cuzk_range){0};
    return status;
}

static cuzk_status extend_prefix(cuzk_feed *feed, unsigned which, const void *points, size_t count) {
    cuzk_device *device = feed->key->device;
    cuzk_range *rest = &feed->to_vram[which];
    const size_t size = feed->ram[which].point_bytes;
    CUZK_TRY(device->ops->prefix_write(feed->key, list_at(feed, which), rest->first, points, count));
    rest->first += count;
    if (feed->run->traffic && device->backend != CUZK_BACKEND_CPU) feed->run->traffic->bus_bytes += count * size;
    return (rest->first - prefix_at(feed, which)->filled) * size >= DECODE_BYTES ? settle(feed, which) : CUZK_OK;
}

/* Extends a prefix towards point `end`, for as long as RAM has the points. */
static cuzk_status copy_up(cuzk_feed *feed, unsigned which, size_t end) {
    const cuzk_ram_list *ram = &feed->ram[which];
    for (;;) {
        const cuzk_range rest = cuzk_range_common(feed->to_vram[which], (cuzk_range){0, end});
        const size_t in_ram = cuzk_ranges_first_gap(&ram->filled, rest).first - rest.first;
        if (in_ram == 0) return CUZK_OK;
        CUZK_TRY(extend_prefix(feed, which, ram->points + rest.first * ram->point_bytes,
                               cuzk_min(in_ram, COPY_BYTES / ram->point_bytes)));
        CUZK_TRY(cuzk_run_checkpoint(feed->run));
    }
}

/* The readers have copied the points to RAM already. A prefix's earlier points were read, or else RAM has them. */
static cuzk_status keep(cuzk_feed *feed, unsigned which, cuzk_range range, const uint8_t *points) {
    if (feed->fills_ram) cuzk_image_mark_filled(feed->key->image, list_at(feed, which), range);
    CUZK_TRY(copy_up(feed, which, range.first));
    const cuzk_range part = cuzk_range_common(range, feed->to_vram[which]);
    if (cuzk_range_length(part) == 0) return CUZK_OK;
    return extend_prefix(feed, which, points + (part.first - range.first) * feed->ram[which].point_bytes,
                         cuzk_range_length(part));
}

static const cuzk_extent *next_extent(const cuzk_feed *feed) {
    return feed->extents_taken < feed->extent_count ? &feed->part.extents[feed->extents[feed->extents_taken]] : NULL;
}

static cuzk_status take_extent(cuzk_feed *feed, bool *came, double patience) {
    const cuzk_extent *extent = next_extent(feed);
    const void *points[CUZK_MAX_INTERLEAVED];
    feed->in_ring = (cuzk_range){0};
    CUZK_TRY(cuzk_read_ahead_next(feed->reading, points, came, patience));
    if (!*came) return CUZK_OK;
    feed->extents_taken++;
    feed->in_ring = cuzk_extent_points(extent, feed->own);
    feed->ring_points = points[feed->own];
    if (feed->run->traffic) feed->run->traffic->disk_bytes += extent[1].offset - extent->offset;
    for (unsigned i = 0; i < feed->part.list_count; i++)
        CUZK_TRY(keep(feed, i, cuzk_extent_points(extent, i), points[i]));
    return CUZK_OK;
}

/* Takes the next extent if it comes soon, and calls the checkpoint either way. */
static cuzk_status await_extent(cuzk_feed *feed) {
    bool came;
    CUZK_TRY(take_extent(feed, &came, WAIT_SECONDS));
    cuzk_traffic *traffic = feed->run->traffic;
    if (traffic && !came) traffic->awaited_file = feed->key->image->source->path;
    const cuzk_status status = cuzk_run_checkpoint(feed->run);
    if (traffic) traffic->awaited_file = NULL;
    return status;
}

/* Gives no points if the next extent must be taken first. */
static cuzk_status take_at_hand(cuzk_feed *feed, cuzk_piece *piece, size_t most) {
    const cuzk_ram_list *ram = &feed->ram[feed->own];
    const size_t first = feed->wanted.first;
    if (first >= feed->in_ring.first && first < feed->in_ring.end) {
        *piece = (cuzk_piece){feed->ring_points + (first - feed->in_ring.first) * ram->point_bytes,
                              cuzk_min(most, feed->in_ring.end - first), true};
    } else {
        const cuzk_extent *extent = next_extent(feed);
        const cuzk_range before_extent =
            cuzk_range_common(feed->wanted, (cuzk_range){0, extent ? extent->before[feed->own] : SIZE_MAX});
        const size_t count = cuzk_min(most, cuzk_ranges_first_gap(&ram->filled, before_extent).first - first);
        if (count == 0 && !extent)
            return CUZK_FAIL(CUZK_ERR_INTERNAL, "part of a key that has no file is in neither VRAM nor RAM");
        *piece = (cuzk_piece){count ? ram->points + first * ram->point_bytes : NULL, count, false};
    }
    feed->wanted.first += piece->count;
    return CUZK_OK;
}

cuzk_status cuzk_feed_next(cuzk_feed *feed, cuzk_piece *piece, size_t most) {
    for (;;) {
        CUZK_TRY(take_at_hand(feed, piece, most));
        if (piece->count) return CUZK_OK;
        CUZK_TRY(await_extent(feed));
    }
}

cuzk_status cuzk_feed_poll(cuzk_feed *feed, cuzk_piece *piece, size_t most) {
    CUZK_TRY(take_at_hand(feed, piece, most));
    if (piece->count) return CUZK_OK;
    bool came;
    CUZK_TRY(take_extent(feed, &came, POLL_SECONDS));
    return take_at_hand(feed, piece, most);
}

cuzk_status cuzk_feed_finish(cuzk_feed *feed) {
    while (next_extent(feed))
        CUZK_TRY(await_extent(feed));
    for (unsigned i = 0; i < feed->part.list_count; i++) {
        CUZK_TRY(copy_up(feed, i, SIZE_MAX));
        CUZK_TRY(settle(feed, i));
    }
    return CUZK_OK;
}

void cuzk_feed_close(cuzk_feed *feed) {
    if (!feed) return;
    char *message = cuzk_error_set_aside();
    cuzk_read_ahead_stop(feed->reading);
    for (unsigned i = 0; i < feed->part.list_count; i++)
        settle(feed, i); /* if this fails, the next feed meets the same fault */
    cuzk_error_restore(message);
    if (feed->fills_ram) feed->key->image->being_filled[feed->part.first_list] = false;
    if (feed->fills_vram) prefix_at(feed, 0)->being_filled = false;
    free(feed->extents);
    free(feed);
}
