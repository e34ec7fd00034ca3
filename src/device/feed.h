/* What the back ends use of a key: a list's points in order, from RAM where it has them and else from the file. On its
 * way a feed fills the empty room of that list, and of any that the file interleaves with it. */
#ifndef CUZK_DEVICE_FEED_H
#define CUZK_DEVICE_FEED_H

#include "device/key.h"

/* For key_new and key_free: the part of a key that every back end has. Ending one that is all zero does nothing. */
cuzk_status cuzk_key_begin(cuzk_device_key *key, cuzk_device *device, cuzk_image *image);
void cuzk_key_end(cuzk_device_key *key);

/* How many points of the list's prefix are filled. It may rise during an operation, but does not fall. */
size_t cuzk_key_resident_points(const cuzk_device_key *key, cuzk_list list);

/* Where point 0 of the list would be in RAM, if all from `first` on are there; else null. */
const void *cuzk_key_points_in_ram(const cuzk_device_key *key, cuzk_list list, size_t first);

/* Whether points from RAM and from a feed are in the file's encoding. Never for a device without prefix_decode. */
bool cuzk_key_is_encoded(const cuzk_device_key *key);

/* The failure for an encoded point that the device has refused. */
cuzk_status cuzk_key_blame(const cuzk_device_key *key, cuzk_list list, size_t index, const void *bytes);

typedef struct cuzk_feed cuzk_feed;

typedef struct {
    const void *points;
    size_t count;
    bool fleeting; /* they stay only until the next call on the feed */
} cuzk_piece;

/* For the list's points from `first` on. One thread uses the feed, and `run` outlives it. */
cuzk_status cuzk_feed_open(cuzk_feed **feed, cuzk_device_key *key, const cuzk_run *run, cuzk_list list, size_t first);

/* The next 1 to `most` points, which the list must have. It calls the checkpoint as it reads, and while it waits. */
cuzk_status cuzk_feed_next(cuzk_feed *feed, cuzk_piece *piece, size_t most);

/* The same for a caller with other things to watch: if there are none within a millisecond, it gives 0 points. */
cuzk_status cuzk_feed_poll(cuzk_feed *feed, cuzk_piece *piece, size_t most);

/* After the last point: fills whatever room is still empty. */
cuzk_status cuzk_feed_finish(cuzk_feed *feed);

/* Keeps what has been read, and waits for no file. It leaves the thread's message alone, and takes null. */
void cuzk_feed_close(cuzk_feed *feed);

#endif
