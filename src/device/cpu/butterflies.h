/* Butterflies over G1, as in the table of operations. */
#ifndef CUZK_DEVICE_CPU_BUTTERFLIES_H
#define CUZK_DEVICE_CPU_BUTTERFLIES_H

#include "device/cpu/slices.h"

cuzk_status cuzk_cpu_butterflies(const cuzk_operation *operation, const cuzk_butterflies *butterflies);

#endif
