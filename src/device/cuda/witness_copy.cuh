// A witness as the rows read it on the card: all its bits, the wides that placements share, and as many of their own
// wides as there is room for.
#pragma once

#include "device/cuda/math/fr.cuh"
#include "device/cuda/runtime.cuh"

namespace cuzk {

class WitnessCopy {
  public:
    // Takes what it needs of the arena, or all of it.
    WitnessCopy(const Context &context, Arena arena, const cuzk_circuit &circuit, const cuzk_key_shape &shape,
                const cuzk_witness &witness);

    // Whether a placement's own wides are on the card.
    bool has(const cuzk_placement &placement) const;
    // If they are not, extends the piece, or else starts a new one with them. Work queued after it sees them.
    void bring(const cuzk_placement &placement);

    u64 *const bits;
    Fr *const inputs, *const outside; // `outside` has the value of each wide in circuit.outside
    Fr *piece;
    u32 piece_first = 0, piece_end = 0; // slots

  private:
    const Context &context_;
    const cuzk_circuit &circuit_;
    const cuzk_fr *wides_;
    size_t capacity_;
};

} // namespace cuzk
