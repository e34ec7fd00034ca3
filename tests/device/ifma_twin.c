/* The IFMA kernels in plain C. */
#include "device/ifma_twin.h"

#include "support/plain_ifma.h"

#include "device/cpu/vector_kernels.h"

const cuzk_kernels ifma_twin_kernels = VECTOR_KERNELS("IFMA in plain C");
