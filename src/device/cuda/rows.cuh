// A circuit in VRAM: the A and B matrices of its templates, and the densities of its key's lists.
#pragma once

#include "device/cuda/density.cuh"
#include "device/cuda/witness_copy.cuh"

extern "C" {
#include "r1cs/offsets.h"
}

#include <vector>

namespace cuzk {

struct DeviceTemplate {
    const u32 *row_start[2];
    const cuzk_term *terms[2];
    const u32 *long_rows;           // longest first
    const cuzk_row_offset *offsets; // null for a stock key
    u32 rows, long_row_count;
};

// What an evaluation leaves in its arrays. A derived key's a and b are less their offsets.
enum class RowOutput {
    both,    // x = a and y = b, over the whole domain; with a stock key and a z, also z = a b
    product, // for a stock key: x = a b, likewise; there is no y
    crossed, // for a derived key: y = x b + a y, for the rows alone
};

class DeviceCircuit {
  public:
    DeviceCircuit(VramAccount &account, const cuzk_circuit &circuit, const cuzk_key_shape &shape);

    const Density &density(cuzk_query query, cuzk_slot_kind kind) const {
        return densities_[query][kind];
    }

    void evaluate(cudaStream_t stream, RowOutput output, Fr *x, Fr *y, WitnessCopy &witness, Fr *z = nullptr) const;

  private:
    const cuzk_circuit &circuit_;
    Buffer memory_;
    std::vector<DeviceTemplate> templates_;
    const cuzk_placement *placements_ = nullptr;
    const cuzk_ref *outside_ = nullptr;
    const Fr *coefficients_ = nullptr, *offset_values_ = nullptr;
    std::vector<u32> ranks_[CUZK_QUERIES][CUZK_SLOT_KINDS];
    Density densities_[CUZK_QUERIES][CUZK_SLOT_KINDS] = {};
};

} // namespace cuzk
