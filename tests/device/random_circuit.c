#include "device/random_circuit.h"

#include "device/suite.h"

#include <stdlib.h>

enum { HEAD, BODY, TAIL, TEMPLATES, COEFFICIENTS = 300, HEAD_INPUTS = 2, BODY_INPUTS = 1, OUTSIDE = 9 };

static uint32_t below(uint32_t bound) {
    return (uint32_t)(random_word() % bound);
}

static cuzk_ref ref_to(cuzk_ref_kind kind, uint32_t index) {
    return (uint32_t)kind << CUZK_REF_SHIFT | index;
}

static cuzk_term random_term(const cuzk_template *owner) {
    const uint32_t counts[] = {1, owner->bits, owner->wides, owner->inputs, owner->outside};
    const uint32_t draw = below(20);
    cuzk_ref_kind kind = below(owner->bits + owner->wides) < owner->bits ? CUZK_REF_BIT : CUZK_REF_WIDE;
    if (draw < CUZK_COUNT_OF(counts) && counts[draw]) kind = draw;
    return (cuzk_term){ref_to(kind, below(counts[kind])), below(below(2) ? 2 : COEFFICIENTS)};
}

static uint32_t random_row_length(uint32_t row, uint32_t usual_most) {
    if (row % 1000 == 17) return 1000 + below(500);
    return below(100) == 0 ? below(70) : below(usual_most + 1);
}

static cuzk_matrix random_matrix(const cuzk_template *owner, uint32_t usual_most) {
    cuzk_matrix matrix = {.row_start = allocate(owner->rows + 1, sizeof(uint32_t))};
    for (uint32_t row = 0; usual_most && row < owner->rows; row++)
        matrix.row_start[row + 1] = matrix.row_start[row] + random_row_length(row, usual_most);
    matrix.terms = allocate(matrix.row_start[owner->rows], sizeof(cuzk_term));
    for (uint32_t i = 0; i < matrix.row_start[owner->rows]; i++)
        matrix.terms[i] = random_term(owner);
    return matrix;
}

static cuzk_template random_template(uint32_t rows, uint32_t inputs, uint32_t outside, uint32_t bit_percent) {
    const uint32_t aux = rows + 1, bits = (uint32_t)((uint64_t)aux * bit_percent / 100);
    cuzk_template made = {.rows = rows, .inputs = inputs, .bits = bits, .wides = aux - bits, .outside = outside};
    made.matrices[CUZK_MATRIX_A] = random_matrix(&made, 4);
    made.matrices[CUZK_MATRIX_B] = random_matrix(&made, 1);
    made.matrices[CUZK_MATRIX_C] = random_matrix(&made, 0);
    made.aux_is_wide = allocate(cuzk_bitmap_words(aux), sizeof(uint64_t));
    for (uint32_t i = bits; i < aux; i++)
        cuzk_bitmap_set(made.aux_is_wide, i);
    return made;
}

static cuzk_ref earlier_variable(const cuzk_circuit *circuit, uint32_t placement_count) {
    const cuzk_placement *earlier = &circuit->placements[below(placement_count)];
    const cuzk_template *owner = &circuit->templates[earlier->template_index];
    if (owner->inputs && below(8) == 0) return ref_to(CUZK_REF_WIDE, earlier->input);
    const uint32_t aux = below(owner->bits + owner->wides);
    return aux < owner->bits ? ref_to(CUZK_REF_BIT, earlier->bit + aux)
                             : ref_to(CUZK_REF_WIDE, earlier->wide + aux - owner->bits);
}

static void place_templates(cuzk_circuit *circuit) {
    cuzk_placement next = {.input = 1, .wide = circuit->inputs};
    for (uint32_t i = 0; i < circuit->placement_count; i++) {
        next.template_index = i == 0 ? HEAD : i + 1 < circuit->placement_count ? BODY : TAIL;
        const cuzk_template *placed = &circuit->templates[next.template_index];
        circuit->placements[i] = next;
        for (uint32_t j = 0; j < placed->outside; j++)
            circuit->outside[next.outside++] = earlier_variable(circuit, i);
        next.row += placed->rows;
        next.input += placed->inputs;
        next.aux += placed->bits + placed->wides;
        next.bit += (uint32_t)cuzk_round_up(placed->bits, 64);
        next.wide += placed->wides;
    }
    circuit->aux = next.aux;
    circuit->slots[CUZK_SLOTS_BIT] = next.bit;
    circuit->slots[CUZK_SLOTS_WIDE] = next.wide;
    circuit->outside_count = next.outside;
}

size_t slot_of_variable(const cuzk_circuit *circuit, const cuzk_placement *placement, cuzk_ref variable,
                        cuzk_slot_kind *kind) {
    const uint32_t bases[] = {0, placement->bit, placement->wide, placement->input};
    const bool outside = variable >> CUZK_REF_SHIFT == CUZK_REF_OUTSIDE;
    if (outside) variable = circuit->outside[placement->outside + (variable & CUZK_REF_INDEX_MASK)];
    *kind = variable >> CUZK_REF_SHIFT == CUZK_REF_BIT ? CUZK_SLOTS_BIT : CUZK_SLOTS_WIDE;
    return (variable & CUZK_REF_INDEX_MASK) + (outside ? 0 : bases[variable >> CUZK_REF_SHIFT & 3]);
}

static void mark_slots(cuzk_density *density, size_t first, size_t count) {
    for (size_t slot = first; slot < first + count; slot++) {
        density->count += !cuzk_bitmap_get(density->bitmap, slot);
        cuzk_bitmap_set(density->bitmap, slot);
    }
}

static void find_densities(cuzk_circuit *circuit) {
    for (cuzk_query query = 0; query < CUZK_QUERIES; query++)
        for (cuzk_slot_kind kind = 0; kind < CUZK_SLOT_KINDS; kind++)
            circuit->density[query][kind].bitmap = allocate(cuzk_bitmap_words(circuit->slots[kind]), sizeof(uint64_t));
    mark_slots(&circuit->density[CUZK_QUERY_A][CUZK_SLOTS_WIDE], 0, circuit->inputs);
    for (uint32_t i = 0; i < circuit->placement_count; i++) {
        const cuzk_placement *placement = &circuit->placements[i];
        const cuzk_template *placed = &circuit->templates[placement->template_index];
        mark_slots(&circuit->density[CUZK_QUERY_L][CUZK_SLOTS_BIT], placement->bit, placed->bits);
        mark_slots(&circuit->density[CUZK_QUERY_L][CUZK_SLOTS_WIDE], placement->wide, placed->wides);
        for (cuzk_query query = CUZK_QUERY_A; query <= CUZK_QUERY_B; query++) {
            const cuzk_matrix *matrix = &placed->matrices[query == CUZK_QUERY_A ? CUZK_MATRIX_A : CUZK_MATRIX_B];
            for (uint32_t term = 0; term < matrix->row_start[placed->rows]; term++) {
                cuzk_slot_kind kind;
                const size_t slot = slot_of_variable(circuit, placement, matrix->terms[term].variable, &kind);
                mark_slots(&circuit->density[query][kind], slot, 1);
            }
        }
    }
}

/* Real coefficients are 1 and -1, powers of two of both signs, and Poseidon's constants. */
static void choose_coefficients(cuzk_circuit *circuit) {
    circuit->coefficient_count = COEFFICIENTS;
    circuit->coefficients = allocate(COEFFICIENTS, sizeof(cuzk_fr));
    for (uint32_t i = 0; i < COEFFICIENTS; i++) {
        const cuzk_fr power = cuzk_fr_pow(cuzk_fr_from_u64(2), i < 140 ? i / 2 : i + 54);
        circuit->coefficients[i] = i > 200 ? random_fr() : i % 2 ? cuzk_fr_neg(power) : power;
    }
}

cuzk_circuit *random_circuit_new(circuit_recipe recipe) {
    cuzk_circuit *circuit = allocate(1, sizeof *circuit);
    circuit->rows = recipe.rows;
    circuit->log_domain = cuzk_log2_up(recipe.rows);
    circuit->inputs = 1 + HEAD_INPUTS + recipe.copies * BODY_INPUTS;
    const uint32_t placed_rows = recipe.rows - circuit->inputs, body_rows = placed_rows / (recipe.copies + 1);
    const uint32_t head_rows = body_rows / 3, tail_rows = placed_rows - head_rows - recipe.copies * body_rows;
    circuit->template_count = TEMPLATES;
    circuit->templates = allocate(TEMPLATES, sizeof(cuzk_template));
    circuit->templates[HEAD] = random_template(head_rows, HEAD_INPUTS, 0, recipe.bit_percent);
    circuit->templates[BODY] = random_template(body_rows, BODY_INPUTS, OUTSIDE, recipe.bit_percent);
    circuit->templates[TAIL] = random_template(tail_rows, 0, OUTSIDE, recipe.bit_percent);
    circuit->placement_count = recipe.copies + 2;
    circuit->placements = allocate(circuit->placement_count, sizeof(cuzk_placement));
    circuit->outside = allocate(circuit->placement_count * OUTSIDE, sizeof(cuzk_ref));
    place_templates(circuit);
    find_densities(circuit);
    choose_coefficients(circuit);
    return circuit;
}
