#ifndef CUZK_TESTS_DEVICE_IFMA_TWIN_H
#define CUZK_TESTS_DEVICE_IFMA_TWIN_H

#include "device/cpu/kernels.h"

extern const cuzk_kernels ifma_twin_kernels;

#endif
