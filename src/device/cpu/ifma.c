/* The kernels on AVX-512 IFMA. */
#include "device/cpu/kernels.h"

#ifdef __x86_64__

#include "crypto/vector/ifma.h"
#include "device/cpu/vector_kernels.h"

const cuzk_kernels *cuzk_ifma_kernels(void) {
    static const cuzk_kernels kernels = VECTOR_KERNELS("AVX-512 IFMA");
    return cuzk_has_ifma() ? &kernels : NULL;
}

#else

const cuzk_kernels *cuzk_ifma_kernels(void) {
    return NULL;
}

#endif
