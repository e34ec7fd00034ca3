/* The sets of vector instructions that there is code for. Each is used only where the running processor has it. */
#ifndef CUZK_CRYPTO_VECTOR_INSTRUCTIONS_H
#define CUZK_CRYPTO_VECTOR_INSTRUCTIONS_H

#include <stdbool.h>

/* Sanitizers make the unrolled vector code twenty times slower to build and to run. The tests' plain twin of it is
 * sanitized in its place. */
#define CUZK_VECTOR_CODE(instructions)                                                                                 \
    __attribute__((target(instructions), no_sanitize("address", "undefined", "thread")))

#ifdef __x86_64__

static inline bool cuzk_has_ifma(void) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512ifma");
}

static inline bool cuzk_has_fma(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

#endif

#endif
