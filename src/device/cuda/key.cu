// Where a key's lists live, and how much of a card goes to the workspace.
#include "device/cuda/card.cuh"
#include "device/cuda/decode.cuh"
#include "device/cuda/prove.cuh"

#include <bitset>
#include <cstring>

namespace cuzk {
namespace {

using ListSet = std::bitset<CUZK_LISTS>;

size_t list_bytes(const cuzk_circuit &circuit, int list) {
    return cuzk_list_length(&circuit, cuzk_list(list)) * cuzk_point_bytes(cuzk_list_group(cuzk_list(list)));
}

// Lists that are read for every partition come before those that a batch reads once.
ListSet lists_that_fit(const cuzk_circuit &circuit, uint64_t room) {
    ListSet chosen;
    for (const int list : {CUZK_LIST_L_WIDES, CUZK_LIST_A_WIDES, CUZK_LIST_B_WIDES, CUZK_LIST_H, CUZK_LIST_L_BITS,
                           CUZK_LIST_A_BITS, CUZK_LIST_B_BITS}) {
        chosen[list] = list_bytes(circuit, list) <= room;
        if (chosen[list]) room -= list_bytes(circuit, list);
    }
    return chosen;
}

struct Layout {
    size_t workspace;
    ListSet in_vram;
    cuzk_footprint footprint;
};

// An ample workspace comes first, since streaming hides under the kernels only if chunks are long. Then come the
// lists, and last the room for batch-affine addition.
Layout lay_out(const Card &card, cuzk_lane lane, const cuzk_circuit &circuit, uint64_t room) {
    if (circuit.log_domain > max_log_domain)
        throw Failure{CUZK_FAIL(CUZK_ERR_INPUT, "a GPU proves at most 2^%u rows", max_log_domain)};
    const size_t rows = DeviceCircuit::vram_bytes(circuit), present = card.lanes[lane].workspace.bytes();
    const auto growth_for = [&](Scratch scratch) {
        return cuzk_max(workspace_bytes(circuit, scratch), present) - present;
    };
    if (const size_t least = rows + growth_for(Scratch::least); room < least)
        throw Failure{CUZK_FAIL(CUZK_ERR_MEMORY, "the circuit needs at least %zu MiB of VRAM, but %zu MiB are free",
                                cuzk_div_up(least, CUZK_MIB), room / CUZK_MIB)};
    size_t growth = cuzk_min(growth_for(Scratch::ample), room - rows);
    if (const size_t more = growth_for(Scratch::fastest); card.tuning.has_batch_affine() && lane == CUZK_LANE_MAIN &&
                                                          more <= room - rows &&
                                                          lists_that_fit(circuit, room - rows - more).all())
        growth = more;
    Layout layout = {present + growth, lists_that_fit(circuit, room - rows - growth), {rows, 0, growth, 0}};
    for (int list = 0; list < CUZK_LISTS; list++)
        (layout.in_vram[list] ? layout.footprint.key_vram_bytes : layout.footprint.key_host_bytes) +=
            list_bytes(circuit, list);
    return layout;
}

void grow_workspace(Lane &lane, size_t bytes) {
    if (bytes <= lane.workspace.bytes()) return;
    const auto guard = lane.take();
    if (bytes > lane.workspace.bytes()) lane.workspace.resize(bytes);
}

} // namespace

cuzk_footprint Key::plan(Card &card, const cuzk_circuit &circuit, cuzk_lane lane, uint64_t vram_room) {
    return lay_out(card, lane, circuit, vram_room).footprint;
}

Key::Key(Card &owner, const cuzk_workers &workers, const cuzk_circuit &proved, cuzk_lane own_lane, uint64_t vram_room)
    : cuzk_device_key{&owner, &proved, 0, 0}, card(owner), lane(own_lane), rows(card.account, proved),
      rows_bytes_(DeviceCircuit::vram_bytes(proved)) {
    const Layout layout = lay_out(card, lane, proved, vram_room);
    grow_workspace(card.lanes[lane], layout.workspace);
    for (int list = 0; list < CUZK_LISTS; list++) {
        const size_t bytes = list_bytes(proved, list);
        lists_[list] = layout.in_vram[list] ? Buffer(card.account, bytes) : Buffer(workers, bytes);
    }
    count_bytes();
}

void Key::count_bytes() {
    vram_bytes = rows_bytes_;
    host_bytes = 0;
    for (const Buffer &buffer : lists_)
        (buffer.in_vram() ? vram_bytes : host_bytes) += buffer.bytes();
}

void Key::write(cuzk_list list, size_t first, const void *points, size_t count) {
    const size_t point_bytes = cuzk_point_bytes(cuzk_list_group(list));
    const Buffer &buffer = lists_[list];
    if ((first + count) * point_bytes > buffer.bytes())
        throw Failure{CUZK_FAIL(CUZK_ERR_INTERNAL, "points were written past the end of a key's list")};
    if (buffer.in_vram())
        copy_now(buffer.data() + first * point_bytes, points, count * point_bytes);
    else if (count)
        std::memcpy(buffer.data() + first * point_bytes, points, count * point_bytes);
}

bool Key::decode() {
    for (int list = 0; list < CUZK_LISTS; list++)
        if (!decode_points(card.account, lists_[list], cuzk_list_group(cuzk_list(list)))) return false;
    return true;
}

void Key::move(const cuzk_workers &workers, uint64_t allowed) {
    const ListSet wanted = lists_that_fit(*circuit, allowed - cuzk_min(allowed, rows_bytes_));
    for (const bool to_vram : {false, true}) {
        for (int list = 0; list < CUZK_LISTS; list++) {
            if (wanted[list] != to_vram || lists_[list].in_vram() == to_vram) continue;
            const size_t bytes = lists_[list].bytes();
            Buffer moved = to_vram ? Buffer(card.account, bytes) : Buffer(workers, bytes);
            copy_now(moved.data(), lists_[list].data(), bytes);
            lists_[list] = std::move(moved);
            count_bytes();
        }
    }
}

} // namespace cuzk
