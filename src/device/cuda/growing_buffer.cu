#include "device/cuda/growing_buffer.cuh"

#include <cuda.h>

namespace cuzk {
namespace {

constexpr size_t segment_bytes = 64 * CUZK_MIB;

// Only the driver's interface maps memory. The runtime finds its functions, so the program starts without a driver.
template <class Function> Function *from_driver(const char *name) {
    void *function = nullptr;
#if CUDART_VERSION >= 12050
    check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault), "asking the driver");
#else
    check(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault), "asking the driver");
#endif
    if (!function) throw Failure{CUZK_FAIL(CUZK_ERR_DEVICE, "the NVIDIA driver lacks %s", name)};
    return reinterpret_cast<Function *>(function);
}

#define FROM_DRIVER(name) from_driver<decltype(name)>(#name)

struct Driver {
    decltype(&cuMemGetAllocationGranularity) page_bytes = FROM_DRIVER(cuMemGetAllocationGranularity);
    decltype(&cuMemAddressReserve) reserve = FROM_DRIVER(cuMemAddressReserve);
    decltype(&cuMemAddressFree) unreserve = FROM_DRIVER(cuMemAddressFree);
    decltype(&cuMemCreate) create = FROM_DRIVER(cuMemCreate);
    decltype(&cuMemRelease) release = FROM_DRIVER(cuMemRelease);
    decltype(&cuMemMap) map = FROM_DRIVER(cuMemMap);
    decltype(&cuMemUnmap) unmap = FROM_DRIVER(cuMemUnmap);
    decltype(&cuMemSetAccess) set_access = FROM_DRIVER(cuMemSetAccess);
};

const Driver &driver() {
    static const Driver functions;
    return functions;
}

// The runtime numbers its errors as the driver does.
cudaError_t as_runtime_error(CUresult result) {
    return static_cast<cudaError_t>(result);
}

CUmemAllocationProp vram_of(int ordinal) {
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = ordinal;
    return properties;
}

CUresult map_segment(int ordinal, CUdeviceptr start, size_t bytes) {
    const CUmemAllocationProp properties = vram_of(ordinal);
    CUmemGenericAllocationHandle memory;
    CUresult result = driver().create(&memory, bytes, &properties, 0);
    if (result != CUDA_SUCCESS) return result;
    result = driver().map(start, bytes, 0, memory, 0);
    driver().release(memory); // the mapping keeps it
    if (result != CUDA_SUCCESS) return result;
    const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    result = driver().set_access(start, bytes, &access, 1);
    if (result != CUDA_SUCCESS) driver().unmap(start, bytes);
    return result;
}

} // namespace

GrowingBuffer::GrowingBuffer(VramAccount &account, int ordinal, size_t capacity)
    : account_(account), ordinal_(ordinal) {
    const CUmemAllocationProp properties = vram_of(ordinal);
    check(as_runtime_error(driver().page_bytes(&page_bytes_, &properties, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED)),
          "asking for the size of a page");
    reserved_bytes_ = cuzk_round_up(cuzk_max(capacity, 1), page_bytes_);
    CUdeviceptr start;
    check(as_runtime_error(driver().reserve(&start, reserved_bytes_, 0, 0, 0)), "reserving addresses");
    start_ = start;
}

GrowingBuffer::~GrowingBuffer() {
    unmap_to(0);
    account_.used -= bytes_;
    driver().unreserve(start_, reserved_bytes_);
}

cudaError_t GrowingBuffer::map_to(size_t bytes) {
    const size_t before = mapped_bytes(), wanted = cuzk_round_up(bytes, page_bytes_);
    while (mapped_bytes() < wanted) {
        const size_t length = cuzk_min(segment_bytes, wanted - mapped_bytes());
        if (const CUresult result = map_segment(ordinal_, start_ + mapped_bytes(), length); result != CUDA_SUCCESS) {
            unmap_to(before);
            return as_runtime_error(result);
        }
        segment_ends_.push_back(mapped_bytes() + length);
    }
    return cudaSuccess;
}

// Drops every segment that ends past `bytes`.
void GrowingBuffer::unmap_to(size_t bytes) {
    while (mapped_bytes() > bytes) {
        const size_t end = mapped_bytes();
        segment_ends_.pop_back();
        driver().unmap(start_ + mapped_bytes(), end - mapped_bytes());
    }
}

// A segment that the new end cuts is replaced by a shorter one. Its bytes wait in host memory, as the card may be full.
void GrowingBuffer::shrink(size_t bytes) {
    size_t kept = 0;
    for (const size_t end : segment_ends_)
        if (end <= cuzk_round_up(bytes, page_bytes_)) kept = end;
    std::vector<char> cut(bytes - cuzk_min(kept, bytes));
    copy_now(cut.data(), data() + kept, cut.size());
    unmap_to(kept);
    account_.used -= std::exchange(bytes_, bytes) - bytes;
    check(map_to(bytes), "allocating VRAM");
    copy_now(data() + kept, cut.data(), cut.size());
}

void GrowingBuffer::resize(size_t bytes) {
    if (bytes < bytes_) return shrink(bytes);
    account_.take(bytes - bytes_, [&] { return map_to(bytes); });
    bytes_ = bytes;
}

} // namespace cuzk
