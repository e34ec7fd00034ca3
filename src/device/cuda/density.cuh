// Which slots of a witness have a point in a list: a bitmap, and for each word the number of set bits before it.
#pragma once

#include "device/cuda/runtime.cuh"

#include <algorithm>

namespace cuzk {

// Adjacent slots, from a multiple of 64 on: the piece of a witness that is on the card.
struct SlotRange {
    u32 first, count;
};

struct Density {
    const u64 *bitmap;
    const u32 *ranks, *host_ranks;
    u32 words, slots;

    __device__ u32 slot_of(u32 point) const {
        u32 word = 0;
        for (u32 end = words; end - word > 1;) {
            const u32 middle = (word + end) / 2;
            if (ranks[middle] <= point)
                word = middle;
            else
                end = middle;
        }
        const u64 present = bitmap[word];
        u32 bit = 0;
        for (u32 step = 32, earlier = point - ranks[word]; step; step /= 2)
            if (static_cast<u32>(__popcll(present << (64 - bit - step))) <= earlier) bit += step;
        return 64 * word + bit;
    }

    // Visits the slots of `count` points from `first` on, in ranges of at most `most_words` words.
    template <class Visit> void for_each_range(u32 first, u32 count, size_t most_words, Visit visit) const {
        const auto words_up_to = [&](u32 point) -> size_t {
            return std::upper_bound(host_ranks, host_ranks + words, point) - host_ranks;
        };
        const size_t end = words_up_to(first + count - 1);
        for (size_t word = words_up_to(first) - 1; word < end; word += most_words) {
            const size_t end_slot = cuzk_min(64 * cuzk_min(word + most_words, end), slots);
            visit(SlotRange{static_cast<u32>(64 * word), static_cast<u32>(end_slot - 64 * word)});
        }
    }
};

} // namespace cuzk
