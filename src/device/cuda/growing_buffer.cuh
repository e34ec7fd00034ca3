// VRAM that grows and shrinks in place: a range of addresses, with memory mapped under its start.
#pragma once

#include "device/cuda/runtime.cuh"

#include <vector>

namespace cuzk {

class GrowingBuffer {
  public:
    GrowingBuffer(VramAccount &account, int ordinal, size_t capacity);
    GrowingBuffer(const GrowingBuffer &) = delete;
    ~GrowingBuffer();

    // Keeps the bytes that both sizes have. A growth that fails changes nothing. No kernel may be using the buffer.
    void resize(size_t bytes);

    char *data() const {
        return reinterpret_cast<char *>(start_);
    }

  private:
    size_t mapped_bytes() const {
        return segment_ends_.empty() ? 0 : segment_ends_.back();
    }
    cudaError_t map_to(size_t bytes);
    void unmap_to(size_t bytes);
    void shrink(size_t bytes);

    VramAccount &account_;
    const int ordinal_;
    size_t page_bytes_ = 0, reserved_bytes_ = 0, bytes_ = 0;
    uintptr_t start_ = 0;
    std::vector<size_t> segment_ends_; // a segment is mapped and unmapped as a whole
};

} // namespace cuzk
