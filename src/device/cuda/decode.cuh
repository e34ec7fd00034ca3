// Points from the encoding of a key file: each coordinate is 48 big-endian bytes, and in G2 the part with i is first.
#pragma once

#include "device/cuda/runtime.cuh"

namespace cuzk {

// Converts a whole list in place. False if any of it is not an uncompressed point on its curve.
bool decode_points(VramAccount &account, const Buffer &list, cuzk_group group);

} // namespace cuzk
