// A sum or a transform on the caller's arrays, for tests and benchmarks. Each returns the seconds that it took.
#pragma once

#include "device/cuda/card.cuh"

namespace cuzk {

template <class F>
double msm_alone(Card &card, const cuzk_run &run, void *sum, const void *points, const cuzk_fr *scalars, size_t count);

double ntt_alone(Card &card, const cuzk_run &run, cuzk_fr *values, unsigned log_size);

} // namespace cuzk
