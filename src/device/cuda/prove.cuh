// The two operations of a proof, and the workspace that they need.
#pragma once

#include "device/cuda/card.cuh"
#include "device/cuda/msm.cuh"

namespace cuzk {

size_t workspace_bytes(const cuzk_circuit &circuit, Scratch scratch);

blst_p1 quotient_sum(const Key &key, const cuzk_run &run, const cuzk_witness &witness);
void witness_sums(const Key &key, const cuzk_run &run, cuzk_witness_sums *sums, const cuzk_witness *witnesses,
                  size_t count);

} // namespace cuzk
