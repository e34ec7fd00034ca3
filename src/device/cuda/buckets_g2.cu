#include "device/cuda/buckets_impl.cuh"

namespace cuzk {

template class BucketFiller<Fp2>;
template void make_affine(cudaStream_t, Affine<Fp2> *, const Xyzz<Fp2> *, u32);
template void sum_by_bits(cudaStream_t, Jacobian<Fp2> *, Xyzz<Fp2> *, u32, u32);

} // namespace cuzk
