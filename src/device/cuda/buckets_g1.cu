#include "device/cuda/buckets_impl.cuh"

namespace cuzk {

template class BucketFiller<Fp>;
template void make_affine(cudaStream_t, Affine<Fp> *, const Xyzz<Fp> *, u32);
template void sum_by_bits(cudaStream_t, Jacobian<Fp> *, Xyzz<Fp> *, u32, u32);

} // namespace cuzk
