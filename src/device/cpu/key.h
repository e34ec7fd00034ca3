/* A proving key in host memory, and the sums over it. */
#ifndef CUZK_DEVICE_CPU_KEY_H
#define CUZK_DEVICE_CPU_KEY_H

#include "device/cpu/slices.h"

cuzk_footprint cuzk_cpu_key_footprint(const cuzk_circuit *circuit);

cuzk_status cuzk_cpu_key_new(cuzk_device *device, cuzk_device_key **key, const cuzk_circuit *circuit);
cuzk_status cuzk_cpu_key_write(cuzk_device_key *key, cuzk_list list, size_t first, const void *points, size_t count);

/* `key` may be null. */
void cuzk_cpu_key_free(cuzk_device_key *key);

cuzk_status cuzk_cpu_quotient_sum(const cuzk_operation *operation, const cuzk_device_key *key, blst_p1 *sum,
                                  const cuzk_witness *witness);
cuzk_status cuzk_cpu_witness_sums(const cuzk_operation *operation, const cuzk_device_key *key, cuzk_witness_sums *sums,
                                  const cuzk_witness *witnesses, size_t count);

#endif
