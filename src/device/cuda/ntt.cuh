// Number-theoretic transforms in place. Values are in natural order and coefficients in bit-reversed order.
#pragma once

#include "device/cuda/math/fr.cuh"
#include "device/cuda/runtime.cuh"

#include <cstring>

namespace cuzk {

constexpr unsigned max_log_domain = 27;

inline Fr to_device(cuzk_fr value) {
    Fr words;
    std::memcpy(&words, &value, sizeof words);
    return words;
}

// For n points: the powers of the n-th root of unity, or the odd powers of the 2n-th, where X^n = -1.
enum class Domain { roots, coset };

// Work that rides on a transform, to save a trip through memory.
struct Fused {
    const Fr *times = nullptr; // the input is first multiplied by this, point by point
    const Fr *minus = nullptr; // this times `factor` is taken from the output
    Fr factor = {};
};

// What the values of f on the roots are replaced by.
enum class Change {
    to_coset,      // n times its values on the coset
    to_derivative, // n / 2^32 times the values of X f'(X) on the roots
};

class Transforms {
  public:
    Transforms(VramAccount &account, const Stream &stream);

    // Values to n times the coefficients.
    void interpolate(cudaStream_t stream, Fr *data, unsigned log_size, Domain domain, const Fused &fused = {}) const;
    // Coefficients to the values on the roots.
    void evaluate(cudaStream_t stream, Fr *data, unsigned log_size) const;
    // One and then the other, with a trip through memory less.
    void change(cudaStream_t stream, Fr *data, unsigned log_size, Change change) const;

  private:
    Buffer roots_;
};

} // namespace cuzk
