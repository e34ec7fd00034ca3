// A lane's scratch memory. It knows nothing of CUDA, so that tests can give it a card that fails when they say.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <utility>

namespace cuzk {

// A Block owns memory, and has bytes(). Only the lane's holder calls anything here but bytes().
template <class Block> class Workspace {
  public:
    // `allocate` throws if the card has no room.
    explicit Workspace(std::function<Block(size_t)> allocate) : allocate_(std::move(allocate)) {}

    size_t bytes() const {
        return bytes_;
    }

    // The old block goes first, since a small card cannot hold both. So another program can take its memory, and a
    // failure may leave the lane with nothing. The size that it had is still wanted then.
    void resize(size_t bytes) {
        try {
            replace(bytes);
        } catch (...) {
            try_replace(wanted_);
            throw;
        }
        wanted_ = bytes;
    }

    // For an operation that needs `least` bytes. If they are missing it takes the wanted size, or else just those.
    const Block &at_least(size_t least) {
        if (bytes_ >= least) return block_;
        if (wanted_ > least && try_replace(wanted_)) return block_;
        try {
            replace(least);
        } catch (...) {
            try_replace(wanted_);
            throw;
        }
        return block_;
    }

  private:
    void replace(size_t bytes) {
        if (bytes == bytes_) return;
        block_ = Block();
        bytes_ = 0;
        if (bytes) block_ = allocate_(bytes);
        bytes_ = bytes;
    }

    bool try_replace(size_t bytes) {
        try {
            replace(bytes);
            return true;
        } catch (...) {
            return false;
        }
    }

    std::function<Block(size_t)> allocate_;
    Block block_;
    std::atomic<size_t> bytes_{0};
    size_t wanted_ = 0;
};

} // namespace cuzk
