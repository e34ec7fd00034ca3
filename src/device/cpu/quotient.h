/* The quotient of a(X) b(X) by X^n - 1. */
#ifndef CUZK_DEVICE_CPU_QUOTIENT_H
#define CUZK_DEVICE_CPU_QUOTIENT_H

#include "device/cpu/curve.h"
#include "device/cpu/slices.h"

/* The most memory that finding it takes, beside the coefficients. */
size_t cuzk_quotient_bytes(unsigned log_domain);

/* Its 2^log_domain coefficients, which must start as zeros, from degree 0. */
cuzk_status cuzk_quotient(const cuzk_operation *operation, cuzk_signed_scalar *coefficients,
                          const cuzk_circuit *circuit, const cuzk_witness *witness);

#endif
