/* Reads extents of a key's file into a ring of pinned memory, on threads that do nothing else. */
#ifndef CUZK_DEVICE_READ_AHEAD_H
#define CUZK_DEVICE_READ_AHEAD_H

#include "device/image_private.h"

/* So many reads are in flight, and the ring holds so many extents. */
enum { CUZK_READERS = 16, CUZK_RING_EXTENTS = 64 };

typedef struct cuzk_read_ahead cuzk_read_ahead;

/* All that this points to must last until the reading is stopped. */
typedef struct {
    const cuzk_image *image;
    const cuzk_file_part *part;
    const uint32_t *extents;  /* which of the part's to read, in order */
    size_t count;             /* at least 1 */
    const cuzk_ram_list *ram; /* for each of the part's lists: the threads also copy points to its empty room */
} cuzk_read_order;

/* The ring is pinned through `device`. */
cuzk_status cuzk_read_ahead_start(cuzk_read_ahead **reading, cuzk_device *device, const cuzk_workers *workers,
                                  const cuzk_read_order *order);

/* Waits at most `patience` seconds for the next extent, and tells whether it `came`. Its points, list by list, stay
 * until the next call. After a failure, only stop. */
cuzk_status cuzk_read_ahead_next(cuzk_read_ahead *reading, const void *points[CUZK_MAX_INTERLEAVED], bool *came,
                                 double patience);

/* Waits for no read: a thread that is in one cleans up after itself. `reading` may be null. */
void cuzk_read_ahead_stop(cuzk_read_ahead *reading);

#endif
