/* Finds which slots have a point in each list of the key: once for a template, then shifted to its placements. */
#include "r1cs/builder_private.h"

#include <stdlib.h>

enum { REF_KINDS = CUZK_REF_OUTSIDE + 1 };

/* A set of one template's variables: a bitmap for each kind of reference. */
typedef struct {
    uint64_t *bitmaps[REF_KINDS];
    uint32_t sizes[REF_KINDS];
} variable_set;

static void add_all(variable_set *set, cuzk_ref_kind kind) {
    for (uint32_t i = 0; i < set->sizes[kind]; i++)
        cuzk_bitmap_set(set->bitmaps[kind], i);
}

static void add_used(variable_set *set, const cuzk_template *template, unsigned matrix) {
    const cuzk_matrix *m = &template->matrices[matrix];
    for (uint32_t i = 0; i < m->row_start[template->rows]; i++) {
        const cuzk_ref variable = m->terms[i].variable;
        cuzk_bitmap_set(set->bitmaps[cuzk_ref_kind_of(variable)], cuzk_ref_index(variable));
    }
}

static void merge_at(uint64_t *into, uint32_t first, const variable_set *set, cuzk_ref_kind kind) {
    const unsigned shift = first % 64;
    for (size_t i = 0; i < cuzk_bitmap_words(set->sizes[kind]); i++) {
        const uint64_t word = set->bitmaps[kind][i], spill = shift ? word >> (64 - shift) : 0;
        into[first / 64 + i] |= word << shift;
        if (spill) into[first / 64 + i + 1] |= spill;
    }
}

static void place_set(const cuzk_circuit *circuit, cuzk_query query, const cuzk_placement *placement,
                      const variable_set *set) {
    uint64_t *bits = circuit->density[query][CUZK_SLOTS_BIT].bitmap;
    uint64_t *wides = circuit->density[query][CUZK_SLOTS_WIDE].bitmap;
    merge_at(wides, 0, set, CUZK_REF_ONE);
    merge_at(bits, placement->bit, set, CUZK_REF_BIT);
    merge_at(wides, placement->wide, set, CUZK_REF_WIDE);
    merge_at(wides, placement->input, set, CUZK_REF_INPUT);
    for (uint32_t i = 0; i < set->sizes[CUZK_REF_OUTSIDE]; i++) {
        const cuzk_ref slot = circuit->outside[placement->outside + i];
        if (cuzk_bitmap_get(set->bitmaps[CUZK_REF_OUTSIDE], i))
            cuzk_bitmap_set(cuzk_ref_kind_of(slot) == CUZK_REF_BIT ? bits : wides, cuzk_ref_index(slot));
    }
}

static cuzk_status mark_template(const cuzk_circuit *circuit, cuzk_query query, uint32_t index) {
    const cuzk_template *template = &circuit->templates[index];
    variable_set set = {.sizes = {1, template->bits, template->wides, template->inputs, template->outside}};
    size_t starts[REF_KINDS + 1] = {0};
    for (unsigned kind = 0; kind < REF_KINDS; kind++)
        starts[kind + 1] = starts[kind] + cuzk_bitmap_words(set.sizes[kind]);
    uint64_t *words = calloc(starts[REF_KINDS], sizeof *words);
    if (!words) return CUZK_OUT_OF_MEMORY();
    for (unsigned kind = 0; kind < REF_KINDS; kind++)
        set.bitmaps[kind] = words + starts[kind];

    if (query == CUZK_QUERY_L) {
        add_all(&set, CUZK_REF_BIT);
        add_all(&set, CUZK_REF_WIDE);
    } else {
        add_used(&set, template, query == CUZK_QUERY_A ? CUZK_MATRIX_A : CUZK_MATRIX_B);
    }
    for (uint32_t p = 0; p < circuit->placement_count; p++)
        if (circuit->placements[p].template_index == index) place_set(circuit, query, &circuit->placements[p], &set);
    free(words);
    return CUZK_OK;
}

static cuzk_status find_query(cuzk_circuit *circuit, cuzk_query query) {
    cuzk_density *density = circuit->density[query];
    for (unsigned kind = 0; kind < CUZK_SLOT_KINDS; kind++) {
        density[kind].bitmap = calloc(cuzk_bitmap_words(circuit->slots[kind]) + 1, sizeof(uint64_t));
        if (!density[kind].bitmap) return CUZK_OUT_OF_MEMORY();
    }
    for (uint32_t t = 0; t < circuit->template_count; t++)
        CUZK_TRY(mark_template(circuit, query, t));
    for (uint32_t i = 0; query == CUZK_QUERY_A && i < circuit->inputs; i++)
        cuzk_bitmap_set(density[CUZK_SLOTS_WIDE].bitmap, i);
    for (unsigned kind = 0; kind < CUZK_SLOT_KINDS; kind++)
        for (size_t i = 0; i < cuzk_bitmap_words(circuit->slots[kind]); i++)
            density[kind].count += (uint32_t)__builtin_popcountll(density[kind].bitmap[i]);
    return CUZK_OK;
}

cuzk_status cuzk_circuit_find_density(cuzk_circuit *circuit) {
    for (unsigned query = 0; query < CUZK_QUERIES; query++)
        CUZK_TRY(find_query(circuit, (cuzk_query)query));
    return CUZK_OK;
}
