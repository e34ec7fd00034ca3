// Butterflies over G1, as in the table of operations.
#pragma once

#include "device/cuda/card.cuh"

namespace cuzk {

void butterflies(Card &card, const cuzk_run &run, const cuzk_butterflies &job);

} // namespace cuzk
