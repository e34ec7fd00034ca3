// Fp[i] with i^2 = -1, on loose values. Products are real calls: inlined, one G2 addition would overflow the
// instruction cache.
#pragma once

#include "device/cuda/math/fp_inverse.cuh"

namespace cuzk {

struct Fp2 {
    Fp re, im;
};

template <> CUZK_INLINE Fp2 one<Fp2>() {
    return {one<Fp>(), {}};
}

CUZK_INLINE bool all_zero(const Fp2 &a) {
    return all_zero(a.re) & all_zero(a.im);
}

CUZK_INLINE Fp2 canonical(const Fp2 &a) {
    return {canonical(a.re), canonical(a.im)};
}

CUZK_INLINE Fp2 negate_if(bool negate, const Fp2 &a) {
    return {negate_if(negate, a.re), negate_if(negate, a.im)};
}

CUZK_INLINE Fp2 add(const Fp2 &a, const Fp2 &b) {
    return {add(a.re, b.re), add(a.im, b.im)};
}

CUZK_INLINE Fp2 sub(const Fp2 &a, const Fp2 &b) {
    return {sub(a.re, b.re), sub(a.im, b.im)};
}

CUZK_INLINE Fp2 sub_reduced(const Fp2 &a, const Fp2 &b) {
    return {sub_reduced(a.re, b.re), sub_reduced(a.im, b.im)};
}

CUZK_INLINE Fp2 sub_both(const Fp2 &a, const Fp2 &b, const Fp2 &c) {
    return {sub_both(a.re, b.re, c.re), sub_both(a.im, b.im, c.im)};
}

CUZK_OUTLINE Fp2 mul(Fp2 a, Fp2 b) {
    return {mul_difference(a.re, b.re, a.im, b.im), mul_sum(a.re, b.im, a.im, b.re)};
}

CUZK_OUTLINE Fp2 sqr(Fp2 a) {
    return {mul(a.re + a.im, sub(a.re, a.im)), mul(a.re + a.re, a.im)};
}

CUZK_INLINE Fp2 mul_difference(const Fp2 &a, const Fp2 &b, const Fp2 &c, const Fp2 &d) {
    return sub(mul(a, b), mul(c, d));
}

// The conjugate over the norm.
CUZK_INLINE Fp2 inverse(const Fp2 &a) {
    const Fp2 conjugate = {a.re, sub(Fp{}, a.im)};
    return mul(conjugate, Fp2{inverse(mul(a, conjugate).re), {}});
}

} // namespace cuzk
