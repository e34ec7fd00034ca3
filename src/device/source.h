/* A key's file as an image reads it. Its form stays behind this table. */
#ifndef CUZK_DEVICE_SOURCE_H
#define CUZK_DEVICE_SOURCE_H

#include "device/image.h"
#include "device/ranges.h"

#include <stdatomic.h>

enum { CUZK_MAX_INTERLEAVED = 2 };

/* What one read takes. It ends where the next extent starts. */
typedef struct {
    uint64_t offset;
    uint32_t before[CUZK_MAX_INTERLEAVED]; /* how many points of each list precede it */
} cuzk_extent;

/* A stretch of the file with all the points of one list, or of adjacent lists that are interleaved. */
typedef struct {
    cuzk_list first_list;
    unsigned list_count;
    size_t extent_count;
    cuzk_extent *extents; /* one more follows, and marks the end */
} cuzk_file_part;

/* The points that an extent has of the part's list number `which`. */
static inline cuzk_range cuzk_extent_points(const cuzk_extent *extent, unsigned which) {
    return (cuzk_range){extent->before[which], extent[1].before[which]};
}

/* Every failure is CUZK_ERR_KEY, with the path. Any threads may call these at once. */
struct cuzk_key_source {
    const char *path;
    bool encoded;                     /* its points must be converted and checked */
    cuzk_file_part parts[CUZK_LISTS]; /* the one that has each list */

    /* Fails if the file has changed. It may hang for good, and so must use nothing but the source itself. */
    cuzk_status (*read)(const cuzk_key_source *source, void *bytes, size_t length, uint64_t offset);
    /* Sorts an extent's bytes into its lists, and converts and checks the points if `decode`. */
    cuzk_status (*unpack)(const cuzk_key_source *source, void *const points[CUZK_MAX_INTERLEAVED], bool decode,
                          const cuzk_file_part *part, size_t extent, const uint8_t *bytes);
    /* Says where one encoded point lies and what is wrong with it, if anything is. */
    cuzk_status (*check_point)(const cuzk_key_source *source, cuzk_list list, size_t index, const uint8_t *bytes);
    void (*free)(cuzk_key_source *source);

    /* Both start as 0. A read that was left behind keeps the source alive after its image has gone. */
    atomic_uint extra_holders, reads_left_behind;
};

static inline void cuzk_key_source_release(cuzk_key_source *source) {
    if (source && atomic_fetch_sub(&source->extra_holders, 1) == 0) source->free(source);
}

/* The most bytes in an extent: 3 MiB, or less for a small circuit. */
static inline size_t cuzk_extent_bytes(unsigned log_domain) {
    const uint64_t points = cuzk_min(cuzk_max(((uint64_t)1 << log_domain) / 256, 16), 1 << 15);
    return points * cuzk_point_bytes(CUZK_G1);
}

#endif
