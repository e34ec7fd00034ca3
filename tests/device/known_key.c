#include "device/known_key.h"

#include "device/random_circuit.h"
#include "groth16/lagrange.h"
#include "r1cs/offsets.h"

#include <stdlib.h>
#include <string.h>

static cuzk_fr choose_logarithm(const known_key *known, cuzk_list list, size_t i) {
    const cuzk_fr *earlier = known->logarithms[list];
    if (list == CUZK_LIST_H) return i ? cuzk_fr_mul(earlier[i - 1], known->tau) : CUZK_FR_ONE;
    if (i % 37 == 1) return earlier[i - 1];
    if (i % 37 == 3) return cuzk_fr_neg(earlier[i - 1]);
    return i % 101 == 5 ? CUZK_FR_ZERO : random_fr();
}

known_key *known_key_new(const char *name, cuzk_circuit *circuit, size_t witness_count) {
    known_key *known = allocate(1, sizeof *known);
    *known = (known_key){.name = name, .circuit = circuit, .tau = random_fr(), .witness_count = witness_count};
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        const size_t length = cuzk_list_length(circuit, list);
        known->logarithms[list] = allocate(length, sizeof(cuzk_fr));
        for (size_t i = 0; i < length; i++)
            known->logarithms[list][i] = choose_logarithm(known, list, i);
        if (list == CUZK_LIST_H && circuit->offsets) {
            const cuzk_lagrange basis = cuzk_lagrange_at(known->tau, circuit->log_domain);
            cuzk_lagrange_values(&basis, known->logarithms[list], 0, length);
        }
        known->points[list] = multiples_of_generator(cuzk_list_group(list), known->logarithms[list], length);
    }
    for (size_t i = 0; i < witness_count; i++)
        known->witnesses[i] = cuzk_witness_at(circuit, allocate(cuzk_witness_bytes(circuit), 1));
    return known;
}

void known_key_free(known_key *known) {
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        free(known->logarithms[list]);
        free(known->points[list]);
    }
    for (size_t i = 0; i < known->witness_count; i++)
        free(known->witnesses[i].wides);
    cuzk_circuit_free(known->circuit);
    free(known);
}

enum { PADDED, UNIFORM, PAIRED, EMPTY };

static cuzk_fr invent_wide(size_t which, const cuzk_fr *earlier, size_t slot, size_t slots) {
    const size_t period = slots / 40 + 1;
    if (which == UNIFORM && slot > 1) return earlier[1];
    if (which == PADDED && slot >= period && 3 * slot > 2 * slots) return earlier[slot - period];
    if (which == PAIRED && slot % 3 == 2) return earlier[slot - 1];
    return slot % 8 == 0 ? edge_scalar(random_word() % NAMED_EDGE_SCALARS) : random_fr();
}

void known_key_invent_witnesses(known_key *known) {
    const cuzk_circuit *circuit = known->circuit;
    const uint64_t *used_bits = circuit->density[CUZK_QUERY_L][CUZK_SLOTS_BIT].bitmap;
    for (size_t i = 0; i < known->witness_count; i++) {
        const cuzk_witness *witness = &known->witnesses[i];
        witness->wides[0] = CUZK_FR_ONE;
        if (i == EMPTY) continue;
        for (size_t word = 0; word < circuit->slots[CUZK_SLOTS_BIT] / 64; word++)
            witness->bits[word] = used_bits[word] & (i == UNIFORM ? UINT64_MAX : random_word());
        for (size_t slot = 1; slot < circuit->slots[CUZK_SLOTS_WIDE]; slot++)
            witness->wides[slot] = invent_wide(i, witness->wides, slot, circuit->slots[CUZK_SLOTS_WIDE]);
    }
}

static cuzk_fr times_variable(cuzk_fr factor, const cuzk_witness *witness, cuzk_slot_kind kind, size_t slot) {
    if (kind == CUZK_SLOTS_WIDE) return cuzk_fr_mul(factor, witness->wides[slot]);
    return cuzk_bitmap_get(witness->bits, slot) ? factor : CUZK_FR_ZERO;
}

static cuzk_fr query_sum(const known_key *known, const cuzk_witness *witness, cuzk_query query) {
    cuzk_fr sum = CUZK_FR_ZERO;
    for (cuzk_slot_kind kind = 0; kind < CUZK_SLOT_KINDS; kind++) {
        const cuzk_fr *logarithm = known->logarithms[cuzk_list_of(query, kind)];
        for (size_t slot = 0; slot < known->circuit->slots[kind]; slot++)
            if (cuzk_bitmap_get(known->circuit->density[query][kind].bitmap, slot))
                sum = cuzk_fr_add(sum, times_variable(*logarithm++, witness, kind, slot));
    }
    return sum;
}

/* For f of degree below n, f(tau) = (tau^n - 1) / n times the sum of f(x) x / (tau - x) over the domain. These are
 * those sums for a, b and c, over one denominator. */
typedef struct {
    cuzk_fr numerators[CUZK_MATRICES], denominator;
    cuzk_fr x, root, tau;
    bool derived;
    cuzk_fr c_slope; /* for a derived key: the sum of c(x) x / (tau - x)^2 */
    uint64_t nonzero_rows;
} lagrange_sums;

static void add_row(lagrange_sums *sums, cuzk_fr a, cuzk_fr b) {
    const cuzk_fr values[] = {a, b, cuzk_fr_mul(a, b)};
    const cuzk_fr pole = cuzk_fr_sub(sums->tau, sums->x), weight = cuzk_fr_mul(sums->x, sums->denominator);
    for (size_t i = 0; i < CUZK_MATRICES; i++)
        sums->numerators[i] = cuzk_fr_add(cuzk_fr_mul(sums->numerators[i], pole), cuzk_fr_mul(values[i], weight));
    if (sums->derived) {
        const cuzk_fr over_square = cuzk_fr_inverse(cuzk_fr_mul(pole, pole));
        sums->c_slope =
            cuzk_fr_add(sums->c_slope, cuzk_fr_mul(cuzk_fr_mul(values[CUZK_MATRIX_C], sums->x), over_square));
    }
    sums->nonzero_rows += !cuzk_fr_is_zero(a) || !cuzk_fr_is_zero(b);
    sums->denominator = cuzk_fr_mul(sums->denominator, pole);
    sums->x = cuzk_fr_mul(sums->x, sums->root);
}

static cuzk_fr row_value(const cuzk_circuit *circuit, const cuzk_witness *witness, const cuzk_placement *placement,
                         unsigned side, uint32_t row) {
    const cuzk_matrix *matrix = &circuit->templates[placement->template_index].matrices[side];
    const int offset =
        circuit->offsets ? (int8_t)circuit->offsets->of_template[placement->template_index][row].of[side] : 0;
    cuzk_fr sum = cuzk_fr_from_u64((uint64_t)abs(offset));
    if (offset > 0) sum = cuzk_fr_neg(sum);
    for (uint32_t i = matrix->row_start[row]; i < matrix->row_start[row + 1]; i++) {
        cuzk_slot_kind kind;
        const size_t slot = slot_of_variable(circuit, placement, matrix->terms[i].variable, &kind);
        const cuzk_fr coefficient = circuit->coefficients[matrix->terms[i].coefficient];
        sum = cuzk_fr_add(sum, times_variable(coefficient, witness, kind, slot));
    }
    return sum;
}

/* h(tau) = (a(tau) b(tau) - c(tau)) / (tau^n - 1), with no transform. A derived key's scalars are the values of n h(X)
 * + X c'(X). */
static cuzk_fr quotient_at_tau(known_key *known, size_t index) {
    const cuzk_witness *witness = &known->witnesses[index];
    const cuzk_circuit *circuit = known->circuit;
    lagrange_sums sums = {
        .denominator = CUZK_FR_ONE, .x = CUZK_FR_ONE, .tau = known->tau, .derived = circuit->offsets != NULL};
    sums.root = cuzk_fr_root_of_unity(circuit->log_domain);
    for (uint32_t i = 0; i < circuit->placement_count; i++) {
        const cuzk_placement *placement = &circuit->placements[i];
        const cuzk_template *placed = &circuit->templates[placement->template_index];
        for (uint32_t row = 0; row < placed->rows; row++)
            add_row(&sums, row_value(circuit, witness, placement, CUZK_MATRIX_A, row),
                    row_value(circuit, witness, placement, CUZK_MATRIX_B, row));
    }
    for (uint32_t input = 0; input < circuit->inputs; input++)
        add_row(&sums, witness->wides[input], CUZK_FR_ZERO);
    const uint64_t size = (uint64_t)1 << circuit->log_domain;
    const cuzk_fr vanishing = cuzk_fr_sub(cuzk_fr_pow(known->tau, size), CUZK_FR_ONE);
    const cuzk_fr scale =
        cuzk_fr_mul(vanishing, cuzk_fr_inverse(cuzk_fr_mul(cuzk_fr_from_u64(size), sums.denominator)));
    const cuzk_fr a = cuzk_fr_mul(sums.numerators[CUZK_MATRIX_A], scale);
    const cuzk_fr b = cuzk_fr_mul(sums.numerators[CUZK_MATRIX_B], scale);
    const cuzk_fr c = cuzk_fr_mul(sums.numerators[CUZK_MATRIX_C], scale);
    const cuzk_fr h = cuzk_fr_mul(cuzk_fr_sub(cuzk_fr_mul(a, b), c), cuzk_fr_inverse(vanishing));
    known->zero_rows[index] = size - sums.nonzero_rows;
    if (!sums.derived) return h;
    const cuzk_fr n = cuzk_fr_from_u64(size);
    const cuzk_fr from_vanishing = cuzk_fr_mul(cuzk_fr_mul(n, c), cuzk_fr_add(CUZK_FR_ONE, cuzk_fr_inverse(vanishing)));
    const cuzk_fr from_poles =
        cuzk_fr_mul(cuzk_fr_mul(known->tau, sums.c_slope), cuzk_fr_mul(vanishing, cuzk_fr_inverse(n)));
    return cuzk_fr_add(cuzk_fr_mul(n, h), cuzk_fr_sub(from_vanishing, from_poles));
}

static cuzk_status find_sums(void *context, size_t index) {
    known_key *known = context;
    if (index < QUOTIENT_WITNESSES) known->quotient_sums[index] = quotient_at_tau(known, index);
    for (cuzk_query query = 0; query < CUZK_QUERIES; query++)
        known->witness_sums[index][query] = query_sum(known, &known->witnesses[index], query);
    return CUZK_OK;
}

void known_key_find_sums(known_key *known) {
    assert_ok(cuzk_parallel(&suite.run.workers, known->witness_count, find_sums, known));
}

typedef struct {
    const known_key *known;
    cuzk_device_key *key;
} key_writer;

enum { PARTS = 3 };

/* The parts of a list go last first, on any threads. */
static cuzk_status write_part(void *context, size_t index) {
    const key_writer *writer = context;
    const cuzk_list list = (cuzk_list)(index / PARTS);
    const size_t part = PARTS - 1 - index % PARTS, length = cuzk_list_length(writer->known->circuit, list);
    const size_t first = length * part / PARTS, count = length * (part + 1) / PARTS - first;
    const uint8_t *points = writer->known->points[list];
    return cuzk_key_write(writer->key, list, first, points + first * cuzk_point_bytes(cuzk_list_group(list)), count);
}

cuzk_needs needs_on(const cuzk_device *device, const cuzk_circuit *circuit) {
    const cuzk_key_shape shape = cuzk_key_shape_of(circuit);
    return cuzk_needs_of(&shape, 1, device->backend, device->batch_affine);
}

/* RAM first gets room for everything, so that the same order of calls serves both directions. */
static cuzk_status move(cuzk_device_key *key, unsigned vram_percent) {
    const cuzk_list_bytes none = {0}, all = needs_on(key->device, key->circuit).lists;
    cuzk_list_bytes in_vram;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++)
        in_vram.of[list] = all.of[list] * vram_percent / 100;
    CUZK_TRY(cuzk_image_resize(key->image, key->device, &suite.run.workers, &none, &all));
    CUZK_TRY(cuzk_key_resize(key, &in_vram));
    CUZK_TRY(cuzk_key_fill(key, &suite.run));
    return cuzk_image_resize(key->image, key->device, &suite.run.workers, &in_vram, &all);
}

bool known_key_move(cuzk_device_key *key, unsigned vram_percent) {
    return expect_ok(move(key, vram_percent)) && expect(cuzk_key_is_whole(key), "points were lost");
}

cuzk_device_key *known_key_load(const known_key *known, cuzk_device *device, cuzk_lane lane, unsigned vram_percent,
                                cuzk_workspace_size workspace) {
    begin_case("loading %s with %u%% in VRAM", known->name, vram_percent);
    const uint64_t workspace_bytes = needs_on(device, known->circuit).workspace_vram_bytes[workspace];
    cuzk_image *image = NULL;
    key_writer writer = {.known = known};
    cuzk_status status = device->ops->workspace_resize(device, lane, workspace_bytes);
    if (status == CUZK_OK) status = cuzk_image_new(&image, device, known->circuit, NULL);
    if (status == CUZK_OK) status = device->ops->key_new(device, &writer.key, image, lane);
    cuzk_image_release(image);
    if (status == CUZK_OK) status = move(writer.key, vram_percent);
    if (status == CUZK_OK) status = cuzk_parallel(&suite.run.workers, CUZK_LISTS * PARTS, write_part, &writer);
    if (!expect_ok(status)) {
        device->ops->key_free(writer.key);
        return NULL;
    }
    expect(!cuzk_key_is_whole(writer.key), "it counts as whole before its commit");
    cuzk_key_commit(writer.key);
    expect(cuzk_key_is_whole(writer.key) && cuzk_key_is_filled(writer.key), "its commit left it short");
    return writer.key;
}

void check_quotient_sum(const known_key *known, cuzk_device_key *key, const cuzk_run *run, size_t witness,
                        const char *situation) {
    blst_p1 sum;
    memset(&sum, 0x05, sizeof sum);
    const cuzk_status status = key->device->ops->quotient_sum(key, run, &sum, &known->witnesses[witness]);
    begin_case("quotient_sum of %s, witness %zu, %s", known->name, witness, situation);
    if (expect_ok(status)) expect_multiple("H", CUZK_G1, &sum, known->quotient_sums[witness]);
}

static void expect_witness_sums(const known_key *known, const cuzk_witness_sums *sums, size_t first, size_t count,
                                const char *situation) {
    bool right = true;
    for (size_t i = 0; right && i < count; i++) {
        begin_case("sums of %s, witness %zu in a batch of %zu, %s", known->name, first + i, count, situation);
        const cuzk_fr *want = known->witness_sums[first + i];
        right &= expect_multiple("L", CUZK_G1, &sums[i].l, want[CUZK_QUERY_L]);
        right &= expect_multiple("A", CUZK_G1, &sums[i].a, want[CUZK_QUERY_A]);
        right &= expect_multiple("B", CUZK_G2, &sums[i].b, want[CUZK_QUERY_B]);
    }
}

void check_witness_sums(const known_key *known, cuzk_device_key *key, const cuzk_run *run, size_t first, size_t count,
                        const char *situation) {
    cuzk_witness_sums sums[CUZK_MAX_BATCH];
    memset(sums, 0x05, sizeof sums);
    const cuzk_status status = key->device->ops->witness_sums(key, run, sums, known->witnesses + first, count);
    begin_case("witness_sums of %s, a batch of %zu, %s", known->name, count, situation);
    if (expect_ok(status)) expect_witness_sums(known, sums, first, count, situation);
}

void check_all_sums(const known_key *known, cuzk_device_key *key, const cuzk_run *run, size_t count,
                    const char *situation) {
    blst_p1 quotients[CUZK_MAX_BATCH];
    cuzk_witness_sums sums[CUZK_MAX_BATCH];
    memset(sums, 0x05, sizeof sums);
    const cuzk_status status = key->device->ops->all_sums(key, run, quotients, sums, known->witnesses, count);
    begin_case("all_sums of %s, a batch of %zu, %s", known->name, count, situation);
    if (!expect_ok(status)) return;
    for (size_t i = 0; i < cuzk_min(count, QUOTIENT_WITNESSES); i++)
        expect_multiple("H", CUZK_G1, &quotients[i], known->quotient_sums[i]);
    expect_witness_sums(known, sums, 0, count, situation);
}
