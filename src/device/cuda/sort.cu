#include "device/cuda/sort.cuh"

#include <cub/device/device_radix_sort.cuh>

namespace cuzk {

// CUB's scratch is a counter for each digit of each tile of some thousands of pairs. This bound on it lets plans be
// made without asking the device; CUB refuses to run if it is too small.
Pairs::Pairs(Arena &arena, size_t capacity)
    : keys(arena.take<u32>(capacity)), values(arena.take<u32>(capacity)), spare_keys_(arena.take<u32>(capacity)),
      spare_values_(arena.take<u32>(capacity)), scratch_bytes_(capacity + CUZK_MIB),
      scratch_(arena.take<char>(scratch_bytes_)) {}

void Pairs::sort(cudaStream_t stream, size_t count, unsigned key_bits) {
    cub::DoubleBuffer<u32> key_buffers(keys, spare_keys_), value_buffers(values, spare_values_);
    size_t bytes = scratch_bytes_;
    check(cub::DeviceRadixSort::SortPairs(scratch_, bytes, key_buffers, value_buffers, static_cast<u32>(count), 0,
                                          static_cast<int>(key_bits), stream),
          "sorting");
    keys = key_buffers.Current();
    spare_keys_ = key_buffers.Alternate();
    values = value_buffers.Current();
    spare_values_ = value_buffers.Alternate();
}

} // namespace cuzk
