/* A key's image: its lists, wherever they lie, for all devices of one back end.
 *
 *     file  ->  RAM: one range of each list, pinned  ->  each device's VRAM: a prefix of each list (key.h)
 *
 * Room is granted by resizing, and starts empty. Operations and cuzk_key_fill fill it. An image with a file works with
 * no room at all; one without must lie wholly in RAM and the VRAM of each device that uses it. */
#ifndef CUZK_DEVICE_IMAGE_H
#define CUZK_DEVICE_IMAGE_H

#include "device/device.h"

typedef struct cuzk_key_source cuzk_key_source;

/* An image with no room, and a count of 1. It owns `source`, even if it fails; a key from a seed has none, and
 * cuzk_params_image makes one from a file. The circuit, and every device that it is given, must outlive it. */
cuzk_status cuzk_image_new(cuzk_image **image, cuzk_device *device, const cuzk_circuit *circuit,
                           cuzk_key_source *source);

/* Any thread may call these. The last release frees the RAM and waits for no file. It takes null. */
cuzk_image *cuzk_image_retain(cuzk_image *image);
void cuzk_image_release(cuzk_image *image);

/* Makes the RAM hold `bytes` of each list, from its byte `from` on, and keeps the points that it has there already.
 * Room is freed before any is taken. Pinning, through `device`, takes about 0.1 s a GiB. No key of the image may be in
 * any call meanwhile. After a failure no list has more room than was asked, and one may have lost all that it had. */
cuzk_status cuzk_image_resize(cuzk_image *image, cuzk_device *device, const cuzk_workers *workers,
                              const cuzk_list_bytes *from, const cuzk_list_bytes *bytes);

/* How much of its room is filled. Quick, from any thread at any time. */
cuzk_list_bytes cuzk_image_held(cuzk_image *image);

/* Whether a read that a stopped call left behind has still not returned. Any call that reads the file would add to
 * them, and wait too. On a sound disk this clears within milliseconds of a cancel. Quick, from any thread at any time.
 */
bool cuzk_image_is_hung(const cuzk_image *image);

#endif
