/* Sums the rows' points by variable, a placement at a time. The device multiplies them by their terms' coefficients,
 * and the threads add. */
#include "base/pages.h"
#include "groth16/derive/private.h"
#include "r1cs/refs.h"

/* About so many terms cost as much as one multiplication, since most coefficients are 1 or short. */
enum { TERMS_PER_MULTIPLICATION = 3, STORE_POINTS = 512 };

typedef struct {
    const blst_p1_affine *point;
    uint32_t sum;
    bool negative;
} addend;

typedef struct {
    cuzk_deriver *job;
    const cuzk_template *shape;
    uint64_t start; /* of its sums in the work file */
    blst_p1 *sums;
    blst_p1_affine *row_points; /* for the matrix at hand */
    addend *addends;            /* as many as a tile has points */
    size_t addend_count, product_count;
    cuzk_fr minus_one;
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

/* Each sum belongs to one task. */
static cuzk_status add_share(void *context, size_t task) {
    const folding *fold = context;
    const unsigned tasks = cuzk_workers_count(&fold->job->run->workers);
    for (const addend *each = fold->addends; each < fold->addends + fold->addend_count; each++) {
        if (each->sum % tasks != task) continue;
        blst_p1_affine point = *each->point;
        blst_fp_cneg(&point.y, &point.y, each->negative);
        blst_p1_add_or_double_affine(&fold->sums[each->sum], &fold->sums[each->sum], &point);
    }
    return CUZK_OK;
}

static cuzk_status flush(folding *fold) {
    const cuzk_workers *workers = &fold->job->run->workers;
    CUZK_TRY(cuzk_derive_multiply(fold->job, fold->product_count));
    CUZK_TRY(cuzk_parallel(workers, cuzk_workers_count(workers), add_share, fold));
    fold->addend_count = fold->product_count = 0;
    return CUZK_OK;
}

static cuzk_status queue_term(folding *fold, cuzk_ref variable, uint32_t row, cuzk_fr coefficient) {
    cuzk_deriver *job = fold->job;
    addend *next = &fold->addends[fold->addend_count++];
    *next = (addend){&fold->row_points[row], sum_of(fold, variable, row), cuzk_fr_equal(coefficient, fold->minus_one)};
    if (!next->negative && !cuzk_fr_equal(coefficient, CUZK_FR_ONE)) {
        job->second_tile[fold->product_count] = *next->point;
        job->factors[fold->product_count] = coefficient;
        next->point = &job->tile[fold->product_count++];
    }
    return fold->addend_count == job->tile_points ? flush(fold) : CUZK_OK;
}

/* The product of the two offsets is counted through both sets of cross points, so A takes it off again. */
static cuzk_status fold_matrix(folding *fold, const cuzk_placement *placement, unsigned matrix) {
    const cuzk_circuit *circuit = fold->job->circuit;
    const cuzk_matrix *rows = &fold->shape->matrices[matrix];
    const uint64_t first = cuzk_array_start(circuit, CUZK_ARRAY_FOR_A + matrix) + placement->row;
    CUZK_TRY(cuzk_work_file_read(&fold->job->work, fold->row_points, first, fold->shape->rows));
    for (uint32_t row = 0; row < fold->shape->rows; row++) {
        for (uint32_t i = rows->row_start[row]; i < rows->row_start[row + 1]; i++)
            CUZK_TRY(queue_term(fold, rows->terms[i].variable, row, circuit->coefficients[rows->terms[i].coefficient]));
        const uint8_t code = circuit->offsets->of_template[placement->template_index][row].of[CUZK_MATRIX_A];
        if (matrix == CUZK_MATRIX_A && code)
            CUZK_TRY(queue_term(fold, CUZK_ONE, row, cuzk_fr_neg(circuit->offsets->values[code])));
    }
    return flush(fold);
}

static cuzk_status store_sums(void *context, size_t task) {
    const folding *fold = context;
    const size_t first = task * STORE_POINTS, count = cuzk_min(STORE_POINTS, cuzk_fold_sums(fold->shape) - first);
    blst_p1_affine points[STORE_POINTS];
    blst_p1s_to_affine(points, (const blst_p1 *const[]){fold->sums + first, NULL}, count);
    return cuzk_work_file_write(&fold->job->work, points, fold->start + first, count);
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
        sums * sizeof(blst_p1) + shape->rows * sizeof(blst_p1_affine) + job->tile_points * sizeof(addend);
    folding fold = {.job = job,
                    .shape = shape,
                    .start = cuzk_fold_start(job->circuit, index),
                    .sums = cuzk_pages_alloc(bytes),
                    .minus_one = cuzk_fr_neg(CUZK_FR_ONE)};
    if (!fold.sums) return CUZK_OUT_OF_MEMORY();
    fold.row_points = (void *)(fold.sums + sums);
    fold.addends = (void *)(fold.row_points + shape->rows);
    cuzk_status status = CUZK_OK;
    for (unsigned matrix = first_matrix(job->circuit); matrix < CUZK_MATRICES && status == CUZK_OK; matrix++)
        status = fold_matrix(&fold, placement, matrix);
    if (status == CUZK_OK)
        status = cuzk_parallel(&job->run->workers, cuzk_div_up(sums, STORE_POINTS), store_sums, &fold);
    cuzk_pages_free(fold.sums, bytes);
    return status;
}

uint64_t cuzk_fold_start(const cuzk_circuit *circuit, size_t placement) {
    uint64_t start = cuzk_array_start(circuit, CUZK_ARRAY_SUMS);
    for (size_t i = 0; i < placement; i++)
        start += cuzk_fold_sums(&circuit->templates[circuit->placements[i].template_index]);
    return start;
}

cuzk_status cuzk_derive_fold(cuzk_deriver *job) {
    const cuzk_circuit *circuit = job->circuit;
    for (size_t i = 0; i < circuit->placement_count; i++) {
        const cuzk_template *shape = &circuit->templates[circuit->placements[i].template_index];
        uint64_t terms = 0;
        for (unsigned matrix = first_matrix(circuit); matrix < CUZK_MATRICES; matrix++)
            terms += shape->matrices[matrix].row_start[shape->rows];
        CUZK_TRY(cuzk_derive_step(job, 1 + terms / TERMS_PER_MULTIPLICATION, fold_placement, job, i));
    }
    return CUZK_OK;
}
