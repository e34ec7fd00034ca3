/* The operations of a proof, as in the table of operations. */
#ifndef CUZK_DEVICE_CPU_PROVE_H
#define CUZK_DEVICE_CPU_PROVE_H

#include "device/cpu/key.h"

/* The most memory that one of them takes, on any number of threads. */
uint64_t cuzk_cpu_workspace_bytes(const cuzk_key_shape *shape);

cuzk_status cuzk_cpu_quotient_sum(const cuzk_operation *operation, cuzk_device_key *key, blst_p1 *sum,
                                  const cuzk_witness *witness);
cuzk_status cuzk_cpu_witness_sums(const cuzk_operation *operation, cuzk_device_key *key, cuzk_witness_sums *sums,
                                  const cuzk_witness *witnesses, size_t count);

#endif
