/* Sums the rows' points by variable, a placement at a time. The device multiplies a batch of them by their terms'
 * coefficients, while the threads add up the batch before. */
#include "base/aside.h"
#include "base/pages.h"
#include "groth16/derive/private.h"
#include "r1cs/refs.h"

enum {
    TASK_POINTS = 512,
    READ_POINTS = 1 << 14,
    SUMS_TOGETHER = 4, /* which fill whole cache lines */
};

typedef struct {
    const blst_p1_affine *point;
    uint32_t sum;
    uint16_t task; /* the only one that adds to that sum */
    bool negative;
} addend;

typedef struct {
    addend *addends; /* as many as a tile has points */
    const cuzk_tile *products;
    size_t addend_count, product_count;
} batch;

typedef struct {
    cuzk_deriver *job;
    const cuzk_placement *placement;
    const cuzk_template *shape;
    uint64_t start; /* of its run of sums */
    blst_p1 *sums;
    unsigned matrix;
    blst_p1_affine *row_points; /* for that matrix */
    cuzk_fr minus_one;
    unsigned tasks;
    batch filling, adding;
    size_t next_row, next_term; /* to go into a batch */
} folding;

static uint32_t sum_of(const folding *fold, cuzk_ref variable, uint32_t row) {
    const cuzk_template *shape = fold->shape;
    const uint32_t own = shape->bits + shape->wides;
    const uint32_t starts[] = {[CUZK_REF_BIT] = 0,
                               [CUZK_REF_WIDE] = shape->bits,
                               [CUZK_REF_INPUT] = own,
                               [CUZK_REF_OUTSIDE] = own + shape->inputs,
                               [CUZK_REF_ONE] = own + shape->inputs + shape->outside + row % CUZK_CONSTANT_SUMS};
    return starts[cuzk_ref_kind_of(variable)] + cuzk_ref_index(variable);
}

static cuzk_status add_share(void *context, size_t task) {
    const folding *fold = context;
    const batch adding = fold->adding;
    blst_p1 *sums = fold->sums;
    for (const addend *each = adding.addends; each < adding.addends + adding.addend_count; each++) {
        if (each->task != task) continue;
        blst_p1_affine point = *each->point;
        blst_p1 *sum = &sums[each->sum];
        blst_fp_cneg(&point.y, &point.y, each->negative);
        if (blst_p1_is_inf(sum))
            blst_p1_from_affine(sum, &point);
        else
            blst_p1_add_or_double_affine(sum, sum, &point);
    }
    return CUZK_OK;
}

static cuzk_status add_batch(void *context) {
    const folding *fold = context;
    return cuzk_parallel(&fold->job->run->workers, fold->tasks, add_share, context);
}

static void queue_term(folding *fold, cuzk_ref variable, cuzk_fr coefficient) {
    batch *filling = &fold->filling;
    const uint32_t sum = sum_of(fold, variable, (uint32_t)fold->next_row);
    addend *next = &filling->addends[filling->addend_count++];
    *next = (addend){&fold->row_points[fold->next_row], sum, (uint16_t)(sum / SUMS_TOGETHER % fold->tasks),
                     cuzk_fr_equal(coefficient, fold->minus_one)};
    if (next->negative || cuzk_fr_equal(coefficient, CUZK_FR_ONE)) return;
    blst_p1_affine *product = &filling->products->points[filling->product_count];
    filling->products->weights[filling->product_count++] = coefficient;
    *product = *next->point;
    next->point = product;
}

/* The product of the two offsets is counted through both sets of cross points, so a row of A ends by taking it off. */
static cuzk_status fill_batch(folding *fold) {
    const cuzk_deriver *job = fold->job;
    const cuzk_offsets *offsets = job->circuit->offsets;
    const cuzk_row_offset *row_offsets = offsets->of_template[fold->placement->template_index];
    const cuzk_matrix *rows = &fold->shape->matrices[fold->matrix];
    batch *filling = &fold->filling;
    filling->addend_count = filling->product_count = 0;
    while (fold->next_row < fold->shape->rows && filling->addend_count < job->tile_points) {
        if (fold->next_term < rows->row_start[fold->next_row + 1]) {
            const cuzk_term term = rows->terms[fold->next_term++];
            queue_term(fold, term.variable, job->circuit->coefficients[term.coefficient]);
            continue;
        }
        const uint8_t code = row_offsets[fold->next_row].of[CUZK_MATRIX_A];
        if (fold->matrix == CUZK_MATRIX_A && code) queue_term(fold, CUZK_ONE, cuzk_fr_neg(offsets->values[code]));
        fold->next_row++;
    }
    const cuzk_butterflies products = {
        .points = filling->products->points, .weights = filling->products->weights, .columns = filling->product_count};
    return job->device->ops->butterflies(job->device, job->run, &products);
}

static cuzk_status read_row_points(void *context, size_t task) {
    const folding *fold = context;
    const size_t first = task * READ_POINTS;
    return cuzk_array_read(fold->job, fold->row_points + first, CUZK_ARRAY_FOR_A + fold->matrix,
                           fold->placement->row + first, cuzk_min(READ_POINTS, fold->shape->rows - first));
}

static cuzk_status fold_matrix(folding *fold) {
    const size_t reads = cuzk_div_up(fold->shape->rows, READ_POINTS);
    CUZK_TRY(cuzk_parallel(&fold->job->run->workers, reads, read_row_points, fold));
    fold->next_row = fold->next_term = 0;
    CUZK_TRY(fill_batch(fold));
    while (fold->filling.addend_count) {
        const batch added = fold->adding;
        fold->adding = fold->filling;
        fold->filling = added;
        cuzk_aside aside;
        CUZK_TRY(cuzk_aside_start(&aside, add_batch, fold));
        CUZK_TRY(cuzk_aside_join(&aside, fill_batch(fold)));
    }
    return CUZK_OK;
}

static cuzk_status store_sums(void *context, size_t task) {
    const folding *fold = context;
    const size_t first = task * TASK_POINTS, count = cuzk_min(TASK_POINTS, cuzk_fold_sums(fold->shape) - first);
    blst_p1_affine points[TASK_POINTS];
    blst_p1s_to_affine(points, (const blst_p1 *const[]){fold->sums + first, NULL}, count);
    return cuzk_array_write(fold->job, points, CUZK_ARRAY_SUMS, fold->start + first, count);
}

static unsigned first_matrix(const cuzk_circuit *circuit) {
    return circuit->offsets->any ? CUZK_MATRIX_A : CUZK_MATRIX_C;
}

static cuzk_status fold_placement(void *context, size_t index) {
    cuzk_deriver *job = context;
    const cuzk_placement *placement = &job->circuit->placements[index];
    const cuzk_template *shape = &job->circuit->templates[placement->template_index];
    const size_t sums = cuzk_fold_sums(shape);
    const size_t bytes =
        sums * sizeof(blst_p1) + shape->rows * sizeof(blst_p1_affine) + 2 * job->tile_points * sizeof(addend);
    folding fold = {.job = job,
                    .placement = placement,
                    .shape = shape,
                    .start = cuzk_fold_start(job->circuit, index),
                    .sums = cuzk_pages_alloc(bytes),
                    .minus_one = cuzk_fr_neg(CUZK_FR_ONE),
                    .tasks = (unsigned)cuzk_min(cuzk_workers_count(&job->run->workers), UINT16_MAX)};
    if (!fold.sums) return CUZK_OUT_OF_MEMORY();
    fold.row_points = (void *)(fold.sums + sums);
    addend *addends = (void *)(fold.row_points + shape->rows);
    fold.filling = (batch){.addends = addends, .products = &job->tiles[0]};
    fold.adding = (batch){.addends = addends + job->tile_points, .products = &job->tiles[1]};
    cuzk_status status = CUZK_OK;
    for (fold.matrix = first_matrix(job->circuit); fold.matrix < CUZK_MATRICES && status == CUZK_OK; fold.matrix++)
        status = fold_matrix(&fold);
    if (status == CUZK_OK)
        status = cuzk_parallel(&job->run->workers, cuzk_div_up(sums, TASK_POINTS), store_sums, &fold);
    cuzk_pages_free(fold.sums, bytes);
    return status;
}

/* Each input has a last row of its own, with a term in A. */
static cuzk_status fold_input_rows(void *context, size_t last_run) {
    const cuzk_deriver *job = context;
    const cuzk_circuit *circuit = job->circuit;
    for (uint32_t i = 0; i < circuit->inputs; i++) {
        blst_p1_affine point;
        CUZK_TRY(cuzk_array_read(job, &point, CUZK_ARRAY_FOR_A, circuit->rows - circuit->inputs + i, 1));
        CUZK_TRY(cuzk_array_write(job, &point, CUZK_ARRAY_SUMS, last_run + i, 1));
    }
    return CUZK_OK;
}

uint64_t cuzk_fold_start(const cuzk_circuit *circuit, size_t placement) {
    uint64_t start = 0;
    for (size_t i = 0; i < placement; i++)
        start += cuzk_fold_sums(&circuit->templates[circuit->placements[i].template_index]);
    return start;
}

/* A term takes the threads about as long as a multiplication takes a GPU. */
cuzk_status cuzk_derive_fold(cuzk_deriver *job) {
    const cuzk_circuit *circuit = job->circuit;
    for (size_t i = 0; i < circuit->placement_count; i++) {
        const cuzk_template *shape = &circuit->templates[circuit->placements[i].template_index];
        uint64_t terms = 0;
        for (unsigned matrix = first_matrix(circuit); matrix < CUZK_MATRICES; matrix++)
            terms += shape->matrices[matrix].row_start[shape->rows];
        CUZK_TRY(cuzk_derive_step(job, 1 + terms, fold_placement, job, i));
    }
    if (!circuit->offsets->any) return CUZK_OK;
    return cuzk_derive_step(job, 1, fold_input_rows, job, cuzk_fold_start(circuit, circuit->placement_count));
}
