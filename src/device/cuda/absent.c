/* Stands in for the CUDA back end in a build without nvcc. */
#include "device/device.h"

cuzk_status cuzk_cuda_count(int *count) {
    *count = 0;
    return CUZK_FAIL(CUZK_ERR_DEVICE, "this cuzk was built without CUDA");
}

cuzk_status cuzk_cuda_open(cuzk_device **device, const cuzk_device_options *options) {
    (void)options;
    int count;
    *device = NULL;
    return cuzk_cuda_count(&count);
}
