/* An image as the code that fills it sees it. */
#ifndef CUZK_DEVICE_IMAGE_PRIVATE_H
#define CUZK_DEVICE_IMAGE_PRIVATE_H

#include "device/host_array.h"
#include "device/source.h"

#include <pthread.h>

/* One list in RAM, in points. Those that are filled do not change until the image is resized. */
typedef struct {
    uint8_t *points; /* where point 0 would be */
    size_t point_bytes;
    cuzk_range room;
    cuzk_ranges filled;
} cuzk_ram_list;

struct cuzk_image {
    atomic_uint holders;
    const cuzk_circuit *circuit;
    cuzk_key_source *source;
    bool encoded; /* RAM holds points as the file does, and the devices convert them */
    cuzk_device *pinner;
    cuzk_host_array arrays[CUZK_LISTS];
    atomic_bool being_filled[CUZK_LISTS]; /* by the first list of each part */

    pthread_mutex_t lock;
    cuzk_ram_list lists[CUZK_LISTS];
};

/* As it is now. */
cuzk_ram_list cuzk_image_list(cuzk_image *image, cuzk_list list);

/* Counts the room within `range` as filled. */
void cuzk_image_mark_filled(cuzk_image *image, cuzk_list list, cuzk_range range);

/* With no file, each list is a part with no extents. */
cuzk_file_part cuzk_image_part(const cuzk_image *image, cuzk_list list);

/* The first stretch of empty room within `range`; empty if there is none. */
static inline cuzk_range cuzk_ram_list_vacancy(const cuzk_ram_list *list, cuzk_range range) {
    return cuzk_ranges_first_gap(&list->filled, cuzk_range_common(range, list->room));
}

/* Copies those of the points in `range` that have empty room. */
void cuzk_ram_list_write(const cuzk_ram_list *list, cuzk_range range, const void *points);

/* The number of whole points in so many bytes of a list. */
static inline size_t cuzk_points_in(const cuzk_circuit *circuit, cuzk_list list, uint64_t bytes) {
    return cuzk_min(bytes / cuzk_list_point_bytes(list), cuzk_list_length(circuit, list));
}

/* One list in a device's VRAM, in points. */
typedef struct {
    atomic_size_t room, filled;
    atomic_bool being_filled; /* that of a part's first list stands for the part */
} cuzk_prefix;

struct cuzk_prefixes {
    cuzk_prefix of[CUZK_LISTS];
};

#endif
