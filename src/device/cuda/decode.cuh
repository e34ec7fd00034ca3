// The encoding of a key file: each coordinate is 48 big-endian bytes, and in G2 the part with i is first.
#pragma once

#include "device/cuda/runtime.cuh"

namespace cuzk {

// Converts points of one list in place. One that is not an uncompressed point on its curve becomes the identity, so
// kernels may go on, and is noted for check().
class Decoder {
  public:
    struct Fault {
        u32 found, index;
        u32 words[sizeof(blst_p2_affine) / sizeof(u32)];
    };

    Decoder(Arena &arena, const cuzk_device_key *key, cuzk_list list)
        : fault_(arena.take<Fault>(1)), key_(key), list_(list) {}

    void begin(cudaStream_t stream) const;
    // `points` starts with point `first` of the list.
    void decode(cudaStream_t stream, void *points, size_t first, size_t count) const;
    // Once the stream is done: fails if any point was bad, and names one.
    void check() const;

  private:
    Fault *fault_;
    const cuzk_device_key *key_;
    cuzk_list list_;
};

// The reverse, in place, for finite points.
void encode_points(cudaStream_t stream, cuzk_group group, void *points, size_t count);

} // namespace cuzk
