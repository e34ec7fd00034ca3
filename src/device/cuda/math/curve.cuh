// Points of y^2 = x^3 + b over Fp (G1) or Fp2 (G2). The formulas are Sutherland's of 2008, for XYZZ coordinates.
#pragma once

#include "device/cuda/math/fp2.cuh"

namespace cuzk {

// The same bytes as blst's affine points: canonical, and all zero for the identity.
template <class F> struct Affine {
    F x, y;
    CUZK_INLINE bool is_identity() const {
        return all_zero(y);
    } // the group's order is odd, so no point has y = 0
};

// The point (x / zz, y / zzz), with zz^3 = zzz^2, in loose values. The identity has all words of zz zero.
template <class F> struct Xyzz {
    F x, y, zz, zzz;
    CUZK_INLINE bool is_identity() const {
        return all_zero(zz);
    }
};

// The same bytes as blst_p1 and blst_p2.
template <class F> struct Jacobian {
    F x, y, z;
};

template <class F> CUZK_INLINE bool is_zero(const F &loose) {
    return all_zero(canonical(loose));
}

// p is not the identity.
template <class F> CUZK_INLINE Xyzz<F> to_xyzz(const Affine<F> &p) {
    return {p.x, p.y, one<F>(), one<F>()};
}

template <class F> CUZK_INLINE Jacobian<F> to_jacobian(const Xyzz<F> &p) {
    if (p.is_identity()) return {};
    return {canonical(mul(p.x, p.zz)), canonical(mul(p.y, p.zzz)), canonical(p.zz)};
}

template <class F> CUZK_INLINE Affine<F> to_affine(const Xyzz<F> &p) {
    if (p.is_identity()) return {};
    const F over_zzz = inverse(p.zzz), over_zz = sqr(mul(over_zzz, p.zz));
    return {canonical(mul(p.x, over_zz)), canonical(mul(p.y, over_zzz))};
}

template <class F> CUZK_OUTLINE void double_point(Xyzz<F> &p) {
    const F u = add(p.y, p.y), v = sqr(u), w = mul(u, v), s = mul(p.x, v);
    const F xx = sqr(p.x), m = add(add(xx, xx), xx);
    p.x = sub(sqr(m), add(s, s));
    p.y = mul_difference(m, sub(s, p.x), w, p.y);
    p.zz = mul(v, p.zz);
    p.zzz = mul(w, p.zzz);
}

// Adds to `a` the point whose coordinates, over a's denominators, exceed a's by dx and dy.
template <class F> CUZK_INLINE void add_by_differences(Xyzz<F> &a, const F &dx, const F &dy) {
    const F dx2 = sqr(dx);
    a.zz = mul(a.zz, dx2);
    const F q = mul(a.x, dx2), dx3 = mul(dx, dx2);
    a.zzz = mul(a.zzz, dx3);
    a.x = sub(sub(sqr(dy), dx3), add(q, q));
    a.y = mul_difference(dy, sub(q, a.x), a.y, dx3);
}

// a += b, for any two points.
template <class F> CUZK_INLINE void add_point(Xyzz<F> &a, const Xyzz<F> &b) {
    if (b.is_identity()) return;
    if (a.is_identity()) {
        a = b;
        return;
    }
    a.x = mul(a.x, b.zz);
    const F dx = sub(mul(b.x, a.zz), a.x);
    a.zz = mul(a.zz, b.zz);
    a.y = mul(a.y, b.zzz);
    const F dy = sub(mul(b.y, a.zzz), a.y);
    a.zzz = mul(a.zzz, b.zzz);
    if (!is_zero(dx)) {
        add_by_differences(a, dx, dy);
    } else if (is_zero(dy)) {
        Xyzz<F> copy = a; // passing `a` itself would move it out of registers on every path
        double_point(copy);
        a = copy;
    } else {
        a = {};
    }
}

// add_point as a real call, for paths that are seldom taken.
template <class F> CUZK_OUTLINE void add_point_rarely(Xyzz<F> &a, const Xyzz<F> &b) {
    add_point(a, b);
}

// a += b, where neither is the identity. Equal or opposite points make zz = 0 (mod p), and it then stays so: test it
// once, after a whole run of additions and end_run().
CUZK_INLINE void add_in_run(Xyzz<Fp2> &a, const Affine<Fp2> &b) {
    const Fp2 dx = sub(mul(b.x, a.zz), a.x);
    add_by_differences(a, dx, sub(mul(b.y, a.zzz), a.y));
}

CUZK_INLINE void end_run(Xyzz<Fp2> &) {}

// The inner loop of G1 sums, with as few reductions as the bounds allow. Within a run y is only below 3p.
CUZK_INLINE void add_in_run(Xyzz<Fp> &a, const Affine<Fp> &b) {
    const Fp dx = mul(b.x, a.zz) + times_p<2>() - a.x;                     // < 3.3p
    const Fp minus_y = times_p<3>() - a.y, dy = mul(b.y, a.zzz) + minus_y; // < 4.3p
    const Fp dx2 = sqr(dx), dx3 = mul(dx, dx2), q = mul(a.x, dx2);         // < 2.2p, 1.8p, 1.5p
    a.zz = mul(a.zz, dx2);
    a.zzz = mul(a.zzz, dx3);
    a.x = below<2>(below<4>(sqr(dy) + times_p<5>() - dx3 - q - q));
    a.y = mul_sum(dy, q + times_p<2>() - a.x, minus_y, dx3); // 1 + (4.21 * 3.42 + 3 * 1.67) / 9.84 < 3
}

CUZK_INLINE void end_run(Xyzz<Fp> &a) {
    a.y = below<2>(a.y);
}

} // namespace cuzk
