// One GPU, and a key on it.
#pragma once

#include "device/cuda/generator.cuh"
#include "device/cuda/ntt.cuh"
#include "device/cuda/rows.cuh"
#include "device/cuda/workspace.cuh"

#include <array>

namespace cuzk {

struct Lane {
    Lane(VramAccount &account, bool urgent)
        : stream(urgent), copies(urgent), workspace([&account](size_t bytes) { return Buffer(account, bytes); }) {}

    // Whoever waits keeps the turnstile, so that a stream of operations cannot starve a key that needs more workspace.
    std::unique_lock<std::mutex> take() {
        const std::lock_guard<std::mutex> waiting(turnstile);
        return std::unique_lock<std::mutex>(busy);
    }

    std::mutex turnstile, busy;
    Stream stream, copies;
    Workspace<Buffer> workspace;
};

struct Card : cuzk_device {
    Card(const cuzk_device &description, const Tuning &chosen, uint64_t context_bytes)
        : cuzk_device(description), account{vram_bytes, {context_bytes}}, tuning(chosen) {}

    VramAccount account;
    const Tuning tuning;
    Lane lanes[CUZK_LANES] = {Lane(account, false), Lane(account, true)};
    Transforms transforms{account, lanes[CUZK_LANE_MAIN].stream};
    Generator generator{account};
};

// Holds a lane for one operation. However that ends, the lane has stopped reading the caller's memory.
class Operation {
  public:
    Operation(Card &card, cuzk_lane lane, const cuzk_run &run)
        : lane_(card.lanes[lane]), guard_(lane_.take()), context{lane_.stream, lane_.copies, run, card.tuning} {}
    ~Operation() {
        cudaStreamSynchronize(lane_.stream);
        cudaStreamSynchronize(lane_.copies);
    }
    Arena workspace(size_t least_bytes) const {
        return Arena(lane_.workspace.at_least(least_bytes));
    }

  private:
    Lane &lane_;
    std::unique_lock<std::mutex> guard_;

  public:
    const Context context;
};

class Key : public cuzk_device_key {
  public:
    static cuzk_footprint plan(Card &card, const cuzk_circuit &circuit, cuzk_lane lane, uint64_t vram_room);
    Key(Card &card, const cuzk_workers &workers, const cuzk_circuit &circuit, cuzk_lane lane, uint64_t vram_room);

    void write(cuzk_list list, size_t first, const void *points, size_t count);
    bool decode();
    void move(const cuzk_workers &workers, uint64_t vram_bytes);

    template <class F> PointList<F> list(cuzk_list which) const {
        const Buffer &buffer = lists_[which];
        return {reinterpret_cast<const Affine<F> *>(buffer.data()), buffer.bytes() / sizeof(Affine<F>),
                buffer.in_vram()};
    }

    Card &card;
    const cuzk_lane lane;
    const DeviceCircuit rows;

  private:
    void count_bytes();

    const size_t rows_bytes_;
    std::array<Buffer, CUZK_LISTS> lists_;
};

} // namespace cuzk
