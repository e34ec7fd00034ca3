// Word operations on the carry flag. The host emulates the flag, so the arithmetic is tested without a GPU.
#pragma once

#include <cstdint>

#define CUZK_OUTLINE [[maybe_unused]] static __host__ __device__ __noinline__
#ifdef __CUDA_ARCH__
#define CUZK_INLINE __host__ __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#else
#define CUZK_INLINE __host__ __device__ inline
#define UNROLL
#define ROLLED
#endif

namespace cuzk {

using u32 = uint32_t;
using u64 = uint64_t;
using i64 = int64_t;

#ifdef __CUDA_ARCH__

// As in PTX: a "c" after the verb reads the flag, and "_cc" sets it.
#define CUZK_CARRY_OP(name, instruction)                                                                               \
    CUZK_INLINE u32 name(u32 a, u32 b) {                                                                               \
        u32 result;                                                                                                    \
        asm volatile(instruction " %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b));                                      \
        return result;                                                                                                 \
    }
CUZK_CARRY_OP(add_cc, "add.cc.u32")
CUZK_CARRY_OP(addc_cc, "addc.cc.u32")
CUZK_CARRY_OP(addc, "addc.u32")
CUZK_CARRY_OP(sub_cc, "sub.cc.u32")
CUZK_CARRY_OP(subc_cc, "subc.cc.u32")
CUZK_CARRY_OP(subc, "subc.u32")

// (high:low) += a b, plus the flag if `carry_in`; sets the flag. ptxas fuses each pair into one IMAD.WIDE.
CUZK_INLINE void multiply_add(u32 &low, u32 &high, u32 a, u32 b, bool carry_in) {
    if (carry_in)
        asm volatile("madc.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                     : "+r"(low), "+r"(high)
                     : "r"(a), "r"(b));
    else
        asm volatile("mad.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                     : "+r"(low), "+r"(high)
                     : "r"(a), "r"(b));
}

#else

inline thread_local u32 carry_flag;

inline u32 addc_cc(u32 a, u32 b) {
    const u64 sum = u64{a} + b + carry_flag;
    carry_flag = sum >> 32;
    return sum;
}

inline u32 subc_cc(u32 a, u32 b) {
    const u64 difference = u64{a} - b - carry_flag;
    carry_flag = difference >> 63;
    return difference;
}

inline u32 add_cc(u32 a, u32 b) {
    carry_flag = 0;
    return addc_cc(a, b);
}

inline u32 sub_cc(u32 a, u32 b) {
    carry_flag = 0;
    return subc_cc(a, b);
}

inline u32 addc(u32 a, u32 b) {
    return a + b + carry_flag;
}

inline u32 subc(u32 a, u32 b) {
    return a - b - carry_flag;
}

inline void multiply_add(u32 &low, u32 &high, u32 a, u32 b, bool carry_in) {
    const u64 product = u64{a} * b;
    carry_flag &= carry_in;
    low = addc_cc(low, product);
    high = addc_cc(high, product >> 32);
}

#endif

// An unsigned integer of N words, the lowest first.
template <int N> struct alignas(16) Words {
    u32 word[N];
    CUZK_INLINE constexpr u32 &operator[](int i) {
        return word[i];
    }
    CUZK_INLINE constexpr u32 operator[](int i) const {
        return word[i];
    }
};

// Modulo 2^(32 N).
template <int N> CUZK_INLINE Words<N> operator+(const Words<N> &a, const Words<N> &b) {
    Words<N> sum;
    sum[0] = add_cc(a[0], b[0]);
    UNROLL
    for (int i = 1; i < N; i++)
        sum[i] = addc_cc(a[i], b[i]);
    return sum;
}

// Modulo 2^(32 N). borrowed() then tells whether a < b.
template <int N> CUZK_INLINE Words<N> operator-(const Words<N> &a, const Words<N> &b) {
    Words<N> difference;
    difference[0] = sub_cc(a[0], b[0]);
    UNROLL
    for (int i = 1; i < N; i++)
        difference[i] = subc_cc(a[i], b[i]);
    return difference;
}

CUZK_INLINE bool borrowed() {
    return subc(0, 0);
}

template <int N> CUZK_INLINE Words<N> pick(bool first, const Words<N> &a, const Words<N> &b) {
    Words<N> picked;
    UNROLL
    for (int i = 0; i < N; i++)
        picked[i] = first ? a[i] : b[i];
    return picked;
}

template <int N> CUZK_INLINE bool all_zero(const Words<N> &a) {
    u32 any = 0;
    UNROLL
    for (int i = 0; i < N; i++)
        any |= a[i];
    return !any;
}

// For a < 2 bound, the same residue below the bound.
template <int N> CUZK_INLINE Words<N> reduce_once(const Words<N> &a, const Words<N> &bound) {
    const Words<N> less = a - bound;
    return pick(borrowed(), a, less);
}

// a - b modulo the bound, if they differ by less than that.
template <int N> CUZK_INLINE Words<N> subtract_modulo(const Words<N> &a, const Words<N> &b, const Words<N> &bound) {
    Words<N> difference = a - b;
    // ptxas predicates a short addition, but would branch around a long one.
    if constexpr (N > 8)
        return difference + pick(borrowed(), bound, Words<N>{});
    else if (borrowed())
        difference = difference + bound;
    return difference;
}

} // namespace cuzk
