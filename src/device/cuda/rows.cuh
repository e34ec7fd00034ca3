// A circuit in VRAM: the A and B matrices of its templates, and the densities of its key's lists.
#pragma once

#include "device/cuda/density.cuh"
#include "device/cuda/witness_copy.cuh"

#include <vector>

namespace cuzk {

struct DeviceTemplate {
    const u32 *row_start[2];
    const cuzk_term *terms[2];
    const u32 *long_rows; // longest first
    u32 rows, long_row_count;
};

class DeviceCircuit {
  public:
    DeviceCircuit(VramAccount &account, const cuzk_circuit &circuit, const cuzk_key_shape &shape);

    const Density &density(cuzk_query query, cuzk_slot_kind kind) const {
        return densities_[query][kind];
    }

    // Writes a and b for the whole domain; or, if `b` is null, their product.
    void evaluate(cudaStream_t stream, Fr *a, Fr *b, WitnessCopy &witness) const;

  private:
    const cuzk_circuit &circuit_;
    Buffer memory_;
    std::vector<DeviceTemplate> templates_;
    const cuzk_placement *placements_ = nullptr;
    const cuzk_ref *outside_ = nullptr;
    const Fr *coefficients_ = nullptr;
    std::vector<u32> ranks_[CUZK_QUERIES][CUZK_SLOT_KINDS];
    Density densities_[CUZK_QUERIES][CUZK_SLOT_KINDS] = {};
};

} // namespace cuzk
