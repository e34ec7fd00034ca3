// A list of points as the sums get it, and the host's side of their results.
#pragma once

#include "device/cuda/math/curve.cuh"
#include "device/cuda/runtime.cuh"

namespace cuzk {

// The first `resident` points are in VRAM, and a feed of the key has the others.
template <class F> struct PointList {
    const Affine<F> *points;
    size_t resident, count;
    cuzk_device_key *key = nullptr;
    cuzk_list which = CUZK_LIST_H;

    bool streamed() const {
        return resident < count;
    }
};

// The host's side of a group.
template <class F> struct Host;

template <> struct Host<Fp> {
    using Point = blst_p1;
    static void add(Point &sum, const Point &point) {
        blst_p1_add_or_double(&sum, &sum, &point);
    }
    static const Point &generator() {
        return *blst_p1_generator();
    }
    static void to_affine(void *out, const Point &point) {
        blst_p1_to_affine(static_cast<blst_p1_affine *>(out), &point);
    }
};

template <> struct Host<Fp2> {
    using Point = blst_p2;
    static void add(Point &sum, const Point &point) {
        blst_p2_add_or_double(&sum, &sum, &point);
    }
    static const Point &generator() {
        return *blst_p2_generator();
    }
    static void to_affine(void *out, const Point &point) {
        blst_p2_to_affine(static_cast<blst_p2_affine *>(out), &point);
    }
};

template <class F> using HostPoint = typename Host<F>::Point;

} // namespace cuzk
