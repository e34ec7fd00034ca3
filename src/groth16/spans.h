/* A key file lists variables by number, and a device by kind and slot. A span is a run of variables that is contiguous
 * in both, which makes it the unit of work for whatever goes from one order to the other. */
#ifndef CUZK_GROTH16_SPANS_H
#define CUZK_GROTH16_SPANS_H

#include "base/numbers.h"
#include "base/status.h"
#include "r1cs/circuit.h"

typedef struct {
    const cuzk_placement *placement;                        /* null for a run of inputs */
    uint32_t first;                                         /* among the placement's auxiliaries, or the inputs */
    uint32_t slot[CUZK_SLOT_KINDS], slots[CUZK_SLOT_KINDS]; /* the first of each kind, and how many */
    uint32_t before[CUZK_QUERIES][CUZK_SLOT_KINDS];         /* how many points of each list precede it */
} cuzk_span;

/* Cuts the inputs, then each placement's auxiliaries, into spans of at most `length` variables. One more span follows
 * the `count`, and is empty. The caller frees the array. */
cuzk_status cuzk_spans_new(cuzk_span **spans, size_t *count, const cuzk_circuit *circuit, uint32_t length);

static inline uint32_t cuzk_span_variables(const cuzk_span *span) {
    return span->slots[CUZK_SLOTS_BIT] + span->slots[CUZK_SLOTS_WIDE];
}

/* How many points it has in one list. */
static inline uint32_t cuzk_span_points(const cuzk_span *span, cuzk_query query, cuzk_slot_kind kind) {
    return span[1].before[query][kind] - span->before[query][kind];
}

/* Where its points start in the query's section of a file. */
static inline uint32_t cuzk_span_position(const cuzk_span *span, cuzk_query query) {
    return span->before[query][CUZK_SLOTS_BIT] + span->before[query][CUZK_SLOTS_WIDE];
}

/* Goes through a span's points of one query in file order. */
typedef struct {
    const cuzk_density *density;
    const uint64_t *is_wide; /* null for inputs */
    uint32_t variable, slot[CUZK_SLOT_KINDS];
} cuzk_span_walk;

static inline cuzk_span_walk cuzk_span_walk_start(const cuzk_circuit *circuit, const cuzk_span *span,
                                                  cuzk_query query) {
    const uint64_t *is_wide = span->placement ? circuit->templates[span->placement->template_index].aux_is_wide : NULL;
    return (cuzk_span_walk){circuit->density[query], is_wide, span->first, {span->slot[0], span->slot[1]}};
}

/* The list that the next point is in. The span must have one more. */
static inline cuzk_slot_kind cuzk_span_walk_next(cuzk_span_walk *walk) {
    for (;;) {
        const bool wide = !walk->is_wide || cuzk_bitmap_get(walk->is_wide, walk->variable++);
        const cuzk_slot_kind kind = wide ? CUZK_SLOTS_WIDE : CUZK_SLOTS_BIT;
        if (cuzk_bitmap_get(walk->density[kind].bitmap, walk->slot[kind]++)) return kind;
    }
}

#endif
