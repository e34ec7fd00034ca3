/* The speed of the bus to a device. */
#ifndef CUZK_CLI_BENCH_UPLOAD_H
#define CUZK_CLI_BENCH_UPLOAD_H

#include "device/device.h"

enum { CUZK_UPLOAD_REPEATS = 5 };

typedef struct {
    uint64_t bytes; /* of each copy */
    double gigabytes_per_second[CUZK_UPLOAD_REPEATS];
} cuzk_upload_rates;

cuzk_status cuzk_upload_measure(const cuzk_workers *workers, cuzk_upload_rates *rates, cuzk_device *device);

#endif
