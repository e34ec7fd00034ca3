/* The values of a circuit's rows under a witness. */
#ifndef CUZK_DEVICE_CPU_ROWS_H
#define CUZK_DEVICE_CPU_ROWS_H

#include "device/cpu/slices.h"

/* Each has 2^log_domain values, in bit-reversed order. `product` may be null. */
typedef struct {
    cuzk_fr *a, *b, *product;
} cuzk_row_values;

/* The values must start as zeros. A derived circuit's offsets are taken from them. */
cuzk_status cuzk_rows_evaluate(const cuzk_operation *operation, cuzk_row_values values, const cuzk_circuit *circuit,
                               const cuzk_witness *witness);

#endif
