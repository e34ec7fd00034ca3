#include "device/feed.h"
#include "device/image_private.h"

#include <stdlib.h>

cuzk_status cuzk_key_begin(cuzk_device_key *key, cuzk_device *device, cuzk_image *image) {
    cuzk_prefixes *prefixes = calloc(1, sizeof *prefixes);
    if (!prefixes) return CUZK_OUT_OF_MEMORY();
    *key = (cuzk_device_key){device, image->circuit, cuzk_image_retain(image), prefixes};
    return CUZK_OK;
}

void cuzk_key_end(cuzk_device_key *key) {
    free(key->prefixes);
    cuzk_image_release(key->image);
}

/* Copies the points in `leaving` to whatever empty room RAM has for them. */
static cuzk_status copy_down(cuzk_device_key *key, cuzk_list list, cuzk_range leaving) {
    const cuzk_ram_list ram = cuzk_image_list(key->image, list);
    for (cuzk_range gap = cuzk_ram_list_vacancy(&ram, leaving); cuzk_range_length(gap);
         gap = cuzk_ram_list_vacancy(&ram, (cuzk_range){gap.end, leaving.end})) {
        CUZK_TRY(key->device->ops->prefix_read(key, list, gap.first, ram.points + gap.first * ram.point_bytes,
                                               cuzk_range_length(gap)));
        cuzk_image_mark_filled(key->image, list, gap);
    }
    return CUZK_OK;
}

/* A feed that is reading the file for another device fills that room itself. */
static cuzk_status save(cuzk_device_key *key, cuzk_list list, cuzk_range leaving) {
    if (!key->image->source) return copy_down(key, list, leaving);
    atomic_bool *being_filled = &key->image->being_filled[cuzk_image_part(key->image, list).first_list];
    if (atomic_exchange(being_filled, true)) return CUZK_OK;
    const cuzk_status status = copy_down(key, list, leaving);
    *being_filled = false;
    return status;
}

/* A prefix that fails to shrink is given up. */
static cuzk_status shrink(cuzk_device_key *key, cuzk_list list, size_t count) {
    cuzk_prefix *prefix = &key->prefixes->of[list];
    if (count >= prefix->room) return CUZK_OK;
    cuzk_status status = save(key, list, (cuzk_range){count, cuzk_max(count, prefix->filled)});
    if (status == CUZK_OK) status = key->device->ops->prefix_resize(key, list, count);
    if (status != CUZK_OK) {
        count = 0;
        key->device->ops->prefix_resize(key, list, 0);
    }
    prefix->filled = cuzk_min(prefix->filled, count);
    prefix->room = count;
    return status;
}

cuzk_status cuzk_key_resize(cuzk_device_key *key, const cuzk_list_bytes *bytes) {
    cuzk_status status = CUZK_OK;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        const cuzk_status shrunk = shrink(key, list, cuzk_points_in(key->circuit, list, bytes->of[list]));
        if (shrunk != CUZK_OK) status = shrunk;
    }
    CUZK_TRY(status);
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        const size_t count = cuzk_points_in(key->circuit, list, bytes->of[list]);
        if (count == key->prefixes->of[list].room) continue;
        CUZK_TRY(key->device->ops->prefix_resize(key, list, count));
        key->prefixes->of[list].room = count;
    }
    return CUZK_OK;
}

/* A feed of no points does nothing but fill. */
static cuzk_status fill_part(cuzk_device_key *key, const cuzk_run *run, cuzk_list list) {
    cuzk_feed *feed = NULL;
    CUZK_TRY(cuzk_feed_open(&feed, key, run, list, cuzk_list_length(key->circuit, list)));
    const cuzk_status status = cuzk_feed_finish(feed);
    cuzk_feed_close(feed);
    return status;
}

/* H comes first, as it does in a proof. */
cuzk_status cuzk_key_fill(cuzk_device_key *key, const cuzk_run *run) {
    CUZK_TRY(fill_part(key, run, CUZK_LIST_H));
    for (cuzk_list list = 0; list < CUZK_LIST_H; list += cuzk_image_part(key->image, list).list_count)
        CUZK_TRY(fill_part(key, run, list));
    return CUZK_OK;
}

size_t cuzk_key_resident_points(const cuzk_device_key *key, cuzk_list list) {
    return key->prefixes->of[list].filled;
}

cuzk_list_bytes cuzk_key_held(const cuzk_device_key *key) {
    cuzk_list_bytes held;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++)
        held.of[list] = cuzk_key_resident_points(key, list) * cuzk_list_point_bytes(list);
    return held;
}

bool cuzk_key_is_filled(const cuzk_device_key *key) {
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        const cuzk_ram_list ram = cuzk_image_list(key->image, list);
        const cuzk_prefix *prefix = &key->prefixes->of[list];
        if (prefix->filled < prefix->room || !cuzk_ranges_cover(&ram.filled, ram.room)) return false;
    }
    return true;
}

const void *cuzk_key_points_in_ram(const cuzk_device_key *key, cuzk_list list, size_t first) {
    const cuzk_ram_list ram = cuzk_image_list(key->image, list);
    return cuzk_ranges_cover(&ram.filled, (cuzk_range){first, cuzk_list_length(key->circuit, list)}) ? ram.points
                                                                                                     : NULL;
}

bool cuzk_key_is_whole(const cuzk_device_key *key) {
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        const size_t resident = cuzk_key_resident_points(key, list);
        if (resident < cuzk_list_length(key->circuit, list) && !cuzk_key_points_in_ram(key, list, resident))
            return false;
    }
    return true;
}

cuzk_status cuzk_key_write(cuzk_device_key *key, cuzk_list list, size_t first, const void *points, size_t count) {
    const size_t length = cuzk_list_length(key->circuit, list);
    if (first > length || count > length - first)
        return CUZK_FAIL(CUZK_ERR_INPUT, "%zu points from %zu on overrun a list of %zu", count, first, length);
    const cuzk_range range = {first, first + count};
    const cuzk_ram_list ram = cuzk_image_list(key->image, list);
    cuzk_ram_list_write(&ram, range, points);
    const cuzk_prefix *prefix = &key->prefixes->of[list];
    const cuzk_range part = cuzk_range_common(range, (cuzk_range){prefix->filled, prefix->room});
    if (cuzk_range_length(part) == 0) return CUZK_OK;
    return key->device->ops->prefix_write(key, list, part.first,
                                          (const uint8_t *)points + (part.first - first) * ram.point_bytes,
                                          cuzk_range_length(part));
}

void cuzk_key_commit(cuzk_device_key *key) {
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        cuzk_prefix *prefix = &key->prefixes->of[list];
        atomic_store(&prefix->filled, prefix->room);
        cuzk_image_mark_filled(key->image, list, (cuzk_range){0, SIZE_MAX});
    }
}

bool cuzk_key_is_encoded(const cuzk_device_key *key) {
    return key->image->encoded;
}

cuzk_status cuzk_key_blame(const cuzk_device_key *key, cuzk_list list, size_t index, const void *bytes) {
    const cuzk_key_source *source = key->image->source;
    CUZK_TRY(source->check_point(source, list, index, bytes));
    return CUZK_FAIL(CUZK_ERR_DEVICE, "%s: %s refused a point that is sound", source->path, key->device->name);
}
