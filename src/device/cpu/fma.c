/* The kernels on AVX2 with fused multiply-add. */
#include "device/cpu/kernels.h"

#ifdef __x86_64__

#include "device/cpu/fma_field.h"
#include "device/cpu/vector_kernels.h"

const cuzk_kernels *cuzk_fma_kernels(void) {
    static const cuzk_kernels kernels = VECTOR_KERNELS("AVX2 FMA");
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &kernels : NULL;
}

#else

const cuzk_kernels *cuzk_fma_kernels(void) {
    return NULL;
}

#endif
