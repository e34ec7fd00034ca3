/* A key on the CPU: where its points' variables are in a witness, and its points a chunk at a time. */
#ifndef CUZK_DEVICE_CPU_KEY_H
#define CUZK_DEVICE_CPU_KEY_H

#include "device/cpu/sums.h"
#include "device/needs.h"

/* What a key holds beside its prefixes. */
uint64_t cuzk_cpu_key_bytes(const cuzk_key_shape *shape);

/* The most memory that cuzk_cpu_visit_list takes for a list. */
uint64_t cuzk_cpu_chunk_bytes(cuzk_list list, size_t length);

/* As in the table of operations. */
cuzk_status cuzk_cpu_key_new(cuzk_device *device, cuzk_device_key **key, cuzk_image *image, cuzk_lane lane);
void cuzk_cpu_key_free(cuzk_device_key *key);
cuzk_status cuzk_cpu_prefix_resize(cuzk_device_key *key, cuzk_list list, size_t count);
cuzk_status cuzk_cpu_prefix_write(cuzk_device_key *key, cuzk_list list, size_t first, const void *points, size_t count);
cuzk_status cuzk_cpu_prefix_read(cuzk_device_key *key, cuzk_list list, size_t first, void *points, size_t count);

/* `chunk` starts at point `first` of its list. */
typedef cuzk_status (*cuzk_chunk_fn)(void *context, cuzk_bases chunk, size_t first);

/* Visits every point of a list in order: in place if the rest of it is in memory, and else as it is read. */
cuzk_status cuzk_cpu_visit_list(const cuzk_operation *operation, cuzk_device_key *key, cuzk_list list,
                                cuzk_chunk_fn visit, void *context);

/* Walks over the slots that have a point in a list. */
typedef struct {
    const uint64_t *density;
    size_t word;
    uint64_t unvisited; /* of that word */
} cuzk_slot_walk;

cuzk_slot_walk cuzk_slot_walk_from(const cuzk_device_key *key, cuzk_list list, size_t point);

static inline size_t cuzk_next_slot(cuzk_slot_walk *walk) {
    while (!walk->unvisited)
        walk->unvisited = walk->density[++walk->word];
    const size_t slot = walk->word * 64 + (size_t)__builtin_ctzll(walk->unvisited);
    walk->unvisited &= walk->unvisited - 1;
    return slot;
}

#endif
