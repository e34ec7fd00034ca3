// Multiples of a group's generator, for making keys.
#pragma once

#include "device/cuda/point_list.cuh"

#include <mutex>

namespace cuzk {

class Generator {
  public:
    explicit Generator(VramAccount &account) : account_(account) {}

    // The first call for a group builds its table, which then stays.
    template <class F> void multiply(const cuzk_run &run, Affine<F> *points, const cuzk_fr *scalars, size_t count);

    // Gives all its VRAM back, unless it is at work.
    void drop_tables();

  private:
    template <class F> const Affine<F> *table();

    VramAccount &account_;
    std::mutex lock_;
    Stream streams_[2]; // one copies while the other computes
    Buffer tables_[2], staging_;
};

} // namespace cuzk
