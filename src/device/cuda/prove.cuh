// The two operations of a proof, and the workspace that they need.
#pragma once

#include "device/cuda/card.cuh"

namespace cuzk {

size_t least_workspace(const cuzk_circuit &circuit);
size_t ample_workspace(const cuzk_circuit &circuit);

blst_p1 quotient_sum(const Key &key, const cuzk_run &run, const cuzk_witness &witness);
void witness_sums(const Key &key, const cuzk_run &run, cuzk_witness_sums *sums, const cuzk_witness *witnesses,
                  size_t count);

} // namespace cuzk
