/* What a derived key sums in place of the quotient's coefficients. */
#ifndef CUZK_DEVICE_CPU_ROW_SCALARS_H
#define CUZK_DEVICE_CPU_ROW_SCALARS_H

#include "device/cpu/curve.h"
#include "device/cpu/slices.h"

/* One scalar for each row. `scalars` has room for 2^log_domain, and starts as zeros. It takes no more memory than
 * cuzk_quotient. */
cuzk_status cuzk_row_scalars(const cuzk_operation *operation, cuzk_signed_scalar *scalars, const cuzk_circuit *derived,
                             const cuzk_witness *witness);

#endif
