// Points of G1 as (x / z^2, y / z^3), which double more cheaply than curve.cuh's. Values are loose, and the identity
// has all words of z zero. No formula uses the curve's b, so points that share a z can be added as if it were 1.
#pragma once

#include "device/cuda/math/curve.cuh"

namespace cuzk {

CUZK_INLINE Jacobian<Fp> from_affine(const Affine<Fp> &p) {
    return {p.x, p.y, pick(p.is_identity(), Fp{}, one<Fp>())};
}

// The coordinates of the same point once its z is multiplied by `ratio`.
CUZK_INLINE Affine<Fp> rescaled(const Affine<Fp> &p, const Fp &ratio) {
    const Fp squared = sqr(ratio);
    return {mul(p.x, squared), mul(p.y, mul(squared, ratio))};
}

CUZK_INLINE Affine<Fp> to_affine(const Jacobian<Fp> &p) {
    if (all_zero(p.z)) return {};
    const Affine<Fp> loose = rescaled({p.x, p.y}, inverse(p.z));
    return {canonical(loose.x), canonical(loose.y)};
}

// For a y that is not 0.
CUZK_INLINE Fp negated(const Fp &y) {
    return times_p<2>() - y;
}

// Below (a + p) / 2.
CUZK_INLINE Fp halved(const Fp &a) {
    Fp even = a + pick(a[0] & 1, times_p<1>(), Fp{});
    UNROLL
    for (int i = 0; i < 12; i++)
        even[i] = even[i] >> 1 | (i < 11 ? even[i + 1] << 31 : 0);
    return even;
}

// p is not the identity. The tangent's slope is 3 x^2 / 2 over y z.
CUZK_INLINE void double_jacobian(Jacobian<Fp> &p) {
    p.z = mul(p.z, p.y);
    const Fp yy = sqr(p.y), old_x = mul(p.x, yy), xx = sqr(p.x); // < 1.5p
    const Fp slope = xx + halved(xx);                            // < 2.7p
    p.x = sub(sub(sqr(slope), old_x), old_x);
    p.y = negated(mul_plus_square(slope, sub(p.x, old_x), yy));
}

// Adds to `a` the point whose coordinates, over a's z, exceed a's by dx and dy. dx is not 0.
CUZK_INLINE void add_by_differences(Jacobian<Fp> &a, const Fp &dx, const Fp &dy) {
    a.z = mul(a.z, dx);
    const Fp dx2 = sqr(dx), old_x = mul(a.x, dx2), dx3 = mul(dx, dx2);
    a.x = sub(sub(sub(sqr(dy), dx3), old_x), old_x);
    a.y = mul_difference(dy, sub(old_x, a.x), a.y, dx3);
}

// a += b, where they are not equal or opposite, and neither is the identity.
CUZK_INLINE void add_distinct(Jacobian<Fp> &a, const Affine<Fp> &b) {
    const Affine<Fp> alike = rescaled(b, a.z);
    add_by_differences(a, sub(alike.x, a.x), sub(alike.y, a.y));
}

// The same for points that share a z, and still do afterwards (Meloni, "New point addition formulae for ECC
// applications", 2007). Returns what that z is multiplied by.
CUZK_INLINE Fp add_sharing_z(Affine<Fp> &a, Affine<Fp> &b) {
    const Fp dx = sub(a.x, b.x), dy = sub(a.y, b.y), dx2 = sqr(dx), dx3 = mul(dx, dx2);
    b = {mul(b.x, dx2), mul(b.y, dx3)};
    a.x = sub(sub(sub(sqr(dy), dx3), b.x), b.x);
    a.y = sub(mul(dy, sub(b.x, a.x)), b.y);
    return dx;
}

// (a, b) becomes (a + b, a - b), for any two points.
CUZK_INLINE void add_and_subtract(Jacobian<Fp> &a, Jacobian<Fp> &b) {
    if (all_zero(b.z)) {
        b = a;
        return;
    }
    if (all_zero(a.z)) {
        a = b;
        b.y = negated(b.y);
        return;
    }
    const Affine<Fp> left = rescaled({a.x, a.y}, b.z), right = rescaled({b.x, b.y}, a.z);
    const Fp dx = sub(right.x, left.x);
    const Jacobian<Fp> start = {left.x, left.y, mul(a.z, b.z)};
    ROLLED
    for (u32 side = 0; side < 2; side++) {
        const Fp dy = sub(pick(side, negated(right.y), right.y), start.y);
        Jacobian<Fp> sum = start;
        if (!is_zero(dx))
            add_by_differences(sum, dx, dy);
        else if (is_zero(dy))
            double_jacobian(sum);
        else
            sum = {};
        (side ? b : a) = sum;
    }
}

} // namespace cuzk
