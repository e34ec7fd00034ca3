#pragma once

#include "device/cuda/runtime.cuh"

namespace cuzk {

// Arrays of (key, value) pairs, with the room to sort them. A sort may move them.
class Pairs {
  public:
    Pairs(Arena &arena, size_t capacity);

    // Stable, by the low `key_bits` bits.
    void sort(cudaStream_t stream, size_t count, unsigned key_bits);

    u32 *keys, *values;

  private:
    u32 *spare_keys_, *spare_values_;
    size_t scratch_bytes_;
    char *scratch_;
};

} // namespace cuzk
