// A witness's quotient, and its sum over either form of key.
#pragma once

#include "device/cuda/key.cuh"

namespace cuzk {

blst_p1 sum_quotient(Key &key, const Context &context, Arena arena, const cuzk_witness &witness);

} // namespace cuzk
