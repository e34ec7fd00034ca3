#include "device/cuda/key.cuh"

#include "device/cuda/decode.cuh"

namespace cuzk {
namespace {

cuzk_key_shape checked_shape(const cuzk_circuit &circuit) {
    if (circuit.log_domain > max_log_domain)
        throw Failure{CUZK_FAIL(CUZK_ERR_INPUT, "a GPU proves at most 2^%u rows", max_log_domain)};
    return cuzk_key_shape_of(&circuit);
}

} // namespace

Key::Key(Card &owner, cuzk_image *of, cuzk_lane own_lane)
    : CommonKey(owner, of), card(owner), lane(own_lane), shape(checked_shape(*circuit)),
      least_workspace(cuzk_needs_of(&shape, 1, CUZK_BACKEND_CUDA, false).workspace_vram_bytes[CUZK_WORKSPACE_LEAST]),
      rows(card.account, *circuit, shape) {
    for (int list = 0; list < CUZK_LISTS; list++)
        buffers_.emplace_back(card.account, card.ordinal, shape.points[list] * cuzk_list_point_bytes(cuzk_list(list)));
}

void Key::resize(cuzk_list list, size_t count) {
    card.generator.drop_tables();
    buffers_[list].resize(count * cuzk_list_point_bytes(list));
}

void Key::write(cuzk_list list, size_t first, const void *points, size_t count) {
    copy_now(point_at(list, first), points, count * cuzk_list_point_bytes(list));
}

void Key::read(cuzk_list list, size_t first, void *points, size_t count) {
    if (cuzk_key_is_encoded(this))
        encode_points(cudaStreamPerThread, cuzk_list_group(list), point_at(list, first), count);
    copy_now(points, point_at(list, first), count * cuzk_list_point_bytes(list));
}

void Key::decode(cuzk_list list, size_t first, size_t count) {
    const std::lock_guard<std::mutex> guard(card.decoding);
    Arena arena(card.decoder_memory);
    const Decoder decoder(arena, this, list);
    decoder.begin(cudaStreamPerThread);
    decoder.decode(cudaStreamPerThread, point_at(list, first), first, count);
    decoder.check(); // its copy is on that stream too
}

} // namespace cuzk
