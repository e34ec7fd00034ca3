/* What a device keeps of a key's image: a prefix of each list, in VRAM. The same on every back end; the CPU's "VRAM"
 * is ordinary memory, of which it needs none. */
#ifndef CUZK_DEVICE_KEY_H
#define CUZK_DEVICE_KEY_H

#include "device/image.h"

/* Makes the prefixes this long, and keeps the points that they have there already. Room is freed before any is taken,
 * and neither reads the file. Neither this key nor its image may be in another call meanwhile, though other devices'
 * keys may work. After a failure no prefix is longer than was asked.
 *
 * Points that leave VRAM are first copied to whatever empty room the image has for them. So to move a key down without
 * its file, or one that has none, grow the image and then shrink the key; to move it up, grow the key, fill it, and
 * then shrink the image. */
cuzk_status cuzk_key_resize(cuzk_device_key *key, const cuzk_list_bytes *bytes);

/* Fills the empty room of the key and of its image, in one pass over the file, or from RAM where that has the points.
 * It needs no lane, so operations on the key may run beside it; it then leaves to them the lists that they are filling,
 * and they read for themselves those that it is. What it has read is kept if the run's checkpoint stops it. It fails as
 * an operation does. */
cuzk_status cuzk_key_fill(cuzk_device_key *key, const cuzk_run *run);

/* These three are quick, from any thread at any time. */
cuzk_list_bytes cuzk_key_held(const cuzk_device_key *key); /* how much of the prefixes is filled */
bool cuzk_key_is_filled(const cuzk_device_key *key);       /* neither it nor its image has empty room */
bool cuzk_key_is_whole(const cuzk_device_key *key);        /* every point is in its VRAM or in RAM */

/* For an image with no file. Threads write each point once, in any order, and it goes wherever there is empty room for
 * it. Then a commit counts all room as filled. One key of an image at a time may do that, while the others work. */
cuzk_status cuzk_key_write(cuzk_device_key *key, cuzk_list list, size_t first, const void *points, size_t count);
void cuzk_key_commit(cuzk_device_key *key);

#endif
