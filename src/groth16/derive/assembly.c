/* Writes the key's file from the work file: G as it is, and the stock key's L with all that was folded into it. */
#include "groth16/derive/private.h"
#include "groth16/spans.h"
#include "r1cs/refs.h"

#include <stdlib.h>

enum { TASK_POINTS = 512 };

/* Part of a variable's sum that is not from its own placement's run: any of an input's, and what later placements add.
 */
typedef struct {
    cuzk_ref slot;
    blst_p1_affine point;
} extra;

typedef struct {
    const cuzk_deriver *job;
    cuzk_draft *file;
    cuzk_span *spans;
    extra *extras; /* by slot */
    size_t extra_count;
} assembly;

static cuzk_status copy_row_points(void *context, size_t task) {
    const assembly *all = context;
    const cuzk_circuit *circuit = all->job->circuit;
    const size_t first = task * TASK_POINTS, count = cuzk_min(TASK_POINTS, circuit->rows - first);
    blst_p1_affine points[TASK_POINTS];
    CUZK_TRY(cuzk_array_read(all->job, points, CUZK_ARRAY_G, first, count));
    return cuzk_derived_write(all->file, circuit, CUZK_LIST_H, first, points, count);
}

static cuzk_status take_extra(assembly *all, cuzk_ref slot, uint64_t place) {
    extra *next = &all->extras[all->extra_count++];
    next->slot = slot;
    return cuzk_array_read(all->job, &next->point, CUZK_ARRAY_SUMS, place, 1);
}

static cuzk_status take_extras_of(assembly *all, size_t index) {
    const cuzk_circuit *circuit = all->job->circuit;
    const cuzk_placement *placement = &circuit->placements[index];
    const cuzk_template *shape = &circuit->templates[placement->template_index];
    uint64_t place = cuzk_fold_start(circuit, index) + shape->bits + shape->wides;
    for (uint32_t i = 0; i < shape->inputs; i++)
        CUZK_TRY(take_extra(all, cuzk_ref_make(CUZK_REF_WIDE, placement->input + i), place++));
    for (uint32_t i = 0; i < shape->outside; i++)
        CUZK_TRY(take_extra(all, circuit->outside[placement->outside + i], place++));
    for (uint32_t i = 0; i < CUZK_CONSTANT_SUMS; i++)
        CUZK_TRY(take_extra(all, cuzk_ref_make(CUZK_REF_WIDE, 0), place++));
    return CUZK_OK;
}

static int compare_extras(const void *left, const void *right) {
    const cuzk_ref a = ((const extra *)left)->slot, b = ((const extra *)right)->slot;
    return (a > b) - (a < b);
}

static cuzk_status take_extras(assembly *all) {
    const cuzk_circuit *circuit = all->job->circuit;
    const size_t most =
        2 * (size_t)circuit->inputs + circuit->outside_count + (size_t)circuit->placement_count * CUZK_CONSTANT_SUMS;
    all->extras = calloc(most, sizeof *all->extras);
    if (!all->extras) return CUZK_OUT_OF_MEMORY();
    for (size_t i = 0; i < circuit->placement_count; i++)
        CUZK_TRY(take_extras_of(all, i));
    const uint64_t last_run = cuzk_fold_start(circuit, circuit->placement_count);
    for (uint32_t i = 0; circuit->offsets->any && i < circuit->inputs; i++)
        CUZK_TRY(take_extra(all, cuzk_ref_make(CUZK_REF_WIDE, i), last_run + i));
    qsort(all->extras, all->extra_count, sizeof *all->extras, compare_extras);
    return CUZK_OK;
}

static void add_extras(const assembly *all, blst_p1 *sum, cuzk_ref slot) {
    size_t low = 0;
    for (size_t high = all->extra_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (all->extras[middle].slot < slot)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < all->extra_count && all->extras[low].slot == slot; low++)
        blst_p1_add_or_double_affine(sum, sum, &all->extras[low].point);
}

/* Starts each sum of a span's auxiliaries of one kind: its point in `stock`, and its own placement's part. */
static cuzk_status start_sums(const assembly *all, blst_p1 *sums, const cuzk_span *span, cuzk_slot_kind kind,
                              const blst_p1_affine *stock) {
    const cuzk_circuit *circuit = all->job->circuit;
    const cuzk_placement *placement = span->placement;
    const cuzk_template *shape = &circuit->templates[placement->template_index];
    const bool wide = kind == CUZK_SLOTS_WIDE;
    const uint64_t within =
        wide ? shape->bits + (span->slot[kind] - placement->wide) : span->slot[kind] - placement->bit;
    blst_p1_affine folded[TASK_POINTS];
    CUZK_TRY(cuzk_array_read(all->job, folded, CUZK_ARRAY_SUMS,
                             cuzk_fold_start(circuit, (size_t)(placement - circuit->placements)) + within,
                             span->slots[kind]));
    for (uint32_t i = 0, taken = 0; i < cuzk_span_variables(span); i++) {
        if (cuzk_bitmap_get(shape->aux_is_wide, span->first + i) != wide) continue;
        blst_p1_from_affine(&sums[taken], &stock[i]);
        blst_p1_add_or_double_affine(&sums[taken], &sums[taken], &folded[taken]);
        taken++;
    }
    return CUZK_OK;
}

/* L has a point for every auxiliary, but only for some inputs. */
static cuzk_status write_list(const assembly *all, const cuzk_span *span, cuzk_slot_kind kind,
                              const blst_p1_affine *stock) {
    const cuzk_circuit *circuit = all->job->circuit;
    blst_p1 sums[TASK_POINTS] = {0};
    blst_p1_affine points[TASK_POINTS];
    if (span->placement) CUZK_TRY(start_sums(all, sums, span, kind, stock));
    size_t count = 0;
    for (uint32_t slot = span->slot[kind]; slot < span->slot[kind] + span->slots[kind]; slot++)
        if (cuzk_bitmap_get(circuit->density[CUZK_QUERY_L][kind].bitmap, slot))
            add_extras(all, &sums[count++], cuzk_ref_make(kind == CUZK_SLOTS_BIT ? CUZK_REF_BIT : CUZK_REF_WIDE, slot));
    if (!count) return CUZK_OK;
    blst_p1s_to_affine(points, (const blst_p1 *const[]){sums, NULL}, count);
    return cuzk_derived_write(all->file, circuit, cuzk_list_of(CUZK_QUERY_L, kind), span->before[CUZK_QUERY_L][kind],
                              points, count);
}

static cuzk_status write_span(void *context, size_t index) {
    const assembly *all = context;
    const cuzk_span *span = &all->spans[index];
    blst_p1_affine stock[TASK_POINTS];
    if (span->placement)
        CUZK_TRY(cuzk_derive_read_stock(all->job, stock, CUZK_SECTION_L, span->placement->aux + span->first,
                                        cuzk_span_variables(span)));
    CUZK_TRY(write_list(all, span, CUZK_SLOTS_BIT, stock));
    return write_list(all, span, CUZK_SLOTS_WIDE, stock);
}

cuzk_status cuzk_derive_assemble(const cuzk_deriver *job, cuzk_draft *file) {
    const cuzk_workers *workers = &job->run->workers;
    assembly all = {.job = job, .file = file};
    size_t spans = 0;
    cuzk_status status = take_extras(&all);
    if (status == CUZK_OK) status = cuzk_spans_new(&all.spans, &spans, job->circuit, TASK_POINTS);
    if (status == CUZK_OK)
        status = cuzk_parallel(workers, cuzk_div_up(job->circuit->rows, TASK_POINTS), copy_row_points, &all);
    if (status == CUZK_OK) status = cuzk_parallel(workers, spans, write_span, &all);
    if (status == CUZK_OK) status = cuzk_derived_write_header(file, job->circuit, job->derivation->vk);
    free(all.spans);
    free(all.extras);
    return status;
}
