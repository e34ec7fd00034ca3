/* The kernels on AVX2 with fused multiply-add. */
#include "device/cpu/kernels.h"

#ifdef __x86_64__

#include "crypto/vector/fma_field.h"
#include "device/cpu/vector_kernels.h"

const cuzk_kernels *cuzk_fma_kernels(void) {
    static const cuzk_kernels kernels = VECTOR_KERNELS("AVX2 FMA");
    return cuzk_has_fma() ? &kernels : NULL;
}

#else

const cuzk_kernels *cuzk_fma_kernels(void) {
    return NULL;
}

#endif
