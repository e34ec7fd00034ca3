#include "r1cs/circuit.h"

#include "base/numbers.h"
#include "r1cs/offsets.h"
#include "r1cs/refs.h"
#include "r1cs/tape.h"

#include <stdlib.h>
#include <string.h>

/* The last placement whose field at this offset is at most `value`. */
static uint32_t last_starting_by(const cuzk_circuit *circuit, size_t field, uint32_t value) {
    uint32_t low = 0, high = circuit->placement_count;
    while (high - low > 1) {
        const uint32_t middle = low + (high - low) / 2;
        uint32_t start;
        memcpy(&start, (const char *)&circuit->placements[middle] + field, sizeof start);
        *(start <= value ? &low : &high) = middle;
    }
    return low;
}

uint32_t cuzk_slot_owner(const cuzk_circuit *circuit, cuzk_ref slot) {
    const bool bit = cuzk_ref_kind_of(slot) == CUZK_REF_BIT;
    return last_starting_by(circuit, bit ? offsetof(cuzk_placement, bit) : offsetof(cuzk_placement, wide),
                            cuzk_ref_index(slot));
}

uint32_t cuzk_row_owner(const cuzk_circuit *circuit, uint32_t row) {
    return last_starting_by(circuit, offsetof(cuzk_placement, row), row);
}

static size_t template_bytes(const cuzk_template *template) {
    size_t bytes = sizeof *template + cuzk_bitmap_words(template->bits + template->wides) * sizeof(uint64_t);
    for (unsigned m = 0; m < CUZK_MATRICES; m++)
        bytes += (template->rows + 1) * sizeof(uint32_t) +
                 template->matrices[m].row_start[template->rows] * sizeof(cuzk_term);
    return bytes + template->tape->length * sizeof(uint32_t) + template->tape->label_bytes;
}

size_t cuzk_circuit_bytes(const cuzk_circuit *circuit) {
    size_t bytes = sizeof *circuit + circuit->placement_count * sizeof(cuzk_placement) +
                   circuit->outside_count * sizeof(cuzk_ref) + circuit->coefficient_count * sizeof(cuzk_fr);
    for (unsigned kind = 0; kind < CUZK_SLOT_KINDS; kind++)
        bytes += CUZK_QUERIES * cuzk_bitmap_words(circuit->slots[kind]) * sizeof(uint64_t);
    for (uint32_t t = 0; t < circuit->template_count; t++)
        bytes += template_bytes(&circuit->templates[t]);
    return bytes;
}

static void template_free(cuzk_template *template) {
    for (unsigned m = 0; m < CUZK_MATRICES; m++) {
        free(template->matrices[m].row_start);
        free(template->matrices[m].terms);
    }
    free(template->aux_is_wide);
    if (!template->tape) return;
    free(template->tape->code);
    free(template->tape->labels);
    free(template->tape);
}

static void free_derived_parts(cuzk_circuit *circuit) {
    for (uint32_t t = 0; t < circuit->template_count; t++)
        free(circuit->offsets->of_template[t]);
    free((void *)circuit->offsets->of_template);
    free(circuit->offsets);
    free(circuit->density[CUZK_QUERY_L][CUZK_SLOTS_WIDE].bitmap);
}

static void free_stock_parts(cuzk_circuit *circuit) {
    for (uint32_t t = 0; t < circuit->template_count; t++)
        template_free(&circuit->templates[t]);
    for (unsigned query = 0; query < CUZK_QUERIES; query++)
        for (unsigned kind = 0; kind < CUZK_SLOT_KINDS; kind++)
            free(circuit->density[query][kind].bitmap);
    free(circuit->templates);
    free(circuit->placements);
    free(circuit->outside);
    free(circuit->coefficients);
}

void cuzk_circuit_free(cuzk_circuit *circuit) {
    if (circuit) (circuit->offsets ? free_derived_parts : free_stock_parts)(circuit);
    free(circuit);
}
