#include "groth16/spans.h"

#include <stdlib.h>

static uint32_t count_set(const uint64_t *bitmap, uint32_t first, uint32_t count) {
    uint32_t set = 0;
    for (uint32_t at = first, end = first + count; at < end;) {
        const uint32_t taken = (uint32_t)cuzk_min(64 - at % 64, end - at);
        set += (uint32_t)__builtin_popcountll(bitmap[at / 64] >> (at % 64) << (64 - taken));
        at += taken;
    }
    return set;
}

static uint32_t variables_of(const cuzk_circuit *circuit, const cuzk_placement *placement) {
    if (!placement) return circuit->inputs;
    const cuzk_template *shape = &circuit->templates[placement->template_index];
    return shape->bits + shape->wides;
}

/* Gives the span after the last that it fills, with `before` set. */
static cuzk_span *cut(cuzk_span *span, const cuzk_circuit *circuit, const cuzk_placement *placement, uint32_t length) {
    const uint32_t variables = variables_of(circuit, placement);
    uint32_t slot[CUZK_SLOT_KINDS] = {placement ? placement->bit : 0, placement ? placement->wide : 0};
    for (uint32_t first = 0; first < variables; first += length, span++) {
        const uint32_t count = (uint32_t)cuzk_min(length, variables - first);
        span->placement = placement;
        span->first = first;
        span->slots[CUZK_SLOTS_WIDE] =
            placement ? count_set(circuit->templates[placement->template_index].aux_is_wide, first, count) : count;
        span->slots[CUZK_SLOTS_BIT] = count - span->slots[CUZK_SLOTS_WIDE];
        for (int kind = 0; kind < CUZK_SLOT_KINDS; kind++) {
            span->slot[kind] = slot[kind];
            slot[kind] += span->slots[kind];
            for (int query = 0; query < CUZK_QUERIES; query++)
                span[1].before[query][kind] =
                    span->before[query][kind] +
                    count_set(circuit->density[query][kind].bitmap, span->slot[kind], span->slots[kind]);
        }
    }
    return span;
}

cuzk_status cuzk_spans_new(cuzk_span **spans, size_t *count, const cuzk_circuit *circuit, uint32_t length) {
    *count = cuzk_div_up(circuit->inputs, length);
    for (uint32_t i = 0; i < circuit->placement_count; i++)
        *count += cuzk_div_up(variables_of(circuit, &circuit->placements[i]), length);
    *spans = calloc(*count + 1, sizeof **spans);
    if (!*spans) return CUZK_OUT_OF_MEMORY();
    cuzk_span *next = cut(*spans, circuit, NULL, length);
    for (uint32_t i = 0; i < circuit->placement_count; i++)
        next = cut(next, circuit, &circuit->placements[i], length);
    return CUZK_OK;
}
