// The operations of a proof, as in the table of operations.
#pragma once

#include "device/cuda/key.cuh"

namespace cuzk {

blst_p1 quotient_sum(Key &key, const cuzk_run &run, const cuzk_witness &witness);
void witness_sums(Key &key, const cuzk_run &run, cuzk_witness_sums *sums, const cuzk_witness *witnesses, size_t count);
void all_sums(Key &key, const cuzk_run &run, blst_p1 *quotient_sums, cuzk_witness_sums *sums,
              const cuzk_witness *witnesses, size_t count);

} // namespace cuzk
