#include "r1cs/shape.h"

#include "base/numbers.h"
#include "r1cs/refs.h"

#include <inttypes.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>

static cuzk_fr point(char name, uint64_t seed) {
    char text[24];
    const int length = snprintf(text, sizeof text, "%c%" PRIu64, name, seed);
    uint8_t digest[SHA256_DIGEST_LENGTH];
    return cuzk_fr_from_digest(SHA256((const uint8_t *)text, (size_t)length, digest));
}

static void write_fingerprint(cuzk_fingerprint *fingerprint, cuzk_fr value) {
    uint64_t limbs[4];
    blst_uint64_from_fr(limbs, &value);
    for (size_t i = 0; i < 4; i++)
        snprintf(fingerprint->hex + 16 * i, 17, "%016" PRIx64, limbs[3 - i]);
}

static void add_product(cuzk_fr *sum, cuzk_fr a, cuzk_fr b) {
    *sum = cuzk_fr_add(*sum, cuzk_fr_mul(a, b));
}

typedef struct {
    const cuzk_circuit *circuit;
    cuzk_fr x, u, y;
    cuzk_fr **powers; /* for each template, x^(number within it) of its bits and then of its wides */
    cuzk_fr sums[CUZK_MATRICES];
} evaluation;

static cuzk_status find_powers(void *context, size_t index) {
    const evaluation *e = context;
    const cuzk_template *template = &e->circuit->templates[index];
    const size_t count = (size_t)template->bits + template->wides;
    if (!(e->powers[index] = malloc((count + 1) * sizeof(cuzk_fr)))) return CUZK_OUT_OF_MEMORY();
    cuzk_fr *next[2] = {e->powers[index], e->powers[index] + template->bits}, power = CUZK_FR_ONE;
    for (size_t i = 0; i < count; i++) {
        *next[cuzk_bitmap_get(template->aux_is_wide, i)]++ = power;
        blst_fr_mul(&power, &power, &e->x);
    }
    return CUZK_OK;
}

/* x^(the auxiliary's number in the circuit) */
static cuzk_fr slot_power(const evaluation *e, cuzk_ref slot) {
    const cuzk_placement *owner = &e->circuit->placements[cuzk_slot_owner(e->circuit, slot)];
    const uint32_t bits = e->circuit->templates[owner->template_index].bits, index = cuzk_ref_index(slot);
    const uint32_t within = cuzk_ref_kind_of(slot) == CUZK_REF_BIT ? index - owner->bit : bits + index - owner->wide;
    return cuzk_fr_mul(cuzk_fr_pow(e->x, owner->aux), e->powers[owner->template_index][within]);
}

/* A template's fingerprint as if placed first, split by what a placement scales each part with. */
typedef struct {
    cuzk_fr constant, inputs, aux;
    cuzk_fr outside[]; /* without the variables' powers */
} template_sums;

static void sum_template(template_sums *sums, const evaluation *e, uint32_t index, unsigned matrix) {
    const cuzk_template *template = &e->circuit->templates[index];
    const cuzk_matrix *m = &template->matrices[matrix];
    cuzk_fr weight = CUZK_FR_ONE;
    for (uint32_t row = 0; row < template->rows; row++) {
        cuzk_fr aux = CUZK_FR_ZERO;
        for (const cuzk_term *term = m->terms + m->row_start[row]; term < m->terms + m->row_start[row + 1]; term++) {
            const cuzk_fr coefficient = e->circuit->coefficients[term->coefficient];
            const cuzk_ref_kind kind = cuzk_ref_kind_of(term->variable);
            const uint32_t i = cuzk_ref_index(term->variable);
            if (kind == CUZK_REF_BIT || kind == CUZK_REF_WIDE) {
                const cuzk_fr *power = &e->powers[index][kind == CUZK_REF_BIT ? i : template->bits + i];
                if (term->coefficient == CUZK_COEFFICIENT_ONE)
                    blst_fr_add(&aux, &aux, power);
                else
                    add_product(&aux, coefficient, *power);
            } else if (kind == CUZK_REF_INPUT) {
                add_product(&sums->inputs, cuzk_fr_mul(coefficient, cuzk_fr_pow(e->u, i)), weight);
            } else {
                add_product(kind == CUZK_REF_ONE ? &sums->constant : &sums->outside[i], coefficient, weight);
            }
        }
        add_product(&sums->aux, aux, weight);
        blst_fr_mul(&weight, &weight, &e->y);
    }
}

static cuzk_fr place_sums(const evaluation *e, const cuzk_placement *placement, const template_sums *sums) {
    cuzk_fr sum = sums->constant;
    add_product(&sum, sums->inputs, cuzk_fr_pow(e->u, placement->input));
    add_product(&sum, sums->aux, cuzk_fr_pow(e->x, placement->aux));
    for (uint32_t i = 0; i < e->circuit->templates[placement->template_index].outside; i++)
        add_product(&sum, sums->outside[i], slot_power(e, e->circuit->outside[placement->outside + i]));
    return cuzk_fr_mul(sum, cuzk_fr_pow(e->y, placement->row));
}

static cuzk_status sum_matrix(void *context, size_t matrix) {
    evaluation *e = context;
    const cuzk_circuit *circuit = e->circuit;
    cuzk_fr *total = &e->sums[matrix];
    for (uint32_t t = 0; t < circuit->template_count; t++) {
        template_sums *sums = calloc(1, sizeof *sums + circuit->templates[t].outside * sizeof(cuzk_fr));
        if (!sums) return CUZK_OUT_OF_MEMORY();
        sum_template(sums, e, t, (unsigned)matrix);
        for (uint32_t p = 0; p < circuit->placement_count; p++)
            if (circuit->placements[p].template_index == t)
                *total = cuzk_fr_add(*total, place_sums(e, &circuit->placements[p], sums));
        free(sums);
    }
    for (uint32_t i = 0; matrix == CUZK_MATRIX_A && i < circuit->inputs; i++)
        add_product(total, cuzk_fr_pow(e->u, i), cuzk_fr_pow(e->y, circuit->rows - circuit->inputs + i));
    return CUZK_OK;
}

static void count_variables(cuzk_shape *shape, const cuzk_circuit *circuit) {
    const cuzk_density *a = circuit->density[CUZK_QUERY_A], *b = circuit->density[CUZK_QUERY_B];
    *shape = (cuzk_shape){.rows = circuit->rows, .inputs = circuit->inputs, .aux = circuit->aux};
    for (uint32_t i = 0; i < circuit->inputs; i++)
        shape->b_inputs += cuzk_bitmap_get(b[CUZK_SLOTS_WIDE].bitmap, i);
    shape->a_aux = a[CUZK_SLOTS_BIT].count + a[CUZK_SLOTS_WIDE].count - circuit->inputs;
    shape->b_aux = b[CUZK_SLOTS_BIT].count + b[CUZK_SLOTS_WIDE].count - shape->b_inputs;
}

cuzk_status cuzk_circuit_shape(const cuzk_workers *workers, cuzk_shape *shape, const cuzk_circuit *circuit,
                               uint64_t seed) {
    evaluation e = {.circuit = circuit, .x = point('x', seed), .u = point('u', seed), .y = point('y', seed)};
    if (!(e.powers = calloc(circuit->template_count, sizeof(cuzk_fr *)))) return CUZK_OUT_OF_MEMORY();
    cuzk_status status = cuzk_parallel(workers, circuit->template_count, find_powers, &e);
    if (status == CUZK_OK) status = cuzk_parallel(workers, CUZK_MATRICES, sum_matrix, &e);
    for (uint32_t t = 0; t < circuit->template_count; t++)
        free(e.powers[t]);
    free(e.powers);
    count_variables(shape, circuit);
    for (unsigned m = 0; m < CUZK_MATRICES; m++)
        write_fingerprint(&shape->fingerprints[m], e.sums[m]);
    return status;
}

typedef struct {
    const cuzk_circuit *circuit;
    const cuzk_witness *witness;
    cuzk_fr x;
    cuzk_fr *sums; /* one for each placement */
} aux_evaluation;

static cuzk_status sum_aux(void *context, size_t index) {
    const aux_evaluation *e = context;
    const cuzk_placement *placement = &e->circuit->placements[index];
    const cuzk_template *template = &e->circuit->templates[placement->template_index];
    uint32_t bit = placement->bit + template->bits, wide = placement->wide + template->wides;
    cuzk_fr sum = CUZK_FR_ZERO;
    for (uint32_t i = template->bits + template->wides; i--;) {
        blst_fr_mul(&sum, &sum, &e->x);
        if (cuzk_bitmap_get(template->aux_is_wide, i))
            blst_fr_add(&sum, &sum, &e->witness->wides[--wide]);
        else if (cuzk_bitmap_get(e->witness->bits, --bit))
            blst_fr_add(&sum, &sum, &CUZK_FR_ONE);
    }
    e->sums[index] = cuzk_fr_mul(sum, cuzk_fr_pow(e->x, placement->aux));
    return CUZK_OK;
}

cuzk_status cuzk_aux_fingerprint(const cuzk_workers *workers, cuzk_fingerprint *fingerprint,
                                 const cuzk_circuit *circuit, const cuzk_witness *witness) {
    aux_evaluation e = {circuit, witness, point('x', 0), calloc(circuit->placement_count, sizeof(cuzk_fr))};
    if (!e.sums) return CUZK_OUT_OF_MEMORY();
    const cuzk_status status = cuzk_parallel(workers, circuit->placement_count, sum_aux, &e);
    cuzk_fr total = CUZK_FR_ZERO;
    for (uint32_t p = 0; p < circuit->placement_count; p++)
        total = cuzk_fr_add(total, e.sums[p]);
    free(e.sums);
    write_fingerprint(fingerprint, total);
    return status;
}
