/* A long array of which one range has memory, pinned for the devices. The range moves without copying. */
#ifndef CUZK_DEVICE_HOST_ARRAY_H
#define CUZK_DEVICE_HOST_ARRAY_H

#include "device/device.h"
#include "device/ranges.h"

/* Starts as zeros but for `bytes`. */
typedef struct {
    size_t bytes;
    uint8_t *start;     /* null while the range is empty */
    cuzk_range *pieces; /* the bytes that have memory between each two multiples of CUZK_PIN_BYTES */
} cuzk_host_array;

/* Bytes in both the old range and the new keep their values. After a failure the range is empty. */
cuzk_status cuzk_host_array_set(cuzk_host_array *array, cuzk_device *device, const cuzk_workers *workers,
                                cuzk_range range);

void cuzk_host_array_clear(cuzk_host_array *array, cuzk_device *device);

#endif
