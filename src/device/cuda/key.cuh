// A key on one GPU: its circuit's rows, and a prefix of each list.
#pragma once

#include "device/cuda/card.cuh"
#include "device/cuda/growing_buffer.cuh"
#include "device/cuda/rows.cuh"

extern "C" {
#include "device/feed.h"
}

#include <deque>

namespace cuzk {

// The part that every back end has, made first and ended last.
struct CommonKey : cuzk_device_key {
    CommonKey(Card &card, cuzk_image *of) {
        check(cuzk_key_begin(this, &card, of));
    }
    CommonKey(const CommonKey &) = delete;
    ~CommonKey() {
        cuzk_key_end(this);
    }
};

class Key : public CommonKey {
  public:
    Key(Card &card, cuzk_image *image, cuzk_lane lane);

    // The prefixes, as in the table of operations.
    void resize(cuzk_list list, size_t count);
    void write(cuzk_list list, size_t first, const void *points, size_t count);
    void read(cuzk_list list, size_t first, void *points, size_t count);
    void decode(cuzk_list list, size_t first, size_t count);

    template <class F> PointList<F> list(cuzk_list which) {
        return {.points = reinterpret_cast<const Affine<F> *>(point_at(which, 0)),
                .resident = cuzk_key_resident_points(this, which),
                .count = shape.points[which],
                .key = this,
                .which = which};
    }

    Card &card;
    const cuzk_lane lane;
    const cuzk_key_shape shape;
    const size_t least_workspace;
    const DeviceCircuit rows;

  private:
    char *point_at(cuzk_list list, size_t index) const {
        return buffers_[list].data() + index * cuzk_list_point_bytes(list);
    }

    std::deque<GrowingBuffer> buffers_;
};

} // namespace cuzk
