/* Keeps C23's additions to <math.h> from nvcc. CUDA declares some of them too, in a way that clashes: sinpi and cospi
 * in CUDA 12 with glibc 2.41, and rsqrt in CUDA 13.0 with glibc 2.42. No guard: glibc includes it for each type. */
#pragma GCC system_header
#pragma push_macro("__GLIBC_USE_IEC_60559_FUNCS_EXT_C23")
#undef __GLIBC_USE_IEC_60559_FUNCS_EXT_C23
#define __GLIBC_USE_IEC_60559_FUNCS_EXT_C23 0
#include_next <bits/mathcalls.h>
#pragma pop_macro("__GLIBC_USE_IEC_60559_FUNCS_EXT_C23")
